//! What a lane and its sender task share. The lane adds rows, and the sender says how far they got.

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::batcher::Batcher;
use super::outbox::Counts;
use crate::client::{Error, StreamName};
use crate::ingest::Run;
use crate::schema::Table;

pub(super) struct Shared {
    progress: Mutex<Progress>,
    pub wake_sender: Notify,
    pub wake_lane: Notify,
}

pub(super) struct Progress {
    // The lane sets these.
    pub batcher: Batcher,
    /// Nothing more is to be sent, and the sender ends once it has heard all answers.
    pub is_stopping: bool,
    /// No more rows will come, and the sender ends once it has dealt with all that it has.
    pub is_closing: bool,

    // The sender sets these.
    /// Oldest first. Only the last can still be open.
    pub streams: Vec<StreamProgress>,
    pub counts: Counts,
    /// The memory of the requests that the sender has taken, and that are not yet dealt with.
    pub outbox_bytes: usize,
    pub updated_schema: Option<Table>,
    /// Why the sender has ended.
    pub error: Option<Error>,
}

#[derive(Clone, Debug)]
pub(in crate::client) struct StreamProgress {
    pub name: StreamName,
    /// The rows that it is known to hold.
    pub rows: u64,
    pub is_open: bool,
}

impl Shared {
    pub fn new(batcher: Batcher) -> Self {
        let progress = Progress {
            batcher,
            is_stopping: false,
            is_closing: false,
            streams: Vec::new(),
            counts: Counts::default(),
            outbox_bytes: 0,
            updated_schema: None,
            error: None,
        };
        Self {
            progress: Mutex::new(progress),
            wake_sender: Notify::new(),
            wake_lane: Notify::new(),
        }
    }

    /// Adds rows. Gives true if they have started a request.
    pub fn add(&self, run: Run<'_>) -> bool {
        let has_started_request = self.progress().batcher.add(run);
        if has_started_request {
            self.wake_sender.notify_one();
        }
        has_started_request
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock()
    }
}

impl Progress {
    /// The memory of all complete requests whose rows are neither stored nor refused.
    pub fn in_flight_bytes(&self) -> usize {
        self.batcher.sealed_bytes() + self.outbox_bytes
    }

    pub fn open_stream(&mut self) -> Option<&mut StreamProgress> {
        self.streams.last_mut().filter(|stream| stream.is_open)
    }
}
