//! The Write API.

use std::collections::HashMap;

use axum::response::{IntoResponse, Response};
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::storage_error::StorageErrorCode;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::write_stream::Type;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::{self as api, append_rows_response};
use googleapis_tonic_google_rpc::google::rpc;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor};
use serde_json::Value;
use tonic::server::Grpc;
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::{Context, State, rows};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    None,
    /// The TCP connection is cut, before the call has its effect or after.
    CutBefore,
    CutAfter,
    /// An error in place of the answer, on a connection that stays usable.
    Refuse(Code),
    LoseAnswer,
    /// The call ends with this status.
    End(Code),
    /// No answer comes, before the call has its effect or after.
    StallBefore,
    StallAfter,
}

pub(super) struct Stream {
    table: String,
    kind: Type,
    rows: Vec<Value>,
    /// How many of the rows are in the table.
    published: usize,
    is_finalized: bool,
    is_committed: bool,
}

/// The request, declared anew so that `prost_types` does not drop the descriptor's options.
#[derive(Message)]
struct Append {
    #[prost(string, tag = "1")]
    write_stream: String,
    #[prost(message, optional, tag = "2")]
    offset: Option<i64>,
    #[prost(message, required, tag = "4")]
    data: Data,
    #[prost(map = "string, int32", tag = "7")]
    missing: HashMap<String, i32>,
    #[prost(int32, tag = "8")]
    default_missing: i32,
}

#[derive(Message)]
struct Data {
    /// A `ProtoSchema`, which on the wire is a `BytesValue`.
    #[prost(message, optional, tag = "1")]
    descriptor: Option<Vec<u8>>,
    #[prost(message, required, tag = "2")]
    rows: api::ProtoRows,
}

impl State {
    fn fault(&mut self, method: &str) -> Fault {
        let listed = match method {
            "AppendRows" => self.append_faults.pop_front(),
            _ => self.call_faults.pop_front_if(|(name, _)| *name == method).map(|(_, fault)| fault),
        };
        let faults = [
            Fault::CutBefore,
            Fault::CutAfter,
            Fault::Refuse(Code::ResourceExhausted),
            Fault::LoseAnswer,
            Fault::End(Code::Aborted),
        ];
        listed
            .or_else(|| {
                self.dice
                    .as_mut()
                    .and_then(|dice| dice.choice(faults).filter(|_| dice.u8(..4) == 0))
            })
            .unwrap_or(Fault::None)
    }

    fn table_of(&self, name: &str) -> Result<String, Status> {
        let parts: Vec<_> = name.split('/').collect();
        Some(format!("{}.{}", parts[3], parts[5]))
            .filter(|table| self.tables.contains_key(table))
            .ok_or(Status::not_found(name))
    }

    fn stream(&mut self, name: &str) -> Result<&mut Stream, Status> {
        self.streams.get_mut(name).ok_or(Status::not_found(name))
    }

    fn publish(&mut self, name: &str, count: usize) {
        let stream = self.streams.get_mut(name).unwrap();
        self.tables
            .get_mut(&stream.table)
            .unwrap()
            .rows
            .extend_from_slice(&stream.rows[stream.published..count]);
        stream.published = count;
    }

