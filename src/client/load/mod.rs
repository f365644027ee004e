//! Loads files of rows over several connections, and accounts for every row.
//!
//! Each row of the input has a number, whether or not it is valid. The `Ledger` knows where each
//! number is: unsent, given to a stream, stored, or rejected. The `Dealer` moves rows from the
//! input to the lanes of `write`, and the `Journal` puts the ledger and the rejects on disk.
//!
//! # Why a row cannot land twice when a load is resumed
//!
//! Within a run, the offsets in `write` see to that. Across runs it rests on three rules.
//!
//! 1. Before a row is sent, the checkpoint says which stream it goes to and in which order. So a
//!    stream's length says exactly which rows it holds.
//! 2. A new run first closes each stream of the old one that could still grow, and learns its length. A
//!    request of the old run that is still on its way can then no longer put a row in the table.
//! 3. The new run sends only the rows that no stream holds and that were not rejected, and it
//!    sends them to new streams.
//!
//! None of this asks the new run to judge a row as the old run did, so any later release can resume.

mod account;
mod checkpoint;
mod dealer;
mod fit;
mod journal;
mod ledger;
mod options;
mod reader;
mod resume;
mod row_set;
mod run;
mod start;

use std::pin::pin;

pub use options::{Load, LoadEvents, LoadReport, RejectsMark};

use super::{Client, Error};
use crate::ingest::Input;

impl Client {
    /// Loads files of rows. Once `interrupt` completes, it stops as soon as it can account for them.
    ///
    /// For a load that is never interrupted, pass [`std::future::pending()`].
    pub async fn load(
        &self,
        load: &Load,
        inputs: Vec<Input>,
        events: &mut impl LoadEvents,
        interrupt: impl Future<Output = ()>,
    ) -> LoadReport {
        let mut interrupt = pin!(async {
            interrupt.await;
            Error::local("interrupted")
        });
        let started = tokio::select! {
            started = start::start(self, load, inputs, events) => started,
            error = &mut interrupt => Err(error),
        };
        match started {
            Ok(started) => started.run(interrupt).await,
            Err(error) => LoadReport {
                error: Some(error),
                has_unread_input: true,
                has_uncounted_run: load
                    .checkpoint
                    .as_deref()
                    .is_some_and(checkpoint::tells_of_rows),
                ..LoadReport::default()
            },
        }
    }
}
