//! Generated `.proto` files as the record of each table's field numbers, wire and CDC.

mod folder;
mod left_behind;
mod parse;
mod syntax;
mod tokens;

pub(crate) use folder::RecordFolder;
pub(super) use left_behind::LeftBehind;

use crate::layout::{Format, Numbers};
use crate::schema::{Rename, Table, fold_case, outstanding};

/// The second line of a record.
pub(crate) const RECORD_NOTICE: &str =
    "// Commit it: it is the record of this table's field numbers.";
/// The third line of a record of the packed wire. Not every table has a field that shows its wire.
pub(crate) const PACKED_WIRE_LINE: &str = "// Wire: packed";
/// The file that declares the `column_name` option.
pub(crate) const ANNOTATIONS_PROTO: &str = "bqschema/annotations.proto";
/// Google's file that declares it. Python cannot import this path once Google's client is installed.
pub(crate) const GOOGLE_ANNOTATIONS_PROTO: &str =
    "google/cloud/bigquery/storage/v1/annotations.proto";

const RESTORE: &str =
    "this file is the record of the table's field numbers: mend it, or restore it from git";

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub message: String,
    pub format: Format,
    pub numbers: Numbers,
}

impl Record {
    /// Gives each renamed column the number of its old name. Says whether there was any.
    pub fn rename_columns(&mut self, table: &Table, declared: &[Rename]) -> bool {
        let columns = &mut self.numbers.columns;
        let is_recorded = |name: &str| columns.contains_key(&*fold_case(name));
        let renames = outstanding(declared, str::eq_ignore_ascii_case, is_recorded, |name| {
            table.column(name).is_some()
        });
        let moved: Vec<_> = renames
            .iter()
            .filter_map(|rename| {
                Some((rename.to.to_ascii_lowercase(), columns.remove(&*fold_case(&rename.from))?))
            })
            .collect();
        columns.extend(moved);
        !renames.is_empty()
    }
}
