//! `encode` on each folder of `tests/cases`, value by value and on both wires.

use std::fs;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use bqschema::schema::{Column, RangeElement, Table, Type};
use jiff::civil::{DateTime, Time};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, ReflectMessage};
use serde_json::{Value, json};

use crate::encode::{ProtoData, json_lines};
use crate::sandbox::{Sandbox, repository};

#[test]
fn each_case_gives_its_expected_values_and_errors() {
    let cases = fs::read_dir(repository("tests/cases")).unwrap().map(|case| case.unwrap().path());
    let mut rows_compared = 0;
    for case in cases.filter(|case| case.join("expected.ndjson").exists()) {
        let expected = json_lines(&fs::read_to_string(case.join("expected.ndjson")).unwrap());
        let errors = expected
            .iter()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line["error"].as_str()?)));
        let wanted_errors: Vec<_> =
            errors.map(|(number, column)| (number, column.to_owned())).collect();
        let wanted_rows: Vec<_> =
            expected.iter().filter_map(|line| line.get("row").cloned()).collect();
        let [schema, input] =
            ["schema.json", "rows.ndjson"].map(|name| case.join(name).display().to_string());
        let table = Table::read(&schema).unwrap();

        for wire in ["--wire=text", "--wire=packed"] {
            let sandbox = Sandbox::new();
            let words = ["encode", &schema, &input, "--out=-", "--rejects=bad", wire];
            let ran = sandbox.run_words(&words, i32::from(!wanted_errors.is_empty()));
            let errors: Vec<_> =
                json_lines(&sandbox.read("bad")).iter().map(line_and_column).collect();
            assert_eq!(errors, wanted_errors, "{case:?}");

            let payload = ProtoData::decode(&ran.bytes[..]).unwrap();
            let descriptor = load_alone(&payload.descriptor.unwrap());
            let decode =
                |row: &Vec<u8>| DynamicMessage::decode(descriptor.clone(), &row[..]).unwrap();
            let rows = payload
                .rows
                .serialized_rows
                .iter()
                .map(|row| plain_row(&decode(row), table.columns()));
            assert_eq!(rows.collect::<Vec<_>>(), wanted_rows, "{case:?} {wire}");
            rows_compared += wanted_rows.len();
        }
    }
    assert!(rows_compared > 100, "{rows_compared}");
}

/// The column is without its indexes.
fn line_and_column(reject: &Value) -> (u64, String) {
    let column = reject["column"].as_str().unwrap().split(['[', ']']).step_by(2).collect();
    (reject["line"].as_u64().unwrap(), column)
}

fn load_alone(descriptor: &[u8]) -> MessageDescriptor {
    let mut file = b"\x0a\x01x".to_vec();
    prost::encoding::bytes::encode(4, &descriptor.to_vec(), &mut file);
    let mut pool = DescriptorPool::new();
    pool.decode_file_descriptor_proto(&file[..]).unwrap();
    pool.all_messages().find(|message| message.parent_message().is_none()).unwrap()
}

/// A row in the notation of `expected.ndjson`. With no record, fields are numbered by position.
fn plain_row(message: &DynamicMessage, columns: &[Column]) -> Value {
    let columns: Vec<_> = columns.iter().filter(|column| column.is_writable()).collect();
    assert_eq!(
        (message.unknown_fields().count(), message.descriptor().fields().len()),
        (0, columns.len())
    );
    let members = message.fields().map(|(field, value)| {
        let column = columns[field.number() as usize - 1];
        let plain = match value.as_list() {
            Some(values) => values.iter().map(|value| plain_value(value, &column.kind)).collect(),
            None => plain_value(value, &column.kind),
        };
        (column.name.clone(), plain)
    });
    members.collect()
}

fn plain_value(value: &prost_reflect::Value, kind: &Type) -> Value {
    use prost_reflect::Value::{Bool, Bytes, F64, I32, I64, Message, String as Text};
    let scaled = |text: &str, scale| {
        text.parse::<BigDecimal>().unwrap().with_scale(scale).into_bigint_and_scale().0
    };
    match (value, kind) {
        (Message(record), Type::Record(columns)) => plain_row(record, columns),
        (Message(range), Type::Range(element)) => plain_range(range, *element),
        (Bytes(bytes), Type::Bytes(_)) => {
            json!(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        }
        (Bytes(bytes), _) => json!(BigInt::from_signed_bytes_le(bytes).to_string()),
        (Text(text), Type::Numeric(_)) => json!(scaled(text, 9).to_string()),
        (Text(text), Type::BigNumeric(_)) => json!(scaled(text, 38).to_string()),
        (Text(text), Type::Time) => json!(packed_time(text.parse().unwrap()).to_string()),
        (Text(text), Type::DateTime) => json!(packed_datetime(text.parse().unwrap()).to_string()),
        (Text(text), _) => json!(text),
        (F64(number), _) if number.is_finite() => json!(number),
        (F64(number), _) => json!(number.to_string().replace("inf", "Infinity")),
        (Bool(flag), _) => json!(flag),
        (I32(number), _) => json!(number.to_string()),
        (I64(number), _) => json!(number.to_string()),
        _ => panic!("{value:?} for {kind}"),
    }
}

fn plain_range(range: &DynamicMessage, element: RangeElement) -> Value {
    range
        .fields()
        .map(|(field, bound)| (field.name().to_owned(), plain_value(bound, &element.into())))
        .collect()
}

fn packed_time(time: Time) -> i64 {
    let [hour, minute, second] = [time.hour(), time.minute(), time.second()].map(i64::from);
    (hour << 12 | minute << 6 | second) << 20 | i64::from(time.subsec_nanosecond() / 1000)
}

fn packed_datetime(both: DateTime) -> i64 {
    let day = i64::from(both.year()) << 9 | i64::from(both.month()) << 5 | i64::from(both.day());
    day << 37 | packed_time(both.time())
}
