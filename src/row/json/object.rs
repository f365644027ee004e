//! Structs as JSON objects.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::ser::{self, SerializeMap};
use serde::{Deserializer, Serializer};
use serde_json::value::RawValue;

#[cfg(feature = "client")]
use super::decoded::{Cell, DecodedRow, Node};
use super::{AsJson, JsonText, Value};
use crate::row::custom::Conversion;
use crate::row::{Error, ErrorKind};

/// A struct that is a JSON object. Generated code implements it, with one of `read` and `try_read`.
pub trait Object: Sized {
    /// The names of its columns, sorted without regard to ASCII letter case.
    const COLUMNS: &'static [&'static str];

    /// Puts each column that has a value.
    fn write<M: SerializeMap>(&self, object: &mut Writer<M>) -> Result<(), M::Error>;

    /// Takes each column, by its index in [`Self::COLUMNS`].
    ///
    /// The reader keeps any error, and the result is then thrown away. A `?` for each column
    /// would make the time to compile quadratic.
    fn read(object: &mut Reader<'_>) -> Self {
        Self::try_read(object).expect("a struct that has only `try_read` is never a stand-in")
    }

    /// The same for a struct that requires a value of a user's type, for which there is no stand-in.
    fn try_read(object: &mut Reader<'_>) -> Option<Self> {
        Some(Self::read(object))
    }
}

impl<T: Object> Value for T {
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = Writer(serializer.serialize_map(None)?);
        Object::write(self, &mut object)?;
        object.0.end()
    }

    fn read(json: JsonText<'_>) -> Result<Self, Error> {
        Reader::new(json, T::COLUMNS)?.into_object()
    }

    #[cfg(feature = "client")]
    fn read_cell(cell: Cell<'_>) -> Result<Self, Error> {
        Reader::of_cell(cell, T::COLUMNS)?.into_object()
    }

    fn stand_in() -> Self {
        let values = vec![None; T::COLUMNS.len()];
        Object::read(&mut Reader { columns: T::COLUMNS, values, error: None })
    }
}

/// Writes the members of an object. NULL columns and empty arrays are left out.
#[derive(Debug)]
pub struct Writer<M>(pub(super) M);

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

    /// Unwraps what a [`Conversion`] has made of a value of a user's type.
    pub fn converted<T>(column: &str, converted: Result<T, Error>) -> Result<T, M::Error> {
        converted.map_err(|error| ser::Error::custom(error.within(column)))
    }
}

/// The members of an object, matched to columns.
#[derive(Debug)]
pub struct Reader<'a> {
    columns: &'static [&'static str],
    values: Vec<Option<Member<'a>>>,
    error: Option<Error>,
}

