//! The words for each way in which a row can be wrong. None of this runs for a good row.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use crate::diagnostic::{Remedy, printable};
use crate::ingest::source::OtherFormat;
use crate::ingest::text;
use crate::row::{Error, ErrorKind, Misreading};
use crate::value;

const MAX_SHOWN: usize = 80;

/// The value at the start of `rest`, cut short if it is long.
fn shown(rest: &[u8]) -> String {
    let mut jiter = Jiter::new(rest);
    let length = jiter.next_skip().map_or(rest.len(), |()| jiter.current_index());
    let text = String::from_utf8_lossy(&rest[..length.min(MAX_SHOWN)]);
    format!("{}{}", printable(text.trim()), if length > MAX_SHOWN { "..." } else { "" })
}

#[cold]
pub(super) fn found(expected: &str, rest: &[u8]) -> Error {
    Error::new(format_args!("expected {expected}; found {}", shown(rest)))
}

#[cold]
pub(in crate::ingest) fn with_value(error: &Error, rest: &[u8]) -> Error {
    Error::of_kind(error.kind(), format_args!("{}; found {}", error.reason(), shown(rest)))
}

#[cold]
pub(in crate::ingest) fn value(error: value::Cause, rest: &[u8]) -> Error {
    Error::invalid_value(error, format_args!("{error}; found {}", shown(rest)))
        .with_misreading((error == value::YEAR_LAST).then_some(Misreading::DateOrder))
}

#[cold]
pub(super) fn json_in_a_string(rest: &[u8]) -> Error {
    let reason = format!("the string {} holds JSON, so it could mean either", shown(rest));
    Error::of_kind(ErrorKind::JsonInString, reason)
}

#[cold]
pub(super) fn syntax(line: &[u8], rest: &[u8], error: &JiterError) -> Error {
    use JsonErrorType::{
        InvalidUnicodeCodePoint, LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape,
    };
    let offset = (line.len() - rest.len() + error.index).min(line.len());
    let character = String::from_utf8_lossy(&line[..offset]).chars().count() + 1;
    let JiterErrorType::JsonError(reason) = &error.error_type else {
        return python_word(&line[offset..]).unwrap_or_else(|| found("a value", rest));
    };
    match reason {
        InvalidUnicodeCodePoint => text::not_utf_8(),
        LoneLeadingSurrogateInHexEscape | UnexpectedEndOfHexEscape => Error::new(format_args!(
            "the \\u escape before character {character} is half of a surrogate pair, \
             as when a string is cut in the middle of an emoji"
        )),
        _ if offset == line.len() => Error::new("invalid JSON: the line ends before the row does"),
        _ => python_word(&line[offset..]).unwrap_or_else(|| {
            Error::new(format_args!("invalid JSON at character {character}: {reason}"))
        }),
    }
}

/// For the words that Python writes, and that JSON does not have.
fn python_word(text: &[u8]) -> Option<Error> {
    let text = text.strip_prefix(b"-").unwrap_or(text);
    let reason = if text.starts_with(b"NaN") {
        "found NaN, which only FLOAT64 holds; pandas writes it for a missing value, so write null"
    } else if text.starts_with(b"Infinity") {
        "found Infinity, which only FLOAT64 holds; write null for a missing value"
    } else if text.starts_with(b"None") {
        "found Python's None; JSON has null, which `json.dumps` writes"
    } else {
        return None;
    };
    Some(Error::new(reason))
}

/// `start` is as much of the line as was kept.
#[cold]
pub(in crate::ingest) fn line_too_long(start: &[u8]) -> Error {
    let cause = other_format(start).filter(|_| !start.starts_with(b"{"));
    let cause = cause.map(|cause| format!(": {}", cause.reason)).unwrap_or_default();
    let reason = format!("the line is longer than the limit of 100 MB{cause}");
    Error::of_kind(ErrorKind::TooLarge, reason)
}

#[cold]
pub(super) fn not_an_object(line: &[u8]) -> Error {
    let expected = match line.trim_ascii_start().first() {
        Some(b'[') => "a JSON object, as pandas writes with orient='records'",
        _ => "a JSON object",
    };
    other_format(line).map_or_else(|| found(expected, line), |other| Error::new(other.reason))
}

#[cold]
pub(super) fn after_the_object(rest: &[u8]) -> Error {
    match rest.trim_ascii() {
        b"," => Error::new("a comma follows the row; NDJSON has none between its lines"),
        more => {
            found("the row to end after one object (`jq -c .` puts each on its own line)", more)
        }
    }
}

/// What a file is, judging by its first line, if that is not NDJSON.
pub(super) fn other_format(line: &[u8]) -> Option<OtherFormat> {
    let line = line.trim_ascii();
    if let Some(binary) = OtherFormat::of_binary(line) {
        return Some(binary);
    }
    let (reason, remedy) = match line {
        [b'{'] | [b'{', .., b',' | b'[' | b'{'] if !line.ends_with(b"},") => (
            "this is pretty-printed JSON, not NDJSON; put each row on one line with `jq -c .`",
            None,
        ),
        [b'{' | b'[', ..] => return None,
        _ if line.iter().any(|byte| b",;\t".contains(byte)) => {
            ("this is CSV, not JSON", Some(Remedy::SetFormat))
        }
        _ => return None,
    };
    Some(OtherFormat { reason, remedy })
}
