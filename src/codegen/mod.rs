//! Writes `.proto` files, Rust and Markdown.
//!
//! Each emitter returns an [`Output`] in memory. Only a `Plan` touches the disk, and only once
//! everything has succeeded. A build script wants [`Builder`], which does it all in one call.

mod builder;
mod comment;
#[cfg(feature = "codegen")]
mod docs;
mod earlier;
mod module_tree;
mod outline;
mod output;
#[cfg(feature = "codegen")]
mod plan;
#[cfg(feature = "codegen")]
mod prost;
mod proto;
mod proto_options;
mod rust;
mod template;
mod watch;

pub use builder::Builder;
#[cfg(feature = "codegen")]
pub use docs::data_dictionary;
pub use outline::{outline, show};
pub use output::Output;
#[cfg(feature = "codegen")]
pub use plan::{Plan, Update};
#[cfg(feature = "codegen")]
pub use prost::{ProstOptions, prost_messages};
pub use proto::proto_files;
pub use rust::typed_rows;

use crate::layout::names;
use crate::project::Entry;

/// What becomes of the Rust that earlier runs made for sources which this run was not asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Others {
    Kept,
    /// A build script's output depends on its inputs alone.
    Forgotten,
}

/// The name of each table's root type, where tables of several roots share one folder of Rust.
fn distinct_root_types(entries: &[Entry]) -> Vec<String> {
    let wanted = entries.iter().map(|entry| entry.message().to_owned()).collect();
    let spellings: Vec<_> = entries.iter().map(Entry::output_name).collect();
    let is_plainly_spelled =
        |index: usize, _: &str| names::snake(spellings[index]) == spellings[index];
    let to_type = |name: &str| names::camel(name, "Table");
    names::resolve_clashes(wanted, &spellings, is_plainly_spelled, to_type, |_| false)
}
