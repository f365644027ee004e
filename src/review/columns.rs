//! Walks two lists of columns, and picks the rule for each difference.

use std::collections::{HashMap, VecDeque};

use super::change::Versions;
use super::rules::*;
use super::{Change, Rule, Subject};
use crate::layout::names;
use crate::schema::{Column, Mode, Pairing, Type};

pub(super) fn compare<'a>(old: Subject<'a>, new: Subject<'a>, changes: &mut Vec<Change<'a>>) {
    let scope = Scope { path: "", parent: None, top: Versions::NONE, in_array: false };
    Walk { tables: Versions::both(old, new), changes }.lists(
        old.table.columns(),
        new.table.columns(),
        scope,
    );
}

struct Walk<'a, 'c> {
    tables: Versions<Subject<'a>>,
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

    fn lists(&mut self, old: &'a [Column], new: &'a [Column], scope: Scope<'a, '_>) {
        if old == new {
            return;
        }
        let pairing = Pairing::new(new, old);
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
        let mut note = |rule: &'static Rule, detail: String, compiles_if: bool| {
            self.note(scope, columns, rule, detail).rust_compiles =
                rule.rust_compiles.unwrap_or(compiles_if);
        };
        let from_to = |before: Option<&str>, after: Option<&str>| {
            format!("{} to {}", before.unwrap_or("none"), after.unwrap_or("none"))
        };

        if old.name != new.name {
            note(&NAME_CASE_CHANGED, format!("{} to {}", old.name, new.name), !is_renamed_in_rust);
        }
        if let Some(rule) = type_rule(old, new, scope.in_array) {
            let rule = if is_key && *rule == TYPE_WIDENED { &TYPE_CHANGED } else { rule };
            note(rule, format!("{} to {}", old.kind, new.kind), old.kind.name() == new.kind.name());
        }
        if let Some(rule) = mode_rule(old.mode, new.mode, is_nested) {
            note(rule, format!("{} to {}", old.mode.name(), new.mode.name()), keeps_option);
        }
        if old.default != new.default {
            let rule = if new.default.is_some() { &DEFAULT_SET } else { &DEFAULT_REMOVED };
            note(rule, from_to(old.default.as_deref(), new.default.as_deref()), keeps_option);
        }
        let rounding = |column: &Column| column.rounding.unwrap_or_default().name();
        if rounding(old) != rounding(new) && old.kind.name() == new.kind.name() {
            let rule = if is_nested { &NESTED_ROUNDING_CHANGED } else { &ROUNDING_CHANGED };
            note(rule, format!("{} to {}", rounding(old), rounding(new)), true);
        }
        let collation =
            |column: &'a Column| column.collation.as_deref().filter(|name| !name.is_empty());
        if collation(old) != collation(new) {
            note(&COLLATION_CHANGED, from_to(collation(old), collation(new)), true);
        }
        let generation = |column: &'a Column| {
            column.generated.as_ref().map(|how| (how.is_always(), &how.other_keys))
        };
        if generation(old) != generation(new) {
            let stays_in_rows = old.is_writable() == new.is_writable();
            note(&GENERATION_CHANGED, "generatedColumn".into(), stays_in_rows);
        }
        if old.description != new.description {
            note(&DESCRIPTION_CHANGED, "description".into(), true);
        }
        let differ_in = |key: &str| old.other_keys.get(key) != new.other_keys.get(key);
        let policy_tag =
            |column: &'a Column| column.policy_tags.as_ref()?.first().map(String::as_str);
        if policy_tag(old) != policy_tag(new) {
            note(&POLICY_TAGS_CHANGED, from_to(policy_tag(old), policy_tag(new)), true);
        } else if differ_in("dataGovernanceTagsInfo") {
            note(&POLICY_TAGS_CHANGED, "dataGovernanceTagsInfo".into(), true);
        }
        if differ_in("dataPolicies") || differ_in("dataPolicyList") {
            note(&DATA_POLICIES_CHANGED, "data policies".into(), true);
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

/// What each column is called in generated code.
fn identifiers(columns: &[Column]) -> Vec<String> {
    let column_names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    names::snake_identifiers(&column_names, &[])
}

fn summary(verb: &str, column: &Column) -> String {
    format!("{verb} {} {}", column.mode.name(), column.kind)
}

/// Pairs each added column with a dropped one of its type, in order. The map leads both ways.
fn likely_renames<'a>(new_with_old: &Pairing<'a>) -> HashMap<&'a str, &'a str> {
    let shape = |column: &Column| (column.kind.name(), column.mode == Mode::Repeated);
    let mut dropped_by_shape = HashMap::<_, VecDeque<_>>::new();
    for dropped in new_with_old.only_in_second() {
        dropped_by_shape.entry(shape(dropped)).or_default().push_back(dropped);
    }
    let mut renames = HashMap::new();
    for added in new_with_old.only_in_first() {
        if let Some(dropped) = dropped_by_shape.get_mut(&shape(added)).and_then(VecDeque::pop_front)
        {
            renames.insert(dropped.name.as_str(), added.name.as_str());
            renames.insert(added.name.as_str(), dropped.name.as_str());
        }
    }
    renames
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
