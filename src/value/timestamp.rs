//! `TIMESTAMP`: an instant, wherever the clock stood that showed it.

use std::time::SystemTime;

use jiff::tz::{AmbiguousOffset, TimeZone};

use super::civil::{
    MICROS_PER_DAY, MICROS_PER_SECOND, ROUNDS_PAST_THE_END, SECONDS_PER_DAY, unreadable,
};
use super::digits::{Digits, Unfit};
use super::error::expected;
use super::scan::{Clock, Fraction, PICOS_PER_MICRO, Scanner, Zone};
use super::text::Text;
use super::{Cause, Date, DateTime, Error, Excess, TextSpace, Time};

pub(super) const OUT_OF_RANGE: Cause = expected!(OutOfRange, "an instant in the years 1 to 9999");
const EPOCH_OUT_OF_RANGE: Cause =
    expected!(OutOfRange, "a time since 1970 that falls in the years 1 to 9999");
const UNKNOWN_UNIT: Cause = expected!(
    UnknownEpochUnit,
    "a number that, as seconds since 1970, falls in the years 1900 to 2199"
);
/// 1900-01-01 up to 2200-01-01. Milliseconds fall in it only within three months of 1970-01-01.
const LIKELY_SECONDS: std::ops::Range<i128> = -2_208_988_800..7_258_118_400;
const TOO_PRECISE: Cause =
    expected!(TooPrecise, "no digits beyond the last that the TIMESTAMP keeps");
const MALFORMED: Cause = expected!(
    Malformed,
    "a TIMESTAMP as YYYY-MM-DD HH:MM:SS[.ffffff] on a 24-hour clock, then any time zone"
);

/// 9999-12-31T23:59:59Z. A time within it is out of range only if it was rounded up.
const LAST_SECOND: i64 = Timestamp::MAX.0 / MICROS_PER_SECOND;

/// What a number means when it is given for a `TIMESTAMP`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "ndjson",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum EpochUnit {
    /// Seconds since 1970, as `bq load` reads it.
    Seconds,
    /// Milliseconds since 1970.
    Millis,
    /// Microseconds since 1970.
    Micros,
}

/// A `TIMESTAMP`, to the microsecond, in the years 1 to 9999. Text with no zone is read as UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// 0001-01-01T00:00:00Z.
    pub const MIN: Self = Self(-62_135_596_800_000_000);
    /// 9999-12-31T23:59:59.999999Z.
    pub const MAX: Self = Self(253_402_300_799_999_999);

    /// The system clock's reading, cut to the microsecond.
    ///
    /// # Panics
    /// The clock is set outside the years 1 to 9999.
    pub fn now() -> Self {
        Self::truncating(SystemTime::now()).expect("the system clock is in the years 1 to 9999")
    }

    /// Converts a finer instant, dropping what lies beyond the microsecond. `TryFrom` would refuse it.
    ///
    /// # Errors
    /// The instant is outside the years 1 to 9999.
    pub fn truncating<T: TryInto<PicoTimestamp>>(instant: T) -> Result<Self, T::Error> {
        Ok(instant.try_into()?.micros)
    }

    /// The instant that is so many seconds after 1970-01-01T00:00:00Z.
    ///
    /// # Errors
    /// The instant is outside the years 1 to 9999.
    pub fn from_unix_seconds(seconds: i64) -> Result<Self, Error> {
        Self::checked(seconds.saturating_mul(MICROS_PER_SECOND))
            .map_err(|cause| cause.making("Timestamp", format_args!("{seconds} s")))
    }

    /// The instant that is so many milliseconds after 1970-01-01T00:00:00Z.
    ///
    /// # Errors
    /// The instant is outside the years 1 to 9999.
    pub fn from_unix_millis(millis: i64) -> Result<Self, Error> {
        Self::checked(millis.saturating_mul(1000))
            .map_err(|cause| cause.making("Timestamp", format_args!("{millis} ms")))
    }

    /// The instant that is so many microseconds after 1970-01-01T00:00:00Z.
    ///
    /// # Errors
    /// The instant is outside the years 1 to 9999.
    #[inline]
    pub fn from_unix_micros(micros: i64) -> Result<Self, Error> {
        Self::checked(micros)
            .map_err(|cause| cause.making("Timestamp", format_args!("{micros} µs")))
    }

    #[inline]
    fn checked(micros: i64) -> Result<Self, Cause> {
        if (Self::MIN.0..=Self::MAX.0).contains(&micros) {
            Ok(Self(micros))
        } else {
            Err(OUT_OF_RANGE)
        }
    }

    /// Microseconds since 1970-01-01T00:00:00Z, which is what goes on the wire.
    #[inline]
    pub fn unix_micros(self) -> i64 {
        self.0
    }

    /// What a clock in UTC shows at this instant.
    pub fn to_utc(self) -> DateTime {
        let date = Date::from_unix_days(self.0.div_euclid(MICROS_PER_DAY) as i32);
        DateTime::new(
            date.expect("the types have one range"),
            Time::from_micros_of_day(self.0.rem_euclid(MICROS_PER_DAY)),
        )
    }

    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        Self::parse_in(text, None, excess)
    }

    #[inline(always)]
    pub(crate) fn parse_in(
        text: &[u8],
        unit: Option<EpochUnit>,
        excess: Excess,
    ) -> Result<Self, Cause> {
        match instant(text)? {
            Some((seconds, fraction)) => {
                let micros = seconds * MICROS_PER_SECOND + i64::from(fraction.micros(excess)?);
                Self::checked(micros).or_else(|error| {
                    if seconds == LAST_SECOND { last(Self::MAX, excess) } else { Err(error) }
                })
            }
            None => Self::from_number(epoch_text(text)?, unit, excess),
        }
    }

    pub(crate) fn from_number(
        number: &[u8],
        unit: Option<EpochUnit>,
        excess: Excess,
    ) -> Result<Self, Cause> {
        let micros = epoch(number, unit, 0, excess)?.try_into().ok();
        let instant = micros.and_then(|micros| Self::checked(micros).ok());
        instant.map_or_else(|| number_past_the_end(number, unit, Self::MAX, excess), Ok)
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        PicoTimestamp::from(*self).write_text(space)
    }
}

