//! Conversions with other crates' types. Each is exact, or fails.

/// `TryFrom` a foreign instant for both timestamp types, given its nanoseconds since 1970.
macro_rules! from_instant {
    ($foreign:ty $(where $generic:ident: $bound:path)?, |$instant:ident| $nanos:expr) => {
        impl$(<$generic: $bound>)? TryFrom<$foreign> for $crate::PicoTimestamp {
            type Error = $crate::value::Error;

            fn try_from($instant: $foreign) -> Result<Self, Self::Error> {
                Self::checked(i128::saturating_mul($nanos, 1000))
                    .map_err(|cause| cause.making("Timestamp", format_args!("{:?}", $instant)))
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

/// `TryFrom`, in one line. An error shows the value by `Display`, or in the `$format` given.
macro_rules! try_convert {
    ($from:ty => $to:ty, |$value:ident| $body:expr) => {
        try_convert!($from => $to, "{}", |$value| $body);
    };
    ($from:ty => $to:ty, $format:literal, |$value:ident| $body:expr) => {
        impl TryFrom<$from> for $to {
            type Error = $crate::value::Error;

            fn try_from($value: $from) -> Result<Self, $crate::value::Error> {
                let convert = || -> Result<Self, $crate::value::Cause> { $body };
                convert().map_err(|cause| cause.making(stringify!($to), format_args!($format, $value)))
            }
        }
    };
}

/// `ToMicrosecond`, in one line.
macro_rules! to_microsecond {
    ($type:ty, |$value:ident| $body:expr) => {
        impl $crate::value::ToMicrosecond for $type {
            fn to_microsecond(self) -> Self {
                let $value = self;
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
use super::{Cause, Date, PicoTimestamp, Time};

const BEYOND_TARGET: Cause = expected!(OutOfRange, "a value that the other type can hold");
const TOO_PRECISE: Cause =
    expected!(TooPrecise, "no digits beyond the last that the other type keeps");

/// Another crate's time with nanoseconds, which [`Time::truncating`] and
/// [`DateTime::truncating`](super::DateTime::truncating) take.
pub trait ToMicrosecond {
    /// The same time, without what lies beyond the microsecond.
    #[must_use]
    fn to_microsecond(self) -> Self;
}

fn date(year: i32, month: u8, day: u8) -> Result<Date, Cause> {
    Date::checked(year.try_into().map_err(|_| NO_SUCH_DAY)?, month, day)
}

fn time(hour: u8, minute: u8, second: u8, nanosecond: u32) -> Result<Time, Cause> {
    Ok(Time::new(hour, minute, second, thousandth(nanosecond.into())? as u32)?)
}

fn unix_nanos(instant: PicoTimestamp) -> Result<i128, Cause> {
    thousandth(instant.unix_picos())
}

fn thousandth(number: i128) -> Result<i128, Cause> {
    if number % 1000 == 0 { Ok(number / 1000) } else { Err(TOO_PRECISE) }
}
