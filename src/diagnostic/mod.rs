//! Problems in users' files: what is wrong, where, and what to do next.
//!
//! Every format reports through these types, so a problem looks the same whatever the file was.
//!
//! ```
//! use bqschema::schema::Table;
//!
//! let problems = Table::parse("t.json", r#"[{"name": "id", "type": "INTT"}]"#).unwrap_err();
//! let problem = problems.iter().next().unwrap();
//! assert_eq!(problem.column(), Some("id"));
//! assert_eq!(problem.location().map(|place| place.line), Some(1));
//! ```

mod escape;
mod list;
mod render;
mod source;
mod suggest;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use escape::printable;
pub use list::Diagnostics;
pub use source::Location;
pub(crate) use source::Source;
pub(crate) use suggest::closest;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// The work goes on.
    Warning,
    /// The input is at fault.
    Error,
    /// The work could not be done, for instance because a file is missing.
    Failure,
}

/// A setting of the caller's that would avoid a problem.
///
/// The library cannot know how its caller spells a setting: as a flag, a method or a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Name the folder where the import paths of `.proto` files start.
    AddIncludeFolder,
    /// Turn change data capture on.
    EnableCdc,
    /// Set the endpoint of the Write API.
    SetGrpcEndpoint,
    /// Set the endpoint of the REST API.
    SetRestEndpoint,
    /// Read through a query, rather than by the table's name.
    ReadByQuery,
    /// Say whether `JSON` columns are read as text or as values.
    ChooseJsonColumns,
    /// Say whether a string in a row holds JSON text, or is a JSON string.
    ChooseJsonStrings,
    /// Say that the rows are upserts and deletes.
    ReadRowsAsChanges,
    /// Skip the columns of a file that the table lacks.
    IgnoreUnknownColumns,
    /// Say that a file has no header.
    ReadWithoutHeader,
    /// Skip this many lines at the start of a file.
    SkipRows(u64),
    /// Name the encoding of a file.
    SetEncoding,
    /// Name the format of a file.
    SetFormat,
}

/// One problem. It displays in the manner of rustc.
#[derive(Clone)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone)]
struct Details {
    severity: Severity,
    message: String,
    column: Option<String>,
    file: Option<PathBuf>,
    location: Option<Location>,
    related: Option<Related>,
    help: Option<String>,
    remedy: Option<Remedy>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// A second place that explains the first, such as the other side of a clash.
#[derive(Clone)]
struct Related {
    location: Location,
    label: &'static str,
}

impl Diagnostic {
    fn new(severity: Severity, message: String) -> Self {
        Self(Box::new(Details {
            severity,
            message,
            column: None,
            file: None,
            location: None,
            related: None,
            help: None,
            remedy: None,
            source: None,
        }))
    }

    /// Something suspect, which does not stop the work.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    /// A fault in the input.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    /// A reason why the work could not be done.
    pub fn failure(message: impl Into<String>) -> Self {
        Self::new(Severity::Failure, message.into())
    }

    /// A failure to `verb` a file, as in "cannot read `users.json`".
    pub fn io(verb: &str, path: &Path, error: io::Error) -> Self {
        let mut failure = Self::failure(format!("cannot {verb} `{}`: {error}", path.display()));
        failure.0.source = Some(Arc::new(error));
        failure
    }

    /// The error for a `word` that is none of the `choices` for a `what`, such as a type.
    pub(crate) fn unknown(what: &str, word: &str, choices: &[&str]) -> Self {
        let guess = closest(word, choices.iter().copied());
        let guess = guess.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        let word = &word[..word.floor_char_boundary(100)];
        Self::error(format!("unknown {what} `{word}`{guess}"))
            .with_help(format!("use one of {}", choices.join(", ")))
    }

    /// Names the file, for a problem that has no one place in it.
    #[must_use]
    pub fn in_file(mut self, path: &Path) -> Self {
        self.0.file = Some(path.to_owned());
        self
    }

    /// Adds what to do next.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The same problem, where it stops the work.
    #[cfg(feature = "cli")]
    pub(crate) fn into_error(mut self) -> Self {
        self.0.severity = self.0.severity.max(Severity::Error);
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_column(mut self, path: Option<String>) -> Self {
        self.0.column = path;
        self
    }

    pub(crate) fn with_related(mut self, location: Location, label: &'static str) -> Self {
        self.0.related = Some(Related { location, label });
        self
    }

    /// Takes a folder off the front of the paths that it names.
    #[cfg(feature = "codegen")]
    pub(crate) fn below(mut self, folder: &Path) -> Self {
        let details = &mut *self.0;
        let places = details
            .location
            .iter_mut()
            .chain(details.related.iter_mut().map(|related| &mut related.location));
        for path in places.map(|place| &mut place.path).chain(&mut details.file) {
            *path = path.strip_prefix(folder).unwrap_or(path).to_owned();
        }
        details.message = details
            .message
            .replace(&format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR), "");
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

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        let located_file = self.location().map(|location| location.path.as_path());
        located_file.or(self.0.file.as_deref())
    }

    /// The line and column at fault.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// A second place that explains the problem, such as where a name was first used.
    pub fn related_location(&self) -> Option<&Location> {
        self.0.related.as_ref().map(|related| &related.location)
    }

    /// What to do next.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The setting that would avoid the problem.
    pub fn remedy(&self) -> Option<Remedy> {
        self.0.remedy
    }
}

/// Two diagnostics are equal if they say the same about the same place.
impl PartialEq for Diagnostic {
    fn eq(&self, other: &Self) -> bool {
        self.severity() == other.severity()
            && self.message() == other.message()
            && self.file() == other.file()
            && self.location() == other.location()
    }
}

impl Eq for Diagnostic {}

impl std::error::Error for Diagnostic {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
