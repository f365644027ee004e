//! Declared renames of columns and tables, from the review to the records and the live tables.

use serde_json::json;

use crate::deploy::{RENAME, ROOT, USERS, approval, assert_converges, deployed, live_columns};
use crate::review::rules;
use crate::sandbox::{Sandbox, assert_has};
use crate::service::{Connect, Service};
use crate::tables::changes_made;

#[test]
fn a_rename_is_hinted_at_and_then_keeps_the_number_and_the_data() {
    let (service, sandbox) = deployed();
    sandbox.table("s/users.json", "id:INT64 phone:STRING qty:INT64 customer:STRING");
    let report = sandbox.run("diff --against HEAD", 1).out;
    assert_has(&report, &["column = \"cust\"\n      to = \"customer\"", "s/users.json:7:13"]);
    assert!(!report.contains("to = \"phone\""), "{report}");

    sandbox.table("s/users.json", "id:INT64 fax:STRING qty:INT64 customer:STRING");
    sandbox.write("bqschema.toml", format!("{ROOT}{RENAME}"));
    assert_has(&sandbox.run("show", 0).err, &["is outdated"]);
    sandbox.run("gen-proto", 0);
    assert_eq!(sandbox.numbers("proto/users.proto")["customer"], 2);
    assert_eq!(rules(&sandbox, "--against HEAD"), ["column-renamed", "columns-reordered"]);
    assert_has(
        &service.run(&sandbox, "apply --dataset p.d", 1).err,
        &["--dataset p.d", " --run-ddl`"],
    );
    assert_eq!(changes_made(&service), 0);

    service.state().tables.get_mut("d.users").unwrap().resource["streamingBuffer"] = json!({});
    assert_has(
        &service.run(&sandbox, "apply --dataset p.d --run-ddl", 1).err,
        &["streaming buffer"],
    );
    service
        .state()
        .tables
        .get_mut("d.users")
        .unwrap()
        .resource
        .as_object_mut()
        .unwrap()
        .remove("streamingBuffer");
    service.run(&sandbox, "apply --dataset p.d --run-ddl", 0);
    assert_eq!(
        live_columns(&service, "d.users"),
        "id:INTEGER customer:STRING fax:STRING qty:INTEGER"
    );
    assert_eq!(sandbox.commit("").run("diff --against HEAD", 0).err, "");
}

#[test]
fn a_renamed_table_keeps_its_data_and_may_hand_its_name_to_a_new_one() {
    let (service, sandbox) = deployed();
    sandbox.rename("s/users.json", "s/people.json");
    assert_has(
        &sandbox.run("diff --against HEAD", 1).out,
        &["table = \"users\"\n      to = \"people\""],
    );
    sandbox.write("bqschema.toml", format!("{ROOT}[[rename]]\ntable = 'users'\nto = 'people'\n"));
    sandbox
        .table("s/people.json", "new:DATE id:INT64 cust:STRING fax:STRING qty:INT64")
        .run("gen-proto --prune", 0);
    assert_eq!(sandbox.numbers("proto/people.proto")["id"], 1);
    sandbox.table("s/users.json", "other:BOOL").run("diff --against HEAD", 0);

    service.run(&sandbox, "apply --dataset p.d", 1);
    assert_eq!(changes_made(&service), 0);
    service.run(&sandbox, "apply --dataset p.d --run-ddl", 0);
    service.run(&sandbox, "diff --dataset p.d --check", 0);
    assert_eq!(live_columns(&service, "d.users"), "other:BOOLEAN");
    assert_has(&live_columns(&service, "d.people"), &["qty:INTEGER new:DATE"]);
}

fn table_renames(pairs: &[(&str, &str)]) -> String {
    let entry = |(from, to): &(&str, &str)| format!("[[rename]]\ntable = '{from}'\nto = '{to}'\n");
    pairs.iter().map(entry).collect()
}

fn column_renames(pairs: &[(&str, &str)]) -> String {
    let entry = |(from, to): &(&str, &str)| {
        format!("[[rename]]\ntable = 'users'\ncolumn = '{from}'\nto = '{to}'\n")
    };
    pairs.iter().map(entry).collect()
}

