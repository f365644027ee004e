//! Pairs the tables of two sides, and compares what is not a column.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::change::Versions;
use super::rules::*;
use super::{Change, Subject, columns, encoding, likeness, options};
use crate::schema::outstanding;

/// What stands for an approval of a rename that is declared.
pub(super) const DECLARED: &str = "It is declared under [[rename]].";

/// The two versions of a table. One of them is missing if it is added or removed.
pub(super) struct TablePair<'a> {
    pub old: Option<Subject<'a>>,
    pub new: Option<Subject<'a>>,
    pub is_declared_rename: bool,
}

pub(super) fn compare<'a>(old: &[Subject<'a>], new: &[Subject<'a>]) -> Vec<Change<'a>> {
    let pairing = TablePairing::new(old, new);
    let current = new.iter().enumerate().map(|(position, &table)| TablePair {
        old: pairing.partners[position].map(|partner| old[partner]),
        new: Some(table),
        is_declared_rename: pairing.renamed.contains(&position),
    });
    let removed = old.iter().zip(&pairing.is_paired).filter(|(_, is_paired)| !**is_paired);
    let removed = removed.map(|(&table, _)| TablePair {
        old: Some(table),
        new: None,
        is_declared_rename: false,
    });
    compare_all(current.chain(removed))
}

pub(super) fn compare_all<'a>(pairs: impl Iterator<Item = TablePair<'a>>) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for TablePair { old, new, is_declared_rename } in pairs {
        let tables = Versions { old, new };
        if let Some(problem) = old.and_then(|old| old.problem) {
            changes.push(Change::of_table(tables, &OLD_SCHEMA_INVALID, problem.to_owned()));
            continue;
        }
        match (old, new) {
            (Some(old), Some(new)) => compare_pair(old, new, is_declared_rename, &mut changes),
            (None, Some(new)) => {
                added.push((changes.len(), new));
                changes.push(Change::of_table(tables, &TABLE_ADDED, "added".into()));
            }
            (Some(old), None) => {
                removed.push((changes.len(), old));
                changes.push(Change::of_table(tables, &TABLE_REMOVED, "removed".into()));
            }
            (None, None) => {}
        }
    }
    let likeness = |(_, old): &(_, Subject<'_>), (_, new): &(_, Subject<'_>)| {
        likeness::tables(old.table, new.table)
    };
    for (old, new) in likeness::best_pairs(&removed, &added, likeness) {
        let ((removal, old), (addition, new)) = (removed[old], added[new]);
        changes[removal].rename = Some(new.name);
        changes[addition].rename = Some(old.name);
    }
    changes
}

/// Of `a/b/t`, these are `a/b/t`, `b/t` and `t`.
pub(crate) fn path_suffixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |rest| Some(rest.split_once('/')?.1))
}

struct TablePairing<'s, 'a> {
    old: &'s [Subject<'a>],
    new: &'s [Subject<'a>],
    /// For each new table, the position of its old version.
    partners: Vec<Option<usize>>,
    /// For each old table, whether it has a new version.
    is_paired: Vec<bool>,
    /// The positions of the new tables that a declared rename has paired.
    renamed: HashSet<usize>,
}

impl<'s, 'a> TablePairing<'s, 'a> {
    /// Tables pair by a declared rename, or else by name. One that has moved pairs by its id, and as much of its path as it takes.
    fn new(old: &'s [Subject<'a>], new: &'s [Subject<'a>]) -> Self {
        let mut pairing = Self {
            old,
            new,
            partners: vec![None; new.len()],
            is_paired: vec![false; old.len()],
            renamed: HashSet::new(),
        };
        pairing.pair_renamed();
        pairing.pair_by(|table| Some((table.root, table.name)));
        if pairing.partners.contains(&None) && pairing.is_paired.contains(&false) {
            let depth = |table: &Subject<'_>| path_suffixes(table.name).count();
            let max_depth = old.iter().map(depth).max().unwrap_or(0);
            for parts in (1..=max_depth).rev() {
                pairing.pair_by(|table| {
                    let suffix = path_suffixes(table.name).nth(depth(table).checked_sub(parts)?)?;
                    Some((table.root, table.id, suffix))
                });
            }
            pairing.pair_by(|table| Some((table.root, table.id)));
        }
        pairing
    }

    fn pair_renamed(&mut self) {
        let declaring = self.new.iter().filter(|table| !table.table_renames.is_empty());
        let renames_by_root: HashMap<_, _> =
            declaring.map(|table| (table.root, table.table_renames)).collect();
        for (root, declared) in renames_by_root {
            let positions = |tables: &[Subject<'a>]| -> HashMap<&str, usize> {
                let in_root = tables.iter().enumerate().filter(|(_, table)| table.root == root);
                in_root.map(|(position, table)| (table.name, position)).collect()
            };
            let (old, new) = (positions(self.old), positions(self.new));
            for rename in outstanding(
                declared,
                str::eq,
                |name| old.contains_key(name),
                |name| new.contains_key(name),
            ) {
                let (old_position, new_position) = (old[&*rename.from], new[&*rename.to]);
                self.partners[new_position] = Some(old_position);
                self.is_paired[old_position] = true;
                self.renamed.insert(new_position);
            }
        }
    }

    /// Pairs those that are left where a key is that of exactly one table on each side.
    ///
    /// A guess among several could compare a table with another's past, and pass a dropped column.
    fn pair_by<Key: Hash + Eq>(&mut self, key: impl Fn(&Subject<'a>) -> Option<Key>) {
        #[derive(Default)]
        struct Holders {
            old: Vec<usize>,
            new: Vec<usize>,
        }
        let mut holders = HashMap::<Key, Holders>::new();
        for (position, table) in self.old.iter().enumerate() {
            if let Some(key) = key(table).filter(|_| !self.is_paired[position]) {
                holders.entry(key).or_default().old.push(position);
            }
        }
        for (position, table) in self.new.iter().enumerate() {
            if let Some(key) = key(table).filter(|_| self.partners[position].is_none()) {
                holders.entry(key).or_default().new.push(position);
            }
        }
        for Holders { old, new } in holders.into_values() {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.partners[*new] = Some(*old);
                self.is_paired[*old] = true;
            }
        }
    }
}

fn compare_pair<'a>(
    old: Subject<'a>,
    new: Subject<'a>,
    is_declared_rename: bool,
    changes: &mut Vec<Change<'a>>,
) {
    let tables = Versions::both(old, new);
    if old.name != new.name {
        changes.push(Change::of_table(
            tables,
            &TABLE_MOVED,
            format!("{} to {}", old.name, new.name),
        ));
    }
    if old.id != new.id {
        let has_key = !old.table.properties().primary_key().is_empty();
        let rule = if has_key { &KEYED_TABLE_RENAMED } else { &TABLE_ID_CHANGED };
        let approved = (is_declared_rename && !has_key).then(|| DECLARED.to_owned());
        changes.push(Change {
            approved,
            ..Change::of_table(tables, rule, format!("{} to {}", old.id, new.id))
        });
    }
    let renames = new.table.renames_since(old.table, new.column_renames);
    options::compare(old, new, changes);
    columns::compare(old, new, &renames, changes);
    encoding::compare(old, new, &renames, changes);
}
