//! How a message's fields look in a typed row.

use super::{Field, Message, names};
use crate::schema::{Mode, RangeElement, Type};

/// How many values a field of a typed row holds: `T`, `Option<T>` or `Vec<T>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    One,
    Optional,
    Many,
}

impl Message<'_> {
    pub fn rust_field_names(&self) -> Vec<String> {
        names::rust_fields(
            &self.fields.iter().map(|field| field.column.name.as_str()).collect::<Vec<_>>(),
        )
    }
}

impl<'t> Field<'t> {
    /// A row must say whether it is an upsert or a delete: the two may not mix with plain rows.
    pub fn count(&self) -> Count {
        match self.column.mode {
            Mode::Repeated => Count::Many,
            _ if self.column.is_mandatory() || self.is_change_type() => Count::One,
            _ => Count::Optional,
        }
    }

    /// The message of a `RECORD`, which becomes a struct. That of a `RANGE` does not.
    pub fn record(&self) -> Option<&Message<'t>> {
        self.message.as_deref().filter(|_| matches!(self.column.kind, Type::Record(_)))
    }

    /// The type of one value. `@` stands where the path to this crate goes.
    pub fn rust_value_type(&self) -> &str {
        match &self.column.kind {
            _ if self.is_change_type() => "@ChangeType",
            _ if self.is_change_sequence() => "@ChangeSequence",
            Type::String(_) | Type::Foreign(_) => "String",
            Type::Bytes(_) => "Vec<u8>",
            Type::Int64 => "i64",
            Type::Float64 => "f64",
            Type::Bool => "bool",
            Type::Numeric(_) => "@Numeric",
            Type::BigNumeric(_) => "@BigNumeric",
            Type::Date => "@Date",
            Type::Time => "@Time",
            Type::DateTime => "@DateTime",
            Type::Timestamp => "@Timestamp",
            Type::PicoTimestamp => "@PicoTimestamp",
            Type::Json => "@Json",
            Type::Geography => "@Geography",
            Type::Interval => "@Interval",
            Type::Range(RangeElement::Date) => "@Range<@Date>",
            Type::Range(RangeElement::DateTime) => "@Range<@DateTime>",
            Type::Range(RangeElement::Timestamp) => "@Range<@Timestamp>",
            Type::Record(_) => self.message.as_ref().map_or("", |message| &message.name),
        }
    }
}
