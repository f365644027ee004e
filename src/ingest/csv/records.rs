//! The records of a piece of CSV, and the places of their fields in its text.

use std::borrow::Cow;
use std::io::Read;
use std::ops::{ControlFlow, Range};

use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use super::Syntax;

/// The parser copies the text in steps of this size, which stay in the fastest cache.
const PARSER_BUFFER_BYTES: usize = 16 << 10;
/// It takes the place of a stray quote, and is no delimiter.
const PLAIN_BYTE: u8 = 0xff;
/// Old Windows tools end a file with it.
const CTRL_Z: u8 = 0x1a;

pub(super) struct Record<'a> {
    /// Its place in the text, without its line end.
    pub span: Range<usize>,
    /// None for a blank line.
    parsed: Option<&'a ZeroCopyByteRecord<'a>>,
}

impl Record<'_> {
    #[inline(always)]
    pub fn field_count(&self) -> usize {
        self.parsed.map_or(1, ZeroCopyByteRecord::len)
    }

    /// The place of a field in the text, with any quotes.
    #[inline(always)]
    pub fn field(&self, index: usize) -> Range<usize> {
        let Some(parsed) = self.parsed else { return self.span.clone() };
        let field = parsed.get(index).unwrap_or_default();
        let start = self.span.start + (field.as_ptr().addr() - parsed.as_slice().as_ptr().addr());
        start..self.span.end.min(start + field.len())
    }

    #[inline(always)]
    pub fn fields(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.field_count()).map(|index| self.field(index))
    }
}

/// What a line with nothing on it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlankLines {
    Skipped,
    /// In a file of one column it is a row, with an empty field.
    Rows,
}

/// Calls `visit` for each record of the `text`, which starts with one.
#[inline(always)]
pub(super) fn for_each<B>(
    text: &[u8],
    syntax: Syntax,
    stray_quotes: &[usize],
    blank_lines: BlankLines,
    mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let regular = regular_text(text, syntax, stray_quotes);
    // The line feed keeps the parser from dropping a byte order mark, which would shift all places.
    let mut parser = ZeroCopyReaderBuilder::with_capacity(PARSER_BUFFER_BYTES)
        .delimiter(syntax.delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(b"\n".chain(&regular[..]));

    let mut offset = 0;
    let mut line_start = Some(0);
    loop {
        // The parser passes line ends in silence, so they are passed here too.
        while let Some(&byte @ (b'\r' | b'\n')) = regular.get(offset) {
            offset += 1;
            if byte == b'\n'
                && let Some(start) = line_start.replace(offset)
                && blank_lines == BlankLines::Rows
            {
                visit(Record { span: start..start, parsed: None })?;
            }
        }
        let parsed =
            parser.read_byte_record().expect("it reads from memory, and takes any field count");
        let Some(parsed) = parsed else { return ControlFlow::Continue(()) };
        let mut line = parsed.as_slice();
        // Python on Windows is often made to write two carriage returns before each line feed.
        while let [shorter @ .., b'\r'] = line {
            line = shorter;
        }
        let span = offset..offset + line.len();
        offset = span.end;
        line_start = None;
        if !(parsed.len() == 1 && is_no_row(line, blank_lines)) {
            visit(Record { span, parsed: Some(&parsed) })?;
        }
    }
}

fn is_no_row(line: &[u8], blank_lines: BlankLines) -> bool {
    line == [CTRL_Z] || blank_lines == BlankLines::Skipped && line.trim_ascii().is_empty()
}

/// The text as the parser needs it, with every byte in its place: it takes any quote to open a
/// field, and knows no other line end than a line feed. Values are taken from the real text.
fn regular_text<'t>(text: &'t [u8], syntax: Syntax, stray_quotes: &[usize]) -> Cow<'t, [u8]> {
    let mut regular = Cow::Borrowed(text);
    for &offset in stray_quotes.iter().take_while(|&&offset| offset < text.len()) {
        regular.to_mut()[offset] = PLAIN_BYTE;
    }
    if syntax.line_end == b'\r' {
        for byte in regular.to_mut().iter_mut().filter(|byte| **byte == b'\r') {
            *byte = b'\n';
        }
    }
    regular
}
