//! Reads a column's type: its name in any spelling, and the parameters that suit it.

use std::ops::Range;

use super::node::{Entry, is_key};
use super::reader::Reader;
use crate::diagnostic::Diagnostic;
use crate::schema::places::{ColumnPart, Places};
use crate::schema::{Precision, RangeElement, Type, validate};

/// The keys of a column that bear on its type.
pub(super) struct TypeKeys<'n, 'a> {
    pub name: Option<&'n Entry<'a>>,
    pub fields: Option<&'n Entry<'a>>,
    pub max_length: Option<&'n Entry<'a>>,
    pub precision: Option<&'n Entry<'a>>,
    pub scale: Option<&'n Entry<'a>>,
    pub timestamp_precision: Option<&'n Entry<'a>>,
    pub range_element: Option<&'n Entry<'a>>,
    pub foreign: Option<&'n Entry<'a>>,
}

/// A length, a precision or a scale.
struct Parameter {
    value: u64,
    span: Range<usize>,
}

/// A type as written: `NUMERIC(10, 2)` has a name and two arguments.
struct Written<'w> {
    name: &'w str,
    arguments: Vec<&'w str>,
    span: Range<usize>,
}

impl<'w> Written<'w> {
    fn new(word: &'w str, span: Range<usize>) -> Self {
        let word = word.trim();
        let split = |open, close| word.strip_suffix(close)?.split_once(open);
        match split('(', ')').or_else(|| split('<', '>')) {
            Some((name, inner)) => {
                Self { name, arguments: inner.split(',').map(str::trim).collect(), span }
            }
            None => Self { name: word, arguments: Vec::new(), span },
        }
    }
}

