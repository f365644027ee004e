//! NDJSON to a Write API payload, as a library and as a whole process.

use std::hint::black_box;

use bqschema::Batch;
use bqschema::layout::Layout;
use bqschema::ndjson::{Encoder, Input, StreamOptions};
use bqschema::row::Dynamic;

use crate::{BQSCHEMA, data, geometric_mean, peers, race, run as spawn, this_program};

/// A whole process gets the library's input this many times over.
const COPIES: usize = 8;

pub fn encoder(table: &str) -> Encoder {
    Encoder::new(&Layout::new(&data::table(table), Default::default()), Default::default())
}

pub fn encode(table: &str, text: &str) -> Batch<Dynamic> {
    let (mut encoder, mut batch) = (encoder(table), Batch::new());
    text.lines().for_each(|line| encoder.push(line.as_bytes(), &mut batch).unwrap());
    batch
}

pub fn run(only: &str) {
    println!("| Shape | MB/s | Library: {} | Process: {0} | 2 threads |", peers::NAMES.join(" | "));
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut ratios = Vec::new();
    for (shape, table, make) in
        data::SHAPES.into_iter().filter(|(_, table, _)| table.contains(only))
    {
        let compact = make();
        let flattering = peers::for_prost(table, encode(table, &compact).rows());
        let [spaced, spaced_flattering] =
            [&compact, &flattering].map(|text| data::as_python_writes(text));
        ratios.push(compare(shape, table, compact, flattering.as_bytes()));
        ratios.push(compare(
            &format!("{shape}, `\", \"`"),
            table,
            spaced,
            spaced_flattering.as_bytes(),
        ));
    }
    let means = (0..7)
        .map(|column| geometric_mean(&ratios.iter().map(|row| row[column]).collect::<Vec<_>>()));
    println!(
        "| geometric mean | |{}",
        means.map(|mean| format!(" {mean:.2}x |")).collect::<String>()
    );
}

fn compare(shape: &str, table: &str, text: String, flattering: &[u8]) -> Vec<f64> {
    let text: &'static [u8] = text.leak().as_bytes();
    let inputs = [text, flattering, flattering];

    let mut out = Vec::new();
    let mut ours = || {
        out.clear();
        let mut options = StreamOptions::default();
        options.threads = Some(1.try_into().unwrap());
        for chunk in encoder(table).stream(vec![Input::reader(table, text)], options) {
            let chunk = chunk.unwrap();
            assert!(chunk.rejects.is_empty());
            out.extend_from_slice(chunk.batch.as_proto_rows());
        }
        black_box(&out);
    };
    let [mut first, mut second, mut third] = [0, 1, 2].map(|index| {
        let mut out = Vec::new();
        move || {
            out.clear();
            peers::convert(peers::NAMES[index], table, inputs[index], &mut out);
            black_box(&out);
        }
    });
    let library = race(7, [&mut ours, &mut first, &mut second, &mut third]);

    let [path, flattering_path] =
        [("rows", text), ("flattering", flattering)].map(|(name, bytes)| {
            std::fs::write(data::scratch(name), bytes.repeat(COPIES)).unwrap();
            data::scratch(name)
        });
    let (schema, paths) = (data::schema_path(table), [&path, &flattering_path, &flattering_path]);
    let ours = |threads| {
        spawn(BQSCHEMA, &["encode", &schema, &path, "--out", "/dev/null", "--threads", threads])
    };
    let peer = |index: usize| {
        spawn(&this_program(), &["peer", peers::NAMES[index], table, paths[index], "/dev/null"])
    };
    let [one, arrow, two] = race(5, [&mut || ours("1"), &mut || peer(0), &mut || ours("2")]);
    let [serde, reflect] = race(1, [&mut || peer(1), &mut || peer(2)]);

    let mut ratios: Vec<_> = library[1..].iter().map(|peer| peer / library[0]).collect();
    ratios.extend([arrow / one, serde / one, reflect / one, one / two]);
    let cells: String = ratios.iter().map(|ratio| format!(" {ratio:.2}x |")).collect();
    println!("| {shape} | {:.0} |{cells}", text.len() as f64 / library[0] / 1e6);
    ratios
}
