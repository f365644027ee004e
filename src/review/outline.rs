//! A table as stable text, one line a column, for snapshots.

use crate::Wire;
use crate::layout::{Count, Layout, Message};
use crate::schema::{Column, printable};

/// A table's outline. Nothing is aligned, so a change to one column is a change to one line.
///
/// ```
/// # use bqschema::{layout::Layout, schema::Table};
/// let table = Table::parse("t.json", r#"[{"name": "bornOn", "type": "DATE"}]"#)?;
/// let outline = bqschema::review::outline("people", &Layout::new(&table, Default::default()));
/// assert_eq!(outline.lines().last(), Some("  bornOn: DATE NULLABLE | proto 1 int32 | rust born_on: Option<Date>"));
/// # Ok::<(), bqschema::schema::Diagnostics>(())
/// ```
pub fn outline(name: &str, layout: &Layout<'_>) -> String {
    let wire = if layout.format.wire == Wire::Text { "text" } else { "packed" };
    let mut lines = vec![format!("table {name} | message {} | {wire} wire", layout.root.name)];
    let properties = layout.table.properties();
    let settings = [
        ("partitioned by", properties.partitioning_in_words()),
        ("clustered by", properties.cluster_columns().join(", ")),
        ("primary key", properties.primary_key().join(", ")),
    ];
    lines.extend(
        settings
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(what, value)| format!("  ({what} {value})")),
    );
    fields(&layout.root, "", &mut lines);
    let unwritable = layout.table.columns().iter().filter(|column| !column.is_writable());
    lines.extend(unwritable.map(|column| format!("  {} | not in rows", declaration(column))));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn declaration(column: &Column) -> String {
    let default = column.default.as_ref().map(|sql| format!(" DEFAULT {sql}")).unwrap_or_default();
    format!("{}: {} {}{default}", column.name, column.kind, column.mode.name())
}

fn fields(message: &Message<'_>, path: &str, lines: &mut Vec<String>) {
    for (field, rust_name) in message.fields.iter().zip(message.rust_field_names()) {
        let value = field.rust_value_type().replace('@', "");
        let rust = match field.count() {
            Count::One => value,
            Count::Optional => format!("Option<{value}>"),
            Count::Many => format!("Vec<{value}>"),
        };
        let (column, number, proto) =
            (declaration(field.column), field.number, field.proto_type_name());
        lines.push(format!("  {path}{column} | proto {number} {proto} | rust {rust_name}: {rust}"));
        if let Some(record) = field.record() {
            fields(record, &format!("{path}{}.", field.column.name), lines);
        }
    }
}
