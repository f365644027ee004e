//! Finds a schema for some rows, from every one of them.
//!
//! Each thread keeps a `Shape` for each column that it has seen, and passes a copy on only after a
//! piece that has changed one. Memory thus depends on the columns, and not on the rows.

mod base;
mod candidates;
mod columns;
mod holders;
mod shape;
mod spellings;

use std::fmt;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use base::{Base, Step};
pub(super) use candidates::Candidates;
use columns::ColumnMaker;
#[cfg(feature = "arrow")]
pub(super) use holders::{MAX_EXACT_INTEGER, survives_as_float};
pub(super) use shape::{Fields, Place, Position, Shape};
use spellings::Hint;
pub(super) use spellings::{OddSpelling, usual_null};

use super::heading::Expected;
use super::pieces::{Done, Job, Pieces, Placed};
use super::source::{Piece, Rows};
use super::{Input, Options, Reject, csv, json};
use crate::diagnostic::{Diagnostic, Diagnostics, printable};
use crate::schema::Table;
use crate::schema::validate::MAX_SERVICE_COLUMNS;

/// The most columns that are held while rows are read. It bounds the memory.
const MAX_HELD_COLUMNS: usize = 2 * MAX_SERVICE_COLUMNS;

/// How a schema is inferred.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InferOptions {
    /// A schema to start from. It gains only what the rows need.
    pub base: Option<Table>,
    /// How ambiguous values are read. The rows must later be encoded with the same.
    pub dialect: Options,
    /// Whether the rows are upserts and deletes, whose pseudo-columns are then left out.
    pub cdc: bool,
    /// How many threads read: all cores unless set.
    pub threads: Option<NonZero<usize>>,
}

/// A schema that takes all of some rows, and loses nothing of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inferred {
    /// No column of it is `REQUIRED`, unless the base had it so.
    pub table: Table,
    /// Each row that a column's type until then could not hold.
    pub widenings: Vec<Widening>,
    /// How many rows were read.
    pub rows: u64,
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the command line has flags")
    )]
    pub(crate) hints: Vec<Hint>,
}

/// A row for which a column had to take a wider type. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Widening {
    /// The dotted path of the column.
    pub column: String,
    /// Its type before that row, in words.
    pub from: String,
    /// Its type after it.
    pub to: String,
    /// The input that has the row.
    pub file: Arc<Path>,
    /// The row's line, counted from 1.
    pub line: u64,
}

impl Widening {
    fn new(column: &str, from: String, to: String, place: &Place) -> Self {
        Self { column: column.to_owned(), from, to, file: place.file.clone(), line: place.line }
    }
}

impl fmt::Display for Widening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { column, from, to, file, line } = self;
        let text = format!("{}:{line}: widened `{column}` from {from} to {to}", file.display());
        f.write_str(&printable(&text))
    }
}

/// Why there is no schema for some rows.
#[derive(Debug)]
#[non_exhaustive]
pub enum InferError {
    /// A row is malformed, has a key that can be no column, or does not fit the base.
    BadRow(Reject),
    /// An input cannot be read, or no type holds all the values of a column.
    Problems(Diagnostics),
}

impl fmt::Display for InferError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRow(reject) => reject.fmt(f),
            Self::Problems(problems) => problems.fmt(f),
        }
    }
}

impl std::error::Error for InferError {}

impl From<Diagnostic> for InferError {
    fn from(problem: Diagnostic) -> Self {
        Self::Problems(problem.into())
    }
}

