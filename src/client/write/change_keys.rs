//! Finds the primary key in an encoded upsert or delete.
//!
//! It reads the wire bytes by their descriptor, so it serves JSON, typed rows and prost alike.
//! Taking two keys for the same costs only a smaller request, so every doubt goes that way.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::fast::FixedState;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_types::field_descriptor_proto::Type as ProtoType;

use crate::layout::descriptor::{Descriptor, FieldDescriptor};
use crate::layout::{CHANGE_SEQUENCE_COLUMN, CHANGE_TYPE_COLUMN};
use crate::schema::{Column, Table, Type};
use crate::{BigNumeric, Date, DateTime, PicoTimestamp, Time};

/// Where the rows of one descriptor have their key.
#[derive(Clone, Debug)]
pub(in crate::client) struct ChangeKeys {
    /// Empty if the table's key is not known, or the rows lack a column of it.
    key_fields: Arc<[KeyField]>,
    sequence_field: Option<u32>,
}

/// What decides which other changes a change must not share a request with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowKey {
    /// It has a sequence number, by which BigQuery orders it.
    Sequenced,
    /// Rows with the same key have the same hash.
    Hash(u64),
    /// It could be the same as any other.
    Unknown,
}

#[derive(Debug)]
struct KeyField {
    number: u32,
    column: Column,
    proto_type: ProtoType,
    /// Whether a zero is left off the wire, as in proto3, so that absence too is a value.
    omits_zero: bool,
}

impl ChangeKeys {
    /// Whether rows of this descriptor are upserts and deletes.
    pub fn are_changes(descriptor: &Descriptor) -> bool {
        descriptor.field_of(CHANGE_TYPE_COLUMN).is_some()
    }

    pub fn new(descriptor: &Descriptor, table: &Table) -> Self {
        let key_field =
            |name: &String| Some(KeyField::new(descriptor.field_of(name)?, table.column(name)?));
        let key_fields: Option<Vec<_>> =
            table.properties().primary_key().iter().map(key_field).collect();
        Self {
            key_fields: key_fields.unwrap_or_default().into(),
            sequence_field: descriptor.field_of(CHANGE_SEQUENCE_COLUMN).map(|field| field.number),
        }
    }

    /// Whether a serialised row has a `_CHANGE_SEQUENCE_NUMBER`.
    pub fn is_sequenced(&self, row: &[u8]) -> bool {
        self.sequence_field.is_some_and(|number| find_field(row, number).is_some())
    }

    /// The key of one serialised row.
    pub(super) fn of(&self, row: &[u8]) -> RowKey {
        if self.is_sequenced(row) {
            return RowKey::Sequenced;
        }
        let mut hasher = FixedState::default().build_hasher();
        let is_known = !self.key_fields.is_empty()
            && self.key_fields.iter().all(|field| field.hash(row, &mut hasher).is_some());
        if is_known { RowKey::Hash(hasher.finish()) } else { RowKey::Unknown }
    }
}

impl KeyField {
    fn new(field: &FieldDescriptor, column: &Column) -> Self {
        Self {
            number: field.number,
            column: column.clone(),
            proto_type: field.r#type.try_into().unwrap_or(ProtoType::Message),
            omits_zero: field.default_value.is_some(),
        }
    }

    /// Hashes the field's value so that all spellings of one value agree. Gives none if it cannot.
    fn hash(&self, row: &[u8], hasher: &mut impl Hasher) -> Option<()> {
        let Some(bytes) = find_field(row, self.number) else {
            // Otherwise the column takes its default, which could be any value.
            return self.omits_zero.then(|| hasher.write_u8(0));
        };
        let text = str::from_utf8(bytes).ok().filter(|_| self.proto_type == ProtoType::String);
        let is_collated = self.column.collation.as_ref().is_some_and(|name| !name.is_empty());
        match (&self.column.kind, text) {
            (Type::String(_), Some(text)) if is_collated => {
                let letters = deunicode::deunicode(text).to_ascii_lowercase();
                letters
                    .bytes()
                    .filter(u8::is_ascii_alphanumeric)
                    .for_each(|byte| byte.hash(hasher));
            }
            (Type::String(_), _) => bytes.hash(hasher),
            (Type::Numeric(_) | Type::BigNumeric(_), _) => self.decimal(bytes, text)?.hash(hasher),
            (Type::Int64, Some(text)) => text.parse::<i64>().ok()?.hash(hasher),
            (Type::Date, Some(text)) => text.parse::<Date>().ok()?.hash(hasher),
            (Type::Time, Some(text)) => text.parse::<Time>().ok()?.hash(hasher),
            (Type::DateTime, Some(text)) => text.parse::<DateTime>().ok()?.hash(hasher),
            (Type::Timestamp | Type::PicoTimestamp, Some(text)) => {
                text.parse::<PicoTimestamp>().ok()?.hash(hasher);
            }
            (_, Some(_)) => return None,
            (_, None) => bytes.hash(hasher),
        }
        Some(())
    }

    /// A decimal as plain text. Gives none if BigQuery will round it, which can make it any neighbour.
    fn decimal(&self, bytes: &[u8], text: Option<&str>) -> Option<String> {
        let full_scale = if matches!(self.column.kind, Type::Numeric(_)) { 9 } else { 38 };
        let scale = self.column.kind.precision().map_or(full_scale, |precision| precision.scale);
        let plain = match text {
            Some(text) => text.parse::<BigNumeric>().ok()?.to_string(),
            None if self.proto_type == ProtoType::Bytes => {
                let scaled = from_twos_complement(bytes)?;
                format!("{scaled}e-{full_scale}").parse::<BigNumeric>().ok()?.to_string()
            }
            None => return None,
        };
        let places = plain.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        (places <= usize::from(scale)).then_some(plain)
    }
}

/// A little-endian integer of up to 32 bytes.
fn from_twos_complement(bytes: &[u8]) -> Option<ethnum::I256> {
    let is_negative = bytes.last()? & 0x80 != 0;
    let mut extended = [if is_negative { 0xff } else { 0 }; 32];
    extended.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(ethnum::I256::from_le_bytes(extended))
}

/// The bytes of a top-level field's value, without its key or length.
fn find_field(mut row: &[u8], wanted: u32) -> Option<&[u8]> {
    while !row.is_empty() {
        let (number, wire_type) = decode_key(&mut row).ok()?;
        let start = row;
        skip_field(wire_type, number, &mut row, DecodeContext::default()).ok()?;
        if number == wanted {
            let mut value = &start[..start.len() - row.len()];
            if wire_type == WireType::LengthDelimited {
                decode_varint(&mut value).ok()?;
            }
            return Some(value);
        }
    }
    None
}
