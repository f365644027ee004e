//! A row that is left out, with its place.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::printable;
use crate::row::Error;

/// A row that was refused, by the encoder or by BigQuery.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reject {
    /// The input that it came from.
    pub file: Arc<Path>,
    /// Its line, counted from 1.
    pub line: u64,
    /// Why it was refused.
    pub error: Error,
    /// Its text, unless that was not kept or was too long to keep.
    pub text: Option<Vec<u8>>,
    /// Whether it may be in the table all the same, because BigQuery refused only a second copy.
    pub is_in_doubt: bool,
    /// Its place among all the rows of all the inputs, counted from 0.
    pub(crate) row_number: u64,
}

impl Reject {
    /// One with no text, of a row that has no number.
    pub(super) fn new(file: Arc<Path>, line: u64, error: Error) -> Self {
        Self { file, line, error, text: None, is_in_doubt: false, row_number: 0 }
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.to_string_lossy();
        write!(f, "{}:{}: {}", printable(&file), self.line, self.error)
    }
}

impl std::error::Error for Reject {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.error)
    }
}
