//! When to try again, and how long to wait first.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use tokio::time::Instant;

use crate::client::{Config, Error};

const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// A host that has never answered is more likely mistyped than down, so it is tried only so long.
const FIRST_CONTACT_BUDGET: Duration = Duration::from_secs(3);
/// The auth library repeats a failure to get a token for 10 seconds before it asks again.
const FIRST_TOKEN_BUDGET: Duration = Duration::from_secs(12);
/// Failures that last this long are a warning. Shorter ones are an everyday matter.
const WORRYING_AFTER: Duration = Duration::from_secs(2);
const MAX_UNAUTHENTICATED_RETRIES: u8 = 2;

/// Whether a failed attempt may be made again, and whether it may have had its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::client) enum Retry {
    Never,
    /// The service turned the call down for now, so it had no effect.
    TurnedDown,
    /// The same, because a quota or a rate limit is used up.
    OverQuota,
    /// The write stream has expired. That is final, unless another stream can take its place.
    StreamGone,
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

impl Retry {
    /// For logs. The service's own message stays out of them, since it can quote a row or a token.
    fn reason(self) -> &'static str {
        match self {
            Self::OverQuota => "a quota or a rate limit is used up",
            Self::UnknownColumn => "the Write API has not learnt of a new column yet",
            Self::Unreached => "cannot connect",
            Self::NoToken | Self::Unauthenticated => "the credentials must be renewed",
            Self::OutcomeUnknown => "the call was cut off, failed or got no answer",
            Self::NotFound => "the Write API has not learnt of a new table yet",
            Self::StreamGone => "the stream has expired",
            Self::TurnedDown | Self::Never => "the service is not ready for the call",
        }
    }
}

/// One attempt that failed.
#[derive(Debug)]
pub(in crate::client) struct Failure {
    pub retry: Retry,
    pub error: Error,
    /// How long it was waited for in vain. That time counts against the budget too.
    silence: Duration,
}

impl Failure {
    pub fn new(retry: Retry, error: Error) -> Self {
        Self { retry, error, silence: Duration::ZERO }
    }

    /// A connection has said nothing for as long as `config` allows.
    pub fn silence(config: &Config) -> Self {
        let silence = config.silence_limit();
        let error = Error::service(format!("the service has not answered for {silence:.0?}"));
        Self { retry: Retry::OutcomeUnknown, error, silence }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Retry::Never, error)
    }
}

/// How calls to one endpoint have fared.
#[derive(Debug, Default)]
pub(in crate::client) struct Contact {
    has_answered: AtomicBool,
    retries: AtomicU64,
    quota_waits: AtomicU64,
    reconnects: AtomicU64,
}

/// What a [`Client`](crate::client::Client) has had to put up with so far. Each count only grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Calls and appends that were made again after a failure.
    pub retries: u64,
    /// Those of them that waited for a quota or a rate limit.
    pub quota_waits: u64,
    /// Connections for appends that were lost with rows on their way.
    pub reconnects: u64,
}

impl Contact {
    pub fn note_answer(&self) {
        self.has_answered.store(true, Ordering::Relaxed);
    }

    pub fn note_reconnect(&self) {
        self.reconnects.fetch_add(1, Ordering::Relaxed);
    }

    pub fn add_to(&self, counters: &mut Counters) {
        counters.retries += self.retries.load(Ordering::Relaxed);
        counters.quota_waits += self.quota_waits.load(Ordering::Relaxed);
        counters.reconnects += self.reconnects.load(Ordering::Relaxed);
    }

    fn has_answered(&self) -> bool {
        self.has_answered.load(Ordering::Relaxed)
    }

    fn note_retry(&self, retry: Retry, wait: Duration, failing_for: Duration) {
        self.retries.fetch_add(1, Ordering::Relaxed);
        self.quota_waits.fetch_add((retry == Retry::OverQuota).into(), Ordering::Relaxed);
        let reason = retry.reason();
        let wait_ms = wait.as_millis() as u64;
        let failing_for_ms = failing_for.as_millis() as u64;
        if failing_for + wait >= WORRYING_AFTER {
            tracing::warn!(reason, wait_ms, failing_for_ms, "retrying in {wait:.1?}: {reason}");
        } else {
            tracing::info!(reason, wait_ms, failing_for_ms, "retrying in {wait:.1?}: {reason}");
        }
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
        let Failure { retry, error, silence } = failure;
        let now = Instant::now();
        let elapsed =
            now - *self.first_failure.get_or_insert(now.checked_sub(silence).unwrap_or(now));
        match retry {
            Retry::Unauthenticated => self.unauthenticated_failures += 1,
            // The longer budget stays, or a dropped connection late in the wait would end it.
            Retry::UnknownColumn => self.budget = self.budget.max(self.new_column_budget),
            _ => {}
        }
        let budget = match retry {
            Retry::Never | Retry::NotFound | Retry::StreamGone => return Err(error),
            _ if self.unauthenticated_failures > MAX_UNAUTHENTICATED_RETRIES => return Err(error),
            Retry::Unreached if !contact.has_answered() => self.budget.min(FIRST_CONTACT_BUDGET),
            Retry::NoToken if !contact.has_answered() => self.budget.min(FIRST_TOKEN_BUDGET),
            _ => self.budget,
        };
        let time_left = budget.saturating_sub(elapsed);
        match self.delays.next() {
            Some(delay) if !time_left.is_zero() => {
                let wait = delay.min(time_left);
                contact.note_retry(retry, wait, elapsed);
                Ok(wait)
            }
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
