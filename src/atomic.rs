//! Files that appear whole or not at all, and temporary files that never outlive the process.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Every temporary file and folder that exists now.
static TEMPORARIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
/// Held for reading while a temporary is made or put in place, and for writing once the process is ending.
static ENDING: RwLock<()> = RwLock::new(());

fn temporaries() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn delay_the_end() -> RwLockReadGuard<'static, ()> {
    ENDING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every temporary, and then calls `end`, which must end the process.
///
/// Other threads can meanwhile make no new temporary, and put none in place.
#[cfg(feature = "cli")]
pub(crate) fn clean_up_and(end: impl FnOnce()) {
    let _ending = ENDING.write().unwrap_or_else(PoisonError::into_inner);
    temporaries().iter().for_each(|path| remove(path));
    end();
}

fn remove(path: &Path) {
    // There is nobody to tell if it cannot be removed.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A file or folder that is removed when this is dropped, or when a signal ends the process.
#[derive(Debug)]
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    fn register(path: PathBuf) -> Self {
        temporaries().insert(path.clone());
        Self(path)
    }

    /// A new folder among the system's temporary files.
    #[cfg(feature = "codegen")]
    pub fn folder(prefix: &str) -> io::Result<Self> {
        let _delay = delay_the_end();
        Ok(Self::register(tempfile::Builder::new().prefix(prefix).tempdir()?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _delay = delay_the_end();
        if temporaries().remove(&self.0) {
            remove(&self.0);
        }
    }
}

/// A hidden file that will take the place of its target in one step.
#[derive(Debug)]
pub(crate) struct StagedFile {
    file: File,
    replacement: Replacement,
}

/// A staged file that is complete and closed, so that thousands can wait at once.
#[derive(Debug)]
pub(crate) struct Replacement {
    temporary: Temporary,
    target: PathBuf,
}

impl StagedFile {
    /// Starts a replacement for `target`, whose folder is made if need be.
    ///
    /// It gets the permissions of the file that it replaces. If `target` is a link, it is the
    /// linked file that is replaced.
    pub fn create(target: &Path) -> io::Result<Self> {
        let (target, metadata) = follow_links_with_metadata(target)?;
        let folder = folder_of(&target);
        if metadata.is_none() && !folder.is_dir() {
            fs::create_dir_all(folder)?;
        }
        let (file, temporary) = {
            let _delay = delay_the_end();
            // `tempfile`'s own way to open a file would leave it readable by its owner alone.
            let named = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            let (file, path) = named.keep()?;
            (file, Temporary::register(path))
        };
        if let Some(metadata) = metadata {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file, replacement: Replacement { temporary, target } })
    }

    #[cfg(feature = "codegen")]
    pub fn close(self) -> Replacement {
        self.replacement
    }

    /// Puts it in place so that it outlasts a power cut, and gives the file, which is still open.
    #[cfg(feature = "client")]
    pub fn publish_durably(self) -> io::Result<File> {
        self.file.sync_all()?;
        Replacement::publish_all(std::slice::from_ref(&self.replacement))
            .map_err(|(_, error)| error)?;
        // A rename lasts only once its folder is on the disk too.
        #[cfg(unix)]
        File::open(folder_of(&self.replacement.target))?.sync_all()?;
        Ok(self.file)
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Replacement {
    /// Puts them all in place. A signal cannot end the process in between.
    ///
    /// An error comes with the index of the one that could not be put in place.
    pub fn publish_all(replacements: &[Self]) -> Result<(), (usize, io::Error)> {
        let _delay = delay_the_end();
        for (index, Self { temporary, target }) in replacements.iter().enumerate() {
            fs::rename(temporary.path(), target).map_err(|error| (index, error))?;
            temporaries().remove(temporary.path());
        }
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The file that `path` leads to, which need not exist yet.
#[cfg(feature = "client")]
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    follow_links_with_metadata(path).map(|(target, _)| target)
}

/// `fs::canonicalize` would fail on a link whose target is yet to be made.
fn follow_links_with_metadata(path: &Path) -> io::Result<(PathBuf, Option<fs::Metadata>)> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_symlink() => {
                path = folder_of(&path).join(path.read_link()?)
            }
            metadata => return Ok((path, metadata.ok())),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}