    fn create(
        &mut self,
        request: api::CreateWriteStreamRequest,
    ) -> Result<api::WriteStream, Status> {
        let (table, kind) =
            (self.table_of(&request.parent)?, request.write_stream.unwrap().r#type());
        let name = format!("{}/streams/s{}", request.parent, self.streams.len());
        self.streams.insert(
            name.clone(),
            Stream {
                table,
                kind,
                rows: Vec::new(),
                published: 0,
                is_finalized: false,
                is_committed: false,
            },
        );
        Ok(api::WriteStream { name, r#type: kind.into(), ..Default::default() })
    }

    fn get(&mut self, request: api::GetWriteStreamRequest) -> Result<api::WriteStream, Status> {
        if request.name.ends_with("/streams/_default") {
            let table_schema = (request.view() == api::WriteStreamView::Full)
                .then_some(self.schema(&self.table_of(&request.name)?));
            return Ok(api::WriteStream { table_schema, ..Default::default() });
        }
        let stream = self.stream(&request.name)?;
        Ok(api::WriteStream {
            r#type: stream.kind.into(),
            commit_time: stream.is_committed.then(Default::default),
            ..Default::default()
        })
    }

    /// Flat tables only.
    fn schema(&self, table: &str) -> api::TableSchema {
        let field = |column: &Value| api::TableFieldSchema {
            name: column["name"].as_str().unwrap().into(),
            r#type: api::table_field_schema::Type::from_str_name(column["type"].as_str().unwrap())
                .unwrap()
                .into(),
            ..Default::default()
        };
        api::TableSchema {
            fields: self.tables[table].resource["schema"]["fields"]
                .as_array()
                .unwrap()
                .iter()
                .map(field)
                .collect(),
        }
    }

    fn finalize(
        &mut self,
        request: api::FinalizeWriteStreamRequest,
    ) -> Result<api::FinalizeWriteStreamResponse, Status> {
        let stream = self.stream(&request.name)?;
        stream.is_finalized = true;
        Ok(api::FinalizeWriteStreamResponse { row_count: stream.rows.len() as i64 })
    }

    fn flush(&mut self, request: api::FlushRowsRequest) -> Result<api::FlushRowsResponse, Status> {
        let (stream, offset) = (self.stream(&request.write_stream)?, request.offset.unwrap());
        match offset as usize + 1 {
            _ if stream.kind != Type::Buffered || stream.is_finalized => {
                return Err(Status::invalid_argument("cannot be flushed"));
            }
            count if count > stream.rows.len() => {
                return Err(Status::out_of_range("beyond the end"));
            }
            count if count <= stream.published => {
                return Err(Status::already_exists("flushed already"));
            }
            count => self.publish(&request.write_stream, count),
        }
        Ok(api::FlushRowsResponse { offset })
    }

    fn commit(
        &mut self,
        request: api::BatchCommitWriteStreamsRequest,
    ) -> Result<api::BatchCommitWriteStreamsResponse, Status> {
        let error = |name: &String| {
            let code = match self.streams.get(name) {
                None => StorageErrorCode::StreamNotFound,
                Some(stream) if stream.kind != Type::Pending => StorageErrorCode::InvalidStreamType,
                Some(stream) if stream.is_committed => StorageErrorCode::StreamAlreadyCommitted,
                Some(stream) if !stream.is_finalized => StorageErrorCode::InvalidStreamState,
                Some(_) => return None,
            };
            Some(api::StorageError {
                code: code.into(),
                entity: name.clone(),
                error_message: "no".into(),
            })
        };
        let stream_errors: Vec<_> = request.write_streams.iter().filter_map(error).collect();
        for name in request.write_streams.iter().filter(|_| stream_errors.is_empty()) {
            self.stream(name)?.is_committed = true;
            self.publish(name, self.streams[name].rows.len());
        }
        Ok(api::BatchCommitWriteStreamsResponse {
            commit_time: stream_errors.is_empty().then(Default::default),
            stream_errors,
        })
    }

    fn append(
        &mut self,
        request: &Append,
        descriptor: &MessageDescriptor,
    ) -> Result<api::AppendRowsResponse, Status> {
        let (name, table) = (&request.write_stream, self.table_of(&request.write_stream)?);
        let (is_default, count) =
            (name.ends_with("/streams/_default"), request.data.rows.serialized_rows.len());
        assert!(
            count > 0
                && request.offset.is_some() != is_default
                && request.encoded_len() < 20_000_000
        );
        self.request_sizes.push(request.encoded_len());
        if let Some(offset) = request.offset {
            match self.stream(name)? {
                stream if stream.is_finalized => return Ok(error(Code::InvalidArgument)),
                stream if (offset as usize) < stream.rows.len() => {
                    return Ok(error(Code::AlreadyExists));
                }
                stream if offset as usize > stream.rows.len() => {
                    return Ok(error(Code::OutOfRange));
                }
                _ => {}
            }
        }
        let takes_default =
            |column: &str| *request.missing.get(column).unwrap_or(&request.default_missing) == 2;
        let (mut decoded, mut row_errors) = (Vec::new(), Vec::new());
        for (row, index) in request.data.rows.serialized_rows.iter().zip(0..) {
            let message = DynamicMessage::decode(descriptor.clone(), &row[..]).unwrap();
            let change = message
                .get_field_by_name("_CHANGE_TYPE")
                .map(|change| change.as_str() == Some("UPSERT"));
            match rows::record(
                &message,
                &self.tables[&table].resource["schema"]["fields"],
                &takes_default,
            ) {
                Ok(row) => decoded.push((row, change)),
                // The list need not be complete.
                Err(message) => {
                    row_errors.extend((row_errors.len() < 2).then_some(api::RowError {
                        index,
                        code: 1,
                        message,
                    }))
                }
            }
        }
        if !row_errors.is_empty() {
            return Ok(api::AppendRowsResponse { row_errors, ..error(Code::InvalidArgument) });
        }
        for (row, is_upsert) in decoded {
            let target = if is_default {
                &mut self.tables.get_mut(&table).unwrap().rows
            } else {
                &mut self.stream(name)?.rows
            };
            if is_upsert.is_some() {
                target.retain(|old| old["f"][0] != row["f"][0]);
            }
            target.extend((is_upsert != Some(false)).then_some(row));
        }
        if !is_default && self.streams[name].kind == Type::Committed {
            self.publish(name, self.streams[name].rows.len());
        }
        Ok(api::AppendRowsResponse {
            response: Some(append_rows_response::Response::AppendResult(
                append_rows_response::AppendResult { offset: request.offset },
            )),
            updated_schema: self.notice_of_new_schema.then(|| self.schema(&table)),
            ..Default::default()
        })
    }
}

fn error(code: Code) -> api::AppendRowsResponse {
    let status =
        rpc::Status { code: code.into(), message: code.description().into(), details: Vec::new() };
    api::AppendRowsResponse {
        response: Some(append_rows_response::Response::Error(status)),
        ..Default::default()
    }
}

fn check_routing(header: Option<&str>, key: &str, name: &str) -> Result<(), Status> {
    let routing =
        percent_encoding::percent_decode_str(header.unwrap_or_default()).decode_utf8_lossy();
    if routing == format!("{key}={name}") {
        Ok(())
    } else {
        Err(Status::invalid_argument(format!("cannot route `{routing}`")))
    }
}

/// Does `work`, with whatever fault is due. An inner error leaves an append's connection usable.
async fn with_fault<T>(
    context: &Context,
    method: &str,
    work: impl FnOnce(&mut State) -> Result<T, Status>,
) -> Result<Result<T, Code>, Status> {
    let fault = context.state().fault(method);
    match fault {
        Fault::CutBefore => context.cut().await,
        Fault::StallBefore => std::future::pending().await,
        Fault::Refuse(code) => return Ok(Err(code)),
        Fault::End(code) => return Err(Status::new(code, "the call is ended")),
        _ => {}
    }
    let answer = work(&mut context.state())?;
    match fault {
        Fault::CutAfter => context.cut().await,
        Fault::StallAfter => std::future::pending().await,
        Fault::LoseAnswer => Ok(Err(Code::Internal)),
        _ => Ok(Ok(answer)),
    }
}

pub(super) async fn handle(
    context: Context,
    method: String,
    request: axum::extract::Request,
) -> Response {
    let routing = request
        .headers()
        .get("x-goog-request-params")
        .map(|value| value.to_str().unwrap().to_owned());
    let (routing, context, method) = (routing.as_deref(), &context, method.as_str());
    macro_rules! unary {
        ($request:ident, $key:ident, $work:ident) => {{
            let service = tower::service_fn(|request: Request<api::$request>| async move {
                check_routing(routing, stringify!($key), &request.get_ref().$key)?;
                let answer =
                    with_fault(context, method, |state| state.$work(request.into_inner())).await?;
                answer.map(tonic::Response::new).map_err(|code| Status::new(code, "not now"))
            });
            Grpc::new(ProstCodec::default()).unary(service, request).await.into_response()
        }};
    }
    match method {
        "CreateWriteStream" => unary!(CreateWriteStreamRequest, parent, create),
        "GetWriteStream" => unary!(GetWriteStreamRequest, name, get),
        "FinalizeWriteStream" => unary!(FinalizeWriteStreamRequest, name, finalize),
        "FlushRows" => unary!(FlushRowsRequest, write_stream, flush),
        "BatchCommitWriteStreams" => unary!(BatchCommitWriteStreamsRequest, parent, commit),
        _ => {
            let service = tower::service_fn(|request: Request<Streaming<Append>>| {
                let call = AppendCall {
                    requests: request.into_inner(),
                    context: context.clone(),
                    routing: routing.map(str::to_owned),
                    descriptor: None,
                };
                std::future::ready(Ok::<_, Status>(tonic::Response::new(
                    futures_util::stream::try_unfold(call, AppendCall::next),
                )))
            });
            Grpc::new(ProstCodec::default())
                .max_decoding_message_size(32 << 20)
                .streaming(service, request)
                .await
                .into_response()
        }
    }
}

struct AppendCall {
    requests: Streaming<Append>,
    context: Context,
    routing: Option<String>,
    descriptor: Option<MessageDescriptor>,
}

impl AppendCall {
    async fn next(mut self) -> Result<Option<(api::AppendRowsResponse, Self)>, Status> {
        let idle_limit = self.context.state().idle_limit.unwrap_or(std::time::Duration::MAX);
        let Ok(request) = tokio::time::timeout(idle_limit, self.requests.message()).await else {
            self.context.state().idle_closes += 1;
            return Err(Status::aborted("closing the stream because it has been inactive"));
        };
        let Some(request) = request? else { return Ok(None) };
        check_routing(self.routing.as_deref(), "write_stream", &request.write_stream)?;
        if let Some(bytes) = &request.data.descriptor {
            let state = self.context.state();
            let columns =
                &state.tables[&state.table_of(&request.write_stream)?].resource["schema"]["fields"];
            self.descriptor = Some(rows::load(bytes, columns).map_err(Status::invalid_argument)?);
        }
        let descriptor = self
            .descriptor
            .as_ref()
            .ok_or(Status::invalid_argument("the first request has no writer schema"))?;
        let answer =
            with_fault(&self.context, "AppendRows", |state| state.append(&request, descriptor))
                .await?;
        Ok(Some((answer.unwrap_or_else(error), self)))
    }
}
