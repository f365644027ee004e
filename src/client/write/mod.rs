//! Gets encoded rows into a table, whatever the connection does.
//!
//! ```text
//! Writer, or a load ─> Lane ─┬─> Batcher ─> Outbox ─> Connection ─> BigQuery
//! Sink ──────────────────────┘              └── driven by the Sender task ──┘
//! ```
//!
//! # Why a row cannot land twice
//!
//! On a pending, committed or buffered stream, each request names the offset of its first row,
//! and BigQuery takes a request only if that offset is the current end of the stream. So a second
//! copy of a request that has landed is turned down, with "already exists".
//!
//! That protects a row only as long as it keeps its offset. A request whose answer was lost may
//! still land, at any later time. So `outbox` keeps to one rule: **while a request may be on
//! its way to a stream, its offsets in that stream are never given to other rows.**
//!
//! Taking out a row that BigQuery refuses moves every later row to a lower offset. If no request
//! can be on its way, that is done in place. Otherwise the stream is closed first, which says for
//! good how many rows it has, and the rest go to a new stream.
//!
//! The default stream has no offsets. There a request whose answer was lost is sent again, and its
//! rows are counted as possibly repeated.

mod answers;
mod batcher;
mod change_keys;
mod connection;
mod destination;
mod lane;
mod observer;
mod outbox;
mod progress;
mod request;
mod rows;
mod sender;
mod sink;
mod streams;
mod writer;

use std::time::Duration;

pub(super) use change_keys::ChangeKeys;
pub(super) use destination::Destination;
pub(super) use lane::Lane;
pub(super) use observer::Observer;
pub(super) use request::{RefusedRow, Span};
pub use rows::{Prost, Typed};
pub use sink::{
    FailedRows, Receipt, ResumableSink, ResumeToken, RowError, Sink, SinkOptions, SinkReport,
};
pub use writer::{
    BufferedStream, CommittedStream, DefaultStream, Finalized, PendingStream, Stream, Summary,
    Writer,
};

/// The four types of write stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StreamKind {
    /// Rows appear all at once, at the commit; exactly once.
    #[default]
    Pending,
    /// Rows appear as they are written; at least once.
    Default,
    /// Rows appear as they are written; exactly once.
    Committed,
    /// Rows appear as they are flushed; exactly once.
    Buffered,
}

/// How a [`Writer`] batches, and what it does about rows that BigQuery refuses.
#[derive(Clone, Copy, Debug)]
pub struct WriterOptions {
    /// The size of a request, 2 MiB unless set. A larger row goes alone, up to the service's 20 MB.
    pub request_bytes: usize,
    /// How long a row waits for others to share its request: 100 ms unless set. With
    /// `Duration::MAX` it waits until the request is full, or for `sync`.
    pub linger: Duration,
    /// How much may be unacknowledged before writing waits: 64 MiB unless set.
    pub in_flight_bytes: usize,
    /// Whether to go on without a refused row, and list it in the [`Summary`], rather than fail.
    pub skips_refused_rows: bool,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            request_bytes: 2 << 20,
            linger: Duration::from_millis(100),
            in_flight_bytes: 64 << 20,
            skips_refused_rows: false,
        }
    }
}

/// A row that was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The number that [`Writer::write`] gave for it.
    pub row: u64,
    /// The reason.
    pub message: String,
    /// Whether it was too large to send, so that BigQuery never saw it.
    pub is_local: bool,
    /// Whether it may be in the table all the same, because only a second copy was refused.
    /// That can only happen on the default stream.
    pub is_in_doubt: bool,
}
