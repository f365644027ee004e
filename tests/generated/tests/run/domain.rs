//! Rows as a service's author uses them: own types, deletes, and serde inside other types.

use bqschema::layout::{Format, Layout};
use bqschema::ndjson::Encoder;
use bqschema::schema::Table;
use bqschema::{Batch, ChangeType, Numeric, TableRow};
use generated::domain::orders::{buyer, Buyer, Required, RowDeletion};
use generated::domain::Order;
use generated::Status;
use prost_reflect::DynamicMessage;
use serde::{Deserialize, Serialize};

use crate::{encoded, load_alone};

const BUYER: &str = r#""buyer": {"address": "10.0.0.1"}"#;

fn buyer() -> Buyer {
    Buyer::new(buyer::Required { address: [10, 0, 0, 1].into() })
}

fn upsert() -> Order {
    Order::new(Required { buyer: buyer(), change_type: ChangeType::Upsert })
}

/// What the NDJSON encoder, which knows nothing of the Rust types, makes of a row.
fn from_ndjson(json: &str) -> Result<Vec<u8>, bqschema::row::Error> {
    let table = Table::read("domain/schemas/orders.json").unwrap();
    let mut format = Format::default();
    format.cdc = true;
    let mut batch = Batch::new();
    Encoder::new(&Layout::new(&table, format), Default::default())
        .push(json.as_bytes(), &mut batch)?;
    Ok(batch.rows().collect::<Vec<_>>().concat())
}

#[test]
fn a_user_s_types_are_stored_and_read_as_their_columns() {
    let row = Order {
        id: Some(7),
        status: Some(Status::Open),
        earlier: vec![Status::Shipped, Status::Open],
        buyer: Buyer { key: Some([1, 2]), ..buyer() },
        total: Some(10_u128.pow(25)),
        ..upsert()
    };
    let json = r#"{"id":7,"status":"open","earlier":["shipped","open"],"buyer":{"address":"10.0.0.1","key":"AQI="},"total":"10000000000000000000000000","_CHANGE_TYPE":"UPSERT"}"#;
    assert_eq!(serde_json::to_string(&row).unwrap(), json);
    assert_eq!(serde_json::from_str::<Order>(json).unwrap(), row);
    assert_eq!(encoded(&row), from_ndjson(json).unwrap());
    assert_eq!(Order::TABLE_ID, "orders_v2");
}

