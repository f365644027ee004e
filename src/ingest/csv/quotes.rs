//! Follows the quotes of CSV text, to find the line ends that are not within a field.
//!
//! This is all that one thread must do before the others can each take a piece.

use super::Syntax;
use crate::ingest::text::blocks::{BLOCK_BYTES, Block, between};

pub(super) struct QuoteScanner {
    syntax: Syntax,
    /// Whether the text so far ends within a quoted field.
    is_in_quotes: bool,
    /// Whether it ends with a quote that closes a field, unless another one follows.
    is_after_closing_quote: bool,
    /// The offset of the quote that opened the latest quoted field.
    latest_opening: usize,
    /// Quotes within a field that did not start with one. Excel, pandas and Python take them as text.
    pub stray_quotes: Vec<usize>,
}

impl QuoteScanner {
    /// For a text that starts with a row.
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            is_in_quotes: false,
            is_after_closing_quote: false,
            latest_opening: 0,
            stray_quotes: Vec::new(),
        }
    }

    pub fn unclosed_quote(&self) -> Option<usize> {
        self.is_in_quotes.then_some(self.latest_opening)
    }

    /// Goes on at `searched`, and gives the end of the last row that ends after that.
    pub fn scan(&mut self, text: &[u8], searched: usize) -> Option<usize> {
        let mut last_row_end = None;
        let mut offset = searched;
        while offset < text.len() {
            // Up to the next quote nothing changes, so only the last line end matters.
            let rest = &text[offset..];
            let plain = &rest[..memchr::memchr(b'"', rest).unwrap_or(rest.len())];
            if !self.is_in_quotes
                && let Some(line_end) = memchr::memrchr(self.syntax.line_end, plain)
            {
                last_row_end = Some(offset + line_end + 1);
            }
            self.is_after_closing_quote &= plain.is_empty();
            offset += plain.len();

            let mut has_quotes = true;
            while has_quotes && offset < text.len() {
                let block = Block::at_start_of(&text[offset..]);
                let row_ends = self.scan_block(&block, text, offset);
                if row_ends != 0 {
                    last_row_end = Some(offset + BLOCK_BYTES - row_ends.leading_zeros() as usize);
                }
                has_quotes = block.find(*b"\"") != 0;
                offset += BLOCK_BYTES;
            }
        }
        last_row_end
    }

    /// Gives a bit for each line end of the block that ends a row. The block is at `offset` in the `text`.
    #[inline(always)]
    fn scan_block(&mut self, block: &Block, text: &[u8], offset: usize) -> u64 {
        let Syntax { delimiter, line_end } = self.syntax;
        let starts_with_field =
            text[..offset].last().is_none_or(|&byte| byte == delimiter || byte == line_end);
        let field_starts = block.find([delimiter, line_end]) << 1 | u64::from(starts_with_field);
        let mut quotes = block.find(*b"\"");
        let quoted = loop {
            let quoted = between(quotes, self.is_in_quotes);
            // The second of two doubled quotes opens the field again.
            let after_quotes = quotes << 1 | u64::from(self.is_after_closing_quote);
            let strays = quotes & quoted & !field_starts & !after_quotes;
            if strays == 0 {
                break quoted;
            }
            // All that follows the first one was seen the wrong way round, so it is looked at again.
            quotes ^= 1 << strays.trailing_zeros();
            self.stray_quotes.push(offset + strays.trailing_zeros() as usize);
        };

        let openings = quotes & quoted & field_starts;
        if openings != 0 {
            self.latest_opening = offset + openings.ilog2() as usize;
        }
        let last_byte = 1 << (BLOCK_BYTES.min(text.len() - offset) - 1);
        self.is_in_quotes = quoted & last_byte != 0;
        self.is_after_closing_quote = quotes & !quoted & last_byte != 0;
        block.find([line_end]) & !quoted
    }
}
