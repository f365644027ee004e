//! Hand-written protos, whose descriptors must be made to stand alone.

use generated::handwritten::shop::v1::{order, Order};
use generated::handwritten::{common, Clashes};
use prost::Message;
use prost_reflect::DynamicMessage;

use crate::load_alone;

#[test]
fn packages_imports_enums_oneofs_and_maps_decode_through_the_descriptor() {
    let order = Order {
        note: Some(String::new()),
        state: order::State::Paid.into(),
        total: Some(common::Money { cents: 5, currency: common::Currency::Eur.into() }),
        placed_at: Some(prost_types::Timestamp { seconds: 9, nanos: 0 }),
        delivery: Some(order::Delivery::Locker(0)),
        counts: [("pens".to_owned(), 2)].into(),
        ..Default::default()
    };
    let descriptor = load_alone(Order::DESCRIPTOR);
    assert_eq!(
        DynamicMessage::decode(descriptor.clone(), &order.encode_to_vec()[..])
            .unwrap()
            .to_text_format(),
        r#"note:"",state:PAID,total{cents:5,currency:EUR},placed_at{seconds:9},locker:0,counts:[{key:"pens",value:2}]"#
    );
    assert_eq!(descriptor.oneofs().len(), 0);
    let nested: Vec<_> =
        descriptor.child_messages().map(|message| message.name().to_owned()).collect();
    assert_eq!(
        nested,
        [
            "shop_v1_Order_State_E",
            "common_Money",
            "common_Currency_E",
            "google_protobuf_Timestamp",
            "shop_v1_Order_CountsEntry"
        ]
    );
    assert!(Order::DESCRIPTOR.windows(13).any(|bytes| bytes == b"\xaa\x9b\xbc\xc7\x0d\x07is-gift"));
}

#[test]
fn a_zero_that_prost_leaves_out_is_not_stored_as_null() {
    let descriptor = load_alone(Order::DESCRIPTOR);
    let default = |name| {
        descriptor.get_field_by_name(name).unwrap().field_descriptor_proto().default_value.clone()
    };
    let defaults = ["id", "state", "gift", "note", "locker", "total"].map(default);
    assert_eq!(
        defaults.each_ref().map(Option::as_deref),
        [Some("0"), Some("UNKNOWN"), Some("false"), None, None, None]
    );
}

#[test]
fn renaming_for_rust_leaves_the_descriptor_alone() {
    let row =
        Clashes { user_id: Some(2), set_colour_column: Some("s".into()), ..Default::default() };
    assert_eq!(row.colour() as i32, 1);
    let message =
        DynamicMessage::decode(load_alone(Clashes::DESCRIPTOR), &row.encode_to_vec()[..]).unwrap();
    assert_eq!(message.to_text_format(), r#"user_id:2,set_colour:"s""#);
}

#[test]
fn every_message_of_random_protos_has_a_descriptor_that_stands_alone() {
    use generated::{random_0, random_1, random_2};
    let descriptors =
        [random_0::DESCRIPTORS, random_1::DESCRIPTORS, random_2::DESCRIPTORS].concat();
    assert_eq!(descriptors.len(), 3 * 12 * 2);
    let nested = descriptors
        .iter()
        .flat_map(|(_, descriptor)| load_alone(descriptor).child_messages().collect::<Vec<_>>());
    let well_known = nested.filter(|message| message.name().starts_with("google_protobuf_"));
    assert!(well_known.count() > 50);
}
