//! What one field of a record holds.

use std::ops::Range;

use crate::ingest::CsvOptions;
use crate::ingest::text::blocks::{BLOCK_BYTES, Block, Window};
use crate::row::{Buffer, Error};

/// The value of the field at this `span` of the `text`; none for NULL.
///
/// `scratch` is space for a value without its doubled quotes.
#[inline(always)]
pub(super) fn content<'a>(
    text: &'a [u8],
    span: Range<usize>,
    options: &CsvOptions,
    scratch: &'a mut Buffer,
) -> Result<Option<&'a [u8]>, Error> {
    match &text[span.clone()] {
        [] => Ok(None),
        [b'"', ..] => unquote(text, span, scratch).map(Some),
        bare if options.nulls.iter().any(|null| null.as_bytes() == bare) => Ok(None),
        bare => Ok(Some(bare)),
    }
}

/// Copies whole blocks, since a call for each stretch between two quotes would cost more.
#[inline(never)]
pub(super) fn unquote<'a>(
    text: &[u8],
    span: Range<usize>,
    scratch: &'a mut Buffer,
) -> Result<&'a [u8], Error> {
    if !matches!(text[span.clone()], [b'"', .., b'"']) {
        return Err(text_after_quote());
    }
    scratch.truncate(0);
    let mut offset = span.start + 1;
    let end = span.end - 1;
    let mut spare = None;
    while offset < end {
        let window = Window::at_start_of(&text[offset..], &mut spare);
        let length = BLOCK_BYTES.min(end - offset);
        let mut quotes = Block::at_start_of(window.block_at(0)).find(*b"\"")
            & u64::MAX >> (BLOCK_BYTES - length);
        let mut copied = 0;
        while quotes != 0 {
            let quote = quotes.trailing_zeros() as usize;
            if window.byte(quote + 1) != b'"' || offset + quote + 1 == end {
                return Err(text_after_quote());
            }
            scratch.extend_from_block(window.block_at(copied), quote + 1 - copied);
            copied = quote + 2;
            quotes &= !(0b11 << quote);
        }
        scratch.extend_from_block(window.block_at(copied), length.saturating_sub(copied));
        offset += length.max(copied);
    }
    Ok(scratch.as_slice())
}

#[cold]
fn text_after_quote() -> Error {
    Error::new(
        "text follows the quote that closes the field; a quote within quotes is written twice",
    )
}
