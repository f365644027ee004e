//! Reads and encodes the input on threads of its own, for a task to take chunks from.

use std::thread::JoinHandle;

use tokio::sync::mpsc;

use crate::client::Error;
use crate::diagnostic::Diagnostic;
use crate::ingest::{Chunk, Chunks};

pub(super) struct ChunkReader {
    /// Each comes with how much of the input had been read by then.
    chunks: mpsc::Receiver<(Result<Chunk, Diagnostic>, u64)>,
    thread: Option<JoinHandle<()>>,
    bytes_read: u64,
}

impl ChunkReader {
    pub fn start(mut source: Chunks) -> Self {
        let (sender, chunks) = mpsc::channel(2);
        let thread = std::thread::spawn(move || {
            while let Some(chunk) = source.next()
                && sender.blocking_send((chunk, source.bytes_read())).is_ok()
            {}
        });
        Self { chunks, thread: Some(thread), bytes_read: 0 }
    }

    /// The next chunk; none only at the true end of the input. No chunk is lost if this is dropped.
    pub async fn next(&mut self) -> Result<Option<Chunk>, Error> {
        let Some((chunk, bytes_read)) = self.chunks.recv().await else {
            let has_died = self.thread.take().is_some_and(|thread| thread.join().is_err());
            return match has_died {
                true => Err(Error::local("the thread that reads the input has died")),
                false => Ok(None),
            };
        };
        self.bytes_read = bytes_read;
        Ok(Some(chunk?))
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }
}