/// Reads every row of the `inputs`, and gives a schema under which [`read`](super::read) takes them.
///
/// ```
/// use bqschema::ingest::{self, Input};
/// use bqschema::schema::Type;
///
/// let rows = "{\"zip\": \"01234\", \"n\": 1}\n{\"n\": 1.5}\n";
/// let inferred = ingest::infer(vec![Input::reader("rows", rows.as_bytes())], &Default::default())?;
/// let types: Vec<_> = inferred.table.columns().iter().map(|column| &column.kind).collect();
/// assert_eq!(types, [&Type::String(None), &Type::Float64]);
/// assert_eq!(inferred.widenings[0].to_string(), "rows:2: widened `n` from INT64 to FLOAT64");
/// # Ok::<(), ingest::InferError>(())
/// ```
///
/// # Errors
/// There is no such schema, or there are no rows.
pub fn infer(inputs: Vec<Input>, options: &InferOptions) -> Result<Inferred, InferError> {
    let job = InferJob {
        root: Fields::default(),
        json: json::Observer::default(),
        dialect: options.dialect,
        base: options.base.as_ref().map(|table| Base::new(table, options)),
    };
    let mut root = Fields::default();
    let mut columns = options.base.as_ref().map(|base| base.columns().to_vec()).unwrap_or_default();
    let mut widenings = Vec::new();
    let mut rows = 0;
    for placed in Pieces::new(job, inputs, options.threads) {
        let Placed { output, lines_before } = placed?;
        let news = output.map_err(|reject| {
            InferError::BadRow(Reject { line: lines_before + reject.line, ..reject })
        })?;
        rows += news.rows;
        for widening in news.steps.iter().filter_map(|step| step.apply(&mut columns)) {
            widenings.push(Widening { line: lines_before + widening.line, ..widening });
        }
        if let Some(fields) = news.fields {
            root.merge(fields, lines_before)
                .map_err(|error| Diagnostic::error(error.to_string()))?;
            root.shrink_to(MAX_HELD_COLUMNS);
        }
    }
    if options.base.is_none() {
        root.shrink_to(MAX_SERVICE_COLUMNS);
    }

    let mut maker = ColumnMaker {
        cdc: options.cdc,
        widenings: &mut widenings,
        problems: Diagnostics::default(),
        hints: Vec::new(),
        has_decimal_commas: columns::has_decimal_commas(&root),
    };
    maker.add_missing(&mut columns, &root, "");
    let ColumnMaker { problems, hints, .. } = maker;
    problems.into_warnings().map_err(InferError::Problems)?;
    if columns.is_empty() {
        let reason = if rows == 0 { "there are no rows" } else { "the rows have no keys" };
        return Err(Diagnostic::error(format!("{reason}, so there is no schema to infer")).into());
    }
    let properties =
        options.base.as_ref().map(|base| base.properties().clone()).unwrap_or_default();
    let table =
        Table::new("the inferred schema", columns, properties).map_err(InferError::Problems)?;
    Ok(Inferred { table, widenings, rows, hints })
}

#[derive(Clone)]
struct InferJob {
    /// All that this thread has seen.
    root: Fields,
    json: json::Observer,
    dialect: Options,
    base: Option<Base>,
}

/// What one piece has shown.
struct News {
    rows: u64,
    /// None if the thread's shapes are as they were.
    fields: Option<Fields>,
    steps: Vec<Step>,
}

impl Job for InferJob {
    type Output = Result<News, Reject>;

    fn expected_columns(&self) -> Expected {
        Expected::Any { base: self.base.as_ref().map(Base::root) }
    }

    fn run(&mut self, piece: &Piece, file: &Arc<Path>) -> Done<Self::Output> {
        let mut position =
            Position { file, line: 0, rows: 0, dialect: &self.dialect, has_news: false };
        let (text, root) = (piece.buffer.text(), &mut self.root);
        let observed = match &piece.rows {
            Rows::JsonLines => self.json.observe_lines(text, root, &mut position),
            Rows::OverlongLine => Err(json::problems::line_too_long(text)),
            Rows::JsonElements(rows) => self.json.observe_elements(text, rows, root, &mut position),
            Rows::Csv(rows) => csv::observe(text, rows, root, &mut position),
            #[cfg(feature = "arrow")]
            Rows::Arrow(rows) => super::arrow::observe(rows, root, &mut position),
        };
        let output = observed
            .map_err(|error| Reject::new(file.clone(), position.line + 1, error))
            .and_then(|()| {
                let steps =
                    self.base.as_mut().map_or(Ok(Vec::new()), |base| base.fit(piece, file))?;
                let fields = position.has_news.then(|| {
                    self.root.shrink_to(MAX_HELD_COLUMNS);
                    self.root.clone()
                });
                Ok(News { rows: position.rows, fields, steps })
            });
        Done { output, lines: position.line }
    }
}
