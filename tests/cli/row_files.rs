//! The same rows as a file of each format, and what `encode` makes of a file.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use bqschema::schema::{Column, Mode, RangeElement, Table, Type};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::append_rows_request::ProtoData;
use prost::Message;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::sandbox::Sandbox;

/// The name of a file in each format, with the rows of the `ndjson`.
pub fn in_each_format(table: &Table, ndjson: &str) -> [(&'static str, Vec<u8>); 4] {
    let array = format!("[\n{}\n]", ndjson.lines().collect::<Vec<_>>().join(",\n"));
    [
        ("rows.ndjson", ndjson.into()),
        ("rows.json", array.into()),
        ("rows.csv", as_csv(table, ndjson).into()),
        ("rows.parquet", as_parquet(&as_batches(table, ndjson), Compression::SNAPPY)),
    ]
}

fn as_csv(table: &Table, ndjson: &str) -> String {
    let quoted = |text: &str| match text.is_empty() || text.contains([',', '"', '\r', '\n']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text.to_owned(),
    };
    let row = |line: &str| {
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(line).unwrap();
        let field = |column: &Column| match members.get(&column.name).map(|json| json.get()) {
            None | Some("null") => String::new(),
            Some(json) => quoted(&serde_json::from_str(json).unwrap_or(json.to_owned())),
        };
        table.columns().iter().map(field).collect::<Vec<_>>().join(",") + "\n"
    };
    let names: Vec<_> = table.columns().iter().map(|column| quoted(&column.name)).collect();
    names.join(",") + "\n" + &ndjson.lines().map(row).collect::<String>()
}

/// arrow-json parses the values, so they owe nothing to bqschema's parsers.
pub fn as_batches(table: &Table, ndjson: &str) -> Vec<RecordBatch> {
    let schema = Arc::new(Schema::new(arrow_fields(table.columns())));
    let reader = arrow_json::ReaderBuilder::new(schema).with_batch_size(700);
    reader.build(ndjson.as_bytes()).unwrap().map(Result::unwrap).collect()
}

fn arrow_fields(columns: &[Column]) -> Fields {
    let field = |column: &Column| {
        let element = arrow_type(&column.kind);
        let kind =
            if column.mode == Mode::Repeated { DataType::new_list(element, true) } else { element };
        Field::new(&column.name, kind, true)
    };
    columns.iter().map(field).collect()
}

fn arrow_type(kind: &Type) -> DataType {
    match kind {
        Type::Int64 => DataType::Int64,
        Type::Float64 => DataType::Float64,
        Type::Bool => DataType::Boolean,
        Type::Numeric(_) => DataType::Decimal128(38, 9),
        Type::BigNumeric(_) => DataType::Decimal256(76, 38),
        Type::Date => DataType::Date32,
        Type::Time => DataType::Time64(TimeUnit::Nanosecond),
        Type::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::Timestamp => DataType::Timestamp(TimeUnit::Nanosecond, Some("+00:00".into())),
        Type::Record(fields) => DataType::Struct(arrow_fields(fields)),
        Type::Range(element) => {
            let bound = arrow_type(if *element == RangeElement::Date {
                &Type::Date
            } else {
                &Type::Timestamp
            });
            DataType::Struct(
                ["start", "end"].map(|name| Field::new(name, bound.clone(), true)).to_vec().into(),
            )
        }
        _ => DataType::Utf8,
    }
}

/// Each batch is a row group.
pub fn as_parquet(batches: &[RecordBatch], codec: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(codec).build();
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batches[0].schema(), Some(properties)).unwrap();
    for batch in batches {
        writer.write(batch).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

fn rows_of(payload: &[u8]) -> Vec<String> {
    let rows = ProtoData::decode(payload).unwrap().rows.unwrap_or_default().serialized_rows;
    rows.iter().map(|row| row.escape_ascii().to_string()).collect()
}

impl Sandbox {
    /// Checks that `t.json` gives the same payload for these `arguments` as for the `ndjson`.
    #[track_caller]
    pub fn assert_same_rows(&self, arguments: &str, ndjson: &str) {
        self.write("wanted.ndjson", format!("{ndjson}\n"));
        let wanted = self.run("encode t.json wanted.ndjson --out -", 0);
        let found = self.run(&format!("encode t.json {arguments} --out -"), 0);
        assert_eq!(rows_of(&found.bytes), rows_of(&wanted.bytes), "{arguments}");
    }

    /// The line and the text of each reject in the file `bad`.
    pub fn rejects(&self) -> Vec<(u64, String)> {
        let place = |line: &str| {
            let reject: Value = serde_json::from_str(line).unwrap();
            (reject["line"].as_u64().unwrap(), reject["row"].as_str().unwrap().to_owned())
        };
        self.read("bad").lines().map(place).collect()
    }

    /// The columns that `infer` finds, as `name:TYPE`, with a `*` for REPEATED. It saves them as `t.json`.
    #[track_caller]
    pub fn inferred(&self, arguments: &str) -> String {
        self.write("t.json", self.run(&format!("infer {arguments}"), 0).out);
        self.run(&format!("encode t.json {arguments}"), 0);
        let table = Table::read(self.path("t.json")).unwrap();
        let star = |column: &Column| if column.mode == Mode::Repeated { "*" } else { "" };
        let columns = table.columns().iter();
        columns
            .map(|column| format!("{}:{}{}", column.name, column.kind, star(column)))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
