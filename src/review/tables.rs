//! Pairs the tables of two sides, and compares what is not a column.

use std::collections::{BTreeMap, HashMap};

use super::change::Versions;
use super::rules::*;
use super::{Change, Subject, columns};
use crate::schema::Properties;

type InWords = fn(&Properties) -> String;

pub(super) fn compare<'a>(old: &[Subject<'a>], new: &[Subject<'a>]) -> Vec<Change<'a>> {
    let mut by_name: HashMap<_, _> =
        old.iter().enumerate().map(|(index, own)| (own.name, index)).collect();
    let mut partners: Vec<_> = new.iter().map(|own| by_name.remove(own.name)).collect();
    let mut is_paired = vec![false; old.len()];
    partners.iter().flatten().for_each(|&index| is_paired[index] = true);
    let mut by_id: HashMap<_, _> = (0..old.len())
        .filter(|&index| !is_paired[index])
        .map(|index| (old[index].id, index))
        .collect();
    for (partner, own) in partners.iter_mut().zip(new).filter(|(partner, _)| partner.is_none()) {
        *partner = by_id.remove(own.id).inspect(|&index| is_paired[index] = true);
    }

    let mut changes = Vec::new();
    for (partner, &new) in partners.into_iter().zip(new) {
        match partner {
            Some(index) => compare_pair(old[index], new, &mut changes),
            None => changes.push(Change::of_table(
                Versions { old: None, new: Some(new) },
                &TABLE_ADDED,
                "added".into(),
            )),
        }
    }
    for (&old, _) in old.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
        changes.push(Change::of_table(
            Versions { old: Some(old), new: None },
            &TABLE_REMOVED,
            "removed".into(),
        ));
    }
    changes
}

fn compare_pair<'a>(old: Subject<'a>, new: Subject<'a>, changes: &mut Vec<Change<'a>>) {
    let mut note = |rule, was: String, is: String| {
        if !was.eq_ignore_ascii_case(&is)
            || was != is && [&TABLE_MOVED, &TABLE_ID_CHANGED].contains(&rule)
        {
            let [was, is] =
                [was, is].map(|text| if text.is_empty() { "none".to_owned() } else { text });
            changes.push(Change::of_table(
                Versions::both(old, new),
                rule,
                format!("{was} to {is}"),
            ));
        }
    };
    note(&TABLE_MOVED, old.name.into(), new.name.into());
    note(&TABLE_ID_CHANGED, old.id.into(), new.id.into());

    // A file that only lists columns says nothing about the table's settings.
    let (was, is) = (old.table.properties(), new.table.properties());
    let settings: [(_, InWords); 4] = [
        (&PARTITIONING_CHANGED, Properties::partitioning_in_words),
        (&PARTITION_OPTIONS_CHANGED, partition_options),
        (&CLUSTERING_CHANGED, |own| own.cluster_columns().join(", ")),
        (&KEYS_CHANGED, keys),
    ];
    for (rule, describe) in settings {
        if is.is_resource || !describe(is).is_empty() {
            note(rule, describe(was), describe(is));
        }
    }
    if was.description != is.description && (is.is_resource || is.description.is_some()) {
        changes.push(Change::of_table(
            Versions::both(old, new),
            &TABLE_DESCRIPTION_CHANGED,
            "description".into(),
        ));
    }
    columns::compare(old, new, changes);
}

fn partition_options(properties: &Properties) -> String {
    let options = properties.time_partitioning.iter().flat_map(|by| &by.other_keys);
    // The service has this one both here and on the table.
    let options: BTreeMap<_, _> =
        options.chain(properties.other_keys.get_key_value(Properties::FILTER_KEY)).collect();
    let set = options.into_iter().filter(|(_, value)| !value.is_null() && **value != false);
    set.map(|(key, value)| format!("{key} {}", value.to_string().trim_matches('"')))
        .collect::<Vec<_>>()
        .join(", ")
}

fn keys(properties: &Properties) -> String {
    let primary = Some(properties.primary_key()).filter(|key| !key.is_empty());
    let primary = primary.map(|key| format!("primary key ({})", key.join(", ")));
    let foreign = properties.foreign_keys().iter().map(|key| {
        let (own, other): (Vec<_>, Vec<_>) = key
            .column_references
            .iter()
            .map(|pair| (&*pair.referencing_column, &*pair.referenced_column))
            .unzip();
        format!(
            "foreign key ({}) on {} ({})",
            own.join(", "),
            key.referenced_table.table_id,
            other.join(", ")
        )
    });
    primary.into_iter().chain(foreign).collect::<Vec<_>>().join(", ")
}
