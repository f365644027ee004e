//! Names, strings, types and column definitions in GoogleSQL.

use crate::diagnostic::printable;
use crate::review::Apply;
use crate::review::columns::type_rule;
use crate::schema::{Column, Mode, Type, fold_case};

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

pub(super) fn string_or_null(text: Option<&str>) -> String {
    text.map_or("NULL".to_owned(), |text| quoted(text, '"'))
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
    element.extend(
        column
            .collation
            .iter()
            .filter(|how| !how.is_empty())
            .map(|how| format!(" COLLATE '{how}'")),
    );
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
            let partners = new
                .map_or(&[][..], |own| own.kind.columns())
                .iter()
                .map(|own| (fold_case(&own.name), own));
            let partners: std::collections::HashMap<_, _> = partners.collect();
            let fields = fields.iter().map(|field| {
                let partner = partners.get(&fold_case(&field.name)).copied();
                let kind = widened(field, partner, in_array || old.mode == Mode::Repeated);
                format!(
                    "{} {kind}{}",
                    name(&field.name),
                    if field.mode == Mode::Required { " NOT NULL" } else { "" }
                )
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
    as_array_if_repeated(old, element)
}
