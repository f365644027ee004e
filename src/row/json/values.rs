//! Each type of value as JSON. It reads the forms that the NDJSON encoder reads by default.

use std::borrow::Cow;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::ser::{self, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

#[cfg(feature = "client")]
use super::decoded::{Cell, DecodedRow, JsonCells, Node};
use super::{JsonText, Reader, Value, Writer};
use crate::row::{Error, ErrorKind};
use crate::value::load::{Dialect, Load, Token, load_bytes};
use crate::value::{Cause, ChangeSequence, ChangeType, Excess};
use crate::{
    BigNumeric, Date, DateTime, Geography, Interval, Json, Numeric, PicoTimestamp, Range, Time,
    Timestamp, serde_as_json,
};

/// Integers beyond this are written as strings, because many JSON readers would round them.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const STRICT: Dialect = Dialect { epoch: None, excess: Excess::Refuse, date_order: None };

/// A scalar's text, unescaped.
fn scalar(json: JsonText<'_>) -> Result<Cow<'_, str>, Error> {
    match json.text.as_bytes().first() {
        Some(b'"') => serde_json::from_str(json.text).map(Cow::Owned).map_err(Error::new),
        Some(b'[' | b'{' | b'n') => Err(Error::new("expected a single value")),
        Some(b'-' | b'0'..=b'9')
            if !json.has_exact_numbers && json.text.contains(['.', 'e', 'E']) =>
        {
            Err(Error::new(format_args!(
                "the number {} has passed through a float here, and may have lost digits; put it in quotes",
                json.text
            )))
        }
        _ => Ok(json.text.into()),
    }
}

fn with_token<T>(
    json: JsonText<'_>,
    load: impl FnOnce(Token<'_>) -> Result<T, Cause>,
) -> Result<T, Error> {
    let text = scalar(json)?;
    load(Token { text: text.as_bytes(), is_quoted: json.text.starts_with('"') })
        .map_err(|cause| invalid(cause, json.text))
}

#[cold]
fn invalid(cause: Cause, found: &str) -> Error {
    let start = &found[..found.floor_char_boundary(80)];
    Error::invalid_value(cause, format_args!("{cause}; found {start}"))
}

fn load<T: Load>(json: JsonText<'_>) -> Result<T, Error> {
    with_token(json, |token| T::load(token, STRICT))
}

fn read_json(json: JsonText<'_>) -> Result<Json, Error> {
    if !json.text.starts_with('"') {
        return Ok(Json::new(json.text)?);
    }
    // A row of a table gets here through `#[serde(flatten)]`, and its reader has said what is meant.
    #[cfg(feature = "client")]
    match DecodedRow::current_json_cells() {
        Some(JsonCells::Text) => return Ok(Json::new(scalar(json)?)?),
        Some(_) => return Ok(Json::new(json.text)?),
        None => {}
    }
    if Json::is_held_by(&scalar(json)?) {
        return Err(Error::of_kind(
            ErrorKind::JsonInString,
            "this string holds JSON, so either may be meant; give the JSON itself, without quotes",
        ));
    }
    Ok(Json::new(json.text)?)
}

#[cfg(feature = "client")]
#[inline]
fn with_cell_token<T>(
    cell: Cell<'_>,
    load: impl FnOnce(Token<'_>) -> Result<T, Cause>,
) -> Result<T, Error> {
    let text = cell.text()?;
    load(Token { text: text.as_bytes(), is_quoted: true }).map_err(|cause| invalid(cause, &text))
}

#[cfg(feature = "client")]
#[inline]
fn load_cell<T: Load>(cell: Cell<'_>) -> Result<T, Error> {
    with_cell_token(cell, |token| T::load(token, STRICT))
}

#[cfg(feature = "client")]
#[inline]
fn timestamp_cell(cell: Cell<'_>) -> Result<Timestamp, Error> {
    match cell.node() {
        Node::Instant(instant) => Ok((*instant).try_into()?),
        _ => load_cell(cell),
    }
}

macro_rules! value {
    ($type:ty, |$value:ident, $serializer:ident| $write:expr, $read:expr, $read_cell:expr, $stand_in:expr $(, $absent:expr)?) => {
        impl Value for $type {
            fn write<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $write
            }

            fn read(json: JsonText<'_>) -> Result<Self, Error> {
                $read(json)
            }

            #[cfg(feature = "client")]
            #[inline]
            fn read_cell(cell: Cell<'_>) -> Result<Self, Error> {
                $read_cell(cell)
            }

            fn stand_in() -> Self {
                $stand_in
            }

            $(fn when_absent() -> Option<Self> {
                Some($absent)
            })?
        }
    };
}
value!(bool, |flag, out| out.serialize_bool(*flag), load, load_cell, false);
value!(
    i64,
    |number, out| match number.unsigned_abs() {
        ..=MAX_SAFE_INTEGER => out.serialize_i64(*number),
        _ => out.collect_str(number),
    },
    load,
    load_cell,
    0
);
value!(
    f64,
    |number, out| match *number {
        f64::INFINITY => out.serialize_str("Infinity"),
        f64::NEG_INFINITY => out.serialize_str("-Infinity"),
        other if other.is_nan() => out.serialize_str("NaN"),
        finite => out.serialize_f64(finite),
    },
    |json| load(JsonText { has_exact_numbers: true, ..json }),
    load_cell,
    0.0
);
value!(
    String,
    |text, out| out.serialize_str(text),
    |json| scalar(json).map(Cow::into_owned),
    |cell: Cell<'_>| cell.text().map(Cow::into_owned),
    Self::new()
);
value!(
    Vec<u8>,
    |bytes, out| out.collect_str(&Base64Display::new(bytes, &STANDARD)),
    |json| {
        let mut bytes = Vec::new();
        with_token(json, |token| load_bytes(token, &mut bytes)).map(|()| bytes)
    },
    |cell| {
        let mut bytes = Vec::new();
        with_cell_token(cell, |token| load_bytes(token, &mut bytes)).map(|()| bytes)
    },
    Self::new()
);
value!(
    Geography,
    |shape, out| out.collect_str(shape),
    |json| Ok(Self::new(scalar(json)?)?),
    |cell: Cell<'_>| Ok(Self::new(cell.text()?)?),
    Self::point(0.0, 0.0).expect("it is on the globe")
);
value!(
    Json,
    |json, out| {
        // A line break can only be white space here, and would end a line of NDJSON.
        let one_line = json.as_str().replace(['\r', '\n'], " ");
        RawValue::from_string(one_line).map_err(ser::Error::custom)?.serialize(out)
    },
    read_json,
    |cell: Cell<'_>| Ok(Self::new(cell.text()?)?),
    Self::new("0").expect("it is JSON")
);
serde_as_json!(Geography);
serde_as_json!(Json);

macro_rules! as_text {
    ($type:ty, $stand_in:expr $(, $absent:expr)?) => {
        value!($type, |value, out| out.collect_str(value), load, load_cell, $stand_in $(, $absent)?);
        serde_as_json!($type);
    };
}
as_text!(Numeric, Self::ZERO);
as_text!(BigNumeric, Self::ZERO);
as_text!(Date, Self::MIN);
as_text!(Time, Self::MIDNIGHT);
as_text!(DateTime, Self::new(Date::MIN, Time::MIDNIGHT));
value!(Timestamp, |instant, out| out.collect_str(instant), load, timestamp_cell, Self::MIN);
serde_as_json!(Timestamp);
as_text!(PicoTimestamp, Self::MAX);
as_text!(Interval, Self::new(0, 0, 0).expect("it is in range"));
as_text!(ChangeSequence, Self::from(0));
// A row that is read from a table has no `_CHANGE_TYPE`. Written back, it is an upsert.
as_text!(ChangeType, Self::Upsert, Self::Upsert);

macro_rules! range_of {
    ($($bound:ty),*) => {$(
        value!(Range<$bound>, |range, out| write_range(range, out), read_range, |cell| range_of_bounds(Reader::of_cell(cell, BOUNDS)?), Self::UNBOUNDED);
        serde_as_json!(Range<$bound>);
    )*};
}
range_of!(Date, DateTime, Timestamp);

fn write_range<T: Value + Copy + Ord, S: Serializer>(
    range: &Range<T>,
    out: S,
) -> Result<S::Ok, S::Error> {
    let mut object = Writer(out.serialize_map(None)?);
    object.optional("start", &range.start())?;
    object.optional("end", &range.end())?;
    object.0.end()
}

fn read_range<T: Value + Load + Copy + Ord>(json: JsonText<'_>) -> Result<Range<T>, Error> {
    if !json.text.starts_with('{') {
        let bound = |text: &str| T::load(Token { text: text.as_bytes(), is_quoted: true }, STRICT);
        return with_token(json, |token| {
            Range::parse_with(&String::from_utf8_lossy(token.text), bound)
        });
    }
    range_of_bounds(Reader::new(json, BOUNDS)?)
}

const BOUNDS: &[&str] = &["end", "start"];

fn range_of_bounds<T: Value + Copy + Ord>(mut object: Reader<'_>) -> Result<Range<T>, Error> {
    let (end, start) = (object.optional(0), object.optional(1));
    object.finish()?;
    Range::checked(start, end).map_err(|cause| Error::invalid_value(cause, cause))
}
