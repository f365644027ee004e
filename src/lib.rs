//! BigQuery schema files to proto2, Rust rows and Storage Write API descriptors.

pub mod value;

#[cfg(feature = "schema")]
pub mod layout;
#[cfg(feature = "schema")]
pub mod schema;

#[cfg(feature = "codegen")]
pub mod codegen;
#[cfg(feature = "codegen")]
pub mod project;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "codegen")]
pub use codegen::Builder;
pub use value::Wire;
