//! YAML, `convert`, and what all schema formats have in common.

use bqschema::schema::{ExportName, SchemaFormat, Table};
use serde_json::{Value, json};

use crate::random_table::random_table;
use crate::sandbox::{Sandbox, as_powershell_saves, assert_has};
use crate::service::{Connect, Service};

pub fn as_json(path: &str, content: impl AsRef<[u8]>) -> Value {
    let table = Table::parse(path, content).unwrap();
    serde_json::from_str(&table.export(SchemaFormat::Json, ExportName::new("t")).text).unwrap()
}

pub fn problems(path: &str, content: impl AsRef<[u8]>) -> String {
    Table::parse(path, content).unwrap_err().to_string()
}

#[test]
fn any_table_survives_each_format() {
    for seed in 0..500 {
        let text = random_table(&mut fastrand::Rng::with_seed(seed)).to_string();
        let table = Table::parse("t.json", &text).unwrap();
        for format in [SchemaFormat::Json, SchemaFormat::Yaml, SchemaFormat::Sql] {
            let export = table.export(format, ExportName::new("t"));
            assert!(export.losses.is_empty(), "seed {seed}: {}", export.losses);
            let path = format!("t.{}", format.extensions()[0]);
            for saved in [export.text.clone().into_bytes(), as_powershell_saves(&export.text)] {
                assert_eq!(
                    as_json(&path, saved),
                    as_json("t.json", &text),
                    "seed {seed}:\n{}",
                    export.text
                );
            }
        }
    }
}

#[test]
fn a_damaged_file_gets_an_error_with_its_place_or_is_read() {
    let mut refused = 0;
    for seed in 0..1500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let table = Table::parse("t.json", random_table(&mut rng).to_string()).unwrap();
        let format = if rng.bool() { SchemaFormat::Sql } else { SchemaFormat::Yaml };
        let mut characters: Vec<_> =
            table.export(format, ExportName::new("t")).text.chars().collect();
        // The first words of SQL stay, or the file would rightly have no table.
        let at = rng.usize(16..characters.len());
        match rng.u8(..3) {
            0 => characters.truncate(at),
            1 => drop(characters.remove(at)),
            _ => characters.insert(
                at,
                rng.choice("'\"`<>()[],;:-*&!\\\n".chars().collect::<Vec<_>>()).unwrap(),
            ),
        }
        let path = format!("t.{}", format.extensions()[0]);
        if let Err(problems) = Table::parse(path, String::from_iter(characters)) {
            assert!(
                problems.iter().all(|problem| problem.location().is_some()),
                "seed {seed}: {problems}"
            );
            refused += 1;
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn yaml_keeps_text_as_text_and_resolves_anchors() {
    let yaml = "\
common: &text {type: STRING, mode: required, description: 1.10}
labels: {year: 2024, live: true}
clustering: {fields: [2024]}
schema:
  fields:
  - {<<: *text, name: no}
  - {<<: [*text], name: 2024, mode: ~, maxLength: 5}
  - {name: 007, type: !!str INT64, defaultValueExpression: 0}
---
";
    let table = as_json("t.YML", yaml);
    assert_eq!(
        table["schema"]["fields"],
        json!([
            {"name": "no", "type": "STRING", "mode": "REQUIRED", "description": "1.10"},
            {"name": "2024", "type": "STRING", "maxLength": "5", "description": "1.10"},
            {"name": "007", "type": "INTEGER", "defaultValueExpression": "0"},
        ])
    );
    assert_eq!(table["labels"], json!({"year": "2024", "live": "true"}));
    assert_eq!(table["clustering"], json!({"fields": ["2024"]}));
}

#[test]
fn faults_in_yaml_have_their_place() {
    let mut bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..30 {
        bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(8));
    }
    let chain: String =
        (1..99).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1)).collect();
    for (yaml, words) in [
        (
            "# é\n- name: a\n  type: STRNG\n- name: A\n  type: INT64\n",
            &["t.yaml:3:9", "`STRING`?", "t.yaml:4:9", "duplicate"][..],
        ),
        ("fields:\n- !include other.yaml\n", &["unknown tag `!include`", "t.yaml:2:"]),
        ("- name: a\n  type: STRING\n  name: b\n", &["`name` is given twice", "t.yaml:3:3"]),
        ("- name: a\n  description: note: this\n", &["invalid YAML", "t.yaml:2:", "in quotes"]),
        ("- name: a\n\ttype: STRING\n", &["t.yaml:2:", "tabs"]),
        (
            "- {name: a, type: DATE}\n---\n- {name: b, type: DATE}\n",
            &["second document", "t.yaml:3:1"],
        ),
        ("&loop\n- {name: a, type: RECORD, fields: *loop}\n", &["its own anchor"]),
        ("- *nowhere\n", &["t.yaml:1:3"]),
        ("# nothing\n", &["empty"]),
        (&bomb, &["64 MiB"]),
        (&format!("a0: &a0 x\n{chain}"), &["nested more than"]),
        (&"- ".repeat(100_000), &["nested more than"]),
    ] {
        assert_has(&problems("t.yaml", yaml), words);
    }
}

