//! Creates and patches one table through the REST API.

use reqwest::Method;
use reqwest::header::IF_MATCH;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::LiveTable;
use super::apply::Wanted;
use super::deploy::Pace;
use crate::client::{Client, Error, ErrorKind};
use crate::review::{Apply, Change, Review, TablePlan};
use crate::schema::resource::{Resource, Schema};
use crate::schema::{Column, Pairing, Properties, Table, TableOption, TableReference};

/// An etag can change with no edit, so a patch that it stops is worked out and sent again.
const MAX_PATCHES: usize = 6;
const CHANGED_MEANWHILE: &str =
    "it was changed by someone else in the meantime; run again to review it anew";

impl Client {
    pub(super) async fn create_table(&self, wanted: &Wanted) -> Result<(), Error> {
        let dataset = &wanted.id.dataset;
        let mut properties = wanted.file.properties().clone();
        properties.other_keys.retain(|key, _| !Properties::is_set_by_service(key));
        if let Some(Value::Object(labels)) =
            properties.other_keys.get_mut(TableOption::Labels.key())
        {
            labels.retain(|_, value| !value.is_null());
        }
        let mut table_reference = TableReference::new(&wanted.id.table);
        let keys = properties.foreign_keys_mut().iter_mut();
        for reference in keys.map(|key| &mut key.referenced_table).chain([&mut table_reference]) {
            reference.project_id.get_or_insert_with(|| dataset.project.clone());
            reference.dataset_id.get_or_insert_with(|| dataset.dataset.clone());
        }
        let schema = Schema { fields: wanted.file.columns() };
        let body = Resource { table_reference: Some(table_reference), properties, schema };
        let call =
            self.in_dataset(Method::POST, dataset, &["tables"])?.with(|call| call.json(&body));
        match call.json::<IgnoredAny>().await {
            // An earlier attempt whose answer was lost, or another run, may have created it.
            Err(conflict) if conflict.kind() == ErrorKind::Conflict => {
                let live = self.live_table(&wanted.id).await?;
                let overlaid = wanted.file.overlaid_on(&live.table);
                match differences(wanted, &live, &overlaid).needs_applying() {
                    true => Err(conflict.context(CHANGED_MEANWHILE)),
                    false => Ok(()),
                }
            }
            created => created.map(drop),
        }
    }

    /// Makes those changes of the plan that a patch can. `known` is the live table, if it is current.
    pub(super) async fn patch_table(
        &self,
        wanted: &Wanted,
        plan: &TablePlan<'_, '_>,
        mut known: Option<&LiveTable>,
        pace: &mut Pace,
    ) -> Result<(), Error> {
        let planned: Vec<_> = plan.steps.iter().flat_map(|step| &step.changes).collect();
        // What is left of a planned change, such as the default of a new column, counts as planned.
        let is_planned = |change: &Change<'_>| {
            planned.iter().any(|reviewed| {
                reviewed.is_of_same_setting(change)
                    && (reviewed.rule == change.rule || !change.rule.needs_approval())
            })
        };
        for _ in 0..MAX_PATCHES {
            let fetched;
            let live = match known.take() {
                Some(live) => live,
                None => {
                    fetched = self.live_table(&wanted.id).await?;
                    &fetched
                }
            };
            let overlaid = wanted.file.overlaid_on(&live.table);
            let review = differences(wanted, live, &overlaid);
            let to_apply = review.changes().iter().filter(|change| change.rule.apply > Apply::None);
            if !to_apply.clone().all(is_planned) {
                return Err(Error::new(ErrorKind::Conflict, CHANGED_MEANWHILE));
            }
            let by_patch: Vec<_> =
                to_apply.filter(|change| change.rule.apply == Apply::Patch).collect();
            if by_patch.is_empty() {
                return Ok(());
            }

            let patch = Patch::new(&by_patch, &live.table, &overlaid);
            let call =
                self.in_dataset(Method::PATCH, &wanted.id.dataset, &["tables", &wanted.id.table])?;
            let call = call.with(|call| {
                live.etag
                    .iter()
                    .fold(call.json(&patch.body), |call, etag| call.header(IF_MATCH, etag))
            });
            match pace.change(self.config().table_change_window, call.json::<IgnoredAny>()).await {
                Ok(_) if patch.is_complete => return Ok(()),
                Err(error) if error.kind() != ErrorKind::Conflict => return Err(error),
                _ => {}
            }
        }
        Err(Error::new(ErrorKind::Conflict, "it keeps changing, so no patch could be made"))
    }
}

fn differences<'a>(wanted: &'a Wanted, live: &'a LiveTable, overlaid: &'a Table) -> Review<'a> {
    let pair =
        (Some(wanted.subject(&live.table, &live.id)), Some(wanted.subject(overlaid, &wanted.id)));
    Review::of_live_pairs([pair].into_iter())
}

/// The body of one call, with only what has changed.
struct Patch {
    body: Map<String, Value>,
    /// BigQuery adds no column that has a default, so its default needs a second patch.
    is_complete: bool,
}

impl Patch {
    fn new(changes: &[&Change<'_>], live: &Table, wanted: &Table) -> Self {
        let mut patch = Self { body: Map::new(), is_complete: true };
        if changes.iter().any(|change| change.column.is_some()) {
            let fields = patch.columns(live, wanted);
            patch.set("schema", json!({"fields": fields}));
        }
        let (before, after) = (live.properties(), wanted.properties());
        if before.description != after.description {
            patch.set("description", json!(after.description));
        }
        if before.cluster_columns().join(",").to_lowercase()
            != after.cluster_columns().join(",").to_lowercase()
        {
            let clustering =
                after.clustering.as_ref().filter(|clustering| !clustering.fields.is_empty());
            patch.set("clustering", json!(clustering));
        }
        for option in changes.iter().filter_map(|change| change.option) {
            match option {
                TableOption::PartitionExpiry => {
                    let mut by_time = after.time_partitioning.clone().unwrap_or_default();
                    // The filter is sent on the table, and the live one's copy of it may be outdated.
                    by_time.other_keys.remove(TableOption::PartitionFilter.key());
                    patch.set("timePartitioning", json!(by_time));
                }
                other => patch.set(other.key(), json!(other.of(after))),
            }
        }
        patch
    }

    fn set(&mut self, key: &str, value: Value) {
        self.body.insert(key.to_owned(), value);
    }

    /// Every live column, since a patch can drop none, and then the new ones.
    fn columns(&mut self, live: &Table, wanted: &Table) -> Vec<Column> {
        let pairing = Pairing::new(live.columns(), wanted.columns());
        let mut columns: Vec<_> =
            pairing.pairs().map(|pair| pair.partner.unwrap_or(pair.column).clone()).collect();
        for added in pairing.only_in_second() {
            let mut column = added.clone();
            self.is_complete &= column.default.take().is_none();
            columns.push(column);
        }
        columns
    }
}
