//! Writing a file so that it appears whole or not at all.

use std::path::Path;

/// A hidden file that can atomically take the place of `target`, whose folder is made if need be.
pub(crate) fn temporary_beside(target: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        std::fs::create_dir_all(folder)?;
    }
    // `tempfile`'s own way to open a file would leave it readable by its owner alone.
    tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
}
