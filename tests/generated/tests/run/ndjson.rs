//! The NDJSON encoder, against the same oracle as typed rows.

use bqschema::layout::{Format, Layout};
use bqschema::ndjson::{Encoder, Options};
use bqschema::schema::Table;
use bqschema::{Batch, Wire};
use fastrand::Rng;
use prost::Message;
use prost_reflect::DynamicMessage;
use serde_json::Value;

use crate::load_alone;
use crate::oracle::Oracle;

fn encoder(wire: Wire) -> Encoder {
    let table = Table::read(concat!(env!("OUT_DIR"), "/schemas/every/every.json")).unwrap();
    let mut format = Format::default();
    format.wire = wire;
    Encoder::new(&Layout::new(&table, format), Options::default())
}

/// The same row in another order, letter case and spacing. A JSON column's own text is kept.
fn respell(value: &Value, rng: &mut Rng) -> String {
    let comma = rng.choice([",", ", ", " ,\t"]).unwrap();
    match value {
        Value::Object(object) if !object.contains_key("list") => {
            let mut members: Vec<_> = object.iter().collect();
            if rng.u8(..4) == 0 {
                rng.shuffle(&mut members);
            }
            let members = members.into_iter().map(|(key, value)| {
                let spellings =
                    [key.clone(), key.clone(), key.to_uppercase(), key.replace('e', "\\u0065")];
                format!(
                    "\"{}\"{}{}",
                    rng.choice(spellings).unwrap(),
                    rng.choice([":", ": ", " :"]).unwrap(),
                    respell(value, rng)
                )
            });
            format!("{{{}}}", members.collect::<Vec<_>>().join(comma))
        }
        Value::Array(values) => format!(
            "[{}]",
            values.iter().map(|value| respell(value, rng)).collect::<Vec<_>>().join(comma)
        ),
        other => other.to_string(),
    }
}

#[test]
fn every_type_mode_and_nesting_gives_the_expected_message() {
    for wire in [Wire::Text, Wire::Packed] {
        let (mut encoder, mut oracle) = (encoder(wire), Oracle { rng: Rng::with_seed(7), wire });
        let descriptor = load_alone(encoder.descriptor());
        for _ in 0..200 {
            let ((json, wanted), mut batch) = (oracle.row(&descriptor), Batch::new());
            for text in [json.to_string(), respell(&json, &mut oracle.rng)] {
                encoder.push(text.as_bytes(), &mut batch).unwrap();
                let decoded =
                    DynamicMessage::decode(descriptor.clone(), batch.rows().last().unwrap())
                        .unwrap();
                assert!(decoded.encode_to_vec() == wanted.encode_to_vec(), "{text}");
            }
        }
    }
}

#[test]
fn damaged_rows_never_panic_and_only_json_is_accepted() {
    let (mut encoder, mut oracle) =
        (encoder(Wire::Text), Oracle { rng: Rng::with_seed(8), wire: Wire::Text });
    let descriptor = load_alone(encoder.descriptor());
    let pieces: [&[u8]; 12] =
        [b"{", b"}", b"[", b"]", b",", b":", b"\"", b"null", b"\\", b"\xff", b"1", b""];
    let mut verdicts = [0, 0];
    for _ in 0..20 {
        let original = oracle.row(&descriptor).0.to_string().into_bytes();
        for _ in 0..200 {
            let (mut text, at, mut batch) =
                (original.clone(), oracle.rng.usize(..original.len()), Batch::new());
            text.splice(
                at..at + oracle.rng.usize(..2),
                oracle.rng.choice(pieces).unwrap().iter().copied(),
            );
            let is_accepted = encoder.push(&text, &mut batch).is_ok();
            verdicts[usize::from(is_accepted)] += 1;
            assert_eq!(batch.as_proto_rows().is_empty(), !is_accepted);
            for row in batch.rows() {
                serde_json::from_slice::<&serde_json::value::RawValue>(&text).unwrap();
                DynamicMessage::decode(descriptor.clone(), row).unwrap();
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 200), "{verdicts:?}");
}
