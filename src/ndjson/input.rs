//! Files and pipes, cut into pieces of whole lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::schema::Diagnostic;

/// Small enough to stay in a core's cache. Checkpoints depend on where pieces end, and so on this.
pub(super) const PIECE_BYTES: usize = 256 << 10;
/// A longer line waits in a temporary file until it is known to be within the limit.
const SPILL_BYTES: usize = 8 << 20;
const MAX_LINE_BYTES: u64 = 100_000_000;

/// A source of NDJSON: UTF-8, or UTF-16 with a byte order mark, and gzipped or not.
pub struct Input {
    name: PathBuf,
    reader: Option<Box<dyn Read + Send>>,
    size: Option<u64>,
}

impl Input {
    /// A file, which is opened when its turn comes.
    ///
    /// # Errors
    /// It does not exist, or is a folder.
    pub fn file(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let path = path.as_ref();
        let metadata = path.metadata().and_then(|own| {
            if own.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(own) }
        });
        let metadata = metadata.map_err(|error| Diagnostic::io("read", path, &error))?;
        Ok(Self {
            name: path.to_owned(),
            reader: None,
            size: metadata.is_file().then_some(metadata.len()),
        })
    }

    /// Any other source, such as stdin. Its rows are passed on as soon as they arrive.
    pub fn reader(name: impl Into<PathBuf>, reader: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), reader: Some(Box::new(reader)), size: None }
    }

    /// What errors call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Its size on disk, if it is an ordinary file.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub(super) fn open(self, progress: Arc<AtomicU64>) -> io::Result<Pieces> {
        let inner = self
            .reader
            .map_or_else(|| File::open(&self.name).map(|file| Box::new(file) as _), Ok)?;
        let mut raw = BufReader::with_capacity(32 << 10, Counted { inner, progress });
        let is_gzip = raw.fill_buf()?.first() == Some(&0x1f);
        let bytes: Box<dyn Read + Send> =
            if is_gzip { Box::new(MultiGzDecoder::new(raw)) } else { Box::new(raw) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Pieces {
            text: Box::new(text),
            carried: Vec::new(),
            is_live: self.size.is_none(),
            is_done: false,
        })
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Input({})", self.name.display())
    }
}

struct Counted {
    inner: Box<dyn Read + Send>,
    progress: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(space)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

pub(super) enum Piece {
    /// This many bytes at the start of the buffer.
    Lines(usize),
    /// One line beyond the limit, of which the buffer holds this much.
    TooLong(usize),
}

pub(super) struct Pieces {
    text: Box<dyn Read + Send>,
    /// What was read beyond the last piece.
    carried: Vec<u8>,
    /// Whether waiting for more could hold back rows that have arrived.
    is_live: bool,
    is_done: bool,
}

impl Pieces {
    /// Where a file's pieces end depends on its content alone.
    pub fn next(&mut self, buffer: &mut Vec<u8>) -> io::Result<Option<Piece>> {
        let (mut filled, mut searched) = (self.carried.len(), 0);
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        self.carried.clear();
        loop {
            let has_waiting_line =
                self.is_live && searched == 0 && memchr::memchr(b'\n', &buffer[..filled]).is_some();
            if !has_waiting_line {
                buffer.resize(buffer.len().max(filled + PIECE_BYTES), 0);
                filled += self.read(&mut buffer[filled..filled + PIECE_BYTES])?;
            }
            if let Some(newline) = memchr::memrchr(b'\n', &buffer[searched..filled]) {
                self.carried.extend_from_slice(&buffer[searched + newline + 1..filled]);
                return Ok(Some(Piece::Lines(searched + newline + 1)));
            } else if self.is_done {
                return Ok((filled > 0).then_some(Piece::Lines(filled)));
            } else if filled > SPILL_BYTES {
                return self.long_line(buffer, filled).map(Some);
            }
            searched = filled;
        }
    }

    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while !self.is_done && filled < space.len() && !(self.is_live && filled > 0) {
            match self.text.read(&mut space[filled..]) {
                Ok(count) => (filled, self.is_done) = (filled + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn long_line(&mut self, buffer: &mut Vec<u8>, filled: usize) -> io::Result<Piece> {
        let (mut spill, mut length, mut space) =
            (tempfile::tempfile()?, filled as u64, vec![0; PIECE_BYTES]);
        let mut newline = None;
        while newline.is_none() && !self.is_done {
            let count = self.read(&mut space)?;
            newline = memchr::memchr(b'\n', &space[..count]);
            length += newline.unwrap_or(count) as u64;
            if length <= MAX_LINE_BYTES {
                spill.write_all(&space[..newline.unwrap_or(count)])?;
            }
            self.carried.extend(newline.iter().flat_map(|at| &space[at + 1..count]));
        }
        if length > MAX_LINE_BYTES {
            return Ok(Piece::TooLong(filled));
        }
        buffer.truncate(filled);
        spill.rewind()?;
        spill.read_to_end(buffer)?;
        Ok(Piece::Lines(buffer.len()))
    }
}
