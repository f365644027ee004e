//! Writes each table as a proto2 file.

use std::path::Path;

use minijinja::Value;
use prost_types::field_descriptor_proto::Label;

use super::template::{self, list, view};
use super::{Output, comment};
use crate::Wire;
use crate::diagnostic::printable;
use crate::layout::descriptor::COLUMN_NAME_OPTION;
use crate::layout::{Field, Message};
use crate::project::header::Header;
use crate::project::record::RECORD_NOTICE;
use crate::project::{ANNOTATIONS_PROTO, Entry, Project, files};
use crate::schema::{Mode, Type};

/// One `.proto` file for each table, in the folder that its field numbers were read from.
pub fn proto_files(project: &Project) -> Output {
    let mut output = Output::new("proto", project.is_large);
    let rendered = files::map(project.entries(), project.is_large, table_file);
    for (entry, (text, needs_annotations)) in project.entries().iter().zip(rendered) {
        let records = &entry.home().records;
        output.add(&records.dir, records.path_of(entry.name()), Some(entry.source()), text);
        let annotations = records.dir.join(ANNOTATIONS_PROTO);
        if needs_annotations && !output.has(&annotations) && !is_users_own(&annotations) {
            output.add(&records.dir, annotations, None, annotations_file());
        }
    }
    output
}

fn is_users_own(file: &Path) -> bool {
    file.exists() && Header::read(file).is_none()
}

pub(super) fn annotations_file() -> String {
    template::ANNOTATIONS_PROTO.render(view! { header: Header::line(None, Path::new("")) })
}

/// The text, and whether it imports the annotations.
pub(super) fn table_file(entry: &Entry) -> (String, bool) {
    let layout = entry.layout();
    let needs_annotations = layout.root().has_flexible_names();
    let description = entry.table().properties().description.as_deref();
    let text = template::TABLE_PROTO.render(view! {
        header: Header::line(Some(entry.source()), &entry.home().records.path_of(entry.name())),
        notice: RECORD_NOTICE,
        imports: list(needs_annotations.then_some(ANNOTATIONS_PROTO)),
        messages: list([message(layout.root(), description, layout.format().wire, 0)]),
    });
    (text, needs_annotations)
}

fn message(own: &Message<'_>, description: Option<&str>, wire: Wire, depth: usize) -> Value {
    let reserved = own.reserved.chunks(8).map(|ranges| {
        let spell = |range: &std::ops::RangeInclusive<u32>| match (range.start(), range.end()) {
            (start, end) if start == end => start.to_string(),
            (start, end) => format!("{start} to {end}"),
        };
        ranges.iter().map(spell).collect::<Vec<_>>().join(", ")
    });
    view! {
        indent: "  ".repeat(depth),
        inner_indent: "  ".repeat(depth + 1),
        comments: comments(description),
        name: &own.name,
        fields: list(own.fields.iter().map(|own| field(own, wire))),
        reserved: list(reserved),
        nested: list(own.nested().map(|nested| message(nested, None, wire, depth + 1))),
    }
}

fn comments<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    let mut lines = Vec::new();
    texts.into_iter().for_each(|text| comment::plain(text, |line| lines.push(Value::from(line))));
    lines.into()
}

fn field(field: &Field<'_>, wire: Wire) -> Value {
    let column = field.column;
    let limits: Vec<_> = comment::limits(column).collect();
    let is_relaxed = column.mode == Mode::Required && field.label == Label::Optional;
    let notes = [
        column.description.as_deref(),
        unit(&column.kind, wire),
        is_relaxed.then_some("REQUIRED in the table."),
    ];
    view! {
        comments: comments(notes.into_iter().flatten().chain(limits.iter().map(String::as_str))),
        label: match field.label {
            Label::Optional => "optional",
            Label::Required => "required",
            Label::Repeated => "repeated",
        },
        type: field.proto_type_name(),
        name: &field.name,
        number: field.number,
        options: options(field),
        column_type: column.kind.name(),
    }
}

fn options(field: &Field<'_>) -> String {
    let options = [
        field.is_packed().then(|| "packed = true".to_owned()),
        field.needs_json_name.then(|| format!("json_name = \"{}\"", field.name)),
        field
            .column_name_option()
            .map(|name| format!("(.{COLUMN_NAME_OPTION}) = \"{}\"", string_literal(name))),
    ];
    let options: Vec<_> = options.into_iter().flatten().collect();
    if options.is_empty() { String::new() } else { format!(" [{}]", options.join(", ")) }
}

/// A column's name holds no quote or backslash, but it may hold any white space.
fn string_literal(name: &str) -> String {
    let spell = |c: char| match c.to_string() {
        hidden if printable(&hidden) != hidden => {
            hidden.bytes().map(|byte| format!("\\{byte:03o}")).collect()
        }
        plain => plain,
    };
    name.chars().map(spell).collect()
}

/// What a bare number or string has to hold.
fn unit(kind: &Type, wire: Wire) -> Option<&'static str> {
    Some(match (kind, wire) {
        (Type::Timestamp, _) => "Microseconds since 1970-01-01T00:00:00Z.",
        (Type::PicoTimestamp, _) => "Text such as 2025-01-31T12:30:00.123456789012Z.",
        (Type::Date, _) => "Days since 1970-01-01.",
        (Type::Time, Wire::Text) => "Text such as 12:30:00.123456.",
        (Type::Time, Wire::Packed) => {
            "Bit fields from the lowest: microsecond 20, second 6, minute 6, hour 5."
        }
        (Type::DateTime, Wire::Text) => {
            "Text such as 2025-01-31T12:30:00.123456, with no time zone."
        }
        (Type::DateTime, Wire::Packed) => {
            "Bit fields from the lowest: microsecond 20, second 6, minute 6, hour 5, day 5, month 4, year 14."
        }
        (Type::Numeric(_) | Type::BigNumeric(_), Wire::Text) => "A plain decimal such as -19.99.",
        (Type::Numeric(_), Wire::Packed) => {
            "The value times 10^9, in little-endian two's complement."
        }
        (Type::BigNumeric(_), Wire::Packed) => {
            "The value times 10^38, in little-endian two's complement."
        }
        (Type::Json, _) => "JSON text, so a JSON string keeps its quotes.",
        (Type::Geography, _) => "WKT or GeoJSON.",
        (Type::Interval, _) => "Text of the form Y-M D H:M:S, such as 1-2 3 4:5:6.789.",
        _ => return None,
    })
}
