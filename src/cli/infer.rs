//! `infer`: a schema from rows.

use std::path::PathBuf;

use clap::Args;

use super::hints;
use super::options::{self, TableChoice};
use super::outcome::{self, Outcome, Status, count};
use super::rows::RowInputs;
use crate::diagnostic::{Diagnostics, printable};
use crate::ingest::{self, InferError, InferOptions, Inferred};
use crate::project::Project;
use crate::schema::{Column, ExportName, Mode, SchemaFormat, Type};

#[derive(Args)]
pub(super) struct Infer {
    #[command(flatten)]
    rows: RowInputs,
    /// Start from this schema file, and add only what the rows need
    #[arg(long, value_name = "SCHEMA")]
    base: Option<PathBuf>,
    #[command(flatten)]
    table: TableChoice,
    /// The rows are upserts and deletes, so _CHANGE_TYPE is no column
    #[arg(long)]
    cdc: bool,
    /// Leave out the columns of a CSV file that have no name in its header
    #[arg(long)]
    ignore_unknown: bool,
}

impl Infer {
    pub fn run(self) -> Outcome {
        let load_base = |path| Project::load_schemas(&[options::one_file(path)?]);
        let project = self.base.as_deref().map(load_base).transpose()?;
        let base = project.as_ref().map(|project| self.table.pick(project, None)).transpose()?;
        let options = InferOptions {
            base: base.map(|entry| entry.table().clone()),
            dialect: ingest::Options { ignore_unknown: self.ignore_unknown, ..self.rows.dialect() },
            cdc: self.cdc || base.is_some_and(|entry| entry.format().cdc),
            threads: self.rows.threads,
        };
        let inferred =
            ingest::infer(self.rows.inputs()?, &options).map_err(|error| match error {
                InferError::BadRow(reject) => Diagnostics::from(hints::reject_as_error(&reject)),
                InferError::Problems(problems) => problems,
            })?;

        let stated_id = inferred.table.properties().id.as_deref();
        let name = ExportName {
            is_stated: stated_id.is_some(),
            ..ExportName::new(stated_id.unwrap_or_default())
        };
        let export = inferred.table.export(SchemaFormat::Json, name);
        outcome::report(&export.losses);
        outcome::say_all(&inferred.widenings);
        outcome::say_all(notes(&inferred));
        outcome::print(export.text)?;
        let columns = count(inferred.table.columns().len(), "column");
        outcome::say(format!("inferred {columns} from {}", count(inferred.rows, "row")));
        Ok(Status::Fine)
    }
}

/// What suggests that the file was not read as it was meant.
fn notes(inferred: &Inferred) -> Vec<String> {
    let mut notes = Vec::new();
    for hint in &inferred.hints {
        let text = format!("`{}` is STRING because of `{}`", hint.column, hint.example);
        notes.push(format!("{}{}", printable(&text), hints::for_misreading(hint.misreading)));
    }
    let holds_many = |column: &Column| {
        column.mode == Mode::Repeated || matches!(column.kind, Type::Record(_) | Type::Json)
    };
    if inferred.rows == 1 && inferred.table.columns().iter().all(holds_many) {
        notes.push(
            "the input is one row; if it is a whole table from pandas, save it with orient='records'"
                .to_owned(),
        );
    }
    notes
}
