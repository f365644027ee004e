//! The Write API's calls other than AppendRows: create, finalize, flush and commit.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use prost::Message;
use tonic::Code;

use super::StreamKind;
use crate::client::catalog::from_storage_api;
use crate::client::transport::grpc::api::storage_error::StorageErrorCode;
use crate::client::transport::grpc::api::write_stream::Type;
use crate::client::transport::grpc::{Routing, api, classify_status};
use crate::client::transport::retry::{Failure, Retry, retrying};
use crate::client::{Client, Error, ErrorKind, StreamName, TableId};
use crate::layout::descriptor::Descriptor;
use crate::schema::Table;

impl Client {
    /// One attempt at a unary call.
    async fn attempt<Q, R>(
        &self,
        method: &str,
        routing: Routing<'_>,
        request: &Q,
    ) -> Result<R, Failure>
    where
        Q: Message + Clone + 'static,
        R: Message + Default + 'static,
    {
        self.grpc_attempt(method, routing, request.clone()).await?.map_err(classify_status)
    }

    async fn with_retries<T, F>(&self, attempt: impl FnMut() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        retrying(self.config(), &self.grpc()?.contact, attempt).await
    }

    /// Decides whether "not found" or "no such column" is only the Write API lagging.
    ///
    /// It can take minutes to learn of a table or a column that the REST API already shows.
    /// `descriptor` is that of the rows, if any were sent.
    pub(super) async fn allow_for_lag(
        &self,
        mut failure: Failure,
        table: &TableId,
        descriptor: Option<&[u8]>,
    ) -> Failure {
        match failure.retry {
            Retry::NotFound if self.has_rest() && self.live_table(table).await.is_ok() => {
                failure.retry = Retry::TurnedDown;
            }
            Retry::UnknownColumn => {
                let descriptor = descriptor.and_then(|bytes| Descriptor::decode(bytes).ok());
                let live = self.table(table).await.ok();
                if descriptor.zip(live).is_some_and(|(rows, live)| rows.fits(live.columns())) {
                    let reason =
                        "the table has the column, but the Write API has not learnt of it yet";
                    failure.error = failure.error.with_kind(ErrorKind::Service).context(reason);
                } else {
                    failure.retry = Retry::Never;
                }
            }
            _ => {}
        }
        failure
    }

