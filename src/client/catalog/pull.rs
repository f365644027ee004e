//! Live tables as schema files.

use super::LiveTable;
use super::apply::{Resource, Schema};
use crate::client::{Client, DatasetId, Error, TableId};
use crate::layout::names;
use crate::schema::{Properties, TableReference};

/// Settings that a copy of the table should have too, besides those that reviews compare.
const KEPT_KEYS: [&str; 5] = [
    "defaultCollation",
    "defaultRoundingMode",
    "friendlyName",
    "maxStaleness",
    "requirePartitionFilter",
];
/// File systems allow 255 bytes, and table ids 1024.
const MAX_STEM_BYTES: usize = 200;

/// What became of one thing in a dataset.
#[derive(Clone, Debug)]
pub enum Pulled {
    /// A table.
    File {
        /// A name that no other table of the dataset has, in any letter case.
        name: String,
        /// Tidy JSON, which is the same for as long as the table is.
        text: String,
    },
    /// Something else, with its kind, such as `VIEW`.
    Skipped(TableId, String),
}

impl Client {
    /// Schema files for everything in a dataset.
    ///
    /// # Errors
    /// The dataset does not exist, or cannot be fetched.
    pub async fn pull_dataset(&self, dataset: &DatasetId) -> Result<Vec<Pulled>, Error> {
        let (others, tables): (Vec<_>, Vec<_>) =
            self.list(dataset).await?.into_iter().partition(|(_, kind)| kind.is_some());
        let live = self.live_where_found(tables.into_iter().map(|(id, _)| id).collect()).await?;
        let mut pulled = files(live.into_iter().flatten().collect());
        pulled.extend(
            others.into_iter().map(|(id, kind)| Pulled::Skipped(id, kind.unwrap_or_default())),
        );
        Ok(pulled)
    }

    /// The same for one table.
    ///
    /// # Errors
    /// The table does not exist, or cannot be fetched.
    pub async fn pull_table(&self, id: &TableId) -> Result<Vec<Pulled>, Error> {
        Ok(files(vec![self.live_table(id).await?]))
    }
}

fn files(tables: Vec<LiveTable>) -> Vec<Pulled> {
    let ids: Vec<_> = tables.iter().map(|own| own.id.id()).collect();
    let stems: Vec<_> =
        ids.iter().map(|id| &id[..id.floor_char_boundary(MAX_STEM_BYTES)]).collect();
    let folded: Vec<_> = stems.iter().map(|stem| stem.to_lowercase()).collect();
    let settled = names::settle(
        folded.clone(),
        &ids,
        |index, name| name == ids[index],
        str::to_owned,
        |_| false,
    );
    let file = |(index, live): (usize, &LiveTable)| match &live.other_kind {
        Some(kind) => Pulled::Skipped(live.id.clone(), kind.clone()),
        None => {
            let stem = format!("{}{}", stems[index], &settled[index][folded[index].len()..]);
            // A `_schema` ending is no part of a table's name, so a second one protects it.
            let ending = if stem.to_ascii_lowercase().ends_with("schema") {
                ".schema.json"
            } else {
                ".json"
            };
            Pulled::File { text: text(live, stem != ids[index]), name: stem + ending }
        }
    };
    tables.iter().enumerate().map(file).collect()
}

/// A bare list of columns where that says it all, and otherwise a table resource.
fn text(live: &LiveTable, needs_id: bool) -> String {
    let mut properties = live.table.properties().clone();
    properties.other_keys.retain(|key, value| KEPT_KEYS.contains(&key.as_str()) && *value != false);
    // A key within the dataset should follow the table into another.
    for key in properties.table_constraints.iter_mut().flat_map(|all| &mut all.foreign_keys) {
        let (to, own) = (&mut key.referenced_table, &live.id.dataset);
        if to.project_id.as_ref() == Some(&own.project)
            && to.dataset_id.as_ref() == Some(&own.dataset)
        {
            (to.project_id, to.dataset_id) = (None, None);
        }
    }
    let is_bare = !needs_id
        && properties
            == Properties { is_resource: true, id: properties.id.clone(), ..Properties::default() };
    let table_reference = needs_id.then(|| TableReference {
        project_id: None,
        dataset_id: None,
        table_id: live.id.table.clone(),
    });
    let resource =
        Resource { table_reference, properties, schema: Schema { fields: live.table.columns() } };
    let text = if is_bare {
        serde_json::to_string_pretty(resource.schema.fields)
    } else {
        serde_json::to_string_pretty(&resource)
    };
    text.expect("a table is plain data") + "\n"
}
