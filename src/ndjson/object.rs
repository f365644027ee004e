//! Reads objects: matches keys to columns, and sees that none is missing or given twice.

use super::plan::Object;
use super::tokens::Tokens;
use super::{Options, problems};
use crate::row::{Buffer, Error};
use crate::schema::Mode;
use crate::value::load::Dialect;

/// Below this, keys are too shuffled for a guess to pay.
const CONFIDENT: u8 = 16;

/// One row on its way from text to the wire.
pub(super) struct Reading<'a> {
    pub tokens: Tokens<'a>,
    pub out: &'a mut Buffer,
    /// Space for base64's bytes, and for a key in lower case.
    pub decoded: &'a mut Vec<u8>,
    pub options: Options,
    pub dialect: Dialect,
}

impl Reading<'_> {
    #[inline]
    pub fn row(&mut self, root: &mut Object) -> Result<(), Error> {
        if self.tokens.peek() != b'{' {
            // Files that were joined keep each one's byte order mark.
            self.tokens.rest =
                self.tokens.rest.strip_prefix("\u{feff}".as_bytes()).unwrap_or_default();
            if self.tokens.peek() != b'{' {
                return Err(problems::not_an_object(self.tokens.line));
            }
        }
        self.object(root)?;
        self.tokens.peek();
        if self.tokens.rest.is_empty() {
            Ok(())
        } else {
            Err(problems::after_the_object(self.tokens.rest))
        }
    }

    /// The cursor is at the `{`.
    pub fn object(&mut self, object: &mut Object) -> Result<(), Error> {
        object.stamp += 1;
        let (mut opener, mut expected, mut previous, mut mandatory) = (b'{', object.first, None, 0);
        loop {
            let guess = object.fields.get(expected).filter(|_| object.confidence >= CONFIDENT);
            let index = if guess.is_some_and(|field| self.tokens.pass_key(opener, &field.key)) {
                object.confidence = object.confidence.saturating_add(1);
                expected
            } else if opener == b',' && self.tokens.pass(b'}') {
                break;
            } else {
                let Some(index) = self.other_key(object, opener == b'{')? else { break };
                object.confidence = if index == expected {
                    object.confidence.saturating_add(1)
                } else {
                    object.confidence.saturating_sub(1)
                };
                *previous.map_or(&mut object.first, |previous: usize| {
                    &mut object.fields[previous].next
                }) = index;
                index
            };
            let field = &mut object.fields[index];
            if std::mem::replace(&mut field.seen, object.stamp) == object.stamp {
                return Err(Error::new("it is given twice").within(&field.name));
            }
            let has_value = match self.tokens.peek() {
                b'n' if field.mode == Mode::Required => {
                    Err(Error::new("it is REQUIRED, and cannot be null"))
                }
                b'n' => self.tokens.null().map(|()| false),
                _ => self.value(field),
            };
            field.was_empty = !has_value.map_err(|error| error.within(&field.name))?;
            mandatory += usize::from(field.is_mandatory);
            (opener, expected, previous) = (b',', field.next, Some(index));
        }
        if mandatory == object.mandatory { Ok(()) } else { Err(problems::missing(object)) }
    }

    /// The field of the next key that is a column; none at the object's end.
    #[inline]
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
