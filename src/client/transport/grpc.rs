//! Connections to the Write API, and what its statuses mean.

use std::time::Duration;

pub(in crate::client) use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1 as api;
use googleapis_tonic_google_rpc::google::rpc;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::MetadataMap;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use self::api::storage_error::StorageErrorCode;
use super::retry::{Contact, Failure, Retry};
use super::{CONNECT_TIMEOUT, USER_AGENT, proxy};
use crate::client::error::with_causes;
use crate::client::{Client, Error, ErrorKind};

const SERVICE: &str = "/google.cloud.bigquery.storage.v1.BigQueryWrite";
/// Google's clients leave the slashes of a name as they are.
const ESCAPED_IN_ROUTING: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'_').remove(b'-').remove(b'.').remove(b':');
const KEEPALIVE: Duration = Duration::from_secs(60);
/// The schema of a table of 10,000 described columns, with room to spare.
const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// The Write API's endpoint.
#[derive(Debug)]
pub(in crate::client) struct Grpc {
    endpoint: Endpoint,
    proxy: Option<proxy::Connector>,
    /// For the unary calls. Each stream's appends have a connection of their own.
    shared_channel: Mutex<Option<Channel>>,
    pub contact: Contact,
}

/// What the service routes a call by. Outside the US multi-region it fails without it.
#[derive(Clone, Copy)]
pub(in crate::client) struct Routing<'a> {
    /// The request's field that names the resource.
    pub field: &'static str,
    pub resource: &'a str,
}

impl Grpc {
    pub fn new(url: &reqwest::Url) -> Result<Self, Error> {
        let build = || {
            let endpoint = Endpoint::from_shared(url.to_string())?
                .user_agent(USER_AGENT)?
                .connect_timeout(CONNECT_TIMEOUT)
                .http2_keep_alive_interval(KEEPALIVE)
                .keep_alive_timeout(KEEPALIVE);
            if url.scheme() == "https" {
                endpoint.tls_config(ClientTlsConfig::new().with_native_roots())
            } else {
                Ok(endpoint)
            }
        };
        let endpoint = build().map_err(|error| Error::caused_by(ErrorKind::Local, error))?;
        Ok(Self {
            endpoint,
            proxy: proxy::for_endpoint(url)?,
            shared_channel: Mutex::new(None),
            contact: Contact::default(),
        })
    }

    /// A new connection, which is made when it is first used.
    pub fn connect(&self) -> Channel {
        match &self.proxy {
            Some(tunnel) => self.endpoint.connect_with_connector_lazy(tunnel.clone()),
            None => self.endpoint.connect_lazy(),
        }
    }
}

/// A client that is ready for one call, and the path of its `method`.
pub(in crate::client) async fn ready(
    channel: Channel,
    method: &str,
) -> Result<(tonic::client::Grpc<Channel>, PathAndQuery), Status> {
    let mut grpc = tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_RESPONSE_BYTES);
    grpc.ready().await.map_err(|error| Status::from_error(error.into()))?;
    Ok((grpc, format!("{SERVICE}/{method}").parse().expect("a method's name is a path")))
}

/// What the status that ended a call means.
pub(in crate::client) fn classify_status(status: Status) -> Failure {
    let cause = std::error::Error::source(&status);
    let message = cause.map_or_else(|| status.message().to_owned(), with_causes);
    let mut causes = std::iter::successors(cause, |cause| cause.source());
    let failure = if causes.any(|cause| cause.is::<tonic::ConnectError>()) {
        Failure::new(Retry::Unreached, Error::service(format!("cannot connect: {message}")))
    } else {
        let details = rpc::Status::decode(status.details()).unwrap_or_default().details;
        classify_answer(&rpc::Status { code: status.code().into(), message, details })
    };
    Failure::new(failure.retry, failure.error.with_source(status))
}

