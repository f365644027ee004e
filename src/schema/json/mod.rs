//! Schemas as JSON.

mod document;

use super::resource;
use super::table::Draft;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};

/// Gives as much of the table as could be read, and the problems with the rest.
pub(super) fn read(source: &Source) -> Result<(Draft, Diagnostics), Diagnostic> {
    Ok(resource::read(&document::parse(source)?, source))
}

#[cfg(feature = "schema")]
pub(super) fn write(document: &resource::Document<'_>) -> String {
    serde_json::to_string_pretty(document).expect("a table is plain data") + "\n"
}

/// Reads a table resource or a schema that the REST API has sent.
#[cfg(feature = "client")]
pub(crate) fn from_service(name: &str, json: &[u8]) -> Result<super::Table, Diagnostics> {
    let (draft, problems) = read(&Source::decode(name.as_ref(), json)?)?;
    problems.into_warnings()?;
    Ok(super::Table::from_service(name, draft.columns, draft.properties))
}
