//! The task that carries out what the `Outbox` decides: it sends, listens, reconnects and waits.

use std::ops::ControlFlow;
use std::sync::Arc;

use tokio::time::{Instant, sleep, sleep_until};
use tonic::Code;

use super::connection::Connection;
use super::outbox::{Answer, Contradiction, Outbox, StreamMustBeClosed, Verdict};
use super::progress::{Shared, StreamProgress};
use super::request::Request;
use super::{Destination, RefusedRow, Span, StreamKind};
use crate::client::catalog::from_storage_api;
use crate::client::transport::grpc::api::AppendRowsResponse;
use crate::client::transport::grpc::api::append_rows_response::Response;
use crate::client::transport::grpc::classify_answer;
use crate::client::transport::retry::{Backoff, Failure, Retry};
use crate::client::{Error, ErrorKind, StreamName};

/// Hears what becomes of a lane's rows. The sender waits for each call, and ends on an error.
///
/// That lets a load put a fact on disk before the sender acts on it.
pub(in crate::client) trait Observer: Send + 'static {
    /// A stream exists. No row has been sent to it yet.
    fn stream_opened(
        &mut self,
        _name: &StreamName,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        async { Ok(()) }
    }

    /// The stream holds these rows.
    fn rows_stored(&mut self, _rows: &[Span]) {}

    /// The stream takes no more rows. Those that it does not hold will go to a new one.
    fn stream_closed(&mut self) {}

    /// BigQuery has refused these rows. The rows behind them have not been sent again yet.
    fn rows_refused(
        &mut self,
        rows: Vec<RefusedRow>,
    ) -> impl Future<Output = Result<(), Error>> + Send;
}

pub(super) struct Sender<O> {
    destination: Arc<Destination>,
    shared: Arc<Shared>,
    observer: O,
    outbox: Outbox,
    /// None until there is a row for it, and again after it was closed.
    stream: Option<StreamName>,
    connection: Option<Connection>,
    /// The gravest reason why a request in the outbox has failed, other than refused rows.
    failure: Option<Failure>,
    backoff: Backoff,
    /// Nothing is sent before this time.
    resume_at: Instant,
    /// When the service last answered, or was first asked after a quiet spell.
    waiting_since: Instant,
}

impl<O: Observer> Sender<O> {
    pub fn new(
        destination: Arc<Destination>,
        shared: Arc<Shared>,
        stream: Option<StreamName>,
        observer: O,
    ) -> Self {
        let has_offsets = destination.kind != StreamKind::Default;
        let mut sender = Self {
            outbox: Outbox::new(has_offsets, destination.ordered_changes.is_some()),
            backoff: Backoff::new(destination.client.config()),
            destination,
            shared,
            observer,
            stream: None,
            connection: None,
            failure: None,
            resume_at: Instant::now(),
            waiting_since: Instant::now(),
        };
        stream.into_iter().for_each(|name| sender.use_stream(name));
        sender
    }

    /// Runs until it fails or is stopped, and leaves the reason for the lane.
    pub async fn run(mut self) {
        let error = loop {
            match self.step().await {
                Ok(ControlFlow::Continue(())) => self.publish_progress(),
                Ok(ControlFlow::Break(())) => break Error::local("the writer was stopped"),
                Err(error) => break error,
            }
        };
        // The counts come first, so that whoever sees the error sees the final counts.
        self.publish_counts();
        self.shared.progress().error = Some(error);
    }

