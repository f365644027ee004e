//! Reads a column's type, with its parameters and its collation.

use std::ops::Range;

use super::parser::{Parsed, Parser, Reported};
use super::tokens::Kind;
use crate::diagnostic::Diagnostic;
use crate::schema::places::ColumnPart;
use crate::schema::validate::{self, MAX_RECORD_LEVELS};
use crate::schema::{Column, Mode, Precision, RangeElement, Type};

/// Types of schema files and of other databases, each with GoogleSQL's name for it.
const OTHER_SPELLINGS: [(&str, &str); 12] = [
    ("FLOAT", "FLOAT64"),
    ("DOUBLE", "FLOAT64"),
    ("REAL", "FLOAT64"),
    ("RECORD", "STRUCT<...>"),
    ("VARCHAR", "STRING"),
    ("CHAR", "STRING"),
    ("TEXT", "STRING"),
    ("UUID", "STRING"),
    ("TIMESTAMPTZ", "TIMESTAMP"),
    ("JSONB", "JSON"),
    ("BYTEA", "BYTES"),
    ("FOREIGN", "the type of its values"),
];

/// A length, a precision or a scale.
struct Parameter {
    value: u64,
    span: Range<usize>,
}

impl Parser<'_> {
    /// Sets the column's type and collation, and its mode if it is an array.
    pub fn column_type(&mut self, column: &mut Column) -> Parsed<()> {
        const EXAMPLE: &str = "an array looks like ARRAY<STRING>";
        if !self.cursor.pass_keywords(&["ARRAY"]) {
            return self.element_type(column);
        }
        column.mode = Mode::Repeated;
        self.expect('<', EXAMPLE)?;
        if self.cursor.next.is_keyword("ARRAY") {
            let help = "put a STRUCT between the two";
            return Err(self.error(self.cursor.next.span(), "an array cannot hold arrays", help));
        }
        self.element_type(column)?;
        // No array holds NULL, so this says nothing more.
        self.cursor.pass_keywords(&["NOT", "NULL"]);
        self.expect('>', EXAMPLE)
    }

    fn element_type(&mut self, column: &mut Column) -> Parsed<()> {
        if self.cursor.next.kind != Kind::Word {
            return Err(self.expected("a type", "a column looks like `id INT64`"));
        }
        let word = self.cursor.advance();
        if let Some((_, usual)) = OTHER_SPELLINGS.iter().find(|(other, _)| word.is_keyword(other)) {
            let message = format!("GoogleSQL has no type `{}`", word.text);
            return Err(self.error(word.span(), message, &format!("write {usual}")));
        }
        let Some(kind) = Type::named(word.text) else {
            let usual = Type::usual_names().filter(|name| !["RECORD", "FOREIGN"].contains(name));
            let names: Vec<_> = usual.chain(["STRUCT", "ARRAY"]).collect();
            self.findings.report(word.span(), Diagnostic::unknown("type", word.text, &names));
            return Err(Reported);
        };
        column.kind = match kind {
            Type::Record(_) => Type::Record(self.fields(word.span())?),
            Type::Range(_) => Type::Range(self.range_element()?),
            Type::String(_) => Type::String(self.max_length(column)?),
            Type::Bytes(_) => Type::Bytes(self.max_length(column)?),
            Type::Numeric(_) => Type::Numeric(self.precision(column)?),
            Type::BigNumeric(_) => Type::BigNumeric(self.precision(column)?),
            Type::Timestamp => self.timestamp()?,
            plain => plain.clone(),
        };
        if self.cursor.is_at('(') {
            let message = format!("{} takes no parameters", word.text);
            return Err(self.error(self.cursor.next.span(), message, "remove them"));
        }
        if self.cursor.pass_keywords(&["COLLATE"]) {
            column.places.add(ColumnPart::Collation, self.cursor.next.span());
            column.collation = Some(self.string()?.to_lowercase());
        }
        Ok(())
    }

    fn fields(&mut self, struct_span: Range<usize>) -> Parsed<Vec<Column>> {
        const EXAMPLE: &str = "a STRUCT looks like STRUCT<city STRING, zip STRING NOT NULL>";
        if self.findings.depth() > MAX_RECORD_LEVELS {
            self.findings.report(struct_span, validate::too_deep());
            return Err(Reported);
        }
        let mut fields = Vec::new();
        self.expect('<', EXAMPLE)?;
        self.list('>', EXAMPLE, |parser| parser.column(&mut fields, None))?;
        Ok(fields)
    }

    fn range_element(&mut self) -> Parsed<RangeElement> {
        const EXAMPLE: &str = "a RANGE looks like RANGE<DATE>";
        self.expect('<', EXAMPLE)?;
        let element = Type::named(self.cursor.next.text).and_then(RangeElement::of);
        let element =
            element.ok_or_else(|| self.expected("DATE, DATETIME or TIMESTAMP", EXAMPLE))?;
        self.cursor.advance();
        self.expect('>', EXAMPLE)?;
        Ok(element)
    }

    /// Up to `most` numbers in brackets, or none.
    fn parameters(&mut self, most: usize) -> Parsed<Vec<Parameter>> {
        const EXAMPLE: &str = "parameters look like STRING(10) or NUMERIC(10, 2)";
        let mut parameters = Vec::new();
        if !self.cursor.pass('(') {
            return Ok(parameters);
        }
        while parameters.is_empty() || parameters.len() < most && self.cursor.pass(',') {
            if self.cursor.next.kind != Kind::Number {
                return Err(self.expected("a whole number", EXAMPLE));
            }
            let span = self.cursor.next.span();
            parameters.push(Parameter { value: self.integer()?.unsigned_abs(), span });
        }
        self.expect(')', EXAMPLE)?;
        Ok(parameters)
    }

    fn max_length(&mut self, column: &mut Column) -> Parsed<Option<u64>> {
        let Some(length) = self.parameters(1)?.pop() else { return Ok(None) };
        column.places.add(ColumnPart::MaxLength, length.span);
        Ok(Some(length.value))
    }

    fn precision(&mut self, column: &mut Column) -> Parsed<Option<Precision>> {
        let mut counts = Vec::new();
        let parts = [ColumnPart::Precision, ColumnPart::Scale];
        for (Parameter { value, span }, part) in self.parameters(2)?.into_iter().zip(parts) {
            let Ok(count) = u8::try_from(value) else {
                self.findings.report(span, validate::too_many_digits(value));
                return Err(Reported);
            };
            column.places.add(part, span);
            counts.push(count);
        }
        let scale = counts.get(1).copied().unwrap_or(0);
        Ok(counts.first().map(|&digits| Precision { digits, scale }))
    }

    fn timestamp(&mut self) -> Parsed<Type> {
        let Some(digits) = self.parameters(1)?.pop() else { return Ok(Type::Timestamp) };
        validate::timestamp_with_precision(digits.value).map_err(|error| {
            self.findings.report(digits.span, error);
            Reported
        })
    }
}
