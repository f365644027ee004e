//! Reads a column's type: its name in any spelling, and the parameters that suit it.

use std::ops::Range;

use super::column::Span;
use super::document::{self, Content, Entry, MAX_RECORD_LEVELS};
use super::read::Reader;
use super::{Precision, RangeElement, Type};
use crate::diagnostic::Diagnostic;

/// Every spelling of each type, its own first. The digits are the Storage API's numbers.
static TYPES: [(&[&str], Type); 17] = [
    (&["STRING", "1"], Type::String(None)),
    (&["INT64", "INTEGER", "INT", "SMALLINT", "BIGINT", "TINYINT", "BYTEINT", "2"], Type::Int64),
    (&["FLOAT64", "FLOAT", "DOUBLE", "3"], Type::Float64),
    (&["RECORD", "STRUCT", "4"], Type::Record(Vec::new())),
    (&["BYTES", "5"], Type::Bytes(None)),
    (&["BOOL", "BOOLEAN", "6"], Type::Bool),
    (&["TIMESTAMP", "7"], Type::Timestamp),
    (&["DATE", "8"], Type::Date),
    (&["TIME", "9"], Type::Time),
    (&["DATETIME", "10"], Type::DateTime),
    (&["GEOGRAPHY", "11"], Type::Geography),
    (&["NUMERIC", "DECIMAL", "12"], Type::Numeric(None)),
    (&["BIGNUMERIC", "BIGDECIMAL", "13"], Type::BigNumeric(None)),
    (&["INTERVAL", "14"], Type::Interval),
    (&["JSON", "15"], Type::Json),
    (&["RANGE", "16"], Type::Range(RangeElement::Date)),
    (&["FOREIGN"], Type::Foreign(String::new())),
];

fn named(word: &str) -> Option<&'static Type> {
    let word = word.trim();
    let spells = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    TYPES.iter().find(|(names, _)| spells(names)).map(|(_, kind)| kind)
}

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

