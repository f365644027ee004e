//! What the service's responses, and the end of a call, say of the requests that were sent.

use tonic::Code;

use super::outbox::{Answer, Contradiction};
use crate::client::transport::grpc::api::AppendRowsResponse;
use crate::client::transport::grpc::api::append_rows_response::Response;
use crate::client::transport::grpc::classify_answer;
use crate::client::transport::retry::{Failure, Retry};
use crate::client::{Error, ErrorKind};

/// What a response says of its request, and the failure to act on if the request is not stored.
pub(super) fn interpret(response: AppendRowsResponse) -> (Answer, Option<Failure>) {
    if !response.row_errors.is_empty() {
        let reasons = response.row_errors.into_iter().map(|row| (row.index as u64, row.message));
        return (Answer::RowsRefused(reasons.collect()), None);
    }
    let status = match response.response {
        Some(Response::Error(status)) if status.code != Code::Ok as i32 => status,
        _ => return (Answer::Stored, None),
    };
    let mut failure = classify_answer(&status);
    let answer = match Code::from(status.code) {
        Code::AlreadyExists => Answer::OffsetExists,
        Code::OutOfRange => {
            // On a new connection, a stream's length can lag behind what it has acknowledged.
            failure.retry = Retry::TurnedDown;
            Answer::NotStored
        }
        _ if failure.retry == Retry::OutcomeUnknown => Answer::Unknown,
        _ => Answer::NotStored,
    };
    (answer, Some(failure))
}

impl From<Contradiction> for Error {
    fn from(Contradiction(message): Contradiction) -> Self {
        Self::service(message)
    }
}

/// Whether the service may have taken requests of a call that has ended with this failure.
pub(super) fn may_have_arrived(
    failure: &Failure,
    has_answered: bool,
    unanswered_requests: usize,
) -> bool {
    if matches!(failure.retry, Retry::Unreached | Retry::NoToken) {
        return false;
    }
    // A call that is ended for a fault of the caller's, such as a missing permission, did nothing
    // if that is the service's first word. A token is different: it can expire in mid-call.
    let is_callers_fault =
        failure.error.kind() != ErrorKind::Service && failure.retry != Retry::Unauthenticated;
    // So is a fault such as a request's size, which may be that of a later request than the first.
    let may_be_about_a_later_request = failure.error.kind() == ErrorKind::Invalid
        && failure.retry != Retry::UnknownColumn
        && unanswered_requests > 1;
    has_answered || !is_callers_fault || may_be_about_a_later_request
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_request_leaves_those_ahead_of_it_in_doubt() {
        let too_large = Failure::new(Retry::Never, Error::invalid("too large"));
        assert!(!may_have_arrived(&too_large, false, 1));
        assert!(may_have_arrived(&too_large, false, 2));
        let denied = Failure::new(Retry::Never, Error::new(ErrorKind::Denied, "no"));
        assert!(!may_have_arrived(&denied, false, 2));
    }
}
