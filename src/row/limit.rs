//! The checks that generated code makes of a column's `maxLength` or precision.

use super::{Error, ErrorKind, Record};
use crate::{BigNumeric, Numeric};

const BEYOND_THE_LIMIT: ErrorKind = ErrorKind::InvalidValue(crate::value::ErrorKind::OutOfRange);

/// A rule that values of type `T` must keep.
pub trait Limit<T>: Copy {
    /// Holds a value against the rule.
    ///
    /// # Errors
    /// Says how the value breaks the rule.
    fn check(self, value: &T) -> Result<(), Error>;

    #[doc(hidden)]
    #[inline]
    fn required(self, column: &str, value: &T) -> Result<(), Error> {
        self.check(value).map_err(|error| error.within(column))
    }

    #[doc(hidden)]
    #[inline]
    fn optional(self, column: &str, value: &Option<T>) -> Result<(), Error> {
        value.as_ref().map_or(Ok(()), |value| self.required(column, value))
    }

    #[doc(hidden)]
    #[inline]
    fn repeated(self, column: &str, values: &[T]) -> Result<(), Error> {
        let mut indexed = values.iter().enumerate();
        indexed.try_for_each(|(index, value)| {
            self.check(value).map_err(|error| error.at_index(index).within(column))
        })
    }
}

/// The most characters of a `STRING`, or bytes of a `BYTES`.
#[derive(Clone, Copy, Debug)]
pub struct MaxLength(pub u64);

/// The digits of a decimal in all, and after the point.
#[derive(Clone, Copy, Debug)]
pub struct Precision(pub u8, pub u8);

/// Whatever limits a `RECORD`'s own columns have.
#[derive(Clone, Copy, Debug)]
pub struct Nested;

impl MaxLength {
    #[inline]
    pub(crate) fn check_utf8(self, text: &[u8]) -> Result<(), Error> {
        let characters = || text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        if text.len() as u64 <= self.0 { Ok(()) } else { self.holds(characters(), "characters") }
    }

    #[inline]
    pub(crate) fn check_bytes(self, bytes: &[u8]) -> Result<(), Error> {
        self.holds(bytes.len(), "bytes")
    }

    #[inline]
    fn holds(self, length: usize, unit: &str) -> Result<(), Error> {
        if length as u64 <= self.0 {
            Ok(())
        } else {
            Err(Error::of_kind(
                BEYOND_THE_LIMIT,
                format_args!("expected at most {} {unit}, not {length}", self.0),
            ))
        }
    }
}

impl Limit<String> for MaxLength {
    #[inline]
    fn check(self, text: &String) -> Result<(), Error> {
        self.check_utf8(text.as_bytes())
    }
}

impl Limit<Vec<u8>> for MaxLength {
    #[inline]
    fn check(self, bytes: &Vec<u8>) -> Result<(), Error> {
        self.check_bytes(bytes)
    }
}

impl Precision {
    #[inline]
    fn holds(self, fits: bool) -> Result<(), Error> {
        let Self(digits, scale) = self;
        if fits {
            return Ok(());
        }
        Err(Error::of_kind(
            BEYOND_THE_LIMIT,
            format_args!(
                "expected at most {} digits before the point, once rounded to {scale} after it",
                digits - scale
            ),
        ))
    }
}

impl Limit<Numeric> for Precision {
    #[inline]
    fn check(self, value: &Numeric) -> Result<(), Error> {
        self.holds(value.fits(self.0, self.1))
    }
}

impl Limit<BigNumeric> for Precision {
    fn check(self, value: &BigNumeric) -> Result<(), Error> {
        self.holds(value.fits(self.0, self.1))
    }
}

impl<T: Record> Limit<T> for Nested {
    #[inline]
    fn check(self, record: &T) -> Result<(), Error> {
        record.check()
    }
}
