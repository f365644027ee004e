//! One stream and its connection: gathers rows into requests, and bounds how many are unanswered.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::Instant;

pub(crate) use super::request::Span;
use super::request::{Draft, Request};
use super::sender::Sender;
use super::{Refusal, StreamKind, WriterOptions};
use crate::client::storage::api::write_stream::Type;
use crate::client::{Client, Error, StreamName, TableId};
use crate::ndjson::{Fill, merge_fills};
use crate::row::split_field;
use crate::schema::Table;

/// The service's limit on a whole request.
const MAX_REQUEST_BYTES: usize = 20_000_000;
/// Offsets, keys, lengths and the trace id.
const FRAMING_BYTES: usize = 256;

/// Decides on refused rows. Once it has returned `Ok`, the lane goes on without them.
pub(crate) type OnRefused = Box<dyn Fn(Vec<(Refusal, Span)>) -> Result<(), Error> + Send + Sync>;

/// What a lane writes to, and how.
pub(crate) struct Target {
    pub client: Client,
    pub table: TableId,
    pub kind: StreamKind,
    pub stream: StreamName,
    pub descriptor: Bytes,
    /// The columns that `Fill`s speak of.
    pub defaulted: Vec<String>,
    /// Sends one request at a time, so that a retried one cannot land behind a later one.
    pub keeps_order: bool,
    pub options: WriterOptions,
    pub on_refused: OnRefused,
}

/// Counts of rows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Acknowledged.
    pub stored: u64,
    /// Sent, and never answered.
    pub in_doubt: u64,
    /// Sent again on the default stream, where that may have stored them twice.
    pub resent: u64,
}

/// What the lane and its sender share.
#[derive(Default)]
pub(super) struct State {
    draft: Draft,
    /// When the draft must go, full or not.
    pub due: Option<Instant>,
    pub sealed: VecDeque<Request>,
    /// Of the sealed requests that are not yet acknowledged.
    pub weight: usize,
    pub tally: Tally,
    /// Nothing more is to be sent.
    pub is_stopping: bool,
    pub error: Option<Error>,
    pub updated_schema: Option<Table>,
}

impl State {
    pub fn seal(&mut self) {
        if self.due.take().is_some() {
            let request = std::mem::take(&mut self.draft).seal();
            self.weight += request.weight;
            self.sealed.push_back(request);
        }
    }
}

pub(super) struct Shared {
    pub target: Target,
    state: Mutex<State>,
    pub wake_sender: Notify,
    pub wake_lane: Notify,
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Lane {
    shared: Arc<Shared>,
    sender: JoinHandle<()>,
    /// The most bytes of rows in a request of several rows, and in one of a single row.
    room: (usize, usize),
    /// The rows that are published, and those that a flush was sent for.
    flushed: (u64, u64),
}

impl Client {
    pub(in crate::client) async fn open_stream(
        &self,
        table: &TableId,
        kind: StreamKind,
    ) -> Result<StreamName, Error> {
        let kind = match kind {
            StreamKind::Default => return self.storage().map(|_| table.default_stream()),
            StreamKind::Pending => Type::Pending,
            StreamKind::Committed => Type::Committed,
            StreamKind::Buffered => Type::Buffered,
        };
        self.create_stream(table, kind).await
    }
}

impl Lane {
    pub fn start(target: Target) -> Self {
        let names: usize = target.defaulted.iter().map(|name| name.len() + 10).sum();
        let overhead = target.descriptor.len() + target.stream.0.len() + names + FRAMING_BYTES;
        let room = |limit: usize| limit.min(MAX_REQUEST_BYTES).saturating_sub(overhead);
        let room = (room(target.options.request_bytes), room(MAX_REQUEST_BYTES));
        let shared = Arc::new(Shared {
            target,
            state: Mutex::default(),
            wake_sender: Notify::new(),
            wake_lane: Notify::new(),
        });
        Self {
            sender: tokio::spawn(Sender::new(shared.clone()).run()),
            shared,
            room,
            flushed: (0, 0),
        }
    }

    pub fn target(&self) -> &Target {
        &self.shared.target
    }

    pub fn tally(&self) -> Tally {
        self.shared.state().tally
    }

    /// The least and the most rows of a buffered stream that are published.
    pub fn flushed(&self) -> (u64, u64) {
        self.flushed
    }

    pub fn take_updated_schema(&self) -> Option<Table> {
        self.shared.state().updated_schema.take()
    }

    pub fn check(&self) -> Result<(), Error> {
        self.shared.state().error.clone().map_or(Ok(()), Err)
    }

