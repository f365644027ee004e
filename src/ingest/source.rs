//! What a format of rows must do.

use std::io;

use super::input::OpenInput;
use super::json;

/// One input in some format.
///
/// The work on an input has two steps. Cutting it into pieces of whole rows is done here, by one
/// thread at a time, so it should be cheap. Reading the rows of a piece is done by all threads at once.
pub(super) trait RowSource: Send {
    /// Fills `piece` with the next rows. Gives false at the end of the input.
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError>;
}

pub(super) use json::Piece;

pub(super) fn open(input: OpenInput) -> Result<Box<dyn RowSource>, SourceError> {
    Ok(Box::new(json::Lines::open(input)?))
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
