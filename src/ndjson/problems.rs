//! The words for each way in which a row can be wrong. None of this runs for a good row.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType};

use super::Options;
use super::plan::Object;
use crate::row::Error;
use crate::schema::{closest, printable};
use crate::value::{self, EpochUnit, ErrorKind};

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
    Error::new(format_args!("{}; found {}", error.reason(), shown(rest)))
}

#[cold]
pub(super) fn value(error: value::Error, rest: &[u8], options: Options) -> Error {
    let remedy = match error.kind() {
        ErrorKind::TooPrecise => " (--round rounds it)",
        _ if error == value::EPOCH_OUT_OF_RANGE && options.epoch == EpochUnit::Seconds => {
            " (it is read as seconds; --epoch millis or --epoch micros says otherwise)"
        }
        _ => "",
    };
    Error::new(format_args!("{error}; found {}{remedy}", shown(rest)))
}

#[cold]
pub(super) fn json_in_a_string(rest: &[u8]) -> Error {
    Error::new(format_args!(
        "the string {} holds JSON; --json-columns text stores what it holds, and --json-columns value the string",
        shown(rest)
    ))
}

#[cold]
pub(super) fn missing(object: &Object) -> Error {
    let field = object.fields.iter().find(|field| field.is_mandatory && field.seen != object.stamp);
    Error::new("it is REQUIRED, and missing").within(field.map_or("", |field| &field.name))
}

#[cold]
pub(super) fn unknown_key(key: &str, object: &Object) -> Error {
    let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(key));
    let reason = if is_among(&["_CHANGE_TYPE", "_CHANGE_SEQUENCE_NUMBER"]) {
        "upserts and deletes need --cdc".to_owned()
    } else if is_among(&object.unwritable.iter().map(String::as_str).collect::<Vec<_>>()) {
        "BigQuery takes no value for this column (--ignore-unknown skips it)".to_owned()
    } else {
        let meant = closest(key, object.fields.iter().map(|field| &*field.name));
        let meant = meant.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        format!("the table has no such column{meant} (--ignore-unknown skips it)")
    };
    Error::new(reason).within(if key.is_empty() {
        "\"\""
    } else {
        &key[..key.floor_char_boundary(1200)]
    })
}

#[cold]
pub(super) fn syntax(line: &[u8], rest: &[u8], error: &JiterError) -> Error {
    let offset = (line.len() - rest.len() + error.index).min(line.len());
    let character = String::from_utf8_lossy(&line[..offset]).chars().count() + 1;
    match &error.error_type {
        JiterErrorType::JsonError(JsonErrorType::InvalidUnicodeCodePoint) => Error::new(NOT_UTF_8),
        _ if offset == line.len() => Error::new("invalid JSON: the line ends before the row does"),
        JiterErrorType::JsonError(reason) => {
            Error::new(format_args!("invalid JSON at character {character}: {reason}"))
        }
        JiterErrorType::WrongType { .. } => found("a value", rest),
    }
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
