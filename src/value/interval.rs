//! `INTERVAL`: months, days and a time, each with its own sign.

use super::civil::MICROS_PER_SECOND;
use super::error::expected;
use super::scan::{Fraction, Scanner};
use super::text::Text;
use super::{Cause, Error, Excess, TextSpace};

const MAX_MONTHS: i128 = 10_000 * 12;
const MAX_DAYS: i128 = 3_660_000;
const MAX_MICROS: i128 = 87_840_000 * 3600 * MICROS_PER_SECOND as i128;

/// An `INTERVAL`. Hours never carry into days, nor days into months.
///
/// It reads BigQuery's `1-2 3 4:5:6.789` and ISO 8601's `P1Y2M3DT4H5M6.789S`, and writes the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Interval {
    months: i32,
    days: i32,
    micros: i64,
}

/// An interval as written, before its range is checked.
#[derive(Default)]
struct Parts {
    months: i128,
    days: i128,
    seconds: i128,
    fraction: Fraction,
    fraction_sign: i128,
}

impl Interval {
    /// An interval from its three parts.
    ///
    /// # Errors
    /// A part is beyond 10,000 years, 3,660,000 days or 87,840,000 hours.
    pub fn new(months: i32, days: i32, micros: i64) -> Result<Self, Error> {
        Self::checked(months.into(), days.into(), micros.into()).map_err(|cause| {
            cause.making("Interval", format_args!("{months} months, {days} days, {micros} µs"))
        })
    }

    /// The months, the days and the microseconds.
    pub fn parts(self) -> (i32, i32, i64) {
        (self.months, self.days, self.micros)
    }

    pub(super) fn checked(months: i128, days: i128, micros: i128) -> Result<Self, Cause> {
        if months.abs() > MAX_MONTHS || days.abs() > MAX_DAYS || micros.abs() > MAX_MICROS {
            return Err(expected!(
                OutOfRange,
                "an INTERVAL within 10000 years, 3660000 days and 87840000 hours"
            ));
        }
        Ok(Self { months: months as i32, days: days as i32, micros: micros as i64 })
    }

    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        let parts = canonical(Scanner::new(text)).or_else(|| iso_8601(Scanner::new(text)));
        let parts = parts.ok_or(expected!(
            Malformed,
            "an INTERVAL such as 1-2 3 4:5:6.789 or P1Y2M3DT4H5M6.789S"
        ))?;
        let fraction = parts.fraction_sign * i128::from(parts.fraction.micros(excess)?);
        Self::checked(
            parts.months,
            parts.days,
            parts.seconds * i128::from(MICROS_PER_SECOND) + fraction,
        )
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        let (months, micros) = (u128::from(self.months.unsigned_abs()), self.micros.unsigned_abs());
        let seconds = micros / MICROS_PER_SECOND as u64;
        let mut text = Text::new(space);
        text.minus_if(self.months < 0)
            .integer(months / 12)
            .byte(b'-')
            .integer(months % 12)
            .byte(b' ');
        text.minus_if(self.days < 0).integer(self.days.unsigned_abs().into()).byte(b' ');
        text.minus_if(self.micros < 0).integer((seconds / 3600).into()).byte(b':');
        text.integer((seconds / 60 % 60).into()).byte(b':').integer((seconds % 60).into());
        match (micros % MICROS_PER_SECOND as u64) as u32 {
            fraction if fraction > 0 && fraction.is_multiple_of(1000) => {
                text.byte(b'.').padded(fraction / 1000, 3)
            }
            fraction => text.microseconds(fraction),
        };
        text.finish()
    }
}

text_forms!(Interval);

/// `[-]Y-M [-]D [-]H:M:S[.F]`.
fn canonical(mut scanner: Scanner<'_>) -> Option<Parts> {
    let number_then = |scanner: &mut Scanner<'_>, separator: u8| {
        let number = scanner.number()?;
        scanner.take(&[separator]).map(|_| i128::from(number))
    };
    let months = i128::from(scanner.sign())
        * (number_then(&mut scanner, b'-')? * 12 + number_then(&mut scanner, b' ')?);
    let days = i128::from(scanner.sign()) * number_then(&mut scanner, b' ')?;
    let sign = i128::from(scanner.sign());
    let minutes = number_then(&mut scanner, b':')? * 60 + number_then(&mut scanner, b':')?;
    let seconds = sign * (minutes * 60 + i128::from(scanner.number()?));
    let parts = Parts { months, days, seconds, fraction: scanner.fraction()?, fraction_sign: sign };
    scanner.is_done().then_some(parts)
}

/// `[-]P[nY][nM][nW][nD][T[nH][nM][n[.F]S]]`, where each `n` may have a sign too.
fn iso_8601(mut scanner: Scanner<'_>) -> Option<Parts> {
    const UNITS: &[u8; 7] = b"YMWDHMS";
    const FIRST_TIME_UNIT: usize = 4;
    let outer_sign = scanner.sign();
    scanner.take(b"Pp")?;
    let (mut parts, mut allowed) = (Parts::default(), 0..FIRST_TIME_UNIT);
    loop {
        if allowed.end == FIRST_TIME_UNIT && scanner.take(b"Tt").is_some() {
            allowed = FIRST_TIME_UNIT..UNITS.len();
        }
        let sign = i128::from(outer_sign * scanner.sign());
        let number = sign * i128::from(scanner.number()?);
        let has_fraction = scanner.is_at(b'.');
        (parts.fraction, parts.fraction_sign) = (scanner.fraction()?, sign);
        let letter = scanner.take(b"YMWDHSymwdhs")?.to_ascii_uppercase();
        match allowed.find(|&unit| UNITS[unit] == letter)? {
            6 => parts.seconds += number,
            _ if has_fraction => return None,
            0 => parts.months += number * 12,
            1 => parts.months += number,
            2 => parts.days += number * 7,
            3 => parts.days += number,
            4 => parts.seconds += number * 3600,
            _ => parts.seconds += number * 60,
        }
        if scanner.is_done() {
            return Some(parts);
        }
    }
}
