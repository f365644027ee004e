//! CSV and Parquet to a Write API payload, as a library and as a whole process.

use std::fs;
use std::hint::black_box;

use bqschema::ingest::{self, Input, StreamOptions};
use bqschema::layout::Layout;
use serde_json::Value;

use crate::{BQSCHEMA, data, peak_memory, peers, python_seconds, race, run as spawn, this_program};

/// Each file holds the rows of its shape this many times over.
const COPIES: usize = 8;

pub fn run(python: &str, only: &str) {
    let mut csv_lines = Vec::new();
    let mut parquet_lines = Vec::new();
    for (shape, table, make) in
        data::SHAPES.into_iter().filter(|(_, table, _)| table.contains(only))
    {
        let ndjson = make();
        let [arrow, descriptor, csv, parquet, large_csv, large_parquet] =
            ["rows.arrow", "descriptor", "rows.csv", "rows.parquet", "large.csv", "large.parquet"]
                .map(data::scratch);
        let (header, rows) = as_csv(table, &ndjson);
        fs::write(&csv, header.clone() + &rows.repeat(COPIES)).unwrap();
        fs::write(&large_csv, header + &rows.repeat(10 * COPIES)).unwrap();
        peers::convert(
            "arrow-json",
            table,
            ndjson.as_bytes(),
            &mut fs::File::create(&arrow).unwrap(),
        );
        fs::write(&descriptor, Layout::new(&data::table(table), Default::default()).descriptor())
            .unwrap();
        for (path, copies) in [(&parquet, COPIES), (&large_parquet, 10 * COPIES)] {
            python_seconds(python, "formats.py", &["save", &arrow, path, &copies.to_string()]);
        }

        let ours = Times::measure(table, &csv, &large_csv);
        let mut in_memory = || {
            let file = std::io::BufReader::with_capacity(256 << 10, fs::File::open(&csv).unwrap());
            peers::convert("arrow-csv", table, file, &mut std::io::sink());
        };
        let mut as_process =
            || spawn(&this_program(), &["peer", "arrow-csv", table, &csv, "/dev/null"]);
        let [arrow_library, arrow_process] = race(3, [&mut in_memory, &mut as_process]);
        let pyarrow = python_seconds(python, "formats.py", &["csv", &arrow, &csv]);
        csv_lines.push(format!(
            "| {shape} | {:.2}x | {:.2}x {}",
            arrow_library / ours.library,
            arrow_process / ours.process,
            ours.beside(pyarrow)
        ));

        let ours = Times::measure(table, &parquet, &large_parquet);
        let ptars = python_seconds(python, "formats.py", &["parquet", &descriptor, &parquet]);
        parquet_lines.push(format!("| {shape} {}", ours.beside(ptars)));
        [large_csv, large_parquet].iter().for_each(|path| fs::remove_file(path).unwrap());
    }
    const OURS: &str = "process | ms | 2 threads | Peak MB | at ten times |";
    println!(
        "| CSV | arrow-csv: library | process | pyarrow: library | {OURS}\n{}|",
        "|---".repeat(9)
    );
    println!("{}\n", csv_lines.join("\n"));
    println!("| Parquet | pyarrow and ptars: library | {OURS}\n{}|", "|---".repeat(7));
    println!("{}", parquet_lines.join("\n"));
}

/// bqschema's figures for one file, with the times in seconds.
struct Times {
    library: f64,
    process: f64,
    two_threads: f64,
    peak_megabytes: [u64; 2],
}

impl Times {
    fn measure(table: &str, path: &str, large_path: &str) -> Self {
        let (schema, schema_path) = (data::table(table), data::schema_path(table));
        let mut in_memory = || {
            let mut options = StreamOptions::default();
            options.threads = Some(1.try_into().unwrap());
            let layout = Layout::new(&schema, Default::default());
            for chunk in
                ingest::read(&layout, Default::default(), vec![Input::file(path).unwrap()], options)
            {
                assert!(black_box(chunk.unwrap()).rejects.is_empty());
            }
        };
        let arguments = |path, threads| {
            ["encode", &schema_path, path, "--out", "/dev/null", "--threads", threads]
        };
        let mut one_thread = || spawn(BQSCHEMA, &arguments(path, "1"));
        let mut two_threads = || spawn(BQSCHEMA, &arguments(path, "2"));
        let [library, process, two_threads] =
            race(5, [&mut in_memory, &mut one_thread, &mut two_threads]);
        let peak_megabytes =
            [path, large_path].map(|path| peak_memory(BQSCHEMA, &arguments(path, "2")));
        Self { library, process, two_threads, peak_megabytes }
    }

    /// The Python peer's time leaves out its start, also where it stands beside a whole process.
    fn beside(&self, python: f64) -> String {
        let [usual, large] = self.peak_megabytes;
        format!(
            "| {:.2}x | {:.2}x | {:.0} | {:.2}x | {usual} | {large} |",
            python / self.library,
            python / self.process,
            self.process * 1e3,
            self.process / self.two_threads
        )
    }
}

/// The header and the rows, with quotes only where they are needed, as pandas writes them.
fn as_csv(table: &str, ndjson: &str) -> (String, String) {
    let schema = data::table(table);
    let names: Vec<_> = schema.columns().iter().map(|column| column.name.as_str()).collect();
    let field = |value: &Value| {
        let text = match value {
            Value::Null => return String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if text.contains([',', '"', '\n']) {
            format!("\"{}\"", text.replace('"', "\"\""))
        } else {
            text
        }
    };
    let row = |line: &str| {
        let object: Value = serde_json::from_str(line).unwrap();
        names.iter().map(|&name| field(&object[name])).collect::<Vec<_>>().join(",") + "\n"
    };
    (names.join(",") + "\n", ndjson.lines().map(row).collect())
}
