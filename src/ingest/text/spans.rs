//! Where the rows of a piece are in its text, for the formats whose rows can span lines.

use std::borrow::Cow;
use std::ops::Range;

use crate::ingest::origin::{RowIndex, RowPlace};

/// Counts the lines of a text from its start, a stretch at a time.
pub(in crate::ingest) struct LineCounter<'a> {
    text: &'a [u8],
    line_end: u8,
    counted_bytes: usize,
    lines: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a [u8], line_end: u8) -> Self {
        Self { text, line_end, counted_bytes: 0, lines: 0 }
    }

    /// The line of a byte, counted from 0. No call may ask for an earlier byte than the last did.
    pub fn line_at(&mut self, offset: usize) -> u64 {
        let stretch = &self.text[self.counted_bytes..offset];
        self.lines += memchr::memchr_iter(self.line_end, stretch).count() as u64;
        self.counted_bytes = offset;
        self.lines
    }
}

#[derive(Debug)]
pub(in crate::ingest) struct RowSpans {
    /// The line on which each row starts. It is empty if each row has the line of its own number.
    lines: Vec<u32>,
    /// The text, and the place of each row in it.
    kept: Option<(Vec<u8>, Vec<Range<usize>>)>,
}

impl RowSpans {
    /// Also gives the number of lines that end in the `text`.
    pub fn new(text: &[u8], line_end: u8, rows: &[Range<usize>], keeps_text: bool) -> (Self, u64) {
        let line_count = LineCounter::new(text, line_end).line_at(text.len());
        let starts_a_line = |row: &Range<usize>| row.start == 0 || text[row.start - 1] == line_end;
        let has_a_line_for_each_row = line_count == rows.len() as u64
            && text.last() == Some(&line_end)
            && rows.iter().all(starts_a_line);
        let mut counter = LineCounter::new(text, line_end);
        let lines = match has_a_line_for_each_row {
            true => Vec::new(),
            false => rows.iter().map(|row| counter.line_at(row.start) as u32).collect(),
        };
        (Self { lines, kept: keeps_text.then(|| (text.to_vec(), rows.to_vec())) }, line_count)
    }
}

impl RowIndex for RowSpans {
    fn locate(&self, row: usize) -> RowPlace<'_> {
        let line = self.lines.get(row).map_or(row as u64, |&line| line.into());
        let text = self.kept.as_ref().map(|(text, rows)| Cow::from(&text[rows[row].clone()]));
        RowPlace { line, text }
    }

    fn text_bytes(&self) -> usize {
        self.kept.as_ref().map_or(0, |(text, rows)| text.len() + size_of_val(&rows[..]))
    }
}
