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
//! # Ok::<(), bqschema::diagnostic::Diagnostics>(())
//! ```

mod describe;
#[cfg(any(feature = "client", feature = "codegen"))]
pub(crate) mod descriptor;
mod field;
pub(crate) mod java;
mod message;
pub(crate) mod names;
mod numbers;
mod protobuf;

pub(crate) use field::is_cdc_column;
pub use field::{CHANGE_SEQUENCE_COLUMN, CHANGE_TYPE_COLUMN, Cardinality, Field, ValueType};
pub use message::Message;
#[cfg(feature = "builder")]
pub(crate) use numbers::{FORBIDDEN_NUMBERS, Numbered, merged};
pub(crate) use numbers::{Numbers, covers};
#[cfg(feature = "builder")]
pub(crate) use protobuf::COLUMN_NAME_OPTION;
pub(crate) use protobuf::{Label, ProtoType};

use crate::Wire;
use crate::schema::Table;

/// The choices that shape a table's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Format {
    /// How times and decimals travel.
    pub wire: Wire,
    /// Whether rows have `_CHANGE_TYPE` and `_CHANGE_SEQUENCE_NUMBER`, for upserts and deletes.
    pub cdc: bool,
}

/// What a project decides about a table's names.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    /// The name of the root message.
    pub root: &'a str,
    /// Whether names are changed where the Java that protoc writes would not compile.
    pub suits_java: bool,
}

impl Naming<'_> {
    pub const PLAIN: Self = Self { root: "Row", suits_java: false };
}

/// A table laid out as a protobuf message.
#[derive(Debug)]
pub struct Layout<'t> {
    table: &'t Table,
    format: Format,
    root: Message<'t>,
}

impl<'t> Layout<'t> {
    /// Numbers the fields by position, in a message called `Row`.
    ///
    /// For the names and numbers that a project has recorded, use `project::Entry::layout`.
    pub fn new(table: &'t Table, format: Format) -> Self {
        Self::recorded(table, format, Naming::PLAIN, None)
    }

    pub(crate) fn recorded(
        table: &'t Table,
        format: Format,
        naming: Naming<'_>,
        numbers: Option<&Numbers>,
    ) -> Self {
        let numbers = numbers.unwrap_or(Numbers::none());
        Self { table, format, root: Message::root(table, format, naming, numbers) }
    }

    /// The table that is laid out.
    pub fn table(&self) -> &'t Table {
        self.table
    }

    /// The choices that shaped it.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The message of a whole row.
    pub fn root(&self) -> &Message<'t> {
        &self.root
    }

    /// A field for each column that can be written, and then those of change data capture.
    pub fn fields(&self) -> &[Field<'t>] {
        &self.root.fields
    }

    /// The serialised, self-contained `DescriptorProto` that a writer sends ahead of its rows.
    pub fn descriptor(&self) -> Vec<u8> {
        describe::descriptor(&self.root)
    }
}
