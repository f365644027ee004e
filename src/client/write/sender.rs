//! Gets a lane's requests into its stream: pipelines them, reconnects, and replays.
//!
//! With offsets, a request is only ever sent again with the same rows at the same offset, so
//! "already exists" proves that it landed. Rows are taken out of one, which moves all later
//! offsets, only after every request on the connection has been answered.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tokio::time::{Instant, sleep, sleep_until};
use tonic::Code;

use super::StreamKind;
use super::connection::Connection;
use super::lane::Shared;
use super::request::Request;
use crate::client::retry::{Backoff, Failure, Retry};
use crate::client::storage::api::AppendRowsResponse;
use crate::client::storage::api::append_rows_response::Response;
use crate::client::storage::{judge_answer, table_from};
use crate::client::{Error, ErrorKind};

/// As many as Google's own clients allow.
const MAX_UNANSWERED: usize = 1000;

/// Why a request has to be sent again.
enum Setback {
    Failed(Failure),
    /// Messages by the position of their row.
    Rows(BTreeMap<i64, String>),
}

pub(super) struct Sender {
    shared: Arc<Shared>,
    connection: Option<Connection>,
    unsent: VecDeque<Request>,
    unanswered: VecDeque<Request>,
    /// Answered without success, in order. While there are any, nothing is sent.
    set_back: Vec<(Request, Option<Setback>)>,
    /// The offset of the next request to send.
    offset: u64,
    /// How many requests may be unanswered. After a setback it starts again from one, since a
    /// full replay could be cut off every time before its first answer.
    window: usize,
    backoff: Backoff,
    not_before: Instant,
    last_heard: Instant,
}

impl Sender {
    pub fn new(shared: Arc<Shared>) -> Self {
        let (backoff, now) = (Backoff::new(&shared.target.client.0.config), Instant::now());
        let (connection, unsent, unanswered, set_back) = Default::default();
        Self {
            shared,
            connection,
            unsent,
            unanswered,
            set_back,
            offset: 0,
            window: MAX_UNANSWERED,
            backoff,
            not_before: now,
            last_heard: now,
        }
    }

    pub async fn run(mut self) {
        let error = loop {
            if let Err(error) = self.step().await {
                break error;
            }
        };
        self.shared.state().error = Some(error);
    }

    fn has_offsets(&self) -> bool {
        self.shared.target.kind != StreamKind::Default
    }

    async fn step(&mut self) -> Result<(), Error> {
        let (due, is_stopping) = {
            let mut state = self.shared.state();
            if state.due.is_some_and(|due| due <= Instant::now()) {
                state.seal();
            }
            self.unsent.append(&mut state.sealed);
            (state.due, state.is_stopping)
        };
        if is_stopping && self.unanswered.is_empty() {
            return Err(Error::local("the writer was stopped"));
        }
        let is_backing_off = Instant::now() < self.not_before;
        if !is_stopping && !is_backing_off && self.set_back.is_empty() {
            self.send();
        }
        let patience = self
            .shared
            .target
            .client
            .0
            .config
            .response_timeout
            .saturating_sub(self.last_heard.elapsed());
        let alarm = [due, is_backing_off.then_some(self.not_before)].into_iter().flatten().min();
        let response = tokio::select! {
            biased;
            Some(response) = async { Some(self.connection.as_mut()?.response().await) } => response,
            () = self.shared.wake_sender.notified() => return Ok(()),
            Some(()) = async { sleep_until(alarm?).await; Some(()) } => return Ok(()),
            () = sleep(patience), if !self.unanswered.is_empty() => {
                Err(Failure::new(Retry::Unknown, Error::service("the service has stopped answering")))
            }
        };
        self.last_heard = Instant::now();
        match response {
            Ok(response) => self.answered(response).await,
            Err(failure) => self.disconnected(failure).await,
        }
    }

    fn send(&mut self) {
        let (target, has_offsets) = (&self.shared.target, self.has_offsets());
        let most = if target.keeps_order { 1 } else { self.window };
        while self.unanswered.len() < most
            && let Some(request) = self.unsent.pop_front()
        {
            if self.unanswered.is_empty() {
                self.last_heard = Instant::now();
            }
            self.connection.get_or_insert_with(|| Connection::new(target)).send(
                target,
                &request,
                has_offsets.then_some(self.offset),
            );
            self.offset += request.count;
            // Until the lane is told otherwise, whatever is sent is in doubt.
            self.shared.state().tally.in_doubt +=
                if request.may_have_landed { 0 } else { request.count };
            self.unanswered.push_back(request);
        }
    }

