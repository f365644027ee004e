//! The rules for offsets, as a state machine that knows no network and no clock.
//!
//! A request is in one of three queues. It keeps its order among the others throughout.
//!
//! ```text
//! unsent ──send_next──> unanswered ──answer: stored──> gone
//!   ^                     │     │
//!   ├──connection_lost────┘     └──any other answer──> failed
//!   └──────────────────retry, once all are answered──────┘
//! ```
//!
//! Offsets are not stored. A request's offset is the number of rows ahead of it in the stream and
//! in the queues, so it changes only when a row ahead of it is taken out. Only [`Outbox::retry`]
//! takes rows out, and it refuses to while a request may still be on its way to the stream.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};

use super::request::{RefusedRow, Request};

/// As many as Google's own clients allow.
const MAX_UNANSWERED: usize = 1000;

/// What the service says to one request. It takes all of a request's rows or none.
#[derive(Debug)]
pub(super) enum Answer {
    Stored,
    /// The stream is longer than the request's offset.
    OffsetExists,
    /// Nothing was stored, because of the rows at these positions.
    RowsRefused(BTreeMap<u64, String>),
    /// Nothing was stored, for a reason that is not in the rows.
    NotStored,
    /// An error that leaves open whether the rows were stored, or still will be.
    Unknown,
}

/// What an answer means for the oldest unanswered request.
#[derive(Debug)]
pub(super) enum Verdict {
    Stored(Request),
    /// It must be sent again, and this answer says why.
    Failed,
    /// It must be sent again because an earlier request failed, so this answer says nothing new.
    FailedBehindAnother,
}

/// The service has said something that cannot be true.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Contradiction(pub &'static str);

/// Refused rows cannot be taken out until [`Outbox::stream_closed`] has been called.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct StreamMustBeClosed;

/// Counts of rows, over all the streams that the outbox has served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::client) struct Counts {
    pub stored: u64,
    /// Those of the stored rows that the default stream may have twice.
    pub maybe_repeated: u64,
    /// Sent, and not known to be stored or not stored.
    pub in_doubt: u64,
}

struct Entry {
    request: Request,
    /// Whether a copy was sent whose fate is not known. It may have landed, or may land later.
    has_lost_copy: bool,
    /// Why BigQuery refused some of its rows, by their position. Set only in the `failed` queue.
    refusals: BTreeMap<u64, String>,
}

pub(super) struct Outbox {
    /// False for the default stream.
    has_offsets: bool,
    max_unanswered: usize,
    /// How many requests may be unanswered now. After a failure it starts again from one, since a
    /// full replay could be cut off every time before its first answer.
    window: usize,

    unsent: VecDeque<Entry>,
    unanswered: VecDeque<Entry>,
    /// While there are any, nothing is sent.
    failed: Vec<Entry>,

    /// The rows that the current stream is known to hold.
    stream_length: u64,
    unanswered_rows: u64,
    /// The rows of the entries that have a lost copy, and are not in `unanswered`.
    waiting_rows_in_doubt: u64,
    /// Rows of the default stream that were refused when an earlier copy may have landed.
    refused_rows_in_doubt: u64,
    stored: u64,
    maybe_repeated: u64,
    memory_bytes: usize,
}

impl Outbox {
    /// With `keeps_order`, a request is sent only once the one before it is stored. Without
    /// offsets that is the only way to keep a retry from landing behind a later request.
    pub fn new(has_offsets: bool, keeps_order: bool) -> Self {
        let max_unanswered = if keeps_order { 1 } else { MAX_UNANSWERED };
        Self {
            has_offsets,
            max_unanswered,
            window: max_unanswered,
            unsent: VecDeque::new(),
            unanswered: VecDeque::new(),
            failed: Vec::new(),
            stream_length: 0,
            unanswered_rows: 0,
            waiting_rows_in_doubt: 0,
            refused_rows_in_doubt: 0,
            stored: 0,
            maybe_repeated: 0,
            memory_bytes: 0,
        }
    }

    pub fn push(&mut self, request: Request) {
        self.memory_bytes += request.memory_bytes;
        self.unsent.push_back(Entry { request, has_lost_copy: false, refusals: BTreeMap::new() });
    }

    pub fn can_send(&self) -> bool {
        !self.unsent.is_empty() && self.failed.is_empty() && self.unanswered.len() < self.window
    }

