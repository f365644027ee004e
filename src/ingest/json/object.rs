//! Reads objects: matches keys to columns, and sees that none is missing or given twice.

use super::problems;
use super::tokens::Tokens;
use crate::ingest::Options;
use crate::ingest::encoder::ValueEncoder;
use crate::ingest::members::{Member, Object, given_twice};
use crate::row::{Buffer, Error};
use crate::value::load::Dialect;

/// One row on its way from text to the wire.
pub(super) struct RowReader<'a> {
    pub tokens: Tokens<'a>,
    pub out: &'a mut Buffer,
    /// Space for base64's bytes, and for a key in lower case.
    pub decoded: &'a mut Vec<u8>,
    pub options: &'a Options,
    pub dialect: &'a Dialect,
}

impl ValueEncoder {
    /// Encodes the object in the first `length` bytes of `text`, which a line feed follows if anything does.
    #[inline(always)]
    pub(super) fn json_row(
        &mut self,
        root: &mut Object,
        text: &[u8],
        length: usize,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        let mut reader = self.reader(text, length, out);
        reader.tokens.start_row()?;
        reader.members(root)?;
        reader.tokens.end_row()
    }

    /// Encodes the JSON `text` of one column. Gives false for null and for an empty array.
    #[inline(never)]
    pub(in crate::ingest) fn json_value(
        &mut self,
        member: &mut Member,
        text: &[u8],
        out: &mut Buffer,
    ) -> Result<bool, Error> {
        let mut reader = self.reader(text, text.len(), out);
        let has_value = reader.nullable_value(member)?;
        reader.end_value().map(|()| has_value)
    }

    /// Encodes the JSON `text` of a value that is no array of the column's type, or of one element.
    #[inline(never)]
    pub(in crate::ingest) fn json_element(
        &mut self,
        member: &mut Member,
        text: &[u8],
        out: &mut Buffer,
    ) -> Result<(), Error> {
        let mut reader = self.reader(text.trim_ascii(), text.trim_ascii().len(), out);
        reader.value(member, false)?;
        reader.end_value()
    }

    #[inline(always)]
    fn reader<'a>(
        &'a mut self,
        text: &'a [u8],
        length: usize,
        out: &'a mut Buffer,
    ) -> RowReader<'a> {
        RowReader {
            tokens: Tokens::new(text, length, &mut self.unescaped),
            out,
            decoded: &mut self.decoded,
            options: &self.options,
            dialect: &self.dialect,
        }
    }
}

impl RowReader<'_> {
    fn end_value(&self) -> Result<(), Error> {
        match self.tokens.rest().trim_ascii() {
            [] => Ok(()),
            more => Err(problems::found("nothing after the JSON value", more)),
        }
    }

    /// Gives false for null and for an empty array.
    #[inline(always)]
    fn nullable_value(&mut self, member: &mut Member) -> Result<bool, Error> {
        if self.tokens.peek() == b'n' && self.tokens.pass(b"null") {
            return member.check_null().map(|()| false);
        }
        self.value(member, member.is_repeated)
    }

    /// The cursor is at the `{`.
    #[inline(never)]
    pub fn object(&mut self, object: &mut Object) -> Result<(), Error> {
        self.members(object)
    }

    #[inline(always)]
    fn members(&mut self, object: &mut Object) -> Result<(), Error> {
        object.current_object += 1;
        // The byte that comes before the next key.
        let mut opener = b'{';
        // Keys usually come in the order of the columns, so the next column's is tried first.
        let mut expected = 0;
        let mut mandatory_left = object.mandatory_count;
        loop {
            let expected_member = object.members.get(expected);
            let index = if expected_member
                .is_some_and(|member| self.tokens.pass_key(opener, &member.key))
            {
                expected
            } else if opener == b',' && self.tokens.pass(b"}") {
                break;
            } else if let Some(index) =
                self.tokens.pass_known_key(opener, |key, text| object.names.find_plain(key, text))
            {
                index
            } else if let Some(index) = self.other_key(object, opener == b'{')? {
                index
            } else {
                break;
            };
            let member = &mut object.members[index];
            if member.last_seen_in == object.current_object {
                return Err(given_twice(&member.name));
            }
            member.last_seen_in = object.current_object;
            let has_value = self.nullable_value(member);
            member.was_empty = !has_value.map_err(|error| error.within(&member.name))?;
            mandatory_left -= usize::from(member.is_mandatory);
            opener = b',';
            expected = index + 1;
        }
        if mandatory_left == 0 { Ok(()) } else { Err(object.missing_member()) }
    }

    /// The member of the next key that is a column; none at the object's end.
    #[inline(never)]
    fn other_key(
        &mut self,
        object: &mut Object,
        mut is_first: bool,
    ) -> Result<Option<usize>, Error> {
        loop {
            let scratch = &mut *self.decoded;
            let ignores_unknown = self.options.ignore_unknown;
            let look_up = |key: &str| object.look_up(key, ignores_unknown, scratch);
            match self.tokens.key(is_first, look_up)?.transpose()? {
                None => return Ok(None),
                Some(Some(index)) => return Ok(Some(index)),
                Some(None) => drop(self.tokens.any_value()?),
            }
            is_first = false;
        }
    }
}
