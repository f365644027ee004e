//! Reads the shapes of dates, times and zones. Whether such a day exists is for the caller to say.

use super::error::expected;
use super::{Cause, Excess};

pub(super) const PICOS_PER_MICRO: u64 = 1_000_000;

/// A time of day as written: the second may be 60.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub fraction: Fraction,
}

/// The digits after a second's point.
#[derive(Clone, Copy, Default)]
pub(super) struct Fraction {
    micros: u32,
    picos: u32,
    /// Of the digits past the twelfth: whether any is not zero, and whether they round up.
    has_more: bool,
    more_is_half: bool,
}

pub(super) enum Zone<'a> {
    /// Seconds east of UTC.
    Offset(i32),
    Named(&'a [u8]),
}

impl Fraction {
    /// At most 1,000,000, which rounding can reach.
    #[inline]
    pub fn micros(self, excess: Excess) -> Result<u32, Cause> {
        match excess {
            _ if self.picos == 0 && !self.has_more => Ok(self.micros),
            Excess::Refuse => Err(expected!(TooPrecise, "no digits beyond the microsecond")),
            _ => Ok(self.micros + u32::from(self.picos >= 500_000)),
        }
    }

    pub fn picos(self, excess: Excess) -> Result<u64, Cause> {
        if self.has_more && excess == Excess::Refuse {
            return Err(expected!(TooPrecise, "no digits beyond the picosecond"));
        }
        Ok(u64::from(self.micros) * PICOS_PER_MICRO
            + u64::from(self.picos)
            + u64::from(self.more_is_half))
    }
}

impl Clock {
    #[inline]
    pub fn seconds_of_day(self) -> i64 {
        i64::from(self.hour) * 3600 + i64::from(self.minute) * 60 + i64::from(self.second)
    }
}

