//! `NUMERIC` and `BIGNUMERIC`: exact decimals.

use std::fmt::Display;

use ethnum::{I256, U256};

use super::digits::{Digits, POWERS_OF_TEN, Unfit};
use super::error::expected;
use super::text::Text;
use super::{Cause, Error, Excess, TextSpace};

const MALFORMED: Cause = expected!(
    Malformed,
    "a decimal such as -1234.5, with a point and no thousands separators or units"
);

/// A `NUMERIC`: up to 29 digits before the point and 9 after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Numeric(i128);

impl Numeric {
    /// 0.
    pub const ZERO: Self = Self(0);
    /// 29 nines, a point and 9 nines.
    pub const MAX: Self = Self(POWERS_OF_TEN[38] as i128 - 1);
    /// The negative of [`Self::MAX`].
    pub const MIN: Self = Self(-Self::MAX.0);
    const SCALE: u32 = 9;
    const TOO_LARGE: Cause =
        expected!(OutOfRange, "a NUMERIC of at most 29 digits before the point");
    const TOO_PRECISE: Cause =
        expected!(TooPrecise, "a NUMERIC of at most 9 digits after the point");

    /// `units` divided by 10^`scale`: `Numeric::new(1999, 2)` is 19.99.
    ///
    /// # Errors
    /// It has more digits than the type holds, before or after the point.
    pub fn new(units: i128, scale: u32) -> Result<Self, Error> {
        match Self::SCALE.checked_sub(scale) {
            Some(zeros) => {
                Self::from_billionths(units.saturating_mul(POWERS_OF_TEN[zeros as usize] as i128))
                    .map_err(|cause| cause.making("Numeric", format_args!("{units}e-{scale}")))
            }
            None => format!("{units}e-{scale}").parse(),
        }
    }

    /// Any number that displays as a decimal, such as an `f64` or another crate's decimal, rounded
    /// to 9 places. Halves go away from zero.
    ///
    /// # Errors
    /// It is too large, or is no number.
    pub fn rounding(number: impl Display) -> Result<Self, Error> {
        let text = number.to_string();
        Self::parse(text.as_bytes(), Excess::Round).map_err(|cause| cause.making("Numeric", text))
    }

    /// The value times 10^9.
    pub fn billionths(self) -> i128 {
        self.0
    }

    #[inline]
    fn from_billionths(billionths: i128) -> Result<Self, Cause> {
        if (Self::MIN.0..=Self::MAX.0).contains(&billionths) {
            Ok(Self(billionths))
        } else {
            Err(Self::TOO_LARGE)
        }
    }

    /// Whether a column of these `digits` and this `scale` holds it, once BigQuery has rounded it.
    #[inline]
    pub(crate) fn fits(self, digits: u8, scale: u8) -> bool {
        let beyond_scale = Self::SCALE as usize - usize::from(scale);
        self.0.unsigned_abs() + POWERS_OF_TEN[beyond_scale] / 2
            < POWERS_OF_TEN[usize::from(digits) + beyond_scale]
    }

    /// The packed wire: little-endian two's complement, and the fewest bytes that keep the sign.
    #[inline]
    pub(crate) fn packed(self) -> ([u8; 16], usize) {
        let unsigned = self.0 ^ (self.0 >> 127);
        (self.0.to_le_bytes(), (128 - unsigned.leading_zeros() as usize) / 8 + 1)
    }

    #[inline(always)]
    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        match Digits::scan(text).ok_or(MALFORMED)?.to_i128(Self::SCALE, excess) {
            Ok(billionths) => Self::from_billionths(billionths),
            Err(Unfit::TooLarge) => Err(Self::TOO_LARGE),
            Err(Unfit::TooPrecise) => Err(Self::TOO_PRECISE),
        }
    }

    #[inline(always)]
    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        const ONE: u64 = 1_000_000_000;
        let magnitude = self.0.unsigned_abs();
        // Dividing 128 bits is many times slower, and few amounts need it.
        let (whole, fraction) = match u64::try_from(magnitude) {
            Ok(short) => (u128::from(short / ONE), (short % ONE) as u32),
            Err(_) => (magnitude / u128::from(ONE), (magnitude % u128::from(ONE)) as u32),
        };
        Text::new(space).minus_if(self.0 < 0).integer(whole).billionths(fraction).finish()
    }
}

/// A `BIGNUMERIC`: 38 digits after the point, and about 38.7 before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BigNumeric(I256);

impl BigNumeric {
    /// 0.
    pub const ZERO: Self = Self(I256::ZERO);
    /// About 5.79e38.
    pub const MAX: Self = Self(I256::MAX);
    /// About -5.79e38.
    pub const MIN: Self = Self(I256::MIN);
    const SCALE: u32 = 38;

    /// `units` divided by 10^`scale`: `BigNumeric::new(1999, 2)` is 19.99.
    ///
    /// # Errors
    /// It has more than 38 digits after the point.
    pub fn new(units: i128, scale: u32) -> Result<Self, Error> {
        match Self::SCALE.checked_sub(scale) {
            Some(zeros) => Ok(Self(I256::from(units) * POWERS_OF_TEN[zeros as usize] as i128)),
            None => format!("{units}e-{scale}").parse(),
        }
    }

