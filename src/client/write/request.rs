//! The rows of one request, which remember their numbers and where they came from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::Refusal;
use crate::ingest::{MissingValue, Origin, Run};

/// What a request costs besides its rows, so that many tiny requests are bounded too.
const REQUEST_OVERHEAD_BYTES: usize = 1024;
/// What a span's origin costs. A pipe that gives one line at a time makes one for each row.
const ORIGIN_OVERHEAD_BYTES: usize = 256;

/// Rows of a request whose numbers follow each other.
#[derive(Clone, Debug)]
pub(in crate::client) struct Span {
    pub numbers: Range<u64>,
    origin: Option<Arc<Origin>>,
}

/// A row that was taken out of its request.
#[derive(Debug)]
pub(in crate::client) struct RefusedRow {
    pub refusal: Refusal,
    pub origin: Option<Arc<Origin>>,
}

/// A request that is still being filled.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// A serialised `ProtoRows`.
    rows: Vec<u8>,
    spans: Vec<Span>,
    pub missing_values: Vec<MissingValue>,
}

/// A request that is complete. Its rows never change while it may be on its way.
#[derive(Debug)]
pub(super) struct Request {
    /// A serialised `ProtoRows`.
    pub rows: Bytes,
    pub spans: Vec<Span>,
    pub missing_values: Vec<MissingValue>,
    pub row_count: u64,
    /// The memory that it holds, which counts against `in_flight_bytes`.
    pub memory_bytes: usize,
}

impl Span {
    fn len(&self) -> u64 {
        self.numbers.end - self.numbers.start
    }

    /// The input text that is kept for its rows, in case one is refused.
    fn memory_bytes(&self) -> usize {
        let of_origin = |origin: &Arc<Origin>| origin.text_bytes_per_row() * self.len() as usize;
        self.origin.as_ref().map_or(0, |origin| ORIGIN_OVERHEAD_BYTES + of_origin(origin))
    }

    fn is_continued_by(&self, run: &Run<'_>) -> bool {
        self.numbers.end == run.numbers.start
            && self.origin.as_ref().map(Arc::as_ptr) == run.origin.map(Arc::as_ptr)
    }
}

impl Draft {
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn byte_len(&self) -> usize {
        self.rows.len()
    }

    pub fn push(&mut self, run: &Run<'_>) {
        self.rows.extend_from_slice(run.rows);
        match self.spans.last_mut() {
            Some(last) if last.is_continued_by(run) => last.numbers.end = run.numbers.end,
            _ => {
                self.spans.push(Span { numbers: run.numbers.clone(), origin: run.origin.cloned() })
            }
        }
    }

    pub fn seal(self) -> Request {
        let spans_bytes: usize = self.spans.iter().map(Span::memory_bytes).sum();
        Request {
            memory_bytes: self.rows.len() + spans_bytes + REQUEST_OVERHEAD_BYTES,
            row_count: self.spans.iter().map(Span::len).sum(),
            rows: self.rows.into(),
            spans: self.spans,
            missing_values: self.missing_values,
        }
    }
}

impl Request {
    /// The request without the rows that have a reason in `reasons`, and those rows.
    ///
    /// `reasons` is by position in the request, counted from 0.
    pub fn without(
        self,
        mut reasons: BTreeMap<u64, String>,
        is_in_doubt: bool,
    ) -> (Self, Vec<RefusedRow>) {
        let mut kept = Draft { missing_values: self.missing_values, ..Draft::default() };
        let mut refused = Vec::new();
        let mut rest =
            Run { rows: &self.rows, numbers: 0..self.row_count, missing_values: &[], origin: None };
        for span in &self.spans {
            for number in span.numbers.clone() {
                let row = rest.take_first(1);
                let position = row.numbers.start;
                match reasons.remove(&position) {
                    Some(message) => refused.push(RefusedRow {
                        refusal: Refusal { row: number, message, is_in_doubt, is_local: false },
                        origin: span.origin.clone(),
                    }),
                    None => kept.push(&Run {
                        numbers: number..number + 1,
                        origin: span.origin.as_ref(),
                        ..row
                    }),
                }
            }
        }
        (kept.seal(), refused)
    }
}
