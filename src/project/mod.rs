//! Finds a project's tables, with their settings and their recorded field numbers.
//!
//! This module alone decides which table is which. A table is its schema root and its name. What
//! is decided about it does not depend on which other roots or files were asked for with it.
//!
//! ```
//! use bqschema::project::{Project, Settings};
//!
//! let project = Project::load(&["misc/schemas"], &Settings::default())?;
//! let students = project.entry("students").unwrap();
//! assert!(!students.layout().descriptor().is_empty());
//! # Ok::<(), bqschema::diagnostic::Diagnostics>(())
//! ```

mod config;
mod custom_types;
#[cfg(feature = "cli")]
mod deploying;
mod discover;
mod entry;
mod environment;
pub(crate) mod files;
#[cfg(feature = "cli")]
mod foreign_keys;
mod git;
pub(crate) mod header;
mod identity;
mod load;
mod migrations;
pub(crate) mod naming;
mod patterns;
mod proto_section;
#[cfg(feature = "cli")]
pub(crate) mod pulled;
pub(crate) mod record;
mod renames;
#[cfg(feature = "codegen")]
mod reviewing;
mod root;
mod rust_options;
mod source;
pub(crate) mod walk;

use std::path::{Path, PathBuf};

pub(crate) use config::FILE_NAME as CONFIG_FILE;
pub(crate) use custom_types::CustomTypes;
pub use entry::Entry;
pub(crate) use root::Coverage;
pub use rust_options::{Derive, RustOptions};
pub(crate) use source::{SourceId, SourceProbe};

use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::SchemaFormat;
use config::Config;
use discover::Purpose;

/// Choices that take precedence over `bqschema.toml`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// How times and decimals travel.
    pub wire: Option<Wire>,
    /// Whether rows carry the pseudo-columns of change data capture.
    pub cdc: Option<bool>,
    /// The folder whose `.proto` files record the field numbers.
    pub proto_dir: Option<PathBuf>,
    /// Whether the records are about to be written, so that their folder need not exist yet.
    pub writes_records: bool,
    /// A folder that may hold typed rows. Like records, they show which folder is the schema root.
    pub rust_dir: Option<PathBuf>,
    /// The formats that a folder is searched for. A file that is named outright is always read.
    pub formats: Option<Vec<SchemaFormat>>,
    /// The same where no `bqschema.toml` applies, in place of JSON alone.
    pub(crate) formats_without_config: Option<Vec<SchemaFormat>>,
}

impl Settings {
    fn formats_under<'a>(&'a self, config: Option<&'a Config>) -> &'a [SchemaFormat] {
        let configured = config.map_or(&self.formats_without_config, |config| &config.file.formats);
        self.formats.as_deref().or(configured.as_deref()).unwrap_or(&[SchemaFormat::Json])
    }
}

/// A set of checked tables.
#[derive(Debug)]
pub struct Project {
    entries: Vec<Entry>,
    warnings: Diagnostics,
    /// The files and folders that were asked for.
    #[cfg_attr(not(feature = "codegen"), expect(dead_code, reason = "only a review reads it"))]
    inputs: Vec<PathBuf>,
    /// The absolute paths of those inputs that are folders.
    searched: Vec<PathBuf>,
    #[cfg(feature = "codegen")]
    settings: Settings,
    /// For the old side of a review, the copy of the repository that it was read from.
    #[cfg(feature = "codegen")]
    checkout: Option<git::Mirror>,
    pub(crate) is_large: bool,
}

impl Project {
    /// Reads the schema files at and below `paths`; with no paths, the `schemas` folder of the
    /// nearest `bqschema.toml`.
    ///
    /// # Errors
    /// Every problem in the schemas, in `bqschema.toml` and in the recorded `.proto` files.
    pub fn load(paths: &[impl AsRef<Path>], settings: &Settings) -> Result<Self, Diagnostics> {
        load::project(paths, settings, Purpose::Generation)
    }

    /// Like [`Project::load`], but reads no `.proto` file: for work that needs no field numbers.
    ///
    /// # Errors
    /// Every problem in the schemas and in `bqschema.toml`.
    pub fn load_schemas(paths: &[impl AsRef<Path>]) -> Result<Self, Diagnostics> {
        Self::load_schemas_with(paths, &Settings::default())
    }

    /// The same with settings, such as the formats to search for.
    ///
    /// # Errors
    /// As [`Project::load_schemas`].
    pub fn load_schemas_with(
        paths: &[impl AsRef<Path>],
        settings: &Settings,
    ) -> Result<Self, Diagnostics> {
        load::project(paths, settings, Purpose::SchemasOnly)
    }

    /// The tables, in the order of their files' paths.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The first table whose [`Entry::name`] is `name`.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name() == name)
    }

    /// What is suspect in the project's files.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// A warning for each `.proto` file that lags behind its schema.
    pub fn outdated_records(&self) -> Diagnostics {
        let check = |entry: &Entry| {
            entry.has_outdated_record().then(|| {
                let record = files::shown(&entry.record_path());
                let schema = entry.table().path().display();
                let help =
                    "run `bqschema gen-proto` and commit the result, to fix the new field numbers";
                let message = format!("`{}` is outdated: `{schema}` has changed", record.display());
                Diagnostic::warning(message).with_help(help)
            })
        };
        files::map(&self.entries, self.is_large, check).into_iter().flatten().collect()
    }

    /// Which schema files the output of this project answers for.
    pub(crate) fn coverage(&self) -> Coverage {
        let roots = self.entries.iter().map(|entry| entry.root().folder.as_path());
        Coverage::new(roots, &self.searched)
    }

    /// The same for records. It leaves out a root in which some table could still take one over.
    pub(crate) fn record_coverage(&self) -> Coverage {
        let settled = self.entries.iter().filter(|entry| !entry.identity.root_needs_left_behind);
        Coverage::new(settled.map(|entry| entry.root().folder.as_path()), &self.searched)
    }
}
