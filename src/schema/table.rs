//! A checked table.

use std::path::{Path, PathBuf};

use super::{Column, Properties, read};
use crate::diagnostic::{Diagnostics, Location, Source};

/// A table whose schema BigQuery would accept.
#[derive(Clone)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) properties: Properties,
    pub(super) warnings: Diagnostics,
    pub(super) source: Source,
}

impl Table {
    /// Reads and checks a schema file.
    ///
    /// # Errors
    /// Every problem in the file, warnings included.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        read::table(Source::read(path.as_ref())?)
    }

    /// Checks the content of a schema file. `path` only names it in diagnostics.
    ///
    /// # Errors
    /// Every problem in it, warnings included.
    pub fn parse(path: impl Into<PathBuf>, json: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        read::table(Source::decode(&path.into(), json.as_ref())?)
    }

    /// The top-level columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The top-level column of this name, in any letter case.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// Partitioning, clustering, keys and the like.
    pub fn properties(&self) -> &Properties {
        &self.properties
    }

    /// What is suspect in the file, though not wrong enough to refuse it.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub(crate) fn start(&self) -> Location {
        self.source.locate(0..0)
    }

    /// Where one of this table's columns is declared.
    pub fn locate(&self, column: &Column) -> Location {
        self.source.locate(column.span.0.clone())
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Table")
            .field("columns", &self.columns)
            .field("properties", &self.properties)
            .finish_non_exhaustive()
    }
}
