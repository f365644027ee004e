//! Protobuf's wire format, written in one pass.
//!
//! The buffer always keeps spare, initialised bytes past its end. A write checks for room once,
//! stores a fixed number of bytes and keeps those that it needs, with no `unsafe`.

use super::{Error, Value};
use crate::Wire;
use crate::value::{MAX_TEXT, TextSpace};

#[derive(Clone, Copy)]
pub(super) enum WireType {
    Varint = 0,
    Fixed64 = 1,
    Delimited = 2,
}

/// Room for a key, a length and any fixed-size value.
const WINDOW: usize = 128;
/// Up to here, two overlapping fixed-size copies are faster than a call to `memcpy`.
const SHORT_BYTES: usize = 64;
const MAX_GROWTH_STEP: usize = 16 << 10;
type Window = [u8; WINDOW];

/// Where a [`Record`](super::Record) writes its fields.
#[derive(Clone, Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    length: usize,
    pub(crate) wire: Wire,
    /// The first value of a user's type that could not be converted. It fails the row.
    pub(super) failure: Option<Error>,
}

/// The place of a length that is not yet known.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    content: usize,
    width: usize,
}

impl Buffer {
    /// Writes a field that always has a value.
    #[inline]
    pub fn required(&mut self, number: u32, value: &impl Value) {
        value.encode_field(number, self);
    }

    /// Writes a field unless it is NULL. Zero, false and `""` are values.
    #[inline]
    pub fn optional(&mut self, number: u32, value: &Option<impl Value>) {
        if let Some(value) = value {
            value.encode_field(number, self);
        }
    }

    /// Writes an array.
    #[inline]
    pub fn repeated<T: Value>(&mut self, number: u32, values: &[T]) {
        if !values.is_empty() {
            T::encode_array(values, number, self);
        }
    }

    /// Unwraps what a conversion has made of a value of a user's type, or fails the row.
    #[inline]
    pub fn converted<T>(&mut self, column: &str, converted: Result<T, Error>) -> Option<T> {
        converted.map_err(|error| self.failure.get_or_insert_with(|| error.within(column))).ok()
    }

    #[inline]
    pub(crate) fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// It allows for a last step of growth, which would otherwise move all the bytes.
    pub(super) fn reserve(&mut self, more: usize) {
        let capacity = self.length + more + more.min(2 * MAX_GROWTH_STEP);
        self.bytes.reserve(capacity.saturating_sub(self.bytes.len()));
    }

    #[inline(always)]
    fn spare(&mut self, wanted: usize) -> &mut [u8] {
        let (start, end) = (self.length, self.length + wanted);
        if start <= end && end <= self.bytes.len() {
            &mut self.bytes[start..end]
        } else {
            self.grow(wanted)
        }
    }

    /// Zeroes only a little more than is needed, so that untouched capacity costs no memory.
    #[cold]
    fn grow(&mut self, wanted: usize) -> &mut [u8] {
        let needed = self.length + wanted;
        self.bytes.resize(needed + needed.min(MAX_GROWTH_STEP), 0);
        &mut self.bytes[self.length..needed]
    }

    /// Lets `write` use the window, and keeps as many bytes as it says.
    #[inline(always)]
    fn put(&mut self, write: impl FnOnce(&mut Window) -> usize) {
        let length = self.length;
        let window = self.spare(WINDOW).try_into().expect("the window's size was asked for");
        self.length = length + write(window);
    }

    #[inline(always)]
    pub(crate) fn varint(&mut self, value: u64) {
        self.put(
            #[inline(always)]
            |window| put_varint(window, 0, value),
        );
    }

    #[inline(always)]
    pub(crate) fn varint_field(&mut self, number: u32, value: u64) {
        self.put(
            #[inline(always)]
            |window| {
                let at = put_key(window, number, WireType::Varint);
                put_varint(window, at, value)
            },
        );
    }

    #[inline(always)]
    pub(crate) fn fixed64(&mut self, value: u64) {
        self.put(
            #[inline(always)]
            |window| put_array(window, 0, value.to_le_bytes()),
        );
    }

    #[inline(always)]
    pub(crate) fn fixed64_field(&mut self, number: u32, value: u64) {
        self.put(
            #[inline(always)]
            |window| {
                let at = put_key(window, number, WireType::Fixed64);
                put_array(window, at, value.to_le_bytes())
            },
        );
    }

    /// A field whose content `write` produces, and which is shorter than 128 bytes.
    #[inline(always)]
    pub(crate) fn short_field(&mut self, number: u32, write: impl FnOnce(&mut TextSpace) -> usize) {
        self.put(
            #[inline(always)]
            |window| {
                let at = put_key(window, number, WireType::Delimited);
                let length = write(
                    (&mut window[at + 1..][..MAX_TEXT]).try_into().expect("the window has room"),
                );
                window[at] = length as u8;
                at + 1 + length
            },
        );
    }

    #[inline(always)]
    pub(crate) fn bytes_field(&mut self, number: u32, bytes: &[u8]) {
        if bytes.len() <= SHORT_BYTES {
            self.short_field(
                number,
                #[inline(always)]
                |space| copy_short(bytes, space),
            );
        } else {
            self.long_field(number, bytes);
        }
    }

    /// A field of the first `length` bytes of a block, which is copied without a branch on its length.
    #[cfg(feature = "ndjson")]
    #[inline(always)]
    pub(crate) fn block_field(&mut self, number: u32, block: &[u8; 32], length: usize) {
        self.short_field(
            number,
            #[inline(always)]
            |space| {
                space[..block.len()].copy_from_slice(block);
                length
            },
        );
    }

