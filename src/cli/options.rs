//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;

use super::outcome;
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::{Entry, Project, Settings};
use crate::schema::SchemaFormat;

#[derive(Args)]
pub(super) struct Schemas {
    /// Schema files, or folders to search [default: `schemas` in bqschema.toml]
    #[arg(value_name = "SCHEMAS")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub search: Search,
}

impl Schemas {
    /// Loads the tables for work that needs no field numbers.
    pub fn load_schemas(&self) -> Result<Project, Diagnostics> {
        let project = Project::load_schemas_with(&self.paths, &self.search.settings())?;
        outcome::report(project.warnings());
        Ok(project)
    }
}

#[derive(Args)]
pub(super) struct Search {
    /// Which files a folder is searched for [default: `formats` in bqschema.toml, or json]
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', ignore_case = true, value_parser = super::choices::schema_format())]
    formats: Option<Vec<SchemaFormat>>,
}

impl Search {
    pub fn settings(&self) -> Settings {
        Settings { formats: self.formats.clone(), ..Settings::default() }
    }
}

#[derive(Args)]
pub(super) struct TableChoice {
    /// Which table of the schema file, if it is SQL and holds several
    #[arg(long = "table", value_name = "NAME", id = "table_in_file")]
    pub name: Option<String>,
}

impl TableChoice {
    /// `project` is that of one file. Of several tables, `likely` is taken unless one is named.
    pub fn pick<'p>(
        &self,
        project: &'p Project,
        likely: Option<&str>,
    ) -> Result<&'p Entry, Diagnostic> {
        let entries = project.entries();
        if let ([only], None) = (entries, &self.name) {
            return Ok(only);
        }
        let wanted = self.name.as_deref().or(likely);
        let is_wanted =
            |entry: &&Entry| [Some(entry.id()), entry.table().declared_name()].contains(&wanted);
        entries.iter().find(is_wanted).filter(|_| wanted.is_some()).ok_or_else(|| {
            let file = entries[0].table().path().display();
            let message = match wanted {
                Some(name) => format!("`{file}` has no table `{name}`"),
                None => format!("`{file}` holds {} tables", entries.len()),
            };
            let names: Vec<_> = entries.iter().take(20).map(Entry::id).collect();
            Diagnostic::failure(message)
                .with_help(format!("choose one with --table: {}", names.join(", ")))
        })
    }
}

#[derive(Args)]
pub(super) struct FormatOptions {
    /// How TIME, DATETIME, NUMERIC and BIGNUMERIC values travel [default: as recorded, or text]
    #[arg(long, ignore_case = true, value_parser = super::choices::wire())]
    pub wire: Option<Wire>,
    /// Give rows _CHANGE_TYPE and _CHANGE_SEQUENCE_NUMBER, for upserts and deletes
    #[arg(long)]
    pub cdc: bool,
    /// Leave those two out, even if bqschema.toml or the .proto file has them
    #[arg(long, conflicts_with = "cdc")]
    no_cdc: bool,
}

impl FormatOptions {
    pub fn settings(&self, proto_dir: Option<PathBuf>, others: Settings) -> Settings {
        let cdc = (self.cdc || self.no_cdc).then_some(self.cdc);
        Settings { wire: self.wire, cdc, proto_dir, ..others }
    }
}

#[derive(Args)]
pub(super) struct LayoutOptions {
    #[command(flatten)]
    pub format: FormatOptions,
    /// The folder whose .proto files record the field numbers [default: that of gen-proto]
    #[arg(long, value_name = "DIR")]
    proto_dir: Option<PathBuf>,
}

impl LayoutOptions {
    /// Loads tables whose field numbers are about to be used.
    pub fn load(
        &self,
        paths: &[impl AsRef<Path>],
        others: Settings,
    ) -> Result<Project, Diagnostics> {
        let project = load(paths, &self.format.settings(self.proto_dir.clone(), others))?;
        outcome::report(&project.outdated_records());
        Ok(project)
    }

    /// A project of one file.
    pub fn load_one(&self, schema: &Path) -> Result<Project, Diagnostics> {
        self.load(&[one_file(schema)?], Settings::default())
    }
}

pub(super) fn one_file(schema: &Path) -> Result<&Path, Diagnostic> {
    if schema.is_dir() {
        return Err(Diagnostic::failure(format!("`{}` is a folder", schema.display()))
            .with_help("name one schema file"));
    }
    Ok(schema)
}

pub(super) fn load(
    paths: &[impl AsRef<Path>],
    settings: &Settings,
) -> Result<Project, Diagnostics> {
    Project::load(paths, settings).inspect(|project| outcome::report(project.warnings()))
}
