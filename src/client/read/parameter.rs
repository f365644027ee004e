//! Values for the parameters of a query.

use std::str::FromStr;

use base64::Engine;
use serde::Serialize;
use serde_json::{Value, json};

use crate::client::Error;
use crate::schema::{RangeElement, Type};
use crate::{
    BigNumeric, Date, DateTime, Geography, Interval, Json, Numeric, PicoTimestamp, Range, Time,
    Timestamp,
};

/// A typed value for `@name` in a query, or with an empty name for the next `?`.
///
/// It parses from `NAME:TYPE:VALUE`, as `bq query --parameter` takes it. An empty type is `STRING`,
/// the value `NULL` is NULL, and that of an `ARRAY<T>` is a JSON array.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    parameter_type: Value,
    parameter_value: Value,
}

impl Parameter {
    /// A parameter whose SQL type follows from the Rust type of its value.
    pub fn new<T: ParameterValue + ?Sized>(name: impl Into<String>, value: &T) -> Self {
        Self {
            name: name.into(),
            parameter_type: T::parameter_type(),
            parameter_value: value.parameter_value(),
        }
    }

    pub(super) fn is_named(&self) -> bool {
        !self.name.is_empty()
    }
}

/// A type whose values can be parameters: the value types, text, bytes, an `Option` or a `Vec` of those.
pub trait ParameterValue {
    /// A `QueryParameterType` of the REST API.
    #[doc(hidden)]
    fn parameter_type() -> Value;

    /// A `QueryParameterValue`.
    #[doc(hidden)]
    fn parameter_value(&self) -> Value;
}

fn describe(kind: &Type) -> Value {
    match kind {
        Type::PicoTimestamp => json!({"type": "TIMESTAMP", "timestampPrecision": "12"}),
        Type::Range(element) => {
            json!({"type": "RANGE", "rangeElementType": describe(&(*element).into())})
        }
        other => json!({"type": other.name()}),
    }
}

fn array_of(element: Value) -> Value {
    json!({"type": "ARRAY", "arrayType": element})
}

macro_rules! as_text {
    ($($type:ty => $kind:expr, $text:expr;)*) => {$(
        impl ParameterValue for $type {
            fn parameter_type() -> Value {
                describe(&$kind)
            }

            fn parameter_value(&self) -> Value {
                json!({"value": $text(self)})
            }
        }
    )*};
}
as_text! {
    bool => Type::Bool, ToString::to_string;
    i32 => Type::Int64, ToString::to_string;
    u32 => Type::Int64, ToString::to_string;
    i64 => Type::Int64, ToString::to_string;
    f64 => Type::Float64, |float: &f64| format!("{float:?}");
    str => Type::String(None), ToString::to_string;
    String => Type::String(None), ToString::to_string;
    [u8] => Type::Bytes(None), |bytes| base64::prelude::BASE64_STANDARD.encode(bytes);
    Vec<u8> => Type::Bytes(None), |bytes| base64::prelude::BASE64_STANDARD.encode(bytes);
    Numeric => Type::Numeric(None), ToString::to_string;
    BigNumeric => Type::BigNumeric(None), ToString::to_string;
    Date => Type::Date, ToString::to_string;
    Time => Type::Time, ToString::to_string;
    DateTime => Type::DateTime, ToString::to_string;
    Timestamp => Type::Timestamp, ToString::to_string;
    PicoTimestamp => Type::PicoTimestamp, ToString::to_string;
    Interval => Type::Interval, ToString::to_string;
    Json => Type::Json, ToString::to_string;
    Geography => Type::Geography, ToString::to_string;
}

macro_rules! range_of {
    ($($bound:ident),*) => {$(
        impl ParameterValue for Range<$bound> {
            fn parameter_type() -> Value {
                describe(&Type::Range(RangeElement::$bound))
            }

            fn parameter_value(&self) -> Value {
                json!({"rangeValue": {"start": self.start().parameter_value(), "end": self.end().parameter_value()}})
            }
        }
    )*};
}
range_of!(Date, DateTime, Timestamp);

