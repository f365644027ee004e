//! Why something is not a value of a type.

use std::fmt::{self, Write};

/// How much of a value an [`Error`] keeps. It holds the text itself, so that it can be `Copy`.
const MAX_SHOWN_BYTES: usize = 63;

/// A value that could not be made. It displays the type, the value, and any way out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error {
    cause: Cause,
    /// The type that was to be made.
    target: &'static str,
    given: Excerpt,
}

/// The ways in which a value can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It is not written as the type demands.
    Malformed,
    /// It is too large or too small, or no such day or time exists.
    OutOfRange,
    /// It has non-zero digits beyond the last that the type keeps.
    TooPrecise,
    /// It could mean two things.
    Ambiguous,
    /// It is a number given for a `TIMESTAMP` that is no likely count of seconds, and its unit is not set.
    UnknownEpochUnit,
    /// Rounding would carry it past the year 9999.
    #[doc(hidden)]
    RoundsPastTheEnd,
}

/// What was expected of a value. It is a pointer to a constant, so a parser's result stays in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cause(pub(super) &'static (ErrorKind, &'static str));

macro_rules! expected {
    ($kind:ident, $what:expr) => {
        $crate::value::Cause(&($crate::value::ErrorKind::$kind, $what))
    };
}
pub(super) use expected;

impl Cause {
    pub fn kind(self) -> ErrorKind {
        self.0.0
    }

    /// The error for a caller who gave this value to make a `target`.
    #[cold]
    pub fn making(self, target: &'static str, given: impl fmt::Display) -> Error {
        let mut excerpt = Excerpt { bytes: [0; MAX_SHOWN_BYTES], length: 0, is_cut: false };
        excerpt.is_cut = write!(excerpt, "{given}").is_err();
        Error { cause: self, target, given: excerpt }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.0.1)
    }
}

impl std::error::Error for Cause {}

impl From<Error> for Cause {
    fn from(error: Error) -> Self {
        error.cause
    }
}

impl Error {
    /// In which way the value is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.cause.kind()
    }

    fn way_out(&self) -> Option<&'static str> {
        Some(match (self.kind(), self.target) {
            (ErrorKind::TooPrecise, "Numeric") => "`Numeric::rounding` rounds it",
            (ErrorKind::TooPrecise, "BigNumeric") => "`BigNumeric::rounding` rounds it",
            (ErrorKind::OutOfRange, "Numeric") => "a BIGNUMERIC column holds more",
            (ErrorKind::TooPrecise, "Time") => "`Time::truncating` drops the rest",
            (ErrorKind::TooPrecise, "DateTime") => "`DateTime::truncating` drops the rest",
            (ErrorKind::TooPrecise, "Timestamp") => "`Timestamp::truncating` drops the rest",
            (ErrorKind::UnknownEpochUnit, _) => {
                "`Timestamp::from_unix_millis` and its like take a unit"
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.target.is_empty() {
            write!(f, "cannot make a `{}` of `{}`: ", self.target, self.given)?;
        }
        write!(f, "{}", self.cause)?;
        self.way_out().map_or(Ok(()), |way_out| write!(f, "; {way_out}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// The start of a text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Excerpt {
    bytes: [u8; MAX_SHOWN_BYTES],
    length: u8,
    is_cut: bool,
}

/// Fails once it is full, which stops the formatting of a long value.
impl Write for Excerpt {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let free = &mut self.bytes[usize::from(self.length)..];
        let kept = text.floor_char_boundary(free.len());
        free[..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.length += kept as u8;
        if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in String::from_utf8_lossy(&self.bytes[..self.length.into()]).chars() {
            match character.is_control() {
                true => write!(f, "{}", character.escape_default())?,
                false => f.write_char(character)?,
            }
        }
        f.write_str(if self.is_cut { "..." } else { "" })
    }
}
