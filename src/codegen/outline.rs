//! A table as stable text, one line a column, for snapshots.

use std::path::Path;

use super::rust::names;
use super::rust::types::Scope;
use crate::Wire;
use crate::diagnostic::{Diagnostics, printable};
use crate::layout::Message;
use crate::project::{CustomTypes, Entry, Project, Settings};
use crate::schema::Column;

/// The outline of the tables at or below `schemas`: the text for a snapshot test.
///
/// ```
/// let outline = bqschema::show("misc/schemas/students.json")?;
/// assert!(outline.contains("born_on: DATE NULLABLE | proto 5 int32 | rust born_on: Option<Date>"));
/// # Ok::<(), bqschema::diagnostic::Diagnostics>(())
/// ```
///
/// # Errors
/// As [`Project::load`].
pub fn show(schemas: impl AsRef<Path>) -> Result<String, Diagnostics> {
    Ok(outline(&Project::load(&[schemas], &Settings::default())?))
}

/// The outline of each table. Nothing is aligned, so a change to one column is a change to one line.
pub fn outline(project: &Project) -> String {
    let tables = project.entries().iter().map(table);
    tables.collect::<Vec<_>>().join("\n")
}

fn table(entry: &Entry) -> String {
    let (name, layout) = (entry.name(), entry.layout());
    let wire = if layout.format().wire == Wire::Text { "text" } else { "packed" };
    let mut lines = vec![format!("table {name} | message {} | {wire} wire", layout.root().name)];
    let properties = layout.table().properties();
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
    fields(layout.root(), &entry.custom_types, "", &mut lines);
    let unwritable = layout.table().columns().iter().filter(|column| !column.is_writable());
    lines.extend(unwritable.map(|column| format!("  {} | not in rows", declaration(column))));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn declaration(column: &Column) -> String {
    let default = column.default.as_ref().map(|sql| format!(" DEFAULT {sql}")).unwrap_or_default();
    format!("{}: {} {}{default}", column.name, column.kind, column.mode.name())
}

fn fields(message: &Message<'_>, custom_types: &CustomTypes, path: &str, lines: &mut Vec<String>) {
    for (field, rust_name) in message.fields.iter().zip(names::fields(message)) {
        let rust = Scope::BARE.field_type(field, "", custom_types.of(path, field.column));
        let (column, number, proto) =
            (declaration(field.column), field.number, field.proto_type_name());
        lines.push(format!("  {path}{column} | proto {number} {proto} | rust {rust_name}: {rust}"));
        if let Some(record) = field.record() {
            fields(record, custom_types, &format!("{path}{}.", field.column.name), lines);
        }
    }
}
