//! Points foreign keys at the datasets that their tables have in one environment.

use std::collections::HashMap;

use super::{Entry, Project};
use crate::schema::TableReference;

impl Project {
    /// Without this, a table in dev would get a key to a table in prod, or to none.
    pub(crate) fn resolve_foreign_keys(&mut self, environment: &str) {
        let mut by_id = HashMap::<_, Vec<_>>::new();
        for entry in &self.entries {
            by_id.entry(entry.id()).or_default().push(entry);
        }
        let resolve = |reference: &TableReference| {
            let namesakes = by_id.get(reference.table_id.as_str())?;
            // Where two tables could be meant, one that is in the named dataset here is the one.
            namesakes
                .iter()
                .filter(|target| is_named_by(reference, target))
                .filter_map(|target| in_environment(target, environment))
                .min_by_key(|resolved| resolved.dataset_id != reference.dataset_id)
        };
        let mut changes = Vec::new();
        for (entry_index, entry) in self.entries.iter().enumerate() {
            for (key_index, key) in entry.table().properties().foreign_keys().iter().enumerate() {
                let resolved = resolve(&key.referenced_table);
                changes.extend(resolved.map(|reference| (entry_index, key_index, reference)));
            }
        }
        for (entry_index, key_index, reference) in changes {
            let keys = self.entries[entry_index].table.foreign_keys_mut();
            keys[key_index].referenced_table = reference;
        }
    }
}

/// Whether the reference's dataset is the table's folder, or the table's dataset in any environment.
fn is_named_by(reference: &TableReference, table: &Entry) -> bool {
    let (Some(dataset), Some(config)) = (&reference.dataset_id, table.config()) else {
        return false;
    };
    let is_folder =
        reference.project_id.is_none() && table.name().rsplit('/').nth(1) == Some(dataset);
    let is_deployed_there = |deployed: TableReference| {
        let has_other_project =
            reference.project_id.is_some() && reference.project_id != deployed.project_id;
        deployed.dataset_id == reference.dataset_id && !has_other_project
    };
    let mut deployments = config.file.env.keys().filter_map(|name| in_environment(table, name));
    is_folder || deployments.any(is_deployed_there)
}

fn in_environment(table: &Entry, environment: &str) -> Option<TableReference> {
    let dataset = table.config()?.file.env.get(environment)?.dataset_of(table.name())?;
    let (project_id, dataset_id) = dataset.rsplit_once(['.', ':'])?;
    Some(TableReference {
        project_id: Some(project_id.to_owned()),
        dataset_id: Some(dataset_id.to_owned()),
        table_id: table.id().to_owned(),
    })
}
