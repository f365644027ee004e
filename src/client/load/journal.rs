//! Puts the rejects and the ledger on disk, in an order that is safe to be cut off at any point.
//!
//! The rejects are saved first, and then the checkpoint that says how far they reach. If the
//! process dies between the two, the next run cuts the rejects back to the old checkpoint's mark
//! and judges those rows again. So a row is never both rejected and stored, and never neither.

use std::convert::Infallible;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::{mpsc, oneshot};

use super::checkpoint::Checkpoint;
use super::ledger::Ledger;
use super::{Load, LoadEvents};
use crate::client::write::{Observer, RefusedRow, Span};
use crate::client::{Error, StreamKind, StreamName};
use crate::ingest::Reject;
use crate::row;

/// The ledger, which the lanes' tasks update too.
#[derive(Clone, Default)]
pub(super) struct SharedLedger(Arc<Mutex<Ledger>>);

impl SharedLedger {
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock()
    }
}

/// The caller's events cannot leave the load's task, so a lane asks that task to save for it.
pub(super) struct SaveRequest {
    lane: usize,
    refused: Vec<Reject>,
    done: oneshot::Sender<Result<(), Error>>,
}

pub(super) struct Journal<'a, E> {
    load: &'a Load,
    pub ledger: SharedLedger,
    /// Two futures of the load's task take turns with it. Neither holds it across an await.
    files: Mutex<Files<'a, E>>,
}

struct Files<'a, E> {
    events: &'a mut E,
    checkpoint: Option<Checkpoint>,
    has_unsaved_rejects: bool,
    /// After a failed write nobody knows what the rejects hold, so nothing more may be saved.
    failure: Option<Error>,
}

impl<'a, E: LoadEvents> Journal<'a, E> {
    pub fn new(load: &'a Load, events: &'a mut E, checkpoint: Option<Checkpoint>) -> Self {
        let files = Files { events, checkpoint, has_unsaved_rejects: false, failure: None };
        Self { load, ledger: SharedLedger::default(), files: Mutex::new(files) }
    }

    /// Tells the caller something that changes no file.
    pub fn tell<T>(&self, tell: impl FnOnce(&mut E) -> T) -> T {
        tell(self.files().events)
    }

    /// Leaves a row out. It had been given to `lane` if it is BigQuery that refused it.
    ///
    /// This is the error of the load if the load may not go past rejects.
    pub fn reject(&self, reject: &Reject, lane: Option<usize>) -> Result<(), Error> {
        if !self.load.goes_past_rejects {
            return Err(reject.clone().into());
        }
        self.write(|files| {
            files.events.rejected(reject)?;
            files.has_unsaved_rejects = true;
            Ok(())
        })?;
        self.ledger.lock().note_rejected(reject.row_number, lane);
        Ok(())
    }

    /// Saves what must be on disk before the load goes on: the checkpoint, and the rejects so far.
    ///
    /// Without a checkpoint, the rejects of pending streams can wait: no row appears until the commit.
    pub fn save_if_needed(&self) -> Result<(), Error> {
        let rows_appear_at_once = self.load.stream != StreamKind::Pending;
        if self.load.checkpoint.is_none() && !rows_appear_at_once {
            return Ok(());
        }
        self.write(|files| files.save(&self.ledger))
    }

    /// Saves everything, and has the caller's file of rejects made even if there are none.
    pub fn save_all(&self) -> Result<(), Error> {
        self.write(|files| {
            files.has_unsaved_rejects |= self.load.goes_past_rejects;
            files.save(&self.ledger)
        })
    }

    pub fn has_unsaved_rejects(&self) -> bool {
        self.files().has_unsaved_rejects
    }

    /// Answers the lanes' requests, for as long as it is polled.
    pub async fn serve(&self, mut requests: mpsc::UnboundedReceiver<SaveRequest>) -> Infallible {
        while let Some(SaveRequest { lane, refused, done }) = requests.recv().await {
            let rejected = refused.iter().try_for_each(|reject| self.reject(reject, Some(lane)));
            // A lane that has been dropped no longer listens.
            let _ = done.send(rejected.and_then(|()| self.save_if_needed()));
        }
        std::future::pending().await
    }

    fn files(&self) -> MutexGuard<'_, Files<'a, E>> {
        self.files.lock()
    }

    fn write(
        &self,
        write: impl FnOnce(&mut Files<'a, E>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut files = self.files();
        if let Some(error) = &files.failure {
            return Err(error.clone());
        }
        let result = write(&mut files);
        files.failure = result.clone().err();
        result
    }
}

impl<E: LoadEvents> Files<'_, E> {
    fn save(&mut self, ledger: &SharedLedger) -> Result<(), Error> {
        if self.has_unsaved_rejects {
            let mark = self.events.save_rejects()?;
            ledger.lock().rejects_mark = mark;
            self.has_unsaved_rejects = false;
        }
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        // The lanes wait for the ledger only while it is printed, and not for the disk.
        let text = checkpoint.to_text(&ledger.lock());
        checkpoint.write(&text)
    }
}

/// Keeps the ledger up to date with one lane.
pub(super) struct LaneObserver {
    pub lane: usize,
    pub kind: StreamKind,
    pub ledger: SharedLedger,
    pub save_requests: mpsc::UnboundedSender<SaveRequest>,
}

impl LaneObserver {
    async fn save(&self, refused: Vec<Reject>) -> Result<(), Error> {
        let (done, saved) = oneshot::channel();
        // If the load has ended, the request is dropped, which the wait then shows.
        let _ = self.save_requests.send(SaveRequest { lane: self.lane, refused, done });
        saved.await.unwrap_or_else(|_| Err(Error::local("the load has ended")))
    }
}

impl Observer for LaneObserver {
    async fn stream_opened(&mut self, name: &StreamName) -> Result<(), Error> {
        self.ledger.lock().note_stream_opened(self.lane, name.clone());
        self.save(Vec::new()).await
    }

    fn rows_stored(&mut self, rows: &[Span]) {
        let mut ledger = self.ledger.lock();
        rows.iter().for_each(|span| ledger.note_stored(self.lane, span.numbers.clone()));
    }

    fn stream_closed(&mut self) {
        // A buffered stream is closed without a call, and still has to be flushed.
        let is_finalized = self.kind != StreamKind::Buffered;
        self.ledger.lock().note_stream_closed(self.lane, is_finalized);
    }

    async fn rows_refused(&mut self, rows: Vec<RefusedRow>) -> Result<(), Error> {
        let reject = |RefusedRow { refusal, origin }| {
            let origin = origin.expect("the rows of a load come from an input");
            let error = refused_by_bigquery(&refusal.message, refusal.is_in_doubt);
            Reject { is_in_doubt: refusal.is_in_doubt, ..origin.reject(refusal.row, error) }
        };
        self.save(rows.into_iter().map(reject).collect()).await
    }
}

pub(super) fn refused_by_bigquery(message: &str, is_in_doubt: bool) -> row::Error {
    let what = match is_in_doubt {
        true => "in doubt: a copy sent earlier may be in the table, and BigQuery refused this one",
        false => "BigQuery refused it",
    };
    row::Error::of_kind(row::ErrorKind::Refused, format_args!("{what}: {message}"))
}
