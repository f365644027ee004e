//! The Write API's connections, its statuses, and its calls other than AppendRows.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(super) use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1 as api;
use googleapis_tonic_google_rpc::google::rpc;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;
use serde_json::{Value, json};
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::MetadataMap;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use self::api::storage_error::StorageErrorCode;
use super::error::with_causes;
use super::retry::{Contact, Failure, Retry, retrying};
use super::tables::schema_from;
use super::{
    CONNECT_TIMEOUT, Client, Error, ErrorKind, StreamName, TableId, USER_AGENT, missing_endpoint,
};
use crate::schema::Table;

const SERVICE: &str = "/google.cloud.bigquery.storage.v1.BigQueryWrite";
/// Google's clients leave the slashes of a name as they are.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'-').remove(b'.').remove(b':');
const KEEPALIVE: Duration = Duration::from_secs(60);
/// The schema of a table of 10,000 described columns, with room to spare.
const MAX_RESPONSE_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(super) struct Storage {
    endpoint: Endpoint,
    /// For the unary calls. Each stream's appends have a connection of their own.
    shared: OnceLock<Channel>,
    pub contact: Contact,
}

impl Storage {
    pub fn new(url: &reqwest::Url) -> Result<Self, Error> {
        let build = || {
            let endpoint = Endpoint::from_shared(url.to_string())?.user_agent(USER_AGENT)?;
            let endpoint = endpoint
                .connect_timeout(CONNECT_TIMEOUT)
                .http2_keep_alive_interval(KEEPALIVE)
                .keep_alive_timeout(KEEPALIVE);
            if url.scheme() == "https" {
                endpoint.tls_config(ClientTlsConfig::new().with_native_roots())
            } else {
                Ok(endpoint)
            }
        };
        let endpoint = build().map_err(|error| Error::local(with_causes(&error)))?;
        Ok(Self { endpoint, shared: OnceLock::new(), contact: Contact::default() })
    }

    pub fn connect(&self) -> Channel {
        self.endpoint.connect_lazy()
    }
}

/// A client that is ready for one call, and the path of its `method`.
pub(super) async fn ready(
    channel: Channel,
    method: &str,
) -> Result<(tonic::client::Grpc<Channel>, PathAndQuery), Status> {
    let mut grpc = tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_RESPONSE_BYTES);
    grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
    Ok((grpc, format!("{SERVICE}/{method}").parse().expect("a method's name is a path")))
}

fn storage_code(details: &[prost_types::Any]) -> Option<StorageErrorCode> {
    let detail = details.iter().find(|detail| detail.type_url.ends_with(".StorageError"))?;
    Some(api::StorageError::decode(&detail.value[..]).ok()?.code())
}

/// Judges the status that ended a call.
pub(super) fn judge(status: &Status) -> Failure {
    let mut causes =
        std::iter::successors(std::error::Error::source(status), |cause| cause.source());
    let message =
        std::error::Error::source(status).map_or_else(|| status.message().to_owned(), with_causes);
    if causes.any(|cause| cause.is::<tonic::ConnectError>()) {
        return Failure::new(
            Retry::Unreached,
            Error::service(format!("cannot connect: {message}")),
        );
    }
    let details = rpc::Status::decode(status.details()).unwrap_or_default().details;
    judge_answer(&rpc::Status { code: status.code().into(), message, details })
}

/// Judges a status that the service has sent.
pub(super) fn judge_answer(status: &rpc::Status) -> Failure {
    let (code, detail) = (Code::from(status.code), storage_code(&status.details));
    let (retry, kind) = match (code, detail) {
        (_, Some(StorageErrorCode::KmsServiceError)) => (Retry::Refused, ErrorKind::Service),
        (_, Some(StorageErrorCode::StreamNotFound)) => (Retry::Never, ErrorKind::Service),
        (Code::ResourceExhausted, _) if status.message.contains("larger than max") => {
            (Retry::Never, ErrorKind::Invalid)
        }
        (Code::ResourceExhausted, _) => (Retry::Refused, ErrorKind::Service),
        (
            Code::Aborted
            | Code::Unavailable
            | Code::Cancelled
            | Code::Internal
            | Code::DeadlineExceeded
            | Code::Unknown,
            _,
        ) => (Retry::Unknown, ErrorKind::Service),
        (Code::Unauthenticated, _) => (Retry::Unauthenticated, ErrorKind::Denied),
        (Code::PermissionDenied, _) => (Retry::Never, ErrorKind::Denied),
        (Code::NotFound, _) => (Retry::Never, ErrorKind::NotFound),
        (Code::AlreadyExists | Code::OutOfRange, _) => (Retry::Never, ErrorKind::Conflict),
        (Code::InvalidArgument, _) => (Retry::Never, ErrorKind::Invalid),
        _ => (Retry::Never, ErrorKind::Service),
    };
    let is_mismatch = detail == Some(StorageErrorCode::SchemaMismatchExtraFields);
    let hint = if is_mismatch { "; a new column takes some minutes to reach writers" } else { "" };
    Failure::new(retry, Error::new(kind, format!("{} ({code:?}){hint}", status.message)))
}