/// A parameter's value and where it stands.
type Parameter = Option<(u64, Range<usize>)>;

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
    pub fn kind(&mut self, keys: &TypeKeys<'_, 'a>, column: &Span) -> Option<Type> {
        let children = match keys.fields {
            Some(entry) if self.path.len() > MAX_RECORD_LEVELS && has_content(entry) => {
                self.report(column.0.clone(), document::too_deep());
                return None;
            }
            Some(entry) => self.columns(&entry.value),
            None => Vec::new(),
        };
        let Some(entry) = keys.name else {
            let example = if children.is_empty() { "STRING" } else { "RECORD" };
            let error = Diagnostic::error("the column has no `type`");
            self.report(
                column.0.clone(),
                error.with_help(format!(r#"add one, such as "type": "{example}""#)),
            );
            return None;
        };
        let word = entry.value.as_str().unwrap_or(entry.value.text.into());
        let written = Written::new(&word, entry.value.span());
        let Some(kind) = named(written.name) else {
            self.unknown_type(entry, written.name);
            return None;
        };
        self.refuse_misplaced(kind, keys, &written);
        Some(match kind {
            Type::String(_) => Type::String(self.max_length(keys, &written)),
            Type::Bytes(_) => Type::Bytes(self.max_length(keys, &written)),
            Type::Numeric(_) => Type::Numeric(self.precision(keys, &written, 9, 29)),
            Type::BigNumeric(_) => Type::BigNumeric(self.precision(keys, &written, 38, 38)),
            Type::Timestamp => self.timestamp(keys, &written),
            Type::Range(_) => Type::Range(self.range_element(keys, &written)?),
            Type::Foreign(_) => Type::Foreign(self.foreign(keys, &written)?),
            Type::Record(_) if !keys.fields.is_some_and(has_content) => {
                let message = format!("the RECORD `{}` has no fields", self.path.join("."));
                let help = r#"list at least one under "fields", or make the column JSON"#;
                self.report(column.0.clone(), Diagnostic::error(message).with_help(help));
                return None;
            }
            Type::Record(_) => Type::Record(children),
            plain => plain.clone(),
        })
    }

    fn unknown_type(&mut self, entry: &Entry<'a>, name: &str) {
        if name.eq_ignore_ascii_case("ARRAY") {
            let error = Diagnostic::error("a schema file has no ARRAY type")
                .with_help(r#"give the type of the elements, and "mode": "REPEATED""#);
            return self.report(entry.value.span(), error);
        }
        let aliases = ["INTEGER", "FLOAT", "BOOLEAN", "STRUCT"];
        let names: Vec<_> = TYPES.iter().map(|(names, _)| names[0]).chain(aliases).collect();
        self.unknown(&entry.value, "type", name, &names);
    }

    fn refuse_misplaced(&mut self, kind: &Type, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) {
        let has_length = matches!(kind, Type::String(_) | Type::Bytes(_));
        let is_decimal = matches!(kind, Type::Numeric(_) | Type::BigNumeric(_));
        let (is_timestamp, is_range) = (*kind == Type::Timestamp, matches!(kind, Type::Range(_)));
        for (entry, suits, owners) in [
            (keys.fields, matches!(kind, Type::Record(_)), "RECORD"),
            (keys.max_length, has_length, "STRING and BYTES"),
            (keys.precision, is_decimal, "NUMERIC and BIGNUMERIC"),
            (keys.scale, is_decimal, "NUMERIC and BIGNUMERIC"),
            (keys.timestamp_precision, is_timestamp, "TIMESTAMP"),
            (keys.range_element, is_range, "RANGE"),
            (keys.foreign, matches!(kind, Type::Foreign(_)), "FOREIGN"),
        ] {
            self.misplaced(entry.filter(|entry| !suits && has_content(entry)), owners);
        }
        let most = if is_decimal { 2 } else { usize::from(has_length || is_timestamp || is_range) };
        if written.arguments.len() > most {
            let error = Diagnostic::error(format!("too many parameters for {}", written.name));
            let help = match kind {
                Type::Record(_) => r#"list the fields under "fields""#,
                _ => "remove them",
            };
            self.report(written.span.clone(), error.with_help(help));
        }
    }

    /// A number given under its key, or as the type's argument at `position`.
    fn parameter(
        &mut self,
        entry: Option<&Entry<'a>>,
        written: &Written<'_>,
        position: usize,
    ) -> Parameter {
        let mut number = |text: &str, span: Range<usize>| {
            let number = text
                .trim()
                .strip_suffix(".0")
                .unwrap_or(text.trim())
                .parse::<i64>()
                .ok()
                .and_then(|n| n.try_into().ok());
            if number.is_none() {
                let error = Diagnostic::error("expected a whole number that is not negative");
                self.report(span.clone(), error.with_help(r#"write it as 10 or as "10""#));
            }
            Some((number?, span))
        };
        let inline =
            written.arguments.get(position).and_then(|text| number(text, written.span.clone()));
        let keyed = entry.filter(|entry| entry.value.text != r#""""#).and_then(
            |Entry { value, .. }| {
                number(&value.as_str().unwrap_or(value.text.into()), value.span())
            },
        );
        if let (Some((one, _)), Some((other, span))) = (&inline, &keyed)
            && one != other
        {
            let error = Diagnostic::error(format!("the type says {one}, but this says {other}"));
            self.report(span.clone(), error.with_help("keep one of them"));
        }
        keyed.or(inline)
    }

    fn max_length(&mut self, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) -> Option<u64> {
        let (length, span) = self.parameter(keys.max_length, written, 0)?;
        if length == 0 && !keys.zero_is_unset() {
            let error = Diagnostic::error("`maxLength` must be at least 1");
            self.report(span, error.with_help("leave it out for no limit"));
        }
        (length > 0).then_some(length)
    }

    fn precision(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        written: &Written<'_>,
        most_scale: u64,
        most_whole: u64,
    ) -> Option<Precision> {
        let (digits, scale) =
            (self.parameter(keys.precision, written, 0), self.parameter(keys.scale, written, 1));
        let places = scale.as_ref().map_or(0, |(places, _)| *places);
        let allowed = places.max(1)..=places + most_whole;
        let (span, message, help) = match (digits, scale) {
            (None, None) => return None,
            (Some((0, _)), Some((0, _))) if keys.zero_is_unset() => return None,
            (None, Some((_, span))) => {
                (span, "`scale` needs `precision`".to_owned(), "add `precision`".to_owned())
            }
            (_, Some((_, span))) if places > most_scale => (
                span,
                format!("a scale of {places} is too large"),
                format!("the most is {most_scale}"),
            ),
            (Some((digits, span)), _) if !allowed.contains(&digits) => (
                span,
                format!("a precision of {digits} does not suit a scale of {places}"),
                format!("use {} to {}", allowed.start(), allowed.end()),
            ),
            (Some((digits, _)), _) => {
                return Some(Precision { digits: digits as u8, scale: places as u8 });
            }
        };
        self.report(span, Diagnostic::error(message).with_help(help));
        None
    }

    fn timestamp(&mut self, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) -> Type {
        match self.parameter(keys.timestamp_precision, written, 0) {
            Some((12, _)) => return Type::PicoTimestamp,
            None | Some((6, _)) => {}
            Some((digits, span)) => {
                let error =
                    Diagnostic::error(format!("a TIMESTAMP cannot have a precision of {digits}"));
                self.report(span, error.with_help("use 6 for microseconds or 12 for picoseconds"));
            }
        }
        Type::Timestamp
    }

    fn range_element(
        &mut self,
        keys: &TypeKeys<'_, 'a>,
        written: &Written<'_>,
    ) -> Option<RangeElement> {
        let keyed = keys.range_element.and_then(|entry| {
            let value = self.typed::<serde_json::Value>(entry)?;
            let inner = value.as_object().and_then(|object| {
                object.iter().find_map(|(key, name)| document::is_key(key, "type").then_some(name))
            });
            Some(inner.unwrap_or(&value).to_string().replace('"', ""))
        });
        match keyed.as_deref().or(written.arguments.first().copied()).and_then(named) {
            Some(Type::Date) => Some(RangeElement::Date),
            Some(Type::DateTime) => Some(RangeElement::DateTime),
            Some(Type::Timestamp) => Some(RangeElement::Timestamp),
            _ => {
                let span =
                    keys.range_element.map_or(written.span.clone(), |entry| entry.value.span());
                let error = Diagnostic::error(
                    "a RANGE needs a `rangeElementType` of DATE, DATETIME or TIMESTAMP",
                );
                self.report(
                    span,
                    error.with_help(r#"for instance "rangeElementType": {"type": "DATE"}"#),
                );
                None
            }
        }
    }

    fn foreign(&mut self, keys: &TypeKeys<'_, 'a>, written: &Written<'_>) -> Option<String> {
        let problem = match keys.foreign {
            _ if self.path.len() > 1 => Diagnostic::error("FOREIGN is only for top-level columns")
                .with_help("move it out of the RECORD"),
            None => Diagnostic::error("a FOREIGN column needs a `foreignTypeDefinition`")
                .with_help(r#"for instance "foreignTypeDefinition": "VARCHAR(10)""#),
            Some(_) => Diagnostic::warning("the Write API cannot write a FOREIGN column")
                .with_help("it is left out of rows"),
        };
        self.report(written.span.clone(), problem);
        self.string(keys.foreign?).map(Into::into)
    }
}

impl TypeKeys<'_, '_> {
    /// The Storage API cannot tell 0 from absent, so its schemas may print all three keys as 0.
    fn zero_is_unset(&self) -> bool {
        self.max_length.is_some() && self.precision.is_some() && self.scale.is_some()
    }
}

/// Tools that print every key write the unset ones as empty or 0.
fn has_content(entry: &Entry<'_>) -> bool {
    match &entry.value.content {
        Content::List(nodes) => !nodes.is_empty(),
        _ => !matches!(entry.value.text, "0" | r#""0""# | r#""""# | "{}"),
    }
}