    /// Creates a stream, or names the default one, which always exists.
    pub(super) async fn open_stream(
        &self,
        table: &TableId,
        kind: StreamKind,
    ) -> Result<StreamName, Error> {
        let kind = match kind {
            StreamKind::Default => return self.grpc().map(|_| table.default_stream()),
            StreamKind::Pending => Type::Pending,
            StreamKind::Committed => Type::Committed,
            StreamKind::Buffered => Type::Buffered,
        };
        let request = api::CreateWriteStreamRequest {
            parent: table.path(),
            write_stream: Some(api::WriteStream { r#type: kind.into(), ..Default::default() }),
        };
        let routing = Routing { field: "parent", resource: &request.parent };
        let attempt = || async {
            match self.attempt::<_, api::WriteStream>("CreateWriteStream", routing, &request).await
            {
                Ok(created) => Ok(StreamName(created.name)),
                Err(failure) => Err(self.allow_for_lag(failure, table, None).await),
            }
        };
        self.with_retries(attempt).await
    }

    async fn get_stream(
        &self,
        name: &str,
        view: api::WriteStreamView,
    ) -> Result<api::WriteStream, Error> {
        let request = api::GetWriteStreamRequest { name: name.to_owned(), view: view.into() };
        let routing = Routing { field: "name", resource: name };
        self.with_retries(|| self.attempt("GetWriteStream", routing, &request)).await
    }

    /// The table's columns, as the Write API knows them.
    pub(in crate::client) async fn stream_schema(&self, table: &TableId) -> Result<Table, Error> {
        let stream = self.get_stream(&table.default_stream().0, api::WriteStreamView::Full).await?;
        from_storage_api(table, &stream.table_schema.unwrap_or_default())
    }

    /// Whether a pending stream has been committed, by anyone.
    pub(in crate::client) async fn is_committed(&self, stream: &StreamName) -> Result<bool, Error> {
        let stream = self.get_stream(&stream.0, api::WriteStreamView::Basic).await?;
        Ok(stream.r#type() == Type::Pending && stream.commit_time.is_some())
    }

    /// Bars further appends, those on their way included, and gives the stream's final length.
    pub(in crate::client) async fn finalize(&self, stream: &StreamName) -> Result<u64, Error> {
        let request = api::FinalizeWriteStreamRequest { name: stream.0.clone() };
        let routing = Routing { field: "name", resource: &stream.0 };
        let response: api::FinalizeWriteStreamResponse =
            self.with_retries(|| self.attempt("FinalizeWriteStream", routing, &request)).await?;
        Ok(response.row_count as u64)
    }

    /// Makes the first `rows` of a buffered stream appear. Gives false if it does not have so many.
    pub(in crate::client) async fn flush(
        &self,
        stream: &StreamName,
        rows: u64,
    ) -> Result<bool, Error> {
        // The offset is that of the last row, not of the one after it.
        let request =
            api::FlushRowsRequest { write_stream: stream.0.clone(), offset: Some(rows as i64 - 1) };
        let routing = Routing { field: "write_stream", resource: &stream.0 };
        let attempt = || async {
            match self.grpc_attempt("FlushRows", routing, request.clone()).await? {
                Ok(api::FlushRowsResponse { .. }) => Ok(true),
                Err(status) if status.code() == Code::AlreadyExists => Ok(true),
                Err(status) if status.code() == Code::OutOfRange => Ok(false),
                Err(status) => Err(classify_status(status)),
            }
        };
        self.with_retries(attempt).await
    }

    /// Commits finalized pending streams, all or none. Committing a stream again does no harm.
    ///
    /// # Errors
    /// The streams are not committed, unless the kind is [`ErrorKind::InDoubt`].
    pub async fn commit(&self, table: &TableId, streams: &[StreamName]) -> Result<(), Error> {
        let may_have_rows = AtomicBool::new(false);
        let result = self.commit_remaining(table, streams, &may_have_rows).await;
        result.map_err(|error| match may_have_rows.into_inner() {
            true => error
                .with_kind(ErrorKind::InDoubt)
                .context("it is not known whether all is committed"),
            false => error,
        })
    }

    /// Sets `may_have_rows` once some stream is, or may be, committed.
    async fn commit_remaining(
        &self,
        table: &TableId,
        streams: &[StreamName],
        may_have_rows: &AtomicBool,
    ) -> Result<(), Error> {
        let mut remaining: BTreeSet<_> = streams.iter().map(|stream| stream.0.clone()).collect();
        while !remaining.is_empty() {
            let request = api::BatchCommitWriteStreamsRequest {
                parent: table.path(),
                write_streams: remaining.iter().cloned().collect(),
            };
            let routing = Routing { field: "parent", resource: &request.parent };
            let attempt = || async {
                let result = self.attempt("BatchCommitWriteStreams", routing, &request).await;
                result.inspect_err(|failure| {
                    may_have_rows
                        .fetch_or(failure.retry == Retry::OutcomeUnknown, Ordering::Relaxed);
                })
            };
            let response: api::BatchCommitWriteStreamsResponse = self.with_retries(attempt).await?;
            // A commit that fails still has the status OK, so only its time shows success.
            let Some(first_error) = response.stream_errors.first() else {
                let no_time = || Error::service("the commit has no time");
                return response.commit_time.map(drop).ok_or_else(no_time);
            };

            // One stream that is committed already fails the whole call, so try again without it.
            let count_before = remaining.len();
            for error in &response.stream_errors {
                let is_committed = error.code() == StorageErrorCode::StreamAlreadyCommitted
                    || self.is_committed(&StreamName(error.entity.clone())).await.unwrap_or(false);
                if is_committed {
                    remaining.remove(&error.entity);
                    may_have_rows.store(true, Ordering::Relaxed);
                }
            }
            if remaining.len() == count_before {
                let api::StorageError { entity, error_message, .. } = first_error;
                let code = first_error.code();
                return Err(Error::invalid(format!("{entity}: {error_message} ({code:?})")));
            }
        }
        Ok(())
    }
}
