//! When to try again, and how long to wait first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::Instant;

use crate::client::{Config, Error};

const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// A host that has never answered is more likely mistyped than down, so it is tried only so long.
const FIRST_CONTACT_BUDGET: Duration = Duration::from_secs(3);
/// The auth library repeats a failure to get a token for 10 seconds before it asks again.
const FIRST_TOKEN_BUDGET: Duration = Duration::from_secs(12);
const MAX_UNAUTHENTICATED_RETRIES: u8 = 2;

/// Whether a failed attempt may be made again, and whether it may have had its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::client) enum Retry {
    Never,
    /// The service turned the call down for now, so it had no effect.
    TurnedDown,
    /// The table is not found. That is final, unless the REST API shows that the table is only new.
    NotFound,
    /// The rows have a column that the Write API does not know, or not yet.
    UnknownColumn,
    /// The call did not get as far as the service.
    Unreached,
    /// No token could be fetched for it, for a reason that may pass.
    NoToken,
    /// The call may have had its effect.
    OutcomeUnknown,
    /// A long call can outlive its token. A new call takes the current one, but few are worth trying.
    Unauthenticated,
}

/// One attempt that failed.
#[derive(Debug)]
pub(in crate::client) struct Failure {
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
pub(in crate::client) struct Contact(AtomicBool);

impl Contact {
    pub fn note_answer(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn has_answered(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The waits of one unbroken run of failures.
pub(in crate::client) struct Backoff {
    delays: ExponentialBackoff,
    /// How long after the first failure to give up.
    budget: Duration,
    new_column_budget: Duration,
    first_failure: Option<Instant>,
    unauthenticated_failures: u8,
}

impl Backoff {
    pub fn new(config: &Config) -> Self {
        let delays = ExponentialBuilder::new()
            .with_jitter()
            .without_max_times()
            .with_min_delay(config.first_retry_delay)
            .with_max_delay(LONGEST_DELAY)
            .build();
        Self {
            delays,
            budget: config.retry_for,
            new_column_budget: config.wait_for_new_column,
            first_failure: None,
            unauthenticated_failures: 0,
        }
    }

    /// How long to wait before the next attempt, or the error if there is to be none.
    pub fn after(&mut self, failure: Failure, contact: &Contact) -> Result<Duration, Error> {
        let Failure { retry, error } = failure;
        let elapsed = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        match retry {
            Retry::Unauthenticated => self.unauthenticated_failures += 1,
            // The longer budget stays, or a dropped connection late in the wait would end it.
            Retry::UnknownColumn => self.budget = self.budget.max(self.new_column_budget),
            _ => {}
        }
        let budget = match retry {
            Retry::Never | Retry::NotFound => return Err(error),
            _ if self.unauthenticated_failures > MAX_UNAUTHENTICATED_RETRIES => return Err(error),
            Retry::Unreached if !contact.has_answered() => self.budget.min(FIRST_CONTACT_BUDGET),
            Retry::NoToken if !contact.has_answered() => self.budget.min(FIRST_TOKEN_BUDGET),
            _ => self.budget,
        };
        let time_left = budget.saturating_sub(elapsed);
        match self.delays.next() {
            Some(delay) if !time_left.is_zero() => Ok(delay.min(time_left)),
            _ => Err(error.context(format_args!("gave up after {elapsed:.0?}"))),
        }
    }
}

/// Makes attempts until one succeeds, or until the failures allow no more.
pub(in crate::client) async fn retrying<T, F: Future<Output = Result<T, Failure>>>(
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
