//! What the commands that read NDJSON share: their inputs, their progress and their bad rows.

use std::io::{BufWriter, Read, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::outcome::{self, count, say};
use crate::ndjson::{self, Input, Reject, StreamOptions};
use crate::project::files;
use crate::schema::Diagnostic;

#[derive(Args)]
pub(super) struct RowOptions {
    /// NDJSON files, gzipped or not; none, or `-`, is stdin
    #[arg(value_name = "ROWS")]
    pub paths: Vec<PathBuf>,
    /// Go on past bad rows, and keep them here with their errors
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    /// How many threads encode [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
    #[command(flatten)]
    pub dialect: ndjson::Options,
}

impl RowOptions {
    pub fn inputs(&self) -> Result<Vec<Input>, Diagnostic> {
        let stdin = || Input::reader("<stdin>", std::io::stdin());
        let open =
            |path: &PathBuf| if path == Path::new("-") { Ok(stdin()) } else { Input::file(path) };
        if self.paths.is_empty() {
            Ok(vec![stdin()])
        } else {
            self.paths.iter().map(open).collect()
        }
    }

    pub fn stream_options(&self) -> StreamOptions {
        StreamOptions {
            threads: self.threads,
            goes_past_rejects: self.rejects.is_some(),
            keeps_text: false,
        }
    }

    /// An output that is also an input, or another output, would destroy it.
    pub fn refuse_overlap(
        &self,
        other_input: Option<&Path>,
        other_output: Option<&Path>,
    ) -> Result<(), Diagnostic> {
        if let Some(rejects) = self.rejects.as_deref() {
            if other_output == Some(rejects) && rejects == Path::new("-") {
                return Err(Diagnostic::failure("rows and rejects cannot both go to stdout"));
            }
            if !is_device(rejects) && holds_rows(rejects) {
                let message = format!(
                    "`{}` holds rows rather than rejects, and would be overwritten",
                    rejects.display()
                );
                return Err(Diagnostic::failure(message));
            }
        }
        let inputs = self.paths.iter().map(PathBuf::as_path).chain(other_input);
        let mut taken = inputs.map(files::absolute).collect::<Result<Vec<_>, _>>()?;
        for output in
            self.rejects.as_deref().into_iter().chain(other_output).filter(|path| !is_device(path))
        {
            let absolute = files::absolute(output)?;
            if taken.contains(&absolute) {
                return Err(Diagnostic::failure(format!(
                    "`{}` is named twice, and would be overwritten",
                    output.display()
                )));
            }
            taken.push(absolute);
        }
        Ok(())
    }
}

/// Drawn on a terminal only.
pub(super) fn progress_bar(inputs: &[Input]) -> ProgressBar {
    let (bar, template) = match inputs.iter().map(Input::size).sum() {
        Some(total) => {
            (ProgressBar::new(total), "{bar:30} {bytes} of {total_bytes}, {eta} left  {msg}")
        }
        None => (ProgressBar::new_spinner(), "{spinner} {bytes}  {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// As after `--rejects *.ndjson`, where the name of the rejects file was forgotten.
fn holds_rows(path: &Path) -> bool {
    let mut start = [0; 8];
    let is_read =
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && start != *b"{\"file\":" && matches!(start[0], b'{' | 0x1f | 0xef | 0xff)
}

fn is_device(path: &Path) -> bool {
    path == Path::new("-")
        || path.starts_with("/dev") && !path.starts_with("/dev/shm")
        || path.metadata().is_ok_and(|own| !own.is_file())
}

/// A file that appears whole or not at all. A pipe or a device is written directly.
pub(super) struct OutputFile {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write + Send>>,
    staged: Option<tempfile::TempPath>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        let failed = |error| Diagnostic::io("write", path, &error);
        let (sink, staged): (Box<dyn Write + Send>, _) = if path == Path::new("-") {
            (Box::new(std::io::stdout()), None)
        } else if is_device(path) {
            (Box::new(std::fs::File::options().append(true).open(path).map_err(failed)?), None)
        } else {
            let (file, staged) = crate::atomic::temporary_beside(&files::absolute(path)?)
                .map(NamedTempFile::into_parts)
                .map_err(failed)?;
            (Box::new(file), Some(staged))
        };
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(sink), staged })
    }

    /// Gives false once the reader of a pipe has gone away.
    pub fn write(&mut self, bytes: &[u8]) -> Result<bool, Diagnostic> {
        outcome::written(self.writer.write_all(bytes), &self.path)
    }

    pub fn finish(mut self) -> Result<(), Diagnostic> {
        outcome::written(self.writer.flush(), &self.path)?;
        let target = files::absolute(&self.path)?;
        self.staged
            .map_or(Ok(()), |staged| staged.persist(target))
            .map_err(|error| Diagnostic::io("write", &self.path, &error.error))
    }
}

/// Where bad rows go: into the `--rejects` file, or up as an error.
pub(super) struct Rejects {
    file: Option<OutputFile>,
    first: Option<Diagnostic>,
    pub count: u64,
}

impl Rejects {
    pub fn new(path: Option<&Path>) -> Result<Self, Diagnostic> {
        Ok(Self { file: path.map(OutputFile::create).transpose()?, first: None, count: 0 })
    }

    pub fn add(&mut self, reject: &Reject) -> Result<(), Diagnostic> {
        #[derive(Serialize)]
        struct Line<'a> {
            file: &'a str,
            line: u64,
            column: Option<&'a str>,
            error: &'a str,
            row: Option<&'a str>,
            /// JSON cannot hold text that is not UTF-8.
            #[serde(skip_serializing_if = "Option::is_none")]
            row_base64: Option<String>,
        }
        self.count += 1;
        let Some(file) = &mut self.file else {
            return Err(Diagnostic::error(reject.to_string())
                .help("mend the row, or use --rejects FILE to go on past bad rows"));
        };
        self.first.get_or_insert_with(|| Diagnostic::error(reject.to_string()));
        let text = reject.text.as_deref();
        let row = text.map(String::from_utf8_lossy);
        let line = Line {
            file: &reject.file.to_string_lossy(),
            line: reject.line,
            column: reject.error.column(),
            error: reject.error.reason(),
            row: row.as_deref(),
            row_base64: text
                .filter(|bytes| str::from_utf8(bytes).is_err())
                .map(|bytes| base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)),
        };
        file.write(
            (serde_json::to_string(&line).expect("a reject is plain data") + "\n").as_bytes(),
        )
        .map(drop)
    }

    /// Does nothing the second time.
    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let path = file.path.clone();
        file.finish()?;
        if let Some(first) = &self.first {
            say(first.coloured());
            say(format!("{} in {}", count(self.count, "rejected row"), path.display()));
        }
        Ok(())
    }
}
