//! Names, strings, types and column definitions in GoogleSQL.

use crate::diagnostic::printable;
use crate::review::Apply;
use crate::review::columns::type_rule;
use crate::schema::{Column, Mode, Pairing, Type};

fn quoted(text: &str, quote: char) -> String {
    let escape = |c: char| match c.to_string() {
        _ if c == quote || c == '\\' => format!("\\{c}"),
        _ if c == '\n' => "\\n".to_owned(),
        hidden if printable(&hidden) != hidden => format!("\\U{:08x}", u32::from(c)),
        plain => plain,
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

pub(super) fn name(text: &str) -> String {
    quoted(text, '`')
}

pub(super) fn names(texts: &[String]) -> String {
    texts.iter().map(|text| name(text)).collect::<Vec<_>>().join(", ")
}

pub(super) fn string(text: &str) -> String {
    quoted(text, '"')
}

fn collate(column: &Column) -> String {
    let collation = column.collation.as_deref().filter(|name| !name.is_empty());
    collation.map(|name| format!(" COLLATE {}", quoted(name, '\''))).unwrap_or_default()
}

fn as_array_if_repeated(column: &Column, element: String) -> String {
    if column.mode == Mode::Repeated { format!("ARRAY<{element}>") } else { element }
}

/// A column as `CREATE TABLE` and `ADD COLUMN` take it.
pub(super) fn definition(column: &Column, default: Option<&str>) -> String {
    let mut element = match &column.kind {
        Type::Record(fields) => {
            format!(
                "STRUCT<{}>",
                fields.iter().map(|field| definition(field, None)).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    };
    element += &collate(column);
    let mut text = format!("{} {}", name(&column.name), as_array_if_repeated(column, element));
    text.extend(default.map(|sql| format!(" DEFAULT {sql}")));
    text.extend((column.mode == Mode::Required).then_some(" NOT NULL"));
    let options = [
        column.description.as_deref().map(|about| format!("description = {}", quoted(about, '"'))),
        column.rounding.map(|how| format!("rounding_mode = \"{}\"", how.name())),
    ];
    let options: Vec<_> = options.into_iter().flatten().collect();
    text.extend((!options.is_empty()).then(|| format!(" OPTIONS ({})", options.join(", "))));
    text
}

/// The old type with those widenings that DDL can make, since a `STRUCT` is restated whole.
pub(super) fn widened(old: &Column, new: Option<&Column>, in_array: bool) -> String {
    let element = match (&old.kind, new) {
        (Type::Record(fields), _) => {
            let new_fields = new.map_or(&[][..], |column| column.kind.columns());
            let pairing = Pairing::new(fields, new_fields);
            let fields = pairing.pairs().map(|pair| {
                let kind =
                    widened(pair.column, pair.partner, in_array || old.mode == Mode::Repeated);
                format!("{} {kind}", name(&pair.column.name))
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
