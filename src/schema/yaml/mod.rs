//! Schemas as YAML, with the keys and wrappings of the JSON.

mod document;

use super::resource;
use super::table::Draft;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};

/// Gives as much of the table as could be read, and the problems with the rest.
pub(super) fn read(source: &Source) -> Result<(Draft, Diagnostics), Diagnostic> {
    Ok(resource::read(&document::parse(source)?, source))
}

/// Text such as `no` is quoted, so that a reader of YAML 1.1 sees the same table.
#[cfg(feature = "schema")]
pub(super) fn write(document: &resource::Document<'_>) -> String {
    serde_saphyr::to_string(document).expect("a table is plain data")
}
