//! Reads a record back from its `.proto` text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use prost_types::field_descriptor_proto::{Label, Type as ProtoType};
use prost_types::source_code_info::Location;
use prost_types::{DescriptorProto, FieldDescriptorProto};

use super::{PACKED_WIRE_LINE, RESTORE, Record};
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::descriptor::COLUMN_NAME_OPTION;
use crate::layout::{CHANGE_TYPE_COLUMN, FORBIDDEN_NUMBERS, Format, Numbered, Numbers};
use crate::schema::fold_case;

/// The numbers by which `descriptor.proto` addresses the parts of a file.
mod part {
    pub const FILE_MESSAGE: i32 = 4;
    pub const FIELD: i32 = 2;
    pub const NESTED_MESSAGE: i32 = 3;
}

/// Leaves room for every new column below protobuf's highest field number.
const MAX_RECORDED_NUMBER: i32 = 536_000_000;

impl Record {
    pub(super) fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let file = protox_parse::parse("", &source.text).map_err(|error| {
            let is_conflict = source.text.lines().any(|line| line.starts_with("<<<<<<<"));
            let merge =
                "resolve the merge conflict: keep both sides' lines, then run `bqschema gen-proto`";
            from_protox(&error, Some(source)).with_help(if is_conflict { merge } else { RESTORE })
        })?;
        let [root] = &file.message_type[..] else {
            let message = format!("expected one message, found {}", file.message_type.len());
            let error = Diagnostic::error(message).at(source.locate(source.line_span(0)));
            return Err(error.with_help(RESTORE).into());
        };
        // Declarations have paths of even length; the others are their names, types and numbers.
        let places = file.source_code_info.iter().flat_map(|info| &info.location);
        let declarations = places.filter(|place| place.path.len() % 2 == 0);
        let places = declarations.map(|place| (&place.path[..], place)).collect();
        let mut reader = Reader { source, places, problems: Diagnostics::default() };
        let numbers = reader.message(root, &[part::FILE_MESSAGE, 0]);
        reader.problems.into_warnings()?;

        // A record from before the wire had a line shows it only by its fields' types.
        let mut opening = source.text.lines().take_while(|line| !line.starts_with("syntax"));
        let says_packed = opening.any(|line| line.trim_end() == PACKED_WIRE_LINE);
        let wire =
            if says_packed || numbers.has_packed_field() { Wire::Packed } else { Wire::Text };
        let cdc = numbers.columns.contains_key(&*fold_case(CHANGE_TYPE_COLUMN));
        Ok(Self { message: root.name().to_owned(), format: Format { wire, cdc }, numbers })
    }
}

struct Reader<'a> {
    source: &'a Source,
    places: HashMap<&'a [i32], &'a Location>,
    problems: Diagnostics,
}

