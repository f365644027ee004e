//! The careful way from generated files in memory to a folder that people keep.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Output;
use crate::atomic::{Replacement, StagedFile};
use crate::diagnostic::{Diagnostic, Diagnostics, printable};
use crate::project::header::Header;
use crate::project::record::{ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO};
use crate::project::{SourceProbe, files, walk};

/// How the disk differs from an [`Output`].
#[derive(Debug)]
pub struct Plan<'o> {
    /// The files that are missing or different.
    pub updates: Vec<Update<'o>>,
    /// The generated files whose source is gone.
    pub stale: Vec<PathBuf>,
    /// What is suspect in the output.
    pub warnings: Diagnostics,
    output: &'o Output,
}

/// A file that needs writing.
#[derive(Debug)]
pub struct Update<'o> {
    /// Where it goes.
    pub path: PathBuf,
    /// What is there now, if anything.
    pub old: Option<String>,
    /// What belongs there.
    pub new: &'o str,
}

impl Output {
    /// Compares the files with the disk, changing nothing.
    ///
    /// # Errors
    /// A file that bqschema did not generate is in the way, or one cannot be read.
    pub fn plan(&self) -> Result<Plan<'_>, Diagnostics> {
        let files: Vec<_> = self.files().collect();
        let mut problems = self.problems.clone();
        let compared = files::map(&files, self.is_large, |&(path, text)| compare(path, text));
        let updates = compared.into_iter().filter_map(|update| problems.keep(update)?).collect();
        let mut stale = BTreeSet::new();
        for folder in self.folders.iter().filter(|folder| folder.is_dir()) {
            stale.extend(problems.keep(self.stale_in(folder)).into_iter().flatten());
        }
        Ok(Plan {
            warnings: problems.into_warnings()?,
            updates,
            stale: stale.iter().map(|path| files::shown(path)).collect(),
            output: self,
        })
    }

    fn stale_in(&self, folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut others = walk::generated_files(folder, self.extension)?;
        others.retain(|path| !self.has(path) && !path.is_symlink());
        let probe = SourceProbe::default();
        let is_stale = |path: &PathBuf| {
            let Some(source) = Header::read(path).and_then(|header| header.source) else {
                return false;
            };
            let has_another_file_now = self.sources.contains(&source);
            has_another_file_now || self.coverage.includes(&source) && probe.is_gone(&source)
        };
        let (mut stale, kept): (Vec<_>, Vec<_>) = others.into_iter().partition(is_stale);

        for import in [ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO] {
            let annotations = folder.join(import);
            let imports_it = |path: &PathBuf| {
                let bytes = files::read_ordinary(path);
                bytes.map_or(true, |bytes| encoding_rs::UTF_8.decode(&bytes).0.contains(import))
            };
            if kept.contains(&annotations)
                && Header::read(&annotations).is_some()
                && !kept.iter().filter(|path| **path != annotations).any(imports_it)
            {
                stale.push(annotations);
            }
        }
        Ok(stale)
    }
}

fn compare<'o>(path: &Path, new: &'o str) -> Result<Option<Update<'o>>, Diagnostic> {
    let bytes = match files::read_ordinary(path) {
        Ok(bytes) if bytes == new.as_bytes() => return Ok(None),
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(Some(Update { path: files::shown(path), old: None, new }));
        }
        Err(error) => return Err(Diagnostic::io("read", &files::shown(path), error)),
    };
    // A checkout on Windows may have turned the line ends into CRLF, which is no change.
    let old = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
    let (is_ours, path) = (Header::parse(&old, path).is_some(), files::shown(path));
    if !is_ours {
        let message =
            format!("`{}` is in the way, and bqschema did not generate it", path.display());
        return Err(Diagnostic::error(message).with_help(
            "move it or write somewhere else; \
             if it has only lost its first line, restore it from git",
        ));
    }
    Ok((old != new).then_some(Update { path, old: Some(old), new }))
}

impl Plan<'_> {
    /// Writes the updates. None takes its place until all have been written aside.
    ///
    /// # Errors
    /// A folder or file cannot be written.
    pub fn write(&self) -> Result<(), Diagnostics> {
        let failed = |update: &Update<'_>, error| Diagnostic::io("write", &update.path, error);
        let stage = |update| Update::stage(update).map_err(|error| failed(update, error));
        let staged = files::map(&self.updates, self.output.is_large, stage);
        let staged: Vec<_> = staged.into_iter().collect::<Result<_, _>>()?;
        Replacement::publish_all(&staged)
            .map_err(|(index, error)| failed(&self.updates[index], error))?;
        Ok(())
    }

    /// Deletes the stale files, and the folders that this leaves empty.
    ///
    /// # Errors
    /// A file cannot be deleted.
    pub fn prune(&self) -> Result<(), Diagnostics> {
        for path in &self.stale {
            fs::remove_file(path).map_err(|error| Diagnostic::io("remove", path, error))?;
            let path = files::absolute(path)?;
            let mut parents = path
                .ancestors()
                .skip(1)
                .take_while(|folder| !self.output.folders.contains(*folder));
            parents.all(|folder| fs::remove_dir(folder).is_ok());
        }
        Ok(())
    }
}

impl Update<'_> {
    /// The change as a unified diff.
    pub fn diff(&self) -> String {
        let name = printable(&self.path.to_string_lossy()).into_owned();
        let diff = similar::TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(self.old.as_deref().unwrap_or_default(), self.new);
        diff.unified_diff().header(&name, &name).to_string()
    }

    fn stage(&self) -> io::Result<Replacement> {
        let mut file = StagedFile::create(&self.path)?;
        file.write_all(self.new.as_bytes())?;
        Ok(file.close())
    }
}
