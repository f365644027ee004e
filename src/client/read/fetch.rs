//! Runs a query to its end, and follows page tokens without losing or repeating a row.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use bytes::Bytes;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::mpsc::Sender;

use super::cells::Plan;
use super::{ReadOptions, Source};
use crate::client::ids::check_project;
use crate::client::rest::{Call, Problem, parse};
use crate::client::retry::Failure;
use crate::client::tables::schema_from;
use crate::client::{Client, Error, TableId};
use crate::schema::{Column, Table, Type};

const MAX_JOBS: u32 = 3;
/// The service holds a poll until the job is done or its time is up. This is for one that does not.
const PAUSE_BETWEEN_POLLS: Duration = Duration::from_millis(100);

type Pages = Sender<Result<Option<Vec<u8>>, Error>>;
type Parameters = Vec<(&'static str, String)>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    rows: Option<&'a RawValue>,
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    #[serde(borrow)]
    total_rows: Option<&'a RawValue>,
    page_token: Option<String>,
    job_complete: Option<bool>,
    job_reference: Option<Job>,
    errors: Option<Vec<Problem>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    project_id: Option<String>,
    job_id: String,
    location: Option<String>,
}

/// A response, whose parts share its bytes.
struct Page {
    rows: Bytes,
    schema: Option<Bytes>,
    total: Option<u64>,
    token: Option<String>,
    is_complete: bool,
    job: Option<Job>,
    error: Option<String>,
}

impl Page {
    fn parse(body: Bytes) -> Result<Self, Failure> {
        let envelope: Envelope<'_> = parse(&body)?;
        let share = |part: &RawValue| body.slice_ref(part.get().as_bytes());
        Ok(Self {
            rows: envelope.rows.map_or(Bytes::from_static(b"[]"), share),
            schema: envelope.schema.map(share),
            total: envelope.total_rows.and_then(|total| total.get().trim_matches('"').parse().ok()),
            token: envelope.page_token.filter(|token| !token.is_empty()),
            is_complete: envelope.job_complete != Some(false),
            job: envelope.job_reference,
            error: envelope.errors.into_iter().flatten().next().map(|problem| problem.message),
        })
    }
}

/// Where the pages come from.
struct Pager<'a> {
    client: &'a Client,
    options: &'a ReadOptions,
    /// None for a query that made no job, and so has one page.
    path: Option<Vec<String>>,
    parameters: Parameters,
    wants_picoseconds: bool,
}

pub(super) async fn all(
    client: &Client,
    source: &Source,
    options: &ReadOptions,
    pages: &Pages,
) -> Result<(), Error> {
    let mut pager =
        Pager { client, options, path: None, parameters: Vec::new(), wants_picoseconds: false };
    let (plan, mut page) = match source {
        Source::Table(table) => pager.start_table(table).await?,
        Source::Query { project, sql } => pager.start_query(project, sql).await?,
    };
    let (limit, total) = (options.limit.unwrap_or(u64::MAX), page.total);
    let (mut read, mut tokens, hasher) = (0, HashSet::new(), RandomState::new());
    loop {
        // A token that was seen before leads back to rows that were, so this page may be one of them.
        if page.token.as_ref().is_some_and(|token| !tokens.insert(hasher.hash_one(token))) {
            return Err(Error::service(format!(
                "the service repeats a page token after {read} rows"
            )));
        }
        // Waiting for the caller first keeps one page less in memory.
        let Ok(place) = pages.reserve().await else { return Ok(()) };
        let (text, rows) = plan
            .to_ndjson(&std::mem::take(&mut page.rows), limit - read)
            .map_err(|error| error.context(format_args!("after {read} rows")))?;
        read += rows;
        place.send(Ok(Some(text)));
        match (&page.token, total) {
            _ if read == limit => return Ok(()),
            (Some(token), _) => page = pager.page(Some(token), read).await?,
            (None, Some(total)) if read < total => {
                return Err(Error::service(format!("the pages end after {read} of {total} rows")));
            }
            (None, _) => return Ok(()),
        }
    }
}

fn has_picoseconds(columns: &[Column]) -> bool {
    columns
        .iter()
        .any(|column| column.kind == Type::PicoTimestamp || has_picoseconds(column.kind.columns()))
}