#[test]
fn a_folder_is_searched_only_for_its_formats() {
    let sandbox = Sandbox::new();
    sandbox
        .write("schemas/b.yml", "- {name: x, type: BOOL}")
        .write("schemas/c.sql", "CREATE TABLE c (y DATE)");
    assert_has(&sandbox.run("check schemas", 2).err, &[r#"formats = ["yaml", "sql"]"#]);
    sandbox.table("schemas/a.json", "id:INT64");
    assert_has(&sandbox.run("check schemas", 0).err, &["1 table"]);
    assert_has(&sandbox.run("check schemas/b.yml schemas/c.sql", 0).err, &["2 tables"]);
    sandbox.write("bqschema.toml", "formats = [\"json\", \"yaml\", \"sql\"]\n");
    assert_has(&sandbox.run("check schemas", 0).err, &["3 tables"]);
    assert_has(&sandbox.run("check schemas --formats SQL", 0).err, &["1 table"]);
}

#[test]
fn a_table_keeps_its_numbers_when_it_changes_format() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bqschema.toml", "schemas = \"schemas\"\nformats = [\"json\", \"yaml\", \"sql\"]\n");
    sandbox.table("schemas/t.json", "b:STRING").run("gen-proto", 0);
    sandbox.table("schemas/t.json", "a:INT64 b:STRING").run("gen-proto", 0);
    let numbers = sandbox.commit("").numbers("proto/t.proto");
    for (from, to) in [("json", "yaml"), ("yaml", "sql")] {
        sandbox.run(&format!("convert --to {to} --out schemas"), 0);
        sandbox.remove(&format!("schemas/t.{from}"));
        sandbox.run("gen-proto", 0);
        assert_eq!(sandbox.numbers("proto/t.proto"), numbers);
        assert_eq!(sandbox.run("diff --against HEAD --check", 0).out, "");
    }
}

#[test]
fn a_foreign_key_that_sql_cannot_spell_is_a_loss() {
    let pair = json!({"referencingColumn": "id", "referencedColumn": "id"});
    let key = json!({"referencedTable": {"tableId": "a.b"}, "columnReferences": [pair]});
    let table = json!({
        "schema": {"fields": [{"name": "id", "type": "INT64"}]},
        "tableConstraints": {"foreignKeys": [key]},
    });
    let sandbox = Sandbox::new();
    sandbox.write("t.json", table.to_string());
    assert_has(&sandbox.run("convert t.json --to sql", 1).err, &["a foreign key", "--lossy"]);
    assert!(!sandbox.run("convert t.json --to sql --lossy", 0).out.contains("FOREIGN"));
}

#[test]
fn a_malformed_setting_is_a_loss_and_never_broken_sql() {
    for (key, value) in [
        ("maxStaleness", json!("soon")),
        ("defaultRoundingMode", json!("UP")),
        ("biglakeConfiguration", json!({"connectionId": "us."})),
    ] {
        let table = json!({"schema": {"fields": [{"name": "id", "type": "INT64"}]}, key: value});
        let sandbox = Sandbox::new();
        sandbox.write("t.json", table.to_string());
        assert_has(&sandbox.run("convert t.json --to sql", 1).err, &["SQL cannot hold this"]);
    }
}

