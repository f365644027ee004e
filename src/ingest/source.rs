//! What a format of rows must do.

use std::io;

use super::StreamOptions;
use super::chunk::{ChunkBuilder, EncodedPiece};
use super::input::OpenInput;

/// A format of rows, compiled for one table. Each worker thread has a clone.
///
/// The work has two steps. Cutting an input into pieces of whole rows is done by one thread at a
/// time, so it should be cheap. Encoding a piece is done by all threads at once.
pub(super) trait RowSource: Clone + Send + 'static {
    /// Reads one input.
    type Splitter: Send;
    /// Some whole rows, not yet encoded. A worker fills the same one again and again.
    type Piece: Default + Send;

    /// Starts on an input.
    fn open(input: OpenInput) -> Result<Self::Splitter, SourceError>;

    /// Fills `piece` with the next rows. Gives false at the end of the input.
    fn next_piece(
        splitter: &mut Self::Splitter,
        piece: &mut Self::Piece,
    ) -> Result<bool, SourceError>;

    /// Whether the piece is so large that no other should be read until it has been passed on.
    fn is_oversized(piece: &Self::Piece) -> bool;

    /// Adds each row of the piece to the chunk's batch or to its rejects.
    fn encode(
        &mut self,
        piece: &mut Self::Piece,
        chunk: ChunkBuilder,
        options: StreamOptions,
    ) -> EncodedPiece;
}

/// Why no more of an input can be read.
#[derive(Debug)]
pub(super) enum SourceError {
    Unreadable(io::Error),
    /// The input as a whole is not of this format.
    WrongFormat(&'static str),
    /// The line after the last piece cannot be read, so it is not known where the next one starts.
    BadLine(String),
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}
