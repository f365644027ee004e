//! Walks two lists of columns, and picks the rule for each difference.

use std::collections::HashMap;

use super::change::Versions;
use super::column_settings as settings;
use super::rules::*;
use super::tables::DECLARED;
use super::widened::can_be_restated;
use super::{Apply, Change, Rule, Subject, likeness};
use crate::layout::names;
use crate::schema::{Column, Mode, Pairing, Rename, Type};

pub(super) fn compare<'a>(
    old: Subject<'a>,
    new: Subject<'a>,
    renames: &[Rename],
    changes: &mut Vec<Change<'a>>,
) {
    let scope = Scope { path: "", parent: None, top: Versions::NONE, in_array: false };
    let first = changes.len();
    Walk { tables: Versions::both(old, new), renames, changes }.lists(
        old.table.columns(),
        new.table.columns(),
        scope,
    );

    // Renames come first and in their declared order, since one may free a name for the next.
    let declared_order = |change: &Change<'_>| {
        let new_name = change.column.as_deref().filter(|_| *change.rule == COLUMN_RENAMED);
        let position = new_name.and_then(|name| {
            renames.iter().position(|rename| rename.to.eq_ignore_ascii_case(name))
        });
        position.unwrap_or(usize::MAX)
    };
    if !renames.is_empty() {
        changes[first..].sort_by_key(declared_order);
    }
}

struct Walk<'a, 'c> {
    tables: Versions<Subject<'a>>,
    /// Those of top-level columns that are still to be made.
    renames: &'c [Rename],
    changes: &'c mut Vec<Change<'a>>,
}

/// The record whose columns are being compared.
#[derive(Clone, Copy)]
struct Scope<'a, 'p> {
    /// Empty, or ending in a dot.
    path: &'p str,
    parent: Option<&'a Column>,
    top: Versions<&'a Column>,
    in_array: bool,
}

impl<'a> Walk<'a, '_> {
    fn note(
        &mut self,
        scope: Scope<'a, '_>,
        columns: Versions<&'a Column>,
        rule: &'static Rule,
        detail: String,
    ) -> &mut Change<'a> {
        let path = format!("{}{}", scope.path, columns.latest().map_or("", |column| &column.name));
        let index = self.changes.len();
        self.changes.push(Change {
            column: Some(path.trim_end_matches('.').to_owned()).filter(|path| !path.is_empty()),
            columns,
            top: scope.top,
            anchor: columns.new.or(scope.parent),
            ..Change::of_table(self.tables, rule, detail)
        });
        &mut self.changes[index]
    }

    fn is_key(&self, column: &Column) -> bool {
        self.tables.old.is_some_and(|old| old.table.properties().depends_on(&column.name))
    }

    fn is_in_primary_key(&self, column: &Column, scope: Scope<'_, '_>) -> bool {
        let mut keys = self
            .tables
            .old
            .iter()
            .chain(&self.tables.new)
            .flat_map(|side| side.table.properties().primary_key());
        scope.parent.is_none() && keys.any(|name| name.eq_ignore_ascii_case(&column.name))
    }

    fn lists(&mut self, old: &'a [Column], new: &'a [Column], scope: Scope<'a, '_>) {
        if old == new {
            return;
        }
        let declared = if scope.parent.is_none() { self.renames } else { &[] };
        let pairing = Pairing::with_renames(new, old, declared);
        if pairing.is_reordered() {
            self.note(scope, Versions::NONE, &COLUMNS_REORDERED, "order".into());
        }

        let (old_identifiers, new_identifiers) = (identifiers(old), identifiers(new));
        let has_new_identifier = pairing.pairs().zip(&new_identifiers).map(|(pair, identifier)| {
            pair.partner_position.is_some_and(|position| old_identifiers[position] != *identifier)
        });
        let has_new_identifier: Vec<_> = has_new_identifier.collect();
        // A new `user_id` takes its Rust name away from an old `userId`.
        let displaces = has_new_identifier.contains(&true);
        let renames = likely_renames(&pairing);

        for (pair, is_renamed_in_rust) in pairing.pairs().zip(has_new_identifier) {
            let column = pair.column;
            if let Some(old_column) = pair.partner {
                self.pair(old_column, column, scope, is_renamed_in_rust);
                continue;
            }
            let rule = match column.mode {
                Mode::Required => &REQUIRED_COLUMN_ADDED,
                _ if column.default.is_some() && self.is_in_primary_key(column, scope) => {
                    &KEY_DEFAULT_SET
                }
                _ if column.default.is_some() => &COLUMN_ADDED_WITH_DEFAULT,
                _ => &COLUMN_ADDED,
            };
            let change = self.note(
                scope,
                Versions { old: None, new: Some(column) },
                rule,
                summary("added", column),
            );
            change.rust_compiles = !column.is_mandatory() && !displaces;
            change.rename = renames.get(column.name.as_str()).copied();
        }
        for column in pairing.only_in_second() {
            let rule = match scope.parent {
                Some(_) => &NESTED_FIELD_DROPPED,
                None if self.is_key(column) => &KEY_COLUMN_DROPPED,
                None => &COLUMN_DROPPED,
            };
            let change = self.note(
                scope,
                Versions { old: Some(column), new: None },
                rule,
                summary("dropped", column),
            );
            change.rename = renames.get(column.name.as_str()).copied();
        }
    }

    fn pair(
        &mut self,
        old: &'a Column,
        new: &'a Column,
        scope: Scope<'a, '_>,
        is_renamed_in_rust: bool,
    ) {
        let (columns, is_nested) = (Versions::both(old, new), scope.parent.is_some());
        let keeps_option = old.is_mandatory() == new.is_mandatory();
        let is_key = !is_nested && self.is_key(old);
        let note = |walk: &mut Self, rule: &'static Rule, detail: String, compiles_if: bool| {
            walk.note(scope, columns, rule, detail).rust_compiles =
                rule.rust_compiles.unwrap_or(compiles_if);
        };

        let names = format_args!("{} to {}", old.name, new.name);
        if !old.name.eq_ignore_ascii_case(&new.name) {
            let change = self.note(
                scope,
                columns,
                if is_key { &KEY_COLUMN_DROPPED } else { &COLUMN_RENAMED },
                names.to_string(),
            );
            change.approved = (!is_key).then(|| DECLARED.to_owned());
        } else if old.name != new.name {
            note(self, &NAME_CASE_CHANGED, names.to_string(), !is_renamed_in_rust);
        }
        if let Some(rule) = type_rule(old, new, scope.in_array) {
            let rule = match scope.top.old {
                _ if rule.apply != Apply::Ddl => rule,
                Some(top) if has_required_field(top) || !can_be_restated(top) => &WIDENED_IN_STRUCT,
                None if is_key => &TYPE_CHANGED,
                _ => rule,
            };
            note(
                self,
                rule,
                format!("{} to {}", old.kind, new.kind),
                old.kind.name() == new.kind.name(),
            );
        }
        if let Some(rule) = mode_rule(old.mode, new.mode, is_nested) {
            note(self, rule, format!("{} to {}", old.mode.name(), new.mode.name()), keeps_option);
        }
        for setting in
            settings::differences(old, new, is_nested, self.is_in_primary_key(new, scope))
        {
            let compiles_if = keeps_option && old.is_writable() == new.is_writable();
            note(self, setting.rule, setting.detail, compiles_if);
            let change = self.changes.pop().map(|change| change.left_out_if(setting.is_left_out));
            self.changes.extend(change);
        }
        if let (Type::Record(old_fields), Type::Record(new_fields)) = (&old.kind, &new.kind) {
            let inner = Scope {
                path: &format!("{}{}.", scope.path, new.name),
                parent: Some(new),
                top: if is_nested { scope.top } else { columns },
                in_array: scope.in_array || old.mode == Mode::Repeated,
            };
            self.lists(old_fields, new_fields, inner);
        }
    }
}