impl<'a> Reader<'a> {
    /// A `RECORD` comes without its fields. The places of the parameters are added to `places`.
    pub fn column_type(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        places: &mut Places<ColumnPart>,
    ) -> Option<Type> {
        let Some(entry) = keys.name else {
            let example = if keys.has_fields() { "RECORD" } else { "STRING" };
            let error = Diagnostic::error("the column has no `type`")
                .with_help(format!(r#"add one, such as "type": "{example}""#));
            self.findings.report(places.start.clone(), error);
            return None;
        };
        let word = entry.value.as_word();
        let written = Written::new(&word, entry.value.span());
        let Some(kind) = Type::named(written.name) else {
            self.findings.report(written.span, unknown_type(written.name));
            return None;
        };
        self.refuse_misplaced(kind, keys, &written);
        Some(match kind {
            Type::String(_) => Type::String(self.max_length(keys, &written, places)),
            Type::Bytes(_) => Type::Bytes(self.max_length(keys, &written, places)),
            Type::Numeric(_) => Type::Numeric(self.precision(keys, &written, places)),
            Type::BigNumeric(_) => Type::BigNumeric(self.precision(keys, &written, places)),
            Type::Timestamp => self.timestamp(keys, &written),
            Type::Range(_) => Type::Range(self.range_element(keys, &written)?),
            Type::Foreign(_) => {
                places.add(ColumnPart::Type, written.span.clone());
                Type::Foreign(self.foreign(keys, &written)?)
            }
            plain => plain.clone(),
        })
    }

    fn refuse_misplaced(&mut self, kind: &Type, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) {
        let has_length = matches!(kind, Type::String(_) | Type::Bytes(_));
        let is_decimal = matches!(kind, Type::Numeric(_) | Type::BigNumeric(_));
        let is_timestamp = *kind == Type::Timestamp;
        let is_range = matches!(kind, Type::Range(_));
        for (entry, suits, kinds) in [
            (keys.fields, matches!(kind, Type::Record(_)), "RECORD"),
            (keys.max_length, has_length, "STRING and BYTES"),
            (keys.precision, is_decimal, "NUMERIC and BIGNUMERIC"),
            (keys.scale, is_decimal, "NUMERIC and BIGNUMERIC"),
            (keys.timestamp_precision, is_timestamp, "TIMESTAMP"),
            (keys.range_element, is_range, "RANGE"),
            (keys.foreign, matches!(kind, Type::Foreign(_)), "FOREIGN"),
        ] {
            if let Some(entry) = entry.filter(|entry| !suits && entry.value.has_content()) {
                let error = validate::misplaced(&entry.key, kinds);
                self.findings.report(entry.key_span.clone(), error);
            }
        }
        let max_arguments =
            if is_decimal { 2 } else { usize::from(has_length || is_timestamp || is_range) };
        if written.arguments.len() > max_arguments {
            let error = Diagnostic::error(format!("too many parameters for {}", written.name));
            let help = match kind {
                Type::Record(_) => r#"list the fields under "fields""#,
                _ => "remove them",
            };
            self.findings.report(written.span.clone(), error.with_help(help));
        }
    }

    /// A number given under its key, or as the type's argument at `position`.
    fn parameter(
        &mut self,
        entry: Option<&Entry<'a>>,
        written: &Written<'_>,
        position: usize,
    ) -> Option<Parameter> {
        let argument = written.arguments.get(position);
        let inline = argument.and_then(|text| self.number(text, written.span.clone()));
        let entry = entry.filter(|entry| !entry.value.as_word().is_empty());
        let keyed = entry.and_then(|entry| self.number(&entry.value.as_word(), entry.value.span()));
        if let (Some(inline), Some(keyed)) = (&inline, &keyed)
            && inline.value != keyed.value
        {
            let message = format!("the type says {}, but this says {}", inline.value, keyed.value);
            let error = Diagnostic::error(message).with_help("keep one of them");
            self.findings.report(keyed.span.clone(), error);
        }
        keyed.or(inline)
    }

    fn number(&mut self, text: &str, span: Range<usize>) -> Option<Parameter> {
        let digits = text.trim().strip_suffix(".0").unwrap_or(text.trim());
        let value = digits.parse::<i64>().ok().and_then(|signed| signed.try_into().ok());
        if value.is_none() {
            let error = Diagnostic::error("expected a whole number that is not negative");
            self.findings.report(span.clone(), error.with_help(r#"write it as 10 or as "10""#));
        }
        Some(Parameter { value: value?, span })
    }

    fn max_length(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        written: &Written<'_>,
        places: &mut Places<ColumnPart>,
    ) -> Option<u64> {
        let length = self.parameter(keys.max_length, written, 0)?;
        places.add(ColumnPart::MaxLength, length.span);
        Some(length.value).filter(|&length| length > 0 || !keys.zero_is_unset())
    }

    fn precision(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        written: &Written<'_>,
        places: &mut Places<ColumnPart>,
    ) -> Option<Precision> {
        let digits = self.parameter(keys.precision, written, 0);
        let scale = self.parameter(keys.scale, written, 1);
        let Some(digits) = digits else {
            let error = Diagnostic::error("`scale` needs `precision`").with_help("add `precision`");
            self.findings.report(scale?.span, error);
            return None;
        };
        let mut precision = Precision { digits: self.digit_count(&digits)?, scale: 0 };
        places.add(ColumnPart::Precision, digits.span);
        if let Some(scale) = scale {
            precision.scale = self.digit_count(&scale)?;
            places.add(ColumnPart::Scale, scale.span);
        }
        let is_unset = keys.zero_is_unset() && precision == Precision { digits: 0, scale: 0 };
        (!is_unset).then_some(precision)
    }

    fn digit_count(&mut self, count: &Parameter) -> Option<u8> {
        let small = count.value.try_into().ok();
        if small.is_none() {
            self.findings.report(count.span.clone(), validate::too_many_digits(count.value));
        }
        small
    }

    fn timestamp(&mut self, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) -> Type {
        let Some(digits) = self.parameter(keys.timestamp_precision, written, 0) else {
            return Type::Timestamp;
        };
        validate::timestamp_with_precision(digits.value).unwrap_or_else(|error| {
            self.findings.report(digits.span, error);
            Type::Timestamp
        })
    }

    fn range_element(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        written: &Written<'_>,
    ) -> Option<RangeElement> {
        let keyed = keys.range_element.and_then(|entry| self.typed::<serde_json::Value>(entry));
        let keyed_name = keyed.as_ref().map(|value| {
            let mut members = value.as_object().into_iter().flatten();
            let inner = members.find(|(key, _)| is_key(key, "type"));
            inner.map_or(value, |(_, name)| name).as_str().unwrap_or_default()
        });
        let name = keyed_name.or(written.arguments.first().copied());
        let element = name.and_then(Type::named).and_then(RangeElement::of);
        if element.is_none() {
            let span = keys.range_element.map_or(written.span.clone(), |entry| entry.value.span());
            let message = "a RANGE needs a `rangeElementType` of DATE, DATETIME or TIMESTAMP";
            let help = r#"for instance "rangeElementType": {"type": "DATE"}"#;
            self.findings.report(span, Diagnostic::error(message).with_help(help));
        }
        element
    }

    fn foreign(&mut self, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) -> Option<String> {
        if keys.foreign.is_none() {
            let error = Diagnostic::error("a FOREIGN column needs a `foreignTypeDefinition`")
                .with_help(r#"for instance "foreignTypeDefinition": "VARCHAR(10)""#);
            self.findings.report(written.span.clone(), error);
        }
        self.string(keys.foreign?).map(Into::into)
    }
}

fn unknown_type(name: &str) -> Diagnostic {
    if name.eq_ignore_ascii_case("ARRAY") {
        return Diagnostic::error("a schema file has no ARRAY type")
            .with_help(r#"give the type of the elements, and "mode": "REPEATED""#);
    }
    let aliases = ["INTEGER", "FLOAT", "BOOLEAN", "STRUCT"];
    let names: Vec<_> = Type::usual_names().chain(aliases).collect();
    Diagnostic::unknown("type", name, &names)
}

impl TypeKeys<'_, '_> {
    pub fn has_fields(&self) -> bool {
        self.fields.is_some_and(|entry| entry.value.has_content())
    }

    /// The Storage API cannot tell 0 from absent, so its schemas may print all three keys as 0.
    fn zero_is_unset(&self) -> bool {
        self.max_length.is_some() && self.precision.is_some() && self.scale.is_some()
    }
}
