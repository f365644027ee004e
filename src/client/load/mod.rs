//! Loads NDJSON over several connections, and accounts for every row.

mod checkpoint;
mod fit;
mod lanes;

use std::num::NonZero;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::sync::mpsc;

use super::{Client, Error, StreamKind, StreamName, TableId, WriterOptions};
use crate::layout::{Format, Layout};
use crate::ndjson::{self, Encoder, Input, Reject, StreamOptions};
use crate::schema::Table;
use checkpoint::Checkpoint;
use lanes::Lanes;

/// How often progress is told, and buffered streams are flushed.
const TICK: Duration = Duration::from_millis(200);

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
    pub dialect: ndjson::Options,
    /// How many threads encode; all cores unless set.
    pub threads: Option<NonZero<usize>>,
    /// Whether to go on past bad rows, those that BigQuery refuses included.
    pub goes_past_rejects: bool,
    /// The most streams to write at once, 4 unless set. Each is opened only when there are rows for it.
    pub connections: NonZero<usize>,
    /// How requests are made. Its bound on bytes in flight is for all connections together.
    pub writer: WriterOptions,
    /// A file through which a load of files resumes, however it was ended.
    pub checkpoint: Option<PathBuf>,
    /// Whether pending streams are committed, or left for [`Client::commit`].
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
            dialect: ndjson::Options::default(),
            threads: None,
            goes_past_rejects: false,
            connections: NonZero::new(4).unwrap_or(NonZero::<usize>::MIN),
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

    /// There will be no more rejects. For pending streams, this comes before the commit.
    ///
    /// # Errors
    /// The rejects cannot be saved.
    fn rejects_ended(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Some more of the input is read, or some more rows are acknowledged.
    fn progressed(&mut self, _bytes_read: u64, _rows_written: u64) {}

    /// The table's schema has changed. The load goes on with the old one.
    fn schema_changed(&mut self, _schema: &Table) {}
}

/// Keeps the rejects in memory.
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
    /// Whether the input may have more rows than were counted, because it was not read to its end.
    pub has_unread_input: bool,
    /// Whether an earlier run of the checkpoint may have left rows in the table that are not counted here.
    pub has_uncounted_run: bool,
    /// The finalized streams of a load that does not commit.
    pub uncommitted: Vec<StreamName>,
    /// Why the load ended early, if it did.
    pub error: Option<Error>,
}

impl Client {
    /// Loads NDJSON. Once `interrupt` completes, it stops as soon as it can account for its rows.
    pub async fn load(
        &self,
        load: &Load,
        inputs: Vec<Input>,
        events: &mut impl LoadEvents,
        interrupt: impl Future<Output = ()>,
    ) -> LoadReport {
        let mut interrupt = pin!(async {
            interrupt.await;
            Error::local("interrupted")
        });
        let files: Option<Vec<_>> =
            inputs.iter().map(|own| own.size().map(|_| own.name().to_owned())).collect();
        let prepared = tokio::select! {
            prepared = self.prepare(load, files.as_deref()) => prepared,
            error = &mut interrupt => Err(error),
        };
        let has_earlier_rows = || load.checkpoint.as_deref().is_some_and(checkpoint::tells_of_rows);
        let (encoder, mut lanes) = match prepared {
            Ok(both) => both,
            Err(error) => {
                return LoadReport {
                    error: Some(error),
                    has_unread_input: true,
                    has_uncounted_run: has_earlier_rows(),
                    ..LoadReport::default()
                };
            }
        };
        let (result, is_interrupted) = tokio::select! {
            result = write_all(load, encoder, inputs, &mut lanes, events) => (result, false),
            error = &mut interrupt => (Err(error), true),
        };
        let error = result.err().map(|error| lanes.explain(error));
        if error.is_some() {
            lanes.wind_down().await;
            let _ = lanes.pass_on_refusals(events);
        }
        let mut report = LoadReport {
            has_uncounted_run: !lanes.is_recovered && has_earlier_rows(),
            ..lanes.report()
        };
        if let Some(files) = files
            .filter(|_| report.has_unread_input && !report.has_uncounted_run && !is_interrupted)
            && let Either::Left((Ok(Ok(total)), _)) =
                select(tokio::task::spawn_blocking(move || ndjson::count_rows(&files)), interrupt)
                    .await
        {
            (report.not_in_table, report.has_unread_input) =
                (total.saturating_sub(report.in_table + report.in_doubt), false);
        }
        if error.is_none() && load.stream == StreamKind::Pending && !load.commits {
            report.uncommitted = lanes.streams();
        }
        LoadReport { error, ..report }
    }

