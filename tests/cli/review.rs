//! `show` and `diff`.

use std::collections::BTreeSet;

use bqschema::review::RULES;
use serde_json::{Value, json};

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, repository, schema};

fn changes(sandbox: &Sandbox, sides: &str) -> (Vec<Value>, i32) {
    let arguments: Vec<_> =
        ["diff", "--format", "json"].into_iter().chain(sides.split(' ')).collect();
    let output = sandbox.command(&arguments).output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (report["changes"].as_array().unwrap().clone(), output.status.code().unwrap())
}

pub fn rules(sandbox: &Sandbox, sides: &str) -> Vec<String> {
    changes(sandbox, sides)
        .0
        .iter()
        .map(|change| change["rule"].as_str().unwrap().to_owned())
        .collect()
}

/// Columns may be given in the short form, and each table gets an `id`.
fn expand(short: &Value, is_top: bool) -> Value {
    let mut full = short.as_str().map_or(short.clone(), schema);
    if full.is_object() {
        full["schema"] = json!({"fields": expand(short.get("schema").unwrap_or(&json!("")), true)});
        return full;
    }
    let columns = full.as_array_mut().unwrap();
    columns
        .iter_mut()
        .filter_map(|column| column.get_mut("fields"))
        .for_each(|fields| *fields = expand(fields, false));
    columns.extend(is_top.then(|| json!({"name": "id", "type": "INT64"})));
    full
}

#[test]
fn each_rule_has_a_case_and_a_near_miss() {
    let (sandbox, mut covered) = (Sandbox::new(), BTreeSet::new());
    let cases: Vec<Value> = serde_json::from_str(include_str!("../data/rule-cases.json")).unwrap();
    for case in &cases {
        for side in ["old", "new", "miss"] {
            sandbox.write(&format!("{side}.json"), expand(&case[side], true).to_string());
        }
        let rule = case["rule"].as_str().unwrap();
        assert_eq!(rules(&sandbox, "old.json new.json"), [rule]);
        assert!(!rules(&sandbox, "old.json miss.json").contains(&rule.to_owned()), "{rule}");
        covered.insert(rule);
    }
    for file in [
        "a/kept.json",
        "a/gone.json",
        "a/moved.json",
        "b/kept_schema.json",
        "b/new.json",
        "b/x/moved.json",
    ] {
        sandbox.table(file, "id:INT64");
    }
    let of_folders = ["table-added", "table-moved", "table-removed"];
    assert_eq!(rules(&sandbox, "a b"), of_folders);
    covered.extend(of_folders);
    // These need settings or git, and have their cases in `deploy.rs` and `renames.rs`.
    covered.extend(["column-renamed", "old-schema-invalid"]);
    // These need records, and have their cases in `encodings.rs`.
    covered.extend(["cdc-turned-off", "field-renumbered", "number-reused", "wire-changed"]);
    assert_eq!(covered, RULES.iter().map(|rule| rule.id).collect());
}

#[test]
fn verdicts_follow_the_documented_rules() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../data/review-cases.json")).unwrap();
    for case in cases {
        let sandbox = Sandbox::new();
        sandbox
            .write("old/t.json", case["old"].to_string())
            .write("new/t.json", case["new"].to_string());
        let (found, code) = changes(&sandbox, "old new");
        let applied = found.iter().filter(|change| change["apply"] != "none");
        let verdicts: Value = applied
            .map(|change| (change["column"].as_str().unwrap(), change["apply"].clone()))
            .collect();
        assert_eq!((&verdicts, &json!(code)), (&case["apply"], &case["exit"]), "{}", case["name"]);
    }
}

#[test]
fn rust_callers_break_when_a_new_column_takes_their_name() {
    let sandbox = Sandbox::new();
    sandbox
        .table("old.json", "userId:INT64")
        .table("clash.json", "userId:INT64 user_id:INT64")
        .table("new.json", "userId:INT64 b:INT64");
    assert_eq!(changes(&sandbox, "old.json clash.json").0[0]["rust_compiles"], false);
    assert_eq!(changes(&sandbox, "old.json new.json").0[0]["rust_compiles"], true);
}

#[test]
fn a_slip_that_hides_a_change_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox
        .table("old.json", "a:STRING")
        .write("new.json", r#"[{"name": "a", "type": "STRING", "mdoe": "REQUIRED"}]"#);
    assert_has(&sandbox.run("diff old.json new.json", 0).err, &["did you mean `mode`?"]);
    assert_eq!(sandbox.run("diff new.json new.json", 0).err, "");
}

