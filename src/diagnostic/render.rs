//! Draws a diagnostic with an excerpt of its file.

use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Location, Severity, printable};

impl Diagnostic {
    /// The same text as `Display` gives, with ANSI colours.
    pub fn coloured(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity() {
            Severity::Warning => Level::WARNING,
            Severity::Error | Severity::Failure => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(printable(self.message())));
        if let Some(location) = self.location() {
            let label = self.column().map(|path| format!("column `{}`", printable(path)));
            group = add_excerpt(group, location, AnnotationKind::Primary, label);
        } else if let Some(file) = self.file() {
            group = group.element(Origin::path(printable_path(file)));
        }
        if let Some(related) = &self.0.related {
            let label = Some(related.label.to_owned());
            group = add_excerpt(group, &related.location, AnnotationKind::Context, label);
        }
        let help = self.help().map(|help| Level::HELP.message(printable(help)));
        renderer.render(&[group.elements(help)])
    }
}

fn printable_path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn add_excerpt<'a>(
    group: Group<'a>,
    location: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Group<'a> {
    let path = printable_path(&location.path);
    let annotation = kind.span(location.highlight.clone()).label(label);
    let snippet =
        Snippet::source(&location.excerpt).line_start(location.line).annotation(annotation);
    // A snippet works out its own column, which is right only if it holds the start of the line.
    let column_in_excerpt = location.excerpt[..location.highlight.start].chars().count() + 1;
    if column_in_excerpt == location.column {
        return group.element(snippet.path(path));
    }
    let origin = Origin::path(path).line(location.line).char_column(location.column);
    group.element(origin).element(snippet)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
