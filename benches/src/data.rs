//! The tables and the rows that the benchmarks use.

use std::process::Command;

use bqschema::schema::Table;

/// What it is called, its table, and about 10 MB of its rows as NDJSON.
type Shape = (&'static str, &'static str, fn() -> String);

pub const SHAPES: [Shape; 5] = [
    ("two tiny columns", "narrow", || fake("narrow", 300_000)),
    ("nested and repeated", "students", || fake("students", 25_000)),
    ("decimals and times", "ledger", || fake("ledger", 45_000)),
    ("400 sparse columns, shuffled", "wide", || sparse(10_000)),
    ("long text", "articles", || articles(5000)),
];

pub fn schema_path(table: &str) -> String {
    format!("{}/schemas/{table}.json", env!("OUT_DIR"))
}

pub fn table(name: &str) -> Table {
    Table::read(schema_path(name)).unwrap()
}

/// A path for a large temporary file.
pub fn scratch(name: &str) -> String {
    format!("{}/{name}", env!("OUT_DIR"))
}

/// Without the columns that are NULL, as most producers write them, so that keys vary from row to row.
pub fn fake(table: &str, rows: usize) -> String {
    let mut text = String::new();
    for piece in with_nulls(table, rows).replace(":[]", ":null").split_inclusive(":null") {
        let piece = if text.ends_with('{') { piece.trim_start_matches(',') } else { piece };
        text += piece
            .strip_suffix("\":null")
            .map_or(piece, |start| start[..start.rfind('"').unwrap()].trim_end_matches(','));
    }
    text
}

pub fn with_nulls(table: &str, rows: usize) -> String {
    let output = Command::new(crate::BQSCHEMA)
        .args(["fake", &schema_path(table), "--rows", &rows.to_string()])
        .output();
    String::from_utf8(output.expect("run `cargo build --release` first").stdout).unwrap()
}

/// About a tenth of the 400 columns in each row, in another order each time.
pub fn sparse(rows: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let full = fake("wide", 200);
    let full: Vec<Vec<_>> =
        full.lines().map(|line| line[1..line.len() - 1].split(',').collect()).collect();
    let row = |index: usize| {
        let mut members: Vec<_> =
            full[index % full.len()].iter().copied().filter(|_| rng.u8(..9) == 0).collect();
        rng.shuffle(&mut members);
        format!("{{{}}}\n", members.join(","))
    };
    (0..rows).map(row).collect()
}

/// About 2 kB of prose in each row, with quotes, line breaks and several scripts.
pub fn articles(rows: usize) -> String {
    let words = "the of and table column written report because between \"quoted\" end.\n C:\\path naïve größe 数据表 данные 🌍";
    let (words, mut rng) = (words.split(' ').collect::<Vec<_>>(), fastrand::Rng::with_seed(2));
    let mut prose = |length: usize| {
        let word =
            |_| words[if rng.u8(..4) == 0 { rng.usize(9..words.len()) } else { rng.usize(..9) }];
        serde_json::Value::from((0..length).map(word).collect::<Vec<_>>().join(" "))
    };
    (0..rows)
        .map(|id| format!("{{\"id\":{id},\"title\":{},\"body\":{}}}\n", prose(8), prose(300)))
        .collect()
}

/// As Python's `json.dumps` writes it: `", "` and `": "`, and only ASCII.
pub fn as_python_writes(compact: &str) -> String {
    let (mut text, mut in_string, mut is_escaped) = (String::new(), false, false);
    for c in compact.chars() {
        match c {
            ',' | ':' if !in_string => text.extend([c, ' ']),
            _ if c.is_ascii() => text.push(c),
            _ => {
                text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")))
            }
        }
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    text
}
