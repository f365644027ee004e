//! From a reviewed change to the live table: approvals, environments and drift.

use std::time::Duration;

use bqschema::client::{ApplyOptions, Client, Config, Error};
use bqschema::project::Project;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_has, schema};
use crate::service::{Connect, RestFault, Service};
use crate::tables::changes_made;

pub const ROOT: &str = "schemas = 's'\n";
pub const USERS: &str = "id:INT64 cust:STRING fax:STRING qty:INT64";
pub const RENAME: &str = "[[rename]]\ntable = 'users'\ncolumn = 'cust'\nto = 'customer'\n";

pub fn approval(rule: &str, column: &str) -> String {
    format!(
        "[[approve]]\nrule = '{rule}'\ntable = 'users'\ncolumn = '{column}'\nreason = 'Agreed.'\n"
    )
}

fn resource(columns: Value, mut options: Value) -> String {
    options["schema"] = json!({"fields": columns});
    options.to_string()
}

/// With `users` live, and its file and settings committed.
pub fn deployed() -> (Service, Sandbox) {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    sandbox.write("bqschema.toml", ROOT).table("s/users.json", USERS).run("gen-proto", 0);
    service.run(sandbox.commit(""), "apply --dataset p.d", 0);
    changes_made(&service);
    (service, sandbox)
}

pub fn live_columns(service: &Service, id: &str) -> String {
    let fields =
        service.state().tables[id].resource["schema"]["fields"].as_array().unwrap().clone();
    let column = |field: &Value| format!("{}:{}", field["name"], field["type"]).replace('"', "");
    fields.iter().map(column).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_converges(service: &Service, sandbox: &Sandbox, place: &str, flags: &str) {
    service.run(sandbox, &format!("apply {place}{flags}"), 0);
    changes_made(service);
    assert_eq!(service.run(sandbox, &format!("diff {place} --check"), 0).out, "");
    service.run(sandbox, &format!("apply {place}{flags}"), 0);
    assert_eq!(changes_made(service), 0);
}

#[test]
fn approved_statements_run_and_a_drop_needs_its_flag() {
    let (service, sandbox) = deployed();
    sandbox
        .table("s/users.json", "id:INT64 customer:STRING qty:NUMERIC added:BOOL")
        .table("s/other.json", USERS);
    let settings = format!("{ROOT}{RENAME}{}", approval("type-widened", "qty"));
    service.run(
        sandbox.write("bqschema.toml", &settings),
        "apply --dataset p.d --run-ddl --allow-drop",
        1,
    );
    assert_eq!(changes_made(&service), 0);

    sandbox.write("bqschema.toml", settings + &approval("column-dropped", "fax"));
    assert_has(
        &service.run(&sandbox, "apply --dataset p.d --run-ddl", 1).err,
        &["--run-ddl --allow-drop`"],
    );
    assert_eq!((changes_made(&service), service.state().tables.len()), (1, 2));
    assert_converges(&service, &sandbox, "--dataset p.d", " --run-ddl --allow-drop");
    assert_eq!(
        live_columns(&service, "d.users"),
        "id:INTEGER customer:STRING qty:NUMERIC added:BOOLEAN"
    );

    sandbox.table("s/users.json", "id:INT64 customer:STRING qty:NUMERIC added:BOOL fax:STRING");
    assert_has(
        &service.run(&sandbox, "apply --dataset p.d", 1).err,
        &["is approved, but the schema has it"],
    );
}

#[test]
fn a_failure_among_many_tables_reports_each_that_was_made_and_begins_no_more() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    for number in 0..200 {
        sandbox.table(&format!("s/t{number:03}.json"), "id:INT64");
    }
    // Were the first call refused, its answer could come before any other table is begun.
    let faults = [RestFault::None, RestFault::Status(400, "invalid")];
    service.state().rest_faults.extend(faults.map(|fault| ("POST datasets/d/tables", fault)));
    let said = service.run(&sandbox, "apply s --dataset p.d", 1).out;
    let reported: Vec<_> =
        said.lines().filter_map(|line| line.strip_prefix("created p.")).collect();
    let made: Vec<_> = service.state().tables.keys().cloned().collect();
    assert_eq!(reported, made);
    assert!((1..100).contains(&made.len()), "{made:?}");
    assert_converges(&service, &sandbox, "s --dataset p.d", "");
    assert_eq!(service.state().tables.len(), 200);
}

