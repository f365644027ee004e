//! `encode` and `fake`.

use std::fs;
use std::io::Write;

use prost::Message;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, as_powershell_saves, assert_has, repository};

#[derive(Message)]
struct ProtoData {
    #[prost(message, required, tag = "2")]
    rows: ProtoRows,
}

#[derive(Message)]
struct ProtoRows {
    #[prost(bytes, repeated, tag = "1")]
    serialized_rows: Vec<Vec<u8>>,
}

fn rows(proto_data: &[u8]) -> Vec<Vec<u8>> {
    ProtoData::decode(proto_data).unwrap().rows.serialized_rows
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn each_case_rejects_exactly_its_bad_rows() {
    let cases = fs::read_dir(repository("tests/cases")).unwrap().map(|case| case.unwrap().path());
    for case in cases.filter(|case| case.join("expected.ndjson").exists()) {
        let expected = json_lines(&fs::read_to_string(case.join("expected.ndjson")).unwrap());
        let wanted: Vec<_> = expected
            .iter()
            .zip(1..)
            .filter_map(|(own, line)| Some((line, own["error"].as_str()?.to_owned())))
            .collect();
        let (sandbox, [schema, input]) = (
            Sandbox::new(),
            ["schema.json", "rows.ndjson"].map(|name| case.join(name).display().to_string()),
        );
        let ran = sandbox.run_words(
            &["encode", &schema, &input, "--out=-", "--rejects=bad"],
            (!wanted.is_empty()).into(),
        );
        let column = |reject: &Value| {
            reject["column"].as_str().unwrap().split(['[', ']']).step_by(2).collect::<String>()
        };
        let rejected: Vec<_> = json_lines(&sandbox.read("bad"))
            .iter()
            .map(|own| (own["line"].as_u64().unwrap(), column(own)))
            .collect();
        assert_eq!(
            (rows(&ran.bytes).len(), rejected),
            (expected.len() - wanted.len(), wanted),
            "{case:?}"
        );
    }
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
        .table("t.json", "n:INT64 s:STRING j:JSON f:FLOAT64 d:DATE:REPEATED")
        .write("out", "old");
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
        (br#"{"n": 1} {"n": 2}"#, &["the line to end"]),
        (&deep(501), &["at most 500 deep"]),
    ] {
        sandbox.write("rows", [&deep(500), &b"\n\n"[..], row, b"\n{\"f\": -Infinity}"].concat());
        assert_has(&sandbox.run("encode t.json rows --out out", 1).err, words);
        assert_eq!(
            (sandbox.read("out").as_str(), fs::read_dir(sandbox.path("")).unwrap().count()),
            ("old", 3)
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
fn another_format_is_named_with_the_way_to_convert_it() {
    let sandbox = Sandbox::new();
    for (text, words) in [
        ("[{\"n\": 1}, {\"n\": 2}]", "JSON array"),
        ("[\n{\"n\": 1}\n]", "jq -c '.[]'"),
        ("\n{\n  \"n\": 1\n}", "pretty-printed"),
        ("n;s\n1;a", "CSV"),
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
