//! A learning-management service whose rows come from the schema files in `misc/schemas`.

pub mod consumer;
pub mod samples;
pub mod service;
pub mod streams;

bqschema::include_rows!();

/// Enrollments again, as upserts and deletes.
pub mod changes {
    bqschema::include_rows!("changes");
}

/// Compiles and runs the Rust in the docs.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/connecting.md")]
#[doc = include_str!("../../../docs/reading.md")]
#[doc = include_str!("../../../docs/reviews.md")]
#[doc = include_str!("../../../docs/rows.md")]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../../docs/writing.md")]
pub struct Docs;
