//! The file under the Parquet reader, and the guards around each call into that reader.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::ingest::file_version::{FileVersion, UnchangedFile};
use crate::ingest::input::{OpenBytes, OpenInput};
use crate::ingest::source::SourceError;
use crate::ingest::text;

const MAGIC: &[u8; 4] = b"PAR1";

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is within the `parquet` crate, where a panic is caught and told as an error.
#[cfg(feature = "cli")]
pub(crate) fn is_decoding() -> bool {
    IS_DECODING.get()
}

/// Parquet keeps its index at the end, so a pipe or a gzipped file is copied to a temporary one.
pub(super) struct SeekableFile {
    pub file: File,
    /// None for a temporary copy, which nothing can change.
    pub version: Option<FileVersion>,
    /// How much of all the inputs has been read.
    pub bytes_read: Arc<AtomicU64>,
}

impl SeekableFile {
    pub fn open(mut input: OpenInput) -> io::Result<Self> {
        let bytes_read = input.bytes_read.clone();
        if let OpenBytes::File(unchanged) = input.bytes {
            let (mut file, version) = unchanged.into_parts();
            let mut start = Vec::new();
            (&file).take(MAGIC.len() as u64).read_to_end(&mut start)?;
            file.rewind()?;
            if start == MAGIC {
                return Ok(Self { file, version: Some(version), bytes_read });
            }
            input.bytes = OpenBytes::File(UnchangedFile::new(file, version));
        }
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut text::unpack(input.into_bytes())?, &mut copy)?;
        Ok(Self { file: copy, version: None, bytes_read })
    }

    /// Runs a call into the `parquet` crate, which panics on some damaged files.
    pub fn decode<T, E: ToString>(
        &self,
        call: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, SourceError> {
        IS_DECODING.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(call));
        IS_DECODING.set(false);
        if let Some(version) = self.version {
            version.check(&self.file.metadata()?)?;
        }
        let cause = match outcome {
            Ok(Ok(decoded)) => return Ok(decoded),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "its pages contradict each other".to_owned(),
        };
        Err(damaged(&cause))
    }
}

pub(super) fn damaged(cause: &str) -> SourceError {
    SourceError::in_file(format!("this is no Parquet file, or it is damaged: {cause}"))
}
