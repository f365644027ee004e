//! Finds schema files, and for each its root and its settings.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, Configs};
use super::naming::table_name;
use super::root::{Root, Roots, Undeclared};
use super::walk::SchemaSearch;
use super::{Settings, SourceId, files, source};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::schema::{Declared, SchemaFormat, Table};

/// A schema file. Once a SQL file has been read, there is one of these for each of its tables.
#[derive(Clone, Debug)]
pub(super) struct SchemaFile {
    /// As the user would write it.
    pub path: PathBuf,
    pub source: SourceId,
    /// The name that follows from its path. Another file may want the same.
    pub wanted_name: String,
    pub root: Arc<Root>,
    pub config: Option<Arc<Config>>,
}

impl SchemaFile {
    fn new(path: PathBuf, absolute: PathBuf, root: Arc<Root>, config: Option<Arc<Config>>) -> Self {
        let source = SourceId::whole_file(absolute);
        Self { path, wanted_name: table_name(&root.folder, &source), source, root, config }
    }

    fn for_table(&self, table: Option<String>) -> Self {
        let source = SourceId { file: self.source.file.clone(), table };
        Self { wanted_name: table_name(&self.root.folder, &source), source, ..self.clone() }
    }

    /// Each of its tables. A file that cannot be read at all counts as one.
    pub fn read(&self) -> Vec<(Self, Result<Table, Diagnostics>)> {
        match Source::read(&self.path).and_then(Table::declared_in) {
            Ok(declared) => {
                let with_file = |Declared { name, table }| (self.for_table(name), table);
                declared.into_iter().map(with_file).collect()
            }
            Err(problem) => vec![(self.clone(), Err(problem.into()))],
        }
    }

    /// The same without their columns. A SQL file that cannot be read has none.
    fn into_tables(self) -> Vec<Self> {
        if SchemaFormat::of_path(&self.path) != SchemaFormat::Sql {
            return vec![self];
        }
        let names = source::table_names_in(&self.path).unwrap_or_default();
        names.into_iter().map(|name| self.for_table(Some(name))).collect()
    }

    /// Its path below the root.
    pub fn relative(&self) -> String {
        self.source.relative_to(&self.root.folder)
    }

    /// The id of the live table, if `bqschema.toml` or the schema states it.
    pub fn declared_id<'a>(&'a self, name: &str, table: Option<&'a Table>) -> Option<&'a str> {
        let section = self.config.as_ref().and_then(|config| config.table(name));
        let configured = section.and_then(|section| section.id.as_deref());
        configured.or(table.and_then(|table| table.properties().id.as_deref()))
    }

    pub fn default_id(&self) -> &str {
        self.wanted_name.rsplit('/').next().unwrap_or_default()
    }
}

/// What the tables are wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Their field numbers are about to be used.
    Generation,
    /// Records are not read at all.
    SchemasOnly,
    /// They are the new side of a review.
    Review,
    /// They are the old side of a review, which may be empty, and cannot be mended.
    Baseline {
        /// A checkout holds only tracked files, and only some of those.
        is_checkout: bool,
    },
}

pub(super) struct Discovery {
    pub purpose: Purpose,
    pub inputs: Vec<PathBuf>,
    /// The absolute paths of the inputs that are folders.
    pub searched: Vec<PathBuf>,
    pub warnings: Diagnostics,
    /// The formats of which a search has left files out.
    pub skipped_formats: Vec<SchemaFormat>,
    settings: Settings,
    proto_dir: Option<PathBuf>,
    rust_dir: Option<PathBuf>,
    configs: Configs,
    roots: Roots,
    seen: HashSet<PathBuf>,
}

/// A file or folder that was asked for.
struct Input<'a> {
    path: &'a Path,
    is_folder: bool,
    /// The folder itself, or that of the file, as it was written.
    given_folder: &'a Path,
    absolute_folder: PathBuf,
}

impl<'a> Input<'a> {
    fn new(path: &'a Path) -> Result<Self, Diagnostic> {
        let is_folder =
            path.metadata().map_err(|error| Diagnostic::io("read", path, error))?.is_dir();
        let given_folder = if is_folder { path } else { path.parent().unwrap_or(path) };
        Ok(Self { path, is_folder, given_folder, absolute_folder: files::absolute(given_folder)? })
    }
}

impl Discovery {
    /// Gives the files at and below `paths`, sorted.
    pub fn run(
        paths: &[impl AsRef<Path>],
        settings: &Settings,
        purpose: Purpose,
    ) -> Result<(Self, Vec<SchemaFile>), Diagnostics> {
        let mut discovery = Self {
            purpose,
            inputs: paths.iter().map(|path| path.as_ref().to_owned()).collect(),
            searched: Vec::new(),
            warnings: Diagnostics::default(),
            skipped_formats: Vec::new(),
            settings: settings.clone(),
            proto_dir: settings.proto_dir.as_deref().map(files::absolute).transpose()?,
            rust_dir: settings.rust_dir.as_deref().map(files::absolute).transpose()?,
            configs: Configs::default(),
            roots: Roots::default(),
            seen: HashSet::new(),
        };
        if paths.is_empty() && !matches!(purpose, Purpose::Baseline { .. }) {
            discovery.inputs = vec![discovery.configured_root()?];
        }

        let mut problems = Diagnostics::default();
        let paths = discovery.inputs.clone();
        let mut inputs: Vec<_> =
            paths.iter().filter_map(|path| problems.keep(Input::new(path))).collect();
        // A file that several inputs hold belongs to the outermost, in whatever order they are given.
        inputs.sort_by_key(|input| (!input.is_folder, input.absolute_folder.components().count()));
        let mut found = Vec::new();
        for input in &inputs {
            match discovery.files_of(input) {
                Ok(files) => found.extend(files),
                // Inputs that share a faulty bqschema.toml would each report it.
                Err(problem) if problems.iter().any(|known| *known == problem) => {}
                Err(problem) => problems.push(problem),
            }
        }
        problems.into_warnings()?;
        found.sort_by(|one, other| one.source.cmp(&other.source));
        Ok((discovery, found))
    }

