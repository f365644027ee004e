//! Why a call failed, and what that means for the table.

use std::fmt;

use super::Refusal;
use crate::schema::{Diagnostic, Diagnostics, Severity};

/// A call that failed for good, after any retries.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    refusals: Vec<Refusal>,
    /// A query failed for a passing reason, so only a new job can succeed.
    pub(super) needs_new_job: bool,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A schema, a row, a name or a query is at fault.
    Invalid,
    /// The dataset, table or stream does not exist.
    NotFound,
    /// There are no credentials, or they do not allow it.
    Denied,
    /// It exists already, or was changed in the meantime.
    Conflict,
    /// The service cannot be reached, keeps failing, or answers wrongly.
    Service,
    /// A commit may or may not have happened. Committing the same streams again is safe.
    InDoubt,
    /// Something on this side, such as a file or a setting.
    Local,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), refusals: Vec::new(), needs_new_job: false }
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

    pub(super) fn credentials(reason: impl fmt::Display) -> Self {
        let help =
            "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";
        Self::new(ErrorKind::Denied, format!("no usable credentials: {reason}; {help}"))
    }

    pub(super) fn refused(refusals: Vec<Refusal>) -> Self {
        let first = refusals
            .first()
            .map(|own| format!("row {}: {}", own.row, own.message))
            .unwrap_or_default();
        Self { refusals, ..Self::invalid(format!("BigQuery refused {first}")) }
    }

    pub(super) fn context(mut self, doing: impl fmt::Display) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The rows that BigQuery refused, if that is the failure.
    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }
}

/// An error with its causes, which is where HTTP libraries keep the useful part.
pub(super) fn with_causes(error: &dyn std::error::Error) -> String {
    let mut parts: Vec<_> =
        std::iter::successors(Some(error), |own| own.source()).map(ToString::to_string).collect();
    parts.dedup();
    parts.join(": ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<crate::row::Error> for Error {
    fn from(error: crate::row::Error) -> Self {
        Self::invalid(error)
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        let kind = if problem.severity() == Severity::Failure {
            ErrorKind::Local
        } else {
            ErrorKind::Invalid
        };
        Self::new(kind, problem.in_one_line())
    }
}

impl From<Error> for Diagnostics {
    fn from(error: Error) -> Self {
        let diagnostic =
            if error.kind == ErrorKind::Invalid { Diagnostic::error } else { Diagnostic::failure };
        diagnostic(error.message).into()
    }
}
