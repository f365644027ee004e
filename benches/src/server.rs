//! A loopback server, in a process of its own, that counts appended rows and replays one page.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Query, Request};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, TryStreamExt};
use googleapis_tonic_google_cloud_bigquery_storage_v1::google::cloud::bigquery::storage::v1 as api;
use prost::bytes::Bytes;
use serde_json::{Value, json};
use tonic::server::Grpc;
use tonic::{Status, Streaming};
use tonic_prost::ProstCodec;

use crate::{data, read, this_program};

pub struct Loopback {
    process: Child,
    pub address: String,
    pub url: String,
}

impl Loopback {
    /// It acknowledges each append after `delay_ms`, and its table has `rows` to read.
    pub fn start(table: &str, delay_ms: u64, rows: usize) -> Self {
        let arguments = ["server", table, &delay_ms.to_string(), &rows.to_string()];
        let mut process =
            Command::new(this_program()).args(arguments).stdout(Stdio::piped()).spawn().unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url: format!("http://{address}"), address }
    }

    pub fn client(&self) -> bqschema::client::Client {
        client_at(&self.url)
    }
}

pub fn client_at(url: &str) -> bqschema::client::Client {
    let (grpc_endpoint, rest_endpoint) = (Some(url.to_owned()), Some(url.to_owned()));
    bqschema::client::Client::new(bqschema::client::Config {
        grpc_endpoint,
        rest_endpoint,
        ..Default::default()
    })
    .unwrap()
}

impl Drop for Loopback {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[derive(prost::Message)]
struct Append {
    #[prost(string, tag = "1")]
    stream: String,
    #[prost(message, required, tag = "4")]
    data: Data,
}

#[derive(prost::Message)]
struct Data {
    #[prost(bytes = "bytes", tag = "2")]
    rows: Bytes,
}

struct Server {
    resource: Value,
    page: String,
    pages: usize,
    delay: Duration,
    counts: Mutex<HashMap<String, i64>>,
}

#[tokio::main(flavor = "current_thread")]
pub async fn serve(table: &str, delay_ms: &str, rows: &str) {
    let columns = data::table(table).columns().to_vec();
    let pages = rows.parse::<usize>().unwrap() / read::PAGE_ROWS;
    let server = Arc::new(Server {
        resource: json!({"tableReference": {"projectId": "p", "datasetId": "d", "tableId": "t"}, "schema": {"fields": columns}}),
        page: if pages > 0 { read::page(table) } else { String::new() },
        pages,
        delay: Duration::from_millis(delay_ms.parse().unwrap()),
        counts: Mutex::default(),
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    println!("{}", listener.local_addr().unwrap());
    let router = axum::Router::new().fallback(move |request| handle(server, request));
    axum::serve(listener.tap_io(|socket| socket.set_nodelay(true).unwrap()), router).await.unwrap();
}

async fn unary<Q, R>(request: Request, answer: impl Fn(Q) -> R + Send) -> Response
where
    Q: prost::Message + Default + 'static,
    R: prost::Message + 'static,
{
    let service = tower::service_fn(move |call: tonic::Request<Q>| {
        std::future::ready(Ok::<_, Status>(tonic::Response::new(answer(call.into_inner()))))
    });
    Grpc::new(ProstCodec::default()).unary(service, request).await.into_response()
}

async fn handle(server: Arc<Server>, request: Request) -> Response {
    match request.uri().path().rsplit('/').next().unwrap() {
        "CreateWriteStream" => {
            unary(request, |call: api::CreateWriteStreamRequest| api::WriteStream {
                name: format!("{}/streams/{}", call.parent, fastrand::u64(..)),
                ..Default::default()
            })
            .await
        }
        "GetWriteStream" => {
            unary(request, |call: api::GetWriteStreamRequest| api::WriteStream {
                name: call.name,
                ..Default::default()
            })
            .await
        }
        "FinalizeWriteStream" => {
            unary(request, |call: api::FinalizeWriteStreamRequest| {
                api::FinalizeWriteStreamResponse {
                    row_count: server.counts.lock().unwrap()[&call.name],
                }
            })
            .await
        }
        "BatchCommitWriteStreams" => {
            unary(request, |_: api::BatchCommitWriteStreamsRequest| {
                api::BatchCommitWriteStreamsResponse {
                    commit_time: Some(Default::default()),
                    ..Default::default()
                }
            })
            .await
        }
        "AppendRows" => {
            let service = tower::service_fn(|call: tonic::Request<Streaming<Append>>| {
                let server = server.clone();
                let answers = call
                    .into_inner()
                    .map_ok(move |append| acknowledge(server.clone(), append))
                    .try_buffered(1000);
                std::future::ready(Ok::<_, Status>(tonic::Response::new(answers.boxed())))
            });
            Grpc::new(ProstCodec::default())
                .max_decoding_message_size(20 << 20)
                .streaming(service, request)
                .await
                .into_response()
        }
        "data" => {
            let query: HashMap<String, String> = Query::try_from_uri(request.uri()).unwrap().0;
            let next = query.get("pageToken").map_or(0, |token| token.parse().unwrap()) + 1;
            let (token, total) = (
                json!((next < server.pages).then(|| next.to_string())),
                server.pages * read::PAGE_ROWS,
            );
            format!(r#"{{"totalRows":"{total}","pageToken":{token},"rows":{}}}"#, server.page)
                .into_response()
        }
        _ => server.resource.to_string().into_response(),
    }
}

async fn acknowledge(
    server: Arc<Server>,
    append: Append,
) -> Result<api::AppendRowsResponse, Status> {
    let (mut rest, mut rows) = (&append.data.rows[..], 0);
    while let [_key, after @ ..] = rest {
        rest = after;
        let length = prost::encoding::decode_varint(&mut rest).unwrap();
        (rest, rows) = (&rest[length as usize..], rows + 1);
    }
    *server.counts.lock().unwrap().entry(append.stream).or_default() += rows;
    drop(append.data);
    if !server.delay.is_zero() {
        tokio::time::sleep(server.delay).await;
    }
    let response = Some(api::append_rows_response::Response::AppendResult(Default::default()));
    Ok(api::AppendRowsResponse { response, ..Default::default() })
}
