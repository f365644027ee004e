//! One AppendRows call.
//!
//! Its request is declared here, so that the descriptor and the rows go out as the bytes they are.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, AbortHandle, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::Destination;
use super::request::Request;
use crate::client::transport::USER_AGENT;
use crate::client::transport::grpc::api::AppendRowsResponse;
use crate::client::transport::grpc::api::append_rows_request::MissingValueInterpretation;
use crate::client::transport::grpc::{Routing, classify_status, ready};
use crate::client::transport::retry::{Failure, Retry};
use crate::client::{Error, StreamName};
use crate::ingest::MissingValue;

#[derive(prost::Message)]
struct AppendRowsRequest {
    #[prost(string, tag = "1")]
    write_stream: String,
    #[prost(message, optional, tag = "2")]
    offset: Option<i64>,
    #[prost(message, required, tag = "4")]
    proto_rows: ProtoData,
    #[prost(string, tag = "6")]
    trace_id: String,
    #[prost(map = "string, int32", tag = "7")]
    missing_value_interpretations: HashMap<String, i32>,
    #[prost(int32, tag = "8")]
    default_missing_value_interpretation: i32,
}

#[derive(prost::Message)]
struct ProtoData {
    #[prost(message, optional, tag = "1")]
    writer_schema: Option<ProtoSchema>,
    /// A serialised `ProtoRows`.
    #[prost(bytes = "bytes", tag = "2")]
    rows: Bytes,
}

#[derive(prost::Message)]
struct ProtoSchema {
    /// A serialised `DescriptorProto`.
    #[prost(bytes = "bytes", tag = "1")]
    proto_descriptor: Bytes,
}

pub(super) struct Connection {
    destination: Arc<Destination>,
    stream: StreamName,
    requests: mpsc::UnboundedSender<AppendRowsRequest>,
    responses: BoxStream<'static, Result<AppendRowsResponse, Failure>>,
    abort: AbortHandle,
    has_sent: bool,
    has_answered: bool,
}

impl Connection {
    /// Nothing happens until a response is awaited. A server may hold back even its headers
    /// until it has a request, so opening cannot be a step of its own.
    pub fn new(destination: Arc<Destination>, stream: StreamName) -> Self {
        let (requests, queued) = mpsc::unbounded_channel();
        let (queued, abort) = stream::abortable(UnboundedReceiverStream::new(queued));
        let client = destination.client.clone();
        let stream_name = stream.to_string();
        let call = async move {
            let routing = Routing { field: "write_stream", resource: &stream_name };
            let request = client.grpc_request(queued, routing).await?;
            let endpoint = client.grpc()?;
            let (mut grpc, path) =
                ready(endpoint.connect(), "AppendRows").await.map_err(classify_status)?;
            let codec = tonic_prost::ProstCodec::default();
            let response = grpc.streaming(request, path, codec).await.map_err(classify_status)?;
            endpoint.contact.note_answer();
            Ok::<_, Failure>(response.into_inner().map_err(classify_status))
        };
        Self {
            destination,
            stream,
            requests,
            responses: stream::once(call).try_flatten().boxed(),
            abort,
            has_sent: false,
            has_answered: false,
        }
    }

    pub fn send(&mut self, request: &Request, offset: Option<u64>) {
        let is_first = !std::mem::replace(&mut self.has_sent, true);
        let writer_schema =
            is_first.then(|| ProtoSchema { proto_descriptor: self.destination.descriptor.clone() });
        let columns = self.destination.columns_with_default.iter().zip(&request.missing_values);
        let null_columns = columns
            .filter(|(_, wanted)| **wanted == MissingValue::Null)
            .map(|(column, _)| (column.clone(), MissingValueInterpretation::NullValue.into()));
        let message = AppendRowsRequest {
            write_stream: self.stream.to_string(),
            offset: offset.map(|offset| offset as i64),
            proto_rows: ProtoData { writer_schema, rows: request.rows.clone() },
            trace_id: if is_first { USER_AGENT.replace('/', ":") } else { String::new() },
            missing_value_interpretations: null_columns.collect(),
            default_missing_value_interpretation: MissingValueInterpretation::DefaultValue.into(),
        };
        // If the call has ended, the next response will say why.
        let _ = self.requests.send(message);
    }

    /// The next response, or why the call has ended.
    pub async fn response(&mut self) -> Result<AppendRowsResponse, Failure> {
        let ended =
            || Failure::new(Retry::OutcomeUnknown, Error::service("the service ended the call"));
        let response = self.responses.next().await.ok_or_else(ended)??;
        self.has_answered = true;
        Ok(response)
    }

    pub fn has_answered(&self) -> bool {
        self.has_answered
    }
}

/// The HTTP library would otherwise go on sending what is queued, beside its replay.
impl Drop for Connection {
    fn drop(&mut self) {
        self.abort.abort();
    }
}