#[test]
fn folders_go_to_their_datasets_and_drift_is_found() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    let environments = "ignore-live = ['tmp_*']\n[env.dev]\nraw = 'p.dev_raw'\n'.' = 'p.dev'\n[env.prod]\n'.' = 'p.prod'\n";
    sandbox.write("bqschema.toml", format!("{ROOT}{environments}"));
    sandbox.table("s/raw/users.json", USERS).table("s/mart/users.json", "id:INT64");
    assert_has(&sandbox.run("check", 1).err, &["would both be p.prod.users"]);
    sandbox.edit("bqschema.toml", "[env.prod]", "[env.prod]\nraw = 'p.prod_raw'");
    assert_converges(&service, &sandbox, "--env dev", "");
    service.run(&sandbox, "diff --env prod --check", 1);
    assert_has(&service.run(&sandbox, "apply --env staging", 1).err, &["dev, prod"]);

    service.run(sandbox.table("x/tmp_1.json", "a:DATE"), "apply x --dataset p.dev", 0);
    service.run(&sandbox, "diff --env dev --check", 0);
    service.run(sandbox.table("x/stray.json", "a:DATE"), "apply x --dataset p.dev", 0);
    service.run(&sandbox, "apply --env dev", 0);
    assert_has(&service.run(&sandbox, "diff --env dev", 1).out, &["[table-removed] stray"]);
    service.run(&sandbox, "pull --env dev", 0);
    assert!(
        sandbox.has("s/stray.json") && !sandbox.has("s/users.json") && !sandbox.has("s/tmp_1.json")
    );
    assert_eq!(service.run(&sandbox, "diff --env dev --check", 0).out, "");
}

#[test]
fn a_foreign_key_to_another_dataset_follows_the_environment() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    let environments = "formats = ['sql']\n[env.dev]\nraw = 'd.raw_dev'\ncore = 'd.core_dev'\n\
                        [env.prod]\nraw = 'p.raw'\ncore = 'p.main'\n";
    let events = "CREATE TABLE events (\r\n  a INT64 REFERENCES core.users (id) NOT ENFORCED,\r\n  \
                  b INT64 REFERENCES p.main.users (id) NOT ENFORCED,\r\n  \
                  c INT64 REFERENCES other.main.users (id) NOT ENFORCED\r\n);\r\n";
    sandbox
        .write("bqschema.toml", format!("{ROOT}{environments}"))
        .write("s/core/users.sql", "CREATE TABLE users (id INT64 PRIMARY KEY NOT ENFORCED)")
        .write("s/raw/events.sql", events);
    let statements = service.run(&sandbox, "diff --env dev --format sql", 0).out;
    assert_eq!(statements.matches("REFERENCES `d.core_dev.users`").count(), 2, "{statements}");
    assert_converges(&service, &sandbox, "--env dev", "");
    let keys = service.state().tables["raw_dev.events"].resource["tableConstraints"].clone();
    let target = |index: usize| {
        let table = &keys["foreignKeys"][index]["referencedTable"];
        format!("{}.{}", table["projectId"], table["datasetId"]).replace('"', "")
    };
    assert_eq!([0, 1, 2].map(target), ["d.core_dev", "d.core_dev", "other.main"]);

    service.run(&sandbox, "pull --env dev", 0);
    assert_eq!(sandbox.read("s/raw/events.sql"), events);
    service.run(
        sandbox.edit("s/raw/events.sql", "(\r\n", "(\r\n  x DATE,\r\n"),
        "pull --env dev",
        0,
    );
    let pulled = sandbox.read("s/raw/events.sql");
    assert!(pulled.contains("core.users") && !pulled.contains("DATE"), "{pulled}");
    assert_eq!(pulled.matches('\n').count(), pulled.matches("\r\n").count());

    let mut state = service.state();
    let keys = &mut state.tables.get_mut("raw_dev.events").unwrap().resource["tableConstraints"];
    keys["foreignKeys"][0]["referencedTable"]["datasetId"] = json!("billing");
    drop(state);
    assert_has(&service.run(&sandbox, "diff --env dev", 1).out, &["keys-changed", "billing.users"]);
    service.run(&sandbox, "pull --env dev", 0);
    assert_has(&sandbox.read("s/raw/events.sql"), &["billing.users"]);
}

