//! Reads the rows back as BigQuery would: through their descriptor, and nothing else.

use bqschema::Batch;
use lms::Enrollments;
use prost_reflect::prost::Message;
use prost_reflect::prost_types::{DescriptorProto, FileDescriptorProto};
use prost_reflect::{DescriptorPool, DynamicMessage, Value};

#[test]
fn a_row_decodes_through_its_descriptor() -> Result<(), Box<dyn std::error::Error>> {
    let mut batch = Batch::new();
    batch.push(&lms::samples::enrollment(7)?)?;

    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_proto(FileDescriptorProto {
        name: Some("BqMessage.proto".into()),
        message_type: vec![DescriptorProto::decode(Enrollments::DESCRIPTOR)?],
        ..Default::default()
    })?;
    let descriptor = pool.get_message_by_name("Enrollments").unwrap();
    let row = DynamicMessage::decode(descriptor, batch.rows().next().unwrap())?;

    let get =
        |message: &DynamicMessage, name| message.get_field_by_name(name).unwrap().into_owned();
    assert_eq!(get(&row, "student_id"), Value::I64(7));
    assert!(!row.has_field_by_name("status"), "an unset column is left to its default");
    let payments = get(&row, "fee_payment");
    let payment = payments.as_list().unwrap()[0].as_message().unwrap();
    assert_eq!(get(payment, "amount"), Value::String("19.99".into()));
    assert_eq!(get(payment, "paid_at"), Value::I64(1_788_247_800_000_000));
    let progress = get(&row, "progress");
    assert!(progress.as_message().unwrap().has_field_by_name("lessons_done"), "zero is not NULL");
    Ok(())
}
