//! What has become of a sink's rows.

use std::ops::Range;

use super::RowError;

/// Counts of a sink's rows. Each row that it has taken is in exactly one of the first six.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use = "some rows may not be stored"]
pub struct SinkReport {
    /// In the table.
    pub stored: u64,
    /// Not yet settled. There are none after `close`.
    pub pending: u64,
    /// As [`RowError::Invalid`].
    pub invalid: u64,
    /// As [`RowError::Refused`].
    pub refused: u64,
    /// As [`RowError::NotStored`].
    pub not_stored: u64,
    /// As [`RowError::InDoubt`].
    pub in_doubt: u64,
    /// Those of the stored rows that may be there twice, which only the default stream allows.
    pub maybe_repeated: u64,
    /// The memory that unacknowledged requests hold.
    pub in_flight_bytes: usize,
    /// Whether `close` has ended in time, and has released the stream and stored any last token.
    pub is_closed_cleanly: bool,
    /// The latest 1,000 runs of rows that failed, the oldest first. The counts include all.
    pub failures: Vec<FailedRows>,
}

impl SinkReport {
    /// Whether every row is in the table.
    pub fn is_all_stored(&self) -> bool {
        self.pending + self.invalid + self.refused + self.not_stored + self.in_doubt == 0
    }
}

/// Rows that follow each other, and that failed in the same way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FailedRows {
    /// Their numbers, as in [`Receipt::rows`](super::Receipt::rows).
    pub rows: Range<u64>,
    /// What became of them.
    pub error: RowError,
}
