//! A strict fake of BigQuery, on loopback: the Write API, the REST calls, and faults in both.
//!
//! It follows Google's documentation, and shares no code with the client.

#![allow(missing_docs, reason = "it is public only for this crate's own tests")]

mod append;
mod catalog;
mod changes;
mod defaults;
mod rest;
mod rows;
mod storage;
mod values;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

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
    /// Every call of the Write API has its connection cut.
    pub is_down: bool,
    /// How many streams have ever been created.
    pub streams_created: usize,
    /// The bodies of the calls of jobs.query.
    pub queries: Vec<Value>,
}

#[derive(Default)]
pub struct LiveTable {
    pub resource: Value,
    /// In the REST API's `f` and `v` form.
    pub rows: Vec<Value>,
    /// For each primary key, the highest sequence number of its changes.
    pub sequences: HashMap<String, Vec<u64>>,
}

/// What a request's handler can reach.
#[derive(Clone)]
struct Context {
    state: Arc<Mutex<State>>,
    /// Drops the request's TCP connection.
    cut: Arc<Notify>,
    /// Says whether a call's credentials are good. Without it, a call must have none.
    gatekeeper: Option<Gatekeeper>,
}

pub type Gatekeeper = Arc<dyn Fn(&axum::http::HeaderMap) -> bool + Send + Sync>;

impl Context {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn is_authorized(&self, headers: &axum::http::HeaderMap) -> bool {
        match &self.gatekeeper {
            Some(accepts) => accepts(headers),
            None => !headers.contains_key("authorization"),
        }
    }

    async fn cut<T>(&self) -> T {
        self.cut.notify_one();
        std::future::pending().await
    }
}

pub struct Service {
    state: Arc<Mutex<State>>,
    pub url: String,
    pub runtime: tokio::runtime::Handle,
    /// It is taken when the service is dropped.
    owned_runtime: Option<tokio::runtime::Runtime>,
}

/// The usual way to drop a runtime would panic inside an async test.
impl Drop for Service {
    fn drop(&mut self) {
        self.owned_runtime
            .take()
            .into_iter()
            .for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

impl Service {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()
            .unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let service = Self {
            state: Arc::default(),
            url: format!("http://{}", listener.local_addr().unwrap()),
            runtime: runtime.handle().clone(),
            owned_runtime: Some(runtime),
        };
        let door = service.door(None);
        service.runtime.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                tokio::spawn(door.clone().serve(socket));
            }
        });
        service
    }

    /// A way in for connections that something else accepts, such as those with TLS.
    pub fn door(&self, gatekeeper: Option<Gatekeeper>) -> Door {
        Door { state: self.state.clone(), gatekeeper }
    }

    /// With the table `p.d.t`.
    pub fn with_table(fields: Value) -> Self {
        let service = Self::start();
        let resource = json!({"tableReference": {"tableId": "t"}, "schema": {"fields": fields}});
        service.state().datasets.insert("d".into(), json!({}));
        service.state().put_table("d.t", resource);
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

#[derive(Clone)]
pub struct Door {
    state: Arc<Mutex<State>>,
    gatekeeper: Option<Gatekeeper>,
}

impl Door {
    pub async fn serve(
        self,
        socket: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin + Send + 'static,
    ) {
        let cut = Arc::<Notify>::default();
        let context = Context { state: self.state, cut: cut.clone(), gatekeeper: self.gatekeeper };
        let handler = axum::Router::new().fallback(move |request: Request| async move {
            match request
                .uri()
                .path()
                .strip_prefix("/google.cloud.bigquery.storage.v1.BigQueryWrite/")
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
}

impl State {
    /// Creates the table `dataset.table`, or replaces its resource.
    pub fn put_table(&mut self, id: &str, mut resource: Value) {
        resource["type"] = json!("TABLE");
        resource["etag"] = json!("0");
        self.tables.entry(id.to_owned()).or_default().set_resource(resource);
    }
}

impl LiveTable {
    /// Its rows follow the schema: a new column is NULL in them, and a dropped one is gone.
    fn set_resource(&mut self, resource: Value) {
        for row in &mut self.rows {
            rows::reshape(row, &self.resource["schema"]["fields"], &resource["schema"]["fields"]);
        }
        self.resource = resource;
    }
}