#[test]
fn every_format_keeps_users_text_as_text() {
    let sandbox = Sandbox::new();
    let record = |fields| json!({"name": "r", "type": "RECORD", "fields": schema(fields)});
    let old = json!([{"name": "mail", "type": "STRING"}, record("n:INT64:REQUIRED s:STRING(5) d:DATE"), {"name": "x", "type": "BOOL", "mode": "REQUIRED"}]);
    let new = json!([
        {"name": "e|mail <%>", "type": "STRING", "description": "\"q\"\n\\ @all", "defaultValueExpression": "'`a`'"},
        record("n:NUMERIC:REQUIRED s:STRING(7) d:DATETIME added:JSON"),
        {"name": "x", "type": "BOOL", "defaultValueExpression": "true;\nDROP TABLE t"},
    ]);
    sandbox.write("old/a,`b.json", format!("{old:#}")).write("new/a,`b.json", format!("{new:#}"));
    sandbox
        .table("old/gone.json", "id:INT64")
        .table("new/fresh.json", "id:INT64:REQUIRED tags:STRING:REPEATED");
    for format in ["text", "json", "markdown", "github", "sql"] {
        assert_snapshot(
            &format!("review-{format}"),
            &sandbox.run(&format!("diff old new --format {format}"), 1).out,
        );
    }
    let silent = sandbox.run("diff new new", 0);
    assert_eq!(silent.out + &silent.err, "");
}

#[test]
fn an_approval_covers_one_rule_on_one_column() {
    let sandbox = Sandbox::new();
    sandbox.table("old/t.json", "id:INT64 a:DATE b:BOOL").table("new/t.json", "id:INT64");
    let approve = |column| {
        format!(
            "[[approve]]\nrule = \"column-dropped\"\ntable = \"t\"\ncolumn = \"{column}\"\nreason = \"unused\"\n"
        )
    };
    sandbox.write("bqschema.toml", approve("a")).run("diff old new", 1);
    let passed = sandbox
        .write("bqschema.toml", approve("a") + &approve("B") + &approve("c"))
        .run("diff old new", 0);
    assert_has(&passed.out, &["approved: unused"]);
    assert_has(&passed.err, &["matches no change", "bqschema.toml:11:1"]);
    for (old, new, words) in
        [("unused", " ", "needs a reason"), ("dropped", "droped", "did you mean `column-dropped`?")]
    {
        assert_has(
            &sandbox.write("bqschema.toml", approve("a").replace(old, new)).run("check new", 1).err,
            &[words],
        );
    }
}

#[test]
fn a_baseline_comes_from_git_and_an_unreadable_one_never_passes() {
    let sandbox = Sandbox::new();
    sandbox
        .table("db/s/t é.json", "id:INT64 a:DATE")
        .table("db/s/u.json", "id:INT64")
        .write("broken/t.json", "[");
    sandbox.run("diff db/s --against HEAD", 2);
    sandbox.commit("");
    assert_eq!(sandbox.run("diff db/s --against HEAD", 0).out, "");

    sandbox
        .table("db/s/t é.json", "id:INT64")
        .table("broken/t.json", "id:INT64")
        .table("fresh/v.json", "v:INT64");
    assert_eq!(rules(&sandbox, "db/s --against HEAD"), ["column-dropped"]);
    assert_eq!(rules(&sandbox, "fresh --against HEAD"), ["table-added"]);
    assert_has(&sandbox.run("diff db/s --against nowhere", 2).err, &["no commit `nowhere`"]);
    assert_has(&sandbox.run("diff broken --against HEAD", 1).out, &["t: invalid JSON"]);
    sandbox.run("diff missing db/s", 2);
    sandbox
        .write("bqschema.toml", "exclude = [\"broken/t.json\"]")
        .table("broken/u.json", "u:INT64");
    assert_eq!(rules(&sandbox, "broken --against HEAD"), ["table-added"]);
    std::fs::rename(sandbox.path("db/s"), sandbox.path("db/moved")).unwrap();
    assert_has(&sandbox.run("diff db/moved --against HEAD", 2).err, &["in the baseline"]);
}

#[test]
fn the_example_schemas_are_as_reviewed() {
    let outline = bqschema::show(repository("misc/schemas")).unwrap();
    assert_snapshot("misc-schemas", &outline);
    assert_eq!(Sandbox::new().run_words(&["show", &repository("misc/schemas")], 0).out, outline);
}

#[test]
fn one_new_column_is_one_new_line() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "a:INT64 b:DATE").run("gen-proto s", 0);
    let before = sandbox.run("show s", 0).out;
    let after = sandbox.table("s/t.json", "a:INT64 much_longer:JSON b:DATE").run("show s", 0).out;
    assert_eq!(
        after.replace(
            "  much_longer: JSON NULLABLE | proto 3 string | rust much_longer: Option<Json>\n",
            ""
        ),
        before
    );
}

#[test]
fn the_rule_table_feeds_explain_and_the_docs() {
    assert_has(
        &Sandbox::new().run("diff --explain mode-tightened", 0).out,
        &["Live table: rewrite", "may hold NULL"],
    );
    let rows = RULES.iter().map(|rule| {
        let verdicts = rule.verdicts().map(|(_, verdict)| verdict).join(" | ");
        format!("| `{}` | {} {} | {verdicts} |\n", rule.id, rule.when, rule.advice)
    });
    let table: String = rows.collect();
    assert!(
        include_str!("../../docs/rules.md").contains(&table),
        "docs/rules.md should list:\n{table}"
    );
}
