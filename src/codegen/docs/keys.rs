//! Finds the table that each foreign key refers to.

use std::collections::HashMap;

use crate::project::Entry;
use crate::schema::ForeignKey;

/// A foreign key. Tables are given by their place among the entries.
pub(super) struct Relation<'a> {
    pub key: &'a ForeignKey,
    pub from: usize,
    /// None if the table is not among them, or could be several.
    pub to: Option<usize>,
}

impl Relation<'_> {
    pub fn referencing_columns(&self) -> Vec<&str> {
        self.key.column_references.iter().map(|pair| &*pair.referencing_column).collect()
    }

    pub fn referenced_columns(&self) -> Vec<&str> {
        self.key.column_references.iter().map(|pair| &*pair.referenced_column).collect()
    }

    /// The name of the table that it refers to, as far as the key states it.
    pub fn target_name(&self) -> String {
        let target = &self.key.referenced_table;
        let parts = target.project_id.iter().chain(&target.dataset_id).chain([&target.table_id]);
        parts.map(String::as_str).collect::<Vec<_>>().join(".")
    }
}

pub(super) fn relations(entries: &[Entry]) -> Vec<Relation<'_>> {
    let mut by_id = HashMap::<_, Vec<_>>::new();
    for (table, entry) in entries.iter().enumerate() {
        by_id.entry(entry.id()).or_default().push(table);
    }
    let folder =
        |table: usize| entries[table].name().rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut relations = Vec::new();
    for (from, entry) in entries.iter().enumerate() {
        for key in entry.table().properties().foreign_keys() {
            let target = &key.referenced_table;
            let namesakes = by_id.get(target.table_id.as_str()).map_or(&[][..], Vec::as_slice);
            // Folders usually stand for datasets.
            let is_meant = |table: &&usize| match &target.dataset_id {
                Some(dataset) => folder(**table).rsplit('/').next() == Some(dataset),
                None => folder(**table) == folder(from),
            };
            let only = namesakes.first().filter(|_| namesakes.len() == 1);
            relations.push(Relation {
                key,
                from,
                to: namesakes.iter().find(is_meant).or(only).copied(),
            });
        }
    }
    relations
}

/// For each table, the relations that lead from it or to it.
pub(super) fn by_table<'r, 'a>(
    relations: &'r [Relation<'a>],
    table_count: usize,
) -> Vec<Vec<&'r Relation<'a>>> {
    let mut by_table = vec![Vec::new(); table_count];
    for relation in relations {
        by_table[relation.from].push(relation);
        if let Some(to) = relation.to.filter(|to| *to != relation.from) {
            by_table[to].push(relation);
        }
    }
    by_table
}
