//! Compares the settings of two versions of a table.

use super::change::Versions;
use super::rules::*;
use super::{Change, Subject};
use crate::schema::TableOption;

type InWords = fn(Subject<'_>) -> String;

pub(super) fn compare<'a>(old: Subject<'a>, new: Subject<'a>, changes: &mut Vec<Change<'a>>) {
    let tables = Versions::both(old, new);
    let (before, after) = (old.table.properties(), new.table.properties());
    // A file that only lists columns has no place for settings, so it has not left any out.
    let states_settings = after.is_resource;

    let settings: [(_, InWords, bool); 3] = [
        (
            &PARTITIONING_CHANGED,
            |subject| subject.table.properties().partitioning_in_words(),
            after.time_partitioning.is_some() || after.range_partitioning.is_some(),
        ),
        (
            &CLUSTERING_CHANGED,
            |subject| subject.table.properties().cluster_columns().join(", "),
            after.clustering.is_some(),
        ),
        (&KEYS_CHANGED, keys, after.table_constraints.is_some()),
    ];
    for (rule, in_words, is_mentioned) in settings {
        let (old_words, new_words) = (in_words(old), in_words(new));
        if (is_mentioned || states_settings) && !old_words.eq_ignore_ascii_case(&new_words) {
            let change = Change::of_table(tables, rule, from_to(&old_words, &new_words));
            changes.push(change.left_out_if(!is_mentioned));
        }
    }
    let is_described = after.description.is_some();
    if (is_described || states_settings) && before.description != after.description {
        let change = Change::of_table(tables, &TABLE_DESCRIPTION_CHANGED, "description".into());
        changes.push(change.left_out_if(!is_described));
    }

    for option in TableOption::ALL {
        let (old_words, new_words) = (option.in_words(before), option.in_words(after));
        let is_mentioned = option.of(after).is_some();
        if old_words == new_words || !(is_mentioned || states_settings) {
            continue;
        }
        // What is no number cannot be shown to be later, so it counts as earlier.
        let is_later = old_words
            .parse::<i64>()
            .is_ok_and(|old| new_words.parse().is_ok_and(|new: i64| new > old));
        let expires_sooner = is_mentioned && !is_later;
        let rule = match option {
            TableOption::Expiry if expires_sooner => &TABLE_EXPIRY_SET,
            TableOption::PartitionExpiry if expires_sooner => &PARTITION_OPTIONS_CHANGED,
            TableOption::Encryption => &ENCRYPTION_CHANGED,
            _ => &TABLE_OPTION_CHANGED,
        };
        let detail = format!("{} {}", option.key(), from_to(&old_words, &new_words));
        let change = Change { option: Some(option), ..Change::of_table(tables, rule, detail) };
        changes.push(change.left_out_if(!is_mentioned));
    }
}

fn from_to(before: &str, after: &str) -> String {
    let [before, after] =
        [before, after].map(|words| if words.is_empty() { "none" } else { words });
    format!("{before} to {after}")
}

fn keys(subject: Subject<'_>) -> String {
    let primary = Some(subject.table.properties().primary_key()).filter(|key| !key.is_empty());
    let primary = primary.map(|key| format!("primary key ({})", key.join(", ")));
    primary.into_iter().chain(foreign_keys(subject)).collect::<Vec<_>>().join(", ")
}

/// A key's dataset is named only if it is another than the table's, since files leave that out.
pub(super) fn foreign_keys(subject: Subject<'_>) -> Vec<String> {
    let dataset_of_table = subject.dataset.and_then(|dataset| dataset.rsplit('.').next());
    let in_words = subject.table.properties().foreign_keys().iter().map(|key| {
        let pairs = key.column_references.iter();
        let (referencing, referenced): (Vec<_>, Vec<_>) =
            pairs.map(|pair| (&*pair.referencing_column, &*pair.referenced_column)).unzip();
        let target = &key.referenced_table;
        let table = match target.dataset_id.as_deref() {
            Some(dataset) if Some(dataset) != dataset_of_table => {
                format!("{dataset}.{}", target.table_id)
            }
            _ => target.table_id.clone(),
        };
        format!("foreign key ({}) on {table} ({})", referencing.join(", "), referenced.join(", "))
    });
    in_words.collect()
}
