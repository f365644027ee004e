//! Walks two lists of columns, and picks the rule for each difference.

use std::collections::{HashMap, VecDeque};

use super::change::Versions;
use super::rules::*;
use super::{Change, Rule, Subject};
use crate::layout::names;
use crate::schema::{Column, Mode, Type, fold_case};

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
        self.tables.old.is_some_and(|own| own.table.properties().depends_on(&column.name))
    }

    fn lists(&mut self, old: &'a [Column], new: &'a [Column], scope: Scope<'a, '_>) {
        if old == new {
            return;
        }
        let mut unpaired: HashMap<_, _> =
            old.iter().enumerate().map(|(index, own)| (fold_case(&own.name), index)).collect();
        let partners: Vec<_> =
            new.iter().map(|own| unpaired.remove(&fold_case(&own.name))).collect();
        let mut dropped: Vec<_> = unpaired.into_values().collect();
        dropped.sort_unstable();
        if !partners.iter().flatten().is_sorted() {
            self.note(scope, Versions::NONE, &COLUMNS_REORDERED, "order".into());
        }

        let [old_fields, new_fields] = [old, new].map(|side| {
            names::snake_identifiers(
                &side.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(),
                &[],
            )
        });
        let is_renamed = |(index, partner): (usize, &Option<usize>)| {
            partner.is_some_and(|was| old_fields[was] != new_fields[index])
        };
        // A new `user_id` takes its Rust name away from an old `userId`.
        let displaces = partners.iter().enumerate().any(is_renamed);
        let renames = likely_renames(old, &dropped, new, &partners);

        for (index, (column, partner)) in new.iter().zip(&partners).enumerate() {
            if let Some(was) = partner {
                self.pair(&old[*was], column, scope, is_renamed((index, partner)));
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
        for column in dropped.into_iter().map(|index| &old[index]) {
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
        let from_to = |was: Option<&str>, is: Option<&str>| {
            format!("{} to {}", was.unwrap_or("none"), is.unwrap_or("none"))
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
        let [was, is] = [old, new].map(|own| own.rounding.unwrap_or_default().name());
        if was != is && old.kind.name() == new.kind.name() {
            note(
                if is_nested { &NESTED_ROUNDING_CHANGED } else { &ROUNDING_CHANGED },
                format!("{was} to {is}"),
                true,
            );
        }
        let [was, is] =
            [old, new].map(|own| own.collation.as_deref().filter(|name| !name.is_empty()));
        if was != is {
            note(&COLLATION_CHANGED, from_to(was, is), true);
        }
        let [was, is] = [old, new]
            .map(|own| own.generated.as_ref().map(|how| (how.is_always(), &how.other_keys)));
        if was != is {
            note(
                &GENERATION_CHANGED,
                "generatedColumn".into(),
                old.is_writable() == new.is_writable(),
            );
        }
        if old.description != new.description {
            note(&DESCRIPTION_CHANGED, "description".into(), true);
        }
        let differ_in = |key: &str| old.other_keys.get(key) != new.other_keys.get(key);
        let [was, is] =
            [old, new].map(|own| own.policy_tags.iter().flatten().next().map(String::as_str));
        if was != is || differ_in("dataGovernanceTagsInfo") {
            note(
                &POLICY_TAGS_CHANGED,
                if was == is { "dataGovernanceTagsInfo".into() } else { from_to(was, is) },
                true,
            );
        }
        if differ_in("dataPolicies") || differ_in("dataPolicyList") {
            note(&DATA_POLICIES_CHANGED, "data policies".into(), true);
        }
        if let (Type::Record(was), Type::Record(is)) = (&old.kind, &new.kind) {
            let path = &format!("{}{}.", scope.path, new.name);
            let top = if is_nested { scope.top } else { columns };
            self.lists(
                was,
                is,
                Scope {
                    path,
                    parent: Some(new),
                    top,
                    in_array: scope.in_array || old.mode == Mode::Repeated,
                },
            );
        }
    }
}

fn summary(verb: &str, column: &Column) -> String {
    format!("{verb} {} {}", column.mode.name(), column.kind)
}

/// Pairs each added column with a dropped one of its type, in order. The map leads both ways.
fn likely_renames<'a>(
    old: &'a [Column],
    dropped: &[usize],
    new: &'a [Column],
    partners: &[Option<usize>],
) -> HashMap<&'a str, &'a str> {
    let shape = |column: &Column| (column.kind.name(), column.mode == Mode::Repeated);
    let mut waiting = HashMap::<_, VecDeque<_>>::new();
    dropped.iter().for_each(|&index| {
        waiting.entry(shape(&old[index])).or_default().push_back(old[index].name.as_str())
    });
    let added = new.iter().zip(partners).filter(|(_, partner)| partner.is_none());
    let pairs = added.filter_map(|(column, _)| {
        Some((waiting.get_mut(&shape(column))?.pop_front()?, column.name.as_str()))
    });
    pairs.flat_map(|(was, is)| [(was, is), (is, was)]).collect()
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

/// How large a value may be: a length, or the digits before and after the point.
fn room(kind: &Type) -> (u64, u64) {
    match (kind, kind.precision()) {
        (_, Some(own)) => ((own.digits - own.scale).into(), own.scale.into()),
        (Type::Int64, _) => (19, 0),
        (Type::Numeric(_), _) => (29, 9),
        (Type::BigNumeric(_), _) => (39, 38),
        (Type::Float64, _) => (u64::MAX, u64::MAX),
        _ => (kind.max_length().unwrap_or(u64::MAX), 0),
    }
}

pub(super) fn type_rule(old: &Column, new: &Column, in_array: bool) -> Option<&'static Rule> {
    use Type::{BigNumeric, Float64, Foreign, Int64, Numeric, Record};
    let (was, is) = (room(&old.kind), room(&new.kind));
    let holds_all = is.0 >= was.0 && is.1 >= was.1;
    let rule = match (&old.kind, &new.kind) {
        (Record(_), Record(_)) => return None,
        (was, is) if was == is => return None,
        (Foreign(_), _) => &TYPE_CHANGED,
        (was, is) if was.name() == is.name() => match holds_all {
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
