//! The type that `SET DATA TYPE` is given.

use crate::review::Apply;
use crate::review::columns::type_rule;
use crate::schema::sql::print::{as_array_if_repeated, collate, quoted_name};
use crate::schema::{Column, Mode, Pairing, Type};

/// The old type with those widenings that DDL can make, since a `STRUCT` is restated whole.
pub(super) fn widened(old: &Column, new: Option<&Column>, in_array: bool) -> String {
    let element = match (&old.kind, new) {
        (Type::Record(fields), _) => {
            let new_fields = new.map_or(&[][..], |column| column.kind.columns());
            let pairing = Pairing::new(fields, new_fields);
            let fields = pairing.pairs().map(|pair| {
                let kind =
                    widened(pair.column, pair.partner, in_array || old.mode == Mode::Repeated);
                format!("{} {kind}", quoted_name(&pair.column.name))
            });
            format!("STRUCT<{}>", fields.collect::<Vec<_>>().join(", "))
        }
        (_, Some(new))
            if type_rule(old, new, in_array).is_some_and(|rule| rule.apply == Apply::Ddl) =>
        {
            new.kind.to_string()
        }
        (kept, _) => kept.to_string(),
    };
    // Whether a collation would be kept without being restated is not documented.
    as_array_if_repeated(old, element + &collate(old))
}

/// A type has no place for access rules, and restating it without them could expose the column.
pub(super) fn can_be_restated(column: &Column) -> bool {
    let has_access_rules = column.policy_tags.iter().any(|tags| !tags.is_empty())
        || column.other_keys.keys().any(|key| key.starts_with("data"));
    !has_access_rules
        && column.generated.is_none()
        && column.kind.columns().iter().all(can_be_restated)
}
