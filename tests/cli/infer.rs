//! `infer`.

use std::io::Cursor;
use std::num::NonZero;

use bqschema::ingest::{self, InferOptions, Inferred, Input};
use bqschema::layout::Layout;
use bqschema::schema::{Column, Mode, Table};
use fastrand::Rng;

use crate::random_table::pick;
use crate::sandbox::{Sandbox, assert_has};

fn input(rows: &str) -> Vec<Input> {
    vec![Input::reader("rows", Cursor::new(rows.to_owned()))]
}

/// Also checks the promise: the encoder takes every row.
#[track_caller]
fn infer_with(rows: &str, options: &InferOptions) -> Inferred {
    let inferred = ingest::infer(input(rows), options).unwrap();
    let layout = Layout::new(&inferred.table, Default::default());
    for chunk in ingest::read(&layout, options.dialect, input(rows), Default::default()) {
        let rejects = chunk.unwrap().rejects;
        assert!(rejects.is_empty(), "{} under {}", rejects[0], outline(inferred.table.columns()));
    }
    inferred
}

/// As `a:INT64 b:STRING* c:RECORD(d:DATE!)`.
pub fn outline(columns: &[Column]) -> String {
    let one = |column: &Column| {
        let mark = match column.mode {
            Mode::Repeated => "*",
            Mode::Required => "!",
            _ => "",
        };
        let fields = outline(column.kind.columns());
        let fields = if fields.is_empty() { fields } else { format!("({fields})") };
        format!("{}:{}{mark}{fields}", column.name, column.kind)
    };
    columns.iter().map(one).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_column_gets_the_narrowest_type_that_loses_nothing() {
    for (values, expected) in [
        ("1 ; -9223372036854775808", "INT64"),
        ("1 ; 1.0", "FLOAT64"),
        ("0.30000000000000004 ; 0.10000000000000001 ; 1e300 ; NaN", "FLOAT64"),
        ("1.5 ; 9007199254740993", "NUMERIC"),
        ("1180591620717411303424", "NUMERIC"),
        ("1234567890123456.789", "NUMERIC"),
        ("0.123456789012345678901", "BIGNUMERIC"),
        ("1e400", "STRING"),
        ("1e-400", "STRING"),
        ("true ; null", "BOOL"),
        ("null", "STRING"),
        (r#""01234" ; "5""#, "STRING"),
        (r#""true""#, "STRING"),
        (r#""2024-01-31""#, "DATE"),
        (r#""2024-01-31" ; "2024-02-31""#, "STRING"),
        (r#""2024-1-5""#, "STRING"),
        (r#""2024-01-31 ""#, "STRING"),
        (r#""10:30:00.5""#, "TIME"),
        (r#""10:30""#, "STRING"),
        (r#""2024-01-31" ; "2024-01-31T10:00:00""#, "DATETIME"),
        (r#""2024-01-31T10:00:00Z" ; "2024-01-31 10:00:00.123456+01:00""#, "TIMESTAMP"),
        (r#""2024-01-31T10:00:00.123456789Z""#, "TIMESTAMP(12)"),
        (r#""2024-01-31T10:00:00Z" ; "2024-01-31T10:00:00""#, "STRING"),
        (r#"1 ; "a" ; true"#, "STRING"),
        (r#""{\"a\": 1}""#, "STRING"),
        (r#"1 ; {"x": 1}"#, "JSON"),
        ("1 ; [1]", "JSON"),
        ("[[1]]", "JSON"),
        ("[1, null]", "JSON"),
        ("{}", "JSON"),
        (r#"{"a.b": 1}"#, "JSON"),
        (r#"{"x": 1, "X": 2}"#, "JSON"),
        ("[] ; null", "STRING*"),
        ("[] ; [1] ; [2.5]", "FLOAT64*"),
        (r#"[1, {"x": 1}]"#, "JSON*"),
        (r#"[{"x": 1}, {"X": 2, "y": [true]}]"#, "RECORD*(x:INT64 y:BOOL*)"),
        (r#"{} ; {"x": null}"#, "RECORD(x:STRING)"),
    ] {
        let rows: String =
            values.split(" ; ").map(|value| format!("{{\"v\": {value}}}\n")).collect();
        let inferred = infer_with(&rows, &InferOptions::default());
        assert_eq!(outline(inferred.table.columns()), format!("v:{expected}"), "{values}");
    }
}

fn random_value(rng: &mut Rng, depth: usize) -> String {
    #[rustfmt::skip]
    const SCALARS: &[&str] = &[
        "null", "null", "1", "-0", "2.5", "1e2", "9007199254740993", "1e99", "0.1234567890123456789", "true",
        r#""""#, r#""007""#, r#""2024-01-31""#, r#""2024-01-31 10:00:00""#, r#""2024-01-31T10:00:00.1234567Z""#,
        r#""23:59:59""#, r#""é\n, and more than the thirty-two bytes of a block""#,
    ];
    match rng.u8(..8) {
        0 | 1 if depth < 18 => random_object(rng, depth + 1),
        2 => {
            let elements: Vec<_> = (0..rng.u8(..3)).map(|_| random_value(rng, depth + 1)).collect();
            format!("[{}]", elements.join(", "))
        }
        _ => pick(rng, SCALARS).to_owned(),
    }
}

fn random_object(rng: &mut Rng, depth: usize) -> String {
    let mut members = Vec::new();
    for spellings in [
        &["a", "A"][..],
        &["long name of a column", "LONG name of a column"],
        &["é", r"\u00e9"],
        &["b", "$b"],
    ] {
        let key = if depth == 0 && spellings[0] == "b" { "b" } else { pick(rng, spellings) };
        if rng.bool() || depth == 0 && key == "b" {
            members.push(format!("\"{key}\": {}", random_value(rng, depth)));
        }
    }
    rng.shuffle(&mut members);
    format!("{{{}}}", members.join(","))
}

#[test]
fn the_encoder_takes_any_rows_under_their_inferred_schema() {
    let mut options = InferOptions::default();
    options.threads = NonZero::new(1);
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let rows: String = (0..rng.u8(1..5)).map(|_| random_object(&mut rng, 0) + "\n").collect();
        infer_with(&rows, &options);
    }
}

#[test]
fn late_rows_count_and_threads_change_nothing() {
    let sandbox = Sandbox::new();
    let row = |line: usize| match line {
        30_000 => r#"{"n": 1.5, "case": 2, "late": true}"#.to_owned(),
        50_000 => r#"{"n": "x", "later": {"r": [1]}}"#.to_owned(),
        _ => format!(
            r#"{{"n": {line}, "Case": 1, "deep": {{"kept": 1, "by_user": {{"u{line}": 1}}}}}}"#
        ),
    };
    sandbox.write("rows", (1..60_000).map(|line| row(line) + "\n").collect::<String>());
    let [one, many] =
        [1, 5].map(|threads| sandbox.run(&format!("infer rows --threads {threads}"), 0));
    assert_eq!((&one.out, &one.err), (&many.out, &many.err));
    assert_eq!(
        outline(Table::parse("t.json", &one.out).unwrap().columns()),
        "n:STRING Case:INT64 deep:RECORD(kept:INT64 by_user:JSON) late:BOOL later:RECORD(r:INT64*)"
    );
    assert_has(
        &one.err,
        &[
            "rows:30000: widened `n` from INT64 to FLOAT64",
            "rows:50000: widened `n` from FLOAT64 to STRING",
            "widened `deep.by_user` from RECORD to JSON",
        ],
    );
}

#[test]
fn keys_that_are_data_at_several_levels_become_json() {
    let row = |number: usize| {
        format!("{{\"id\": 1, \"m\": {{\"r{}\": {{\"u{}\": 1}}}}}}\n", number % 300, number / 300)
    };
    let inferred = infer_with(&(0..90_000).map(row).collect::<String>(), &InferOptions::default());
    assert_eq!(outline(inferred.table.columns()), "id:INT64 m:JSON");
}

#[test]
fn rows_that_no_schema_takes_name_their_key_or_flag() {
    let sandbox = Sandbox::new();
    for (rows, words) in [
        ("{}\n{\"a.b\": 1}", &["rows:2", "`a.b`", "can be no column"][..]),
        ("{\"a\": 1, \"A\": 2}", &["rows:1", "given twice"]),
        ("{\"a\": {\"x\": 1}}\n\n{\"a\": \"[1]\"}", &["rows:3", "`a`", "--json-columns"]),
        ("{\"a\": {\"x\": NaN}}\n{\"a\": 1}", &["rows:2", "NaN"]),
        ("{\"a\": 1, \"_CHANGE_TYPE\": \"DELETE\"}", &["--cdc"]),
        ("{\"a\": 1}\n{\"a\": ", &["rows:2", "invalid JSON"]),
        ("\n", &["no rows"]),
    ] {
        let ran = sandbox.write("rows", rows).run("infer rows", 1);
        assert_has(&ran.err, words);
        assert_eq!(ran.out, "");
    }
}

#[test]
fn a_base_gains_only_what_the_rows_need() {
    let base = "CREATE TABLE t (id STRING NOT NULL OPTIONS (description = 'Kept.'), n NUMERIC, i INT64, \
                short STRING(2), gone DATE NOT NULL, r ARRAY<STRUCT<x INT64 NOT NULL>>, unused BYTES) CLUSTER BY id";
    let mut options = InferOptions::default();
    options.base = Some(Table::parse("t.sql", base).unwrap());
    let rows = "{\"ID\": 1, \"n\": 2, \"gone\": \"2024-01-01\", \"extra\": true}\n\
                {\"id\": \"b\", \"i\": 0.5, \"short\": \"long\", \"r\": [{\"x\": 1}, {\"y\": 1e30}]}\n";
    let inferred = infer_with(rows, &options);
    assert_eq!(
        outline(inferred.table.columns()),
        "id:STRING! n:NUMERIC i:NUMERIC short:STRING gone:DATE r:RECORD*(x:INT64 y:FLOAT64) unused:BYTES extra:BOOL"
    );
    assert_eq!(inferred.table.columns()[0].description.as_deref(), Some("Kept."));
    assert_eq!(inferred.table.properties().cluster_columns(), ["id"]);
    assert_eq!(inferred.widenings.iter().map(|widening| widening.line).collect::<Vec<_>>(), [2; 4]);

    let error = ingest::infer(input("{\"id\": 1, \"i\": \"many\"}"), &options).unwrap_err();
    assert_has(&error.to_string(), &["rows:1: column `i`: expected a whole number"]);
}

#[test]
fn a_record_does_not_become_json_that_is_nested_too_deep() {
    let row = format!("{{\"a\": {{\"b\": {}{}}}}}\n", "[".repeat(500), "]".repeat(500));
    let sandbox = Sandbox::new();
    let schema = sandbox.write("rows", &row).run("infer rows", 0).out;
    sandbox.write("t.json", schema).run("encode t.json rows", 0);
    let said = sandbox.write("rows", row + "{\"a\": 1}").run("infer rows", 1).err;
    assert_has(&said, &["no type holds all of `a`", "500 deep"]);
}
