//! A writer for services: shared by many tasks, with a receipt for each row, and outlasting outages.
//!
//! `Sink` encodes a row and gives it to the same `Batcher` and `Sender` that a `Writer` uses. The
//! `Ledger` knows which receipts wait for which rows. The `task` drives the sender, and where a
//! writer would end with an error, it fails the waiting receipts and goes on.

mod ledger;
mod receipt;
mod report;
mod resumable;
mod state;
mod task;
mod token;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
pub use receipt::{Receipt, RowError};
pub use report::{FailedRows, SinkReport};
pub use resumable::ResumableSink;
use state::{Handle, State};
pub use token::ResumeToken;

use super::{Destination, StreamKind, WriterOptions};
use crate::client::{Client, Error, TableId};
use crate::ingest::Encode;
use crate::schema::Table;
use crate::{Batch, Row};

/// Which stream a [`Sink`] writes to, and how it batches.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SinkOptions {
    /// [`StreamKind::Default`] unless set, on which a row may be repeated when a connection is
    /// lost. On [`StreamKind::Committed`] it is not, but there are no upserts or deletes.
    pub stream: StreamKind,
    /// The size of a request, 2 MiB unless set. A larger row goes alone, up to the service's 20 MB.
    pub request_bytes: usize,
    /// How long a row waits for others while an earlier request is unanswered: 5 ms unless set.
    /// With no such request it goes at once.
    pub linger: Duration,
    /// How much may be unacknowledged before `send` waits: 64 MiB unless set.
    pub in_flight_bytes: usize,
}

impl Default for SinkOptions {
    fn default() -> Self {
        let WriterOptions { request_bytes, in_flight_bytes, .. } = WriterOptions::default();
        Self {
            stream: StreamKind::Default,
            request_bytes,
            linger: Duration::from_millis(5),
            in_flight_bytes,
        }
    }
}

impl SinkOptions {
    /// For a committed stream, on which each row with an `Ok` receipt is stored exactly once.
    pub fn committed() -> Self {
        Self { stream: StreamKind::Committed, ..Self::default() }
    }
}

/// Writes rows of type `R` to one table, for any number of tasks. Clones share one connection.
///
/// A refused row fails its own [`Receipt`] and no other. When retries have got nowhere for
/// [`Config::retry_for`](crate::client::Config::retry_for), the waiting receipts fail, and the sink
/// tries again with the next row.
///
/// Once the last clone is dropped, what was sent is still written, for as long as the runtime
/// lives. Before a process ends, call [`close`](Self::close).
pub struct Sink<R: ?Sized>(Arc<Handle<R>>);

impl Client {
    /// Opens a sink for any table and any kind of row. For generated rows, see
    /// [`Dataset::sink`](crate::client::Dataset::sink).
    ///
    /// # Errors
    /// The stream is neither the default nor a committed one, or cannot be created. Or the rows are
    /// upserts and deletes, and the table cannot be fetched to learn its primary key.
    pub async fn sink<E: Encode + Send + 'static>(
        &self,
        table: &TableId,
        rows: E,
        options: SinkOptions,
    ) -> Result<Sink<E::Row>, Error> {
        let descriptor = Bytes::copy_from_slice(rows.descriptor());
        let destination =
            self.sink_destination(table, descriptor, rows.columns_with_default(), options).await?;
        let stream = self.open_stream(table, options.stream).await?;
        let state = State::new(destination, 0);
        task::start(state.clone(), stream, None);
        Ok(Sink(Arc::new(Handle::new(state, rows))))
    }

    async fn sink_destination(
        &self,
        table: &TableId,
        descriptor: Bytes,
        columns_with_default: Vec<String>,
        options: SinkOptions,
    ) -> Result<Destination, Error> {
        let SinkOptions { stream, request_bytes, linger, in_flight_bytes } = options;
        if !matches!(stream, StreamKind::Default | StreamKind::Committed) {
            return Err(Error::local(
                "a receipt says that its row is in the table, so a sink needs the default or a committed stream",
            ));
        }
        let options =
            WriterOptions { request_bytes, linger, in_flight_bytes, skips_refused_rows: true };
        let destination =
            Destination::new(self, table, stream, descriptor, columns_with_default, options)
                .await?;
        Ok(Destination { is_for_sink: true, ..destination })
    }
}

impl<R: ?Sized> Sink<R> {
    /// Takes a row, and gives its receipt. It waits only while too much is unacknowledged.
    ///
    /// If the future is dropped, the row was not taken.
    ///
    /// # Errors
    /// The sink is closed. Whatever is wrong with the row itself, its receipt says.
    pub async fn send(&self, row: &R) -> Result<Receipt, Error> {
        self.0.send(None, row).await
    }

    /// What has become of the rows so far, for metrics.
    pub fn report(&self) -> SinkReport {
        self.0.state.report()
    }

    /// The table's new schema, once for each time that the service gives notice of one.
    ///
    /// This sink goes on working. To write the new columns, open another.
    pub fn updated_schema(&self) -> Option<Table> {
        self.0.state.shared.progress().updated_schema.take()
    }

    /// Takes no more rows from any clone, and waits until every receipt is settled.
    ///
    /// After the `deadline`, the rows that are left fail as not stored or as in doubt. If the
    /// future is dropped, the sink goes on closing, and this can be called again.
    pub async fn close(&self, deadline: Duration) -> SinkReport {
        self.0.state.close(deadline).await
    }
}

impl<R: Row> Sink<R> {
    /// Takes all the rows of a batch, in order, and gives one receipt for them.
    ///
    /// If the future is dropped, no row was taken.
    ///
    /// # Errors
    /// The sink is closed, or was opened with another descriptor than that of `R`.
    pub async fn send_batch(&self, batch: &Batch<R>) -> Result<Receipt, Error> {
        self.0.state.send_batch(None, batch).await
    }
}

impl<R: ?Sized> Clone for Sink<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R: ?Sized> std::fmt::Debug for Sink<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Sink({})", self.0.state.destination.table)
    }
}
