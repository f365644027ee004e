//! Reads decimals and civil times from either wire, and spells them as the REST API does.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use jiff::civil::{Date, DateTime, Time};
use prost_reflect::Value;

/// The cell for a value of a column of this type; none for a type that this module does not read.
pub fn cell(kind: &str, value: &Value) -> Option<Result<String, String>> {
    let text = match kind {
        "NUMERIC" => decimal(value, 9),
        "BIGNUMERIC" => decimal(value, 38),
        "TIME" => time(value).map(clock_text),
        "DATETIME" => {
            datetime(value).map(|both| format!("{}T{}", both.date(), clock_text(both.time())))
        }
        _ => return None,
    };
    Some(text.ok_or_else(|| format!("{value} is no {kind}")))
}

fn decimal(value: &Value, scale: i64) -> Option<String> {
    let decimal = match value {
        Value::Bytes(bytes) => BigDecimal::new(BigInt::from_signed_bytes_le(bytes), scale),
        Value::String(text) if !text.contains(['e', 'E']) => text.parse().ok()?,
        _ => return None,
    };
    let decimal = decimal.normalized();
    (decimal.fractional_digit_count() <= scale).then(|| decimal.to_plain_string())
}

fn time(value: &Value) -> Option<Time> {
    match value {
        Value::I64(packed) if packed >> 37 == 0 => unpack_time(*packed),
        Value::String(text) => text.parse().ok().filter(|time: &Time| time.nanosecond() == 0),
        _ => None,
    }
}

fn datetime(value: &Value) -> Option<DateTime> {
    match value {
        Value::I64(packed) => {
            let (year, month, day) = (packed >> 46, packed >> 42 & 15, packed >> 37 & 31);
            let date = Date::new(year.try_into().ok()?, month as i8, day as i8).ok()?;
            Some(date.to_datetime(unpack_time(*packed)?))
        }
        Value::String(text) => text.parse().ok().filter(|both: &DateTime| both.nanosecond() == 0),
        _ => None,
    }
}

fn unpack_time(packed: i64) -> Option<Time> {
    let (hour, minute, second) = (packed >> 32 & 31, packed >> 26 & 63, packed >> 20 & 63);
    Time::new(hour as i8, minute as i8, second as i8, (packed & 0xfffff) as i32 * 1000).ok()
}

/// No fraction, or exactly six digits.
pub fn clock_text(time: Time) -> String {
    if time.subsec_nanosecond() == 0 { time.to_string() } else { format!("{time:.6}") }
}
