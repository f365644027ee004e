//! Finds the record that a table left behind when its file was moved or renamed.
//!
//! A table without a record takes the numbers of a record whose schema file is gone: one with its
//! file name and as much as possible of its path, or else one with the same columns. If that leaves
//! several with different numbers, the user must choose.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::{Record, RecordFolder};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::layout::{Format, Layout, Naming, is_cdc_column};
use crate::project::files;
use crate::review::path_suffixes;
use crate::schema::{Rename, Table, fold_case, leading_to};

/// The records of one folder whose schema files are gone.
#[derive(Default)]
pub(in crate::project) struct LeftBehind {
    dir: PathBuf,
    orphans: Vec<Orphan>,
    /// Positions in `orphans`. The record `a/b/t` is listed under `a/b/t`, `b/t` and `t`.
    by_suffix: HashMap<String, Vec<usize>>,
    /// Positions in `orphans`, by the sorted names of their top-level columns.
    by_columns: HashMap<Vec<String>, Vec<usize>>,
}

struct Orphan {
    path: PathBuf,
    record: Result<Record, Diagnostics>,
}

impl LeftBehind {
    /// Looks at all the folder's records but those whose names are `in_use`.
    pub fn find<'a>(folder: &RecordFolder, in_use: impl Iterator<Item = &'a str>) -> Self {
        let in_use: HashSet<_> = in_use.collect();
        let mut found = Self { dir: folder.dir.clone(), ..Self::default() };
        for name in folder.names().iter().filter(|name| !in_use.contains(name.as_str())) {
            if folder.source_of(name).is_none_or(|source| !folder.probe.is_gone(&source)) {
                continue;
            }
            let Some(text) = folder.open(name).transpose() else { continue };
            let record = text.map_err(Diagnostics::from).and_then(|text| text.parse());
            let position = found.orphans.len();
            for suffix in path_suffixes(name) {
                found.by_suffix.entry(suffix.to_owned()).or_default().push(position);
            }
            if let Ok(record) = &record {
                let columns = sorted(record.numbers.columns.keys().map(String::as_str));
                found.by_columns.entry(columns).or_default().push(position);
            }
            found.orphans.push(Orphan { path: files::shown(&folder.path_of(name)), record });
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.orphans.is_empty()
    }

    /// The record that a table has left behind under the name that a declared rename is from.
    pub fn of_renamed(
        &self,
        name: &str,
        declared: &[Rename],
    ) -> Option<Result<Record, Diagnostics>> {
        let orphan = |name: &str| {
            let path = self.path_of(name);
            let positions = self.by_suffix.get(name)?;
            positions
                .iter()
                .map(|&position| &self.orphans[position])
                .find(|orphan| orphan.path == path)
        };
        // Of the records along a chain of renames, the last is the latest.
        let latest = leading_to(declared, name).find_map(|(_, rename)| orphan(&rename.from))?;
        Some(latest.record.clone())
    }

    /// The record that the table is to be numbered by. `current` is the one at its path, `name`.
    pub fn resolve(
        &self,
        table: &Table,
        name: &str,
        current: Option<Record>,
        problems: &mut Diagnostics,
    ) -> Option<Record> {
        if self.is_empty() {
            return current;
        }
        match current {
            Some(record) => {
                problems.extend(self.rival_of(table, name, &record));
                Some(record)
            }
            None => {
                let taken = problems.keep(self.take_over(table, name))?;
                if taken.is_none() {
                    problems.extend(self.near_miss(table, name));
                }
                taken
            }
        }
    }

    fn take_over(&self, table: &Table, name: &str) -> Result<Option<Record>, Diagnostics> {
        let same_columns = self.with_columns_of(table);
        let same_name = path_suffixes(name).find_map(|suffix| self.by_suffix.get(suffix));
        let same_name = same_name.into_iter().flatten().map(|&position| &self.orphans[position]);
        let (same_in_both, same_name): (Vec<_>, Vec<_>) =
            same_name.partition(|orphan| orphan.record().is_ok_and(|record| fits(table, record)));
        let candidates =
            if same_in_both.is_empty() { [same_name, same_columns].concat() } else { same_in_both };

        let Some(first) = candidates.first() else { return Ok(None) };
        let mut chosen = first.record()?;
        for other in &candidates[1..] {
            let other = other.record()?;
            if !give_same_numbers(table, chosen, other) {
                let paths = candidates.iter().map(|orphan| orphan.path.clone());
                let target = self.path_of(name);
                let help =
                    format!("rename the right one to `{}`, or delete the others", target.display());
                return Err(ambiguous(table, paths).with_help(help).into());
            }
            // The later of two versions of a record knows more of the numbers that are reserved.
            if other.numbers.continues(&chosen.numbers) {
                chosen = other;
            }
        }
        Ok(Some(chosen.clone()))
    }

    /// A file that is moved to where a record already is would change its numbers without a word.
    ///
    /// That is suspected if a record that is left behind has the table's columns under other
    /// numbers, and either is a later version of the current one or fits the table better.
    fn rival_of(&self, table: &Table, name: &str, current: &Record) -> Option<Diagnostic> {
        let is_rival = |orphan: &&Orphan| {
            let Ok(record) = orphan.record() else { return false };
            let is_earlier = current.numbers.continues(&record.numbers);
            let is_later = record.numbers.continues(&current.numbers);
            !is_earlier
                && (is_later || !fits(table, current))
                && !give_same_numbers(table, record, current)
        };
        let rival = self.with_columns_of(table).into_iter().find(is_rival)?;
        let error = ambiguous(table, [self.path_of(name), rival.path.clone()].into_iter());
        Some(error.with_help("delete the one that is not this table's record"))
    }

    /// A file that is renamed and edited at once cannot be told from a new one.
    fn near_miss(&self, table: &Table, name: &str) -> Option<Diagnostic> {
        let is_similar = |orphan: &&Orphan| {
            let Ok(record) = &orphan.record else { return false };
            let columns = table.columns().iter();
            let shared = columns
                .filter(|column| record.numbers.columns.contains_key(&*fold_case(&column.name)));
            2 * shared.count() >= record.numbers.columns.len().max(1)
        };
        // Past a few, the search would take time in proportion to the square of the tables.
        let similar = self.orphans.iter().take(100).find(is_similar)?;
        let message = format!(
            "`{}` starts a new record, though `{}` has lost its schema file",
            table.path().display(),
            similar.path.display()
        );
        let help = format!(
            "if they are the same table, keep its numbers by renaming that record to `{}`",
            self.path_of(name).display()
        );
        Some(Diagnostic::warning(message).with_help(help))
    }

    fn with_columns_of(&self, table: &Table) -> Vec<&Orphan> {
        let writable = table.columns().iter().filter(|column| column.is_writable());
        let columns = sorted(writable.map(|column| column.name.as_str()));
        let positions = self.by_columns.get(&columns).into_iter().flatten();
        let orphans = positions.map(|&position| &self.orphans[position]);
        orphans.filter(|orphan| orphan.record().is_ok_and(|record| fits(table, record))).collect()
    }

    fn path_of(&self, name: &str) -> PathBuf {
        files::shown(&self.dir.join(format!("{name}.proto")))
    }
}

