//! Reads objects: matches keys to columns, and sees that none is missing or given twice.

use super::keys::Object;
use super::problems;
use super::tokens::Tokens;
use crate::ingest::Options;
use crate::row::{Buffer, Error, ErrorKind};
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

impl RowReader<'_> {
    #[inline(always)]
    pub fn row(&mut self, root: &mut Object) -> Result<(), Error> {
        self.tokens.start_row()?;
        self.members(root)?;
        self.tokens.end_row()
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
                return Err(Error::new("it is given twice").within(&member.name));
            }
            member.last_seen_in = object.current_object;
            let is_null = self.tokens.peek() == b'n' && self.tokens.pass(b"null");
            let has_value = match is_null {
                false => self.value(member),
                true if member.may_be_null => Ok(false),
                true => {
                    Err(Error::of_kind(ErrorKind::Missing, "it is REQUIRED, and cannot be null"))
                }
            };
            member.was_empty = !has_value.map_err(|error| error.within(&member.name))?;
            mandatory_left -= usize::from(member.is_mandatory);
            opener = b',';
            expected = index + 1;
        }
        if mandatory_left == 0 { Ok(()) } else { Err(problems::missing(object)) }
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
            let look_up = |key: &str| match object.names.find(key.as_bytes(), scratch) {
                // Without its _CHANGE_TYPE, a DELETE would be stored as one more row.
                None if !ignores_unknown || problems::is_change_type(key, object) => {
                    Err(problems::unknown_key(key, object))
                }
                member => Ok(member),
            };
            match self.tokens.key(is_first, look_up)?.transpose()? {
                None => return Ok(None),
                Some(Some(index)) => return Ok(Some(index)),
                Some(None) => drop(self.tokens.any_value()?),
            }
            is_first = false;
        }
    }
}
