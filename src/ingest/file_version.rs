//! The guard against a file that changes while it is read.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

/// What shows, without reading a file, that it has shrunk, grown or been rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileVersion {
    pub(super) bytes: u64,
    modified: Option<SystemTime>,
    /// Unix's change time, in seconds and nanoseconds. `cp -p` can set `modified` back, but not this.
    changed: Option<(i64, i64)>,
}

impl FileVersion {
    pub(super) fn of(metadata: &Metadata) -> Self {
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
    pub fn open(self, path: &Path) -> io::Result<UnchangedFile> {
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

pub(crate) struct UnchangedFile {
    file: File,
    version: FileVersion,
}

impl UnchangedFile {
    pub(super) fn new(file: File, version: FileVersion) -> Self {
        Self { file, version }
    }

    /// For a reader that must seek. It has to call [`FileVersion::check`] after its reads.
    #[cfg(feature = "parquet")]
    pub(super) fn into_parts(self) -> (File, FileVersion) {
        (self.file, self.version)
    }
}

impl Read for UnchangedFile {
    /// The check comes after the read, so no byte of another version is ever passed on.
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(space)?;
        self.version.check(&self.file.metadata()?)?;
        Ok(count)
    }
}
