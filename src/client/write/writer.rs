//! The library's writer. The type of its stream is part of its own type.

use std::marker::PhantomData;
use std::sync::mpsc;

use bytes::Bytes;
use prost::Message;

use super::lane::{Lane, OnRefused, Span, Target};
use super::{Encode, Refusal, StreamKind, WriterOptions};
use crate::Batch;
use crate::client::{Client, Error, StreamName, TableId};
use crate::layout::descriptor::Descriptor;
use crate::ndjson::{self, Fill, JsonRow};
use crate::schema::Table;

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
        /// The rows that the stream has acknowledged, which is the offset of the next.
        pub fn offset(&self) -> u64 {
            self.lane.tally().stored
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

/// Writes rows to one stream. It batches, pipelines, reconnects and replays by itself.
///
/// Only `finish` says that all is well. Dropping a writer abandons what is not yet acknowledged,
/// and never flushes, finalizes or commits.
#[must_use = "rows are not known to be written until `finish` has returned"]
pub struct Writer<S, E> {
    lane: Lane,
    rows: E,
    encoded: Batch<JsonRow>,
    fills: Vec<Fill>,
    written: u64,
    refused: std::sync::Mutex<mpsc::Receiver<Refusal>>,
    stream: PhantomData<S>,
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
    /// For [`Client::commit`], which commits many streams at once.
    pub stream: StreamName,
    /// What it holds.
    pub summary: Summary,
}

impl Finalized {
    /// Makes the rows appear.
    ///
    /// # Errors
    /// As [`Client::commit`].
    pub async fn commit(&self) -> Result<(), Error> {
        self.client.commit(&self.table, std::slice::from_ref(&self.stream)).await
    }
}

impl Client {
    /// Opens a stream of the given type, for the given kind of row.
    ///
    /// # Errors
    /// The stream cannot be created, or the rows are changes and the stream is not the default one.
    pub async fn writer<S: Stream, E: Encode>(
        &self,
        table: &TableId,
        stream: S,
        rows: E,
    ) -> Result<Writer<S, E>, Error> {
        self.writer_with(table, stream, rows, WriterOptions::default()).await
    }

    /// The same with options.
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
        let descriptor = Descriptor::decode(rows.descriptor())
            .map_err(|error| Error::invalid(format!("invalid descriptor: {error}")))?;
        let has_changes =
            descriptor.field.iter().any(|field| field.name.eq_ignore_ascii_case("_CHANGE_TYPE"));
        if has_changes && S::KIND != StreamKind::Default {
            return Err(Error::invalid("upserts and deletes need the default stream"));
        }
        let (skipped, refused) = mpsc::channel();
        let on_refused: OnRefused = Box::new(move |rows| {
            let mut refusals = rows.into_iter().map(|(refusal, _)| refusal);
            if !options.skips_refused_rows {
                return Err(Error::refused(refusals.collect()));
            }
            refusals.try_for_each(|refusal| skipped.send(refusal)).map_err(Error::local)
        });
        let lane = Lane::start(Target {
            client: self.clone(),
            table: table.clone(),
            kind: S::KIND,
            descriptor: Bytes::copy_from_slice(rows.descriptor()),
            defaulted: rows.as_json().map(ndjson::Encoder::defaulted_columns).unwrap_or_default(),
            stream: self.open_stream(table, S::KIND).await?,
            keeps_order: has_changes,
            options,
            on_refused,
        });
        Ok(Writer {
            lane,
            rows,
            encoded: Batch::new(),
            fills: Vec::new(),
            written: 0,
            refused: refused.into(),
            stream: PhantomData,
        })
    }
}

impl<S: Stream, E: Encode> Writer<S, E> {
    /// Takes a row, and gives its number, counted from 0. It waits only while too much is unacknowledged.
    ///
    /// If the future is dropped, the row was not taken.
    ///
    /// # Errors
    /// The row is not valid, and the writer goes on without it; or the writer has failed, as every
    /// later call then says too.
    pub async fn write(&mut self, row: &E::Row) -> Result<u64, Error> {
        self.lane.wait_for_room().await?;
        self.encoded.clear();
        self.rows.encode(row, &mut self.encoded)?;
        self.fills.clear();
        self.fills.extend(self.rows.as_json().into_iter().flat_map(ndjson::Encoder::fills));
        let span = Span { first: self.written, count: 1, origin: None };
        self.lane.add(self.encoded.as_proto_rows(), &span, &self.fills)?;
        self.written += 1;
        Ok(span.first)
    }

    /// Sends what is waiting, and waits until the stream has acknowledged every row.
    ///
    /// # Errors
    /// The writer has failed.
    pub async fn sync(&mut self) -> Result<(), Error> {
        self.lane.drain().await
    }

    /// The table's new schema, once for each time that the service gives notice of one.
    ///
    /// This writer goes on working. To write the new columns, open another.
    pub fn updated_schema(&mut self) -> Option<Table> {
        self.lane.take_updated_schema()
    }

    async fn close(&mut self) -> Result<Summary, Error> {
        let rows = self.lane.finish().await?;
        let mut refused: Vec<_> =
            self.refused.get_mut().into_iter().flat_map(|own| own.try_iter()).collect();
        refused.sort_by_key(|refusal| refusal.row);
        Ok(Summary { rows, maybe_repeated: self.lane.tally().resent, refused })
    }
}

impl<E: Encode> Writer<BufferedStream, E> {
    /// Makes every row so far appear in the table.
    ///
    /// # Errors
    /// The writer has failed, or the flush has.
    pub async fn flush(&mut self) -> Result<(), Error> {
        self.lane.drain().await?;
        self.lane.flush().await
    }
}

impl<E: Encode> Writer<PendingStream, E> {
    /// Waits until the stream holds every row, finalizes it and checks its count.
    ///
    /// # Errors
    /// The writer has failed. The table is untouched.
    pub async fn finish(mut self) -> Result<Finalized, Error> {
        let summary = self.close().await?;
        let Target { client, table, stream, .. } = self.lane.target();
        Ok(Finalized {
            client: client.clone(),
            table: table.clone(),
            stream: stream.clone(),
            summary,
        })
    }
}

impl<S, E> std::fmt::Debug for Writer<S, E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Writer({}, {} rows)", self.lane.target().stream, self.written)
    }
}
