//! `JSON`: a value kept as its own text.

use std::fmt;
use std::str::FromStr;

use serde_json::value::RawValue;

use super::error::expected;
use super::{Cause, Error};

const MAX_NESTING: usize = 500;

/// The text of one `JSON` value. A JSON string keeps its quotes, and `null` is not SQL's NULL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Json(String);

impl Json {
    /// A value from its JSON text.
    ///
    /// # Errors
    /// It is not one JSON value, or is nested more than 500 deep.
    pub fn new(text: impl Into<String>) -> Result<Self, Error> {
        let text = text.into();
        Self::check(&text).map_err(|cause| cause.making("Json", &text))?;
        Ok(Self(text))
    }

    /// The text, as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn check(text: &str) -> Result<(), Cause> {
        serde_json::from_str::<&RawValue>(text).map_err(|_| expected!(Malformed, "JSON text"))?;
        Self::check_nesting(text.as_bytes())
    }

    /// Whether a string holds a JSON object or array, so that either it or its content may be meant.
    #[cfg(feature = "serde")]
    pub(crate) fn is_held_by(string: &str) -> bool {
        string.trim_start().starts_with(['{', '[']) && Self::check(string).is_ok()
    }

    /// For text that is known to be JSON.
    pub(crate) fn check_nesting(json: &[u8]) -> Result<(), Cause> {
        Self::check_nesting_within(0, json)
    }

    /// The same for a value that stands inside so many objects and arrays.
    pub(crate) fn check_nesting_within(outer_levels: usize, json: &[u8]) -> Result<(), Cause> {
        let levels_left = MAX_NESTING - outer_levels;
        if json.len() <= 2 * levels_left
            || json.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() <= levels_left
        {
            return Ok(());
        }
        let (mut depth, mut in_string, mut bytes) = (outer_levels, false, json.iter());
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => drop(bytes.next()),
                b'"' => in_string = !in_string,
                b'[' | b'{' if !in_string && depth == MAX_NESTING => {
                    return Err(expected!(OutOfRange, "JSON that is nested at most 500 deep"));
                }
                b'[' | b'{' if !in_string => depth += 1,
                b']' | b'}' if !in_string => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

impl FromStr for Json {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::new(text)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
