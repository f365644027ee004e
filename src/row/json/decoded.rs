//! A row from the REST API, taken apart, for serde to build any type from.
//!
//! Generated rows read their values from it directly. serde has no way to hand them the row, so it
//! lies in a thread-local while it is read, and serde only passes on the index of a cell.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::object::position_among;
use crate::PicoTimestamp;
use crate::row::Error;

thread_local! {
    /// It has no nodes except while a row is read.
    static CURRENT_ROW: RefCell<DecodedRow> = RefCell::default();
}

/// The cells of one row, each list or record followed by what it holds.
#[derive(Debug, Default)]
pub(crate) struct DecodedRow {
    nodes: Vec<Node>,
    /// The text of all the scalars.
    pub(super) text: String,
    pub json_cells: JsonCells,
}

/// How a type that knows nothing of BigQuery is shown a `JSON` column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum JsonCells {
    /// As its value. A JSON null is an error where it would look like NULL.
    #[default]
    ValuesButNull,
    Values,
    Text,
}

#[derive(Debug)]
pub(super) enum Node {
    Null,
    Scalar(Scalar, Range<usize>),
    Instant(PicoTimestamp),
    /// `end` is the index of the node that follows all of its own.
    List {
        end: usize,
    },
    Record {
        end: usize,
        names: Arc<FieldNames>,
    },
}

/// What the text of a cell stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Bool,
    Integer,
    Float,
    Json,
    Text,
}

/// The names of a record's cells, which are the same in every row.
#[derive(Debug, Default)]
pub(crate) struct FieldNames {
    pub(super) names: Vec<String>,
    /// For the columns of the first struct that asked, where each name is among them.
    positions: OnceLock<(&'static [&'static str], Vec<Option<usize>>)>,
}

impl FieldNames {
    pub fn new(names: Vec<String>) -> Arc<Self> {
        Arc::new(Self { names, positions: OnceLock::new() })
    }

    fn positions_among(&self, columns: &'static [&'static str]) -> Cow<'_, [Option<usize>]> {
        let find_all = || self.names.iter().map(|name| position_among(columns, name)).collect();
        let (known_columns, positions) = self.positions.get_or_init(|| (columns, find_all()));
        if std::ptr::eq(*known_columns, columns) {
            Cow::Borrowed(positions)
        } else {
            Cow::Owned(find_all())
        }
    }
}

impl DecodedRow {
    /// Has `fill` put a row together, and then gives it to `read`.
    pub fn build_and_read<T, E>(
        fill: impl FnOnce(&mut Self) -> Result<(), E>,
        read: impl FnOnce(Cell<'_>) -> T,
    ) -> Result<T, E> {
        struct ClearAfterwards;
        impl Drop for ClearAfterwards {
            fn drop(&mut self) {
                CURRENT_ROW.with_borrow_mut(|row| {
                    row.nodes.clear();
                    row.text.clear();
                });
            }
        }
        let _clear = ClearAfterwards;
        CURRENT_ROW.with_borrow_mut(fill)?;
        Ok(Self::with_cell(0, read))
    }

    pub(super) fn with_cell<T>(index: usize, read: impl FnOnce(Cell<'_>) -> T) -> T {
        CURRENT_ROW.with_borrow(|row| read(Cell { row, index }))
    }

    /// Gives none unless this thread is reading a row of a table.
    pub(super) fn current_json_cells() -> Option<JsonCells> {
        CURRENT_ROW.with_borrow(|row| (!row.nodes.is_empty()).then_some(row.json_cells))
    }

    #[inline]
    pub fn push_null(&mut self) {
        self.nodes.push(Node::Null);
    }

    #[inline]
    pub fn push_scalar(&mut self, kind: Scalar, text: &str) {
        let start = self.text.len();
        self.text.push_str(text);
        self.nodes.push(Node::Scalar(kind, start..self.text.len()));
    }

    #[inline]
    pub fn push_instant(&mut self, instant: PicoTimestamp) {
        self.nodes.push(Node::Instant(instant));
    }

    /// Starts a record, or without `names` a list. Gives what [`Self::close`] needs.
    #[inline]
    pub fn open(&mut self, names: Option<&Arc<FieldNames>>) -> usize {
        self.nodes.push(match names {
            Some(names) => Node::Record { end: 0, names: names.clone() },
            None => Node::List { end: 0 },
        });
        self.nodes.len() - 1
    }

    #[inline]
    pub fn close(&mut self, opened: usize) {
        let node_count = self.nodes.len();
        if let Node::List { end } | Node::Record { end, .. } = &mut self.nodes[opened] {
            *end = node_count;
        }
    }
}

/// One value of a [`DecodedRow`], or the whole row.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'a> {
    pub(super) row: &'a DecodedRow,
    pub(super) index: usize,
}

impl<'a> Cell<'a> {
    #[inline]
    pub(super) fn node(self) -> &'a Node {
        &self.row.nodes[self.index]
    }

    #[inline]
    pub(super) fn is_null(self) -> bool {
        matches!(self.node(), Node::Null)
    }

    /// A scalar's text.
    #[inline]
    pub(super) fn text(self) -> Result<Cow<'a, str>, Error> {
        match self.node() {
            Node::Scalar(_, span) => Ok(self.row.text[span.clone()].into()),
            Node::Instant(instant) => Ok(instant.to_string().into()),
            _ => Err(Error::new("expected a single value")),
        }
    }

    /// The index of the node that follows it and all that it holds.
    #[inline]
    fn end(self) -> usize {
        match self.node() {
            Node::List { end } | Node::Record { end, .. } => *end,
            _ => self.index + 1,
        }
    }

    /// The elements of a list, or the cells of a record.
    #[inline]
    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        let end = self.end();
        let at = move |index: usize| (index < end).then_some(Self { row: self.row, index });
        std::iter::successors(at(self.index + 1), move |child| at(child.end()))
    }

    /// Gives `take` each cell of a record, with its index in `columns`.
    ///
    /// A cell that is not among them is passed over: its column was added after the struct was generated.
    #[inline]
    pub(super) fn match_to(
        self,
        columns: &'static [&'static str],
        mut take: impl FnMut(usize, Self),
    ) -> Result<(), Error> {
        let Node::Record { names, .. } = self.node() else {
            return Err(Error::new("expected a record"));
        };
        for (child, position) in self.children().zip(names.positions_among(columns).iter()) {
            if let Some(position) = position {
                take(*position, child);
            }
        }
        Ok(())
    }
}
