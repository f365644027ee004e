//! Writes each table as a proto2 file.

use std::path::Path;

use minijinja::Value;

use super::template::{self, list, view};
use super::{Output, comment, proto_options};
use crate::Wire;
use crate::diagnostic::{Diagnostic, printable};
use crate::layout::{COLUMN_NAME_OPTION, Field, Label, Message};
use crate::project::header::Header;
use crate::project::record::{
    ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO, PACKED_WIRE_LINE, RECORD_NOTICE,
};
use crate::project::{Entry, Project, files};
use crate::schema::{Mode, Type};

/// One `.proto` file for each table, in the folder that its field numbers were read from.
pub fn proto_files(project: &Project) -> Output {
    let mut output = Output::new("proto", project.record_coverage(), project.is_large);
    let render = |entry| table_file(entry, Entry::message(entry));
    let rendered = files::map(project.entries(), project.is_large, render);
    for (entry, file) in project.entries().iter().zip(rendered) {
        let folder = &entry.root().records.dir;
        let path = entry.record_path();
        if output.has(&path) {
            output.report(shared_record(&path));
        }
        output.add(folder, path, Some(entry.source()), file.text);
        if let Some(warning) = proto_options::go_file_warning(entry) {
            output.report(warning);
        }
        if file.import == Some(ANNOTATIONS_PROTO) && !output.has(&folder.join(ANNOTATIONS_PROTO)) {
            output.add(folder, folder.join(ANNOTATIONS_PROTO), None, annotations_file());
        }
    }
    output
}

/// Two schema roots in one folder have the same folder of records, unless that is set.
fn shared_record(path: &Path) -> Diagnostic {
    let message =
        format!("tables of two schema roots would both be `{}`", files::shown(path).display());
    Diagnostic::error(message)
        .with_help("give each root a folder of records, or name the folder that holds both roots")
}

pub(super) fn annotations_file() -> String {
    template::ANNOTATIONS_PROTO.render(view! { header: Header::line(None, Path::new("")) })
}

/// Where the user keeps Google's own file beside the records, a second declaration would clash with it.
fn annotations_import(entry: &Entry) -> &'static str {
    let googles = entry.root().records.dir.join(GOOGLE_ANNOTATIONS_PROTO);
    let has_googles = googles.exists() && Header::read(&googles).is_none();
    if has_googles { GOOGLE_ANNOTATIONS_PROTO } else { ANNOTATIONS_PROTO }
}

pub(super) struct TableFile {
    pub text: String,
    /// The file that declares `column_name`, if a field needs that option.
    import: Option<&'static str>,
}

pub(super) fn table_file(entry: &Entry, root_name: &str) -> TableFile {
    let layout = entry.layout_named(root_name);
    let wire = layout.format().wire;
    let import = layout.root().has_flexible_names().then(|| annotations_import(entry));
    let description = entry.table().properties().description.as_deref();
    let text = template::TABLE_PROTO.render(view! {
        header: Header::line(Some(entry.source()), &entry.record_path()),
        notices: list([RECORD_NOTICE].into_iter().chain((wire == Wire::Packed).then_some(PACKED_WIRE_LINE))),
        imports: list(import),
        options: list(proto_options::file_options(entry, root_name)),
        messages: list([message_view(layout.root(), description, wire, 0)]),
    });
    TableFile { text, import }
}

fn message_view(
    message: &Message<'_>,
    description: Option<&str>,
    wire: Wire,
    depth: usize,
) -> Value {
    let reserved = message.reserved.chunks(8).map(|ranges| {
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
        name: &message.name,
        fields: list(message.fields.iter().map(|field| field_view(field, wire))),
        reserved: list(reserved),
        nested: list(message.nested().map(|nested| message_view(nested, None, wire, depth + 1))),
    }
}

fn comments<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    let mut lines = Vec::new();
    texts.into_iter().for_each(|text| comment::plain(text, |line| lines.push(Value::from(line))));
    lines.into()
}

fn field_view(field: &Field<'_>, wire: Wire) -> Value {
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
