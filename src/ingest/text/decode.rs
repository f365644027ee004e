//! The bytes of an input as UTF-8 text.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::DecodingReader;
use flate2::bufread::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Diagnostic;
use crate::row::{Error, Misreading};

const BUFFER_BYTES: usize = 32 << 10;
const GZIP_FIRST_BYTE: u8 = 0x1f;
const LONGEST_BYTE_ORDER_MARK: u64 = 3;

type Bytes = Box<dyn Read + Send>;

/// A character encoding. It is parsed from any of its usual labels, such as `windows-1252`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub struct TextEncoding(&'static Encoding);

impl TextEncoding {
    pub(super) fn name(self) -> &'static str {
        self.0.name()
    }
}

impl Default for TextEncoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl FromStr for TextEncoding {
    type Err = Diagnostic;

    fn from_str(label: &str) -> Result<Self, Diagnostic> {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            Diagnostic::failure(format!("`{label}` is no known encoding"))
                .with_help("some are windows-1252, iso-8859-2, utf-16le, shift_jis and gbk")
        })
    }
}

impl TryFrom<String> for TextEncoding {
    type Error = Diagnostic;

    fn try_from(label: String) -> Result<Self, Diagnostic> {
        label.parse()
    }
}

impl From<TextEncoding> for &'static str {
    fn from(encoding: TextEncoding) -> Self {
        encoding.name()
    }
}

/// Unpacks the bytes if they are gzipped.
pub(in crate::ingest) fn unpack(bytes: Bytes) -> io::Result<Bytes> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let is_gzip = bytes.fill_buf()?.first() == Some(&GZIP_FIRST_BYTE);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) })
}

/// Gives the text, and its encoding: the one that a byte order mark names, or else the `stated` one.
///
/// UTF-8 is passed on unchecked, so that a bad byte costs only its own row.
pub(super) fn decode(mut bytes: Bytes, stated: TextEncoding) -> io::Result<(Bytes, TextEncoding)> {
    let mut start = Vec::new();
    bytes.by_ref().take(LONGEST_BYTE_ORDER_MARK).read_to_end(&mut start)?;
    let (encoding, mark_length) = Encoding::for_bom(&start).unwrap_or((stated.0, 0));
    let bytes = Cursor::new(start.split_off(mark_length)).chain(bytes);
    if encoding == UTF_8 {
        return Ok((Box::new(bytes), TextEncoding(encoding)));
    }
    let bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
    let text = DecodingReader::new(bytes, encoding.new_decoder_without_bom_handling());
    Ok((Box::new(text), TextEncoding(encoding)))
}

#[cold]
pub(in crate::ingest) fn not_utf_8() -> Error {
    Error::new("the text is not valid UTF-8").with_misreading(Some(Misreading::Encoding))
}
