//! When to try again, and how long to wait first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::Instant;

use super::{Config, Error};

const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// A host that has never answered is more likely mistyped than down.
const FIRST_CONTACT: Duration = Duration::from_secs(3);

/// The library repeats a failure to get a token for 10 seconds before it asks again.
const FIRST_TOKEN: Duration = Duration::from_secs(12);

/// What one failed attempt allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retry {
    Never,
    /// The service turned the call down for now, so it had no effect.
    Refused,
    /// The call did not get as far as the service.
    Unreached,
    /// No token could be fetched for it, for a reason that may pass.
    NoToken,
    /// The call may have had its effect.
    Unknown,
    /// A long call can outlive its token. A new call takes the current one, but few are worth trying.
    Unauthenticated,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub retry: Retry,
    pub error: Error,
}

impl Failure {
    pub fn new(retry: Retry, error: Error) -> Self {
        Self { retry, error }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Retry::Never, error)
    }
}

/// Whether an endpoint has ever answered.
#[derive(Debug, Default)]
pub(super) struct Contact(AtomicBool);

impl Contact {
    pub fn made(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The waits of one run of failures.
pub(super) struct Backoff {
    delays: ExponentialBackoff,
    budget: Duration,
    first_failure: Option<Instant>,
    unauthenticated: u8,
}

impl Backoff {
    pub fn new(config: &Config) -> Self {
        let builder = ExponentialBuilder::new().with_jitter().without_max_times();
        let delays =
            builder.with_min_delay(config.first_retry_delay).with_max_delay(LONGEST_DELAY).build();
        Self { delays, budget: config.retry_for, first_failure: None, unauthenticated: 0 }
    }

    /// How long to wait before the next attempt, or the error if there is to be none.
    pub fn after(
        &mut self,
        Failure { retry, error }: Failure,
        contact: &Contact,
    ) -> Result<Duration, Error> {
        let elapsed = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        self.unauthenticated += u8::from(retry == Retry::Unauthenticated);
        let budget = match retry {
            Retry::Never => return Err(error),
            Retry::Unauthenticated if self.unauthenticated > 2 => return Err(error),
            Retry::Unreached if !contact.0.load(Ordering::Relaxed) => {
                self.budget.min(FIRST_CONTACT)
            }
            Retry::NoToken if !contact.0.load(Ordering::Relaxed) => self.budget.min(FIRST_TOKEN),
            _ => self.budget,
        };
        match (self.delays.next(), budget.checked_sub(elapsed)) {
            (Some(delay), Some(left)) if !left.is_zero() => Ok(delay.min(left)),
            _ => Err(error.context(format_args!("gave up after {elapsed:.0?}"))),
        }
    }
}

pub(super) async fn retrying<T, F: Future<Output = Result<T, Failure>>>(
    config: &Config,
    contact: &Contact,
    mut attempt: impl FnMut() -> F,
) -> Result<T, Error> {
    let mut backoff = Backoff::new(config);
    loop {
        match attempt().await {
            Ok(value) => return Ok(value),
            Err(failure) => tokio::time::sleep(backoff.after(failure, contact)?).await,
        }
    }
}
