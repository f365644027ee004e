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

mod keys;
mod lines;
mod object;
mod observe;
mod problems;
mod source;
mod tokens;
mod values;

use std::sync::Arc;

pub(super) use keys::{Key, NameIndex};
pub(super) use lines::Piece;
pub(super) use observe::Observer;
pub(super) use source::Lines;

use super::stream::EncodeJob;
use super::{Chunks, Encode, Input, MissingValue, Options, StreamOptions};
use crate::layout::Layout;
use crate::row::{Dynamic, Error};
use crate::value::load::Dialect;
use crate::{Batch, Wire};
use keys::Object;
use object::RowReader;
use tokens::Tokens;

/// Encodes JSON rows for one table. Each thread needs its own.
#[derive(Clone, Debug)]
pub struct Encoder {
    root: Object,
    options: Options,
    dialect: Dialect,
    wire: Wire,
    descriptor: Arc<[u8]>,
    /// Indexes into the root's members.
    fields_with_default: Vec<usize>,
    /// Space for a string without its escapes.
    unescaped: Vec<u8>,
    /// Space for base64's bytes, and for a key in lower case.
    decoded: Vec<u8>,
}

impl Encoder {
    /// An encoder for rows of this layout.
    pub fn new(layout: &Layout<'_>, options: Options) -> Self {
        let fields = layout.fields();
        let has_default = |index: &usize| fields[*index].column.default.is_some();
        Self {
            root: Object::root(layout),
            options,
            dialect: options.dialect(),
            wire: layout.format().wire,
            descriptor: layout.descriptor().into(),
            fields_with_default: (0..fields.len()).filter(has_default).collect(),
            unescaped: Vec::new(),
            decoded: Vec::new(),
        }
    }

    /// The serialised `DescriptorProto` of the rows that it makes.
    pub fn descriptor(&self) -> &[u8] {
        &self.descriptor
    }

    /// Encodes one JSON object. Once its buffers have grown, this allocates nothing.
    ///
    /// # Errors
    /// The table would not accept the row. The batch is then as it was.
    pub fn push(&mut self, json: &[u8], batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        self.push_line(json, json.len(), batch)
    }

    /// Reads and encodes NDJSON `inputs`, one after another.
    pub fn stream(self, inputs: Vec<Input>, options: StreamOptions) -> Chunks {
        Chunks::new(EncodeJob { json: self, options }, inputs)
    }

    /// Encodes the first `length` bytes of `text`, which a line feed follows if anything does.
    #[inline(always)]
    fn push_line(
        &mut self,
        text: &[u8],
        length: usize,
        batch: &mut Batch<Dynamic>,
    ) -> Result<(), Error> {
        batch.push_with(
            self.wire,
            #[inline(always)]
            |out| {
                let mut reader = RowReader {
                    tokens: Tokens::new(text, length, &mut self.unescaped),
                    out,
                    decoded: &mut self.decoded,
                    options: &self.options,
                    dialect: &self.dialect,
                };
                reader.row(&mut self.root)
            },
        )
    }
}

/// A row is one JSON object as text. An absent key takes the column's default, and `null` stays NULL.
impl Encode for Encoder {
    type Row = str;

    fn descriptor(&self) -> &[u8] {
        &self.descriptor
    }

    fn encode(&mut self, row: &str, batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        self.push(row.as_bytes(), batch)
    }

    fn columns_with_default(&self) -> Vec<String> {
        let name = |&index: &usize| self.root.members[index].name.to_string();
        self.fields_with_default.iter().map(name).collect()
    }

    fn missing_values(&self) -> impl Iterator<Item = MissingValue> + Clone {
        self.fields_with_default.iter().map(|&index| self.root.missing_value(index))
    }
}
