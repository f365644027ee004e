//! One reply of tabledata.list, jobs.query or jobs.getQueryResults.

use std::ops::Range;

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
    rows: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    #[serde(borrow)]
    total_rows: Option<&'a RawValue>,
    #[serde(borrow)]
    num_dml_affected_rows: Option<&'a RawValue>,
    #[serde(borrow)]
    total_bytes_processed: Option<&'a RawValue>,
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
    pub rows: Rows,
    pub schema: Option<Bytes>,
    pub total_rows: Option<u64>,
    pub affected_rows: Option<u64>,
    pub bytes_processed: Option<u64>,
    pub next_token: Option<String>,
    /// False while a query's job is still running.
    pub is_complete: bool,
    pub job: Option<Job>,
    pub first_error: Option<String>,
}

/// Where each row of a reply is.
#[derive(Debug, Default)]
pub(super) struct Rows {
    body: Bytes,
    spans: Vec<Range<usize>>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn byte_len(&self) -> usize {
        self.body.len()
    }

    pub fn get(&self, index: usize) -> &[u8] {
        &self.body[self.spans[index].clone()]
    }

    pub fn truncate(&mut self, count: u64) {
        self.spans.truncate(count.try_into().unwrap_or(usize::MAX));
    }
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
        let count = |count: Option<&RawValue>| {
            let parse = |text: &str| {
                text.trim_matches('"')
                    .parse()
                    .map_err(|_| Error::service(format!("the reply has {text} for a count")))
            };
            count.map(RawValue::get).map(parse).transpose()
        };
        let span_of = |row: &RawValue| {
            let start = row.get().as_ptr().addr() - body.as_ptr().addr();
            start..start + row.get().len()
        };
        let spans = envelope.rows.into_iter().flatten().map(span_of).collect();
        Ok(Self {
            rows: Rows { body: body.clone(), spans },
            schema: envelope.schema.map(share),
            total_rows: count(envelope.total_rows)?,
            affected_rows: count(envelope.num_dml_affected_rows)?,
            bytes_processed: count(envelope.total_bytes_processed)?,
            next_token: envelope.page_token.filter(|token| !token.is_empty()),
            is_complete: envelope.job_complete != Some(false),
            job: envelope.job_reference,
            first_error: envelope.errors.into_iter().flatten().next().map(|error| error.message),
        })
    }
}
