//! Rows on their way into one request, which remember where they came from.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use super::Refusal;
use crate::ndjson::{Fill, Provenance};
use crate::row::split_field;

/// Consecutive rows of a lane.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    /// The lane's number for the first of them.
    pub first: u64,
    pub count: usize,
    /// The lines that they came from, and the lane's number for the first row of those.
    pub origin: Option<(Arc<Provenance>, u64)>,
}

impl Span {
    pub fn part(&self, skipped: usize, count: usize) -> Self {
        Self { first: self.first + skipped as u64, count, origin: self.origin.clone() }
    }
}

/// A request that is still being filled.
#[derive(Debug, Default)]
pub(super) struct Draft {
    /// A serialised `ProtoRows`.
    pub rows: Vec<u8>,
    spans: Vec<Span>,
    pub fills: Vec<Fill>,
}

impl Draft {
    pub fn push(&mut self, rows: &[u8], span: Span) {
        self.rows.extend_from_slice(rows);
        match self.spans.last_mut() {
            Some(last) if span.origin.is_none() && last.first + last.count as u64 == span.first => {
                last.count += span.count
            }
            _ => self.spans.push(span),
        }
    }

    pub fn seal(self) -> Request {
        let count = self.spans.iter().map(|span| span.count as u64).sum();
        let weight = self.rows.len() + self.spans.iter().map(weight).sum::<usize>() + OVERHEAD;
        Request {
            rows: self.rows.into(),
            spans: self.spans,
            fills: self.fills,
            count,
            weight,
            may_have_landed: false,
        }
    }
}

/// What a request costs besides its rows, so that many tiny ones are bounded too.
const OVERHEAD: usize = 1024;

/// A pipe that gives one line at a time makes an origin for each row.
const ORIGIN_BYTES: usize = 256;

/// The text that is kept for the rows, in their share.
fn weight(span: &Span) -> usize {
    span.origin.as_ref().map_or(0, |(origin, _)| ORIGIN_BYTES + origin.bytes_per_row() * span.count)
}

#[derive(Debug)]
pub(super) struct Request {
    pub rows: Bytes,
    spans: Vec<Span>,
    pub fills: Vec<Fill>,
    pub count: u64,
    /// The memory that it holds.
    pub weight: usize,
    /// It was sent with these rows at this offset, and no answer has said that it did not land.
    pub may_have_landed: bool,
}

impl Request {
    /// Takes out the rows at these positions, and says which they were.
    pub fn remove(&mut self, mut messages: BTreeMap<i64, String>) -> Vec<(Refusal, Span)> {
        let (mut kept, mut removed) =
            (Draft { fills: self.fills.clone(), ..Draft::default() }, Vec::new());
        let singles =
            self.spans.iter().flat_map(|span| (0..span.count).map(|index| span.part(index, 1)));
        let mut rest = &self.rows[..];
        for (span, position) in singles.zip(0..) {
            let after = split_field(rest).map_or(&[][..], |(_, after)| after);
            match messages.remove(&position) {
                Some(message) => removed.push((Refusal { row: span.first, message }, span)),
                None => kept.push(&rest[..rest.len() - after.len()], span),
            }
            rest = after;
        }
        *self = Self { weight: self.weight, ..kept.seal() };
        removed
    }
}
