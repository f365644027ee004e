//! The path from a credentials file to an authorized call, all on loopback.
//!
//! It needs Linux, where `SSL_CERT_FILE` makes both HTTP libraries trust the fake's certificate.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::exactly_once::row;
use crate::sandbox::{assert_has, wait_until};
use crate::secure_endpoint::{SecureEndpoint, proxy};
use crate::write::start;

#[test]
fn a_token_that_expires_in_mid_load_is_renewed_and_the_quota_project_is_always_named() {
    let (service, sandbox) = start(0..0);
    let endpoint = SecureEndpoint::start(&service, Duration::from_secs(3));
    sandbox.write("certificate.pem", &endpoint.certificate_pem);
    sandbox.write("credentials.json", &endpoint.credentials_json);
    let url = endpoint.url.as_str();
    let mut child = sandbox
        .command(&[
            "write",
            "p.d.t",
            "--stream=committed",
            "--grpc-endpoint",
            url,
            "--rest-endpoint",
            url,
        ])
        .env_clear()
        .env("GOOGLE_APPLICATION_CREDENTIALS", "credentials.json")
        .env("SSL_CERT_FILE", "certificate.pem")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();

    writeln!(pipe, "{}", row(0, false)).unwrap();
    wait_until(|| service.ids() == [0] || child.try_wait().unwrap().is_some());
    let last_expiry = endpoint.tokens.lock().unwrap().issued.values().copied().max().unwrap();
    wait_until(|| Instant::now() > last_expiry);
    writeln!(pipe, "{}", row(1, false)).unwrap();
    drop(pipe);

    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["2 rows in the table, 0 not"]);
    assert_eq!((output.status.code(), service.ids()), (Some(0), vec![0, 1]));
    assert!(
        endpoint.tokens.lock().unwrap().expired_uses > 0,
        "the open call should have outlived its token"
    );
}

#[test]
fn both_apis_go_through_the_proxy_unless_it_is_ruled_out() {
    let (service, sandbox) = start(0..3);
    let endpoint = SecureEndpoint::start(&service, Duration::from_secs(3600));
    sandbox.write("certificate.pem", &endpoint.certificate_pem);
    sandbox.write("credentials.json", &endpoint.credentials_json);
    let (proxy_address, requests) = proxy(&service, endpoint.url.trim_start_matches("https://"));
    let write = |url: &str, no_proxy: &str| {
        let output = sandbox
            .command(&["write", "p.d.t", "rows", "--grpc-endpoint", url, "--rest-endpoint", url])
            .env_clear()
            .env("GOOGLE_APPLICATION_CREDENTIALS", "credentials.json")
            .env("SSL_CERT_FILE", "certificate.pem")
            .env("HTTPS_PROXY", format!("http://user:pass@{proxy_address}"))
            .env("NO_PROXY", no_proxy)
            .output();
        assert_has(&String::from_utf8_lossy(&output.unwrap().stderr), &["3 rows in the table"]);
    };
    // The plain door speaks no TLS, so only the proxy can lead such calls to the secure one.
    write(&service.url.replace("http:", "https:"), "");
    let tunnels = requests.lock().unwrap().clone();
    assert!(tunnels.len() >= 3, "one for REST, one for calls and one for appends: {tunnels:?}");
    tunnels.iter().for_each(|head| assert_has(head, &["CONNECT 127.0.0.1:", "Basic dXNlcjpwYXNz"]));
    write(&endpoint.url, "127.0.0.1");
    assert_eq!(requests.lock().unwrap().len(), tunnels.len());
}