    /// Any number that displays as a decimal, such as an `f64` or another crate's decimal, rounded
    /// to 38 places. Halves go away from zero.
    ///
    /// # Errors
    /// It is too large, or is no number.
    pub fn rounding(number: impl Display) -> Result<Self, Error> {
        let text = number.to_string();
        Self::parse(text.as_bytes(), Excess::Round)
            .map_err(|cause| cause.making("BigNumeric", text))
    }

    /// Whether a column of these `digits` and this `scale` holds it, once BigQuery has rounded it.
    pub(crate) fn fits(self, digits: u8, scale: u8) -> bool {
        let half = POWERS_OF_TEN[Self::SCALE as usize - usize::from(scale)] / 2;
        self.0.unsigned_abs() + half
            < U256::from(POWERS_OF_TEN[usize::from(digits - scale)]) * POWERS_OF_TEN[38]
    }

    /// The packed wire: little-endian two's complement, and the fewest bytes that keep the sign.
    #[inline]
    pub(crate) fn packed(self) -> ([u8; 32], usize) {
        let unsigned = if self.0.is_negative() { !self.0 } else { self.0 };
        (self.0.to_le_bytes(), (256 - unsigned.leading_zeros() as usize) / 8 + 1)
    }

    pub(crate) fn parse(text: &[u8], excess: Excess) -> Result<Self, Cause> {
        const TOO_LARGE: Cause =
            expected!(OutOfRange, "a BIGNUMERIC between about -5.79e38 and 5.79e38");
        let digits = Digits::scan(text).ok_or(MALFORMED)?;
        let magnitude = digits.magnitude(Self::SCALE, excess).map_err(|unfit| match unfit {
            Unfit::TooLarge => TOO_LARGE,
            Unfit::TooPrecise => {
                expected!(TooPrecise, "a BIGNUMERIC of at most 38 digits after the point")
            }
        })?;
        let signed = if digits.is_negative {
            magnitude.as_i256().wrapping_neg()
        } else {
            magnitude.as_i256()
        };
        if magnitude == 0 || signed.is_negative() == digits.is_negative {
            Ok(Self(signed))
        } else {
            Err(TOO_LARGE)
        }
    }

    pub(crate) fn write_text(&self, space: &mut TextSpace) -> usize {
        const HALF_OF_DIGITS: u128 = POWERS_OF_TEN[19];
        let (whole, fraction) = self.0.unsigned_abs().div_rem(POWERS_OF_TEN[38].into());
        let (mut text, fraction) = (Text::new(space), fraction.as_u128());
        text.minus_if(self.0.is_negative());
        match whole.into_words() {
            (0, whole) => text.integer(whole),
            _ => text.integer((whole / 10).as_u128()).integer((whole % 10).as_u128()),
        };
        if fraction > 0 {
            let high = fraction / HALF_OF_DIGITS;
            text.byte(b'.').nineteen_digits(high as u64);
            if fraction > high * HALF_OF_DIGITS {
                text.nineteen_digits((fraction - high * HALF_OF_DIGITS) as u64);
            }
            text.drop_trailing_zeros();
        }
        text.finish()
    }
}

/// Every integer of up to 64 bits fits in both types.
macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Numeric {
            fn from(whole: $integer) -> Self {
                Self(i128::from(whole) * POWERS_OF_TEN[9] as i128)
            }
        }

        impl From<$integer> for BigNumeric {
            fn from(whole: $integer) -> Self {
                Numeric::from(whole).into()
            }
        }
    )*};
}
from_integers!(i32, u32, i64, u64);

/// Every integer of 128 bits fits in a `BigNumeric`, but not in a `Numeric`.
macro_rules! from_wide_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for BigNumeric {
            fn from(whole: $integer) -> Self {
                Self(I256::from(whole) * POWERS_OF_TEN[38] as i128)
            }
        }

        impl TryFrom<$integer> for Numeric {
            type Error = Error;

            fn try_from(whole: $integer) -> Result<Self, Error> {
                whole.to_string().parse()
            }
        }
    )*};
}
from_wide_integers!(i128, u128);

/// The way back, for a decimal that is whole and in the integer's range.
macro_rules! to_integers {
    ($($integer:ty),*) => {$(
        impl TryFrom<BigNumeric> for $integer {
            type Error = Error;

            fn try_from(decimal: BigNumeric) -> Result<Self, Error> {
                let unfit = expected!(OutOfRange, "a whole number in that type's range");
                decimal.to_string().parse().map_err(|_| unfit.making(stringify!($integer), decimal))
            }
        }

        impl TryFrom<Numeric> for $integer {
            type Error = Error;

            fn try_from(decimal: Numeric) -> Result<Self, Error> {
                BigNumeric::from(decimal).try_into()
            }
        }
    )*};
}
to_integers!(i64, u64, i128, u128);

impl From<Numeric> for BigNumeric {
    fn from(value: Numeric) -> Self {
        Self(I256::from(value.0) * POWERS_OF_TEN[29] as i128)
    }
}

impl TryFrom<BigNumeric> for Numeric {
    type Error = Error;

    fn try_from(value: BigNumeric) -> Result<Self, Error> {
        value.to_string().parse()
    }
}

text_forms!(Numeric);
text_forms!(BigNumeric);
