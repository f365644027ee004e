//! Which types hold a value that is written as text.

use jiter::Jiter;

use super::Candidates;
use crate::ingest::{JsonColumns, Options};
use crate::value::Excess;
use crate::value::spelling::with_decimal_point;
use crate::{BigNumeric, Date, DateTime, Json, Numeric, PicoTimestamp, Time, Timestamp};

/// Up to this many digits, a decimal comes back from a FLOAT64 as it was written.
const FLOAT_DIGITS: usize = 15;
/// No FLOAT64 needs more digits than this.
const MAX_FLOAT_DIGITS: usize = 17;
/// Beyond this, a FLOAT64 does not tell an integer from its neighbours.
pub(in crate::ingest) const MAX_EXACT_INTEGER: u64 = 1 << 53;
const NON_FINITE_WORDS: [&str; 5] = ["NaN", "inf", "-inf", "Infinity", "-Infinity"];

impl Candidates {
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
            _ => Self::NONE,
        };
        holders | Self::STRING | Self::JSON.only_if(dialect.json_columns != Some(JsonColumns::Text))
    }

    /// The types that hold a field of a CSV file. `007` and `+3` stay text, since they may be codes.
    #[inline(always)]
    pub fn for_field(text: &[u8], remaining: Self, decimal_comma: bool, dialect: &Options) -> Self {
        if remaining.contains(Self::NUMBER) {
            let mut with_point = Vec::new();
            let number = match decimal_comma {
                true => with_decimal_point(text, &mut with_point).ok().map(|()| &with_point[..]),
                false => Some(text),
            };
            if let Some(number) = number.filter(|text| is_json_number(text) && !is_code(text)) {
                return Self::for_number(number, remaining).without(Self::JSON);
            }
        }
        let is_any_of =
            |words: &[&str]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text));
        let holders = match text.first() {
            Some(b'0'..=b'9') if remaining.contains(Self::TEMPORAL) => {
                Self::for_temporal(text, dialect)
            }
            Some(b'{' | b'[') if remaining.contains(Self::JSON_TEXT) => {
                Self::JSON_TEXT.only_if(str::from_utf8(text).is_ok_and(Json::is_held_by))
            }
            // As psql writes them.
            _ if matches!(text, b"t" | b"f") => Self::BOOL,
            _ if remaining.contains(Self::BOOL) && is_any_of(&["true", "false"]) => Self::BOOL,
            _ if remaining.contains(Self::FLOAT64) => {
                Self::FLOAT64.only_if(is_any_of(&NON_FINITE_WORDS))
            }
            _ => Self::NONE,
        };
        holders | Self::STRING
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
        let respelled = dialect.date_order.and_then(|order| order.respell(text).ok());
        let text = respelled.as_deref().unwrap_or(text);
        // A looser spelling, such as 2024-1-5 or 12:30, is as likely a code or a score.
        let has_date =
            matches!(text, [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, b'0'..=b'9', ..]);
        let has_time = matches!(text, [_, _, b':', _, _, b':', _, _, ..]);
        if text.last().is_some_and(u8::is_ascii_whitespace) {
            return Self::NONE;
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

#[inline(always)]
fn is_json_number(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
        && Jiter::new(text).next_number_bytes().is_ok_and(|number| number.len() == text.len())
}

/// Whether a number is like `12E3`. Programs write a point or a sign with an exponent.
#[inline(always)]
fn is_code(number: &[u8]) -> bool {
    number.iter().all(u8::is_ascii_alphanumeric) && !number.iter().all(u8::is_ascii_digit)
}

/// `time` is what follows a date.
#[inline(always)]
fn has_zone(time: &[u8]) -> bool {
    time.iter().rev().any(|byte| !matches!(byte, b'0'..=b'9' | b':' | b'.'))
}

/// Whether the nearest FLOAT64 prints as the same number again.
pub(in crate::ingest) fn survives_as_float(written: &str) -> bool {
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
