//! A strict fake of BigQuery, on loopback: the Write API, the REST calls, and faults in both.
//!
//! It follows Google's documentation, and shares no code with the client.

mod append;
mod auth;
mod catalog;
mod rest;
mod rows;
mod storage;
mod values;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

pub use auth::SecureEndpoint;
use axum::extract::Request;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
pub use rest::RestFault;
pub use rows::REFUSED_TEXT;
use serde_json::{Value, json};
pub use storage::Fault;
use tokio::sync::Notify;

#[derive(Default)]
pub struct State {
    pub datasets: BTreeMap<String, Value>,
    /// By `dataset.table`. Any project is the same one.
    pub tables: BTreeMap<String, LiveTable>,
    streams: HashMap<String, storage::Stream>,
    /// For the next appends, and for the next other calls of the Write API.
    pub append_faults: VecDeque<Fault>,
    pub call_faults: VecDeque<(&'static str, Fault)>,
    /// Once those are used up, a quarter of all calls fail in a way that this picks.
    pub random_faults: Option<fastrand::Rng>,
    /// For the next REST calls whose method and path hold the text.
    pub rest_faults: VecDeque<(&'static str, RestFault)>,
    pub rest_calls: Vec<String>,
    pub request_sizes: Vec<usize>,
    pub notice_of_new_schema: bool,
    /// An append call that gets no request for this long is ended with ABORTED.
    pub idle_limit: Option<std::time::Duration>,
    pub idle_closes: usize,
    /// Requests from connections that were cut. Each is tried again after every later append.
    late_requests: Vec<append::LateRequest>,
    /// Otherwise only a request's first two refused rows are named, as the list need not be complete.
    pub lists_every_row_error: bool,
    /// Run once, at the first `tables.get` or the first call of a Write API method of that name.
    pub hooks: HashMap<&'static str, Box<dyn FnOnce() + Send>>,
    pub tokens: auth::Tokens,
}

#[derive(Default)]
pub struct LiveTable {
    pub resource: Value,
    /// In the REST API's `f` and `v` form.
    pub rows: Vec<Value>,
}

/// What a request's handler can reach.
#[derive(Clone)]
struct Context {
    state: Arc<Mutex<State>>,
    /// Drops the request's TCP connection.
    cut: Arc<Notify>,
    /// Whether the connection is to the https:// endpoint, which wants a token.
    is_secure: bool,
}

impl Context {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn is_authorized(&self, headers: &axum::http::HeaderMap) -> bool {
        assert_eq!(
            headers.contains_key("authorization"),
            self.is_secure,
            "credentials go over https:// only"
        );
        !self.is_secure || self.state().tokens.accept(headers)
    }

    async fn cut<T>(&self) -> T {
        self.cut.notify_one();
        std::future::pending().await
    }
}

pub struct Service {
    state: Arc<Mutex<State>>,
    pub url: String,
    pub runtime: tokio::runtime::Runtime,
}

impl Service {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, state) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                tokio::spawn(serve(
                    socket,
                    Context { state: shared.clone(), cut: Arc::default(), is_secure: false },
                ));
            }
        });
        Self { state, url, runtime }
    }

    /// With the table `p.d.t`.
    pub fn with_table(fields: Value) -> Self {
        let service = Self::start();
        let resource = json!({"tableReference": {"tableId": "t"}, "type": "TABLE", "etag": "0", "schema": {"fields": fields}});
        service.state().datasets.insert("d".into(), json!({}));
        service.state().tables.insert("d.t".into(), LiveTable { resource, rows: Vec::new() });
        service
    }

    /// Makes the first column of `p.d.t` its primary key.
    pub fn with_primary_key(self) -> Self {
        let mut state = self.state();
        let resource = &mut state.tables.get_mut("d.t").unwrap().resource;
        resource["tableConstraints"] =
            json!({"primaryKey": {"columns": [resource["schema"]["fields"][0]["name"]]}});
        drop(state);
        self
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The first column of `p.d.t`, in the order of arrival.
    pub fn ids(&self) -> Vec<u64> {
        self.state().tables["d.t"]
            .rows
            .iter()
            .map(|row| row["f"][0]["v"].as_str().unwrap().parse().unwrap())
            .collect()
    }

    pub fn sorted_ids(&self) -> Vec<u64> {
        let mut ids = self.ids();
        ids.sort_unstable();
        ids
    }
}

async fn serve(
    socket: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin + Send + 'static,
    context: Context,
) {
    let cut = context.cut.clone();
    let handler = axum::Router::new().fallback(move |request: Request| async move {
        if request.uri().path() == "/token" {
            return auth::issue_token(context, request).await;
        }
        match request.uri().path().strip_prefix("/google.cloud.bigquery.storage.v1.BigQueryWrite/")
        {
            Some(method) => storage::handle(context, method.to_owned(), request).await,
            None => rest::handle(context, request).await,
        }
    });
    let builder = hyper_util::server::conn::auto::Builder::new(TokioExecutor::new());
    tokio::select! {
        _ = builder.serve_connection(TokioIo::new(socket), TowerToHyperService::new(handler)) => {}
        () = cut.notified() => {}
    }
}
