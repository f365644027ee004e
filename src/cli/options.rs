//! Arguments that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;

use super::outcome;
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::{Project, Settings};

#[derive(Args)]
pub(super) struct Schemas {
    /// Schema files, or folders to search [default: `schemas` in bqschema.toml]
    #[arg(value_name = "SCHEMAS")]
    pub paths: Vec<PathBuf>,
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
    pub fn settings(&self, proto_dir: Option<PathBuf>) -> Settings {
        let cdc = (self.cdc || self.no_cdc).then_some(self.cdc);
        Settings { wire: self.wire, cdc, proto_dir, ..Settings::default() }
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
    pub fn load(&self, paths: &[impl AsRef<Path>]) -> Result<Project, Diagnostics> {
        self.load_with(paths, None)
    }

    /// The same, for typed rows that go to `rust_dir`.
    pub fn load_with(
        &self,
        paths: &[impl AsRef<Path>],
        rust_dir: Option<PathBuf>,
    ) -> Result<Project, Diagnostics> {
        let project =
            load(paths, &Settings { rust_dir, ..self.format.settings(self.proto_dir.clone()) })?;
        outcome::report(&project.outdated_records());
        Ok(project)
    }

    /// A project of exactly one table.
    pub fn load_one(&self, schema: &Path) -> Result<Project, Diagnostics> {
        self.load(&[one_file(schema)?])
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
