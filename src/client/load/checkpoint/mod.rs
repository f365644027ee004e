//! The file through which a load resumes: what the load is, and its `Ledger`.

mod format1;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Load;
use super::ledger::{Ledger, Stage};
use super::start::{InputFile, RowFormat};
use crate::atomic::{self, StagedFile};
use crate::client::catalog::from_rest_api;
use crate::client::{Error, ErrorKind, StreamKind};
use crate::diagnostic::Diagnostic;
use crate::ingest::{self, InputFormat, InputOptions};

const VERSION: u32 = 2;

/// What makes two runs the same load. Every format has these keys.
#[derive(Debug, Serialize, Deserialize)]
struct Job {
    version: u32,
    table: String,
    stream: StreamKind,
    dialect: ingest::Options,
    inputs: Vec<Fingerprint>,
    /// The columns that the load began with, so that all its rows are read alike.
    schema: serde_json::Value,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Fingerprint {
    bytes: u64,
    crc32: u32,
    /// Format 1 has none, since it knew only NDJSON.
    #[serde(default = "plain_json")]
    options: InputOptions,
}

fn plain_json() -> InputOptions {
    InputOptions { format: Some(InputFormat::Json), ..InputOptions::default() }
}

/// How far the runs before this one got.
pub(super) enum EarlierRun {
    Current(Ledger),
    Format1(format1::Progress),
}

pub(super) struct Checkpoint {
    /// With links followed, so that a save replaces the file and not a link to it.
    path: PathBuf,
    job: Job,
    /// Two runs at once would each write the rows that are left.
    _lock: File,
}

impl Checkpoint {
    /// Locks the checkpoint. If it exists, `format` becomes the one that its load began with.
    pub async fn open(
        path: &Path,
        load: &Load,
        inputs: &[InputFile],
        format: &mut RowFormat,
    ) -> Result<(Self, Option<EarlierRun>), Error> {
        let target =
            atomic::follow_links(path).map_err(|error| Diagnostic::io("read", path, error))?;
        let lock = lock(&target.with_added_extension("lock"))?;
        let mut job = Job {
            version: VERSION,
            table: load.table.to_string(),
            stream: load.stream,
            dialect: load.dialect,
            inputs: fingerprints(inputs.to_vec()).await?,
            schema: serde_json::json!(format.schema.columns()),
        };
        let in_context =
            |error: Error| error.context(format_args!("the checkpoint `{}`", path.display()));
        let Some((saved_job, earlier_run)) = read(&target).map_err(in_context)? else {
            return Ok((Self { path: target, job, _lock: lock }, None));
        };

        // A format 1 load read numbers as seconds without being asked to, and goes on doing so.
        job.dialect.epoch = job.dialect.epoch.or(saved_job.dialect.epoch);
        if let Some(difference) = saved_job.difference_from(&job, inputs) {
            let consequence = match earlier_run.may_be_in_table(saved_job.stream) {
                true => "rows of it that are in the table would then repeat",
                false => "nothing of it is in the table yet",
            };
            let message = format!("{difference}. Delete it to start afresh; {consequence}");
            return Err(in_context(Error::invalid(message)));
        }
        job.schema = saved_job.schema;
        format.dialect = job.dialect;
        format.schema = from_rest_api(&job.table, job.schema.to_string().as_bytes())?;
        Ok((Self { path: target, job, _lock: lock }, Some(earlier_run)))
    }

    pub fn to_text(&self, ledger: &Ledger) -> Vec<u8> {
        #[derive(Serialize)]
        struct Content<'a> {
            #[serde(flatten)]
            job: &'a Job,
            ledger: &'a Ledger,
        }
        serde_json::to_vec_pretty(&Content { job: &self.job, ledger }).expect("it is plain data")
    }

    /// Replaces the file, and returns once the new one is on the disk.
    pub fn write(&self, text: &[u8]) -> Result<(), Error> {
        let write = || {
            let mut staged = StagedFile::create(&self.path)?;
            staged.write_all(text)?;
            staged.publish_durably().map(drop)
        };
        Ok(write().map_err(|error| Diagnostic::io("write", &self.path, error))?)
    }
}

