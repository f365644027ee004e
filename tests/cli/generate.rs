//! Output files: their content, their names, and the care taken with the disk.

use std::fs;

use prost::Message;
use prost_reflect::{DescriptorPool, MessageDescriptor};

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, repository};

#[test]
fn the_checked_in_protos_are_current() {
    Sandbox::new().run_words(&["gen-proto", &repository("misc/schemas"), "--check"], 0);
}

#[test]
fn generated_code_reads_well() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s/enrollments.json",
        fs::read(repository("misc/schemas/enrollments.json")).unwrap(),
    );
    sandbox.write(
        "s/odd/notes.json",
        fs::read(repository("tests/cases/descriptions-awkward/schema.json")).unwrap(),
    );
    for line in ["gen-proto s", "gen-rust s --out typed", "compile-proto proto --out prost"] {
        sandbox.run(line, 0);
        sandbox.run(&format!("{line} --check"), 0);
    }
    for file in [
        "typed/mod.rs",
        "typed/enrollments.rs",
        "typed/odd/notes.rs",
        "prost/mod.rs",
        "prost/enrollments.rs",
        "proto/odd/notes.proto",
    ] {
        assert_snapshot(&file.replace(['/', '.'], "-"), &sandbox.read(file));
    }
}

/// Everything about a message that bears on how its rows are read.
fn outline(message: &MessageDescriptor) -> Vec<String> {
    let fields = message.fields().flat_map(|field| {
        let declaration = (
            field.name(),
            field.number(),
            field.cardinality(),
            field.json_name(),
            field.options().encode_to_vec(),
        );
        let nested = field.kind().as_message().map(outline).unwrap_or_default();
        [vec![format!("{declaration:?} {:?}", field.kind())], nested].concat()
    });
    fields.collect()
}

#[test]
fn a_descriptor_is_the_message_that_protox_makes_of_the_proto() {
    let cases = fs::read_dir(repository("tests/cases")).unwrap().map(|case| case.unwrap().path());
    for (case, options) in cases.zip(["--wire=text", "--wire=packed", "--cdc"].into_iter().cycle())
    {
        let (sandbox, schema) = (Sandbox::new(), case.join("schema.json"));
        let generate = ["gen-proto", schema.to_str().unwrap(), "--out", "p", options];
        if let Ok(word) = fs::read_to_string(case.join("refused.txt")) {
            assert_has(
                &sandbox.run_words(&generate, 1).err.to_lowercase(),
                &[&word.trim().to_lowercase()],
            );
            continue;
        }
        sandbox.run_words(&generate, 0);
        let name = format!("{}.proto", case.file_name().unwrap().display());
        let compiled = protox::Compiler::new([sandbox.path("p")])
            .unwrap()
            .open_file(&name)
            .unwrap()
            .descriptor_pool();
        let wanted = compiled.get_file_by_name(&name).unwrap().messages().next().unwrap();

        let mut file = b"\x0a\x01x".to_vec();
        prost::encoding::bytes::encode(
            4,
            &sandbox.run_words(&["descriptor", generate[1], options], 0).bytes,
            &mut file,
        );
        let mut alone = DescriptorPool::new();
        alone.decode_file_descriptor_proto(&file[..]).unwrap();
        assert_eq!(
            outline(&alone.get_message_by_name(wanted.name()).unwrap()),
            outline(&wanted),
            "{name}"
        );
    }
}

#[test]
fn required_is_relaxed_only_past_what_python_loads() {
    let sandbox = Sandbox::new();
    for (count, label) in [(63, "required"), (64, "optional")] {
        sandbox
            .table(
                "s/t.json",
                &(0..count).map(|n| format!("c{n}:BOOL:REQUIRED ")).collect::<String>(),
            )
            .run("gen-proto s", 0);
        assert_eq!(
            sandbox.read("proto/t.proto").matches(&format!("  {label} bool")).count(),
            count
        );
    }
}

#[test]
fn check_names_each_difference_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .table("s/kept.json", "a:INT64")
        .table("s/old/gone.json", "a-b:INT64")
        .run("gen-proto s", 0);
    sandbox
        .table("s/kept.json", "a:INT64 b:DATE")
        .table("s/new.json", "a:INT64")
        .remove("s/old/gone.json");
    sandbox.write("proto/mine.proto", "syntax = \"proto2\";\n");
    assert_snapshot("check-differences", &sandbox.run("gen-proto s --check", 1).out);
    assert!(!sandbox.has("proto/new.proto"));

    sandbox.run("gen-proto s", 0);
    assert!(sandbox.has("proto/old/gone.proto"));
    let written = fs::metadata(sandbox.path("proto/kept.proto")).unwrap().modified().unwrap();
    sandbox.run("gen-proto s --prune", 0);
    assert!(
        !sandbox.has("proto/old")
            && !sandbox.has("proto/google")
            && sandbox.has("proto/mine.proto")
    );
    assert_eq!(
        fs::metadata(sandbox.path("proto/kept.proto")).unwrap().modified().unwrap(),
        written
    );
    sandbox.edit("proto/kept.proto", "\n", "\r\n").run("gen-proto s --check", 0);
}

