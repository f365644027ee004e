//! What a generated file is made from: a user's file, or one of the tables in a SQL file.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::files;
use crate::diagnostic::Source;
use crate::schema::{SchemaFormat, sql};

/// Between a file and a table in it. No table's name holds it.
const SEPARATOR: char = '#';

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId {
    /// Absolute.
    pub file: PathBuf,
    /// Set for SQL, where a file may hold several.
    pub table: Option<String>,
}

impl SourceId {
    pub fn whole_file(file: impl Into<PathBuf>) -> Self {
        Self { file: file.into(), table: None }
    }

    /// As a generated file in `folder` names it: `../schemas/shop.sql#orders`.
    pub fn relative_to(&self, folder: &Path) -> String {
        let relative = pathdiff::diff_paths(&self.file, folder);
        let mut text = files::with_slashes(relative.as_deref().unwrap_or(&self.file));
        text.extend(self.table.iter().map(|table| format!("{SEPARATOR}{table}")));
        text
    }

    /// The reverse of [`Self::relative_to`].
    pub fn from_relative(text: &str, folder: &Path) -> Self {
        let is_table_in_sql = |(file, table): &(&str, &str)| {
            SchemaFormat::of_path(Path::new(file)) == SchemaFormat::Sql && !table.contains('.')
        };
        let split = text.rsplit_once(SEPARATOR).filter(is_table_in_sql);
        let file = split.map_or(text, |(file, _)| file);
        Self {
            file: files::join(folder, Path::new(file)),
            table: split.map(|(_, table)| table.to_owned()),
        }
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", files::shown(&self.file).display())?;
        self.table.iter().try_for_each(|table| write!(f, "{SEPARATOR}{table}"))
    }
}

/// Says whether sources are still there. It reads each SQL file only once.
#[derive(Debug, Default)]
pub(crate) struct SourceProbe {
    /// None for a file that cannot be read.
    tables_by_file: Mutex<HashMap<PathBuf, Option<HashSet<String>>>>,
}

impl SourceProbe {
    /// In doubt it gives false, so that nothing is deleted or taken over.
    pub fn is_gone(&self, source: &SourceId) -> bool {
        if matches!(source.file.try_exists(), Ok(false)) {
            return true;
        }
        let Some(table) = &source.table else { return false };
        let mut known = self.tables_by_file.lock().unwrap_or_else(|poison| poison.into_inner());
        let tables = known
            .entry(source.file.clone())
            .or_insert_with_key(|file| Some(table_names_in(file)?.into_iter().collect()));
        tables.as_ref().is_some_and(|tables| !tables.contains(table))
    }
}

/// The tables that a SQL file creates. Gives none if it cannot be read.
pub(super) fn table_names_in(file: &Path) -> Option<Vec<String>> {
    let source = Source::decode(file, &files::read_ordinary(file).ok()?).ok()?;
    Some(sql::outline(&source).ok()?.created)
}
