//! One JSON array: each element is a row, however the text is laid out.
//!
//! Only brackets, commas and strings are followed here. The JSON of an element is checked when it
//! is encoded, so a fault in one costs only that row.

use std::ops::Range;

use crate::ingest::StreamOptions;
use crate::ingest::chunk::{ChunkBuilder, EncodedPiece};
use crate::ingest::encoder::TableEncoder;
use crate::ingest::source::{Piece, RowSource, Rows, SourceError};
use crate::ingest::text::blocks::{BLOCK_BYTES, Block, between};
use crate::ingest::text::{Cut, LineCounter, MAX_ROW_BYTES, RowSpans, TextReader};

pub(super) struct Elements {
    reader: TextReader,
    stage: Stage,
}

/// Where the reader is, as seen from the array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Before,
    Within,
    After,
}

impl Elements {
    pub fn new(reader: TextReader) -> Self {
        Self { reader, stage: Stage::Before }
    }

    /// Only white space may follow the array. The piece has no rows, and only counts its lines.
    fn pass_the_rest(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        let all_of = |text: &[u8], _| Some(text.len()).filter(|&length| length > 0);
        let cut = self.reader.next_piece(&mut piece.buffer, MAX_ROW_BYTES, all_of)?;
        piece.rows = Rows::JsonElements(Vec::new());
        match piece.buffer.text() {
            rest if rest.trim_ascii().is_empty() => Ok(cut == Cut::AfterRow),
            rest => Err(at_first_character(
                rest,
                "more text follows the end of the array; a file holds one array, or one object on each line",
            )),
        }
    }
}

impl RowSource for Elements {
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        if self.stage == Stage::After {
            return self.pass_the_rest(piece);
        }
        let mut scanner = Scanner::new(self.stage);
        let last_element_end = |text: &[u8], searched| scanner.scan(text, searched);
        let reason = match self.reader.next_piece(
            &mut piece.buffer,
            MAX_ROW_BYTES,
            last_element_end,
        )? {
            Cut::AfterRow => {
                self.stage = scanner.stage;
                piece.rows = Rows::JsonElements(scanner.elements);
                return Ok(true);
            }
            Cut::EndOfText => {
                "the file ends before its array does; it is cut short, or a bracket or a quote is missing"
            }
            Cut::LongRow => "this element of the array does not end within the limit of 100 MB",
        };
        Err(at_first_character(piece.buffer.text(), reason))
    }
}

fn at_first_character(text: &[u8], reason: &str) -> SourceError {
    let offset = text.len() - text.trim_ascii_start().len();
    SourceError::at_line(LineCounter::new(text, b'\n').line_at(offset), reason)
}

/// Finds the elements in the text of one piece.
struct Scanner {
    stage: Stage,
    /// How many brackets are open within the current element.
    depth: usize,
    is_in_string: bool,
    /// Whether the next byte follows a backslash.
    is_escaped: bool,
    /// Just after the last comma or bracket of the array itself.
    element_start: usize,
    elements: Vec<Range<usize>>,
}

impl Scanner {
    fn new(stage: Stage) -> Self {
        Self {
            stage,
            depth: 0,
            is_in_string: false,
            is_escaped: false,
            element_start: 0,
            elements: Vec::new(),
        }
    }

    /// Goes on at `searched`, and gives the end of the array's last comma or bracket so far.
    fn scan(&mut self, text: &[u8], searched: usize) -> Option<usize> {
        for block_start in (searched..text.len()).step_by(BLOCK_BYTES) {
            let block = Block::at_start_of(&text[block_start..]);
            let length = BLOCK_BYTES.min(text.len() - block_start);
            let outside_strings = !self.strings(&block, length);
            let brackets = block.find(*b"[]{}") & outside_strings;
            let commas = block.find(*b",") & outside_strings;
            let mut unseen = u64::MAX;
            while self.stage != Stage::After {
                let marks = unseen & if self.depth == 0 { brackets | commas } else { brackets };
                if marks == 0 {
                    break;
                }
                self.take_mark(text, block_start + marks.trailing_zeros() as usize);
                unseen = !(marks ^ (marks - 1));
            }
        }
        Some(self.element_start).filter(|&end| end > 0)
    }

    /// A bit for each of the block's bytes that is in a string. It has `length` bytes of text.
    fn strings(&mut self, block: &Block, length: usize) -> u64 {
        let mut escaped = u128::from(self.is_escaped);
        let mut backslashes = u128::from(block.find(*b"\\")) & !escaped;
        while backslashes != 0 {
            let first = 1 << backslashes.trailing_zeros();
            escaped |= first << 1;
            backslashes &= !(first | escaped);
        }
        self.is_escaped = escaped >> length & 1 == 1;
        let strings = between(block.find(*b"\"") & !(escaped as u64), self.is_in_string);
        self.is_in_string = strings >> (BLOCK_BYTES - 1) == 1;
        strings
    }

    fn take_mark(&mut self, text: &[u8], offset: usize) {
        match text[offset] {
            _ if self.stage == Stage::Before => {
                self.stage = Stage::Within;
                self.element_start = offset + 1;
            }
            b'[' | b'{' => self.depth += 1,
            b',' => self.end_element(text, offset),
            b']' if self.depth == 0 => {
                self.end_element(text, offset);
                self.stage = Stage::After;
            }
            // One `}` too many stays in its element, which is then refused.
            _ => self.depth = self.depth.saturating_sub(1),
        }
    }

    fn end_element(&mut self, text: &[u8], end: usize) {
        let element = text[self.element_start..end].trim_ascii_start();
        let start = end - element.len();
        if !element.is_empty() {
            self.elements.push(start..start + element.trim_ascii_end().len());
        }
        self.element_start = end + 1;
    }
}

/// Adds each of the `rows` of the `text` to the chunk's batch or to its rejects.
pub(in crate::ingest) fn encode_elements(
    encoder: &mut TableEncoder,
    text: &[u8],
    rows: &[Range<usize>],
    mut chunk: ChunkBuilder,
    options: StreamOptions,
) -> EncodedPiece {
    chunk.batch.reserve(text.len());
    let mut lines = LineCounter::new(text, b'\n');
    for span in rows {
        let row = &text[span.clone()];
        let pushed =
            chunk.push(encoder, |root, values, out| values.json_row(root, row, row.len(), out));
        if let Err(error) = pushed {
            chunk.reject(lines.line_at(span.start), error, Some(row.to_vec()));
            if !options.goes_past_rejects {
                break;
            }
        }
    }
    let (index, line_count) = RowSpans::new(text, b'\n', rows, options.keeps_text);
    chunk.finish(line_count, index)
}
