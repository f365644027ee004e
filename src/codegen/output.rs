//! Generated files in memory.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::{Coverage, SourceId};

/// The files that an emitter made.
#[derive(Debug)]
#[cfg_attr(not(feature = "codegen"), expect(dead_code, reason = "only a `Plan` reads some fields"))]
pub struct Output {
    pub(super) files: BTreeMap<PathBuf, String>,
    pub(super) folders: BTreeSet<PathBuf>,
    pub(super) sources: HashSet<SourceId>,
    /// Only the files of these sources can be stale.
    pub(super) coverage: Coverage,
    /// Errors here keep it from being written.
    pub(super) problems: Diagnostics,
    pub(super) extension: &'static str,
    pub(super) is_large: bool,
}

impl Output {
    pub(super) fn new(extension: &'static str, coverage: Coverage, is_large: bool) -> Self {
        let (files, folders, sources, problems) = Default::default();
        Self { files, folders, sources, coverage, problems, extension, is_large }
    }

    pub(super) fn report(&mut self, problem: Diagnostic) {
        self.problems.push(problem);
    }

    pub(super) fn add(
        &mut self,
        folder: &Path,
        path: PathBuf,
        source: Option<&SourceId>,
        text: String,
    ) {
        self.folders.insert(folder.to_owned());
        self.sources.extend(source.cloned());
        self.files.insert(path, text);
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    #[cfg(feature = "codegen")]
    pub(super) fn sources(&self) -> impl Iterator<Item = &SourceId> {
        self.sources.iter()
    }

    /// Each file's absolute path and its text, sorted by path.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (&Path, &str)> {
        self.files.iter().map(|(path, text)| (path.as_path(), text.as_str()))
    }

    /// Writes the files that differ, with no care for what is there: it is for a build script's
    /// own folder, which Cargo fills again after any failure.
    pub(super) fn overwrite(&self) -> Result<(), Diagnostic> {
        for (path, text) in self.files() {
            if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
                continue;
            }
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(path))
                    .and_then(|()| fs::write(path, text))
            };
            write().map_err(|error| Diagnostic::io("write", path, error))?;
        }
        Ok(())
    }
}
