//! Typed rows: their bytes, their limits and their JSON.

use std::fmt::Debug;

use bqschema::row::json::{Deserialize, Serialize};
use bqschema::{Batch, ChangeSequence, ChangeType, Row};
use generated::typed_cases::limits::{Parts, Required};
use generated::typed_cases::{Limits, NumericExact};
use generated::{changes, prost_packed, prost_text, typed_packed, typed_text, wide};
use prost_reflect::{DynamicMessage, Value};

use crate::oracle::Oracle;
use crate::{encoded, load_alone};

fn agrees_with_prost<Typed, Prost>()
where
    Typed: Row + Clone + PartialEq + Debug + Serialize + for<'de> Deserialize<'de>,
    Prost: prost::Message + Default,
{
    let descriptor = load_alone(Typed::DESCRIPTOR);
    let mut oracle = Oracle { rng: fastrand::Rng::with_seed(4), wire: Typed::WIRE };
    let (mut batch, mut wanted) = (Batch::new(), Vec::new());
    for _ in 0..300 {
        let (json, message) = oracle.row(&descriptor);
        let row: Typed = serde_json::from_str(&json.to_string()).unwrap();
        assert_eq!(
            serde_json::from_str::<Typed>(&serde_json::to_string(&row).unwrap()).unwrap(),
            row
        );
        batch.push(&row).unwrap();
        wanted.push(prost::Message::encode_to_vec(&message));
    }
    assert_eq!(batch.rows().len(), 300);
    for (row, wanted) in batch.rows().zip(wanted) {
        let decode = |bytes| DynamicMessage::decode(descriptor.clone(), bytes).unwrap();
        assert_eq!(decode(row), decode(&wanted));
        assert_eq!(Prost::decode(row).unwrap().encode_to_vec(), row);
    }
}

#[test]
fn every_type_mode_and_nesting_is_encoded_as_prost_would() {
    agrees_with_prost::<typed_text::Every, prost_text::Every>();
    agrees_with_prost::<typed_packed::Every, prost_packed::Every>();
}

#[test]
fn a_value_beyond_its_limit_names_its_column_and_changes_nothing() {
    let fine = Limits {
        key: Some(vec![1, 2]),
        mass: Some("-99.99999999999999999999999999999999999999".parse().unwrap()),
        parts: vec![Parts { rates: vec!["999.994999999".parse().unwrap()] }],
        ..Limits::new(Required { code: "äöü".into() })
    };
    let mut batch = Batch::new();
    batch.push(&fine).unwrap();
    let before = batch.as_proto_rows().to_vec();
    let rounds_up = Parts { rates: vec![1.into(), "-999.995".parse().unwrap()] };
    for (row, column) in [
        (Limits { code: "abcd".into(), ..fine.clone() }, "code"),
        (Limits { key: Some(vec![0; 3]), ..fine.clone() }, "key"),
        (Limits { mass: Some(100.into()), ..fine.clone() }, "mass"),
        (Limits { parts: vec![rounds_up], ..fine.clone() }, "parts[0].rates[1]"),
    ] {
        assert_eq!(batch.push(&row).unwrap_err().column(), Some(column));
        assert_eq!((batch.len(), batch.as_proto_rows()), (1, &before[..]));
    }
}

#[test]
fn serde_keeps_every_digit_and_refuses_what_a_load_would() {
    let row: NumericExact =
        serde_json::from_str(r#"{"AMOUNT": 12345678901234567890.123456789}"#).unwrap();
    assert_eq!(
        serde_json::to_string(&row).unwrap(),
        r#"{"amount":"12345678901234567890.123456789"}"#
    );
    assert!(serde_json::from_str::<typed_text::Every>("{}")
        .unwrap_err()
        .to_string()
        .contains("REQUIRED"));
    for (json, words) in [
        (r#"{"key": "AA=="}"#, "`code`: it is REQUIRED"),
        (r#"{"code": "a", "Code": "b"}"#, "given twice"),
        (r#"{"code": "a", "other": 1}"#, "`other`: the table has no such column"),
        (r#"{"code": "a", "parts": [{"rates": [1, null]}]}"#, "`parts[0].rates[1]`"),
    ] {
        let error = serde_json::from_str::<Limits>(json).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_change_carries_its_type_and_sequence_number() {
    let row = changes::Limits {
        change_sequence_number: Some(ChangeSequence::new(&[26, 255]).unwrap()),
        ..changes::Limits::new(changes::limits::Required {
            code: "a".into(),
            change_type: ChangeType::Delete,
        })
    };
    let message =
        DynamicMessage::decode(load_alone(changes::Limits::DESCRIPTOR), &encoded(&row)[..])
            .unwrap();
    for (name, text) in [("_CHANGE_TYPE", "DELETE"), ("_CHANGE_SEQUENCE_NUMBER", "1A/FF")] {
        assert_eq!(*message.get_field_by_name(name).unwrap(), Value::String(text.into()));
    }
    assert!(
        std::collections::HashSet::from([row.clone()]).contains(&row),
        "the extra derives apply"
    );
}

#[test]
fn a_table_too_wide_for_derives_works() {
    let work = || {
        let row = wide::Wide { c7999: Some(String::new()), ..Default::default() };
        assert!(row == row.clone() && row != wide::Wide::default());
        assert_eq!(encoded(&row), [0x82, 0xf4, 0x03, 0]);
    };
    // Unoptimised code keeps many copies of the row on the stack.
    std::thread::Builder::new().stack_size(16 << 20).spawn(work).unwrap().join().unwrap();
}
