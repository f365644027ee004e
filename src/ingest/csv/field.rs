//! What one field of a record holds.

use crate::ingest::CsvOptions;
use crate::ingest::text::blocks::{BLOCK_BYTES, Block};
use crate::row::{Buffer, Error};

/// The text of a field; none for NULL. `scratch` is space for a text without its doubled quotes.
#[inline(always)]
pub(super) fn content<'a>(
    field: &'a [u8],
    options: &CsvOptions,
    scratch: &'a mut Buffer,
) -> Result<Option<&'a [u8]>, Error> {
    match field {
        [] => Ok(None),
        [b'"', ..] => unquote(field, scratch).map(Some),
        bare if options.nulls.iter().any(|null| null.as_bytes() == bare) => Ok(None),
        bare => Ok(Some(bare)),
    }
}

#[inline(never)]
pub(super) fn unquote<'a>(field: &'a [u8], scratch: &'a mut Buffer) -> Result<&'a [u8], Error> {
    let [b'"', quoted @ .., b'"'] = field else { return Err(text_after_quote()) };
    if memchr::memchr(b'"', quoted).is_none() {
        return Ok(quoted);
    }
    // Whole blocks are copied, since a call for each short stretch would cost more.
    scratch.truncate(0);
    let mut rest = quoted;
    while let Some(bytes) = rest.first_chunk::<BLOCK_BYTES>() {
        let first_quote = Block::at_start_of(bytes).find(*b"\"").trailing_zeros() as usize;
        let length = BLOCK_BYTES.min(first_quote + 1);
        scratch.extend_from_block(bytes, length);
        rest = &rest[length..];
        if first_quote < BLOCK_BYTES {
            rest = rest.strip_prefix(b"\"").ok_or_else(text_after_quote)?;
        }
    }
    while let Some((&byte, after)) = rest.split_first() {
        scratch.extend_from_block(&[byte], 1);
        rest = after;
        if byte == b'"' {
            rest = rest.strip_prefix(b"\"").ok_or_else(text_after_quote)?;
        }
    }
    Ok(scratch.as_slice())
}

#[cold]
fn text_after_quote() -> Error {
    Error::new(
        "text follows the quote that closes the field; a quote within quotes is written twice",
    )
}
