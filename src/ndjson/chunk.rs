//! A run of input lines, encoded.

use std::path::Path;
use std::sync::Arc;

use super::{Encoder, JsonRow, Provenance, StreamOptions, problems};
use crate::Batch;
use crate::row::Error;

/// What a row wants in a column that has a default. On the wire the last two look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fill {
    Given,
    Default,
    Null,
}

/// Adds a row's wishes to those of the rows before it, unless one request cannot serve both.
pub(crate) fn merge_fills(together: &mut [Fill], row: impl Iterator<Item = Fill> + Clone) -> bool {
    let agree = together
        .iter()
        .zip(row.clone())
        .all(|(&old, new)| old == new || old == Fill::Given || new == Fill::Given);
    if agree {
        together
            .iter_mut()
            .zip(row)
            .filter(|(_, new)| *new != Fill::Given)
            .for_each(|(old, new)| *old = new);
    }
    agree
}

/// A row that was refused.
#[derive(Clone, Debug)]
pub struct Reject {
    /// The input that it came from.
    pub file: Arc<Path>,
    /// Counted from 1.
    pub line: u64,
    /// Why.
    pub error: Error,
    /// Its text, unless the line was too long to keep.
    pub text: Option<Vec<u8>>,
}

impl std::fmt::Display for Reject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}: {}", self.file.display(), self.line, self.error)
    }
}

/// What became of some consecutive lines of one input.
#[derive(Debug)]
pub struct Chunk {
    /// The good rows, in order.
    pub batch: Batch<JsonRow>,
    /// The bad rows, in order.
    pub rejects: Vec<Reject>,
    pub(crate) origin: Provenance,
    /// Consecutive rows that can share a request: how many, and what they want.
    pub(crate) runs: Vec<(usize, Vec<Fill>)>,
    /// How many rows have a `_CHANGE_SEQUENCE_NUMBER`.
    pub(crate) sequenced: usize,
}

impl Chunk {
    fn new(file: Arc<Path>, text: Option<Vec<u8>>) -> Self {
        let (batch, rejects, runs) = Default::default();
        Self { batch, rejects, origin: Provenance::new(file, text), runs, sequenced: 0 }
    }

    pub(super) fn encode(
        encoder: &mut Encoder,
        file: Arc<Path>,
        text: &[u8],
        options: StreamOptions,
    ) -> Self {
        let mut chunk = Self::new(file, options.keeps_text.then(|| text.to_vec()));
        chunk.batch.reserve(text.len());
        let tracks = !encoder.defaulted.is_empty() || encoder.change_sequence.is_some();
        for line in lines(text) {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            match encoder.push_line(&text[start..], line.len(), &mut chunk.batch) {
                Ok(()) if tracks => chunk.track(encoder),
                Ok(()) => {}
                Err(_) if is_blank(line) => chunk.origin.gaps.push(chunk.origin.lines),
                Err(error) => {
                    chunk.reject(error, Some(line.strip_suffix(b"\r").unwrap_or(line).to_vec()));
                    if !options.goes_past_rejects {
                        break;
                    }
                }
            }
            chunk.origin.lines += 1;
        }
        chunk
    }

    pub(super) fn too_long(file: Arc<Path>, start: &[u8]) -> Self {
        let mut chunk = Self::new(file, None);
        let cause = problems::other_format(start)
            .filter(|_| !start.starts_with(b"{"))
            .map(|cause| format!(": {cause}"));
        chunk.reject(
            Error::new(format_args!(
                "the line is longer than the limit of 100 MB{}",
                cause.unwrap_or_default()
            )),
            None,
        );
        chunk.origin.lines = 1;
        chunk
    }

    fn reject(&mut self, error: Error, text: Option<Vec<u8>>) {
        self.rejects.push(Reject {
            file: self.origin.file.clone(),
            line: self.origin.lines + 1,
            error,
            text,
        });
        self.origin.gaps.push(self.origin.lines);
    }

    fn track(&mut self, encoder: &Encoder) {
        self.sequenced += usize::from(encoder.was_sequenced());
        let joined = self
            .runs
            .last_mut()
            .and_then(|(rows, fills)| merge_fills(fills, encoder.fills()).then(|| *rows += 1));
        if joined.is_none() {
            self.runs.push((1, encoder.fills().collect()));
        }
    }
}

/// Without their line feeds.
#[inline]
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Old Windows tools end a file with Ctrl-Z.
pub(super) fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [0x1a] | [0xef, 0xbb, 0xbf])
}