    /// The next request to send, with its offset if the stream has offsets.
    pub fn send_next(&mut self) -> Option<(&Request, Option<u64>)> {
        if !self.can_send() {
            return None;
        }
        let entry = self.unsent.pop_front()?;
        let offset = self.has_offsets.then_some(self.stream_length + self.unanswered_rows);
        self.waiting_rows_in_doubt -= entry.rows_in_doubt();
        self.unanswered_rows += entry.request.row_count;
        self.unanswered.push_back(entry);
        self.unanswered.back().map(|entry| (&entry.request, offset))
    }

    /// Takes the answer to the oldest unanswered request. Answers come in the order of their requests.
    pub fn answer(&mut self, answer: Answer) -> Result<Verdict, Contradiction> {
        let oldest = self.unanswered.front();
        let oldest = oldest.ok_or(Contradiction("the service answered what was not asked"))?;
        if let Answer::RowsRefused(reasons) = &answer
            && reasons.keys().any(|&position| position >= oldest.request.row_count)
        {
            return Err(Contradiction("the service refused rows that it was not sent"));
        }
        let mut entry = self.unanswered.pop_front().expect("it was just looked at");
        self.unanswered_rows -= entry.request.row_count;

        // "Already exists" proves that a lost copy landed, since no other rows have had this offset.
        // Without a lost copy it means that someone else has written to the stream.
        let is_stored = match answer {
            Answer::Stored => true,
            Answer::OffsetExists => entry.has_lost_copy,
            _ => false,
        };
        let is_behind_a_failure = self.has_offsets && !self.failed.is_empty();
        if is_stored && !is_behind_a_failure {
            self.window = self.max_unanswered.min(self.window + 1);
            return Ok(Verdict::Stored(self.count_as_stored(entry)));
        }

        // A request is stored behind a failure when the failed one's lost copy has landed after all.
        // Requests leave in order, so it goes round again like one whose answer was lost, and its
        // replay will be answered with "already exists".
        entry.has_lost_copy |= is_stored || matches!(answer, Answer::Unknown);
        if let Answer::RowsRefused(reasons) = answer
            && !is_behind_a_failure
        {
            entry.refusals = reasons;
        }
        self.waiting_rows_in_doubt += entry.rows_in_doubt();
        self.failed.push(entry);
        Ok(if is_behind_a_failure { Verdict::FailedBehindAnother } else { Verdict::Failed })
    }

    /// Puts every request that is not stored back, unchanged, to be sent again.
    ///
    /// `may_have_arrived` is false only if it is certain that the service took none of them.
    pub fn connection_lost(&mut self, may_have_arrived: bool) {
        self.unanswered_rows = 0;
        for mut entry in std::mem::take(&mut self.unanswered) {
            entry.has_lost_copy |= may_have_arrived;
            self.waiting_rows_in_doubt += entry.rows_in_doubt();
            self.failed.push(entry);
        }
        // Rows that were refused will be refused again, at a time when all answers can be heard.
        self.failed.iter_mut().for_each(|entry| entry.refusals.clear());
        let entries = std::mem::take(&mut self.failed);
        self.requeue(entries);
    }

    /// Whether every request has been answered and some have failed, so that it is time to retry.
    pub fn needs_retry(&self) -> bool {
        self.unanswered.is_empty() && !self.failed.is_empty()
    }

    /// Takes the refused rows out of the failed requests, and queues the rest to be sent again.
    ///
    /// That gives later rows lower offsets. A lost copy still has the old ones: if it landed now,
    /// its rows would be in the stream twice, and would take the place of others. So with any lost
    /// copy this changes nothing, and the caller must close the stream first.
    pub fn retry(&mut self) -> Result<Vec<RefusedRow>, StreamMustBeClosed> {
        let moves_offsets =
            self.has_offsets && self.failed.iter().any(|entry| !entry.refusals.is_empty());
        let has_lost_copy = self.waiting_rows_in_doubt > 0;
        if moves_offsets && has_lost_copy {
            return Err(StreamMustBeClosed);
        }
        let mut refused = Vec::new();
        let mut kept = Vec::new();
        for entry in std::mem::take(&mut self.failed) {
            kept.extend(self.without_refused_rows(entry, &mut refused));
        }
        self.requeue(kept);
        Ok(refused)
    }

