//! A file that a flag names for output. It never takes the place of anything but its own kind.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{outcome, signals};
use crate::atomic::{Replacement, StagedFile};
use crate::diagnostic::Diagnostic;

/// A kind of output, which may replace an older file of the same kind.
pub(super) struct OutputKind {
    /// As in "holds something other than ...".
    pub name: &'static str,
    /// Whether the content of a file is of this kind.
    pub is_content: fn(BufReader<File>) -> io::Result<bool>,
}

impl OutputKind {
    /// Fails unless `path` is new, empty, no ordinary file, or holds this kind of output.
    ///
    /// After `--out *.ndjson`, where the name for the output was forgotten, it is the first input.
    pub fn check_replaceable(&self, path: &Path) -> Result<(), Diagnostic> {
        let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
        if is_stream(path) || !has_content {
            return Ok(());
        }
        let is_same_kind = File::open(path).map(BufReader::new).and_then(self.is_content);
        if is_same_kind.map_err(|error| Diagnostic::io("read", path, error))? {
            return Ok(());
        }
        let (path, kind) = (path.display(), self.name);
        let message =
            format!("`{path}` holds something other than {kind}, and would be overwritten");
        Err(Diagnostic::failure(message).with_help("name another file, or delete this one first"))
    }
}

/// Whether it is stdout, a pipe or a device, which are written directly and never replaced.
pub(super) fn is_stream(path: &Path) -> bool {
    // These lead to an ordinary file if the shell has redirected the descriptor to one.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|descriptors| path.starts_with(descriptors));
    path == Path::new("-") || is_descriptor || path.metadata().is_ok_and(|file| !file.is_file())
}

/// Until it is published, what is written to an ordinary file is kept aside.
pub(super) struct OutputFile {
    path: PathBuf,
    writer: BufWriter<Sink>,
}

enum Sink {
    Staged(StagedFile),
    Published(File),
    Stream(Box<dyn Write + Send>),
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let sink = if path == Path::new("-") {
            Ok(Sink::Stream(Box::new(io::stdout())))
        } else if is_stream(path) {
            File::options().append(true).open(path).map(|file| Sink::Stream(Box::new(file)))
        } else {
            signals::watch();
            StagedFile::create(path).map(Sink::Staged)
        };
        let sink = sink.map_err(|error| Diagnostic::io("write", path, error))?;
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(sink) })
    }

    /// Goes on at the end of a file that is in its place already.
    pub fn appending(path: &Path, file: File) -> Self {
        Self { path: path.to_owned(), writer: BufWriter::new(Sink::Published(file)) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives false once the reader of a pipe has gone away.
    pub fn write(&mut self, bytes: &[u8]) -> Result<bool, Diagnostic> {
        outcome::has_reader(self.writer.write_all(bytes), &self.path)
    }

    /// Puts what is written so far in its place and on the disk. More can be written after it.
    pub fn save(&mut self) -> Result<(), Diagnostic> {
        let mut save = || {
            self.writer.flush()?;
            let sink = self.writer.get_mut();
            *sink = match std::mem::replace(sink, Sink::Stream(Box::new(io::sink()))) {
                Sink::Staged(staged) => Sink::Published(staged.publish_durably()?),
                Sink::Published(file) => file.sync_data().map(|()| Sink::Published(file))?,
                stream @ Sink::Stream(_) => stream,
            };
            Ok(())
        };
        save().map_err(|error| Diagnostic::io("write", &self.path, error))
    }

    /// Puts the whole file in its place.
    pub fn finish(mut self) -> Result<(), Diagnostic> {
        outcome::has_reader(self.writer.flush(), &self.path)?;
        let (Sink::Staged(staged), _) = self.writer.into_parts() else { return Ok(()) };
        Replacement::publish_all(&[staged.close()])
            .map_err(|(_, error)| Diagnostic::io("write", &self.path, error))
    }
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Staged(file) => file,
            Self::Published(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
