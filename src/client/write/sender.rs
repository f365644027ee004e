//! The task that carries out what the `Outbox` decides: it sends, listens, reconnects and waits.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::answers::{interpret, may_have_arrived};
use super::connection::Connection;
use super::observer::Outstanding;
use super::outbox::{Outbox, StreamMustBeClosed, Verdict};
use super::progress::{Shared, StreamProgress};
use super::request::Request;
use super::{Destination, Observer, StreamKind};
use crate::client::catalog::from_storage_api;
use crate::client::transport::grpc::api::AppendRowsResponse;
use crate::client::transport::retry::{Backoff, Failure, Retry};
use crate::client::{Error, StreamName};

pub(super) struct Sender<O> {
    destination: Arc<Destination>,
    shared: Arc<Shared>,
    pub observer: O,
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

/// What the lane had to say when the sender last took its requests.
struct Intake {
    draft_due: Option<Instant>,
    is_stopping: bool,
    is_closing: bool,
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
        let error = self
            .run_until_failure()
            .await
            .err()
            .unwrap_or_else(|| Error::local("the writer was stopped"));
        // The counts come first, so that whoever sees the error sees the final counts.
        self.publish_counts();
        self.shared.progress().error = Some(error);
    }

    /// Gives `Ok` once it is stopped or closed. It may be dropped at any await, before [`Self::abandon`].
    pub async fn run_until_failure(&mut self) -> Result<(), Error> {
        while self.step().await?.is_continue() {
            self.publish_progress();
        }
        Ok(())
    }

    /// Gives up on all rows so far. Gives their requests, each with whether it may be stored.
    ///
    /// It can then be run again, and sends nothing during the `pause`. Later rows go to a new
    /// stream, unless `keeps_stream` and no request can still be on its way to this one.
    pub fn abandon(&mut self, keeps_stream: bool, pause: Duration) -> Vec<(Request, bool)> {
        self.connection = None;
        self.shared.progress().batcher.seal();
        self.take_requests();
        let abandoned = self.outbox.abandon();
        let has_doubt = abandoned.iter().any(|(_, is_in_doubt)| *is_in_doubt);
        if has_doubt || !keeps_stream || self.stream.is_none() {
            self.leave_stream();
        }
        self.failure = None;
        self.backoff = Backoff::new(self.destination.client.config());
        self.resume_at = Instant::now() + pause;
        self.publish_progress();
        abandoned
    }

    /// The stream that it writes to now, if it has one.
    pub fn stream(&self) -> Option<&StreamName> {
        self.stream.as_ref()
    }

    /// For a stream that is given up without being finalized. The default stream is never given up.
    fn leave_stream(&mut self) {
        if self.destination.kind != StreamKind::Default {
            self.stream = None;
            self.connection = None;
            self.outbox.restart_stream();
            self.shared.progress().streams.clear();
        }
    }

    /// Sends what can be sent, then waits for one thing to happen and deals with it.
    async fn step(&mut self) -> Result<ControlFlow<()>, Error> {
        let Intake { draft_due, is_stopping, is_closing } = self.take_requests();
        if is_stopping && !self.outbox.has_unanswered() || is_closing && self.outbox.is_empty() {
            return Ok(ControlFlow::Break(()));
        }
        let is_backing_off = Instant::now() < self.resume_at;
        if !is_stopping && !is_backing_off && self.outbox.can_send() {
            self.send_requests().await?;
        }

        let backoff_end = is_backing_off.then_some(self.resume_at);
        let next_alarm = draft_due.into_iter().chain(backoff_end).min();
        let config = self.destination.client.config();
        let patience = config.silence_limit().saturating_sub(self.waiting_since.elapsed());
        let response = tokio::select! {
            biased;
            Some(response) = async { Some(self.connection.as_mut()?.response().await) } => response,
            () = self.shared.wake_sender.notified() => return Ok(ControlFlow::Continue(())),
            Some(()) = async { sleep_until(next_alarm?).await; Some(()) } => {
                return Ok(ControlFlow::Continue(()));
            }
            () = sleep(patience), if self.outbox.has_unanswered() => Err(Failure::silence(config)),
        };
        self.waiting_since = Instant::now();
        match response {
            Ok(response) => self.handle_response(response).await?,
            Err(failure) => self.handle_lost_connection(failure).await?,
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Moves complete requests into the outbox.
    fn take_requests(&mut self) -> Intake {
        let mut progress = self.shared.progress();
        // With nothing to wait behind, waiting would only delay a receipt.
        if progress.is_closing || self.destination.is_for_sink && self.outbox.is_empty() {
            progress.batcher.seal();
        }
        progress.batcher.take_ready().into_iter().for_each(|request| self.outbox.push(request));
        progress.outbox_bytes = self.outbox.memory_bytes();
        Intake {
            draft_due: progress.batcher.due(),
            is_stopping: progress.is_stopping,
            is_closing: progress.is_closing,
        }
    }

    async fn send_requests(&mut self) -> Result<(), Error> {
        let stream = match self.stream.clone() {
            Some(name) => name,
            None => self.open_stream().await?,
        };
        self.observer.before_sending(Outstanding(&self.outbox)).await?;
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
        let unanswered_rows = self.outbox.counts().in_doubt;
        tracing::info!(table = %self.destination.table, unanswered_rows, "reconnecting");
        self.destination.client.grpc()?.contact.note_reconnect();
        let unanswered_requests = self.outbox.unanswered_requests();
        self.outbox.connection_lost(may_have_arrived(&failure, has_answered, unanswered_requests));
        self.failure = None;
        self.publish_counts();
        self.back_off(failure).await
    }

    /// Sets when to send again, or gives the error if the failure allows no retry.
    async fn back_off(&mut self, mut failure: Failure) -> Result<(), Error> {
        // The rows of a committed stream stay in the table when it expires.
        let is_replaceable = self.destination.is_for_sink && self.outbox.counts().in_doubt == 0;
        if failure.retry == Retry::StreamGone && is_replaceable {
            failure.retry = Retry::TurnedDown;
            self.leave_stream();
        }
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
