//! CSV must give the same rows wherever its pieces end, and the fields that the `csv` crate finds.

#![no_main]

mod rows;

use std::sync::LazyLock;

use bqschema::ingest::{self, InferOptions, Input, InputFormat, InputOptions};
use bqschema::schema::Table;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let columns = r#"[{"name": "a", "type": "STRING"}, {"name": "b", "type": "STRING"}]"#;
    Table::parse("fuzz", columns).unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&step, body)) = data.split_first() else { return };
    let mut options = InputOptions::default();
    options.format = Some(InputFormat::Csv);

    // As a whole file, with whatever header it has, it must only not panic.
    rows::encode(&TABLE, &options, body, usize::from(step) + 1);
    let mut infer_options = InferOptions::default();
    infer_options.threads = 1.try_into().ok();
    let _ = ingest::infer(
        vec![Input::reader("a.csv", std::io::Cursor::new(body.to_vec()))],
        &infer_options,
    );

    let text = [b"a,b\n", body].concat();
    let whole = rows::encode(&TABLE, &options, &text, usize::MAX);
    assert_eq!(whole, rows::encode(&TABLE, &options, &text, usize::from(step) + 1));

    // The `csv` crate ends a row at a lone carriage return too.
    if whole.error.is_none() && whole.rejects.is_empty() && !body.contains(&b'\r') {
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(&text[..]);
        let records = reader.records().map(Result::unwrap).filter(|record| record.len() == 2);
        let ndjson: String = records
            .map(|record| format!("{}\n", serde_json::json!({"a": record[0], "b": record[1]})))
            .collect();
        let wanted = rows::encode(&TABLE, &InputOptions::default(), ndjson.as_bytes(), usize::MAX);
        assert_eq!(without_empty_fields(&whole.rows), without_empty_fields(&wanted.rows));
    }
});

/// The `csv` crate cannot tell NULL from the empty string.
fn without_empty_fields(rows: &[Vec<u8>]) -> Vec<&[u8]> {
    let rows = rows.iter().map(|row| row.strip_prefix(b"\x0a\0").unwrap_or(row));
    rows.map(|mut row| {
        while let Some(shorter) = row.strip_suffix(b"\x12\0") {
            row = shorter;
        }
        row
    })
    .collect()
}
