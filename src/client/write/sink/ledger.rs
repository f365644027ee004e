//! Numbers a sink's rows, and settles their receipts.
//!
//! Rows that are taken at about the same time form a group, which is usually one request. Their
//! receipts share one channel, so that a row costs no allocation.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::receipt::Outcome;
use super::{FailedRows, Receipt, RowError, SinkReport};
use crate::client::Error;

const MAX_REMEMBERED_FAILURES: usize = 1000;

#[derive(Default)]
pub(super) struct Ledger {
    /// The number of the next row, unless the caller gives a higher one.
    pub next_number: u64,
    /// Why no more rows are taken.
    pub closed_by: Option<Error>,
    /// In the order of their numbers.
    groups: VecDeque<Group>,
    counts: SinkReport,
    latest_failures: VecDeque<FailedRows>,
}

struct Group {
    /// Its rows are those from here to the next group's first.
    first_number: u64,
    unsettled_rows: u64,
    failures: Vec<FailedRows>,
    /// None once it is settled.
    announce: Option<oneshot::Sender<Arc<[FailedRows]>>>,
    outcome: Outcome,
}

impl Ledger {
    /// Notes rows that have been taken. They join the last group unless they `start_group`.
    pub fn add(&mut self, rows: Range<u64>, starts_group: bool) -> Receipt {
        let can_join = self.groups.back().is_some_and(|last| last.announce.is_some());
        if starts_group || !can_join {
            let (announce, outcome) = oneshot::channel();
            self.groups.push_back(Group {
                first_number: rows.start,
                unsettled_rows: 0,
                failures: Vec::new(),
                announce: Some(announce),
                outcome: outcome.shared(),
            });
        }
        let group = self.groups.back_mut().expect("there is one by now");
        group.unsettled_rows += rows.end - rows.start;
        self.counts.pending += rows.end - rows.start;
        self.next_number = rows.end;
        Receipt::new(rows, group.outcome.clone())
    }

    /// Notes rows that are not sent, so that their receipt is settled from the start.
    pub fn add_settled(&mut self, rows: Range<u64>, error: Option<RowError>) -> Receipt {
        let failures = Vec::from_iter(error.map(|error| FailedRows { rows: rows.clone(), error }));
        failures.iter().for_each(|failed| self.count_failure(failed.clone()));
        let (announce, outcome) = oneshot::channel();
        announce.send(failures.into()).expect("the receiver is right here");
        self.next_number = rows.end;
        Receipt::new(rows, outcome.shared())
    }

    /// Notes that rows are stored, or with an `error` that they have failed.
    pub fn settle(&mut self, rows: Range<u64>, error: Option<&RowError>) {
        self.counts.pending -= rows.end - rows.start;
        match error {
            Some(error) => {
                self.count_failure(FailedRows { rows: rows.clone(), error: error.clone() })
            }
            None => self.counts.stored += rows.end - rows.start,
        }
        let groups_before_end = self.groups.partition_point(|group| group.first_number < rows.end);
        let mut end = rows.end;
        for group in self.groups.range_mut(..groups_before_end).rev() {
            let start = rows.start.max(group.first_number);
            group.settle(start..end, error);
            if start == rows.start {
                break;
            }
            end = start;
        }
        while self.groups.pop_front_if(|group| group.announce.is_none()).is_some() {}
    }

    pub fn note_clean_close(&mut self) {
        self.counts.is_closed_cleanly = true;
    }

    fn count_failure(&mut self, failed: FailedRows) {
        let count = match failed.error {
            RowError::Invalid(_) => &mut self.counts.invalid,
            RowError::Refused(_) => &mut self.counts.refused,
            RowError::NotStored(_) => &mut self.counts.not_stored,
            RowError::InDoubt(_) => &mut self.counts.in_doubt,
        };
        *count += failed.rows.end - failed.rows.start;
        if self.latest_failures.len() == MAX_REMEMBERED_FAILURES {
            self.latest_failures.pop_front();
        }
        self.latest_failures.push_back(failed);
    }

    pub fn report(&self) -> SinkReport {
        SinkReport {
            failures: self.latest_failures.iter().cloned().collect(),
            ..self.counts.clone()
        }
    }
}

impl Group {
    fn settle(&mut self, rows: Range<u64>, error: Option<&RowError>) {
        self.unsettled_rows -= rows.end - rows.start;
        self.failures.extend(error.map(|error| FailedRows { rows, error: error.clone() }));
        if self.unsettled_rows == 0
            && let Some(announce) = self.announce.take()
        {
            self.failures.sort_by_key(|failed| failed.rows.start);
            // The group itself holds a receiver, so this cannot fail.
            let _ = announce.send(std::mem::take(&mut self.failures).into());
        }
    }
}
