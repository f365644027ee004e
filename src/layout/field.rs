//! One column as a field of a message.

use std::borrow::Cow;

use super::{Label, Message, ProtoType};
use crate::Wire;
use crate::schema::{Column, Precision, RangeElement, Type};

/// The pseudo-column that makes a row an upsert or a delete.
pub const CHANGE_TYPE_COLUMN: &str = "_CHANGE_TYPE";
/// The pseudo-column that orders the changes to one key.
pub const CHANGE_SEQUENCE_COLUMN: &str = "_CHANGE_SEQUENCE_NUMBER";

/// Whether this is the name, in any letter case, of a pseudo-column of change data capture.
pub(crate) fn is_cdc_column(name: &str) -> bool {
    [CHANGE_TYPE_COLUMN, CHANGE_SEQUENCE_COLUMN].iter().any(|cdc| cdc.eq_ignore_ascii_case(name))
}

/// A column, or a pseudo-column of change data capture, with its place in a message.
#[derive(Debug)]
pub struct Field<'t> {
    /// The column that it fills.
    pub column: &'t Column,
    /// Its name in protobuf: the column's own, wherever protobuf allows that.
    pub name: Cow<'t, str>,
    /// Its field number.
    pub number: u32,
    /// What one of its values is.
    pub value_type: ValueType,
    /// How many values a row gives it.
    pub cardinality: Cardinality,
    /// The message of a `RECORD` or a `RANGE`.
    pub message: Option<Box<Message<'t>>>,
    /// It can be `optional` where the cardinality is `Required`, for the sake of some runtimes.
    pub(crate) label: Label,
    pub(crate) proto_type: ProtoType,
    /// Set where the default `json_name` would clash with another's.
    pub(crate) needs_json_name: bool,
}

/// How many values a row gives a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cardinality {
    /// Exactly one: the column is `REQUIRED` with no default, or is `_CHANGE_TYPE`.
    Required,
    /// One or none.
    Optional,
    /// Any number.
    Repeated,
}

/// What one value of a field is. Each variant is named after its type in [`value`](crate::value).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// Text.
    String {
        /// The most characters.
        max_length: Option<u64>,
    },
    /// Bytes.
    Bytes {
        /// The most bytes.
        max_length: Option<u64>,
    },
    /// An `i64`.
    Int64,
    /// An `f64`.
    Float64,
    /// A `bool`.
    Bool,
    /// A decimal with 9 places.
    Numeric {
        /// The digits that the column declares.
        precision: Option<Precision>,
    },
    /// A decimal with 38 places.
    BigNumeric {
        /// The digits that the column declares.
        precision: Option<Precision>,
    },
    /// A day.
    Date,
    /// A time of day.
    Time,
    /// A day and a time, in no time zone.
    DateTime,
    /// An instant, to the microsecond.
    Timestamp,
    /// An instant, to the picosecond.
    PicoTimestamp,
    /// JSON text.
    Json,
    /// WKT or GeoJSON.
    Geography,
    /// Months, days and a time.
    Interval,
    /// A start and an end.
    Range(RangeElement),
    /// The fields of [`Field::record`].
    Record,
    /// `UPSERT` or `DELETE`.
    ChangeType,
    /// Up to four numbers that order the changes to one key.
    ChangeSequence,
}

impl ValueType {
    pub(crate) fn of(kind: &Type) -> Self {
        match *kind {
            Type::String(max_length) => Self::String { max_length },
            // It cannot be written, and the REST API gives it as text.
            Type::Foreign(_) => Self::String { max_length: None },
            Type::Bytes(max_length) => Self::Bytes { max_length },
            Type::Int64 => Self::Int64,
            Type::Float64 => Self::Float64,
            Type::Bool => Self::Bool,
            Type::Numeric(precision) => Self::Numeric { precision },
            Type::BigNumeric(precision) => Self::BigNumeric { precision },
            Type::Date => Self::Date,
            Type::Time => Self::Time,
            Type::DateTime => Self::DateTime,
            Type::Timestamp => Self::Timestamp,
            Type::PicoTimestamp => Self::PicoTimestamp,
            Type::Json => Self::Json,
            Type::Geography => Self::Geography,
            Type::Interval => Self::Interval,
            Type::Range(element) => Self::Range(element),
            Type::Record(_) => Self::Record,
        }
    }

    /// Whether it is that of one of the two pseudo-columns of change data capture.
    pub fn is_cdc(self) -> bool {
        matches!(self, Self::ChangeType | Self::ChangeSequence)
    }

    pub(super) fn proto_type(self, wire: Wire) -> ProtoType {
        let is_packed = wire == Wire::Packed;
        match self {
            Self::Int64 | Self::Timestamp => ProtoType::Int64,
            Self::Time | Self::DateTime if is_packed => ProtoType::Int64,
            Self::Bytes { .. } => ProtoType::Bytes,
            Self::Numeric { .. } | Self::BigNumeric { .. } if is_packed => ProtoType::Bytes,
            Self::Float64 => ProtoType::Double,
            Self::Bool => ProtoType::Bool,
            Self::Date => ProtoType::Int32,
            Self::Record | Self::Range(_) => ProtoType::Message,
            Self::Time
            | Self::DateTime
            | Self::Numeric { .. }
            | Self::BigNumeric { .. }
            | Self::String { .. }
            | Self::PicoTimestamp
            | Self::Json
            | Self::Geography
            | Self::Interval
            | Self::ChangeType
            | Self::ChangeSequence => ProtoType::String,
        }
    }
}

impl<'t> Field<'t> {
    /// The message of a `RECORD`; none for a `RANGE` or any other type.
    pub fn record(&self) -> Option<&Message<'t>> {
        self.message.as_deref().filter(|_| self.value_type == ValueType::Record)
    }

    /// The value of the `column_name` option, where the field could not take the column's name.
    pub fn column_name_option(&self) -> Option<&str> {
        (self.name != self.column.name).then_some(&self.column.name)
    }

    /// Its type as a `.proto` file spells it.
    pub fn proto_type_name(&self) -> &str {
        self.message.as_ref().map_or(self.proto_type.name(), |message| &message.name)
    }

    /// Whether it is an array whose elements share one length-delimited field.
    pub fn is_packed(&self) -> bool {
        let is_delimited =
            matches!(self.proto_type, ProtoType::String | ProtoType::Bytes | ProtoType::Message);
        self.cardinality == Cardinality::Repeated && !is_delimited
    }
}
