//! Searches folders for schema files and for generated files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::{files, git};
use crate::diagnostic::{Diagnostic, Diagnostics};

const SCHEMA_EXTENSIONS: [&str; 3] = ["json", "bq", "schema"];

/// A search for the schema files at any depth of a folder. Hidden ones are left out.
pub(super) struct SchemaSearch<'a, Filter> {
    pub folder: &'a Path,
    /// False in a checkout of a revision, where every file is tracked.
    pub obeys_gitignore: bool,
    /// Says which files and folders to look at.
    pub filter: Filter,
}

impl<Filter: Fn(&Path) -> bool + Clone + Send + Sync + 'static> SchemaSearch<'_, Filter> {
    /// The files, sorted. One that git tracks is found whatever `.gitignore` says.
    pub fn run(self, warnings: &mut Diagnostics) -> Result<Vec<PathBuf>, Diagnostic> {
        let is_in_repository =
            files::absolute(self.folder)?.ancestors().any(|above| above.join(".git").exists());
        let mut walk = visible(self.folder);
        let filter = self.filter.clone();
        walk.follow_links(true).filter_entry(move |entry| filter(entry.path()));
        if self.obeys_gitignore {
            // Only rules that every checkout shares, so that output does not depend on the machine.
            walk.git_ignore(true).require_git(is_in_repository).parents(is_in_repository);
        }
        let entries = entries(self.folder, &walk, &SCHEMA_EXTENSIONS)?;

        // Starting git costs more than a small search, so it is only asked if it could matter.
        let asks_git = self.obeys_gitignore && is_in_repository && self.has_passed_over(&entries);
        let mut found = ordinary_files(entries, &SCHEMA_EXTENSIONS);
        if asks_git {
            match git::tracked_files(self.folder) {
                Ok(tracked) => found.extend(tracked.iter().filter_map(|file| self.if_wanted(file))),
                Err(error) => warnings.push(
                    Diagnostic::warning(
                        "files in .gitignore are left out, even if git tracks them",
                    )
                    .with_help(error.message()),
                ),
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// Whether the walk that gave `entries` has left out a schema file, or a folder that could hold one.
    fn has_passed_over(&self, entries: &[DirEntry]) -> bool {
        let visited: HashSet<_> = entries.iter().map(|entry| entry.path().as_os_str()).collect();
        let is_passed_over = |path: PathBuf| {
            !visited.contains(path.as_os_str())
                && self.is_eligible(&path)
                && (has_extension(&path, &SCHEMA_EXTENSIONS) || path.is_dir())
        };
        let folders =
            entries.iter().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        let mut children =
            folders.filter_map(|folder| folder.path().read_dir().ok()).flatten().flatten();
        children.any(|child| is_passed_over(child.path()))
    }

    fn is_eligible(&self, path: &Path) -> bool {
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && (self.filter)(path)
    }

    /// The path of a tracked file, which is `relative` to the folder, if it is a schema file.
    fn if_wanted(&self, relative: &Path) -> Option<PathBuf> {
        let path = self.folder.join(relative);
        let depth = relative.components().count();
        let is_wanted = has_extension(&path, &SCHEMA_EXTENSIONS)
            && path.ancestors().take(depth).all(|part| self.is_eligible(part))
            && path.is_file();
        is_wanted.then_some(path)
    }
}

/// The files with this extension at any depth, sorted. Links are followed.
#[cfg(feature = "codegen")]
pub(crate) fn source_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let entries = entries(folder, visible(folder).follow_links(true), &[extension])?;
    let mut found = ordinary_files(entries, &[extension]);
    found.sort();
    Ok(found)
}

/// The same in a folder of output. A link to a folder leads to someone else's, and is not followed.
pub(crate) fn generated_files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let entries = entries(folder, &visible(folder), &[extension])?;
    let paths = entries.into_iter().map(DirEntry::into_path);
    let mut found: Vec<_> = paths.filter(|path| has_extension(path, &[extension])).collect();
    found.sort();
    Ok(found)
}

fn visible(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true);
    walk
}

fn entries(
    folder: &Path,
    walk: &WalkBuilder,
    wanted: &[&str],
) -> Result<Vec<DirEntry>, Diagnostic> {
    let mut entries = Vec::new();
    for item in walk.build() {
        match item {
            Ok(entry) => entries.push(entry),
            // A dangling link matters only if it stands for a file that is wanted.
            Err(ignore::Error::WithPath { path, .. })
                if !has_extension(&path, wanted) && !path.exists() => {}
            Err(error) => {
                let message = format!("cannot search `{}`: {error}", folder.display());
                return Err(Diagnostic::failure(message));
            }
        }
    }
    Ok(entries)
}

/// Opening a FIFO would wait for a writer, and git holds none, so it is no one's file.
fn ordinary_files(entries: Vec<DirEntry>, extensions: &[&str]) -> Vec<PathBuf> {
    let files =
        entries.into_iter().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(DirEntry::into_path).filter(|path| has_extension(path, extensions)).collect()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
}
