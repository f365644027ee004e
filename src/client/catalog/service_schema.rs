//! Schemas as the service sends them.

use serde_json::{Value, json};

use crate::client::transport::grpc::api;
use crate::client::{Error, TableId};
use crate::diagnostic::Severity;
use crate::schema::Table;

/// A schema that the service has sent, in any of its wrappings.
pub(in crate::client) fn from_rest_api(name: &str, json: &[u8]) -> Result<Table, Error> {
    Table::parse(name, json).map_err(|problems| {
        let first =
            problems.iter().find(|own| own.severity() > Severity::Warning).map(|own| own.message());
        Error::service(format!(
            "the schema of {name} is not understood: {}",
            first.unwrap_or_default()
        ))
    })
}

/// The Write API's own spelling of a schema, which the reader of schema files also takes.
pub(in crate::client) fn from_storage_api(
    id: &TableId,
    schema: &api::TableSchema,
) -> Result<Table, Error> {
    fn columns(fields: &[api::TableFieldSchema]) -> Value {
        let column = |field: &api::TableFieldSchema| {
            json!({
                "name": field.name, "type": field.r#type, "mode": field.mode, "fields": columns(&field.fields),
                "description": field.description, "defaultValueExpression": field.default_value_expression,
                "maxLength": field.max_length, "precision": field.precision, "scale": field.scale,
                "timestampPrecision": field.timestamp_precision,
                "rangeElementType": field.range_element_type.map(|element| json!({"type": element.r#type})),
            })
        };
        fields.iter().map(column).collect()
    }
    from_rest_api(&id.to_string(), columns(&schema.fields).to_string().as_bytes())
}
