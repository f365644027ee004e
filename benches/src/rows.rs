//! Typed rows against prost, both into a reused buffer.
//!
//! prost gets its messages ready-made, and only has to turn the decimals and times into text,
//! in strings that it reuses, with bqschema's own fast `Display`.

use std::fmt::{Display, Write};
use std::hint::black_box;

use bqschema::{Batch, Row};

use crate::{data, geometric_mean, plain, race, typed};

const ROWS: usize = 1000;

pub fn run() {
    println!("| Rows | bqschema, million a second | prost | Ratio |\n|---|---|---|---|");
    let ratios = [
        compare("narrow", |_: &typed::Narrow, _: &mut plain::Narrow| {}),
        compare("students", |_: &typed::Students, _: &mut plain::Students| {}),
        compare("enrollments", |row: &typed::Enrollments, message: &mut plain::Enrollments| {
            row.fee_payment
                .iter()
                .zip(&mut message.fee_payment)
                .for_each(|(from, to)| format_into(&mut to.amount, from.amount));
        }),
        compare("wide", |row: &typed::Wide, message: &mut plain::Wide| {
            include!(concat!(env!("OUT_DIR"), "/wide_decimals.rs"))
        }),
    ];
    println!("\ngeometric mean: {:.2}x", geometric_mean(&ratios));
}

fn format_into(text: &mut Option<String>, value: Option<impl Display>) {
    if let (Some(text), Some(value)) = (text, value) {
        text.clear();
        write!(text, "{value}").unwrap();
    }
}

fn compare<Typed, Plain>(table: &str, format: impl Fn(&Typed, &mut Plain)) -> f64
where
    Typed: Row + serde::de::DeserializeOwned,
    Plain: prost::Message + Default,
{
    let count = if table == "wide" { ROWS / 10 } else { ROWS };
    let rows: Vec<Typed> =
        data::fake(table, count).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut batch, mut buffer) = (Batch::new(), Vec::new());
    rows.iter().for_each(|row| batch.push(row).unwrap());
    let mut messages: Vec<_> = batch.rows().map(|row| Plain::decode(row).unwrap()).collect();

    let mut ours = || {
        batch.clear();
        black_box(&rows).iter().for_each(|row| batch.push(row).unwrap());
        black_box(&batch);
    };
    let mut theirs = || {
        buffer.clear();
        for (row, message) in black_box(&rows).iter().zip(&mut messages) {
            format(row, message);
            prost::encoding::message::encode(1, message, &mut buffer);
        }
        black_box(&buffer);
    };
    let [ours, theirs] =
        race(2000, [&mut ours, &mut theirs]).map(|seconds| count as f64 / seconds / 1e6);
    assert!(batch.as_proto_rows() == buffer, "both must write the same bytes");
    println!("| {table} | {ours:.2} | {theirs:.2} | {:.2}x |", ours / theirs);
    ours / theirs
}
