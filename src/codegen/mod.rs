//! Writes `.proto` files and Rust.
//!
//! Each emitter returns an [`Output`] in memory. Only [`Plan`] touches the disk, and only once
//! everything has succeeded. A build script wants [`Builder`], which does it all in one call.

mod builder;
mod comment;
mod module_tree;
mod outline;
mod output;
mod prost;
mod proto;
mod rust;
mod template;

pub use builder::Builder;
pub use outline::{outline, show};
pub use output::{Output, Plan, Update};
pub use prost::prost_messages;
pub use proto::proto_files;
pub use rust::typed_rows;
