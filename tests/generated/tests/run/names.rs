//! Awkward names: each column stays reachable, and nothing that users call is hidden.

use std::collections::HashSet;

use bqschema::row::to_descriptor_proto;
use generated::{prost_cases, typed_cases};
use prost::Message;
use prost_reflect::DynamicMessage;

use crate::{encoded, load_alone};

#[test]
fn columns_named_like_methods_do_not_hide_them() {
    let mut row = prost_cases::NamesGeneratedMethods {
        clear_column: Some("c".into()),
        encode_to_vec_column: Some("e".into()),
        ..prost_cases::NamesGeneratedMethods::default()
    };
    let bytes: Vec<u8> = row.encode_to_vec();
    assert_eq!((bytes.len(), row.encoded_len()), (6, 6));
    assert_eq!(prost_cases::NamesGeneratedMethods::decode(&bytes[..]).unwrap(), row.clone());
    let typed = typed_cases::NamesGeneratedMethods {
        clear: Some("c".into()),
        encode_to_vec: Some("e".into()),
        ..Default::default()
    };
    assert_eq!(encoded(&typed), bytes);
    row.clear();
    assert_eq!(row.encoded_len(), 0);
}

#[test]
fn keywords_and_clashing_names_reach_their_own_columns() {
    let row = typed_cases::NamesCollideAfterConversion {
        user_id: Some("u".into()),
        _note: Some("n".into()),
        ..Default::default()
    };
    let descriptor = load_alone(typed_cases::NamesCollideAfterConversion::DESCRIPTOR);
    let message = DynamicMessage::decode(descriptor, &encoded(&row)[..]).unwrap();
    assert_eq!(message.to_text_format(), r#"user_id:"u",_note:"n""#);

    let row = typed_cases::NamesRustKeywords {
        r#gen: Some("g".into()),
        self_: Some("s".into()),
        ..Default::default()
    };
    assert_eq!(serde_json::to_string(&row).unwrap(), r#"{"gen":"g","self_":"s"}"#);
}

#[test]
fn modules_mirror_folders_and_every_root_stands_alone() {
    assert_eq!(encoded(&typed_cases::_2024::Table2024Q1::default()), b"");
    assert_eq!(prost_cases::r#type::TypeSelf::default().encode_to_vec(), b"");
    let [typed, prost] = [typed_cases::DESCRIPTORS, prost_cases::DESCRIPTORS].map(|all| {
        all.iter()
            .map(|(_, descriptor)| load_alone(descriptor).name().to_owned())
            .collect::<HashSet<_>>()
    });
    assert_eq!(typed.len(), typed_cases::DESCRIPTORS.len());
    assert_eq!(typed, prost);
}

#[test]
fn a_descriptor_converts_only_if_nothing_is_lost() {
    assert_eq!(to_descriptor_proto(typed_cases::Limits::DESCRIPTOR).unwrap().field.len(), 4);
    assert!(to_descriptor_proto(typed_cases::FlexibleNames::DESCRIPTOR).is_err());
    assert!(to_descriptor_proto(prost_cases::FlexibleNames::DESCRIPTOR).is_err());
}