    async fn prepare<'l>(
        &self,
        load: &'l Load,
        files: Option<&[PathBuf]>,
    ) -> Result<(Encoder, Lanes<'l>), Error> {
        if load.format.cdc && load.stream != StreamKind::Default {
            return Err(Error::local("upserts and deletes need the default stream"));
        }
        if !load.commits && load.stream != StreamKind::Pending {
            return Err(Error::local(
                "only pending streams are committed, so only they can be left uncommitted",
            ));
        }
        let files = match (&load.checkpoint, files) {
            (Some(_), _) if load.stream == StreamKind::Default => {
                return Err(Error::local(
                    "the default stream has no offsets, so a checkpoint could not keep rows from repeating",
                ));
            }
            (Some(_), None) => {
                return Err(Error::local("a checkpoint needs files: a pipe cannot be read again"));
            }
            (_, files) => files.unwrap_or_default(),
        };
        self.storage()?;
        let live = self.table(&load.table).await?;
        let mut schema = load
            .schema
            .as_ref()
            .map_or_else(|| Ok(live.clone()), |file| fit::to_live(file, &live))?;
        let checkpoint = match &load.checkpoint {
            Some(path) => Some(Checkpoint::open(path, load, files, &mut schema).await?),
            None => None,
        };
        let encoder = Encoder::new(&Layout::new(&schema, load.format), load.dialect);
        let mut lanes = Lanes::new(self, load, &encoder, checkpoint);
        lanes.lacks_key = load.format.cdc
            && live.properties().is_resource
            && live.properties().primary_key().is_empty();
        Ok((encoder, lanes))
    }
}

async fn write_all(
    load: &Load,
    encoder: Encoder,
    inputs: Vec<Input>,
    lanes: &mut Lanes<'_>,
    events: &mut impl LoadEvents,
) -> Result<(), Error> {
    lanes.recover().await?;
    let bad_input = feed(load, encoder, inputs, lanes, events).await?;
    if let Some(error) = bad_input.as_ref().filter(|_| load.stream == StreamKind::Pending) {
        return Err(error.clone());
    }
    // On the other streams some rows have landed, so all those before the bad one follow them.
    while tokio::time::timeout(TICK, lanes.drain()).await.is_err() {
        lanes.tick(events).await?;
    }
    lanes.finish().await?;
    lanes.pass_on_refusals(events)?;
    events.rejects_ended()?;
    if let Some(error) = bad_input {
        return Err(error);
    }
    match load.stream {
        StreamKind::Pending if load.commits => lanes.commit().await,
        StreamKind::Pending => lanes.offer(),
        _ => Ok(()),
    }
}

/// Hands every chunk to a lane. Gives the fault in the input that ended it early, if any.
async fn feed(
    load: &Load,
    encoder: Encoder,
    inputs: Vec<Input>,
    lanes: &mut Lanes<'_>,
    events: &mut impl LoadEvents,
) -> Result<Option<Error>, Error> {
    let (threads, goes_past_rejects) = (load.threads, load.goes_past_rejects);
    let (sender, mut receiver) = mpsc::channel(2);
    let reader = std::thread::spawn(move || {
        let mut chunks = encoder.stream(
            inputs,
            StreamOptions { threads, goes_past_rejects, keeps_text: goes_past_rejects },
        );
        while let Some(chunk) = chunks.next()
            && sender.blocking_send((chunk, chunks.bytes_read())).is_ok()
        {}
    });
    let (mut ticks, mut bytes_read) = (tokio::time::interval(TICK), 0);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let chunk = tokio::select! {
            next = receiver.recv() => match next {
                Some((Ok(chunk), read)) => {
                    bytes_read = read;
                    chunk
                }
                Some((Err(problem), _)) => return Ok(Some(problem.into())),
                None => break,
            },
            _ = ticks.tick() => {
                lanes.tick(events).await?;
                events.progressed(bytes_read, lanes.written());
                continue;
            }
        };
        let rejects = lanes.add(chunk, events).await?;
        match rejects.first() {
            Some(reject) if !goes_past_rejects => return Ok(Some(Error::invalid(reject))),
            _ => rejects.iter().try_for_each(|reject| events.rejected(reject))?,
        }
    }
    // A reader that has died must not pass for the end of the input.
    reader.join().map_err(|_| Error::local("the thread that reads the input has died"))?;
    lanes.has_read_all = true;
    Ok(None)
}
