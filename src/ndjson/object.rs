//! Reads objects: matches keys to columns, and sees that none is missing or given twice.

use super::plan::Object;
use super::tokens::Tokens;
use super::{Options, problems};
use crate::row::{Buffer, Error};
use crate::schema::Mode;
use crate::value::load::Dialect;

/// One row on its way from text to the wire.
pub(super) struct Reading<'a> {
    pub tokens: Tokens<'a>,
    pub out: &'a mut Buffer,
    /// Space for base64's bytes, and for a key in lower case.
    pub decoded: &'a mut Vec<u8>,
    pub options: &'a Options,
}

impl Reading<'_> {
    #[inline(always)]
    pub fn dialect(&self) -> Dialect {
        self.options.dialect()
    }

    #[inline(always)]
    pub fn row(&mut self, root: &mut Object) -> Result<(), Error> {
        // Files that were joined keep each one's byte order mark.
        if self.tokens.peek() != b'{'
            && !(self.tokens.pass(b"\xef\xbb\xbf") && self.tokens.peek() == b'{')
        {
            return Err(problems::not_an_object(self.tokens.line));
        }
        self.members(root)?;
        self.tokens.peek();
        match self.tokens.rest() {
            [] => Ok(()),
            rest => Err(problems::after_the_object(rest)),
        }
    }

    /// The cursor is at the `{`.
    #[inline(never)]
    pub fn object(&mut self, object: &mut Object) -> Result<(), Error> {
        self.members(object)
    }

    #[inline(always)]
    fn members(&mut self, object: &mut Object) -> Result<(), Error> {
        object.stamp += 1;
        let (mut opener, mut expected, mut missing) = (b'{', 0, object.mandatory);
        loop {
            let index = if object
                .fields
                .get(expected)
                .is_some_and(|field| self.tokens.pass_key(opener, &field.key))
            {
                expected
            } else if opener == b',' && self.tokens.pass(b"}") {
                break;
            } else if let Some(index) =
                self.tokens.pass_known_key(opener, |key, text| object.find_plain(key, text))
            {
                index
            } else if let Some(index) = self.other_key(object, opener == b'{')? {
                index
            } else {
                break;
            };
            let field = &mut object.fields[index];
            if std::mem::replace(&mut field.seen, object.stamp) == object.stamp {
                return Err(Error::new("it is given twice").within(&field.name));
            }
            let has_value = match self.tokens.peek() == b'n' && self.tokens.pass(b"null") {
                true if field.mode == Mode::Required => {
                    Err(Error::new("it is REQUIRED, and cannot be null"))
                }
                true => Ok(false),
                false => self.value(field),
            };
            field.was_empty = !has_value.map_err(|error| error.within(&field.name))?;
            missing -= usize::from(field.is_mandatory);
            (opener, expected) = (b',', index + 1);
        }
        if missing == 0 { Ok(()) } else { Err(problems::missing(object)) }
    }

    /// The field of the next key that is a column; none at the object's end.
    #[inline(never)]
    fn other_key(&mut self, object: &Object, mut is_first: bool) -> Result<Option<usize>, Error> {
        loop {
            let (scratch, ignores) = (&mut *self.decoded, self.options.ignore_unknown);
            let look_up = |key: &str| match object.find(key.as_bytes(), scratch) {
                None if !ignores => Err(problems::unknown_key(key, object)),
                found => Ok(found),
            };
            match self.tokens.key(is_first, look_up)?.transpose()? {
                Some(None) => drop(self.tokens.any_value()?),
                found => return Ok(found.flatten()),
            }
            is_first = false;
        }
    }
}
