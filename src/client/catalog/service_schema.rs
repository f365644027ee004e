//! Schemas as the service sends them. Their tables exist, so the rules for users' files do not apply.

use crate::client::transport::grpc::api;
use crate::client::transport::grpc::api::table_field_schema as storage;
use crate::client::{Error, TableId};
use crate::diagnostic::Severity;
use crate::schema::{Column, Mode, Precision, RangeElement, Table, Type, json};

/// A table resource, or a bare schema, from the REST API.
pub(in crate::client) fn from_rest_api(name: &str, json: &[u8]) -> Result<Table, Error> {
    json::from_service(name, json).map_err(|problems| {
        let mut errors = problems.iter().filter(|problem| problem.severity() > Severity::Warning);
        not_understood(name, errors.next().map_or("", |error| error.message()))
    })
}

/// A schema from the Write API, which tells of the columns alone.
pub(in crate::client) fn from_storage_api(
    id: &TableId,
    schema: &api::TableSchema,
) -> Result<Table, Error> {
    let name = id.to_string();
    let columns = columns(&schema.fields).map_err(|UnknownType(column)| {
        not_understood(&name, &format!("the type of `{column}` is unknown"))
    })?;
    Ok(Table::from_service(&name, columns, Default::default()))
}

fn not_understood(table: &str, reason: &str) -> Error {
    Error::service(format!("the schema of {table} is not understood: {reason}"))
}

/// The name of a column whose type is newer than this release.
struct UnknownType(String);

fn columns(fields: &[api::TableFieldSchema]) -> Result<Vec<Column>, UnknownType> {
    fields.iter().map(column).collect()
}

/// The Write API gives an empty string or 0 for what is not set.
fn column(field: &api::TableFieldSchema) -> Result<Column, UnknownType> {
    let if_set = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let mut column = Column::new(&field.name, column_type(field)?);
    column.mode = match field.mode() {
        storage::Mode::Required => Mode::Required,
        storage::Mode::Repeated => Mode::Repeated,
        storage::Mode::Nullable | storage::Mode::Unspecified => Mode::Nullable,
    };
    column.description = if_set(&field.description);
    column.default = if_set(&field.default_value_expression);
    Ok(column)
}

fn column_type(field: &api::TableFieldSchema) -> Result<Type, UnknownType> {
    let unknown = || UnknownType(field.name.clone());
    let max_length = field.max_length.try_into().ok().filter(|&length| length > 0);
    let digits = field.precision.try_into().ok().filter(|&digits| digits > 0);
    let scale = field.scale.try_into().ok();
    let precision = digits.zip(scale).map(|(digits, scale)| Precision { digits, scale });
    Ok(match Type::named(field.r#type().as_str_name()).ok_or_else(unknown)? {
        Type::String(_) => Type::String(max_length),
        Type::Bytes(_) => Type::Bytes(max_length),
        Type::Numeric(_) => Type::Numeric(precision),
        Type::BigNumeric(_) => Type::BigNumeric(precision),
        Type::Timestamp if field.timestamp_precision == Some(12) => Type::PicoTimestamp,
        Type::Record(_) => Type::Record(columns(&field.fields)?),
        Type::Range(_) => {
            let element = field.range_element_type.map(|element| element.r#type().as_str_name());
            Type::Range(
                element.and_then(Type::named).and_then(RangeElement::of).ok_or_else(unknown)?,
            )
        }
        plain => plain.clone(),
    })
}
