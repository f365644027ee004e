//! Rows as CSV and TSV, as people's tools save them.

use std::io::Write;

use crate::sandbox::{Sandbox, as_powershell_saves, assert_has};

const COLUMNS: &str = "id:INT64 name:STRING price:NUMERIC day:DATE";
const CLEAN: &str =
    "id,name,price,day\n1,\"Zoë \"\"Z\"\", Ltd\",1.5,2024-02-01\n2,\"\",\"\",\n3,,,\n";
const ROWS: &str = r#"{"id":1,"name":"Zoë \"Z\", Ltd","price":1.5,"day":"2024-02-01"}
{"id":2,"name":""}
{"id":3}"#;

fn sandbox(columns: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("t.json", columns);
    sandbox
}

#[test]
fn a_file_as_people_save_it_needs_no_flag() {
    let sandbox = sandbox(COLUMNS);
    let with_delimiter =
        |mark: &str| CLEAN.replace(',', mark).replace(&format!("{mark} Ltd"), ", Ltd");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let files = [
        ("a.csv", CLEAN.into()),
        ("excel.CSV", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into()),
        ("macintosh.csv", CLEAN.replace('\n', "\r").into()),
        ("python-on-windows.csv", CLEAN.replace('\n', "\r\r\n").into()),
        ("powershell.csv", as_powershell_saves(CLEAN)),
        ("a.csv.gz", gzip.finish().unwrap()),
        ("semicolons.csv", with_delimiter(";").into()),
        ("declared.csv", format!("sep=^\n{}", with_delimiter("^")).into()),
        ("a.tsv", with_delimiter("\t").into()),
        ("header.csv", CLEAN.replace("id,name", "\"ID\", Name").into()),
        ("blank.csv", format!("\n{}\n \n\u{1a}", CLEAN.replace("\n3", "\n\n3")).into()),
        ("padded.csv", CLEAN.replace('\n', ",,\n").into()),
        ("no-end.csv", CLEAN.trim_end().into()),
    ];
    for (name, content) in files {
        sandbox.write(name, content).assert_same_rows(name, ROWS);
    }
    for only_header in ["", "id,name\n", "id,name"] {
        sandbox.write("a.csv", only_header).assert_same_rows("a.csv", "");
    }
}

#[test]
fn a_file_that_needs_a_flag_is_told_which() {
    let sandbox = sandbox(COLUMNS);
    let indexed: String = CLEAN
        .lines()
        .zip(["", "0", "1", "2"])
        .map(|(line, index)| format!("{index},{line}\n"))
        .collect();
    let cases = [
        ("a.csv", format!("Export of \"people\n\n{CLEAN}").into_bytes(), "--skip-rows 2"),
        ("a.csv", format!("People,,,\n{CLEAN}").into(), "--skip-rows 1"),
        ("a.csv", CLEAN.split_once('\n').unwrap().1.into(), "--no-header"),
        ("a.csv", CLEAN.replace("2024-02-01", "01.02.2024").into(), "--date-order dmy"),
        ("a.csv", CLEAN.replace("2024-02-01", "2/1/2024").into(), "--date-order mdy"),
        ("a.csv", CLEAN.replace("1.5", "\"1,5\"").into(), "--decimal-comma"),
        (
            "a.csv",
            CLEAN.chars().map(|character| character as u8).collect(),
            "--encoding windows-1252",
        ),
        ("a.csv", as_powershell_saves(CLEAN)[2..].to_vec(), "--encoding utf-16le"),
        ("a.csv", CLEAN.replace("3,,,", "3,,\\N,\\N").into(), "--null \\N"),
        ("a.csv", CLEAN.replace(',', ":").replace(": Ltd", ", Ltd").into(), "--delimiter :"),
        ("a.csv", indexed.into(), "--ignore-unknown"),
        ("a.txt", CLEAN.into(), "--format csv"),
    ];
    for (name, content, flag) in cases {
        sandbox.write(name, content);
        let said = sandbox.run(&format!("encode t.json {name}"), 1).err;
        assert_has(
            &said,
            &[if flag.starts_with("--skip") { flag } else { flag.split(' ').next().unwrap() }],
        );
        sandbox.assert_same_rows(&format!("{name} {flag}"), ROWS);
    }
}

#[test]
fn a_local_spelling_is_read_exactly_or_refused() {
    let sandbox = sandbox("at:DATETIME n:INT64");
    sandbox.write("a.csv", "at;n\n1/2/2024 12:04:05 AM;1,0\n1/2/2024 3:04 pm;-2\n");
    let wanted = "{\"at\":\"2024-01-02 00:04:05\",\"n\":1}\n{\"at\":\"2024-01-02 15:04\",\"n\":-2}";
    sandbox.assert_same_rows("a.csv --date-order mdy --decimal-comma", wanted);
    for (row, words) in
        [("1/2/24;1", "four digits"), ("13/2/2024;1", "a day that exists"), (";1.000", "thousands")]
    {
        sandbox.write("a.csv", format!("at;n\n{row}\n"));
        assert_has(
            &sandbox.run("encode t.json a.csv --date-order mdy --decimal-comma", 1).err,
            &["a.csv:2", words],
        );
    }
}

