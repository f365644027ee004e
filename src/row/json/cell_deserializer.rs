//! Shows the cells of a row to any type that implements `Deserialize`.

use std::borrow::Cow;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::Error;

use super::Value;
use super::capture::raw_value_name;
use super::decoded::{Cell, DecodedRow, JsonCells, Node, Scalar};

/// The name by which a generated row asks for the index of its cell.
const CELL_INDEX: &str = "$bqschema::private::CellIndex";

/// Whether `D` is a [`Cell`]. The answer is known when the program is compiled.
#[inline]
pub(super) fn is_cell<D>() -> bool {
    std::any::type_name::<D>() == std::any::type_name::<Cell<'_>>()
}

/// For a `deserializer` that [`is_cell`].
pub(super) fn read<'de, T: Value, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct Index;
    impl Visitor<'_> for Index {
        type Value = usize;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("the index of a cell")
        }

        fn visit_u64<E>(self, index: u64) -> Result<usize, E> {
            Ok(index as usize)
        }
    }
    let index = deserializer.deserialize_newtype_struct(CELL_INDEX, Index)?;
    DecodedRow::with_cell(index, T::read_cell).map_err(D::Error::custom)
}

impl<'de> Cell<'de> {
    fn scalar_text(self) -> Result<Cow<'de, str>, Error> {
        self.text().map_err(Error::custom)
    }

    fn parse<T: std::str::FromStr<Err: std::fmt::Display>>(self) -> Result<T, Error> {
        self.scalar_text()?.parse().map_err(Error::custom)
    }

    /// The text of a `JSON` column that is shown as its value.
    fn json_value(self) -> Option<&'de str> {
        match self.node() {
            Node::Scalar(Scalar::Json, span) if self.row.json_cells != JsonCells::Text => {
                Some(&self.row.text[span.clone()])
            }
            _ => None,
        }
    }
}

impl<'de> Deserializer<'de> for Cell<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node() {
            Node::Null => visitor.visit_unit(),
            Node::List { .. } => SeqDeserializer::new(self.children()).deserialize_any(visitor),
            Node::Record { names, .. } => {
                let members = names.names.iter().map(String::as_str).zip(self.children());
                MapDeserializer::new(members).deserialize_any(visitor)
            }
            Node::Scalar(Scalar::Bool, _) => visitor.visit_bool(self.parse()?),
            Node::Scalar(Scalar::Integer, _) => visitor.visit_i64(self.parse()?),
            Node::Scalar(Scalar::Float, _) => match self.parse::<f64>()? {
                finite if finite.is_finite() => visitor.visit_f64(finite),
                // A `serde_json::Value` would make null of such a float.
                _ => visitor.visit_str(&self.scalar_text()?),
            },
            Node::Scalar(..) | Node::Instant(_) => {
                let Some(text) = self.json_value() else {
                    return visitor.visit_str(&self.scalar_text()?);
                };
                if text.trim() == "null" && self.row.json_cells == JsonCells::ValuesButNull {
                    return Err(Error::custom(
                        "a JSON column holds null, which this type would take for NULL; \
                         read it as `bqschema::Json`, or set `json_columns`",
                    ));
                }
                serde_json::Deserializer::from_str(text).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node() {
            Node::Scalar(Scalar::Float, _) => visitor.visit_f64(self.parse()?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node() {
            Node::Scalar(Scalar::Integer, _) => visitor.visit_str(&self.scalar_text()?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == CELL_INDEX {
            visitor.visit_u64(self.index as u64)
        } else if name != raw_value_name() {
            visitor.visit_newtype_struct(self)
        } else if let Some(text) = self.json_value() {
            serde_json::Deserializer::from_str(text).deserialize_newtype_struct(name, visitor)
        } else {
            serde_json::Value::deserialize(self)?.deserialize_newtype_struct(name, visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        serde_json::Value::deserialize(self)?.deserialize_enum(name, variants, visitor)
    }

    /// A column that the type does not ask for cannot fail it.
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 char str bytes byte_buf unit unit_struct seq
        tuple tuple_struct map struct identifier
    }
}

impl<'de> IntoDeserializer<'de, Error> for Cell<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
