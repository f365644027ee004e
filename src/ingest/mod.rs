//! Turns files of rows into wire rows: in order, on all cores and in bounded memory.
//!
//! An [`Input`] is NDJSON, a JSON array, CSV or TSV. With the `parquet` feature it may be Parquet,
//! and with `arrow` some record batches. [`read`] encodes inputs, and [`infer()`] finds their schema.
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

#[cfg(feature = "arrow")]
mod arrow;
mod cell;
mod chunk;
mod csv;
mod encode;
mod encoder;
mod file_version;
mod format;
mod heading;
mod infer;
mod input;
pub mod json;
mod members;
mod missing;
mod names;
mod options;
mod origin;
#[cfg(feature = "parquet")]
mod parquet;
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
#[cfg(feature = "client")]
pub(crate) use file_version::FileVersion;
pub use format::{CsvOptions, InputFormat, InputOptions};
pub use infer::{InferError, InferOptions, Inferred, Widening, infer};
pub use input::Input;
pub use missing::MissingValue;
pub use options::{JsonColumns, Options};
#[cfg(feature = "client")]
pub(crate) use origin::Origin;
#[cfg(feature = "cli")]
pub(crate) use parquet::is_decoding as is_decoding_parquet;
pub use reject::Reject;
pub use stream::{Chunks, StreamOptions};
pub use text::TextEncoding;

use crate::layout::Layout;

/// Reads `inputs` one after another, and encodes their rows for `layout`.
pub fn read(
    layout: &Layout<'_>,
    options: Options,
    inputs: Vec<Input>,
    stream_options: StreamOptions,
) -> Chunks {
    Chunks::new(stream::EncodeJob::new(layout, options, stream_options), inputs)
}