/// A `TIMESTAMP` of a column whose `timestampPrecision` is 12: to the picosecond.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PicoTimestamp {
    micros: Timestamp,
    picos: u32,
}

impl PicoTimestamp {
    /// 9999-12-31T23:59:59.999999999999Z.
    pub const MAX: Self = Self { micros: Timestamp::MAX, picos: 999_999 };

    /// The instant that is so many picoseconds after 1970-01-01T00:00:00Z.
    ///
    /// # Errors
    /// The instant is outside the years 1 to 9999.
    pub fn from_unix_picos(picos: i128) -> Result<Self, Error> {
        Self::checked(picos)
            .map_err(|cause| cause.making("PicoTimestamp", format_args!("{picos} ps")))
    }

    pub(super) fn checked(picos: i128) -> Result<Self, Cause> {
        let micros =
            picos.div_euclid(PICOS_PER_MICRO.into()).try_into().map_err(|_| OUT_OF_RANGE)?;
        Ok(Self {
            micros: Timestamp::checked(micros)?,
            picos: picos.rem_euclid(PICOS_PER_MICRO.into()) as u32,
        })
    }

    /// Picoseconds since 1970-01-01T00:00:00Z.
    pub fn unix_picos(self) -> i128 {
        i128::from(self.micros.0) * i128::from(PICOS_PER_MICRO) + i128::from(self.picos)
    }

    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        Self::parse_in(text, None, excess)
    }

    pub(crate) fn parse_in(
        text: &[u8],
        unit: Option<EpochUnit>,
        excess: Excess,
    ) -> Result<Self, Cause> {
        match instant(text)? {
            Some((seconds, fraction)) => {
                let picos =
                    i128::from(seconds) * 1_000_000_000_000 + i128::from(fraction.picos(excess)?);
                Self::checked(picos).or_else(|error| {
                    if seconds == LAST_SECOND { last(Self::MAX, excess) } else { Err(error) }
                })
            }
            None => Self::from_number(epoch_text(text)?, unit, excess),
        }
    }

    pub(crate) fn from_number(
        number: &[u8],
        unit: Option<EpochUnit>,
        excess: Excess,
    ) -> Result<Self, Cause> {
        Self::checked(epoch(number, unit, 6, excess)?)
            .or_else(|_| number_past_the_end(number, unit, Self::MAX, excess))
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        let (utc, mut text) = (self.micros.to_utc(), Text::new(space));
        utc.write_to_second(&mut text);
        match (utc.time().parts().3, self.picos) {
            (micros, 0) => text.microseconds(micros),
            (micros, picos) => text.byte(b'.').padded(micros, 6).padded(picos, 6),
        };
        text.byte(b'Z').finish()
    }
}

impl From<Timestamp> for PicoTimestamp {
    fn from(micros: Timestamp) -> Self {
        Self { micros, picos: 0 }
    }
}

impl TryFrom<PicoTimestamp> for Timestamp {
    type Error = Error;

    fn try_from(instant: PicoTimestamp) -> Result<Self, Error> {
        match instant.picos {
            0 => Ok(instant.micros),
            _ => Err(TOO_PRECISE.making("Timestamp", instant)),
        }
    }
}

text_forms!(Timestamp);
text_forms!(PicoTimestamp);

