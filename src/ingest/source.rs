//! What a format of rows must do.

use std::io;
use std::ops::Range;

use super::heading::Expected;
use super::input::Opened;
use super::text::{TextPiece, TextReader};
use super::{InputFormat, csv, json};
use crate::diagnostic::Remedy;

/// One input in some format.
///
/// The work on an input has two steps. Cutting it into pieces of whole rows is done here, by one
/// thread at a time, so it should be cheap. Reading the rows of a piece is done by all threads at once.
pub(super) trait RowSource: Send {
    /// Fills `piece` with the next rows. Gives false at the end of the input.
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError>;

    /// How many lines come before the first piece.
    fn header_lines(&self) -> u64 {
        0
    }
}

/// Some consecutive rows of one input.
#[derive(Default)]
pub(super) struct Piece {
    /// What a format that is text has read.
    pub buffer: TextPiece,
    pub rows: Rows,
}

/// How the rows of a piece are found.
#[derive(Default)]
pub(super) enum Rows {
    /// Each line of the text that is not blank is a JSON object.
    #[default]
    JsonLines,
    /// The text is the start of one line that is beyond the limit.
    OverlongLine,
    /// The places in the text of the elements of a JSON array.
    JsonElements(Vec<Range<usize>>),
    Csv(csv::Rows),
    #[cfg(feature = "arrow")]
    Arrow(super::arrow::Rows),
}

pub(super) fn open(input: Opened, expected: &Expected) -> Result<Box<dyn RowSource>, SourceError> {
    match input {
        Opened::Bytes(input) => match input.format {
            InputFormat::Json => json::open(TextReader::open(input)?),
            InputFormat::Csv | InputFormat::Tsv => csv::open(input, expected),
            #[cfg(feature = "parquet")]
            InputFormat::Parquet => super::parquet::open(input, expected),
            #[cfg(not(feature = "parquet"))]
            InputFormat::Parquet => {
                Err(SourceError::in_file("Parquet needs the `parquet` feature"))
            }
        },
        #[cfg(feature = "arrow")]
        Opened::Batches(batches) => Ok(super::arrow::open(batches, expected)),
    }
}

/// Why no more of an input can be read.
#[derive(Debug)]
pub(super) enum SourceError {
    Unreadable(io::Error),
    /// What follows the last piece is wrong in such a way that no later row can be trusted.
    Malformed {
        reason: String,
        /// Counted from 0 after the last piece; none if the input as a whole is wrong.
        line: Option<u64>,
        remedy: Option<Remedy>,
    },
}

impl SourceError {
    pub fn in_file(reason: impl Into<String>) -> Self {
        Self::Malformed { reason: reason.into(), line: None, remedy: None }
    }

    pub fn at_line(line: u64, reason: impl Into<String>) -> Self {
        Self::Malformed { reason: reason.into(), line: Some(line), remedy: None }
    }

    pub fn with_remedy(mut self, wanted: Remedy) -> Self {
        if let Self::Malformed { remedy, .. } = &mut self {
            *remedy = Some(wanted);
        }
        self
    }
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// What the start of a file shows it to be, where that is not what it was taken for.
#[derive(Clone, Copy)]
pub(super) struct OtherFormat {
    pub reason: &'static str,
    pub remedy: Option<Remedy>,
}

impl OtherFormat {
    /// Gives none unless the `start` shows that the file is no text, as it has been decoded.
    pub fn of_binary(start: &[u8]) -> Option<Self> {
        let (reason, remedy) = match start {
            [b'P', b'A', b'R', b'1', ..b' ', ..] => {
                ("this is a Parquet file", Some(Remedy::SetFormat))
            }
            [b'O', b'b', b'j', 1, ..] => ("this is an Avro file, which `bq load` takes", None),
            [b'P', b'K', 3, ..] => {
                ("this is a zip file or a workbook; unpack it, or save it as CSV", None)
            }
            [0, ..] | [_, 0, ..] => (
                "this is UTF-16 without a byte order mark, or no text at all",
                Some(Remedy::SetEncoding),
            ),
            _ => return None,
        };
        Some(Self { reason, remedy })
    }
}

impl From<OtherFormat> for SourceError {
    fn from(OtherFormat { reason, remedy }: OtherFormat) -> Self {
        Self::Malformed { reason: reason.to_owned(), line: None, remedy }
    }
}
