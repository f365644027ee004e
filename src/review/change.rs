//! One finding of a review.

use std::path::Path;

use super::rules::{DEFAULT_REMOVED, Ddl, SETTING_LEFT_OUT};
use super::{Encoding, Risk, Rule};
use crate::diagnostic::Location;
use crate::schema::{Column, Rename, Table, TableOption};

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
    /// As `project.dataset`, where it is known.
    pub(crate) dataset: Option<&'a str>,
    /// The declared renames of its root's tables, and of its own columns.
    pub(crate) table_renames: &'a [Rename],
    pub(crate) column_renames: &'a [Rename],
    /// For an old table whose file is invalid, what is wrong. `table` then has no columns.
    pub(crate) problem: Option<&'a str>,
}

impl<'a> Subject<'a> {
    /// A table whose id is its name.
    pub fn new(name: &'a str, table: &'a Table) -> Self {
        Self {
            name,
            id: name,
            table,
            root: Path::new(""),
            encoding: None,
            dataset: None,
            table_renames: &[],
            column_renames: &[],
            problem: None,
        }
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
    /// For an addition or a removal that may be half of a rename, the name of the other half.
    pub rename: Option<&'a str>,
    /// The reason for which it is approved.
    pub approved: Option<String>,
    /// Whether the file no longer mentions something, which the live table then keeps.
    pub is_left_out: bool,
    /// Whether `[rules]` makes it need an approval.
    pub(crate) is_made_to_block: bool,
    pub(crate) option: Option<TableOption>,
    /// The statement that makes it, or that clears what is left out.
    pub(super) ddl: Option<Ddl>,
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
            is_left_out: false,
            is_made_to_block: false,
            option: None,
            ddl: rule.ddl,
            tables,
            columns: Versions::NONE,
            top: Versions::NONE,
            anchor: None,
        }
    }

    /// Marks a change that only deletes a line from a file.
    ///
    /// Where a new table without that line could expose data or lack a key, it keeps its rule, and blocks.
    pub(super) fn left_out_if(mut self, is_left_out: bool) -> Self {
        self.is_left_out = is_left_out;
        if is_left_out && !self.rule.needs_approval() && *self.rule != DEFAULT_REMOVED {
            self.rule = &SETTING_LEFT_OUT;
        }
        self
    }

    /// Whether it needs an approval, by its rule or by `[rules]`.
    pub fn needs_approval(&self) -> bool {
        self.rule.needs_approval() || self.is_made_to_block
    }

    /// Whether it fails the review: it needs an approval, and has none.
    pub fn blocks(&self) -> bool {
        self.needs_approval() && self.approved.is_none()
    }

    /// Its place in the new file, or for what is gone, in the old one.
    pub fn location(&self) -> Option<Location> {
        let in_old_file = self.tables.old.filter(|_| self.is_removal()).and_then(|old| {
            self.columns.old.map_or_else(|| old.table.start(), |column| old.table.locate(column))
        });
        in_old_file.or_else(|| {
            let table = self.tables.new?.table;
            self.anchor.and_then(|column| table.locate(column)).or_else(|| table.start())
        })
    }

    /// Whether a column or a table is gone.
    pub(super) fn is_removal(&self) -> bool {
        self.tables.new.is_none() || self.columns.old.is_some() && self.columns.new.is_none()
    }

    pub(super) fn is_expiry(&self) -> bool {
        self.option.is_some() && self.rule.risk == Risk::DeletesData
    }

    pub(super) fn is_of_same_table(&self, other: &Self) -> bool {
        let tables = self.tables.latest().zip(other.tables.latest());
        tables.is_some_and(|(one, other)| {
            std::ptr::eq(one.table, other.table) && one.name == other.name
        })
    }

    /// Whether both are changes to one column, or to one setting of the table.
    #[cfg(feature = "client")]
    pub(crate) fn is_of_same_setting(&self, other: &Change<'_>) -> bool {
        match (&self.column, &other.column) {
            (Some(one), Some(other)) => one.eq_ignore_ascii_case(other),
            (None, None) => self.option == other.option && self.rule == other.rule,
            _ => false,
        }
    }
}
