//! The file that `encode --out` writes: one serialised `AppendRowsRequest.ProtoData`.
//!
//! It has `writer_schema`, and then `rows` any number of times, which protobuf merges.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use prost::Message;
use prost::encoding::{WireType, decode_key, encode_key, encode_varint};

use super::output_file::{OutputFile, OutputKind};
use crate::diagnostic::Diagnostic;
use crate::layout::descriptor::Descriptor;
use crate::schema::is_classic_name;

const KIND: OutputKind = OutputKind { name: "encoded rows", is_content: starts_with_a_descriptor };

/// The fields of `ProtoData`, and of the `ProtoSchema` in it.
const WRITER_SCHEMA: u32 = 1;
const ROWS: u32 = 2;
const PROTO_DESCRIPTOR: u32 = 1;
/// More than the descriptor of the widest table takes.
const MAX_SCHEMA_BYTES: u64 = 128 << 20;

pub(super) struct Payload(OutputFile);

impl Payload {
    pub fn create(path: &Path, descriptor: &[u8]) -> Result<Self, Diagnostic> {
        KIND.check_replaceable(path)?;
        let mut payload = Self(OutputFile::create(path)?);
        let schema = [&field_header(PROTO_DESCRIPTOR, descriptor), descriptor].concat();
        payload.write_field(WRITER_SCHEMA, &schema)?;
        Ok(payload)
    }

    /// Adds a serialised `ProtoRows`. Gives false once the reader of a pipe has gone away.
    pub fn add_rows(&mut self, proto_rows: &[u8]) -> Result<bool, Diagnostic> {
        Ok(proto_rows.is_empty() || self.write_field(ROWS, proto_rows)?)
    }

    pub fn finish(self) -> Result<(), Diagnostic> {
        self.0.finish()
    }

    fn write_field(&mut self, number: u32, content: &[u8]) -> Result<bool, Diagnostic> {
        Ok(self.0.write(&field_header(number, content))? && self.0.write(content)?)
    }
}

/// The key and the length that go before `content`.
fn field_header(number: u32, content: &[u8]) -> Vec<u8> {
    let mut header = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut header);
    encode_varint(content.len() as u64, &mut header);
    header
}

/// The first byte alone shows nothing: the key of field 1 is also a line feed.
fn starts_with_a_descriptor(mut file: BufReader<File>) -> io::Result<bool> {
    #[derive(Message)]
    struct ProtoSchema {
        #[prost(message, optional, tag = "1")]
        proto_descriptor: Option<Descriptor>,
    }
    // A key takes one byte here, and a length at most ten.
    let mut start = Vec::new();
    file.by_ref().take(11).read_to_end(&mut start)?;
    let mut after_key = &start[..];
    if decode_key(&mut after_key).ok() != Some((WRITER_SCHEMA, WireType::LengthDelimited)) {
        return Ok(false);
    }
    let length = prost::decode_length_delimiter(after_key).unwrap_or(0) as u64;
    let mut field = after_key.to_vec();
    file.take(length.min(MAX_SCHEMA_BYTES)).read_to_end(&mut field)?;
    let schema = ProtoSchema::decode_length_delimited(&field[..]).ok();
    let descriptor = schema.and_then(|schema| schema.proto_descriptor);
    Ok(descriptor.is_some_and(|descriptor| is_classic_name(&descriptor.name)))
}
