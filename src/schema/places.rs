//! Where the parts of a table stand in its file, so that `validate` can point at them.

use std::ops::Range;

/// A part of a column's declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnPart {
    Type,
    MaxLength,
    Precision,
    Scale,
    Description,
    Default,
    Rounding,
    Collation,
    PolicyTags,
    Generated,
    DataPolicies,
}

/// A part of a table's declaration, other than a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TablePart {
    Description,
    Partitioning,
    Clustering,
    Constraints,
}

/// Byte ranges in a source. What was built by code has none. They take no part in comparisons.
#[derive(Clone, Debug)]
pub(super) struct Places<Part> {
    /// A column's name, or the start of a table.
    pub start: Option<Range<usize>>,
    parts: Vec<(Part, Range<usize>)>,
}

impl<Part: PartialEq> Places<Part> {
    pub fn add(&mut self, part: Part, span: Range<usize>) {
        self.parts.push((part, span));
    }

    /// Falls back on the start, for a part that the format does not locate.
    pub fn of(&self, part: Part) -> Option<Range<usize>> {
        let located = self.parts.iter().find(|(known, _)| *known == part);
        located.map(|(_, span)| span).or(self.start.as_ref()).cloned()
    }
}

impl<Part> Default for Places<Part> {
    fn default() -> Self {
        Self { start: None, parts: Vec::new() }
    }
}

impl<Part> PartialEq for Places<Part> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
