//! Files and pipes, and the guard against a file that changes while it is read.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::diagnostic::Diagnostic;

/// A source of rows: a file, or any reader.
///
/// Text may be UTF-8, or UTF-16 with a byte order mark, and gzipped or not.
pub struct Input {
    name: PathBuf,
    kind: Kind,
}

enum Kind {
    /// An ordinary file, which is opened when its turn comes.
    File(FileVersion),
    /// An ordinary file that is open already, as after `< rows.ndjson`.
    OpenFile(File, FileVersion),
    /// A FIFO or a device. Opening one can block, so that too waits for its turn.
    NamedPipe,
    Reader(Box<dyn Read + Send>),
}

/// An input whose turn has come.
pub(super) struct OpenInput {
    pub bytes: Box<dyn Read + Send>,
    /// Whether more may be slow to come, so that rows should be passed on as they arrive.
    pub is_pipe: bool,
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
        Ok(Self { name: path.to_owned(), kind })
    }

    /// The process's standard input. If that is an ordinary file, it too must not change.
    pub fn stdin() -> Self {
        let redirected_file = stdin_as_file().ok().and_then(|file| {
            let metadata = file.metadata().ok().filter(Metadata::is_file)?;
            Some(Kind::OpenFile(file, FileVersion::of(&metadata)))
        });
        let kind = redirected_file.unwrap_or_else(|| Kind::Reader(Box::new(io::stdin())));
        Self { name: "<stdin>".into(), kind }
    }

    /// Any other source. Its rows are passed on as soon as they arrive.
    pub fn reader(name: impl Into<PathBuf>, reader: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), kind: Kind::Reader(Box::new(reader)) }
    }

    /// What errors call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Its size on disk, if it is an ordinary file.
    pub fn size(&self) -> Option<u64> {
        match &self.kind {
            Kind::File(version) | Kind::OpenFile(_, version) => Some(version.bytes),
            Kind::NamedPipe | Kind::Reader(_) => None,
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
        Self { name: path.to_owned(), kind: Kind::File(version) }
    }

    /// Each byte that is read is added to `bytes_read`.
    pub(super) fn open(self, bytes_read: Arc<AtomicU64>) -> io::Result<OpenInput> {
        let is_pipe = self.size().is_none();
        let inner: Box<dyn Read + Send> = match self.kind {
            Kind::File(version) => Box::new(version.open(&self.name)?),
            Kind::OpenFile(file, version) => Box::new(UnchangedFile { file, version }),
            Kind::NamedPipe => Box::new(File::open(&self.name)?),
            Kind::Reader(reader) => reader,
        };
        Ok(OpenInput { bytes: Box::new(CountingReader { inner, bytes_read }), is_pipe })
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

/// What shows, without reading a file, that it has shrunk, grown or been rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileVersion {
    bytes: u64,
    modified: Option<SystemTime>,
    /// Unix's change time, in seconds and nanoseconds. `cp -p` can set `modified` back, but not this.
    changed: Option<(i64, i64)>,
}

impl FileVersion {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let changed = None;
        Self { bytes: metadata.len(), modified: metadata.modified().ok(), changed }
    }

    /// Opens the file for reads that fail once it is no longer this version.
    pub fn open(self, path: &Path) -> io::Result<impl Read + Send + use<>> {
        Ok(UnchangedFile { file: File::open(path)?, version: self })
    }

    /// Fails unless `metadata` is that of this version.
    pub fn check(self, metadata: &Metadata) -> io::Result<()> {
        let current = Self::of(metadata);
        if current == self {
            return Ok(());
        }
        let what = match current.bytes.cmp(&self.bytes) {
            std::cmp::Ordering::Less => "shrunk",
            std::cmp::Ordering::Equal => "changed",
            std::cmp::Ordering::Greater => "grown",
        };
        Err(io::Error::other(format!(
            "the file has {what} since the run began; \
             send a file that is still being written through a pipe"
        )))
    }
}

struct UnchangedFile {
    file: File,
    version: FileVersion,
}

impl Read for UnchangedFile {
    /// The check comes after the read, so no byte of another version is ever passed on.
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(space)?;
        self.version.check(&self.file.metadata()?)?;
        Ok(count)
    }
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
