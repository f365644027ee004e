//! Live tables: create them, write to them through the Storage Write API, and read them back.
//!
//! Everything here needs a tokio runtime. It is tested against a fake of the service and an
//! emulator, and has not been run against BigQuery itself.
//!
//! | To | Use |
//! |---|---|
//! | Write from a service, with a receipt for each row | [`Dataset::sink`] |
//! | The same, exactly once across restarts | [`Dataset::resume_sink`] |
//! | Write from a job that ends, all or nothing | [`Client::writer`] |
//! | Load files | [`Client::load`] |
//! | Read a table, or run a query | [`Dataset::rows`], [`Client::query`] |
//!
//! ```no_run
//! use bqschema::client::{Client, Sink};
//!
//! async fn store<R: bqschema::TableRow + 'static>(row: &R) -> Result<(), Box<dyn std::error::Error>> {
//!     let dataset = Client::new(Default::default())?.dataset("my-project.lms".parse()?);
//!     let sink: Sink<R> = dataset.sink().await?;
//!     let receipt = sink.send(row).await?; // waits only for room
//!     Ok(receipt.await?) // the row is in the table
//! }
//! ```

mod catalog;
mod dataset;
mod error;
mod ids;
mod load;
mod read;
mod transport;
mod write;

use std::sync::Arc;
use std::time::Duration;

pub use catalog::{Action, ApplyOptions, ApplyPlan, Hold, Pulled, Target};
pub use dataset::Dataset;
pub use error::{Error, ErrorKind};
pub use google_cloud_auth::credentials::Credentials;
pub use ids::{DatasetId, StreamName, TableId};
pub use load::{Load, LoadEvents, LoadReport, RejectsMark};
pub use read::{Pages, Parameter, ParameterValue, Query, ReadOptions, RowStream, Source};
use reqwest::Url;
use transport::grpc::Grpc;
use transport::rest::Rest;
pub use transport::retry::Counters;
pub use write::{
    BufferedStream, CommittedStream, DefaultStream, FailedRows, Finalized, PendingStream, Prost,
    Receipt, Refusal, ResumableSink, ResumeToken, RowError, Sink, SinkOptions, SinkReport, Stream,
    StreamKind, Summary, Typed, Writer, WriterOptions,
};

use crate::diagnostic::Remedy;
#[doc(no_inline)]
pub use crate::ingest::Encode;

const GOOGLE_GRPC: &str = "https://bigquerystorage.googleapis.com";
const GOOGLE_REST: &str = "https://bigquery.googleapis.com";

/// Where a [`Client`] connects, as whom, and how long it keeps trying.
///
/// Once either endpoint is `http://`, no credentials are looked up or sent, and the other
/// endpoint never falls back to Google's.
#[derive(Clone, Debug)]
pub struct Config {
    /// In place of `https://bigquerystorage.googleapis.com`.
    pub grpc_endpoint: Option<String>,
    /// In place of `https://bigquery.googleapis.com`.
    pub rest_endpoint: Option<String>,
    /// In place of the application default credentials.
    pub credentials: Option<Credentials>,
    /// The wait before the first retry. Each further one doubles it, with jitter.
    pub first_retry_delay: Duration,
    /// How long to retry without any progress.
    pub retry_for: Duration,
    /// How long to retry, if that is longer, while the Write API refuses a column that the table has.
    pub wait_for_new_column: Duration,
    /// The time in which `apply` makes at most five changes to one table: 10 s unless set.
    pub table_change_window: Duration,
    /// The longest that a silent connection is waited for. Half of `retry_for` is the limit if
    /// that is shorter, which leaves time to try a new connection, but never less than 5 s.
    pub response_timeout: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            grpc_endpoint: None,
            rest_endpoint: None,
            credentials: None,
            first_retry_delay: Duration::from_millis(50),
            retry_for: Duration::from_secs(120),
            wait_for_new_column: Duration::from_secs(600),
            table_change_window: Duration::from_secs(10),
            response_timeout: Duration::from_secs(300),
        }
    }
}

impl Config {
    fn silence_limit(&self) -> Duration {
        const SHORTEST: Duration = Duration::from_secs(5);
        self.response_timeout.min(SHORTEST.max(self.retry_for / 2))
    }
}

/// A way to reach BigQuery. It is cheap to clone, and connects when it is first used.
#[derive(Clone, Debug)]
pub struct Client(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    config: Config,
    rest: Option<Rest>,
    grpc: Option<Grpc>,
}

impl Client {
    /// A client for these endpoints and credentials. It makes no call yet.
    ///
    /// # Errors
    /// An endpoint is no URL, or there are no credentials.
    pub fn new(mut config: Config) -> Result<Self, Error> {
        let mut grpc_url = config.grpc_endpoint.as_deref().map(parse_endpoint).transpose()?;
        let mut rest_url = config.rest_endpoint.as_deref().map(parse_endpoint).transpose()?;
        let is_plain_text = grpc_url.iter().chain(&rest_url).any(|url| url.scheme() == "http");
        if is_plain_text {
            config.credentials = None;
        } else {
            grpc_url.get_or_insert(parse_endpoint(GOOGLE_GRPC)?);
            rest_url.get_or_insert(parse_endpoint(GOOGLE_REST)?);
            if config.credentials.is_none() {
                config.credentials = Some(transport::default_credentials()?);
            }
        }
        let rest = rest_url.map(|url| Rest::new(url, &config)).transpose()?;
        let grpc = grpc_url.as_ref().map(Grpc::new).transpose()?;
        Ok(Self(Arc::new(Inner { config, rest, grpc })))
    }

    /// A dataset, to write to and read from by the types of its rows.
    pub fn dataset(&self, id: DatasetId) -> Dataset {
        Dataset::new(self.clone(), id)
    }

    /// Counts of retries and reconnects, for this client and its clones, to export as metrics.
    pub fn counters(&self) -> Counters {
        let mut counters = Counters::default();
        self.0.rest.iter().for_each(|rest| rest.contact.add_to(&mut counters));
        self.0.grpc.iter().for_each(|grpc| grpc.contact.add_to(&mut counters));
        counters
    }

    fn config(&self) -> &Config {
        &self.0.config
    }

    fn has_rest(&self) -> bool {
        self.0.rest.is_some()
    }

    fn rest(&self) -> Result<&Rest, Error> {
        self.0.rest.as_ref().ok_or_else(|| missing_endpoint("REST", Remedy::SetRestEndpoint))
    }

    fn grpc(&self) -> Result<&Grpc, Error> {
        self.0.grpc.as_ref().ok_or_else(|| missing_endpoint("gRPC", Remedy::SetGrpcEndpoint))
    }
}

fn parse_endpoint(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Error::local(format!("the endpoint `{text}` must start with http:// or https://"))
    })
}

fn missing_endpoint(api: &str, remedy: Remedy) -> Error {
    let reason = "beside an http:// endpoint, Google's own is never used";
    Error::local(format!("this needs a {api} endpoint too: {reason}")).with_remedy(remedy)
}
