//! The streams of one load: deals rows to them, closes them and commits them.

mod account;
mod resume;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures_util::future::try_join_all;
use tokio::sync::mpsc;

use super::checkpoint::{Checkpoint, Saved, SavedLane, Stage};
use super::{Load, LoadEvents};
use crate::client::write::lane::{Lane, OnRefused, Span, Target, row_ends};
use crate::client::{Client, Error, ErrorKind, Refusal, StreamKind, StreamName, WriterOptions};
use crate::ndjson::{Chunk, Encoder, Fill, Reject};

/// How many chunks go to a lane before the next has its turn. Checkpoints depend on it.
const CHUNKS_PER_TURN: usize = 16;

#[derive(Default)]
struct Slot {
    lane: Option<Lane>,
    /// The streams that take no more rows, with how many each has.
    closed: Vec<(StreamName, u64)>,
    /// Of the lane's rows: how many it has been dealt, and how many an earlier run has seen to.
    dealt: u64,
    resumes_at: u64,
    refused_earlier: BTreeMap<u64, String>,
    /// The rows that the open stream turned out to hold, after a failure.
    settled: Option<u64>,
}

#[derive(Clone)]
struct Journal(Option<Arc<Mutex<Checkpoint>>>);

impl Journal {
    fn update(&self, change: impl FnOnce(&mut Saved)) -> Result<(), Error> {
        self.0.as_ref().map_or(Ok(()), |shared| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).update(change)
        })
    }
}

pub(super) struct Lanes<'l> {
    client: Client,
    load: &'l Load,
    descriptor: Bytes,
    defaulted: Vec<String>,
    journal: Journal,
    saved: Vec<SavedLane>,
    slots: Vec<Slot>,
    refusals: (mpsc::UnboundedSender<Reject>, mpsc::UnboundedReceiver<Reject>),
    stage: Stage,
    chunks: usize,
    rows_read: u64,
    resent: u64,
    /// Whether changes carry sequence numbers, once the first has shown it.
    are_sequenced: Option<bool>,
    pub is_recovered: bool,
    pub has_read_all: bool,
    pub lacks_key: bool,
}

impl<'l> Lanes<'l> {
    pub fn new(
        client: &Client,
        load: &'l Load,
        encoder: &Encoder,
        checkpoint: Option<Checkpoint>,
    ) -> Self {
        let (stage, saved) = match &checkpoint {
            Some(own) => (own.saved.stage, own.saved.lanes.clone()),
            None => (Stage::Writing, vec![SavedLane::default(); load.connections.get()]),
        };
        Self {
            client: client.clone(),
            load,
            descriptor: Bytes::copy_from_slice(encoder.descriptor()),
            defaulted: encoder.defaulted_columns(),
            journal: Journal(checkpoint.map(|own| Arc::new(Mutex::new(own)))),
            slots: saved
                .iter()
                .map(|lane| Slot { closed: lane.closed.clone(), ..Slot::default() })
                .collect(),
            saved,
            refusals: mpsc::unbounded_channel(),
            stage,
            chunks: 0,
            rows_read: 0,
            resent: 0,
            are_sequenced: None,
            is_recovered: false,
            has_read_all: false,
            lacks_key: false,
        }
    }

    /// Deals a chunk's rows to the lane whose turn it is, and gives its rejects.
    pub async fn add(
        &mut self,
        chunk: Chunk,
        events: &mut impl LoadEvents,
    ) -> Result<Vec<Reject>, Error> {
        let count = chunk.batch.len();
        self.rows_read += (count + chunk.rejects.len()) as u64;
        if self.load.format.cdc && count > 0 {
            let are_sequenced = *self.are_sequenced.get_or_insert(chunk.sequenced > 0);
            if chunk.sequenced != if are_sequenced { count } else { 0 } {
                return Err(Error::invalid(format!(
                    "{}: give _CHANGE_SEQUENCE_NUMBER on every row or on none",
                    chunk.origin.file.display()
                )));
            }
        }
        let index =
            if self.keeps_order() { 0 } else { self.chunks / CHUNKS_PER_TURN % self.slots.len() };
        self.chunks += 1;
        let (Chunk { batch, rejects, mut runs, origin, .. }, first) =
            (chunk, self.slots[index].dealt);
        let whole = Span { first, count, origin: Some((Arc::new(origin), first)) };
        let slot = &mut self.slots[index];
        slot.dealt += count as u64;
        for (&row, message) in slot.refused_earlier.range(first..slot.dealt) {
            events.rejected(&reject(&Refusal { row, message: message.clone() }, &whole))?;
        }
        let done = slot.resumes_at.saturating_sub(first).min(count as u64) as usize;
        if done == count {
            return Ok(rejects);
        }
        if runs.is_empty() {
            runs.push((count, Vec::<Fill>::new()));
        }
        let lane = self.lane(index).await?;
        lane.wait_for_room().await?;
        let (mut rows, mut position) = (batch.as_proto_rows(), 0);
        let mut take = |taken: usize, is_rest: bool| {
            let length =
                if is_rest { rows.len() } else { row_ends(rows).take(taken).last().unwrap_or(0) };
            rows.split_off(..length).unwrap_or_default()
        };
        for (length, fills) in runs {
            let skipped = done.saturating_sub(position).min(length);
            take(skipped, false);
            lane.add(
                take(length - skipped, position + length == count),
                &whole.part(position + skipped, length - skipped),
                &fills,
            )?;
            position += length;
        }
        Ok(rejects)
    }

    fn keeps_order(&self) -> bool {
        self.load.format.cdc && self.are_sequenced != Some(true)
    }

