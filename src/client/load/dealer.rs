//! Deals the rows of chunks to lanes, once the journal has saved where they go.

use std::ops::Range;

use tokio::sync::mpsc;

use super::LoadEvents;
use super::journal::{Journal, LaneObserver, SaveRequest};
use super::row_set::{OPEN_END, RowSet};
use crate::client::Error;
use crate::client::write::{ChangeKeys, Destination, Lane};
use crate::ingest::{Chunk, Reject, Run};
use crate::row;

/// How many chunks go to a lane before the next has its turn, so that a small load uses one stream.
const CHUNKS_PER_TURN: usize = 16;
/// With a checkpoint, chunks are held back so that one save covers many, up to this much.
const MAX_HELD_BYTES: usize = 8 << 20;
/// Each range of unconfirmed rows is listed in the checkpoint. An input with many rejects has many
/// ranges, so past this number a lane gets no more rows until its own are confirmed.
const MAX_UNCONFIRMED_RANGES: usize = 2000;

pub(super) struct Dealer {
    destination: Destination,
    /// Each is started when it is first dealt a row, so those that exist come first.
    pub lanes: Vec<Lane>,
    max_lanes: usize,
    has_checkpoint: bool,
    save_requests: mpsc::UnboundedSender<SaveRequest>,
    /// Set if the rows are upserts and deletes.
    change_keys: Option<ChangeKeys>,
    /// Whether the changes have sequence numbers, once the first has shown it.
    are_sequenced: Option<bool>,
    chunks_dealt: usize,
    held: Vec<HeldChunk>,
}

/// A chunk whose rows the ledger has assigned, and which waits for that to be saved.
struct HeldChunk {
    chunk: Chunk,
    rows: RowSet,
    lane: usize,
}

impl Dealer {
    pub fn new(
        destination: Destination,
        change_keys: Option<ChangeKeys>,
        max_lanes: usize,
        has_checkpoint: bool,
        save_requests: mpsc::UnboundedSender<SaveRequest>,
    ) -> Self {
        Self {
            destination,
            lanes: Vec::new(),
            max_lanes,
            has_checkpoint,
            save_requests,
            change_keys,
            are_sequenced: None,
            chunks_dealt: 0,
            held: Vec::new(),
        }
    }

    /// Deals those rows of the chunk that are still unsent, and rejects the bad ones among them.
    ///
    /// If a bad row ends the load, the rows before it are dealt, and it is given as the fault.
    pub async fn deal(
        &mut self,
        chunk: Chunk,
        journal: &Journal<'_, impl LoadEvents>,
    ) -> Result<Option<InputFault>, Error> {
        let mut rows = journal.ledger.lock().note_read(chunk.row_numbers());
        let too_large = self.rows_too_large(&chunk);
        let mut rejects: Vec<_> = chunk.rejects.iter().chain(&too_large).collect();
        rejects.retain(|reject| rows.contains(reject.row_number));
        rejects.sort_by_key(|reject| reject.row_number);

        let mut fault = None;
        for reject in rejects {
            if let Err(error) = journal.reject(reject, None) {
                fault = Some(InputFault(error));
                rows.remove(reject.row_number..OPEN_END);
                break;
            }
            rows.remove(reject.row_number..reject.row_number + 1);
        }
        if rows.is_empty() {
            return Ok(fault);
        }

        self.check_sequence_numbers(&chunk)?;
        let lane = self.next_lane(journal);
        journal.ledger.lock().assign(lane, &rows);
        self.held.push(HeldChunk { chunk, rows, lane });
        if self.should_send_now() {
            self.send_held(journal).await?;
        }
        Ok(fault)
    }

