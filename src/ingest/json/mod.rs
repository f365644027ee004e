//! JSON text to wire rows in one pass, for a schema that is known only at run time.
//!
//! ```
//! use bqschema::layout::Layout;
//! use bqschema::ndjson::{Encoder, Options};
//! use bqschema::{Batch, schema::Table};
//!
//! let table = Table::parse("t.json", r#"[{"name": "day", "type": "DATE"}]"#)?;
//! let mut encoder = Encoder::new(&Layout::new(&table, Default::default()), Options::default());
//! let mut batch = Batch::new();
//! encoder.push(br#"{"day": "1970-01-03"}"#, &mut batch)?;
//! assert_eq!(batch.rows().next(), Some(&[8, 2][..]));
//!
//! let refused = encoder.push(br#"{"day": "1970-02-30"}"#, &mut batch).unwrap_err();
//! assert_eq!(refused.column(), Some("day"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For whole files, on all cores, use [`Encoder::stream`].

mod array;
mod lines;
mod object;
mod observe;
pub(super) mod problems;
mod strings;
mod tokens;
mod values;

pub(super) use array::encode_elements;
pub(super) use lines::{encode_lines, reject_overlong_line};
pub(super) use observe::Observer;

use super::encoder::TableEncoder;
use super::source::{RowSource, SourceError};
use super::stream::EncodeJob;
use super::text::TextReader;
use super::{Chunks, Encode, Input, MissingValue, Options, StreamOptions};
use crate::Batch;
use crate::layout::Layout;
use crate::row::{Dynamic, Error};

pub(super) fn open(mut reader: TextReader) -> Result<Box<dyn RowSource>, SourceError> {
    let start = reader.look_ahead(|start| !start.trim_ascii().is_empty());
    Ok(match is_array(start) {
        true => Box::new(array::Elements::new(reader)),
        false => Box::new(lines::Lines::new(reader)),
    })
}

/// A whole array on one line, with an object on the next, is only a bad first row of NDJSON.
fn is_array(start: &[u8]) -> bool {
    let mut lines = lines::lines(start).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    match (lines.next(), lines.next()) {
        (Some([b'[', .., b']']), Some([b'{', ..])) => false,
        (first, _) => matches!(first, Some([b'[', ..])),
    }
}

/// Encodes JSON rows for one table. Each thread needs its own.
#[derive(Clone, Debug)]
pub struct Encoder(TableEncoder);

impl Encoder {
    /// An encoder for rows of this layout.
    pub fn new(layout: &Layout<'_>, options: Options) -> Self {
        Self(TableEncoder::new(layout, options))
    }

    /// The serialised `DescriptorProto` of the rows that it makes.
    pub fn descriptor(&self) -> &[u8] {
        &self.0.descriptor
    }

    /// Encodes one JSON object. Once its buffers have grown, this allocates nothing.
    ///
    /// # Errors
    /// The table would not accept the row. The batch is then as it was.
    pub fn push(&mut self, json: &[u8], batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        let TableEncoder { root, values, wire, .. } = &mut self.0;
        batch.push_with(*wire, |out| values.json_row(root, json, json.len(), out))
    }

    /// Reads and encodes `inputs`, one after another.
    pub fn stream(self, inputs: Vec<Input>, options: StreamOptions) -> Chunks {
        Chunks::new(EncodeJob { encoder: self.0, options }, inputs)
    }
}

/// A row is one JSON object as text. An absent key takes the column's default, and `null` stays NULL.
impl Encode for Encoder {
    type Row = str;

    fn descriptor(&self) -> &[u8] {
        &self.0.descriptor
    }

    fn encode(&mut self, row: &str, batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        self.push(row.as_bytes(), batch)
    }

    fn columns_with_default(&self) -> Vec<String> {
        let name = |&index: &usize| self.0.root.members[index].name.to_string();
        self.0.fields_with_default.iter().map(name).collect()
    }

    fn missing_values(&self) -> impl Iterator<Item = MissingValue> + Clone {
        self.0.missing_values()
    }
}