/// What a status that the service has sent means.
pub(in crate::client) fn classify_answer(status: &rpc::Status) -> Failure {
    let code = Code::from(status.code);
    let (retry, kind) = match (code, storage_code(status)) {
        (_, Some(StorageErrorCode::KmsServiceError)) => (Retry::TurnedDown, ErrorKind::Service),
        (_, Some(StorageErrorCode::StreamNotFound)) => (Retry::StreamGone, ErrorKind::NotFound),
        (_, Some(StorageErrorCode::StreamFinalized)) => (Retry::Never, ErrorKind::Conflict),
        (_, Some(StorageErrorCode::SchemaMismatchExtraFields)) => {
            (Retry::UnknownColumn, ErrorKind::Invalid)
        }
        // A proxy can strip the details from a status.
        (Code::InvalidArgument, _) if status.message.contains("Input schema has more fields") => {
            (Retry::UnknownColumn, ErrorKind::Invalid)
        }
        (Code::ResourceExhausted, _) if status.message.contains("larger than max") => {
            (Retry::Never, ErrorKind::Invalid)
        }
        (Code::ResourceExhausted, _) => (Retry::OverQuota, ErrorKind::Service),
        (
            Code::Aborted
            | Code::Unavailable
            | Code::Cancelled
            | Code::Internal
            | Code::DeadlineExceeded
            | Code::Unknown,
            _,
        ) => (Retry::OutcomeUnknown, ErrorKind::Service),
        (Code::Unauthenticated, _) => (Retry::Unauthenticated, ErrorKind::Denied),
        (Code::PermissionDenied, _) => (Retry::Never, ErrorKind::Denied),
        (Code::NotFound, _) => (Retry::NotFound, ErrorKind::NotFound),
        (Code::AlreadyExists | Code::OutOfRange, _) => (Retry::Never, ErrorKind::Conflict),
        (Code::InvalidArgument, _) => (Retry::Never, ErrorKind::Invalid),
        _ => (Retry::Never, ErrorKind::Service),
    };
    Failure::new(retry, Error::new(kind, format!("{} ({code:?})", status.message)))
}

fn storage_code(status: &rpc::Status) -> Option<StorageErrorCode> {
    let detail = status.details.iter().find(|detail| detail.type_url.ends_with(".StorageError"))?;
    Some(api::StorageError::decode(&detail.value[..]).ok()?.code())
}

impl Client {
    /// A request with the headers that authorize and route it.
    pub(in crate::client) async fn grpc_request<M>(
        &self,
        message: M,
        routing: Routing<'_>,
    ) -> Result<Request<M>, Failure> {
        let mut metadata = MetadataMap::from_headers(self.authorization().await?);
        let resource = utf8_percent_encode(routing.resource, ESCAPED_IN_ROUTING);
        let header = format!("{}={resource}", routing.field);
        metadata.insert("x-goog-request-params", header.parse().expect("it is percent-encoded"));
        Ok(Request::from_parts(metadata, Default::default(), message))
    }

    /// One attempt at a unary call. The inner error is the status that the call ended with.
    pub(in crate::client) async fn grpc_attempt<Q, R>(
        &self,
        method: &str,
        routing: Routing<'_>,
        message: Q,
    ) -> Result<Result<R, Status>, Failure>
    where
        Q: Message + 'static,
        R: Message + Default + 'static,
    {
        let endpoint = self.grpc()?;
        let request = self.grpc_request(message, routing).await?;
        let channel =
            endpoint.shared_channel.lock().get_or_insert_with(|| endpoint.connect()).clone();
        let call = async {
            let (mut grpc, path) = ready(channel, method).await?;
            let response = grpc.unary(request, path, tonic_prost::ProstCodec::default()).await?;
            endpoint.contact.note_answer();
            Ok(response.into_inner())
        };
        let answer = tokio::time::timeout(self.config().silence_limit(), call).await;
        answer.map_err(|_| {
            // The connection may have been dropped on the way without a word, as a NAT does.
            *endpoint.shared_channel.lock() = None;
            Failure::silence(self.config())
        })
    }
}
