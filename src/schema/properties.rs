//! What a table resource says besides its columns.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::column::OtherKeys;

/// The settings of a table. A file that only lists columns has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Properties {
    /// Whether the file is a table resource, so that a setting which it lacks is really unset.
    #[serde(skip)]
    pub is_resource: bool,
    /// The `tableId` of `tableReference`.
    #[serde(skip)]
    pub id: Option<String>,
    /// Never empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// `timePartitioning`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_partitioning: Option<TimePartitioning>,
    /// `rangePartitioning`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_partitioning: Option<RangePartitioning>,
    /// `clustering`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clustering: Option<Clustering>,
    /// `tableConstraints`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_constraints: Option<Constraints>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
}

impl Properties {
    pub(crate) const FILTER_KEY: &str = "requirePartitionFilter";

    /// The column that the table is partitioned on.
    pub fn partition_column(&self) -> Option<&str> {
        let by_time = self.time_partitioning.as_ref().and_then(|by| by.field.as_deref());
        by_time.or(self.range_partitioning.as_ref().map(|by| by.field.as_str()))
    }

    /// The columns that the table is clustered on.
    pub fn cluster_columns(&self) -> &[String] {
        self.clustering.as_ref().map_or(&[], |clustering| &clustering.fields)
    }

    /// How the table is partitioned, such as `DAY of created_at`; empty if it is not.
    pub fn partitioning_in_words(&self) -> String {
        match (&self.time_partitioning, &self.range_partitioning) {
            (Some(by), _) => {
                format!("{} of {}", by.unit, by.field.as_deref().unwrap_or("ingestion time"))
            }
            (_, Some(RangePartitioning { field, range })) => {
                format!("{field} from {} below {} by {}", range.start, range.end, range.interval)
            }
            _ => String::new(),
        }
    }

    /// Whether a top-level column partitions, clusters or keys the table.
    pub fn depends_on(&self, column: &str) -> bool {
        let foreign = self
            .foreign_keys()
            .iter()
            .flat_map(|key| &key.column_references)
            .map(|pair| &pair.referencing_column);
        let listed = self.cluster_columns().iter().chain(self.primary_key()).chain(foreign);
        listed
            .map(String::as_str)
            .chain(self.partition_column())
            .any(|name| name.eq_ignore_ascii_case(column))
    }

    pub(crate) fn foreign_keys(&self) -> &[ForeignKey] {
        self.table_constraints.as_ref().map_or(&[], |all| &all.foreign_keys)
    }

    /// The columns of the primary key.
    pub fn primary_key(&self) -> &[String] {
        let key = self.table_constraints.as_ref().and_then(|all| all.primary_key.as_ref());
        key.map_or(&[], |key| &key.columns)
    }
}

/// Partitioning by a time column, or by ingestion time.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct TimePartitioning {
    /// `HOUR`, `DAY`, `MONTH` or `YEAR`.
    #[serde(rename = "type", default = "daily", deserialize_with = "time_unit")]
    pub unit: String,
    /// The column; none for ingestion time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
}

/// Partitioning by an integer column.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct RangePartitioning {
    /// The column.
    pub field: String,
    /// Its partitions.
    pub range: PartitionRange,
}

/// The partitions of a [`RangePartitioning`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct PartitionRange {
    /// Inclusive.
    #[serde(with = "int64")]
    pub start: i64,
    /// Exclusive.
    #[serde(with = "int64")]
    pub end: i64,
    /// The width of each.
    #[serde(with = "int64")]
    pub interval: i64,
}

/// The order of rows in storage.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Clustering {
    /// The columns, the most significant first.
    pub fields: Vec<String>,
}

/// Primary and foreign keys.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Constraints {
    /// Change data capture needs one.
    #[serde(alias = "primary_key", skip_serializing_if = "Option::is_none")]
    pub primary_key: Option<PrimaryKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) foreign_keys: Vec<ForeignKey>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
}

/// The columns that identify a row.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct PrimaryKey {
    /// At most 16.
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ForeignKey {
    pub referenced_table: TableReference,
    pub column_references: Vec<ColumnReference>,
    #[serde(flatten)]
    other_keys: OtherKeys,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TableReference {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dataset_id: Option<String>,
    #[serde(default, alias = "table_id")]
    pub table_id: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ColumnReference {
    pub referencing_column: String,
    pub referenced_column: String,
}

fn daily() -> String {
    "DAY".to_owned()
}

fn time_unit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    const UNITS: &[&str] = &["HOUR", "DAY", "MONTH", "YEAR"];
    let unit = String::deserialize(deserializer)?.to_ascii_uppercase();
    if UNITS.contains(&unit.as_str()) {
        Ok(unit)
    } else {
        Err(Error::unknown_variant(&unit, UNITS))
    }
}

/// The REST API writes 64-bit integers as strings, and reads numbers too.
mod int64 {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::Value;

    pub fn serialize<S: Serializer>(number: &i64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        number.ok_or_else(|| Error::custom(format!("{value} is not a whole number")))
    }
}
