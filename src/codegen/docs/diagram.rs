//! The tables that have keys, as a Mermaid diagram.

use std::collections::BTreeMap;

use minijinja::Value;

use super::Dictionary;
use crate::codegen::template::{list, view};
use crate::layout::names;
use crate::schema::Mode;

pub(super) struct Diagram {
    pub entities: Value,
    pub lines: Value,
}

/// A box of the diagram.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Entity {
    Table(usize),
    /// A table that a key refers to, and that has no page.
    Outside(String),
}

/// A column that is part of a key.
struct KeyColumn<'a> {
    name: &'a str,
    type_name: &'a str,
    /// `PK`, `FK` or both.
    roles: Vec<&'static str>,
}

pub(super) fn of(dictionary: &Dictionary<'_>) -> Diagram {
    let mut keys = BTreeMap::<Entity, Vec<KeyColumn<'_>>>::new();
    let mut add_key = |table: usize, name: &str, role| {
        let Some(column) = dictionary.entries[table].table().column(name) else { return };
        let columns = keys.entry(Entity::Table(table)).or_default();
        match columns.iter_mut().find(|known| known.name == column.name) {
            Some(known) if known.roles.contains(&role) => {}
            Some(known) => known.roles.push(role),
            None => columns.push(KeyColumn {
                name: &column.name,
                type_name: column.kind.name(),
                roles: vec![role],
            }),
        }
    };
    for (table, entry) in dictionary.entries.iter().enumerate() {
        entry.table().properties().primary_key().iter().for_each(|name| add_key(table, name, "PK"));
    }
    for relation in &dictionary.relations {
        relation
            .referencing_columns()
            .into_iter()
            .for_each(|name| add_key(relation.from, name, "FK"));
    }
    let ends: Vec<_> = dictionary
        .relations
        .iter()
        .map(|relation| {
            let target =
                relation.to.map_or_else(|| Entity::Outside(relation.target_name()), Entity::Table);
            [Entity::Table(relation.from), target]
        })
        .collect();
    for entity in ends.iter().flatten() {
        keys.entry(entity.clone()).or_default();
    }

    let ids: BTreeMap<_, _> = keys.keys().zip((1..).map(|number| format!("t{number}"))).collect();
    let entities = keys.iter().map(|(entity, columns)| {
        let name = match entity {
            Entity::Table(table) => dictionary.entries[*table].name(),
            Entity::Outside(name) => name,
        };
        view! { id: &ids[entity], label: label(name), keys: list(columns.iter().map(attribute)) }
    });
    let lines = dictionary.relations.iter().zip(&ends).map(|(relation, [from, to])| {
        let table = dictionary.entries[relation.from].table();
        let columns = relation.referencing_columns();
        let is_required =
            |name: &&str| table.column(name).is_some_and(|column| column.mode == Mode::Required);
        view! {
            from: &ids[from],
            ends: if columns.iter().all(is_required) { "}o--||" } else { "}o--o|" },
            to: &ids[to],
            label: label(&columns.join(", ")),
        }
    });
    Diagram { entities: list(entities), lines: list(lines) }
}

/// Mermaid takes only an identifier for a column. A name that is none follows as a comment.
fn attribute(column: &KeyColumn<'_>) -> String {
    let KeyColumn { name, type_name, roles } = column;
    let type_name = type_name.split(['<', '(']).next().unwrap_or_default();
    let is_role = ["pk", "fk", "uk"].iter().any(|role| role.eq_ignore_ascii_case(name));
    let roles = roles.join(", ");
    if crate::schema::is_classic_name(name) && !is_role {
        return format!("{type_name} {name} {roles}");
    }
    format!("{type_name} _{} {roles} \"{}\"", names::snake(name), label(name))
}

/// Mermaid shows `#NUMBER;` as that character, and reads no markup in it.
fn label(text: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_alphanumeric() || " _-/.,".contains(character) => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    text.chars().map(escape).collect()
}
