//! Reads decimals and civil times from either wire, and spells them as the REST API does.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode};
use jiff::civil::{Date, DateTime, Time};
use prost_reflect::Value;

/// The cell for a value of a column of this type; none for a type that this module does not read.
pub fn cell(
    kind: &str,
    column: &serde_json::Value,
    value: &Value,
) -> Option<Result<String, String>> {
    let text = match kind {
        "NUMERIC" => decimal(value, 9).map(|number| stored_decimal(number, column)),
        "BIGNUMERIC" => decimal(value, 38).map(|number| stored_decimal(number, column)),
        "TIME" => time(value).map(clock_text),
        "DATETIME" => {
            datetime(value).map(|both| format!("{}T{}", both.date(), clock_text(both.time())))
        }
        _ => return None,
    };
    Some(text.ok_or_else(|| format!("{value} is no {kind}")))
}

fn decimal(value: &Value, scale: i64) -> Option<BigDecimal> {
    let decimal = match value {
        Value::Bytes(bytes) => BigDecimal::new(BigInt::from_signed_bytes_le(bytes), scale),
        Value::String(text) if !text.contains(['e', 'E']) => text.parse().ok()?,
        _ => return None,
    };
    let decimal = decimal.normalized();
    (decimal.fractional_digit_count() <= scale).then_some(decimal)
}

/// A column with a precision rounds to its scale.
fn stored_decimal(number: BigDecimal, column: &serde_json::Value) -> String {
    if column["precision"].is_null() {
        return number.to_plain_string();
    }
    let scale = column["scale"].to_string().trim_matches('"').parse().unwrap_or(0);
    let mode = match column["roundingMode"].as_str() {
        Some("ROUND_HALF_EVEN") => RoundingMode::HalfEven,
        _ => RoundingMode::HalfUp,
    };
    number.with_scale_round(scale, mode).normalized().to_plain_string()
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
