//! Gets JSON text out of any deserializer.
//!
//! serde_json hands over a value's own text. But inside a tagged enum or a flattened struct, serde
//! has parsed the value already, and the text has to be written anew. By then any number with a
//! point has been an `f64`.

use std::fmt;

use base64::Engine;
use serde::de::value::{MapAccessDeserializer, UnitDeserializer};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::value::RawValue;

use super::JsonText;

pub(super) enum Captured {
    Original(Box<RawValue>),
    Rewritten(String),
}

impl Captured {
    pub fn as_text(&self) -> JsonText<'_> {
        match self {
            Self::Original(raw) => JsonText { text: raw.get(), has_exact_numbers: true },
            Self::Rewritten(text) => JsonText { text, has_exact_numbers: false },
        }
    }
}

pub(super) fn json_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Captured, D::Error> {
    // A tree of `serde_json::Value`s offers its text as if that were the original, digits and all.
    if std::any::type_name::<D>().trim_start_matches('&').starts_with("serde_json::value::Value")
        || std::any::type_name::<D>().contains("serde_json::map::Map<")
    {
        return Capture.visit_newtype_struct(deserializer);
    }
    deserializer.deserialize_newtype_struct(raw_value_name(), Capture)
}

/// The name by which `RawValue` asks serde_json for a value's text. It is learnt by watching it ask.
pub(super) fn raw_value_name() -> &'static str {
    struct Listener<'a>(&'a mut &'static str);

    impl<'de> Deserializer<'de> for Listener<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
            UnitDeserializer::new().deserialize_any(visitor)
        }

        fn deserialize_newtype_struct<V: Visitor<'de>>(
            self,
            name: &'static str,
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = name;
            self.deserialize_any(visitor)
        }

        forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
        }
    }

    static NAME: std::sync::LazyLock<&str> = std::sync::LazyLock::new(|| {
        let mut name = "";
        let _always_an_error = Box::<RawValue>::deserialize(Listener(&mut name));
        name
    });
    &NAME
}

struct Capture;

impl<'de> Visitor<'de> for Capture {
    type Value = Captured;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value of a self-describing format, such as JSON")
    }

    /// This is how serde_json answers.
    fn visit_map<A: MapAccess<'de>>(self, answer: A) -> Result<Captured, A::Error> {
        Box::<RawValue>::deserialize(MapAccessDeserializer::new(answer)).map(Captured::Original)
    }

    /// This is how all others do.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<Captured, D::Error> {
        let mut text = String::new();
        Rewrite(&mut text).deserialize(value)?;
        Ok(Captured::Rewritten(text))
    }
}

/// Appends a value as JSON. Unlike `serde_json::Value`, it keeps a key that is given twice.
struct Rewrite<'a>(&'a mut String);

impl Rewrite<'_> {
    fn scalar<E>(self, value: impl Into<serde_json::Value>) -> Result<(), E> {
        self.0.push_str(&value.into().to_string());
        Ok(())
    }

    fn close<E>(self, bracket: char) -> Result<(), E> {
        if self.0.ends_with(',') {
            self.0.pop();
        }
        self.0.push(bracket);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Rewrite<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rewrite<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.scalar(flag)
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.scalar(number)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.scalar(number)
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        if number.is_finite() { self.scalar(number) } else { self.scalar(number.to_string()) }
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.scalar(text)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<(), E> {
        self.scalar(base64::prelude::BASE64_STANDARD.encode(bytes))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_some<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        self.deserialize(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        self.0.push('[');
        while elements.next_element_seed(Rewrite(self.0))?.is_some() {
            self.0.push(',');
        }
        self.close(']')
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        self.0.push('{');
        while let Some(key) = members.next_key::<String>()? {
            // With serde_json's `arbitrary_precision`, a number comes as a map of its digits.
            if key == "$serde_json::private::Number" {
                self.0.pop();
                self.0.push_str(&members.next_value::<String>()?);
                return Ok(());
            }
            Rewrite(self.0).scalar::<A::Error>(key)?;
            self.0.push(':');
            members.next_value_seed(Rewrite(self.0))?;
            self.0.push(',');
        }
        self.close('}')
    }
}
