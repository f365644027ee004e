//! A folder of records.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{RECORD_NOTICE, RESTORE, Record};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::project::header::Header;
use crate::project::{SourceId, SourceProbe, files, walk};

/// A folder of generated `.proto` files. A record's name is its path there, without the ending.
#[derive(Debug)]
pub(crate) struct RecordFolder {
    pub dir: PathBuf,
    /// For the sources that its records name.
    pub probe: SourceProbe,
    names: OnceLock<Vec<String>>,
    names_by_source: OnceLock<HashMap<SourceId, String>>,
}

/// The text of a record.
pub(in crate::project) struct RecordText {
    /// What its first line names.
    pub source: SourceId,
    text: Source,
}

impl RecordText {
    pub fn parse(&self) -> Result<Record, Diagnostics> {
        Record::parse(&self.text)
    }
}

impl RecordFolder {
    pub(in crate::project) fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            probe: SourceProbe::default(),
            names: OnceLock::new(),
            names_by_source: OnceLock::new(),
        }
    }

    pub fn path_of(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.proto"))
    }

    /// Gives none unless there is a file of this name that bqschema generated.
    pub(in crate::project) fn open(&self, name: &str) -> Result<Option<RecordText>, Diagnostic> {
        let path = self.path_of(name);
        if !path.is_file() {
            return Ok(None);
        }
        let text = Source::read(&files::shown(&path))?;
        let source = Header::parse(&text.text, &path).and_then(|header| header.source);
        if source.is_none() && (text.text.trim().is_empty() || text.text.contains(RECORD_NOTICE)) {
            let error = Diagnostic::error("the file has lost its first line");
            return Err(error.at(text.locate(0..0)).with_help(RESTORE));
        }
        Ok(source.map(|source| RecordText { source, text }))
    }

    /// The names of all its `.proto` files, whether or not they are records.
    pub(in crate::project) fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            let name = |path: &PathBuf| {
                Some(files::with_slashes(&path.strip_prefix(&self.dir).ok()?.with_extension("")))
            };
            let paths = walk::generated_files(&self.dir, "proto").unwrap_or_default();
            paths.iter().filter_map(name).collect()
        })
    }

    pub(super) fn source_of(&self, name: &str) -> Option<SourceId> {
        Header::read(&self.path_of(name))?.source
    }

    /// The name under which each source was generated. The first call opens every file.
    pub(in crate::project) fn names_by_source(&self) -> &HashMap<SourceId, String> {
        self.names_by_source.get_or_init(|| {
            let entry = |name: &String| Some((self.source_of(name)?, name.clone()));
            self.names().iter().filter_map(entry).collect()
        })
    }
}
