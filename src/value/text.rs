//! Writes digits straight into a fixed space, which is most of the cost of the text wire.

/// Room for the longest text of any fixed-size value, and for the slack that writing it needs.
pub(crate) const MAX_TEXT: usize = 96;
pub(crate) type TextSpace = [u8; MAX_TEXT];

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// The eight digits of a number below 10^8, the first in the lowest byte, not yet as ASCII.
#[inline]
fn spread(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

pub(super) struct Text<'a> {
    space: &'a mut TextSpace,
    length: usize,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(space: &'a mut TextSpace) -> Self {
        Self { space, length: 0 }
    }

    #[inline]
    pub fn finish(&self) -> usize {
        self.length
    }

    /// Writes all of `bytes`, and keeps the first `kept`.
    #[inline]
    fn put<const N: usize>(&mut self, bytes: [u8; N], kept: usize) -> &mut Self {
        self.space[self.length..self.length + N].copy_from_slice(&bytes);
        self.length += kept;
        self
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.put([byte], 1)
    }

    #[inline]
    pub fn minus_if(&mut self, is_negative: bool) -> &mut Self {
        self.put([b'-'], usize::from(is_negative))
    }

    /// Exactly `width` digits, at most eight.
    #[inline]
    pub fn padded(&mut self, number: u32, width: usize) -> &mut Self {
        self.put(((spread(number) | ZEROS) >> (8 * (8 - width))).to_le_bytes(), width)
    }

    /// `YYYY-MM-DD`.
    #[inline]
    pub fn date(&mut self, year: u32, month: u32, day: u32) -> &mut Self {
        let [y1, y2, y3, y4, m1, m2, d1, d2] =
            (spread(year * 10_000 + month * 100 + day) | ZEROS).to_le_bytes();
        self.put([y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2], 10)
    }

    /// `HH:MM:SS`.
    #[inline]
    pub fn clock(&mut self, hour: u32, minute: u32, second: u32) -> &mut Self {
        let digits = spread(hour * 1_000_000 + minute * 10_000 + second * 100) | ZEROS;
        let [h1, h2, m1, m2, s1, s2, ..] = digits.to_le_bytes();
        self.put([h1, h2, b':', m1, m2, b':', s1, s2], 8)
    }

    /// A point and six digits, or nothing for none.
    #[inline]
    pub fn microseconds(&mut self, micros: u32) -> &mut Self {
        if micros == 0 { self } else { self.byte(b'.').padded(micros, 6) }
    }

    #[inline(always)]
    pub fn integer(&mut self, number: u128) -> &mut Self {
        if number < 100_000_000 {
            let digits = spread(number as u32);
            let zeros = (digits.trailing_zeros() as usize / 8).min(7);
            return self.put(((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros);
        }
        self.long_integer(number)
    }

    fn long_integer(&mut self, number: u128) -> &mut Self {
        let (high, low) = match u64::try_from(number) {
            Ok(short) => (u128::from(short / 100_000_000), (short % 100_000_000) as u32),
            Err(_) => (number / 100_000_000, (number % 100_000_000) as u32),
        };
        self.integer(high).padded(low, 8)
    }

    /// A point and nine digits without trailing zeros, or nothing for none.
    #[inline(always)]
    pub fn billionths(&mut self, fraction: u32) -> &mut Self {
        if fraction == 0 {
            return self;
        }
        let rest = spread(fraction % 100_000_000);
        self.put([b'.', b'0' + (fraction / 100_000_000) as u8], 2);
        self.put((rest | ZEROS).to_le_bytes(), 8 - rest.leading_zeros() as usize / 8)
    }

    /// Exactly nineteen digits.
    pub fn nineteen_digits(&mut self, number: u64) -> &mut Self {
        let part = |power: u32| (number / 10_u64.pow(power) % 100_000_000) as u32;
        self.padded(part(16), 3).padded(part(8), 8).padded(part(0), 8)
    }

    pub fn drop_trailing_zeros(&mut self) -> &mut Self {
        self.length -=
            self.space[..self.length].iter().rev().take_while(|&&byte| byte == b'0').count();
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_written_as_std_writes_them() {
        let mut rng = fastrand::Rng::with_seed(2);
        let random = (0..20_000).map(|_| rng.u128(..) >> rng.u32(..128));
        for number in (0..20_000).chain(random).chain([99_999_999, 100_000_000, u128::MAX]) {
            let mut space = [0; MAX_TEXT];
            let length = Text::new(&mut space).integer(number).finish();
            assert_eq!(&space[..length], number.to_string().as_bytes());
        }
    }
}