/// The value of one column.
#[derive(Clone, Copy, Debug)]
enum Member<'a> {
    Json(JsonText<'a>),
    #[cfg(feature = "client")]
    Cell(Cell<'a>),
}

impl Member<'_> {
    fn is_null(self) -> bool {
        match self {
            Self::Json(json) => json.text == "null",
            #[cfg(feature = "client")]
            Self::Cell(cell) => cell.is_null(),
        }
    }

    fn read<T: Value>(self) -> Result<T, Error> {
        match self {
            Self::Json(json) => T::read(json),
            #[cfg(feature = "client")]
            Self::Cell(cell) => T::read_cell(cell),
        }
    }

    fn read_array<T: Value>(self) -> Result<Vec<T>, Error> {
        let element = |(position, element): (usize, Member<'_>)| {
            let value = if element.is_null() {
                Err(Error::new("an array cannot hold null"))
            } else {
                element.read()
            };
            value.map_err(|error| error.at_index(position))
        };
        let no_array = || Error::new("expected an array");
        match self {
            Self::Json(array) => {
                let elements: Vec<&RawValue> =
                    serde_json::from_str(array.text).map_err(|_| no_array())?;
                let members = elements
                    .into_iter()
                    .map(|raw| Member::Json(JsonText { text: raw.get(), ..array }));
                members.enumerate().map(element).collect()
            }
            #[cfg(feature = "client")]
            Self::Cell(cell) => match cell.node() {
                Node::List { .. } => {
                    cell.children().map(Member::Cell).enumerate().map(element).collect()
                }
                _ => Err(no_array()),
            },
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(json: JsonText<'a>, columns: &'static [&'static str]) -> Result<Self, Error> {
        let members = serde_json::Deserializer::from_str(json.text).deserialize_map(Members);
        let mut values = vec![None; columns.len()];
        for (key, value) in members.map_err(|_| Error::new("expected an object"))? {
            let Some(index) = position_among(columns, &key) else {
                // A row of a table gets here through `#[serde(flatten)]`, and may have newer columns.
                #[cfg(feature = "client")]
                if DecodedRow::current_json_cells().is_some() {
                    continue;
                }
                let unknown =
                    Error::of_kind(ErrorKind::UnknownColumn, "the table has no such column");
                return Err(unknown.within(&key));
            };
            if values[index].replace(Member::Json(JsonText { text: value.get(), ..json })).is_some()
            {
                return Err(Error::new("it is given twice").within(&key));
            }
        }
        Ok(Self { columns, values, error: None })
    }

    #[cfg(feature = "client")]
    pub(super) fn of_cell(cell: Cell<'a>, columns: &'static [&'static str]) -> Result<Self, Error> {
        let mut values = vec![None; columns.len()];
        cell.match_to(columns, |index, child| values[index] = Some(Member::Cell(child)))?;
        Ok(Self { columns, values, error: None })
    }

    fn into_object<T: Object>(mut self) -> Result<T, Error> {
        let value = T::try_read(&mut self);
        self.finish().map(|()| value.expect("a value is missing only after an error"))
    }

    /// The first error that reading its columns has met.
    pub(super) fn finish(self) -> Result<(), Error> {
        self.error.map_or(Ok(()), Err)
    }

    pub fn required<T: Value>(&mut self, index: usize) -> T {
        self.try_required(index).unwrap_or_else(T::stand_in)
    }

    /// Gives none only after an error.
    pub fn try_required<T: Value>(&mut self, index: usize) -> Option<T> {
        let missing = || Error::of_kind(ErrorKind::Missing, "it is REQUIRED, but has no value");
        let value =
            self.present(index).map_or_else(|| T::when_absent().ok_or_else(missing), Member::read);
        self.keep(index, value)
    }

    pub fn optional<T: Value>(&mut self, index: usize) -> Option<T> {
        self.keep(index, self.present(index)?.read())
    }

    pub fn repeated<T: Value>(&mut self, index: usize) -> Vec<T> {
        let Some(array) = self.present(index) else { return Vec::new() };
        let values = array.read_array();
        self.keep(index, values).unwrap_or_default()
    }

    /// A required column as a user's type. Gives none only after an error.
    pub fn required_as<C: Conversion<T, Value: Value>, T>(&mut self, index: usize) -> Option<T> {
        let value = self.try_required(index)?;
        self.keep(index, C::from_value(value))
    }

    pub fn optional_as<C: Conversion<T, Value: Value>, T>(&mut self, index: usize) -> Option<T> {
        let value = self.optional(index)?;
        self.keep(index, C::from_value(value))
    }

    pub fn repeated_as<C: Conversion<T, Value: Value>, T>(&mut self, index: usize) -> Vec<T> {
        let values = self.repeated(index).into_iter().map(C::from_value).collect();
        self.keep(index, values).unwrap_or_default()
    }

    fn keep<T>(&mut self, index: usize, result: Result<T, Error>) -> Option<T> {
        result
            .map_err(|error| self.error.get_or_insert_with(|| error.within(self.columns[index])))
            .ok()
    }

    fn present(&self, index: usize) -> Option<Member<'a>> {
        self.values[index].filter(|member| !member.is_null())
    }
}

/// Where a name is among `columns`, which are sorted without regard to ASCII letter case.
pub(super) fn position_among(columns: &[&str], name: &str) -> Option<usize> {
    columns.binary_search_by(|column| folded(column).cmp(folded(name))).ok()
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
