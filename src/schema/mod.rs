//! A checked [`Table`], built by code or read from a file, and the types that it is made of.
//!
//! A JSON or YAML file may be a bare array of columns, `{"fields": [...]}` or a whole table
//! resource. A SQL file holds `CREATE TABLE` statements. Aliases, letter case and absent modes are resolved on the way in, so nothing downstream sees them.
//!
//! ```
//! use bqschema::schema::{Mode, Table, Type};
//!
//! let table = Table::parse("users.json", r#"[{"name": "id", "type": "integer"}]"#)?;
//! let id = &table.columns()[0];
//! assert_eq!((&id.kind, id.mode), (&Type::Int64, Mode::Nullable));
//! # Ok::<(), bqschema::diagnostic::Diagnostics>(())
//! ```

mod column;
#[cfg(feature = "schema")]
mod export;
mod findings;
mod format;
pub(crate) mod json;
mod names;
mod options;
#[cfg(feature = "client")]
mod overlay;
mod pairing;
mod places;
mod properties;
mod renames;
pub(crate) mod resource;
pub(crate) mod sql;
mod table;
mod types;
pub(crate) mod validate;
mod yaml;

pub use column::{Column, Generated, Mode, Rounding};
#[cfg(feature = "schema")]
pub use export::{Export, ExportName};
pub use format::SchemaFormat;
pub(crate) use names::{fold_case, is_classic_name};
pub(crate) use options::{MILLISECONDS_PER_DAY, TableOption};
pub(crate) use pairing::Pairing;
#[cfg(feature = "codegen")]
pub(crate) use properties::ForeignKey;
#[cfg(feature = "schema")]
pub(crate) use properties::TableReference;
pub use properties::{
    Clustering, Constraints, PartitionRange, PrimaryKey, Properties, RangePartitioning,
    TimePartitioning, TimeUnit,
};
#[cfg(any(feature = "builder", feature = "client"))]
pub(crate) use renames::leading_to;
#[cfg(feature = "builder")]
pub(crate) use renames::swapped;
pub(crate) use renames::{Rename, outstanding};
#[cfg(feature = "builder")]
pub(crate) use table::Declared;
pub use table::Table;
pub use types::{Precision, RangeElement, Type};

#[doc(no_inline)]
pub use crate::diagnostic::{Diagnostic, Diagnostics};
