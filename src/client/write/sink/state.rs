//! What a sink's handles and its task share, and how rows get in.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{Notify, SetOnce};

use super::ledger::Ledger;
use super::{Receipt, RowError, SinkReport};
use crate::client::write::Destination;
use crate::client::write::batcher::Batcher;
use crate::client::write::progress::Shared;
use crate::client::{Error, ErrorKind};
use crate::ingest::{Encode, MissingValue, Run};
use crate::row::{self, Dynamic};
use crate::{Batch, Row};

pub(super) struct State {
    pub destination: Arc<Destination>,
    pub shared: Arc<Shared>,
    /// It is locked before the sender's progress, never after.
    ledger: Mutex<Ledger>,
    max_row_bytes: usize,
    /// Tells the task to stop at once, as when the deadline of a `close` has passed.
    pub give_up: Notify,
    /// Set once every receipt is settled and the task has ended.
    pub has_ended: SetOnce<()>,
}

/// What the clones of a sink hold. Dropping it starts to close the sink.
pub(super) struct Handle<R: ?Sized> {
    pub state: Arc<State>,
    /// It is locked before the ledger.
    encoder: Mutex<Box<dyn EncodeOne<R>>>,
}

/// An encoder of any type, with the space for one row.
trait EncodeOne<R: ?Sized>: Send {
    /// The row as a serialised `ProtoRows`, and what it wants for its missing values.
    fn encode_one(&mut self, row: &R) -> Result<(&[u8], &[MissingValue]), row::Error>;
}

struct OneRow<E> {
    rows: E,
    encoded: Batch<Dynamic>,
    missing_values: Vec<MissingValue>,
}

impl<E: Encode + Send> EncodeOne<E::Row> for OneRow<E> {
    fn encode_one(&mut self, row: &E::Row) -> Result<(&[u8], &[MissingValue]), row::Error> {
        self.encoded.clear();
        self.rows.encode(row, &mut self.encoded)?;
        self.missing_values.clear();
        self.missing_values.extend(self.rows.missing_values());
        Ok((self.encoded.as_proto_rows(), &self.missing_values))
    }
}

impl<R: ?Sized> Handle<R> {
    pub fn new(state: Arc<State>, rows: impl Encode<Row = R> + Send + 'static) -> Self {
        let encoder = OneRow { rows, encoded: Batch::new(), missing_values: Vec::new() };
        Self { state, encoder: Mutex::new(Box::new(encoder)) }
    }

    /// Without a `position`, the row gets the next number.
    pub async fn send(&self, position: Option<u64>, row: &R) -> Result<Receipt, Error> {
        let state = &self.state;
        state.wait_for_room().await;
        let mut encoder = self.encoder.lock();
        let encoded = encoder.encode_one(row).and_then(|(rows, missing_values)| {
            state.check_size(rows)?;
            Ok((rows, missing_values))
        });
        let mut ledger = state.ledger();
        let numbers = take_numbers(&ledger, position, 1)?;
        Ok(match encoded {
            Ok((rows, missing_values)) => {
                let run = Run { rows, numbers: numbers.clone(), missing_values, origin: None };
                ledger.add(numbers, state.shared.add(run))
            }
            Err(error) => {
                state.log_invalid(numbers.start);
                ledger.add_settled(numbers, Some(RowError::Invalid(error)))
            }
        })
    }
}

impl<R: ?Sized> Drop for Handle<R> {
    fn drop(&mut self) {
        self.state.start_closing();
    }
}

/// The numbers for `count` rows, if the sink takes them.
fn take_numbers(
    ledger: &Ledger,
    position: Option<u64>,
    count: usize,
) -> Result<std::ops::Range<u64>, Error> {
    if let Some(reason) = &ledger.closed_by {
        return Err(reason.clone());
    }
    let first = position.unwrap_or(ledger.next_number);
    let end = first.checked_add(count as u64).filter(|_| first >= ledger.next_number);
    let behind = || {
        Error::local(format!(
            "the position {first} does not follow those that were sent; the next is {}",
            ledger.next_number
        ))
    };
    Ok(first..end.ok_or_else(behind)?)
}