#[test]
fn text_stays_text_and_a_blank_line_of_one_column_is_null() {
    let sandbox = sandbox("s:STRING");
    sandbox
        .write("a.csv", "s\n007\n+3\nNULL\n NA \n\n5\" nail\n\"NA\"\nNA\nsay \"\"a\"\n\u{feff}b\n");
    let texts = ["007", "+3", "NULL", " NA ", "", "5\" nail", "NA", "", "say \"\"a\"", "\u{feff}b"];
    let row = |text: &str| {
        format!("{}\n", serde_json::json!({"s": Some(text).filter(|text| !text.is_empty())}))
    };
    sandbox.assert_same_rows("a.csv --null NA", &texts.map(row).concat());
    assert_eq!(sandbox.inferred("a.csv"), "s:STRING");
}

#[test]
fn nested_columns_hold_json_text() {
    let sandbox = Sandbox::new();
    let columns = r#"[{"name": "tags", "type": "INT64", "mode": "REPEATED"}, {"name": "any", "type": "JSON"},
        {"name": "place", "type": "RECORD", "fields": [{"name": "city", "type": "STRING"}]},
        {"name": "stay", "type": "RANGE<DATE>"}]"#;
    sandbox.write("t.json", columns);
    sandbox.write("a.csv", "tags,any,place,stay\n\"[1, 2]\",\"\"\"x\"\"\",\"{\"\"city\"\": \"\"Oslo\"\"}\",\"[2024-01-01, NULL)\"\n[],,null,\n");
    sandbox.assert_same_rows("a.csv", "{\"tags\":[1,2],\"any\":\"x\",\"place\":{\"city\":\"Oslo\"},\"stay\":{\"start\":\"2024-01-01\"}}\n{}");
    for row in ["[1]x,,,", "1,,,", ",x,,", ",,{}{},"] {
        sandbox.write("a.csv", format!("tags,any,place,stay\n{row}\n"));
        assert_has(&sandbox.run("encode t.json a.csv", 1).err, &["a.csv:2: column `"]);
    }
}

#[test]
fn a_bad_row_is_rejected_with_its_line_and_text() {
    let sandbox = sandbox(COLUMNS);
    let bad_rows = ["4,short", "5,a,1,2024-01-01,long", "x,\"two\nlines\",,", "7,\"a\"b,,"];
    sandbox.write("a.csv", format!("sep=,\n{CLEAN}{}\r\n8,fine,,\n", bad_rows.join("\r\n")));
    assert_has(&sandbox.run("encode t.json a.csv --rejects bad", 1).err, &["checked 4 rows"]);
    let wanted: Vec<_> = [6, 7, 8, 10].into_iter().zip(bad_rows.map(str::to_owned)).collect();
    assert_eq!(sandbox.rejects(), wanted);
}

#[test]
fn a_fault_that_spoils_all_later_rows_ends_the_run() {
    let sandbox = sandbox("id:INT64:REQUIRED name:STRING");
    let cases: [(&[u8], &str); 7] = [
        (b"id,name\n1,a\n2,\"never closed\n3,b\n", "a.csv:3: a quote opens a field here"),
        (b"id,\"name\n1,a\n", "a.csv:1: a quote opens a name in the header"),
        (b"id,nmae\n1,a\n", "did you mean `name`?"),
        (b"id,name,ID\n1,a,2\n", "column `id`: it is given twice"),
        (b"name\na\n", "column `id`: it is REQUIRED, and missing"),
        (b"PK\x03\x04", "workbook"),
        (b"\xff\xfei\0d\0\n\x001\0\n\0\0\xd8", "a.csv:3: the text is not valid UTF-16"),
    ];
    for (content, words) in cases {
        sandbox.write("a.csv", content);
        assert_has(
            &sandbox.run("encode t.json a.csv --rejects bad --out payload", 1).err,
            &[words],
        );
        assert!(!sandbox.has("payload"));
    }
    assert_has(&sandbox.run("encode t.json --no-header", 2).err, &["--format csv"]);
}

