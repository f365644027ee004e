//! `encode` and `fake`.

use std::fs;
use std::io::Write;

use prost::Message;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, as_powershell_saves, assert_has, repository};

#[derive(Message)]
pub struct ProtoData {
    /// A `ProtoSchema`, which on the wire is a `BytesValue`.
    #[prost(message, optional, tag = "1")]
    pub descriptor: Option<Vec<u8>>,
    #[prost(message, required, tag = "2")]
    pub rows: ProtoRows,
}

#[derive(Message)]
pub struct ProtoRows {
    #[prost(bytes, repeated, tag = "1")]
    pub serialized_rows: Vec<Vec<u8>>,
}

fn rows(proto_data: &[u8]) -> Vec<Vec<u8>> {
    ProtoData::decode(proto_data).unwrap().rows.serialized_rows
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn what_is_ambiguous_is_refused_with_the_flag_that_settles_it() {
    for (column, given, flag, same_as) in [
        ("JSON", json!("{\"a\":1}"), "--json-columns text", json!({"a": 1})),
        (
            "TIMESTAMP",
            json!(1_534_680_695_123_u64),
            "--epoch millis",
            json!("2018-08-19 12:11:35.123"),
        ),
        ("TIMESTAMP", json!("2024-12-31 23:59:59.9999995"), "--round", json!("2025-01-01")),
        ("TIMESTAMP", json!(157_766_400_000_u64), "--epoch millis", json!("1975-01-01")),
        ("TIMESTAMP", json!(157_766_400_000_u64), "--epoch seconds", json!("6969-06-02")),
        ("TIMESTAMP", json!("-20822400000"), "--epoch millis", json!("1969-05-05")),
        ("TIMESTAMP", json!(7_258_118_400_u64), "--epoch seconds", json!("2200-01-01")),
        ("TIME", json!("23:59:59.9999999"), "--round", json!("23:59:59.999999")),
        (
            "DATETIME",
            json!("9999-12-31 23:59:59.9999999"),
            "--round",
            json!("9999-12-31 23:59:59.999999"),
        ),
        (
            "TIMESTAMP",
            json!("9999-12-31 18:59:59.9999999-05"),
            "--round",
            json!("9999-12-31 23:59:59.999999"),
        ),
        (
            "TIMESTAMP(12)",
            json!("9999-12-31 23:59:59.9999999999999"),
            "--round",
            json!("9999-12-31 23:59:59.999999999999"),
        ),
        ("NUMERIC", json!("-0.0000000015"), "--round", json!("-2e-9")),
        (
            "RANGE<DATETIME>",
            json!({"end": "2024-01-01 0:0:0.0000004"}),
            "--round",
            json!("[NULL, 2024-01-01)"),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .table("t.json", &format!("v:{column}"))
            .write("a", json!({"v": given}).to_string())
            .write("b", json!({"v": same_as}).to_string());
        assert_has(&sandbox.run("encode t.json a", 1).err, &["a:1: column `v", flag]);
        assert_eq!(
            sandbox.run(&format!("encode t.json a --out - {flag}"), 0).bytes,
            sandbox.run("encode t.json b --out -", 0).bytes
        );
    }
    let sandbox = Sandbox::new();
    sandbox.table("t.json", "v:JSON").write("a", r#"{"vv": {"x": [1]}, "v": "[1]"}"#);
    assert_has(&sandbox.run("encode t.json a", 1).err, &["did you mean `v`?", "--ignore-unknown"]);
    assert_eq!(
        rows(
            &sandbox.run("encode t.json a --out - --ignore-unknown --json-columns value", 0).bytes
        ),
        [b"\x0a\x05\"[1]\""]
    );
}

#[test]
fn a_bad_row_is_named_in_full_and_leaves_no_output() {
    let deep =
        |levels| format!("{{\"j\": {}{}}}", "[".repeat(levels), "]".repeat(levels)).into_bytes();
    let sandbox = Sandbox::new();
    sandbox
        .table("t.json", "n:INT64 s:STRING j:JSON f:FLOAT64 d:DATE:REPEATED r:RANGE<DATE>")
        .write("out", "");
    for (row, words) in [
        (
            &br#"{"n": "1,000"}"#[..],
            &["rows:3: column `n`: expected a whole number", "found \"1,000\""][..],
        ),
        (br#"{"n": 1, "N": null}"#, &["`n`: it is given twice"]),
        (br#"{"d": ["2024-01-01", "1/2/2024"]}"#, &["`d[1]`", "order of day and month"]),
        (b"{\"s\": \"gr\xf6sse\"}", &["`s`", "not valid UTF-8"]),
        (b"{\"j\": [\"gr\xf6sse\"]}", &["`j`", "not valid UTF-8"]),
        (br#"{"f": "x"NaN}"#, &["`f`"]),
        (br#"{"n": 1 "s": ""}"#, &["invalid JSON at character 9"]),
        (br#"{"s": "cut"#, &["the line ends before the row does"]),
        (br#"{"n": 1} {"n": 2}"#, &["the row to end"]),
        (br#"{"n": NaN}"#, &["`n`", "write null"]),
        (br#"{"s": NaN}"#, &["`s`", "write null"]),
        (br#"{"n": -Infinity}"#, &["`n`", "write null"]),
        (br#"{"s": "cut \ud83d"}"#, &["`s`", "surrogate"]),
        (br#"{"j": ["\ude00 cut"]}"#, &["`j`", "surrogate"]),
        (br#"{"r": "[2024-01-01,)"}"#, &["`r`", "UNBOUNDED"]),
        (&deep(501), &["at most 500 deep"]),
    ] {
        sandbox.write("rows", [&deep(500), &b"\n\n"[..], row, b"\n{\"f\": -Infinity}"].concat());
        assert_has(&sandbox.run("encode t.json rows --out out", 1).err, words);
        assert_eq!(
            (sandbox.read("out").as_str(), fs::read_dir(sandbox.path("")).unwrap().count()),
            ("", 3)
        );
        assert_eq!(
            rows(&sandbox.run("encode t.json rows --out - --rejects bad", 1).bytes).len(),
            2
        );
        assert_eq!(json_lines(&sandbox.read("bad"))[0]["row"], *String::from_utf8_lossy(row));
        sandbox.remove("bad");
    }
    for slip in ["rows --out rows", "--rejects rows"] {
        assert_has(
            &sandbox.run(&format!("encode t.json {slip}"), 2).err,
            &["would be overwritten"],
        );
    }
}

#[test]
fn another_format_is_named_with_the_way_to_read_it() {
    let sandbox = Sandbox::new();
    for (text, words) in [
        ("PAR1\u{15}", "--format parquet"),
        ("\n{\n  \"n\": 1\n}", "pretty-printed"),
        ("n;s\n1;a", "--format csv"),
    ] {
        sandbox.table("t.json", "n:INT64").write("rows", text);
        assert_has(&sandbox.run("encode t.json rows --rejects bad", 1).err, &[words, "rows"]);
    }
}

#[test]
fn however_rows_are_saved_or_split_they_keep_their_bytes_and_order() {
    let (sandbox, schema) = (Sandbox::new(), repository("misc/schemas/students.json"));
    let clean = sandbox
        .run_words(&["fake", &schema, "--rows", "3000"], 0)
        .out
        .replace("\"name\":\"", "\"name\":\"é");
    let encoded = |arguments: &[&str]| {
        rows(&sandbox.run_words(&[&["encode", &schema, "--out=-"], arguments].concat(), 0).bytes)
    };
    sandbox.write("clean", &clean);
    let wanted = encoded(&["clean", "--threads=1"]);
    assert_eq!(wanted.len(), 3000);

    let (front, back) = clean.split_at(clean.find("{\"student_id\":1500,").unwrap());
    sandbox
        .write("utf16", as_powershell_saves(&clean))
        .write("gaps", format!("\u{feff}{}", clean.replace('\n', "\r\n \n")));
    sandbox
        .write(
            "front.gz",
            [gzip(&front.as_bytes()[..999]), gzip(&front.as_bytes()[999..])].concat(),
        )
        .write("back", back.trim_end());
    for inputs in [&["clean"][..], &["utf16"], &["gaps"], &["front.gz", "back"]] {
        assert!(encoded(&[inputs, &["--threads=3"]].concat()) == wanted, "{inputs:?}");
    }
    let piped = sandbox
        .command(&["encode", &schema, "--out=-"])
        .stdin(fs::File::open(sandbox.path("utf16")).unwrap())
        .output();
    assert!(rows(&piped.unwrap().stdout) == wanted);

    sandbox
        .write("late", clean.clone() + "\n{}")
        .write("cut.gz", &gzip(clean.as_bytes())[..50_000]);
    assert_has(
        &sandbox.run_words(&["encode", &schema, "back", "late", "--threads=3"], 1).err,
        &["late:3002: column `student_id`"],
    );
    assert_has(
        &sandbox.run_words(&["encode", &schema, "cut.gz"], 2).err,
        &["cannot read `cut.gz`"],
    );
}

#[test]
fn utf16_that_does_not_decode_is_an_error_at_its_place() {
    let sandbox = Sandbox::new();
    let start = as_powershell_saves("{\"s\": \"a\"}\n{\"s\": \"b");
    for ending in [&b"\x3d\xd8\"\0}\0"[..], b"\0\xde\"\0}\0", b"\""] {
        sandbox.table("t.json", "s:STRING").write("rows", [&start, ending].concat());
        let ran = sandbox.run("encode t.json rows --rejects bad", 1);
        assert_has(&ran.err, &["rows:2: the text is not valid UTF-16 at character 9"]);
    }
}

#[test]
fn a_long_line_is_taken_up_to_the_limit() {
    let sandbox = Sandbox::new();
    let line = |bytes: usize| format!("{{\"s\":\"{}\"}}\n", "x".repeat(bytes - 8));
    sandbox.table("t.json", "s:STRING").write(
        "rows",
        [line(9), line(9_000_000), line(100_000_001), line(10), "7".into()].concat(),
    );
    let lengths: Vec<_> = rows(&sandbox.run("encode t.json rows --out - --rejects bad", 1).bytes)
        .iter()
        .map(Vec::len)
        .collect();
    assert_eq!(lengths, [3, 8_999_997, 4]);
    let rejects = json_lines(&sandbox.read("bad"));
    assert_eq!([&rejects[0]["line"], &rejects[1]["line"]], [3, 5]);
    assert_has(&rejects[0].to_string(), &["100 MB"]);
}

#[test]
fn fake_rows_are_valid_repeatable_and_lifelike() {
    let sandbox = Sandbox::new();
    sandbox.table(
        "tight.json",
        "id:STRING(1) a:BYTES(1):REPEATED b:NUMERIC(2,2) c:BIGNUMERIC(1) email:STRING(3):REQUIRED",
    );
    let examples =
        fs::read_dir(repository("misc/schemas")).unwrap().map(|file| file.unwrap().path());
    let cases = fs::read_dir(repository("tests/cases")).unwrap().map(|case| case.unwrap().path());
    let cases = cases
        .filter(|case| !case.join("refused.txt").exists())
        .map(|case| case.join("schema.json"));
    for schema in examples.chain(cases).chain([sandbox.path("tight.json")]) {
        let schema = schema.to_str().unwrap();
        sandbox.write("rows", sandbox.run_words(&["fake", schema, "--rows=50", "--cdc"], 0).bytes);
        assert_has(
            &sandbox.run_words(&["encode", schema, "rows", "--cdc"], 0).err,
            &["checked 50 rows"],
        );
    }
    sandbox.table("t.json", "user_id:INT64 workEmail:STRING:REQUIRED name:STRING:REQUIRED");
    let [first, again, other] =
        [1, 1, 2].map(|seed| sandbox.run(&format!("fake t.json --rows 20 --seed {seed}"), 0).out);
    assert!(first == again && first != other);
    for (row, number) in json_lines(&first).iter().zip(1..) {
        assert_eq!(row["user_id"], number);
        assert!(
            row["workEmail"].as_str().unwrap().contains("@example.")
                && row["name"].as_str().unwrap().contains(' ')
        );
    }
}

#[test]
fn fake_keeps_a_partitioning_column_recent_whatever_its_name_suggests() {
    let table = serde_json::json!({
        "schema": {"fields": [{"name": "born_on", "type": "DATE", "mode": "REQUIRED"}]},
        "timePartitioning": {"type": "DAY", "field": "born_on"},
    });
    let rows =
        Sandbox::new().write("t.json", table.to_string()).run("fake t.json --rows 50", 0).out;
    assert_eq!(rows.lines().filter(|row| *row >= r#"{"born_on":"2024"#).count(), 50);
}
