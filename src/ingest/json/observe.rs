//! Shows each value of JSON rows to the shapes that `infer` keeps.

use std::ops::Range;

use super::lines::{is_blank, lines};
use super::problems;
use super::tokens::Tokens;
use crate::Json;
use crate::ingest::infer::{Candidates, Fields, Position, Shape};
use crate::ingest::members::given_twice;
use crate::ingest::text::LineCounter;
use crate::row::{Buffer, Error};
use crate::schema::validate::MAX_RECORD_LEVELS;

#[derive(Clone, Default)]
pub(in crate::ingest) struct Observer {
    /// Space for jiter's strings, and for a key in lower case.
    unescaped: Vec<u8>,
    folded_key: Vec<u8>,
    /// Space for a long string.
    text: Buffer,
}

impl Observer {
    /// Counts lines and rows in `position`. At an error, that is the place of the bad row.
    pub fn observe_lines(
        &mut self,
        text: &[u8],
        root: &mut Fields,
        position: &mut Position<'_>,
    ) -> Result<(), Error> {
        for line in lines(text) {
            let line_start = line.as_ptr().addr() - text.as_ptr().addr();
            match self.observe_row(&text[line_start..], line.len(), root, position) {
                Ok(()) => position.rows += 1,
                Err(_) if is_blank(line) => {}
                Err(error) => return Err(error),
            }
            position.line += 1;
        }
        Ok(())
    }

    /// The same for the `rows` of an array.
    pub fn observe_elements(
        &mut self,
        text: &[u8],
        rows: &[Range<usize>],
        root: &mut Fields,
        position: &mut Position<'_>,
    ) -> Result<(), Error> {
        let mut lines = LineCounter::new(text, b'\n');
        for span in rows {
            position.line = lines.line_at(span.start);
            self.observe_row(&text[span.clone()], span.len(), root, position)?;
            position.rows += 1;
        }
        position.line = lines.line_at(text.len());
        Ok(())
    }

    #[inline(always)]
    fn observe_row(
        &mut self,
        text: &[u8],
        length: usize,
        root: &mut Fields,
        position: &mut Position<'_>,
    ) -> Result<(), Error> {
        let mut row = RowObserver {
            tokens: Tokens::new(text, length, &mut self.unescaped),
            folded_key: &mut self.folded_key,
            text: &mut self.text,
            position,
            unfit_for_json_count: 0,
        };
        row.row(root)
    }
}

struct RowObserver<'a, 'p> {
    tokens: Tokens<'a>,
    folded_key: &'a mut Vec<u8>,
    text: &'a mut Buffer,
    position: &'a mut Position<'p>,
    /// How many values have been passed that keep whatever is around them from being a JSON column:
    /// Python's NaN and Infinity, and values that would then be nested too deep.
    unfit_for_json_count: u64,
}

/// Each level of RECORD around a value may be an object in an array.
const MAX_OUTER_LEVELS: usize = 2 * MAX_RECORD_LEVELS + 1;

/// Why an object cannot be a row or a `RECORD`.
struct NoRecord(Error);

impl RowObserver<'_, '_> {
    #[inline(always)]
    fn row(&mut self, root: &mut Fields) -> Result<(), Error> {
        self.tokens.start_row()?;
        self.members(root)?.map_err(|NoRecord(reason)| reason)?;
        self.tokens.end_row()
    }

    #[inline(always)]
    fn members(&mut self, fields: &mut Fields) -> Result<Result<(), NoRecord>, Error> {
        fields.current_object += 1;
        // The byte that comes before the next key.
        let mut opener = b'{';
        // Keys usually come in the order in which they first came.
        let mut expected = 0;
        loop {
            let expected_shape = fields.shapes.get(expected);
            let index = if expected_shape
                .is_some_and(|shape| self.tokens.pass_key(opener, &shape.key))
            {
                expected
            } else if opener == b',' && self.tokens.pass(b"}") {
                return Ok(Ok(()));
            } else if let Some(index) =
                self.tokens.pass_known_key(opener, |key, text| fields.names.find_plain(key, text))
            {
                index
            } else {
                let look_up = |key: &str| fields.find_or_add(key, self.folded_key, self.position);
                match self.tokens.key(opener == b'{', look_up)? {
                    Some(Ok(index)) => index,
                    Some(Err(reason)) => return Ok(Err(NoRecord(reason))),
                    None => return Ok(Ok(())),
                }
            };
            let shape = &mut fields.shapes[index];
            if shape.last_seen_in == fields.current_object {
                return Ok(Err(NoRecord(given_twice(&shape.name))));
            }
            shape.last_seen_in = fields.current_object;
            self.value(shape).map_err(|error| error.within(&shape.name))?;
            opener = b',';
            expected = index + 1;
        }
    }