    /// Sends what can be sent, then waits for one thing to happen and deals with it.
    async fn step(&mut self) -> Result<ControlFlow<()>, Error> {
        let (draft_due, is_stopping) = self.take_requests();
        if is_stopping && !self.outbox.has_unanswered() {
            return Ok(ControlFlow::Break(()));
        }
        let is_backing_off = Instant::now() < self.resume_at;
        if !is_stopping && !is_backing_off && self.outbox.can_send() {
            self.send_requests().await?;
        }

        let backoff_end = is_backing_off.then_some(self.resume_at);
        let next_alarm = draft_due.into_iter().chain(backoff_end).min();
        let response_timeout = self.destination.client.config().response_timeout;
        let patience = response_timeout.saturating_sub(self.waiting_since.elapsed());
        let response = tokio::select! {
            biased;
            Some(response) = async { Some(self.connection.as_mut()?.response().await) } => response,
            () = self.shared.wake_sender.notified() => return Ok(ControlFlow::Continue(())),
            Some(()) = async { sleep_until(next_alarm?).await; Some(()) } => {
                return Ok(ControlFlow::Continue(()));
            }
            () = sleep(patience), if self.outbox.has_unanswered() => {
                let error = Error::service("the service has stopped answering");
                Err(Failure::new(Retry::OutcomeUnknown, error))
            }
        };
        self.waiting_since = Instant::now();
        match response {
            Ok(response) => self.handle_response(response).await?,
            Err(failure) => self.handle_lost_connection(failure).await?,
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Moves complete requests into the outbox. Gives when the next is due, and whether to stop.
    fn take_requests(&mut self) -> (Option<Instant>, bool) {
        let mut progress = self.shared.progress();
        progress.batcher.take_ready().into_iter().for_each(|request| self.outbox.push(request));
        progress.outbox_bytes = self.outbox.memory_bytes();
        (progress.batcher.due(), progress.is_stopping)
    }

    async fn send_requests(&mut self) -> Result<(), Error> {
        let stream = match self.stream.clone() {
            Some(name) => name,
            None => self.open_stream().await?,
        };
        if !self.outbox.has_unanswered() {
            self.waiting_since = Instant::now();
        }
        let connection = self
            .connection
            .get_or_insert_with(|| Connection::new(self.destination.clone(), stream));
        while let Some((request, offset)) = self.outbox.send_next() {
            connection.send(request, offset);
        }
        self.publish_counts();
        Ok(())
    }

    async fn open_stream(&mut self) -> Result<StreamName, Error> {
        let Destination { client, table, kind, .. } = &*self.destination;
        let name = client.open_stream(table, *kind).await?;
        self.observer.stream_opened(&name).await?;
        self.use_stream(name.clone());
        Ok(name)
    }

    fn use_stream(&mut self, name: StreamName) {
        self.stream = Some(name.clone());
        self.shared.progress().streams.push(StreamProgress { name, rows: 0, is_open: true });
    }

    async fn handle_response(&mut self, response: AppendRowsResponse) -> Result<(), Error> {
        if let Some(schema) = &response.updated_schema {
            let table = from_storage_api(&self.destination.table, schema);
            self.shared.progress().updated_schema = table.ok();
        }
        let (answer, failure) = interpret(response);
        match self.outbox.answer(answer)? {
            Verdict::Stored(request) => self.note_stored(&request),
            Verdict::Failed => {
                let is_final = |failure: &Failure| failure.retry == Retry::Never;
                if failure.is_some() && !self.failure.as_ref().is_some_and(is_final) {
                    self.failure = failure;
                }
            }
            Verdict::FailedBehindAnother => {}
        }
        if self.outbox.needs_retry() { self.retry().await } else { Ok(()) }
    }

    fn note_stored(&mut self, request: &Request) {
        self.observer.rows_stored(&request.spans);
        self.backoff = Backoff::new(self.destination.client.config());
    }

    /// Every request has been answered, and some must go again.
    async fn retry(&mut self) -> Result<(), Error> {
        self.publish_counts();
        let refused = loop {
            match self.outbox.retry() {
                Ok(refused) => break refused,
                Err(StreamMustBeClosed) => self.close_stream().await?,
            }
        };
        if !refused.is_empty() {
            self.observer.rows_refused(refused).await?;
            self.backoff = Backoff::new(self.destination.client.config());
        }
        match self.failure.take() {
            Some(failure) => self.back_off(failure).await,
            None => Ok(()),
        }
    }

    /// Makes sure that no request which is still on its way can put a row in the table.
    async fn close_stream(&mut self) -> Result<(), Error> {
        self.connection = None;
        let name = self.stream.take().expect("requests were sent to a stream");
        let final_length = match self.destination.kind {
            // Its rows appear only as far as it is flushed, and it will never be flushed past
            // those that are acknowledged. Finalizing it would keep even those from being flushed.
            StreamKind::Buffered => self.outbox.stream_length(),
            _ => self.destination.client.finalize(&name).await?,
        };
        for request in self.outbox.stream_closed(final_length)? {
            self.note_stored(&request);
        }
        self.observer.stream_closed();
        if let Some(stream) = self.shared.progress().open_stream() {
            stream.rows = final_length;
            stream.is_open = false;
        }
        self.publish_counts();
        Ok(())
    }

    async fn handle_lost_connection(&mut self, failure: Failure) -> Result<(), Error> {
        let has_answered =
            self.connection.take().is_some_and(|connection| connection.has_answered());
        // The service closes idle connections, which costs nothing and is no failure.
        if !self.outbox.has_unanswered() {
            return Ok(());
        }
        self.outbox.connection_lost(may_have_arrived(&failure, has_answered));
        self.failure = None;
        self.publish_counts();
        self.back_off(failure).await
    }

    /// Sets when to send again, or gives the error if the failure allows no retry.
    async fn back_off(&mut self, failure: Failure) -> Result<(), Error> {
        let Destination { client, table, descriptor, .. } = &*self.destination;
        let failure = client.allow_for_lag(failure, table, Some(descriptor)).await;
        // A connection keeps the token and the schema that it was opened with.
        if matches!(failure.retry, Retry::Unauthenticated | Retry::UnknownColumn) {
            self.connection = None;
        }
        self.resume_at = Instant::now() + self.backoff.after(failure, &client.grpc()?.contact)?;
        Ok(())
    }

    /// Tells the lane how much room it has. It comes last in a step, so a lane that finds nothing
    /// in flight knows that the observer has heard of every row.
    fn publish_progress(&self) {
        self.publish_counts();
        self.shared.progress().outbox_bytes = self.outbox.memory_bytes();
        self.shared.wake_lane.notify_waiters();
    }

    fn publish_counts(&self) {
        let mut progress = self.shared.progress();
        progress.counts = self.outbox.counts();
        if let Some(stream) = progress.open_stream() {
            stream.rows = self.outbox.stream_length();
        }
    }
}

/// However the task ends, a panic included, nobody is left waiting for it.
impl<O> Drop for Sender<O> {
    fn drop(&mut self) {
        self.shared.progress().error.get_or_insert_with(|| Error::local("the writer has ended"));
        self.shared.wake_lane.notify_waiters();
    }
}

/// What a response says of its request, and the failure to act on if the request is not stored.
fn interpret(response: AppendRowsResponse) -> (Answer, Option<Failure>) {
    if !response.row_errors.is_empty() {
        let reasons = response.row_errors.into_iter().map(|row| (row.index as u64, row.message));
        return (Answer::RowsRefused(reasons.collect()), None);
    }
    let status = match response.response {
        Some(Response::Error(status)) if status.code != Code::Ok as i32 => status,
        _ => return (Answer::Stored, None),
    };
    let mut failure = classify_answer(&status);
    let answer = match Code::from(status.code) {
        Code::AlreadyExists => Answer::OffsetExists,
        Code::OutOfRange => {
            // On a new connection, a stream's length can lag behind what it has acknowledged.
            failure.retry = Retry::TurnedDown;
            Answer::NotStored
        }
        _ if failure.retry == Retry::OutcomeUnknown => Answer::Unknown,
        _ => Answer::NotStored,
    };
    (answer, Some(failure))
}

impl From<Contradiction> for Error {
    fn from(Contradiction(message): Contradiction) -> Self {
        Self::service(message)
    }
}

/// Whether the service may have taken requests of a call that has ended with this failure.
fn may_have_arrived(failure: &Failure, has_answered: bool) -> bool {
    if matches!(failure.retry, Retry::Unreached | Retry::NoToken) {
        return false;
    }
    // A call that is ended for a fault of the caller's, such as a missing permission, did nothing
    // if that is the service's first word. A token is different: it can expire in mid-call.
    let is_callers_fault =
        failure.error.kind() != ErrorKind::Service && failure.retry != Retry::Unauthenticated;
    has_answered || !is_callers_fault
}
