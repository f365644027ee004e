//! `bqschema read` against Google's Python client, on a server that replays a page.

use bqschema::schema::{Column, Mode, Type};
use serde_json::{Value, json};

use crate::sink::Sink;
use crate::{BQSCHEMA, data, peak_memory, race, run as spawn};

/// About 10 MB of students, which is what the service sends.
pub const PAGE_ROWS: usize = 20_000;
const PYTHON_PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/read.py");

pub fn page(table: &str) -> String {
    let (rows, schema) = (data::with_nulls(table, PAGE_ROWS), data::table(table));
    rows.lines()
        .map(|line| record(&serde_json::from_str(line).unwrap(), schema.columns()))
        .collect::<Value>()
        .to_string()
}

fn record(row: &Value, columns: &[Column]) -> Value {
    let cell = |value: &Value, column: &Column| match (value, &column.kind) {
        (Value::Null, _) => json!({"v": null}),
        (_, Type::Record(children)) => json!({"v": record(value, children)}),
        (Value::String(text), Type::Timestamp) => {
            json!({"v": text.parse::<bqschema::Timestamp>().unwrap().unix_micros().to_string()})
        }
        (Value::String(text), _) => json!({"v": text}),
        _ => json!({"v": value.to_string()}),
    };
    let member = |column: &Column| match (&row[&column.name], column.mode) {
        (Value::Array(values), Mode::Repeated) => {
            json!({"v": values.iter().map(|element| cell(element, column)).collect::<Value>()})
        }
        (value, _) => cell(value, column),
    };
    json!({"f": columns.iter().map(member).collect::<Value>()})
}

pub fn run(python: &str) {
    println!(
        "| 200,000 rows | bqschema | Python | Ratio | Peak MB, a million rows | Ten million |\n|---|---|---|---|---|---|"
    );
    for table in ["narrow", "students"] {
        let sink = Sink::start(table, 0, 200_000);
        let mut ours = || spawn(BQSCHEMA, &["read", "p.d.t", "--rest-endpoint", &sink.url]);
        let [ours, theirs] = race(2, [&mut ours, &mut || spawn(python, &[PYTHON_PEER, &sink.url])]);
        let [small, large] = [1_000_000, 10_000_000].map(|rows| {
            peak_memory(
                BQSCHEMA,
                &["read", "p.d.t", "--rest-endpoint", &Sink::start(table, 0, rows).url],
            )
        });
        println!(
            "| {table} | {ours:.3} s | {theirs:.2} s | {:.0}x | {small} | {large} |",
            theirs / ours
        );
    }
}
