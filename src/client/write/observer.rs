//! How the sender tells its owner what it does.

use std::ops::Range;

use super::outbox::Outbox;
use super::{RefusedRow, Span};
use crate::client::{Error, StreamName};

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

    /// Requests are about to be sent.
    fn before_sending(
        &mut self,
        _outstanding: Outstanding<'_>,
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

/// Every row that the sender has taken, and that the stream does not hold yet.
#[derive(Clone, Copy)]
pub(in crate::client) struct Outstanding<'a>(pub(super) &'a Outbox);

impl Outstanding<'_> {
    /// Their numbers, in the order of their offsets.
    pub fn numbers(self) -> impl Iterator<Item = Range<u64>> {
        self.0.requests().flat_map(|request| &request.spans).map(|span| span.numbers.clone())
    }
}
