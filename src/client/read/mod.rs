//! Reads a table or a query's result, a page at a time.

mod cells;
mod fetch;
mod ndjson;
mod page;
mod parameter;
mod query;
mod selection;
mod typed;

use std::num::NonZero;
use std::sync::Arc;

pub use parameter::{Parameter, ParameterValue};
pub use query::Query;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
pub use typed::RowStream;

use super::{Client, Error, TableId};
use crate::ingest::JsonColumns;

/// What to read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source {
    /// A table's rows, which costs no query.
    Table(TableId),
    /// The result of a query.
    Query {
        /// The project that runs it, and pays.
        project: String,
        /// GoogleSQL.
        sql: String,
    },
}

/// Which rows and columns to read, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The most rows to read.
    pub limit: Option<u64>,
    /// Only these columns, as dotted paths.
    pub columns: Vec<String>,
    /// The most rows to fetch at a time; a page is about 10 MB at most.
    pub page_size: Option<NonZero<u32>>,
    /// Fail, at no cost, a query that would bill more bytes.
    pub max_bytes_billed: Option<NonZero<u64>>,
    /// Where a query runs, if BigQuery cannot tell from its tables.
    pub location: Option<String>,
    /// How `JSON` columns appear. Unless set they are values, and a JSON null is an error, since
    /// it would look like NULL. As text, the two stay apart.
    pub json_columns: Option<JsonColumns>,
    /// The values that a query refers to as `@name`.
    pub parameters: Vec<Parameter>,
}

/// The rows of one page, not yet decoded.
#[derive(Debug)]
struct PageOfRows {
    rows: page::Rows,
    rows_before: u64,
    selection: Arc<selection::Selection>,
    facts: Facts,
}

/// What is known of a table or a query besides its rows.
#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    has_streaming_buffer: bool,
    affected_rows: Option<u64>,
}

/// Pages of NDJSON. The next is fetched while the caller works on this one.
#[derive(Debug)]
pub struct Pages {
    /// `None` marks the true end, so that a task which has died cannot pass for it.
    pages: mpsc::Receiver<Result<Option<PageOfRows>, Error>>,
    task: JoinHandle<()>,
    end: Option<Result<(), Error>>,
    facts: Facts,
    json_columns: Option<JsonColumns>,
}

impl Client {
    /// Starts to read. Rows come as JSON that [`Client::load`] takes back, with every type exact.
    ///
    /// ```no_run
    /// # async fn count(client: bqschema::client::Client) -> Result<(), bqschema::client::Error> {
    /// use bqschema::client::Source;
    ///
    /// let source = Source::Table("my-project.lms.students".parse()?);
    /// let mut rows = client.read(source, Default::default()).rows::<serde_json::Value>();
    /// while let Some(row) = rows.next().await? {
    ///     println!("{}", row["name"]);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn read(&self, source: Source, options: ReadOptions) -> Pages {
        let (sender, pages) = mpsc::channel(1);
        let json_columns = options.json_columns;
        let reader = fetch::Reader { client: self.clone(), options, pages: sender.clone() };
        let task = tokio::spawn(async move {
            let end = reader.read_all(&source).await;
            // If the caller has gone, nobody needs to hear of the end.
            let _ = sender.send(end.map(|()| None)).await;
        });
        Pages { pages, task, end: None, facts: Facts::default(), json_columns }
    }
}

impl Pages {
    /// The next page, of whole lines; none only after the last row.
    ///
    /// # Errors
    /// A page cannot be fetched, or the service's pages do not add up to its total.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let Some(page) = self.next_page().await? else { return Ok(None) };
        let out = Vec::with_capacity(page.rows.byte_len());
        let mut printer = ndjson::Printer { out, json_columns: self.json_columns };
        for index in 0..page.rows.len() {
            if let Err(fault) = cells::walk(page.rows.get(index), &page.selection, &mut printer) {
                let error = fault.into_error(page.rows_before + index as u64 + 1);
                self.end = Some(Err(error.clone()));
                return Err(error);
            }
            printer.out.push(b'\n');
        }
        Ok(Some(printer.out))
    }

    async fn next_page(&mut self) -> Result<Option<PageOfRows>, Error> {
        if self.end.is_none() {
            match self
                .pages
                .recv()
                .await
                .unwrap_or_else(|| Err(Error::local("the task that fetches pages has died")))
            {
                Ok(Some(page)) => {
                    self.facts = page.facts;
                    return Ok(Some(page));
                }
                end => self.end = Some(end.map(drop)),
            }
        }
        self.end.clone().transpose().map(|_| None)
    }

    /// Whether the table had rows in a streaming buffer, which only a query is sure to include.
    ///
    /// It is known once the first page has come.
    pub fn has_streaming_buffer(&self) -> bool {
        self.facts.has_streaming_buffer
    }

    /// How many rows an INSERT, UPDATE, DELETE or MERGE has changed. It too comes with the first page.
    pub fn affected_rows(&self) -> Option<u64> {
        self.facts.affected_rows
    }

    /// The rows as `T`: a typed row that was generated with serde, or any other type that serde can build.
    ///
    /// A generated row passes over columns that it does not have, so adding one breaks no reader.
    pub fn rows<T: DeserializeOwned>(self) -> RowStream<T> {
        RowStream::new(self)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.task.abort();
    }
}
