//! No line may panic the encoder, and a refused one must leave the batch as it was.

#![no_main]

use std::sync::LazyLock;

use bqschema::layout::{Format, Layout};
use bqschema::ndjson::{Encoder, JsonColumns, Options};
use bqschema::schema::Table;
use bqschema::value::EpochUnit;
use bqschema::{Batch, Wire};

/// Columns `a` to `q` of every type, and their arrays in `r`.
static ENCODERS: LazyLock<[Encoder; 2]> = LazyLock::new(|| {
    let types = "STRING(9) BYTES(9) INT64 FLOAT64 BOOL NUMERIC(9,2) BIGNUMERIC DATE TIME DATETIME TIMESTAMP \
                 TIMESTAMP(12) JSON GEOGRAPHY INTERVAL RANGE<DATE> RANGE<TIMESTAMP>";
    let columns = |mode: &str| {
        let column =
            |(kind, name)| format!(r#"{{"name": "{name}", "type": "{kind}", "mode": "{mode}"}}"#);
        types.split(' ').zip('a'..).map(column).collect::<Vec<_>>().join(",")
    };
    let schema = format!(
        r#"[{}, {{"name": "r", "type": "RECORD", "fields": [{}]}}]"#,
        columns(""),
        columns("REPEATED")
    );
    let table = Table::parse("fuzz", schema).unwrap();
    let mut lenient = Options::default();
    lenient.json_columns = Some(JsonColumns::Text);
    lenient.epoch = Some(EpochUnit::Micros);
    lenient.round = true;
    lenient.ignore_unknown = true;
    [(Wire::Text, Options::default()), (Wire::Packed, lenient)].map(|(wire, options)| {
        let mut format = Format::default();
        format.wire = wire;
        Encoder::new(&Layout::new(&table, format), options)
    })
});

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for mut encoder in ENCODERS.clone() {
        let (mut batch, mut accepted) = (Batch::new(), 0);
        for line in text.split(|&byte| byte == b'\n') {
            if encoder.push(line, &mut batch).is_ok() {
                assert!(str::from_utf8(line).is_ok());
                accepted += 1;
            }
        }
        assert_eq!(batch.rows().count(), accepted);
    }
});
