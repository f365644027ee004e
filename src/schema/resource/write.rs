//! A table under those keys again, in the spellings that the service returns.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::schema::{Column, Mode, Type};
#[cfg(feature = "schema")]
use crate::schema::{Properties, Table, TableReference};

/// A table resource, or the part of one that is sent.
#[cfg(feature = "schema")]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resource<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_reference: Option<TableReference>,
    #[serde(flatten)]
    pub properties: Properties,
    pub schema: Schema<'a>,
}

#[cfg(feature = "schema")]
#[derive(Serialize)]
pub(crate) struct Schema<'a> {
    pub fields: &'a [Column],
}

/// A schema file: a bare list of columns where that says it all, and otherwise a table resource.
#[cfg(feature = "schema")]
#[derive(Serialize)]
#[serde(untagged)]
pub(in crate::schema) enum Document<'a> {
    Columns(&'a [Column]),
    Resource(Box<Resource<'a>>),
}

#[cfg(feature = "schema")]
impl<'a> Document<'a> {
    /// `stated_id` is for a file whose name does not give the table's id.
    pub fn new(table: &'a Table, stated_id: Option<&str>) -> Self {
        let properties = Properties {
            is_resource: false,
            id: None,
            sql_options: Vec::new(),
            ..table.properties().clone()
        };
        if stated_id.is_none() && properties == Properties::default() {
            return Self::Columns(table.columns());
        }
        Self::Resource(Box::new(Resource {
            table_reference: stated_id.map(TableReference::new),
            properties,
            schema: Schema { fields: table.columns() },
        }))
    }
}

/// The name that the REST API returns, and is sure to take.
fn service_name(kind: &Type) -> &'static str {
    match kind {
        Type::Int64 => "INTEGER",
        Type::Float64 => "FLOAT",
        Type::Bool => "BOOLEAN",
        Type::PicoTimestamp => "TIMESTAMP",
        Type::Range(_) => "RANGE",
        other => other.name(),
    }
}

/// A field of a REST `TableSchema`. Keys that bqschema does not know are carried through.
impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let precision = self.kind.precision();
        let details = [
            ("mode", (self.mode != Mode::Nullable).then(|| json!(self.mode.name()))),
            ("maxLength", self.kind.max_length().map(|length| json!(length.to_string()))),
            ("precision", precision.map(|precision| json!(precision.digits.to_string()))),
            ("scale", precision.map(|precision| json!(precision.scale.to_string()))),
            match &self.kind {
                Type::Range(element) => {
                    ("rangeElementType", Some(json!({"type": Type::from(*element).name()})))
                }
                Type::Foreign(definition) => ("foreignTypeDefinition", Some(json!(definition))),
                other => {
                    ("timestampPrecision", (*other == Type::PicoTimestamp).then(|| json!("12")))
                }
            },
            ("roundingMode", self.rounding.map(|how| json!(how.name()))),
            ("collation", self.collation.as_ref().map(|how| json!(how))),
            ("defaultValueExpression", self.default.as_ref().map(|sql| json!(sql))),
            ("description", self.description.as_ref().map(|about| json!(about))),
            ("policyTags", self.policy_tags.as_ref().map(|names| json!({"names": names}))),
            ("generatedColumn", self.generated.as_ref().map(|how| json!(how))),
        ];
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("name", &self.name)?;
        object.serialize_entry("type", service_name(&self.kind))?;
        let details = details.iter().filter_map(|(key, value)| Some((*key, value.as_ref()?)));
        for (key, value) in
            details.chain(self.other_keys.iter().map(|(key, value)| (key.as_str(), value)))
        {
            object.serialize_entry(key, value)?;
        }
        if let Type::Record(fields) = &self.kind {
            object.serialize_entry("fields", fields)?;
        }
        object.end()
    }
}
