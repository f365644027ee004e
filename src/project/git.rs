//! The schemas as they were at a git revision.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::files;
use crate::schema::Diagnostic;

/// Some paths of a revision, checked out aside. The work tree and the index are not touched.
pub(super) struct Checkout {
    _folder: TempDir,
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
        let cannot_run = |error| Diagnostic::io("run", Path::new("git"), &error);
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
    pub fn new(revision: &str, paths: &[PathBuf]) -> Result<Self, Diagnostic> {
        let paths =
            paths.iter().map(|path| files::absolute(path)).collect::<Result<Vec<_>, _>>()?;
        let start = paths.iter().flat_map(|path| path.ancestors()).find(|path| path.is_dir());
        let mut git = Git { folder: start.unwrap_or(Path::new(".")).to_owned(), index: None };
        git.folder = files::absolute(Path::new(&git.line(&["rev-parse", "--show-toplevel"])?))?;
        let commit = git
            .line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .map_err(|_| {
                Diagnostic::failure(format!("git knows no commit `{revision}`"))
                    .help("in CI, fetch it first: a shallow checkout has only one commit")
            })?;
        let inside = |path: &PathBuf| match path.strip_prefix(&git.folder) {
            Ok(relative) => Ok(relative.to_owned()),
            Err(_) => {
                Err(Diagnostic::failure(format!("`{}` is outside the repository", path.display())))
            }
        };
        let relatives = paths.iter().map(inside).collect::<Result<Vec<_>, _>>()?;

        let unwritable = |error| Diagnostic::io("write in", &std::env::temp_dir(), &error);
        let folder =
            tempfile::Builder::new().prefix("bqschema-baseline-").tempdir().map_err(unwritable)?;
        // With a `.git` of its own, the copy is searched by the same rules as the original.
        std::fs::create_dir(folder.path().join(".git")).map_err(unwritable)?;
        let aside =
            Git { folder: git.folder.clone(), index: Some(folder.path().join(".git/index")) };
        aside.run(&["read-tree", "--no-sparse-checkout", &commit], b"")?;
        let is_wanted = |name: &&[u8]| {
            let path = PathBuf::from(&*String::from_utf8_lossy(name));
            path.ends_with("bqschema.toml")
                || path.ends_with(".gitignore")
                || relatives.iter().any(|own| path.starts_with(own))
        };
        let listing = aside.run(&["ls-files", "-z"], b"")?;
        let wanted: Vec<_> = listing
            .split_inclusive(|&byte| byte == 0)
            .filter(|name| is_wanted(&&name[..name.len() - 1]))
            .collect();
        let prefix = format!("--prefix={}/", folder.path().display());
        aside.run(&["checkout-index", &prefix, "-z", "--stdin"], &wanted.concat())?;

        let (present, absent): (Vec<_>, Vec<_>) =
            relatives.iter().partition(|own| folder.path().join(own).exists());
        if !absent.is_empty() {
            refuse_moved(&git, &commit, &absent)?;
        }
        Ok(Self {
            paths: present.iter().map(|own| folder.path().join(own)).collect(),
            _folder: folder,
        })
    }
}

/// Schemas that were moved would all count as new, and any change to them would pass.
fn refuse_moved(git: &Git, commit: &str, absent: &[&PathBuf]) -> Result<(), Diagnostic> {
    let renames = git.line(&[
        "diff",
        "--find-renames",
        "--diff-filter=R",
        "--name-status",
        "-z",
        commit,
        "--",
    ])?;
    let words: Vec<_> = renames.split('\0').collect();
    match words.chunks_exact(3).find(|rename| absent.iter().any(|path| Path::new(rename[2]).starts_with(path))) {
        Some(rename) => Err(Diagnostic::failure(format!("`{}` was `{}` in the baseline", rename[2], rename[1]))
            .help("check the baseline out with `git worktree add`, and give both folders: `bqschema diff OLD NEW`")),
        None => Ok(()),
    }
}
