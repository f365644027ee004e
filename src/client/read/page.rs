//! One reply of tabledata.list, jobs.query or jobs.getQueryResults.

use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::client::Error;
use crate::client::transport::rest::{Problem, parse};
use crate::client::transport::retry::{Failure, Retry};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    kind: Option<IgnoredAny>,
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
    /// A failure that came with the status 200, as from a proxy.
    error: Option<Problem>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    pub project_id: Option<String>,
    pub job_id: String,
    pub location: Option<String>,
}

/// A reply, whose parts share its bytes.
pub(super) struct Page {
    /// A JSON array.
    pub rows: Bytes,
    pub schema: Option<Bytes>,
    pub total_rows: Option<u64>,
    pub next_token: Option<String>,
    /// False while a query's job is still running.
    pub is_complete: bool,
    pub job: Option<Job>,
    pub first_error: Option<String>,
}

impl Page {
    /// Every key of a page may be absent, so any object would pass for the last page of no rows.
    /// One that has none of them is taken for a damaged reply, and is asked for again.
    pub fn parse(body: Bytes) -> Result<Self, Failure> {
        let envelope: Envelope<'_> = parse(&body)?;
        let has_key_of_a_page = envelope.kind.is_some()
            || envelope.rows.is_some()
            || envelope.total_rows.is_some()
            || envelope.page_token.is_some()
            || envelope.job_complete.is_some();
        if envelope.error.is_some() || !has_key_of_a_page {
            let said =
                envelope.error.map(|error| format!(": {}", error.message)).unwrap_or_default();
            let error = Error::service(format!("the reply is no page of rows{said}"));
            return Err(Failure::new(Retry::OutcomeUnknown, error));
        }
        let share = |part: &RawValue| body.slice_ref(part.get().as_bytes());
        let parse_total = |total: &RawValue| {
            let number = total.get().trim_matches('"').parse();
            number.map_err(|_| Error::service(format!("the reply's totalRows is {total}")))
        };
        Ok(Self {
            rows: envelope.rows.map_or(Bytes::from_static(b"[]"), share),
            schema: envelope.schema.map(share),
            total_rows: envelope.total_rows.map(parse_total).transpose()?,
            next_token: envelope.page_token.filter(|token| !token.is_empty()),
            is_complete: envelope.job_complete != Some(false),
            job: envelope.job_reference,
            first_error: envelope.errors.into_iter().flatten().next().map(|error| error.message),
        })
    }
}
