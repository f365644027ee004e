//! Cuts text into pieces of whole lines.

use std::io::{self, Read, Seek, Write};

use crate::ingest::source::SourceError;
use crate::ingest::text;

/// Small enough to stay in a core's cache.
///
/// A format 1 checkpoint can only be read by cutting its files where they were cut then. So if
/// this changes, `client/load/checkpoint/format1.rs` needs the old value.
const PIECE_BYTES: usize = 256 << 10;
/// A longer line waits in a temporary file until it is known to be within the limit.
const SPILL_BYTES: usize = 8 << 20;
const MAX_LINE_BYTES: u64 = 100_000_000;

/// Whole lines, in a buffer that is used again.
#[derive(Debug, Default)]
pub(in crate::ingest) struct Piece {
    /// It keeps its length from piece to piece, so that it is not zeroed again.
    buffer: Vec<u8>,
    length: usize,
    /// Whether this is only the start of one line that is beyond the limit.
    pub is_too_long: bool,
}

impl Piece {
    pub fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn is_oversized(&self) -> bool {
        self.buffer.len() > 4 * PIECE_BYTES
    }

    fn make_room(&mut self, bytes: usize) -> &mut [u8] {
        let end = self.length + bytes;
        self.buffer.resize(self.buffer.len().max(end), 0);
        &mut self.buffer[self.length..end]
    }
}

pub(super) struct LineReader {
    text: Box<dyn Read + Send>,
    /// What was read beyond the last piece.
    leftover: Vec<u8>,
    /// Whether waiting for a full piece could hold back rows that have arrived.
    is_pipe: bool,
    has_ended: bool,
    /// Why the text has ended early. It is reported once the whole lines before it are passed on.
    failure: Option<io::Error>,
}

impl LineReader {
    pub fn new(text: Box<dyn Read + Send>, is_pipe: bool) -> Self {
        Self { text, leftover: Vec::new(), is_pipe, has_ended: false, failure: None }
    }

    /// Gives false at the end of the text. Where a file's pieces end depends on its content alone.
    pub fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        piece.is_too_long = false;
        piece.length = 0;
        piece.make_room(self.leftover.len()).copy_from_slice(&self.leftover);
        piece.length = self.leftover.len();
        self.leftover.clear();

        let mut searched = 0;
        let mut needs_more = !self.is_pipe || memchr::memchr(b'\n', piece.text()).is_none();
        loop {
            if needs_more {
                let count = self.read(piece.make_room(PIECE_BYTES));
                piece.length += count;
            }
            if let Some(newline) = memchr::memrchr(b'\n', &piece.text()[searched..]) {
                let end = searched + newline + 1;
                self.leftover.extend_from_slice(&piece.text()[end..]);
                piece.length = end;
                return Ok(true);
            }
            self.check(piece.text())?;
            if self.has_ended {
                return Ok(piece.length > 0);
            }
            if piece.length > SPILL_BYTES {
                return self.finish_long_line(piece).map(|()| true);
            }
            searched = piece.length;
            needs_more = true;
        }
    }

    /// Fills `space` from a file, but takes from a pipe only what has arrived.
    fn read(&mut self, space: &mut [u8]) -> usize {
        let mut filled = 0;
        while !self.has_ended && filled < space.len() && !(self.is_pipe && filled > 0) {
            match self.text.read(&mut space[filled..]) {
                Ok(0) => self.has_ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.has_ended = true;
                    self.failure = Some(error);
                }
            }
        }
        filled
    }

    /// Fails if the text has broken off after the `start_of_line`.
    fn check(&mut self, start_of_line: &[u8]) -> Result<(), SourceError> {
        match self.failure.take() {
            None => Ok(()),
            Some(error) if text::is_undecodable(&error) => {
                let character = String::from_utf8_lossy(start_of_line).chars().count() + 1;
                Err(SourceError::BadLine(format!(
                    "the text is not valid UTF-16 at character {character}: \
                     half of a surrogate pair, or half of a character, is missing"
                )))
            }
            Some(error) => Err(error.into()),
        }
    }

    /// Reads the rest of the line that fills `piece`, without holding it in memory if it is too long.
    fn finish_long_line(&mut self, piece: &mut Piece) -> Result<(), SourceError> {
        let mut spill = tempfile::tempfile()?;
        let mut line_bytes = piece.length as u64;
        let mut space = vec![0; PIECE_BYTES];
        loop {
            let count = self.read(&mut space);
            let newline = memchr::memchr(b'\n', &space[..count]);
            let rest_of_line = &space[..newline.unwrap_or(count)];
            line_bytes += rest_of_line.len() as u64;
            if line_bytes <= MAX_LINE_BYTES {
                spill.write_all(rest_of_line)?;
            }
            if let Some(newline) = newline {
                self.leftover.extend_from_slice(&space[newline + 1..count]);
                break;
            }
            self.check(piece.text())?;
            if self.has_ended {
                break;
            }
        }
        piece.is_too_long = line_bytes > MAX_LINE_BYTES;
        if !piece.is_too_long {
            piece.buffer.truncate(piece.length);
            spill.rewind()?;
            spill.read_to_end(&mut piece.buffer)?;
            piece.length = piece.buffer.len();
        }
        Ok(())
    }
}

/// The lines of a piece, without their line feeds.
#[inline]
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let mut next_start = 0;
    memchr::memchr_iter(b'\n', text).chain([text.len()]).map(move |end| {
        let start = std::mem::replace(&mut next_start, end + 1);
        &text[start..end]
    })
}

/// Whether a line is no row: white space, a byte order mark, or the Ctrl-Z of old Windows tools.
///
/// Checkpoints number the rows of a file, so this rule is part of their format.
pub(super) fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [0x1a] | [0xef, 0xbb, 0xbf])
}
