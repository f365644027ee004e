//! Reads a record back from its `.proto` text, and checks that its numbers can be trusted.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::syntax::{self, Field, Message};
use super::{PACKED_WIRE_LINE, RESTORE, Record};
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::{
    CHANGE_TYPE_COLUMN, FORBIDDEN_NUMBERS, Format, Numbered, Numbers, ProtoType, covers, merged,
};
use crate::schema::fold_case;

/// Leaves room for every new column below protobuf's highest field number.
const USABLE_NUMBERS: Range<u32> = 1..536_000_000;

impl Record {
    pub(super) fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let messages = syntax::messages(source).map_err(|error| {
            let is_conflict = source.text.lines().any(|line| line.starts_with("<<<<<<<"));
            let merge =
                "resolve the merge conflict: keep both sides' lines, then run `bqschema gen-proto`";
            error.with_help(if is_conflict { merge } else { RESTORE })
        })?;
        let [root] = &messages[..] else {
            let error =
                Diagnostic::error(format!("expected one message, found {}", messages.len()));
            return Err(error.at(source.locate(0..0)).with_help(RESTORE).into());
        };
        let mut reader = Reader { source, problems: Diagnostics::default() };
        let numbers = reader.message(root);
        reader.problems.into_warnings()?;

        // A record from before the wire had a line shows it only by its fields' types.
        let mut opening =
            source.text[..root.name.start].lines().take_while(|line| !line.starts_with("syntax"));
        let says_packed = opening.any(|line| line.trim_end() == PACKED_WIRE_LINE);
        let wire =
            if says_packed || numbers.has_packed_field() { Wire::Packed } else { Wire::Text };
        let cdc = numbers.columns.contains_key(&*fold_case(CHANGE_TYPE_COLUMN));
        Ok(Self { message: root.name.text.to_owned(), format: Format { wire, cdc }, numbers })
    }
}

struct Reader<'a> {
    source: &'a Source,
    problems: Diagnostics,
}

impl Reader<'_> {
    fn message(&mut self, message: &Message<'_>) -> Numbers {
        let reserved = self.reserved(message);
        let mut unused_types: HashMap<_, _> =
            message.nested.iter().map(|nested| (nested.name.text, nested)).collect();
        let mut columns = HashMap::with_capacity(message.fields.len());
        let mut names_by_number = HashMap::with_capacity(message.fields.len());

        for field in &message.fields {
            let earlier_holder = names_by_number.insert(field.number, field.name);
            self.check_number(field, earlier_holder, &reserved);

            let scalar = ProtoType::of_scalar(field.type_name);
            let nested = if scalar.is_some() { None } else { unused_types.remove(field.type_name) };
            if scalar.is_none() && nested.is_none() {
                let message =
                    format!("the type of `{}` is none that bqschema gives a field", field.name);
                self.report(&field.span, message, RESTORE);
            }
            let numbered = Numbered {
                number: field.number,
                column_type: self.column_type(field),
                proto_type: scalar.unwrap_or(ProtoType::Message),
                is_repeated: field.is_repeated,
                nested: nested.map(|nested| Box::new(self.message(nested))),
            };
            if columns.insert(fold_case(&field.column).into_owned(), numbered).is_some() {
                let message = format!("the column of `{}` has two fields", field.name);
                let help = "keep the line that was merged first, and list the other's number under `reserved`";
                self.report(&field.span, message, help);
            }
        }
        Numbers { columns, reserved }
    }

    fn reserved(&mut self, message: &Message<'_>) -> Vec<RangeInclusive<u32>> {
        let is_usable = |range: &RangeInclusive<u32>| {
            !range.is_empty()
                && USABLE_NUMBERS.contains(range.start())
                && USABLE_NUMBERS.contains(range.end())
        };
        if message.reserved.iter().all(is_usable) {
            return merged(message.reserved.clone());
        }
        let problem = "`reserved` has an empty range, or leaves no numbers for new columns";
        self.report(&message.name.span(), problem.to_owned(), RESTORE);
        Vec::new()
    }

    fn check_number(
        &mut self,
        field: &Field<'_>,
        earlier_holder: Option<&str>,
        reserved: &[RangeInclusive<u32>],
    ) {
        let Field { name, number, ref span, .. } = *field;
        if let Some(holder) = earlier_holder {
            let message =
                format!("duplicate field number {number}: `{holder}` and `{name}` both have it");
            let help =
                "delete the line of the column that was merged last, then run `bqschema gen-proto`";
            self.report(span, message, help);
        } else if covers(reserved, &(number..=number)) {
            let message = format!("`{name}` has the number {number}, which is reserved");
            let help =
                "delete the field's line, then run `bqschema gen-proto` to give it a new number";
            self.report(span, message, help);
        } else if !USABLE_NUMBERS.contains(&number) || FORBIDDEN_NUMBERS.contains(&number) {
            self.report(span, format!("`{name}` cannot have the number {number}"), RESTORE);
        }
    }

    /// The BigQuery type, from the comment at the end of the field's line.
    fn column_type(&mut self, field: &Field<'_>) -> String {
        let first_word = field.trailing_comment.and_then(|text| text.split_whitespace().next());
        let name = first_word.unwrap_or_default();
        if !name.starts_with(|c: char| c.is_ascii_uppercase()) {
            let message = format!("`{}` has lost the comment that records its type", field.name);
            let help = "put the BigQuery type back at the end of the line, such as `// STRING`";
            self.report(&field.span, message, help);
        }
        name.to_owned()
    }

    fn report(&mut self, span: &Range<usize>, message: String, help: &str) {
        let place = self.source.locate(span.clone());
        self.problems.push(Diagnostic::error(message).at(place).with_help(help));
    }
}
