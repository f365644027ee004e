//! What a JSON scalar, or a field of a CSV file, means for each type, as `bq load` reads it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};

use super::digits::{Digits, Unfit};
use super::error::expected;
use super::{
    BigNumeric, Cause, ChangeSequence, ChangeType, Date, DateOrder, DateTime, EpochUnit, Excess,
    Interval, Numeric, PicoTimestamp, Range, Time, Timestamp, YEAR_LAST,
};

/// A scalar's text, unescaped, and whether it stood in quotes.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub text: &'a [u8],
    pub is_quoted: bool,
}

/// The readings that the user has chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    /// Unless set, a number is seconds, and is refused where that gives an unlikely year.
    pub epoch: Option<EpochUnit>,
    pub excess: Excess,
    /// Unless set, a date with its year last is refused.
    pub date_order: Option<DateOrder>,
}

pub(crate) trait Load: Sized {
    fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause>;

    /// Whether a `text` that has been loaded is just what the text wire would write for its value.
    ///
    /// To copy such a text is several times faster than to print the value.
    #[cfg_attr(not(feature = "ndjson"), expect(dead_code, reason = "only files are copied from"))]
    #[inline(always)]
    fn is_wire_text(_text: &[u8]) -> bool {
        false
    }
}

/// Splits off the number that `text` starts with, if that is 1 to 18 digits and no leading zero.
///
/// Nearly all integers are written so, and they need none of the general reader's checks.
#[inline(always)]
pub(crate) fn plain_integer(text: &[u8]) -> Option<(i64, &[u8])> {
    const MAX_DIGITS: usize = 18;
    let mut number = 0_i64;
    let mut length = 0;
    while let Some(digit @ 0..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        number = number.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    let is_plain = length == 1 || (2..=MAX_DIGITS).contains(&length) && text[0] != b'0';
    is_plain.then(|| (number, &text[length..]))
}

impl Load for i64 {
    #[inline(always)]
    fn load(token: Token<'_>, _: Dialect) -> Result<Self, Cause> {
        match plain_integer(token.text) {
            Some((number, [])) => Ok(number),
            _ => any_integer(token),
        }
    }
}

#[inline(never)]
fn any_integer(token: Token<'_>) -> Result<i64, Cause> {
    const TOO_LARGE: Cause =
        expected!(OutOfRange, "an INT64 from -9223372036854775808 to 9223372036854775807");
    const MALFORMED: Cause =
        expected!(Malformed, "a whole number, with no thousands separators or units");
    match Digits::scan(token.text).ok_or(MALFORMED)?.to_i128(0, Excess::Refuse) {
        Ok(number) => number.try_into().map_err(|_| TOO_LARGE),
        Err(Unfit::TooLarge) => Err(TOO_LARGE),
        Err(Unfit::TooPrecise) => Err(expected!(Malformed, "a whole number")),
    }
}

impl Load for f64 {
    #[inline]
    fn load(token: Token<'_>, _: Dialect) -> Result<Self, Cause> {
        let number =
            str::from_utf8(token.text.trim_ascii()).ok().and_then(|text| text.parse::<Self>().ok());
        match number {
            Some(huge) if huge.is_infinite() && token.text.iter().any(u8::is_ascii_digit) => {
                Err(expected!(OutOfRange, "a FLOAT64 within ±1.8e308"))
            }
            Some(number) => Ok(number),
            None => Err(expected!(
                Malformed,
                "a number such as -1234.5, with a point and no thousands separators or units"
            )),
        }
    }
}

impl Load for bool {
    fn load(token: Token<'_>, _: Dialect) -> Result<Self, Cause> {
        if matches!(token.text, b"true" | b"false") {
            return Ok(token.text.len() == "true".len());
        }
        let is_among = |words: [&str; 5]| {
            words.iter().any(|word| token.text.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
        };
        match is_among(["true", "t", "yes", "y", "1"]) {
            false if !is_among(["false", "f", "no", "n", "0"]) => {
                Err(expected!(Malformed, "true or false"))
            }
            value => Ok(value),
        }
    }
}

/// Appends the bytes that base64 stands for, in either alphabet, padded or not, in lines or not.
pub(crate) fn load_bytes(token: Token<'_>, out: &mut Vec<u8>) -> Result<(), Cause> {
    const MALFORMED: Cause = expected!(Malformed, "BYTES as a base64 string");
    let start = out.len();
    if !token.is_quoted {
        return Err(MALFORMED);
    }
    if STANDARD_PAD_INDIFFERENT.decode_vec(token.text.trim_ascii_end(), out).is_ok() {
        return Ok(());
    }
    out.truncate(start);
    let joined: Vec<_> =
        token.text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
    let is_url_safe = joined.iter().any(|byte| b"-_".contains(byte));
    let engine = if is_url_safe { URL_SAFE_PAD_INDIFFERENT } else { STANDARD_PAD_INDIFFERENT };
    engine.decode_vec(joined, out).map_err(|_| MALFORMED)
}

macro_rules! load_as_text {
    ($($type:ident $(with $is_wire_text:ident)?),*) => {$(
        impl Load for $type {
            #[inline(always)]
            fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
                Self::parse(token.text, dialect.excess)
            }

            $(#[inline(always)]
            fn is_wire_text(text: &[u8]) -> bool {
                $is_wire_text(text)
            })?
        }
    )*};
}
load_as_text!(Numeric with is_short_decimal, BigNumeric with is_short_decimal, Time with is_full_time, Interval, ChangeType);

macro_rules! load_with_date {
    ($($type:ident $(with $is_wire_text:ident)?),*) => {$(
        impl Load for $type {
            #[inline(always)]
            fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
                Self::parse(token.text, dialect.excess)
                    .or_else(|cause| load_local_date(token.text, dialect, cause))
            }

            $(#[inline(always)]
            fn is_wire_text(text: &[u8]) -> bool {
                $is_wire_text(text)
            })?
        }
    )*};
}
load_with_date!(Date, DateTime with is_full_date_time);

