//! Reads a list of inputs through a `RowSource`, and numbers their lines and rows.

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::chunk::{ChunkBuilder, EncodedPiece};
use super::pool::{self, Results};
use super::source::{RowSource, SourceError};
use super::{Chunk, Input};
use crate::diagnostic::Diagnostic;

/// More would only wait for the reader, and hold memory.
const MAX_THREADS: usize = 32;
/// Up to this much input, starting threads costs more than it saves.
const SMALL_INPUT_BYTES: u64 = 256 << 10;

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
    pieces: Option<Results<(InputId, Result<EncodedPiece, SourceError>)>>,
    goes_past_rejects: bool,
    bytes_read: Arc<AtomicU64>,
    /// The index of the input that the last chunk came from.
    input_index: usize,
    lines_of_input: u64,
    rows: u64,
}

/// Two inputs can have the same name, so the index tells them apart.
#[derive(Clone)]
struct InputId {
    index: usize,
    name: Arc<Path>,
}

impl Chunks {
    pub(super) fn new<S: RowSource>(source: S, inputs: Vec<Input>, options: StreamOptions) -> Self {
        let threads = thread_count(&inputs, options);
        let bytes_read = Arc::<AtomicU64>::default();
        let reader = Reader::<S> {
            waiting: inputs.into_iter().enumerate().collect(),
            current: None,
            bytes_read: bytes_read.clone(),
        };
        let workers = std::iter::repeat_n(source, threads)
            .map(|source| Worker { source, piece: S::Piece::default(), options })
            .collect();
        Self {
            pieces: Some(pool::run(reader, workers)),
            goes_past_rejects: options.goes_past_rejects,
            bytes_read,
            input_index: 0,
            lines_of_input: 0,
            rows: 0,
        }
    }

    /// How much of the inputs has been read, as they are on disk.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    fn number(
        &mut self,
        input: &InputId,
        piece: Result<EncodedPiece, SourceError>,
    ) -> Result<Chunk, Diagnostic> {
        if input.index != self.input_index {
            self.input_index = input.index;
            self.lines_of_input = 0;
        }
        let piece = piece.map_err(|error| match error {
            SourceError::Unreadable(error) => Diagnostic::io("read", &input.name, error),
            SourceError::WrongFormat(reason) => Diagnostic::error(reason).in_file(&input.name),
            SourceError::BadLine(reason) => {
                let line = self.lines_of_input + 1;
                Diagnostic::error(format!("{}:{line}: {reason}", input.name.display()))
            }
        })?;
        let lines_before = self.lines_of_input;
        self.lines_of_input += piece.lines;
        let chunk = piece.into_chunk(lines_before, self.rows);
        self.rows = chunk.row_numbers().end;
        Ok(chunk)
    }
}

fn thread_count(inputs: &[Input], options: StreamOptions) -> usize {
    let total_bytes: Option<u64> = inputs.iter().map(Input::size).sum();
    if total_bytes.is_some_and(|bytes| bytes <= SMALL_INPUT_BYTES) {
        return 1;
    }
    let wanted = options.threads.or_else(|| std::thread::available_parallelism().ok());
    wanted.map_or(1, NonZero::get).min(MAX_THREADS)
}

impl Iterator for Chunks {
    type Item = Result<Chunk, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = match self.pieces.as_mut()?.next()? {
            Ok((input, piece)) => self.number(&input, piece),
            Err(pool::WorkerDied) => Err(Diagnostic::failure("an encoding thread has died")),
        };
        let goes_on =
            chunk.as_ref().is_ok_and(|chunk| chunk.rejects.is_empty() || self.goes_past_rejects);
        if !goes_on {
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

/// Opens each input when its turn comes.
struct Reader<S: RowSource> {
    waiting: VecDeque<(usize, Input)>,
    current: Option<(InputId, S::Splitter)>,
    bytes_read: Arc<AtomicU64>,
}

impl<S: RowSource> Reader<S> {
    /// Fills `piece`, and says which input it is from. Gives none after the last piece.
    fn read(&mut self, piece: &mut S::Piece) -> Option<(InputId, Result<(), SourceError>)> {
        loop {
            if let Some((input, splitter)) = &mut self.current {
                match S::next_piece(splitter, piece) {
                    Ok(true) => return Some((input.clone(), Ok(()))),
                    Ok(false) => self.current = None,
                    Err(error) => {
                        let input = input.clone();
                        return Some(self.fail(input, error));
                    }
                }
            }
            let (index, input) = self.waiting.pop_front()?;
            let id = InputId { index, name: input.name().into() };
            let opened = input.open(self.bytes_read.clone()).map_err(SourceError::from);
            match opened.and_then(S::open) {
                Ok(splitter) => self.current = Some((id, splitter)),
                Err(error) => return Some(self.fail(id, error)),
            }
        }
    }

    /// Nothing is read after an error, since nobody would take it.
    fn fail(&mut self, input: InputId, error: SourceError) -> (InputId, Result<(), SourceError>) {
        self.current = None;
        self.waiting.clear();
        (input, Err(error))
    }
}

struct Worker<S: RowSource> {
    source: S,
    piece: S::Piece,
    options: StreamOptions,
}

impl<S: RowSource> pool::Worker for Worker<S> {
    type Reader = Reader<S>;
    type Task = (InputId, Result<(), SourceError>);
    type Output = (InputId, Result<EncodedPiece, SourceError>);

    fn read(&mut self, reader: &mut Reader<S>) -> Option<Self::Task> {
        reader.read(&mut self.piece)
    }

    fn holds_oversized_piece(&self) -> bool {
        S::is_oversized(&self.piece)
    }

    fn work(&mut self, (input, read): Self::Task) -> Self::Output {
        let chunk = ChunkBuilder::new(input.name.clone());
        let encoded = read.map(|()| self.source.encode(&mut self.piece, chunk, self.options));
        (input, encoded)
    }
}
