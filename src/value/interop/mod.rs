//! Conversions with other crates' types. Each is exact, or fails.

/// `TryFrom` a foreign instant for both timestamp types, given its nanoseconds since 1970.
macro_rules! from_instant {
    ($foreign:ty $(where $generic:ident: $bound:path)?, |$instant:ident| $nanos:expr) => {
        impl$(<$generic: $bound>)? TryFrom<$foreign> for $crate::PicoTimestamp {
            type Error = $crate::value::Error;

            fn try_from($instant: $foreign) -> Result<Self, Self::Error> {
                Self::from_unix_picos(i128::saturating_mul($nanos, 1000))
            }
        }

        impl$(<$generic: $bound>)? TryFrom<$foreign> for $crate::Timestamp {
            type Error = $crate::value::Error;

            fn try_from(instant: $foreign) -> Result<Self, Self::Error> {
                $crate::PicoTimestamp::try_from(instant)?.try_into()
            }
        }
    };
}

/// `From`, in one line.
macro_rules! convert {
    ($from:ty => $to:ty, |$value:ident| $body:expr) => {
        impl From<$from> for $to {
            fn from($value: $from) -> Self {
                $body
            }
        }
    };
}

/// `TryFrom`, in one line.
macro_rules! try_convert {
    ($from:ty => $to:ty, |$value:ident| $body:expr) => {
        impl TryFrom<$from> for $to {
            type Error = $crate::value::Error;

            fn try_from($value: $from) -> Result<Self, $crate::value::Error> {
                $body
            }
        }
    };
}

mod through_text;
#[cfg(feature = "chrono")]
mod with_chrono;
mod with_jiff;
mod with_std;
#[cfg(feature = "time")]
mod with_time;

use super::civil::NO_SUCH_DAY;
use super::error::expected;
use super::{Date, Error, PicoTimestamp, Time};

const BEYOND_TARGET: Error = expected!(OutOfRange, "a value that the other type can hold");
const TOO_PRECISE: Error =
    expected!(TooPrecise, "no digits beyond the last that the other type keeps");

fn date(year: i32, month: u8, day: u8) -> Result<Date, Error> {
    Date::new(year.try_into().map_err(|_| NO_SUCH_DAY)?, month, day)
}

fn time(hour: u8, minute: u8, second: u8, nanosecond: u32) -> Result<Time, Error> {
    Time::new(hour, minute, second, thousandth(nanosecond.into())? as u32)
}

fn unix_nanos(instant: PicoTimestamp) -> Result<i128, Error> {
    thousandth(instant.unix_picos())
}

fn thousandth(number: i128) -> Result<i128, Error> {
    if number % 1000 == 0 { Ok(number / 1000) } else { Err(TOO_PRECISE) }
}
