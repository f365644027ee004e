//! Turns users' text into comment lines that stay text.
//!
//! Each line is what follows the `//` or `///`: empty, or starting with a space.

use std::borrow::Cow;

use crate::diagnostic::printable;
use crate::schema::{Column, Precision, Type};

const WIDTH: usize = 92;

/// For a `.proto` file.
pub(super) fn plain(text: &str, mut emit: impl FnMut(&str)) {
    let mut spaced = String::new();
    for_each_line(text, |line| {
        spaced.clear();
        if !line.is_empty() {
            spaced.extend([" ", line]);
        }
        emit(&spaced);
    });
}

/// For rustdoc, which would otherwise run code blocks as tests and resolve brackets as links.
pub(super) fn markdown(text: &str, mut emit: impl FnMut(&str)) {
    plain(text, |line| emit(&escape_markdown(line)));
}

fn for_each_line(text: &str, mut emit: impl FnMut(&str)) {
    for line in text.trim().lines().flat_map(|line| line.split('\r')) {
        let line: Cow<'_, str> =
            if line.contains('\t') { line.replace('\t', " ").into() } else { line.into() };
        let line = printable(line.trim());
        let mut rest = &*line;
        while rest.len() > WIDTH {
            let margin = rest.floor_char_boundary(WIDTH);
            let Some(space) = rest[..margin].rfind(' ').or_else(|| rest.find(' ')) else { break };
            emit(rest[..space].trim_end());
            rest = rest[space..].trim_start();
        }
        emit(rest);
    }
}

/// What limits a column's values beyond its type, as sentences.
pub(super) fn limits(column: &Column) -> impl Iterator<Item = String> {
    let size = match (&column.kind, column.kind.precision()) {
        (Type::String(Some(most)), _) => Some(format!("At most {most} characters.")),
        (Type::Bytes(Some(most)), _) => Some(format!("At most {most} bytes.")),
        (_, Some(Precision { digits, scale })) => Some(format!(
            "At most {} digits before the point; rounded to {scale} after it.",
            digits - scale
        )),
        _ => None,
    };
    size.into_iter().chain(column.default.as_ref().map(|sql| format!("Defaults to {sql}.")))
}

/// Escapes one line, so that Markdown shows it as it is written.
pub(super) fn escape_markdown(line: &str) -> Cow<'_, str> {
    let bytes = line.as_bytes();
    let start = line.len() - line.trim_start().len();
    let after_number =
        start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_letter = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_alphanumeric);
    let is_markup = |index: usize| match bytes[index] {
        b'\\' | b'`' | b'*' | b'[' | b']' | b'<' | b'>' | b'~' | b'|' => true,
        b'_' => !(is_letter(index.wrapping_sub(1)) && is_letter(index + 1)),
        b'&' => {
            bytes.get(index + 1).is_some_and(|next| next.is_ascii_alphabetic() || *next == b'#')
        }
        b'#' | b'-' | b'+' | b'=' => index == start,
        b'.' | b')' => index == after_number && index > start && !is_letter(index + 1),
        _ => false,
    };
    let (mut escaped, mut copied) = (String::new(), 0);
    for index in (0..bytes.len()).filter(|&index| is_markup(index)) {
        escaped.extend([&line[copied..index], "\\"]);
        copied = index;
    }
    if escaped.is_empty() { line.into() } else { (escaped + &line[copied..]).into() }
}