    /// Notes that the stream will hold `final_length` rows for good, whatever is still on its way.
    ///
    /// Gives the requests that turn out to have landed. The others go to a new stream, from offset 0.
    pub fn stream_closed(&mut self, final_length: u64) -> Result<Vec<Request>, Contradiction> {
        self.failed.extend(self.unsent.drain(..));
        let (mut landed_count, mut length) = (0, self.stream_length);
        for entry in self.failed.iter().take_while(|entry| entry.has_lost_copy) {
            if length >= final_length {
                break;
            }
            landed_count += 1;
            length += entry.request.row_count;
        }
        // No request leaves before this check, so that after a contradiction all are accounted for.
        if length != final_length {
            return Err(Contradiction(
                "the stream's length is not that of the requests sent to it",
            ));
        }
        let entries: Vec<_> = self.failed.drain(..landed_count).collect();
        let landed = entries.into_iter().map(|entry| self.count_as_stored(entry)).collect();
        self.failed.iter_mut().for_each(|entry| entry.has_lost_copy = false);
        self.waiting_rows_in_doubt = 0;
        self.stream_length = 0;
        Ok(landed)
    }

    /// Moves on to a new stream, from offset 0. Nothing may be unanswered or in doubt.
    pub fn restart_stream(&mut self) {
        debug_assert_eq!(self.counts().in_doubt, 0);
        self.stream_length = 0;
    }

    /// Gives up on every request, and gives them back in order, each with whether it may be stored.
    ///
    /// One that may be stored may also land later, so the stream must then not be used again.
    pub fn abandon(&mut self) -> Vec<(Request, bool)> {
        self.connection_lost(true);
        self.waiting_rows_in_doubt = 0;
        self.memory_bytes = 0;
        self.unsent.drain(..).map(|entry| (entry.request, entry.has_lost_copy)).collect()
    }

    /// Its requests, in the order of their offsets.
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.failed.iter().chain(&self.unanswered).chain(&self.unsent).map(|entry| &entry.request)
    }

    pub fn is_empty(&self) -> bool {
        self.memory_bytes == 0
    }

    pub fn has_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
    }

    pub fn unanswered_requests(&self) -> usize {
        self.unanswered.len()
    }

    /// The rows that the current stream is known to hold.
    pub fn stream_length(&self) -> u64 {
        self.stream_length
    }

    /// The memory that its requests hold. It is 0 only once every row is stored or refused.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    pub fn counts(&self) -> Counts {
        Counts {
            stored: self.stored,
            maybe_repeated: self.maybe_repeated,
            in_doubt: self.unanswered_rows
                + self.waiting_rows_in_doubt
                + self.refused_rows_in_doubt,
        }
    }

    fn count_as_stored(&mut self, entry: Entry) -> Request {
        let rows = entry.request.row_count;
        self.stream_length += rows;
        self.stored += rows;
        if entry.has_lost_copy && !self.has_offsets {
            self.maybe_repeated += rows;
        }
        self.memory_bytes -= entry.request.memory_bytes;
        entry.request
    }

    /// Moves the entry's refused rows to `refused`. Gives none if no row is left.
    fn without_refused_rows(
        &mut self,
        entry: Entry,
        refused: &mut Vec<RefusedRow>,
    ) -> Option<Entry> {
        if entry.refusals.is_empty() {
            return Some(entry);
        }
        let Entry { request, has_lost_copy, refusals } = entry;
        self.memory_bytes -= request.memory_bytes;
        let (request, removed) = request.without(refusals, has_lost_copy);
        // Only the default stream gets here with a lost copy, which may have stored these very rows.
        if has_lost_copy {
            self.waiting_rows_in_doubt -= removed.len() as u64;
            self.refused_rows_in_doubt += removed.len() as u64;
        }
        refused.extend(removed);
        if request.row_count == 0 {
            return None;
        }
        self.memory_bytes += request.memory_bytes;
        Some(Entry { request, has_lost_copy, refusals: BTreeMap::new() })
    }

    fn requeue(&mut self, entries: Vec<Entry>) {
        for entry in entries.into_iter().rev() {
            self.unsent.push_front(entry);
        }
        self.window = 1;
    }
}

impl Entry {
    fn rows_in_doubt(&self) -> u64 {
        if self.has_lost_copy { self.request.row_count } else { 0 }
    }
}
