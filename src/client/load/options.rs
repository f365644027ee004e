//! What a caller gives a load, and what it gets back.

use std::num::NonZero;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::client::{Error, StreamKind, StreamName, TableId, WriterOptions};
use crate::ingest::{self, Reject};
use crate::layout::Format;
use crate::schema::Table;

const DEFAULT_CONNECTIONS: NonZero<usize> = NonZero::new(4).unwrap();

/// What to load, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Load {
    /// Where the rows go.
    pub table: TableId,
    /// Pending unless set, so that a load which fails can simply be run again.
    pub stream: StreamKind,
    /// The schema to read rows by, which is checked against the live one. Unless set, the live one.
    pub schema: Option<Table>,
    /// The wire, and whether rows are changes, which needs the default stream.
    pub format: Format,
    /// How ambiguous values are read.
    pub dialect: ingest::Options,
    /// How many threads encode; all cores unless set.
    pub threads: Option<NonZero<usize>>,
    /// Whether to go on past bad rows, those that BigQuery refuses included.
    pub goes_past_rejects: bool,
    /// The most streams to write at once, 4 unless set. Each is opened only once it has rows.
    pub connections: NonZero<usize>,
    /// How requests are made. Its bound on bytes in flight is for all connections together.
    pub writer: WriterOptions,
    /// A file through which a load of files resumes, however it was ended.
    pub checkpoint: Option<PathBuf>,
    /// Whether pending streams are committed, or left for [`Client::commit`](crate::client::Client::commit).
    pub commits: bool,
}

impl Load {
    /// All or nothing, by the live table's schema.
    pub fn new(table: TableId) -> Self {
        Self {
            table,
            stream: StreamKind::Pending,
            schema: None,
            format: Format::default(),
            dialect: ingest::Options::default(),
            threads: None,
            goes_past_rejects: false,
            connections: DEFAULT_CONNECTIONS,
            writer: WriterOptions::default(),
            checkpoint: None,
            commits: true,
        }
    }
}

/// What a load tells its caller on the way. An error from any of these ends the load.
pub trait LoadEvents {
    /// A row is left out, as [`Load::goes_past_rejects`] allows.
    ///
    /// # Errors
    /// The row cannot be kept.
    fn rejected(&mut self, reject: &Reject) -> Result<(), Error>;

    /// Makes the rejects so far last, and says how far they reach.
    ///
    /// It is called before rows that follow a reject are made visible, and once at the end.
    ///
    /// # Errors
    /// The rejects cannot be saved.
    fn save_rejects(&mut self) -> Result<RejectsMark, Error> {
        Ok(RejectsMark::default())
    }

    /// The load resumes a checkpoint whose earlier runs saved `count` rejects, up to `mark`.
    ///
    /// Those are not told again. Any that were told after the mark will be judged anew, so they
    /// should be dropped.
    ///
    /// # Errors
    /// The earlier rejects cannot be opened.
    fn resume_rejects(&mut self, _count: u64, _mark: RejectsMark) -> Result<(), Error> {
        Ok(())
    }

    /// Some more of the input is read, or some more rows are acknowledged.
    fn progressed(&mut self, _bytes_read: u64, _rows_written: u64) {}

    /// The table's schema has changed. The load goes on with the old one.
    fn schema_changed(&mut self, _schema: &Table) {}
}

/// How far a file of rejects reaches. A checkpoint stores it, and gives it back unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RejectsMark {
    /// The length of the file.
    pub bytes: u64,
    /// The CRC-32 of those bytes.
    pub crc32: u32,
}

/// Keeps the rejects of this run in memory.
impl LoadEvents for Vec<Reject> {
    fn rejected(&mut self, reject: &Reject) -> Result<(), Error> {
        self.push(reject.clone());
        Ok(())
    }
}

/// What became of the rows of a load. With a checkpoint, those of earlier runs are included.
#[derive(Debug, Default)]
#[must_use = "the load may have failed"]
#[non_exhaustive]
pub struct LoadReport {
    /// Rows that are in the table.
    pub in_table: u64,
    /// Those of them that may be there twice, which only the default stream allows.
    pub maybe_repeated: u64,
    /// Rows that were sent, and of which it is not known whether they arrived.
    pub in_doubt: u64,
    /// Rows that are not in the table, rejected ones included.
    pub not_in_table: u64,
    /// Rows that were rejected, as [`Load::goes_past_rejects`] allows.
    pub rejected: u64,
    /// Whether the input may have more rows than were counted, because it was not read to its end.
    pub has_unread_input: bool,
    /// Whether an earlier run of the checkpoint may have left rows in the table that are not counted here.
    pub has_uncounted_run: bool,
    /// The finalized streams of a load that does not commit.
    pub uncommitted: Vec<StreamName>,
    /// Why the load ended early, if it did.
    pub error: Option<Error>,
}

impl LoadReport {
    /// The report of a load that ran to its end, or else its error.
    ///
    /// # Errors
    /// The load ended early. On a stream that is not pending, some rows may be in the table even so.
    pub fn into_result(mut self) -> Result<Self, Error> {
        self.error.take().map_or(Ok(self), Err)
    }
}
