//! Points the binary and the client at the fake service.

use std::time::Duration;

use bqschema::client::{Client, Config};
pub use bqschema::testing::service::*;

use crate::sandbox::{Ran, Sandbox};

pub trait Connect {
    /// For a client that hardly waits between retries.
    fn config(&self) -> Config;

    /// The words of a command line, with both endpoints.
    fn words<'a>(&'a self, line: &'a str) -> Vec<&'a str>;

    fn client(&self) -> Client {
        Client::new(self.config()).unwrap()
    }

    #[track_caller]
    fn run(&self, sandbox: &Sandbox, line: &str, code: i32) -> Ran {
        sandbox.run_words(&self.words(line), code)
    }
}

impl Connect for Service {
    fn config(&self) -> Config {
        let (endpoint, first_retry_delay) = (Some(self.url.clone()), Duration::from_micros(200));
        Config {
            grpc_endpoint: endpoint.clone(),
            rest_endpoint: endpoint,
            first_retry_delay,
            ..Config::default()
        }
    }

    fn words<'a>(&'a self, line: &'a str) -> Vec<&'a str> {
        line.split(' ')
            .chain(["--grpc-endpoint", &self.url, "--rest-endpoint", &self.url])
            .collect()
    }
}
