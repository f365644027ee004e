//! `bqschema read` against Google's Python client, on a server that replays a page.

use std::hint::black_box;

use bqschema::client::Source;
use bqschema::schema::{Column, Mode, Type};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::server::Loopback;
use crate::{BQSCHEMA, data, peak_memory, race, run as spawn, typed};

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
        let server = Loopback::start(table, 0, 200_000);
        let mut ours = || spawn(BQSCHEMA, &["read", "p.d.t", "--rest-endpoint", &server.url]);
        let [ours, theirs] =
            race(2, [&mut ours, &mut || spawn(python, &[PYTHON_PEER, &server.url])]);
        let [small, large] = [1_000_000, 10_000_000].map(|rows| {
            peak_memory(
                BQSCHEMA,
                &["read", "p.d.t", "--rest-endpoint", &Loopback::start(table, 0, rows).url],
            )
        });
        println!(
            "| {table} | {ours:.3} s | {theirs:.2} s | {:.0}x | {small} | {large} |",
            theirs / ours
        );
    }
}

/// Typed rows from the service's pages, beside the same by way of NDJSON on a task of its own.
pub fn typed() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    println!("| A million rows | Typed | By way of NDJSON | Ratio |\n|---|---|---|---|");
    compare_typed::<typed::Narrow>(&runtime, "narrow");
    compare_typed::<typed::Students>(&runtime, "students");
    compare_typed::<typed::Ledger>(&runtime, "ledger");
}

fn compare_typed<T: DeserializeOwned>(runtime: &tokio::runtime::Runtime, table: &str) {
    let server = Loopback::start(table, 0, 1_000_000);
    let pages =
        || server.client().read(Source::Table("p.d.t".parse().unwrap()), Default::default());
    let mut direct = || {
        runtime.block_on(async {
            let mut rows = pages().rows::<T>();
            while black_box(rows.next().await.unwrap()).is_some() {}
        })
    };
    let mut by_way_of_ndjson = || {
        runtime.block_on(async {
            let (mut pages, (sender, mut printed)) = (pages(), tokio::sync::mpsc::channel(1));
            tokio::spawn(async move {
                while let Some(page) = pages.next().await.unwrap() {
                    sender.send(page).await.unwrap();
                }
            });
            while let Some(page) = printed.recv().await {
                for line in page.split_inclusive(|byte| *byte == b'\n') {
                    black_box(serde_json::from_slice::<T>(line).unwrap());
                }
            }
        })
    };
    let [direct, indirect] = race(3, [&mut direct, &mut by_way_of_ndjson]);
    println!("| {table} | {direct:.2} s | {indirect:.2} s | {:.1}x |", indirect / direct);
}
