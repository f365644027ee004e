//! Runs a query to its end, and follows page tokens without losing or repeating a row.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use reqwest::Method;
use tokio::sync::mpsc::Sender;

use super::page::{Job, Page};
use super::query::{QueryRequest, poll_milliseconds};
use super::selection::Selection;
use super::{Facts, PageOfRows, ReadOptions, Source};
use crate::client::catalog::from_rest_api;
use crate::client::{Client, Error, ErrorKind, TableId};
use crate::diagnostic::Remedy;
use crate::schema::sql::is_one_statement;
use crate::schema::{Column, Type};

const MAX_JOBS: u32 = 3;
/// The service holds a poll until the job is done or its time is up. This is for one that does not.
const PAUSE_BETWEEN_POLLS: Duration = Duration::from_millis(100);

/// The task that fetches pages, and passes them on.
pub(super) struct Reader {
    pub client: Client,
    pub options: ReadOptions,
    pub pages: Sender<Result<Option<PageOfRows>, Error>>,
}

/// Where the pages of one table or one job are asked for.
#[derive(Default)]
struct PageAddress {
    /// None for a query that made no job, and so has one page.
    path: Option<Vec<String>>,
    parameters: Vec<(&'static str, String)>,
    wants_picoseconds: bool,
}

impl Reader {
    pub async fn read_all(&self, source: &Source) -> Result<(), Error> {
        match source {
            Source::Table(table) => self.read_table(table).await,
            Source::Query { project, sql } => self.read_query(project, sql).await,
        }
    }

    async fn read_table(&self, id: &TableId) -> Result<(), Error> {
        let live = self.client.live_table_in_full(id).await?;
        if let Some(kind) = live.other_kind.filter(|kind| kind != "SNAPSHOT") {
            let error = Error::invalid(format!("{id} is a {kind}, which only a query can read"));
            return Err(error.with_remedy(Remedy::ReadByQuery));
        }
        let facts = Facts { has_streaming_buffer: live.has_streaming_buffer, affected_rows: None };

        let mut selection = Selection::new(live.table.columns(), &self.options.columns)?;
        let (dataset, table) = (&id.dataset, &id.decorated_id());
        let path = [&dataset.project, "datasets", &dataset.dataset, "tables", table, "data"];
        let mut address = PageAddress {
            path: Some(path.map(str::to_owned).into()),
            parameters: Vec::new(),
            wants_picoseconds: has_picoseconds(live.table.columns()),
        };
        if !self.options.columns.is_empty() {
            // In the table's own order, so that it does not matter which order the cells follow.
            address.parameters.push(("selectedFields", selection.keep_only_wanted().join(",")));
        }
        let first_page = self.fetch_page(&address, None, 0).await?;
        // A table can grow while it is read, and its total leaves out the streaming buffer.
        self.pass_on_pages(&address, first_page, selection, facts, None).await
    }

    async fn read_query(&self, project: &str, sql: &str) -> Result<(), Error> {
        // A failed statement has no effect, but those before it in a script have had theirs.
        let max_jobs = if is_one_statement(sql) { MAX_JOBS } else { 1 };
        let mut jobs_run = 1;
        let (mut address, mut first_page) = loop {
            match self.run_job(project, sql).await {
                Err(error) if error.kind() == ErrorKind::JobFailed && jobs_run < max_jobs => {
                    tokio::time::sleep(self.client.config().first_retry_delay * 10 * jobs_run)
                        .await;
                    jobs_run += 1;
                }
                result => break result?,
            }
        };
        let table = match (&first_page.schema, &first_page.first_error) {
            // Beside a result, errors are only warnings.
            (Some(schema), _) => from_rest_api("the query's result", schema)?,
            (None, Some(message)) => return Err(Error::invalid(message)),
            (None, None) => from_rest_api("the statement's result", b"[]")?,
        };
        if has_picoseconds(table.columns()) {
            address.wants_picoseconds = true;
            first_page = self.fetch_page(&address, None, 0).await?;
        }
        let selection = Selection::new(table.columns(), &self.options.columns)?;
        let facts = Facts { has_streaming_buffer: false, affected_rows: first_page.affected_rows };
        let exact_total = first_page.total_rows;
        self.pass_on_pages(&address, first_page, selection, facts, exact_total).await
    }

