//! The Write API's streams, its unary calls, and its faults.

use axum::response::{IntoResponse, Response};
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::storage_error::StorageErrorCode;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::write_stream::Type;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1::{self as api};
use googleapis_tonic_google_rpc::google::rpc;
use prost::Message;
use serde_json::Value;
use tonic::server::Grpc;
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::append::{Append, AppendCall};
use super::{Context, Service, State, rows};

/// What can go wrong with one call of the Write API.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// Nothing: this call works, and the next fault is for the one after it.
    None,
    /// The connection is cut before the call has its effect.
    CutBefore,
    /// The call has its effect, and the connection is cut before the answer.
    CutAfter,
    /// The connection is cut. The request, and those received behind it, may take effect at any later time.
    CutAndApplyLate,
    /// The call ends as if the rows had a column that the table lacks.
    UnknownColumn,
    /// An error in place of the answer, on a connection that stays usable.
    Refuse(Code),
    /// The call has its effect, and is answered with an internal error.
    LoseAnswer,
    /// The call ends with this status, and has no effect.
    End(Code),
    /// The call has no effect, and is never answered.
    StallBefore,
    /// The call has its effect, and is never answered.
    StallAfter,
}

pub(super) struct Stream {
    table: String,
    pub kind: Type,
    pub rows: Vec<Value>,
    /// How many of the rows are in the table.
    published: usize,
    pub is_finalized: bool,
    is_committed: bool,
}

impl Stream {
    fn new(table: String, kind: Type) -> Self {
        Self {
            table,
            kind,
            rows: Vec::new(),
            published: 0,
            is_finalized: false,
            is_committed: false,
        }
    }
}

impl State {
    pub(super) fn fault(&mut self, method: &str) -> Fault {
        self.hooks.remove(method).into_iter().for_each(|hook| hook());
        if self.is_down {
            return Fault::CutBefore;
        }
        let listed = match method {
            "AppendRows" => self.append_faults.pop_front(),
            _ => self.call_faults.pop_front_if(|(name, _)| *name == method).map(|(_, fault)| fault),
        };
        let faults = [
            Fault::CutBefore,
            Fault::CutAfter,
            Fault::CutAndApplyLate,
            Fault::Refuse(Code::ResourceExhausted),
            Fault::LoseAnswer,
            Fault::End(Code::Aborted),
        ];
        listed
            .or_else(|| {
                self.random_faults
                    .as_mut()
                    .and_then(|rng| rng.choice(faults).filter(|_| rng.u8(..4) == 0))
            })
            .unwrap_or(Fault::None)
    }

    pub(super) fn table_of(&self, name: &str) -> Result<String, Status> {
        let parts: Vec<_> = name.split('/').collect();
        let without_partition = parts[5].split('$').next().unwrap_or_default();
        Some(format!("{}.{without_partition}", parts[3]))
            .filter(|table| self.tables.contains_key(table))
            .ok_or(Status::not_found(name))
    }

    pub(super) fn stream(&mut self, name: &str) -> Result<&mut Stream, Status> {
        self.streams.get_mut(name).ok_or_else(|| {
            let details = storage_error(Code::NotFound, StorageErrorCode::StreamNotFound);
            Status::with_details(Code::NotFound, name, details.encode_to_vec().into())
        })
    }

    pub fn expire_streams(&mut self) {
        self.streams.clear();
    }

    pub(super) fn publish(&mut self, name: &str, count: usize) {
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
        let name = format!("{}/streams/s{}", request.parent, self.streams_created);
        self.streams_created += 1;
        let name = if self.streams.contains_key(&name) { name + "b" } else { name };
        self.streams.insert(name.clone(), Stream::new(table, kind));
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
    pub(super) fn schema(&self, table: &str) -> api::TableSchema {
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
}

impl Service {
    /// Adds a committed stream to `p.d.t`, whose rows have these values in their first column.
    pub fn add_committed_stream(&self, name: &str, ids: &[u64]) {
        let rows = ids.iter().map(|id| serde_json::json!({"f": [{"v": id.to_string()}]})).collect();
        let stream = Stream { rows, ..Stream::new("d.t".into(), Type::Committed) };
        let mut state = self.state();
        state.streams.insert(name.to_owned(), stream);
        state.publish(name, ids.len());
    }
}

pub(super) fn storage_error(code: Code, storage_code: StorageErrorCode) -> rpc::Status {
    let detail = api::StorageError { code: storage_code.into(), ..Default::default() };
    let detail = prost_types::Any {
        type_url: "type.googleapis.com/google.cloud.bigquery.storage.v1.StorageError".into(),
        value: detail.encode_to_vec(),
    };
    rpc::Status {
        code: code.into(),
        message: storage_code.as_str_name().into(),
        details: vec![detail],
    }
}

pub(super) fn check_routing(header: Option<&str>, key: &str, name: &str) -> Result<(), Status> {
    let routing =
        percent_encoding::percent_decode_str(header.unwrap_or_default()).decode_utf8_lossy();
    if routing == format!("{key}={name}") {
        Ok(())
    } else {
        Err(Status::invalid_argument(format!("cannot route `{routing}`")))
    }
}

/// Does `work`, with a fault. An inner error leaves an append's connection usable.
pub(super) async fn with_fault<T>(
    context: &Context,
    fault: Fault,
    work: impl FnOnce(&mut State) -> Result<T, Status>,
) -> Result<Result<T, Code>, Status> {
    match fault {
        Fault::CutBefore | Fault::CutAndApplyLate => context.cut().await,
        Fault::StallBefore => std::future::pending().await,
        Fault::Refuse(code) => return Ok(Err(code)),
        Fault::End(code) => return Err(Status::new(code, "the call is ended")),
        Fault::UnknownColumn => return Err(Status::invalid_argument(rows::EXTRA_FIELDS)),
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
    let headers = request.headers().clone();
    if !context.is_authorized(&headers) {
        return Status::unauthenticated("the token has expired").into_http();
    }
    macro_rules! unary {
        ($request:ident, $key:ident, $work:ident) => {{
            let service = tower::service_fn(|request: Request<api::$request>| async move {
                check_routing(routing, stringify!($key), &request.get_ref().$key)?;
                let fault = context.state().fault(method);
                let answer =
                    with_fault(context, fault, |state| state.$work(request.into_inner())).await?;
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
                    headers: headers.clone(),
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
