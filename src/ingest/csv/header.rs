//! Reads the start of a CSV file: its delimiter, and the name of each column.

use super::Syntax;
use super::quotes::QuoteScanner;
use super::records::{BlankLines, Record};
use super::sample::{Sample, check_names, names_by_position};
use crate::ingest::CsvOptions;
use crate::ingest::heading::Expected;
use crate::ingest::source::{OtherFormat, SourceError};
use crate::ingest::text::{self, LineCounter, TextReader};
use crate::row::{Error, ErrorKind};

/// How much text is looked at to find the delimiter, where no table says what the header must be.
const SAMPLE_BYTES: usize = 32 << 10;

#[derive(Debug)]
pub(super) struct Header {
    pub syntax: Syntax,
    pub options: CsvOptions,
    /// A name is empty where the header has none, as above the index that pandas writes.
    pub names: Vec<String>,
    /// How many lines come before the first row.
    pub lines: u64,
}

impl Header {
    /// Leaves the `reader` at the first row.
    pub fn read(
        reader: &mut TextReader,
        options: CsvOptions,
        usual_delimiters: &[u8],
        expected: &Expected,
    ) -> Result<Self, SourceError> {
        let start = reader.look_ahead(|start| line_end_of(start).is_some());
        if let Some(other) = OtherFormat::of_binary(start) {
            return Err(other.into());
        }
        let line_end =
            line_end_of(start).unwrap_or(if start.ends_with(b"\r") { b'\r' } else { b'\n' });
        let (skipped_lines, declared_delimiter) =
            skip_preamble(reader, options.skip_rows, line_end);
        let stated_delimiter = options.delimiter.or(declared_delimiter).map(|byte| [byte]);
        let delimiters = stated_delimiter.as_ref().map_or(usual_delimiters, |stated| stated);
        if delimiters.iter().any(|byte| !byte.is_ascii() || b"\"\r\n".contains(byte)) {
            let reason = "a delimiter is an ASCII character other than a quote or a line end";
            return Err(SourceError::in_file(reason));
        }

        let syntaxes: Vec<_> =
            delimiters.iter().map(|&delimiter| Syntax { delimiter, line_end }).collect();
        let samples = take_samples(reader, &syntaxes, expected);
        // Of equally likely delimiters the first wins, and `max_by_key` gives the last.
        let likeliest =
            samples.iter().rev().max_by_key(|sample| sample.likelihood(expected, &options));
        let Sample { syntax, rows } = likeliest.expect("there is a delimiter");

        let mut header = Self { syntax: *syntax, options, names: Vec::new(), lines: skipped_lines };
        if header.options.no_header {
            let field_count = rows.first().map_or(1, |row| row.fields.len());
            header.names = names_by_position(expected, field_count);
        } else if let Some(row) = rows.first() {
            header.lines += pass_header(reader, row.end, *syntax, skipped_lines + row.line)?;
            check_names(row, &samples, skipped_lines, expected)?;
            header.names = row.fields.clone();
        }
        Ok(header)
    }

    pub fn blank_lines(&self) -> BlankLines {
        if self.names.len() == 1 { BlankLines::Rows } else { BlankLines::Skipped }
    }

    /// Fails for a row that is not UTF-8, or that has too few or too many fields.
    ///
    /// `is_utf_8` says whether all of the `text` is known to be.
    #[inline(always)]
    pub fn check_row(&self, record: &Record<'_>, text: &[u8], is_utf_8: bool) -> Result<(), Error> {
        if !is_utf_8 && str::from_utf8(&text[record.span.clone()]).is_err() {
            return Err(text::not_utf_8());
        }
        match record.field_count() {
            count if count == self.names.len() => Ok(()),
            count => Err(self.wrong_field_count(count)),
        }
    }

    #[cold]
    fn wrong_field_count(&self, count: usize) -> Error {
        let wanted = self.names.len();
        let noun = if count == 1 { "field" } else { "fields" };
        Error::new(format_args!(
            "the row has {count} {noun}, where the file has {wanted} in each row"
        ))
    }
}

/// The error for a value in the column at `index`, which has no name.
#[cold]
pub(super) fn value_without_name(index: usize) -> Error {
    let cause = if index == 0 { ", as when pandas or R has saved its index" } else { "" };
    let reason = format!("field {} has a value, and no name in the header{cause}", index + 1);
    Error::of_kind(ErrorKind::UnknownColumn, reason)
}

/// The first rows as each of the `syntaxes` splits them. They stay in the `reader`.
fn take_samples(reader: &mut TextReader, syntaxes: &[Syntax], expected: &Expected) -> Vec<Sample> {
    let wanted_bytes = if expected.root().is_some() { 0 } else { SAMPLE_BYTES };
    let has_whole_row = |start: &[u8], syntax| {
        let end = QuoteScanner::new(syntax).scan(start, 0);
        end.is_some_and(|end| !start[..end].trim_ascii().is_empty())
    };
    let start = reader.look_ahead(|start| {
        start.len() >= wanted_bytes && syntaxes.iter().all(|&syntax| has_whole_row(start, syntax))
    });
    syntaxes.iter().map(|&syntax| Sample::take(start, syntax)).collect()
}

/// Passes the first `length` bytes, which end with the header on this `line`, and counts their lines.
fn pass_header(
    reader: &mut TextReader,
    length: usize,
    syntax: Syntax,
    line: u64,
) -> Result<u64, SourceError> {
    let text = reader.look_ahead(|_| true)[..length].to_vec();
    reader.skip(length);
    let mut scanner = QuoteScanner::new(syntax);
    let has_line_end = scanner.scan(&text, 0) == Some(length);
    if scanner.unclosed_quote().is_some() {
        return Err(SourceError::at_line(
            line,
            "a quote opens a name in the header, and no quote closes it",
        ));
    }
    if !has_line_end && !reader.has_ended(&text)? {
        return Err(SourceError::at_line(line, "the header is longer than the limit of 8 MB"));
    }
    Ok(LineCounter::new(&text, syntax.line_end).line_at(length))
}

/// The byte that ends the first line; none until that is known. One within quotes does not count.
fn line_end_of(start: &[u8]) -> Option<u8> {
    let outside_quotes = start.split(|&byte| byte == b'"').step_by(2).flatten();
    let mut from_line_end = outside_quotes.skip_while(|byte| !b"\r\n".contains(byte));
    from_line_end
        .find(|&&byte| byte != b'\r')
        .map(|&byte| if byte == b'\n' { b'\n' } else { b'\r' })
}

/// Passes `skip_rows` lines, and Excel's `sep=;` line. Gives their number, and that line's delimiter.
fn skip_preamble(reader: &mut TextReader, skip_rows: u64, line_end: u8) -> (u64, Option<u8>) {
    let mut skipped_lines = 0;
    let mut declared_delimiter = None;
    loop {
        let start = reader.look_ahead(|start| start.contains(&line_end));
        let length = memchr::memchr(line_end, start).map_or(start.len(), |end| end + 1);
        let line = &start[..length];
        let line = line.strip_suffix(&[line_end]).unwrap_or(line);
        match line.strip_suffix(b"\r").unwrap_or(line) {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter]
                if declared_delimiter.is_none() =>
            {
                declared_delimiter = Some(*delimiter);
            }
            _ if skipped_lines < skip_rows && length > 0 => {}
            _ => return (skipped_lines, declared_delimiter),
        }
        reader.skip(length);
        skipped_lines += 1;
    }
}
