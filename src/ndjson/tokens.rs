//! A cursor over one row's text. jiter reads the tokens.
//!
//! The cursor is kept outside jiter, so that an expected key or a plain delimiter can be passed
//! by comparing bytes. Whatever is not as expected goes to jiter, which accepts it or names the fault.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use serde_json::value::RawValue;

use super::plan::Key;
use super::problems;
use crate::row::Error;
use crate::value::load::Token;

pub(super) struct Tokens<'a> {
    pub line: &'a [u8],
    pub rest: &'a [u8],
    unescaped: &'a mut Vec<u8>,
}

impl<'a> Tokens<'a> {
    #[inline]
    pub fn new(line: &'a [u8], unescaped: &'a mut Vec<u8>) -> Self {
        Self { line, rest: line, unescaped }
    }

    /// The first byte of the next token; 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.rest {
                [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] => self.rest = rest,
                rest => return rest.first().copied().unwrap_or(0),
            }
        }
    }

    /// Lets jiter read from here, and moves past what it has read.
    #[inline(always)]
    fn read<T>(
        &mut self,
        read: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>,
    ) -> Result<T, Error> {
        let mut jiter = Jiter::new(self.rest);
        let value =
            read(&mut jiter).map_err(|error| problems::syntax(self.line, self.rest, &error))?;
        self.rest = &self.rest[jiter.current_index()..];
        Ok(value)
    }

    /// The same, for what may need unescaping.
    #[inline(always)]
    fn read_text<T>(
        &mut self,
        read: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>,
    ) -> Result<T, Error> {
        let mut jiter = Jiter::with_tape(self.rest, std::mem::take(self.unescaped));
        let (result, length) = (read(&mut jiter), jiter.current_index());
        *self.unescaped = jiter.into_tape();
        let value = result.map_err(|error| problems::syntax(self.line, self.rest, &error))?;
        self.rest = &self.rest[length..];
        Ok(value)
    }

    /// Passes `opener`, which is `{` or `,`, and `key`, if that is what comes next.
    #[inline(always)]
    pub fn pass_key(&mut self, opener: u8, key: &Key) -> bool {
        let rest = match self.rest {
            [first, b' ', rest @ ..] | [first, rest @ ..] if *first == opener => rest,
            _ => return false,
        };
        let is_match = match rest.first_chunk() {
            Some(&head) if u128::from_ne_bytes(head) & key.mask != key.head => false,
            Some(_) if key.text.len() <= 16 => true,
            _ => rest.starts_with(&key.text),
        };
        if is_match {
            self.rest = &rest[key.text.len()..];
        }
        is_match
    }

    #[inline(always)]
    pub fn pass(&mut self, delimiter: u8) -> bool {
        self.rest.strip_prefix(&[delimiter]).map(|rest| self.rest = rest).is_some()
    }

    /// Gives the next key to `look_up`, or none at the object's end. The first follows the `{`.
    #[inline(always)]
    pub fn key<T>(
        &mut self,
        is_first: bool,
        look_up: impl FnOnce(&str) -> T,
    ) -> Result<Option<T>, Error> {
        self.read_text(|jiter| {
            Ok(if is_first { jiter.known_object() } else { jiter.next_key() }?.map(look_up))
        })
    }

    /// Whether the array has another element. The first follows the `[`.
    #[inline(always)]
    pub fn has_element(&mut self, is_first: bool) -> Result<bool, Error> {
        self.read(|jiter| {
            Ok(if is_first { jiter.known_array() } else { jiter.array_step() }?.is_some())
        })
    }

    #[inline(always)]
    pub fn null(&mut self) -> Result<(), Error> {
        self.read(Jiter::known_null)
    }

    /// Gives a string, unescaped and known to be UTF-8, to `take`.
    #[inline(always)]
    pub fn string<T>(&mut self, take: impl FnOnce(&str) -> T) -> Result<T, Error> {
        self.read_text(|jiter| jiter.known_str().map(take))
    }

    /// Gives a string, a number or a boolean to `take`; none if something else comes.
    #[inline(always)]
    pub fn scalar<T>(&mut self, take: impl FnOnce(Token<'_>) -> T) -> Result<Option<T>, Error> {
        let (first, start) = (self.peek(), self.rest);
        match first {
            b'"' => {
                return self
                    .string(|text| Some(take(Token { text: text.as_bytes(), is_quoted: true })));
            }
            b'[' | b'{' => return Ok(None),
            b't' | b'f' => self.read(|jiter| jiter.known_bool(Peek::new(first)).map(drop))?,
            _ => self.read(|jiter| jiter.known_number_bytes(Peek::new(first)).map(drop))?,
        }
        Ok(Some(take(Token { text: &start[..start.len() - self.rest.len()], is_quoted: false })))
    }

    /// Passes the words that Python writes for floats that JSON has no number for.
    #[cold]
    pub fn non_finite(&mut self, start: &'a [u8]) -> Option<Token<'a>> {
        let word = [&b"NaN"[..], b"Infinity", b"-Infinity"]
            .into_iter()
            .find(|word| start.starts_with(word))?;
        self.rest = &start[word.len()..];
        Some(Token { text: word, is_quoted: false })
    }

    /// Passes any value, and gives its text.
    pub fn any_value(&mut self) -> Result<&'a str, Error> {
        self.peek();
        let start = self.rest;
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
        self.rest = &start[length..];
        str::from_utf8(&start[..length]).map_err(|_| Error::new(problems::NOT_UTF_8))
    }
}
