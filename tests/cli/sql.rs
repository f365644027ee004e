//! Schemas as `CREATE TABLE`.

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, repository};
use crate::schema_formats::{as_json, problems};

#[test]
fn all_of_a_create_table_is_kept() {
    let sandbox = Sandbox::new();
    let [json, sql] = ["json", "sql"].map(|format| {
        sandbox.run_words(&["convert", &repository("tests/data/shop.sql"), "--to", format], 0).out
    });
    assert_eq!(as_json("t.sql", &sql), as_json("t.json", &json));
    assert_snapshot("shop_converted", &format!("{sql}\n{json}"));
}

#[test]
fn every_fault_in_a_statement_is_reported_at_its_place() {
    let sql = "\
CREATE TABLE t (
  a STRNG,
  b FLOAT,
  c STRUCT<x INT64 y INT64, z ARRAY<ARRAY<DATE>>, X DATE>,
  d ARRAY<DATE> NOT NULL,
  e INT64 NOT NULL DEFAULT 0,
  order INT64,
  f NUMERIC(40, 2),
  g STRING OPTIONS (descripton = 'x', description = '\\d'),
  h INT64 PRIMARY KEY,
  i INT64(5),
  `j.k` DATE,
  {% if wide %} l DATE {% endif %}
) CLUSTER BY a PARTITION BY b";
    assert_snapshot("faulty_sql", &problems("t.sql", sql));
}

#[test]
fn sql_that_would_be_misread_is_refused() {
    for (sql, words) in [
        (
            "CREATE TABLE d.t (a DATE);\nALTER TABLE t ADD COLUMN b DATE",
            &["ALTER TABLE changes `t`", "t.sql:2:13"][..],
        ),
        (
            "CREATE TABLE a.t (a DATE);\nCREATE TABLE b.t (a DATE)",
            &["two tables called `t`", "t.sql:2:14"],
        ),
        ("CREATE TABLE t (a DATE)\nCREATE TABLE u (a DATE)", &["expected `;`", "t.sql:2:1"]),
        ("CREATE TABLE t (a DATE);\nCREAT TABLE u (a DATE)", &["did you mean CREATE?"]),
        ("CREATE TABEL t (a DATE)", &["did you mean TABLE?"]),
        ("CREATE TABLE IF NOT EXIST t (a DATE)", &["expected the table's name"]),
        ("SELECT 'it's';\nCREATE TABLE t (a DATE)", &["string is never closed", "t.sql:1:13"]),
        ("CREATE TABLE t (a DATE) /* PARTITION", &["comment is never closed"]),
        ("CREATE TABLE t (a DATE", &["found the end of the file"]),
        ("CREATE TABLE t_{{ day }} (a DATE)", &["own name has a placeholder"]),
        ("CREATE TABLE `d./etc/t` (a DATE)", &["may not hold `/`"]),
        ("CREATE TABLE t (a DATE) {% if p %} PARTITION BY a {% endif %}", &["render the template"]),
        ("CREATE {% if r %}OR REPLACE{% endif %} TABLE t (a DATE)", &["t.sql:1:8", "render"]),
        ("CREATE TABLE t{% if d %}_dev{% endif %} (a DATE)", &["t.sql:1:15", "render"]),
        ("CREATE TABLE ${d}.t (a STRING DEFAULT '${ENV}')", &["t.sql:1:39", "does not fill in"]),
        ("CREATE TABLE t {{ columns }};", &["t.sql:1:16", "render"]),
        ("CREATE TABLE t (a DATE) {% include 'partition.sql' %};", &["render the template"]),
        ("CREATE TABLE t (a DATE) {% endif %} WITH CONNECTION a.b", &["render the template"]),
        ("CREATE TABLE t (a DATE) WITH CONNECTION `{{ p }}.us.c`", &["has a placeholder"]),
        (
            "CREATE TABLE {{ mart }}.t (a INT64 REFERENCES {{ core }}.u (id) NOT ENFORCED)",
            &["another dataset, which is a placeholder"],
        ),
        ("CREATE TABLE t (a TIMESTAMP) PARTITION BY a", &["write DATE(a)"]),
        ("CREATE TABLE t (a DATE) PARTITION BY b", &["partitioning cannot use `b`", "t.sql:1:38"]),
        ("CREATE TABLE t (a DATE) OPTIONS (partition_expiration_days = 1)", &["no partitions"]),
        ("CREATE TABLE t (a DATE) OPTIONS (lables = [])", &["did you mean `labels`?"]),
        ("CREATE TABLE t (a DATE OPTIONS (policy_tags = ['x']))", &["cannot set policy tags"]),
        ("CREATE TABLE t (a DATE DEFAULT, b DATE)", &["expected a value"]),
        ("SELECT 1", &["expected one table, found 0"]),
        (&format!("CREATE TABLE t (a {})", "STRUCT<a ".repeat(100_000)), &["more than 15 levels"]),
        (&format!("CREATE TABLE t ({})", "a DATE,".repeat(100_001)), &["100,000 columns"]),
    ] {
        let shown = match sql.len() > 1000 {
            false => problems("t.sql", sql),
            true => bqschema::schema::Table::parse("t.sql", sql)
                .unwrap_err()
                .iter()
                .map(|problem| problem.message())
                .collect(),
        };
        assert_has(&shown, words);
    }
}

