//! Searches folders for schema files and for generated files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::patterns::{Patterns, Verdict};
use super::{files, git};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::SchemaFormat;

fn schema_extensions() -> Vec<&'static str> {
    SchemaFormat::ALL.map(SchemaFormat::extensions).concat()
}

/// A search for the files of any schema format, at any depth of a folder. Hidden ones are left out.
pub(super) struct SchemaSearch<'a> {
    pub folder: &'a Path,
    /// False in a checkout of a revision, where every file is tracked.
    pub obeys_gitignore: bool,
    /// Says which files and folders to look at.
    pub filter: &'a dyn Fn(&Path) -> bool,
}

impl SchemaSearch<'_> {
    /// The files, sorted. One that git tracks is found whatever `.gitignore` says.
    pub fn run(self, warnings: &mut Diagnostics) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut gitignores =
            self.obeys_gitignore.then(|| Gitignores::above(self.folder)).transpose()?;
        let mut has_ignored_some = false;
        let mut found = search(self.folder, &schema_extensions(), true, |entry| {
            if entry.depth() > 0 && !(self.filter)(entry.path()) {
                return false;
            }
            let is_ignored = gitignores.as_mut().is_some_and(|gitignores| gitignores.ignore(entry));
            has_ignored_some |= is_ignored;
            !is_ignored
        })?;

        // Starting git costs more than a small search, so it is only asked if it could matter.
        if has_ignored_some && gitignores.is_some_and(|gitignores| gitignores.is_in_repository) {
            match git::tracked_files(self.folder) {
                Ok(tracked) => found.extend(tracked.iter().filter_map(|file| self.if_wanted(file))),
                Err(error) => warnings.push(
                    Diagnostic::warning(
                        "files in .gitignore are left out, even if git tracks them",
                    )
                    .with_help(error.message()),
                ),
            }
            found.sort();
            found.dedup();
        }
        Ok(found)
    }

    /// The path of a tracked file, which is `relative` to the folder, if it is a schema file.
    fn if_wanted(&self, relative: &Path) -> Option<PathBuf> {
        let path = self.folder.join(relative);
        let mut parts = path.ancestors().take(relative.components().count());
        let is_wanted = has_extension(&path, &schema_extensions())
            && parts.all(|part| !is_hidden(part) && (self.filter)(part))
            && path.is_file();
        is_wanted.then_some(path)
    }
}

/// The `.gitignore` files that apply where a search is. A user's own global rules are not among
/// them, so that output does not depend on the machine.
struct Gitignores<'a> {
    folder: &'a Path,
    absolute_folder: PathBuf,
    is_in_repository: bool,
    /// One for each folder, the outermost first.
    levels: Vec<Level>,
    /// How many of the levels are above the folder of the search.
    levels_above: usize,
}

struct Level {
    patterns: Patterns,
    /// The rules of the folders above a repository do not reach into it.
    is_repository: bool,
}

impl Level {
    fn of(folder: &Path) -> Self {
        Self {
            patterns: Patterns::of_gitignore(folder),
            is_repository: folder.join(".git").exists(),
        }
    }
}

impl<'a> Gitignores<'a> {
    fn above(folder: &'a Path) -> Result<Self, Diagnostic> {
        let absolute_folder = files::absolute(folder)?;
        let top = absolute_folder.ancestors().position(|above| above.join(".git").exists());
        let outer = absolute_folder.ancestors().skip(1).take(top.unwrap_or(0));
        let mut levels: Vec<_> = outer.map(Level::of).collect();
        levels.reverse();
        let (is_in_repository, levels_above) = (top.is_some(), levels.len());
        Ok(Self { folder, absolute_folder, is_in_repository, levels, levels_above })
    }

    /// It must be given the entries in the order of the search, which goes depth first.
    fn ignore(&mut self, entry: &DirEntry) -> bool {
        self.levels.truncate(self.levels_above + entry.depth());
        let path = self
            .absolute_folder
            .join(entry.path().strip_prefix(self.folder).unwrap_or(entry.path()));
        let is_folder = entry.file_type().is_dir();
        let innermost_repository = self.levels.iter().rposition(|level| level.is_repository);
        let mut applying = self.levels[innermost_repository.unwrap_or(0)..].iter().rev();
        let verdict = applying.find_map(|level| level.patterns.verdict(&path, is_folder));

        // A folder that is named outright is searched, whatever is said of it.
        let is_ignored = entry.depth() > 0 && verdict == Some(Verdict::LeftOut);
        if is_folder && !is_ignored {
            self.levels.push(Level::of(&path));
        }
        is_ignored
    }
}

/// The files with this extension at any depth, sorted. Links are followed.
#[cfg(feature = "codegen")]
pub(crate) fn source_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    search(folder, &[extension], true, |_| true)
}

/// The same in a folder of output. A link to a folder leads to someone else's, and is not followed.
pub(crate) fn generated_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    search(folder, &[extension], false, |_| true)
}

/// `is_wanted` is asked about each folder, and each file with one of the `extensions`, unless hidden.
fn search(
    folder: &Path,
    extensions: &[&str],
    follows_links: bool,
    mut is_wanted: impl FnMut(&DirEntry) -> bool,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let is_candidate = |entry: &DirEntry| {
        let is_of_kind = entry.file_type().is_dir() || has_extension(entry.path(), extensions);
        entry.depth() == 0 || is_of_kind && !is_hidden(entry.path())
    };
    let walk = WalkDir::new(folder).follow_links(follows_links).into_iter();
    let mut found = Vec::new();
    for item in walk.filter_entry(|entry| is_candidate(entry) && is_wanted(entry)) {
        match item {
            // Opening a FIFO would wait for a writer, and git holds none, so it is no one's file.
            Ok(entry) if entry.file_type().is_file() => found.push(entry.into_path()),
            Ok(entry) if entry.path_is_symlink() && entry.path().is_file() => {
                found.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => match error.path() {
                Some(path) if path != folder && is_hidden(path) => {}
                // A dangling link matters only if its file is wanted, and then reading it fails.
                Some(path) if path != folder && !path.exists() => {
                    found.extend(has_extension(path, extensions).then(|| path.to_owned()));
                }
                path => {
                    return Err(Diagnostic::io("search", path.unwrap_or(folder), error_of(&error)));
                }
            },
        }
    }
    found.sort();
    Ok(found)
}

fn error_of(error: &walkdir::Error) -> std::io::Error {
    match error.io_error() {
        Some(cause) => std::io::Error::new(cause.kind(), cause.to_string()),
        None => std::io::Error::other("it is a link to a folder that holds it"),
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
}
