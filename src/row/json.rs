//! What generated rows need for serde: the JSON that `bq load` takes.
//!
//! Values are read from their raw text, so that a decimal keeps all its digits. That works with
//! serde_json only.

use std::borrow::Cow;
use std::fmt;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::de::{self, MapAccess, Visitor};
use serde::ser;
#[doc(hidden)]
pub use serde::ser::SerializeMap;
#[doc(hidden)]
pub use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::Error;
use crate::value::load::{Dialect, Load, Token, load_bytes};
use crate::value::{ChangeSequence, ChangeType, Excess};
use crate::{
    BigNumeric, Date, DateTime, Geography, Interval, Json, Numeric, PicoTimestamp, Range, Time,
    Timestamp,
};

/// Integers beyond this are written as strings, because many JSON readers would round them.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A struct that is a JSON object. Generated code implements it.
pub trait Object: Sized {
    /// The names of its columns, sorted without regard to ASCII letter case.
    const COLUMNS: &'static [&'static str];

    /// Puts each column that has a value.
    ///
    /// # Errors
    /// The serializer's.
    fn write<M: SerializeMap>(&self, object: &mut Writer<M>) -> Result<(), M::Error>;

    /// Takes each column, by its index in [`Self::COLUMNS`].
    ///
    /// The reader keeps any error, and the result is then thrown away. A `?` for each column
    /// would make the time to compile quadratic.
    fn read(object: &mut Reader<'_>) -> Self;
}

/// Anything that a column can hold, as JSON.
pub trait Value: Sized {
    #[doc(hidden)]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    #[doc(hidden)]
    fn read(json: &str) -> Result<Self, Error>;
    /// Fills a `REQUIRED` field of a struct that is about to be thrown away.
    #[doc(hidden)]
    fn stand_in() -> Self;
}

struct AsJson<'a, T>(&'a T);

impl<T: Value> Serialize for AsJson<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

#[cfg(feature = "client")]
pub(crate) fn write(value: &impl Value, out: &mut Vec<u8>) -> serde_json::Result<()> {
    serde_json::to_writer(out, &AsJson(value))
}

/// A column's key in a JSON row, with the quotes and the colon.
#[cfg(feature = "ndjson")]
pub(crate) fn key(column: &str) -> String {
    format!("{}:", serde_json::Value::from(column))
}

/// Appends a comma, unless an object or an array has just been opened.
#[cfg(feature = "client")]
#[inline]
pub(crate) fn separate(out: &mut Vec<u8>) {
    if !matches!(out.last(), Some(b'{' | b'[')) {
        out.push(b',');
    }
}

/// Writes the members of an object. NULL columns and empty arrays are left out.
#[derive(Debug)]
pub struct Writer<M>(M);

#[doc(hidden)]
impl<M: SerializeMap> Writer<M> {
    pub fn required(&mut self, column: &str, value: &impl Value) -> Result<(), M::Error> {
        self.0.serialize_entry(column, &AsJson(value))
    }

    pub fn optional(&mut self, column: &str, value: &Option<impl Value>) -> Result<(), M::Error> {
        value.as_ref().map_or(Ok(()), |value| self.required(column, value))
    }

    pub fn repeated(&mut self, column: &str, values: &[impl Value]) -> Result<(), M::Error> {
        if values.is_empty() {
            return Ok(());
        }
        self.0.serialize_entry(column, &values.iter().map(AsJson).collect::<Vec<_>>())
    }
}

/// The members of an object, matched to columns.
#[derive(Debug)]
pub struct Reader<'a> {
    columns: &'static [&'static str],
    values: Vec<Option<&'a str>>,
    error: Option<Error>,
}

#[doc(hidden)]
impl<'a> Reader<'a> {
    fn new(json: &'a str, columns: &'static [&'static str]) -> Result<Self, Error> {
        let members = serde_json::Deserializer::from_str(json).deserialize_map(Members);
        let mut values = vec![None; columns.len()];
        for (key, value) in members.map_err(|_| Error::new("expected an object"))? {
            let found = columns.binary_search_by(|column| folded(column).cmp(folded(&key)));
            let index =
                found.map_err(|_| Error::new("the table has no such column").within(&key))?;
            if values[index].replace(value.get()).is_some() {
                return Err(Error::new("it is given twice").within(&key));
            }
        }
        Ok(Self { columns, values, error: None })
    }

    pub fn required<T: Value>(&mut self, index: usize) -> T {
        let json =
            self.present(index).ok_or_else(|| Error::new("it is REQUIRED, but has no value"));
        self.keep(index, json.and_then(T::read)).unwrap_or_else(T::stand_in)
    }

    pub fn optional<T: Value>(&mut self, index: usize) -> Option<T> {
        self.keep(index, T::read(self.present(index)?))
    }

    pub fn repeated<T: Value>(&mut self, index: usize) -> Vec<T> {
        let element = |(index, json): (usize, &RawValue)| match json.get() {
            "null" => Err(Error::new("an array cannot hold null").at_index(index)),
            json => T::read(json).map_err(|error| error.at_index(index)),
        };
        let values =
            match serde_json::from_str::<Vec<&RawValue>>(self.present(index).unwrap_or("[]")) {
                Ok(elements) => elements.into_iter().enumerate().map(element).collect(),
                Err(_) => Err(Error::new("expected an array")),
            };
        self.keep(index, values).unwrap_or_default()
    }

    fn keep<T>(&mut self, index: usize, result: Result<T, Error>) -> Option<T> {
        result
            .map_err(|error| self.error.get_or_insert_with(|| error.within(self.columns[index])))
            .ok()
    }

    fn present(&self, index: usize) -> Option<&'a str> {
        self.values[index].filter(|json| *json != "null")
    }
}

