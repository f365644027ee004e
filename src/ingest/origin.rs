//! Leads from an encoded row back to its place in the input, for when BigQuery refuses it.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::Reject;
use crate::row::Error;

/// Finds the rows of one piece again. Only its format knows how they map to lines.
pub(super) trait RowIndex: std::fmt::Debug + Send + Sync {
    /// The place of a row, which is counted from 0 within the piece, refused rows included.
    fn locate(&self, row: usize) -> RowPlace<'_>;

    /// The memory that is held for the rows' text.
    fn text_bytes(&self) -> usize;
}

/// Where a row stands in its piece.
pub(super) struct RowPlace<'a> {
    /// Counted from 0 within the piece.
    pub line: u64,
    /// None unless the piece's text was kept.
    pub text: Option<Cow<'a, [u8]>>,
}

/// Where the rows of one chunk came from.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(super) file: Arc<Path>,
    /// The lines of the same input that come before the chunk.
    pub(super) lines_before: u64,
    /// The numbers of the chunk's rows among those of all the inputs, refused rows included.
    pub(super) row_numbers: std::ops::Range<u64>,
    pub(super) index: Box<dyn RowIndex>,
}

#[cfg_attr(not(feature = "client"), expect(dead_code, reason = "only a load asks for a row again"))]
impl Origin {
    /// One row's share of the text that is kept.
    pub fn text_bytes_per_row(&self) -> usize {
        let rows = (self.row_numbers.end - self.row_numbers.start).max(1);
        self.index.text_bytes().div_ceil(rows as usize)
    }

    /// The row with this number, as a reject.
    pub fn reject(&self, row_number: u64, error: Error) -> Reject {
        let place = self.index.locate((row_number - self.row_numbers.start) as usize);
        Reject {
            file: self.file.clone(),
            line: self.lines_before + place.line + 1,
            error,
            text: place.text.map(Cow::into_owned),
            is_in_doubt: false,
            row_number,
        }
    }
}
