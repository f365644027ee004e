//! The schemas as they were at a git revision.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::files;
use crate::atomic::Temporary;
use crate::diagnostic::Diagnostic;

/// Some paths of a revision, checked out aside. The work tree and the index are not touched.
pub(super) struct Checkout {
    _folder: Temporary,
    /// Where those of the paths are that the revision has.
    pub paths: Vec<PathBuf>,
}

struct Git {
    folder: PathBuf,
    index: Option<PathBuf>,
}

impl Git {
    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let mut command = Command::new("git");
        command
            .args(arguments)
            .current_dir(&self.folder)
            .envs(self.index.iter().map(|path| ("GIT_INDEX_FILE", path)));
        let cannot_run = |error| Diagnostic::io("run", Path::new("git"), error);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input));
        let output = child.wait_with_output().map_err(cannot_run)?;
        if !output.status.success() {
            return Err(Diagnostic::failure(format!(
                "git: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            )));
        }
        written.map(|()| output.stdout).map_err(cannot_run)
    }

    fn line(&self, arguments: &[&str]) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.run(arguments, b"")?)
            .trim_end_matches(['\r', '\n'])
            .to_owned())
    }
}

impl Checkout {
    /// `current` has the schema files that are at `paths` now. What `is_excluded` now is left out.
    pub fn new(
        revision: &str,
        paths: &[PathBuf],
        current: &[PathBuf],
        is_excluded: impl Fn(&Path) -> bool,
    ) -> Result<Self, Diagnostic> {
        let paths =
            paths.iter().map(|path| files::absolute(path)).collect::<Result<Vec<_>, _>>()?;
        let start = paths.iter().flat_map(|path| path.ancestors()).find(|path| path.is_dir());
        let mut git = Git { folder: start.unwrap_or(Path::new(".")).to_owned(), index: None };
        git.folder = files::absolute(Path::new(&git.line(&["rev-parse", "--show-toplevel"])?))?;
        let commit = git
            .line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .map_err(|_| {
                Diagnostic::failure(format!("git knows no commit `{revision}`"))
                    .with_help("in CI, fetch it first: a shallow checkout has only one commit")
            })?;
        let inside = |path: &PathBuf| match path.strip_prefix(&git.folder) {
            Ok(relative) => Ok(relative.to_owned()),
            Err(_) => {
                Err(Diagnostic::failure(format!("`{}` is outside the repository", path.display())))
            }
        };
        let relatives = paths.iter().map(inside).collect::<Result<Vec<_>, _>>()?;

        let unwritable = |error| Diagnostic::io("write in", &std::env::temp_dir(), error);
        let folder = Temporary::folder("bqschema-baseline-").map_err(unwritable)?;
        // With a `.git` of its own, the copy is searched by the same rules as the original.
        std::fs::create_dir(folder.path().join(".git")).map_err(unwritable)?;
        let aside =
            Git { folder: git.folder.clone(), index: Some(folder.path().join(".git/index")) };
        aside.run(&["read-tree", "--no-sparse-checkout", &commit], b"")?;
        let listing = aside.run(&["ls-files", "-z"], b"")?;
        let names: Vec<_> = listing.split_inclusive(|&byte| byte == 0).collect();
        let tracked: Vec<_> = names
            .iter()
            .map(|name| PathBuf::from(&*String::from_utf8_lossy(&name[..name.len() - 1])))
            .collect();
        let link_targets: HashSet<_> =
            current.iter().filter_map(|file| dunce::canonicalize(file).ok()).collect();
        let is_wanted = |path: &Path| {
            let is_below = relatives.iter().any(|own| path.starts_with(own))
                && !is_excluded(&git.folder.join(path));
            is_below
                || path.ends_with("bqschema.toml")
                || path.ends_with(".gitignore")
                || link_targets.contains(&git.folder.join(path))
        };
        let wanted: Vec<_> = names
            .iter()
            .zip(&tracked)
            .filter(|(_, path)| is_wanted(path))
            .map(|(name, _)| *name)
            .collect();
        let prefix = format!("--prefix={}/", folder.path().display());
        aside.run(&["checkout-index", &prefix, "-z", "--stdin"], &wanted.concat())?;

        let (present, absent): (Vec<_>, Vec<_>) =
            relatives.iter().partition(|own| folder.path().join(own).exists());
        let is_in_absent =
            |file: &&PathBuf| absent.iter().any(|own| file.starts_with(git.folder.join(own)));
        refuse_moved(
            &git.folder,
            &tracked,
            &current.iter().filter(is_in_absent).collect::<Vec<_>>(),
        )?;
        Ok(Self {
            paths: present.iter().map(|own| folder.path().join(own)).collect(),
            _folder: folder,
        })
    }
}

/// Schemas that were moved would all count as new, and any change to them would pass.
fn refuse_moved(top: &Path, baseline: &[PathBuf], current: &[&PathBuf]) -> Result<(), Diagnostic> {
    let names: HashSet<_> = current.iter().filter_map(|file| file.file_name()).collect();
    let is_moved = |old: &&PathBuf| {
        old.file_name().is_some_and(|name| names.contains(name)) && !top.join(old).exists()
    };
    match baseline.iter().find(is_moved) {
        Some(old) => Err(Diagnostic::failure(format!(
            "`{}` in the baseline seems to have moved",
            old.display()
        ))
        .with_help(
            "check the baseline out with `git worktree add`, \
             and give both folders: `bqschema diff OLD NEW`",
        )),
        None => Ok(()),
    }
}
