//! Splits a schema file into lists, objects and raw values that know their place in it.
//!
//! serde_json does the parsing, in one pass. It reports no positions, but a raw value borrows from
//! the text, and that says where the parser is.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Diagnostic, Source};
use crate::schema::validate::{MAX_COLUMNS, MAX_RECORD_LEVELS, too_deep, too_many_columns};

/// Each level takes a list and an object. The slack lets `validate` name the column at fault.
const MAX_NESTING: usize = 2 * MAX_RECORD_LEVELS + 20;

pub(super) struct Node<'a> {
    pub text: &'a str,
    pub start: usize,
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    /// Anything that cannot hold columns.
    Raw,
    List(Vec<Node<'a>>),
    Object(Vec<Entry<'a>>),
}

pub(super) struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Range<usize>,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_null(&self) -> bool {
        self.text == "null"
    }

    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        unquote(self.text)
    }

    /// A string's content, or any other value as it is written.
    pub fn as_word(&self) -> Cow<'a, str> {
        self.as_str().unwrap_or(self.text.into())
    }

    /// The kind of JSON value, for messages.
    pub fn kind(&self) -> &'static str {
        match self.text.as_bytes().first() {
            Some(b'"') => "a string",
            Some(b'[') => "an array",
            Some(b'{') => "an object",
            Some(b't' | b'f') => "a boolean",
            Some(b'n') => "null",
            _ => "a number",
        }
    }
}

fn unquote(raw: &str) -> Option<Cow<'_, str>> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(raw).ok().map(Cow::Owned)
    } else {
        Some(inner.into())
    }
}

/// Keys match in any letter case, and in protobuf's `snake_case` too.
pub(super) fn is_key(written: &str, known: &str) -> bool {
    let letters = written.bytes().filter(|&byte| byte != b'_');
    letters.map(|byte| byte.to_ascii_lowercase()).eq(known.bytes().map(|b| b.to_ascii_lowercase()))
        && !written.starts_with('_')
}

pub(super) fn parse(source: &Source) -> Result<Node<'_>, Diagnostic> {
    let mut parser = Parser { text: &source.text, cursor: 0, nesting: 0, elements: 0, limit: None };
    let mut json = serde_json::Deserializer::from_str(&source.text);
    let parsed = (&mut parser).deserialize(&mut json).and_then(|root| json.end().map(|()| root));
    parsed.map_err(|error| match parser.limit {
        Some(limit) => limit.at(source.locate(parser.cursor..parser.cursor)),
        None => syntax_error(source, &error),
    })
}

/// serde_json's message without its position, which diagnostics show in their own way.
pub(super) fn reason(error: &serde_json::Error) -> String {
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    message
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
        Node { text, start, content: Content::Raw }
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
        Ok(Node { text: &self.text[start..self.cursor], start, content })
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
                self.cursor = node.start;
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
            entries.push(Entry { key, key_span, value });
        }
        Ok(Content::Object(entries))
    }
}
