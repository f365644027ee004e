//! Walks through one row of the REST API, `{"f": [{"v": ...}]}`, in one pass.

use jiter::{Jiter, JiterError, Peek};

use super::selection::{Cell, Selection};
use crate::PicoTimestamp;
use crate::client::Error;
use crate::diagnostic::Remedy;
use crate::layout::ValueType;
use crate::value::load::{Dialect, Load, Token};
use crate::value::{self, EpochUnit, Excess};

const EXACT: Dialect =
    Dialect { epoch: Some(EpochUnit::Micros), excess: Excess::Refuse, date_order: None };

/// Is shown the wanted values of a row, in order.
pub(super) trait Visitor {
    /// What it needs to close a list or a record.
    type Open;

    fn open_record(&mut self, record: &Selection) -> Self::Open;
    fn close_record(&mut self, open: Self::Open);
    fn open_list(&mut self) -> Self::Open;
    fn close_list(&mut self, open: Self::Open);
    /// Comes before the value of each of a record's cells.
    fn key(&mut self, _cell: &Cell) {}
    /// Comes before each element of a list.
    fn element(&mut self) {}
    fn null(&mut self);
    fn scalar(&mut self, cell: &Cell, text: &str) -> Result<(), Fault>;
}

/// Why a row cannot be read.
pub(super) struct Fault {
    cause: Cause,
    /// The columns that lead to it, innermost first.
    path: Vec<String>,
}

enum Cause {
    NotAsItsSchemaSays(String),
    JsonNull,
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        malformed(&error.to_string())
    }
}

fn malformed(reason: &str) -> Fault {
    Fault { cause: Cause::NotAsItsSchemaSays(reason.to_owned()), path: Vec::new() }
}

impl Fault {
    pub fn json_null() -> Self {
        Self { cause: Cause::JsonNull, path: Vec::new() }
    }

    fn within(mut self, cell: &Cell) -> Self {
        self.path.push(cell.name.clone());
        self
    }

    /// `row` is counted from 1.
    pub fn into_error(mut self, row: u64) -> Error {
        self.path.reverse();
        let column = self.path.join(".");
        match self.cause {
            Cause::NotAsItsSchemaSays(reason) => {
                let place = if column.is_empty() { column } else { format!(" in `{column}`") };
                Error::service(format!(
                    "row {row} from the service is not as its schema says{place}: {reason}"
                ))
            }
            Cause::JsonNull => {
                let message =
                    format!("row {row} has JSON null in `{column}`, which would look like NULL");
                Error::invalid(message).with_remedy(Remedy::ChooseJsonColumns)
            }
        }
    }
}

pub(super) fn walk(
    row: &[u8],
    selection: &Selection,
    visitor: &mut impl Visitor,
) -> Result<(), Fault> {
    Walker { json: Jiter::new(row), visitor }.record(selection)
}

struct Walker<'a, V> {
    json: Jiter<'a>,
    visitor: &'a mut V,
}

impl<V: Visitor> Walker<'_, V> {
    /// Reads an object whose only key is `key`.
    fn wrapped(
        &mut self,
        key: &[u8],
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.json.next_object_bytes()? != Some(key) {
            return Err(malformed("expected `f` for a row and `v` for a cell"));
        }
        read(self)?;
        self.json
            .next_key_bytes()?
            .map_or(Ok(()), |_| Err(malformed("a row or cell has a second key")))
    }

    fn has_element(&mut self, is_first: bool) -> Result<bool, JiterError> {
        Ok(if is_first { self.json.next_array() } else { self.json.array_step() }?.is_some())
    }

    fn record(&mut self, record: &Selection) -> Result<(), Fault> {
        let open = self.visitor.open_record(record);
        self.wrapped(b"f", |walker| {
            for (index, cell) in record.cells.iter().enumerate() {
                if !walker.has_element(index == 0)? {
                    return Err(malformed("it has too few cells"));
                }
                walker.member(cell).map_err(|fault| fault.within(cell))?;
            }
            // A column can be added between the fetch of the schema and that of a page. It comes last.
            let mut is_first = record.cells.is_empty();
            while walker.has_element(std::mem::take(&mut is_first))? {
                walker.json.next_skip()?;
            }
            Ok(())
        })?;
        self.visitor.close_record(open);
        Ok(())
    }

    fn member(&mut self, cell: &Cell) -> Result<(), Fault> {
        if !cell.is_wanted {
            return Ok(self.json.next_skip()?);
        }
        self.visitor.key(cell);
        self.wrapped(
            b"v",
            |walker| if cell.is_repeated { walker.list(cell) } else { walker.value(cell) },
        )
    }

    fn list(&mut self, cell: &Cell) -> Result<(), Fault> {
        let open = self.visitor.open_list();
        if self.json.peek()? == Peek::Null {
            self.json.known_null()?;
        } else {
            let mut is_first = true;
            while self.has_element(std::mem::take(&mut is_first))? {
                self.visitor.element();
                self.wrapped(b"v", |walker| walker.value(cell))?;
            }
        }
        self.visitor.close_list(open);
        Ok(())
    }

    fn value(&mut self, cell: &Cell) -> Result<(), Fault> {
        match self.json.peek()? {
            Peek::Null => {
                self.visitor.null();
                Ok(self.json.known_null()?)
            }
            _ if cell.value_type == ValueType::Record => self.record(&cell.children),
            _ => self.visitor.scalar(cell, self.json.next_str()?),
        }
    }
}

pub(super) fn load<T: Load>(text: &str) -> Result<T, value::Cause> {
    T::load(Token { text: text.as_bytes(), is_quoted: true }, EXACT)
}

/// Microseconds, ISO 8601, or the floating-point seconds of a server that ignores the option.
pub(super) fn instant(text: &str) -> Result<PicoTimestamp, value::Cause> {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', ..] => load(text),
        seconds if text.contains(['.', 'e', 'E']) => {
            crate::Timestamp::from_number(seconds, Some(EpochUnit::Seconds), Excess::Round)
                .map(Into::into)
        }
        micros => PicoTimestamp::from_number(micros, Some(EpochUnit::Micros), Excess::Refuse),
    }
}
