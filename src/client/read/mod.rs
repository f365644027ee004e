//! Reads a table or a query's result, a page at a time.

mod cells;
mod fetch;
mod page;

use std::marker::PhantomData;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::Stream;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::{Client, Error, ErrorKind, TableId};
use crate::ingest::JsonColumns;
use crate::row::json::StringsInJson;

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
}

/// Pages of NDJSON. The next is fetched while the caller works on this one.
#[derive(Debug)]
pub struct Pages {
    /// `None` marks the true end, so that a task which has died cannot pass for it.
    pages: mpsc::Receiver<Result<Option<Vec<u8>>, Error>>,
    task: JoinHandle<()>,
    end: Option<Result<(), Error>>,
    has_streaming_buffer: Arc<AtomicBool>,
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
        let has_streaming_buffer = Arc::<AtomicBool>::default();
        let json_columns = options.json_columns;
        let reader = fetch::Reader {
            client: self.clone(),
            options,
            pages: sender.clone(),
            has_streaming_buffer: has_streaming_buffer.clone(),
        };
        let task = tokio::spawn(async move {
            let end = reader.read_all(&source).await;
            // If the caller has gone, nobody needs to hear of the end.
            let _ = sender.send(end.map(|()| None)).await;
        });
        Pages { pages, task, end: None, has_streaming_buffer, json_columns }
    }
}

impl Pages {
    /// The next page, of whole lines; none only after the last row.
    ///
    /// # Errors
    /// A page cannot be fetched, or the service's pages do not add up to its total.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        if self.end.is_none() {
            match self
                .pages
                .recv()
                .await
                .unwrap_or_else(|| Err(Error::local("the task that fetches pages has died")))
            {
                Ok(Some(page)) => return Ok(Some(page)),
                end => self.end = Some(end.map(drop)),
            }
        }
        self.end.clone().transpose().map(|_| None)
    }

    /// Whether the table had rows in a streaming buffer, which only a query is sure to include.
    ///
    /// It is known once the first page has come.
    pub fn has_streaming_buffer(&self) -> bool {
        self.has_streaming_buffer.load(Ordering::Relaxed)
    }

    /// The rows as `T`: a `serde_json::Value`, or a typed row that was generated with serde.
    pub fn rows<T: DeserializeOwned>(self) -> RowStream<T> {
        RowStream { pages: self, page: Vec::new(), position: 0, row: PhantomData }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Rows, one at a time or in batches, with no more than a few pages in memory.
#[derive(Debug)]
pub struct RowStream<T> {
    pages: Pages,
    page: Vec<u8>,
    position: usize,
    row: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> RowStream<T> {
    /// The next row; none only after the last.
    ///
    /// # Errors
    /// As [`Pages::next`], or the row is no `T`.
    pub async fn next(&mut self) -> Result<Option<T>, Error> {
        while self.position == self.page.len() {
            let Some(page) = self.pages.next().await? else { return Ok(None) };
            (self.page, self.position) = (page, 0);
        }
        let rest = &self.page[self.position..];
        let line = &rest[..memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)];
        self.position += line.len();
        let strings = match self.pages.json_columns {
            Some(JsonColumns::Text) => StringsInJson::Text,
            Some(JsonColumns::Value) | None => StringsInJson::Values,
        };
        strings
            .apply_to(|| serde_json::from_slice(line))
            .map_err(|error| {
                Error::caused_by(ErrorKind::Invalid, error)
                    .context("a row does not suit its Rust type")
            })
            .map(Some)
    }

    /// The next `size` rows; fewer only at the end, and none after it.
    ///
    /// # Errors
    /// As [`Self::next`].
    pub async fn next_batch(&mut self, size: usize) -> Result<Option<Vec<T>>, Error> {
        let mut batch = Vec::new();
        while batch.len() < size.max(1)
            && let Some(row) = self.next().await?
        {
            batch.push(row);
        }
        Ok(Some(batch).filter(|rows| !rows.is_empty()))
    }

    /// The same as a `Stream`.
    pub fn into_stream(self) -> impl Stream<Item = Result<T, Error>> {
        futures_util::stream::try_unfold(self, |mut rows| async {
            Ok(rows.next().await?.map(|row| (row, rows)))
        })
    }
}