/// Whether the file, if it is a checkpoint, tells of rows that may be in the table.
pub(super) fn tells_of_rows(path: &Path) -> bool {
    let saved = read(path).ok().flatten();
    saved.is_some_and(|(job, earlier_run)| earlier_run.may_be_in_table(job.stream))
}

impl EarlierRun {
    fn may_be_in_table(&self, kind: StreamKind) -> bool {
        let (stage, has_streams) = match self {
            Self::Current(ledger) => {
                (ledger.stage, ledger.streams.iter().any(|entry| entry.name.is_some()))
            }
            Self::Format1(progress) => (progress.stage, progress.has_streams()),
        };
        if kind == StreamKind::Pending { stage != Stage::Writing } else { has_streams }
    }
}

impl Job {
    /// Why the load that is `wanted` now cannot go on from this one.
    fn difference_from(&self, wanted: &Self, inputs: &[InputFile]) -> Option<String> {
        let changed_input =
            self.inputs.iter().zip(&wanted.inputs).position(|(old, new)| old != new);
        Some(if self.table != wanted.table {
            format!("it is for the table {}", self.table)
        } else if self.stream != wanted.stream {
            "it is for another type of stream".to_owned()
        } else if self.dialect != wanted.dialect {
            "it is for other options on how to read rows".to_owned()
        } else if self.inputs.len() != wanted.inputs.len() {
            format!("the input has changed: it was {} files", self.inputs.len())
        } else {
            let index = changed_input?;
            let path = inputs[index].path.display();
            match self.inputs[index].options == wanted.inputs[index].options {
                true => format!("the input has changed: `{path}` is not as it was"),
                false => format!(
                    "it is for another format of `{path}`, or other options on how to read it"
                ),
            }
        })
    }
}

/// Gives none if there is no file, or only the empty one that `mktemp` makes.
fn read(path: &Path) -> Result<Option<(Job, EarlierRun)>, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    #[derive(Deserialize)]
    struct WithLedger {
        ledger: Ledger,
    }
    fn parse<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
        let file = File::open(path).map_err(|error| Diagnostic::io("read", path, error))?;
        serde_json::from_reader(io::BufReader::new(file)).map_err(|error| {
            Error::caused_by(ErrorKind::Invalid, error)
                .context("it is no checkpoint, or is damaged")
        })
    }

    match path.metadata() {
        Ok(file) if !file.is_file() => return Err(Error::local("it is no ordinary file")),
        Ok(file) if file.len() == 0 => return Ok(None),
        Ok(_) => {}
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Diagnostic::io("read", path, error).into()),
    }
    let earlier_run = match parse::<Versioned>(path)?.version {
        1 => EarlierRun::Format1(parse(path)?),
        VERSION => EarlierRun::Current(parse::<WithLedger>(path)?.ledger),
        _ => return Err(Error::local("it was written by a later bqschema")),
    };
    Ok(Some((parse(path)?, earlier_run)))
}

async fn fingerprints(inputs: Vec<InputFile>) -> Result<Vec<Fingerprint>, Error> {
    let fingerprint = |InputFile { path, version, options }: &InputFile| {
        let mut checksum = flate2::CrcWriter::new(io::sink());
        let copy = |file| io::copy(&mut io::BufReader::with_capacity(1 << 18, file), &mut checksum);
        let bytes = version
            .open(path)
            .and_then(copy)
            .map_err(|error| Diagnostic::io("read", path, error))?;
        Ok(Fingerprint { bytes, crc32: checksum.crc().sum(), options: options.clone() })
    };
    let task = tokio::task::spawn_blocking(move || inputs.iter().map(fingerprint).collect());
    task.await.map_err(|error| Error::caused_by(ErrorKind::Local, error))?
}

fn lock(path: &Path) -> Result<File, Error> {
    let opened = fs::OpenOptions::new().create(true).append(true).open(path);
    let file = opened.map_err(|error| Diagnostic::io("write", path, error))?;
    file.try_lock().map_err(|error| {
        let doing = format!("cannot lock `{}`; is this load still running?", path.display());
        Error::caused_by(ErrorKind::Local, error).context(doing)
    })?;
    Ok(file)
}