#[test]
fn each_table_of_a_file_has_its_own_record_and_review() {
    let sandbox = Sandbox::new();
    sandbox.write("bqschema.toml", "schemas = \"schemas\"\nformats = [\"sql\"]\n");
    sandbox.write(
        "schemas/raw/all.sql",
        "CREATE TABLE d.b (x BOOL); CREATE TABLE d.c (y DATE); CREATE TABLE e (v DATE)",
    );
    sandbox.write("schemas/query.sql", "SELECT 1").run("gen-proto", 0);
    sandbox.run("gen-rust --out rows", 0);
    assert_has(
        &sandbox.commit("").read("proto/raw/b.proto"),
        &["from ../../schemas/raw/all.sql#b."],
    );

    // One table gains a column, one moves to another file, and one goes.
    sandbox.write("schemas/raw/all.sql", "CREATE TABLE d.b (z INT64, x BOOL)");
    sandbox.write("schemas/raw/moved.sql", "CREATE TABLE e (w DATE, v DATE)");
    sandbox.run("gen-proto --prune", 0);
    assert_eq!(sandbox.numbers("proto/raw/b.proto"), [("x".into(), 1), ("z".into(), 2)].into());
    assert_eq!(sandbox.numbers("proto/raw/e.proto"), [("v".into(), 1), ("w".into(), 2)].into());
    assert!(!sandbox.has("proto/raw/c.proto"));
    assert_has(
        &sandbox.run("diff --against HEAD", 1).out,
        &["raw/b", "raw/c", "table-removed", "raw/e"],
    );

    sandbox.run("gen-rust --out rows --prune", 0);
    let whole = sandbox.read("rows/mod.rs");
    sandbox.run("gen-rust schemas/raw/moved.sql --out rows", 0);
    assert_eq!(sandbox.read("rows/mod.rs"), whole);
    assert!(!sandbox.has("rows/raw/c.rs"));
}

#[test]
fn a_command_for_one_table_never_guesses_among_several() {
    let sandbox = Sandbox::new();
    sandbox.write("all.sql", "CREATE TABLE a (x BOOL); CREATE TABLE b (y DATE NOT NULL)");
    assert_has(&sandbox.run("fake all.sql --rows 1", 2).err, &["holds 2 tables", "--table: a, b"]);
    assert_has(&sandbox.run("fake all.sql --rows 1 --table b", 0).out, &["\"y\""]);
    assert_has(&sandbox.run("descriptor all.sql --table c", 2).err, &["no table `c`"]);
}

#[test]
fn a_migration_in_another_file_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox
        .write("ddl/001.sql", "CREATE TABLE t (a DATE)")
        .write("ddl/002.sql", "ALTER TABLE d.t ADD COLUMN b DATE")
        .write("ddl/003.sql", "CREATE TABLE u (a DATE);\nalter table t ADD COLUMN c DATE");
    assert_has(
        &sandbox.run("check ddl --formats sql", 0).err,
        &["does not change `ddl/001.sql`", "002.sql:1:13", "003.sql:2:13"],
    );
}

#[test]
fn templates_around_a_table_or_in_other_statements_are_passed_over() {
    let sql = "{% if a %} CREATE TABLE {{d}}.t (a INT64 REFERENCES {{ d }}.u (id) NOT ENFORCED) {%- endif %};
        CREATE {% if r %}OR REPLACE{% endif %} TABLE v {{ settings }} AS (SELECT 1)";
    let plain = "CREATE TABLE t (a INT64 REFERENCES u (id) NOT ENFORCED)";
    assert_eq!(as_json("t.sql", sql), as_json("t.sql", plain));
}

#[test]
fn a_computed_expiry_is_a_warning() {
    for option in [
        "expiration_timestamp = TIMESTAMP('2030-01-01', 'America/Los_Angeles')",
        "expiration_timestamp = TIMESTAMP_MILLIS(UNIX_MILLIS(CURRENT_TIMESTAMP()) + 1000)",
        "expiration_timestamp = TIMESTAMP '2030-01-01' + INTERVAL 1 DAY",
        "partition_expiration_days = 365 * 2",
    ] {
        let sql = format!("CREATE TABLE t (a DATE) PARTITION BY a OPTIONS ({option})");
        let said = Sandbox::new().write("t.sql", sql).run("check t.sql", 0).err;
        assert_has(&said, &["warning", "not reviewed or applied"]);
    }
}
