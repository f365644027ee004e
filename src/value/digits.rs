//! Reads a decimal number exactly, as an integer at any scale.

use ethnum::U256;

use super::Excess;

/// The most digits that always fit in a `u64`.
const SHORT: usize = 19;
pub(super) const POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut index) = ([1; 39], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

pub(super) enum Unfit {
    TooLarge,
    TooPrecise,
}

/// `[+-]WHOLE[.FRACTION][e[+-]EXPONENT]`, with at least one digit before any exponent.
pub(super) struct Digits<'a> {
    pub is_negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
    /// All the digits as one number, right only if there are few enough.
    short: u64,
}

impl<'a> Digits<'a> {
    #[inline(always)]
    pub fn scan(text: &'a [u8]) -> Option<Self> {
        let mut short = 0_u64;
        let mut run = |text: &'a [u8]| {
            let mut length = 0;
            while let Some(digit @ 0..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
                short = short.wrapping_mul(10).wrapping_add(digit.into());
                length += 1;
            }
            text.split_at(length)
        };
        let (is_negative, unsigned) = match text.trim_ascii() {
            [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
            unsigned => (false, unsigned),
        };
        let (whole, rest) = run(unsigned);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), run);
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => {
                str::from_utf8(exponent).ok()?.parse::<i32>().ok()?.into()
            }
            _ => return None,
        };
        (whole.len() + fraction.len() > 0).then_some(Self {
            is_negative,
            whole,
            fraction,
            exponent,
            short,
        })
    }

    /// The number times 10^`scale`.
    #[inline(always)]
    pub fn to_i128(&self, scale: u32, excess: Excess) -> Result<i128, Unfit> {
        let magnitude = match self.short_and_shift(scale) {
            Some((short, shift @ 0..=18)) => {
                i128::from(short) * i128::from(POWERS_OF_TEN[shift] as u64)
            }
            _ => self.long_magnitude(scale, excess)?.try_into().map_err(|_| Unfit::TooLarge)?,
        };
        Ok(if self.is_negative { -magnitude } else { magnitude })
    }

    /// The number times 10^`scale`, without its sign.
    #[inline]
    pub fn magnitude(&self, scale: u32, excess: Excess) -> Result<U256, Unfit> {
        match self.short_and_shift(scale) {
            Some((short, shift @ 0..=38)) => Ok(U256::from(short) * POWERS_OF_TEN[shift]),
            _ => self.long_magnitude(scale, excess),
        }
    }

    #[inline(always)]
    fn short_and_shift(&self, scale: u32) -> Option<(u64, usize)> {
        (self.whole.len() + self.fraction.len() <= SHORT)
            .then_some((self.short, self.shift(scale).try_into().ok()?))
    }

    /// How many zeros go after the digits; if negative, how many digits go.
    #[inline(always)]
    fn shift(&self, scale: u32) -> i64 {
        self.exponent + i64::from(scale) - self.fraction.len() as i64
    }

    fn long_magnitude(&self, scale: u32, excess: Excess) -> Result<U256, Unfit> {
        let shift = self.shift(scale);
        let kept = (self.whole.len() + self.fraction.len()) as i64 + shift.min(0);
        let (whole, dropped_whole) =
            self.whole.split_at(self.whole.len().min(kept.max(0) as usize));
        let (fraction, dropped_fraction) =
            self.fraction.split_at(kept.max(0) as usize - whole.len());

        let grow = |number: U256, places: usize, digits: u64| match number.into_words() {
            // At most 128 bits times at most 127 cannot overflow, which saves the costly check.
            (0, _) => Ok(number * POWERS_OF_TEN[places] + u128::from(digits)),
            _ => number
                .checked_mul(POWERS_OF_TEN[places].into())
                .and_then(|shifted| shifted.checked_add(digits.into()))
                .ok_or(Unfit::TooLarge),
        };
        let mut number = U256::ZERO;
        for chunk in whole.chunks(SHORT).chain(fraction.chunks(SHORT)) {
            let digits = chunk.iter().fold(0, |digits, byte| digits * 10 + u64::from(byte - b'0'));
            number = grow(number, chunk.len(), digits)?;
        }
        let mut zeros = if number == 0 { 0 } else { shift.max(0) as usize };
        while zeros > 0 {
            let step = zeros.min(POWERS_OF_TEN.len() - 1);
            number = grow(number, step, 0)?;
            zeros -= step;
        }

        let mut dropped = dropped_whole.iter().chain(dropped_fraction).peekable();
        let rounds_up = kept >= 0 && dropped.peek().is_some_and(|&&first| first >= b'5');
        match excess {
            Excess::Refuse if dropped.any(|&digit| digit != b'0') => Err(Unfit::TooPrecise),
            _ => grow(number, 0, rounds_up.into()),
        }
    }
}
