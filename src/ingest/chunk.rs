//! One piece of input, encoded.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::encoder::{TableEncoder, ValueEncoder};
use super::members::Object;
use super::origin::{Origin, RowIndex};
use super::{MissingValue, Reject};
use crate::Batch;
use crate::row::{Buffer, Dynamic, Error};

/// What became of some consecutive rows of one input.
#[derive(Debug)]
pub struct Chunk {
    /// The good rows, in order.
    pub batch: Batch<Dynamic>,
    /// The bad rows, in order.
    pub rejects: Vec<Reject>,
    #[cfg_attr(not(feature = "client"), expect(dead_code, reason = "only a writer needs them"))]
    runs: Vec<RunBounds>,
    origin: Arc<Origin>,
}

/// Good rows that follow each other in the input, and can share a request.
#[cfg(feature = "client")]
#[derive(Clone, Debug)]
pub(crate) struct Run<'a> {
    /// A serialised `ProtoRows`.
    pub rows: &'a [u8],
    /// Their numbers among the rows of all the inputs.
    pub numbers: Range<u64>,
    pub missing_values: &'a [MissingValue],
    /// None for rows that came from no input.
    pub origin: Option<&'a Arc<Origin>>,
}

/// A run within its chunk.
#[derive(Debug, Default)]
struct RunBounds {
    /// Counted from 0 within the chunk, refused rows included.
    rows: Range<usize>,
    bytes: Range<usize>,
    missing_values: Vec<MissingValue>,
}

impl Chunk {
    /// The numbers of its rows among those of all the inputs, refused rows included.
    pub fn row_numbers(&self) -> Range<u64> {
        self.origin.row_numbers.clone()
    }

    /// One of its good rows, as a reject.
    #[cfg(feature = "client")]
    pub(crate) fn reject(&self, row_number: u64, error: Error) -> Reject {
        self.origin.reject(row_number, error)
    }

    /// The good rows, in the longest runs that can each share a request.
    #[cfg(feature = "client")]
    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let first_number = self.origin.row_numbers.start;
        self.runs.iter().map(move |run| Run {
            rows: &self.batch.as_proto_rows()[run.bytes.clone()],
            numbers: first_number + run.rows.start as u64..first_number + run.rows.end as u64,
            missing_values: &run.missing_values,
            origin: Some(&self.origin),
        })
    }
}

#[cfg(feature = "client")]
impl<'a> Run<'a> {
    pub fn len(&self) -> u64 {
        self.numbers.end - self.numbers.start
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// Each row's serialised message.
    pub fn messages(&self) -> crate::row::Rows<'a> {
        crate::row::Rows::new(self.rows, self.len() as usize)
    }

    /// Splits off the first `count` rows, or all if there are fewer. The rest stay in `self`.
    pub fn take_first(&mut self, count: u64) -> Self {
        let count = count.min(self.len());
        let bytes = if count == self.len() {
            self.rows.len()
        } else {
            let mut rest = self.messages();
            rest.by_ref().take(count as usize).for_each(drop);
            self.rows.len() - rest.remaining_bytes()
        };
        let (first_rows, other_rows) = self.rows.split_at(bytes);
        let middle = self.numbers.start + count;
        let first = Self { rows: first_rows, numbers: self.numbers.start..middle, ..*self };
        self.rows = other_rows;
        self.numbers.start = middle;
        first
    }
}

/// A chunk that a format is filling. It does not yet know what comes before it.
#[derive(Debug)]
pub(super) struct ChunkBuilder {
    pub batch: Batch<Dynamic>,
    file: Arc<Path>,
    rejects: Vec<Reject>,
    finished_runs: Vec<RunBounds>,
    /// Its ends are set only once it is finished, so that a good row costs no bookkeeping.
    current_run: RunBounds,
}

/// A piece that is encoded, and waits for its turn to learn its line and row numbers.
#[derive(Debug)]
pub(super) struct EncodedPiece {
    builder: ChunkBuilder,
    index: Box<dyn RowIndex>,
    /// How many lines the piece has, blank ones included.
    pub lines: u64,
}

impl ChunkBuilder {
    pub fn new(file: Arc<Path>) -> Self {
        Self {
            batch: Batch::new(),
            file,
            rejects: Vec::new(),
            finished_runs: Vec::new(),
            current_run: RunBounds::default(),
        }
    }

    /// The rows so far, good and bad.
    pub fn rows(&self) -> usize {
        self.batch.len() + self.rejects.len()
    }

    /// Adds the row that `encode` writes, or nothing if that fails.
    #[inline(always)]
    pub fn push(
        &mut self,
        encoder: &mut TableEncoder,
        encode: impl FnOnce(&mut Object, &mut ValueEncoder, &mut Buffer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let row_start = self.batch.byte_len();
        self.batch.push_with(
            encoder.wire,
            #[inline(always)]
            |out| encode(&mut encoder.root, &mut encoder.values, out),
        )?;
        if !encoder.fields_with_default.is_empty() {
            self.note_missing_values(row_start, encoder.missing_values());
        }
        Ok(())
    }

    /// Notes what the batch's last row, which starts at `row_start`, wants for its missing values.
    fn note_missing_values(
        &mut self,
        row_start: usize,
        wanted: impl Iterator<Item = MissingValue> + Clone,
    ) {
        let row = self.rows() - 1;
        let is_first_of_run = row == self.current_run.rows.start;
        if !is_first_of_run
            && MissingValue::merge(&mut self.current_run.missing_values, wanted.clone())
        {
            return;
        }
        self.finish_run(row, row_start);
        self.current_run.missing_values = wanted.collect();
    }

    /// Adds a bad row. Its `line` is counted from 0 within the piece.
    pub fn reject(&mut self, line: u64, error: Error, text: Option<Vec<u8>>) {
        let row = self.rows();
        self.finish_run(row, self.batch.as_proto_rows().len());
        self.current_run.rows.start = row + 1;
        self.rejects.push(Reject {
            file: self.file.clone(),
            line: line + 1,
            error,
            text,
            is_in_doubt: false,
            row_number: row as u64,
        });
    }

    /// Ends the current run before this row and this byte, and starts the next there.
    fn finish_run(&mut self, row: usize, byte: usize) {
        let next_run = RunBounds { rows: row..row, bytes: byte..byte, missing_values: Vec::new() };
        let mut run = std::mem::replace(&mut self.current_run, next_run);
        run.rows.end = row;
        run.bytes.end = byte;
        if !run.rows.is_empty() {
            self.finished_runs.push(run);
        }
    }

    pub fn finish(mut self, lines: u64, index: impl RowIndex + 'static) -> EncodedPiece {
        self.finish_run(self.rows(), self.batch.as_proto_rows().len());
        EncodedPiece { builder: self, index: Box::new(index), lines }
    }
}

impl EncodedPiece {
    /// Numbers the piece's lines and rows, now that those before it have been counted.
    pub fn into_chunk(self, lines_before: u64, rows_before: u64) -> Chunk {
        let row_numbers = rows_before..rows_before + self.builder.rows() as u64;
        let ChunkBuilder { batch, file, mut rejects, finished_runs, .. } = self.builder;
        for reject in &mut rejects {
            reject.line += lines_before;
            reject.row_number += rows_before;
        }
        let origin = Origin { file, lines_before, row_numbers, index: self.index };
        Chunk { batch, rejects, runs: finished_runs, origin: Arc::new(origin) }
    }
}