impl Orphan {
    fn record(&self) -> Result<&Record, Diagnostics> {
        self.record.as_ref().map_err(Diagnostics::clone)
    }
}

fn sorted<'a>(columns: impl Iterator<Item = &'a str>) -> Vec<String> {
    let real = columns.filter(|name| !is_cdc_column(name));
    let mut names: Vec<_> = real.map(|name| fold_case(name).into_owned()).collect();
    names.sort();
    names
}

fn layout<'t>(table: &'t Table, record: &Record) -> Layout<'t> {
    let format = Format { cdc: false, ..record.format };
    Layout::recorded(table, format, Naming::PLAIN, Some(&record.numbers))
}

/// Whether the record has the table's columns, with their types, and no others.
fn fits(table: &Table, record: &Record) -> bool {
    layout(table, record).root().matches_record()
}

fn give_same_numbers(table: &Table, one: &Record, other: &Record) -> bool {
    one.format.wire == other.format.wire
        && layout(table, one).root().has_numbers_of(layout(table, other).root())
}

fn ambiguous(table: &Table, records: impl Iterator<Item = PathBuf>) -> Diagnostic {
    let records: Vec<_> = records.take(10).map(|path| format!("`{}`", path.display())).collect();
    Diagnostic::error(format!(
        "the record of `{}` could be {}, and their field numbers differ",
        table.path().display(),
        records.join(" or ")
    ))
}
