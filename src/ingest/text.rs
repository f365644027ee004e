//! The bytes of an input as UTF-8 text.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::{DecodingReader, MalformedError};
use flate2::bufread::MultiGzDecoder;

const BUFFER_BYTES: usize = 32 << 10;
const GZIP_FIRST_BYTE: u8 = 0x1f;
const LONGEST_BYTE_ORDER_MARK: u64 = 3;

/// Unpacks gzip, drops a byte order mark, and decodes UTF-16 if the mark says so.
///
/// UTF-8 is passed on unchecked, so that a bad byte costs only its own row.
pub(super) fn decode(bytes: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let is_gzip = bytes.fill_buf()?.first() == Some(&GZIP_FIRST_BYTE);
    let mut unpacked: Box<dyn Read + Send> =
        if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };

    let mut start = Vec::new();
    unpacked.by_ref().take(LONGEST_BYTE_ORDER_MARK).read_to_end(&mut start)?;
    let (encoding, mark_length) = Encoding::for_bom(&start).unwrap_or((UTF_8, 0));
    let text = Cursor::new(start.split_off(mark_length)).chain(unpacked);
    if encoding == UTF_8 {
        return Ok(Box::new(text));
    }
    let text = BufReader::with_capacity(BUFFER_BYTES, text);
    Ok(Box::new(DecodingReader::new(text, encoding.new_decoder_without_bom_handling())))
}

/// Whether a read failed on bytes that are not valid UTF-16.
pub(super) fn is_undecodable(error: &io::Error) -> bool {
    MalformedError::wrapped_in(error).is_some()
}