    async fn lane(&mut self, index: usize) -> Result<&Lane, Error> {
        let lane = match self.slots[index].lane.take() {
            Some(lane) => lane,
            None => {
                let Load { table, stream: kind, writer, .. } = self.load;
                let share = writer.in_flight_bytes / self.slots.len();
                let stream = self.client.open_stream(table, *kind).await?;
                self.journal.update(|saved| saved.lanes[index].open = Some(stream.clone()))?;
                Lane::start(Target {
                    client: self.client.clone(),
                    table: table.clone(),
                    kind: *kind,
                    stream,
                    descriptor: self.descriptor.clone(),
                    defaulted: self.defaulted.clone(),
                    keeps_order: self.keeps_order(),
                    options: WriterOptions {
                        in_flight_bytes: share,
                        request_bytes: writer.request_bytes.min(share),
                        ..*writer
                    },
                    on_refused: self.on_refused(index),
                })
            }
        };
        Ok(self.slots[index].lane.insert(lane))
    }

    fn on_refused(&self, index: usize) -> OnRefused {
        let (journal, rejects, goes_on) =
            (self.journal.clone(), self.refusals.0.clone(), self.load.goes_past_rejects);
        Box::new(move |rows| match rows.first() {
            Some((refusal, span)) if !goes_on => Err(Error::invalid(reject(refusal, span))),
            _ => {
                journal.update(|saved| {
                    saved.lanes[index]
                        .refused
                        .extend(rows.iter().map(|(refusal, _)| refusal.clone()))
                })?;
                rows.iter()
                    .try_for_each(|(refusal, span)| rejects.send(reject(refusal, span)))
                    .map_err(Error::local)
            }
        })
    }

    pub fn pass_on_refusals(&mut self, events: &mut impl LoadEvents) -> Result<(), Error> {
        std::iter::from_fn(|| self.refusals.1.try_recv().ok())
            .try_for_each(|reject| events.rejected(&reject))
    }

    fn open(&mut self) -> impl Iterator<Item = &mut Lane> {
        self.slots.iter_mut().filter_map(|slot| slot.lane.as_mut())
    }

    pub async fn tick(&mut self, events: &mut impl LoadEvents) -> Result<(), Error> {
        self.pass_on_refusals(events)?;
        self.open()
            .filter_map(|lane| lane.take_updated_schema())
            .for_each(|schema| events.schema_changed(&schema));
        self.open().try_for_each(|lane| lane.check())?;
        try_join_all(self.open().map(Lane::flush)).await.map(drop)
    }

    pub async fn drain(&mut self) -> Result<(), Error> {
        try_join_all(self.open().map(|lane| async { lane.drain().await })).await.map(drop)
    }

    /// Closes every stream, once all have all their rows.
    pub async fn finish(&mut self) -> Result<(), Error> {
        self.drain().await?;
        let (journal, kind) = (&self.journal, self.load.stream);
        let closing = self.slots.iter_mut().enumerate().map(async |(index, slot)| {
            let Some(lane) = &mut slot.lane else { return Ok(0) };
            lane.flush().await?;
            let (entry, resent) =
                ((lane.target().stream.clone(), lane.tally().stored), lane.tally().resent);
            let record = || {
                journal.update(|saved| {
                    saved.lanes[index].open = None;
                    saved.lanes[index].closed.push(entry.clone());
                })
            };
            // Rows that are visible already are recorded first, so that a later run never has to
            // ask a finalized stream for its length. A pending stream counts only once finalized.
            (kind != StreamKind::Pending).then(record).transpose()?;
            lane.finish().await?;
            (kind == StreamKind::Pending).then(record).transpose()?;
            slot.closed.push(entry);
            slot.lane = None;
            Ok::<_, Error>(resent)
        });
        self.resent = try_join_all(closing).await?.into_iter().sum();
        Ok(())
    }

    pub fn streams(&self) -> Vec<StreamName> {
        self.slots.iter().flat_map(|slot| &slot.closed).map(|(stream, _)| stream.clone()).collect()
    }

    pub async fn commit(&mut self) -> Result<(), Error> {
        let before = self.stage;
        if before == Stage::Committed {
            return Ok(());
        }
        self.set_stage(Stage::Committing)?;
        match self.client.commit(&self.load.table, &self.streams()).await {
            Ok(()) => {
                // If this is not recorded, the next run commits again, which does no harm.
                let _ = self.set_stage(Stage::Committed);
                self.stage = Stage::Committed;
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::InDoubt => Err(error),
            Err(error) if before == Stage::Writing && self.journal.0.is_some() => {
                self.set_stage(before).and(Err(error
                    .context("if the streams have expired, delete the checkpoint and run again")))
            }
            Err(error) => self.set_stage(before).and(Err(error)),
        }
    }

    /// Notes that someone else may commit the streams from now on.
    pub fn offer(&mut self) -> Result<(), Error> {
        if self.stage == Stage::Writing { self.set_stage(Stage::Offered) } else { Ok(()) }
    }

    fn set_stage(&mut self, stage: Stage) -> Result<(), Error> {
        self.journal.update(|saved| saved.stage = stage).map(|()| self.stage = stage)
    }

    pub fn explain(&self, error: Error) -> Error {
        if self.lacks_key {
            error.context("the table has no primary key, which upserts and deletes need")
        } else {
            error
        }
    }
}

fn reject(refusal: &Refusal, span: &Span) -> Reject {
    let (origin, first) = span.origin.as_ref().expect("a load's rows have an origin");
    origin.reject(
        (refusal.row - first) as usize,
        format_args!("BigQuery refused it: {}", refusal.message),
    )
}
