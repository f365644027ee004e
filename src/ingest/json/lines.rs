//! NDJSON: each line that is not blank is a row.

use std::ops::Range;
use std::sync::OnceLock;

use super::problems;
use crate::ingest::StreamOptions;
use crate::ingest::chunk::{ChunkBuilder, EncodedPiece};
use crate::ingest::encoder::TableEncoder;
use crate::ingest::origin::{RowIndex, RowPlace};
use crate::ingest::source::{Piece, RowSource, Rows, SourceError};
use crate::ingest::text::blocks::Block;
use crate::ingest::text::{Cut, SPILL_BYTES, TextReader};

pub(super) struct Lines {
    reader: TextReader,
    /// Whether a line that is not blank has shown that the input is NDJSON.
    is_format_known: bool,
}

impl Lines {
    pub fn new(reader: TextReader) -> Self {
        Self { reader, is_format_known: false }
    }
}

impl RowSource for Lines {
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        let last_line_end = |text: &[u8], searched: usize| {
            memchr::memrchr(b'\n', &text[searched..]).map(|newline| searched + newline + 1)
        };
        let cut = self.reader.next_piece(&mut piece.buffer, SPILL_BYTES, last_line_end)?;
        if cut == Cut::LongRow && !self.reader.finish_long_line(&mut piece.buffer)? {
            piece.rows = Rows::OverlongLine;
            return Ok(true);
        }
        piece.rows = Rows::JsonLines;
        if !self.is_format_known {
            self.is_format_known = check_format(piece.buffer.text())?;
        }
        Ok(!piece.buffer.text().is_empty())
    }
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
        Some(other) if !is_one_bad_row => Err(other.into()),
        _ => Ok(true),
    }
}

/// Adds each row of the `text` to the chunk's batch or to its rejects.
pub(in crate::ingest) fn encode_lines(
    encoder: &mut TableEncoder,
    text: &[u8],
    mut chunk: ChunkBuilder,
    options: StreamOptions,
) -> EncodedPiece {
    chunk.batch.reserve(text.len());
    let mut rows_before_blanks = Vec::new();
    for line in lines(text) {
        let line_start = line.as_ptr().addr() - text.as_ptr().addr();
        let pushed = chunk.push(
            encoder,
            #[inline(always)]
            |root, values, out| values.json_row(root, &text[line_start..], line.len(), out),
        );
        match pushed {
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

/// `start` is as much of the line as was kept.
pub(in crate::ingest) fn reject_overlong_line(
    start: &[u8],
    mut chunk: ChunkBuilder,
) -> EncodedPiece {
    chunk.reject(0, problems::line_too_long(start), None);
    chunk.finish(1, LineIndex::default())
}

/// The lines of a piece, without their line feeds.
#[inline]
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let length = first_line_feed(text);
        rest = length.map(|length| &text[length + 1..]);
        Some(&text[..length.unwrap_or(text.len())])
    })
}

/// For a short line, a call to memchr costs more than the search.
#[inline(always)]
fn first_line_feed(text: &[u8]) -> Option<usize> {
    match Block::at_start_of(text).find(*b"\n") {
        0 => memchr::memchr(b'\n', text),
        line_feeds => Some(line_feeds.trailing_zeros() as usize),
    }
}

/// Whether a line is no row: white space, a byte order mark, or the Ctrl-Z of old Windows tools.
///
/// Checkpoints number the rows of a file, so this rule is part of their format.
pub(super) fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [0x1a] | [0xef, 0xbb, 0xbf])
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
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
            without_return(&text[spans[line].clone()]).into()
        });
        RowPlace { line: line as u64, text }
    }

    fn text_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, Vec::len)
    }
}
