//! The options of a table that are reviewed, applied and pulled.

use serde_json::Value;

use super::Properties;

/// The expiry of partitions is in milliseconds in a table resource, and in days in SQL.
pub(crate) const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

/// An option of a table, other than its description, partitioning, clustering and keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableOption {
    FriendlyName,
    Labels,
    Expiry,
    PartitionExpiry,
    PartitionFilter,
    Encryption,
    MaxStaleness,
    DefaultCollation,
    DefaultRounding,
}

impl TableOption {
    pub const ALL: [Self; 9] = [
        Self::FriendlyName,
        Self::Labels,
        Self::Expiry,
        Self::PartitionExpiry,
        Self::PartitionFilter,
        Self::Encryption,
        Self::MaxStaleness,
        Self::DefaultCollation,
        Self::DefaultRounding,
    ];

    /// Its key in a table resource, or for the expiry of partitions in `timePartitioning`.
    pub fn key(self) -> &'static str {
        match self {
            Self::FriendlyName => "friendlyName",
            Self::Labels => "labels",
            Self::Expiry => "expirationTime",
            Self::PartitionExpiry => "expirationMs",
            Self::PartitionFilter => "requirePartitionFilter",
            Self::Encryption => "encryptionConfiguration",
            Self::MaxStaleness => "maxStaleness",
            Self::DefaultCollation => "defaultCollation",
            Self::DefaultRounding => "defaultRoundingMode",
        }
    }

    /// Its name in the `OPTIONS` of a statement. The default collation has a clause of its own.
    pub fn sql_name(self) -> Option<&'static str> {
        Some(match self {
            Self::FriendlyName => "friendly_name",
            Self::Labels => "labels",
            Self::Expiry => "expiration_timestamp",
            Self::PartitionExpiry => "partition_expiration_days",
            Self::PartitionFilter => "require_partition_filter",
            Self::Encryption => "kms_key_name",
            Self::MaxStaleness => "max_staleness",
            Self::DefaultRounding => "default_rounding_mode",
            Self::DefaultCollation => return None,
        })
    }

    /// Its value, if the table mentions it.
    pub fn of(self, properties: &Properties) -> Option<&Value> {
        let on_table = properties.other_keys.get(self.key());
        let on_partitioning =
            properties.time_partitioning.as_ref().and_then(|by| by.other_keys.get(self.key()));
        let value = match self {
            Self::PartitionExpiry => on_partitioning,
            // The service has this one in both places.
            Self::PartitionFilter => on_table.or(on_partitioning),
            _ => on_table,
        };
        value.filter(|value| !value.is_null())
    }

    /// Its value in words, which are the same for each way to write it. They are empty if it is not set.
    pub fn in_words(self, properties: &Properties) -> String {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match (self, self.of(properties)) {
            (_, None | Some(Value::Bool(false))) => String::new(),
            (Self::Encryption, Some(value)) => {
                value["kmsKeyName"].as_str().unwrap_or_default().to_owned()
            }
            (Self::Labels, Some(Value::Object(labels))) => {
                let set = labels.iter().filter(|(_, value)| !value.is_null());
                let mut pairs: Vec<_> =
                    set.map(|(key, value)| format!("{key}={}", plain(value))).collect();
                pairs.sort();
                pairs.join(", ")
            }
            (_, Some(value)) => plain(value),
        }
    }
}