#[test]
fn options_are_applied_and_pulled_but_no_expiry_in_passing() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    service.state().datasets.insert(
        "d".into(),
        json!({"defaultTableExpirationMs": "9", "defaultPartitionExpirationMs": "9"}),
    );
    let by_day = json!({"timePartitioning": {"type": "DAY"}});
    sandbox.write("bqschema.toml", ROOT).write("s/daily.json", resource(schema(USERS), by_day));
    for options in [
        json!({"labels": {"team": "a", "old": "x"}}),
        json!({"labels": {"team": "b", "old": null}, "friendly_name": "B"}),
    ] {
        sandbox.write("s/users.json", resource(schema(USERS), options));
        assert_converges(&service, &sandbox, "--dataset p.d", "");
    }
    assert_has(
        &service.run(&sandbox, "pull p.d --out pulled", 0).err,
        &["left out the expirationTime of p.d.users"],
    );
    let pulled: Value = sandbox.read("pulled/users.json").parse().unwrap();
    assert_eq!([&pulled["labels"], &pulled["friendlyName"]], [&json!({"team": "b"}), &json!("B")]);
    assert!(!(sandbox.read("pulled/daily.json") + &pulled.to_string()).contains("expir"));

    sandbox
        .write("s/users.json", resource(schema(USERS), json!({"expirationTime": "1900000000000"})));
    let blocks = service.run(&sandbox, "diff --dataset p.d --format approvals", 1).out;
    assert_has(
        &sandbox.write("bqschema.toml", format!("{ROOT}{blocks}")).run("check", 1).err,
        &["needs a reason"],
    );
    service.run(
        sandbox.edit("bqschema.toml", "\"\"", "'Agreed.'"),
        "apply --dataset p.d --run-ddl",
        1,
    );
    assert_converges(&service, &sandbox, "--dataset p.d", " --run-ddl --allow-drop");

    sandbox.write("s/v.json", resource(schema(USERS), json!({"view": {"query": "SELECT 1"}})));
    assert_has(&service.run(&sandbox, "apply --dataset p.d", 1).err, &["only ordinary tables"]);
}

#[test]
fn everyday_reviews() {
    let sandbox = Sandbox::new();
    let described = json!([{"name": "n", "type": "INT64", "description": "A count."}]);
    sandbox.write("bqschema.toml", format!("{ROOT}[rules]\ncolumn-added = 'block'\n"));
    sandbox
        .table("s/bad.json", "a:INT64 a:INT64")
        .write("s/t.json", described.to_string())
        .commit("");
    sandbox.table("s/bad.json", "a:INT64").table("s/t.json", "n:FLOAT64 added:BOOL");
    let report = sandbox.run("diff --against HEAD...", 1);
    assert_has(
        &report.out,
        &["[old-schema-invalid] bad: duplicate column", "lose precision", "the live table keeps"],
    );
    assert_has(
        &report.err,
        &["3 blocking", "`bqschema diff --against HEAD... --format approvals`"],
    );

    for (options, cause) in [
        (json!({"timePartitioning": {"field": "id"}}), "needs a DATE"),
        (json!({"timePartitioning": {"field": "day", "type": "HOUR"}}), "no hours"),
        (json!({"clustering": {"fields": ["f"]}}), "the FLOAT64 `f`"),
        (json!({}), "needs a primary key"),
    ] {
        sandbox
            .write("bqschema.toml", "cdc = true")
            .write("t.json", resource(schema("id:INT64 day:DATE f:FLOAT64"), options));
        assert_has(&sandbox.run("check t.json", 1).err, &[cause]);
    }
}

/// A column called `name`, of which most settings are left unmentioned.
fn random_column(name: &str, kind: &str, rng: &mut fastrand::Rng) -> Value {
    let mut column = schema(&format!("{name}:{kind}"))[0].clone();
    for (key, value) in [
        ("description", json!(format!("About {}.", rng.u8(..2)))),
        ("defaultValueExpression", json!("NULL")),
        ("policyTags", json!({"names": rng.bool().then_some("tag").as_slice()})),
    ] {
        if rng.u8(..5) == 0 {
            column[key] = value;
        }
    }
    column
}

