//! Paths, and the choice of when to use more than one core.

use std::path::{Component, Path, PathBuf};

use crate::diagnostic::Diagnostic;

/// Below this much input, starting threads costs more than it saves.
const LARGE_BYTES: u64 = 200_000;
const COST_OF_A_FILE: u64 = 4096;

pub(crate) fn is_large<'a>(paths: impl Iterator<Item = &'a Path>) -> bool {
    let mut total = 0;
    paths.map(|path| path.metadata().map_or(0, |file| file.len())).any(|bytes| {
        total += bytes + COST_OF_A_FILE;
        total > LARGE_BYTES
    })
}

pub(crate) fn map<'a, T: Sync, U: Send>(
    items: &'a [T],
    is_large: bool,
    work: impl Fn(&'a T) -> U + Sync,
) -> Vec<U> {
    if is_large && items.len() > 1 {
        // A build script goes without threads, since compiling rayon would cost it more than they save.
        #[cfg(feature = "codegen")]
        {
            use rayon::prelude::*;
            return items.par_iter().with_max_len(1).map(&work).collect();
        }
    }
    items.iter().map(work).collect()
}

/// The canonical form of a path whose last parts need not exist yet.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Diagnostic> {
    let whole = std::path::absolute(Path::new(".").join(path))
        .map_err(|error| Diagnostic::io("find", path, error))?;
    let resolved = whole.ancestors().find_map(|known| {
        Some(join(&dunce::canonicalize(known).ok()?, whole.strip_prefix(known).ok()?))
    });
    Ok(resolved.unwrap_or(whole))
}

/// Joins without leaving any `..`, which is right as long as `folder` is canonical.
pub(crate) fn join(folder: &Path, relative: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for part in relative.components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::CurDir => {}
            other => joined.push(other),
        }
    }
    joined
}

/// An absolute path as a person would want to read it.
pub(crate) fn shown(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let below = path.strip_prefix(here).ok().filter(|below| !below.as_os_str().is_empty());
    below.unwrap_or(path).to_owned()
}

/// Reads a file that nobody named outright, and so refuses a FIFO rather than wait for its writer.
pub(crate) fn read_ordinary(path: &Path) -> std::io::Result<Vec<u8>> {
    match path.metadata()?.is_file() {
        true => std::fs::read(path),
        false => Err(std::io::Error::other("it is no ordinary file")),
    }
}

/// The same on every platform.
pub(crate) fn with_slashes(relative: &Path) -> String {
    relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