impl Pager<'_> {
    /// Never 0, for which the service repeats an empty page for ever.
    fn page_size(&self, read: u64) -> Option<u64> {
        let sizes = [
            self.options.page_size.map(|size| size.get().into()),
            self.options.limit.map(|limit| limit - read),
        ];
        sizes.into_iter().flatten().min().map(|size: u64| size.clamp(1, i32::MAX as u64))
    }

    /// Fetches a page, and waits for its job if that is not done.
    async fn page(&self, token: Option<&str>, read: u64) -> Result<Page, Error> {
        let path = self.path.as_ref().ok_or_else(|| {
            Error::service("the query has more to give, and no job to ask for it")
        })?;
        let mut parameters = self.parameters.clone();
        // Left to itself, the service sends a float, which can lose microseconds.
        parameters.push(match self.wants_picoseconds {
            true => ("formatOptions.timestampOutputFormat", "ISO8601_STRING".to_owned()),
            false => ("formatOptions.useInt64Timestamp", "true".to_owned()),
        });
        parameters.extend(self.page_size(read).map(|size| ("maxResults", size.to_string())));
        parameters.extend(token.map(|token| ("pageToken", token.to_owned())));
        let call: Call<'_> = self
            .client
            .rest(Method::GET, &path.iter().map(String::as_str).collect::<Vec<_>>())?
            .with(|call| call.query(&parameters));
        loop {
            let page = call.send(Page::parse).await?;
            if page.is_complete {
                return Ok(page);
            }
            tokio::time::sleep(PAUSE_BETWEEN_POLLS).await;
        }
    }

    async fn start_table(&mut self, id: &TableId) -> Result<(Plan, Page), Error> {
        let live = self.client.live(id).await?;
        if let Some(kind) = live.other_kind.filter(|kind| kind != "SNAPSHOT") {
            return Err(Error::invalid(format!(
                "{id} is a {kind}, which only a query can read: --query 'SELECT * FROM ...'"
            )));
        }
        let mut plan = Plan::new(&live.table, self.options)?;
        if !self.options.columns.is_empty() {
            // In the table's own order, so that it does not matter which order the cells follow.
            self.parameters.push(("selectedFields", plan.keep_only_wanted().join(",")));
        }
        let TableId { dataset, table } = id;
        self.path = Some(
            [&dataset.project, "datasets", &dataset.dataset, "tables", table, "data"]
                .map(str::to_owned)
                .into(),
        );
        self.wants_picoseconds = has_picoseconds(live.table.columns());
        Ok((plan, self.page(None, 0).await?))
    }

    async fn start_query(&mut self, project: &str, sql: &str) -> Result<(Plan, Page), Error> {
        check_project(project)?;
        let mut page = self.run(project, sql).await;
        for attempt in 1..MAX_JOBS {
            if page.as_ref().is_err_and(|error| error.needs_new_job) {
                tokio::time::sleep(self.client.0.config.first_retry_delay * 10 * attempt).await;
                page = self.run(project, sql).await;
            }
        }
        let mut page = page?;
        let table = match (&page.schema, &page.error) {
            (Some(schema), _) => schema_from("the query's result", schema)?,
            // Beside a result, errors are only warnings.
            (None, Some(message)) => return Err(Error::invalid(message)),
            (None, None) => Table::parse("", "[]").map_err(Error::service)?,
        };
        if has_picoseconds(table.columns()) {
            self.wants_picoseconds = true;
            page = self.page(None, 0).await?;
        }
        Ok((Plan::new(&table, self.options)?, page))
    }

    /// Runs one job, and gives its first page.
    async fn run(&mut self, project: &str, sql: &str) -> Result<Page, Error> {
        let mut body = json!({
            "query": sql,
            "useLegacySql": false,
            "formatOptions": {"useInt64Timestamp": true},
            // With it, sending the request again does not run the statement again.
            "requestId": format!("{:032x}", fastrand::u128(..)),
            "maxResults": self.page_size(0),
            "maximumBytesBilled": self.options.max_bytes_billed.map(|bytes| bytes.to_string()),
            "location": self.options.location,
        });
        body.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        let page = self
            .client
            .rest(Method::POST, &[project, "queries"])?
            .with(|call| call.json(&body))
            .send(Page::parse)
            .await?;
        if let Some(Job { project_id, job_id, location }) = page.job.clone() {
            self.path =
                Some(vec![project_id.unwrap_or(project.to_owned()), "queries".to_owned(), job_id]);
            self.parameters = location
                .or(self.options.location.clone())
                .map(|own| ("location", own))
                .into_iter()
                .collect();
        }
        if page.is_complete { Ok(page) } else { self.page(None, 0).await }
    }
}
