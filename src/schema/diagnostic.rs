//! Problems in users' files: what, where, and what to do next.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Location, printable};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The work goes on.
    Warning,
    /// The input is at fault.
    Error,
    /// The work could not be done, for instance because a file is missing.
    Failure,
}

/// One problem. It displays in the manner of rustc.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    severity: Severity,
    message: String,
    column: Option<String>,
    file: Option<PathBuf>,
    location: Option<Location>,
    related: Option<(Location, &'static str)>,
    help: Option<String>,
}

impl Diagnostic {
    fn new(severity: Severity, message: String) -> Self {
        let (column, file, location, related, help) = Default::default();
        Self(Box::new(Details { severity, message, column, file, location, related, help }))
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    pub(crate) fn failure(message: impl Into<String>) -> Self {
        Self::new(Severity::Failure, message.into())
    }

    pub(crate) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::failure(format!("cannot {verb} `{}`: {error}", path.display()))
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.file = Some(path.to_owned());
        self
    }

    pub(crate) fn in_column(mut self, path: Option<String>) -> Self {
        self.0.column = path;
        self
    }

    pub(crate) fn related(mut self, location: Location, label: &'static str) -> Self {
        self.0.related = Some((location, label));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The dotted path of the column at fault.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// Where it is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// For an error of another type to carry.
    pub(crate) fn in_one_line(&self) -> String {
        let file = self.0.file.iter().map(|path| format!("{}: ", path.display()));
        file.chain([self.0.message.clone()])
            .chain(self.0.help.iter().map(|help| format!("; {help}")))
            .collect()
    }

    /// The same text as `Display`, with ANSI colours.
    pub fn coloured(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let details = &*self.0;
        let level = match details.severity {
            Severity::Warning => Level::WARNING,
            Severity::Error | Severity::Failure => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(printable(&details.message)));
        if let Some(location) = &details.location {
            let label = details.column.as_ref().map(|path| format!("column `{}`", printable(path)));
            group = excerpt(group, location, AnnotationKind::Primary, label);
        } else if let Some(file) = &details.file {
            group = group.element(Origin::path(name_of(file)));
        }
        if let Some((location, label)) = &details.related {
            group = excerpt(group, location, AnnotationKind::Context, Some((*label).to_owned()));
        }
        let help = details.help.as_ref().map(|help| Level::HELP.message(printable(help)));
        renderer.render(&[group.elements(help)])
    }
}

fn name_of(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn excerpt<'a>(
    group: Group<'a>,
    location: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Group<'a> {
    let annotation = kind.span(location.highlight.clone()).label(label);
    let snippet =
        Snippet::source(&location.excerpt).line_start(location.line).annotation(annotation);
    // A snippet works out its own column, which is right only if it holds the start of the line.
    if location.excerpt[..location.highlight.start].chars().count() + 1 == location.column {
        return group.element(snippet.path(name_of(&location.path)));
    }
    let origin =
        Origin::path(name_of(&location.path)).line(location.line).char_column(location.column);
    group.element(origin).element(snippet)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// Every problem found in one run.
///
/// `Debug` prints the same as `Display`, because that is what `?` shows from a build script.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// The problems, in the order of their files.
    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    /// The worst severity among them.
    pub fn severity(&self) -> Option<Severity> {
        self.iter().map(Diagnostic::severity).max()
    }

    pub(crate) fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub(crate) fn sort_by_place(&mut self) {
        self.0.sort_by_key(|found| found.location().map(|at| (at.line, at.column)));
    }

    /// Keeps the error of `result`, so that the run can go on and find more.
    pub(crate) fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|error| self.extend(error.into())).ok()
    }

    /// The warnings, unless there is anything worse.
    pub(crate) fn into_warnings(self) -> Result<Self, Self> {
        if self.severity() > Some(Severity::Warning) { Err(self) } else { Ok(self) }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}\n"))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostic {}
impl std::error::Error for Diagnostics {}

/// The candidate that `word` is most likely a slip for, if any is near enough.
pub(crate) fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = if word.len() > 5 { 2 } else { 1 };
    known
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
