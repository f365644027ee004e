//! Why something is not a value of a type.

use std::fmt;

/// A text or a number that a BigQuery type cannot hold. It displays as what was expected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error(pub(super) &'static (ErrorKind, &'static str));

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

impl Error {
    /// In which way the value is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

/// An error is a pointer to a constant, so results stay in registers.
macro_rules! expected {
    ($kind:ident, $what:expr) => {
        $crate::value::Error(&($crate::value::ErrorKind::$kind, $what))
    };
}
pub(super) use expected;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.0.1)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}
