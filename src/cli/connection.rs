//! How commands reach BigQuery.

use std::time::Duration;

use clap::Args;

use crate::client::{Client, Config};
use crate::diagnostic::{Diagnostic, Diagnostics};

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct Connection {
    /// In place of Google's Write API. With http://, no credentials are looked up or sent
    #[arg(long, value_name = "URL")]
    grpc_endpoint: Option<String>,
    /// In place of Google's REST API. With http://, no credentials are looked up or sent
    #[arg(long, value_name = "URL")]
    rest_endpoint: Option<String>,
    /// How long to retry, or to wait for an answer, without any progress [default: 120; 600 for a column that is new]
    #[arg(long, value_name = "SECONDS")]
    retry_for: Option<u32>,
}

impl Connection {
    /// Runs `work` on a runtime of its own, so that commands without a connection start none.
    pub fn run<T>(
        &self,
        work: impl AsyncFnOnce(Client) -> Result<T, Diagnostics>,
    ) -> Result<T, Diagnostics> {
        let mut config = Config {
            grpc_endpoint: self.grpc_endpoint.clone(),
            rest_endpoint: self.rest_endpoint.clone(),
            ..Config::default()
        };
        if let Some(seconds) = self.retry_for {
            config.retry_for = Duration::from_secs(seconds.into());
            config.wait_for_new_column = config.retry_for;
        }
        super::log::show_warnings();
        // One worker drives every connection. More would each keep freed pages in an arena of their own.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime =
            runtime.map_err(|error| Diagnostic::failure(format!("cannot start: {error}")))?;
        let result = runtime.block_on(async { work(Client::new(config)?).await });
        runtime.shutdown_background();
        result
    }
}