impl State {
    pub fn new(destination: Destination, first_number: u64) -> Arc<Self> {
        let mut ledger = Ledger::default();
        ledger.next_number = first_number;
        Arc::new(Self {
            shared: Arc::new(Shared::new(Batcher::new(&destination))),
            max_row_bytes: destination.max_row_bytes(),
            destination: Arc::new(destination),
            ledger: Mutex::new(ledger),
            give_up: Notify::new(),
            has_ended: SetOnce::new(),
        })
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock()
    }

    /// It also returns once the sink is closing, for the caller to find that out.
    async fn wait_for_room(&self) {
        let limit = self.destination.options.in_flight_bytes.max(1);
        let may_go_on = || {
            let progress = self.shared.progress();
            progress.in_flight_bytes() < limit || progress.is_closing
        };
        while !may_go_on() {
            // Listening starts before a second look, so that a change just after the first is not missed.
            let woken = self.shared.wake_lane.notified();
            if !may_go_on() {
                woken.await;
            }
        }
        // A caller that never has to wait would otherwise keep the sink's task from running.
        tokio::task::coop::consume_budget().await;
    }

    fn check_size(&self, row: &[u8]) -> Result<(), row::Error> {
        if row.len() > self.max_row_bytes { Err(Destination::too_large(row.len())) } else { Ok(()) }
    }

    fn log_invalid(&self, row: u64) {
        tracing::warn!(table = %self.destination.table, row, "a row is not valid, and was not sent");
    }

    pub async fn send_batch<R: Row>(
        &self,
        position: Option<u64>,
        batch: &Batch<R>,
    ) -> Result<Receipt, Error> {
        if self.destination.descriptor != R::DESCRIPTOR {
            return Err(Error::local("the batch has another descriptor than the sink"));
        }
        self.wait_for_room().await;
        let mut ledger = self.ledger();
        let numbers = take_numbers(&ledger, position, batch.len())?;
        if numbers.is_empty() {
            return Ok(ledger.add_settled(numbers, None));
        }
        let receipt = ledger.add(numbers.clone(), true);
        let mut rest =
            Run { rows: batch.as_proto_rows(), numbers, missing_values: &[], origin: None };
        // Only so large a batch can have a row that is too large.
        while self.check_size(rest.rows).is_err() {
            let row = rest.take_first(1);
            match self.check_size(row.rows) {
                Ok(()) => {
                    self.shared.add(row);
                }
                Err(error) => {
                    self.log_invalid(row.numbers.start);
                    ledger.settle(row.numbers, Some(&RowError::Invalid(error)));
                }
            }
        }
        self.shared.add(rest);
        Ok(receipt)
    }

    pub fn report(&self) -> SinkReport {
        let report = self.ledger().report();
        let progress = self.shared.progress();
        SinkReport {
            maybe_repeated: progress.counts.maybe_repeated,
            in_flight_bytes: progress.in_flight_bytes(),
            ..report
        }
    }

    /// Takes no more rows, for this `reason` unless there is an earlier one.
    pub fn refuse_rows(&self, reason: Error) {
        self.ledger().closed_by.get_or_insert(reason.with_kind(ErrorKind::Closed));
        self.shared.progress().is_closing = true;
        self.shared.wake_sender.notify_one();
        self.shared.wake_lane.notify_waiters();
    }

    fn start_closing(&self) {
        self.refuse_rows(Error::local("the sink is closed"));
    }

    pub async fn close(&self, deadline: Duration) -> SinkReport {
        self.start_closing();
        if tokio::time::timeout(deadline, self.has_ended.wait()).await.is_err() {
            self.give_up.notify_one();
            self.has_ended.wait().await;
        }
        self.report()
    }
}
