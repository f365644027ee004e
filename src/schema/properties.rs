//! What a table resource says besides its columns.

use serde::{Deserialize, Serialize};

use super::column::OtherKeys;

/// Keys of a table resource that the service sets, besides its counts of bytes and rows.
const OUTPUT_ONLY: [&str; 12] = [
    "cloneDefinition",
    "creationTime",
    "etag",
    "id",
    "kind",
    "lastModifiedTime",
    "location",
    "replicas",
    "selfLink",
    "snapshotDefinition",
    "streamingBuffer",
    "type",
];

/// The settings of a table. A file that only lists columns has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Properties {
    /// Whether the file is a table resource, so that a setting which it lacks is really unset.
    #[serde(skip)]
    pub is_resource: bool,
    /// The id of the live table, where the file states it.
    #[serde(skip)]
    pub id: Option<String>,
    /// What the table holds, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Its partitioning by time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_partitioning: Option<TimePartitioning>,
    /// Its partitioning by an integer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range_partitioning: Option<RangePartitioning>,
    /// The order of its rows in storage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clustering: Option<Clustering>,
    /// Its primary and foreign keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_constraints: Option<Constraints>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
    #[serde(skip)]
    pub(crate) sql_options: Vec<SqlOption>,
}

/// An option of `CREATE TABLE` for which a table resource has no key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SqlOption {
    pub name: String,
    /// One SQL expression.
    pub value: String,
}

impl Properties {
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
                format!("{} of {}", by.unit.name(), by.field.as_deref().unwrap_or("ingestion time"))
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

    /// Whether a key holds a fact about one live table, as `bq show` prints, and so no part of a schema.
    pub(crate) fn is_set_by_service(key: &str) -> bool {
        let is_count = key.starts_with("num")
            && ["Bytes", "Rows", "Partitions"].iter().any(|unit| key.ends_with(unit));
        is_count || OUTPUT_ONLY.contains(&key)
    }

    #[cfg(feature = "client")]
    pub(crate) fn foreign_keys_mut(&mut self) -> &mut [ForeignKey] {
        self.table_constraints.as_mut().map_or(&mut [], |all| &mut all.foreign_keys)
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
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct TimePartitioning {
    /// The span of one partition.
    #[serde(rename = "type", default)]
    pub unit: TimeUnit,
    /// The column; none for ingestion time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
}

/// The span of one partition of a [`TimePartitioning`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum TimeUnit {
    /// An hour.
    Hour,
    /// A day.
    #[default]
    Day,
    /// A month.
    Month,
    /// A year.
    Year,
}

impl TimeUnit {
    /// Its name, as BigQuery spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "HOUR",
            Self::Day => "DAY",
            Self::Month => "MONTH",
            Self::Year => "YEAR",
        }
    }
}

/// Takes a unit's name in any letter case.
impl TryFrom<String> for TimeUnit {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let mut units = [Self::Hour, Self::Day, Self::Month, Self::Year].into_iter();
        let unit = units.find(|unit| unit.name().eq_ignore_ascii_case(&name));
        unit.ok_or_else(|| format!("`{name}` is not HOUR, DAY, MONTH or YEAR"))
    }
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
    /// The lowest value of the first partition.
    #[serde(with = "int64")]
    pub start: i64,
    /// The value that follows the last partition.
    #[serde(with = "int64")]
    pub end: i64,
    /// The width of each partition.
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
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Constraints {
    /// The primary key, which change data capture needs.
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
    /// Their names; there are at most 16.
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ForeignKey {
    pub referenced_table: TableReference,
    pub column_references: Vec<ColumnReference>,
    #[serde(flatten)]
    pub other_keys: OtherKeys,
}

impl ForeignKey {
    /// The one of its other keys that holds the name of the constraint.
    pub const NAME: &str = "name";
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

impl TableReference {
    /// A table in whichever dataset the reference is used.
    pub fn new(table_id: &str) -> Self {
        Self { project_id: None, dataset_id: None, table_id: table_id.to_owned() }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ColumnReference {
    pub referencing_column: String,
    pub referenced_column: String,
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
