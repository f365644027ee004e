//! protox's errors and places, as diagnostics.

use prost_types::source_code_info::Location;

use crate::diagnostic::{Diagnostic, Source};

/// The first line of a declaration in a `.proto` file.
pub(super) fn line_of(place: Option<&Location>, source: &Source) -> crate::diagnostic::Location {
    let line = place.and_then(|place| place.span.first()).map_or(0, |&line| line as usize);
    source.locate(source.line_span(line))
}

/// Restates one of protox's errors about `source`.
pub(super) fn from_protox(error: &dyn miette::Diagnostic, source: Option<&Source>) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(error.to_string());
    if let Some(source) = source {
        let mut spans = error
            .labels()
            .into_iter()
            .flatten()
            .map(|label| label.offset()..label.offset() + label.len());
        let at_end =
            error.to_string().contains("end of file").then_some(source.text.trim_end().len());
        let span = spans.by_ref().last().or(at_end.map(|end| end..end));
        diagnostic = match span {
            Some(span) => diagnostic.at(source.locate(span)),
            None => diagnostic.in_file(&source.path),
        };
    }
    match error.help() {
        Some(help) => diagnostic.with_help(help.to_string()),
        None => diagnostic,
    }
}