pub(super) struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        Self(text.trim_ascii())
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_at(&self, byte: u8) -> bool {
        self.0.first() == Some(&byte)
    }

    /// Takes the next byte if it is one of `choices`.
    #[inline]
    pub fn take<const N: usize>(&mut self, choices: &[u8; N]) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        #[expect(clippy::manual_contains, reason = "that calls memchr, for one or two bytes")]
        choices.iter().any(|&choice| choice == first).then(|| {
            self.0 = rest;
            first
        })
    }

    #[inline]
    pub fn digit(&mut self) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| first.is_ascii_digit())?;
        self.0 = rest;
        Some(first - b'0')
    }

    #[inline]
    fn one_or_two_digits(&mut self) -> Option<u8> {
        let first = self.digit()?;
        Some(self.digit().map_or(first, |second| first * 10 + second))
    }

    /// `YYYY-M[M]-D[D]`, or the same with slashes.
    #[inline(always)]
    pub fn date(&mut self) -> Option<(u16, u8, u8)> {
        if let Some((start, [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..])) =
            self.0.split_first_chunk()
            && let Some([century, _, year, _, _, month, ..]) = pairs(*start, *b"0000-00-")
        {
            self.0 = rest;
            return Some((
                u16::from(century) * 100 + u16::from(year),
                month,
                (tens - b'0') * 10 + (ones - b'0'),
            ));
        }
        let (year, rest) = self.0.split_first_chunk::<4>()?;
        let year = year.map(|byte| u16::from(byte.wrapping_sub(b'0')));
        if year.iter().any(|&digit| digit > 9) {
            return None;
        }
        self.0 = rest;
        let separator = self.take(b"-/")?;
        let month = self.one_or_two_digits()?;
        self.take(&[separator])?;
        Some((
            year[0] * 1000 + year[1] * 100 + year[2] * 10 + year[3],
            month,
            self.one_or_two_digits()?,
        ))
    }

    /// The start of a date that has its year last: two numbers, each with the mark that follows it.
    pub fn day_and_month(&mut self) -> Option<(u8, u8)> {
        let mut part = || self.one_or_two_digits().filter(|_| self.take(b"-/.").is_some());
        Some((part()?, part()?))
    }

    #[cfg(feature = "serde")]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// `H[H]:M[M][:S[S][.F]]`.
    #[inline(always)]
    pub fn clock(&mut self) -> Option<Clock> {
        let (hour, minute, second) = if let Some((start, rest)) = self.0.split_first_chunk()
            && let Some([hour, _, _, minute, _, _, second, _]) = pairs(*start, *b"00:00:00")
        {
            self.0 = rest;
            (hour, minute, Some(second))
        } else {
            let (hour, _, minute) =
                (self.one_or_two_digits()?, self.take(b":")?, self.one_or_two_digits()?);
            (
                hour,
                minute,
                if self.take(b":").is_some() { Some(self.one_or_two_digits()?) } else { None },
            )
        };
        let (second, fraction) = match second {
            Some(second) => (second, self.fraction()?),
            None => (0, Fraction::default()),
        };
        (hour < 24 && minute < 60 && second <= 60).then_some(Clock {
            hour,
            minute,
            second,
            fraction,
        })
    }

    /// The time that follows a date: midnight if there is none.
    #[inline(always)]
    pub fn clock_after_date(&mut self) -> Option<Clock> {
        match self.0 {
            [b' ' | b'T' | b't', b'0'..=b'9', ..] => {
                self.0 = &self.0[1..];
                self.clock()
            }
            _ => Some(Clock::default()),
        }
    }

    /// `[.F]`.
    #[inline(always)]
    pub fn fraction(&mut self) -> Option<Fraction> {
        let mut fraction = Fraction::default();
        if self.take(b".").is_none() {
            return Some(fraction);
        }
        self.0.first().filter(|first| first.is_ascii_digit())?;
        fraction.micros = self.six_digits();
        if self.0.first().is_some_and(u8::is_ascii_digit) {
            fraction.picos = self.six_digits();
            fraction.more_is_half = matches!(self.0.first(), Some(b'5'..=b'9'));
            while let Some(digit) = self.digit() {
                fraction.has_more |= digit > 0;
            }
        }
        Some(fraction)
    }

    /// Up to six, with zeros for those that are missing.
    #[inline(always)]
    fn six_digits(&mut self) -> u32 {
        if let Some((&[a, b, c, d, e, f], rest)) = self.0.split_first_chunk()
            && let Some([high, _, middle, _, low, ..]) =
                pairs([a, b, c, d, e, f, b'0', b'0'], *b"00000000")
        {
            self.0 = rest;
            return u32::from(high) * 10_000 + u32::from(middle) * 100 + u32::from(low);
        }
        let mut number = 0;
        for _ in 0..6 {
            number = number * 10 + u32::from(self.digit().unwrap_or(0));
        }
        number
    }

    /// One digit or more, as long as they fit.
    pub fn number(&mut self) -> Option<i64> {
        let mut number = i64::from(self.digit()?);
        while let Some(digit) = self.digit() {
            number = number.checked_mul(10)?.checked_add(digit.into())?;
        }
        Some(number)
    }

    /// -1 after a minus; 1 after a plus or no sign.
    pub fn sign(&mut self) -> i64 {
        if self.take(b"+-") == Some(b'-') { -1 } else { 1 }
    }

    /// All that is left: nothing, `Z`, an offset, or a space and a name.
    #[inline(always)]
    pub fn zone(&mut self) -> Option<Zone<'a>> {
        if matches!(self.0, [] | b"Z" | b" UTC") {
            return Some(Zone::Offset(0));
        }
        let has_space = self.take(b" ").is_some();
        let Some(sign) = self.take(b"+-") else {
            let is_utc = self.0.eq_ignore_ascii_case(b"Z") || self.0.eq_ignore_ascii_case(b"UTC");
            return if is_utc {
                Some(Zone::Offset(0))
            } else {
                has_space.then_some(Zone::Named(self.0))
            };
        };
        let is_compact = self.0.len() == 4 && self.0.iter().all(u8::is_ascii_digit);
        let hours = self.one_or_two_digits()?;
        let minutes =
            if is_compact || self.take(b":").is_some() { self.one_or_two_digits()? } else { 0 };
        let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
        let is_valid = self.is_done() && hours < 24 && minutes < 60;
        is_valid.then_some(Zone::Offset(if sign == b'-' { -seconds } else { seconds }))
    }
}

/// If `text` has a digit for each `0` of `pattern` and is otherwise the same: at each place, the
/// number of the two digits that start there. This checks and converts all eight bytes at once.
#[inline(always)]
fn pairs(text: [u8; 8], pattern: [u8; 8]) -> Option<[u8; 8]> {
    const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);
    let digits = u64::from_le_bytes(text) ^ u64::from_le_bytes(pattern);
    let headroom =
        u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0x7f - 9 } else { 0x7f }));
    ((digits | digits.wrapping_add(headroom)) & HIGH_BITS == 0)
        .then(|| (digits * 10 + (digits >> 8)).to_le_bytes())
}

/// Whether it starts like `31/01/2024`, of which people disagree on the order.
#[cold]
pub(super) fn has_year_last(text: &[u8]) -> bool {
    Scanner::new(text).day_and_month().is_some()
}
