//! A cursor over one row's text. jiter reads the tokens.
//!
//! The cursor is kept outside jiter, so that what needs no decoding can be passed by comparing
//! bytes: the expected key, a delimiter, a literal, or the plain bytes of a string. Whatever is
//! not of that kind goes to jiter, which accepts it or names the fault.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, NumberInt, Peek};
use serde_json::value::RawValue;

use super::problems;
use super::strings::{self, plain_string};
use crate::ingest::names::Key;
use crate::ingest::text;
use crate::row::{Buffer, Error};
use crate::value::load::{Token, plain_integer};

pub(super) struct Tokens<'a> {
    pub line: &'a [u8],
    /// Runs on past the line's end, so that a comparison can load whole words near it.
    rest: &'a [u8],
    /// How much of `rest` is not the line's.
    beyond: usize,
    unescaped: &'a mut Vec<u8>,
}

/// A place to come back to, or to quote from.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    /// The row is the first `length` bytes of `text`. A line feed follows it, or nothing.
    #[inline(always)]
    pub fn new(text: &'a [u8], length: usize, unescaped: &'a mut Vec<u8>) -> Self {
        Self { line: &text[..length], rest: text, beyond: text.len() - length, unescaped }
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark<'a> {
        Mark(self.rest)
    }

    pub fn rewind(&mut self, mark: Mark<'a>) {
        self.rest = mark.0;
    }

    /// The line from a mark on.
    #[inline(always)]
    pub fn from(&self, mark: Mark<'a>) -> &'a [u8] {
        &mark.0[..mark.0.len() - self.beyond]
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.from(self.mark())
    }

    /// Moves to the `{` of the row.
    #[inline(always)]
    pub fn start_row(&mut self) -> Result<(), Error> {
        // Files that were joined keep each one's byte order mark.
        if self.peek() == b'{' || self.pass(b"\xef\xbb\xbf") && self.peek() == b'{' {
            return Ok(());
        }
        Err(problems::not_an_object(self.line))
    }

    /// Sees that nothing follows the row.
    #[inline(always)]
    pub fn end_row(&mut self) -> Result<(), Error> {
        self.peek();
        match self.rest() {
            [] => Ok(()),
            rest => Err(problems::after_the_object(rest)),
        }
    }

    /// The first byte of the next token; white space at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.rest {
                [first @ b'!'..=u8::MAX, ..] => return *first,
                [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] if rest.len() >= self.beyond => {
                    self.rest = rest
                }
                _ => return b' ',
            }
        }
    }

    #[inline(always)]
    pub fn pass<const N: usize>(&mut self, bytes: &[u8; N]) -> bool {
        self.rest.strip_prefix(bytes).map(|rest| self.rest = rest).is_some()
    }

    /// What follows `opener`, which is `{` or `,`, and perhaps a space.
    #[inline(always)]
    fn after(&self, opener: u8) -> Option<&'a [u8]> {
        let rest = self.rest.strip_prefix(&[opener])?;
        Some(rest.strip_prefix(b" ").unwrap_or(rest))
    }

    /// Passes `opener` and `key`, if that is what comes next.
    #[inline(always)]
    pub fn pass_key(&mut self, opener: u8, key: &Key) -> bool {
        let Some(rest) = self.after(opener).filter(|rest| key.starts(rest)) else { return false };
        self.rest = &rest[key.len()..];
        true
    }

    /// Passes `opener` and a key, if that is plain and `look_up` knows it.
    #[inline(always)]
    pub fn pass_known_key<T>(
        &mut self,
        opener: u8,
        look_up: impl FnOnce(&[u8], &[u8]) -> Option<T>,
    ) -> Option<T> {
        let text = self.after(opener)?;
        let (key, rest) = plain_string(text)?;
        let (rest, found) = (rest.strip_prefix(b":")?, look_up(key, text)?);
        self.rest = rest;
        Some(found)
    }

    /// Lets jiter read from here, and moves past what it has read.
    #[inline(always)]
    fn read<T>(
        &mut self,
        read: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>,
    ) -> Result<T, Error> {
        let mut jiter = Jiter::with_tape(self.rest(), std::mem::take(self.unescaped));
        let (result, length) = (read(&mut jiter), jiter.current_index());
        *self.unescaped = jiter.into_tape();
        let value = result.map_err(|error| problems::syntax(self.line, self.rest(), &error))?;
        self.rest = &self.rest[length..];
        Ok(value)
    }

    /// Gives the next key to `look_up`, or none at the object's end. The first follows the `{`.
    #[inline(never)]
    pub fn key<T>(
        &mut self,
        is_first: bool,
        look_up: impl FnOnce(&str) -> T,
    ) -> Result<Option<T>, Error> {
        self.read(|jiter| {
            Ok(if is_first { jiter.known_object() } else { jiter.next_key() }?.map(look_up))
        })
    }

    /// Whether the array has another element, at which the cursor then is. The first follows the `[`.
    #[inline(always)]
    pub fn has_element(&mut self, is_first: bool) -> Result<bool, Error> {
        if !is_first && self.pass(b"]") {
            return Ok(false);
        }
        match self.after(if is_first { b'[' } else { b',' }) {
            Some(element @ [b'"' | b'{' | b'0'..=b'9', ..]) => self.rest = element,
            _ => return self.other_element(is_first),
        }
        Ok(true)
    }

    #[inline(never)]
    fn other_element(&mut self, is_first: bool) -> Result<bool, Error> {
        self.read(|jiter| {
            Ok(if is_first { jiter.known_array() } else { jiter.array_step() }?.is_some())
        })
    }

    /// Gives a string, unescaped and known to be UTF-8, to `take`.
    pub fn string<T>(&mut self, take: impl FnOnce(&str) -> T) -> Result<T, Error> {
        self.read(|jiter| jiter.known_str().map(take))
    }

    /// Passes a short string that needs no decoding, and gives its content.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<Token<'a>> {
        let (text, rest) = plain_string(self.rest)?;
        self.rest = rest;
        Some(Token { text, is_quoted: true })
    }

    /// The same, as the first bytes of a block that can be copied whole.
    #[inline(always)]
    pub fn plain_string_in_block(&mut self) -> Option<(&'a [u8; 32], usize)> {
        let block = self.rest.get(1..)?.first_chunk()?;
        Some((block, self.plain_string()?.text.len()))
    }

    /// Passes a well-formed string, and appends its content to `out`.
    #[inline(never)]
    pub fn copy_string(&mut self, out: &mut Buffer) -> Option<()> {
        self.rest = strings::read(self.rest, out)?;
        Some(())
    }

    /// Passes a well-formed string.
    #[inline(never)]
    pub fn pass_string(&mut self) -> Option<()> {
        self.rest = strings::read(self.rest, &mut strings::Nowhere)?;
        Some(())
    }

    /// Passes `true` or `false` without a branch on which it is, since that cannot be predicted.
    #[inline(always)]
    pub fn bool(&mut self) -> Option<bool> {
        let word: &[u8; 5] = self.rest.first_chunk()?;
        let (is_true, is_false) = (word.starts_with(b"true"), word == b"false");
        self.rest = &self.rest[4 * usize::from(is_true) + 5 * usize::from(is_false)..];
        (is_true | is_false).then_some(is_true)
    }

    /// Passes a number that is written as an integer and fits, and gives it.
    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        if let Some((number, rest @ [b',' | b'}' | b']', ..])) = plain_integer(self.rest) {
            self.rest = rest;
            return Some(number);
        }
        // The pattern can fail if another crate has turned on jiter's big integers.
        #[allow(irrefutable_let_patterns)]
        let (NumberInt::Int(number), length) = self.number(Jiter::known_int)? else { return None };
        self.rest = &self.rest[length..];
        Some(number)
    }

    /// Passes a number that a float can hold, and gives it.
    #[inline(always)]
    pub fn float(&mut self) -> Option<f64> {
        let (number, length) =
            self.number(Jiter::known_float).filter(|(number, _)| number.is_finite())?;
        self.rest = &self.rest[length..];
        Some(number)
    }

    /// Passes a number, and gives it as it is written.
    #[inline(always)]
    pub fn number_text(&mut self) -> Option<&'a [u8]> {
        let ((), length) = self.number(|jiter, _| jiter.next_number_bytes().map(drop))?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        Some(text)
    }

    /// A number ends at a line feed, so jiter may see beyond the line.
    #[inline(always)]
    fn number<T>(
        &self,
        read: impl FnOnce(&mut Jiter<'a>, Peek) -> Result<T, JiterError>,
    ) -> Option<(T, usize)> {
        let first = *self.rest.first().filter(|first| matches!(first, b'-' | b'0'..=b'9'))?;
        let mut jiter = Jiter::new(self.rest);
        Some((read(&mut jiter, Peek::new(first)).ok()?, jiter.current_index()))
    }

    /// Gives a string, a number or a boolean to `take`; none if something else comes.
    #[inline(never)]
    pub fn scalar<T>(&mut self, take: impl FnOnce(Token<'_>) -> T) -> Result<Option<T>, Error> {
        let (first, start) = (self.peek(), self.rest);
        match first {
            b'"' => {
                return self
                    .string(|text| Some(take(Token { text: text.as_bytes(), is_quoted: true })));
            }
            b'[' | b'{' => return Ok(None),
            b't' | b'f' => self.read(|jiter| jiter.next_bool().map(drop))?,
            _ => self.read(|jiter| jiter.next_number_bytes().map(drop))?,
        }
        Ok(Some(take(Token { text: &start[..start.len() - self.rest.len()], is_quoted: false })))
    }

    /// Passes the words that Python writes for floats that JSON has no number for.
    pub fn non_finite(&mut self) -> Option<Token<'a>> {
        let word = [&b"NaN"[..], b"Infinity", b"-Infinity"]
            .into_iter()
            .find(|word| self.rest.starts_with(word))?;
        self.rest = &self.rest[word.len()..];
        Some(Token { text: word, is_quoted: false })
    }

    /// Passes any value, and gives its text.
    pub fn any_value(&mut self) -> Result<&'a str, Error> {
        self.peek();
        let start = self.rest();
        let mut jiter = Jiter::new(start);
        let length = match jiter.next_skip() {
            Ok(()) => jiter.current_index(),
            // jiter stops at 200 levels, where BigQuery allows 500.
            Err(error)
                if error.error_type
                    == JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) =>
            {
                let value =
                    serde_json::Deserializer::from_slice(start).into_iter::<&RawValue>().next();
                value
                    .and_then(Result::ok)
                    .ok_or_else(|| Error::new("invalid JSON in a deeply nested value"))?
                    .get()
                    .len()
            }
            Err(error) => return Err(problems::syntax(self.line, start, &error)),
        };
        self.rest = &self.rest[length..];
        str::from_utf8(&start[..length]).map_err(|_| text::not_utf_8())
    }
}
