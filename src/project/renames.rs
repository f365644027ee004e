//! The `[[rename]]` entries of `bqschema.toml`.

use std::collections::HashMap;

use serde::Deserialize;
use toml::Spanned;

use super::Entry;
use super::config::Config;
use crate::diagnostic::{Diagnostic, Source};
use crate::schema::{Rename, fold_case, swapped};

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
        match renames.swapped_name() {
            None => Ok(renames),
            Some(name) => Err(Diagnostic::error(format!(
                "the renames swap `{name}` with another name, and nothing would show whether that is done"
            ))
            .in_file(&source.path)
            .with_help("deploy the first rename everywhere and remove it, then declare the others")),
        }
    }

    fn swapped_name(&self) -> Option<String> {
        let columns = self.columns.iter().filter_map(|(table, renames)| {
            Some(format!("{table}.{}", swapped(renames, str::eq_ignore_ascii_case)?))
        });
        swapped(&self.tables, str::eq).or_else(|| columns.min())
    }

    fn add_table(&mut self, from: &str, to: &str) {
        self.tables.push(Rename { from: from.to_owned(), to: to.to_owned() });
        if let Some(earlier) = self.columns.remove(from) {
            self.columns.entry(to.to_owned()).or_default().splice(..0, earlier);
        }
    }

    pub fn of_columns(&self, table: &str) -> &[Rename] {
        self.columns.get(table).map_or(&[], Vec::as_slice)
    }
}

/// A warning for each rename that leads to no table or column, or to no change. The `entries` are all those of one root.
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
    let warning = |name: String| {
        let in_a_folder = entries.iter().find(|entry| entry.name().ends_with(&format!("/{name}")));
        let help = match in_a_folder {
            Some(entry) => format!("did you mean `{}`?", entry.name()),
            None => "check its spelling, or remove it".to_owned(),
        };
        Diagnostic::warning(format!("a rename leads to `{name}`, which no schema has"))
            .in_file(&config.source.path)
            .with_help(help)
    };
    let mut warnings: Vec<_> = missing.into_iter().map(warning).collect();

    let table_swap = there_and_back(&renames.tables, |name| entry(name).is_some());
    let column_swaps = renames.columns.iter().filter_map(|(table, columns)| {
        let table = entry(table)?.table();
        there_and_back(columns, |name| table.column(name).is_some())
    });
    let mut swaps: Vec<_> = table_swap.into_iter().chain(column_swaps).collect();
    swaps.sort_by_key(|rename| (&rename.from, &rename.to));
    warnings.extend(swaps.into_iter().map(|Rename { from, to }| {
        Diagnostic::warning(format!("`{from}` is renamed to `{to}` and back, which swaps nothing"))
            .in_file(&config.source.path)
            .with_help("remove both; a swap takes a third name and two deployments")
    }));
    warnings
}

/// A rename that another undoes although both of its names are in use, as if to swap them.
fn there_and_back(renames: &[Rename], exists: impl Fn(&str) -> bool) -> Option<&Rename> {
    renames.iter().find(|there| {
        let is_undone = renames.iter().any(|back| back.from == there.to && back.to == there.from);
        is_undone && exists(&there.from) && exists(&there.to)
    })
}
