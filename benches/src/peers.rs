//! Other ways from NDJSON and CSV to a Write API payload.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use bqschema::layout::Layout;
use bqschema::schema::{Column, Mode, Type};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};

use crate::{data, plain};

pub const NAMES: [&str; 3] = ["arrow-json", "serde_json+prost", "prost-reflect"];

pub fn as_process(peer: &str, table: &str, input: &str, output: &str) {
    let input = BufReader::with_capacity(256 << 10, File::open(input).unwrap());
    convert(
        peer,
        table,
        input,
        &mut BufWriter::with_capacity(256 << 10, File::create(output).unwrap()),
    );
}

pub fn convert(peer: &str, table: &str, input: impl BufRead, out: &mut impl Write) {
    match (peer, table) {
        ("arrow-json", _) => arrow(table, input, out),
        ("arrow-csv", _) => arrow_csv(table, input, out),
        ("prost-reflect", _) => {
            let descriptor = descriptor(table);
            by_line(input, out, |line| {
                DynamicMessage::deserialize(
                    descriptor.clone(),
                    &mut serde_json::Deserializer::from_str(line),
                )
            });
        }
        (_, "narrow") => by_line(input, out, |line| serde_json::from_str::<plain::Narrow>(line)),
        (_, "students") => {
            by_line(input, out, |line| serde_json::from_str::<plain::Students>(line))
        }
        (_, "ledger") => by_line(input, out, |line| serde_json::from_str::<plain::Ledger>(line)),
        (_, "wide") => by_line(input, out, |line| serde_json::from_str::<plain::Wide>(line)),
        _ => by_line(input, out, |line| serde_json::from_str::<plain::Articles>(line)),
    }
    out.flush().unwrap();
}

fn by_line<M: Message>(
    mut input: impl BufRead,
    out: &mut impl Write,
    parse: impl Fn(&str) -> serde_json::Result<M>,
) {
    let (mut line, mut row) = (String::new(), Vec::new());
    while input.read_line(&mut line).unwrap() > 0 {
        prost::encoding::message::encode(1, &parse(&line).unwrap(), &mut row);
        out.write_all(&row).unwrap();
        line.clear();
        row.clear();
    }
}

pub fn descriptor(table: &str) -> MessageDescriptor {
    let mut file = b"\x0a\x01x".to_vec();
    prost::encoding::bytes::encode(
        4,
        &Layout::new(&data::table(table), Default::default()).descriptor(),
        &mut file,
    );
    let mut pool = DescriptorPool::new();
    pool.decode_file_descriptor_proto(&file[..]).unwrap();
    pool.get_message_by_name("Row").unwrap()
}

/// Rows as the two prost paths need them: with dates and timestamps as integers, which flatters them.
pub fn for_prost<'a>(table: &str, rows: impl Iterator<Item = &'a [u8]>) -> String {
    let options = prost_reflect::SerializeOptions::new()
        .use_proto_field_name(true)
        .stringify_64_bit_integers(false);
    let (descriptor, mut text) = (descriptor(table), Vec::new());
    for row in rows {
        let message = DynamicMessage::decode(descriptor.clone(), row).unwrap();
        message
            .serialize_with_options(&mut serde_json::Serializer::new(&mut text), &options)
            .unwrap();
        text.push(b'\n');
    }
    String::from_utf8(text).unwrap()
}

fn arrow(table: &str, input: impl BufRead, out: &mut impl Write) {
    let schema = Arc::new(Schema::new(arrow_fields(data::table(table).columns())));
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(out, &schema).unwrap();
    for batch in arrow_json::ReaderBuilder::new(schema.clone()).build(input).unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    writer.finish().unwrap();
}

/// It leaves nested columns as unchecked text, which flatters it.
fn arrow_csv(table: &str, input: impl BufRead, out: &mut impl Write) {
    let flat = |field: &Arc<Field>| match field.data_type().is_nested() {
        true => Field::new(field.name(), DataType::Utf8, true),
        false => Field::clone(field),
    };
    let fields: Fields = arrow_fields(data::table(table).columns()).iter().map(flat).collect();
    let schema = Arc::new(Schema::new(fields));
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(out, &schema).unwrap();
    let reader = arrow_csv::ReaderBuilder::new(schema.clone()).with_header(true);
    for batch in reader.build_buffered(input).unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    writer.finish().unwrap();
}

fn arrow_fields(columns: &[Column]) -> Fields {
    let field = |column: &Column| {
        let kind = match &column.kind {
            Type::Int64 => DataType::Int64,
            Type::Float64 => DataType::Float64,
            Type::Bool => DataType::Boolean,
            Type::Numeric(_) => DataType::Decimal128(38, 9),
            Type::Date => DataType::Date32,
            Type::Time => DataType::Time64(TimeUnit::Microsecond),
            Type::DateTime => DataType::Timestamp(TimeUnit::Microsecond, None),
            Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())),
            Type::Record(children) => DataType::Struct(arrow_fields(children)),
            _ => DataType::Utf8,
        };
        let kind =
            if column.mode == Mode::Repeated { DataType::new_list(kind, false) } else { kind };
        Field::new(&column.name, kind, column.mode != Mode::Required)
    };
    columns.iter().map(field).collect()
}
