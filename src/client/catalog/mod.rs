//! Datasets and tables, through the REST API.

mod apply;
mod deploy;
mod patch;
mod pull;
mod service_schema;

use std::collections::HashSet;

pub use apply::{ApplyPlan, Target};
pub use deploy::{Action, ApplyOptions, Hold};
use futures_util::{StreamExt, TryStreamExt, stream};
pub use pull::Pulled;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
pub(super) use service_schema::{from_rest_api, from_storage_api};

use super::transport::rest::{Call, parse};
use super::{Client, DatasetId, Error, ErrorKind, TableId};
use crate::schema::{Table, TableReference};

/// Tables fetched at once.
const CONCURRENCY: usize = 32;

/// A table as the service has it.
#[derive(Debug)]
pub(super) struct LiveTable {
    pub id: TableId,
    pub table: Table,
    pub etag: Option<String>,
    /// Such as `VIEW`, for anything but an ordinary table.
    pub other_kind: Option<String>,
    /// Known only if the table was fetched in full.
    pub has_streaming_buffer: bool,
}

fn other_kind(kind: Option<String>) -> Option<String> {
    kind.filter(|kind| kind != "TABLE")
}

pub(super) fn if_found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl Client {
    /// A live table's schema and settings.
    ///
    /// Without a REST endpoint it comes from the Write API, which knows only the columns.
    ///
    /// # Errors
    /// The table does not exist, or cannot be fetched.
    pub async fn table(&self, id: &TableId) -> Result<Table, Error> {
        if self.has_rest() {
            Ok(self.live_table(id).await?.table)
        } else {
            self.stream_schema(id).await
        }
    }

    /// The ordinary tables of a dataset whose id `is_wanted`, sorted by id.
    ///
    /// # Errors
    /// The dataset does not exist, or cannot be fetched.
    pub async fn tables(
        &self,
        dataset: &DatasetId,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(TableId, Table)>, Error> {
        let ids = self
            .list(dataset)
            .await?
            .into_iter()
            .filter(|(id, other)| other.is_none() && is_wanted(id.id()))
            .map(|(id, _)| id);
        let live = self.live_where_found(ids.collect()).await?.into_iter().flatten();
        Ok(live
            .filter(|live| live.other_kind.is_none())
            .map(|live| (live.id, live.table))
            .collect())
    }

    pub(super) fn in_dataset(
        &self,
        method: Method,
        dataset: &DatasetId,
        rest: &[&str],
    ) -> Result<Call<'_>, Error> {
        self.rest_call(method, &[&[&dataset.project, "datasets", &dataset.dataset], rest].concat())
    }

    /// Fetches a table without its statistics, which is cheaper.
    pub(super) async fn live_table(&self, id: &TableId) -> Result<LiveTable, Error> {
        self.get_table(id, &[("view", "BASIC")]).await
    }

    /// The same with its statistics, which alone show a streaming buffer.
    pub(super) async fn live_table_in_full(&self, id: &TableId) -> Result<LiveTable, Error> {
        self.get_table(id, &[]).await
    }

    async fn get_table(&self, id: &TableId, query: &[(&str, &str)]) -> Result<LiveTable, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope {
            etag: Option<String>,
            r#type: Option<String>,
            streaming_buffer: Option<IgnoredAny>,
        }
        let call = self.in_dataset(Method::GET, &id.dataset, &["tables", &id.table])?;
        let call = call.with(|request| request.query(query));
        let (envelope, body) = call.send(|body| Ok((parse::<Envelope>(&body)?, body))).await?;
        Ok(LiveTable {
            id: id.clone(),
            table: from_rest_api(&id.to_string(), &body)?,
            etag: envelope.etag,
            other_kind: other_kind(envelope.r#type),
            has_streaming_buffer: envelope.streaming_buffer.is_some(),
        })
    }

    pub(super) async fn live_where_found(
        &self,
        ids: Vec<TableId>,
    ) -> Result<Vec<Option<LiveTable>>, Error> {
        stream::iter(ids)
            .map(|id| async move { if_found(self.live_table(&id).await) })
            .buffered(CONCURRENCY)
            .try_collect()
            .await
    }

    /// Everything in a dataset, sorted, with its kind unless it is an ordinary table.
    pub(super) async fn list(
        &self,
        dataset: &DatasetId,
    ) -> Result<Vec<(TableId, Option<String>)>, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            kind: Option<IgnoredAny>,
            tables: Option<Vec<Item>>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Item {
            table_reference: TableReference,
            r#type: Option<String>,
        }
        let (mut found, mut token, mut tokens) = (Vec::new(), None, HashSet::new());
        loop {
            let query = [("maxResults", Some("1000".to_owned())), ("pageToken", token)];
            let page: Page = self
                .in_dataset(Method::GET, dataset, &["tables"])?
                .with(|request| request.query(&query))
                .json()
                .await?;
            // Taken for an empty dataset, such a reply would make every table count as new.
            if page.kind.is_none() && page.tables.is_none() {
                return Err(Error::service("the reply is no list of tables"));
            }
            for item in page.tables.into_iter().flatten() {
                found.push((
                    dataset.table(&item.table_reference.table_id)?,
                    other_kind(item.r#type),
                ));
            }
            token = page.next_page_token.filter(|next| !next.is_empty());
            match &token {
                Some(next) if !tokens.insert(next.clone()) => {
                    return Err(Error::service("the list of tables repeats a page"));
                }
                Some(_) => {}
                None => break,
            }
        }
        found.sort_by(|one, other| one.0.table.cmp(&other.0.table));
        found.dedup();
        Ok(found)
    }

    pub(super) async fn has_dataset(&self, dataset: &DatasetId) -> Result<bool, Error> {
        Ok(if_found(self.in_dataset(Method::GET, dataset, &[])?.json::<IgnoredAny>().await)?
            .is_some())
    }

    pub(super) async fn create_dataset(
        &self,
        dataset: &DatasetId,
        location: Option<&str>,
    ) -> Result<(), Error> {
        let mut body = json!({"datasetReference": {"projectId": dataset.project, "datasetId": dataset.dataset}});
        if let Some(location) = location {
            body["location"] = json!(location);
        }
        match self
            .rest_call(Method::POST, &[&dataset.project, "datasets"])?
            .with(|request| request.json(&body))
            .json::<IgnoredAny>()
            .await
        {
            Err(error) if error.kind() != ErrorKind::Conflict => Err(error),
            _ => Ok(()),
        }
    }
}
