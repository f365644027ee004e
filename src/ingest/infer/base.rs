//! Widens the columns of a base schema until the encoder takes the rows.
//!
//! Only the encoder knows all that a declared column takes, so it is asked. A column is only
//! changed in ways that keep every value which it held before.

use std::path::Path;
use std::sync::Arc;

use super::columns::in_words;
use super::{InferOptions, Place, Widening};
use crate::diagnostic::Diagnostics;
use crate::ingest::members::Object;
use crate::ingest::pieces::Job;
use crate::ingest::source::Piece;
use crate::ingest::stream::EncodeJob;
use crate::ingest::{Options, Reject, StreamOptions};
use crate::layout::{Format, Layout};
use crate::row::ErrorKind;
use crate::schema::{Column, Mode, Table, Type};

/// One step by which a column has been widened.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The names that lead to the column.
    path: Vec<String>,
    change: Change,
    place: Place,
}

#[derive(Clone, Debug)]
enum Change {
    AllowNull,
    Retype { from: Type, to: Type },
}

/// A thread's copy of the base, as far as its own pieces have widened it.
#[derive(Clone)]
pub(super) struct Base {
    columns: Vec<Column>,
    dialect: Options,
    format: Format,
    encoder: EncodeJob,
}

impl Base {
    pub fn new(table: &Table, options: &InferOptions) -> Self {
        let dialect = Options { ignore_unknown: true, ..options.dialect };
        let format = Format { cdc: options.cdc, ..Format::default() };
        let encoder =
            EncodeJob::new(&Layout::new(table, format), dialect, StreamOptions::default());
        Self { columns: table.columns().to_vec(), dialect, format, encoder }
    }

    pub fn root(&self) -> Object {
        self.encoder.encoder.root.clone()
    }

    /// The steps that the piece needs. Fails with the first row that no step helps.
    pub fn fit(&mut self, piece: &Piece, file: &Arc<Path>) -> Result<Vec<Step>, Reject> {
        let mut steps = Vec::new();
        // The reason that the declared type gave, rather than that of the widest which was tried.
        let mut first_refusal: Option<Reject> = None;
        while let Some(reject) = self.encoder.run(piece, file).output.into_chunk(0, 0).rejects.pop()
        {
            let is_same_value = |earlier: &Reject| {
                earlier.row_number == reject.row_number
                    && earlier.error.column() == reject.error.column()
            };
            let refusal =
                first_refusal.take().filter(is_same_value).unwrap_or_else(|| reject.clone());
            let Some(step) = self.step_for(&reject) else { return Err(refusal) };
            step.apply(&mut self.columns);
            if self.rebuild_encoder().is_err() {
                return Err(refusal);
            }
            steps.push(step);
            first_refusal = Some(refusal);
        }
        Ok(steps)
    }

    fn rebuild_encoder(&mut self) -> Result<(), Diagnostics> {
        let table = Table::new("base", self.columns.clone(), Default::default())?;
        self.encoder = EncodeJob::new(
            &Layout::new(&table, self.format),
            self.dialect,
            StreamOptions::default(),
        );
        Ok(())
    }

    fn step_for(&mut self, reject: &Reject) -> Option<Step> {
        let without_index = |part: &str| part.split('[').next().unwrap_or(part).to_owned();
        let path: Vec<_> = reject.error.column()?.split('.').map(without_index).collect();
        let column = find(&mut self.columns, &path)?;
        let change = match reject.error.kind() {
            ErrorKind::Missing if column.mode == Mode::Required => Change::AllowNull,
            ErrorKind::InvalidValue(_) => {
                Change::Retype { from: column.kind.clone(), to: wider(&column.kind)? }
            }
            _ => return None,
        };
        Some(Step {
            path,
            change,
            place: Place { file: reject.file.clone(), line: reject.line, spelling: None },
        })
    }
}

/// The next type that holds all the values of this one, and that `ALTER COLUMN` can change it to.
fn wider(kind: &Type) -> Option<Type> {
    Some(match kind {
        Type::String(Some(_)) => Type::String(None),
        Type::Bytes(Some(_)) => Type::Bytes(None),
        Type::Int64 | Type::Numeric(Some(_)) => Type::Numeric(None),
        Type::Numeric(None) | Type::BigNumeric(Some(_)) => Type::BigNumeric(None),
        _ => return None,
    })
}

fn find<'c>(columns: &'c mut [Column], path: &[String]) -> Option<&'c mut Column> {
    let (name, below) = path.split_first()?;
    let column = columns.iter_mut().find(|column| column.name == *name)?;
    if below.is_empty() {
        return Some(column);
    }
    let Type::Record(fields) = &mut column.kind else { return None };
    find(fields, below)
}

impl Step {
    /// Gives none if the column has been widened that far already, by another thread's piece.
    pub fn apply(&self, columns: &mut [Column]) -> Option<Widening> {
        let column = find(columns, &self.path)?;
        let from = in_words(&column.kind, column.mode);
        match &self.change {
            Change::AllowNull if column.mode == Mode::Required => column.mode = Mode::Nullable,
            Change::Retype { from, to } if column.kind == *from => column.kind = to.clone(),
            _ => return None,
        }
        let to = in_words(&column.kind, column.mode);
        Some(Widening::new(&self.path.join("."), from, to, &self.place))
    }
}
