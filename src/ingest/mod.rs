//! Turns files of rows into wire rows: in order, on all cores and in bounded memory.
//!
//! This module holds what no format owns. A format is a folder below it that implements
//! `RowSource`, which says how to cut an input into pieces and how to encode one piece.
//!
//! ```
//! use bqschema::ingest::{self, Input};
//! use bqschema::{layout::Layout, schema::Table};
//!
//! let table = Table::parse("t.json", r#"[{"name": "id", "type": "INT64"}]"#)?;
//! let layout = Layout::new(&table, Default::default());
//! let input = Input::reader("rows", &b"{\"id\": 1}\n{\"id\": \"two\"}\n"[..]);
//! for chunk in ingest::read(&layout, Default::default(), vec![input], Default::default()) {
//!     let chunk = chunk?;
//!     assert_eq!((chunk.batch.len(), chunk.rejects[0].line), (1, 2));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunk;
mod encode;
mod infer;
mod input;
pub mod json;
mod missing;
mod options;
mod origin;
mod pieces;
mod pool;
mod reject;
mod source;
mod stream;
mod text;

pub use chunk::Chunk;
#[cfg(feature = "client")]
pub(crate) use chunk::Run;
pub use encode::Encode;
pub use infer::{InferError, InferOptions, Inferred, Widening, infer};
#[cfg(feature = "client")]
pub(crate) use input::FileVersion;
pub use input::Input;
pub use missing::MissingValue;
pub use options::{JsonColumns, Options};
#[cfg(feature = "client")]
pub(crate) use origin::Origin;
pub use reject::Reject;
pub use stream::{Chunks, StreamOptions};

use crate::layout::Layout;

/// Reads `inputs` one after another, and encodes their rows for `layout`.
pub fn read(
    layout: &Layout<'_>,
    options: Options,
    inputs: Vec<Input>,
    stream_options: StreamOptions,
) -> Chunks {
    json::Encoder::new(layout, options).stream(inputs, stream_options)
}
