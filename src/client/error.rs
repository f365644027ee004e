//! Why a call failed, and what that means for the table.

use std::fmt;
use std::sync::Arc;

use super::Refusal;
use crate::diagnostic::{Diagnostic, Diagnostics, Remedy, Severity};
use crate::ingest::Reject;
use crate::row;

/// A call that failed for good, after any retries.
///
/// It displays with its causes, so one line says it all. [`source`](std::error::Error::source)
/// gives the first of them, such as the [`Reject`] that ended a load.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    refusals: Vec<Refusal>,
    remedy: Option<Remedy>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A schema, a row, a name or a query is at fault. From a writer it is always the one row,
    /// and the writer goes on.
    Invalid,
    /// The dataset, table or stream does not exist.
    NotFound,
    /// There are no credentials, or they do not allow it.
    Denied,
    /// It exists already, or was changed in the meantime.
    Conflict,
    /// The service cannot be reached, keeps failing, or answers wrongly.
    Service,
    /// A query's job failed for a passing reason. A new job may succeed.
    JobFailed,
    /// Rows may or may not be in the table. For a commit, committing the same streams again is safe.
    InDoubt,
    /// The writer or sink takes no more rows: it was closed, or BigQuery has refused what it sent.
    Closed,
    /// Something on this side, such as a file or a setting.
    Local,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, message, refusals: Vec::new(), remedy: None, source: None }))
    }

    /// An error that says what `source` and its own causes say.
    pub(super) fn caused_by(
        kind: ErrorKind,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        Self::new(kind, with_causes(&source)).with_source(source)
    }

    pub(super) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(super) fn service(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Service, message)
    }

    pub(super) fn local(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Local, message)
    }

    pub(super) fn refused(refusals: Vec<Refusal>) -> Self {
        let first = refusals.first().map(|first| format!("row {}: {}", first.row, first.message));
        Self::invalid(format!("BigQuery refused {}", first.unwrap_or_default()))
            .with_refusals(refusals)
    }

    pub(super) fn with_refusals(mut self, refusals: Vec<Refusal>) -> Self {
        self.0.refusals.extend(refusals);
        self
    }

    pub(super) fn with_source(
        mut self,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    pub(super) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(super) fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self
    }

    /// Puts what was being done in front of the message.
    pub(super) fn context(mut self, doing: impl fmt::Display) -> Self {
        self.0.message = format!("{doing}: {}", self.0.message);
        self
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong with the row, and in which column, if one row is at fault.
    pub fn row_error(&self) -> Option<&row::Error> {
        let source = self.0.source.as_deref()?;
        source.downcast_ref().or(source.downcast_ref::<Reject>().map(|reject| &reject.error))
    }

    /// The refused rows of a [`Writer`](super::Writer) that has failed, whether they made it fail
    /// or were skipped before.
    pub fn refusals(&self) -> &[Refusal] {
        &self.0.refusals
    }

    /// The setting that would avoid the failure.
    pub fn remedy(&self) -> Option<Remedy> {
        self.0.remedy
    }
}

/// An error with its causes, which is where HTTP libraries keep the useful part.
pub(super) fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |cause| cause.source());
    let mut messages: Vec<_> = chain.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl From<row::Error> for Error {
    fn from(error: row::Error) -> Self {
        Self::invalid(&error).with_source(error)
    }
}

impl From<Reject> for Error {
    fn from(reject: Reject) -> Self {
        Self::invalid(&reject).with_source(reject)
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        let is_failure = problem.severity() == Severity::Failure;
        let kind = if is_failure { ErrorKind::Local } else { ErrorKind::Invalid };
        let file = problem.file().map(|path| format!("{}: ", path.display())).unwrap_or_default();
        let help = problem.help().map(|help| format!("; {help}")).unwrap_or_default();
        let mut error = Self::new(kind, format!("{file}{}{help}", problem.message()));
        error.0.remedy = problem.remedy();
        error.with_source(problem)
    }
}

impl From<Error> for Diagnostics {
    fn from(error: Error) -> Self {
        let problem = match error.kind() {
            ErrorKind::Invalid => Diagnostic::error(error.to_string()),
            _ => Diagnostic::failure(error.to_string()),
        };
        match error.remedy() {
            Some(remedy) => problem.with_remedy(remedy).into(),
            None => problem.into(),
        }
    }
}
