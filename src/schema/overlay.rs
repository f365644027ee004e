//! What a schema file asks of a table that already exists.

use serde_json::Value;

use super::column::{DATA_POLICY_KEYS, OtherKeys};
use super::{Column, Pairing, Properties, Rename, Table, TableOption, Type};

impl Table {
    /// This table, with the order and spelling of `live` and with whatever only `live` mentions.
    ///
    /// Columns that this table lacks stay missing, and its new ones come last.
    pub(crate) fn overlaid_on(&self, live: &Self) -> Self {
        self.overlaid_with_renames(live, &[])
    }

    /// The same where `live` still has some columns under their old names.
    pub(crate) fn overlaid_with_renames(&self, live: &Self, renames: &[Rename]) -> Self {
        Self {
            columns: overlay_columns(&self.columns, &live.columns, renames),
            properties: overlay_properties(self.properties.clone(), live.properties.clone()),
            warnings: Default::default(),
            source: self.source.clone(),
            name: self.name.clone(),
            path: self.path.clone(),
            start: self.start.clone(),
        }
    }
}

fn overlay_properties(mut wanted: Properties, live: Properties) -> Properties {
    // The filter has two places, and the file's word in either outweighs the live table's in both.
    let filter = TableOption::PartitionFilter;
    if let Some(value) = filter.of(&wanted).cloned() {
        wanted.other_keys.insert(filter.key().to_owned(), value);
    }
    // A label that the file does not name stays. One that it gives as null goes.
    if let Some(Value::Object(labels)) = wanted.other_keys.get_mut(TableOption::Labels.key())
        && let Some(Value::Object(live_labels)) = TableOption::Labels.of(&live)
    {
        for (key, value) in live_labels {
            labels.entry(key).or_insert_with(|| value.clone());
        }
    }
    if let (Some(keys), Some(live_keys)) = (&mut wanted.table_constraints, &live.table_constraints)
    {
        keys.primary_key = keys.primary_key.take().or_else(|| live_keys.primary_key.clone());
        if keys.foreign_keys.is_empty() {
            keys.foreign_keys = live_keys.foreign_keys.clone();
        }
    }
    let is_partitioned = wanted.time_partitioning.is_some() || wanted.range_partitioning.is_some();
    if !is_partitioned {
        wanted.time_partitioning = live.time_partitioning;
        wanted.range_partitioning = live.range_partitioning;
    } else if let Some(by_time) = &mut wanted.time_partitioning
        && let Some(live_by_time) = live.time_partitioning
    {
        add_missing_keys(&mut by_time.other_keys, &live_by_time.other_keys);
    }
    add_missing_keys(&mut wanted.other_keys, &live.other_keys);
    Properties {
        description: wanted.description.or(live.description),
        clustering: wanted.clustering.or(live.clustering),
        table_constraints: wanted.table_constraints.or(live.table_constraints),
        ..wanted
    }
}

fn overlay_columns(wanted: &[Column], live: &[Column], renames: &[Rename]) -> Vec<Column> {
    let mut pairs: Vec<_> = Pairing::with_renames(wanted, live, renames).pairs().collect();
    pairs.sort_by_key(|pair| pair.partner_position.unwrap_or(usize::MAX));
    let overlaid = pairs.into_iter().map(|pair| match pair.partner {
        Some(live) => overlay_column(pair.column.clone(), live),
        None => pair.column.clone(),
    });
    overlaid.collect()
}

fn overlay_column(mut wanted: Column, live: &Column) -> Column {
    // The service returns data policies under both keys, and a file that has either has stated them.
    let mut live_keys = live.other_keys.clone();
    if wanted.states_data_policies() && wanted.data_policies() != live.data_policies() {
        live_keys.retain(|key, _| !DATA_POLICY_KEYS.contains(&key.as_str()));
    }
    add_missing_keys(&mut wanted.other_keys, &live_keys);
    let is_renamed = !wanted.name.eq_ignore_ascii_case(&live.name);
    let keeps_type = wanted.kind.name() == live.kind.name();
    Column {
        name: if is_renamed { wanted.name } else { live.name.clone() },
        kind: match wanted.kind {
            Type::Record(fields) => {
                Type::Record(overlay_columns(&fields, live.kind.columns(), &[]))
            }
            scalar => scalar,
        },
        description: wanted.description.or_else(|| live.description.clone()),
        default: wanted.default.or_else(|| live.default.clone()),
        rounding: wanted.rounding.or(live.rounding.filter(|_| keeps_type)),
        collation: wanted.collation.or_else(|| live.collation.clone()),
        policy_tags: wanted.policy_tags.or_else(|| live.policy_tags.clone()),
        generated: wanted.generated.or_else(|| live.generated.clone()),
        ..wanted
    }
}

fn add_missing_keys(wanted: &mut OtherKeys, live: &OtherKeys) {
    for (key, value) in live {
        wanted.entry(key.clone()).or_insert_with(|| value.clone());
    }
}