/// The Write API's own spelling of a schema, which the reader of schema files also takes.
pub(super) fn table_from(name: &str, schema: &api::TableSchema) -> Result<Table, Error> {
    fn columns(fields: &[api::TableFieldSchema]) -> Value {
        let column = |field: &api::TableFieldSchema| {
            json!({
                "name": field.name, "type": field.r#type, "mode": field.mode, "fields": columns(&field.fields),
                "description": field.description, "defaultValueExpression": field.default_value_expression,
                "maxLength": field.max_length, "precision": field.precision, "scale": field.scale,
                "timestampPrecision": field.timestamp_precision,
                "rangeElementType": field.range_element_type.map(|element| json!({"type": element.r#type})),
            })
        };
        fields.iter().map(column).collect()
    }
    schema_from(name, columns(&schema.fields).to_string().as_bytes())
}

impl Client {
    pub(super) fn storage(&self) -> Result<&Storage, Error> {
        self.0.storage.as_ref().ok_or_else(|| missing_endpoint("grpc"))
    }

    /// Outside the US multi-region, the service cannot route a call without the header.
    pub(super) async fn routed<M>(
        &self,
        message: M,
        (key, name): (&str, &str),
    ) -> Result<Request<M>, Failure> {
        let mut metadata = MetadataMap::from_headers(self.authorization().await?);
        let routing = format!("{key}={}", utf8_percent_encode(name, ESCAPED));
        metadata.insert("x-goog-request-params", routing.parse().expect("it is percent-encoded"));
        Ok(Request::from_parts(metadata, Default::default(), message))
    }

    async fn attempt<Q, R>(
        &self,
        method: &str,
        routing: (&str, &str),
        message: Q,
    ) -> Result<Result<R, Status>, Failure>
    where
        Q: Message + 'static,
        R: Message + Default + 'static,
    {
        let (storage, request) = (self.storage()?, self.routed(message, routing).await?);
        let call = async {
            let (mut grpc, path) =
                ready(storage.shared.get_or_init(|| storage.connect()).clone(), method).await?;
            let response = grpc.unary(request, path, tonic_prost::ProstCodec::default()).await?;
            storage.contact.made();
            Ok(response.into_inner())
        };
        let silent = |_| Err(Status::deadline_exceeded("no response"));
        Ok(tokio::time::timeout(self.0.config.response_timeout, call).await.unwrap_or_else(silent))
    }

    /// A call that is retried. With a `new_table`, also for as long as that is merely not found yet.
    async fn call<Q, R>(
        &self,
        method: &str,
        routing: (&str, &str),
        message: Q,
        new_table: Option<&TableId>,
    ) -> Result<R, Error>
    where
        Q: Message + Clone + 'static,
        R: Message + Default + 'static,
    {
        let attempt = || async {
            match (self.attempt(method, routing, message.clone()).await?, new_table) {
                (Err(status), Some(table)) => Err(self.allow_for_lag(judge(&status), table).await),
                (result, _) => result.map_err(|status| judge(&status)),
            }
        };
        retrying(&self.0.config, &self.storage()?.contact, attempt).await
    }

    /// The Write API can take a minute to find a table that the REST API already has.
    pub(super) async fn allow_for_lag(&self, mut failure: Failure, table: &TableId) -> Failure {
        if failure.error.kind() == ErrorKind::NotFound
            && self.0.rest.is_some()
            && self.live(table).await.is_ok()
        {
            failure.retry = Retry::Refused;
        }
        failure
    }

    pub(super) async fn create_stream(
        &self,
        table: &TableId,
        kind: api::write_stream::Type,
    ) -> Result<StreamName, Error> {
        let write_stream = Some(api::WriteStream { r#type: kind.into(), ..Default::default() });
        let request = api::CreateWriteStreamRequest { parent: table.path(), write_stream };
        let created: api::WriteStream =
            self.call("CreateWriteStream", ("parent", &table.path()), request, Some(table)).await?;
        Ok(StreamName(created.name))
    }

    async fn get_stream(
        &self,
        name: &str,
        view: api::WriteStreamView,
    ) -> Result<api::WriteStream, Error> {
        self.call(
            "GetWriteStream",
            ("name", name),
            api::GetWriteStreamRequest { name: name.to_owned(), view: view.into() },
            None,
        )
        .await
    }

    pub(super) async fn stream_schema(&self, table: &TableId) -> Result<Table, Error> {
        let stream = self.get_stream(&table.default_stream().0, api::WriteStreamView::Full).await?;
        table_from(&table.to_string(), &stream.table_schema.unwrap_or_default())
    }

    /// Bars further appends, and gives the number of rows in the stream.
    pub(super) async fn finalize(&self, StreamName(name): &StreamName) -> Result<u64, Error> {
        let request = api::FinalizeWriteStreamRequest { name: name.clone() };
        let response: api::FinalizeWriteStreamResponse =
            self.call("FinalizeWriteStream", ("name", name), request, None).await?;
        Ok(response.row_count as u64)
    }

    /// Publishes the first `rows` of a buffered stream. Gives false if it does not have so many.
    pub(super) async fn flush(
        &self,
        StreamName(name): &StreamName,
        rows: u64,
    ) -> Result<bool, Error> {
        // The offset is that of the last row, not of the one after it.
        let request =
            api::FlushRowsRequest { write_stream: name.clone(), offset: Some(rows as i64 - 1) };
        let attempt = || async {
            match self
                .attempt::<_, api::FlushRowsResponse>(
                    "FlushRows",
                    ("write_stream", name),
                    request.clone(),
                )
                .await?
            {
                Err(status) if status.code() == Code::OutOfRange => Ok(false),
                Err(status) if status.code() != Code::AlreadyExists => Err(judge(&status)),
                _ => Ok(true),
            }
        };
        retrying(&self.0.config, &self.storage()?.contact, attempt).await
    }

    /// Commits finalized pending streams, all or none. Committing a stream again does no harm.
    ///
    /// # Errors
    /// The streams are not committed, unless the kind is [`ErrorKind::InDoubt`].
    pub async fn commit(&self, table: &TableId, streams: &[StreamName]) -> Result<(), Error> {
        let mut left: Vec<_> = streams.iter().map(|stream| stream.0.clone()).collect();
        left.sort();
        left.dedup();
        let (parent, may_have_landed) = (table.path(), AtomicBool::new(false));
        let doubtful = |error: Error| match may_have_landed.load(Ordering::Relaxed) {
            true => Error::new(
                ErrorKind::InDoubt,
                format!("it is not known whether all is committed: {error}"),
            ),
            false => error,
        };
        while !left.is_empty() {
            let request = api::BatchCommitWriteStreamsRequest {
                parent: parent.clone(),
                write_streams: left.clone(),
            };
            let attempt = || async {
                let result = self
                    .attempt("BatchCommitWriteStreams", ("parent", &parent), request.clone())
                    .await?;
                result.map_err(|status| judge(&status)).inspect_err(|failure| {
                    may_have_landed.fetch_or(failure.retry == Retry::Unknown, Ordering::Relaxed);
                })
            };
            let response: api::BatchCommitWriteStreamsResponse =
                retrying(&self.0.config, &self.storage()?.contact, attempt)
                    .await
                    .map_err(doubtful)?;
            // A failure comes with the status OK.
            if response.stream_errors.is_empty() && response.commit_time.is_some() {
                break;
            }
            let (before, committed) =
                (left.len(), self.already_committed(&response.stream_errors).await);
            left.retain(|name| !committed.contains(name.as_str()));
            may_have_landed.fetch_or(left.len() < before, Ordering::Relaxed);
            if left.len() == before {
                let reason = response
                    .stream_errors
                    .first()
                    .map(|own| format!("{}: {} ({:?})", own.entity, own.error_message, own.code()));
                return Err(doubtful(
                    reason.map_or_else(|| Error::service("the commit has no time"), Error::invalid),
                ));
            }
        }
        Ok(())
    }

    async fn already_committed<'a>(&self, errors: &'a [api::StorageError]) -> HashSet<&'a str> {
        let mut committed = HashSet::new();
        for error in errors {
            let is_committed = |stream: api::WriteStream| {
                stream.r#type() == api::write_stream::Type::Pending && stream.commit_time.is_some()
            };
            if error.code() == StorageErrorCode::StreamAlreadyCommitted
                || self
                    .get_stream(&error.entity, api::WriteStreamView::Basic)
                    .await
                    .is_ok_and(is_committed)
            {
                committed.insert(error.entity.as_str());
            }
        }
        committed
    }
}
