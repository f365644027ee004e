//! Turns the REST API's rows, `{"f": [{"v": ...}]}`, into NDJSON in one pass.

use std::io::Write;

use jiter::{Jiter, JiterError, Peek};

use super::ReadOptions;
use crate::client::Error;
use crate::ndjson::JsonColumns;
use crate::row::json;
use crate::schema::{Column, Mode, RangeElement, Table, Type, closest};
use crate::value::load::{Dialect, Load, Token};
use crate::value::{self, EpochUnit, Excess, MAX_TEXT};
use crate::{BigNumeric, Date, DateTime, Interval, Json, Numeric, PicoTimestamp, Range, Time};

const EXACT: Dialect = Dialect { epoch: EpochUnit::Micros, excess: Excess::Refuse };

pub(super) struct Plan {
    cells: Vec<Cell>,
    json_as_text: bool,
}

struct Cell {
    name: String,
    /// With its quotes and its colon.
    key: String,
    kind: Type,
    is_repeated: bool,
    is_wanted: bool,
    children: Vec<Cell>,
}

/// What is wrong with a page, and the columns that lead to it, innermost first.
struct Fault(String, Vec<String>);

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self(error.to_string(), Vec::new())
    }
}

fn fault(reason: &str) -> Fault {
    Fault(reason.to_owned(), Vec::new())
}

impl Cell {
    fn new(column: &Column, is_wanted: bool) -> Self {
        Self {
            name: column.name.clone(),
            key: column.json_key(),
            kind: if column.kind.columns().is_empty() {
                column.kind.clone()
            } else {
                Type::Record(Vec::new())
            },
            is_repeated: column.mode == Mode::Repeated,
            is_wanted,
            children: column
                .kind
                .columns()
                .iter()
                .map(|child| Self::new(child, is_wanted))
                .collect(),
        }
    }

    fn want_all(&mut self) {
        self.is_wanted = true;
        self.children.iter_mut().for_each(Self::want_all);
    }
}

fn want(cells: &mut [Cell], path: &str) -> Result<(), String> {
    let (name, rest) = path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
    let Some(index) = cells.iter().position(|cell| cell.name.eq_ignore_ascii_case(name)) else {
        let meant = closest(name, cells.iter().map(|cell| cell.name.as_str()));
        return Err(meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default());
    };
    cells[index].is_wanted = true;
    match rest {
        Some(rest) => want(&mut cells[index].children, rest)?,
        None => cells[index].want_all(),
    }
    Ok(())
}

impl Plan {
    /// Unless they are asked for, columns that cannot be written back are left out.
    pub fn new(table: &Table, options: &ReadOptions) -> Result<Self, Error> {
        let mut cells: Vec<_> = table
            .columns()
            .iter()
            .map(|column| Cell::new(column, options.columns.is_empty() && column.is_writable()))
            .collect();
        for path in &options.columns {
            want(&mut cells, path.trim())
                .map_err(|hint| Error::invalid(format!("there is no column `{path}`{hint}")))?;
        }
        Ok(Self { cells, json_as_text: options.json_columns == Some(JsonColumns::Text) })
    }

    /// For when only the wanted top-level columns are fetched. Gives their names.
    pub fn keep_only_wanted(&mut self) -> Vec<&str> {
        self.cells.retain(|cell| cell.is_wanted);
        self.cells.iter().map(|cell| cell.name.as_str()).collect()
    }

    /// The text of at most `limit` of a page's rows, and their number.
    pub fn to_ndjson(&self, rows: &[u8], limit: u64) -> Result<(Vec<u8>, u64), Error> {
        let mut page = Page {
            json: Jiter::new(rows),
            out: Vec::with_capacity(rows.len()),
            json_as_text: self.json_as_text,
        };
        let mut count = 0;
        let mut convert = || {
            while count < limit && page.has_element(count == 0)? {
                page.record(&self.cells)?;
                page.out.push(b'\n');
                count += 1;
            }
            Ok(())
        };
        convert().map_err(|Fault(reason, mut path)| {
            path.reverse();
            let column =
                if path.is_empty() { String::new() } else { format!(" in `{}`", path.join(".")) };
            Error::service(format!(
                "a row from the service is not as its schema says{column}: {reason}"
            ))
        })?;
        Ok((page.out, count))
    }
}

struct Page<'a> {
    json: Jiter<'a>,
    out: Vec<u8>,
    json_as_text: bool,
}

