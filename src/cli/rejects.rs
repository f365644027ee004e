//! The `--rejects` file: one line of JSON for each bad row.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use base64::Engine;
use flate2::{Crc, CrcReader};
use serde::{Deserialize, Serialize};

use super::hints;
use super::outcome::{self, count, say};
use super::output_file::{OutputFile, OutputKind, is_stream};
use crate::client::RejectsMark;
use crate::diagnostic::Diagnostic;
use crate::ingest::Reject;

pub(super) const KIND: OutputKind = OutputKind { name: "rejects", is_content: holds_only_rejects };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line<'a> {
    file: Cow<'a, str>,
    line: u64,
    // With their own function, serde demands these two keys, though they may be null.
    #[serde(deserialize_with = "Option::deserialize")]
    column: Option<Cow<'a, str>>,
    error: String,
    #[serde(deserialize_with = "Option::deserialize")]
    row: Option<Cow<'a, str>>,
    /// JSON cannot hold text that is not UTF-8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    row_base64: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    in_doubt: bool,
}

fn holds_only_rejects(file: BufReader<File>) -> io::Result<bool> {
    let mut lines = serde_json::Deserializer::from_reader(file).into_iter::<Line<'_>>();
    let has_first = lines.next().is_some_and(|line| line.is_ok());
    // A run that is killed can leave its last line cut short.
    Ok(has_first && lines.find_map(Result::err).is_none_or(|error| error.is_eof()))
}

pub(super) struct RejectsFile {
    file: OutputFile,
    /// Of all that the file holds.
    bytes: u64,
    checksum: Crc,
    /// The first reject of this run, which is shown.
    first: Option<Diagnostic>,
}

impl RejectsFile {
    pub fn create(path: &Path) -> Result<Self, Diagnostic> {
        Ok(Self { file: OutputFile::create(path)?, bytes: 0, checksum: Crc::new(), first: None })
    }

    /// Gives false once the reader of a pipe has gone away.
    pub fn add(&mut self, reject: &Reject) -> Result<bool, Diagnostic> {
        self.first.get_or_insert_with(|| hints::reject_as_error(reject));
        let text = reject.text.as_deref();
        let undecodable = text.filter(|bytes| str::from_utf8(bytes).is_err());
        let line = Line {
            file: reject.file.to_string_lossy(),
            line: reject.line,
            column: reject.error.column().map(Cow::from),
            error: [reject.error.reason(), &hints::for_reject(reject)].concat(),
            row: text.map(String::from_utf8_lossy),
            row_base64: undecodable.map(|bytes| base64::prelude::BASE64_STANDARD.encode(bytes)),
            in_doubt: reject.is_in_doubt,
        };
        let mut json = serde_json::to_vec(&line).expect("a reject is plain data");
        json.push(b'\n');
        self.write(&json)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<bool, Diagnostic> {
        self.bytes += bytes.len() as u64;
        self.checksum.update(bytes);
        self.file.write(bytes)
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Puts the rejects so far on the disk.
    pub fn save(&mut self) -> Result<RejectsMark, Diagnostic> {
        self.file.save()?;
        Ok(RejectsMark { bytes: self.bytes, crc32: self.checksum.sum() })
    }

    /// Goes on in the file of an earlier run, which held `earlier_count` rejects up to `mark`.
    pub fn resume(&mut self, earlier_count: u64, mark: RejectsMark) -> Result<(), Diagnostic> {
        let path = self.path().to_owned();
        let is_whole = !is_stream(&path)
            && path.exists()
            && self.reopen(&path, mark).map_err(|error| Diagnostic::io("write", &path, error))?;
        if !is_whole {
            let earlier = count(earlier_count, "reject");
            let message =
                format!("`{}` is not the file with the {earlier} of earlier runs", path.display());
            let warning = Diagnostic::warning(message).with_help("this run adds only its own");
            outcome::report(&warning.into());
        }
        Ok(())
    }

    /// Cuts the file back to the mark. If it is not the file that was marked, this gives false and
    /// keeps all of its whole lines.
    fn reopen(&mut self, path: &Path, mark: RejectsMark) -> io::Result<bool> {
        let file = File::options().read(true).append(true).open(path)?;
        let mut marked_part = CrcReader::new((&file).take(mark.bytes));
        let marked_bytes = io::copy(&mut marked_part, &mut io::sink())?;
        let is_marked_file = marked_bytes == mark.bytes && marked_part.crc().sum() == mark.crc32;

        let limit = if is_marked_file { mark.bytes } else { u64::MAX };
        let mut kept = BufReader::new(File::open(path)?).take(limit);
        let mut line = Vec::new();
        while kept.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.bytes += line.len() as u64;
            self.checksum.update(&line);
            line.clear();
        }
        file.set_len(self.bytes)?;
        self.file = OutputFile::appending(path, file);
        Ok(is_marked_file)
    }

    /// Shows the first reject, and says where all `total` of them are.
    pub fn tell(&self, total: u64) {
        let summary = format!("{} in {}", count(total, "rejected row"), self.path().display());
        match &self.first {
            _ if total == 0 => {}
            Some(first) => {
                outcome::report_one(first);
                say(summary);
            }
            None => outcome::report_one(&Diagnostic::error(format!("earlier runs left {summary}"))),
        }
    }

    /// Puts the whole file in its place, and tells of its `total` rejects.
    pub fn finish(self, total: u64) -> Result<(), Diagnostic> {
        self.tell(total);
        self.file.finish()
    }
}
