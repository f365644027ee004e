//! Runs the generated code.

mod domain;
mod names;
mod ndjson;
mod oracle;
mod protos;
mod rows;

use bqschema::{Batch, Row};
use prost::encoding::{bytes, string};
use prost_reflect::{DescriptorPool, MessageDescriptor};

/// Builds a descriptor as the service does: alone, in a proto2 file with no package.
fn load_alone(descriptor: &[u8]) -> MessageDescriptor {
    let mut file = Vec::new();
    string::encode(1, &"BqMessage.proto".to_owned(), &mut file);
    bytes::encode(4, &descriptor.to_vec(), &mut file);
    let mut pool = DescriptorPool::new();
    pool.decode_file_descriptor_proto(&file[..]).unwrap();
    let root = pool.all_messages().find(|message| message.parent_message().is_none());
    root.unwrap()
}

fn encoded(row: &impl Row) -> Vec<u8> {
    let mut batch = Batch::new();
    batch.push(row).unwrap();
    let bytes = batch.rows().next().unwrap().to_vec();
    bytes
}
