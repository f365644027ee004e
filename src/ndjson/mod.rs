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

mod chunk;
mod input;
mod object;
mod plan;
mod problems;
mod provenance;
mod stream;
mod tokens;
mod values;

use std::sync::Arc;

pub use chunk::{Chunk, Reject};
pub(crate) use chunk::{Fill, merge_fills};
pub use input::Input;
pub(crate) use provenance::Provenance;
pub(crate) use stream::count_rows;
pub use stream::{Chunks, StreamOptions};

use crate::layout::Layout;
use crate::row::Error;
use crate::value::load::Dialect;
use crate::value::{EpochUnit, Excess};
use crate::{Batch, Wire};
use object::Reading;
use plan::Object;
use tokens::Tokens;

/// The readings that settle what Google's own dialects disagree on. By default such a row is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Options {
    /// What a string given for a JSON column is
    #[cfg_attr(feature = "cli", arg(long, value_name = "AS", ignore_case = true))]
    pub json_columns: Option<JsonColumns>,
    /// What a number given for a TIMESTAMP counts
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "UNIT", default_value = "seconds", ignore_case = true)
    )]
    pub epoch: EpochUnit,
    /// Round digits beyond a microsecond, or beyond 9 (NUMERIC) or 38 (BIGNUMERIC) places
    #[cfg_attr(feature = "cli", arg(long))]
    pub round: bool,
    /// Skip keys that are no column
    #[cfg_attr(feature = "cli", arg(long))]
    pub ignore_unknown: bool,
}

impl Options {
    #[inline(always)]
    fn dialect(&self) -> Dialect {
        Dialect {
            epoch: self.epoch,
            excess: if self.round { Excess::Round } else { Excess::Refuse },
        }
    }
}

/// How a `JSON` column appears in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum JsonColumns {
    /// A string holds JSON text, as for insertAll
    Text,
    /// A string is a JSON string, as for `bq load`
    Value,
}

/// The row type of a [`Batch`] that an [`Encoder`] fills.
#[derive(Clone, Copy, Debug)]
pub enum JsonRow {}

/// Encodes JSON rows for one table. Each thread needs its own.
#[derive(Clone, Debug)]
pub struct Encoder {
    root: Object,
    options: Options,
    wire: Wire,
    descriptor: Arc<[u8]>,
    /// The indexes of the root's fields whose columns have a default.
    defaulted: Vec<usize>,
    change_sequence: Option<usize>,
    unescaped: Vec<u8>,
    decoded: Vec<u8>,
}

impl Encoder {
    /// Compiles a plan from the layout.
    pub fn new(layout: &Layout<'_>, options: Options) -> Self {
        let fields = &layout.root.fields;
        Self {
            root: Object::root(layout),
            options,
            wire: layout.format.wire,
            descriptor: layout.descriptor().into(),
            defaulted: (0..fields.len())
                .filter(|&index| fields[index].column.default.is_some())
                .collect(),
            change_sequence: fields.iter().position(|field| field.is_change_sequence()),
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
    pub fn push(&mut self, json: &[u8], batch: &mut Batch<JsonRow>) -> Result<(), Error> {
        self.push_line(json, json.len(), batch)
    }

    /// Encodes the first `length` bytes of `text`, which a line feed follows if anything does.
    #[inline(always)]
    fn push_line(
        &mut self,
        text: &[u8],
        length: usize,
        batch: &mut Batch<JsonRow>,
    ) -> Result<(), Error> {
        batch.push_with(
            self.wire,
            #[inline(always)]
            |out| {
                let tokens = Tokens::new(text, length, &mut self.unescaped);
                Reading { tokens, out, decoded: &mut self.decoded, options: &self.options }
                    .row(&mut self.root)
            },
        )
    }

    /// The names of the columns that have a default.
    pub(crate) fn defaulted_columns(&self) -> Vec<String> {
        self.defaulted.iter().map(|&index| self.root.fields[index].name.to_string()).collect()
    }

    /// For each column that has a default, what the last row wants in it.
    pub(crate) fn fills(&self) -> impl Iterator<Item = Fill> + Clone {
        self.defaulted.iter().map(|&index| self.root.fill(index))
    }

    /// Whether the last row had a `_CHANGE_SEQUENCE_NUMBER`.
    pub(crate) fn was_sequenced(&self) -> bool {
        self.change_sequence.is_some_and(|index| self.root.fill(index) == Fill::Given)
    }
}
