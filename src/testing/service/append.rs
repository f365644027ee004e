//! AppendRows.

use std::collections::HashMap;
use std::time::Duration;

use axum::http::HeaderMap;
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1 as api;
use googleapis_tonic_google_rpc::google::rpc;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor};
use tokio::time::timeout;
use tonic::{Code, Status, Streaming};

use self::api::append_rows_response::{AppendResult, Response};
use self::api::storage_error::StorageErrorCode;
use self::api::write_stream::Type;
use super::changes::Row;
use super::storage::{check_routing, storage_error, with_fault};
use super::{Context, Fault, State, rows};

const USE_DEFAULT: i32 = 2;

/// The request, declared anew so that `prost_types` does not drop the descriptor's options.
#[derive(Message)]
pub(super) struct Append {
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

pub(super) struct LateRequest {
    request: Append,
    descriptor: MessageDescriptor,
}

impl State {
    fn append(
        &mut self,
        request: &Append,
        descriptor: &MessageDescriptor,
    ) -> Result<api::AppendRowsResponse, Status> {
        let name = &request.write_stream;
        let table = self.table_of(name)?;
        let is_default = name.ends_with("/streams/_default");
        assert!(
            !request.data.rows.serialized_rows.is_empty() && request.encoded_len() < 20_000_000
        );
        assert_ne!(request.offset.is_some(), is_default);
        if let Some(offset) = request.offset {
            let stream = self.stream(name)?;
            match (offset as usize).cmp(&stream.rows.len()) {
                _ if stream.is_finalized => {
                    let status =
                        storage_error(Code::InvalidArgument, StorageErrorCode::StreamFinalized);
                    return Ok(api::AppendRowsResponse {
                        response: Some(Response::Error(status)),
                        ..Default::default()
                    });
                }
                std::cmp::Ordering::Less => return Ok(error(Code::AlreadyExists)),
                std::cmp::Ordering::Greater => return Ok(error(Code::OutOfRange)),
                std::cmp::Ordering::Equal => {}
            }
        }
        let rows = match self.decode(request, descriptor, &table) {
            Ok(rows) => rows,
            Err(row_errors) => {
                return Ok(api::AppendRowsResponse { row_errors, ..error(Code::InvalidArgument) });
            }
        };
        if is_default {
            self.tables.get_mut(&table).unwrap().apply(rows);
        } else {
            let stream = self.stream(name)?;
            stream.rows.extend(rows.into_iter().map(|row| row.cells));
            if stream.kind == Type::Committed {
                let length = stream.rows.len();
                self.publish(name, length);
            }
        }
        Ok(api::AppendRowsResponse {
            response: Some(Response::AppendResult(AppendResult { offset: request.offset })),
            updated_schema: self.notice_of_new_schema.then(|| self.schema(&table)),
            ..Default::default()
        })
    }

    fn decode(
        &self,
        request: &Append,
        descriptor: &MessageDescriptor,
        table: &str,
    ) -> Result<Vec<Row>, Vec<api::RowError>> {
        let columns = &self.tables[table].resource["schema"]["fields"];
        let takes_default = |column: &str| {
            *request.missing.get(column).unwrap_or(&request.default_missing) == USE_DEFAULT
        };
        let (mut decoded, mut errors) = (Vec::new(), Vec::new());
        for (bytes, index) in request.data.rows.serialized_rows.iter().zip(0..) {
            let message = DynamicMessage::decode(descriptor.clone(), &bytes[..]).unwrap();
            let change_type = message.get_field_by_name("_CHANGE_TYPE");
            let is_upsert = change_type.map(|change| change.as_str() == Some("UPSERT"));
            let sequence = message.get_field_by_name("_CHANGE_SEQUENCE_NUMBER").and_then(|text| {
                text.as_str()?
                    .split('/')
                    .map(|section| u64::from_str_radix(section, 16).ok())
                    .collect()
            });
            match rows::record(&message, columns, &takes_default) {
                Ok(cells) => decoded.push(Row { cells, is_upsert, sequence }),
                Err(message) => errors.push(api::RowError { index, code: 1, message }),
            }
        }
        errors.truncate(if self.lists_every_row_error { usize::MAX } else { 2 });
        if errors.is_empty() { Ok(decoded) } else { Err(errors) }
    }

    /// Nobody hears the answers. A request with an offset stays, to wait for a moment that suits it.
    fn apply_late_requests(&mut self) {
        for late in std::mem::take(&mut self.late_requests) {
            let _ = self.append(&late.request, &late.descriptor);
            if late.request.offset.is_some() {
                self.late_requests.push(late);
            }
        }
    }
}

fn error(code: Code) -> api::AppendRowsResponse {
    let status =
        rpc::Status { code: code.into(), message: code.description().into(), details: Vec::new() };
    api::AppendRowsResponse { response: Some(Response::Error(status)), ..Default::default() }
}

pub(super) struct AppendCall {
    pub requests: Streaming<Append>,
    pub context: Context,
    pub routing: Option<String>,
    pub headers: HeaderMap,
    pub descriptor: Option<MessageDescriptor>,
}

impl AppendCall {
    pub async fn next(mut self) -> Result<Option<(api::AppendRowsResponse, Self)>, Status> {
        let idle_limit = self.context.state().idle_limit.unwrap_or(Duration::MAX);
        let Ok(request) = timeout(idle_limit, self.requests.message()).await else {
            self.context.state().idle_closes += 1;
            return Err(Status::aborted("closing the stream because it has been inactive"));
        };
        let Some(request) = request? else { return Ok(None) };
        if !self.context.is_authorized(&self.headers) {
            return Err(Status::unauthenticated("the token has expired"));
        }
        check_routing(self.routing.as_deref(), "write_stream", &request.write_stream)?;
        if let Some(bytes) = &request.data.descriptor {
            let state = self.context.state();
            let columns =
                &state.tables[&state.table_of(&request.write_stream)?].resource["schema"]["fields"];
            self.descriptor = Some(rows::load(bytes, columns).map_err(Status::invalid_argument)?);
        }
        let no_schema = Status::invalid_argument("the first request has no writer schema");
        let descriptor = self.descriptor.clone().ok_or(no_schema)?;

        let fault = self.context.state().fault("AppendRows");
        if fault == Fault::CutAndApplyLate {
            self.hold_back(request, descriptor).await;
            return self.context.cut().await;
        }
        let append = |state: &mut State| {
            state.request_sizes.push(request.encoded_len());
            let answer = state.append(&request, &descriptor);
            state.apply_late_requests();
            answer
        };
        let answer = with_fault(&self.context, fault, append).await?;
        Ok(Some((answer.unwrap_or_else(error), self)))
    }

    /// Keeps a request, and those that arrive just behind it, for later.
    async fn hold_back(&mut self, first: Append, descriptor: MessageDescriptor) {
        let mut requests = vec![first];
        while let Ok(Ok(Some(next))) =
            timeout(Duration::from_millis(10), self.requests.message()).await
        {
            requests.push(next);
        }
        let late = requests
            .into_iter()
            .map(|request| LateRequest { request, descriptor: descriptor.clone() });
        self.context.state().late_requests.extend(late);
    }
}