impl<T: ParameterValue + ?Sized> ParameterValue for &T {
    fn parameter_type() -> Value {
        T::parameter_type()
    }

    fn parameter_value(&self) -> Value {
        T::parameter_value(self)
    }
}

impl<T: ParameterValue> ParameterValue for Option<T> {
    fn parameter_type() -> Value {
        T::parameter_type()
    }

    fn parameter_value(&self) -> Value {
        self.as_ref().map_or(json!({"value": null}), T::parameter_value)
    }
}

impl<T: ParameterValue> ParameterValue for [T] {
    fn parameter_type() -> Value {
        array_of(T::parameter_type())
    }

    fn parameter_value(&self) -> Value {
        json!({"arrayValues": self.iter().map(T::parameter_value).collect::<Value>()})
    }
}

impl<T: ParameterValue> ParameterValue for Vec<T> {
    fn parameter_type() -> Value {
        <[T]>::parameter_type()
    }

    fn parameter_value(&self) -> Value {
        self[..].parameter_value()
    }
}

impl FromStr for Parameter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let [name, type_name, value] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
            return Err(Error::invalid(
                "expected NAME:TYPE:VALUE, such as `id:INT64:7` or `name::Ada`",
            ));
        };
        let type_name = type_name.to_ascii_uppercase().replace(' ', "");
        let element_name = inside(&type_name, "ARRAY");
        let kind = scalar_type(element_name.unwrap_or(&type_name))?;
        let parameter_value = match element_name {
            _ if value == "NULL" => json!({"value": null}),
            Some(_) => array_value(&kind, value)?,
            None => scalar_value(&kind, value)?,
        };
        let parameter_type =
            if element_name.is_some() { array_of(describe(&kind)) } else { describe(&kind) };
        Ok(Self { name: name.trim_start_matches('@').to_owned(), parameter_type, parameter_value })
    }
}

/// The `T` of `OUTER<T>`.
fn inside<'a>(type_name: &'a str, outer: &str) -> Option<&'a str> {
    type_name.strip_prefix(outer)?.strip_prefix('<')?.strip_suffix('>')
}

fn scalar_type(name: &str) -> Result<Type, Error> {
    let range = || Some(Type::Range(RangeElement::of(Type::named(inside(name, "RANGE")?)?)?));
    let is_scalar =
        |kind: &&Type| !matches!(kind, Type::Record(_) | Type::Foreign(_) | Type::Range(_));
    let plain = Type::named(if name.is_empty() { "STRING" } else { name }).filter(is_scalar);
    plain
        .cloned()
        .or_else(range)
        .ok_or_else(|| Error::invalid(format!("`{name}` is no type of a parameter")))
}

/// Only a range is read here. Any other text is for BigQuery to judge.
fn scalar_value(kind: &Type, text: &str) -> Result<Value, Error> {
    let range = match kind {
        Type::Range(RangeElement::Date) => {
            text.parse::<Range<Date>>().map(|range| range.parameter_value())
        }
        Type::Range(RangeElement::DateTime) => {
            text.parse::<Range<DateTime>>().map(|range| range.parameter_value())
        }
        Type::Range(RangeElement::Timestamp) => {
            text.parse::<Range<Timestamp>>().map(|range| range.parameter_value())
        }
        _ => return Ok(json!({"value": text})),
    };
    range.map_err(Error::invalid)
}

fn array_value(kind: &Type, json: &str) -> Result<Value, Error> {
    let elements: Vec<&serde_json::value::RawValue> = serde_json::from_str(json).map_err(|_| {
        Error::invalid(r#"the value of an array is JSON, such as [1, 2] or ["a", "b"]"#)
    })?;
    // A number is passed on as it is written, so that it keeps all its digits.
    let element = |raw: &&serde_json::value::RawValue| match serde_json::from_str::<Option<String>>(
        raw.get(),
    ) {
        Ok(None) => Ok(json!({"value": null})),
        Ok(Some(text)) => scalar_value(kind, &text),
        Err(_) => scalar_value(kind, raw.get()),
    };
    Ok(json!({"arrayValues": elements.iter().map(element).collect::<Result<Value, _>>()?}))
}
