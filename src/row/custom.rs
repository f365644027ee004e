//! How generated code stores a user's own type in a column.

use std::fmt::{Debug, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use super::{Error, ErrorKind};

/// A way between a user's type `T` and the value type of a column.
pub trait Conversion<T> {
    type Value;

    fn to_value(custom: &T) -> Result<Self::Value, Error>;

    fn from_value(value: Self::Value) -> Result<T, Error>;

    fn required(custom: &T) -> Result<Self::Value, Error> {
        Self::to_value(custom)
    }

    fn optional(custom: &Option<T>) -> Result<Option<Self::Value>, Error> {
        custom.as_ref().map(Self::to_value).transpose()
    }

    fn repeated(customs: &[T]) -> Result<Vec<Self::Value>, Error> {
        let convert =
            |(index, custom)| Self::to_value(custom).map_err(|error| error.at_index(index));
        customs.iter().enumerate().map(convert).collect()
    }
}

/// For a `STRING` column.
#[derive(Debug)]
pub enum ByText {}

impl<T: Display + FromStr<Err: Debug>> Conversion<T> for ByText {
    type Value = String;

    fn to_value(custom: &T) -> Result<String, Error> {
        Ok(custom.to_string())
    }

    fn from_value(text: String) -> Result<T, Error> {
        let start = &text[..text.floor_char_boundary(80)];
        text.parse().map_err(|reason| unfit::<T>(format_args!("{start:?}"), reason))
    }
}

/// For any other column, whose value type is `V`.
#[derive(Debug)]
pub struct ByValue<V>(PhantomData<V>);

impl<T, V> Conversion<T> for ByValue<V>
where
    T: Clone + TryInto<V, Error: Debug>,
    V: TryInto<T, Error: Debug>,
{
    type Value = V;

    fn to_value(custom: &T) -> Result<V, Error> {
        custom.clone().try_into().map_err(|reason| unfit::<V>("the value", reason))
    }

    fn from_value(value: V) -> Result<T, Error> {
        value.try_into().map_err(|reason| unfit::<T>("the value", reason))
    }
}

/// The reason is shown by `Debug`, since an error type such as `()` has no `Display`.
#[cold]
fn unfit<Target>(given: impl Display, reason: impl Debug) -> Error {
    let kind = ErrorKind::InvalidValue(crate::value::ErrorKind::Malformed);
    let target = std::any::type_name::<Target>();
    Error::of_kind(kind, format_args!("{given} is no `{target}`: {reason:?}"))
}

/// Unwraps what a [`Conversion`] has made of a column's value, for a check of its limits.
pub fn in_column<T>(column: &str, converted: Result<T, Error>) -> Result<T, Error> {
    converted.map_err(|error| error.within(column))
}
