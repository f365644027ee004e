//! `DATE`, `TIME` and `DATETIME`: what a calendar and a clock show, in no time zone.

use jiff_core::civil as calendar;

use super::error::expected;
use super::scan::{Clock, Scanner, has_year_last};
use super::text::Text;
use super::{Cause, Error, Excess, TextSpace, ToMicrosecond};

pub(super) const SECONDS_PER_DAY: i64 = 86_400;
pub(super) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(super) const MICROS_PER_DAY: i64 = SECONDS_PER_DAY * MICROS_PER_SECOND;

pub(super) const NO_SUCH_DAY: Cause =
    expected!(OutOfRange, "a day that exists, in the years 1 to 9999");
pub(super) const ROUNDS_PAST_THE_END: Cause =
    expected!(RoundsPastTheEnd, "a time that does not round up into the year 10000");
pub(crate) const YEAR_LAST: Cause = expected!(
    Ambiguous,
    "the year first, as YYYY-MM-DD: the order of day and month cannot be guessed"
);

/// `malformed`, unless the text is a date in a local order.
#[cold]
pub(super) fn unreadable(text: &[u8], malformed: Cause) -> Cause {
    if has_year_last(text) { YEAR_LAST } else { malformed }
}

/// A `DATE`, from 0001-01-01 to 9999-12-31.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// 0001-01-01.
    pub const MIN: Self = Self(-719_162);
    /// 9999-12-31.
    pub const MAX: Self = Self(2_932_896);

    /// A day of the calendar.
    ///
    /// # Errors
    /// There is no such day in the years 1 to 9999.
    #[inline]
    pub fn new(year: u16, month: u8, day: u8) -> Result<Self, Error> {
        Self::checked(year, month, day)
            .map_err(|cause| cause.making("Date", format_args!("{year:04}-{month:02}-{day:02}")))
    }

    #[inline(always)]
    pub(super) fn checked(year: u16, month: u8, day: u8) -> Result<Self, Cause> {
        Ok(Self(calendar_day(year, month, day)?.to_unix_epoch_day().day()))
    }

    /// The day that is so many after 1970-01-01.
    ///
    /// # Errors
    /// The day is outside the years 1 to 9999.
    pub fn from_unix_days(days: i32) -> Result<Self, Error> {
        if (Self::MIN.0..=Self::MAX.0).contains(&days) {
            Ok(Self(days))
        } else {
            Err(NO_SUCH_DAY.making("Date", days))
        }
    }

    /// Days since 1970-01-01, which is what goes on the wire.
    #[inline]
    pub fn unix_days(self) -> i32 {
        self.0
    }

    /// The year, the month and the day.
    #[inline]
    pub fn parts(self) -> (u16, u8, u8) {
        let day = calendar::UnixEpochDay::new(self.0).expect("a Date is in range").to_date();
        (day.year() as u16, day.month() as u8, day.day() as u8)
    }

    #[inline(always)]
    pub(crate) fn parse(text: &[u8], _: Excess) -> Result<Self, Cause> {
        let mut scanner = Scanner::new(text);
        match scanner.date() {
            Some((year, month, day)) if scanner.is_done() => Self::checked(year, month, day),
            Some(_) => Err(expected!(Malformed, "a DATE as YYYY-MM-DD, with no time after it")),
            None => Err(unreadable(text, expected!(Malformed, "a DATE as YYYY-MM-DD"))),
        }
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        let (year, month, day) = self.parts();
        Text::new(space).date(year.into(), month.into(), day.into()).finish()
    }
}

#[inline(always)]
fn calendar_day(year: u16, month: u8, day: u8) -> Result<calendar::Date, Cause> {
    let day = calendar::Date::new(year as i16, month as i8, day as i8).ok();
    day.filter(|day| day.year() > 0).ok_or(NO_SUCH_DAY)
}

/// Why a time as it was written falls on the next day.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carry {
    LeapSecond,
    Rounding,
}

