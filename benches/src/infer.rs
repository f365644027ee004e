//! `infer` as a whole process, beside pyarrow and bigquery-schema-generator.

use crate::{BQSCHEMA, data, peak_memory, python_seconds, race, run as spawn};

const COPIES: usize = 8;

pub fn run(python: &str) {
    println!(
        "| Shape | MB/s | pyarrow | bigquery-schema-generator | 2 threads | MB of memory | At 10 times the rows |"
    );
    println!("|---|---|---|---|---|---|---|");
    for (shape, _, make) in data::SHAPES {
        let text = make();
        let [small, path, large] =
            [("small", 1), ("rows", COPIES), ("large", 10 * COPIES)].map(|(name, copies)| {
                std::fs::write(data::scratch(name), text.repeat(copies)).unwrap();
                data::scratch(name)
            });
        let ours = |threads| spawn(BQSCHEMA, &["infer", &path, "--threads", threads]);
        let [one, two] = race(5, [&mut || ours("1"), &mut || ours("2")]);
        let pyarrow = python_seconds(python, "infer.py", &["pyarrow", &path]);
        // It is so slow that it gets one copy.
        let generator = python_seconds(python, "infer.py", &["generator", &small]) * COPIES as f64;
        let [memory, more_memory] =
            [&path, &large].map(|path| peak_memory(BQSCHEMA, &["infer", path]));
        std::fs::remove_file(large).unwrap();
        println!(
            "| {shape} | {:.0} | {:.1}x | {:.0}x | {:.2}x | {memory} | {more_memory} |",
            (text.len() * COPIES) as f64 / one / 1e6,
            pyarrow / one,
            generator / one,
            one / two,
        );
    }
}