    async fn answered(&mut self, response: AppendRowsResponse) -> Result<(), Error> {
        let target = &self.shared.target;
        let mut request = self
            .unanswered
            .pop_front()
            .ok_or_else(|| Error::service("the service answered what was not asked"))?;
        if let Some(schema) = &response.updated_schema {
            self.shared.state().updated_schema = table_from(&target.table.to_string(), schema).ok();
        }
        let error = match response.response {
            Some(Response::Error(status)) if status.code != 0 => Some(status),
            _ => None,
        };
        let code = error.as_ref().map(|status| Code::from(status.code));
        let has_landed = response.row_errors.is_empty()
            && code.is_none_or(|code| code == Code::AlreadyExists && request.may_have_landed);
        let is_behind_a_setback = self.has_offsets() && !self.set_back.is_empty();
        let setback = match error.as_ref().map(judge_answer) {
            _ if has_landed => None,
            _ if !response.row_errors.is_empty() => Some(Setback::Rows(
                response.row_errors.into_iter().map(|own| (own.index, own.message)).collect(),
            )),
            // A stream's length can lag behind its acknowledgements for a new connection.
            Some(Failure { error, .. }) if code == Some(Code::OutOfRange) => {
                Some(Setback::Failed(Failure::new(Retry::Refused, error)))
            }
            failure => failure.map(Setback::Failed),
        };
        if has_landed && !is_behind_a_setback {
            self.acknowledge(&request);
        } else {
            request.may_have_landed |= has_landed
                || matches!(&setback, Some(Setback::Failed(own)) if own.retry == Retry::Unknown);
            // With offsets, all that follows a failure fails because of it, and says nothing new.
            self.set_back.push((request, setback.filter(|_| !is_behind_a_setback)));
        }
        if self.unanswered.is_empty() && !self.set_back.is_empty() {
            self.recover().await
        } else {
            Ok(())
        }
    }

    fn acknowledge(&mut self, request: &Request) {
        let is_repeat = request.may_have_landed && !self.has_offsets();
        let mut state = self.shared.state();
        self.window = MAX_UNANSWERED.min(self.window + 1);
        state.weight -= request.weight;
        state.tally.stored += request.count;
        state.tally.in_doubt -= request.count;
        state.tally.resent += if is_repeat { request.count } else { 0 };
        self.backoff = Backoff::new(&self.shared.target.client.0.config);
        self.shared.wake_lane.notify_waiters();
    }

    /// Every request has been answered, and some must go again.
    async fn recover(&mut self) -> Result<(), Error> {
        let (mut requests, setbacks): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.set_back).into_iter().unzip();
        let (mut refused, mut failure) = (Vec::new(), None::<Failure>);
        for (request, setback) in requests.iter_mut().zip(setbacks) {
            match setback {
                Some(Setback::Rows(messages)) => {
                    let removed = request.remove(messages);
                    if removed.is_empty() {
                        failure = Some(
                            Error::service("the service refused rows that it was not sent").into(),
                        );
                    }
                    refused.extend(removed);
                }
                Some(Setback::Failed(own))
                    if failure.as_ref().is_none_or(|first| first.retry != Retry::Never) =>
                {
                    failure = Some(own)
                }
                _ => {}
            }
        }
        let (emptied, requests): (Vec<_>, Vec<_>) =
            requests.into_iter().partition(|request| request.count == 0);
        self.requeue(requests);
        if !refused.is_empty() {
            // Nothing can have landed behind rows that never could.
            let has_offsets = self.has_offsets();
            self.unsent.iter_mut().for_each(|request| request.may_have_landed &= !has_offsets);
            self.count_doubts();
            (self.shared.target.on_refused)(refused)?;
            self.backoff = Backoff::new(&self.shared.target.client.0.config);
            self.shared.state().weight -=
                emptied.iter().map(|request| request.weight).sum::<usize>();
            self.shared.wake_lane.notify_waiters();
        }
        match failure {
            Some(failure) => self.back_off(failure).await,
            None => Ok(()),
        }
    }

    async fn disconnected(&mut self, failure: Failure) -> Result<(), Error> {
        let has_answered = self.connection.take().is_some_and(|connection| connection.has_answered);
        // The service closes idle connections, which costs nothing and is no failure.
        if self.unanswered.is_empty() {
            return Ok(());
        }
        // Only a call that was never made, or was refused before it did anything, leaves no doubt.
        let is_refused =
            failure.retry == Retry::Never && failure.error.kind() != ErrorKind::Service;
        let is_turned_down = matches!(failure.retry, Retry::Unreached | Retry::NoToken)
            || is_refused && !has_answered;
        let mut unanswered = std::mem::take(&mut self.unanswered);
        unanswered.iter_mut().for_each(|request| request.may_have_landed |= !is_turned_down);
        // Any row errors will come again, on a connection that has nothing else outstanding.
        let set_back = std::mem::take(&mut self.set_back).into_iter().map(|(request, _)| request);
        self.requeue(set_back.chain(unanswered).collect());
        self.back_off(failure).await
    }

    fn requeue(&mut self, requests: Vec<Request>) {
        requests.into_iter().rev().for_each(|request| self.unsent.push_front(request));
        (self.offset, self.window) = (self.shared.state().tally.stored, 1);
        self.count_doubts();
    }

    fn count_doubts(&self) {
        let answered = self.unsent.iter().chain(self.set_back.iter().map(|(request, _)| request));
        let doubtful = answered.filter(|request| request.may_have_landed).chain(&self.unanswered);
        self.shared.state().tally.in_doubt = doubtful.map(|request| request.count).sum();
    }

    async fn back_off(&mut self, failure: Failure) -> Result<(), Error> {
        let target = &self.shared.target;
        let failure = target.client.allow_for_lag(failure, &target.table).await;
        if failure.retry == Retry::Unauthenticated {
            self.connection = None;
        }
        self.not_before =
            Instant::now() + self.backoff.after(failure, &target.client.storage()?.contact)?;
        Ok(())
    }
}

/// However the task ends, a panic included, nobody is left waiting for it.
impl Drop for Sender {
    fn drop(&mut self) {
        self.count_doubts();
        self.shared.state().error.get_or_insert_with(|| Error::local("the writer has ended"));
        self.shared.wake_lane.notify_waiters();
    }
}
