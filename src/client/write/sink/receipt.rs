//! What a caller holds until its rows are stored.

use std::fmt;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::Shared;
use tokio::sync::oneshot;

use super::FailedRows;
use crate::client::{Error, ErrorKind};
use crate::row;

/// The failures among a group of rows, in order, once all of the group are settled.
pub(super) type Outcome = Shared<oneshot::Receiver<Arc<[FailedRows]>>>;

/// Why a row is not known to be in the table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RowError {
    /// The row does not suit its schema, or is too large. It was never sent, and the error names
    /// its column. Sending it again would not help.
    Invalid(row::Error),
    /// BigQuery refused it, for this reason. Sending it again would not help.
    Refused(String),
    /// It is certainly not in the table, through no fault of its own. It can be sent again.
    NotStored(Error),
    /// It may be in the table, or may yet arrive there. Sending it again may repeat it.
    InDoubt(Error),
}

impl RowError {
    /// Whether the row itself is at fault, so that it belongs with the dead letters.
    pub fn is_bad_row(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::Refused(_))
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(error) => write!(f, "the row is not valid: {error}"),
            Self::Refused(reason) => write!(f, "BigQuery refused the row: {reason}"),
            Self::NotStored(cause) => write!(f, "the row is not stored: {cause}"),
            Self::InDoubt(cause) => write!(f, "the row may or may not be stored: {cause}"),
        }
    }
}

impl std::error::Error for RowError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Invalid(error) => Some(error),
            Self::Refused(_) => None,
            Self::NotStored(cause) | Self::InDoubt(cause) => Some(cause),
        }
    }
}

impl From<RowError> for Error {
    fn from(error: RowError) -> Self {
        let kind = match &error {
            RowError::Invalid(invalid) => return invalid.clone().into(),
            RowError::Refused(_) => ErrorKind::Invalid,
            RowError::NotStored(cause) if cause.kind() == ErrorKind::Invalid => ErrorKind::Service,
            RowError::NotStored(cause) => cause.kind(),
            RowError::InDoubt(_) => ErrorKind::InDoubt,
        };
        Self::new(kind, &error).with_source(error)
    }
}

/// A future that gives `Ok` once its row, or every row of its batch, is in the table.
///
/// The rows are written whether or not it is awaited. If it is dropped, a failure still counts in
/// the sink's [`SinkReport`](super::SinkReport) and is logged.
#[must_use = "only its receipt says that a row is stored"]
pub struct Receipt {
    rows: Range<u64>,
    outcome: Outcome,
    /// Kept once it is known, since a shared future gives its result only once.
    failures: Option<Arc<[FailedRows]>>,
}

impl Receipt {
    pub(super) fn new(rows: Range<u64>, outcome: Outcome) -> Self {
        Self { rows, outcome, failures: None }
    }

    /// The numbers of its rows. A sink counts from 0, in the order in which it takes rows, and a
    /// resumable sink uses their positions.
    pub fn rows(&self) -> Range<u64> {
        self.rows.clone()
    }

    /// Waits as the receipt itself does, and gives every failure among its rows, not only the first.
    pub async fn failures(mut self) -> Vec<FailedRows> {
        // The first failure is among those that follow.
        let _ = (&mut self).await;
        let clip = |failed: &FailedRows| FailedRows {
            rows: failed.rows.start.max(self.rows.start)..failed.rows.end.min(self.rows.end),
            error: failed.error.clone(),
        };
        self.failures_of_its_rows().map(clip).collect()
    }

    fn failures_of_its_rows(&self) -> impl Iterator<Item = &FailedRows> {
        let all = self.failures.as_deref().unwrap_or_default();
        let first = all.partition_point(|failed| failed.rows.end <= self.rows.start);
        all[first..].iter().take_while(|failed| failed.rows.start < self.rows.end)
    }
}

impl Future for Receipt {
    type Output = Result<(), RowError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.failures.is_none() {
            let outcome = std::task::ready!(self.outcome.poll_unpin(context));
            self.failures = Some(outcome.unwrap_or_else(|_| {
                let error = RowError::InDoubt(Error::local("the sink is gone"));
                [FailedRows { rows: self.rows(), error }].into()
            }));
        }
        Poll::Ready(
            self.failures_of_its_rows().next().map_or(Ok(()), |failed| Err(failed.error.clone())),
        )
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Receipt({:?})", self.rows)
    }
}
