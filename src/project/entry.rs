//! One table of a project, with all that was decided about it.

use std::path::PathBuf;

use super::config::Config;
use super::discover::SchemaFile;
use super::identity::Identity;
use super::proto_section::ProtoSection;
use super::root::Root;
use super::{CustomTypes, Settings, SourceId};
use crate::layout::{Format, Layout, Naming};
use crate::schema::Table;

/// One table of a [`Project`](super::Project).
#[derive(Debug)]
pub struct Entry {
    pub(super) table: Table,
    file: SchemaFile,
    pub(super) identity: Identity,
    id: String,
    /// Whether the id is stated somewhere, rather than taken from the name.
    #[cfg_attr(not(feature = "codegen"), expect(dead_code, reason = "only a review reads it"))]
    pub(super) declares_id: bool,
    format: Format,
    pub(crate) custom_types: CustomTypes,
    /// Whether its record still has some columns under their old names.
    has_unrecorded_renames: bool,
    /// On the old side of a review, what is wrong with its file. The table then has no columns.
    #[cfg_attr(not(feature = "codegen"), expect(dead_code, reason = "only a review reads it"))]
    pub(super) problem: Option<String>,
}

impl Entry {
    pub(super) fn new(
        table: Table,
        file: SchemaFile,
        mut identity: Identity,
        problem: Option<String>,
        settings: &Settings,
    ) -> Self {
        let config = file.config.as_deref();
        let section = config.and_then(|config| config.table(&identity.name));
        let recorded = identity.record.as_ref().map(|record| record.format).unwrap_or_default();
        let wire = (settings.wire)
            .or(section.and_then(|section| section.wire))
            .or(config.and_then(|config| config.file.wire))
            .unwrap_or(recorded.wire);
        let cdc = (settings.cdc)
            .or(section.and_then(|section| section.cdc))
            .or(config.and_then(|config| config.file.cdc))
            .unwrap_or(recorded.cdc);
        let renames = config.map_or(&[][..], |config| config.renames.of_columns(&identity.name));
        let has_unrecorded_renames =
            identity.record.as_mut().is_some_and(|record| record.rename_columns(&table, renames));
        let declared_id = file.declared_id(&identity.name, Some(&table));
        let id = declared_id.unwrap_or(file.default_id()).to_owned();
        let declares_id = declared_id.is_some();
        Self {
            table,
            file,
            identity,
            id,
            declares_id,
            format: Format { wire, cdc },
            custom_types: CustomTypes::default(),
            has_unrecorded_renames,
            problem,
        }
    }

    /// Its path below the schema root without the file's ending, such as `billing/invoices`.
    ///
    /// For SQL, the name in its `CREATE TABLE` takes the place of the file's.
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
        self.layout_named(self.message())
    }

    /// The same under another name, for output that holds the tables of several roots.
    pub(crate) fn layout_named(&self, message: &str) -> Layout<'_> {
        let naming = Naming { root: message, suits_java: self.proto_settings().suits_java() };
        let numbers = self.identity.record.as_ref().map(|record| &record.numbers);
        Layout::recorded(&self.table, self.format, naming, numbers)
    }

    /// The name of its root message, which no other table of its root has.
    pub(crate) fn message(&self) -> &str {
        &self.identity.message
    }

    /// What its generated files are named after. It is the table's name, unless that was taken.
    pub(crate) fn output_name(&self) -> &str {
        &self.identity.record_name
    }

    pub(crate) fn source(&self) -> &SourceId {
        &self.file.source
    }

    pub(crate) fn config(&self) -> Option<&Config> {
        self.file.config.as_deref()
    }

    pub(crate) fn proto_settings(&self) -> &ProtoSection {
        self.config().map_or(&ProtoSection::NONE, |config| &config.file.proto)
    }

    pub(crate) fn root(&self) -> &Root {
        &self.file.root
    }

    /// Where its `.proto` file belongs.
    pub(crate) fn record_path(&self) -> PathBuf {
        self.root().records.path_of(self.output_name())
    }

    #[cfg(feature = "codegen")]
    pub(super) fn set_shown_path(&mut self, path: PathBuf) {
        self.table.set_path(path);
    }

    pub(super) fn has_outdated_record(&self) -> bool {
        self.has_unrecorded_renames
            || self.identity.record.is_some() && !self.layout().root().matches_record()
    }
}
