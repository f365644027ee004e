//! Judges the first rows of a CSV file: which delimiter splits them, and which of them is the header.

use std::ops::ControlFlow;

use super::quotes::QuoteScanner;
use super::records::{self, BlankLines};
use super::{Syntax, field};
use crate::diagnostic::Remedy;
use crate::ingest::CsvOptions;
use crate::ingest::heading::{Expected, column_name, refuse_repeated, remedy_for};
use crate::ingest::source::SourceError;
use crate::ingest::text::LineCounter;
use crate::layout::ValueType;
use crate::row::Buffer;

/// How many rows are compared to find the delimiter, and searched for a header below a title.
const SAMPLE_ROWS: usize = 20;

/// One of a file's first records.
pub(super) struct SampleRow {
    /// Counted from 0 after the lines that were skipped.
    pub line: u64,
    /// Just after its line end.
    pub end: usize,
    /// Each as the name of a column, in case the row is the header.
    pub fields: Vec<String>,
    /// Whether it holds a semicolon or a tab which did not split it. Those are rare in a name.
    has_other_delimiter: bool,
    is_utf_8: bool,
}

/// A file's first records, as one delimiter splits them.
pub(super) struct Sample {
    pub syntax: Syntax,
    pub rows: Vec<SampleRow>,
}

/// How well a delimiter fits. The first field counts most.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likelihood {
    fitting_columns: usize,
    rows_alike: usize,
    is_plausible: bool,
    field_count: usize,
}

impl SampleRow {
    fn names(&self) -> Vec<&str> {
        self.fields.iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }
}

impl Sample {
    pub fn take(start: &[u8], syntax: Syntax) -> Self {
        let mut scanner = QuoteScanner::new(syntax);
        let whole_rows = scanner.scan(start, 0).map(|end| &start[..end]);
        let text = whole_rows.filter(|rows| !rows.trim_ascii().is_empty()).unwrap_or(start);

        let mut lines = LineCounter::new(text, syntax.line_end);
        let mut scratch = Buffer::default();
        let mut rows = Vec::new();
        let _ =
            records::for_each(text, syntax, &scanner.stray_quotes, BlankLines::Skipped, |record| {
                let name = |span: std::ops::Range<usize>| {
                    // People write a space after each comma, also before a quote.
                    let field = text[span].trim_ascii();
                    let name = field::unquote(field, 0..field.len(), &mut scratch).unwrap_or(field);
                    let name = String::from_utf8_lossy(name);
                    // `user,id` is two headings for another delimiter, and never the column `user_id`.
                    let is_unsplit = record.field_count() == 1 && has_bare(field, b",;");
                    if is_unsplit { name.trim().to_owned() } else { column_name(name.trim()) }
                };
                let line_end = memchr::memchr(syntax.line_end, &text[record.span.end..]);
                rows.push(SampleRow {
                    line: lines.line_at(record.span.start),
                    end: line_end.map_or(text.len(), |offset| record.span.end + offset + 1),
                    fields: record.fields().map(name).collect(),
                    has_other_delimiter: record.fields().any(|span| has_bare(&text[span], b";\t")),
                    is_utf_8: str::from_utf8(&text[record.span.clone()]).is_ok(),
                });
                if rows.len() < SAMPLE_ROWS {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            });
        Self { syntax, rows }
    }

    pub fn likelihood(&self, expected: &Expected, options: &CsvOptions) -> Likelihood {
        let Some(first) = self.rows.first() else { return Likelihood::default() };
        let field_count = first.fields.len();
        let fitting_columns = match expected.root() {
            Some(_) if options.no_header => {
                usize::from(names_by_position(expected, field_count).len() == field_count)
            }
            _ => first.fields.iter().filter(|name| expected.knows(name)).count(),
        };
        let is_alike = |row: &&SampleRow| field_count > 1 && row.fields.len() == field_count;
        let is_decimal_point = options.decimal_comma && self.syntax.delimiter == b',';
        Likelihood {
            fitting_columns,
            rows_alike: self.rows.iter().filter(is_alike).count(),
            is_plausible: !first.has_other_delimiter && !is_decimal_point,
            field_count,
        }
    }

    /// The line of a row below the first that looks like the header.
    fn later_header(&self, expected: &Expected) -> Option<u64> {
        let is_header = |index: &usize| {
            let (row, below) = (&self.rows[*index], &self.rows[index + 1..]);
            let names = row.names();
            if expected.root().is_some() {
                return 2 * names.iter().filter(|name| expected.knows(name)).count() > names.len();
            }
            let has_rows_alike = !below.is_empty()
                && below.iter().all(|other| other.fields.len() == row.fields.len());
            let has_words = names.iter().any(|name| name.starts_with(char::is_alphabetic));
            names.len() > 1 && names.len() == row.fields.len() && has_rows_alike && has_words
        };
        (1..self.rows.len()).find(is_header).map(|index| self.rows[index].line)
    }
}

/// Whether a field has no quotes, and holds one of the `marks`.
fn has_bare(field: &[u8], marks: &[u8]) -> bool {
    !field.starts_with(b"\"") && field.iter().any(|byte| marks.contains(byte))
}

/// The names for a file that has no header, and `field_count` fields in its first row.
pub(super) fn names_by_position(expected: &Expected, field_count: usize) -> Vec<String> {
    let mut members = expected.root().map_or(&[][..], |root| &root.members);
    // Changes need not have sequence numbers.
    if let [others @ .., last] = members
        && last.value_type == ValueType::ChangeSequence
        && field_count == others.len()
    {
        members = others;
    }
    let mut names: Vec<_> = members.iter().map(|member| member.name.to_string()).collect();
    if matches!(expected, Expected::Any { .. }) {
        names.extend((names.len()..field_count).map(|index| format!("column_{}", index + 1)));
    }
    names
}

/// Fails unless the `row` can be the header. The error says what the file has instead.
pub(super) fn check_names(
    row: &SampleRow,
    samples: &[Sample],
    skipped_lines: u64,
    expected: &Expected,
) -> Result<(), SourceError> {
    let error = |reason: String| SourceError::at_line(skipped_lines + row.line, reason);
    if !row.is_utf_8 {
        return Err(
            error("the header is not valid UTF-8".to_owned()).with_remedy(Remedy::SetEncoding)
        );
    }
    let refusal = expected.check(&row.names()).err();
    // One name after an empty field is a header too, with the index that pandas writes.
    let is_one_cell = row.names().len() == 1 && !row.fields[0].is_empty();
    let may_be_title = refusal.is_some() || expected.root().is_none() && is_one_cell;
    let later_headers = samples.iter().filter_map(|sample| sample.later_header(expected));
    if may_be_title && let Some(line) = later_headers.min() {
        let line = skipped_lines + line;
        let reason = format!("this seems to be a title, since the header is on line {}", line + 1);
        return Err(error(reason).with_remedy(Remedy::SkipRows(line)));
    }
    if let (Expected::Any { .. }, Err(repeated)) = (expected, refuse_repeated(&row.names())) {
        return Err(error(format!("in the header: {repeated}; give one of the two another name")));
    }
    let Some(refusal) = refusal else { return Ok(()) };
    if !row.names().iter().any(|name| expected.knows(name)) {
        let reason = format!("the first row is no header of this table: {refusal}");
        return Err(error(reason).with_remedy(Remedy::ReadWithoutHeader));
    }
    let in_header = error(format!("in the header: {refusal}"));
    Err(remedy_for(&refusal).into_iter().fold(in_header, SourceError::with_remedy))
}
