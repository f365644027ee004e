//! Turns the REST API's rows, `{"f": [{"v": ...}]}`, into NDJSON in one pass.

use std::io::Write;

use jiter::{Jiter, JiterError, Peek};

use super::ReadOptions;
use crate::client::Error;
use crate::diagnostic::{Remedy, closest};
use crate::ingest::JsonColumns;
use crate::layout::{Cardinality, Field, Layout, ValueType};
use crate::row::json;
use crate::schema::RangeElement;
use crate::value::load::{Dialect, Load, Token};
use crate::value::{self, EpochUnit, Excess, MAX_TEXT};
use crate::{BigNumeric, Date, DateTime, Interval, Json, Numeric, PicoTimestamp, Range, Time};

const EXACT: Dialect = Dialect { epoch: Some(EpochUnit::Micros), excess: Excess::Refuse };

/// Prints the wanted columns of one table's rows.
pub(super) struct RowPrinter<'a> {
    cells: Vec<Cell<'a>>,
    json_columns: Option<JsonColumns>,
}

/// A field, and whether it is printed.
struct Cell<'a> {
    field: &'a Field<'a>,
    /// With its quotes and its colon.
    json_key: String,
    is_wanted: bool,
    children: Vec<Cell<'a>>,
}

/// Why a row cannot be printed.
struct Fault {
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
    fn within(mut self, cell: &Cell<'_>) -> Self {
        self.path.push(cell.name().to_owned());
        self
    }

    /// `row` is counted from 1.
    fn into_error(mut self, row: u64) -> Error {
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

impl<'a> Cell<'a> {
    fn new(field: &'a Field<'a>, is_wanted: bool) -> Self {
        let children = field.record().map_or(&[][..], |record| &record.fields);
        Self {
            field,
            json_key: json::key(&field.column.name),
            is_wanted,
            children: children.iter().map(|child| Self::new(child, is_wanted)).collect(),
        }
    }

    fn name(&self) -> &'a str {
        &self.field.column.name
    }

    fn want_all(&mut self) {
        self.is_wanted = true;
        self.children.iter_mut().for_each(Self::want_all);
    }
}

/// Marks the cell at a dotted path as wanted. The error is the name that may have been meant.
fn want<'a>(cells: &mut [Cell<'a>], path: &str) -> Result<(), Option<&'a str>> {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let Some(index) = cells.iter().position(|cell| cell.name().eq_ignore_ascii_case(name)) else {
        return Err(closest(name, cells.iter().map(Cell::name)));
    };
    cells[index].is_wanted = true;
    match rest {
        Some(rest) => want(&mut cells[index].children, rest)?,
        None => cells[index].want_all(),
    }
    Ok(())
}

impl<'a> RowPrinter<'a> {
    /// Unless they are asked for, columns that cannot be written back are left out.
    pub fn new(layout: &'a Layout<'a>, options: &ReadOptions) -> Result<Self, Error> {
        let wants_all = options.columns.is_empty();
        let cell = |field: &'a Field<'a>| Cell::new(field, wants_all && field.column.is_writable());
        let mut cells: Vec<_> = layout.fields().iter().map(cell).collect();
        for path in &options.columns {
            want(&mut cells, path.trim()).map_err(|meant| {
                let hint =
                    meant.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
                Error::invalid(format!("there is no column `{path}`{hint}"))
            })?;
        }
        Ok(Self { cells, json_columns: options.json_columns })
    }

    /// For when only the wanted top-level columns are fetched. Gives their names.
    pub fn keep_only_wanted(&mut self) -> Vec<&str> {
        self.cells.retain(|cell| cell.is_wanted);
        self.cells.iter().map(Cell::name).collect()
    }

    /// The text of at most `limit` of a page's rows, and their number.
    pub fn print(
        &self,
        rows: &[u8],
        rows_before: u64,
        limit: u64,
    ) -> Result<(Vec<u8>, u64), Error> {
        let mut page = PageReader {
            json: Jiter::new(rows),
            out: Vec::with_capacity(rows.len()),
            json_columns: self.json_columns,
        };
        let mut count = 0;
        let mut print_rows = || -> Result<(), Fault> {
            while count < limit && page.has_element(count == 0)? {
                page.record(&self.cells)?;
                page.out.push(b'\n');
                count += 1;
            }
            Ok(())
        };
        print_rows().map_err(|fault| fault.into_error(rows_before + count + 1))?;
        Ok((page.out, count))
    }
}

struct PageReader<'a> {
    json: Jiter<'a>,
    out: Vec<u8>,
    json_columns: Option<JsonColumns>,
}