/// Seconds since 1970 and their fraction, or none if the text does not start with a date.
#[inline(always)]
fn instant(text: &[u8]) -> Result<Option<(i64, Fraction)>, Cause> {
    let mut scanner = Scanner::new(text);
    let Some((year, month, day)) = scanner.date() else { return Ok(None) };
    let clock = scanner.clock_after_date().ok_or(MALFORMED)?;
    let offset = match scanner.zone().ok_or(MALFORMED)? {
        Zone::Offset(seconds) => seconds,
        Zone::Named(name) => offset_in(name, Date::checked(year, month, day)?.into(), clock)?,
    };
    let days = i64::from(Date::checked(year, month, day)?.unix_days());
    Ok(Some((days * SECONDS_PER_DAY + clock.seconds_of_day() - i64::from(offset), clock.fraction)))
}

/// The earlier offset wins: a skipped local time counts as later, a repeated one as its first.
fn offset_in(zone: &[u8], day: jiff::civil::Date, clock: Clock) -> Result<i32, Cause> {
    const UNKNOWN: Cause = expected!(
        Malformed,
        "a 24-hour time, then an offset or a tz database name such as Europe/Paris"
    );
    let zone = str::from_utf8(zone).ok().and_then(|name| TimeZone::get(name).ok());
    let zone = zone.filter(|zone| !zone.is_unknown()).ok_or(UNKNOWN)?;
    let local = day.at(clock.hour as i8, clock.minute as i8, clock.second.min(59) as i8, 0);
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) = zone.to_ambiguous_timestamp(local).offset();
    Ok(offset.seconds())
}

/// A quoted number is a time since 1970, unless it could as well be a year or a date.
fn epoch_text(text: &[u8]) -> Result<&[u8], Cause> {
    let text = text.trim_ascii();
    let is_datelike = matches!(text, [b'1', b'9', ..] | [b'2', b'0' | b'1', ..])
        && matches!(text.len(), 4 | 6 | 8 | 14);
    if is_datelike && text.iter().all(u8::is_ascii_digit) {
        return Err(expected!(
            Malformed,
            "a date with dashes, as YYYY-MM-DD, or a time since 1970 without quotes"
        ));
    }
    Ok(text)
}

/// The number in microseconds, with `finer` more digits.
///
/// With no `unit` it counts seconds, but only where that gives a likely year. pandas writes
/// milliseconds, and as seconds those of 1975 would be the year 6969.
fn epoch(
    number: &[u8],
    unit: Option<EpochUnit>,
    finer: u32,
    excess: Excess,
) -> Result<i128, Cause> {
    let digits = Digits::scan(number).ok_or_else(|| unreadable(number, MALFORMED))?;
    let scale = finer + micro_digits(unit);
    let ticks = digits.to_i128(scale, excess).map_err(|unfit| match unfit {
        Unfit::TooLarge if unit.is_none() => UNKNOWN_UNIT,
        Unfit::TooLarge => EPOCH_OUT_OF_RANGE,
        Unfit::TooPrecise => TOO_PRECISE,
    })?;
    if unit.is_none() {
        let per_second = 10_i128.pow(scale);
        let likely_ticks = LIKELY_SECONDS.start * per_second..LIKELY_SECONDS.end * per_second;
        if !likely_ticks.contains(&ticks) {
            return Err(UNKNOWN_UNIT);
        }
    }
    Ok(ticks)
}

/// How many digits after the point of such a number are whole microseconds.
fn micro_digits(unit: Option<EpochUnit>) -> u32 {
    match unit {
        None | Some(EpochUnit::Seconds) => 6,
        Some(EpochUnit::Millis) => 3,
        Some(EpochUnit::Micros) => 0,
    }
}

/// For a number that is out of range once rounded: `max` if only the rounding took it there.
#[cold]
fn number_past_the_end<T>(
    number: &[u8],
    unit: Option<EpochUnit>,
    max: T,
    excess: Excess,
) -> Result<T, Cause> {
    // 18 digits before the microsecond and 20 after it still fit in an i128.
    const FINER: u32 = 20;
    let per_micro = 10_i128.pow(FINER);
    let last_micro = i128::from(Timestamp::MAX.0) * per_micro;
    match epoch(number, unit, FINER, Excess::Round) {
        Ok(ticks) if (last_micro..last_micro + per_micro).contains(&ticks) => last(max, excess),
        _ => Err(EPOCH_OUT_OF_RANGE),
    }
}

/// What becomes of an instant that rounding has carried into the year 10000.
#[cold]
fn last<T>(max: T, excess: Excess) -> Result<T, Cause> {
    if excess.stops_at_the_end() { Ok(max) } else { Err(ROUNDS_PAST_THE_END) }
}
