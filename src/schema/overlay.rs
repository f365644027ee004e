//! What a schema file asks of a table that already exists.

use super::column::OtherKeys;
use super::{Column, Pairing, Properties, Table, Type};

impl Table {
    /// This table, with the order and spelling of `live` and with whatever only `live` mentions.
    ///
    /// Columns that this table lacks stay missing, and its new ones come last.
    pub(crate) fn overlaid_on(&self, live: &Self) -> Self {
        Self {
            columns: overlay_columns(&self.columns, &live.columns),
            properties: overlay_properties(self.properties.clone(), live.properties.clone()),
            warnings: Default::default(),
            source: self.source.clone(),
        }
    }
}

fn overlay_properties(mut wanted: Properties, live: Properties) -> Properties {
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

fn overlay_columns(wanted: &[Column], live: &[Column]) -> Vec<Column> {
    let mut pairs: Vec<_> = Pairing::new(wanted, live).pairs().collect();
    pairs.sort_by_key(|pair| pair.partner_position.unwrap_or(usize::MAX));
    let overlaid = pairs.into_iter().map(|pair| match pair.partner {
        Some(live) => overlay_column(pair.column.clone(), live),
        None => pair.column.clone(),
    });
    overlaid.collect()
}

fn overlay_column(mut wanted: Column, live: &Column) -> Column {
    add_missing_keys(&mut wanted.other_keys, &live.other_keys);
    Column {
        name: live.name.clone(),
        kind: match wanted.kind {
            Type::Record(fields) => Type::Record(overlay_columns(&fields, live.kind.columns())),
            scalar => scalar,
        },
        description: wanted.description.or_else(|| live.description.clone()),
        default: wanted.default.or_else(|| live.default.clone()),
        rounding: wanted.rounding.or(live.rounding),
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
