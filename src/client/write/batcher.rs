//! Gathers rows into requests.
//!
//! A request ends when it is full, when its first row has waited long enough, or when the next row
//! cannot share it: that row wants a missing value read another way, or changes a key that the
//! request changes already.

use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashSet;
use tokio::time::Instant;

use super::change_keys::RowKey;
use super::request::{Draft, Request};
use super::{ChangeKeys, Destination};
use crate::ingest::{MissingValue, Run};

pub(super) struct Batcher {
    bytes_per_request: usize,
    linger: Duration,
    draft: Draft,
    /// When the draft must go, full or not. None while it is empty, or if it may wait for ever.
    due: Option<Instant>,
    changes: Option<DraftChanges>,
    sealed: VecDeque<Request>,
    /// The memory that the `sealed` requests hold.
    sealed_bytes: usize,
}

/// The keys that the draft changes.
///
/// The rows of one request all get the same time of arrival. So of two changes to one key in one
/// request, BigQuery may apply either last.
struct DraftChanges {
    keys: ChangeKeys,
    seen: HashSet<u64>,
    /// Whether it has a row whose key is not known, and so may be the same as any other.
    has_unknown_key: bool,
}

impl DraftChanges {
    /// Notes the row's key, unless the row must wait for the next request.
    fn admit(&mut self, row: &[u8]) -> bool {
        match self.keys.of(row) {
            RowKey::Sequenced => true,
            _ if self.has_unknown_key => false,
            RowKey::Hash(hash) => self.seen.insert(hash),
            RowKey::Unknown => {
                self.has_unknown_key = self.seen.is_empty();
                self.has_unknown_key
            }
        }
    }
}

impl Batcher {
    pub fn new(destination: &Destination) -> Self {
        let changes = destination.ordered_changes.clone().map(|keys| DraftChanges {
            keys,
            seen: HashSet::default(),
            has_unknown_key: false,
        });
        Self {
            bytes_per_request: destination.bytes_per_request(),
            linger: destination.options.linger,
            draft: Draft::default(),
            due: None,
            changes,
            sealed: VecDeque::new(),
            sealed_bytes: 0,
        }
    }

    /// Adds rows, in as many requests as they need.
    ///
    /// Gives true if they have started a request. That is news for the sender, since the request
    /// before it is complete and the new one will be due.
    pub fn add(&mut self, mut run: Run<'_>) -> bool {
        let mut has_started_request = false;
        while !run.is_empty() {
            if self.draft.is_empty() {
                self.draft.missing_values = run.missing_values.to_vec();
                self.due = Instant::now().checked_add(self.linger);
                has_started_request = true;
            }
            let count = self.admit(&run);
            if count > 0 {
                self.draft.push(&run.take_first(count));
            }
            if !run.is_empty() {
                self.seal();
            }
        }
        has_started_request
    }

    /// How many of the run's first rows can join the draft. An empty draft takes at least one.
    fn admit(&mut self, run: &Run<'_>) -> u64 {
        let wanted = run.missing_values.iter().copied();
        if !MissingValue::merge(&mut self.draft.missing_values, wanted) {
            return 0;
        }
        let room = self.bytes_per_request.saturating_sub(self.draft.byte_len());
        if self.changes.is_none() && run.rows.len() <= room {
            return run.len();
        }
        let mut rows = run.messages();
        let mut count = 0;
        while let Some(row) = rows.next() {
            let is_first_of_request = count == 0 && self.draft.is_empty();
            let fits = run.rows.len() - rows.remaining_bytes() <= room || is_first_of_request;
            if !fits || self.changes.as_mut().is_some_and(|changes| !changes.admit(row)) {
                break;
            }
            count += 1;
        }
        count
    }

    /// Completes the draft, if it has any rows.
    pub fn seal(&mut self) {
        if self.draft.is_empty() {
            return;
        }
        let request = std::mem::take(&mut self.draft).seal();
        self.sealed_bytes += request.memory_bytes;
        self.sealed.push_back(request);
        self.due = None;
        if let Some(changes) = &mut self.changes {
            changes.seen.clear();
            changes.has_unknown_key = false;
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn sealed_bytes(&self) -> usize {
        self.sealed_bytes
    }

    /// Hands over the requests that are complete, and the draft too if it is due.
    pub fn take_ready(&mut self) -> VecDeque<Request> {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            self.seal();
        }
        self.sealed_bytes = 0;
        std::mem::take(&mut self.sealed)
    }
}
