//! Encodes the pieces of some inputs, and numbers their rows.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use super::chunk::{ChunkBuilder, EncodedPiece};
use super::encoder::{TableEncoder, ValueEncoder};
use super::heading::Expected;
use super::pieces::{Done, Job, Pieces};
use super::source::{Piece, Rows};
use super::{Chunk, Input, Options, csv, json};
use crate::diagnostic::Diagnostic;
use crate::layout::Layout;

/// How inputs are read.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct StreamOptions {
    /// How many threads encode: all cores unless set. With one, the caller's thread does.
    pub threads: Option<NonZero<usize>>,
    /// Whether to go on after a bad row. Otherwise the chunk that ends with it is the last.
    pub goes_past_rejects: bool,
    /// Whether chunks keep their text, so that a row which BigQuery refuses can be given back.
    pub keeps_text: bool,
}

/// The [`Chunk`]s of some inputs, in order. It ends after an error.
pub struct Chunks {
    /// None once it has ended early.
    pieces: Option<Pieces<EncodedPiece>>,
    goes_past_rejects: bool,
    bytes_read: u64,
    rows: u64,
}

/// Encodes pieces of any format for one table.
#[derive(Clone)]
pub(super) struct EncodeJob {
    pub encoder: TableEncoder,
    pub options: StreamOptions,
}

impl EncodeJob {
    pub fn new(layout: &Layout<'_>, dialect: Options, options: StreamOptions) -> Self {
        Self { encoder: TableEncoder::new(layout, dialect), options }
    }
}

impl Job for EncodeJob {
    type Output = EncodedPiece;

    fn expected_columns(&self) -> Expected {
        let ignores_unknown = self.encoder.values.options.ignore_unknown;
        Expected::Table { root: self.encoder.root.clone(), ignores_unknown }
    }

    fn run(&mut self, piece: &Piece, file: &Arc<Path>) -> Done<EncodedPiece> {
        let Self { encoder, options } = self;
        let text = piece.buffer.text();
        let chunk = ChunkBuilder::new(file.clone());
        let encoded = match &piece.rows {
            Rows::JsonLines => json::encode_lines(encoder, text, chunk, *options),
            Rows::OverlongLine => json::reject_overlong_line(text, chunk),
            Rows::JsonElements(rows) => json::encode_elements(encoder, text, rows, chunk, *options),
            Rows::Csv(rows) => csv::encode(encoder, text, rows, chunk, *options),
            #[cfg(feature = "arrow")]
            Rows::Arrow(rows) => super::arrow::encode(encoder, rows, chunk, *options),
        };
        // One long row must not cost its memory for the rest of the run.
        if piece.buffer.is_oversized() {
            encoder.values = ValueEncoder::new(encoder.values.options);
        }
        Done { lines: encoded.lines, output: encoded }
    }
}

impl Chunks {
    pub(super) fn new(job: EncodeJob, inputs: Vec<Input>) -> Self {
        let StreamOptions { threads, goes_past_rejects, .. } = job.options;
        Self {
            pieces: Some(Pieces::new(job, inputs, threads)),
            goes_past_rejects,
            bytes_read: 0,
            rows: 0,
        }
    }

    /// How much of the inputs has been read, as they are on disk.
    pub fn bytes_read(&self) -> u64 {
        self.pieces.as_ref().map_or(self.bytes_read, Pieces::bytes_read)
    }
}

impl Iterator for Chunks {
    type Item = Result<Chunk, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let placed = self.pieces.as_mut()?.next()?;
        let chunk = placed.map(|placed| placed.output.into_chunk(placed.lines_before, self.rows));
        if let Ok(chunk) = &chunk {
            self.rows = chunk.row_numbers().end;
        }
        let goes_on =
            chunk.as_ref().is_ok_and(|chunk| chunk.rejects.is_empty() || self.goes_past_rejects);
        if !goes_on {
            self.bytes_read = self.bytes_read();
            self.pieces = None;
        }
        Some(chunk)
    }
}

impl std::fmt::Debug for Chunks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Chunks({} bytes read)", self.bytes_read())
    }
}
