//! The set of types that could still hold all the values of a column.
//!
//! Each value can only take types out of the set. So the result does not depend on the order of
//! the rows, or on which thread has read which.

use std::ops::{BitAnd, BitOr};

use crate::ingest::{JsonColumns, Options};
use crate::schema::{Mode, Type};
use crate::value::Excess;
use crate::{BigNumeric, Date, DateTime, Json, Numeric, PicoTimestamp, Time, Timestamp};

/// Up to this many digits, a decimal comes back from a FLOAT64 as it was written.
const FLOAT_DIGITS: usize = 15;
/// No FLOAT64 needs more digits than this.
const MAX_FLOAT_DIGITS: usize = 17;
/// Beyond this, a FLOAT64 does not tell an integer from its neighbours.
const MAX_EXACT_INTEGER: u64 = 1 << 53;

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

    /// The column could have one of the types above, and not be an array.
    pub const SINGLE: Self = Self(1 << 20);
    /// It could be an array of one of them.
    pub const REPEATED: Self = Self(1 << 21);
    /// It could be one JSON column, whether its values are arrays or not.
    pub const WHOLE_JSON: Self = Self(1 << 22);
    /// It has had nothing but NULL and empty arrays.
    pub const NO_VALUE: Self = Self(1 << 23);

    pub const ALL: Self = Self(u32::MAX);
    pub const EMPTY_ARRAY: Self = Self::ALL.without(Self::SINGLE);
    /// Any scalar can be kept as the text that it is written as.
    const TEXT: Self = Self(Self::STRING.0 | Self::JSON.0);
    pub const BOOLEAN: Self = Self(Self::BOOL.0 | Self::TEXT.0);
    const DECIMAL: Self = Self(Self::NUMERIC.0 | Self::BIGNUMERIC.0);
    const TEMPORAL: Self = Self(
        Self::DATE.0 | Self::TIME.0 | Self::DATETIME.0 | Self::TIMESTAMP.0 | Self::PICO_TIMESTAMP.0,
    );

    /// The types, the most wanted first.
    const TYPES: [(Self, Type); 14] = [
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
    fn only_if(self, condition: bool) -> Self {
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

    /// The types that hold a number in JSON's grammar. Only those that are `remaining` are tried.
    #[inline(always)]
    pub fn for_number(text: &[u8], remaining: Self) -> Self {
        // Such a number has at most 9 digits after its point, which NUMERIC holds.
        const SHORT: usize = 11;
        let mut has_point = false;
        let mut has_exponent = false;
        for byte in text {
            has_point |= *byte == b'.';
            has_exponent |= *byte > b'9';
        }
        let is_short = text.len() <= if has_point { SHORT } else { FLOAT_DIGITS };
        if is_short && !has_exponent {
            return Self::TEXT | Self::FLOAT64 | Self::DECIMAL | Self::INT64.only_if(!has_point);
        }
        Self::for_long_number(text, remaining, !has_point && !has_exponent)
    }

    #[inline(never)]
    fn for_long_number(text: &[u8], remaining: Self, is_integer: bool) -> Self {
        let Ok(digits) = str::from_utf8(text) else { return Self::TEXT };
        if let Some(Ok(integer)) = is_integer.then(|| digits.parse::<i64>()) {
            let is_exact = integer.unsigned_abs() <= MAX_EXACT_INTEGER;
            return Self::TEXT | Self::INT64 | Self::DECIMAL | Self::FLOAT64.only_if(is_exact);
        }
        let is_float =
            !is_integer && remaining.contains(Self::FLOAT64) && survives_as_float(digits);
        let decimals =
            if remaining.contains(Self::NUMERIC) && Numeric::parse(text, Excess::Refuse).is_ok() {
                Self::DECIMAL
            } else {
                let fits = remaining.contains(Self::BIGNUMERIC)
                    && BigNumeric::parse(text, Excess::Refuse).is_ok();
                Self::BIGNUMERIC.only_if(fits)
            };
        Self::TEXT | decimals | Self::FLOAT64.only_if(is_float)
    }

    /// The types that hold a JSON string. Digits in quotes stay text, since they may be a code.
    #[inline(always)]
    pub fn for_string(text: &[u8], remaining: Self, dialect: &Options) -> Self {
        let holders = match text.first() {
            Some(b'0'..=b'9') if remaining.contains(Self::TEMPORAL) => {
                Self::for_temporal(text, dialect)
            }
            Some(b'{' | b'[' | ..=b' ') if remaining.contains(Self::JSON | Self::JSON_TEXT) => {
                return Self::for_possible_json(text, dialect);
            }
            _ => Self(0),
        };
        holders | Self::STRING | Self::JSON.only_if(dialect.json_columns != Some(JsonColumns::Text))
    }

    #[inline(never)]
    fn for_possible_json(text: &[u8], dialect: &Options) -> Self {
        let holds_json = str::from_utf8(text).is_ok_and(Json::is_held_by);
        Self::STRING
            | match dialect.json_columns {
                Some(JsonColumns::Text) => (Self::JSON_TEXT | Self::JSON).only_if(holds_json),
                Some(JsonColumns::Value) => Self::JSON,
                // A JSON column refuses such a string until it is told which of the two is meant.
                None => Self::JSON.only_if(!holds_json),
            }
    }

    /// A time without a zone is a DATETIME and never a TIMESTAMP, whose zone would be a guess.
    #[inline(never)]
    fn for_temporal(text: &[u8], dialect: &Options) -> Self {
        const DATE_LENGTH: usize = "2024-01-31".len();
        let excess = dialect.dialect().excess;
        // A looser spelling, such as 2024-1-5 or 12:30, is as likely a code or a score.
        let has_date =
            matches!(text, [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, b'0'..=b'9', ..]);
        let has_time = matches!(text, [_, _, b':', _, _, b':', _, _, ..]);
        if text.last().is_some_and(u8::is_ascii_whitespace) {
            return Self(0);
        }
        if !has_date {
            return Self::TIME.only_if(has_time && Time::parse(text, excess).is_ok());
        }
        if text.len() == DATE_LENGTH {
            return (Self::DATE | Self::DATETIME).only_if(Date::parse(text, excess).is_ok());
        }
        if !has_zone(&text[DATE_LENGTH + 1..]) {
            Self::DATETIME.only_if(DateTime::parse(text, excess).is_ok())
        } else if Timestamp::parse(text, excess).is_ok() {
            Self::TIMESTAMP | Self::PICO_TIMESTAMP
        } else {
            Self::PICO_TIMESTAMP.only_if(PicoTimestamp::parse(text, excess).is_ok())
        }
    }
}

/// `time` is what follows a date.
#[inline(always)]
fn has_zone(time: &[u8]) -> bool {
    time.iter().rev().any(|byte| !matches!(byte, b'0'..=b'9' | b':' | b'.'))
}

/// Whether the nearest FLOAT64 prints as the same number again.
fn survives_as_float(written: &str) -> bool {
    let Ok(float) = written.parse::<f64>() else { return false };
    let digit_count = significant_digits(written).count();
    if !float.is_finite() || digit_count > MAX_FLOAT_DIGITS {
        return false;
    }
    let prints_alike = |printed: &str| significant_digits(printed).eq(significant_digits(written));
    digit_count <= FLOAT_DIGITS && float.is_normal()
        || prints_alike(zmij::Buffer::new().format_finite(float))
        // C and Java print more digits than the fewest that would do.
        || prints_alike(&format!("{float:.*e}", digit_count.saturating_sub(1)))
}

fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let bytes = number.as_bytes();
    let mantissa = &bytes[..bytes.iter().position(|byte| *byte > b'9').unwrap_or(bytes.len())];
    let is_significant = |byte: &u8| *byte > b'0';
    let start = mantissa.iter().position(is_significant).unwrap_or(0);
    let end = mantissa.iter().rposition(is_significant).map_or(0, |last| last + 1);
    mantissa[start..end].iter().copied().filter(u8::is_ascii_digit)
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
