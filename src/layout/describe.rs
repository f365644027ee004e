//! Encodes a message as a `DescriptorProto`, with the encoder that rows use.
//!
//! Each type is nested in its parent and named relatively, so the root stands alone.

use super::{Field, Message};
use crate::row::{Buffer, Record};

/// The number of the `column_name` option.
const COLUMN_NAME_EXTENSION: u32 = 454_943_157;

pub(super) fn descriptor(root: &Message<'_>) -> Vec<u8> {
    let mut out = Buffer::default();
    DescriptorProto(root).encode(&mut out);
    out.as_slice().to_vec()
}

struct DescriptorProto<'a>(&'a Message<'a>);

impl Record for DescriptorProto<'_> {
    fn encode(&self, out: &mut Buffer) {
        let Self(message) = self;
        out.bytes_field(1, message.name.as_bytes());
        message.fields.iter().for_each(|field| out.required(2, &FieldDescriptorProto(field)));
        message.nested().for_each(|nested| out.required(3, &DescriptorProto(nested)));
    }
}

struct FieldDescriptorProto<'a>(&'a Field<'a>);

impl Record for FieldDescriptorProto<'_> {
    fn encode(&self, out: &mut Buffer) {
        let Self(field) = self;
        out.bytes_field(1, field.name.as_bytes());
        out.required(3, &i64::from(field.number));
        out.required(4, &(field.label as i64));
        out.required(5, &(field.proto_type as i64));
        if let Some(nested) = &field.message {
            out.bytes_field(6, nested.name.as_bytes());
        }
        if field.is_packed() || field.column_name_option().is_some() {
            out.required(8, &FieldOptions(field));
        }
        if field.needs_json_name {
            out.bytes_field(10, field.name.as_bytes());
        }
    }
}

struct FieldOptions<'a>(&'a Field<'a>);

impl Record for FieldOptions<'_> {
    fn encode(&self, out: &mut Buffer) {
        let Self(field) = self;
        out.optional(2, &field.is_packed().then_some(true));
        if let Some(column) = field.column_name_option() {
            out.bytes_field(COLUMN_NAME_EXTENSION, column.as_bytes());
        }
    }
}