impl Page<'_> {
    /// Reads an object whose only key is `key`.
    fn wrapped(
        &mut self,
        key: &[u8],
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.json.next_object_bytes()? != Some(key) {
            return Err(fault("expected `f` for a row and `v` for a cell"));
        }
        read(self)?;
        self.json.next_key_bytes()?.map_or(Ok(()), |_| Err(fault("a row or cell has a second key")))
    }

    fn has_element(&mut self, is_first: bool) -> Result<bool, JiterError> {
        Ok(if is_first { self.json.next_array() } else { self.json.array_step() }?.is_some())
    }

    fn record(&mut self, cells: &[Cell]) -> Result<(), Fault> {
        self.out.push(b'{');
        self.wrapped(b"f", |page| {
            for (index, cell) in cells.iter().enumerate() {
                if !page.has_element(index == 0)? {
                    return Err(fault("it has too few cells"));
                }
                page.member(cell).map_err(|Fault(reason, path)| {
                    Fault(reason, [path, vec![cell.name.clone()]].concat())
                })?;
            }
            if page.has_element(cells.is_empty())? {
                Err(fault("it has too many cells"))
            } else {
                Ok(())
            }
        })?;
        self.out.push(b'}');
        Ok(())
    }

    /// NULL is written out, since an absent key would take the column's default on its way back.
    fn member(&mut self, cell: &Cell) -> Result<(), Fault> {
        if !cell.is_wanted {
            return Ok(self.json.next_skip()?);
        }
        json::separate(&mut self.out);
        self.out.extend_from_slice(cell.key.as_bytes());
        self.wrapped(b"v", |page| {
            if !cell.is_repeated {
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

    fn value(&mut self, cell: &Cell) -> Result<(), Fault> {
        match self.json.peek()? {
            Peek::Null => {
                self.out.extend_from_slice(b"null");
                Ok(self.json.known_null()?)
            }
            _ if matches!(cell.kind, Type::Record(_)) => self.record(&cell.children),
            _ => scalar(&cell.kind, self.json.next_str()?, self.json_as_text, &mut self.out),
        }
    }
}

fn load<T: Load>(text: &str) -> Result<T, value::Error> {
    T::load(Token { text: text.as_bytes(), is_quoted: true }, EXACT)
}

/// Microseconds, ISO 8601, or the floating-point seconds of a server that ignores the option.
fn instant(text: &str) -> Result<PicoTimestamp, value::Error> {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', ..] => load(text),
        seconds if text.contains(['.', 'e', 'E']) => {
            crate::Timestamp::from_number(seconds, EpochUnit::Seconds, Excess::Round)
                .map(Into::into)
        }
        micros => PicoTimestamp::from_number(micros, EpochUnit::Micros, Excess::Refuse),
    }
}

fn scalar(kind: &Type, text: &str, json_as_text: bool, out: &mut Vec<u8>) -> Result<(), Fault> {
    macro_rules! quoted {
        ($value:expr) => {{
            let mut space = [0; MAX_TEXT];
            let length = $value?.write_text(&mut space);
            out.push(b'"');
            out.extend_from_slice(&space[..length]);
            out.push(b'"');
        }};
    }
    match kind {
        Type::Int64 => json::write(&load::<i64>(text)?, out)?,
        Type::Float64 => json::write(&load::<f64>(text)?, out)?,
        Type::Bool => json::write(&load::<bool>(text)?, out)?,
        Type::Numeric(_) => quoted!(load::<Numeric>(text)),
        Type::BigNumeric(_) => quoted!(load::<BigNumeric>(text)),
        Type::Date => quoted!(load::<Date>(text)),
        Type::Time => quoted!(load::<Time>(text)),
        Type::DateTime => quoted!(load::<DateTime>(text)),
        Type::Timestamp | Type::PicoTimestamp => quoted!(instant(text)),
        Type::Interval => quoted!(load::<Interval>(text)),
        Type::Range(RangeElement::Date) => range(Range::parse_with(text, load::<Date>)?, out)?,
        Type::Range(RangeElement::DateTime) => {
            range(Range::parse_with(text, load::<DateTime>)?, out)?
        }
        Type::Range(RangeElement::Timestamp) => range(Range::parse_with(text, instant)?, out)?,
        Type::Json if !json_as_text => json::write(&Json::new(text)?, out)?,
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
