//! Encodes whole inputs on several threads, in order and in bounded memory.
//!
//! Each worker reads a piece for itself, so the text is still in its cache when it encodes it.
//! While it holds the reader it also takes its place in the queue, which keeps the order.

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use super::chunk::{is_blank, lines};
use super::input::{PIECE_BYTES, Piece, Pieces};
use super::{Chunk, Encoder, Input, problems};
use crate::schema::Diagnostic;

/// More would only wait for the reader, and hold memory.
const MAX_THREADS: usize = 32;

/// How [`Encoder::stream`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct StreamOptions {
    /// All cores, unless set. With one, the work is done on the caller's thread.
    pub threads: Option<NonZero<usize>>,
    /// Whether to go on after a bad row. Otherwise the chunk that ends with it is the last.
    pub goes_past_rejects: bool,
    /// Whether chunks keep their text, so that a row which BigQuery refuses can be given back.
    pub keeps_text: bool,
}

type Encoded = Result<(usize, Chunk), Diagnostic>;

/// The [`Chunk`]s of some inputs, in order. It ends after an error.
pub struct Chunks {
    work: Option<Work>,
    options: StreamOptions,
    progress: Arc<AtomicU64>,
    /// The input of the last chunk, and its lines so far.
    position: (usize, u64),
}

enum Work {
    Inline(Box<(Reader, Worker)>),
    Threads(Receiver<Receiver<Encoded>>),
}

impl Encoder {
    /// Reads and encodes `inputs`, one after another.
    pub fn stream(self, inputs: Vec<Input>, options: StreamOptions) -> Chunks {
        let size = inputs.iter().map(Input::size).sum::<Option<u64>>().unwrap_or(u64::MAX);
        let threads = options
            .threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZero::get);
        let threads = if size <= PIECE_BYTES as u64 { 1 } else { threads.min(MAX_THREADS) };
        let progress = Arc::<AtomicU64>::default();
        let reader = Reader {
            waiting: inputs.into(),
            current: None,
            opened: 0,
            is_checked: false,
            progress: progress.clone(),
        };
        let worker = Worker { encoder: self, buffer: Vec::new(), options };
        let work = if threads == 1 {
            Work::Inline(Box::new((reader, worker)))
        } else {
            let (queue, places) = sync_channel(threads + 2);
            let shared = Arc::new(Mutex::new((reader, queue)));
            for mut worker in std::iter::repeat_n(worker, threads) {
                let shared = shared.clone();
                std::thread::spawn(move || while worker.take_turn(&shared).is_some() {});
            }
            Work::Threads(places)
        };
        Chunks { work: Some(work), options, progress, position: (0, 0) }
    }
}

impl Chunks {
    /// How much of the inputs has been read, as they are on disk.
    pub fn bytes_read(&self) -> u64 {
        self.progress.load(Ordering::Relaxed)
    }
}

impl Iterator for Chunks {
    type Item = Result<Chunk, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let encoded = match self.work.as_mut()? {
            Work::Inline(both) => {
                both.0.read(&mut both.1.buffer).transpose()?.map(|read| both.1.encode(read))
            }
            Work::Threads(places) => places
                .recv()
                .ok()?
                .recv()
                .unwrap_or_else(|_| Err(Diagnostic::failure("an encoding thread has died"))),
        };
        if !encoded
            .as_ref()
            .is_ok_and(|(_, chunk)| chunk.rejects.is_empty() || self.options.goes_past_rejects)
        {
            self.work = None;
        }
        Some(encoded.map(|(input, mut chunk)| {
            chunk.origin.lines_before = if input == self.position.0 { self.position.1 } else { 0 };
            chunk.rejects.iter_mut().for_each(|reject| reject.line += chunk.origin.lines_before);
            self.position = (input, chunk.origin.lines_before + chunk.origin.lines);
            chunk
        }))
    }
}

impl std::fmt::Debug for Chunks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Chunks({} bytes read)", self.bytes_read())
    }
}

