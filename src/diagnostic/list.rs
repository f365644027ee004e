//! Collects problems, so that one run can report them all.

use std::fmt;

use super::{Diagnostic, Severity};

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

    /// The number of problems, warnings included.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no problem, not even a warning.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The worst severity among them.
    pub fn severity(&self) -> Option<Severity> {
        self.iter().map(Diagnostic::severity).max()
    }

    /// Adds a problem.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Collects the error of `result`, so that the run can go on and find more.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|error| self.extend(error.into())).ok()
    }

    /// The warnings, for a run that found nothing worse.
    ///
    /// # Errors
    /// All the problems, if one is worse than a warning.
    pub fn into_warnings(self) -> Result<Self, Self> {
        if self.severity() > Some(Severity::Warning) { Err(self) } else { Ok(self) }
    }

    pub(crate) fn sort_by_place(&mut self) {
        self.0.sort_by_key(|problem| problem.location().map(|place| (place.line, place.column)));
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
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

impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.iter().find_map(std::error::Error::source)
    }
}
