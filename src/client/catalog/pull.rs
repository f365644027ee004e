//! Live tables as they belong in schema files.

use super::LiveTable;
use crate::client::{Client, DatasetId, Error, TableId};
use crate::schema::Table;

/// Settings that a copy of the table should have too, besides those that reviews compare.
const KEPT_KEYS: [&str; 5] = [
    "defaultCollation",
    "defaultRoundingMode",
    "friendlyName",
    "maxStaleness",
    "requirePartitionFilter",
];

/// One thing in a dataset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pulled {
    /// A table, without whatever changes by itself or ties it to its dataset.
    Table(TableId, Box<Table>),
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
        Ok(live.into_iter().flatten().map(portable).chain(skipped).collect())
    }

    /// One thing in a dataset.
    ///
    /// # Errors
    /// It does not exist, or cannot be fetched.
    pub async fn pull_table(&self, id: &TableId) -> Result<Pulled, Error> {
        Ok(portable(self.live_table(id).await?))
    }
}

fn portable(live: LiveTable) -> Pulled {
    if let Some(kind) = live.other_kind {
        return Pulled::Skipped(live.id, kind);
    }
    let mut properties = live.table.properties().clone();
    properties.other_keys.retain(|key, value| KEPT_KEYS.contains(&key.as_str()) && *value != false);
    // A key within the dataset should follow the table into another.
    let dataset = &live.id.dataset;
    for key in properties.table_constraints.iter_mut().flat_map(|all| &mut all.foreign_keys) {
        let target = &mut key.referenced_table;
        if target.project_id.as_ref() == Some(&dataset.project)
            && target.dataset_id.as_ref() == Some(&dataset.dataset)
        {
            (target.project_id, target.dataset_id) = (None, None);
        }
    }
    let table =
        Table::from_service(&live.id.to_string(), live.table.columns().to_vec(), properties);
    Pulled::Table(live.id, Box::new(table))
}
