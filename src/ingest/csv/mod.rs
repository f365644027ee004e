//! CSV and TSV. simd-csv splits records into fields, and shows which of them have quotes.

mod encode;
mod field;
mod header;
mod observe;
mod quotes;
mod records;
mod sample;

use std::sync::Arc;

pub(super) use encode::encode;
use header::Header;
pub(super) use observe::observe;
use quotes::QuoteScanner;

use super::InputFormat;
use super::heading::Expected;
use super::input::OpenInput;
use super::source::{self, Piece, RowSource, SourceError};
use super::text::{Cut, LineCounter, MAX_ROW_BYTES, TextReader};

/// What it takes to read the text of a piece.
pub(super) struct Rows {
    header: Arc<Header>,
    /// The offsets of quotes that stand for themselves, as in `5" nail`.
    stray_quotes: Vec<usize>,
}

/// The bytes that end a field and a line.
#[derive(Clone, Copy, Debug)]
struct Syntax {
    delimiter: u8,
    /// A line feed, or the carriage return of Excel's "CSV (Macintosh)".
    line_end: u8,
}

struct CsvSource {
    reader: TextReader,
    header: Arc<Header>,
}

pub(super) fn open(
    input: OpenInput,
    expected: &Expected,
) -> Result<Box<dyn RowSource>, SourceError> {
    let options = input.options.csv.clone();
    let usual_delimiters: &[u8] = if input.format == InputFormat::Tsv { b"\t" } else { b",;\t|" };
    let mut reader = TextReader::open(input)?;
    let header = Header::read(&mut reader, options, usual_delimiters, expected)?;
    Ok(Box::new(CsvSource { reader, header: Arc::new(header) }))
}

impl RowSource for CsvSource {
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        let mut scanner = QuoteScanner::new(self.header.syntax);
        let last_row_end = |text: &[u8], searched| scanner.scan(text, searched);
        let cut = self.reader.next_piece(&mut piece.buffer, MAX_ROW_BYTES, last_row_end)?;
        let text = piece.buffer.text();
        let reason = match (cut, scanner.unclosed_quote()) {
            (Cut::AfterRow, _) | (Cut::EndOfText, None) => {
                let rows = Rows { header: self.header.clone(), stray_quotes: scanner.stray_quotes };
                piece.rows = source::Rows::Csv(rows);
                return Ok(!text.is_empty());
            }
            (Cut::EndOfText, Some(_)) => "a quote opens a field here, and no quote closes it",
            (Cut::LongRow, Some(_)) => {
                "a quote opens a field here, and no quote closes it within 100 MB"
            }
            (Cut::LongRow, None) => "the row is longer than the limit of 100 MB",
        };
        let offset = scanner.unclosed_quote().unwrap_or(0);
        let line = LineCounter::new(text, self.header.syntax.line_end).line_at(offset);
        Err(SourceError::at_line(line, reason))
    }

    fn header_lines(&self) -> u64 {
        self.header.lines
    }
}
