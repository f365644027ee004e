//! BigQuery schema files to proto2, Rust rows and Storage Write API descriptors.
//!
//! A build script calls `Builder`, and the crate takes its code in with [`include_rows!`]. That gives
//! a struct for each table, made of the types in [`value`], which a [`Batch`] encodes.
//!
//! | Module | For | Feature |
//! |---|---|---|
//! | [`value`], [`row`] | Values, and rows on the wire | always |
//! | `schema`, `layout`, `review` | Checked tables, their messages, and changes to them | `schema` |
//! | `project`, `codegen` | Folders of schemas, and the emitters | `codegen` |
//! | `ndjson` | JSON text to wire rows, for a schema known at run time | `ndjson` |
//! | `client` | Creating, writing and reading live tables | `client` |
//!
//! The default feature, `cli`, has them all. A program that only holds generated rows turns it off.

// With fewer features, the helpers of the others go unused. The full build still checks them.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod row;
pub mod value;

#[cfg(feature = "schema")]
pub mod diagnostic;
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
pub mod ingest;

/// All that it takes to encode NDJSON, gathered from [`ingest`] and [`ingest::json`].
#[cfg(feature = "ndjson")]
pub mod ndjson {
    pub use crate::ingest::json::Encoder;
    pub use crate::ingest::{Chunk, Chunks, Input, JsonColumns, Options, Reject, StreamOptions};
}

#[cfg(any(feature = "client", feature = "codegen"))]
mod atomic;
#[cfg(feature = "client")]
pub mod client;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod testing;

#[cfg(feature = "codegen")]
pub use codegen::Builder;
#[cfg(feature = "codegen")]
pub use codegen::show;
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
