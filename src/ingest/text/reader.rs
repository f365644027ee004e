//! Cuts text into pieces of whole rows. Each format says where its rows end.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, Write};

use encoding_rs_rw::MalformedError;

use super::decode::{TextEncoding, decode, unpack};
use crate::ingest::input::OpenInput;
use crate::ingest::source::SourceError;

/// Small enough to stay in a core's cache.
///
/// A format 1 checkpoint can only be read by cutting its files where they were cut then. So if
/// this changes, `client/load/checkpoint/format1.rs` needs the old value.
const PIECE_BYTES: usize = 256 << 10;
/// A longer line waits in a temporary file until it is known to be within the limit.
pub(in crate::ingest) const SPILL_BYTES: usize = 8 << 20;
pub(in crate::ingest) const MAX_ROW_BYTES: usize = 100_000_000;

/// Whole rows, in a buffer that is used again.
#[derive(Debug, Default)]
pub(in crate::ingest) struct TextPiece {
    /// It keeps its length from piece to piece, so that it is not zeroed again.
    buffer: Vec<u8>,
    length: usize,
}

impl TextPiece {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn is_oversized(&self) -> bool {
        self.buffer.len() > 4 * PIECE_BYTES
    }

    fn make_room(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.length + bytes;
        // Each move of a buffer that doubles would leave a copy, and untouched capacity costs no memory.
        if end > SPILL_BYTES {
            self.buffer
                .reserve((MAX_ROW_BYTES + 2 * PIECE_BYTES).saturating_sub(self.buffer.len()));
        }
        self.buffer.resize(self.buffer.len().max(end), 0);
        &mut self.buffer[self.length..end]
    }
}

/// Why a piece ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::ingest) enum Cut {
    AfterRow,
    /// The text has ended. The piece holds what followed the last row's end, which may be nothing.
    EndOfText,
    /// The piece holds the start of a row that is longer than the caller has allowed.
    LongRow,
}

pub(in crate::ingest) struct TextReader {
    text: Box<dyn Read + Send>,
    encoding: TextEncoding,
    /// What has been looked at ahead, and is read before the rest of `text`.
    ahead: VecDeque<u8>,
    /// What was read beyond the last piece.
    leftover: Vec<u8>,
    /// Whether waiting for a full piece could hold back rows that have arrived.
    is_pipe: bool,
    has_text_ended: bool,
    /// Why the text has ended early. It is reported once the whole rows before it are passed on.
    failure: Option<io::Error>,
}

impl TextReader {
    pub fn open(input: OpenInput) -> io::Result<Self> {
        let is_pipe = input.is_pipe();
        let stated_encoding = input.options.encoding.unwrap_or_default();
        let (text, encoding) = decode(unpack(input.into_bytes())?, stated_encoding)?;
        Ok(Self {
            text,
            encoding,
            ahead: VecDeque::new(),
            leftover: Vec::new(),
            is_pipe,
            has_text_ended: false,
            failure: None,
        })
    }

    /// Shows the start of the text without taking it: as much as it takes for `is_enough`, unless
    /// the text ends first or that is more than any header needs.
    pub fn look_ahead(&mut self, mut is_enough: impl FnMut(&[u8]) -> bool) -> &[u8] {
        const STEP_BYTES: usize = 64 << 10;
        let mut space = Vec::new();
        while !self.has_text_ended
            && self.ahead.len() < SPILL_BYTES
            && !is_enough(self.ahead.make_contiguous())
        {
            space.resize(STEP_BYTES, 0);
            let count = self.read_text(&mut space);
            self.ahead.extend(&space[..count]);
        }
        self.ahead.make_contiguous()
    }

    /// Drops the first bytes of what [`Self::look_ahead`] has shown.
    pub fn skip(&mut self, bytes: usize) {
        self.ahead.drain(..bytes);
    }

