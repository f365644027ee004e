//! `apply`, `pull` and `diff --dataset`.

use serde_json::{Value, json};

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, repository, schema};
use crate::service::{Connect, LiveTable, RestFault, Service};

pub fn with_examples() -> (Service, Sandbox) {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    for file in std::fs::read_dir(repository("misc/schemas")).unwrap().map(Result::unwrap) {
        sandbox.write(
            &format!("s/{}", file.file_name().display()),
            std::fs::read(file.path()).unwrap(),
        );
    }
    (service, sandbox)
}

pub fn changes_made(service: &Service) -> usize {
    std::mem::take(&mut service.state().rest_calls)
        .iter()
        .filter(|call| !call.starts_with("GET"))
        .count()
}

#[test]
fn apply_creates_what_is_missing_and_a_second_run_does_nothing() {
    let (service, sandbox) = with_examples();
    assert_has(
        &service.run(&sandbox, "apply s --dataset p.d --dry-run", 0).out,
        &["would create dataset p.d\n", "would create p.d.students"],
    );
    assert_eq!(changes_made(&service), 0);
    service.state().rest_faults.extend([
        ("POST datasets/d/tables", RestFault::CutBody),
        ("POST", RestFault::None),
        ("POST", RestFault::Status(403, "rateLimitExceeded")),
    ]);
    service.run(&sandbox, "apply s --dataset p.d --location EU", 0);
    let enrollments = service.state().tables["d.enrollments"].resource.clone();
    assert_eq!(service.state().datasets["d"]["location"], "EU");
    assert_eq!(enrollments["timePartitioning"], json!({"type": "MONTH", "field": "enrolled_at"}));
    assert_eq!(enrollments["tableConstraints"]["primaryKey"]["columns"], json!(["enrollment_id"]));
    assert_eq!(changes_made(&service), 1 + 5 + 2);
    assert_eq!(
        (service.run(&sandbox, "apply s --dataset p.d", 0).out.as_str(), changes_made(&service)),
        ("", 0)
    );
}

#[test]
fn a_patch_keeps_the_live_order_and_what_the_file_does_not_mention() {
    let tagged = json!({"name": "Mail", "type": "STRING", "description": "kept", "policyTags": {"names": ["pii"]}, "novel": 1});
    let (service, sandbox) = (
        Service::with_table(json!([tagged, {"name": "n", "type": "INTEGER", "mode": "REQUIRED"}])),
        Sandbox::new(),
    );
    let added = json!({"name": "tries", "type": "INTEGER", "defaultValueExpression": "3"});
    sandbox.write(
        "t.json",
        json!([added, {"name": "n", "type": "int64"}, {"name": "mail", "type": "STRING"}])
            .to_string(),
    );
    service.state().rest_faults.push_back(("PATCH", RestFault::Race));
    assert_has(
        &service.run(&sandbox, "apply t.json --dataset p.d", 2).err,
        &["changed by someone else"],
    );
    service.state().tables.get_mut("d.t").unwrap().resource["schema"]["fields"]
        .as_array_mut()
        .unwrap()
        .pop();
    service
        .state()
        .rest_faults
        .extend([("PATCH", RestFault::NewEtag), ("PATCH", RestFault::CutBody)]);
    assert_has(
        &service.run(&sandbox, "apply t.json --dataset p.d", 0).out,
        &["mode-relaxed", "patched p.d.t"],
    );
    assert_eq!(
        service.state().tables["d.t"].resource["schema"]["fields"],
        json!([tagged, {"name": "n", "type": "INTEGER"}, added])
    );
}

#[test]
fn if_anything_needs_more_than_a_patch_nothing_is_applied() {
    for (file, columns, words) in [
        ("t.json", "a:STRING", "Nothing was applied"),
        ("v.1.json", "a:INT64", "is no table id"),
        ("x/new.json", "a:INT64", "both have the table id `new`"),
    ] {
        let (service, sandbox) = (Service::with_table(schema("a:INTEGER")), Sandbox::new());
        sandbox.table("s/new.json", "a:INT64").table(&format!("s/{file}"), columns);
        assert_has(&service.run(&sandbox, "apply s --dataset p.d", 1).err, &[words]);
        assert_eq!(changes_made(&service), 0);
    }
}

#[test]
fn pulled_files_match_their_dataset_and_reproduce_it() {
    let (service, sandbox) = with_examples();
    for (file, id) in [("a", "Students"), ("b", "schema"), ("c", "old_schema"), ("d", "größe 1")]
    {
        sandbox.write(
            &format!("s/{file}.json"),
            json!({"tableReference": {"tableId": id}, "schema": {"fields": schema("a:INT64")}})
                .to_string(),
        );
    }
    service.run(&sandbox, "apply s --dataset p.d", 0);
    let view = json!({"tableReference": {"tableId": "top"}, "type": "VIEW"});
    service
        .state()
        .tables
        .insert("d.top".into(), LiveTable { resource: view, ..LiveTable::default() });
    assert_has(
        &service.run(&sandbox, "pull p.d --out pulled", 0).err,
        &["skipped p.d.top: it is a view", "pulled 9 tables"],
    );
    assert_snapshot("pulled-enrollments", &sandbox.read("pulled/enrollments.json"));
    assert_has(
        &service.run(&sandbox, "pull p:d.courses --out pulled", 0).err,
        &["1 of them unchanged"],
    );
    let silent = service.run(&sandbox, "diff pulled --dataset p.d", 0);
    assert_eq!(silent.out + &silent.err, "");

    service.run(&sandbox, "apply pulled --dataset p.e", 0);
    let tables_of = |dataset: &str| -> Vec<Value> {
        let state = service.state();
        let tables = state
            .tables
            .iter()
            .filter(|(id, _)| id.starts_with(dataset) && *id != "d.top")
            .map(|(_, table)| table.resource.clone());
        let mut tables: Vec<_> = tables.collect();
        tables
            .iter_mut()
            .for_each(|resource| resource["tableReference"]["datasetId"] = Value::Null);
        tables
    };
    assert_eq!(tables_of("e."), tables_of("d."));

    sandbox.edit("pulled/courses.json", "\"credits\"", "\"points\"").remove("pulled/classes.json");
    let sql = service.run(&sandbox, "diff pulled --dataset p.d --format sql", 1).out;
    assert_has(
        &sql,
        &[
            "ALTER TABLE `p.d`.`courses` ADD COLUMN `points` INT64",
            "-- DROP TABLE `p.d`.`classes`;",
        ],
    );
    assert_eq!(service.run(&sandbox, "diff pulled/students.json --dataset p.d", 0).out, "");
    service.run(&sandbox, "diff pulled --dataset p.missing", 2);
}

#[test]
fn a_live_table_is_not_held_to_the_rules_for_files() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    sandbox.table("s/t.json", "id:INT64");
    service.run(&sandbox, "apply s --dataset p.d", 0);
    service.state().tables.get_mut("d.t").unwrap().resource["schema"]["fields"] = json!([
        {"name": "id", "type": "INTEGER"},
        {"name": "_FILE_NAME", "type": "STRING", "collation": "de:ci"},
        {"name": "price ($)", "type": "NUMERIC", "precision": "2", "scale": "5"},
    ]);
    assert_has(
        &service.run(&sandbox, "diff s --dataset p.d", 1).out,
        &["t._FILE_NAME", "t.price ($)"],
    );
    service.run(&sandbox, "read p.d.t", 0);
}
