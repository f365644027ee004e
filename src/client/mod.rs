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

mod apply;
mod error;
mod ids;
mod load;
mod pull;
mod read;
mod rest;
mod retry;
mod storage;
mod tables;
mod write;

use std::sync::Arc;
use std::time::Duration;

pub use apply::{Action, ApplyPlan};
pub use error::{Error, ErrorKind};
pub use google_cloud_auth::credentials::Credentials;
use google_cloud_auth::credentials::{self, CacheableResource};
pub use ids::{DatasetId, StreamName, TableId};
pub use load::{Load, LoadEvents, LoadReport};
pub use pull::Pulled;
pub use read::{Pages, ReadOptions, RowStream, Source};
use reqwest::Url;
use reqwest::header::HeaderMap;
pub use write::{
    BufferedStream, CommittedStream, DefaultStream, Encode, Finalized, PendingStream, Prost,
    Refusal, Stream, StreamKind, Summary, Typed, Writer, WriterOptions,
};

const GOOGLE_GRPC: &str = "https://bigquerystorage.googleapis.com";
const GOOGLE_REST: &str = "https://bigquery.googleapis.com";
const SCOPE: &str = "https://www.googleapis.com/auth/bigquery";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const TOKEN_TIMEOUT: Duration = Duration::from_secs(30);
const USER_AGENT: &str = concat!("bqschema/", env!("CARGO_PKG_VERSION"));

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
    rest: Option<rest::Rest>,
    storage: Option<storage::Storage>,
}

impl Client {
    /// # Errors
    /// An endpoint is no URL, or there are no credentials.
    pub fn new(mut config: Config) -> Result<Self, Error> {
        let parse = |text: &String| {
            let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or_else(|| {
                Error::local(format!("the endpoint `{text}` must start with http:// or https://"))
            })
        };
        let [grpc, rest] = [&config.grpc_endpoint, &config.rest_endpoint]
            .map(|text| text.as_ref().map(parse).transpose());
        let (mut grpc, mut rest) = (grpc?, rest?);
        if grpc.iter().chain(&rest).any(|url| url.scheme() == "http") {
            config.credentials = None;
        } else {
            (grpc, rest) =
                (grpc.or(Url::parse(GOOGLE_GRPC).ok()), rest.or(Url::parse(GOOGLE_REST).ok()));
            let default = || {
                credentials::Builder::default()
                    .with_scopes([SCOPE])
                    .build()
                    .map_err(Error::credentials)
            };
            config.credentials = Some(config.credentials.map_or_else(default, Ok)?);
        }
        let rest = rest.map(|url| rest::Rest::new(url, &config)).transpose()?;
        let storage = grpc.as_ref().map(storage::Storage::new).transpose()?;
        Ok(Self(Arc::new(Inner { config, rest, storage })))
    }

    /// The library caches the token and renews it in time, so this is asked for on every call.
    async fn authorization(&self) -> Result<HeaderMap, retry::Failure> {
        let Some(credentials) = &self.0.config.credentials else { return Ok(HeaderMap::new()) };
        let passing = |error| retry::Failure::new(retry::Retry::NoToken, error);
        let fetched =
            tokio::time::timeout(TOKEN_TIMEOUT, credentials.headers(Default::default())).await;
        match fetched.map_err(|_| passing(Error::credentials("no token came in time")))? {
            Ok(CacheableResource::New { data, .. }) => Ok(data),
            Ok(CacheableResource::NotModified) => {
                Err(Error::credentials("they gave no token").into())
            }
            Err(error) if error.is_transient() => Err(passing(Error::credentials(error))),
            Err(error) => Err(Error::credentials(error).into()),
        }
    }
}

fn missing_endpoint(which: &str) -> Error {
    Error::local(format!(
        "this needs --{which}-endpoint too: beside an http:// endpoint, Google's own is never used"
    ))
}
