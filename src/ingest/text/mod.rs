//! What the formats that are text share: decoding, cutting into pieces, and counting lines.

pub(super) mod blocks;
mod decode;
mod reader;
mod spans;

pub use decode::TextEncoding;
pub(super) use decode::not_utf_8;
#[cfg(feature = "parquet")]
pub(super) use decode::unpack;
pub(super) use reader::{Cut, MAX_ROW_BYTES, SPILL_BYTES, TextPiece, TextReader};
pub(super) use spans::{LineCounter, RowSpans};
