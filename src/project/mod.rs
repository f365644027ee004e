//! Finds a project's tables, with their settings and their recorded field numbers.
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
mod discover;
pub(crate) mod files;
mod git;
pub(crate) mod header;
mod identity;
pub(crate) mod record;
mod reviewing;
mod rust_options;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics, closest};
use crate::layout::{Format, Layout};
use crate::schema::Table;
use config::Config;
use discover::{Discovery, Found, Home, Purpose};
use identity::Identity;

pub(crate) use identity::ANNOTATIONS_PROTO;
pub use rust_options::{Derive, RustOptions};

/// Choices that take precedence over `bqschema.toml`.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// How times and decimals travel.
    pub wire: Option<Wire>,
    /// Whether rows carry the pseudo-columns of change data capture.
    pub cdc: Option<bool>,
    /// The folder whose `.proto` files record the field numbers.
    pub proto_dir: Option<PathBuf>,
}

/// A set of checked tables.
#[derive(Debug)]
pub struct Project {
    entries: Vec<Entry>,
    warnings: Diagnostics,
    inputs: Vec<PathBuf>,
    pub(crate) is_one_file: bool,
    pub(crate) is_large: bool,
}

/// One table of a [`Project`].
#[derive(Debug)]
pub struct Entry {
    table: Table,
    id: String,
    declares_id: bool,
    format: Format,
    identity: Identity,
    found: Found,
}

impl Project {
    /// Reads the schema files at and below `paths`; with no paths, the `schemas` folder of the
    /// nearest `bqschema.toml`.
    ///
    /// # Errors
    /// Every problem in the schemas, in `bqschema.toml` and in the recorded `.proto` files.
    pub fn load(paths: &[impl AsRef<Path>], settings: &Settings) -> Result<Self, Diagnostics> {
        let discovery = Discovery::run(paths, Purpose::Layouts(settings))?;
        discovery.require_some(paths)?;
        Self::read(discovery, settings)
    }

    fn read(discovery: Discovery, settings: &Settings) -> Result<Self, Diagnostics> {
        let Discovery { files, whole_roots, inputs, uses_records } = discovery;
        let is_large = files::is_large(files.iter().map(|found| found.path.as_path()));
        let read = files::map(&files, is_large, |found| {
            (
                Table::read(&found.path),
                if uses_records { identity::look_up(found) } else { Ok(Default::default()) },
            )
        });

        let mut problems = Diagnostics::default();
        let (mut tables, mut lookups) = (Vec::new(), Vec::new());
        for (table, lookup) in read {
            let table = problems.keep(table);
            problems.extend(table.iter().flat_map(|table| table.warnings().clone()));
            tables.push(table);
            lookups.push(problems.keep(lookup).unwrap_or_default());
        }
        let identities = identity::assign(&files, lookups, &mut problems);
        for config in &whole_roots {
            check_table_sections(config, &files, &identities, &mut problems);
        }
        let warnings = problems.into_warnings()?;
        let parts = tables.into_iter().flatten().zip(identities).zip(files);
        let entries =
            parts.map(|((table, identity), found)| Entry::new(table, identity, found, settings));
        let is_one_file = matches!(&inputs[..], [only] if !only.is_dir());
        Ok(Self { entries: entries.collect(), warnings, inputs, is_one_file, is_large })
    }

    /// The tables, in the order of their files' paths.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The table whose [`Entry::name`] is `name`.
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
            let is_outdated =
                entry.identity.numbers.is_some() && !entry.layout().root().matches_record();
            is_outdated.then(|| {
                let (record, schema) = (entry.proto_path(), entry.table.path());
                Diagnostic::warning(format!(
                    "`{}` is outdated: `{}` has changed",
                    record.display(),
                    schema.display()
                ))
                .with_help(
                    "run `bqschema gen-proto` and commit the result, to fix the new field numbers",
                )
            })
        };
        let mut warnings = Diagnostics::default();
        warnings.extend(files::map(&self.entries, self.is_large, check).into_iter().flatten());
        warnings
    }
}

impl Entry {
    fn new(table: Table, identity: Identity, found: Found, settings: &Settings) -> Self {
        let config = found.home.config.as_deref();
        let own = config.and_then(|config| config.table(&identity.name));
        let wire =
            settings.wire.or(own.and_then(|own| own.wire)).or(config.and_then(|all| all.file.wire));
        let cdc =
            settings.cdc.or(own.and_then(|own| own.cdc)).or(config.and_then(|all| all.file.cdc));
        let id = own.and_then(|own| own.id.clone()).or_else(|| table.properties().id.clone());
        let declares_id = id.is_some();
        let id = id.unwrap_or_else(|| found.name.rsplit('/').next().unwrap_or_default().to_owned());
        let format = Format { wire: wire.unwrap_or_default(), cdc: cdc.unwrap_or_default() };
        Self { table, id, declares_id, format, identity, found }
    }

    /// Its path below the schema root without the file's ending, such as `billing/invoices`.
    pub fn name(&self) -> &str {
        &self.identity.name
    }

    /// The id of the live table.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its wire, and whether its rows are changes.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The checked schema.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Its message, with the numbers that `gen-proto` has recorded or would record.
    pub fn layout(&self) -> Layout<'_> {
        let unrecorded = Default::default();
        let numbers = self.identity.numbers.as_ref().unwrap_or(&unrecorded);
        Layout::recorded(&self.table, self.format, self.identity.message.clone(), numbers)
    }

    pub(crate) fn source(&self) -> &Path {
        &self.found.absolute
    }

    pub(crate) fn home(&self) -> &Home {
        &self.found.home
    }

    fn proto_path(&self) -> PathBuf {
        files::shown(&self.home().records.path_of(self.name()))
    }
}

/// A section for a table that does not exist is a slip that would otherwise go unnoticed.
fn check_table_sections(
    config: &Arc<Config>,
    files: &[Found],
    identities: &[Identity],
    problems: &mut Diagnostics,
) {
    let is_member =
        |found: &Found| found.home.config.as_ref().is_some_and(|own| Arc::ptr_eq(own, config));
    let members = files.iter().zip(identities).filter(|(found, _)| is_member(found));
    let names: HashSet<_> = members.map(|(_, identity)| identity.name.as_str()).collect();
    for key in config.file.tables.keys().filter(|key| !names.contains(key.get_ref().as_str())) {
        let help = match closest(
            key.get_ref(),
            identities.iter().map(|identity| identity.name.as_str()),
        ) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                "a table's name is its file's path below `schemas`, without the ending".to_owned()
            }
        };
        let error = Diagnostic::error(format!("there is no table `{key}`"));
        problems.push(error.at(config.source.locate(key.span())).with_help(help));
    }
}
