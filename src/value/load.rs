//! What a JSON scalar means for each type, as `bq load` reads it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_PAD_INDIFFERENT, URL_SAFE_PAD_INDIFFERENT};

use super::digits::{Digits, Unfit};
use super::error::expected;
use super::{
    BigNumeric, Cause, ChangeSequence, ChangeType, Date, DateTime, EpochUnit, Excess, Interval,
    Numeric, PicoTimestamp, Time, Timestamp,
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
}

pub(crate) trait Load: Sized {
    fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause>;
}

impl Load for i64 {
    #[inline]
    fn load(token: Token<'_>, _: Dialect) -> Result<Self, Cause> {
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
    ($($type:ident),*) => {$(
        impl Load for $type {
            #[inline(always)]
            fn load(token: Token<'_>, dialect: Dialect) -> Result<Self, Cause> {
                Self::parse(token.text, dialect.excess)
            }
        }
    )*};
}
load_as_text!(Numeric, BigNumeric, Date, Time, DateTime, Interval, ChangeType);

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
            fn load(token: Token<'_>, Dialect { epoch, excess }: Dialect) -> Result<Self, Cause> {
                if token.is_quoted {
                    Self::parse_in(token.text, epoch, excess)
                } else {
                    Self::from_number(token.text, epoch, excess)
                }
            }
        }
    )*};
}
load_as_instant!(Timestamp, PicoTimestamp);
