//! Why a row is refused.

use std::fmt;

use crate::value;

/// A row that its table would not accept, and the column at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    column: String,
    reason: String,
    source: Option<value::Error>,
    #[cfg(feature = "ndjson")]
    misreading: Option<Misreading>,
}

/// A way of writing that a refused row seems to use, and that an option would have let through.
#[cfg(feature = "ndjson")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misreading {
    DateOrder,
    DecimalComma,
    /// No option reads this one.
    Thousands,
    NullMarker(&'static str),
    Encoding,
}

/// The ways in which a row can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Its text does not have the shape of a row of this table.
    Malformed,
    /// A value does not suit its column's type, length or precision.
    InvalidValue(value::ErrorKind),
    /// A `REQUIRED` column has no value.
    Missing,
    /// It has a value for a column that does not exist, or that cannot be written.
    UnknownColumn,
    /// It has a `_CHANGE_TYPE` or a sequence number, and change data capture is off.
    ChangeWithoutCdc,
    /// A string for a `JSON` column holds JSON, so either the string or its content may be meant.
    JsonInString,
    /// It is beyond the limit of a line or of a request.
    TooLarge,
    /// BigQuery refused it.
    Refused,
}

impl Error {
    /// A row that is [`ErrorKind::Malformed`].
    #[cold]
    #[cfg(any(feature = "serde", feature = "ndjson"))]
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Malformed, reason)
    }

    #[cold]
    pub(crate) fn of_kind(kind: ErrorKind, reason: impl fmt::Display) -> Self {
        let reason = reason.to_string();
        Self(Box::new(Details {
            kind,
            column: String::new(),
            reason,
            source: None,
            #[cfg(feature = "ndjson")]
            misreading: None,
        }))
    }

    #[cold]
    #[cfg(feature = "serde")]
    pub(crate) fn invalid_value(cause: value::Cause, reason: impl fmt::Display) -> Self {
        let mut error = Self::of_kind(ErrorKind::InvalidValue(cause.kind()), reason);
        error.0.source = Some(cause.making("", ""));
        error
    }

    #[cfg(feature = "ndjson")]
    pub(crate) fn with_misreading(mut self, misreading: Option<Misreading>) -> Self {
        self.0.misreading = misreading.or(self.0.misreading);
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn misreading(&self) -> Option<Misreading> {
        self.0.misreading
    }

    /// In which way the row is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Puts a column's name, or an element's `[index]`, in front of the path.
    #[cold]
    pub(crate) fn within(mut self, parent: &str) -> Self {
        let column = &mut self.0.column;
        let separator = if column.is_empty() || column.starts_with('[') { "" } else { "." };
        *column = format!("{parent}{separator}{column}");
        self
    }

    #[cold]
    pub(crate) fn at_index(self, index: usize) -> Self {
        self.within(&format!("[{index}]"))
    }

    /// The dotted path of the column, such as `payments[2].amount`; none if the whole row is wrong.
    pub fn column(&self) -> Option<&str> {
        Some(self.0.column.as_str()).filter(|path| !path.is_empty())
    }

    /// What is wrong, without the column.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(column) = self.column() {
            write!(f, "column `{}`: ", column.escape_debug())?;
        }
        f.write_str(self.reason())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_ref()?)
    }
}

impl From<value::Error> for Error {
    fn from(error: value::Error) -> Self {
        let mut in_row = Self::of_kind(ErrorKind::InvalidValue(error.kind()), error);
        in_row.0.source = Some(error);
        in_row
    }
}
