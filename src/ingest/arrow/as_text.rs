//! Writes cells as text. A value whose type is not its column's is converted by way of that text,
//! so that it is judged by the same code as in any other format.

use std::io::Write;

use arrow_array::types::{Decimal256Type, DecimalType};
use arrow_buffer::i256;
use base64::Engine;

use super::cell::{Cell, MICROS_PER_DAY, Ticks};
use super::column::Struct;
use crate::row::{Error, ErrorKind};
use crate::{Date, Json, Time, Timestamp, value};

/// Whether a text stands in quotes in JSON.
pub(super) type IsQuoted = bool;

/// Appends a cell that is no list or struct. Bytes are written as base64.
///
/// Fails for a value that no column can hold.
pub(super) fn write_scalar(cell: Cell<'_>, out: &mut Vec<u8>) -> Result<IsQuoted, Error> {
    let decimal = |units, scale| {
        Decimal256Type::format_decimal(units, Decimal256Type::MAX_PRECISION + 1, scale)
    };
    let (text, is_quoted) = match cell {
        Cell::Null => ("null".to_owned(), false),
        Cell::Bool(flag) => (flag.to_string(), false),
        Cell::Integer(number) => (number.to_string(), false),
        Cell::Float(number) => (float(number), false),
        Cell::ShortFloat(number) => (float(number), false),
        Cell::Decimal { units, scale } => (decimal(i256::from_i128(units), scale), false),
        Cell::WideDecimal { units, scale } => (decimal(*units, scale), false),
        Cell::Text(text) | Cell::Json(text) => (String::from_utf8_lossy(text).into_owned(), true),
        Cell::Binary(bytes) => (base64::prelude::BASE64_STANDARD.encode(bytes), true),
        Cell::Uuid(bytes) => {
            ([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"), true)
        }
        Cell::Geography(bytes) => (hex(bytes), true),
        Cell::Date(days) => (date(days)?.to_string(), true),
        Cell::Time(time) => (time_of_day(time)?, true),
        Cell::Instant { since_1970, is_zoned } => (instant(since_1970, is_zoned)?, true),
        Cell::Interval { time: Ticks { micros: i64::MIN | i64::MAX, .. }, .. } => {
            return Err(out_of_range(format_args!("the duration is longer than 292,000 years")));
        }
        Cell::Interval { months, days, time } => (interval(months, days, time), true),
        Cell::Unsupported(name) => {
            return Err(Error::new(format_args!(
                "Arrow's type {name} cannot be read; cast it to another"
            )));
        }
        Cell::List(_) | Cell::Struct(..) => return write_json(cell, out).map(|()| false),
    };
    out.extend_from_slice(text.as_bytes());
    Ok(is_quoted)
}

/// Appends any cell as JSON. A value that no column can hold fails, and is described in its place.
pub(super) fn write_json(cell: Cell<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
    match cell {
        Cell::Struct(fields, row) => write_object(fields, row, out),
        Cell::List(elements) => {
            let mut outcome = Ok(());
            out.push(b'[');
            for (index, element) in elements.cells().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                outcome =
                    outcome.and(write_json(element, out).map_err(|error| error.at_index(index)));
            }
            out.push(b']');
            outcome
        }
        Cell::Json(text) if str::from_utf8(text).is_ok_and(|text| Json::check(text).is_ok()) => {
            out.extend_from_slice(text);
            Ok(())
        }
        scalar => {
            let mut text = Vec::new();
            let written = write_scalar(scalar, &mut text);
            match &written {
                Ok(false) => out.extend_from_slice(&text),
                Ok(true) => write_string(&String::from_utf8_lossy(&text), out),
                Err(error) => write_string(error.reason(), out),
            }
            written.map(drop)
        }
    }
}

fn write_object(fields: &Struct, row: usize, out: &mut Vec<u8>) -> Result<(), Error> {
    let mut outcome = Ok(());
    out.push(b'{');
    for (index, (name, column)) in fields.names().zip(&fields.columns).enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_string(name, out);
        out.push(b':');
        outcome =
            outcome.and(write_json(column.cell(row), out).map_err(|error| error.within(name)));
    }
    out.push(b'}');
    outcome
}

fn write_string(text: &str, out: &mut impl Write) {
    serde_json::to_writer(out, text).expect("memory takes any string");
}

/// A whole number has all its digits, since the fewest that identify it could be another integer.
fn float(stored: impl zmij::Float + Into<f64> + Copy) -> String {
    /// No integer or decimal type holds more.
    const LARGEST_EXACT: f64 = 1e39;
    let number: f64 = stored.into();
    match number {
        _ if number.is_nan() => "NaN".to_owned(),
        f64::INFINITY => "Infinity".to_owned(),
        f64::NEG_INFINITY => "-Infinity".to_owned(),
        _ if number.fract() == 0.0 && number.abs() < LARGEST_EXACT => format!("{number:.1}"),
        _ => zmij::Buffer::new().format_finite(stored).to_owned(),
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn out_of_range(what: std::fmt::Arguments<'_>) -> Error {
    Error::of_kind(ErrorKind::InvalidValue(value::ErrorKind::OutOfRange), what)
}

pub(super) fn date(days: i64) -> Result<Date, Error> {
    let date = days.try_into().ok().and_then(|days| Date::from_unix_days(days).ok());
    date.ok_or_else(|| {
        out_of_range(format_args!("day {days} since 1970 is outside the years 1 to 9999"))
    })
}

fn time_of_day(time: Ticks) -> Result<String, Error> {
    if !(0..MICROS_PER_DAY).contains(&time.micros) {
        return Err(out_of_range(format_args!(
            "{} µs since midnight is no time of day",
            time.micros
        )));
    }
    let (hour, minute, second, micros) = Time::from_micros_of_day(time.micros).parts();
    let fraction = match (micros, time.extra_nanos) {
        (0, 0) => String::new(),
        (micros, 0) => format!(".{micros:06}"),
        (micros, nanos) => format!(".{micros:06}{nanos:03}"),
    };
    Ok(format!("{hour:02}:{minute:02}:{second:02}{fraction}"))
}

fn instant(since_1970: Ticks, is_zoned: bool) -> Result<String, Error> {
    let micros = since_1970.micros;
    let Ok(instant) = Timestamp::from_unix_micros(micros) else {
        return Err(out_of_range(format_args!(
            "{micros} µs since 1970 is outside the years 1 to 9999"
        )));
    };
    let time = time_of_day(Ticks { micros: micros.rem_euclid(MICROS_PER_DAY), ..since_1970 })?;
    Ok(format!("{}T{time}{}", instant.to_utc().date(), if is_zoned { "Z" } else { "" }))
}

/// In the form of ISO 8601.
fn interval(months: i64, days: i64, time: Ticks) -> String {
    const NANOS_PER_SECOND: u128 = 1_000_000_000;
    let nanos = i128::from(time.micros) * 1000 + i128::from(time.extra_nanos);
    let sign = if nanos < 0 { "-" } else { "" };
    let (seconds, fraction) =
        (nanos.unsigned_abs() / NANOS_PER_SECOND, nanos.unsigned_abs() % NANOS_PER_SECOND);
    format!("P{months}M{days}DT{sign}{seconds}.{fraction:09}S")
}