#[test]
fn infer_finds_types_in_fields() {
    let sandbox = Sandbox::new();
    let rows = "zip;n;share;paid;day;at;tags;none\n01234;\"1\";1,5;TRUE;01.02.2024;2024-01-01T10:00:00Z;[1];\n\
                99999;\"\";NaN;false;28.02.2024;2024-01-01 10:00:00+01;{};\n";
    sandbox.write("a.csv", rows);
    assert_eq!(
        sandbox.inferred("a.csv --decimal-comma --date-order dmy"),
        "zip:STRING n:INT64 share:FLOAT64 paid:BOOL day:DATE at:TIMESTAMP tags:JSON none:STRING"
    );
    sandbox.write("a.csv", "1,a\n2,b\n");
    assert_eq!(sandbox.inferred("a.csv --no-header"), "column_1:INT64 column_2:STRING");
    sandbox.write("a.csv", "Report\nid,name\n1,\"a\nb\"\n1.5,c\n");
    assert_has(&sandbox.run("infer a.csv", 1).err, &["--skip-rows 1"]);
    assert_has(
        &sandbox.run("infer a.csv --skip-rows 1", 0).err,
        &["a.csv:5: widened `id` from INT64 to FLOAT64"],
    );
}

#[test]
fn infer_names_the_flag_for_a_type_and_guesses_no_number() {
    let sandbox = Sandbox::new();
    let rows =
        "day;price;amount;n;sku;paid\n31.01.2024;1,75;1.200;NA;12E3;t\n01.02.2024;2,5;12;1;1E5;f\n";
    sandbox.write("a.csv", rows);
    let types = "day:STRING price:STRING amount:STRING n:STRING sku:STRING paid:BOOL";
    assert_eq!(sandbox.inferred("a.csv"), types);
    let flags =
        ["`31.01.2024` (--date-order", "`1,75` (--decimal-comma", "thousands", "--null 'NA'"];
    assert_has(&sandbox.run("infer a.csv", 0).err, &flags);
    let file_names = sandbox.write("a.csv", "file\n1.png\n").run("infer a.csv", 0);
    assert!(!file_names.err.contains("thousands"));
    sandbox.write("a.csv", "density;size\n1.001;1e-05\n");
    assert_eq!(sandbox.inferred("a.csv"), "density:FLOAT64 size:FLOAT64");
    for (rows, types) in [
        ("p;n\n1.234,50;950\n3;1.200\n", "p:STRING n:STRING"),
        ("p;n\nNA;950\n2,5;1.200\n", "p:STRING n:STRING"),
        ("p;n\n2,5;1.200\n3;1.25\n", "p:STRING n:FLOAT64"),
        ("p,n\n\"1,200\",1.234\n", "p:STRING n:FLOAT64"),
    ] {
        assert_eq!(sandbox.write("a.csv", rows).inferred("a.csv"), types, "{rows}");
    }
    assert!(!sandbox.write("a.csv", "a\n5\n2020-01-01\n").run("infer a.csv", 0).err.contains("--"));
}

#[test]
fn a_heading_with_marks_that_no_name_may_hold_has_its_column() {
    let sandbox = sandbox("Temp_degC:FLOAT64 Sepal_Length:INT64 Amount:INT64");
    sandbox.write("a.csv", "Temp (°C),Sepal.Length,Amount ($)\n2.5,1,2\n");
    assert_eq!(sandbox.inferred("a.csv"), "Temp_degC:FLOAT64 Sepal_Length:INT64 Amount:INT64");
    sandbox.assert_same_rows("a.csv", r#"{"Temp_degC": 2.5, "Sepal_Length": 1, "Amount": 2}"#);
    sandbox.write("a.csv", "Name, Vorname;Ort\nMeier, Hans;Bonn\n");
    assert_eq!(sandbox.inferred("a.csv"), "Name_Vorname:STRING Ort:STRING");
    sandbox.write("a.csv", "Price ($),Price?\n1,2\n");
    assert_has(&sandbox.run("infer a.csv", 1).err, &["a.csv:1", "`Price`: it is given twice"]);
}

#[test]
fn a_header_of_one_name_is_no_title() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", ",v\nalice,1\nbob,2\ncarol,3\n");
    assert_eq!(sandbox.inferred("a.csv --ignore-unknown"), "v:INT64");
    sandbox.write("a.csv", "price\n1,75\n2,5\n3,5\n");
    assert_eq!(sandbox.inferred("a.csv --decimal-comma"), "price:FLOAT64");
}

#[test]
fn joining_the_parts_of_a_heading_hides_no_wrong_delimiter() {
    let sandbox = sandbox("user_id:STRING");
    sandbox.write("a.csv", "user,id\nann,5\n").run("encode t.json a.csv", 1);
    sandbox.write("a.csv", "id,name,\"lat;lon\"\n1,Ann,52.1;4.3\n");
    assert_eq!(sandbox.inferred("a.csv"), "id:INT64 name:STRING lat_lon:STRING");
}