impl Reader<'_> {
    fn message(&mut self, message: &DescriptorProto, path: &[i32]) -> Numbers {
        let reserved = self.reserved(message, path);
        let nested_names = message.nested_type.iter().map(DescriptorProto::name);
        let mut unused_types: HashMap<_, _> = nested_names.zip(0_usize..).collect();
        let mut columns = HashMap::with_capacity(message.field.len());
        let mut names_by_number = HashMap::with_capacity(message.field.len());
        let mut field_path = [path, &[part::FIELD, 0]].concat();

        for (field, index) in message.field.iter().zip(0..) {
            field_path[path.len() + 1] = index;
            let earlier_holder = names_by_number.insert(field.number(), field.name());
            self.check_number(field, earlier_holder, &reserved, &field_path);

            let type_name = field.type_name.as_deref().and_then(|name| name.rsplit('.').next());
            let nested = type_name.and_then(|name| unused_types.remove(name)).map(|position| {
                let nested_path = [path, &[part::NESTED_MESSAGE, position as i32]].concat();
                Box::new(self.message(&message.nested_type[position], &nested_path))
            });
            if type_name.is_some() && nested.is_none() {
                let message = format!("the type of `{}` is not a message of its own", field.name());
                self.report(&field_path, message, RESTORE);
            }
            let numbered = Numbered {
                number: field.number() as u32,
                column_type: self.column_type(field, &field_path),
                proto_type: if nested.is_some() { ProtoType::Message } else { field.r#type() },
                is_repeated: field.label() == Label::Repeated,
                nested,
            };
            if columns.insert(fold_case(&column_of(field)).into_owned(), numbered).is_some() {
                let message = format!("the column of `{}` has two fields", field.name());
                let help = "keep the line that was merged first, and list the other's number under `reserved`";
                self.report(&field_path, message, help);
            }
        }
        let inclusive =
            |range: &Range<i32>| range.start as u32..=range.end.saturating_sub(1) as u32;
        Numbers { columns, reserved: reserved.iter().map(inclusive).collect() }
    }

    /// The reserved numbers, sorted.
    fn reserved(&mut self, message: &DescriptorProto, path: &[i32]) -> Vec<Range<i32>> {
        let ranges = message.reserved_range.iter();
        let mut reserved: Vec<_> = ranges.map(|range| range.start()..range.end()).collect();
        reserved.sort_by_key(|range| range.start);
        if reserved.iter().any(|range| range.start < 1 || range.end > MAX_RECORDED_NUMBER) {
            self.report(path, "`reserved` leaves no numbers for new columns".to_owned(), RESTORE);
        }
        reserved
    }

    fn check_number(
        &mut self,
        field: &FieldDescriptorProto,
        earlier_holder: Option<&str>,
        reserved: &[Range<i32>],
        path: &[i32],
    ) {
        let (name, number) = (field.name(), field.number());
        let range_below =
            reserved[..reserved.partition_point(|range| range.start <= number)].last();
        let is_usable = (1..MAX_RECORDED_NUMBER).contains(&number)
            && !FORBIDDEN_NUMBERS.contains(&(number as u32));
        if let Some(holder) = earlier_holder {
            let message =
                format!("duplicate field number {number}: `{holder}` and `{name}` both have it");
            let help =
                "delete the line of the column that was merged last, then run `bqschema gen-proto`";
            self.report(path, message, help);
        } else if range_below.is_some_and(|range| range.contains(&number)) {
            let message = format!("`{name}` has the number {number}, which is reserved");
            let help =
                "delete the field's line, then run `bqschema gen-proto` to give it a new number";
            self.report(path, message, help);
        } else if !is_usable {
            self.report(path, format!("`{name}` cannot have the number {number}"), RESTORE);
        }
    }

    /// The BigQuery type, from the comment at the end of the field's line.
    fn column_type(&mut self, field: &FieldDescriptorProto, path: &[i32]) -> String {
        let comment = self.places.get(path).and_then(|place| place.trailing_comments.as_deref());
        let first_word =
            comment.and_then(|text| text.split_whitespace().next()).unwrap_or_default();
        if !first_word.starts_with(|c: char| c.is_ascii_uppercase()) {
            let message = format!("`{}` has lost the comment that records its type", field.name());
            let help = "put the BigQuery type back at the end of the line, such as `// STRING`";
            self.report(path, message, help);
        }
        first_word.to_owned()
    }

    fn report(&mut self, path: &[i32], message: String, help: &str) {
        let place = line_of(self.places.get(path).copied(), self.source);
        self.problems.push(Diagnostic::error(message).at(place).with_help(help));
    }
}

fn column_of(field: &FieldDescriptorProto) -> Cow<'_, str> {
    let mut options = field.options.iter().flat_map(|options| &options.uninterpreted_option);
    let option = options
        .find(|option| option.name.iter().any(|name| name.name_part.ends_with(COLUMN_NAME_OPTION)));
    option.map_or(field.name().into(), |option| String::from_utf8_lossy(option.string_value()))
}

/// The first line of a declaration in a `.proto` file.
pub(crate) fn line_of(place: Option<&Location>, source: &Source) -> crate::diagnostic::Location {
    let line = place.and_then(|place| place.span.first()).map_or(0, |&line| line as usize);
    source.locate(source.line_span(line))
}

/// Restates one of protox's errors about `source`.
pub(crate) fn from_protox(error: &dyn miette::Diagnostic, source: Option<&Source>) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(error.to_string());
    if let Some(source) = source {
        let mut spans = error
            .labels()
            .into_iter()
            .flatten()
            .map(|label| label.offset()..label.offset() + label.len());
        let at_end =
            error.to_string().contains("end of file").then_some(source.text.trim_end().len());
        let span = spans.by_ref().last().or(at_end.map(|end| end..end));
        diagnostic = match span {
            Some(span) => diagnostic.at(source.locate(span)),
            None => diagnostic.in_file(&source.path),
        };
    }
    match error.help() {
        Some(help) => diagnostic.with_help(help.to_string()),
        None => diagnostic,
    }
}
