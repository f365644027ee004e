//! Collects the problems of one table, each with its place and its column.

use std::borrow::Cow;
use std::ops::Range;

use crate::diagnostic::{Diagnostic, Diagnostics, Severity, Source};

/// More than any file that is a schema at all will have.
const MAX_DIAGNOSTICS: usize = 100_000;
/// A longer name is itself a problem, and would be repeated in each problem below it.
const MAX_SHOWN_NAME_BYTES: usize = 1200;

pub(super) struct Findings<'a> {
    pub source: &'a Source,
    problems: Diagnostics,
    has_error: bool,
    /// The names that lead to the current column.
    path: Vec<Cow<'a, str>>,
}

impl<'a> Findings<'a> {
    /// Adds to the `problems` that an earlier step has found.
    pub fn new(source: &'a Source, problems: Diagnostics) -> Self {
        let has_error = problems.severity() > Some(Severity::Warning);
        Self { source, problems, has_error, path: Vec::new() }
    }

    pub fn enter_column(&mut self, name: Option<Cow<'a, str>>) {
        let shown = name.filter(|name| name.len() <= MAX_SHOWN_NAME_BYTES);
        self.path.push(shown.unwrap_or("?".into()));
    }

    pub fn leave_column(&mut self) {
        self.path.pop();
    }

    /// It is 1 in a top-level column.
    pub fn depth(&self) -> usize {
        self.path.len()
    }

    pub fn column_path(&self) -> String {
        self.path.join(".")
    }

    pub fn report(&mut self, span: impl Into<Option<Range<usize>>>, problem: Diagnostic) {
        // The first error is kept even past the limit, or a flood of warnings could hide it.
        let is_first_error = problem.severity() > Severity::Warning && !self.has_error;
        self.has_error |= is_first_error;
        if !is_first_error && self.is_full() {
            return;
        }
        let placed = match span.into() {
            Some(span) => problem.at(self.source.locate(span)),
            None => problem.in_file(&self.source.path),
        };
        let column = (self.depth() > 0).then(|| self.column_path());
        self.problems.push(placed.in_column(column));
    }

    /// Whether any further problem would be left out.
    pub fn is_full(&self) -> bool {
        self.problems.len() >= MAX_DIAGNOSTICS
    }

    pub fn has_error(&self) -> bool {
        self.has_error
    }

    pub fn is_empty(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn into_problems(mut self) -> Diagnostics {
        self.problems.sort_by_place();
        self.problems
    }
}
