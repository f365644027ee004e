//! BigQuery's value types: from text, to text, and to the wire.
//!
//! Each type holds exactly what its column can, so a value that exists is one BigQuery accepts.
//! `FromStr` reads what `bq load` and SQL literals allow, and `Display` writes a form that reads
//! back the same. Nothing passes through a float, and nothing is rounded.
//!
//! ```
//! use bqschema::{Numeric, Timestamp};
//!
//! let paid_at: Timestamp = "2008-12-25 15:30:00 -08:00".parse()?;
//! assert_eq!(paid_at.unix_micros(), 1_230_247_800_000_000);
//! assert_eq!(paid_at.to_string(), "2008-12-25T23:30:00Z");
//! assert!("0.1234567891".parse::<Numeric>().is_err());
//! # Ok::<(), bqschema::value::Error>(())
//! ```

/// Gives a type with `parse` and `write_text` its `FromStr`, `Display` and `Debug`.
macro_rules! text_forms {
    ($type:ident) => {
        impl std::str::FromStr for $type {
            type Err = $crate::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::parse(text.as_bytes(), $crate::value::Excess::Refuse)
                    .map_err(|cause| cause.making(stringify!($type), text))
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut space = [0; $crate::value::MAX_TEXT];
                let length = self.write_text(&mut space);
                f.pad(str::from_utf8(&space[..length]).map_err(|_| std::fmt::Error)?)
            }
        }

        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self})", stringify!($type))
            }
        }
    };
}

mod change;
mod civil;
mod decimal;
mod digits;
mod error;
mod geography;
mod interop;
mod interval;
mod json;
#[cfg(any(feature = "serde", feature = "ndjson"))]
pub(crate) mod load;
mod range;
mod scan;
#[cfg(feature = "serde")]
pub(crate) mod spelling;
mod text;
mod timestamp;

pub use change::{ChangeSequence, ChangeType};
#[cfg(feature = "serde")]
pub(crate) use civil::YEAR_LAST;
pub use civil::{Date, DateTime, Time};
pub use decimal::{BigNumeric, Numeric};
pub(crate) use error::Cause;
pub use error::{Error, ErrorKind};
pub use geography::Geography;
pub use interop::ToMicrosecond;
pub use interval::Interval;
pub use json::Json;
pub use range::Range;
#[cfg(feature = "serde")]
pub use spelling::DateOrder;
pub(crate) use text::{MAX_TEXT, TextSpace};
pub use timestamp::{EpochUnit, PicoTimestamp, Timestamp};

/// How `TIME`, `DATETIME`, `NUMERIC` and `BIGNUMERIC` values travel. BigQuery takes both ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "builder", derive(serde::Deserialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Wire {
    /// As strings, which no other language or emulator misreads.
    #[default]
    Text,
    /// As bit fields and scaled integers, which are smaller.
    Packed,
}

/// What to do with digits that a type cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Refuse,
    /// To the nearest. Halves of a decimal go away from zero, and those of a time to the later.
    /// A time that would round past the last microsecond of its type stops there.
    Round,
    /// As `Round`, but a `DATETIME` or `TIMESTAMP` that would round past the year 9999 is refused.
    /// The rows of a format 1 checkpoint were judged so.
    RoundWithinRange,
}

impl Excess {
    /// Whether a time that rounds past the end of its type becomes the last one that it holds.
    fn stops_at_the_end(self) -> bool {
        self != Self::RoundWithinRange
    }
}
