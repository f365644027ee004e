//! `convert`, and the writing of schema files that it shares with `pull`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::choices;
use super::options::Schemas;
use super::outcome::{self, Outcome, Status, count};
use crate::atomic::{Replacement, StagedFile};
use crate::client::DatasetId;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::project::{Entry, files, naming};
use crate::schema::{Export, ExportName, SchemaFormat, Table, sql};

#[derive(Args)]
pub(super) struct Convert {
    #[command(flatten)]
    schemas: Schemas,
    /// The format to write
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = choices::schema_format())]
    to: SchemaFormat,
    /// Write a file for each table here; without it, print the one table
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Qualify the names in SQL with this dataset
    #[arg(long, value_name = "PROJECT.DATASET")]
    dataset: Option<DatasetId>,
    #[command(flatten)]
    losses: Losses,
}

#[derive(Args)]
pub(super) struct Losses {
    /// Leave out what the format cannot hold, such as policy tags in SQL
    #[arg(long)]
    lossy: bool,
}

impl Losses {
    /// Each loss is an error, or with `--lossy` a warning.
    pub fn check<'a>(&self, exports: impl Iterator<Item = &'a Export>) -> Result<(), Diagnostics> {
        let losses: Diagnostics = exports.flat_map(|export| export.losses.clone()).collect();
        if self.lossy || losses.is_empty() {
            outcome::report(&losses);
            return Ok(());
        }
        let help = "choose another format, or add --lossy to leave it out";
        Err(losses.into_iter().map(|loss| loss.into_error().with_help(help)).collect())
    }
}

impl Convert {
    pub fn run(self) -> Outcome {
        if self.dataset.is_some() && self.to != SchemaFormat::Sql {
            return Err(Diagnostic::failure("--dataset is only for --to sql").into());
        }
        let project = self.schemas.load_schemas()?;
        let entries = project.entries();
        if self.out.is_none() && entries.len() > 1 && self.to != SchemaFormat::Sql {
            let message =
                format!("there are {}, and this format holds one", count(entries.len(), "table"));
            return Err(Diagnostic::failure(message).with_help("add --out DIR").into());
        }
        let exports = files::map(entries, project.is_large, |entry| self.export(entry));
        self.losses.check(exports.iter())?;

        let Some(out) = &self.out else {
            let texts: Vec<_> = exports.iter().map(|export| export.text.as_str()).collect();
            outcome::print(texts.join("\n"))?;
            return Ok(Status::Fine);
        };
        let path_of = |entry: &Entry| out.join(naming::file_name(entry.name(), self.to));
        let paths: Vec<_> = entries.iter().map(path_of).collect();
        refuse_overwriting(&paths, entries)?;
        let changed = paths.into_iter().zip(&exports).filter(|(path, export)| {
            !files::read_ordinary(path).is_ok_and(|old| old == export.text.as_bytes())
        });
        write_all(&changed.collect::<Vec<_>>())?;
        outcome::say(format!("converted {}", count(entries.len(), "table")));
        Ok(Status::Fine)
    }

    fn export(&self, entry: &Entry) -> Export {
        let dataset = self.dataset.as_ref().map(DatasetId::to_string);
        let is_stated = entry.name().rsplit('/').next() != Some(entry.id());
        entry
            .table()
            .export(self.to, ExportName { id: entry.id(), is_stated, dataset: dataset.as_deref() })
    }
}

/// A file that is replaced must be an earlier version of the same table, and nothing more.
fn refuse_overwriting(paths: &[PathBuf], entries: &[Entry]) -> Result<(), Diagnostics> {
    let inputs: HashSet<_> = entries.iter().map(|entry| &entry.source().file).collect();
    let mut taken = HashSet::new();
    let mut problems = Diagnostics::default();
    for (path, entry) in paths.iter().zip(entries) {
        let reason = if !taken.insert(path) {
            "would hold two tables"
        } else if inputs.contains(&files::absolute(path)?) {
            "is one of the files to convert"
        } else if path.exists() && !holds_only(path, entry.id()) {
            "is in the way, and holds something other than this table"
        } else {
            continue;
        };
        let error = Diagnostic::error(format!("`{}` {reason}", path.display()));
        problems.push(error.with_help("write to another folder"));
    }
    problems.into_warnings().map(drop)
}

fn holds_only(path: &Path, id: &str) -> bool {
    let Ok(table) = Table::read(path) else { return false };
    let Some(name) = table.declared_name() else { return true };
    let outline = Source::read(path).and_then(|source| sql::outline(&source));
    name == id && outline.is_ok_and(|outline| outline.lone_definition.is_some())
}

/// No file takes its place until all have been written aside.
pub(super) fn write_all(files: &[(PathBuf, &Export)]) -> Result<(), Diagnostic> {
    super::signals::watch();
    let stage = |(path, export): &(PathBuf, &Export)| -> io::Result<Replacement> {
        let mut file = StagedFile::create(path)?;
        file.write_all(export.text.as_bytes())?;
        Ok(file.close())
    };
    let staged = files
        .iter()
        .map(|file| stage(file).map_err(|error| Diagnostic::io("write", &file.0, error)));
    Replacement::publish_all(&staged.collect::<Result<Vec<_>, _>>()?)
        .map_err(|(index, error)| Diagnostic::io("write", &files[index].0, error))?;
    outcome::say_all(files.iter().map(|(path, _)| format!("wrote {}", path.display())));
    Ok(())
}
