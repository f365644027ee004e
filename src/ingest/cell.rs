//! Encodes a value that comes as plain text: a field of a CSV file, or a string in a Parquet file.

use super::encoder::ValueEncoder;
use super::json::problems;
use super::members::Member;
use super::text;
use crate::layout::ValueType;
use crate::row::limit::{Limit, MaxLength, Precision};
use crate::row::{Buffer, Error, Value};
use crate::schema::{self, RangeElement};
use crate::value::Cause;
use crate::value::load::{Load, Token, load_bytes};
use crate::{
    BigNumeric, ChangeSequence, ChangeType, Date, DateTime, Geography, Interval, Json, Numeric,
    PicoTimestamp, Range, Time, Timestamp,
};

impl ValueEncoder {
    /// Encodes all of a column's value. Gives false for a JSON null or an empty array.
    ///
    /// The `text` is valid UTF-8. For an array or a `RECORD` it is JSON.
    #[inline(always)]
    pub fn text_value(
        &mut self,
        member: &mut Member,
        text: &[u8],
        out: &mut Buffer,
    ) -> Result<bool, Error> {
        if member.is_repeated || member.value_type == ValueType::Record {
            return self.json_value(member, text, out);
        }
        self.text_element(member, Token { text, is_quoted: true }, out).map(|()| true)
    }

    /// Encodes a value that is no array, or one element of an array.
    #[inline(always)]
    pub fn text_element(
        &mut self,
        member: &mut Member,
        token: Token<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        match member.value_type {
            ValueType::String { max_length } => string(member, max_length, token, out),
            ValueType::Int64 => {
                member.write(&self.load::<i64>(token)?, out);
                Ok(())
            }
            ValueType::Float64 => self.write::<f64>(member, token, out),
            ValueType::Bool => self.write::<bool>(member, token, out),
            ValueType::Numeric { precision } => {
                self.decimal::<Numeric>(member, precision, token, out)
            }
            ValueType::BigNumeric { precision } => {
                self.decimal::<BigNumeric>(member, precision, token, out)
            }
            ValueType::Date => self.write::<Date>(member, token, out),
            ValueType::Time => self.write::<Time>(member, token, out),
            ValueType::DateTime => self.write::<DateTime>(member, token, out),
            ValueType::Timestamp => self.write::<Timestamp>(member, self.as_instant(token), out),
            ValueType::PicoTimestamp => {
                self.write::<PicoTimestamp>(member, self.as_instant(token), out)
            }
            ValueType::Interval => self.write::<Interval>(member, token, out),
            ValueType::ChangeType => self.write::<ChangeType>(member, token, out),
            ValueType::ChangeSequence => self.write::<ChangeSequence>(member, token, out),
            ValueType::Bytes { max_length } => self.base64(member, max_length, token, out),
            ValueType::Json => checked_text(member, Json::check, token, out),
            ValueType::Geography => checked_text(member, Geography::check, token, out),
            ValueType::Record => self.json_element(member, token.text, out),
            ValueType::Range(_) if token.text.starts_with(b"{") => {
                self.json_element(member, token.text, out)
            }
            ValueType::Range(RangeElement::Date) => self.write::<Range<Date>>(member, token, out),
            ValueType::Range(RangeElement::DateTime) => {
                self.write::<Range<DateTime>>(member, token, out)
            }
            ValueType::Range(RangeElement::Timestamp) => {
                self.write::<Range<Timestamp>>(member, token, out)
            }
        }
    }

    /// Digits such as `20240517` could be a date. Once a unit is named, they are a count of it.
    #[inline(always)]
    fn as_instant<'t>(&self, token: Token<'t>) -> Token<'t> {
        let is_count = self.dialect.epoch.is_some() && token.text.iter().all(u8::is_ascii_digit);
        Token { is_quoted: token.is_quoted && !is_count, ..token }
    }

    #[inline(always)]
    fn load<T: Load>(&self, token: Token<'_>) -> Result<T, Error> {
        T::load(token, self.dialect).map_err(|cause| invalid(cause, token))
    }

    /// It stays out of the loop over fields, to keep that small.
    #[inline(never)]
    fn write<T: Load + Value>(
        &self,
        member: &Member,
        token: Token<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        member.write_loaded(&self.load::<T>(token)?, token.text, out);
        Ok(())
    }

    #[inline(never)]
    fn decimal<T: Load + Value>(
        &self,
        member: &Member,
        precision: Option<schema::Precision>,
        token: Token<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error>
    where
        Precision: Limit<T>,
    {
        let value = self.load(token)?;
        if let Some(precision) = precision {
            let limit = Precision(precision.digits, precision.scale);
            limit.check(&value).map_err(|error| with_value(&error, token))?;
        }
        member.write_loaded(&value, token.text, out);
        Ok(())
    }

    #[inline(never)]
    fn base64(
        &mut self,
        member: &Member,
        max_length: Option<u64>,
        token: Token<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        self.decoded.clear();
        load_bytes(token, &mut self.decoded).map_err(|cause| invalid(cause, token))?;
        if let Some(max_length) = max_length {
            MaxLength(max_length)
                .check(&self.decoded)
                .map_err(|error| with_value(&error, token))?;
        }
        member.write(&self.decoded, out);
        Ok(())
    }
}

#[inline(always)]
fn string(
    member: &Member,
    max_length: Option<u64>,
    token: Token<'_>,
    out: &mut Buffer,
) -> Result<(), Error> {
    if let Some(max_length) = max_length {
        MaxLength(max_length).check_utf8(token.text).map_err(|error| with_value(&error, token))?;
    }
    out.bytes_field(member.number, token.text);
    Ok(())
}

#[inline(never)]
fn checked_text(
    member: &Member,
    check: fn(&str) -> Result<(), Cause>,
    token: Token<'_>,
    out: &mut Buffer,
) -> Result<(), Error> {
    let text = simdutf8::basic::from_utf8(token.text).map_err(|_| text::not_utf_8())?;
    check(text).map_err(|cause| invalid(cause, token))?;
    out.bytes_field(member.number, token.text);
    Ok(())
}

#[cold]
fn invalid(cause: Cause, token: Token<'_>) -> Error {
    problems::value(cause, &as_json(token))
}

#[cold]
fn with_value(error: &Error, token: Token<'_>) -> Error {
    problems::with_value(error, &as_json(token))
}

/// The start of the value, so that a message shows it as it would in a JSON row.
fn as_json(token: Token<'_>) -> Vec<u8> {
    const ENOUGH_BYTES: usize = 200;
    let start = &token.text[..token.text.len().min(ENOUGH_BYTES)];
    match token.is_quoted {
        true => serde_json::Value::from(String::from_utf8_lossy(start)).to_string().into_bytes(),
        false => start.to_vec(),
    }
}
