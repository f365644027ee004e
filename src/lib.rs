//! BigQuery schema files to proto2, Rust rows and Storage Write API descriptors.
//!
//! A build script turns a folder of schemas into a struct for each table:
//!
//! ```ignore
//! // build.rs
//! bqschema::Builder::new("schemas").generate()?;
//!
//! // src/lib.rs
//! bqschema::include_rows!();
//! ```
//!
//! A [`Batch`] encodes those structs, and each has the descriptor to send ahead of them. For a schema
//! that is known only at run time, the same model encodes JSON:
//!
//! ```
//! # #[cfg(feature = "ndjson")] {
//! use bqschema::layout::Layout;
//! use bqschema::ndjson::Encoder;
//! use bqschema::schema::Table;
//!
//! let table = Table::parse("users.json", r#"[{"name": "born_on", "type": "DATE"}]"#)?;
//! let layout = Layout::new(&table, Default::default());
//! let mut encoder = Encoder::new(&layout, Default::default());
//! let mut batch = bqschema::Batch::new();
//!
//! encoder.push(br#"{"born_on": "1970-01-03"}"#, &mut batch)?;
//! assert!(encoder.push(br#"{"born_on": "1970-02-30"}"#, &mut batch).is_err());
//! assert_eq!(batch.rows().collect::<Vec<_>>(), [[0x08, 2]]); // Field 1 is day 2.
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | For | Feature |
//! |---|---|---|
//! | [`value`], [`row`] | Values, and rows on the wire | always |
//! | `diagnostic`, `schema`, `layout`, `review` | Checked tables, their messages, and changes to them | `schema` |
//! | `project`, `codegen` | Folders of schemas, and the emitters | `builder`; `codegen` adds prost messages |
//! | `ingest`, `ndjson` | Text to wire rows, for a schema known at run time | `ndjson` |
//! | `client` | Creating, writing and reading live tables | `client` |
//! | `testing` | A fake of BigQuery, for your tests | `testing` |
//!
//! The default feature, `cli`, has all but the last. A program that only holds generated rows turns it off.

// On docs.rs, each item then shows the features that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod row;
pub mod value;

#[cfg(feature = "__schema")]
#[cfg_attr(docsrs, doc(cfg(feature = "schema")))]
pub mod diagnostic;
#[cfg(feature = "__schema")]
#[cfg_attr(docsrs, doc(cfg(feature = "schema")))]
pub mod layout;
#[cfg(feature = "__schema")]
#[cfg_attr(docsrs, doc(cfg(feature = "schema")))]
pub mod review;
#[cfg(feature = "__schema")]
#[cfg_attr(docsrs, doc(cfg(feature = "schema")))]
pub mod schema;

#[cfg(feature = "builder")]
pub mod codegen;
#[cfg(feature = "builder")]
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
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(all(feature = "cli", not(feature = "testing")))]
mod testing;

#[cfg(feature = "builder")]
pub use codegen::Builder;
#[cfg(feature = "builder")]
pub use codegen::show;
pub use row::{Batch, Row, TableRow};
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
