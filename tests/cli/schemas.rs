//! Reading schema files: what is accepted, and what is said about the rest.

use bqschema::schema::{Mode, Precision, RangeElement, Table, Type};
use serde_json::json;

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, as_powershell_saves, assert_has, repository};

#[test]
fn each_faulty_file_gets_its_whole_report() {
    for file in std::fs::read_dir(repository("tests/faulty")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let sandbox = Sandbox::new();
        let said = sandbox
            .write(name, std::fs::read(&path).unwrap())
            .run_words(&["gen-proto", name], 1)
            .err;
        assert!(!sandbox.has("proto"));
        assert_snapshot(&format!("faulty-{}", name.trim_end_matches(".json")), &said);
    }
}

#[test]
fn however_a_schema_is_saved_it_means_the_same() {
    let clean = "[\n{\"name\": \"größe\", \"type\": \"NUMERIC\", \"mode\": \"REQUIRED\", \"precision\": \"5\", \"scale\": \"2\"},\n\
                 {\"name\": \"s\", \"type\": \"RANGE\", \"rangeElementType\": {\"type\": \"DATE\"}}\n]";
    let wanted = Table::parse("t", clean).unwrap();
    assert_eq!(wanted.columns()[0].kind, Type::Numeric(Some(Precision { digits: 5, scale: 2 })));
    assert_eq!(
        (wanted.columns()[0].mode, &wanted.columns()[1].kind),
        (Mode::Required, &Type::Range(RangeElement::Date))
    );
    let storage_api = json!({"fields": [
        {"name": "größe", "type": "NUMERIC", "mode": "REQUIRED", "max_length": "0", "precision": 5, "scale": 2, "fields": []},
        {"name": "s", "type": "RANGE", "mode": "MODE_UNSPECIFIED", "range_element_type": {"type": "DATE"}},
    ]});
    let lenient = json!([
        {"NAME": "größe", "Type": "decimal(5, 2)", "Mode": "required", "description": null},
        {"name": "s", "type": "Range<date>", "mode": "", "description": ""},
    ]);
    for saved in [
        as_powershell_saves(clean),
        format!("\u{feff}\n\n{clean}\n\n").into_bytes(),
        format!(r#"{{"fields": {clean}}}"#).into_bytes(),
        format!(r#"{{"kind": "bigquery#table", "schema": {{"fields": {clean}}}}}"#).into_bytes(),
        storage_api.to_string().into_bytes(),
        lenient.to_string().into_bytes(),
    ] {
        let table = Table::parse("t", saved).unwrap();
        assert_eq!((table.columns(), table.warnings().iter().len()), (wanted.columns(), 0));
    }
}

#[test]
fn limits_are_exact() {
    let nested = |levels| {
        let leaf = json!([{"name": "leaf", "type": "RANGE<DATE>"}]);
        (0..levels)
            .fold(leaf, |fields, _| json!([{"name": "r", "type": "RECORD", "fields": fields}]))
            .to_string()
    };
    let wide = |columns| {
        format!(
            "[{}]",
            (0..columns)
                .map(|n| format!(r#"{{"name":"c{n}","type":"BOOL"}}"#))
                .collect::<Vec<_>>()
                .join(",")
        )
    };
    let said = |json: String| {
        Table::parse("t", json)
            .map_or_else(|errors| errors.to_string(), |table| table.warnings().to_string())
    };
    assert_eq!(said(nested(15)) + &said(wide(10_000)), "");
    for too_deep in [nested(16), "[".repeat(100_000)] {
        assert_has(&said(too_deep), &["error: records are nested more than 15 levels"]);
    }
    assert_has(&said(wide(100_000)), &["warning: the table has 100000 columns"]);
    assert_has(&said(wide(100_001)), &["error: the table has more than 100,000 columns"]);

    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("big.json")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_has(&sandbox.run("check big.json", 1).err, &["64 MiB"]);
    sandbox.write("deep/t.json", nested(15)).run("gen-proto deep", 0);
    sandbox.run("compile-proto proto --out prost", 0);
}

#[test]
fn damaged_schemas_never_panic_and_errors_have_a_place() {
    let original = std::fs::read(repository("misc/schemas/enrollments.json")).unwrap();
    let pieces =
        ["{", "}", "[", "]", ",", ":", "\"", "null", "é", "\\", "\r", "\"fields\":", "7", ""];
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..3000 {
        let (mut damaged, at) = (original.clone(), rng.usize(..original.len()));
        damaged.splice(
            at..original.len().min(at + rng.usize(..12)),
            rng.choice(pieces).unwrap().bytes(),
        );
        if let Err(problems) = Table::parse("t.json", damaged) {
            assert!(problems.iter().all(|problem| problem.location().is_some()));
            assert_has(&problems.to_string(), &["t.json:"]);
        }
    }
}

#[test]
fn a_search_skips_what_it_should_and_never_passes_on_nothing() {
    let sandbox = Sandbox::new();
    sandbox.table("s/a.JSON", "a:INT64").table("s/deep/b.bq", "a:INT64").write("s/notes.txt", "");
    sandbox.write("s/.hidden.json", "").write("s/built.json", "").write("s/fixtures/rows.json", "");
    sandbox.write("s/.gitignore", "built.json").write("bqschema.toml", "exclude = [\"fixtures/\"]");
    assert_has(&sandbox.run("check s s/a.JSON", 0).err, &["checked 2 tables"]);
    assert_has(
        &sandbox.write("s/package.json", "{}").run("check s", 1).err,
        &["package.json", "not a BigQuery schema"],
    );
    assert_has(&sandbox.run("check s/fixtures", 2).err, &["no schema files"]);
    assert_has(&sandbox.run("check missing", 2).err, &["cannot read `missing`"]);
}

#[test]
fn settings_apply_per_table_and_slips_in_them_are_errors() {
    let sandbox = Sandbox::new();
    sandbox.table("s/a.json", "n:NUMERIC").table("s/x/b.json", "n:NUMERIC");
    let config = "schemas = \"s\"\nproto-dir = \"out\"\nwire = \"packed\"\n[tables.\"x/b\"]\nwire = \"text\"\ncdc = true\n";
    sandbox.write("bqschema.toml", as_powershell_saves(config)).run("gen-proto", 0);
    assert_has(&sandbox.read("out/a.proto"), &["optional bytes n = 1;"]);
    assert_has(
        &sandbox.read("out/x/b.proto"),
        &["message Xb {", "string n = 1;", "_CHANGE_TYPE = 2;"],
    );
    assert_has(&sandbox.run("descriptor s/x/b.json", 0).out, &["_CHANGE_TYPE"]);
    for (old, new, words) in [
        ("x/b", "x/c", "did you mean `x/b`?"),
        ("cdc", "cdcc", "bqschema.toml:6:1"),
        ("\"s\"", "\"z\"", "which is no folder"),
    ] {
        assert_has(
            &sandbox.write("bqschema.toml", config.replace(old, new)).run("check s", 1).err,
            &[words],
        );
    }
}

#[test]
fn a_table_built_by_code_is_held_to_the_rules_of_a_file() {
    use bqschema::schema::Column;
    let problems_of = |columns: Vec<Column>| -> Vec<String> {
        let problems = Table::new("t", columns, Default::default()).unwrap_err();
        problems
            .iter()
            .map(|problem| format!("{}: {}", problem.column().unwrap(), problem.message()))
            .collect()
    };
    let too_precise = Type::Numeric(Some(Precision { digits: 2, scale: 5 }));
    let record = Column::new("r", Type::Record(vec![Column::new("a.b", too_precise)]));
    assert_eq!(
        problems_of(vec![record, Column::new("R", Type::Record(Vec::new()))]),
        [
            "r.a.b: the name `a.b` may not hold `.`",
            "r.a.b: a precision of 2 does not suit a scale of 5",
            "R: duplicate column `R`",
            "R: the RECORD `R` has no fields"
        ]
    );
    let nest = |inner, _| Column::new("r", Type::Record(vec![inner]));
    let deep = (0..16).fold(Column::new("x", Type::Bool), nest);
    assert_has(&problems_of(vec![deep])[0], &["more than 15 levels"]);
    assert!(Table::parse("t", r#"[{"name": "a", "type": 2}]"#).is_err());
}

#[test]
fn a_file_with_millions_of_values_is_refused_before_they_are_parsed() {
    let sandbox = Sandbox::new();
    let schema = |values: usize| {
        format!("[{{\"name\": \"a\", \"type\": \"DATE\",\n\"x\": [{}0]}}]", "0,".repeat(values))
    };
    sandbox.write("t.json", schema(1000)).run("check t.json", 0);
    let said = sandbox.write("t.json", schema(2_000_000)).run("check t.json", 1).err;
    assert_has(&said, &["more than 2,000,000 keys and values", "t.json:2:1"]);
}
