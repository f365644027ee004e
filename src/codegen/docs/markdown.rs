//! Users' text as Markdown that shows it as it is written, also inside a table.

use std::path::Path;

use crate::codegen::comment::escape_markdown;
use crate::diagnostic::printable;
use crate::project::files;

/// Any line breaks become `<br>`, so the result is one line.
pub(super) fn text(plain: &str) -> String {
    let escape = |line: &str| {
        let visible = printable(&line.trim().replace('\t', " ")).into_owned();
        // GitHub reads text between two of these as mathematics.
        escape_markdown(&visible).replace('$', "\\$")
    };
    plain.trim().lines().map(escape).collect::<Vec<_>>().join("<br>")
}

pub(super) fn paragraphs(plain: &str) -> impl Iterator<Item = String> {
    let normalized = plain.replace("\r\n", "\n");
    let escaped: Vec<_> = normalized.split("\n\n").map(text).collect();
    escaped.into_iter().filter(|paragraph| !paragraph.is_empty())
}

/// The URL of the file at `to`, as it is written in the file at `from`. Both are below one folder.
pub(super) fn relative_url(from: &str, to: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let folder = Path::new(from).parent().unwrap_or(Path::new(""));
    let relative = pathdiff::diff_paths(to, folder).unwrap_or_default();
    files::with_slashes(&relative).bytes().map(encode).collect()
}
