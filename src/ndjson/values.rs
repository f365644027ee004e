//! Reads the value of one column, and writes its field.

use super::object::Reading;
use super::plan::{Field, Kind};
use super::{JsonColumns, problems};
use crate::row::limit::{Limit, MaxLength};
use crate::row::{Error, Value};
use crate::schema::{Mode, RangeElement};
use crate::value::load::{Load, Token, load_bytes};
use crate::{
    BigNumeric, ChangeSequence, ChangeType, Date, DateTime, Geography, Interval, Json, Numeric,
    PicoTimestamp, Range, Time, Timestamp,
};

/// Where a value goes.
#[derive(Clone, Copy)]
struct Slot {
    number: u32,
    is_repeated: bool,
}

impl Reading<'_> {
    /// Gives false for an empty array. The cursor is at the value, which is not null.
    #[inline(always)]
    pub fn value(&mut self, field: &mut Field) -> Result<bool, Error> {
        let slot = Slot { number: field.number, is_repeated: field.mode == Mode::Repeated };
        match &mut field.kind {
            Kind::String(limit) => self.each(slot, |own| own.string(slot.number, *limit)),
            Kind::Int64 => self.typed(slot, Self::load::<i64>),
            Kind::Float64 => self.typed(slot, Self::float),
            Kind::Bool => self.typed(slot, Self::load::<bool>),
            Kind::Timestamp => self.typed(slot, Self::load::<Timestamp>),
            Kind::Record(object) => self.each(slot, |own| {
                if own.tokens.peek() != b'{' {
                    return Err(problems::found("an object", own.tokens.rest));
                }
                let open = own.out.open(slot.number, 1);
                own.object(object)?;
                own.out.close(open);
                Ok(())
            }),
            other => self.rarer_value(other, slot),
        }
    }

    /// Kept out of line, so that the loop over keys stays small.
    #[inline(never)]
    fn rarer_value(&mut self, kind: &Kind, slot: Slot) -> Result<bool, Error> {
        match *kind {
            Kind::Numeric(limit) => self.typed(slot, |own| own.limited::<Numeric>(limit)),
            Kind::BigNumeric(limit) => self.typed(slot, |own| own.limited::<BigNumeric>(limit)),
            Kind::Date => self.typed(slot, Self::load::<Date>),
            Kind::Time => self.typed(slot, Self::load::<Time>),
            Kind::DateTime => self.typed(slot, Self::load::<DateTime>),
            Kind::PicoTimestamp => self.typed(slot, Self::load::<PicoTimestamp>),
            Kind::Interval => self.typed(slot, Self::load::<Interval>),
            Kind::ChangeType => self.typed(slot, Self::load::<ChangeType>),
            Kind::ChangeSequence => self.typed(slot, Self::load::<ChangeSequence>),
            Kind::Range(RangeElement::Date) => self.typed(slot, Self::range::<Date>),
            Kind::Range(RangeElement::DateTime) => self.typed(slot, Self::range::<DateTime>),
            Kind::Range(RangeElement::Timestamp) => self.typed(slot, Self::range::<Timestamp>),
            Kind::Bytes(limit) => self.each(slot, |own| own.bytes(slot.number, limit)),
            Kind::Json => self.each(slot, |own| own.json(slot.number)),
            Kind::Geography => {
                self.each(slot, |own| own.checked_text(slot.number, Geography::check))
            }
            Kind::String(_)
            | Kind::Int64
            | Kind::Float64
            | Kind::Bool
            | Kind::Timestamp
            | Kind::Record(_) => {
                unreachable!("`value` reads these")
            }
        }
    }

    /// Calls `one` for the value, or for each element of an array.
    #[inline(always)]
    fn each(
        &mut self,
        slot: Slot,
        mut one: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        if !slot.is_repeated {
            return one(self).map(|()| true);
        }
        self.array(one)
    }

    #[inline(never)]
    fn array(
        &mut self,
        mut one: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        if self.tokens.peek() != b'[' {
            return Err(problems::found("an array, as the column is REPEATED", self.tokens.rest));
        }
        let mut count = 0;
        while self.tokens.has_element(count == 0)? {
            let element = if self.tokens.rest.starts_with(b"null") {
                Err(Error::new("an array cannot hold null"))
            } else {
                one(self)
            };
            element.map_err(|error| error.at_index(count))?;
            count += 1;
        }
        Ok(count > 0)
    }

    /// For a type that encodes itself, as it does in typed rows.
    #[inline(always)]
    fn typed<T: Value>(
        &mut self,
        slot: Slot,
        read: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<bool, Error> {
        if !(slot.is_repeated && T::is_packed(self.out.wire)) {
            return self.each(
                slot,
                #[inline(always)]
                |own| read(own).map(|value| value.encode_field(slot.number, own.out)),
            );
        }
        let (before, open) = (self.out.len(), self.out.open(slot.number, 1));
        let has_elements =
            self.array(|own| read(own).map(|value| value.encode_element(own.out)))?;
        if has_elements {
            self.out.close(open);
        } else {
            self.out.truncate(before);
        }
        Ok(has_elements)
    }

    /// Reads a scalar, and adds it to the message of any error.
    #[inline(always)]
    fn scalar<T>(
        &mut self,
        load: impl FnOnce(Token<'_>) -> Result<T, crate::value::Error>,
    ) -> Result<T, Error> {
        let start = self.tokens.rest;
        match self.tokens.scalar(load)? {
            Some(loaded) => loaded.map_err(|error| problems::value(error, start, self.options)),
            None => Err(problems::found("a single value", start)),
        }
    }

    #[inline(always)]
    fn load<T: Load>(&mut self) -> Result<T, Error> {
        let dialect = self.dialect;
        self.scalar(|token| T::load(token, dialect))
    }

    #[inline(always)]
    fn limited<T: Load>(&mut self, limit: Option<impl Limit<T>>) -> Result<T, Error> {
        let (start, value) = (self.tokens.rest, self.load()?);
        limit
            .map_or(Ok(()), |limit| limit.check(&value))
            .map_err(|error| problems::with_value(&error, start))?;
        Ok(value)
    }

    #[inline(always)]
    fn float(&mut self) -> Result<f64, Error> {
        let start = self.tokens.rest;
        self.load().or_else(|error| {
            self.tokens
                .non_finite(start)
                .and_then(|word| f64::load(word, self.dialect).ok())
                .ok_or(error)
        })
    }

    /// A number or a boolean is taken as it is written.
    #[inline(always)]
    fn string(&mut self, number: u32, limit: Option<MaxLength>) -> Result<(), Error> {
        let (start, out) = (self.tokens.rest, &mut *self.out);
        let written = self.tokens.scalar(
            #[inline(always)]
            |Token { text, .. }| {
                out.bytes_field(number, text);
                limit.map_or(Ok(()), |limit| limit.check_utf8(text))
            },
        );
        written?
            .ok_or_else(|| problems::found("a string", start))?
            .map_err(|error| problems::with_value(&error, start))
    }

    fn bytes(&mut self, number: u32, limit: Option<MaxLength>) -> Result<(), Error> {
        let (start, mut bytes) = (self.tokens.rest, std::mem::take(self.decoded));
        bytes.clear();
        self.scalar(|token| load_bytes(token, &mut bytes))?;
        limit
            .map_or(Ok(()), |limit| limit.check(&bytes))
            .map_err(|error| problems::with_value(&error, start))?;
        self.out.bytes_field(number, &bytes);
        *self.decoded = bytes;
        Ok(())
    }

    fn checked_text(
        &mut self,
        number: u32,
        check: fn(&str) -> Result<(), crate::value::Error>,
    ) -> Result<(), Error> {
        let (start, out) = (self.tokens.rest, &mut *self.out);
        if self.tokens.peek() != b'"' {
            return Err(problems::found("a string", start));
        }
        let written = self
            .tokens
            .string(|text| check(text).map(|()| out.bytes_field(number, text.as_bytes())))?;
        written.map_err(|error| problems::value(error, start, self.options))
    }

    fn json(&mut self, number: u32) -> Result<(), Error> {
        let start = self.tokens.rest;
        match (self.tokens.peek(), self.options.json_columns) {
            (b'"', Some(JsonColumns::Text)) => return self.checked_text(number, Json::check),
            (b'"', None) => {
                if self.tokens.string(|text| {
                    text.trim_start().starts_with(['{', '[']) && Json::check(text).is_ok()
                })? {
                    return Err(problems::json_in_a_string(start));
                }
                self.tokens.rest = start;
            }
            _ => {}
        }
        let text = self.tokens.any_value()?.as_bytes();
        Json::check_nesting(text).map_err(|error| problems::value(error, start, self.options))?;
        self.out.bytes_field(number, text);
        Ok(())
    }

    fn range<T: Load + Copy + Ord>(&mut self) -> Result<Range<T>, Error> {
        const BOUNDS: [&str; 2] = ["start", "end"];
        let (start, dialect) = (self.tokens.rest, self.dialect);
        if self.tokens.peek() != b'{' {
            let bound =
                |text: &str| T::load(Token { text: text.as_bytes(), is_quoted: true }, dialect);
            return self
                .scalar(|token| Range::parse_with(&String::from_utf8_lossy(token.text), bound));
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
                b'n' => self.tokens.null().map(|()| None),
                _ => self.load().map(Some),
            };
            bounds[index] = Some(bound.map_err(|error| error.within(BOUNDS[index]))?);
        }
        Range::new(bounds[0].flatten(), bounds[1].flatten())
            .map_err(|error| problems::value(error, start, self.options))
    }
}
