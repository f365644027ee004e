//! Live tables: create them, write to them through the Storage Write API, and read them back.
//!
//! Everything here needs a tokio runtime. It is tested against a fake of the service and an
//! emulator, and has not been run against BigQuery itself.
//!
//! ```no_run
//! use bqschema::client::{Client, Error, PendingStream, Typed};
//!
//! async fn load<R: bqschema::Row>(rows: &[R]) -> Result<(), Error> {
//!     let client = Client::new(Default::default())?;
//!     let table = "my-project.lms.students".parse()?;
//!     let mut writer = client.writer(&table, PendingStream, Typed::new()).await?;
//!     for row in rows {
//!         writer.write(row).await?;
//!     }
//!     writer.finish().await?.commit().await
//! }
//! ```

mod catalog;
mod error;
mod ids;
mod load;
mod read;
mod transport;
mod write;

use std::sync::Arc;
use std::time::Duration;

pub use catalog::{Action, ApplyOptions, ApplyPlan, Hold, Pulled, Target};
pub use error::{Error, ErrorKind};
pub use google_cloud_auth::credentials::Credentials;
pub use ids::{DatasetId, StreamName, TableId};
pub use load::{Load, LoadEvents, LoadReport, RejectsMark};
pub use read::{Pages, ReadOptions, RowStream, Source};
use reqwest::Url;
use transport::grpc::Grpc;
use transport::rest::Rest;
pub use write::{
    BufferedStream, CommittedStream, DefaultStream, Finalized, PendingStream, Prost, Refusal,
    Stream, StreamKind, Summary, Typed, Writer, WriterOptions,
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
    /// How long a silent connection is waited for.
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
