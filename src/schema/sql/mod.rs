//! Schemas as GoogleSQL: the grammar of `CREATE TABLE`, and the one printer of it.
//!
//! The SQL parsers that exist for Rust cannot hold a `NOT NULL` field in a `STRUCT`, so this one
//! statement has a grammar here, over tokens that winnow reads. Other statements are passed over.

mod column;
mod column_options;
mod column_type;
mod cursor;
mod expression;
mod keys;
mod literals;
mod names;
mod options;
mod parser;
mod partitioning;
pub(crate) mod print;
mod script;
mod table;
mod table_options;
mod tokens;

pub(crate) use expression::is_one_expression;
#[cfg(feature = "client")]
pub(crate) use script::is_one_statement;
pub(super) use script::read;
#[cfg(feature = "builder")]
pub(crate) use script::{altered_tables, outline};
