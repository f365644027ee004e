//! Schema roots: the folders at which the names of tables start.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::header::Header;
use super::naming::table_name;
use super::record::RecordFolder;
use super::{SourceId, SourceProbe, walk};

const DEFAULT_PROTO_FOLDER: &str = "proto";

/// A schema root, with the folder of its records.
#[derive(Debug)]
pub(crate) struct Root {
    pub folder: PathBuf,
    pub records: Arc<RecordFolder>,
}

/// Hands out each root, and each folder of records, only once.
#[derive(Default)]
pub(super) struct Roots {
    roots: HashMap<(PathBuf, PathBuf), Arc<Root>>,
    record_folders: HashMap<PathBuf, Arc<RecordFolder>>,
}

/// A folder that was given, or that holds a file which was, where no root is declared.
pub(super) struct Undeclared<'a> {
    pub folder: &'a Path,
    /// Whether it was given as `.`, so that its records belong inside it and not beside it.
    pub is_current_folder: bool,
    /// The absolute paths of the schema files that were found in it.
    pub files: &'a [PathBuf],
    pub proto_dir: Option<&'a Path>,
    pub rust_dir: Option<&'a Path>,
}

impl Roots {
    /// Without a `proto_dir`, the records are in `proto` beside the root, or inside it.
    pub fn get(&mut self, folder: &Path, proto_dir: Option<&Path>, is_inside: bool) -> Arc<Root> {
        let holder = folder.parent().filter(|_| !is_inside).unwrap_or(folder);
        let dir = proto_dir.map_or_else(|| holder.join(DEFAULT_PROTO_FOLDER), Path::to_owned);
        let new_folder = |dir: &PathBuf| Arc::new(RecordFolder::new(dir));
        let records = self.record_folders.entry(dir.clone()).or_insert_with_key(new_folder).clone();
        let root = self.roots.entry((folder.to_owned(), dir));
        root.or_insert_with(|| Arc::new(Root { folder: folder.to_owned(), records })).clone()
    }

    /// The nearest folder, at or above this one, from which its files were generated before.
    ///
    /// Without this, naming one file of a larger folder would miss its record, and would give it
    /// another name and other field numbers.
    pub fn generated_before(&mut self, given: &Undeclared<'_>) -> Option<Arc<Root>> {
        for folder in given.folder.ancestors() {
            for is_inside in [false, true] {
                let root = self.get(folder, given.proto_dir, is_inside);
                if root.has_records(given.files) {
                    return Some(root);
                }
            }
        }
        let folder = root_of_typed_rows(given.rust_dir?, given.folder)?;
        let is_inside = given.is_current_folder && folder == given.folder;
        Some(self.get(folder, given.proto_dir, is_inside))
    }
}

impl Root {
    /// Whether any record was generated with this root. Those of `likely_files` are tried first.
    fn has_records(&self, likely_files: &[PathBuf]) -> bool {
        let is_recorded = |file: &PathBuf| {
            let source = SourceId::whole_file(file);
            let header = Header::read(&self.records.path_of(&table_name(&self.folder, &source)));
            header.is_some_and(|header| header.source == Some(source))
        };
        let is_of_this_root = |(source, name): (&SourceId, &String)| {
            source.file.starts_with(&self.folder) && table_name(&self.folder, source) == *name
        };
        self.records.dir.is_dir()
            && (likely_files.iter().any(is_recorded)
                || self.records.names_by_source().iter().any(is_of_this_root))
    }
}

/// A module of typed rows lies as deep in its folder as its table's name is long.
fn root_of_typed_rows<'a>(rust_dir: &Path, folder: &'a Path) -> Option<&'a Path> {
    let modules = walk::generated_files(rust_dir, "rs").ok()?;
    modules.iter().find_map(|module| {
        let source = Header::read(module)?.source?;
        let depth = module.strip_prefix(rust_dir).ok()?.components().count();
        let mut holders = folder.ancestors().filter(|root| source.file.starts_with(root));
        holders.find(|root| table_name(root, &source).split('/').count() == depth)
    })
}

/// Which sources one run answers for. Generated files of other sources are not its business.
#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    roots: BTreeSet<PathBuf>,
    /// The folders in which every source was looked for.
    searched: BTreeSet<PathBuf>,
}

impl Coverage {
    pub fn new<'a>(roots: impl Iterator<Item = &'a Path>, searched: &[PathBuf]) -> Self {
        let roots: BTreeSet<_> = roots.collect();
        let roots = roots.into_iter().map(Path::to_owned).collect();
        Self { roots, searched: searched.iter().cloned().collect() }
    }

    /// Whether the source is, or was, in one of the run's roots.
    pub fn includes(&self, source: &SourceId) -> bool {
        is_in_any(&source.file, &self.roots)
    }

    /// Whether the run was asked for only a part of some root.
    pub fn is_partial(&self) -> bool {
        self.roots.iter().any(|root| !is_in_any(root, &self.searched))
    }

    /// Whether the source is in one of the run's roots, but was not asked for.
    pub fn passes_over(&self, source: &SourceId, probe: &SourceProbe) -> bool {
        self.includes(source) && !is_in_any(&source.file, &self.searched) && !probe.is_gone(source)
    }
}

fn is_in_any(path: &Path, folders: &BTreeSet<PathBuf>) -> bool {
    path.ancestors().any(|folder| folders.contains(folder))
}
