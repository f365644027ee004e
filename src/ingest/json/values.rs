//! Reads the value of one column, and writes its field.

use super::object::RowReader;
use super::problems;
use super::tokens::Mark;
use crate::ingest::JsonColumns;
use crate::ingest::members::Member;
use crate::layout::ValueType;
use crate::row::limit::{Limit, MaxLength, Precision};
use crate::row::{Error, Value};
use crate::schema::{self, RangeElement};
use crate::value::load::{Load, Token, load_bytes};
use crate::{
    BigNumeric, ChangeSequence, ChangeType, Date, DateTime, Geography, Interval, Json, Numeric,
    PicoTimestamp, Range, Time, Timestamp,
};

/// The field that a value is written to.
#[derive(Clone, Copy)]
struct WireField {
    number: u32,
    is_repeated: bool,
}

/// Reads a value with one of the reader's methods, and encodes it as a typed row would.
macro_rules! typed {
    ($reader:ident, $field:ident, $read:ident $(::<$type:ty>)? ($($precision:expr)?)) => {
        $reader.typed(
            $field.number,
            $field.is_repeated,
            #[inline(always)]
            |reader| reader.$read$(::<$type>)?($($precision)?),
        )
    };
}

/// The same for the rarer types, whose code stays out of the loop over keys to keep that small.
macro_rules! typed_out_of_line {
    ($reader:ident, $($arguments:tt)*) => {
        $reader.out_of_line(|reader| typed!(reader, $($arguments)*))
    };
}

impl<'a> RowReader<'a> {
    /// Gives false for an empty array. The cursor is at the value, which is not null.
    #[inline(always)]
    pub fn value(&mut self, member: &mut Member, is_repeated: bool) -> Result<bool, Error> {
        let number = member.number;
        let field = WireField { number, is_repeated };
        match member.value_type {
            ValueType::String { max_length } => self.each(
                is_repeated,
                #[inline(always)]
                |reader| reader.string(number, max_length.map(MaxLength), &mut member.length_width),
            ),
            ValueType::Int64 => typed!(self, field, integer()),
            ValueType::Float64 => typed!(self, field, float()),
            ValueType::Bool => typed!(self, field, bool()),
            ValueType::Numeric { precision: None } if !is_repeated => {
                self.single::<Numeric>(member)
            }
            ValueType::Time if !is_repeated => self.single::<Time>(member),
            ValueType::DateTime if !is_repeated => self.single::<DateTime>(member),
            ValueType::Numeric { precision } => {
                typed_out_of_line!(self, field, decimal::<Numeric>(precision))
            }
            ValueType::BigNumeric { precision } => {
                typed_out_of_line!(self, field, decimal::<BigNumeric>(precision))
            }
            ValueType::Date => typed_out_of_line!(self, field, load::<Date>()),
            ValueType::Time => typed_out_of_line!(self, field, load::<Time>()),
            ValueType::DateTime => typed_out_of_line!(self, field, load::<DateTime>()),
            ValueType::Timestamp => typed_out_of_line!(self, field, load::<Timestamp>()),
            ValueType::PicoTimestamp => typed_out_of_line!(self, field, load::<PicoTimestamp>()),
            ValueType::Interval => typed_out_of_line!(self, field, load::<Interval>()),
            ValueType::ChangeType => typed_out_of_line!(self, field, load::<ChangeType>()),
            ValueType::ChangeSequence => typed_out_of_line!(self, field, load::<ChangeSequence>()),
            ValueType::Range(RangeElement::Date) => {
                typed_out_of_line!(self, field, range::<Date>())
            }
            ValueType::Range(RangeElement::DateTime) => {
                typed_out_of_line!(self, field, range::<DateTime>())
            }
            ValueType::Range(RangeElement::Timestamp) => {
                typed_out_of_line!(self, field, range::<Timestamp>())
            }
            ValueType::Bytes { max_length } => {
                self.each(is_repeated, |reader| reader.bytes(number, max_length.map(MaxLength)))
            }
            ValueType::Json => self.each(is_repeated, |reader| reader.json(number)),
            ValueType::Geography => {
                self.each(is_repeated, |reader| reader.checked_text(number, Geography::check))
            }
            ValueType::Record => {
                let record = member.record.as_deref_mut().expect("a RECORD has keys");
                self.each(
                    is_repeated,
                    #[inline(always)]
                    |reader| {
                        if reader.tokens.peek() != b'{' {
                            return Err(problems::found("an object", reader.tokens.rest()));
                        }
                        let open = reader.out.open(number, 1);
                        reader.object(record)?;
                        reader.out.close(open);
                        Ok(())
                    },
                )
            }
        }
    }

