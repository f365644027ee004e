//! BigQuery schema files to proto2, Rust rows and Storage Write API descriptors.

pub mod row;
pub mod value;

#[cfg(feature = "schema")]
pub mod layout;
#[cfg(feature = "schema")]
pub mod review;
#[cfg(feature = "schema")]
pub mod schema;

#[cfg(feature = "codegen")]
pub mod codegen;
#[cfg(feature = "codegen")]
pub mod project;

#[cfg(feature = "ndjson")]
pub mod ndjson;

#[cfg(any(feature = "client", feature = "codegen"))]
mod atomic;
#[cfg(feature = "client")]
pub mod client;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod fake;

#[cfg(feature = "codegen")]
pub use codegen::Builder;
#[cfg(feature = "codegen")]
pub use project::show;
pub use row::{Batch, Row};
pub use value::{
    BigNumeric, ChangeSequence, ChangeType, Date, DateTime, Geography, Interval, Json, Numeric,
    PicoTimestamp, Range, Time, Timestamp, Wire,
};

/// Includes the code that the build script's `Builder` wrote.
///
/// Give it a folder's name if the `Builder` was given one with `out_dir`.
#[macro_export]
macro_rules! include_rows {
    () => {
        $crate::include_rows!("bqschema");
    };
    ($folder:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $folder, "/mod.rs"));
    };
}
