//! Closes the streams of an earlier run, and so learns which of its rows they hold.

use std::ops::RangeInclusive;

use super::journal::Journal;
use super::ledger::{Ledger, Stage};
use super::{Load, LoadEvents, RejectsMark};
use crate::client::{Client, Error, ErrorKind, StreamKind, StreamName};

/// Makes the checkpoint's ledger exact, and hands it to the journal.
pub(super) async fn resume(
    client: &Client,
    load: &Load,
    mut ledger: Ledger,
    journal: &Journal<'_, impl LoadEvents>,
) -> Result<(), Error> {
    let mut flushed_streams = Vec::new();
    for index in 0..ledger.streams.len() {
        let entry = &ledger.streams[index];
        let possible_lengths = entry.rows..=entry.rows + entry.unconfirmed.row_count();
        let length = match &entry.name {
            Some(name) if !entry.is_settled => {
                if load.stream == StreamKind::Buffered {
                    flushed_streams.push(name.clone());
                }
                close_abandoned(client, load.stream, name, possible_lengths).await?
            }
            _ => Some(entry.rows),
        };
        // An expired pending stream has lost rows that the ledger no longer lists. But none of the
        // load is in the table yet, so it can simply start again.
        let Some(length) = length else {
            return journal.tell(|events| events.resume_rejects(0, RejectsMark::default()));
        };
        ledger.settle(index, length);
    }
    ledger.streams.retain(|entry| entry.rows > 0);
    journal.tell(|events| events.resume_rejects(ledger.rejected, ledger.rejects_mark))?;
    *journal.ledger.lock() = ledger;

    // A flush that `flush_all` tried may still be on its way, and would show rows that land late.
    // Finalizing bars both. The ledger is saved first, since the search could not be made again.
    if !flushed_streams.is_empty() {
        journal.save_if_needed()?;
    }
    for stream in &flushed_streams {
        client.finalize(stream).await?;
    }
    Ok(())
}

/// Makes sure that a stream can show no more rows than it does now, and gives how many that is.
///
/// Gives none for a pending stream that has expired.
pub(super) async fn close_abandoned(
    client: &Client,
    kind: StreamKind,
    stream: &StreamName,
    possible_lengths: RangeInclusive<u64>,
) -> Result<Option<u64>, Error> {
    let has_nothing_open = possible_lengths.start() == possible_lengths.end();
    let length = match kind {
        StreamKind::Buffered => flush_all(client, stream, possible_lengths.clone()).await,
        StreamKind::Committed if has_nothing_open => Ok(*possible_lengths.start()),
        _ => client.finalize(stream).await,
    };
    let is_gone = |error: &Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Invalid);
    let error = match length {
        Ok(length) if possible_lengths.contains(&length) => return Ok(Some(length)),
        Ok(length) => {
            Error::service(format!("it holds {length} rows, which this load cannot have left"))
        }
        Err(error) if kind == StreamKind::Pending && is_gone(&error) => return Ok(None),
        Err(error) => error,
    };
    // The rows that it may hold are not at fault, whatever kind of error the service gave.
    Err(error.with_kind(ErrorKind::Service).context(format_args!("cannot resume {stream}")))
}

/// Flushes all the rows of a buffered stream, and gives their number.
///
/// Only finalizing tells a stream's length, and a finalized stream cannot be flushed. So this
/// searches for the longest flush that the stream takes. The run that wrote to the stream only
/// asked to flush rows that it had acknowledged, so none of its flushes can show a row that lands later.
async fn flush_all(
    client: &Client,
    stream: &StreamName,
    possible_lengths: RangeInclusive<u64>,
) -> Result<u64, Error> {
    let (mut at_least, mut at_most) = possible_lengths.into_inner();
    if at_least > 0 && !client.flush(stream, at_least).await? {
        return Err(Error::service(format!(
            "it lacks some of the {at_least} rows that it acknowledged"
        )));
    }
    while at_least < at_most {
        let middle = at_least + (at_most - at_least).div_ceil(2);
        if client.flush(stream, middle).await? {
            at_least = middle;
        } else {
            at_most = middle - 1;
        }
    }
    Ok(at_least)
}

/// Asks which of the streams that were left for others to commit have been, and gives their rows.
pub(super) async fn count_offered(
    client: &Client,
    journal: &Journal<'_, impl LoadEvents>,
) -> Result<u64, Error> {
    let offered: Vec<_> = {
        let ledger = journal.ledger.lock();
        let streams = ledger.streams.iter().filter(|_| ledger.stage == Stage::Offered);
        streams.filter_map(|entry| Some((entry.name.clone()?, entry.rows))).collect()
    };
    let mut committed_rows = 0;
    for (stream, rows) in &offered {
        let is_committed = client.is_committed(stream).await;
        if is_committed.map_err(|error| error.context(format_args!("cannot look up {stream}")))? {
            committed_rows += rows;
        }
    }
    let mut ledger = journal.ledger.lock();
    if !offered.is_empty() && committed_rows == ledger.stored_rows() {
        ledger.stage = Stage::Committed;
    }
    Ok(committed_rows)
}
