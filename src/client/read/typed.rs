//! Reads rows as a Rust type, straight from the service's pages.

use std::collections::VecDeque;

use futures_util::Stream;
use serde::de::DeserializeOwned;

use super::cells::{self, Fault, Visitor, instant};
use super::selection::{Cell, Selection};
use super::{PageOfRows, Pages};
use crate::client::{Error, ErrorKind};
use crate::ingest::JsonColumns;
use crate::layout::ValueType;
use crate::row::json::decoded::{DecodedRow, JsonCells, Scalar};
use crate::schema::RangeElement;
use crate::{Date, DateTime, Range};

/// Rows, one at a time or in batches, with no more than a few pages in memory.
#[derive(Debug)]
pub struct RowStream<T> {
    pages: Pages,
    page: Option<PageOfRows>,
    /// The index in the page of the next row.
    next_row: usize,
    /// The rows of a batch that is not complete. They outlast a call that fails or is dropped.
    gathered: VecDeque<T>,
}

impl<T: DeserializeOwned> RowStream<T> {
    pub(super) fn new(pages: Pages) -> Self {
        Self { pages, page: None, next_row: 0, gathered: VecDeque::new() }
    }

    /// The next row; none only after the last.
    ///
    /// # Errors
    /// As [`Pages::next`], or the row is no `T`.
    pub async fn next(&mut self) -> Result<Option<T>, Error> {
        match self.gathered.pop_front() {
            Some(row) => Ok(Some(row)),
            None => self.decode_next().await,
        }
    }

    async fn decode_next(&mut self) -> Result<Option<T>, Error> {
        loop {
            if let Some(page) = self.page.as_ref().filter(|page| self.next_row < page.rows.len()) {
                self.next_row += 1;
                return decode(page, self.next_row - 1, self.pages.json_columns).map(Some);
            }
            // The old page goes first, which keeps one less in memory.
            self.page = None;
            let Some(page) = self.pages.next_page().await? else { return Ok(None) };
            self.page = Some(page);
            self.next_row = 0;
        }
    }

    /// The next `size` rows; fewer only at the end, and none after it.
    ///
    /// If it fails or its future is dropped, the rows that it has gathered come with the next call.
    ///
    /// # Errors
    /// As [`Self::next`].
    pub async fn next_batch(&mut self, size: usize) -> Result<Option<Vec<T>>, Error> {
        let size = size.max(1);
        while self.gathered.len() < size
            && let Some(row) = self.decode_next().await?
        {
            self.gathered.push_back(row);
        }
        let later_rows = self.gathered.split_off(size.min(self.gathered.len()));
        let batch = Vec::from(std::mem::replace(&mut self.gathered, later_rows));
        Ok(Some(batch).filter(|rows| !rows.is_empty()))
    }

    /// The same as a `Stream`.
    pub fn into_stream(self) -> impl Stream<Item = Result<T, Error>> {
        futures_util::stream::try_unfold(self, |mut rows| async {
            Ok(rows.next().await?.map(|row| (row, rows)))
        })
    }
}

fn decode<T: DeserializeOwned>(
    page: &PageOfRows,
    index: usize,
    json_columns: Option<JsonColumns>,
) -> Result<T, Error> {
    let row_number = page.rows_before + index as u64 + 1;
    let fill = |row: &mut DecodedRow| {
        row.json_cells = match json_columns {
            None => JsonCells::ValuesButNull,
            Some(JsonColumns::Value) => JsonCells::Values,
            Some(JsonColumns::Text) => JsonCells::Text,
        };
        cells::walk(page.rows.get(index), &page.selection, row)
    };
    let decoded = DecodedRow::build_and_read(fill, |row| T::deserialize(row));
    decoded.map_err(|fault| fault.into_error(row_number))?.map_err(|error| {
        Error::caused_by(ErrorKind::Invalid, error)
            .context(format_args!("row {row_number} does not suit its Rust type"))
    })
}

impl Visitor for DecodedRow {
    type Open = usize;

    fn open_record(&mut self, record: &Selection) -> usize {
        self.open(Some(&record.wanted_names))
    }

    fn close_record(&mut self, open: usize) {
        self.close(open);
    }

    fn open_list(&mut self) -> usize {
        self.open(None)
    }

    fn close_list(&mut self, open: usize) {
        self.close(open);
    }

    fn null(&mut self) {
        self.push_null();
    }

    #[inline]
    fn scalar(&mut self, cell: &Cell, text: &str) -> Result<(), Fault> {
        match cell.value_type {
            ValueType::Bool => self.push_scalar(Scalar::Bool, text),
            ValueType::Int64 => self.push_scalar(Scalar::Integer, text),
            ValueType::Float64 => self.push_scalar(Scalar::Float, text),
            ValueType::Json => self.push_scalar(Scalar::Json, text),
            ValueType::Timestamp | ValueType::PicoTimestamp => self.push_instant(instant(text)?),
            ValueType::Range(element) => push_range(self, cell, element, text)?,
            _ => self.push_scalar(Scalar::Text, text),
        }
        Ok(())
    }
}

/// A range is a record of its two bounds.
fn push_range(
    row: &mut DecodedRow,
    cell: &Cell,
    element: RangeElement,
    text: &str,
) -> Result<(), Fault> {
    fn as_text<T: Copy + Ord + ToString>(range: Range<T>) -> [Option<String>; 2] {
        [range.start(), range.end()].map(|bound| bound.as_ref().map(T::to_string))
    }
    let bounds = match element {
        RangeElement::Date => as_text(Range::parse_with(text, cells::load::<Date>)?),
        RangeElement::DateTime => as_text(Range::parse_with(text, cells::load::<DateTime>)?),
        RangeElement::Timestamp => as_text(Range::parse_with(text, instant)?),
    };
    let open = row.open_record(&cell.children);
    for bound in bounds {
        match bound {
            Some(text) => row.push_scalar(Scalar::Text, &text),
            None => row.push_null(),
        }
    }
    row.close(open);
    Ok(())
}
