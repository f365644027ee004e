//! One AppendRows call.
//!
//! Its request is declared here, so that the descriptor and the rows go out as the bytes they are.

use std::collections::HashMap;

use bytes::Bytes;
use futures_util::stream::{self, AbortHandle, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::lane::Target;
use super::request::Request;
use crate::client::retry::{Failure, Retry};
use crate::client::storage::api::AppendRowsResponse;
use crate::client::storage::api::append_rows_request::MissingValueInterpretation as Missing;
use crate::client::storage::{judge, ready};
use crate::client::{Error, USER_AGENT};
use crate::ndjson::Fill;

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
    requests: mpsc::UnboundedSender<AppendRowsRequest>,
    responses: BoxStream<'static, Result<AppendRowsResponse, Failure>>,
    abort: AbortHandle,
    is_fresh: bool,
    pub has_answered: bool,
}

impl Connection {
    /// Nothing happens until a response is awaited. A server may hold back even its headers
    /// until it has a request, so opening cannot be a step of its own.
    pub fn new(target: &Target) -> Self {
        let (requests, queued) = mpsc::unbounded_channel();
        let (queued, abort) = stream::abortable(UnboundedReceiverStream::new(queued));
        let (client, stream) = (target.client.clone(), target.stream.clone());
        let call = async move {
            let request = client.routed(queued, ("write_stream", &stream.0)).await?;
            let (mut grpc, path) = ready(client.storage()?.connect(), "AppendRows")
                .await
                .map_err(|status| judge(&status))?;
            let response = grpc
                .streaming(request, path, tonic_prost::ProstCodec::default())
                .await
                .map_err(|status| judge(&status))?;
            client.storage()?.contact.made();
            Ok::<_, Failure>(response.into_inner().map_err(|status| judge(&status)))
        };
        Self {
            requests,
            responses: stream::once(call).try_flatten().boxed(),
            abort,
            is_fresh: true,
            has_answered: false,
        }
    }

    pub fn send(&mut self, target: &Target, request: &Request, offset: Option<u64>) {
        let is_first = std::mem::take(&mut self.is_fresh);
        let nulls =
            target.defaulted.iter().zip(&request.fills).filter(|(_, fill)| **fill == Fill::Null);
        // If the call has ended, its status is what the next response will be.
        let _ = self.requests.send(AppendRowsRequest {
            write_stream: target.stream.0.clone(),
            offset: offset.map(|offset| offset as i64),
            proto_rows: ProtoData {
                writer_schema: is_first
                    .then(|| ProtoSchema { proto_descriptor: target.descriptor.clone() }),
                rows: request.rows.clone(),
            },
            trace_id: if is_first { USER_AGENT.replace('/', ":") } else { String::new() },
            missing_value_interpretations: nulls
                .map(|(column, _)| (column.clone(), Missing::NullValue.into()))
                .collect(),
            default_missing_value_interpretation: Missing::DefaultValue.into(),
        });
    }

    pub async fn response(&mut self) -> Result<AppendRowsResponse, Failure> {
        let ended =
            || Err(Failure::new(Retry::Unknown, Error::service("the service ended the call")));
        self.responses.next().await.unwrap_or_else(ended).inspect(|_| self.has_answered = true)
    }
}

/// The HTTP library would otherwise go on sending what is queued, beside its replay.
impl Drop for Connection {
    fn drop(&mut self) {
        self.abort.abort();
    }
}