impl PageReader<'_> {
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

    fn record(&mut self, cells: &[Cell<'_>]) -> Result<(), Fault> {
        self.out.push(b'{');
        self.wrapped(b"f", |page| {
            for (index, cell) in cells.iter().enumerate() {
                if !page.has_element(index == 0)? {
                    return Err(malformed("it has too few cells"));
                }
                page.member(cell).map_err(|fault| fault.within(cell))?;
            }
            if page.has_element(cells.is_empty())? {
                Err(malformed("it has too many cells"))
            } else {
                Ok(())
            }
        })?;
        self.out.push(b'}');
        Ok(())
    }

    /// NULL is written out, since an absent key would take the column's default on its way back.
    fn member(&mut self, cell: &Cell<'_>) -> Result<(), Fault> {
        if !cell.is_wanted {
            return Ok(self.json.next_skip()?);
        }
        json::separate(&mut self.out);
        self.out.extend_from_slice(cell.json_key.as_bytes());
        self.wrapped(b"v", |page| {
            if cell.field.cardinality != Cardinality::Repeated {
                return page.value(cell);
            }
            page.out.push(b'[');
            if page.json.peek()? == Peek::Null {
                page.json.known_null()?;
            } else {
                while page.has_element(page.out.last() == Some(&b'['))? {
                    json::separate(&mut page.out);
                    page.wrapped(b"v", |page| page.value(cell))?;
                }
            }
            page.out.push(b']');
            Ok(())
        })
    }

    fn value(&mut self, cell: &Cell<'_>) -> Result<(), Fault> {
        match self.json.peek()? {
            Peek::Null => {
                self.out.extend_from_slice(b"null");
                Ok(self.json.known_null()?)
            }
            _ if cell.field.value_type == ValueType::Record => self.record(&cell.children),
            _ => scalar(
                cell.field.value_type,
                self.json.next_str()?,
                self.json_columns,
                &mut self.out,
            ),
        }
    }
}

fn load<T: Load>(text: &str) -> Result<T, value::Cause> {
    T::load(Token { text: text.as_bytes(), is_quoted: true }, EXACT)
}

/// Microseconds, ISO 8601, or the floating-point seconds of a server that ignores the option.
fn instant(text: &str) -> Result<PicoTimestamp, value::Cause> {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', ..] => load(text),
        seconds if text.contains(['.', 'e', 'E']) => {
            crate::Timestamp::from_number(seconds, Some(EpochUnit::Seconds), Excess::Round)
                .map(Into::into)
        }
        micros => PicoTimestamp::from_number(micros, Some(EpochUnit::Micros), Excess::Refuse),
    }
}

fn scalar(
    value_type: ValueType,
    text: &str,
    json_columns: Option<JsonColumns>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    macro_rules! quoted {
        ($value:expr) => {{
            let mut space = [0; MAX_TEXT];
            let length = $value?.write_text(&mut space);
            out.push(b'"');
            out.extend_from_slice(&space[..length]);
            out.push(b'"');
        }};
    }
    match value_type {
        ValueType::Int64 => json::write(&load::<i64>(text)?, out)?,
        ValueType::Float64 => json::write(&load::<f64>(text)?, out)?,
        ValueType::Bool => json::write(&load::<bool>(text)?, out)?,
        ValueType::Numeric { .. } => quoted!(load::<Numeric>(text)),
        ValueType::BigNumeric { .. } => quoted!(load::<BigNumeric>(text)),
        ValueType::Date => quoted!(load::<Date>(text)),
        ValueType::Time => quoted!(load::<Time>(text)),
        ValueType::DateTime => quoted!(load::<DateTime>(text)),
        ValueType::Timestamp | ValueType::PicoTimestamp => quoted!(instant(text)),
        ValueType::Interval => quoted!(load::<Interval>(text)),
        ValueType::Range(RangeElement::Date) => range(Range::parse_with(text, load::<Date>)?, out)?,
        ValueType::Range(RangeElement::DateTime) => {
            range(Range::parse_with(text, load::<DateTime>)?, out)?
        }
        ValueType::Range(RangeElement::Timestamp) => range(Range::parse_with(text, instant)?, out)?,
        ValueType::Json if json_columns.is_none() && text.trim() == "null" => {
            return Err(Fault { cause: Cause::JsonNull, path: Vec::new() });
        }
        ValueType::Json if json_columns != Some(JsonColumns::Text) => {
            json::write(&Json::new(text)?, out)?
        }
        _ => serde_json::to_writer(out, text)?,
    }
    Ok(())
}

fn range<T: Copy + Ord + serde::Serialize>(
    range: Range<T>,
    out: &mut Vec<u8>,
) -> std::io::Result<()> {
    write!(
        out,
        "{{\"start\":{},\"end\":{}}}",
        serde_json::to_value(range.start())?,
        serde_json::to_value(range.end())?
    )
}
