//! The path from a credentials file to an authorized call, all on loopback.
//!
//! It needs Linux, where `SSL_CERT_FILE` makes both HTTP libraries trust the fake's certificate.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::exactly_once::row;
use crate::sandbox::{assert_has, wait_until};
use crate::write::start;

#[test]
fn a_token_that_expires_in_mid_load_is_renewed_and_the_quota_project_is_always_named() {
    let (service, sandbox) = start(0..0);
    let endpoint = service.secure_endpoint(Duration::from_secs(3));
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
    let last_expiry = service.state().tokens.issued.values().copied().max().unwrap();
    wait_until(|| Instant::now() > last_expiry);
    writeln!(pipe, "{}", row(1, false)).unwrap();
    drop(pipe);

    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["2 rows in the table, 0 not"]);
    assert_eq!((output.status.code(), service.ids()), (Some(0), vec![0, 1]));
    assert!(
        service.state().tokens.expired_uses > 0,
        "the open call should have outlived its token"
    );
}
