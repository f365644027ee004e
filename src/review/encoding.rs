//! Compares how the rows of two versions of a table are encoded: numbers, wire and CDC.

use std::collections::HashMap;

use super::change::Versions;
use super::rules::{CDC_TURNED_OFF, FIELD_RENUMBERED, NUMBER_REUSED, WIRE_CHANGED};
use super::{Change, Rule, Subject};
use crate::layout::{Cardinality, Field, Format, Layout, Message, Naming, Numbers, covers};
use crate::schema::{Rename, fold_case};

/// How one version of a table is laid out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encoding<'a> {
    pub format: Format,
    /// None if it has no record. Its numbers then go by position, and promise nothing.
    pub numbers: Option<&'a Numbers>,
}

pub(super) fn compare<'a>(
    old: Subject<'a>,
    new: Subject<'a>,
    renames: &[Rename],
    changes: &mut Vec<Change<'a>>,
) {
    let (Some(old_encoding), Some(new_encoding)) = (old.encoding, new.encoding) else { return };
    let tables = Versions::both(old, new);
    if old_encoding.format.cdc && !new_encoding.format.cdc {
        changes.push(Change::of_table(tables, &CDC_TURNED_OFF, "CDC turned off".into()));
    }
    let checks_numbers = old_encoding.numbers.is_some();
    if !checks_numbers && old_encoding.format.wire == new_encoding.format.wire {
        return;
    }
    let lay_out = |subject: Subject<'a>, encoding: Encoding<'_>| {
        Layout::recorded(subject.table, encoding.format, Naming::PLAIN, encoding.numbers)
    };
    let (old_layout, new_layout) = (lay_out(old, old_encoding), lay_out(new, new_encoding));
    Walk { tables, checks_numbers, renames, changes }.messages(
        old_layout.root(),
        new_layout.root(),
        "",
    );
}

struct Walk<'a, 'c> {
    tables: Versions<Subject<'a>>,
    checks_numbers: bool,
    renames: &'c [Rename],
    changes: &'c mut Vec<Change<'a>>,
}

impl<'a> Walk<'a, '_> {
    /// `path` is empty, or ends in a dot.
    fn messages(&mut self, old: &Message<'a>, new: &Message<'a>, path: &str) {
        let renames = if path.is_empty() { self.renames } else { &[] };
        let new_name = |field: &Field<'a>| {
            let rename =
                renames.iter().find(|rename| rename.from.eq_ignore_ascii_case(&field.column.name));
            fold_case(rename.map_or(&field.column.name, |rename| &rename.to)).into_owned()
        };
        let old_by_column: HashMap<_, _> =
            old.fields.iter().map(|field| (new_name(field), field)).collect();
        let old_by_number: HashMap<_, _> =
            old.fields.iter().map(|field| (field.number, field)).collect();
        let changes_before = self.changes.len();

        for field in &new.fields {
            let number = field.number;
            // With another type or mode it must take a new number, and the review of columns says so.
            let namesake = old_by_column.get(&*fold_case(&field.column.name));
            let predecessor = namesake.filter(|old| has_same_meaning(old, field));
            match predecessor {
                Some(old) if wire_type(old) != wire_type(field) => {
                    let detail = format!("{} to {}", wire_type(old), wire_type(field));
                    self.note(&WIRE_CHANGED, path, field, detail);
                }
                Some(old) if self.checks_numbers && old.number != number => {
                    let detail = format!("field number {} to {number}", old.number);
                    self.note(&FIELD_RENUMBERED, path, field, detail);
                }
                Some(old) => {
                    if let (Some(old_record), Some(record)) = (old.record(), field.record()) {
                        self.messages(old_record, record, &format!("{path}{}.", field.column.name));
                    }
                    continue;
                }
                None => {}
            }
            let earlier_use = match old_by_number.get(&number) {
                Some(old) => format!("`{}` {}", old.column.name, old.column.kind.name()),
                None if covers(&old.reserved, &(number..=number)) => "reserved".to_owned(),
                None => continue,
            };
            if self.checks_numbers {
                let detail = format!("field number {number} was {earlier_use}");
                self.note(&NUMBER_REUSED, path, field, detail);
            }
        }
        // Where numbers are reused already, those that merely could be add nothing.
        if self.checks_numbers && self.changes.len() == changes_before {
            self.check_reservations(old, new, path);
        }
    }

    /// A number that is neither used nor reserved any more would be handed out again.
    fn check_reservations(&mut self, old: &Message<'a>, new: &Message<'a>, path: &str) {
        let in_use: HashMap<_, _> = new.fields.iter().map(|field| (field.number, ())).collect();
        let dropped = old
            .fields
            .iter()
            .map(|field| field.number)
            .filter(|number| !in_use.contains_key(number));
        let mut retired = dropped.map(|number| number..=number).chain(old.reserved.iter().cloned());
        if let Some(freed) = retired.find(|range| !covers(&new.reserved, range)) {
            let detail = format!("field number {} is not reserved", freed.start());
            let column = path.strip_suffix('.').map(str::to_owned);
            self.changes
                .push(Change { column, ..Change::of_table(self.tables, &NUMBER_REUSED, detail) });
        }
    }

    fn note(&mut self, rule: &'static Rule, path: &str, field: &Field<'a>, detail: String) {
        self.changes.push(Change {
            column: Some(format!("{path}{}", field.column.name)),
            anchor: Some(field.column),
            ..Change::of_table(self.tables, rule, detail)
        });
    }
}

fn has_same_meaning(old: &Field<'_>, new: &Field<'_>) -> bool {
    let is_repeated = |field: &Field<'_>| field.cardinality == Cardinality::Repeated;
    old.column.kind.name() == new.column.kind.name() && is_repeated(old) == is_repeated(new)
}

/// The protobuf type of its values. For a `RANGE` that is the type of its bounds.
fn wire_type<'f>(field: &'f Field<'_>) -> &'f str {
    match (field.record(), &field.message) {
        (Some(_), _) => "message",
        (None, Some(range)) => range.fields[0].proto_type_name(),
        (None, None) => field.proto_type_name(),
    }
}
