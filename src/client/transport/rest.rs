//! Calls to the REST API, retried where that is safe.

use bytes::Bytes;
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::retry::{Contact, Failure, Retry, retrying};
use super::{CONNECT_TIMEOUT, USER_AGENT};
use crate::client::{Client, Config, Error, ErrorKind};

/// A page is 100 MB at most.
const MAX_BODY_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub(in crate::client) struct Rest {
    base: Url,
    http: reqwest::Client,
    pub contact: Contact,
}

impl Rest {
    pub fn new(base: Url, config: &Config) -> Result<Self, Error> {
        // Google compresses a response only for a user agent that says so.
        let mut http = reqwest::Client::builder()
            .user_agent(format!("{USER_AGENT} (gzip)"))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(config.silence_limit());
        if base.scheme() == "http" {
            http = http.no_proxy().tls_certs_only([]);
        }
        Ok(Self {
            base,
            http: http.build().map_err(|error| Error::caused_by(ErrorKind::Local, error))?,
            contact: Contact::default(),
        })
    }
}

/// One call, below `bigquery/v2/projects`.
pub(in crate::client) struct Call<'a> {
    client: &'a Client,
    rest: &'a Rest,
    request: RequestBuilder,
}

impl Client {
    /// Each of the `segments` is percent-encoded.
    pub(in crate::client) fn rest_call(
        &self,
        method: Method,
        segments: &[&str],
    ) -> Result<Call<'_>, Error> {
        let rest = self.rest()?;
        let mut url = rest.base.clone();
        let has_version = url.path().trim_end_matches('/').ends_with("/bigquery/v2");
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty()
                .extend(["bigquery", "v2"].iter().filter(|_| !has_version))
                .push("projects")
                .extend(segments);
        }
        Ok(Call { client: self, rest, request: rest.http.request(method, url) })
    }
}

impl Call<'_> {
    pub fn with(self, change: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Self {
        Self { request: change(self.request), ..self }
    }

    pub async fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        self.send(|body| parse(&body)).await
    }

    /// Retries the call, and also when `read` says that its answer is damaged.
    pub async fn send<T>(&self, read: impl Fn(Bytes) -> Result<T, Failure>) -> Result<T, Error> {
        retrying(self.client.config(), &self.rest.contact, || async { read(self.attempt().await?) })
            .await
    }

    async fn attempt(&self) -> Result<Bytes, Failure> {
        let broken = |error: reqwest::Error| {
            if error.is_timeout() && !error.is_connect() {
                return Failure::silence(self.client.config());
            }
            let retry = if error.is_connect() { Retry::Unreached } else { Retry::OutcomeUnknown };
            Failure::new(retry, Error::caused_by(ErrorKind::Service, error))
        };
        let request =
            self.request.try_clone().ok_or_else(|| Error::local("the request cannot be built"))?;
        let mut response =
            request.headers(self.client.authorization().await?).send().await.map_err(broken)?;
        self.rest.contact.note_answer();
        let mut body = Vec::with_capacity(
            response.content_length().map_or(0, |length| MAX_BODY_BYTES.min(length as usize)),
        );
        while let Some(piece) = response.chunk().await.map_err(broken)? {
            if body.len() + piece.len() > MAX_BODY_BYTES {
                return Err(Error::service("a response is larger than the limit of 256 MiB").into());
            }
            body.extend_from_slice(&piece);
        }
        if response.status().is_success() {
            Ok(body.into())
        } else {
            Err(classify(response.status(), &body))
        }
    }
}

/// A body that is cut short looks like any other invalid JSON.
pub(in crate::client) fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| {
        let retry = if error.is_data() { Retry::Never } else { Retry::OutcomeUnknown };
        let error = Error::caused_by(ErrorKind::Service, error);
        Failure::new(retry, error.context("the response is not as expected"))
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::client) struct Problem {
    pub message: String,
    reason: String,
    errors: Vec<Problem>,
}

/// The reason decides, not the status: a 403 may be a limit that passes. A proxy gives no reason.
fn classify(status: StatusCode, body: &[u8]) -> Failure {
    #[derive(Deserialize)]
    struct Body {
        error: Problem,
    }
    let problem = serde_json::from_slice::<Body>(body).map(|body| body.error).unwrap_or_default();
    let reason = problem.errors.first().map_or("", |first| &first.reason);
    let (retry, kind) = match (status.as_u16(), reason) {
        (429, _) | (_, "rateLimitExceeded") => (Retry::OverQuota, ErrorKind::Service),
        // This one quota is by the minute. The others are by the day.
        (403, "quotaExceeded") if problem.message.contains("tabledata.list") => {
            (Retry::OverQuota, ErrorKind::Service)
        }
        (400, "jobBackendError" | "jobInternalError" | "jobRateLimitExceeded") => {
            (Retry::Never, ErrorKind::JobFailed)
        }
        (408 | 500 | 502.., _) | (_, "backendError" | "internalError") => {
            (Retry::OutcomeUnknown, ErrorKind::Service)
        }
        (400, _) => (Retry::Never, ErrorKind::Invalid),
        (401, _) => (Retry::Unauthenticated, ErrorKind::Denied),
        (403, _) => (Retry::Never, ErrorKind::Denied),
        (404, _) => (Retry::Never, ErrorKind::NotFound),
        (409 | 412, _) => (Retry::Never, ErrorKind::Conflict),
        _ => (Retry::Never, ErrorKind::Service),
    };
    let message = if problem.message.is_empty() { status.to_string() } else { problem.message };
    let separator = if reason.is_empty() { "" } else { ", " };
    let message = format!("{message} (HTTP {}{separator}{reason})", status.as_u16());
    Failure::new(retry, Error::new(kind, message))
}
