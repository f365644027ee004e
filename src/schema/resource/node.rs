//! Lists, objects and scalars that know their place in a schema file.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

use crate::schema::validate::MAX_RECORD_LEVELS;

/// Each level takes a list and an object. The slack lets `validate` name the column at fault.
pub(in crate::schema) const MAX_NESTING: usize = 2 * MAX_RECORD_LEVELS + 20;

#[derive(Clone)]
pub(in crate::schema) struct Node<'a> {
    pub span: Range<usize>,
    pub content: Content<'a>,
}

#[derive(Clone)]
pub(in crate::schema) enum Content<'a> {
    /// A JSON value that cannot hold columns. It is parsed only if it is asked for.
    Json(&'a str),
    /// A YAML scalar without quotes. It is text wherever text is wanted, so `no` can name a column.
    Plain(Cow<'a, str>),
    /// A YAML scalar that can only be text.
    Quoted(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Object(Vec<Entry<'a>>),
}

#[derive(Clone)]
pub(in crate::schema) struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Range<usize>,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Its first character, for a problem that is about all of it.
    pub fn opening(&self) -> Range<usize> {
        self.span.start..self.span.start + 1
    }

    pub fn is_null(&self) -> bool {
        match &self.content {
            Content::Json(text) => *text == "null",
            Content::Plain(text) => matches!(&**text, "" | "~" | "null" | "Null" | "NULL"),
            _ => false,
        }
    }

    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        match &self.content {
            Content::Json(raw) => {
                let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
                if inner.contains('\\') {
                    serde_json::from_str(raw).ok().map(Cow::Owned)
                } else {
                    Some(inner.into())
                }
            }
            Content::Plain(text) | Content::Quoted(text) => Some(text.clone()),
            Content::List(_) | Content::Object(_) => None,
        }
    }

    /// A string's content, or any other value as it is written.
    pub fn as_word(&self) -> Cow<'a, str> {
        self.as_str().unwrap_or(match self.content {
            Content::Json(text) => text.into(),
            Content::List(_) => "[...]".into(),
            _ => "{...}".into(),
        })
    }

    pub fn kind(&self) -> Kind {
        match &self.content {
            _ if self.is_null() => Kind::Null,
            Content::Json(text) => match text.as_bytes().first() {
                Some(b'"') => Kind::String,
                Some(b'[') => Kind::Array,
                Some(b'{') => Kind::Object,
                Some(b't' | b'f') => Kind::Boolean,
                _ => Kind::Number,
            },
            Content::Plain(_) | Content::Quoted(_) => Kind::String,
            Content::List(_) => Kind::Array,
            Content::Object(_) => Kind::Object,
        }
    }

    /// Tools that print every key write the unset ones as empty or 0.
    pub fn has_content(&self) -> bool {
        match &self.content {
            Content::List(nodes) => !nodes.is_empty(),
            Content::Object(entries) => !entries.is_empty(),
            _ => !matches!(&*self.as_word(), "" | "0" | "{}"),
        }
    }

    pub fn has_same_value_as(&self, other: &Self) -> bool {
        Value::deserialize(self).ok() == Value::deserialize(other).ok()
    }
}

/// The kind of a value. It displays for messages, as in "found a string".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::schema) enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        })
    }
}

/// Keys match in any letter case, and in protobuf's `snake_case` too.
pub(in crate::schema) fn is_key(written: &str, known: &str) -> bool {
    let letters = written.bytes().filter(|&byte| byte != b'_');
    letters.map(|byte| byte.to_ascii_lowercase()).eq(known.bytes().map(|b| b.to_ascii_lowercase()))
        && !written.starts_with('_')
}

/// serde_json's message without its position, which diagnostics show in their own way.
pub(in crate::schema) fn reason(error: &Error) -> String {
    let mut message = error.to_string();
    message.truncate(message.rfind(" at line ").unwrap_or(message.len()));
    message
}

impl<'de> Deserializer<'de> for &'de Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.content {
            _ if self.is_null() => visitor.visit_unit(),
            Content::Json(text) => {
                serde_json::Deserializer::from_str(text).deserialize_any(visitor)
            }
            Content::Plain(text) => match &**text {
                "true" | "True" | "TRUE" => visitor.visit_bool(true),
                "false" | "False" | "FALSE" => visitor.visit_bool(false),
                _ => match text.parse::<serde_json::Number>() {
                    // A number that would be spelled otherwise, such as the version 1.10, stays text.
                    Ok(number) if number.to_string() == *text => number.deserialize_any(visitor),
                    _ => visitor.visit_borrowed_str(text),
                },
            },
            Content::Quoted(text) => visitor.visit_borrowed_str(text),
            Content::List(nodes) => SeqDeserializer::new(nodes.iter()).deserialize_any(visitor),
            Content::Object(entries) => {
                let pairs = entries.iter().map(|entry| (&*entry.key, &entry.value));
                MapDeserializer::new(pairs).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.content {
            Content::Plain(text) if !self.is_null() => visitor.visit_borrowed_str(text),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for &'de Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
