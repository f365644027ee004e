//! BigQuery's column types.

use std::fmt;
use std::ops::RangeInclusive;

use super::Column;

/// Every spelling of each type, the usual one first.
static SPELLINGS: [(&[&str], Type); 17] = [
    (&["STRING"], Type::String(None)),
    (&["INT64", "INTEGER", "INT", "SMALLINT", "BIGINT", "TINYINT", "BYTEINT"], Type::Int64),
    (&["FLOAT64", "FLOAT", "DOUBLE"], Type::Float64),
    (&["RECORD", "STRUCT"], Type::Record(Vec::new())),
    (&["BYTES"], Type::Bytes(None)),
    (&["BOOL", "BOOLEAN"], Type::Bool),
    (&["TIMESTAMP"], Type::Timestamp),
    (&["DATE"], Type::Date),
    (&["TIME"], Type::Time),
    (&["DATETIME"], Type::DateTime),
    (&["GEOGRAPHY"], Type::Geography),
    (&["NUMERIC", "DECIMAL"], Type::Numeric(None)),
    (&["BIGNUMERIC", "BIGDECIMAL"], Type::BigNumeric(None)),
    (&["INTERVAL"], Type::Interval),
    (&["JSON"], Type::Json),
    (&["RANGE"], Type::Range(RangeElement::Date)),
    (&["FOREIGN"], Type::Foreign(String::new())),
];

/// The type of a column, with its parameters. It displays in SQL's spelling, such as `STRING(10)`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
#[non_exhaustive]
pub enum RangeElement {
    /// `RANGE<DATE>`.
    Date,
    /// `RANGE<DATETIME>`.
    DateTime,
    /// `RANGE<TIMESTAMP>`.
    Timestamp,
}

impl RangeElement {
    pub(crate) fn of(kind: &Type) -> Option<Self> {
        match kind {
            Type::Date => Some(Self::Date),
            Type::DateTime => Some(Self::DateTime),
            Type::Timestamp => Some(Self::Timestamp),
            _ => None,
        }
    }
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
    /// The type of this name or alias, in any letter case. Its parameters are left to be filled in.
    pub(crate) fn named(word: &str) -> Option<&'static Self> {
        let word = word.trim();
        let spells = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        SPELLINGS.iter().find(|(names, _)| spells(names)).map(|(_, kind)| kind)
    }

    pub(super) fn usual_names() -> impl Iterator<Item = &'static str> {
        SPELLINGS.iter().map(|(names, _)| names[0])
    }

    /// The most digits after the point that a decimal can declare.
    pub(super) fn max_scale(&self) -> u8 {
        if matches!(self, Self::BigNumeric(_)) { 38 } else { 9 }
    }

    /// The digits in all that a decimal with this scale can declare.
    pub(super) fn precisions_for(&self, scale: u8) -> RangeInclusive<u8> {
        let max_whole_digits = if matches!(self, Self::BigNumeric(_)) { 38 } else { 29 };
        scale.max(1)..=scale.saturating_add(max_whole_digits)
    }

    /// Forgets a length or precision that no value could be checked against.
    #[cfg(feature = "client")]
    pub(super) fn drop_impossible_limit(&mut self) {
        let is_possible = self.precision().is_none_or(|Precision { digits, scale }| {
            scale <= self.max_scale() && self.precisions_for(scale).contains(&digits)
        });
        match self {
            Self::Numeric(precision) | Self::BigNumeric(precision) if !is_possible => {
                *precision = None;
            }
            Self::String(length @ Some(0)) | Self::Bytes(length @ Some(0)) => *length = None,
            _ => {}
        }
    }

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
