//! Parquet files, which the `parquet` crate turns into record batches, a row group at a time.

mod file;
mod schema;

use std::sync::Arc;
use std::sync::atomic::Ordering;

#[cfg(feature = "cli")]
pub(crate) use file::is_decoding;
use file::{SeekableFile, damaged};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Compression;

use super::arrow::{self, Annotation, BatchSource, Rows};
use super::heading::{Expected, column_name};
use super::input::OpenInput;
use super::source::{RowSource, SourceError};

/// How much of a file's pages one batch is decoded from.
const BATCH_BYTES: u64 = 1 << 20;
/// A cell takes about this much in a batch, even if it is NULL and takes nothing in the file.
const DECODED_CELL_BYTES: u64 = 4;
/// Each column has a fixed cost for each batch, so a wide file gets at least this many rows in one.
const MIN_BATCH_ROWS: u64 = 128;
const MAX_BATCH_ROWS: u64 = 32_768;

pub(super) fn open(
    input: OpenInput,
    expected: &Expected,
) -> Result<Box<dyn RowSource>, SourceError> {
    let file = SeekableFile::open(input)?;
    let metadata = file.decode(|| schema::read(&file.file))?;
    arrow::check_names(metadata.arrow.schema(), expected)?;
    let index = schema::unstored_pandas_index(metadata.arrow.metadata());
    if let Some(name) = index
        && metadata.arrow.schema().index_of(&name).is_err()
        && expected.needs(&column_name(&name))
    {
        return Err(SourceError::in_file(format!(
            "pandas has not stored its index `{name}` as a column; save it with `index=True`"
        )));
    }

    let fields = metadata.arrow.schema().fields();
    let needed =
        (0..fields.len()).filter(|&index| expected.needs(&column_name(fields[index].name())));
    let projection = ProjectionMask::roots(metadata.arrow.parquet_schema(), needed);
    let annotations = metadata.annotations.iter().enumerate();
    let annotations = annotations.filter(|(leaf, _)| projection.leaf_included(*leaf));
    let batches = Batches {
        annotations: annotations.map(|(_, annotation)| *annotation).collect(),
        projection,
        metadata: metadata.arrow,
        file,
        next_row_group: 0,
        row_group: None,
        rows_read: 0,
    };
    batches.check_codecs()?;
    Ok(Box::new(BatchSource::new(batches)))
}

struct Batches {
    file: SeekableFile,
    metadata: ArrowReaderMetadata,
    projection: ProjectionMask,
    annotations: Arc<[Annotation]>,
    next_row_group: usize,
    row_group: Option<RowGroup>,
    rows_read: u64,
}

struct RowGroup {
    reader: ParquetRecordBatchReader,
    /// How many more rows the file's index promises of it.
    rows_left: i64,
}

impl Batches {
    fn check_codecs(&self) -> Result<(), SourceError> {
        let chunks = self
            .metadata
            .metadata()
            .row_groups()
            .iter()
            .flat_map(|group| group.columns().iter().enumerate());
        for (_, chunk) in chunks.filter(|(leaf, _)| self.projection.leaf_included(*leaf)) {
            let codec = match chunk.compression() {
                Compression::BROTLI(_) => "Brotli",
                Compression::LZO => "LZO",
                _ => continue,
            };
            let reason = format!(
                "the file is compressed with {codec}; save it with Snappy, gzip, zstd or LZ4"
            );
            return Err(SourceError::in_file(reason));
        }
        Ok(())
    }

    fn next_batch(&mut self) -> Result<Option<Rows>, SourceError> {
        loop {
            if let Some(group) = &mut self.row_group {
                if let Some(batch) = self.file.decode(|| group.reader.next().transpose())? {
                    group.rows_left -= batch.num_rows() as i64;
                    self.note_progress(batch.num_rows() as u64);
                    return Ok(Some(Rows::new(batch, self.annotations.clone())));
                }
                if group.rows_left != 0 {
                    return Err(damaged(
                        "a row group does not have the rows that the index gives it",
                    ));
                }
                self.row_group = None;
            }
            if self.next_row_group == self.metadata.metadata().num_row_groups() {
                return Ok(None);
            }
            self.row_group = Some(self.open_row_group(self.next_row_group)?);
            self.next_row_group += 1;
        }
    }

    fn open_row_group(&self, index: usize) -> Result<RowGroup, SourceError> {
        let group = self.metadata.metadata().row_group(index);
        let needed = group
            .columns()
            .iter()
            .enumerate()
            .filter(|(leaf, _)| self.projection.leaf_included(*leaf));
        let bytes = needed.fold(0, |sum: u64, (_, chunk)| {
            sum.saturating_add(chunk.uncompressed_size().unsigned_abs())
        });
        let decoded_bytes_per_row = DECODED_CELL_BYTES * self.annotations.len() as u64;
        let bytes_per_row =
            (bytes / group.num_rows().unsigned_abs().max(1)).max(decoded_bytes_per_row).max(1);
        let fewest_rows = MIN_BATCH_ROWS.min(self.annotations.len() as u64).max(1);
        let batch_rows = (BATCH_BYTES / bytes_per_row).clamp(fewest_rows, MAX_BATCH_ROWS);

        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.file.file.try_clone()?,
            self.metadata.clone(),
        )
        .with_row_groups(vec![index])
        .with_projection(self.projection.clone())
        .with_batch_size(batch_rows as usize);
        Ok(RowGroup { reader: self.file.decode(|| builder.build())?, rows_left: group.num_rows() })
    }

    /// Counts the same share of the file's bytes as has been read of its rows.
    fn note_progress(&mut self, rows: u64) {
        let Some(version) = self.file.version else { return };
        let all_rows = self.metadata.metadata().file_metadata().num_rows().unsigned_abs().max(1);
        let share = |rows: u64| {
            (u128::from(version.bytes) * u128::from(rows.min(all_rows)) / u128::from(all_rows))
                as u64
        };
        let newly_read = share(self.rows_read + rows) - share(self.rows_read);
        self.file.bytes_read.fetch_add(newly_read, Ordering::Relaxed);
        self.rows_read += rows;
    }
}

impl Iterator for Batches {
    type Item = Result<Rows, SourceError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}
