//! One table's page.

use minijinja::Value;

use super::keys::Relation;
use super::{Dictionary, INDEX, markdown};
use crate::codegen::template::{self, list, view};
use crate::schema::{Column, MILLISECONDS_PER_DAY, Properties, TableOption};

/// `relations` are those that lead from the table or to it.
pub(super) fn render(
    dictionary: &Dictionary<'_>,
    table: usize,
    relations: &[&Relation<'_>],
    header: String,
) -> String {
    let (entry, page) = (&dictionary.entries[table], &dictionary.pages[table]);
    let properties = entry.table().properties();
    let mut facts = settings(properties);
    if entry.name().rsplit('/').next() != Some(entry.id()) {
        facts.insert(0, ("Table id", markdown::text(entry.id())));
    }
    for relation in relations {
        let referencing = markdown::text(&relation.referencing_columns().join(", "));
        if relation.from == table {
            let outside = || markdown::text(&relation.target_name());
            let target = relation.to.map_or_else(outside, |to| dictionary.link(page, to));
            let referenced = markdown::text(&relation.referenced_columns().join(", "));
            facts.push(("Foreign key", format!("{referencing} refers to {target} ({referenced})")));
        } else {
            let source = dictionary.link(page, relation.from);
            facts.push(("Referred to by", format!("{source} ({referencing})")));
        }
    }

    let mut columns = Vec::new();
    add_rows(entry.table().columns(), "", &mut columns);
    template::DOCS_PAGE.render(view! {
        header: header,
        name: markdown::text(entry.name()),
        description: list(markdown::paragraphs(properties.description.as_deref().unwrap_or_default())),
        facts: list(facts.into_iter().map(|(label, text)| view! { label: label, text: text })),
        columns: columns,
        index: markdown::relative_url(page, INDEX),
    })
}

/// What a person who queries the table needs to know of it, each with its label.
fn settings(properties: &Properties) -> Vec<(&'static str, String)> {
    let needs_filter = !TableOption::PartitionFilter.in_words(properties).is_empty();
    let partition_expiry = TableOption::PartitionExpiry.in_words(properties).parse::<f64>();
    let in_days = |milliseconds: f64| format!("{} days", milliseconds / MILLISECONDS_PER_DAY);
    let settings = [
        ("Partitioned by", properties.partitioning_in_words()),
        (
            "Partition filter",
            if needs_filter { "every query must have one" } else { "" }.to_owned(),
        ),
        ("Partitions are kept for", partition_expiry.map(in_days).unwrap_or_default()),
        ("Clustered by", properties.cluster_columns().join(", ")),
        ("Primary key", properties.primary_key().join(", ")),
        ("Labels", TableOption::Labels.in_words(properties)),
    ];
    let stated = settings.into_iter().filter(|(_, words)| !words.is_empty());
    stated.map(|(label, words)| (label, markdown::text(&words))).collect()
}

/// The fields of a record follow it, each under the path that a query would use.
fn add_rows(columns: &[Column], parent: &str, rows: &mut Vec<Value>) {
    for column in columns {
        let path = format!("{parent}{}", column.name);
        let is_restricted = column.policy_tags.iter().any(|tags| !tags.is_empty())
            || !column.data_policies().is_empty();
        let notes = [
            column.description.as_deref(),
            column.generated.as_ref().map(|_| "BigQuery computes it."),
            column
                .collation
                .as_ref()
                .filter(|name| !name.is_empty())
                .map(|_| "Comparisons ignore letter case."),
            is_restricted.then_some("Access to it is restricted."),
        ];
        rows.push(view! {
            name: markdown::text(&path),
            type: markdown::text(&column.kind.to_string()),
            mode: column.mode.name(),
            default: markdown::text(column.default.as_deref().unwrap_or_default()),
            description: notes.into_iter().flatten().map(markdown::text).collect::<Vec<_>>().join("<br>"),
        });
        add_rows(column.kind.columns(), &format!("{path}."), rows);
    }
}
