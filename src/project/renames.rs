//! The `[[rename]]` entries of `bqschema.toml`.

use std::collections::HashMap;

use serde::Deserialize;
use toml::Spanned;

use super::Entry;
use super::config::Config;
use crate::diagnostic::{Diagnostic, Source};
use crate::schema::{Rename, fold_case};

/// More than a team keeps at once. The time to apply them grows with the square of their number.
const MAX_RENAMES: usize = 1000;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RenameSection {
    table: String,
    /// Without it, the table itself is renamed.
    column: Option<String>,
    to: String,
}

/// The declared renames, each list in the order of the file.
#[derive(Debug, Default)]
pub(crate) struct Renames {
    pub tables: Vec<Rename>,
    /// The same for the ids that follow from those names.
    pub ids: Vec<Rename>,
    /// By the name that their table has in the end.
    columns: HashMap<String, Vec<Rename>>,
}

impl Renames {
    pub fn new(sections: &[Spanned<RenameSection>], source: &Source) -> Result<Self, Diagnostic> {
        let mut renames = Self::default();
        for (index, spanned) in sections.iter().enumerate() {
            let RenameSection { table, column, to } = spanned.get_ref();
            let refuse =
                |message: &str| Err(Diagnostic::error(message).at(source.locate(spanned.span())));
            match column {
                _ if index == MAX_RENAMES => {
                    return refuse("there are more than 1,000 renames; remove those that are done");
                }
                Some(column) if column.contains('.') || to.contains('.') => {
                    return refuse("BigQuery cannot rename a field of a RECORD");
                }
                Some(column) if fold_case(column) == fold_case(to) => {
                    return refuse(
                        "BigQuery takes these two names for the same, and cannot respell one",
                    );
                }
                Some(column) => {
                    let rename = Rename { from: column.clone(), to: to.clone() };
                    renames.columns.entry(table.clone()).or_default().push(rename);
                }
                None => renames.add_table(table, to),
            }
        }
        Ok(renames)
    }

    fn add_table(&mut self, from: &str, to: &str) {
        let id = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        self.tables.push(Rename { from: from.to_owned(), to: to.to_owned() });
        self.ids.push(Rename { from: id(from), to: id(to) });
        if let Some(earlier) = self.columns.remove(from) {
            self.columns.entry(to.to_owned()).or_default().splice(..0, earlier);
        }
    }

    pub fn of_columns(&self, table: &str) -> &[Rename] {
        self.columns.get(table).map_or(&[], Vec::as_slice)
    }
}

/// A warning for each rename that leads to no table or column. The `entries` are all those of one root.
pub(super) fn dead_ends(config: &Config, entries: &[Entry]) -> Vec<Diagnostic> {
    let renames = &config.renames;
    let entry = |name: &str| entries.iter().find(|entry| entry.name() == name);
    let is_last =
        |all: &[Rename], name: &str| !all.iter().any(|later| later.from.eq_ignore_ascii_case(name));
    let mut missing = Vec::new();
    for Rename { to, .. } in &renames.tables {
        missing.extend((is_last(&renames.tables, to) && entry(to).is_none()).then(|| to.clone()));
    }
    for (table, columns) in &renames.columns {
        for Rename { to, .. } in columns.iter().filter(|rename| is_last(columns, &rename.to)) {
            let exists = entry(table).is_some_and(|entry| entry.table().column(to).is_some());
            missing.extend((!exists).then(|| format!("{table}.{to}")));
        }
    }
    missing.sort();
    let warning = |name| {
        Diagnostic::warning(format!("a rename leads to `{name}`, which no schema has"))
            .in_file(&config.source.path)
            .with_help("check its spelling, or remove it")
    };
    missing.into_iter().map(warning).collect()
}
