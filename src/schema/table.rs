//! A checked table, and the one way to make it.

use std::path::{Path, PathBuf};

use super::findings::Findings;
use super::places::{Places, TablePart};
use super::{Column, Properties, Type, json, validate};
use crate::diagnostic::{Diagnostics, Location, Source};

/// A table whose schema BigQuery would accept.
#[derive(Clone)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) properties: Properties,
    pub(super) warnings: Diagnostics,
    pub(super) source: Source,
}

/// A table as a format has read it, before BigQuery's rules are checked.
#[derive(Default)]
pub(super) struct Draft {
    pub columns: Vec<Column>,
    pub properties: Properties,
    pub places: Places<TablePart>,
}

impl Table {
    /// A table built by code, and checked as a file would be. `name` only names it in diagnostics.
    ///
    /// ```
    /// use bqschema::schema::{Column, Mode, Table, Type};
    ///
    /// let id = Column::new("id", Type::Int64).with_mode(Mode::Required);
    /// let table = Table::new("users", vec![id.clone()], Default::default())?;
    /// assert!(table.columns()[0].is_mandatory());
    /// assert!(Table::new("users", vec![id.clone(), id], Default::default()).is_err());
    /// # Ok::<(), bqschema::diagnostic::Diagnostics>(())
    /// ```
    ///
    /// # Errors
    /// Every problem in it, warnings included.
    pub fn new(
        name: impl Into<PathBuf>,
        columns: Vec<Column>,
        properties: Properties,
    ) -> Result<Self, Diagnostics> {
        let draft = Draft { columns: without_places(columns), properties, ..Draft::default() };
        Self::validated(draft, Source::new(name, ""), Diagnostics::default())
    }

    /// Reads and checks a schema file.
    ///
    /// # Errors
    /// Every problem in the file, warnings included.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::from_source(Source::read(path.as_ref())?)
    }

    /// Checks the content of a schema file. `path` only names it in diagnostics.
    ///
    /// # Errors
    /// Every problem in it, warnings included.
    pub fn parse(path: impl Into<PathBuf>, json: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        Self::from_source(Source::decode(&path.into(), json.as_ref())?)
    }

    fn from_source(source: Source) -> Result<Self, Diagnostics> {
        let (draft, syntax_problems) = json::read(&source)?;
        Self::validated(draft, source, syntax_problems)
    }

    fn validated(
        draft: Draft,
        source: Source,
        syntax_problems: Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let mut findings = Findings::new(&source, syntax_problems);
        validate::table(&draft, &mut findings);
        let warnings = findings.into_problems().into_warnings()?;
        Ok(Self { columns: draft.columns, properties: draft.properties, warnings, source })
    }

    /// A table that the service has sent. It exists, so the rules for making one do not apply.
    #[cfg(feature = "client")]
    pub(crate) fn from_service(name: &str, columns: Vec<Column>, properties: Properties) -> Self {
        let mut columns = without_places(columns);
        for_each_column(&mut columns, |column| column.kind.drop_impossible_limit());
        let source = Source::new(name, "");
        Self { columns, properties, warnings: Diagnostics::default(), source }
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

    /// The file that it came from, or the name that it was given.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// Has diagnostics and reports name another file than the one that was read.
    #[cfg(feature = "codegen")]
    pub(crate) fn set_path(&mut self, path: PathBuf) {
        self.source.path = path;
    }

    /// The start of its file, if it came from one.
    pub(crate) fn start(&self) -> Option<Location> {
        (!self.source.text.is_empty()).then(|| self.source.locate(0..0))
    }

    /// Where one of this table's columns is declared, if it came from a file.
    pub fn locate(&self, column: &Column) -> Option<Location> {
        Some(self.source.locate(column.places.start.clone()?))
    }
}

/// A column that is taken from another table still has its places in that table's file.
fn without_places(mut columns: Vec<Column>) -> Vec<Column> {
    for_each_column(&mut columns, |column| column.places = Places::default());
    columns
}

/// Visits nested columns too. It does not recurse, since their depth is not checked yet.
fn for_each_column(columns: &mut [Column], mut visit: impl FnMut(&mut Column)) {
    let mut waiting: Vec<_> = columns.iter_mut().collect();
    while let Some(column) = waiting.pop() {
        visit(column);
        if let Type::Record(fields) = &mut column.kind {
            waiting.extend(fields);
        }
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
