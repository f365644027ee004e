//! The library's writer. The type of its stream is part of its own type.

use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use super::Typed;
use super::{Destination, Lane, Observer, Refusal, RefusedRow, StreamKind, WriterOptions};
use crate::client::DatasetId;
use crate::client::{Client, Error, ErrorKind, StreamName, TableId};
use crate::ingest::{Encode, MissingValue, Run};
use crate::row::Dynamic;
use crate::schema::Table;
use crate::{Batch, TableRow};

/// A type of write stream. There are four.
pub trait Stream: sealed::Sealed {
    /// The same as a value.
    const KIND: StreamKind;
}

mod sealed {
    pub trait Sealed {}
}

/// Each stream's marker, and the methods that only some of them have.
macro_rules! stream {
    ($(#[$doc:meta])* $name:ident, $kind:ident $(, $methods:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl sealed::Sealed for $name {}

        impl Stream for $name {
            const KIND: StreamKind = StreamKind::$kind;
        }

        impl<E: Encode> Writer<$name, E> {
            $(stream!(@$methods);)*
        }
    };
    (@offset) => {
        /// How many rows BigQuery has acknowledged.
        pub fn offset(&self) -> u64 {
            self.lane.counts().stored
        }
    };
    (@finish) => {
        /// Waits until every row is in the table, and closes the stream.
        ///
        /// # Errors
        /// The writer has failed. Rows that were acknowledged before may be in the table.
        pub async fn finish(mut self) -> Result<Summary, Error> {
            self.close().await
        }
    };
}

stream! {
    /// Rows appear as they are acknowledged, at least once. Upserts and deletes need this one.
    ///
    /// It has no offsets:
    /// ```compile_fail,E0599
    /// # use bqschema::client::*;
    /// fn offset(writer: Writer<DefaultStream, impl Encode>) -> u64 { writer.offset() }
    /// ```
    DefaultStream, Default, finish
}
stream! {
    /// Rows appear as they are acknowledged, exactly once.
    CommittedStream, Committed, offset, finish
}
stream! {
    /// Rows appear when they are flushed, exactly once.
    BufferedStream, Buffered, offset, finish
}
stream! {
    /// Rows appear all together when they are committed, exactly once.
    ///
    /// It cannot be flushed:
    /// ```compile_fail,E0599
    /// # use bqschema::client::*;
    /// async fn flush(mut writer: Writer<PendingStream, impl Encode>) { writer.flush().await; }
    /// ```
    PendingStream, Pending, offset
}

/// Writes rows to a table. It batches, pipelines, reconnects and replays by itself.
///
/// Only `finish` says that all is well. Dropping a writer abandons what is not yet acknowledged,
/// and never flushes, finalizes or commits.
#[must_use = "rows are not known to be written until `finish` has returned"]
pub struct Writer<S, E> {
    lane: Lane,
    rows: E,
    /// Holds one row at a time, on its way to the lane.
    encoded: Batch<Dynamic>,
    missing_values: Vec<MissingValue>,
    max_row_bytes: usize,
    next_row_number: u64,
    refusals: Refusals,
    stream: PhantomData<S>,
}

/// Fails the writer on a refused row, or lists the row for the summary.
#[derive(Clone)]
struct Refusals {
    are_skipped: bool,
    skipped: Arc<Mutex<Vec<Refusal>>>,
}

impl Refusals {
    fn add(&self, refusals: Vec<Refusal>) -> Result<(), Error> {
        if !self.are_skipped {
            return Err(Error::refused(refusals));
        }
        self.skipped.lock().extend(refusals);
        Ok(())
    }

    /// The error of a writer that has failed. It keeps the rows that were skipped, and is never of
    /// the kind that one bad row has.
    fn add_to(&self, failure: Error) -> Error {
        let is_like_bad_row = failure.kind() == ErrorKind::Invalid;
        let failure = if is_like_bad_row { failure.with_kind(ErrorKind::Closed) } else { failure };
        failure.with_refusals(self.sorted())
    }

    fn sorted(&self) -> Vec<Refusal> {
        let mut skipped = self.skipped.lock();
        skipped.sort_by_key(|refusal| refusal.row);
        skipped.clone()
    }
}

impl Observer for Refusals {
    async fn rows_refused(&mut self, rows: Vec<RefusedRow>) -> Result<(), Error> {
        self.add(rows.into_iter().map(|row| row.refusal).collect())
    }
}

/// What a finished [`Writer`] has done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The rows that the stream took.
    pub rows: u64,
    /// Those of them that may be there twice, which only the default stream allows.
    pub maybe_repeated: u64,
    /// The rows that were left out, if [`WriterOptions::skips_refused_rows`] allowed it.
    pub refused: Vec<Refusal>,
}

/// A pending stream that holds all its rows, and shows none until it is committed.
#[derive(Debug)]
#[must_use = "the rows never appear unless the stream is committed"]
pub struct Finalized {
    client: Client,
    table: TableId,
    /// For [`Client::commit`], which commits the streams of many writers at once.
    ///
    /// There is more than one only if a refused row was skipped soon after a connection was lost.
    pub streams: Vec<StreamName>,
    /// What it holds.
    pub summary: Summary,
}

impl Finalized {
    /// Makes the rows appear.
    ///
    /// # Errors
    /// As [`Client::commit`].
    pub async fn commit(&self) -> Result<(), Error> {
        self.client.commit(&self.table, &self.streams).await
    }
}

