//! Gives a single value its column's type, exactly or not at all.

use super::as_text;
use super::cell::{Cell, MICROS_PER_DAY};
use crate::ingest::encoder::ValueEncoder;
use crate::ingest::infer::{MAX_EXACT_INTEGER, survives_as_float};
use crate::ingest::members::Member;
use crate::layout::ValueType;
use crate::row::limit::{Limit, MaxLength, Precision};
use crate::row::{Buffer, Error, ErrorKind, Value};
use crate::value::load::Token;
use crate::{BigNumeric, Numeric, Time, Timestamp, schema, value};

impl ValueEncoder {
    /// Encodes a value by way of its text, or says why the column cannot hold it.
    #[inline(never)]
    pub(super) fn convert(
        &mut self,
        member: &mut Member,
        cell: Cell<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        let cell = match (cell, member.value_type) {
            (Cell::Binary(bytes) | Cell::Geography(bytes), ValueType::Bytes { max_length }) => {
                return write_bytes(member, max_length, bytes, out);
            }
            (Cell::Uuid(bytes), ValueType::Bytes { max_length }) => {
                return write_bytes(member, max_length, bytes, out);
            }
            // Well-known binary starts with its byte order, which no text does.
            (Cell::Binary(bytes @ [0 | 1, ..]), ValueType::Geography) => Cell::Geography(bytes),
            // Hive and Impala do not mark their strings as such.
            (Cell::Binary(text) | Cell::Json(text), _) => {
                simdutf8::basic::from_utf8(text)
                    .map_err(|_| Error::new("the bytes are not UTF-8, so only BYTES holds them"))?;
                return self.text_element(member, Token { text, is_quoted: true }, out);
            }
            (Cell::Instant { since_1970, .. }, ValueType::DateTime) => {
                Cell::Instant { since_1970, is_zoned: false }
            }
            (Cell::List(_) | Cell::Struct(..), _) | (_, ValueType::Json | ValueType::Record) => {
                let mut json = Vec::new();
                as_text::write_json(cell, &mut json)?;
                return match cell {
                    Cell::List(_) | Cell::Struct(..) => self.json_element(member, &json, out),
                    _ => self.text_element(member, Token { text: &json, is_quoted: false }, out),
                };
            }
            _ => cell,
        };

        let mut text = Vec::new();
        let is_quoted = as_text::write_scalar(cell, &mut text)?;
        if member.value_type == ValueType::Float64 && !is_quoted {
            check_fits_float(&text)?;
        }
        // The text of a date can pass for base64.
        let is_quoted = is_quoted && !matches!(member.value_type, ValueType::Bytes { .. });
        self.text_element(member, Token { text: &text, is_quoted }, out)
    }
}

/// Writes a value that is of its column's type, and that the column holds. Gives none for any other.
#[inline(always)]
pub(super) fn write_as_it_is(member: &Member, cell: Cell<'_>, out: &mut Buffer) -> Option<()> {
    match (cell, member.value_type) {
        (Cell::Integer(number), ValueType::Int64) => member.write(&number, out),
        (Cell::Integer(number), ValueType::Float64)
            if number.unsigned_abs() <= MAX_EXACT_INTEGER =>
        {
            member.write(&(number as f64), out);
        }
        (Cell::Float(number), ValueType::Float64) => member.write(&number, out),
        (Cell::ShortFloat(number), ValueType::Float64) => member.write(&f64::from(number), out),
        (Cell::Bool(flag), ValueType::Bool) => member.write(&flag, out),
        (Cell::Decimal { units, scale }, ValueType::Numeric { precision }) => {
            write_decimal(
                member,
                &Numeric::new(units, scale.try_into().ok()?).ok()?,
                precision,
                out,
            )?;
        }
        (Cell::Decimal { units, scale }, ValueType::BigNumeric { precision }) => {
            write_decimal(
                member,
                &BigNumeric::new(units, scale.try_into().ok()?).ok()?,
                precision,
                out,
            )?;
        }
        (Cell::Date(days), ValueType::Date) => member.write(&as_text::date(days).ok()?, out),
        (Cell::Time(time), ValueType::Time) => {
            let micros =
                time.whole_micros().filter(|micros| (0..MICROS_PER_DAY).contains(micros))?;
            member.write(&Time::from_micros_of_day(micros), out);
        }
        (Cell::Instant { since_1970, .. }, kind) => {
            let instant = Timestamp::from_unix_micros(since_1970.whole_micros()?).ok()?;
            match kind {
                ValueType::Timestamp => member.write(&instant, out),
                ValueType::DateTime => member.write(&instant.to_utc(), out),
                // pandas has no type for dates, so it saves them as midnights.
                ValueType::Date if instant.unix_micros() % MICROS_PER_DAY == 0 => {
                    member.write(&instant.to_utc().date(), out)
                }
                _ => return None,
            }
        }
        _ => return None,
    }
    Some(())
}

#[inline(never)]
fn write_decimal<T: Value>(
    member: &Member,
    value: &T,
    precision: Option<schema::Precision>,
    out: &mut Buffer,
) -> Option<()>
where
    Precision: Limit<T>,
{
    if let Some(precision) = precision {
        Precision(precision.digits, precision.scale).check(value).ok()?;
    }
    member.write(value, out);
    Some(())
}

fn write_bytes(
    member: &Member,
    max_length: Option<u64>,
    bytes: &[u8],
    out: &mut Buffer,
) -> Result<(), Error> {
    if let Some(max_length) = max_length {
        MaxLength(max_length).check_bytes(bytes)?;
    }
    out.bytes_field(member.number, bytes);
    Ok(())
}

/// A file that declares a number to be exact must not have it changed.
fn check_fits_float(number: &[u8]) -> Result<(), Error> {
    let number = String::from_utf8_lossy(number);
    let Ok(float) = number.parse::<f64>() else { return Ok(()) };
    let is_unchanged = match number.contains('.') {
        true => survives_as_float(&number),
        false => format!("{float:.0}") == number,
    };
    if is_unchanged {
        return Ok(());
    }
    let reason = format!("expected a number that a FLOAT64 holds unchanged; found {number}");
    Err(Error::of_kind(ErrorKind::InvalidValue(value::ErrorKind::OutOfRange), reason))
}
