//! The task behind a sink: it drives the sender, and settles receipts when that fails.

use std::sync::Arc;
use std::time::Duration;

use super::RowError;
use super::state::State;
use super::token::TokenKeeper;
use crate::client::write::observer::Outstanding;
use crate::client::write::sender::Sender;
use crate::client::write::{Observer, Refusal, RefusedRow, Span, StreamKind};
use crate::client::{Error, ErrorKind, StreamName};

/// After giving up, the task pauses for this many first retry delays, which is 5 s by default.
/// A lasting fault could otherwise use up the quota on new streams.
const PAUSE_IN_RETRY_DELAYS: u32 = 100;

/// With a `keeper` the sink is resumable, and so ends at its first failure.
pub(super) fn start(state: Arc<State>, stream: StreamName, keeper: Option<TokenKeeper>) {
    let observer = Settler { state: state.clone(), keeper };
    let sender =
        Sender::new(state.destination.clone(), state.shared.clone(), Some(stream), observer);
    tokio::spawn(Task { state, sender }.run());
}

struct Task {
    state: Arc<State>,
    sender: Sender<Settler>,
}

impl Task {
    async fn run(mut self) {
        let state = self.state.clone();
        let has_finished = tokio::select! {
            biased;
            () = state.give_up.notified() => false,
            () = self.write_until_closed() => true,
        };
        if !has_finished {
            self.fail_waiting_rows(&Error::service("the sink was closed before an answer came"));
        }
    }

    async fn write_until_closed(&mut self) {
        while let Err(failure) = self.sender.run_until_failure().await {
            // Later rows would pass those that have failed, and no position could then say where to go on.
            if self.sender.observer.keeper.is_some() {
                let failure = match failure.kind() {
                    ErrorKind::Conflict => failure.context("another sink has resumed this input"),
                    _ => failure,
                };
                self.state.refuse_rows(
                    failure.clone().context("the sink has stopped, and must be resumed"),
                );
                return self.fail_waiting_rows(&failure);
            }
            self.fail_waiting_rows(&failure);
        }
        // Every row is settled, so a failure here loses nothing: the stream then expires by itself.
        match self.release_stream().await {
            Ok(()) => self.state.ledger().note_clean_close(),
            Err(failure) => {
                let table = &self.state.destination.table;
                tracing::warn!(%table, kind = ?failure.kind(), "the stream was not closed cleanly");
            }
        }
    }

    async fn release_stream(&mut self) -> Result<(), Error> {
        let destination = &self.state.destination;
        if let Some(keeper) = &mut self.sender.observer.keeper {
            let next_position = self.state.ledger().next_number;
            keeper.store_closed(next_position).await?;
        }
        match self.sender.stream().filter(|_| destination.kind == StreamKind::Committed) {
            Some(stream) => destination.client.finalize(stream).await.map(drop),
            None => Ok(()),
        }
    }

    fn fail_waiting_rows(&mut self, failure: &Error) {
        let destination = &self.state.destination;
        let is_stream_sound = matches!(failure.kind(), ErrorKind::Service | ErrorKind::Denied);
        let pause: Duration = destination.client.config().first_retry_delay * PAUSE_IN_RETRY_DELAYS;
        let abandoned = self.sender.abandon(is_stream_sound, pause);

        let (mut not_stored, mut in_doubt) = (0, 0);
        let mut ledger = self.state.ledger();
        for (request, is_in_doubt) in abandoned {
            let (error, count) = match is_in_doubt {
                true => (RowError::InDoubt(failure.clone()), &mut in_doubt),
                false => (RowError::NotStored(failure.clone()), &mut not_stored),
            };
            *count += request.row_count;
            request.spans.into_iter().for_each(|span| ledger.settle(span.numbers, Some(&error)));
        }
        drop(ledger);
        if not_stored + in_doubt > 0 {
            tracing::error!(table = %destination.table, kind = ?failure.kind(), not_stored, in_doubt, "gave up on rows");
        }
    }
}

/// However the task ends, with its runtime or in a panic, no receipt and no `close` is left waiting.
impl Drop for Task {
    fn drop(&mut self) {
        let reason = Error::local("the sink's task has ended");
        self.state.refuse_rows(reason.clone());
        self.fail_waiting_rows(&reason);
        // Only this sets it.
        let _ = self.state.has_ended.set(());
    }
}

/// Settles receipts as the sender learns of their rows.
struct Settler {
    state: Arc<State>,
    keeper: Option<TokenKeeper>,
}

impl Observer for Settler {
    async fn stream_opened(&mut self, name: &StreamName) -> Result<(), Error> {
        match &mut self.keeper {
            Some(keeper) => keeper.store_new_stream(name).await,
            None => Ok(()),
        }
    }

    async fn before_sending(&mut self, outstanding: Outstanding<'_>) -> Result<(), Error> {
        let Some(keeper) = &mut self.keeper else { return Ok(()) };
        let has_new_gaps = keeper.note_gaps_among(outstanding.numbers());
        if has_new_gaps { keeper.store().await } else { Ok(()) }
    }

    fn rows_stored(&mut self, spans: &[Span]) {
        let mut ledger = self.state.ledger();
        for span in spans {
            ledger.settle(span.numbers.clone(), None);
            self.keeper.iter_mut().for_each(|keeper| keeper.note_stored(span.numbers.clone()));
        }
    }

    async fn rows_refused(&mut self, rows: Vec<RefusedRow>) -> Result<(), Error> {
        let table = &self.state.destination.table;
        tracing::warn!(%table, count = rows.len(), first_row = rows[0].refusal.row, "BigQuery refused rows");
        let mut ledger = self.state.ledger();
        for RefusedRow { refusal: Refusal { row, message, is_in_doubt, .. }, .. } in rows {
            let error = match is_in_doubt {
                true => RowError::InDoubt(Error::invalid(format!(
                    "BigQuery refused a second copy: {message}"
                ))),
                false => RowError::Refused(message),
            };
            ledger.settle(row..row + 1, Some(&error));
        }
        Ok(())
    }
}
