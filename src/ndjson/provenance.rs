//! Leads from a row of a chunk back to its line.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::Reject;
use super::chunk::lines;
use crate::row::Error;

#[derive(Debug)]
pub(crate) struct Provenance {
    pub file: Arc<Path>,
    pub(super) lines_before: u64,
    pub(super) lines: u64,
    /// The lines that gave no row, counted from 0 within the chunk.
    pub(super) gaps: Vec<u64>,
    text: Option<Vec<u8>>,
    /// Each row's line and its place in the text, worked out only if a row is refused.
    rows: OnceLock<Vec<(u64, Range<usize>)>>,
}

impl Provenance {
    pub(super) fn new(file: Arc<Path>, text: Option<Vec<u8>>) -> Self {
        Self { file, lines_before: 0, lines: 0, gaps: Vec::new(), text, rows: OnceLock::new() }
    }

    /// The memory that keeping the text costs.
    pub fn bytes_per_row(&self) -> usize {
        self.text
            .as_ref()
            .map_or(0, Vec::len)
            .div_ceil((self.lines as usize).saturating_sub(self.gaps.len()).max(1))
    }

    pub fn reject(&self, row: usize, reason: impl std::fmt::Display) -> Reject {
        let rows = self.rows.get_or_init(|| {
            let mut lengths = lines(self.text.as_deref().unwrap_or_default()).map(<[u8]>::len);
            let mut start = 0;
            let places = (0..self.lines).map(|line| {
                let place = start..start + lengths.next().unwrap_or(0);
                start = place.end + 1;
                (line, place)
            });
            places.filter(|(line, _)| self.gaps.binary_search(line).is_err()).collect()
        });
        let (line, place) = rows[row].clone();
        let text = self
            .text
            .as_ref()
            .map(|text| &text[place])
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line).to_vec());
        Reject {
            file: self.file.clone(),
            line: self.lines_before + line + 1,
            error: Error::new(reason),
            text,
        }
    }
}
