//! Pairs the tables of two sides, and compares what is not a column.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::change::Versions;
use super::rules::*;
use super::{Change, Subject, columns, encoding};
use crate::schema::Properties;

type InWords = fn(&Properties) -> String;

pub(super) fn compare<'a>(old: &[Subject<'a>], new: &[Subject<'a>]) -> Vec<Change<'a>> {
    let pairing = TablePairing::new(old, new);
    let mut changes = Vec::new();
    for (partner, &subject) in pairing.partners.iter().zip(new) {
        let added = Versions { old: None, new: Some(subject) };
        match *partner {
            Some(position) => compare_pair(old[position], subject, &mut changes),
            None => changes.push(Change::of_table(added, &TABLE_ADDED, "added".into())),
        }
    }
    for (&subject, _) in old.iter().zip(pairing.is_paired).filter(|(_, is_paired)| !is_paired) {
        let removed = Versions { old: Some(subject), new: None };
        changes.push(Change::of_table(removed, &TABLE_REMOVED, "removed".into()));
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
}

impl<'s, 'a> TablePairing<'s, 'a> {
    /// Tables pair by name. One that has moved pairs by its id, and as much of its path as it takes.
    fn new(old: &'s [Subject<'a>], new: &'s [Subject<'a>]) -> Self {
        let mut pairing =
            Self { old, new, partners: vec![None; new.len()], is_paired: vec![false; old.len()] };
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

fn compare_pair<'a>(old: Subject<'a>, new: Subject<'a>, changes: &mut Vec<Change<'a>>) {
    let mut note =
        |rule, detail| changes.push(Change::of_table(Versions::both(old, new), rule, detail));
    if old.name != new.name {
        note(&TABLE_MOVED, format!("{} to {}", old.name, new.name));
    }
    if old.id != new.id {
        note(&TABLE_ID_CHANGED, format!("{} to {}", old.id, new.id));
    }

    let (old_settings, new_settings) = (old.table.properties(), new.table.properties());
    let settings: [(_, InWords); 4] = [
        (&PARTITIONING_CHANGED, Properties::partitioning_in_words),
        (&PARTITION_OPTIONS_CHANGED, partition_options),
        (&CLUSTERING_CHANGED, |properties| properties.cluster_columns().join(", ")),
        (&KEYS_CHANGED, keys),
    ];
    for (rule, in_words) in settings {
        let (before, after) = (in_words(old_settings), in_words(new_settings));
        // A file that only lists columns says nothing about the table's settings.
        let is_stated = new_settings.is_resource || !after.is_empty();
        if is_stated && !before.eq_ignore_ascii_case(&after) {
            let or_none = |words: String| if words.is_empty() { "none".to_owned() } else { words };
            note(rule, format!("{} to {}", or_none(before), or_none(after)));
        }
    }
    let states_description = new_settings.is_resource || new_settings.description.is_some();
    if states_description && old_settings.description != new_settings.description {
        note(&TABLE_DESCRIPTION_CHANGED, "description".into());
    }
    columns::compare(old, new, changes);
    encoding::compare(old, new, changes);
}

fn partition_options(properties: &Properties) -> String {
    let options = properties.time_partitioning.iter().flat_map(|by| &by.other_keys);
    // The service has this one both here and on the table.
    let options: BTreeMap<_, _> =
        options.chain(properties.other_keys.get_key_value(Properties::FILTER_KEY)).collect();
    let set = options.into_iter().filter(|(_, value)| !value.is_null() && **value != false);
    set.map(|(key, value)| format!("{key} {}", value.to_string().trim_matches('"')))
        .collect::<Vec<_>>()
        .join(", ")
}

fn keys(properties: &Properties) -> String {
    let primary = Some(properties.primary_key()).filter(|key| !key.is_empty());
    let primary = primary.map(|key| format!("primary key ({})", key.join(", ")));
    let foreign = properties.foreign_keys().iter().map(|key| {
        let pairs = key.column_references.iter();
        let (referencing, referenced): (Vec<_>, Vec<_>) =
            pairs.map(|pair| (&*pair.referencing_column, &*pair.referenced_column)).unzip();
        let table = &key.referenced_table.table_id;
        format!("foreign key ({}) on {table} ({})", referencing.join(", "), referenced.join(", "))
    });
    primary.into_iter().chain(foreign).collect::<Vec<_>>().join(", ")
}
