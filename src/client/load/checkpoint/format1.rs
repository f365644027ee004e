//! Turns a checkpoint of format 1 into a `Ledger`.
//!
//! Format 1 lists no row numbers. Its chunks went to the lanes in turns, and each lane counted the
//! rows that the encoder accepted. So the input is dealt again here in the same way, and a lane's
//! count then says which rows it has passed. That holds only if each of those rows is accepted or
//! rejected now as it was then, so a row for which that has changed is an error.

use std::collections::HashMap;

use serde::Deserialize;

use crate::client::load::journal::{Journal, refused_by_bigquery};
use crate::client::load::ledger::{Stage, StreamEntry};
use crate::client::load::reader::ChunkReader;
use crate::client::load::resume::close_abandoned;
use crate::client::load::start::{InputFile, RowFormat};
use crate::client::{Client, Error, Load, LoadEvents, StreamName};
use crate::ingest::{self, Chunk, Input, Reject};
use crate::{row, value};

const CHUNKS_PER_TURN: usize = 16;
/// Format 1 does not say how many rows an open stream was given.
const MAX_STREAM_ROWS: u64 = 1 << 40;

#[derive(Debug, Deserialize)]
pub(in crate::client::load) struct Progress {
    pub(super) stage: Stage,
    lanes: Vec<SavedLane>,
}

#[derive(Debug, Deserialize)]
struct SavedLane {
    /// Streams that take no more rows, with how many each has.
    closed: Vec<(StreamName, u64)>,
    open: Option<StreamName>,
    refused: Vec<SavedRefusal>,
}

#[derive(Debug, Deserialize)]
struct SavedRefusal {
    /// Counted among the lane's accepted rows.
    row: u64,
    message: String,
}

/// One lane, while the input is dealt again. All counts are of the lane's accepted rows.
struct Replay {
    dealt: u64,
    /// The rows before this one are stored, or were refused by BigQuery.
    resumes_at: u64,
    refusals: HashMap<u64, String>,
}

impl Progress {
    pub(super) fn has_streams(&self) -> bool {
        self.lanes.iter().any(|lane| lane.open.is_some() || !lane.closed.is_empty())
    }

    /// Fills the journal's ledger, and tells the rejects among the rows that were passed.
    pub async fn migrate(
        self,
        client: &Client,
        load: &Load,
        format: &RowFormat,
        files: &[InputFile],
        journal: &Journal<'_, impl LoadEvents>,
    ) -> Result<(), Error> {
        let is_complete = self.stage != Stage::Writing;
        journal.ledger.lock().stage = self.stage;
        let mut replays = Vec::new();
        for mut lane in self.lanes {
            if let Some(stream) = lane.open.take() {
                let length =
                    close_abandoned(client, load.stream, &stream, 0..=MAX_STREAM_ROWS).await?;
                lane.closed.extend(length.map(|length| (stream, length)));
            }
            replays.push(Replay::new(&lane, is_complete));
            let entries = lane.closed.into_iter().map(|(name, rows)| StreamEntry {
                name: Some(name),
                rows,
                is_settled: true,
                ..StreamEntry::default()
            });
            journal.ledger.lock().streams.extend(entries);
        }
        if replays.is_empty() {
            return Err(Error::invalid("the checkpoint is damaged: it has no lanes"));
        }

        let dialect = ingest::Options { refuses_rounding_past_the_end: true, ..format.dialect };
        let inputs = files.iter().map(|file| {
            Input::file_at_version(&file.path, file.version).with_options(file.options.clone())
        });
        let as_then = RowFormat { schema: format.schema.clone(), dialect };
        let mut reader = ChunkReader::start(as_then.read(load, inputs.collect()));
        let mut chunk_index = 0;
        while is_complete || replays.iter().any(Replay::has_rows_to_pass) {
            let Some(chunk) = reader.next().await.map_err(cannot_resume)? else {
                journal.ledger.lock().note_end_of_input();
                break;
            };
            let lane = chunk_index / CHUNKS_PER_TURN % replays.len();
            replays[lane].pass_over(&chunk, is_complete, dialect, journal)?;
            chunk_index += 1;
        }
        let has_rows_left_over = is_complete && !journal.ledger.lock().unsent.is_empty();
        if has_rows_left_over || replays.iter().any(Replay::has_rows_to_pass) {
            return Err(cannot_resume(Error::invalid(
                "its streams do not match the rows of the input",
            )));
        }
        Ok(())
    }
}

impl Replay {
    fn new(lane: &SavedLane, is_complete: bool) -> Self {
        let mut refused: Vec<_> = lane.refused.iter().collect();
        refused.sort_by_key(|refusal| refusal.row);
        let mut resumes_at: u64 = lane.closed.iter().map(|(_, rows)| rows).sum();
        let mut refusals = HashMap::new();
        // A refusal behind the last stored row is forgotten, and that row is sent again.
        for refusal in refused {
            if refusal.row < resumes_at || is_complete {
                resumes_at += 1;
                refusals.insert(refusal.row, refusal.message.clone());
            }
        }
        Self { dealt: 0, resumes_at, refusals }
    }

    fn has_rows_to_pass(&self) -> bool {
        self.dealt < self.resumes_at
    }

    /// Takes the chunk's rows out of the unsent ones, as far as this lane had got.
    fn pass_over(
        &mut self,
        chunk: &Chunk,
        is_complete: bool,
        dialect: ingest::Options,
        journal: &Journal<'_, impl LoadEvents>,
    ) -> Result<(), Error> {
        let numbers = chunk.row_numbers();
        journal.ledger.lock().note_read(numbers.clone());
        let mut rejects = chunk.rejects.iter().peekable();
        let mut passed_end = numbers.start;
        for number in numbers.clone() {
            let reject = rejects.next_if(|reject| reject.row_number == number);
            // A complete load has also passed the rejects behind a lane's last row.
            let is_passed = self.has_rows_to_pass() || is_complete && reject.is_some();
            if !is_passed {
                break;
            }
            passed_end = number + 1;
            if let Some(reject) = reject {
                check_judged_alike(reject, dialect)?;
                journal.reject(reject, None)?;
                continue;
            }
            if let Some(message) = self.refusals.get(&self.dealt) {
                journal.reject(&chunk.reject(number, refused_by_bigquery(message, false)), None)?;
            }
            self.dealt += 1;
        }
        journal.ledger.lock().unsent.remove(numbers.start..passed_end);
        Ok(())
    }
}

/// Fails for a row that the release which wrote format 1 judged otherwise than this one does.
fn check_judged_alike(reject: &Reject, dialect: ingest::Options) -> Result<(), Error> {
    let change = match reject.error.kind() {
        row::ErrorKind::InvalidValue(value::ErrorKind::RoundsPastTheEnd) => {
            "was rejected then, and is now rounded to the last microsecond of the year 9999"
        }
        row::ErrorKind::ChangeWithoutCdc if dialect.ignore_unknown => {
            "was written without its _CHANGE_TYPE then, and is now rejected"
        }
        _ => return Ok(()),
    };
    let place = format!("{}:{}", reject.file.display(), reject.line);
    Err(cannot_resume(Error::invalid(format!("the row at {place} {change}"))))
}

fn cannot_resume(error: Error) -> Error {
    error.context(
        "the checkpoint has format 1, which finds its place by counting the rows that were \
         accepted, so finish this load with the release that began it",
    )
}
