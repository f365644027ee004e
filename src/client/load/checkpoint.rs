//! The file through which a load resumes.
//!
//! It records no progress. The same input always gives each lane the same rows in the same order,
//! so the number of rows in a lane's streams, which the service knows, says where to go on. The
//! file only has to name each stream before a row is sent to it, and each refused row before the
//! lane goes on without it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Load;
use crate::client::tables::schema_from;
use crate::client::{Error, Refusal, StreamKind, StreamName};
use crate::ndjson;
use crate::schema::{Diagnostic, Source, Table};

/// It also stands for the size of a piece of input, and for how pieces are dealt to lanes.
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Saved {
    version: u32,
    table: String,
    stream: StreamKind,
    dialect: ndjson::Options,
    inputs: Vec<Fingerprint>,
    /// The schema that the load began with, since another might accept other rows.
    schema: serde_json::Value,
    pub stage: Stage,
    pub lanes: Vec<SavedLane>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    Writing,
    /// The streams were left to someone else to commit.
    Offered,
    /// A commit may have been sent.
    Committing,
    Committed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SavedLane {
    /// Streams that take no more rows, with how many each has.
    pub closed: Vec<(StreamName, u64)>,
    pub open: Option<StreamName>,
    pub refused: Vec<Refusal>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Fingerprint {
    bytes: u64,
    crc32: u32,
}

impl Fingerprint {
    fn of(path: &Path) -> Result<Self, Diagnostic> {
        let mut sum = flate2::CrcWriter::new(io::sink());
        let copied = File::open(path)
            .and_then(|file| io::copy(&mut io::BufReader::with_capacity(1 << 18, file), &mut sum));
        Ok(Self {
            bytes: copied.map_err(|error| Diagnostic::io("read", path, &error))?,
            crc32: sum.crc().sum(),
        })
    }
}

impl Saved {
    pub fn may_be_in_table(&self) -> bool {
        let has_streams =
            self.lanes.iter().any(|lane| lane.open.is_some() || !lane.closed.is_empty());
        self.stage != Stage::Writing || self.stream != StreamKind::Pending && has_streams
    }
}

/// Whether the file, if it is a checkpoint, tells of rows that may be in the table.
pub(super) fn tells_of_rows(path: &Path) -> bool {
    let saved =
        Source::read(path).ok().and_then(|source| serde_json::from_str::<Saved>(&source.text).ok());
    saved.is_some_and(|saved| saved.may_be_in_table())
}

#[derive(Debug)]
pub(super) struct Checkpoint {
    path: PathBuf,
    pub saved: Saved,
    /// Two runs at once would each write the rows that are left.
    _lock: File,
}

impl Checkpoint {
    /// Starts a checkpoint, or takes one up, in which case `schema` becomes the one that it has.
    pub async fn open(
        path: &Path,
        load: &Load,
        inputs: &[PathBuf],
        schema: &mut Table,
    ) -> Result<Self, Error> {
        let lock = lock(&path.with_added_extension("lock"))?;
        let files = inputs.to_vec();
        let fingerprints = tokio::task::spawn_blocking(move || {
            files.iter().map(|file| Fingerprint::of(file)).collect::<Result<_, _>>()
        });
        let fresh = Saved {
            version: VERSION,
            table: load.table.to_string(),
            stream: load.stream,
            dialect: load.dialect,
            inputs: fingerprints.await.map_err(Error::local)??,
            schema: serde_json::to_value(schema.columns()).map_err(Error::local)?,
            stage: Stage::Writing,
            lanes: vec![SavedLane::default(); load.connections.get()],
        };
        // An empty file is what `mktemp` makes. This program never leaves one.
        let saved = match path.metadata() {
            Ok(file) if file.len() > 0 => read(path, &fresh, inputs).map_err(|error| {
                error.context(format_args!("the checkpoint `{}`", path.display()))
            })?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Diagnostic::io("read", path, &error).into());
            }
            _ => fresh,
        };
        *schema = schema_from(&saved.table, saved.schema.to_string().as_bytes())?;
        let mut checkpoint = Self { path: path.to_owned(), saved, _lock: lock };
        checkpoint.update(|_| ())?;
        Ok(checkpoint)
    }

    /// Returns once the change is on the disk.
    pub fn update(&mut self, change: impl FnOnce(&mut Saved)) -> Result<(), Error> {
        change(&mut self.saved);
        let save = || -> io::Result<()> {
            let mut file = crate::atomic::temporary_beside(&self.path)?;
            file.write_all(&serde_json::to_vec_pretty(&self.saved)?)?;
            file.as_file().sync_all()?;
            file.persist(&self.path)?;
            // The rename lasts only once its folder is on the disk too.
            #[cfg(unix)]
            File::open(Path::new(".").join(&self.path).with_file_name(""))?.sync_all()?;
            Ok(())
        };
        Ok(save().map_err(|error| Diagnostic::io("write", &self.path, &error))?)
    }
}

fn lock(path: &Path) -> Result<File, Error> {
    let file = fs::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)
        .map_err(|error| Diagnostic::io("write", path, &error))?;
    file.try_lock().map_err(|error| {
        Error::local(format!(
            "cannot lock `{}`; is this load still running? {error}",
            path.display()
        ))
    })?;
    Ok(file)
}

fn read(path: &Path, fresh: &Saved, inputs: &[PathBuf]) -> Result<Saved, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = Source::read(path)?.text;
    let damaged = |error| Error::invalid(format!("it is no checkpoint, or is damaged: {error}"));
    if serde_json::from_str::<Versioned>(&text).map_err(damaged)?.version != VERSION {
        return Err(Error::local("it was written by a later bqschema"));
    }
    let saved: Saved = serde_json::from_str(&text).map_err(damaged)?;
    let changed = saved.inputs.iter().zip(&fresh.inputs).position(|(was, is)| was != is);
    let difference = match changed {
        _ if saved.lanes.is_empty() => "it has no lanes".to_owned(),
        _ if saved.table != fresh.table => format!("it is for the table {}", saved.table),
        _ if saved.stream != fresh.stream => "it is for another --stream".to_owned(),
        _ if saved.dialect != fresh.dialect => {
            "it is for other options on how to read rows".to_owned()
        }
        _ if saved.inputs.len() != fresh.inputs.len() => {
            format!("the input has changed: it was {} files", saved.inputs.len())
        }
        Some(index) => {
            format!("the input has changed: `{}` is not as it was", inputs[index].display())
        }
        None => return Ok(saved),
    };
    let consequence = if !saved.may_be_in_table() {
        "nothing of it is in the table yet"
    } else {
        "rows of it that are in the table would then repeat"
    };
    Err(Error::invalid(format!("{difference}. Delete it to start afresh; {consequence}")))
}
