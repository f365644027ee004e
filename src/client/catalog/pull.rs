//! Live tables as they belong in schema files.

use reqwest::Method;
use serde::Deserialize;

use super::LiveTable;
use crate::client::{Client, DatasetId, Error, ErrorKind, TableId};
use crate::schema::{Table, TableOption};

/// One thing in a dataset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pulled {
    /// A table, without whatever changes by itself or ties it to its dataset.
    Table {
        /// Its id.
        id: TableId,
        /// Its schema and settings.
        table: Box<Table>,
        /// Whether the live table has an `expirationTime`, which is one table's date and is left out.
        expires: bool,
    },
    /// Something else, with its kind, such as `VIEW`.
    Skipped(TableId, String),
}

impl Client {
    /// Everything in a dataset.
    ///
    /// # Errors
    /// The dataset does not exist, or cannot be fetched.
    pub async fn pull_dataset(&self, dataset: &DatasetId) -> Result<Vec<Pulled>, Error> {
        let mut table_ids = Vec::new();
        let mut skipped = Vec::new();
        for (id, other_kind) in self.list(dataset).await? {
            match other_kind {
                Some(kind) => skipped.push(Pulled::Skipped(id, kind)),
                None => table_ids.push(id),
            }
        }
        let live = self.live_where_found(table_ids).await?;
        let defaults = self.dataset_defaults(dataset).await?;
        Ok(live
            .into_iter()
            .flatten()
            .map(|live| portable(live, &defaults))
            .chain(skipped)
            .collect())
    }

    /// One thing in a dataset.
    ///
    /// # Errors
    /// It does not exist, or cannot be fetched.
    pub async fn pull_table(&self, id: &TableId) -> Result<Pulled, Error> {
        let live = self.live_table(id).await?;
        Ok(portable(live, &self.dataset_defaults(&id.dataset).await?))
    }

    /// Someone who may see a table but not its dataset gets none.
    async fn dataset_defaults(&self, dataset: &DatasetId) -> Result<DatasetDefaults, Error> {
        match self.in_dataset(Method::GET, dataset, &[])?.json().await {
            Err(error) if error.kind() == ErrorKind::Denied => Ok(DatasetDefaults::default()),
            other => other,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct DatasetDefaults {
    default_partition_expiration_ms: Option<String>,
}

fn portable(live: LiveTable, defaults: &DatasetDefaults) -> Pulled {
    if let Some(kind) = live.other_kind {
        return Pulled::Skipped(live.id, kind);
    }
    let mut properties = live.table.properties().clone();
    let expires = TableOption::Expiry.of(&properties).is_some();
    let kept = TableOption::ALL.into_iter().filter(|option| {
        *option != TableOption::Expiry && !option.in_words(live.table.properties()).is_empty()
    });
    let kept_keys: Vec<_> = kept.map(TableOption::key).collect();
    properties.other_keys.retain(|key, _| kept_keys.contains(&key.as_str()));
    // An expiry that comes from the dataset would follow the file into datasets that have none.
    let partition_expiry = TableOption::PartitionExpiry.in_words(&properties);
    if let Some(by_time) = &mut properties.time_partitioning
        && defaults.default_partition_expiration_ms == Some(partition_expiry)
    {
        by_time.other_keys.remove(TableOption::PartitionExpiry.key());
    }
    // A key within the project or the dataset should follow the table into another.
    let dataset = &live.id.dataset;
    for key in properties.foreign_keys_mut() {
        let target = &mut key.referenced_table;
        if target.project_id.take_if(|project| *project == dataset.project).is_some() {
            target.dataset_id.take_if(|name| *name == dataset.dataset);
        }
    }
    let table =
        Table::from_service(&live.id.to_string(), live.table.columns().to_vec(), properties);
    Pulled::Table { id: live.id, table: Box::new(table), expires }
}