#[test]
fn a_value_that_does_not_convert_names_its_column_and_changes_nothing() {
    let mut batch = Batch::new();
    for (row, column) in [
        (Order { id: Some(u64::MAX), ..upsert() }, "id"),
        (Order { total: Some(u128::MAX), ..upsert() }, "total"),
        (Order { status: Some(Status::Shipped), ..upsert() }, "status"),
    ] {
        assert_eq!(batch.push(&row).unwrap_err().column(), Some(column));
    }
    batch.push(&upsert()).unwrap();
    assert_eq!(batch.rows().collect::<Vec<_>>(), [encoded(&upsert())]);
    assert!(serde_json::to_string(&Order { id: Some(u64::MAX), ..upsert() }).is_err());

    for (json, reason) in [
        (format!(r#"{{{BUYER}, "id": -1}}"#), "column `id`"),
        (format!(r#"{{{BUYER}, "status": "lost"}}"#), r#"column `status`: "lost" is no"#),
        (r#"{"buyer": {"address": "nowhere"}}"#.to_owned(), "column `buyer.address`"),
        ("{}".to_owned(), "column `buyer`: it is REQUIRED"),
    ] {
        let error = serde_json::from_str::<Order>(&json).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_delete_takes_the_key_and_the_required_columns_and_a_stored_row_reads_as_an_upsert() {
    let delete = Order::delete(RowDeletion { id: 7, buyer: buyer() });
    let json = format!(r#"{{"id": 7, {BUYER}, "_CHANGE_TYPE": "DELETE"}}"#);
    assert_eq!(encoded(&delete), from_ndjson(&json).unwrap());
    assert_eq!(serde_json::from_str::<Order>(&format!("{{{BUYER}}}")).unwrap(), upsert());
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event")]
enum Event {
    Placed(Box<Order>),
    Paid { amount: Numeric },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Envelope {
    sender: String,
    #[serde(flatten)]
    order: Order,
}

/// Reads the members of a row alone, in a tagged enum, flattened, and through a tree of values.
fn read_in_every_way(members: &str) -> [Result<Order, String>; 4] {
    let placed = |event| match event {
        Event::Placed(order) => *order,
        other => panic!("{other:?}"),
    };
    let alone = format!("{{{BUYER}, {members}}}");
    [
        serde_json::from_str(&alone),
        serde_json::from_str(&format!(r#"{{{BUYER}, {members}, "event": "Placed"}}"#)).map(placed),
        serde_json::from_str(&format!(r#"{{"sender": "s", {BUYER}, {members}}}"#))
            .map(|envelope: Envelope| envelope.order),
        serde_json::from_value(alone.parse().unwrap()),
    ]
    .map(|result| result.map_err(|error| error.to_string()))
}

#[test]
fn serde_takes_what_the_encoder_takes_wherever_the_row_stands() {
    let descriptor = load_alone(Order::DESCRIPTOR);
    for members in [
        r#""ID": "7", "price": "0.1234567890123456789012345", "weight": 1.5"#,
        r#""price": 12, "stay": "[2024-01-01, UNBOUNDED)", "extra": {"a":[1.5,null,"b"]}"#,
        r#""stay": {"END": "2024-01-01"}, "extra": "plain", "earlier": []"#,
        r#""stay": "[2024-01-02, 2024-01-01)""#,
        r#""extra": "{\"a\": 1}""#,
        r#""earlier": [null]"#,
        r#""unknown": 1"#,
        r#""id": 1, "Id": 2"#,
    ] {
        // The encoder writes fields in the order of their keys, so they are compared once decoded.
        let decoded = |bytes: Vec<u8>| DynamicMessage::decode(descriptor.clone(), &*bytes).unwrap();
        let expected = from_ndjson(&format!(r#"{{{BUYER}, {members}, "_CHANGE_TYPE": "UPSERT"}}"#))
            .ok()
            .map(decoded);
        for read in read_in_every_way(members) {
            assert_eq!(
                read.as_ref().ok().map(encoded).map(decoded),
                expected,
                "{members}: {read:?}"
            );
        }
    }

    let order = Order {
        price: Some("0.1".parse().unwrap()),
        extra: Some("[1]".parse().unwrap()),
        ..upsert()
    };
    let envelope = Envelope { sender: "s".into(), order: order.clone() };
    assert_eq!(
        serde_json::from_str::<Envelope>(&serde_json::to_string(&envelope).unwrap()).unwrap(),
        envelope
    );
    for event in [Event::Placed(order.into()), Event::Paid { amount: Numeric::MAX }] {
        assert_eq!(
            serde_json::from_str::<Event>(&serde_json::to_string(&event).unwrap()).unwrap(),
            event
        );
    }
}

#[test]
fn a_decimal_never_passes_through_a_float() {
    let [alone, others @ ..] = read_in_every_way(r#""price": 0.1234567890123456789012345"#);
    assert_eq!(alone.unwrap().price.unwrap().to_string(), "0.1234567890123456789012345");
    for read in others {
        assert!(read.unwrap_err().contains("column `price`: the number 0.12345678901234"));
    }
    assert!(serde_json::from_str::<Event>(r#"{"event": "Paid", "amount": 19.99}"#).is_err());
}

#[test]
fn a_described_message_has_its_descriptor_in_its_type() {
    fn descriptor_of<M: bqschema::row::Described>() -> &'static [u8] {
        M::DESCRIPTOR
    }
    assert_eq!(
        descriptor_of::<generated::prost_text::Every>(),
        generated::prost_text::Every::DESCRIPTOR
    );
}