    /// Passes on `page` and all that follow it. More than `max_rows` is an error.
    async fn pass_on_pages(
        &self,
        address: &PageAddress,
        mut page: Page,
        selection: Selection,
        facts: Facts,
        max_rows: Option<u64>,
    ) -> Result<(), Error> {
        let limit = self.options.limit.unwrap_or(u64::MAX);
        let min_rows = page.total_rows.unwrap_or(0);
        let selection = Arc::new(selection);
        let mut rows_read = 0;
        // Tokens can be long, so only their hashes are kept.
        let (mut seen_tokens, hasher) = (HashSet::new(), RandomState::new());
        loop {
            // A token that was seen before leads back to rows that were, so this page may be one of them.
            let is_repeated = |token| !seen_tokens.insert(hasher.hash_one(token));
            if page.next_token.as_ref().is_some_and(is_repeated) {
                let message = format!("the service repeats a page token after {rows_read} rows");
                return Err(Error::service(message));
            }
            // Waiting for the caller first keeps one page less in memory.
            let Ok(slot) = self.pages.reserve().await else { return Ok(()) };
            let mut rows = std::mem::take(&mut page.rows);
            rows.truncate(limit - rows_read);
            let rows_before = rows_read;
            rows_read += rows.len() as u64;
            if let Some(total) = max_rows.filter(|&total| rows_read > total) {
                return Err(Error::service(format!(
                    "the pages have more than the result's {total} rows"
                )));
            }
            slot.send(Ok(Some(PageOfRows {
                rows,
                rows_before,
                selection: selection.clone(),
                facts,
            })));

            match &page.next_token {
                _ if rows_read == limit => return Ok(()),
                Some(token) => page = self.fetch_page(address, Some(token), rows_read).await?,
                None if rows_read < min_rows => {
                    let message = format!("the pages end after {rows_read} of {min_rows} rows");
                    return Err(Error::service(message));
                }
                None => return Ok(()),
            }
        }
    }

    /// Never 0, for which the service repeats an empty page for ever.
    fn page_size(&self, rows_read: u64) -> Option<u64> {
        let chosen_size = self.options.page_size.map(|size| u64::from(size.get()));
        let rows_left = self.options.limit.map(|limit| limit - rows_read);
        let size = chosen_size.into_iter().chain(rows_left).min()?;
        Some(size.clamp(1, i32::MAX as u64))
    }

    /// Fetches a page, and waits for its job if that is not done.
    async fn fetch_page(
        &self,
        address: &PageAddress,
        token: Option<&str>,
        rows_read: u64,
    ) -> Result<Page, Error> {
        let no_job = || Error::service("the query has more to give, and no job to ask for it");
        let path: Vec<_> =
            address.path.as_ref().ok_or_else(no_job)?.iter().map(String::as_str).collect();
        let mut parameters = address.parameters.clone();
        // Left to itself, the service sends a float, which can lose microseconds.
        parameters.push(match address.wants_picoseconds {
            true => ("formatOptions.timestampOutputFormat", "ISO8601_STRING".to_owned()),
            false => ("formatOptions.useInt64Timestamp", "true".to_owned()),
        });
        parameters.push(("prettyPrint", "false".to_owned()));
        parameters.extend(self.page_size(rows_read).map(|size| ("maxResults", size.to_string())));
        parameters.extend(token.map(|token| ("pageToken", token.to_owned())));
        let call =
            self.client.rest_call(Method::GET, &path)?.with(|request| request.query(&parameters));
        loop {
            let page = call.send(Page::parse).await?;
            if page.is_complete {
                return Ok(page);
            }
            tokio::time::sleep(PAUSE_BETWEEN_POLLS).await;
        }
    }

    /// Runs one job to its end, and gives its first page.
    async fn run_job(&self, project: &str, sql: &str) -> Result<(PageAddress, Page), Error> {
        let request = QueryRequest {
            max_results: self.page_size(0),
            ..QueryRequest::new(&self.client, sql, &self.options)?
        };
        let mut page = request.send(&self.client, project).await?;

        let mut address = PageAddress::default();
        if let Some(Job { project_id, job_id, location }) = page.job.clone() {
            let project = project_id.unwrap_or_else(|| project.to_owned());
            address.path = Some(vec![project, "queries".to_owned(), job_id]);
            let location = location.or_else(|| self.options.location.clone());
            address.parameters.push(("timeoutMs", poll_milliseconds(&self.client).to_string()));
            address.parameters.extend(location.map(|location| ("location", location)));
        }
        if !page.is_complete {
            page = self.fetch_page(&address, None, 0).await?;
        }
        Ok((address, page))
    }
}

fn has_picoseconds(columns: &[Column]) -> bool {
    let has_them = |column: &Column| {
        column.kind == Type::PicoTimestamp || has_picoseconds(column.kind.columns())
    };
    columns.iter().any(has_them)
}