    /// Fills `piece`. Where a file's pieces end depends on its content alone.
    ///
    /// `last_row_end` is given the piece so far, and how much of that it has seen before.
    pub fn next_piece(
        &mut self,
        piece: &mut TextPiece,
        max_row_bytes: usize,
        mut last_row_end: impl FnMut(&[u8], usize) -> Option<usize>,
    ) -> Result<Cut, SourceError> {
        piece.length = 0;
        piece.make_room(self.leftover.len()).copy_from_slice(&self.leftover);
        piece.length = self.leftover.len();
        self.leftover.clear();

        let mut searched = 0;
        // What is left over of a pipe may hold rows, which must not wait for more to arrive.
        let mut needs_more = !self.is_pipe;
        loop {
            if needs_more {
                let count = self.read(piece.make_room(PIECE_BYTES));
                piece.length += count;
            }
            if let Some(end) = last_row_end(piece.text(), searched) {
                self.leftover.extend_from_slice(&piece.text()[end..]);
                piece.length = end;
                return Ok(Cut::AfterRow);
            }
            if self.has_ended(piece.text())? {
                return Ok(Cut::EndOfText);
            }
            if piece.length > max_row_bytes {
                return Ok(Cut::LongRow);
            }
            searched = piece.length;
            needs_more = true;
        }
    }

    /// Fills `space` from a file, but takes from a pipe only what has arrived.
    fn read(&mut self, space: &mut [u8]) -> usize {
        let from_ahead = self.ahead.len().min(space.len());
        space[..from_ahead].copy_from_slice(&self.ahead.make_contiguous()[..from_ahead]);
        self.skip(from_ahead);
        if self.is_pipe && from_ahead > 0 {
            return from_ahead;
        }
        from_ahead + self.read_text(&mut space[from_ahead..])
    }

    fn read_text(&mut self, space: &mut [u8]) -> usize {
        let mut filled = 0;
        while !self.has_text_ended && filled < space.len() && !(self.is_pipe && filled > 0) {
            match self.text.read(&mut space[filled..]) {
                Ok(0) => self.has_text_ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.has_text_ended = true;
                    self.failure = Some(error);
                }
            }
        }
        filled
    }

    /// Fails if the text has broken off, which it then did after the `start_of_row`.
    pub fn has_ended(&mut self, start_of_row: &[u8]) -> Result<bool, SourceError> {
        if !self.ahead.is_empty() {
            return Ok(false);
        }
        match self.failure.take() {
            None => Ok(self.has_text_ended),
            Some(error) if MalformedError::wrapped_in(&error).is_some() => {
                Err(self.undecodable_after(start_of_row))
            }
            Some(error) => Err(error.into()),
        }
    }

    fn undecodable_after(&self, start_of_row: &[u8]) -> SourceError {
        let text = String::from_utf8_lossy(start_of_row);
        let start_of_line = text.rsplit('\n').next().unwrap_or_default();
        let character = start_of_line.chars().count() + 1;
        let reason = match self.encoding.name() {
            "UTF-16LE" | "UTF-16BE" => format!(
                "the text is not valid UTF-16 at character {character}: \
                 half of a surrogate pair, or half of a character, is missing"
            ),
            name => format!("the text is not valid {name} at character {character}"),
        };
        SourceError::at_line(text.matches('\n').count() as u64, reason)
    }

    /// Reads the rest of the line that fills `piece`, without holding it in memory if it is too long.
    ///
    /// Gives false if it is.
    pub fn finish_long_line(&mut self, piece: &mut TextPiece) -> Result<bool, SourceError> {
        let mut spill = tempfile::tempfile()?;
        let mut line_bytes = piece.length;
        let mut space = vec![0; PIECE_BYTES];
        loop {
            let count = self.read(&mut space);
            let newline = memchr::memchr(b'\n', &space[..count]);
            let rest_of_line = &space[..newline.unwrap_or(count)];
            line_bytes = line_bytes.saturating_add(rest_of_line.len());
            if line_bytes <= MAX_ROW_BYTES {
                spill.write_all(rest_of_line)?;
            }
            if let Some(newline) = newline {
                self.leftover.extend_from_slice(&space[newline + 1..count]);
                break;
            }
            if self.has_ended(piece.text())? {
                break;
            }
        }
        if line_bytes > MAX_ROW_BYTES {
            return Ok(false);
        }
        piece.buffer.truncate(piece.length);
        spill.rewind()?;
        spill.read_to_end(&mut piece.buffer)?;
        piece.length = piece.buffer.len();
        Ok(true)
    }
}
