//! Tells Cargo when to run a build script again.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::printable;
use crate::project::{CONFIG_FILE, Project};

/// The files and folders on which generated code depends, whether or not they exist.
#[derive(Default)]
pub(super) struct Watched(BTreeSet<PathBuf>);

impl Watched {
    pub fn add(&mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) {
        self.0.extend(paths.into_iter().map(Into::into));
    }

    /// Adds the records, and each `bqschema.toml` that applies or would apply if it were created.
    pub fn add_settings_of(&mut self, project: &Project) {
        let mut seen_roots = BTreeSet::new();
        for entry in project.entries() {
            let config_folder = entry.config().map(|config| config.folder.as_path());
            if !seen_roots.insert((&entry.root().records.dir, &entry.root().folder, config_folder))
            {
                continue;
            }
            self.add([&entry.root().records.dir]);
            for folder in entry.source().file.ancestors().skip(1) {
                self.add([folder.join(CONFIG_FILE)]);
                if Some(folder) == config_folder {
                    break;
                }
            }
        }
    }

    /// `links` is a folder in `OUT_DIR` that this may fill.
    pub fn tell_cargo(&self, links: &Path) {
        let (present, missing): (Vec<_>, Vec<_>) =
            self.0.iter().map(PathBuf::as_path).partition(|path| path.exists());
        let has_links = link_to_missing(&missing, links).is_ok();
        for path in present.into_iter().chain(has_links.then_some(links)) {
            println!("cargo::rerun-if-changed={}", printable(&path.to_string_lossy()));
        }
    }
}

/// Asked to watch a path that does not exist, Cargo reruns the script on every build. But in a
/// folder that it watches it passes over a dangling link, and follows it once its target appears.
fn link_to_missing(missing: &[&Path], links: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    if links.exists() {
        std::fs::remove_dir_all(links)?;
    }
    std::fs::create_dir_all(links)?;
    for (index, target) in missing.iter().enumerate() {
        symlink(std::path::absolute(target)?, links.join(index.to_string()))?;
    }
    // Otherwise the folder would itself be newer than the start of this run.
    std::fs::File::open(links)?.set_modified(std::time::UNIX_EPOCH)
}