    #[inline(never)]
    fn out_of_line<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        read(self)
    }

    /// Calls `one` for the value, or for each element of an array.
    #[inline(always)]
    fn each(
        &mut self,
        is_repeated: bool,
        mut one: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        if is_repeated { self.array(one) } else { one(self).map(|()| true) }
    }

    #[inline(never)]
    fn array(
        &mut self,
        mut one: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        if self.tokens.peek() != b'[' {
            return Err(problems::found("an array, as the column is REPEATED", self.tokens.rest()));
        }
        let mut count = 0;
        while self.tokens.has_element(count == 0)? {
            let element = if self.tokens.pass(b"null") {
                Err(Error::new("an array cannot hold null"))
            } else {
                one(self)
            };
            element.map_err(|error| error.at_index(count))?;
            count += 1;
        }
        Ok(count > 0)
    }

    #[inline(always)]
    fn typed<T: Value>(
        &mut self,
        number: u32,
        is_repeated: bool,
        read: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<bool, Error> {
        if !is_repeated {
            read(self)?.encode_field(number, self.out);
            return Ok(true);
        }
        self.out_of_line(|reader| {
            if !T::is_packed(reader.out.wire) {
                return reader.array(|reader| {
                    read(reader).map(|value| value.encode_field(number, reader.out))
                });
            }
            let (before, open) = (reader.out.len(), reader.out.open(number, 1));
            let has_elements = reader
                .array(|reader| read(reader).map(|value| value.encode_element(reader.out)))?;
            if has_elements {
                reader.out.close(open);
            } else {
                reader.out.truncate(before);
            }
            Ok(has_elements)
        })
    }

    /// Adds the value that starts at `start` to the message of an error.
    #[cold]
    fn invalid(&self, error: crate::value::Cause, start: Mark<'a>) -> Error {
        problems::value(error, self.tokens.from(start))
    }

    #[inline(always)]
    fn within_limit(&self, check: Option<Result<(), Error>>, start: Mark<'a>) -> Result<(), Error> {
        check
            .unwrap_or(Ok(()))
            .map_err(|error| problems::with_value(&error, self.tokens.from(start)))
    }

    #[inline(never)]
    fn scalar<T>(
        &mut self,
        load: impl FnOnce(Token<'_>) -> Result<T, crate::value::Cause>,
    ) -> Result<T, Error> {
        let start = self.tokens.mark();
        match self.tokens.scalar(load)? {
            Some(loaded) => loaded.map_err(|error| self.invalid(error, start)),
            None => Err(problems::found("a single value", self.tokens.from(start))),
        }
    }

    /// Any spelling of a value, by way of jiter.
    #[inline(always)]
    fn any_form<T: Load>(&mut self) -> Result<T, Error> {
        let dialect = *self.dialect;
        self.scalar(|token| T::load(token, dialect))
    }

    #[inline(always)]
    fn load<T: Load>(&mut self) -> Result<T, Error> {
        let start = self.tokens.mark();
        match self.tokens.plain_string() {
            Some(token) => {
                T::load(token, *self.dialect).map_err(|error| self.invalid(error, start))
            }
            None => self.any_form(),
        }
    }

    /// For a type that the text wire can often take just as the row has written it.
    #[inline(never)]
    fn single<T: Load + Value>(&mut self, member: &Member) -> Result<bool, Error> {
        let start = self.tokens.mark();
        match self.tokens.plain_string() {
            Some(token) => {
                let value =
                    T::load(token, *self.dialect).map_err(|error| self.invalid(error, start))?;
                member.write_loaded(&value, token.text, self.out);
            }
            None => member.write(&self.any_form::<T>()?, self.out),
        }
        Ok(true)
    }

    #[inline(always)]
    fn decimal<T: Load>(&mut self, precision: Option<schema::Precision>) -> Result<T, Error>
    where
        Precision: Limit<T>,
    {
        let start = self.tokens.mark();
        let value = self.load()?;
        let limit = precision.map(|precision| Precision(precision.digits, precision.scale));
        self.within_limit(limit.map(|limit| limit.check(&value)), start)?;
        Ok(value)
    }

    #[inline(always)]
    fn integer(&mut self) -> Result<i64, Error> {
        self.tokens.integer().map_or_else(|| self.out_of_line(Self::load), Ok)
    }

    #[inline(always)]
    fn float(&mut self) -> Result<f64, Error> {
        let other = |reader: &mut Self| {
            reader
                .tokens
                .non_finite()
                .and_then(|word| f64::load(word, *reader.dialect).ok())
                .map_or_else(|| reader.load(), Ok)
        };
        self.tokens.float().map_or_else(|| self.out_of_line(other), Ok)
    }

    #[inline(always)]
    fn bool(&mut self) -> Result<bool, Error> {
        self.tokens.bool().map_or_else(|| self.any_form(), Ok)
    }

    #[inline(always)]
    fn string(
        &mut self,
        number: u32,
        limit: Option<MaxLength>,
        width: &mut usize,
    ) -> Result<(), Error> {
        let start = self.tokens.mark();
        let Some((block, length)) = self.tokens.plain_string_in_block() else {
            return self.other_string(number, limit, width);
        };
        self.out.block_field(number, block, length);
        self.within_limit(limit.map(|limit| limit.check_utf8(&block[..length])), start)
    }

    /// A number or a boolean is taken as it is written.
    #[inline(never)]
    fn other_string(
        &mut self,
        number: u32,
        limit: Option<MaxLength>,
        width: &mut usize,
    ) -> Result<(), Error> {
        let (start, open) = (self.tokens.mark(), self.out.open(number, *width));
        let content = self.out.len();
        if self.tokens.copy_string(self.out).is_none() {
            self.out.truncate(content);
            let written = self.tokens.scalar(|token| self.out.extend(token.text))?;
            written.ok_or_else(|| problems::found("a string", self.tokens.from(start)))?;
        }
        self.within_limit(
            limit.map(|limit| limit.check_utf8(&self.out.as_slice()[content..])),
            start,
        )?;
        *width = self.out.close(open);
        Ok(())
    }

    #[inline(never)]
    fn bytes(&mut self, number: u32, limit: Option<MaxLength>) -> Result<(), Error> {
        let (start, mut bytes) = (self.tokens.mark(), std::mem::take(self.decoded));
        bytes.clear();
        self.scalar(|token| load_bytes(token, &mut bytes))?;
        self.within_limit(limit.map(|limit| limit.check(&bytes)), start)?;
        self.out.bytes_field(number, &bytes);
        *self.decoded = bytes;
        Ok(())
    }

    #[inline(never)]
    fn checked_text(
        &mut self,
        number: u32,
        check: fn(&str) -> Result<(), crate::value::Cause>,
    ) -> Result<(), Error> {
        let (start, out) = (self.tokens.mark(), &mut *self.out);
        if self.tokens.peek() != b'"' {
            return Err(problems::found("a string", self.tokens.rest()));
        }
        let written = self
            .tokens
            .string(|text| check(text).map(|()| out.bytes_field(number, text.as_bytes())))?;
        written.map_err(|error| self.invalid(error, start))
    }

    #[inline(never)]
    fn json(&mut self, number: u32) -> Result<(), Error> {
        let start = self.tokens.mark();
        match (self.tokens.peek(), self.options.json_columns) {
            (b'"', Some(JsonColumns::Text)) => return self.checked_text(number, Json::check),
            (b'"', None) => {
                if self.tokens.string(Json::is_held_by)? {
                    return Err(problems::json_in_a_string(self.tokens.from(start)));
                }
                self.tokens.rewind(start);
            }
            _ => {}
        }
        let text = self.tokens.any_value()?.as_bytes();
        Json::check_nesting(text).map_err(|error| self.invalid(error, start))?;
        self.out.bytes_field(number, text);
        Ok(())
    }

    fn range<T: Load + Copy + Ord>(&mut self) -> Result<Range<T>, Error> {
        const BOUNDS: [&str; 2] = ["start", "end"];
        let start = self.tokens.mark();
        if self.tokens.peek() != b'{' {
            return self.any_form();
        }
        let look_up = |key: &str| {
            BOUNDS
                .iter()
                .position(|name| name.eq_ignore_ascii_case(key))
                .ok_or_else(|| Error::new("a RANGE has only `start` and `end`").within(key))
        };
        let mut bounds = [None; 2];
        while let Some(index) = self.tokens.key(bounds == [None; 2], look_up)?.transpose()? {
            let bound = match self.tokens.peek() {
                _ if bounds[index].is_some() => Err(Error::new("it is given twice")),
                b'n' if self.tokens.pass(b"null") => Ok(None),
                _ => self.load().map(Some),
            };
            bounds[index] = Some(bound.map_err(|error| error.within(BOUNDS[index]))?);
        }
        Range::checked(bounds[0].flatten(), bounds[1].flatten())
            .map_err(|error| self.invalid(error, start))
    }
}