    async fn wait_until(&self, holds: impl Fn(&State) -> bool) -> Result<(), Error> {
        loop {
            let woken = self.shared.wake_lane.notified();
            match &*self.shared.state() {
                State { error: Some(error), .. } => return Err(error.clone()),
                state if holds(state) => return Ok(()),
                _ => {}
            }
            woken.await;
        }
    }

    pub async fn wait_for_room(&self) -> Result<(), Error> {
        self.wait_until(|state| {
            state.weight == 0 || state.weight < self.target().options.in_flight_bytes
        })
        .await
    }

    /// Adds the serialised `ProtoRows` of a span, in as many requests as they need.
    pub fn add(&self, mut rows: &[u8], span: &Span, fills: &[Fill]) -> Result<(), Error> {
        let (mut state, mut added) = (self.shared.state(), 0);
        let before = (state.sealed.len(), state.due.is_some());
        while !rows.is_empty() {
            if state.due.is_some() && !merge_fills(&mut state.draft.fills, fills.iter().copied()) {
                state.seal();
            }
            let (mut length, mut count) = fitting(
                rows,
                span.count - added,
                self.room.0.saturating_sub(state.draft.rows.len()),
            );
            if count == 0 && state.due.is_some() {
                state.seal();
                continue;
            } else if count == 0 {
                (length, count) = (row_ends(rows).next().unwrap_or(rows.len()), 1);
            }
            let part = span.part(added, count);
            if length > self.room.1 {
                let message = format!(
                    "the row takes {length} bytes, and a whole request must stay under 20 MB"
                );
                (self.target().on_refused)(vec![(Refusal { row: part.first, message }, part)])?;
            } else {
                if state.due.is_none() {
                    state.due = Some(Instant::now() + self.target().options.linger);
                    state.draft.fills = fills.to_vec();
                }
                state.draft.push(&rows[..length], part);
            }
            (rows, added) = (&rows[length..], added + count);
        }
        if before != (state.sealed.len(), state.due.is_some()) {
            self.shared.wake_sender.notify_one();
        }
        Ok(())
    }

    /// Sends what is waiting, without waiting for more.
    fn hurry(&self) {
        self.shared.state().seal();
        self.shared.wake_sender.notify_one();
    }

    /// Waits until every row is acknowledged or refused.
    pub async fn drain(&self) -> Result<(), Error> {
        self.hurry();
        self.wait_until(|state| state.weight == 0).await
    }

    /// Sends nothing more, and waits only for the answers that are on their way.
    pub async fn stop(&self) {
        self.shared.state().is_stopping = true;
        self.shared.wake_sender.notify_one();
        let _ = self.wait_until(|_| false).await;
    }

    /// Publishes the acknowledged rows of a buffered stream.
    pub async fn flush(&mut self) -> Result<(), Error> {
        let (target, stored) = (&self.shared.target, self.tally().stored);
        if target.kind == StreamKind::Buffered && stored > self.flushed.0 {
            self.flushed.1 = stored;
            if !target.client.flush(&target.stream, stored).await? {
                return Err(Error::service(format!(
                    "{} has fewer than the {stored} rows that it acknowledged",
                    target.stream
                )));
            }
            self.flushed.0 = stored;
        }
        Ok(())
    }

    /// Drains, flushes and finalizes, as far as the stream's type has those, and gives its rows.
    pub async fn finish(&mut self) -> Result<u64, Error> {
        self.drain().await?;
        self.flush().await?;
        self.sender.abort();
        let (target, stored) = (self.target(), self.tally().stored);
        let counted = if target.kind == StreamKind::Default {
            stored
        } else {
            target.client.finalize(&target.stream).await?
        };
        if counted == stored {
            return Ok(stored);
        }
        Err(Error::service(format!(
            "{} holds {counted} rows, where {stored} were written to it",
            target.stream
        )))
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.sender.abort();
    }
}

/// The length and the number of the first rows that fit in `room`.
fn fitting(rows: &[u8], count: usize, room: usize) -> (usize, usize) {
    if rows.len() <= room {
        return (rows.len(), count);
    }
    row_ends(rows).take_while(|&end| end <= room).zip(1..).last().unwrap_or_default()
}

/// Where each row of a serialised `ProtoRows` ends.
pub(crate) fn row_ends(rows: &[u8]) -> impl Iterator<Item = usize> {
    std::iter::successors(split_field(rows), |(_, rest)| split_field(rest))
        .map(|(_, rest)| rows.len() - rest.len())
}
