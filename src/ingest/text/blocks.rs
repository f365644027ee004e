//! Looks at 64 bytes at once, with one bit for each. That makes it cheap to find where rows end.

use wide::u8x32;

pub(in crate::ingest) const BLOCK_BYTES: usize = 64;

pub(in crate::ingest) struct Block([u8x32; 2]);

impl Block {
    /// The first bytes of `text`, with zeros for any that it lacks.
    #[inline(always)]
    pub fn at_start_of(text: &[u8]) -> Self {
        let bytes: [u8; BLOCK_BYTES] = text.first_chunk().copied().unwrap_or_else(|| padded(text));
        let (halves, _) = bytes.as_chunks();
        Self([u8x32::from_array(halves[0]), u8x32::from_array(halves[1])])
    }

    /// A bit for each byte that is one of `choices`. The first byte has the lowest bit.
    #[inline(always)]
    pub fn find<const N: usize>(&self, choices: [u8; N]) -> u64 {
        let [low, high] = self.0.map(|half| {
            let matches = choices.map(|choice| half.simd_eq(u8x32::splat(choice)));
            matches.into_iter().fold(u8x32::splat(0), |all, one| all | one).to_bitmask()
        });
        u64::from(low) | u64::from(high) << 32
    }
}

/// Two blocks, so that a whole block can be copied from any place in the first.
#[derive(Clone, Copy)]
pub(in crate::ingest) struct Window<'a>(&'a [u8; 2 * BLOCK_BYTES]);

impl<'a> Window<'a> {
    /// The first bytes of `text`. If it has too few, they are copied to `spare`, and zeros follow them.
    #[inline(always)]
    pub fn at_start_of(text: &'a [u8], spare: &'a mut Option<[u8; 2 * BLOCK_BYTES]>) -> Self {
        Self(text.first_chunk().unwrap_or_else(|| spare.insert(padded(text))))
    }

    #[inline(always)]
    pub fn byte(self, offset: usize) -> u8 {
        self.0[offset]
    }

    /// Nothing of use comes back for a `start` beyond the first block.
    #[inline(always)]
    pub fn block_at(self, start: usize) -> &'a [u8; BLOCK_BYTES] {
        self.0[start % BLOCK_BYTES..].first_chunk().expect("a second block follows")
    }
}

/// A `text` of fewer than `N` bytes, and then zeros.
#[cold]
fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    let mut bytes = [0; N];
    bytes[..text.len()].copy_from_slice(text);
    bytes
}

/// A bit for each byte from an opening quote up to its closing one, which is not included.
#[inline(always)]
pub(in crate::ingest) fn between(quotes: u64, starts_inside: bool) -> u64 {
    // Each step doubles how many earlier bits have been added to a bit.
    let is_odd = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |sums, step| sums ^ sums << step);
    if starts_inside { !is_odd } else { is_odd }
}
