//! BigQuery's column types.

use std::fmt;

use super::Column;

/// The type of a column, with its parameters. It displays in SQL's spelling, such as `STRING(10)`.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `STRING`, with its most characters.
    String(Option<u64>),
    /// `BYTES`, with its most bytes.
    Bytes(Option<u64>),
    /// `INT64`, also spelled `INTEGER`.
    Int64,
    /// `FLOAT64`, also spelled `FLOAT`.
    Float64,
    /// `BOOL`, also spelled `BOOLEAN`.
    Bool,
    /// `NUMERIC`.
    Numeric(Option<Precision>),
    /// `BIGNUMERIC`.
    BigNumeric(Option<Precision>),
    /// `DATE`.
    Date,
    /// `TIME`.
    Time,
    /// `DATETIME`.
    DateTime,
    /// `TIMESTAMP`.
    Timestamp,
    /// `TIMESTAMP` with a `timestampPrecision` of 12.
    PicoTimestamp,
    /// `JSON`.
    Json,
    /// `GEOGRAPHY`.
    Geography,
    /// `INTERVAL`.
    Interval,
    /// `RANGE`.
    Range(RangeElement),
    /// `RECORD`, also spelled `STRUCT`. It has at least one column.
    Record(Vec<Column>),
    /// `FOREIGN`, with its definition. The Write API cannot write it.
    Foreign(String),
}

/// The declared digits of a `NUMERIC` or `BIGNUMERIC` column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    /// Digits in all.
    pub digits: u8,
    /// Digits after the point.
    pub scale: u8,
}

/// The type of a `RANGE`'s bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeElement {
    /// `RANGE<DATE>`.
    Date,
    /// `RANGE<DATETIME>`.
    DateTime,
    /// `RANGE<TIMESTAMP>`.
    Timestamp,
}

impl From<RangeElement> for Type {
    fn from(element: RangeElement) -> Self {
        match element {
            RangeElement::Date => Self::Date,
            RangeElement::DateTime => Self::DateTime,
            RangeElement::Timestamp => Self::Timestamp,
        }
    }
}

impl Type {
    /// The name without a length or precision, which only limit values of one and the same type.
    pub fn name(&self) -> &'static str {
        match self {
            Self::String(_) => "STRING",
            Self::Bytes(_) => "BYTES",
            Self::Int64 => "INT64",
            Self::Float64 => "FLOAT64",
            Self::Bool => "BOOL",
            Self::Numeric(_) => "NUMERIC",
            Self::BigNumeric(_) => "BIGNUMERIC",
            Self::Date => "DATE",
            Self::Time => "TIME",
            Self::DateTime => "DATETIME",
            Self::Timestamp => "TIMESTAMP",
            Self::PicoTimestamp => "TIMESTAMP(12)",
            Self::Json => "JSON",
            Self::Geography => "GEOGRAPHY",
            Self::Interval => "INTERVAL",
            Self::Range(RangeElement::Date) => "RANGE<DATE>",
            Self::Range(RangeElement::DateTime) => "RANGE<DATETIME>",
            Self::Range(RangeElement::Timestamp) => "RANGE<TIMESTAMP>",
            Self::Record(_) => "RECORD",
            Self::Foreign(_) => "FOREIGN",
        }
    }

    /// The `maxLength` of a `STRING` or `BYTES`.
    pub fn max_length(&self) -> Option<u64> {
        match self {
            Self::String(length) | Self::Bytes(length) => *length,
            _ => None,
        }
    }

    /// The `precision` and `scale` of a `NUMERIC` or `BIGNUMERIC`.
    pub fn precision(&self) -> Option<Precision> {
        match self {
            Self::Numeric(precision) | Self::BigNumeric(precision) => *precision,
            _ => None,
        }
    }

    /// The columns of a `RECORD`; none for any other type.
    pub fn columns(&self) -> &[Column] {
        match self {
            Self::Record(columns) => columns,
            _ => &[],
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match (self.max_length(), self.precision()) {
            (Some(length), _) => write!(f, "({length})"),
            (_, Some(Precision { digits, scale })) => write!(f, "({digits}, {scale})"),
            _ => Ok(()),
        }
    }
}
