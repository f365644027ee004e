//! The `.proto` file as the record of field numbers.

use std::collections::HashMap;

use bqschema::codegen::proto_files;
use bqschema::project::{Project, Settings};
use prost::Message;
use prost_types::DescriptorProto;
use serde_json::json;

use crate::sandbox::{Sandbox, assert_has, schema};

fn numbers(descriptor: &[u8]) -> Vec<i32> {
    DescriptorProto::decode(descriptor).unwrap().field.iter().map(|field| field.number()).collect()
}

#[test]
fn no_sequence_of_edits_moves_or_reuses_a_number() {
    let names = ["a", "b", "user_id", "userId", "x-y", "x_y", "数"];
    let types = ["STRING", "JSON", "INT64", "TIMESTAMP", "RANGE<DATE>", "RANGE<DATETIME>"];
    for seed in 0..20 {
        let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        // A column that is dropped and added again, or retyped, starts a new life.
        let mut columns: Vec<(&str, &str, u32)> = vec![("id", "BOOL", 0)];
        let (mut number_of, mut life_of) = (HashMap::new(), HashMap::new());
        for life in 1..30 {
            let (name, kind) = (rng.choice(names).unwrap(), rng.choice(types).unwrap());
            match columns.iter().position(|column| column.0 == name) {
                Some(index) if rng.bool() => drop(columns.remove(index)),
                Some(index) if columns[index].1 != kind => columns[index] = (name, kind, life),
                Some(_) => rng.shuffle(&mut columns),
                None => columns.insert(rng.usize(..=columns.len()), (name, kind, life)),
            }
            let fields = schema(
                &columns
                    .iter()
                    .map(|(name, kind, _)| format!("{name}:{kind} "))
                    .collect::<String>(),
            );
            let mut table = fields.clone();
            table
                .as_array_mut()
                .unwrap()
                .push(json!({"name": "r", "type": "RECORD", "fields": fields}));
            sandbox.write("s/t.json", table.to_string());

            let project = Project::load(&[sandbox.path("s")], &Settings::default()).unwrap();
            proto_files(&project).plan().unwrap().write().unwrap();
            let root =
                DescriptorProto::decode(&project.entries()[0].layout().descriptor()[..]).unwrap();
            for message in [&root, root.nested_type.last().unwrap()] {
                for (field, (_, _, life)) in message.field.iter().zip(&columns) {
                    let scope = message.name().to_owned();
                    assert_eq!(
                        *number_of.entry((scope.clone(), *life)).or_insert(field.number),
                        field.number
                    );
                    assert_eq!(life_of.entry((scope, field.number)).or_insert(*life), life);
                }
            }
        }
    }
}

#[test]
fn every_command_finds_the_record_from_wherever_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.table("s/x/t.json", "a:STRING b:STRING").run("gen-proto s", 0);
    sandbox.table("s/x/t.json", "c:STRING B:STRING(9):REQUIRED");
    let outdated = sandbox.run("descriptor s/x/t.json", 0);
    assert_eq!(numbers(&outdated.bytes), [3, 2]);
    assert_has(&outdated.err, &["`proto/x/t.proto` is outdated"]);

    sandbox.run("gen-proto s/x", 0);
    assert_has(&sandbox.read("proto/x/t.proto"), &["message Xt {", "reserved 1;"]);
    let current = sandbox.run("descriptor s/x/t.json --proto-dir proto", 0);
    assert_eq!((current.bytes, current.err.as_str()), (outdated.bytes, ""));
    assert_eq!(sandbox.run("descriptor s/x/t.json --cdc", 0).err, "");
    sandbox.run("descriptor s/x/t.json --proto-dir protos", 2);

    std::fs::rename(sandbox.path("s"), sandbox.path("moved")).unwrap();
    sandbox.run("gen-rust moved --out rows", 0);
    assert_has(&sandbox.read("rows/x/t.rs"), &["out.optional(3, &self.c);"]);
}

#[test]
fn a_table_keeps_its_numbers_in_another_folder_and_a_new_one_joins_its_neighbours() {
    let sandbox = Sandbox::new();
    sandbox.table("s/x/t.json", "a:STRING").run("gen-proto s", 0);
    sandbox.table("s/y/u.json", "a:STRING").run("gen-proto s/y/u.json", 0);
    sandbox.table("s/z/t.json", "b:STRING a:STRING").remove("s/x/t.json");
    sandbox.run("gen-proto s --prune", 0);
    assert!(!sandbox.has("s/proto") && !sandbox.has("proto/x"));
    assert_eq!(numbers(&sandbox.run("descriptor s/z/t.json", 0).bytes), [2, 1]);
}

