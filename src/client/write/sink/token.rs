//! What a resumable sink has its caller store.
//!
//! # Why a row cannot land twice, or be lost, across a restart
//!
//! The token maps the stream's offsets to positions in the input. The one rule: **no request is
//! sent until the stored token has the right position for each of its rows.** Finalizing the
//! stream then gives its length for good, and the token turns that into the next position.
//!
//! Rows that simply follow each other keep the map as it is. A gap in the positions, a refused
//! row and a new stream change it.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::client::{Error, ErrorKind, StreamName, TableId};

const VERSION: u32 = 1;

/// Where a [`ResumableSink`](super::ResumableSink) is in its input. It holds no row and no secret.
///
/// Store it as the line of JSON that it displays as, or with serde.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResumeToken {
    version: u32,
    table: String,
    generation: u64,
    /// None if no stream can hold rows beyond `position`.
    stream: Option<StreamName>,
    /// The stream is known to hold this many rows, and they end before `position`.
    offset: u64,
    position: u64,
    /// The positions from there on that have no row in the stream, in order. Without a stream,
    /// those that the sink passed over just before it closed.
    left_out: Vec<Range<u64>>,
}

impl ResumeToken {
    pub(super) fn first(table: &TableId) -> Self {
        let table = table.to_string();
        Self {
            version: VERSION,
            table,
            generation: 0,
            stream: None,
            offset: 0,
            position: 0,
            left_out: Vec::new(),
        }
    }

    /// It is 1 for the first token, and one more for each that follows.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Whether this token may take the place of the `stored` one. If not, fail to store it.
    ///
    /// Check and store in one step, as under a lock or in a transaction. That keeps out a second
    /// process, and a late write of a sink that has ended.
    pub fn follows(&self, stored: Option<&Self>) -> bool {
        self.generation == stored.map_or(0, Self::generation) + 1
    }

    /// The input before this position is dealt with. The rest may or may not be.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Positions that are being passed over: refused rows, and those that were never sent.
    ///
    /// Each is in some token before any later row is stored, or else in the last one. A caller
    /// that must not miss a refused row, even if it is killed before it has seen the receipt, notes
    /// these with the token.
    pub fn left_out(&self) -> &[Range<u64>] {
        &self.left_out
    }

    /// A token that goes on at `position`, which is one past the last message that is in the table.
    ///
    /// It is for a caller that has settled a doubt by a query.
    #[must_use]
    pub fn settled_at(self, position: u64) -> Self {
        Self { stream: None, offset: 0, position, left_out: Vec::new(), ..self }
    }

    pub(super) fn stream(&self) -> Option<&StreamName> {
        self.stream.as_ref()
    }

    pub(super) fn check(&self, table: &TableId) -> Result<(), Error> {
        if self.version != VERSION {
            return Err(Error::local("the token was written by a later bqschema"));
        }
        if self.table != table.to_string() {
            return Err(Error::invalid(format!("the token is for the table {}", self.table)));
        }
        Ok(())
    }

    /// The position after the last row of a stream with this `length`. None if that cannot be.
    pub(super) fn position_after(&self, length: u64) -> Option<u64> {
        let mut rows_left = length.checked_sub(self.offset)?;
        let mut position = self.position;
        for gap in &self.left_out {
            let rows_before_gap = gap.start.checked_sub(position)?;
            if rows_left <= rows_before_gap {
                break;
            }
            rows_left -= rows_before_gap;
            position = gap.end;
        }
        position.checked_add(rows_left)
    }
}

impl fmt::Display for ResumeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for ResumeToken {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        serde_json::from_str(text).map_err(|error| {
            Error::caused_by(ErrorKind::Invalid, error).context("this is no resume token")
        })
    }
}

pub(super) type Store = Box<dyn FnMut(ResumeToken) -> BoxFuture<'static, Result<(), Error>> + Send>;

/// Keeps the stored token true.
pub(super) struct TokenKeeper {
    /// Its offset and position move with each stored row, which the stored token need not.
    token: ResumeToken,
    store: Store,
}

impl TokenKeeper {
    pub fn new(token: ResumeToken, store: Store) -> Self {
        Self { token, store }
    }

    pub fn note_stored(&mut self, rows: Range<u64>) {
        self.token.offset += rows.end - rows.start;
        self.token.position = rows.end;
        self.token.left_out.retain(|gap| gap.start >= rows.end);
    }

    pub async fn store_new_stream(&mut self, name: &StreamName) -> Result<(), Error> {
        self.token = ResumeToken {
            stream: Some(name.clone()),
            ..self.token.clone().settled_at(self.token.position)
        };
        self.store().await
    }

    /// Notes the gaps before and between the `outstanding` rows. Gives true if the stored token lacks them.
    pub fn note_gaps_among(&mut self, outstanding: impl Iterator<Item = Range<u64>>) -> bool {
        let mut gaps = Vec::new();
        let mut next_position = self.token.position;
        for rows in outstanding {
            if rows.start > next_position {
                gaps.push(next_position..rows.start);
            }
            next_position = rows.end;
        }
        let has_changed = gaps != self.token.left_out;
        self.token.left_out = gaps;
        has_changed
    }

    /// A token without a stream never expires.
    pub async fn store_closed(&mut self, next_position: u64) -> Result<(), Error> {
        let after_last_stored_row = self.token.position..next_position;
        self.token = self.token.clone().settled_at(next_position);
        self.token.left_out.extend(Some(after_last_stored_row).filter(|rows| !rows.is_empty()));
        self.store().await
    }

    pub async fn store(&mut self) -> Result<(), Error> {
        self.token.generation += 1;
        (self.store)(self.token.clone()).await
    }
}