#[test]
fn a_table_is_renamed_only_in_its_own_dataset() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    let settings = format!("{ROOT}[env.prod]\nraw = 'p.raw'\nshop = 'p.shop'\n");
    sandbox.write("bqschema.toml", &settings);
    sandbox.table("s/raw/users.json", "a:DATE").table("s/shop/users.json", "b:DATE");
    service.run(&sandbox, "apply --env prod", 0);

    sandbox.rename("s/raw/users.json", "s/raw/people.json");
    sandbox.table("s/shop/people.json", "b:DATE c:DATE");
    sandbox
        .write("bqschema.toml", settings.clone() + &table_renames(&[("raw/users", "shop/people")]));
    assert_has(
        &service.run(&sandbox, "apply --env prod --run-ddl", 1).err,
        &["into another dataset"],
    );

    sandbox.write("bqschema.toml", settings + &table_renames(&[("raw/users", "raw/people")]));
    let ran = service.run(&sandbox, "apply --env prod --run-ddl", 0);
    let said = ran.out + &ran.err;
    assert_eq!(said.matches("RENAME TO").count(), 1, "{said}");
    assert_has(&said, &["`p.raw`.`users` RENAME TO"]);
    assert_converges(&service, &sandbox, "--env prod", " --run-ddl");
}

#[test]
fn tables_that_take_each_others_names_keep_their_data_and_numbers() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    sandbox.write("bqschema.toml", ROOT);
    for name in ["a", "b", "c"] {
        sandbox.table(&format!("s/{name}.json"), &format!("of_{name}:DATE"));
    }
    sandbox.run("gen-proto", 0);
    service.run(sandbox.commit(""), "apply --dataset p.d", 0);

    let chain = [("c", "d"), ("b", "c"), ("a", "b")];
    sandbox.write("bqschema.toml", format!("{ROOT}{}", table_renames(&chain)));
    for (from, to) in chain {
        sandbox.table(&format!("s/{to}.json"), &format!("new:BOOL of_{from}:DATE"));
    }
    sandbox.table("s/a.json", "fresh:DATE");
    assert_has(&sandbox.run("gen-proto s/b.json", 1).err, &["another table takes its name"]);
    for line in ["gen-proto", "gen-proto --check", "diff --against HEAD"] {
        sandbox.run(line, 0);
    }
    assert_converges(&service, &sandbox, "--dataset p.d", " --run-ddl");
    assert_eq!(sandbox.numbers("proto/a.proto")["fresh"], 1);
    for (from, to) in chain {
        assert_eq!(sandbox.numbers(&format!("proto/{to}.proto"))[&*format!("of_{from}")], 1);
        assert_eq!(
            live_columns(&service, &format!("d.{to}")),
            format!("of_{from}:DATE new:BOOLEAN")
        );
    }
}

#[test]
fn a_swap_is_refused_and_a_rename_onto_a_name_in_use_hides_no_drop() {
    let (service, sandbox) = deployed();
    let declare =
        |pairs| sandbox.write("bqschema.toml", format!("{ROOT}{}", column_renames(pairs)));
    declare(&[("cust", "spare"), ("fax", "cust"), ("spare", "fax")]);
    assert_has(&sandbox.run("gen-proto", 1).err, &["the renames swap `users.cust`"]);
    declare(&[("cust", "fax"), ("fax", "cust")]);
    assert_has(&sandbox.run("gen-proto --check", 0).err, &["swaps nothing"]);

    declare(&[("fax", "gone"), ("cust", "fax")]);
    sandbox.table("s/users.json", "id:INT64 fax:STRING qty:INT64");
    assert_eq!(rules(&sandbox, "--against HEAD"), ["column-dropped"]);
    service.run(&sandbox, "apply --dataset p.d --run-ddl --allow-drop", 1);
    assert_eq!(changes_made(&service), 0);
}

#[test]
fn a_rename_can_be_made_to_need_an_approval() {
    let (_service, sandbox) = deployed();
    let settings = format!("{ROOT}[rules]\ncolumn-renamed = 'block'\n{RENAME}");
    sandbox
        .write("bqschema.toml", &settings)
        .table("s/users.json", &USERS.replace("cust", "customer"));
    sandbox.run("diff --against HEAD", 1);
    sandbox.write("bqschema.toml", settings + &approval("column-renamed", "customer"));
    sandbox.run("diff --against HEAD", 0);
}

#[test]
fn apply_says_when_a_table_exists_under_its_old_and_its_new_name() {
    let (service, sandbox) = deployed();
    service.run(sandbox.rename("s/users.json", "s/people.json"), "apply --dataset p.d", 0);
    sandbox.write("bqschema.toml", format!("{ROOT}{}", table_renames(&[("users", "people")])));
    let ran = service.run(&sandbox, "apply --dataset p.d --run-ddl", 0);
    assert_has(&ran.err, &["p.d.users is not renamed, since p.d.people exists too"]);
}