#[test]
fn files_of_others_are_never_overwritten_or_pruned() {
    let sandbox = Sandbox::new();
    sandbox
        .table("a/t.json", "a:INT64")
        .table("a/u.json", "a:INT64")
        .write("proto/u.proto", "// mine");
    assert_has(&sandbox.run("gen-proto a", 1).err, &["proto/u.proto", "did not generate"]);
    assert!(!sandbox.has("proto/t.proto") && sandbox.read("proto/u.proto") == "// mine");

    sandbox.remove("proto/u.proto");
    sandbox.run("gen-proto a", 0);
    let first = sandbox.read("proto/t.proto");
    assert_has(
        &sandbox.table("b/t.json", "b:DATE").run("gen-proto b --prune", 0).err,
        &["is called `t_"],
    );
    assert!(sandbox.read("proto/t.proto") == first && sandbox.has("proto/u.proto"));
    sandbox.run("gen-proto a b --check", 0);
}

#[test]
fn tables_never_share_a_file_or_a_name_and_adding_one_renames_nothing() {
    let sandbox = Sandbox::new();
    sandbox.table("s/a/b_schema.json", "x:INT64").run("gen-proto s", 0);
    let first = sandbox.read("proto/a/b.proto");
    let others = [
        "a/b.json",
        "a/b.bq",
        "a/b/schema.json",
        "a_b.json",
        "a-b.json",
        "1 é%.json",
        "google/cloud/bigquery/storage/v1/annotations.json",
    ];
    for file in others {
        sandbox.table(&format!("s/{file}"), "x-y:INT64");
    }
    sandbox.run("gen-proto s", 0);
    assert_eq!(sandbox.read("proto/a/b.proto"), first);
    sandbox.run("gen-proto s --check", 0);
    sandbox.run("compile-proto proto --out prost", 0);
    assert_eq!(sandbox.read("prost/mod.rs").matches("::DESCRIPTOR)").count(), others.len() + 1);
    sandbox.remove("s/a/b_schema.json");
    assert!(!sandbox.run("gen-proto s --check", 1).out.contains("changed"));
}

#[test]
fn protos_that_cannot_be_rows_are_refused_with_their_place() {
    let wide: String = (1..=2001).map(|n| format!("int32 c{n} = {n};")).collect();
    for (body, words) in [
        (
            "message A { B b = 1; }\nmessage B { repeated A a = 1; }",
            &["`A` is recursive: A > B > A", "t.proto:3:1"][..],
        ),
        (
            "import \"google/protobuf/struct.proto\";\nmessage A { google.protobuf.Struct s = 1; }",
            &["recursive", "t.proto:3:1"],
        ),
        ("import \"gone.proto\";", &["gone.proto", "--include"]),
        ("message A { Missing m = 1; }", &["Missing", "t.proto:2:13"]),
        (&format!("message A {{ {wide} }}"), &["2001 fields", "gen-rust"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("t.proto", format!("syntax = \"proto3\";\n{body}"));
        assert_has(&sandbox.run("compile-proto t.proto --out out", 1).err, words);
        assert!(!sandbox.has("out"));
    }
}

#[test]
fn a_proto_compiles_alike_whatever_ends_its_lines() {
    let lines = ["// A row.", "syntax = \"proto3\";", "message A { int32 a = 1; }", ""];
    let [unix, windows, old_mac] = ["\n", "\r\n", "\r"].map(|ending| {
        let sandbox = Sandbox::new();
        sandbox.write("t.proto", lines.join(ending)).run("compile-proto t.proto --out out", 0);
        sandbox.read("out/t.rs")
    });
    assert_has(&unix, &["pub struct A"]);
    assert_eq!([&windows, &old_mac], [&unix; 2]);
}

#[test]
fn completions_know_the_commands() {
    assert_has(&Sandbox::new().run("completions zsh", 0).out, &["gen-proto", "--prune"]);
}

#[test]
fn a_rust_type_must_be_one_type_for_a_column_that_exists() {
    let sandbox = Sandbox::new();
    let columns = r#"[{"name": "status", "type": "STRING"},
        {"name": "r", "type": "RECORD", "fields": [{"name": "n", "type": "INT64"}]}]"#;
    sandbox.write("s/core.v1.json", columns);
    let with_types =
        |line: &str| sandbox.write("bqschema.toml", format!("schemas = 's'\n[rust.types]\n{line}"));
    for (line, cause) in [
        ("'core.v1.statsu' = 'u8'", "did you mean `status`?"),
        ("'core.v2.status' = 'u8'", "names no table"),
        ("'core.v1.r' = 'u8'", "is a RECORD"),
        ("'core.v1.status' = 'u8, pub extra: u8'", "is not the path of a type"),
    ] {
        assert_has(&with_types(line).run("check", 1).err, &[cause, "bqschema.toml:3:"]);
    }
    with_types("'core.v1.r.n' = 'u8'").run("gen-rust --out rows", 0);
    assert_has(&sandbox.read("rows/core_v1.rs"), &["does not fit the column `core.v1.r.n`"]);
    assert_has(&sandbox.run("show", 0).out, &["rust n: Option<u8>"]);
}