fn has_required_field(column: &Column) -> bool {
    column
        .kind
        .columns()
        .iter()
        .any(|field| field.mode == Mode::Required || has_required_field(field))
}

/// What each column is called in generated code.
fn identifiers(columns: &[Column]) -> Vec<String> {
    let column_names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    names::snake_identifiers(&column_names, &[])
}

fn summary(verb: &str, column: &Column) -> String {
    format!("{verb} {} {}", column.mode.name(), column.kind)
}

/// The other half of each rename that is likely. The map leads both ways.
fn likely_renames<'a>(new_with_old: &Pairing<'a>) -> HashMap<&'a str, &'a str> {
    let dropped: Vec<_> = new_with_old.only_in_second().collect();
    let added: Vec<_> = new_with_old.only_in_first().collect();
    let pairs = likeness::columns(&dropped, &added).into_iter();
    pairs.flat_map(|(old, new)| [(&*old.name, &*new.name), (&*new.name, &*old.name)]).collect()
}

fn mode_rule(old: Mode, new: Mode, is_nested: bool) -> Option<&'static Rule> {
    match (old, new) {
        _ if old == new => None,
        (Mode::Required, Mode::Nullable) => {
            Some(if is_nested { &NESTED_MODE_RELAXED } else { &MODE_RELAXED })
        }
        (Mode::Nullable, Mode::Required) => Some(&MODE_TIGHTENED),
        _ => Some(&MODE_REPEATED_CHANGED),
    }
}

/// How large a value of some type may be.
struct Capacity {
    /// Characters, bytes, or digits before the point.
    length: u64,
    /// Digits after the point.
    scale: u64,
}

fn capacity(kind: &Type) -> Capacity {
    let (length, scale) = match (kind, kind.precision()) {
        (_, Some(declared)) => ((declared.digits - declared.scale).into(), declared.scale.into()),
        (Type::Int64, _) => (19, 0),
        (Type::Numeric(_), _) => (29, 9),
        (Type::BigNumeric(_), _) => (39, 38),
        (Type::Float64, _) => (u64::MAX, u64::MAX),
        _ => (kind.max_length().unwrap_or(u64::MAX), 0),
    };
    Capacity { length, scale }
}

pub(super) fn type_rule(old: &Column, new: &Column, in_array: bool) -> Option<&'static Rule> {
    use Type::{BigNumeric, Float64, Foreign, Int64, Numeric, Record};
    let (before, after) = (capacity(&old.kind), capacity(&new.kind));
    let holds_all = after.length >= before.length && after.scale >= before.scale;
    let rule = match (&old.kind, &new.kind) {
        (Record(_), Record(_)) => return None,
        _ if old.kind == new.kind => return None,
        (Foreign(_), _) => &TYPE_CHANGED,
        _ if old.kind.name() == new.kind.name() => match holds_all {
            true if in_array => &WIDENED_IN_ARRAY,
            true => &LIMIT_LOOSENED,
            false => &LIMIT_TIGHTENED,
        },
        (Int64 | Numeric(_), Numeric(_) | BigNumeric(_) | Float64) if holds_all => {
            if in_array || old.mode == Mode::Repeated { &WIDENED_IN_ARRAY } else { &TYPE_WIDENED }
        }
        _ => &TYPE_CHANGED,
    };
    Some(rule)
}
