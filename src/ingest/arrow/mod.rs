//! Arrow record batches, whether a caller has made them or the Parquet reader has.

mod annotation;
mod as_text;
mod cell;
mod column;
mod convert;
mod encode;
mod observe;
mod presence;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub(super) use annotation::Annotation;
use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{ArrowError, DataType, SchemaRef};
pub(super) use encode::encode;
pub(super) use observe::observe;

use super::heading::{Expected, column_name, remedy_for};
use super::source::{self, Piece, RowSource, SourceError};

/// A batch whose values take more than this is cut into pieces, which bounds the memory.
const MAX_PIECE_BYTES: usize = 4 << 20;

pub(super) type RecordBatches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// The rows of a piece.
#[derive(Clone, Debug)]
pub(super) struct Rows {
    batch: RecordBatch,
    /// What a Parquet file says of each leaf column, in order. Other batches have none.
    annotations: Arc<[Annotation]>,
    /// About how much its values take once they are encoded.
    bytes: usize,
}

impl Rows {
    pub fn new(batch: RecordBatch, annotations: Arc<[Annotation]>) -> Self {
        let bytes = batch.columns().iter().map(|array| value_bytes(array)).sum();
        Self { batch, annotations, bytes }
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        Self {
            batch: self.batch.slice(rows.start, rows.len()),
            annotations: self.annotations.clone(),
            bytes: self.bytes / self.batch.num_rows() * rows.len(),
        }
    }
}

/// Makes pieces of batches of any size.
pub(super) struct BatchSource<I> {
    batches: I,
    /// What is left of the latest batch, and how many of its rows make a piece.
    rest: Option<(Rows, usize)>,
}

pub(super) fn open(batches: RecordBatches, expected: &Expected) -> Box<dyn RowSource> {
    let expected = expected.clone();
    let mut checked_schema: Option<SchemaRef> = None;
    let checked_batches = batches.map(move |batch| {
        let batch = batch.map_err(|error| SourceError::at_line(0, error.to_string()))?;
        if checked_schema.replace(batch.schema()).as_ref() != Some(batch.schema_ref()) {
            check_names(batch.schema_ref(), &expected)?;
        }
        Ok(Rows::new(batch, Arc::default()))
    });
    Box::new(BatchSource::new(checked_batches))
}

/// Fails if no row with the columns of this `schema` could be taken.
pub(super) fn check_names(schema: &SchemaRef, expected: &Expected) -> Result<(), SourceError> {
    let names: Vec<_> = schema.fields().iter().map(|field| column_name(field.name())).collect();
    for (field, name) in schema.fields().iter().zip(&names) {
        // Its values count months or other spans since 1970, and would pass for plain integers.
        if field.extension_type_name() == Some("pandas.period") && expected.needs(name) {
            return Err(SourceError::in_file(format!(
                "`{name}` holds periods of pandas; save it after `.dt.to_timestamp()` or `.astype(str)`"
            )));
        }
    }
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    expected.check(&names).map_err(|refusal| {
        let error = SourceError::in_file(refusal.to_string());
        remedy_for(&refusal).into_iter().fold(error, SourceError::with_remedy)
    })
}

impl<I> BatchSource<I> {
    pub fn new(batches: I) -> Self {
        Self { batches, rest: None }
    }
}

impl<I: Iterator<Item = Result<Rows, SourceError>> + Send> RowSource for BatchSource<I> {
    fn next_piece(&mut self, piece: &mut Piece) -> Result<bool, SourceError> {
        // The last piece must let go of its pages before more are read.
        piece.rows = source::Rows::default();
        let (rows, rows_per_piece) = match self.rest.take() {
            Some(rest) => rest,
            None => {
                let Some(rows) = self.batches.next().transpose()? else { return Ok(false) };
                let rows_per_piece =
                    rows.batch.num_rows().div_ceil(rows.bytes / MAX_PIECE_BYTES + 1);
                (rows, rows_per_piece)
            }
        };
        let row_count = rows.batch.num_rows();
        piece.rows = source::Rows::Arrow(if row_count <= rows_per_piece {
            rows
        } else {
            self.rest = Some((rows.slice(rows_per_piece..row_count), rows_per_piece));
            rows.slice(0..rows_per_piece)
        });
        Ok(true)
    }
}

/// About how much the values take once they are encoded, where a shared one is repeated.
fn value_bytes(array: &dyn Array) -> usize {
    const FIELD_BYTES: usize = 10;
    let content = match array.data_type() {
        DataType::Utf8View => array.as_string_view().total_buffer_bytes_used(),
        DataType::BinaryView => array.as_binary_view().total_buffer_bytes_used(),
        DataType::Struct(_) => {
            array.as_struct().columns().iter().map(|child| value_bytes(child)).sum()
        }
        DataType::Dictionary(..) => {
            let values = array.as_any_dictionary().values();
            value_bytes(values) / values.len().max(1) * array.len()
        }
        kind if kind.is_primitive() => 0,
        _ => match column::list_parts(array) {
            Some((_, elements)) => value_bytes(&elements),
            None => array.to_data().get_slice_memory_size().unwrap_or(0),
        },
    };
    content + FIELD_BYTES * (array.len() - array.null_count()) + array.len()
}
