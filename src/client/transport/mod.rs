//! Gets one call to the service and its answer back: credentials, HTTP, gRPC and retries.

mod credentials;
pub(super) mod grpc;
mod proxy;
pub(super) mod rest;
pub(super) mod retry;

use std::time::Duration;

pub(super) use credentials::default_credentials;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
pub(super) const USER_AGENT: &str = concat!("bqschema/", env!("CARGO_PKG_VERSION"));
