//! Where rows come from: files, pipes and record batches.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sync_wrapper::SyncWrapper;

use super::file_version::{FileVersion, UnchangedFile};
use super::{InputFormat, InputOptions};
use crate::diagnostic::Diagnostic;

/// A source of rows: a file, any reader, or Arrow record batches.
///
/// The ending of its name gives its [`InputFormat`]. Text may be UTF-8, or UTF-16 with a byte
/// order mark, and gzipped or not. [`Self::with_options`] covers all other cases.
pub struct Input {
    name: PathBuf,
    kind: Kind,
    options: InputOptions,
}

enum Kind {
    /// An ordinary file, which is opened when its turn comes.
    File(FileVersion),
    /// An ordinary file that is open already, as after `< rows.ndjson`.
    OpenFile(File, FileVersion),
    /// A FIFO or a device. Opening one can block, so that too waits for its turn.
    NamedPipe,
    /// The wrapper makes an input `Sync`, without which a load could not be spawned.
    Reader(SyncWrapper<Box<dyn Read + Send>>),
    #[cfg(feature = "arrow")]
    Batches(SyncWrapper<super::arrow::RecordBatches>),
}

/// What an input holds, once its turn has come.
pub(super) enum Opened {
    Bytes(OpenInput),
    #[cfg(feature = "arrow")]
    Batches(super::arrow::RecordBatches),
}

pub(super) struct OpenInput {
    pub bytes: OpenBytes,
    pub format: InputFormat,
    pub options: InputOptions,
    /// How much of all the inputs has been read.
    pub bytes_read: Arc<AtomicU64>,
}

pub(super) enum OpenBytes {
    File(UnchangedFile),
    Pipe(Box<dyn Read + Send>),
}

impl OpenInput {
    /// Whether more may be slow to come, so that rows should be passed on as they arrive.
    pub fn is_pipe(&self) -> bool {
        matches!(self.bytes, OpenBytes::Pipe(_))
    }

    /// Each byte that is read is added to `bytes_read`.
    pub fn into_bytes(self) -> Box<dyn Read + Send> {
        let inner = match self.bytes {
            OpenBytes::File(file) => Box::new(file),
            OpenBytes::Pipe(pipe) => pipe,
        };
        Box::new(CountingReader { inner, bytes_read: self.bytes_read })
    }
}

impl Input {
    /// A file. Its size and times are noted now, and reading it fails if they have changed.
    ///
    /// # Errors
    /// It does not exist, or is a folder.
    pub fn file(path: impl AsRef<Path>) -> Result<Self, Diagnostic> {
        let path = path.as_ref();
        let metadata = path.metadata().map_err(|error| Diagnostic::io("read", path, error))?;
        if metadata.is_dir() {
            return Err(Diagnostic::io("read", path, io::ErrorKind::IsADirectory.into()));
        }
        let kind = if metadata.is_file() {
            Kind::File(FileVersion::of(&metadata))
        } else {
            Kind::NamedPipe
        };
        Ok(Self::new(path, kind))
    }

    /// The process's standard input. If that is an ordinary file, it too must not change.
    pub fn stdin() -> Self {
        let redirected_file = stdin_as_file().ok().and_then(|file| {
            let metadata = file.metadata().ok().filter(Metadata::is_file)?;
            Some(Kind::OpenFile(file, FileVersion::of(&metadata)))
        });
        match redirected_file {
            Some(kind) => Self::new("<stdin>", kind),
            None => Self::reader("<stdin>", io::stdin()),
        }
    }

    /// Any other source. Its rows are passed on as soon as they arrive.
    pub fn reader(name: impl Into<PathBuf>, reader: impl Read + Send + 'static) -> Self {
        Self::new(name, Kind::Reader(SyncWrapper::new(Box::new(reader))))
    }

    /// Arrow record batches, which are read by the rules for Parquet.
    #[cfg(feature = "arrow")]
    pub fn record_batches<I>(name: impl Into<PathBuf>, batches: I) -> Self
    where
        I: IntoIterator<Item = Result<arrow_array::RecordBatch, arrow_schema::ArrowError>>,
        I::IntoIter: Send + 'static,
    {
        Self::new(name, Kind::Batches(SyncWrapper::new(Box::new(batches.into_iter()))))
    }

    fn new(name: impl Into<PathBuf>, kind: Kind) -> Self {
        Self { name: name.into(), kind, options: InputOptions::default() }
    }

    /// Says how it is written.
    #[must_use]
    pub fn with_options(self, options: InputOptions) -> Self {
        Self { options, ..self }
    }

    fn format(&self) -> InputFormat {
        self.options.format.unwrap_or_else(|| InputFormat::of_path(&self.name))
    }

    /// The options that bear on its format, with that format filled in.
    #[cfg(feature = "client")]
    pub(crate) fn effective_options(&self) -> InputOptions {
        let format = self.format();
        let is_csv = matches!(format, InputFormat::Csv | InputFormat::Tsv);
        InputOptions {
            format: Some(format),
            encoding: self.options.encoding.filter(|_| format != InputFormat::Parquet),
            csv: if is_csv { self.options.csv.clone() } else { Default::default() },
        }
    }

    /// What errors call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Its size on disk, if it is an ordinary file.
    pub fn size(&self) -> Option<u64> {
        match &self.kind {
            Kind::File(version) | Kind::OpenFile(_, version) => Some(version.bytes),
            _ => None,
        }
    }

    /// The version that was noted, if it is a file that can be opened again by its name.
    #[cfg(feature = "client")]
    pub(crate) fn file_version(&self) -> Option<FileVersion> {
        match self.kind {
            Kind::File(version) => Some(version),
            _ => None,
        }
    }

    /// The file at `path`, which must still be the `version` that was noted earlier.
    #[cfg(feature = "client")]
    pub(crate) fn file_at_version(path: &Path, version: FileVersion) -> Self {
        Self::new(path, Kind::File(version))
    }

    /// Each byte that is read is added to `bytes_read`.
    pub(super) fn open(self, bytes_read: Arc<AtomicU64>) -> io::Result<Opened> {
        let format = self.format();
        let bytes = match self.kind {
            Kind::File(version) => OpenBytes::File(version.open(&self.name)?),
            Kind::OpenFile(file, version) => OpenBytes::File(UnchangedFile::new(file, version)),
            Kind::NamedPipe => OpenBytes::Pipe(Box::new(File::open(&self.name)?)),
            Kind::Reader(reader) => OpenBytes::Pipe(reader.into_inner()),
            #[cfg(feature = "arrow")]
            Kind::Batches(batches) => return Ok(Opened::Batches(batches.into_inner())),
        };
        Ok(Opened::Bytes(OpenInput { bytes, format, options: self.options, bytes_read }))
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Input({})", self.name.display())
    }
}

#[cfg(unix)]
fn stdin_as_file() -> io::Result<File> {
    use std::os::fd::AsFd;
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
fn stdin_as_file() -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

struct CountingReader {
    inner: Box<dyn Read + Send>,
    bytes_read: Arc<AtomicU64>,
}

impl Read for CountingReader {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(space)?;
        self.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
