//! Decides, once, the name, number and wire type of every column of a table.
//!
//! The `.proto` file, the Rust row, the encoder and the descriptor are all made from one
//! [`Layout`], so they cannot disagree.
//!
//! ```
//! use bqschema::layout::{Format, Layout};
//! use bqschema::schema::Table;
//!
//! let table = Table::parse("users.json", r#"[{"name": "e-mail", "type": "STRING"}]"#)?;
//! let descriptor: Vec<u8> = Layout::new(&table, Format::default()).descriptor();
//! assert!(descriptor.windows(6).any(|bytes| bytes == b"e-mail"));
//! # Ok::<(), bqschema::schema::Diagnostics>(())
//! ```

pub(crate) mod descriptor;
mod message;
pub(crate) mod names;
mod numbers;
mod rust;

pub(crate) use message::{Field, Message};
pub(crate) use numbers::{Numbered, Numbers};
pub(crate) use rust::Count;

use crate::Wire;
use crate::schema::Table;

/// The choices that shape a table's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    /// How times and decimals travel.
    pub wire: Wire,
    /// Whether rows have `_CHANGE_TYPE` and `_CHANGE_SEQUENCE_NUMBER`, for upserts and deletes.
    pub cdc: bool,
}

/// A table laid out as a protobuf message.
#[derive(Debug)]
pub struct Layout<'t> {
    pub(crate) table: &'t Table,
    pub(crate) format: Format,
    pub(crate) root: Message<'t>,
}

impl<'t> Layout<'t> {
    /// Numbers the fields by position, in a message called `Row`.
    ///
    /// For the names and numbers that a project has recorded, use `project::Entry::layout`.
    pub fn new(table: &'t Table, format: Format) -> Self {
        Self::recorded(table, format, "Row".to_owned(), &Numbers::default())
    }

    pub(crate) fn recorded(
        table: &'t Table,
        format: Format,
        name: String,
        numbers: &Numbers,
    ) -> Self {
        Self { table, format, root: Message::root(table, format, name, numbers) }
    }

    /// The table that is laid out.
    pub fn table(&self) -> &'t Table {
        self.table
    }

    /// The choices that shaped it.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The serialised, self-contained `DescriptorProto` that a writer sends ahead of its rows.
    pub fn descriptor(&self) -> Vec<u8> {
        prost::Message::encode_to_vec(&descriptor::describe(&self.root))
    }
}
