//! The headers that say who is calling.

use std::time::Duration;

use google_cloud_auth::credentials::{self, CacheableResource, Credentials};
use reqwest::header::HeaderMap;

use super::retry::{Failure, Retry};
use crate::client::{Client, Error, ErrorKind};

const TOKEN_TIMEOUT: Duration = Duration::from_secs(30);

/// The application default credentials.
///
/// They keep the library's default scope, `cloud-platform`, which both APIs take. A user's token
/// from `gcloud auth application-default login` holds no BigQuery scope, and cannot ask for one.
pub(in crate::client) fn default_credentials() -> Result<Credentials, Error> {
    credentials::Builder::default().build().map_err(|error| unusable(&error).with_source(error))
}

fn unusable(reason: impl std::fmt::Display) -> Error {
    let help = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";
    Error::new(ErrorKind::Denied, format!("no usable credentials: {reason}; {help}"))
}

impl Client {
    /// The token and the quota project. The library caches the token and renews it in time, so
    /// this is asked for on every call.
    pub(super) async fn authorization(&self) -> Result<HeaderMap, Failure> {
        let Some(credentials) = &self.config().credentials else { return Ok(HeaderMap::new()) };
        let fetch = credentials.headers(Default::default());
        match tokio::time::timeout(TOKEN_TIMEOUT, fetch).await {
            Ok(Ok(CacheableResource::New { data, .. })) => Ok(data),
            Ok(Ok(CacheableResource::NotModified)) => Err(unusable("they gave no token").into()),
            Ok(Err(error)) => {
                let retry = if error.is_transient() { Retry::NoToken } else { Retry::Never };
                Err(Failure::new(retry, unusable(&error).with_source(error)))
            }
            Err(_) => Err(Failure::new(Retry::NoToken, unusable("no token came in time"))),
        }
    }
}
