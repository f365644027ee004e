//! The caller's end of one connection: takes rows, bounds those in flight, and closes the stream.

use std::sync::Arc;

use tokio::task::JoinHandle;

use super::batcher::Batcher;
use super::outbox::Counts;
use super::progress::{Progress, Shared, StreamProgress};
use super::sender::Sender;
use super::{Destination, Observer, StreamKind};
use crate::client::{Error, StreamName};
use crate::ingest::Run;
use crate::schema::Table;

/// Writes rows in order, over one connection at a time.
///
/// It nearly always has one stream. It moves on to another only where the `Outbox` demands it.
pub(in crate::client) struct Lane {
    destination: Arc<Destination>,
    shared: Arc<Shared>,
    sender: JoinHandle<()>,
    /// For each buffered stream, oldest first.
    flushes: Vec<Flush>,
}

/// How many rows of a buffered stream are in the table.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::client) struct Flush {
    /// At least this many.
    pub confirmed: u64,
    /// At most this many: a flush was sent for them, and its answer may be lost.
    pub attempted: u64,
}

impl Lane {
    /// Without a `stream`, one is opened when the first request is ready.
    pub fn start(
        destination: Destination,
        stream: Option<StreamName>,
        observer: impl Observer,
    ) -> Self {
        let shared = Arc::new(Shared::new(Batcher::new(&destination)));
        let destination = Arc::new(destination);
        let sender = Sender::new(destination.clone(), shared.clone(), stream, observer);
        Self { destination, shared, sender: tokio::spawn(sender.run()), flushes: Vec::new() }
    }

    pub fn destination(&self) -> &Destination {
        &self.destination
    }

    pub fn counts(&self) -> Counts {
        self.shared.progress().counts
    }

    /// The streams that it has used, oldest first.
    pub fn streams(&self) -> Vec<StreamProgress> {
        self.shared.progress().streams.clone()
    }

    /// The sum over its buffered streams.
    pub fn flushed(&self) -> Flush {
        Flush {
            confirmed: self.flushes.iter().map(|flush| flush.confirmed).sum(),
            attempted: self.flushes.iter().map(|flush| flush.attempted).sum(),
        }
    }

    pub fn take_updated_schema(&self) -> Option<Table> {
        self.shared.progress().updated_schema.take()
    }

    /// Fails if the sender has.
    pub fn check(&self) -> Result<(), Error> {
        self.shared.progress().error.clone().map_or(Ok(()), Err)
    }

    pub async fn wait_for_room(&self) -> Result<(), Error> {
        let limit = self.destination.options.in_flight_bytes.max(1);
        self.wait_until(|progress| progress.in_flight_bytes() < limit).await
    }

    /// Takes rows, none of which may be beyond `Destination::max_row_bytes`.
    pub fn add(&self, run: Run<'_>) {
        self.shared.add(run);
    }

    /// Sends what is waiting, and waits until every row is stored or refused.
    pub async fn drain(&self) -> Result<(), Error> {
        self.shared.progress().batcher.seal();
        self.shared.wake_sender.notify_one();
        self.wait_until(|progress| progress.in_flight_bytes() == 0).await
    }

    /// Sends nothing more, and waits only for the answers that are on their way.
    pub async fn stop(&self) {
        self.shared.progress().is_stopping = true;
        self.shared.wake_sender.notify_one();
        // The sender always ends with an error, which here only says that it has.
        let _ = self.wait_until(|_| false).await;
    }

    /// Ends the sender at once, whatever it is doing, so that the counts no longer change.
    pub async fn abort(&self) {
        self.sender.abort();
        let _ = self.wait_until(|_| false).await;
    }

    /// Makes the acknowledged rows of buffered streams appear. Other streams need no flush.
    pub async fn flush(&mut self) -> Result<(), Error> {
        if self.destination.kind != StreamKind::Buffered {
            return Ok(());
        }
        let streams = self.streams();
        self.flushes.resize(streams.len(), Flush::default());
        for (StreamProgress { name, rows, .. }, flush) in streams.into_iter().zip(&mut self.flushes)
        {
            if rows == flush.confirmed {
                continue;
            }
            flush.attempted = rows;
            if !self.destination.client.flush(&name, rows).await? {
                let message = format!("{name} has fewer than the {rows} rows that it acknowledged");
                return Err(Error::service(message));
            }
            flush.confirmed = rows;
        }
        Ok(())
    }

    /// Drains, flushes and finalizes, as far as the type of stream has those steps.
    pub async fn finish(&mut self) -> Result<(), Error> {
        self.drain().await?;
        self.flush().await?;
        self.sender.abort();
        let open_stream = self.shared.progress().open_stream().cloned();
        let Some(StreamProgress { name, rows, .. }) = open_stream else { return Ok(()) };
        if self.destination.kind == StreamKind::Default {
            return Ok(());
        }
        let length = self.destination.client.finalize(&name).await?;
        if length != rows {
            let message = format!("{name} holds {length} rows, where {rows} were written to it");
            return Err(Error::service(message));
        }
        Ok(())
    }

    async fn wait_until(&self, holds: impl Fn(&Progress) -> bool) -> Result<(), Error> {
        loop {
            // Listening starts before the look, so that a change just after it is not missed.
            let woken = self.shared.wake_lane.notified();
            match &*self.shared.progress() {
                Progress { error: Some(error), .. } => return Err(error.clone()),
                progress if holds(progress) => return Ok(()),
                _ => {}
            }
            woken.await;
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.sender.abort();
    }
}
