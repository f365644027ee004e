//! What generated rows need for serde: the JSON that `bq load` takes.
//!
//! Values are read from their JSON text, so that a decimal keeps all its digits.

mod capture;
#[cfg(feature = "client")]
mod cell_deserializer;
#[cfg(feature = "client")]
pub(crate) mod decoded;
mod object;
mod values;

pub use object::{Object, Reader, Writer};
pub use serde::ser::SerializeMap;
pub use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Error;

/// Anything that a column can hold, as JSON.
pub trait Value: Sized {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    fn read(json: JsonText<'_>) -> Result<Self, Error>;

    #[cfg(feature = "client")]
    fn read_cell(cell: decoded::Cell<'_>) -> Result<Self, Error>;

    /// What a required field is if the object lacks it.
    fn when_absent() -> Option<Self> {
        None
    }

    /// Fills a required field of a struct that is about to be thrown away.
    fn stand_in() -> Self;
}

/// The text of one JSON value.
#[derive(Clone, Copy, Debug)]
pub struct JsonText<'a> {
    text: &'a str,
    /// False if its numbers with a point or an exponent have been an `f64` on their way here.
    has_exact_numbers: bool,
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

pub fn deserialize<'de, T: Value, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    #[cfg(feature = "client")]
    if cell_deserializer::is_cell::<D>() {
        return cell_deserializer::read(deserializer);
    }
    let captured = capture::json_text(deserializer)?;
    T::read(captured.as_text()).map_err(serde::de::Error::custom)
}

/// Implements serde's two traits for a type that implements [`Value`].
#[doc(hidden)]
#[macro_export]
macro_rules! serde_as_json {
    ($type:ty) => {
        impl $crate::row::json::Serialize for $type {
            fn serialize<Sink_: $crate::row::json::Serializer>(
                &self,
                sink: Sink_,
            ) -> ::core::result::Result<Sink_::Ok, Sink_::Error> {
                $crate::row::json::Value::write(self, sink)
            }
        }

        impl<'de> $crate::row::json::Deserialize<'de> for $type {
            fn deserialize<Json_: $crate::row::json::Deserializer<'de>>(
                json: Json_,
            ) -> ::core::result::Result<Self, Json_::Error> {
                $crate::row::json::deserialize(json)
            }
        }
    };
}
