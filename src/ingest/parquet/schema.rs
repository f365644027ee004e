//! Reads a file's schema, such that no value is changed on its way into Arrow.
//!
//! The `parquet` crate wraps an INT96 outside the years 1677 to 2262, and drops the months of an
//! INTERVAL. Both are twelve bytes, so they are read as just that, and decoded later.

use std::fs::File;
use std::sync::Arc;

use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ArrowBinaryType, ArrowStringType};
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::Result;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetStatisticsPolicy};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use crate::ingest::arrow::Annotation;

pub(super) struct Metadata {
    pub arrow: ArrowReaderMetadata,
    /// One for each leaf column.
    pub annotations: Vec<Annotation>,
}

pub(super) fn read(file: &File) -> Result<Metadata> {
    // Views point into the pages, so text is not copied, and a dictionary is not expanded.
    let options = ArrowReaderOptions::new()
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView))
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let mut arrow = ArrowReaderMetadata::load(file, options.clone())?;
    let leaves = arrow.parquet_schema().columns().iter();
    let annotations: Vec<_> = leaves.map(|leaf| annotation_of(leaf.self_type())).collect();
    if annotations.iter().any(|annotation| is_twelve_bytes(*annotation)) {
        let root = with_plain_bytes(&arrow.parquet_schema().root_schema_ptr())?;
        let schema = Arc::new(SchemaDescriptor::new(root));
        arrow = ArrowReaderMetadata::load(file, options.clone().with_parquet_schema(schema))?;
    }
    if let Some(corrected) = with_true_row_count(arrow.metadata()) {
        arrow = ArrowReaderMetadata::try_new(Arc::new(corrected), options)?;
    }
    Ok(Metadata { arrow, annotations })
}

/// Some old writers leave the file's count at 0, and the `parquet` crate then reads no row at all.
fn with_true_row_count(metadata: &ParquetMetaData) -> Option<ParquetMetaData> {
    let groups = metadata.row_groups();
    let rows = groups.iter().fold(0, |rows: i64, group| rows.saturating_add(group.num_rows()));
    let file = Some(metadata.file_metadata()).filter(|file| file.num_rows() != rows)?;
    let created_by = file.created_by().map(str::to_owned);
    let key_values = file.key_value_metadata().cloned();
    let file = FileMetaData::new(
        file.version(),
        rows,
        created_by,
        key_values,
        file.schema_descr_ptr(),
        None,
    );
    Some(ParquetMetaData::new(file, groups.to_vec()))
}

/// Of a named index whose values are evenly spaced, pandas notes only the start and the step.
pub(super) fn unstored_pandas_index(metadata: &ParquetMetaData) -> Option<String> {
    let notes = metadata.file_metadata().key_value_metadata()?;
    let note = notes.iter().find(|note| note.key == "pandas")?.value.as_deref()?;
    let note: serde_json::Value = serde_json::from_str(note).ok()?;
    let range = note["index_columns"].as_array()?.iter().find(|index| index["kind"] == "range")?;
    range["name"].as_str().map(str::to_owned)
}

fn annotation_of(leaf: &Type) -> Annotation {
    let info = leaf.get_basic_info();
    match (leaf.get_physical_type(), info.converted_type(), info.logical_type_ref()) {
        (PhysicalType::INT96, ..) => Annotation::Int96,
        (_, ConvertedType::INTERVAL, _) => Annotation::Interval,
        (_, ConvertedType::JSON, _) => Annotation::Json,
        (_, ConvertedType::ENUM, _) => Annotation::Text,
        (.., Some(LogicalType::Uuid)) => Annotation::Uuid,
        (.., Some(LogicalType::Geography { .. })) => Annotation::Geography,
        _ => Annotation::Binary,
    }
}

fn is_twelve_bytes(annotation: Annotation) -> bool {
    matches!(annotation, Annotation::Int96 | Annotation::Interval)
}

fn with_plain_bytes(node: &TypePtr) -> Result<TypePtr> {
    let replacement = match &**node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(with_plain_bytes).collect::<Result<_>>()?,
        },
        leaf if is_twelve_bytes(annotation_of(leaf)) => {
            Type::primitive_type_builder(leaf.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY)
                .with_length(12)
                .with_repetition(leaf.get_basic_info().repetition())
                .build()?
        }
        _ => return Ok(node.clone()),
    };
    Ok(Arc::new(replacement))
}
