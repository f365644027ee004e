//! `RANGE`: the dates or times from one up to another.

use std::fmt;
use std::str::FromStr;

use super::error::expected;
use super::{Cause, Error};

const UNBOUNDED: &str = "UNBOUNDED";

/// A `RANGE` of [`Date`](super::Date), [`DateTime`](super::DateTime) or
/// [`Timestamp`](super::Timestamp). As text it is `[2024-01-01, UNBOUNDED)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range<T> {
    start: Option<T>,
    end: Option<T>,
}

impl<T: Copy + Ord> Range<T> {
    /// All of time.
    pub const UNBOUNDED: Self = Self { start: None, end: None };

    /// From `start`, inclusive, to `end`, exclusive. `None` is no bound.
    ///
    /// # Errors
    /// The start is not before the end.
    pub fn new(start: Option<T>, end: Option<T>) -> Result<Self, Error> {
        Self::checked(start, end).map_err(|cause| cause.making("Range", "start >= end"))
    }

    pub(crate) fn checked(start: Option<T>, end: Option<T>) -> Result<Self, Cause> {
        match (start, end) {
            (Some(start), Some(end)) if start >= end => {
                Err(expected!(OutOfRange, "a RANGE that starts before it ends"))
            }
            _ => Ok(Self { start, end }),
        }
    }

    /// The first value in it.
    pub fn start(&self) -> Option<T> {
        self.start
    }

    /// The first value past it.
    pub fn end(&self) -> Option<T> {
        self.end
    }

    /// Reads `[START, END)` with the caller's own reading of a bound.
    pub(crate) fn parse_with(
        text: &str,
        parse: impl Fn(&str) -> Result<T, Cause>,
    ) -> Result<Self, Cause> {
        let inner =
            text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(')')?.split_once(','));
        let (start, end) = inner.ok_or(expected!(
            Malformed,
            r#"a RANGE as {"start": ..., "end": ...} or as "[start, end)""#
        ))?;
        let bound = |text: &str| {
            if text.trim().is_empty() {
                return Err(expected!(Malformed, "UNBOUNDED or NULL for a RANGE's open end"));
            }
            let is_open =
                [UNBOUNDED, "NULL"].iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
            (!is_open).then(|| parse(text.trim())).transpose()
        };
        Self::checked(bound(start)?, bound(end)?)
    }
}

impl<T: Copy + Ord + FromStr<Err = Error>> FromStr for Range<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse_with(text, |bound| Ok(bound.parse()?))
            .map_err(|cause| cause.making("Range", text))
    }
}

impl<T: fmt::Display> fmt::Display for Range<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = [&self.start, &self.end].map(|bound| match bound {
            Some(value) => value as &dyn fmt::Display,
            None => &UNBOUNDED,
        });
        write!(f, "[{start}, {end})")
    }
}
