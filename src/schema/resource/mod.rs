//! The keys of BigQuery's table resource, in the wrappings and spellings that Google's tools print.
//!
//! JSON and YAML are two syntaxes for them. Each parses its text into a [`Node`], which is read here.
//! Reading reports what cannot be a table at all. BigQuery's rules for a table are left to `validate`.

mod column;
mod column_type;
mod node;
mod reader;
mod table;
mod write;

pub(super) use node::{Content, Entry, MAX_NESTING, Node, is_key, reason};
#[cfg(feature = "schema")]
pub(super) use write::Document;
#[cfg(feature = "client")]
pub(crate) use write::{Resource, Schema};

use super::table::Draft;
use crate::diagnostic::{Diagnostics, Source};

/// Gives as much of the table as could be read, and the problems with the rest.
pub(super) fn read<'a>(root: &Node<'a>, source: &'a Source) -> (Draft, Diagnostics) {
    let mut reader = reader::Reader::new(source);
    let draft = reader.table(root);
    (draft, reader.findings.into_problems())
}
