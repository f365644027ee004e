//! A checked table, and the one way to make it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::findings::Findings;
use super::places::{Places, TablePart};
use super::{Column, Properties, SchemaFormat, Type, json, sql, validate, yaml};
use crate::diagnostic::{Diagnostic, Diagnostics, Location, Source};

/// A table whose schema BigQuery would accept.
#[derive(Clone)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) properties: Properties,
    pub(super) warnings: Diagnostics,
    pub(super) name: Option<String>,
    /// The tables of one file share it.
    pub(super) source: Arc<Source>,
    /// The file that diagnostics and reports name.
    pub(super) path: PathBuf,
    pub(super) start: Option<Range<usize>>,
}

/// One table of a file, valid or not.
pub(crate) struct Declared {
    /// The name that the file gives it, which only SQL does.
    #[cfg_attr(not(feature = "builder"), expect(dead_code, reason = "only a project reads it"))]
    pub name: Option<String>,
    pub table: Result<Table, Diagnostics>,
}

/// A table as a format has read it, before BigQuery's rules are checked.
#[derive(Default)]
pub(super) struct Draft {
    pub name: Option<String>,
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
        Self::validated(draft, &Arc::new(Source::new(name, "")), Diagnostics::default())
    }

    /// Reads and checks a schema file of one table, in the format that its ending stands for.
    ///
    /// # Errors
    /// Every problem in the file, warnings included.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        Self::only_one_in(Source::read(path.as_ref())?)
    }

    /// The same for the content of such a file. `path` gives its format, and names it in diagnostics.
    ///
    /// # Errors
    /// Every problem in it, warnings included.
    pub fn parse(path: impl Into<PathBuf>, content: impl AsRef<[u8]>) -> Result<Self, Diagnostics> {
        Self::only_one_in(Source::decode(&path.into(), content.as_ref())?)
    }

    /// Reads and checks every table of a schema file. A SQL file may hold any number.
    ///
    /// # Errors
    /// Every problem in the file, warnings included.
    pub fn read_all(path: impl AsRef<Path>) -> Result<Vec<Self>, Diagnostics> {
        Self::all_in(Source::read(path.as_ref())?)
    }

    fn only_one_in(source: Source) -> Result<Self, Diagnostics> {
        let path = source.path.clone();
        let [table] = Self::all_in(source)?.try_into().map_err(|tables: Vec<_>| {
            Diagnostic::error(format!("expected one table, found {}", tables.len()))
                .in_file(&path)
                .with_help("a table is a CREATE TABLE statement with a list of columns")
        })?;
        Ok(table)
    }

    fn all_in(source: Source) -> Result<Vec<Self>, Diagnostics> {
        let mut problems = Diagnostics::default();
        let declared = Self::declared_in(source)?.into_iter();
        let tables = declared.filter_map(|declared| problems.keep(declared.table)).collect();
        problems.into_warnings()?;
        Ok(tables)
    }

    /// Fails for a problem that leaves it unknown which tables the file has.
    pub(crate) fn declared_in(source: Source) -> Result<Vec<Declared>, Diagnostic> {
        let drafts = match SchemaFormat::of_path(&source.path) {
            SchemaFormat::Json => vec![json::read(&source)?],
            SchemaFormat::Yaml => vec![yaml::read(&source)?],
            SchemaFormat::Sql => sql::read(&source)?,
        };
        let source = Arc::new(source);
        let validate = |(draft, syntax_problems): (Draft, Diagnostics)| Declared {
            name: draft.name.clone(),
            table: Self::validated(draft, &source, syntax_problems),
        };
        Ok(drafts.into_iter().map(validate).collect())
    }

    fn validated(
        draft: Draft,
        source: &Arc<Source>,
        syntax_problems: Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let mut findings = Findings::new(source, syntax_problems);
        validate::table(&draft, &mut findings);
        let warnings = findings.into_problems().into_warnings()?;
        Ok(Self { warnings, ..Self::unchecked(draft, source.clone()) })
    }

    fn unchecked(draft: Draft, source: Arc<Source>) -> Self {
        let Draft { name, columns, properties, places } = draft;
        let (path, start) = (source.path.clone(), places.start);
        Self { columns, properties, warnings: Diagnostics::default(), name, source, path, start }
    }

    /// A table that the service has sent. It exists, so the rules for making one do not apply.
    #[cfg(feature = "client")]
    pub(crate) fn from_service(name: &str, columns: Vec<Column>, properties: Properties) -> Self {
        let mut columns = without_places(columns);
        for_each_column(&mut columns, |column| column.kind.drop_impossible_limit());
        let draft = Draft { columns, properties, ..Draft::default() };
        Self::unchecked(draft, Arc::new(Source::new(name, "")))
    }

    /// The name that its `CREATE TABLE` gives it. A table of any other format has none.
    pub fn declared_name(&self) -> Option<&str> {
        self.name.as_deref()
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
        &self.path
    }

    /// Has diagnostics and reports name another file than the one that was read.
    #[cfg(feature = "codegen")]
    pub(crate) fn set_path(&mut self, path: PathBuf) {
        self.path = path;
    }

    /// Where its declaration starts, if it came from one.
    pub(crate) fn start(&self) -> Option<Location> {
        Some(self.location_of(self.start.clone()?))
    }

    /// Where one of this table's columns is declared, if it came from a file.
    pub fn locate(&self, column: &Column) -> Option<Location> {
        Some(self.location_of(column.places.start.clone()?))
    }

    fn location_of(&self, span: Range<usize>) -> Location {
        let mut location = self.source.locate(span);
        location.path.clone_from(&self.path);
        location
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