    /// Saves where the held rows go, and then gives them to their lanes.
    pub async fn send_held(&mut self, journal: &Journal<'_, impl LoadEvents>) -> Result<(), Error> {
        if self.held.is_empty() {
            return Ok(());
        }
        journal.save_if_needed()?;
        for HeldChunk { chunk, rows, lane } in std::mem::take(&mut self.held) {
            self.lanes[lane].wait_for_room().await?;
            for run in chunk.runs() {
                let wanted = rows.ranges_within(run.numbers.clone());
                parts(run, wanted).for_each(|part| self.lanes[lane].add(part));
            }
            let unconfirmed_ranges = journal.ledger.lock().unconfirmed_ranges(lane);
            if self.has_checkpoint && unconfirmed_ranges > MAX_UNCONFIRMED_RANGES {
                self.lanes[lane].drain().await?;
            }
        }
        Ok(())
    }

    fn should_send_now(&self) -> bool {
        let bytes: usize = self.held.iter().map(|held| held.chunk.batch.byte_len()).sum();
        let ranges: usize = self.held.iter().map(|held| held.rows.range_count()).sum();
        !self.has_checkpoint
            || self.held.len() >= CHUNKS_PER_TURN
            || bytes >= MAX_HELD_BYTES
            || ranges >= MAX_UNCONFIRMED_RANGES
    }

    /// The index of the lane whose turn it is, which is started if need be.
    fn next_lane(&mut self, journal: &Journal<'_, impl LoadEvents>) -> usize {
        // Changes without sequence numbers keep their order only on one connection.
        let ordered_changes = self.change_keys.clone().filter(|_| self.are_sequenced != Some(true));
        let lane_count = if ordered_changes.is_some() { 1 } else { self.max_lanes };
        let lane = self.chunks_dealt / CHUNKS_PER_TURN % lane_count;
        self.chunks_dealt += 1;
        if lane == self.lanes.len() {
            let mut destination = Destination { ordered_changes, ..self.destination.clone() };
            let options = &mut destination.options;
            options.in_flight_bytes /= self.max_lanes;
            options.request_bytes = options.request_bytes.min(options.in_flight_bytes);
            let observer = LaneObserver {
                lane,
                kind: destination.kind,
                ledger: journal.ledger.clone(),
                save_requests: self.save_requests.clone(),
            };
            self.lanes.push(Lane::start(destination, None, observer));
        }
        lane
    }

    /// The rows that no request can hold.
    fn rows_too_large(&self, chunk: &Chunk) -> Vec<Reject> {
        let max_row_bytes = self.destination.max_row_bytes();
        let long_runs = chunk.runs().filter(|run| run.rows.len() > max_row_bytes);
        let mut rejects = Vec::new();
        for mut run in long_runs {
            while !run.is_empty() {
                let row = run.take_first(1);
                if row.rows.len() > max_row_bytes {
                    rejects.push(
                        chunk.reject(row.numbers.start, Destination::too_large(row.rows.len())),
                    );
                }
            }
        }
        rejects
    }

    /// BigQuery does not say how it orders changes with a sequence number against those without.
    fn check_sequence_numbers(&mut self, chunk: &Chunk) -> Result<(), Error> {
        let Some(keys) = &self.change_keys else { return Ok(()) };
        for (row, number) in chunk.runs().flat_map(|run| run.messages().zip(run.numbers)) {
            let is_sequenced = keys.is_sequenced(row);
            if *self.are_sequenced.get_or_insert(is_sequenced) != is_sequenced {
                let error = row::Error::new("give _CHANGE_SEQUENCE_NUMBER on every row or on none");
                return Err(chunk.reject(number, error).into());
            }
        }
        Ok(())
    }
}

/// The parts of a run that have these numbers, which ascend and lie within it.
fn parts<'a>(
    mut run: Run<'a>,
    wanted: impl Iterator<Item = Range<u64>>,
) -> impl Iterator<Item = Run<'a>> {
    wanted.map(move |numbers| {
        run.take_first(numbers.start - run.numbers.start);
        run.take_first(numbers.end - numbers.start)
    })
}

/// A bad row or an unreadable input. It ends the load, but leaves the lanes working.
pub(super) struct InputFault(pub Error);
