//! All that a load does before it reads a row: checks its settings, fetches the table, and resumes.

use std::path::PathBuf;

use prost::Message;

use super::checkpoint::{Checkpoint, EarlierRun};
use super::journal::Journal;
use super::run::LoadRun;
use super::{Load, LoadEvents, fit, resume};
use crate::client::write::{ChangeKeys, Destination};
use crate::client::{Client, Error, ErrorKind, StreamKind};
use crate::ingest::{self, Chunks, FileVersion, Input, InputOptions, StreamOptions};
use crate::layout::Layout;
use crate::layout::descriptor::Descriptor;
use crate::schema::Table;

/// An input that is an ordinary file, as it was when the load began.
#[derive(Clone)]
pub(super) struct InputFile {
    pub path: PathBuf,
    pub version: FileVersion,
    pub options: InputOptions,
}

/// How the rows of a load are read. A checkpoint keeps it the same from run to run.
pub(super) struct RowFormat {
    pub schema: Table,
    pub dialect: ingest::Options,
}

impl RowFormat {
    /// It goes past every bad row, since a row that an earlier run has stored no longer matters.
    /// The dealer ends the load at the first that does.
    pub fn read(&self, load: &Load, inputs: Vec<Input>) -> Chunks {
        let options = StreamOptions {
            threads: load.threads,
            goes_past_rejects: true,
            keeps_text: load.goes_past_rejects,
        };
        ingest::read(&Layout::new(&self.schema, load.format), self.dialect, inputs, options)
    }
}

pub(super) async fn start<'a, E: LoadEvents>(
    client: &Client,
    load: &'a Load,
    inputs: Vec<Input>,
    events: &'a mut E,
) -> Result<LoadRun<'a, E>, Error> {
    let file = |input: &Input| {
        Some(InputFile {
            path: input.name().to_owned(),
            version: input.file_version()?,
            options: input.effective_options(),
        })
    };
    let files: Vec<_> = inputs.iter().filter_map(file).collect();
    check_settings(load, files.len() == inputs.len())?;
    client.grpc()?;

    let live = client.table(&load.table).await?;
    let schema = match &load.schema {
        Some(file) => fit::to_live(file, &live)?,
        None => live.clone(),
    };
    let mut format = RowFormat { schema, dialect: load.dialect };
    let (checkpoint, earlier_run) = match &load.checkpoint {
        Some(path) => {
            let (checkpoint, earlier_run) =
                Checkpoint::open(path, load, &files, &mut format).await?;
            (Some(checkpoint), earlier_run)
        }
        None => (None, None),
    };

    let journal = Journal::new(load, events, checkpoint);
    match earlier_run {
        Some(EarlierRun::Current(ledger)) => resume::resume(client, load, ledger, &journal).await?,
        Some(EarlierRun::Format1(progress)) => {
            progress.migrate(client, load, &format, &files, &journal).await?;
        }
        None => {}
    }
    let committed_by_others = resume::count_offered(client, &journal).await?;
    journal.save_if_needed()?;

    let layout = Layout::new(&format.schema, load.format);
    let descriptor = layout.descriptor();
    let decoded = Descriptor::decode(&descriptor[..]);
    let decoded = decoded.map_err(|error| Error::caused_by(ErrorKind::Local, error))?;
    let change_keys = load.format.cdc.then(|| ChangeKeys::new(&decoded, &format.schema));
    let with_default = layout.fields().iter().filter(|field| field.column.default.is_some());
    let destination = Destination {
        client: client.clone(),
        table: load.table.clone(),
        kind: load.stream,
        descriptor: descriptor.into(),
        columns_with_default: with_default.map(|field| field.column.name.clone()).collect(),
        ordered_changes: None,
        options: load.writer,
        is_for_sink: false,
    };
    let lacks_primary_key = load.format.cdc
        && live.properties().is_resource
        && live.properties().primary_key().is_empty();
    Ok(LoadRun {
        load,
        inputs,
        files,
        format,
        journal,
        destination,
        change_keys,
        lacks_primary_key,
        committed_by_others,
    })
}

fn check_settings(load: &Load, has_only_files: bool) -> Result<(), Error> {
    let has_checkpoint = load.checkpoint.is_some();
    let problem = if load.format.cdc && load.stream != StreamKind::Default {
        "upserts and deletes need the default stream"
    } else if !load.commits && load.stream != StreamKind::Pending {
        "only pending streams are committed, so only they can be left uncommitted"
    } else if has_checkpoint && load.stream == StreamKind::Default {
        "the default stream has no offsets, so a checkpoint could not keep rows from repeating"
    } else if has_checkpoint && !has_only_files {
        "a checkpoint needs files: a pipe cannot be read again"
    } else {
        return Ok(());
    };
    Err(Error::local(problem))
}
