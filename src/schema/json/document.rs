//! Splits a schema file into lists, objects and raw values that know their place in it.
//!
//! serde_json does the parsing, in one pass. It reports no positions, but a raw value borrows from
//! the text, and that says where the parser is.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Diagnostic, Source};
use crate::schema::resource::{Content, Entry, MAX_NESTING, Node, is_key, reason};
use crate::schema::validate::{MAX_COLUMNS, too_deep, too_many_columns};

/// A value takes many times its text once it is parsed. This allows 20 for each of the most columns.
const MAX_VALUES: usize = 20 * MAX_COLUMNS;

pub(super) fn parse(source: &Source) -> Result<Node<'_>, Diagnostic> {
    let mut parser =
        Parser { text: &source.text, cursor: 0, nesting: 0, elements: 0, values: 0, limit: None };
    let mut json = serde_json::Deserializer::from_str(&source.text);
    let parsed = (&mut parser).deserialize(&mut json).and_then(|root| json.end().map(|()| root));
    parsed.map_err(|error| match parser.limit {
        Some(limit) => limit.at(source.locate(parser.cursor..parser.cursor)),
        None => syntax_error(source, &error),
    })
}

fn syntax_error(source: &Source, error: &serde_json::Error) -> Diagnostic {
    let text = &source.text;
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let mut offset = text.floor_char_boundary(offset);
    let (before, after) = (text[..offset].trim_end(), &text[offset..]);
    let mut reason = reason(error);
    let help = if text.trim().is_empty() {
        reason = "the file is empty".to_owned();
        r#"a schema is an array of columns, such as [{"name": "id", "type": "INT64"}]"#
    } else if text.contains('\0') {
        "the file holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8"
    } else if error.is_eof() {
        offset = before.len();
        "the file ends early; close every bracket, brace and quote"
    } else if before.ends_with(',') && after.starts_with([']', '}']) {
        (offset, reason) = (before.len() - 1, "trailing comma".to_owned());
        "remove this comma"
    } else if after.starts_with(['/', '#']) {
        "JSON has no comments; put the text in a \"description\""
    } else if after.starts_with("<<<<<<<") {
        "resolve this merge conflict"
    } else if after.starts_with(['\'', '“', '”']) {
        "JSON strings take straight double quotes"
    } else if reason.starts_with("trailing characters") {
        "a schema is one JSON value; if this file holds rows, move it or exclude it in bqschema.toml"
    } else if after.starts_with(':') && reason.ends_with("`]`") {
        "this key is outside any column: add the `{` that is missing above it"
    } else if reason.starts_with("expected `,`") {
        "add the comma that is missing before this, or escape a quote inside a string as \\\""
    } else if reason.starts_with("control character") {
        "close the string, or write a line break inside it as \\n"
    } else {
        "mend the JSON here; the rest of the file is checked once it parses"
    };
    Diagnostic::error(format!("invalid JSON: {reason}"))
        .at(source.locate(offset..offset + 1))
        .with_help(help)
}

struct Parser<'a> {
    text: &'a str,
    /// Just past the last token that serde_json has read.
    cursor: usize,
    nesting: usize,
    elements: usize,
    /// About how many keys and values have been passed.
    values: usize,
    limit: Option<Diagnostic>,
}

impl<'a> Parser<'a> {
    fn next_token(&mut self) -> Option<u8> {
        let rest = &self.text.as_bytes()[self.cursor..];
        let gap = rest.iter().position(|b| !b.is_ascii_whitespace() && !b",:".contains(b))?;
        self.cursor += gap;
        Some(rest[gap])
    }

    fn raw(&mut self, value: &'a RawValue) -> Node<'a> {
        let text = value.get();
        let start = text.as_ptr().addr() - self.text.as_ptr().addr();
        self.cursor = start + text.len();
        Node { span: start..self.cursor, content: Content::Json(text) }
    }

    fn refuse<E: de::Error>(&mut self, limit: Diagnostic) -> E {
        self.limit = Some(limit);
        E::custom("past a limit")
    }
}

impl<'a> DeserializeSeed<'a> for &mut Parser<'a> {
    type Value = Node<'a>;

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Result<Node<'a>, D::Error> {
        if !matches!(self.next_token(), Some(b'[' | b'{')) {
            return de::Deserialize::deserialize(json).map(|value| self.raw(value));
        }
        if self.nesting == MAX_NESTING {
            return Err(self.refuse(too_deep()));
        }
        let start = self.cursor;
        self.cursor += 1;
        self.nesting += 1;
        let content = json.deserialize_any(&mut *self)?;
        self.nesting -= 1;
        self.next_token();
        self.cursor += 1;
        Ok(Node { span: start..self.cursor, content })
    }
}

impl<'a> Visitor<'a> for &mut Parser<'a> {
    type Value = Content<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Content<'a>, A::Error> {
        let mut nodes = Vec::new();
        while let Some(node) = list.next_element_seed(&mut *self)? {
            self.elements += 1;
            if self.elements > MAX_COLUMNS {
                self.cursor = node.span.start;
                return Err(self.refuse(too_many_columns()));
            }
            nodes.push(node);
        }
        Ok(Content::List(nodes))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Content<'a>, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = object.next_key()? {
            let key = self.raw(key);
            let (key_span, key) = (key.span(), key.as_word());
            let value = if is_key(&key, "fields") || self.nesting == 1 && is_key(&key, "schema") {
                object.next_value_seed(&mut *self)?
            } else {
                self.raw(object.next_value()?)
            };
            self.values += count_values(&value);
            if self.values > MAX_VALUES {
                self.cursor = key_span.start;
                return Err(self.refuse(too_many_values()));
            }
            entries.push(Entry { key, key_span, value });
        }
        Ok(Content::Object(entries))
    }
}

/// It counts punctuation, since the text of a raw value is not parsed yet.
fn count_values(node: &Node<'_>) -> usize {
    match node.content {
        Content::Json(text) if text.starts_with(['[', '{']) => {
            text.bytes().filter(|byte| matches!(byte, b',' | b':' | b'[' | b'{')).count()
        }
        _ => 1,
    }
}

fn too_many_values() -> Diagnostic {
    Diagnostic::error("the file has more than 2,000,000 keys and values")
        .with_help("if it holds data, and is no schema, exclude it in bqschema.toml")
}
