//! The words for each way in which a row can be wrong. None of this runs for a good row.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use super::keys::Object;
use crate::diagnostic::printable;
use crate::layout::{CHANGE_SEQUENCE_COLUMN, CHANGE_TYPE_COLUMN};
use crate::row::{Error, ErrorKind};
use crate::value;

/// A column's name has at most 300 characters, of up to four bytes each.
const MAX_KEY_BYTES: usize = 1200;
const MAX_SHOWN: usize = 80;
pub(super) const NOT_UTF_8: &str =
    "the text is not valid UTF-8; convert the file, for instance with `iconv -f latin1 -t utf-8`";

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
pub(super) fn with_value(error: &Error, rest: &[u8]) -> Error {
    Error::of_kind(error.kind(), format_args!("{}; found {}", error.reason(), shown(rest)))
}

#[cold]
pub(super) fn value(error: value::Cause, rest: &[u8]) -> Error {
    Error::invalid_value(error, format_args!("{error}; found {}", shown(rest)))
}

#[cold]
pub(super) fn json_in_a_string(rest: &[u8]) -> Error {
    let reason = format!("the string {} holds JSON, so it could mean either", shown(rest));
    Error::of_kind(ErrorKind::JsonInString, reason)
}

#[cold]
pub(super) fn missing(object: &Object) -> Error {
    let mut mandatory = object.members.iter().filter(|member| member.is_mandatory);
    let member = mandatory.find(|member| member.last_seen_in != object.current_object);
    let name = member.map_or("", |member| &member.name);
    Error::of_kind(ErrorKind::Missing, "it is REQUIRED, and missing").within(name)
}

pub(super) fn is_change_type(key: &str, object: &Object) -> bool {
    object.is_root && key.eq_ignore_ascii_case(CHANGE_TYPE_COLUMN)
}

#[cold]
pub(super) fn unknown_key(key: &str, object: &mut Object) -> Error {
    let key = &key[..key.floor_char_boundary(MAX_KEY_BYTES)];
    let is_change_sequence = object.is_root && key.eq_ignore_ascii_case(CHANGE_SEQUENCE_COLUMN);
    let error = if is_change_type(key, object) || is_change_sequence {
        let reason = "the row is an upsert or a delete, and change data capture is off";
        Error::of_kind(ErrorKind::ChangeWithoutCdc, reason)
    } else if object.unwritable.iter().any(|name| name.eq_ignore_ascii_case(key)) {
        Error::of_kind(ErrorKind::UnknownColumn, "BigQuery takes no value for this column")
    } else {
        let suggestion = object.suggestion(key).map(|name| format!("; did you mean `{name}`?"));
        let reason = format!("the table has no such column{}", suggestion.unwrap_or_default());
        Error::of_kind(ErrorKind::UnknownColumn, reason)
    };
    error.within(if key.is_empty() { "\"\"" } else { key })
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
        InvalidUnicodeCodePoint => Error::new(NOT_UTF_8),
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
pub(super) fn line_too_long(start: &[u8]) -> Error {
    let cause = other_format(start).filter(|_| !start.starts_with(b"{"));
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    let reason = format!("the line is longer than the limit of 100 MB{cause}");
    Error::of_kind(ErrorKind::TooLarge, reason)
}

#[cold]
pub(super) fn not_an_object(line: &[u8]) -> Error {
    other_format(line).map_or_else(|| found("a JSON object", line), Error::new)
}

#[cold]
pub(super) fn after_the_object(rest: &[u8]) -> Error {
    match rest.trim_ascii() {
        b"," => Error::new("a comma follows the row; NDJSON has none between its lines"),
        more => found("the line to end after one object (`jq -c .` puts each on its own)", more),
    }
}

/// What a file is, judging by its first line, if that is not NDJSON.
pub(super) fn other_format(line: &[u8]) -> Option<&'static str> {
    let line = line.trim_ascii();
    Some(match line {
        _ if line.starts_with(b"PAR1")
            || line.starts_with(b"Obj\x01")
            || line.starts_with(b"PK\x03") =>
        {
            "this is a Parquet, Avro or zip file, not NDJSON; `bq load` takes the first two"
        }
        [0, ..] | [_, 0, ..] => {
            "this is UTF-16 without a byte order mark, or no text at all; save it as UTF-8"
        }
        [b'[', ..] => "this is a JSON array, not NDJSON; convert it with `jq -c '.[]'`",
        [b'{'] | [b'{', .., b',' | b'[' | b'{'] if !line.ends_with(b"},") => {
            "this is pretty-printed JSON, not NDJSON; put each row on one line with `jq -c .`"
        }
        [b'{', ..] => return None,
        _ if line.iter().any(|byte| b",;\t".contains(byte)) => {
            "this is CSV, not NDJSON; convert it with `mlr --icsv --ojsonl cat`, or use `bq load`"
        }
        _ => return None,
    })
}
