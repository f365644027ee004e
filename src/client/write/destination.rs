//! Where a lane's rows go, and how large its requests may be.

use bytes::Bytes;
use prost::Message;

use super::{ChangeKeys, StreamKind, WriterOptions};
use crate::client::{Client, Error, ErrorKind, TableId};
use crate::layout::descriptor::Descriptor;
use crate::row;

/// The service's limit on a whole request.
const MAX_REQUEST_BYTES: usize = 20_000_000;
/// Room for the offset, the stream's id, the trace id, and protobuf's keys and lengths.
const FRAMING_BYTES: usize = 256;
/// What a column's entry in `missing_value_interpretations` takes besides its name.
const MAP_ENTRY_BYTES: usize = 10;

/// All that stays the same for a lane, from its first row to its last.
#[derive(Clone)]
pub(in crate::client) struct Destination {
    pub client: Client,
    pub table: TableId,
    pub kind: StreamKind,
    pub descriptor: Bytes,
    /// The columns that a request's `MissingValue`s speak of, in order.
    pub columns_with_default: Vec<String>,
    /// Set where the rows are upserts and deletes that must be applied in the order given.
    pub ordered_changes: Option<ChangeKeys>,
    pub options: WriterOptions,
    /// Whether the rows come from a service. They then wait for others only while a request is
    /// unanswered, and a stream that has expired in a quiet spell is replaced.
    pub is_for_sink: bool,
}

impl Destination {
    /// For rows of this descriptor. For upserts and deletes it fetches the table's primary key.
    pub(super) async fn new(
        client: &Client,
        table: &TableId,
        kind: StreamKind,
        descriptor: Bytes,
        columns_with_default: Vec<String>,
        options: WriterOptions,
    ) -> Result<Self, Error> {
        let decoded = Descriptor::decode(&descriptor[..]).map_err(|error| {
            Error::caused_by(ErrorKind::Invalid, error).context("invalid descriptor")
        })?;
        let ordered_changes = match (ChangeKeys::are_changes(&decoded), kind) {
            (false, _) => None,
            (true, StreamKind::Default) => {
                Some(ChangeKeys::new(&decoded, &client.table(table).await?))
            }
            (true, _) => return Err(Error::invalid("upserts and deletes need the default stream")),
        };
        Ok(Self {
            client: client.clone(),
            table: table.clone(),
            kind,
            descriptor,
            columns_with_default,
            ordered_changes,
            options,
            is_for_sink: false,
        })
    }

    /// The most bytes of rows in a request that has several.
    pub(super) fn bytes_per_request(&self) -> usize {
        self.room_for_rows(self.options.request_bytes.min(MAX_REQUEST_BYTES))
    }

    /// The most bytes of a row that has a request to itself.
    pub fn max_row_bytes(&self) -> usize {
        self.room_for_rows(MAX_REQUEST_BYTES)
    }

    /// The error for a row of this many bytes, which is beyond [`Self::max_row_bytes`].
    pub fn too_large(row_bytes: usize) -> row::Error {
        row::Error::of_kind(
            row::ErrorKind::TooLarge,
            format!("the row takes {row_bytes} bytes, and a whole request must stay under 20 MB"),
        )
    }

    fn room_for_rows(&self, request_bytes: usize) -> usize {
        let columns = self.columns_with_default.iter().map(|name| name.len() + MAP_ENTRY_BYTES);
        let overhead = self.descriptor.len()
            + self.table.path().len()
            + columns.sum::<usize>()
            + FRAMING_BYTES;
        request_bytes.saturating_sub(overhead)
    }
}