    #[inline(always)]
    fn value(&mut self, shape: &mut Shape) -> Result<(), Error> {
        let holders = match self.tokens.peek() {
            b'n' if self.tokens.pass(b"null") => return Ok(()),
            b'[' => self.array(shape)?,
            first => self.element(first, shape)?.as_single_value(),
        };
        shape.narrow(holders, self.position);
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, shape: &mut Shape) -> Result<Candidates, Error> {
        if !shape.candidates.contains(Candidates::REPEATED) {
            return self.any_value().map(|()| Candidates::WHOLE_JSON);
        }
        let (start, unfit_before) = (self.tokens.mark(), self.unfit_for_json_count);
        let mut holders = Candidates::EMPTY_ARRAY;
        let mut is_first = true;
        while self.tokens.has_element(std::mem::take(&mut is_first))? {
            match self.tokens.peek() {
                // An array of BigQuery's holds neither NULL nor arrays.
                b'n' | b'[' => {
                    self.tokens.rewind(start);
                    return self.any_value().map(|()| Candidates::WHOLE_JSON);
                }
                first => holders = holders & self.element(first, shape)?.as_element(),
            }
        }
        Ok(self.unless_unfit_for_json(holders, unfit_before))
    }

    /// The types that hold a value which is no array.
    #[inline(always)]
    fn element(&mut self, first: u8, shape: &mut Shape) -> Result<Candidates, Error> {
        let remaining = shape.candidates;
        let dialect = self.position.dialect;
        Ok(match first {
            b'"' => match self.tokens.plain_string() {
                Some(token) => Candidates::for_string(token.text, remaining, dialect),
                None => self.long_string(remaining)?,
            },
            b'{' => self.object(shape)?,
            b't' | b'f' if self.tokens.bool().is_some() => Candidates::BOOLEAN,
            _ => match self.tokens.number_text() {
                Some(text) => Candidates::for_number(text, remaining),
                None => self.other_scalar()?,
            },
        })
    }

    #[inline(never)]
    fn long_string(&mut self, remaining: Candidates) -> Result<Candidates, Error> {
        let dialect = self.position.dialect;
        // Any other type, and a string that holds JSON, shows in the first character.
        if let [b'"', first, ..] = self.tokens.rest()
            && (first.is_ascii_alphabetic() || !first.is_ascii())
            && self.tokens.pass_string().is_some()
        {
            return Ok(Candidates::for_string(&[*first], remaining, dialect));
        }
        self.text.truncate(0);
        match self.tokens.copy_string(self.text) {
            Some(()) => Ok(Candidates::for_string(self.text.as_slice(), remaining, dialect)),
            None => self
                .tokens
                .string(|text| Candidates::for_string(text.as_bytes(), remaining, dialect)),
        }
    }

    #[cold]
    fn other_scalar(&mut self) -> Result<Candidates, Error> {
        if self.tokens.non_finite().is_some() {
            self.unfit_for_json_count += 1;
            return Ok(Candidates::FLOAT64);
        }
        // jiter names the fault.
        self.any_value().map(|()| Candidates::JSON)
    }

    #[inline(never)]
    fn object(&mut self, shape: &mut Shape) -> Result<Candidates, Error> {
        let (start, unfit_before) = (self.tokens.mark(), self.unfit_for_json_count);
        if let Some(fields) = shape.fields_of_record()
            && self.members(fields)?.is_ok()
        {
            return Ok(
                self.unless_unfit_for_json(Candidates::RECORD | Candidates::JSON, unfit_before)
            );
        }
        self.tokens.rewind(start);
        self.any_value().map(|()| Candidates::JSON)
    }

    fn unless_unfit_for_json(&self, holders: Candidates, count_before: u64) -> Candidates {
        if self.unfit_for_json_count == count_before {
            return holders;
        }
        holders.without(Candidates::JSON | Candidates::WHOLE_JSON)
    }

    fn any_value(&mut self) -> Result<(), Error> {
        let text = self.tokens.any_value()?.as_bytes();
        if Json::check_nesting_within(MAX_OUTER_LEVELS, text).is_ok() {
            return Ok(());
        }
        self.unfit_for_json_count += 1;
        Json::check_nesting(text).map_err(|cause| problems::value(cause, text))
    }
}