#[test]
fn of_the_keys_that_start_with_num_only_the_services_counts_are_no_loss() {
    let sandbox = Sandbox::new();
    for (key, exit_code) in [("numRows", 0), ("numberOfOwners", 1)] {
        let table = json!({"schema": {"fields": [{"name": "id", "type": "INT64"}]}, key: "2"});
        sandbox.write("t.json", table.to_string()).run("convert t.json --to sql", exit_code);
    }
}

#[test]
fn converting_loses_nothing_in_silence() {
    let sandbox = Sandbox::new();
    let tagged =
        json!([{"name": "ssn", "type": "STRING", "policyTags": {"names": ["projects/p/tag"]}}]);
    sandbox
        .write("in/tagged.json", tagged.to_string())
        .table("in/a_schema.schema.json", "id:INT64");
    assert_has(
        &sandbox.run("convert in --to sql --out out", 1).err,
        &["policy tag of `ssn`", "tagged.json:1", "--lossy"],
    );
    assert!(!sandbox.has("out"));
    let lossy = sandbox.run("convert in/tagged.json --to sql --lossy --dataset my-project.shop", 0);
    assert_eq!(lossy.out, "CREATE TABLE `my-project.shop.tagged` (\n  ssn STRING\n);\n");
    assert_has(&lossy.err, &["warning", "policy tag"]);

    sandbox.run("convert in --to yaml --out out", 0);
    assert_has(
        &sandbox.run("show out --formats yaml", 0).out,
        &["table a_schema ", "table tagged "],
    );
    assert_has(&sandbox.run("convert in --to json", 2).err, &["--out"]);
    assert_has(
        &sandbox.run("convert in --to json --out in", 1).err,
        &["one of the files to convert"],
    );
    sandbox.write("out/tagged.sql", "SELECT 1");
    assert_has(&sandbox.run("convert in --to sql --lossy --out out", 1).err, &["in the way"]);

    sandbox.write("t.sql", "CREATE TABLE t (a DATE) OPTIONS (enable_change_history = TRUE)");
    assert_has(
        &sandbox.run("convert t.sql --to json", 1).err,
        &["cannot hold the option `enable_change_history`"],
    );
    assert_has(&sandbox.run("convert t.sql --to sql", 0).out, &["enable_change_history = TRUE"]);
}

#[test]
fn pull_keeps_the_format_of_each_file() {
    let (sandbox, service) = (Sandbox::new(), Service::start());
    let shared = "CREATE TABLE c (id INT64);\nCREATE TABLE d (id INT64);\n";
    let commented = "# Kept.\n- {name: id, type: INT64}\n";
    sandbox.write("bqschema.toml", "schemas = \"schemas\"\nformats = [\"yaml\", \"sql\"]\n");
    sandbox.write("schemas/a.yaml", commented).write("schemas/shared.sql", shared);
    sandbox
        .write("schemas/init.sql", "-- Kept.\nCREATE TABLE IF NOT EXISTS `${p}.b` (id INT64);\n");
    service.run(&sandbox, "apply --dataset p.d --location EU", 0);
    assert_has(&service.run(&sandbox, "pull p.d --out schemas", 0).err, &["4 of them unchanged"]);
    assert_eq!(sandbox.read("schemas/a.yaml"), commented);

    for name in ["a", "b", "new"] {
        sandbox.table(&format!("live/{name}.json"), "id:INT64 day:DATE");
    }
    service.run(&sandbox, "apply live --dataset p.d", 0);
    service.run(&sandbox, "pull p.d --out schemas", 0);
    let yaml = "- name: id\n  type: INTEGER\n- name: day\n  type: DATE\n";
    assert_eq!([sandbox.read("schemas/a.yaml"), sandbox.read("schemas/new.yaml")], [yaml; 2]);
    assert_eq!(
        sandbox.read("schemas/init.sql"),
        "-- Kept.\nCREATE TABLE IF NOT EXISTS `${p}.b` (\n  id INT64,\n  day DATE\n);\n"
    );

    service.run(sandbox.table("live/c.json", "id:INT64 day:DATE"), "apply live --dataset p.d", 0);
    assert_has(
        &service.run(&sandbox, "pull p.d --out schemas", 1).err,
        &["`c` has changed", "other statements"],
    );
    assert_eq!(sandbox.read("schemas/shared.sql"), shared);
}
