//! Which columns of a table or a result are read.

use std::sync::Arc;

use crate::client::Error;
use crate::diagnostic::closest;
use crate::layout::ValueType;
use crate::row::json;
use crate::row::json::decoded::FieldNames;
use crate::schema::{Column, Mode};

/// The cells of a row, or of a record.
#[derive(Debug, Default)]
pub(super) struct Selection {
    pub cells: Vec<Cell>,
    /// The names of those that are wanted.
    pub wanted_names: Arc<FieldNames>,
}

/// A column, and whether it is wanted.
#[derive(Debug)]
pub(super) struct Cell {
    pub name: String,
    /// With its quotes and its colon.
    pub json_key: String,
    pub value_type: ValueType,
    pub is_repeated: bool,
    pub is_wanted: bool,
    /// The fields of a `RECORD`, or the bounds of a `RANGE`.
    pub children: Selection,
}

impl Selection {
    /// `paths` are dotted. With none, columns that cannot be written back are left out.
    pub fn new(columns: &[Column], paths: &[String]) -> Result<Self, Error> {
        let cell = |column: &Column| Cell::new(column, paths.is_empty() && column.is_writable());
        let mut selection = Self { cells: columns.iter().map(cell).collect(), ..Self::default() };
        for path in paths {
            selection.want(path.trim()).map_err(|meant| {
                let hint =
                    meant.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
                Error::invalid(format!("there is no column `{path}`{hint}"))
            })?;
        }
        selection.list_wanted_names();
        Ok(selection)
    }

    /// For when only the wanted top-level columns are fetched. Gives their names.
    pub fn keep_only_wanted(&mut self) -> Vec<&str> {
        self.cells.retain(|cell| cell.is_wanted);
        self.cells.iter().map(|cell| cell.name.as_str()).collect()
    }

    /// Marks the cell at a dotted path as wanted. The error is the name that may have been meant.
    fn want(&mut self, path: &str) -> Result<(), Option<String>> {
        let (name, rest) =
            path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let Some(index) = self.cells.iter().position(|cell| cell.name.eq_ignore_ascii_case(name))
        else {
            return Err(
                closest(name, self.cells.iter().map(|cell| cell.name.as_str())).map(str::to_owned)
            );
        };
        let cell = &mut self.cells[index];
        cell.is_wanted = true;
        match rest {
            Some(rest) => cell.children.want(rest)?,
            None => cell.children.want_all(),
        }
        Ok(())
    }

    fn want_all(&mut self) {
        for cell in &mut self.cells {
            cell.is_wanted = true;
            cell.children.want_all();
        }
    }

    fn list_wanted_names(&mut self) {
        let wanted = self.cells.iter().filter(|cell| cell.is_wanted);
        self.wanted_names = FieldNames::new(wanted.map(|cell| cell.name.clone()).collect());
        for cell in &mut self.cells {
            match cell.value_type {
                ValueType::Range(_) => {
                    cell.children.wanted_names = FieldNames::new(vec!["start".into(), "end".into()])
                }
                ValueType::Record => cell.children.list_wanted_names(),
                _ => {}
            }
        }
    }
}

impl Cell {
    fn new(column: &Column, is_wanted: bool) -> Self {
        let cells = column.kind.columns().iter().map(|field| Self::new(field, is_wanted)).collect();
        Self {
            name: column.name.clone(),
            json_key: json::key(&column.name),
            value_type: ValueType::of(&column.kind),
            is_repeated: column.mode == Mode::Repeated,
            is_wanted,
            children: Selection { cells, ..Selection::default() },
        }
    }
}
