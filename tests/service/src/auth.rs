//! A token server, and an https:// door to the same service that takes only its tokens.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::{Context, Service, serve};

pub const QUOTA_PROJECT: &str = "the-quota-project";
const REFRESH_TOKEN: &str = "the-refresh-token";

#[derive(Default)]
pub struct Tokens {
    pub lifetime: Duration,
    /// Each access token that was issued, with when it expires.
    pub issued: HashMap<String, Instant>,
    /// How many calls or appends came with a token that had expired.
    pub expired_uses: usize,
}

impl Tokens {
    /// Whether the headers have a token that is still valid. They must also name the quota project.
    pub(super) fn accept(&mut self, headers: &HeaderMap) -> bool {
        assert_eq!(headers["x-goog-user-project"], QUOTA_PROJECT);
        let token = headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
        let is_valid = Instant::now() < self.issued[token];
        self.expired_uses += usize::from(!is_valid);
        is_valid
    }
}

pub struct SecureEndpoint {
    pub url: String,
    /// For the client to trust.
    pub certificate_pem: String,
    /// As `gcloud auth application-default login` writes it, but for the fake's token server.
    pub credentials_json: String,
}

impl Service {
    pub fn secure_endpoint(&self, token_lifetime: Duration) -> SecureEndpoint {
        self.state().tokens.lifetime = token_lifetime;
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

        let listener = self.runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let state = self.state.clone();
        self.runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let context =
                    Context { state: state.clone(), cut: Arc::default(), is_secure: true };
                let handshake = acceptor.accept(socket);
                tokio::spawn(async move { serve(handshake.await.unwrap(), context).await });
            }
        });
        let credentials = json!({
            "type": "authorized_user",
            "client_id": "id",
            "client_secret": "secret",
            "refresh_token": REFRESH_TOKEN,
            "quota_project_id": QUOTA_PROJECT,
            "token_uri": format!("{}/token", self.url),
        });
        SecureEndpoint {
            url,
            certificate_pem: certified.cert.pem(),
            credentials_json: credentials.to_string(),
        }
    }
}

/// A plain login holds only the `cloud-platform` scope, so no BigQuery scope can be asked for.
pub(super) async fn issue_token(context: Context, request: Request) -> Response {
    let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap();
    let body = String::from_utf8_lossy(&body);
    if !body.contains(REFRESH_TOKEN) || body.contains("bigquery") {
        return (StatusCode::BAD_REQUEST, json!({"error": "invalid_scope"}).to_string())
            .into_response();
    }
    let tokens = &mut context.state().tokens;
    let token = format!("token-{}", tokens.issued.len());
    tokens.issued.insert(token.clone(), Instant::now() + tokens.lifetime);
    let lifetime = tokens.lifetime.as_secs();
    json!({"access_token": token, "expires_in": lifetime, "token_type": "Bearer"})
        .to_string()
        .into_response()
}
