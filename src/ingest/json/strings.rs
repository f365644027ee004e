//! Reads well-formed JSON strings a block at a time. Any other is left to jiter, which names its fault.

use json_escape::token::{UnescapeTokens, UnescapedToken};
use wide::u8x32;

use crate::ingest::text::blocks::{BLOCK_BYTES, Window};
use crate::row::Buffer;

/// What the character after a backslash stands for. It is 0 for the rarer escapes, which json-escape reads.
static USUAL_ESCAPES: [u8; 256] = {
    let mut table = [0; 256];
    table[b'"' as usize] = b'"';
    table[b'\\' as usize] = b'\\';
    table[b'/' as usize] = b'/';
    table[b'n' as usize] = b'\n';
    table[b'r' as usize] = b'\r';
    table[b't' as usize] = b'\t';
    table
};

/// A bit for each byte of a block that does not stand for itself in a string.
#[inline(always)]
fn stops(block: &[u8; 32], only_ascii: bool) -> u32 {
    let bytes = u8x32::from_array(*block);
    let is_control = bytes.min(u8x32::splat(0x1f)).simd_eq(bytes);
    let stops = is_control | bytes.simd_eq(u8x32::splat(b'"')) | bytes.simd_eq(u8x32::splat(b'\\'));
    // The mask is of high bits, which a byte of another script has set already.
    (if only_ascii { stops | bytes } else { stops }).to_bitmask()
}

/// The content of the string that `text` starts with, if it is short and needs no decoding.
#[inline(always)]
pub(super) fn plain_string(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let content = text.strip_prefix(b"\"")?;
    let (plain, rest) =
        content.split_at(stops(content.first_chunk()?, true).trailing_zeros() as usize);
    Some((plain, rest.strip_prefix(b"\"")?))
}

/// Where the content of a string goes.
pub(super) trait Output {
    /// Takes the first `length` bytes of a `block`, all of which it may copy.
    fn append<const N: usize>(&mut self, block: &[u8; N], length: usize);
}

impl Output for Buffer {
    #[inline(always)]
    fn append<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        self.extend_from_block(block, length);
    }
}

/// For a string that is only checked.
pub(super) struct Nowhere;

impl Output for Nowhere {
    #[inline(always)]
    fn append<const N: usize>(&mut self, _: &[u8; N], _: usize) {}
}

/// Reads the string that `text` starts with, and gives what follows it.
///
/// On long text this is several times as fast as jiter, which copies it twice and checks its UTF-8
/// a byte at a time.
#[inline(always)]
pub(super) fn read<'t>(text: &'t [u8], out: &mut impl Output) -> Option<&'t [u8]> {
    let content = text.strip_prefix(b"\"")?;
    let mut offset = 0;
    let mut spare = None;
    loop {
        let window = Window::at_start_of(&content[offset..], &mut spare);
        let (halves, _) = window.block_at(0).as_chunks();
        let mut unseen =
            u64::from(stops(&halves[0], false)) | u64::from(stops(&halves[1], false)) << 32;
        let mut copied = 0;
        while unseen != 0 {
            let stop = unseen.trailing_zeros() as usize;
            out.append(window.block_at(copied), stop - copied);
            match (window.byte(stop), USUAL_ESCAPES[usize::from(window.byte(stop + 1))]) {
                (b'\\', unescaped @ 1..) => {
                    out.append(&[unescaped], 1);
                    copied = stop + 2;
                }
                (b'\\', 0) => {
                    let escapes = &content[offset + stop..];
                    copied = stop + escapes.len() - rare_escapes(escapes, out)?.len();
                }
                (b'"', _) => {
                    simdutf8::basic::from_utf8(&content[..offset + stop]).ok()?;
                    return Some(&content[offset + stop + 1..]);
                }
                _ => return None,
            }
            unseen &= u64::MAX.unbounded_shl(copied as u32);
        }
        out.append(window.block_at(copied), BLOCK_BYTES.saturating_sub(copied));
        offset += BLOCK_BYTES.max(copied);
    }
}

/// Reads all the escapes that `text` starts with, as of a word in another script, and gives the rest.
#[inline(always)]
fn rare_escapes<'t>(mut text: &'t [u8], out: &mut impl Output) -> Option<&'t [u8]> {
    while text.starts_with(b"\\") {
        let mut tokens = UnescapeTokens::new(text);
        let Ok(UnescapedToken::Unescaped(unescaped)) = tokens.next()? else { return None };
        let mut character = [0; 4];
        let length = unescaped.encode_utf8(&mut character).len();
        out.append(&character, length);
        text = tokens.remnant();
    }
    Some(text)
}
