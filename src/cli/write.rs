//! The commands that put rows in a table: `write` and `commit`.

use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::connection::Connection;
use super::options::{self, FormatOptions};
use super::outcome::{self, Outcome, Status, count, say};
use super::rejects::RejectsFile;
use super::rows::{RowOptions, progress_bar};
use super::{choices, hints, signals};
use crate::client::{
    Error, ErrorKind, Load, LoadEvents, LoadReport, RejectsMark, StreamKind, StreamName, TableId,
};
use crate::diagnostic::Diagnostic;
use crate::ingest::Reject;
use crate::layout::Format;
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
    #[arg(long, ignore_case = true, value_parser = choices::stream())]
    stream: Option<StreamKind>,
    /// Read rows by this schema file, once it is found to fit the live table
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    table_in_file: options::TableChoice,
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
    rejects: Option<RejectsFile>,
    /// Whether the rejects are in their place, rather than kept aside.
    has_saved_rejects: bool,
    bar: ProgressBar,
    has_told_of_schema: bool,
}

impl LoadEvents for Events {
    fn rejected(&mut self, reject: &Reject) -> Result<(), Error> {
        let Some(file) = &mut self.rejects else { return Err(reject.clone().into()) };
        if file.add(reject)? {
            return Ok(());
        }
        // Going on would lose the rejects, so here a closed pipe is no quiet stop.
        Err(Diagnostic::io("write", file.path(), std::io::ErrorKind::BrokenPipe.into()).into())
    }

    fn save_rejects(&mut self) -> Result<RejectsMark, Error> {
        let mark = self.rejects.as_mut().map(RejectsFile::save).transpose()?;
        self.has_saved_rejects = true;
        Ok(mark.unwrap_or_default())
    }

    fn resume_rejects(&mut self, count: u64, mark: RejectsMark) -> Result<(), Error> {
        // With none to keep, the file is replaced as it is by a first run.
        if count == 0 {
            return Ok(());
        }
        self.rejects.as_mut().map(|file| file.resume(count, mark)).transpose()?;
        self.has_saved_rejects = true;
        Ok(())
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
        load.dialect = self.rows.dialect();
        load.threads = self.rows.source.threads;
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
        let load_schema = |path| Project::load_schemas(&[options::one_file(path)?]);
        let project = self.schema.as_deref().map(load_schema).transpose()?;
        let pick = |project| self.table_in_file.pick(project, Some(self.table.id()));
        let load = self.load(project.as_ref().map(pick).transpose()?);
        let inputs = self.rows.source.inputs()?;
        let mut events = Events {
            rejects: self
                .rows
                .create_rejects(self.schema.as_deref(), self.checkpoint.as_deref())?,
            has_saved_rejects: false,
            bar: progress_bar(&inputs),
            has_told_of_schema: false,
        };
        let report = self.connection.run(async |client| {
            Ok(client.load(&load, inputs, &mut events, signals::interrupted()).await)
        })?;
        events.bar.finish_and_clear();

        match &events.rejects {
            Some(file) if events.has_saved_rejects => file.tell(report.rejected),
            None if report.rejected > 0 => {
                let message =
                    format!("earlier runs left {}", count(report.rejected, "rejected row"));
                outcome::report_one(&Diagnostic::error(message));
            }
            _ => {}
        }
        let mut status = match report.error.clone() {
            Some(error) => outcome::fail(&hints::load_failure(error)),
            None => Status::at_fault_if(report.rejected > 0),
        };
        if let Err(problem) = print_streams(&report.uncommitted) {
            status = outcome::fail(&problem.into());
        }
        say(summary(&self.table, &report));
        Ok(if status != Status::Fine && may_have_rows(&report) {
            Status::SomeRowsLanded
        } else {
            status
        })
    }
}

/// Whether the exit code must warn that the table may hold some of the rows.
fn may_have_rows(report: &LoadReport) -> bool {
    // A checkpoint that does not match its input is the input's fault, and this run did nothing.
    let is_refused = report.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Invalid);
    report.in_table + report.in_doubt > 0 || report.has_uncounted_run && !is_refused
}

/// The names are the only way to the rows, so here a closed pipe is no quiet stop.
fn print_streams(streams: &[StreamName]) -> Result<(), Diagnostic> {
    match outcome::print(outcome::as_lines(streams))? {
        true => Ok(()),
        false => {
            Err(Diagnostic::failure("the streams' names could not be printed: stdout is closed"))
        }
    }
}

fn summary(table: &TableId, report: &LoadReport) -> String {
    if report.has_uncounted_run {
        let earlier = "those that an earlier run left in the table could not be counted";
        return format!("{table}: no row was sent; {earlier}");
    }
    let LoadReport { in_table, not_in_table, in_doubt, maybe_repeated, .. } = *report;
    let present = count(in_table, "row");
    let mut parts = vec![format!(
        "{table}: {present} in the table, {not_in_table} not in the table, {in_doubt} in doubt"
    )];
    if report.has_unread_input {
        parts.push("the rest of the input was not read, and is not in the table either".to_owned());
    }
    if maybe_repeated > 0 {
        parts.push(format!("{maybe_repeated} were sent again, and may be there twice"));
    }
    if !report.uncommitted.is_empty() && not_in_table > report.rejected {
        parts.push("`bqschema commit` makes the streams appear, within 4 hours".to_owned());
    }
    parts.join("; ")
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
                let distinct: HashSet<_> = self.streams.iter().collect();
                say(format!("committed {} to {}", count(distinct.len(), "stream"), self.table));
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