#[test]
fn new_numbers_skip_those_that_protobuf_keeps() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "a:STRING").run("gen-proto s", 0);
    sandbox.edit("proto/t.proto", "a = 1;", "a = 18999;").table("s/t.json", "a:STRING b:STRING");
    assert_eq!(numbers(&sandbox.run("descriptor s/t.json", 0).bytes), [18_999, 20_000]);
}

#[test]
fn a_record_means_the_same_however_it_is_laid_out_and_no_damage_makes_a_panic() {
    let sandbox = Sandbox::new();
    let record =
        |fields| json!([{"name": "r", "type": "RECORD", "fields": schema(fields)}]).to_string();
    for fields in
        ["gone:DATE x-é:INT64:REPEATED message:STRING", "message:STRING x-é:INT64:REPEATED"]
    {
        sandbox.write("s/t.json", record(fields)).run("gen-proto s", 0);
    }
    let descriptor = || {
        let project = Project::load(&[sandbox.path("s")], &Settings::default());
        project.map(|project| project.entries()[0].layout().descriptor()).ok()
    };
    let (text, expected) = (sandbox.read("proto/t.proto"), descriptor());
    for (old, new) in [
        (" = ", "\n  /* = */ =\t"),
        ("\"x-é\"", "'x\\055' \"\\xc3\\251\""),
        ("\"x-é\"", "\"x-\\u00e9\", (other) = { list: [1, 2] }"),
        (
            "= 3; // STRING",
            "= 0x3;; /* no comment of its own */ reserved \"gone\"; option x = {a: 1;};",
        ),
        ("3; // STRING", "03; /* STRING */ reserved \"gone\"; option deprecated = true;;"),
        ("optional R r", "optional .T.R r"),
    ] {
        sandbox.write("proto/t.proto", &text).edit("proto/t.proto", old, new);
        let keeps_its_type = !new.contains("no comment");
        assert_eq!(descriptor(), expected.clone().filter(|_| keeps_its_type), "{new}");
    }

    let mut rng = fastrand::Rng::with_seed(1);
    let pieces = [
        "",
        "\"",
        "'",
        "\\",
        "{",
        "}",
        "[",
        "]",
        ";",
        "/*",
        "//",
        "é",
        "0",
        "99999999999",
        "to",
        "message M {",
    ];
    let mut refused = 0;
    for _ in 0..1000 {
        let start = text.floor_char_boundary(rng.usize(text.find("syntax").unwrap()..text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..4));
        sandbox.write(
            "proto/t.proto",
            [&text[..start], rng.choice(pieces).unwrap(), &text[end..]].concat(),
        );
        refused += usize::from(descriptor().is_none());
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn a_damaged_record_is_an_error_and_stays_as_it_is() {
    for (old, new, words) in [
        ("b = 2;", "b = 1;", &["duplicate field number 1", "t.proto:8:3", "delete the line"][..]),
        ("}", "  reserved 2;\n}", &["`b` has the number 2, which is reserved"]),
        ("string b", "string a", &["two fields"]),
        ("2; // STRING", "2;", &["has lost the comment"]),
        ("}", "<<<<<<< HEAD\n}", &["merge conflict", "t.proto:9:1"]),
        ("// @generated", "//", &["lost its first line"]),
        ("}", "", &["end of file", "restore it from git"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.table("s/t.json", "a:STRING b:STRING").run("gen-proto s", 0);
        let damaged = sandbox.edit("proto/t.proto", old, new).read("proto/t.proto");
        assert_has(&sandbox.run("gen-proto s", 1).err, words);
        assert_has(&sandbox.run("descriptor s/t.json", 1).err, words);
        assert_eq!(sandbox.read("proto/t.proto"), damaged);
    }
}

/// What users stored with the first release must open whole in every later one.
#[test]
fn the_records_and_settings_of_the_first_release_keep_their_meaning() {
    let project = crate::sandbox::repository("tests/data/released/project");
    let ran = Sandbox::new().run_words(&["show", &format!("{project}/schemas")], 0);
    assert_eq!(ran.out, std::fs::read_to_string(format!("{project}/outline.txt")).unwrap());
    assert_eq!(ran.err, "");
}