struct Reader {
    waiting: VecDeque<Input>,
    current: Option<(Arc<Path>, Pieces)>,
    opened: usize,
    /// Whether the current input has shown that it is NDJSON.
    is_checked: bool,
    progress: Arc<AtomicU64>,
}

/// A piece, with the number and the name of its input.
type Read = (usize, Arc<Path>, Piece);

impl Reader {
    fn read(&mut self, buffer: &mut Vec<u8>) -> Result<Option<Read>, Diagnostic> {
        loop {
            if let Some((name, pieces)) = &mut self.current
                && let Some(piece) =
                    pieces.next(buffer).map_err(|error| Diagnostic::io("read", name, &error))?
            {
                if let (Piece::Lines(length), false) = (&piece, self.is_checked) {
                    self.is_checked =
                        check_format(&buffer[..*length]).map_err(|error| error.in_file(name))?;
                }
                return Ok(Some((self.opened, name.clone(), piece)));
            }
            let Some(input) = self.waiting.pop_front() else { return Ok(None) };
            let name = Arc::<Path>::from(input.name());
            let pieces = input
                .open(self.progress.clone())
                .map_err(|error| Diagnostic::io("read", &name, &error))?;
            (self.current, self.opened, self.is_checked) =
                (Some((name, pieces)), self.opened + 1, false);
        }
    }
}

/// Refuses another format whole: line by line, a part of it might pass for a row.
fn check_format(text: &[u8]) -> Result<bool, Diagnostic> {
    let mut filled = lines(text).filter(|line| !is_blank(line));
    let Some(first) = filled.next() else { return Ok(false) };
    let is_one_bad_row = filled
        .next()
        .is_some_and(|second| second.starts_with(b"{") && second.trim_ascii().ends_with(b"}"));
    match problems::other_format(first) {
        Some(what) if !is_one_bad_row || first.trim_ascii().len() == 1 => {
            Err(Diagnostic::error(what))
        }
        _ => Ok(true),
    }
}

#[derive(Clone)]
struct Worker {
    encoder: Encoder,
    buffer: Vec<u8>,
    options: StreamOptions,
}

impl Worker {
    fn encode(&mut self, (input, name, piece): Read) -> (usize, Chunk) {
        let chunk = match piece {
            Piece::Lines(length) => {
                Chunk::encode(&mut self.encoder, name, &self.buffer[..length], self.options)
            }
            Piece::TooLong(length) => Chunk::too_long(name, &self.buffer[..length]),
        };
        if self.buffer.len() > 4 * PIECE_BYTES {
            (self.buffer, self.encoder.unescaped, self.encoder.decoded) = Default::default();
        }
        (input, chunk)
    }

    /// Gives none once there is no more to read, or nobody to read for.
    fn take_turn(&mut self, shared: &Mutex<(Reader, SyncSender<Receiver<Encoded>>)>) -> Option<()> {
        let mut guard = shared.lock().ok()?;
        let (reader, queue) = &mut *guard;
        let read = reader.read(&mut self.buffer).transpose()?;
        // Long lines go one at a time, or the queue could hold many of them.
        let is_long = self.buffer.len() > 4 * PIECE_BYTES;
        let (sender, place) = sync_channel(usize::from(!is_long));
        queue.send(place).ok()?;
        let _held = is_long.then_some(guard);
        sender.send(read.map(|read| self.encode(read))).ok()
    }
}

/// How many lines of these files are not blank.
pub(crate) fn count_rows(files: &[std::path::PathBuf]) -> Result<u64, Diagnostic> {
    let (mut rows, mut buffer) = (0, Vec::new());
    for path in files {
        let failed = |error| Diagnostic::io("read", path, &error);
        let mut pieces = Input::file(path)?.open(Arc::default()).map_err(failed)?;
        while let Some(piece) = pieces.next(&mut buffer).map_err(failed)? {
            rows += match piece {
                Piece::Lines(length) => {
                    lines(&buffer[..length]).filter(|line| !is_blank(line)).count() as u64
                }
                Piece::TooLong(_) => 1,
            };
        }
    }
    Ok(rows)
}
