//! One finding of a review.

use std::path::Path;

use super::{Encoding, Rule};
use crate::diagnostic::Location;
use crate::schema::{Column, Table};

/// A table on one side of a review.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// What reports and approvals call it.
    pub name: &'a str,
    /// The id of the live table, which SQL uses.
    pub id: &'a str,
    /// Its schema.
    pub table: &'a Table,
    /// A table is only ever compared with one of the same root.
    pub(crate) root: &'a Path,
    /// None where it is not known, as for a live table.
    pub(crate) encoding: Option<Encoding<'a>>,
}

impl<'a> Subject<'a> {
    /// A table whose id is its name.
    pub fn new(name: &'a str, table: &'a Table) -> Self {
        Self { name, id: name, table, root: Path::new(""), encoding: None }
    }
}

/// The two versions of something. An addition has no `old`, and a removal no `new`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Versions<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

impl<T> Versions<T> {
    pub const NONE: Self = Self { old: None, new: None };

    pub fn both(old: T, new: T) -> Self {
        Self { old: Some(old), new: Some(new) }
    }

    pub fn latest(self) -> Option<T> {
        self.new.or(self.old)
    }
}

/// One difference, and its verdict.
#[derive(Clone, Debug)]
pub struct Change<'a> {
    /// The table's name.
    pub table: &'a str,
    /// The column's dotted path; none for a change to the whole table.
    pub column: Option<String>,
    /// The verdict.
    pub rule: &'static Rule,
    /// What differs, such as `INT64 to STRING`.
    pub detail: String,
    /// Whether code that builds typed rows with `..Default::default()` or `..new()` still compiles.
    pub rust_compiles: bool,
    /// For an addition or a drop that may be half of a rename, the other column's name.
    pub rename: Option<&'a str>,
    /// The reason for which it is approved.
    pub approved: Option<String>,
    pub(super) tables: Versions<Subject<'a>>,
    pub(super) columns: Versions<&'a Column>,
    /// The top-level column that holds a nested one.
    pub(super) top: Versions<&'a Column>,
    /// The column of the new file to point at.
    pub(super) anchor: Option<&'a Column>,
}

impl<'a> Change<'a> {
    pub(super) fn of_table(
        tables: Versions<Subject<'a>>,
        rule: &'static Rule,
        detail: String,
    ) -> Self {
        Self {
            table: tables.latest().map_or("", |subject| subject.name),
            column: None,
            rule,
            detail,
            rust_compiles: rule.rust_compiles.unwrap_or(true),
            rename: None,
            approved: None,
            tables,
            columns: Versions::NONE,
            top: Versions::NONE,
            anchor: None,
        }
    }

    /// Whether it fails the review: its rule needs an approval, and it has none.
    pub fn blocks(&self) -> bool {
        self.rule.needs_approval() && self.approved.is_none()
    }

    /// Its place in the new file: the column, or for a dropped one what held it.
    pub fn location(&self) -> Option<Location> {
        let table = self.tables.new?.table;
        self.anchor.and_then(|column| table.locate(column)).or_else(|| table.start())
    }
}