impl Client {
    /// Opens a stream of the given type, for the given kind of row.
    ///
    /// # Errors
    /// The stream cannot be created. Or the rows are upserts and deletes, and either the stream is
    /// not the default one, or the table cannot be fetched to learn its primary key.
    pub async fn writer<S: Stream, E: Encode>(
        &self,
        table: &TableId,
        stream: S,
        rows: E,
    ) -> Result<Writer<S, E>, Error> {
        self.writer_with(table, stream, rows, WriterOptions::default()).await
    }

    /// Opens a stream to the table in `dataset` that rows of type `R` were generated for.
    ///
    /// # Errors
    /// As [`Client::writer`], or BigQuery allows no such table id.
    pub async fn writer_for<R: TableRow, S: Stream>(
        &self,
        dataset: &DatasetId,
        stream: S,
    ) -> Result<Writer<S, Typed<R>>, Error> {
        self.writer(&dataset.table(R::TABLE_ID)?, stream, Typed::new()).await
    }

    /// [`Client::writer`] with options.
    ///
    /// # Errors
    /// As [`Client::writer`].
    pub async fn writer_with<S: Stream, E: Encode>(
        &self,
        table: &TableId,
        _: S,
        rows: E,
        options: WriterOptions,
    ) -> Result<Writer<S, E>, Error> {
        let descriptor = Bytes::copy_from_slice(rows.descriptor());
        let destination = Destination::new(
            self,
            table,
            S::KIND,
            descriptor,
            rows.columns_with_default(),
            options,
        )
        .await?;
        let stream = self.open_stream(table, S::KIND).await?;
        let refusals =
            Refusals { are_skipped: options.skips_refused_rows, skipped: Arc::default() };
        Ok(Writer {
            max_row_bytes: destination.max_row_bytes(),
            lane: Lane::start(destination, Some(stream), refusals.clone()),
            rows,
            encoded: Batch::new(),
            missing_values: Vec::new(),
            next_row_number: 0,
            refusals,
            stream: PhantomData,
        })
    }
}

impl<S: Stream, E: Encode> Writer<S, E> {
    /// Takes a row, and gives its number, counted from 0. It waits only while too much is unacknowledged.
    ///
    /// A row that is not valid has a number too, so numbers are places in the caller's input. If
    /// the future is dropped, the row was not taken and has none.
    ///
    /// # Errors
    /// With [`ErrorKind::Invalid`], the row is not valid, and the writer goes on without it. With
    /// any other kind the writer has failed, as every later call then says too.
    pub async fn write(&mut self, row: &E::Row) -> Result<u64, Error> {
        self.lane.wait_for_room().await.map_err(|failure| self.refusals.add_to(failure))?;
        let number = self.next_row_number;
        self.next_row_number += 1;
        self.encoded.clear();
        self.rows.encode(row, &mut self.encoded)?;
        if self.encoded.byte_len() > self.max_row_bytes {
            let error = Destination::too_large(self.encoded.byte_len());
            if !self.refusals.are_skipped {
                return Err(error.into());
            }
            let message = error.to_string();
            self.refusals.add(vec![Refusal {
                row: number,
                message,
                is_in_doubt: false,
                is_local: true,
            }])?;
        } else {
            self.missing_values.clear();
            self.missing_values.extend(self.rows.missing_values());
            self.lane.add(Run {
                rows: self.encoded.as_proto_rows(),
                numbers: number..number + 1,
                missing_values: &self.missing_values,
                origin: None,
            });
        }
        Ok(number)
    }

    /// Sends what is waiting, and waits until the stream has acknowledged every row.
    ///
    /// # Errors
    /// The writer has failed.
    pub async fn sync(&mut self) -> Result<(), Error> {
        self.lane.drain().await.map_err(|failure| self.refusals.add_to(failure))
    }

    /// The table's new schema, once for each time that the service gives notice of one.
    ///
    /// This writer goes on working. To write the new columns, open another.
    pub fn updated_schema(&mut self) -> Option<Table> {
        self.lane.take_updated_schema()
    }

    async fn close(&mut self) -> Result<Summary, Error> {
        self.lane.finish().await.map_err(|failure| self.refusals.add_to(failure))?;
        let counts = self.lane.counts();
        Ok(Summary {
            rows: counts.stored,
            maybe_repeated: counts.maybe_repeated,
            refused: self.refusals.sorted(),
        })
    }
}

impl<E: Encode> Writer<BufferedStream, E> {
    /// Makes every row so far appear in the table.
    ///
    /// # Errors
    /// The writer has failed, or the flush has.
    pub async fn flush(&mut self) -> Result<(), Error> {
        self.sync().await?;
        self.lane.flush().await.map_err(|failure| self.refusals.add_to(failure))
    }
}

impl<E: Encode> Writer<PendingStream, E> {
    /// Waits until the stream holds every row, finalizes it and checks its count.
    ///
    /// # Errors
    /// The writer has failed. The table is untouched.
    pub async fn finish(mut self) -> Result<Finalized, Error> {
        let summary = self.close().await?;
        let Destination { client, table, .. } = self.lane.destination();
        let streams = self.lane.streams().into_iter().map(|stream| stream.name).collect();
        Ok(Finalized { client: client.clone(), table: table.clone(), streams, summary })
    }
}

impl<S, E> std::fmt::Debug for Writer<S, E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Writer({}, {} rows)", self.lane.destination().table, self.next_row_number)
    }
}
