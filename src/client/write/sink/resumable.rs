//! A sink that stores each row exactly once, across restarts of its process.

use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;

use super::state::{Handle, State};
use super::token::{Store, TokenKeeper};
use super::{Receipt, ResumeToken, SinkOptions, SinkReport, task};
use crate::client::{Client, Error, ErrorKind, StreamKind, TableId};
use crate::ingest::Encode;
use crate::{Batch, Row};

/// Writes an input whose messages have positions, such as the offsets of one Kafka partition.
///
/// It has its caller store a small [`ResumeToken`] now and then: when it starts and closes, and
/// before it passes a refused row or a gap in the positions. From the last token, a new process
/// learns the [`position`](Self::position) at which the input must go on, and shuts the old process
/// out of the table.
///
/// A refused row fails only its own receipt. But when the sink gives up on rows, as after a long
/// outage, it closes, so that no later row can pass them. Resume it, as after a restart. That also
/// settles the rows that were in doubt.
///
/// Dropping it without [`close`](Self::close) is like a crash: it stops at once, and the next
/// resume finds out how far it got.
pub struct ResumableSink<R: ?Sized>(Handle<R>);

impl Client {
    /// Opens a [`ResumableSink`] for any table and any kind of row, on a committed stream.
    ///
    /// `last_token` is the one that is stored, or none for a new input. `store` must fail for a token
    /// that does not [follow](ResumeToken::follows) the stored one, and otherwise return only once
    /// it would survive a crash.
    ///
    /// # Errors
    /// With [`ErrorKind::InDoubt`], the token's stream was not closed cleanly and has expired, which
    /// takes three days. Its rows from [`ResumeToken::position`] on may or may not be in the table:
    /// find out by a query, and resume from [`ResumeToken::settled_at`]. Other kinds are as for
    /// [`Client::sink`], or a failure of `store`.
    pub async fn resume_sink<E, F, Cause>(
        &self,
        table: &TableId,
        rows: E,
        options: SinkOptions,
        last_token: Option<ResumeToken>,
        mut store: impl FnMut(ResumeToken) -> F + Send + 'static,
    ) -> Result<ResumableSink<E::Row>, Error>
    where
        E: Encode + Send + 'static,
        F: Future<Output = Result<(), Cause>> + Send + 'static,
        Cause: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let options = SinkOptions { stream: StreamKind::Committed, ..options };
        let descriptor = Bytes::copy_from_slice(rows.descriptor());
        let destination =
            self.sink_destination(table, descriptor, rows.columns_with_default(), options).await?;
        let last_token = last_token.unwrap_or_else(|| ResumeToken::first(table));
        last_token.check(table)?;
        let position = self.close_stream_of(&last_token).await?;

        let as_error = |cause: Cause| {
            Error::caused_by(ErrorKind::Local, std::io::Error::other(cause))
                .context("cannot store the resume token")
        };
        let store: Store =
            Box::new(move |token| store(token).map(move |stored| stored.map_err(as_error)).boxed());
        let mut keeper = TokenKeeper::new(last_token.settled_at(position), store);
        let stream = self.open_stream(table, options.stream).await?;
        keeper.store_new_stream(&stream).await?;

        let state = State::new(destination, position);
        task::start(state.clone(), stream, Some(keeper));
        Ok(ResumableSink(Handle::new(state, rows)))
    }

    /// Bars the token's stream to whoever still writes to it. Gives the position after its last row.
    async fn close_stream_of(&self, token: &ResumeToken) -> Result<u64, Error> {
        let Some(stream) = token.stream() else { return Ok(token.position()) };
        let in_doubt = |cause: Error| {
            let position = token.position();
            let doubt =
                format!("it is not known which rows from position {position} on are in the table");
            cause.with_kind(ErrorKind::InDoubt).context(doubt)
        };
        match self.finalize(stream).await {
            Ok(length) => token.position_after(length).ok_or_else(|| {
                in_doubt(Error::service(format!(
                    "the stream has {length} rows, which does not suit the token"
                )))
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(in_doubt(error)),
            Err(error) => Err(error),
        }
    }
}

impl<R: ?Sized> ResumableSink<R> {
    /// The next position that it takes. Before the first `send`, that is where the input must go
    /// on, and 0 for a new input.
    ///
    /// Later it counts rows that are on their way or have failed, so do not commit it to a queue.
    pub fn position(&self) -> u64 {
        self.0.state.ledger().next_number
    }

    /// Takes the row of the message at `position`. It waits only while too much is unacknowledged.
    ///
    /// Positions must rise, and may leave gaps. If the future is dropped, the row was not taken.
    ///
    /// # Errors
    /// The sink is closed, or `position` is before [`Self::position`].
    pub async fn send(&mut self, position: u64, row: &R) -> Result<Receipt, Error> {
        self.0.send(Some(position), row).await
    }

    /// What has become of the rows since it was resumed, for metrics.
    pub fn report(&self) -> SinkReport {
        self.0.state.report()
    }

    /// As [`Sink::close`](super::Sink::close). If the report [says so](SinkReport::is_closed_cleanly),
    /// the last token is stored, and never expires.
    pub async fn close(&mut self, deadline: Duration) -> SinkReport {
        self.0.state.close(deadline).await
    }
}

impl<R: Row> ResumableSink<R> {
    /// Takes the rows of a batch, whose positions follow each other from `first_position`.
    ///
    /// # Errors
    /// As [`Self::send`].
    pub async fn send_batch(
        &mut self,
        first_position: u64,
        batch: &Batch<R>,
    ) -> Result<Receipt, Error> {
        self.0.state.send_batch(Some(first_position), batch).await
    }
}

/// If it went on in the background, its last token could overwrite that of its successor.
impl<R: ?Sized> Drop for ResumableSink<R> {
    fn drop(&mut self) {
        self.0.state.give_up.notify_one();
    }
}

impl<R: ?Sized> std::fmt::Debug for ResumableSink<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ResumableSink({}, at {})", self.0.state.destination.table, self.position())
    }
}