/// A `TIME` of day, to the microsecond.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// 00:00:00.
    pub const MIDNIGHT: Self = Self(0);
    /// 23:59:59.999999.
    pub const MAX: Self = Self::pack(23, 59, 59, 999_999);

    /// A time from its parts.
    ///
    /// # Errors
    /// A part is past its end: 23, 59, 59 or 999,999.
    pub fn new(hour: u8, minute: u8, second: u8, microsecond: u32) -> Result<Self, Error> {
        if hour > 23 || minute > 59 || second > 59 || microsecond > 999_999 {
            let cause = expected!(OutOfRange, "a time from 00:00:00 to 23:59:59.999999");
            let given = format_args!("{hour:02}:{minute:02}:{second:02}.{microsecond:06}");
            return Err(cause.making("Time", given));
        }
        Ok(Self::pack(hour.into(), minute.into(), second.into(), microsecond.into()))
    }

    /// Converts another crate's time, dropping what lies beyond the microsecond. `TryFrom` would refuse it.
    ///
    /// # Errors
    /// It is a leap second.
    pub fn truncating<T: ToMicrosecond + TryInto<Self>>(time: T) -> Result<Self, T::Error> {
        time.to_microsecond().try_into()
    }

    /// The hour, the minute, the second and the microsecond.
    #[inline]
    pub fn parts(self) -> (u8, u8, u8, u32) {
        let bits = |lowest: u32, width: u32| (self.0 >> lowest) & ((1 << width) - 1);
        (bits(32, 5) as u8, bits(26, 6) as u8, bits(20, 6) as u8, bits(0, 20) as u32)
    }

    /// The bit fields of the packed wire. They are not a count of anything.
    #[inline]
    pub fn packed(self) -> i64 {
        self.0 as i64
    }

    #[inline]
    const fn pack(hour: u64, minute: u64, second: u64, microsecond: u64) -> Self {
        Self(hour << 32 | minute << 26 | second << 20 | microsecond)
    }

    pub(crate) fn from_micros_of_day(micros: i64) -> Self {
        let (seconds, microsecond) =
            ((micros / MICROS_PER_SECOND) as u64, (micros % MICROS_PER_SECOND) as u64);
        Self::pack(seconds / 3600, seconds / 60 % 60, seconds % 60, microsecond)
    }

    /// Also says whether a leap second or rounding has carried it into the next day.
    #[inline(always)]
    fn from_clock(clock: Clock, excess: Excess) -> Result<(Self, Option<Carry>), Cause> {
        let micros = clock.fraction.micros(excess)?;
        if clock.second < 60 && micros < 1_000_000 {
            let Clock { hour, minute, second, .. } = clock;
            return Ok((
                Self::pack(hour.into(), minute.into(), second.into(), micros.into()),
                None,
            ));
        }
        let total = clock.seconds_of_day() * MICROS_PER_SECOND + i64::from(micros);
        let cause = if clock.second == 60 { Carry::LeapSecond } else { Carry::Rounding };
        let carry = (total >= MICROS_PER_DAY).then_some(cause);
        Ok((Self::from_micros_of_day(total % MICROS_PER_DAY), carry))
    }

    #[inline(always)]
    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        let mut scanner = Scanner::new(text);
        match scanner.clock() {
            Some(clock) if scanner.is_done() => match Self::from_clock(clock, excess)? {
                // Midnight would make the last moment of a day its first.
                (_, Some(Carry::Rounding)) => Ok(Self::MAX),
                (time, _) => Ok(time),
            },
            _ => Err(expected!(
                Malformed,
                "a TIME as HH:MM:SS[.ffffff] on a 24-hour clock, with no time zone"
            )),
        }
    }

    #[inline]
    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        let (hour, minute, second, micros) = self.parts();
        Text::new(space)
            .clock(hour.into(), minute.into(), second.into())
            .microseconds(micros)
            .finish()
    }
}

/// A `DATETIME`: a date and a time in no time zone, to the microsecond.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime(u64);

impl DateTime {
    /// A time of day on a date.
    pub fn new(date: Date, time: Time) -> Self {
        Self::pack(date.parts(), time)
    }

    /// Converts another crate's time, dropping what lies beyond the microsecond. `TryFrom` would refuse it.
    ///
    /// # Errors
    /// It is a leap second, or is outside the years 1 to 9999.
    pub fn truncating<T: ToMicrosecond + TryInto<Self>>(time: T) -> Result<Self, T::Error> {
        time.to_microsecond().try_into()
    }

    /// The day.
    pub fn date(self) -> Date {
        let (year, month, day) = self.day_parts();
        Date::new(year, month, day).expect("a DateTime holds a real day")
    }

    /// The time of day.
    #[inline]
    pub fn time(self) -> Time {
        Time(self.0 & ((1 << 37) - 1))
    }

    /// The bit fields of the packed wire. They are not a count of anything.
    #[inline]
    pub fn packed(self) -> i64 {
        self.0 as i64
    }

    #[inline]
    fn pack((year, month, day): (u16, u8, u8), time: Time) -> Self {
        Self(u64::from(year) << 46 | u64::from(month) << 42 | u64::from(day) << 37 | time.0)
    }

    #[inline]
    fn day_parts(self) -> (u16, u8, u8) {
        ((self.0 >> 46) as u16, (self.0 >> 42) as u8 & 15, (self.0 >> 37) as u8 & 31)
    }

    #[inline(always)]
    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        const MALFORMED: Cause = expected!(
            Malformed,
            "a DATETIME as YYYY-MM-DD HH:MM:SS[.ffffff] on a 24-hour clock, with no time zone"
        );
        let mut scanner = Scanner::new(text);
        let (year, month, day) = scanner.date().ok_or_else(|| unreadable(text, MALFORMED))?;
        let clock = scanner.clock_after_date().filter(|_| scanner.is_done()).ok_or(MALFORMED)?;
        calendar_day(year, month, day)?;
        match Time::from_clock(clock, excess)? {
            (time, None) => Ok(Self::pack((year, month, day), time)),
            (time, Some(carry)) => {
                Self::on_next_day(Date::checked(year, month, day)?, time, carry, excess)
            }
        }
    }

    #[cold]
    fn on_next_day(date: Date, time: Time, carry: Carry, excess: Excess) -> Result<Self, Cause> {
        if date < Date::MAX || carry == Carry::LeapSecond {
            Ok(Self::new(Date::from_unix_days(date.0 + 1)?, time))
        } else if excess.stops_at_the_end() {
            Ok(Self::new(Date::MAX, Time::MAX))
        } else {
            Err(ROUNDS_PAST_THE_END)
        }
    }

    #[inline]
    pub(super) fn write_to_second<'t, 's>(self, text: &'t mut Text<'s>) -> &'t mut Text<'s> {
        let ((year, month, day), (hour, minute, second, _)) =
            (self.day_parts(), self.time().parts());
        text.date(year.into(), month.into(), day.into()).byte(b'T').clock(
            hour.into(),
            minute.into(),
            second.into(),
        )
    }

    #[inline]
    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        self.write_to_second(&mut Text::new(space)).microseconds(self.time().parts().3).finish()
    }
}

text_forms!(Date);
text_forms!(Time);
text_forms!(DateTime);