/// A positive decimal with a point among its last three places, as amounts of money have.
#[inline(always)]
fn is_short_decimal(text: &[u8]) -> bool {
    let has_plain_start = matches!(text, [b'1'..=b'9', ..] | [b'0', b'.', ..]);
    has_plain_start
        && matches!(text, [.., b'.', b'1'..=b'9'] | [.., b'.', b'0'..=b'9', b'1'..=b'9'])
}

/// `HH:MM:SS`, with six digits after it unless those would be zeros. A leap second is carried over.
#[inline(always)]
fn is_full_time(text: &[u8]) -> bool {
    match text {
        [b'0'..=b'2', _, b':', _, _, b':', b'0'..=b'5', b'0'..=b'9', fraction @ ..] => {
            match fraction {
                [] => true,
                [b'.', _, _, _, _, _, b'0'..=b'9'] => fraction != b".000000",
                _ => false,
            }
        }
        _ => false,
    }
}

#[inline(always)]
fn is_full_date_time(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', time @ ..] if is_full_time(time))
}

/// Reads a text again if the `cause` of its refusal is a date order that the dialect settles.
#[cold]
fn load_local_date<T: Load>(text: &[u8], dialect: Dialect, cause: Cause) -> Result<T, Cause> {
    let order = dialect.date_order.filter(|_| cause == YEAR_LAST).ok_or(cause)?;
    let token = Token { text: &order.respell(text)?, is_quoted: true };
    T::load(token, Dialect { date_order: None, ..dialect })
}

/// The form `[start, end)`.
impl<T: Load + Copy + Ord> Load for Range<T> {
    fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
        let bound = |text: &str| T::load(Token { text: text.as_bytes(), is_quoted: true }, dialect);
        Self::parse_with(&String::from_utf8_lossy(token.text), bound)
    }
}

impl Load for ChangeSequence {
    fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
        if token.is_quoted {
            return Self::parse(token.text, dialect.excess);
        }
        Err(expected!(
            Ambiguous,
            "a string of hexadecimal digits: a bare number would be read as decimal"
        ))
    }
}

macro_rules! load_as_instant {
    ($($type:ident),*) => {$(
        impl Load for $type {
            #[inline(always)]
            fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
                let Dialect { epoch, excess, .. } = dialect;
                if token.is_quoted {
                    Self::parse_in(token.text, epoch, excess)
                        .or_else(|cause| load_local_date(token.text, dialect, cause))
                } else {
                    Self::from_number(token.text, epoch, excess)
                }
            }
        }
    )*};
}
load_as_instant!(Timestamp, PicoTimestamp);
