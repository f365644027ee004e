//! What a schema file asks of a table that already exists.

use std::collections::HashMap;

use super::{Column, Properties, Table, Type, fold_case};

impl Table {
    /// This table, with the order and spelling of `live` and with whatever only `live` mentions.
    ///
    /// Columns that this table lacks stay missing, and its new ones come last.
    pub(crate) fn overlaid_on(&self, live: &Self) -> Self {
        let (own, theirs) = (self.properties.clone(), live.properties.clone());
        let is_partitioned = own.time_partitioning.is_some() || own.range_partitioning.is_some();
        let mut time_partitioning =
            if is_partitioned { own.time_partitioning } else { theirs.time_partitioning.clone() };
        if let (Some(own), Some(theirs)) = (&mut time_partitioning, theirs.time_partitioning) {
            own.other_keys =
                theirs.other_keys.into_iter().chain(std::mem::take(&mut own.other_keys)).collect();
        }
        let properties = Properties {
            description: own.description.or(theirs.description),
            time_partitioning,
            range_partitioning: if is_partitioned {
                own.range_partitioning
            } else {
                theirs.range_partitioning
            },
            clustering: own.clustering.or(theirs.clustering),
            table_constraints: own.table_constraints.or(theirs.table_constraints),
            other_keys: theirs.other_keys.into_iter().chain(own.other_keys).collect(),
            ..own
        };
        Self {
            columns: overlay(&self.columns, &live.columns),
            properties,
            warnings: Default::default(),
            source: self.source.clone(),
        }
    }
}

fn overlay(own: &[Column], live: &[Column]) -> Vec<Column> {
    let positions: HashMap<_, _> =
        live.iter().enumerate().map(|(index, column)| (fold_case(&column.name), index)).collect();
    let mut paired: Vec<_> = own
        .iter()
        .map(|column| (positions.get(&fold_case(&column.name)).copied(), column))
        .collect();
    paired.sort_by_key(|(position, _)| position.unwrap_or(usize::MAX));
    let merged = paired.into_iter().map(|(position, own)| match position {
        Some(index) => overlay_column(own.clone(), &live[index]),
        None => own.clone(),
    });
    merged.collect()
}

fn overlay_column(own: Column, live: &Column) -> Column {
    Column {
        name: live.name.clone(),
        kind: match own.kind {
            Type::Record(fields) => Type::Record(overlay(&fields, live.kind.columns())),
            other => other,
        },
        description: own.description.or_else(|| live.description.clone()),
        default: own.default.or_else(|| live.default.clone()),
        rounding: own.rounding.or(live.rounding),
        collation: own.collation.or_else(|| live.collation.clone()),
        policy_tags: own.policy_tags.or_else(|| live.policy_tags.clone()),
        generated: own.generated.or_else(|| live.generated.clone()),
        other_keys: live.other_keys.clone().into_iter().chain(own.other_keys).collect(),
        ..own
    }
}