/// An old table, a new one, and the renames between them.
fn random_versions(rng: &mut fastrand::Rng) -> ([String; 2], String) {
    let changes = [
        ["INT64", "INT64"],
        ["INT64", "NUMERIC"],
        ["NUMERIC", "FLOAT64"],
        ["STRING(5)", "STRING(9)"],
        ["STRING", "STRING"],
        ["DATE:REQUIRED", "DATE"],
    ];
    let (mut columns, mut renames) = ([vec![], vec![]], String::new());
    for name in ["a", "b", "c", "d", "e"] {
        let kinds = if rng.u8(..40) == 0 { ["DATE", "BOOL"] } else { rng.choice(changes).unwrap() };
        let renamed = format!("{name}2");
        let names = match rng.u8(..6) {
            0 => [Some(name), None],
            1 => [None, Some(name)],
            2 => [Some(name), Some(renamed.as_str())],
            _ => [Some(name); 2],
        };
        if names[1] == Some(&renamed) {
            renames +=
                &format!("[[rename]]\ntable = 'users'\ncolumn = '{name}'\nto = '{renamed}'\n");
        }
        for side in 0..2 {
            columns[side].extend(names[side].map(|name| random_column(name, kinds[side], rng)));
        }
    }
    let versions = columns.map(|mut columns| {
        columns.extend(schema("k:INT64 l:DATE").as_array().unwrap().clone());
        let mut options = json!({"timePartitioning": {"type": "DAY"}});
        for (key, value) in [
            ("labels", json!({ rng.choice(["x", "y"]).unwrap(): rng.choice([Some("1"), Some("2"), None]).unwrap() })),
            ("description", json!(format!("Version {}.", rng.u8(..2)))),
            ("requirePartitionFilter", json!(rng.bool())),
            ("clustering", json!({"fields": [rng.choice(["k", "l"])]})),
            ("tableConstraints", json!({"primaryKey": {"columns": [rng.choice(["k", "l"])]}})),
            ("timePartitioning", json!({"type": "DAY", "expirationMs": rng.u8(1..20).to_string()})),
        ] {
            if rng.bool() {
                options[key] = value;
            }
        }
        resource(columns.into(), options)
    });
    (versions, renames)
}

/// `apply --run-ddl --allow-drop`, with no waiting. Gives the number of tables that are held.
fn apply(service: &Service, sandbox: &Sandbox) -> Result<usize, Error> {
    let client = Client::new(Config { table_change_window: Duration::ZERO, ..service.config() })?;
    let project = Project::load_schemas(&[sandbox.path("s")]).unwrap();
    let mut options = ApplyOptions::default();
    (options.runs_ddl, options.allows_drop) = (true, true);
    service.runtime.block_on(async {
        let plan = client.plan(&"p.d".parse()?, &project.subjects()).await?;
        let mut review = plan.review();
        project.approve(&mut review);
        plan.run_reviewed(&review, &options, |_| ()).await
    })
}

#[test]
fn a_plan_blocks_or_converges_even_if_it_is_cut_off() {
    let (mut converged, mut cut_off) = (0, 0);
    for seed in 0..120 {
        let (service, sandbox, mut rng) =
            (Service::start(), Sandbox::new(), fastrand::Rng::with_seed(seed));
        let defaults = json!({"defaultCollation": "und:ci", "defaultRoundingMode": "ROUND_HALF_EVEN", "defaultPartitionExpirationMs": "10"});
        service.state().datasets.insert("d".into(), defaults);
        let ([old, new], renames) = random_versions(&mut rng);
        assert_eq!(apply(&service, sandbox.write("s/users.json", old)).unwrap(), 0);

        sandbox.write("s/users.json", new).write("bqschema.toml", format!("{ROOT}{renames}"));
        let words = service.words("diff --dataset p.d --format approvals");
        let blocks = String::from_utf8(sandbox.command(&words).output().unwrap().stdout).unwrap();
        changes_made(&service);
        assert!(
            blocks.is_empty() || apply(&service, &sandbox).is_err() && changes_made(&service) == 0
        );
        sandbox.write(
            "bqschema.toml",
            format!("{ROOT}{renames}{}", blocks.replace("\"\"", "'Agreed.'")),
        );

        // Any call may be the last, and its effect may or may not have been had.
        let passing = std::iter::repeat_n(("", RestFault::None), rng.usize(..10));
        let refusal = RestFault::Status(403, "accessDenied");
        service.state().rest_faults.extend(
            passing.chain([("", if rng.bool() { refusal } else { RestFault::DoneButRefused })]),
        );
        cut_off += usize::from(apply(&service, &sandbox).is_err());
        service.state().rest_faults.clear();
        if apply(&service, &sandbox).unwrap_or_else(|error| panic!("seed {seed}: {error}")) > 0 {
            assert_eq!(
                changes_made(&service),
                0,
                "seed {seed}: a table that is held is left alone"
            );
            continue;
        }
        changes_made(&service);
        let report = service.run(&sandbox, "diff --dataset p.d --check", 0);
        assert_eq!(report.out + &report.err, "", "seed {seed}");
        assert_eq!(
            (apply(&service, &sandbox).unwrap(), changes_made(&service)),
            (0, 0),
            "seed {seed}"
        );
        converged += 1;
    }
    assert!(converged > 90 && cut_off > 40, "{converged} converged, {cut_off} cut off");
}
