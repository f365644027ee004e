//! Where each row of a load is. This is the part of a checkpoint that changes.
//!
//! A row is in `unsent`, or in the `unconfirmed` of one stream, or in neither, and then it is
//! stored or rejected. Only rows that are still open are listed, so the ledger stays small.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::RejectsMark;
use super::row_set::{OPEN_END, RowSet};
use crate::client::StreamName;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub stage: Stage,
    /// The most rows of the input that any run has read.
    pub rows_read: u64,
    /// Rows that no stream was given, and that were not rejected. Until the input has been read to
    /// its end, it has an open end.
    pub unsent: RowSet,
    pub streams: Vec<StreamEntry>,
    pub rejected: u64,
    /// How far the file of rejects reached when it held exactly the `rejected` rows.
    pub rejects_mark: RejectsMark,
    /// For each lane of this run, its current entry in `streams`.
    #[serde(skip)]
    entry_of_lane: HashMap<usize, usize>,
}

/// How far the commit of pending streams has got. A load on other streams stays at `Writing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    Writing,
    /// The streams were left for someone else to commit.
    Offered,
    /// A commit may have been sent.
    Committing,
    Committed,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct StreamEntry {
    /// None while rows wait for a stream that is not yet open. Nothing has been sent then.
    pub name: Option<StreamName>,
    /// How many rows it is known to hold.
    pub rows: u64,
    /// The rows that it was given after those, in the order in which they are sent. If the stream
    /// turns out to be longer than `rows`, it holds that many of these, from the first on.
    pub unconfirmed: RowSet,
    /// Whether `rows` is final, and the stream is finalized if pending, or flushed if buffered.
    pub is_settled: bool,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            stage: Stage::Writing,
            rows_read: 0,
            unsent: RowSet::all(),
            streams: Vec::new(),
            rejected: 0,
            rejects_mark: RejectsMark::default(),
            entry_of_lane: HashMap::new(),
        }
    }
}

impl Ledger {
    /// Notes that these rows have been read, and gives those of them that are still to be sent.
    pub fn note_read(&mut self, rows: Range<u64>) -> RowSet {
        self.rows_read = self.rows_read.max(rows.end);
        self.unsent.ranges_within(rows).collect()
    }

    pub fn note_end_of_input(&mut self) {
        self.unsent.remove(self.rows_read..OPEN_END);
    }

    /// Gives rows to a lane. They come after all that the lane was given before.
    pub fn assign(&mut self, lane: usize, rows: &RowSet) {
        rows.ranges().for_each(|range| self.unsent.remove(range));
        self.entry_mut(lane).unconfirmed.extend(rows.ranges());
    }

    /// Notes a rejected row, which had been given to `lane` if BigQuery refused it.
    pub fn note_rejected(&mut self, row: u64, lane: Option<usize>) {
        self.rejected += 1;
        match lane {
            Some(lane) => self.entry_mut(lane).unconfirmed.remove(row..row + 1),
            None => self.unsent.remove(row..row + 1),
        }
    }

    pub fn note_stream_opened(&mut self, lane: usize, name: StreamName) {
        self.entry_mut(lane).name = Some(name);
    }

    pub fn note_stored(&mut self, lane: usize, rows: Range<u64>) {
        let entry = self.entry_mut(lane);
        entry.rows += rows.end - rows.start;
        entry.unconfirmed.remove(rows);
    }

    /// Notes that the lane's stream takes no more rows. Its unconfirmed ones wait for a new stream.
    pub fn note_stream_closed(&mut self, lane: usize, is_settled: bool) {
        let closed = self.entry_mut(lane);
        closed.is_settled = is_settled;
        let unconfirmed = std::mem::take(&mut closed.unconfirmed);
        self.entry_of_lane.remove(&lane);
        self.entry_mut(lane).unconfirmed = unconfirmed;
    }

    /// Notes the final `length` of a stream of an earlier run. The rows that it lacks are unsent again.
    pub fn settle(&mut self, stream_index: usize, length: u64) {
        let entry = &mut self.streams[stream_index];
        let mut missing = std::mem::take(&mut entry.unconfirmed);
        missing.remove_first(length - entry.rows);
        self.unsent.extend(missing.ranges());
        entry.rows = length;
        entry.is_settled = true;
    }

    /// How many separate ranges of rows the lane has not had confirmed.
    pub fn unconfirmed_ranges(&mut self, lane: usize) -> usize {
        self.entry_mut(lane).unconfirmed.range_count()
    }

    /// The rows that all streams together are known to hold.
    pub fn stored_rows(&self) -> u64 {
        self.streams.iter().map(|entry| entry.rows).sum()
    }

    /// The streams that hold any row.
    pub fn filled_streams(&self) -> Vec<StreamName> {
        let filled = self.streams.iter().filter(|entry| entry.rows > 0);
        filled.filter_map(|entry| entry.name.clone()).collect()
    }

    fn entry_mut(&mut self, lane: usize) -> &mut StreamEntry {
        let index = *self.entry_of_lane.entry(lane).or_insert_with(|| {
            self.streams.push(StreamEntry::default());
            self.streams.len() - 1
        });
        &mut self.streams[index]
    }
}
