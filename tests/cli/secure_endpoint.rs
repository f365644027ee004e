//! A token server, an https:// door to the fake that takes only its tokens, and a proxy.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::service::Service;

const QUOTA_PROJECT: &str = "the-quota-project";
const REFRESH_TOKEN: &str = "the-refresh-token";

#[derive(Default)]
pub struct Tokens {
    /// Each access token that was issued, with when it expires.
    pub issued: HashMap<String, Instant>,
    /// How many calls or appends came with a token that had expired.
    pub expired_uses: usize,
}

impl Tokens {
    /// Whether the headers have a token that is still valid. They must also name the quota project.
    fn accept(&mut self, headers: &HeaderMap) -> bool {
        assert_eq!(headers["x-goog-user-project"], QUOTA_PROJECT);
        let token = headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
        let is_valid = Instant::now() < self.issued[token];
        self.expired_uses += usize::from(!is_valid);
        is_valid
    }

    /// A plain login holds only the `cloud-platform` scope, so no BigQuery scope can be asked for.
    fn issue(&mut self, request: &str, lifetime: Duration) -> (StatusCode, String) {
        if !request.contains(REFRESH_TOKEN) || request.contains("bigquery") {
            return (StatusCode::BAD_REQUEST, json!({"error": "invalid_scope"}).to_string());
        }
        let token = format!("token-{}", self.issued.len());
        self.issued.insert(token.clone(), Instant::now() + lifetime);
        let answer = json!({"access_token": token, "expires_in": lifetime.as_secs(), "token_type": "Bearer"});
        (StatusCode::OK, answer.to_string())
    }
}

pub struct SecureEndpoint {
    pub url: String,
    /// For the client to trust.
    pub certificate_pem: String,
    /// As `gcloud auth application-default login` writes it, but for this token server.
    pub credentials_json: String,
    pub tokens: Arc<Mutex<Tokens>>,
}

/// Has `serve` take each connection to a new port on loopback, and gives that address.
fn listen<F>(service: &Service, serve: impl Fn(TcpStream) -> F + Send + 'static) -> String
where
    F: Future<Output = ()> + Send + 'static,
{
    let listener = service.runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    service.runtime.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket));
        }
    });
    address
}

impl SecureEndpoint {
    pub fn start(service: &Service, token_lifetime: Duration) -> Self {
        let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certified.cert.der().clone()], key.into())
            .unwrap();
        config.alpn_protocols = vec![b"h2".to_vec()];
        let acceptor = TlsAcceptor::from(Arc::new(config));

        let tokens = Arc::<Mutex<Tokens>>::default();
        let (checked, issued) = (tokens.clone(), tokens.clone());
        let door =
            service.door(Some(Arc::new(move |headers| checked.lock().unwrap().accept(headers))));
        let address = listen(service, move |socket| {
            let (handshake, door) = (acceptor.accept(socket), door.clone());
            async move { door.serve(handshake.await.unwrap()).await }
        });
        let issue = move |request: String| async move {
            issued.lock().unwrap().issue(&request, token_lifetime)
        };
        let token_server = TowerToHyperService::new(axum::Router::new().fallback(issue));
        let token_address = listen(service, move |socket| {
            let token_server = token_server.clone();
            async move {
                let builder = auto::Builder::new(TokioExecutor::new());
                drop(builder.serve_connection(TokioIo::new(socket), token_server).await);
            }
        });
        let credentials = json!({
            "type": "authorized_user",
            "client_id": "id",
            "client_secret": "secret",
            "refresh_token": REFRESH_TOKEN,
            "quota_project_id": QUOTA_PROJECT,
            "token_uri": format!("http://{token_address}/token"),
        });
        Self {
            url: format!("https://{address}"),
            certificate_pem: certified.cert.pem(),
            credentials_json: credentials.to_string(),
            tokens,
        }
    }
}

/// A proxy that tunnels every connection to `target`, whichever address it is asked for.
///
/// Gives its own address, and the heads of the requests that it gets.
pub fn proxy(service: &Service, target: &str) -> (String, Arc<Mutex<Vec<String>>>) {
    let requests = Arc::<Mutex<Vec<String>>>::default();
    let (target, seen) = (target.to_owned(), requests.clone());
    let address = listen(service, move |socket| {
        let (target, seen) = (target.clone(), seen.clone());
        async move {
            let (mut client, mut head) = (BufReader::new(socket), String::new());
            while client.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            seen.lock().unwrap().push(head);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let mut server = TcpStream::connect(target).await.unwrap();
            drop(tokio::io::copy_bidirectional(&mut client, &mut server).await);
        }
    });
    (address, requests)
}
