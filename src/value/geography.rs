//! `GEOGRAPHY`: a shape kept as its own text.

use std::fmt;
use std::str::FromStr;

use super::error::expected;
use super::{Cause, Error, Json};

const SHAPES: [&str; 7] = [
    "POINT",
    "LINESTRING",
    "POLYGON",
    "MULTIPOINT",
    "MULTILINESTRING",
    "MULTIPOLYGON",
    "GEOMETRYCOLLECTION",
];

/// A `GEOGRAPHY`, as WKT, GeoJSON or hexadecimal WKB.
///
/// Only the notation is checked. Whether the shape is a valid one is for BigQuery to say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Geography(String);

impl Geography {
    /// A shape from its text.
    ///
    /// # Errors
    /// The text is in none of the three notations.
    pub fn new(text: impl Into<String>) -> Result<Self, Error> {
        let text = text.into();
        Self::check(&text).map_err(|cause| cause.making("Geography", &text))?;
        Ok(Self(text))
    }

    /// A point, from degrees. Longitude comes first, as everywhere in BigQuery.
    ///
    /// # Errors
    /// The longitude is not within ±180, or the latitude within ±90.
    pub fn point(longitude: f64, latitude: f64) -> Result<Self, Error> {
        if longitude.abs() <= 180.0 && latitude.abs() <= 90.0 {
            return Ok(Self(format!("POINT({longitude} {latitude})")));
        }
        let cause = expected!(OutOfRange, "a longitude within ±180, then a latitude within ±90");
        Err(cause.making("Geography", format_args!("{longitude}, {latitude}")))
    }

    /// The text, as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn check(text: &str) -> Result<(), Cause> {
        let text = text.trim_ascii();
        let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
        let is_valid = match text.as_bytes() {
            [b'{', ..] => Json::check(text).is_ok(),
            [b'0', b'0' | b'1', ..] => {
                text.len() >= 18
                    && text.len().is_multiple_of(2)
                    && text.bytes().all(|byte| byte.is_ascii_hexdigit())
            }
            _ => {
                let count = |bracket| rest.bytes().filter(|&byte| byte == bracket).count();
                let is_closed = rest.ends_with(')') && count(b'(') == count(b')');
                SHAPES.iter().any(|shape| shape.eq_ignore_ascii_case(word))
                    && (is_closed || rest.trim_ascii().eq_ignore_ascii_case("EMPTY"))
            }
        };
        if is_valid {
            Ok(())
        } else {
            Err(expected!(Malformed, "a GEOGRAPHY as WKT, such as POINT(4.9 52.4), or as GeoJSON"))
        }
    }
}

impl FromStr for Geography {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::new(text)
    }
}

impl fmt::Display for Geography {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
