//! The set of types that could still hold all the values of a column.
//!
//! Each value can only take types out of the set. So the result does not depend on the order of
//! the rows, or on which thread has read which.

use std::ops::{BitAnd, BitOr};

use crate::schema::{Mode, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ingest) struct Candidates(u32);

impl Candidates {
    pub const BOOL: Self = Self(1);
    pub const INT64: Self = Self(1 << 1);
    pub const FLOAT64: Self = Self(1 << 2);
    pub const NUMERIC: Self = Self(1 << 3);
    pub const BIGNUMERIC: Self = Self(1 << 4);
    pub const DATE: Self = Self(1 << 5);
    pub const TIME: Self = Self(1 << 6);
    pub const DATETIME: Self = Self(1 << 7);
    pub const TIMESTAMP: Self = Self(1 << 8);
    pub const PICO_TIMESTAMP: Self = Self(1 << 9);
    /// Text that holds a JSON object or array, where that is how a JSON column is written.
    pub const JSON_TEXT: Self = Self(1 << 10);
    pub const STRING: Self = Self(1 << 11);
    pub const RECORD: Self = Self(1 << 12);
    pub const JSON: Self = Self(1 << 13);
    /// No text is taken for one of these three. Only a file that declares its types has them.
    pub const BYTES: Self = Self(1 << 14);
    pub const INTERVAL: Self = Self(1 << 15);
    pub const GEOGRAPHY: Self = Self(1 << 16);

    /// The column could have one of the types above, and not be an array.
    pub const SINGLE: Self = Self(1 << 20);
    /// It could be an array of one of them.
    pub const REPEATED: Self = Self(1 << 21);
    /// It could be one JSON column, whether its values are arrays or not.
    pub const WHOLE_JSON: Self = Self(1 << 22);
    /// It has had nothing but NULL and empty arrays.
    pub const NO_VALUE: Self = Self(1 << 23);

    /// Each of its numbers would be a whole one if a point separated thousands, as in `1.200`.
    pub const GROUPED_INTEGER: Self = Self(1 << 24);
    /// It has had no field such as `1,75`, which shows that its file has decimal commas.
    pub const NO_DECIMAL_COMMA: Self = Self(1 << 25);

    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    pub const EMPTY_ARRAY: Self = Self::ALL.without(Self::SINGLE);
    /// Any scalar can be kept as the text that it is written as.
    pub const TEXT: Self = Self(Self::STRING.0 | Self::JSON.0);
    pub const BOOLEAN: Self = Self(Self::BOOL.0 | Self::TEXT.0);
    pub const DECIMAL: Self = Self(Self::NUMERIC.0 | Self::BIGNUMERIC.0);
    pub const NUMBER: Self = Self(Self::INT64.0 | Self::FLOAT64.0 | Self::DECIMAL.0);
    pub const TEMPORAL: Self = Self(
        Self::DATE.0 | Self::TIME.0 | Self::DATETIME.0 | Self::TIMESTAMP.0 | Self::PICO_TIMESTAMP.0,
    );

    /// The types, the most wanted first.
    const TYPES: [(Self, Type); 17] = [
        (Self::BOOL, Type::Bool),
        (Self::INT64, Type::Int64),
        (Self::FLOAT64, Type::Float64),
        (Self::NUMERIC, Type::Numeric(None)),
        (Self::BIGNUMERIC, Type::BigNumeric(None)),
        (Self::DATE, Type::Date),
        (Self::TIME, Type::Time),
        (Self::DATETIME, Type::DateTime),
        (Self::TIMESTAMP, Type::Timestamp),
        (Self::PICO_TIMESTAMP, Type::PicoTimestamp),
        (Self::INTERVAL, Type::Interval),
        (Self::GEOGRAPHY, Type::Geography),
        (Self::BYTES, Type::Bytes(None)),
        (Self::JSON_TEXT, Type::Json),
        (Self::STRING, Type::String(None)),
        (Self::RECORD, Type::Record(Vec::new())),
        (Self::JSON, Type::Json),
    ];

    #[inline(always)]
    pub fn contains(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    #[inline(always)]
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    #[inline(always)]
    pub fn only_if(self, condition: bool) -> Self {
        Self(if condition { self.0 } else { 0 })
    }

    /// What is left of a column that has a value of these types, and no array.
    #[inline(always)]
    pub fn as_single_value(self) -> Self {
        self | Self::SINGLE | Self::WHOLE_JSON.only_if(self.contains(Self::JSON))
    }

    /// What is left of a column that has such a value in an array.
    #[inline(always)]
    pub fn as_element(self) -> Self {
        self | Self::REPEATED | Self::WHOLE_JSON
    }

    /// The best of them. A `RECORD` comes without its fields.
    pub fn choice(self) -> Option<(Type, Mode)> {
        let mode = if self.contains(Self::SINGLE) { Mode::Nullable } else { Mode::Repeated };
        let best = Self::TYPES.into_iter().find(|(candidate, _)| self.contains(*candidate));
        match best.filter(|_| self.contains(Self::SINGLE | Self::REPEATED)) {
            Some(_) if self.contains(Self::NO_VALUE) => Some((Type::String(None), mode)),
            Some((_, kind)) => Some((kind, mode)),
            None => self.contains(Self::WHOLE_JSON).then_some((Type::Json, Mode::Nullable)),
        }
    }
}

impl BitOr for Candidates {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Candidates {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