    #[cfg(feature = "ndjson")]
    #[inline(always)]
    pub(crate) fn extend_from_block<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        self.spare(N).copy_from_slice(block);
        self.length += length;
    }

    fn long_field(&mut self, number: u32, bytes: &[u8]) {
        self.put(
            #[inline(always)]
            |window| {
                let at = put_key(window, number, WireType::Delimited);
                put_varint(window, at, bytes.len() as u64)
            },
        );
        self.extend(bytes);
    }

    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.length += bytes.len();
    }

    /// Starts a field of unknown length, guessing that the length will take `width` bytes.
    #[inline(always)]
    pub(crate) fn open(&mut self, number: u32, width: usize) -> Open {
        self.put(
            #[inline(always)]
            |window| put_key(window, number, WireType::Delimited) + width,
        );
        Open { content: self.length, width }
    }

    /// Fills in the length, and gives the width that it took.
    #[inline(always)]
    pub(crate) fn close(&mut self, Open { content, width }: Open) -> usize {
        match (width, self.length - content) {
            (1, length @ ..0x80) => self.bytes[content - 1] = length as u8,
            (2, length @ 0x80..0x4000) => {
                self.bytes[content - 2..content]
                    .copy_from_slice(&[length as u8 | 0x80, (length >> 7) as u8]);
            }
            _ => return self.close_moving(content, width),
        }
        width
    }

    fn close_moving(&mut self, content: usize, guessed: usize) -> usize {
        let (length, start, mut prefix) = (self.length - content, content - guessed, [0; WINDOW]);
        let width = put_varint(&mut prefix, 0, length as u64);
        if width != guessed {
            self.spare(width);
            self.bytes.copy_within(content..content + length, start + width);
            self.length = start + width + length;
        }
        self.bytes[start..start + width]
            .iter_mut()
            .zip(prefix)
            .for_each(|(slot, byte)| *slot = byte);
        width
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Buffer({} bytes)", self.length)
    }
}

#[inline(always)]
fn put_array<const N: usize>(window: &mut Window, at: usize, bytes: [u8; N]) -> usize {
    window[at..at + N].copy_from_slice(&bytes);
    at + N
}

#[inline(always)]
fn put_key(window: &mut Window, number: u32, wire_type: WireType) -> usize {
    match number << 3 | wire_type as u32 {
        key @ ..0x80 => put_array(window, 0, [key as u8]),
        key @ ..0x4000 => put_array(window, 0, [key as u8 | 0x80, (key >> 7) as u8]),
        // The mask changes nothing, but lets the compiler drop the bounds checks that follow.
        key => put_varint(window, 0, key.into()) & 7,
    }
}

/// Spreads seven bits into each byte at once, since a loop over them mispredicts its end.
#[inline(always)]
fn put_varint(window: &mut Window, at: usize, value: u64) -> usize {
    const MORE: u64 = 0x8080_8080_8080_8080;
    if value < 0x80 {
        return put_array(window, at, [value as u8]);
    }
    let halves = value & 0x0fff_ffff | (value << 4) & 0x0fff_ffff_0000_0000;
    let quarters = halves & 0x0000_3fff_0000_3fff | (halves << 2) & 0x3fff_0000_3fff_0000;
    let spread = quarters & 0x007f_007f_007f_007f | (quarters << 1) & 0x7f00_7f00_7f00_7f00;
    if value >> 56 == 0 {
        let unused = spread.leading_zeros() / 8;
        put_array(window, at, (spread | MORE >> 8 >> (8 * unused)).to_le_bytes());
        return at + 8 - unused as usize;
    }
    put_array(window, at, (spread | MORE).to_le_bytes());
    put_array(window, at + 8, [(value >> 56) as u8, 1]);
    at + 9 + (value >> 63) as usize
}

#[inline(always)]
fn copy_short(from: &[u8], to: &mut TextSpace) -> usize {
    #[inline(always)]
    fn both_ends<const N: usize>(from: &[u8], to: &mut TextSpace) {
        let tail = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[tail..tail + N].copy_from_slice(&from[tail..]);
    }
    match from.len() {
        32.. => both_ends::<32>(from, to),
        16.. => both_ends::<16>(from, to),
        8.. => both_ends::<8>(from, to),
        4.. => both_ends::<4>(from, to),
        0 => {}
        length => {
            to[0] = from[0];
            to[length / 2] = from[length / 2];
            to[length - 1] = from[length - 1];
        }
    }
    from.len()
}

/// Splits a length-delimited field with a one-byte key off the front: its content, and the rest.
#[inline]
pub(super) fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut length = 0;
    for (index, byte) in bytes.get(1..)?.iter().enumerate() {
        length |= usize::from(byte & 0x7f) << (7 * index);
        if *byte < 0x80 {
            return bytes[index + 2..].split_at_checked(length);
        }
    }
    None
}

#[cfg(all(test, feature = "schema"))]
mod tests {
    use prost::encoding::{bytes, uint64};

    use super::*;

    #[test]
    fn every_width_of_key_varint_and_length_matches_prost() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut buffer, mut oracle) = (Buffer::default(), Vec::new());
        for _ in 0..5000 {
            let (number, value) =
                ((rng.u32(..1 << 29) >> rng.u32(..29)).max(1), rng.u64(..) >> rng.u32(..64));
            let content: Vec<_> =
                (0..rng.usize(..20_000) >> rng.u32(..14)).map(|n| n as u8).collect();
            buffer.varint_field(number, value);
            buffer.bytes_field(number, &content);
            let open = buffer.open(number, rng.usize(1..4));
            buffer.extend(&content);
            buffer.close(open);
            uint64::encode(number, &value, &mut oracle);
            (0..2).for_each(|_| bytes::encode(number, &content, &mut oracle));
        }
        assert!(buffer.as_slice() == oracle);
    }
}
