//! Writing rows. A [`Writer`] encodes them, a `Lane` gathers them into requests, and its
//! `Sender` task gets each request into the stream exactly once, whatever the connection does.

mod connection;
mod encode;
pub(super) mod lane;
mod request;
mod sender;
mod writer;

use std::time::Duration;

pub use encode::{Encode, Prost, Typed};
pub use writer::{
    BufferedStream, CommittedStream, DefaultStream, Finalized, PendingStream, Stream, Summary,
    Writer,
};

/// The four types of write stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum StreamKind {
    /// Rows appear all at once, at the commit; exactly once
    #[default]
    Pending,
    /// Rows appear as they are written; at least once
    Default,
    /// Rows appear as they are written; exactly once
    Committed,
    /// Rows appear as they are flushed; exactly once
    Buffered,
}

/// How a [`Writer`] batches, and what it does about rows that BigQuery refuses.
#[derive(Clone, Copy, Debug)]
pub struct WriterOptions {
    /// The size of a request, 2 MiB unless set. A larger row goes alone, up to the service's 20 MB.
    pub request_bytes: usize,
    /// How long a row waits for others to share its request: 100 ms unless set.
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

/// A row that BigQuery refused.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Refusal {
    /// The number that [`Writer::write`] gave for it.
    pub row: u64,
    /// BigQuery's reason.
    pub message: String,
}
