//! One run of a load: sends the unsent rows, closes the streams and commits them.

use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval, timeout};

use super::account::{self, Totals};
use super::dealer::{Dealer, InputFault};
use super::journal::Journal;
use super::ledger::Stage;
use super::reader::ChunkReader;
use super::start::{InputFile, RowFormat};
use super::{Load, LoadEvents, LoadReport};
use crate::client::write::{ChangeKeys, Destination, Lane};
use crate::client::{Error, ErrorKind, StreamKind};
use crate::diagnostic::Diagnostic;
use crate::ingest::Input;

/// How often progress is told, and buffered streams are flushed.
const TICK: Duration = Duration::from_millis(200);

/// A load whose ledger is exact: no earlier run can still add a row to the table.
pub(super) struct LoadRun<'a, E> {
    pub load: &'a Load,
    pub inputs: Vec<Input>,
    pub files: Vec<InputFile>,
    pub format: RowFormat,
    pub journal: Journal<'a, E>,
    pub destination: Destination,
    pub change_keys: Option<ChangeKeys>,
    pub lacks_primary_key: bool,
    /// The rows of those offered streams that someone has committed since.
    pub committed_by_others: u64,
}

impl<E: LoadEvents> LoadRun<'_, E> {
    pub async fn run(mut self, interrupt: impl Future<Output = Error>) -> LoadReport {
        let inputs = std::mem::take(&mut self.inputs);
        let earlier_rows = self.journal.ledger.lock().stored_rows();
        let (save_requests, requests_to_serve) = mpsc::unbounded_channel();
        let mut dealer = Dealer::new(
            self.destination.clone(),
            self.change_keys.clone(),
            self.load.connections.get(),
            self.load.checkpoint.is_some(),
            save_requests,
        );
        let work = async {
            let error = tokio::select! {
                result = self.write_and_commit(inputs, &mut dealer) => result.err(),
                error = interrupt => Some(error),
            };
            let totals = match error {
                Some(_) => account::wind_down(self.load, &mut dealer.lanes).await,
                None => Totals::of(&dealer.lanes),
            };
            (error, totals)
        };
        let (error, totals) = tokio::select! {
            outcome = work => outcome,
            never = self.journal.serve(requests_to_serve) => match never {},
        };

        let ledger = &self.journal.ledger;
        let mut report = account::report(
            &ledger.lock(),
            totals,
            earlier_rows,
            self.committed_by_others,
            self.load,
        );
        report.error = error.map(|error| self.conclude_failure(error, &report));
        let is_committed = ledger.lock().stage == Stage::Committed;
        if report.error.is_none() && !self.load.commits && !is_committed {
            report.uncommitted = ledger.lock().filled_streams();
        }
        report
    }

    async fn write_and_commit(&self, inputs: Vec<Input>, dealer: &mut Dealer) -> Result<(), Error> {
        let is_pending = self.load.stream == StreamKind::Pending;
        let stage = self.journal.ledger.lock().stage;
        if stage == Stage::Writing {
            let input_fault = self.deal_all(inputs, dealer).await?;
            // Pending streams are now never committed. Any other has shown rows already, so it is
            // also given all that was read before the fault, which leaves a clean place to go on.
            if let Some(InputFault(error)) = &input_fault
                && is_pending
            {
                return Err(error.clone());
            }
            dealer.send_held(&self.journal).await?;
            self.finish_streams(&mut dealer.lanes).await?;
            if let Some(InputFault(error)) = input_fault {
                return Err(error);
            }
            self.check_files_are_unchanged()?;
        }
        self.journal.save_all()?;
        match (is_pending, self.load.commits) {
            (true, true) => self.commit().await,
            (true, false) if stage == Stage::Writing => self.set_stage(Stage::Offered),
            _ => Ok(()),
        }
    }

    /// Deals the whole input, or as much as comes before a fault in it.
    async fn deal_all(
        &self,
        inputs: Vec<Input>,
        dealer: &mut Dealer,
    ) -> Result<Option<InputFault>, Error> {
        if self.journal.ledger.lock().unsent.is_empty() {
            return Ok(None);
        }
        let mut reader = ChunkReader::start(self.format.read(self.load, inputs));
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let next = tokio::select! {
                next = reader.next() => next,
                _ = ticks.tick() => {
                    self.tick(&mut dealer.lanes).await?;
                    let stored_rows = self.journal.ledger.lock().stored_rows();
                    self.journal.tell(|events| events.progressed(reader.bytes_read(), stored_rows));
                    continue;
                }
            };
            let input_fault = match next {
                Ok(Some(chunk)) => dealer.deal(chunk, &self.journal).await?,
                Ok(None) => break,
                Err(error) => Some(InputFault(error)),
            };
            if input_fault.is_some() {
                return Ok(input_fault);
            }
        }
        self.journal.ledger.lock().note_end_of_input();
        Ok(None)
    }

    async fn tick(&self, lanes: &mut [Lane]) -> Result<(), Error> {
        if self.journal.has_unsaved_rejects() {
            self.journal.save_if_needed()?;
        }
        for lane in lanes.iter() {
            if let Some(schema) = lane.take_updated_schema() {
                self.journal.tell(|events| events.schema_changed(&schema));
            }
            lane.check()?;
        }
        try_join_all(lanes.iter_mut().map(Lane::flush)).await.map(drop)
    }

    /// Waits until every row is stored or refused, and finalizes the streams.
    async fn finish_streams(&self, lanes: &mut [Lane]) -> Result<(), Error> {
        loop {
            match timeout(TICK, try_join_all(lanes.iter().map(Lane::drain))).await {
                Ok(drained) => break drained.map(drop)?,
                Err(_) => self.tick(lanes).await?,
            }
        }
        self.tick(lanes).await?;
        // A finalized stream cannot be flushed, so a later run must know beforehand not to try.
        if self.load.stream != StreamKind::Pending {
            self.settle_all_streams()?;
        }
        try_join_all(lanes.iter_mut().map(Lane::finish)).await?;
        // A pending stream counts as settled only now, since a commit needs it to be finalized.
        if self.load.stream == StreamKind::Pending {
            self.settle_all_streams()?;
        }
        Ok(())
    }

    fn settle_all_streams(&self) -> Result<(), Error> {
        self.journal.ledger.lock().streams.iter_mut().for_each(|entry| entry.is_settled = true);
        self.journal.save_if_needed()
    }

    /// A file that has changed since it was read may have rows that were not. One that is gone has none.
    fn check_files_are_unchanged(&self) -> Result<(), Error> {
        for InputFile { path, version, .. } in &self.files {
            if let Ok(metadata) = path.metadata() {
                version.check(&metadata).map_err(|error| Diagnostic::io("read", path, error))?;
            }
        }
        Ok(())
    }

    async fn commit(&self) -> Result<(), Error> {
        let stage_before = self.journal.ledger.lock().stage;
        if stage_before == Stage::Committed {
            return Ok(());
        }
        self.set_stage(Stage::Committing)?;
        let streams = self.journal.ledger.lock().filled_streams();
        match self.destination.client.commit(&self.load.table, &streams).await {
            Ok(()) => {
                // If this is not saved, the next run commits again, which does no harm.
                let _ = self.set_stage(Stage::Committed);
                self.journal.ledger.lock().stage = Stage::Committed;
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::InDoubt => Err(error),
            Err(error) => {
                self.set_stage(stage_before)?;
                let is_safe_to_start_again =
                    stage_before == Stage::Writing && self.load.checkpoint.is_some();
                let advice = "if the streams have expired, delete the checkpoint and run again";
                Err(if is_safe_to_start_again { error.context(advice) } else { error })
            }
        }
    }

    /// Changes the stage only if that can be saved.
    fn set_stage(&self, stage: Stage) -> Result<(), Error> {
        let stage_before = std::mem::replace(&mut self.journal.ledger.lock().stage, stage);
        self.journal
            .save_if_needed()
            .inspect_err(|_| self.journal.ledger.lock().stage = stage_before)
    }

    /// Saves the rejects of a load that has failed, and adds what may explain its error.
    ///
    /// The rejects of a load that left no trace are dropped: they would only replace older ones.
    fn conclude_failure(&self, mut error: Error, report: &LoadReport) -> Error {
        let is_table_touched = report.in_table + report.in_doubt > 0;
        let saved = match is_table_touched {
            true => self.journal.save_all(),
            false if self.load.checkpoint.is_some() => self.journal.save_if_needed(),
            false => Ok(()),
        };
        if let Err(save_error) = saved
            && save_error.to_string() != error.to_string()
        {
            error = error.context(format_args!("{save_error}; before that"));
        }
        if self.lacks_primary_key {
            error = error.context("the table has no primary key, which upserts and deletes need");
        }
        error
    }
}
