//! Finds schema files, and for each its name, its settings and the folder of its record.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, Configs};
use super::header::Header;
use super::record::Records;
use super::{Settings, files};
use crate::diagnostic::{Diagnostic, Diagnostics};

const EXTENSIONS: [&str; 3] = ["json", "bq", "schema"];
const PROTO_FOLDER: &str = "proto";

/// What a table shares with its neighbours.
#[derive(Debug)]
pub(crate) struct Home {
    pub config: Option<Arc<Config>>,
    pub records: Arc<Records>,
}

#[derive(Debug)]
pub(super) struct Found {
    /// As the user would write it.
    pub path: PathBuf,
    pub absolute: PathBuf,
    /// Below the schema root.
    pub relative: String,
    /// The name that it wants, which another file may want too.
    pub name: String,
    pub home: Home,
}

#[derive(Default)]
pub(super) struct Discovery {
    pub files: Vec<Found>,
    /// The configurations of which every table was searched for.
    pub whole_roots: Vec<Arc<Config>>,
    pub inputs: Vec<PathBuf>,
    pub uses_records: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// Field numbers are needed, so records are read.
    Layouts(&'a Settings),
    Schemas,
    /// The old side of a review, of which only a part may be checked out.
    Baseline,
}

#[derive(Default)]
struct Search {
    discovery: Discovery,
    chosen_proto_dir: Option<PathBuf>,
    is_baseline: bool,
    configs: Configs,
    records: HashMap<PathBuf, Arc<Records>>,
    seen: HashSet<PathBuf>,
}

impl Discovery {
    pub fn run(paths: &[impl AsRef<Path>], purpose: Purpose<'_>) -> Result<Self, Diagnostics> {
        let settings = if let Purpose::Layouts(settings) = purpose { Some(settings) } else { None };
        let chosen_proto_dir =
            settings.and_then(|own| own.proto_dir.as_deref()).map(files::absolute).transpose()?;
        let mut search = Search {
            chosen_proto_dir,
            is_baseline: matches!(purpose, Purpose::Baseline),
            ..Search::default()
        };
        search.discovery.uses_records = settings.is_some();
        let mut paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        if paths.is_empty() {
            let config = search.configs.nearest(&files::absolute(Path::new("."))?)?;
            let root = config.and_then(|config| config.root.clone()).ok_or_else(|| {
                Diagnostic::failure("no schemas given")
                    .with_help("name files or folders, or set `schemas` in bqschema.toml")
            })?;
            paths.push(files::shown(&root));
        }
        let mut problems = Diagnostics::default();
        for problem in paths.iter().filter_map(|path| search.add(path).err()) {
            if problems.iter().last() != Some(&problem) {
                problems.push(problem);
            }
        }
        problems.into_warnings()?;
        search.discovery.files.sort_by(|one, other| one.absolute.cmp(&other.absolute));
        Ok(Self { inputs: paths, ..search.discovery })
    }

