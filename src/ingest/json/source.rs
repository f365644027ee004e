//! NDJSON as a `RowSource`: each line that is not blank is a row.

use std::ops::Range;
use std::sync::OnceLock;

use super::lines::{LineReader, Piece, is_blank, lines};
use super::{Encoder, problems};
use crate::ingest::chunk::{ChunkBuilder, EncodedPiece};
use crate::ingest::input::OpenInput;
use crate::ingest::origin::{RowIndex, RowPlace};
use crate::ingest::source::{RowSource, SourceError};
use crate::ingest::{Encode, StreamOptions, text};

pub(in crate::ingest) struct Lines {
    reader: LineReader,
    /// Whether a line that is not blank has shown that the input is NDJSON.
    is_format_known: bool,
}

impl Lines {
    pub fn open(input: OpenInput) -> Result<Self, SourceError> {
        let reader = LineReader::new(text::decode(input.bytes)?, input.is_pipe);
        Ok(Self { reader, is_format_known: false })
    }
}

impl RowSource for Lines {
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        let has_piece = self.reader.next_piece(piece)?;
        if has_piece && !piece.is_too_long && !self.is_format_known {
            self.is_format_known = check_format(piece.text())?;
        }
        Ok(has_piece)
    }
}

impl Encoder {
    /// Adds each row of the piece to the chunk's batch or to its rejects.
    pub(in crate::ingest) fn encode_piece(
        &mut self,
        piece: &Piece,
        mut chunk: ChunkBuilder,
        options: StreamOptions,
    ) -> EncodedPiece {
        let encoded = if piece.is_too_long {
            chunk.reject(0, problems::line_too_long(piece.text()), None);
            chunk.finish(1, LineIndex::default())
        } else {
            self.encode_lines(piece.text(), chunk, options)
        };
        // One long line must not cost its memory for the rest of the run.
        if piece.is_oversized() {
            self.unescaped = Vec::new();
            self.decoded = Vec::new();
        }
        encoded
    }

    fn encode_lines(
        &mut self,
        text: &[u8],
        mut chunk: ChunkBuilder,
        options: StreamOptions,
    ) -> EncodedPiece {
        chunk.batch.reserve(text.len());
        let has_defaults = !self.fields_with_default.is_empty();
        let mut rows_before_blanks = Vec::new();
        for line in lines(text) {
            let line_start = line.as_ptr().addr() - text.as_ptr().addr();
            let row_start = chunk.batch.byte_len();
            match self.push_line(&text[line_start..], line.len(), &mut chunk.batch) {
                Ok(()) if has_defaults => {
                    chunk.note_missing_values(row_start, self.missing_values())
                }
                Ok(()) => {}
                Err(_) if is_blank(line) => rows_before_blanks.push(chunk.rows()),
                Err(error) => {
                    let line_index = chunk.rows() + rows_before_blanks.len();
                    chunk.reject(line_index as u64, error, Some(without_return(line).to_vec()));
                    if !options.goes_past_rejects {
                        break;
                    }
                }
            }
        }
        let line_count = chunk.rows() + rows_before_blanks.len();
        let index = LineIndex {
            rows_before_blanks,
            text: options.keeps_text.then(|| text.to_vec()),
            line_spans: OnceLock::new(),
        };
        chunk.finish(line_count as u64, index)
    }
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Refuses another format whole: line by line, a part of it might pass for a row.
///
/// Gives false if the text is all blank, and so shows nothing.
fn check_format(text: &[u8]) -> Result<bool, SourceError> {
    let mut rows = lines(text).filter(|line| !is_blank(line));
    let Some(first) = rows.next() else { return Ok(false) };
    let is_object = |line: &[u8]| line.starts_with(b"{") && line.trim_ascii().ends_with(b"}");
    let is_lone_bracket = first.trim_ascii().len() == 1;
    let is_one_bad_row = rows.next().is_some_and(is_object) && !is_lone_bracket;
    match problems::other_format(first) {
        Some(reason) if !is_one_bad_row => Err(SourceError::WrongFormat(reason)),
        _ => Ok(true),
    }
}

#[derive(Debug, Default)]
struct LineIndex {
    /// For each blank line, how many rows come before it.
    rows_before_blanks: Vec<usize>,
    text: Option<Vec<u8>>,
    /// Where each line is in the text. It is worked out only if a row is asked for.
    line_spans: OnceLock<Vec<Range<usize>>>,
}

impl RowIndex for LineIndex {
    fn locate(&self, row: usize) -> RowPlace<'_> {
        let line = row + self.rows_before_blanks.partition_point(|&rows| rows <= row);
        let text = self.text.as_deref().map(|text| {
            let span_of = |line: &[u8]| {
                let start = line.as_ptr().addr() - text.as_ptr().addr();
                start..start + line.len()
            };
            let spans = self.line_spans.get_or_init(|| lines(text).map(span_of).collect());
            without_return(&text[spans[line].clone()])
        });
        RowPlace { line: line as u64, text }
    }

    fn text_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, Vec::len)
    }
}
