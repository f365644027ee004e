//! Schemas as JSON, in the wrappings and spellings that Google's tools print.
//!
//! Reading reports what is not JSON, or cannot be a table at all. BigQuery's rules for a table are
//! left to `validate`.

mod column;
mod column_type;
mod document;
mod reader;
mod table;
mod write;

#[cfg(feature = "cli")]
pub(crate) use write::to_text;
#[cfg(feature = "client")]
pub(crate) use write::{Resource, Schema};

use super::table::Draft;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};

/// Gives as much of the table as could be read, and the problems with the rest.
pub(super) fn read(source: &Source) -> Result<(Draft, Diagnostics), Diagnostic> {
    let root = document::parse(source)?;
    let mut reader = reader::Reader::new(source);
    let draft = reader.table(&root);
    Ok((draft, reader.findings.into_problems()))
}

/// Reads a table resource or a schema that the REST API has sent.
#[cfg(feature = "client")]
pub(crate) fn from_service(name: &str, json: &[u8]) -> Result<super::Table, Diagnostics> {
    let (draft, problems) = read(&Source::decode(name.as_ref(), json)?)?;
    problems.into_warnings()?;
    Ok(super::Table::from_service(name, draft.columns, draft.properties))
}