    /// Finding nothing must not read as a pass.
    pub fn require_some(&self, paths: &[impl AsRef<Path>]) -> Result<(), Diagnostic> {
        if self.files.is_empty() {
            let place = paths.first().map_or(Path::new("schemas"), AsRef::as_ref);
            return Err(Diagnostic::failure(format!("no schema files in `{}`", place.display()))
                .with_help("they end in .json, .bq or .schema, and are not hidden, git-ignored or excluded"));
        }
        Ok(())
    }
}

impl Search {
    fn add(&mut self, input: &Path) -> Result<(), Diagnostic> {
        let is_folder =
            input.metadata().map_err(|error| Diagnostic::io("read", input, error))?.is_dir();
        let given = if is_folder { input } else { input.parent().unwrap_or(input) };
        let folder = files::absolute(given)?;
        let paths = if is_folder {
            files::below(input, &EXTENSIONS, true)?
        } else {
            vec![input.to_owned()]
        };
        let absolutes: Vec<_> = paths
            .iter()
            .map(|path| folder.join(path.strip_prefix(given).unwrap_or(path)))
            .collect();
        let is_here = given.components().all(|part| part == Component::CurDir);

        let recorded = if self.discovery.uses_records { &absolutes[..] } else { &[] };
        let mut undeclared_homes = HashMap::new();
        for (path, absolute) in paths.into_iter().zip(&absolutes) {
            let config = self.configs.nearest(absolute.parent().unwrap_or(&folder))?;
            let is_excluded =
                is_folder && config.as_ref().is_some_and(|config| config.excludes(absolute));
            if is_excluded || !self.seen.insert(absolute.clone()) {
                continue;
            }
            if let Some(config) = config.as_ref().filter(|_| !self.is_baseline) {
                config.check_root(absolute)?;
            }
            // A file outside the declared root is none of that project's tables.
            let config = config.filter(|config| {
                config.root.as_ref().is_none_or(|root| absolute.starts_with(root))
            });
            let proto_dir = self
                .chosen_proto_dir
                .clone()
                .or(config.as_ref().and_then(|own| own.proto_dir.clone()));
            let (root, proto_dir) =
                match config.as_ref().and_then(|config| Some((config, config.root.as_ref()?))) {
                    Some((config, root)) => {
                        let known = &mut self.discovery.whole_roots;
                        if is_folder
                            && root.starts_with(&folder)
                            && !known.iter().any(|own| Arc::ptr_eq(own, config))
                        {
                            known.push(config.clone());
                        }
                        (
                            root.clone(),
                            proto_dir.unwrap_or_else(|| beside(root, *root == config.folder)),
                        )
                    }
                    None => undeclared_homes
                        .entry(proto_dir)
                        .or_insert_with_key(|proto_dir| {
                            undeclared_home(&folder, is_here, proto_dir.as_deref(), recorded)
                        })
                        .clone(),
                };
            let records =
                self.records.entry(proto_dir).or_insert_with_key(|dir| Arc::new(Records::new(dir)));
            self.discovery.files.push(Found {
                path,
                relative: files::with_slashes(absolute.strip_prefix(&root).unwrap_or(absolute)),
                name: table_name(&root, absolute),
                absolute: absolute.clone(),
                home: Home { config, records: records.clone() },
            });
        }
        Ok(())
    }
}

fn beside(root: &Path, is_here: bool) -> PathBuf {
    root.parent().filter(|_| !is_here).unwrap_or(root).join(PROTO_FOLDER)
}

/// The schema root and the record's folder where no `bqschema.toml` declares a root.
///
/// If the files were generated as part of a larger folder, that folder is their root. Otherwise
/// naming one of them alone would miss its record, and number its fields differently.
fn undeclared_home(
    folder: &Path,
    is_here: bool,
    proto_dir: Option<&Path>,
    schemas: &[PathBuf],
) -> (PathBuf, PathBuf) {
    let candidates = folder.ancestors().flat_map(|root| match proto_dir {
        Some(chosen) => vec![(root, chosen.to_owned())],
        None => vec![(root, beside(root, false)), (root, beside(root, true))],
    });
    let holds_a_record = |(root, dir): &(&Path, PathBuf)| {
        let records = Records::new(dir);
        let names_it = |schema: &PathBuf| {
            Header::read(&records.path_of(&table_name(root, schema)))
                .is_some_and(|header| header.source.as_ref() == Some(schema))
        };
        let is_neighbour = |(source, name): (&PathBuf, &String)| {
            source.starts_with(root) && table_name(root, source) == *name
        };
        !schemas.is_empty()
            && dir.is_dir()
            && (schemas.iter().any(names_it) || records.index().iter().any(is_neighbour))
    };
    match candidates.into_iter().find(holds_a_record) {
        Some((root, dir)) => (root.to_owned(), dir),
        None => {
            (folder.to_owned(), proto_dir.map_or_else(|| beside(folder, is_here), Path::to_owned))
        }
    }
}

/// The path below `root` without the file's ending. A `schema.json` takes its folder's name.
fn table_name(root: &Path, file: &Path) -> String {
    let relative = file.strip_prefix(root).unwrap_or(file);
    let folders = relative.parent().unwrap_or(Path::new(""));
    let stem = relative.file_stem().unwrap_or_default().to_string_lossy();
    let (start, ending) =
        stem.split_at_checked(stem.len().saturating_sub("schema".len())).unwrap_or_default();
    let name = match start.strip_suffix(['.', '_', '-']).unwrap_or(start) {
        _ if !ending.eq_ignore_ascii_case("schema") => &stem,
        "" if folders != Path::new("") => return files::with_slashes(folders),
        "" => &root.file_name().map_or(stem.clone(), |folder| folder.to_string_lossy()),
        short if short != start => short,
        _ => &stem,
    };
    files::with_slashes(&folders.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_named_after_its_file() {
        for (file, name) in [
            ("users.json", "users"),
            ("users.schema.json", "users"),
            ("a/users_schema.JSON", "a/users"),
            ("users-Schema.bq", "users"),
            ("users.schema", "users"),
            ("core.10.bq", "core.10"),
            ("myschema.json", "myschema"),
            ("a/users/schema.json", "a/users"),
            ("schema.json", "root"),
            ("注文データ一覧a.json", "注文データ一覧a"),
        ] {
            assert_eq!(table_name(Path::new("/root"), &Path::new("/root").join(file)), name);
        }
    }
}