    /// Whether every file of the root was asked for.
    pub fn covers(&self, root: &Root) -> bool {
        self.searched.iter().any(|folder| root.folder.starts_with(folder))
    }

    /// The tables in those of the root's files that were not asked for, and that `filter` lets through.
    ///
    /// They only refine what is decided about the others, so whatever cannot be read is left out.
    pub fn other_files(
        &mut self,
        root: &Arc<Root>,
        filter: &dyn Fn(&Path) -> bool,
    ) -> Vec<SchemaFile> {
        let search =
            SchemaSearch { folder: &root.folder, obeys_gitignore: self.obeys_gitignore(), filter };
        let mut paths = search.run(&mut Diagnostics::default()).unwrap_or_default();
        paths.retain(|path| !self.seen.contains(path));
        let file_of_root = |absolute: PathBuf| {
            let config = self.configs.nearest(absolute.parent()?).ok()?;
            if !self.is_searched_for(&absolute, config.as_deref()) {
                return None;
            }
            let config = config.filter(|config| config.governs(&absolute));
            let declared_root = config.as_ref().and_then(|config| config.root.as_ref());
            declared_root
                .is_none_or(|declared| *declared == root.folder)
                .then(|| SchemaFile::new(files::shown(&absolute), absolute, root.clone(), config))
        };
        paths.into_iter().filter_map(file_of_root).flat_map(SchemaFile::into_tables).collect()
    }

    /// Whether a search of a folder takes this file. One that is named outright is always taken.
    fn is_searched_for(&mut self, file: &Path, config: Option<&Config>) -> bool {
        if config.is_some_and(|config| config.excludes(file)) {
            return false;
        }
        let format = SchemaFormat::of_path(file);
        let governing = config.filter(|config| config.governs(file));
        let is_wanted = self.settings.formats_under(governing).contains(&format);
        if !is_wanted && !self.skipped_formats.contains(&format) {
            self.skipped_formats.push(format);
        }
        is_wanted
    }

    fn obeys_gitignore(&self) -> bool {
        self.purpose != Purpose::Baseline { is_checkout: true }
    }

    fn configured_root(&mut self) -> Result<PathBuf, Diagnostic> {
        let config = self.configs.nearest(&files::absolute(Path::new("."))?)?;
        match config.as_ref().and_then(|config| config.root.as_ref()) {
            Some(root) => Ok(files::shown(root)),
            None => Err(Diagnostic::failure("no schemas given")
                .with_help("name files or folders, or set `schemas` in bqschema.toml")),
        }
    }

    fn files_of(&mut self, input: &Input<'_>) -> Result<Vec<SchemaFile>, Diagnostic> {
        let paths = if input.is_folder {
            self.searched.push(input.absolute_folder.clone());
            let obeys_gitignore = self.obeys_gitignore();
            SchemaSearch { folder: input.path, obeys_gitignore, filter: &|_| true }
                .run(&mut self.warnings)?
        } else {
            vec![input.path.to_owned()]
        };
        let make_absolute = |path: &PathBuf| {
            input.absolute_folder.join(path.strip_prefix(input.given_folder).unwrap_or(path))
        };
        let absolutes: Vec<_> = paths.iter().map(make_absolute).collect();

        // The files of one input that have the same bqschema.toml have the same root.
        let mut roots_by_config = HashMap::new();
        let mut found = Vec::new();
        for (path, absolute) in paths.into_iter().zip(&absolutes) {
            let config = self.configs.nearest(absolute.parent().unwrap_or(absolute))?;
            let is_left_out = input.is_folder && !self.is_searched_for(absolute, config.as_deref());
            if is_left_out || !self.seen.insert(absolute.clone()) {
                continue;
            }
            if let Some(config) = &config
                && !matches!(self.purpose, Purpose::Baseline { .. })
            {
                config.check_root(absolute)?;
            }
            let config = config.filter(|config| config.governs(absolute));
            let root = roots_by_config
                .entry(config.as_ref().map(Arc::as_ptr))
                .or_insert_with(|| self.root_of(input, config.as_deref(), &absolutes))
                .clone();
            found.push(SchemaFile::new(path, absolute.clone(), root, config));
        }
        Ok(found)
    }

    fn root_of(
        &mut self,
        input: &Input<'_>,
        config: Option<&Config>,
        files: &[PathBuf],
    ) -> Arc<Root> {
        let configured_proto_dir = config.and_then(|config| config.proto_dir.as_deref());
        let proto_dir = self.proto_dir.as_deref().or(configured_proto_dir);
        if let Some(config) = config
            && let Some(declared) = &config.root
        {
            return self.roots.get(declared, proto_dir, *declared == config.folder);
        }
        let folder = &input.absolute_folder;
        let is_current_folder =
            input.given_folder.components().all(|part| part == Component::CurDir);
        let rust_dir = self.rust_dir.as_deref();
        let given = Undeclared { folder, is_current_folder, files, proto_dir, rust_dir };
        let earlier = match self.purpose {
            Purpose::SchemasOnly => None,
            _ => self.roots.generated_before(&given),
        };
        earlier.unwrap_or_else(|| self.roots.get(folder, proto_dir, is_current_folder))
    }
}
