//! A query with parameters: its rows, the rows that it changes, or what it would cost.

use std::num::NonZero;
use std::time::Duration;

use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::page::Page;
use super::{Pages, Parameter, ParameterValue, ReadOptions, RowStream, Source};
use crate::client::ids::check_project;
use crate::client::{Client, Error};

/// A GoogleSQL statement that has not been run yet.
///
/// ```no_run
/// # async fn retire(client: bqschema::client::Client, day: bqschema::Date) -> Result<(), bqschema::client::Error> {
/// let query = client
///     .query("my-project", "DELETE FROM lms.students WHERE born_on < @day AND name IN UNNEST(@names)")
///     .param("day", day)
///     .param("names", vec!["O'Brien"]);
/// println!("it would read {} bytes", query.dry_run().await?);
/// println!("it has deleted {} rows", query.execute().await?);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is run until `rows`, `execute` or `dry_run` is called"]
pub struct Query {
    client: Client,
    project: String,
    sql: String,
    options: ReadOptions,
}

impl Client {
    /// A statement that `project` runs, and pays for. Give it values with [`Query::param`].
    pub fn query(&self, project: impl Into<String>, sql: impl Into<String>) -> Query {
        Query {
            client: self.clone(),
            project: project.into(),
            sql: sql.into(),
            options: ReadOptions::default(),
        }
    }
}

impl Query {
    /// Gives `@name` a value, which travels beside the SQL and never becomes part of it.
    pub fn param(mut self, name: impl Into<String>, value: impl ParameterValue) -> Self {
        self.options.parameters.push(Parameter::new(name, &value));
        self
    }

    /// Has it fail, at no cost, if it would bill more bytes.
    pub fn max_bytes_billed(mut self, bytes: NonZero<u64>) -> Self {
        self.options.max_bytes_billed = Some(bytes);
        self
    }

    /// Sets all other options. Their parameters are added to those that it has.
    pub fn with_options(self, mut options: ReadOptions) -> Self {
        options.parameters.splice(..0, self.options.parameters);
        Self { options, ..self }
    }

    /// Starts it, and gives its result as pages of NDJSON.
    pub fn pages(self) -> Pages {
        self.client.read(Source::Query { project: self.project, sql: self.sql }, self.options)
    }

    /// Starts it, and gives its result as rows of type `T`, as [`Pages::rows`] does.
    pub fn rows<T: DeserializeOwned>(self) -> RowStream<T> {
        self.pages().rows()
    }

    /// Runs it to its end, and gives the number of rows that it has inserted, updated or deleted.
    ///
    /// # Errors
    /// The statement is invalid or has failed, or the service cannot be reached.
    pub async fn execute(mut self) -> Result<u64, Error> {
        self.options.limit = Some(0);
        let mut pages = self.pages();
        pages.next_page().await?;
        Ok(pages.affected_rows().unwrap_or(0))
    }

    /// Has BigQuery check it without running it, and gives the bytes that it would process.
    ///
    /// # Errors
    /// The statement is invalid, or the service cannot be reached.
    pub async fn dry_run(&self) -> Result<u64, Error> {
        let request = QueryRequest {
            dry_run: true,
            ..QueryRequest::new(&self.client, &self.sql, &self.options)?
        };
        let reply = request.send(&self.client, &self.project).await?;
        reply
            .bytes_processed
            .ok_or_else(|| Error::service("the reply to the dry run has no count of bytes"))
    }
}

/// The body of jobs.query.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct QueryRequest<'a> {
    pub query: &'a str,
    pub use_legacy_sql: bool,
    pub format_options: serde_json::Value,
    /// With it, sending the request again does not run the statement again.
    pub request_id: String,
    pub timeout_ms: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_results: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum_bytes_billed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameter_mode: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub query_parameters: &'a [Parameter],
}

impl<'a> QueryRequest<'a> {
    pub fn new(client: &Client, sql: &'a str, options: &'a ReadOptions) -> Result<Self, Error> {
        let parameters = &options.parameters[..];
        let parameter_mode =
            match parameters.iter().filter(|parameter| parameter.is_named()).count() {
                _ if parameters.is_empty() => None,
                0 => Some("POSITIONAL"),
                named if named == parameters.len() => Some("NAMED"),
                _ => {
                    return Err(Error::invalid(
                        "either every parameter of a query has a name, or none has",
                    ));
                }
            };
        Ok(Self {
            query: sql,
            use_legacy_sql: false,
            format_options: json!({"useInt64Timestamp": true}),
            request_id: format!("{:032x}", fastrand::u128(..)),
            timeout_ms: poll_milliseconds(client),
            dry_run: false,
            max_results: None,
            maximum_bytes_billed: options.max_bytes_billed.map(|bytes| bytes.to_string()),
            location: options.location.as_deref(),
            parameter_mode,
            query_parameters: parameters,
        })
    }

    pub async fn send(&self, client: &Client, project: &str) -> Result<Page, Error> {
        check_project(project)?;
        let call = client.rest_call(Method::POST, &[project, "queries"])?;
        call.with(|request| request.json(self)).send(Page::parse).await
    }
}

/// How long the service may hold a call while its job runs, which must not pass for silence.
pub(super) fn poll_milliseconds(client: &Client) -> u64 {
    const USUAL: Duration = Duration::from_secs(10);
    USUAL.min(client.config().silence_limit() / 2).as_millis() as u64
}
