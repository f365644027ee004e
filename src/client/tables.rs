//! Datasets and tables, through the REST API.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::rest::{Call, parse};
use super::{Client, DatasetId, Error, ErrorKind, TableId};
use crate::schema::{Severity, Table, TableReference};

/// Tables fetched at once.
const CONCURRENCY: usize = 8;

/// A table as the service has it.
#[derive(Debug)]
pub(super) struct Live {
    pub id: TableId,
    pub table: Table,
    pub etag: Option<String>,
    /// Such as `VIEW`, for anything but an ordinary table.
    pub other_kind: Option<String>,
}

fn other_kind(kind: Option<String>) -> Option<String> {
    kind.filter(|kind| kind != "TABLE")
}

/// A schema that the service has sent, in any of its wrappings.
pub(super) fn schema_from(name: &str, json: &[u8]) -> Result<Table, Error> {
    Table::parse(name, json).map_err(|problems| {
        let first =
            problems.iter().find(|own| own.severity() > Severity::Warning).map(|own| own.message());
        Error::service(format!(
            "the schema of {name} is not understood: {}",
            first.unwrap_or_default()
        ))
    })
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
        if self.0.rest.is_some() {
            Ok(self.live(id).await?.table)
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
        Ok(live.filter(|own| own.other_kind.is_none()).map(|own| (own.id, own.table)).collect())
    }

    pub(super) fn in_dataset(
        &self,
        method: Method,
        dataset: &DatasetId,
        rest: &[&str],
    ) -> Result<Call<'_>, Error> {
        self.rest(method, &[&[&dataset.project, "datasets", &dataset.dataset], rest].concat())
    }

    pub(super) async fn live(&self, id: &TableId) -> Result<Live, Error> {
        #[derive(Deserialize)]
        struct Envelope {
            etag: Option<String>,
            r#type: Option<String>,
        }
        let call = self
            .in_dataset(Method::GET, &id.dataset, &["tables", &id.table])?
            .with(|own| own.query(&[("view", "BASIC")]));
        let (envelope, body) = call.send(|body| Ok((parse::<Envelope>(&body)?, body))).await?;
        let table = schema_from(&id.to_string(), &body)?;
        Ok(Live {
            id: id.clone(),
            table,
            etag: envelope.etag,
            other_kind: other_kind(envelope.r#type),
        })
    }

    pub(super) async fn live_where_found(
        &self,
        ids: Vec<TableId>,
    ) -> Result<Vec<Option<Live>>, Error> {
        stream::iter(ids)
            .map(|id| async move { if_found(self.live(&id).await) })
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
                .with(|own| own.query(&query))
                .json()
                .await?;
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
            .rest(Method::POST, &[&dataset.project, "datasets"])?
            .with(|own| own.json(&body))
            .json::<IgnoredAny>()
            .await
        {
            Err(error) if error.kind() != ErrorKind::Conflict => Err(error),
            _ => Ok(()),
        }
    }
}
