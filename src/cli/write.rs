//! The commands that put rows in a table: `write` and `commit`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::connection::{Connection, interrupted};
use super::options::FormatOptions;
use super::outcome::{self, Outcome, Status, count, say};
use super::rows::{Rejects, RowOptions, progress_bar};
use crate::client::{
    Error, ErrorKind, Load, LoadEvents, LoadReport, StreamKind, StreamName, TableId,
};
use crate::layout::Format;
use crate::ndjson::Reject;
use crate::project::{Entry, Project};
use crate::schema::Table;

#[derive(Args)]
pub(super) struct Write {
    /// The table to write to
    #[arg(value_name = "PROJECT.DATASET.TABLE")]
    table: TableId,
    #[command(flatten)]
    rows: RowOptions,
    /// The type of stream [default: pending; with --cdc, default]
    #[arg(long, ignore_case = true)]
    stream: Option<StreamKind>,
    /// Read rows by this schema file, once it is found to fit the live table
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
    /// The most streams to write at once [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    connections: Option<u8>,
    /// The size of a request [default: 2097152]
    #[arg(long, value_name = "BYTES")]
    request_bytes: Option<usize>,
    /// Keep here what is needed to resume the load, however it ends; run it again to do so
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Print the finalized streams for `commit`, and do not commit them
    #[arg(long)]
    no_commit: bool,
    #[command(flatten)]
    connection: Connection,
}

struct Events {
    rejects: Rejects,
    bar: ProgressBar,
    has_told_of_schema: bool,
}

impl LoadEvents for Events {
    fn rejected(&mut self, reject: &Reject) -> Result<(), Error> {
        Ok(self.rejects.add(reject)?)
    }

    fn rejects_ended(&mut self) -> Result<(), Error> {
        self.bar.finish_and_clear();
        Ok(self.rejects.finish()?)
    }

    fn progressed(&mut self, bytes_read: u64, rows_written: u64) {
        self.bar.set_message(format!("{} written", count(rows_written, "row")));
        self.bar.set_position(bytes_read);
    }

    fn schema_changed(&mut self, _: &Table) {
        if !std::mem::replace(&mut self.has_told_of_schema, true) {
            self.bar.suspend(|| {
                say("the table's schema has changed; this load goes on with the old one")
            });
        }
    }
}

impl Write {
    fn load(&self, schema: Option<&Entry>) -> Load {
        let mut load = Load::new(self.table.clone());
        let configured = schema.map(Entry::format).unwrap_or_default();
        load.format = Format {
            wire: self.format.wire.unwrap_or(configured.wire),
            cdc: self.format.cdc || configured.cdc,
        };
        load.stream = self.stream.unwrap_or(if load.format.cdc {
            StreamKind::Default
        } else {
            StreamKind::Pending
        });
        load.schema = schema.map(|entry| entry.table().clone());
        load.dialect = self.rows.dialect;
        load.threads = self.rows.threads;
        load.goes_past_rejects = self.rows.rejects.is_some();
        load.connections = self
            .connections
            .and_then(|count| NonZero::new(count.into()))
            .unwrap_or(load.connections);
        load.writer.request_bytes = self.request_bytes.unwrap_or(load.writer.request_bytes);
        load.checkpoint = self.checkpoint.clone();
        load.commits = !self.no_commit;
        load
    }

    pub fn run(self) -> Outcome {
        let project = self
            .schema
            .as_deref()
            .map(|path| Project::load_schemas(&[super::options::one_file(path)?]))
            .transpose()?;
        let load = self.load(project.as_ref().and_then(|own| own.entries().first()));
        let inputs = self.rows.inputs()?;
        self.rows.refuse_overlap(self.schema.as_deref(), self.checkpoint.as_deref())?;
        let mut events = Events {
            rejects: Rejects::new(self.rows.rejects.as_deref())?,
            bar: progress_bar(&inputs),
            has_told_of_schema: false,
        };
        let mut report = self
            .connection
            .run(async |client| Ok(client.load(&load, inputs, &mut events, interrupted()).await))?;

        // An input that no longer matches its checkpoint is at fault, and this run has touched nothing.
        let is_refused =
            report.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Invalid);
        let is_touched =
            report.in_table + report.in_doubt > 0 || report.has_uncounted_run && !is_refused;
        // The rejects of a load that left no trace would only replace those of an earlier one.
        let saved =
            if is_touched && !report.has_uncounted_run { events.rejects_ended() } else { Ok(()) };
        events.bar.finish_and_clear();
        let errors = [report.error.take(), saved.err()];
        let mut status = Status::unless(events.rejects.count > 0);
        for error in errors.into_iter().flatten() {
            status = outcome::fail(&error.into());
        }
        outcome::print(
            report.uncommitted.iter().map(|stream| format!("{stream}\n")).collect::<String>(),
        )?;
        say(summary(&self.table, &report));
        Ok(if status != Status::Fine && is_touched { Status::SomeRowsLanded } else { status })
    }
}

fn summary(table: &TableId, report: &LoadReport) -> String {
    let LoadReport { in_table, not_in_table, in_doubt, maybe_repeated, .. } = *report;

    if report.has_uncounted_run {
        return format!(
            "{table}: no row was sent; those that an earlier run left in the table could not be counted"
        );
    }
    let mut text = format!(
        "{table}: {} in the table, {not_in_table} not in the table, {in_doubt} in doubt",
        count(in_table, "row")
    );
    text.extend(
        report
            .has_unread_input
            .then_some("; the rest of the input was not read, and is not in the table either"),
    );
    text.extend(
        (maybe_repeated > 0)
            .then(|| format!("; {maybe_repeated} were sent again, and may be there twice")),
    );
    text.extend(
        (!report.uncommitted.is_empty())
            .then_some("; `bqschema commit` makes the streams appear, within 4 hours"),
    );
    text
}

#[derive(Args)]
pub(super) struct Commit {
    /// The table that the streams were written to
    #[arg(value_name = "PROJECT.DATASET.TABLE")]
    table: TableId,
    /// The names that `write --no-commit` printed
    #[arg(value_name = "STREAM", required = true)]
    streams: Vec<StreamName>,
    #[command(flatten)]
    connection: Connection,
}

impl Commit {
    pub fn run(self) -> Outcome {
        self.connection.run(async |client| match client.commit(&self.table, &self.streams).await {
            Ok(()) => {
                say(format!("committed {} to {}", count(self.streams.len(), "stream"), self.table));
                Ok(Status::Fine)
            }
            Err(error) if error.kind() == ErrorKind::InDoubt => {
                outcome::fail(&error.into());
                say("Committing the same streams again is safe, and settles it.");
                Ok(Status::SomeRowsLanded)
            }
            Err(error) => Err(error.into()),
        })
    }
}