fn folded(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().map(|byte| byte.to_ascii_lowercase())
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}

#[doc(hidden)]
pub fn deserialize<'de, T: Value, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::read(Box::<RawValue>::deserialize(deserializer)?.get()).map_err(de::Error::custom)
}

/// Implements serde's two traits for a type that implements [`Value`].
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_json {
    ($type:ty $(, $generic:ident: $($bound:tt)+)?) => {
        impl$(<$generic: $($bound)+>)? $crate::row::json::Serialize for $type {
            fn serialize<Sink_: $crate::row::json::Serializer>(
                &self,
                sink: Sink_,
            ) -> ::core::result::Result<Sink_::Ok, Sink_::Error> {
                $crate::row::json::Value::write(self, sink)
            }
        }

        impl<'de $(, $generic: $($bound)+)?> $crate::row::json::Deserialize<'de> for $type {
            fn deserialize<Json_: $crate::row::json::Deserializer<'de>>(
                json: Json_,
            ) -> ::core::result::Result<Self, Json_::Error> {
                $crate::row::json::deserialize(json)
            }
        }
    };
}

impl<T: Object> Value for T {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = Writer(serializer.serialize_map(None)?);
        Object::write(self, &mut object)?;
        object.0.end()
    }

    fn read(json: &str) -> Result<Self, Error> {
        let mut object = Reader::new(json, T::COLUMNS)?;
        let value = Object::read(&mut object);
        object.error.map_or(Ok(value), Err)
    }

    fn stand_in() -> Self {
        Object::read(&mut Reader {
            columns: T::COLUMNS,
            values: vec![None; T::COLUMNS.len()],
            error: None,
        })
    }
}

impl<T: Value + Copy + Ord> Object for Range<T> {
    const COLUMNS: &'static [&'static str] = &["end", "start"];

    fn write<M: SerializeMap>(&self, object: &mut Writer<M>) -> Result<(), M::Error> {
        object.optional("start", &self.start())?;
        object.optional("end", &self.end())
    }

    fn read(object: &mut Reader<'_>) -> Self {
        Self::new(object.optional(1), object.optional(0)).unwrap_or_else(|error| {
            object.error.get_or_insert(Error::new(error));
            Self::UNBOUNDED
        })
    }
}
serde_as_json!(Range<T>, T: Value + Copy + Ord);

/// A scalar's text, unescaped.
fn scalar(json: &str) -> Result<Cow<'_, str>, Error> {
    match json.as_bytes().first() {
        Some(b'"') => serde_json::from_str(json).map(Cow::Owned).map_err(Error::new),
        Some(b'[' | b'{' | b'n') => Err(Error::new("expected a single value")),
        _ => Ok(json.into()),
    }
}

fn with_token<T>(
    json: &str,
    load: impl FnOnce(Token<'_>) -> Result<T, crate::value::Error>,
) -> Result<T, Error> {
    load(Token { text: scalar(json)?.as_bytes(), is_quoted: json.starts_with('"') })
        .map_err(Error::new)
}

fn load<T: Load>(json: &str) -> Result<T, Error> {
    with_token(json, |token| T::load(token, Dialect { epoch: None, excess: Excess::Refuse }))
}

macro_rules! value {
    ($($type:ty),+ => |$value:ident, $serializer:ident| $write:expr, $read:expr) => {$(
        impl Value for $type {
            fn write<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $write
            }

            fn read(json: &str) -> Result<Self, Error> {
                $read(json)
            }

            fn stand_in() -> Self {
                let samples = [
                    "0", r#""""#, r#""1970-1-1""#, r#""0:0""#, r#""P0D""#, r#""POINT EMPTY""#,
                    r#""UPSERT""#, r#""0""#,
                ];
                let readable = samples.into_iter().find_map(|json| Self::read(json).ok());
                readable.expect("each type reads one of these")
            }
        }
    )+};
}
value!(bool => |flag, out| out.serialize_bool(*flag), load);
value!(i64 => |number, out| match number.unsigned_abs() {
    ..=MAX_SAFE_INTEGER => out.serialize_i64(*number),
    _ => out.collect_str(number),
}, load);
value!(f64 => |number, out| match *number {
    f64::INFINITY => out.serialize_str("Infinity"),
    f64::NEG_INFINITY => out.serialize_str("-Infinity"),
    other if other.is_nan() => out.serialize_str("NaN"),
    finite => out.serialize_f64(finite),
}, load);
value!(String => |text, out| out.serialize_str(text), |json| scalar(json).map(Cow::into_owned));
value!(Vec<u8> => |bytes, out| out.collect_str(&Base64Display::new(bytes, &STANDARD)), |json| {
    let mut bytes = Vec::new();
    with_token(json, |token| load_bytes(token, &mut bytes)).map(|()| bytes)
});
value!(Geography => |shape, out| out.collect_str(shape), |json| Self::new(scalar(json)?).map_err(Error::new));
// A line break can only be white space here, and would end a line of NDJSON.
value!(Json => |json, out| {
    RawValue::from_string(json.as_str().replace(['\r', '\n'], " ")).map_err(ser::Error::custom)?.serialize(out)
}, |json| Self::new(json).map_err(Error::new));

macro_rules! as_text {
    ($($type:ty),+) => {$(
        value!($type => |value, out| out.collect_str(value), load);
        serde_as_json!($type);
    )+};
}
as_text!(
    Numeric,
    BigNumeric,
    Date,
    Time,
    DateTime,
    Timestamp,
    PicoTimestamp,
    Interval,
    ChangeType,
    ChangeSequence
);
serde_as_json!(Geography);
serde_as_json!(Json);
