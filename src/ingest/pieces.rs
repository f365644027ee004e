//! Cuts a list of inputs into pieces, runs a job on each on all cores, and numbers their lines.

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Input;
use super::heading::Expected;
use super::pool::{self, Results};
use super::source::{self, Piece, RowSource, SourceError};
use crate::diagnostic::Diagnostic;

/// More would only wait for the reader, and hold memory.
const MAX_THREADS: usize = 32;
/// Up to this much input, starting threads costs more than it saves.
const SMALL_INPUT_BYTES: u64 = 256 << 10;

/// What is done with each piece. Each thread has a clone.
pub(super) trait Job: Clone + Send + 'static {
    type Output: Send + 'static;

    fn expected_columns(&self) -> Expected;

    fn run(&mut self, piece: &Piece, file: &Arc<Path>) -> Done<Self::Output>;
}

/// A job's result for one piece.
pub(super) struct Done<T> {
    pub output: T,
    /// How many lines the piece has, blank ones included.
    pub lines: u64,
}

/// A job's result, with the place of its piece.
pub(super) struct Placed<T> {
    pub output: T,
    /// The lines of the same input that come before the piece.
    pub lines_before: u64,
}

/// A job's results, in the order of the inputs. Dropping it stops the threads.
pub(super) struct Pieces<T> {
    results: Results<(InputId, Result<Done<T>, SourceError>)>,
    bytes_read: Arc<AtomicU64>,
    /// The index of the input that the last piece came from.
    input_index: Option<usize>,
    lines_of_input: u64,
}

/// Two inputs can have the same name, so the index tells them apart.
#[derive(Clone)]
struct InputId {
    index: usize,
    name: Arc<Path>,
    header_lines: u64,
}

impl<T> Pieces<T> {
    pub fn new(
        job: impl Job<Output = T>,
        inputs: Vec<Input>,
        threads: Option<NonZero<usize>>,
    ) -> Self {
        let threads = thread_count(&inputs, threads);
        let bytes_read = Arc::<AtomicU64>::default();
        let reader = Reader {
            waiting: inputs.into_iter().enumerate().collect(),
            current: None,
            expected: job.expected_columns(),
            bytes_read: bytes_read.clone(),
        };
        let workers = std::iter::repeat_n(job, threads)
            .map(|job| Worker { job, piece: Piece::default() })
            .collect();
        Self {
            results: pool::run(reader, workers),
            bytes_read,
            input_index: None,
            lines_of_input: 0,
        }
    }

    /// How much of the inputs has been read, as they are on disk.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    fn place(
        &mut self,
        input: &InputId,
        result: Result<Done<T>, SourceError>,
    ) -> Result<Placed<T>, Diagnostic> {
        if Some(input.index) != self.input_index {
            self.input_index = Some(input.index);
            self.lines_of_input = input.header_lines;
        }
        let done = result.map_err(|error| match error {
            SourceError::Unreadable(error) => Diagnostic::io("read", &input.name, error),
            SourceError::Malformed { reason, line, remedy } => {
                let error = match line.map(|line| self.lines_of_input + line + 1) {
                    Some(line) => {
                        Diagnostic::error(format!("{}:{line}: {reason}", input.name.display()))
                    }
                    None => Diagnostic::error(reason).in_file(&input.name),
                };
                remedy.into_iter().fold(error, Diagnostic::with_remedy)
            }
        })?;
        let lines_before = self.lines_of_input;
        self.lines_of_input += done.lines;
        Ok(Placed { output: done.output, lines_before })
    }
}

fn thread_count(inputs: &[Input], wanted: Option<NonZero<usize>>) -> usize {
    let total_bytes: Option<u64> = inputs.iter().map(Input::size).sum();
    if total_bytes.is_some_and(|bytes| bytes <= SMALL_INPUT_BYTES) {
        return 1;
    }
    let wanted = wanted.or_else(|| std::thread::available_parallelism().ok());
    wanted.map_or(1, NonZero::get).min(MAX_THREADS)
}

impl<T> Iterator for Pieces<T> {
    type Item = Result<Placed<T>, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.results.next()? {
            Ok((input, result)) => self.place(&input, result),
            Err(pool::WorkerDied) => Err(Diagnostic::failure("a thread that reads rows has died")),
        })
    }
}

/// Opens each input when its turn comes.
struct Reader {
    waiting: VecDeque<(usize, Input)>,
    current: Option<(InputId, Box<dyn RowSource>)>,
    expected: Expected,
    bytes_read: Arc<AtomicU64>,
}

impl Reader {
    /// Fills `piece`, and says which input it is from. Gives none after the last piece.
    fn read(&mut self, piece: &mut Piece) -> Option<(InputId, Result<(), SourceError>)> {
        loop {
            if let Some((input, source)) = &mut self.current {
                match source.next_piece(piece) {
                    Ok(true) => return Some((input.clone(), Ok(()))),
                    Ok(false) => self.current = None,
                    Err(error) => {
                        let input = input.clone();
                        return Some(self.fail(input, error));
                    }
                }
            }
            let (index, input) = self.waiting.pop_front()?;
            let id = InputId { index, name: input.name().into(), header_lines: 0 };
            let opened = input.open(self.bytes_read.clone()).map_err(SourceError::from);
            match opened.and_then(|opened| source::open(opened, &self.expected)) {
                Ok(source) => {
                    let id = InputId { header_lines: source.header_lines(), ..id };
                    self.current = Some((id, source));
                }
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

struct Worker<J> {
    job: J,
    piece: Piece,
}

impl<J: Job> pool::Worker for Worker<J> {
    type Reader = Reader;
    type Task = (InputId, Result<(), SourceError>);
    type Output = (InputId, Result<Done<J::Output>, SourceError>);

    fn read(&mut self, reader: &mut Reader) -> Option<Self::Task> {
        reader.read(&mut self.piece)
    }

    fn holds_oversized_piece(&self) -> bool {
        self.piece.buffer.is_oversized()
    }

    fn work(&mut self, (input, read): Self::Task) -> Self::Output {
        let done = read.map(|()| self.job.run(&self.piece, &input.name));
        // One long row must not cost its memory for the rest of the run.
        if self.piece.buffer.is_oversized() {
            self.piece = Piece::default();
        }
        (input, done)
    }
}
