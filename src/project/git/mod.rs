//! Asks the `git` program about a repository.

#[cfg(feature = "codegen")]
mod checkout;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[cfg(feature = "codegen")]
pub(super) use checkout::{Checkout, Mirror, Selection};

use crate::diagnostic::Diagnostic;

/// In a hook these point at the outer repository, whichever folder git is run in.
const REPOSITORY_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];

/// The files that git tracks at and below `folder`, relative to it.
pub(super) fn tracked_files(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let listing = Git::of_folder(folder).run(&["ls-files", "-z", "--recurse-submodules"], b"")?;
    Ok(listing.split(|&byte| byte == 0).map(path_from_bytes).collect())
}

fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    PathBuf::from(&*String::from_utf8_lossy(bytes))
}

#[derive(Clone)]
struct Git {
    folder: PathBuf,
    /// Whether the environment may say where the repository is.
    obeys_environment: bool,
    /// An index to use in place of the repository's.
    index: Option<PathBuf>,
}

impl Git {
    fn of_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), obeys_environment: false, index: None }
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.folder);
        for variable in REPOSITORY_VARIABLES.iter().filter(|_| !self.obeys_environment) {
            command.env_remove(variable);
        }
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let cannot_run = |error| Diagnostic::io("run", Path::new("git"), error);
        let mut child = command.spawn().map_err(cannot_run)?;
        let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input));
        let output = child.wait_with_output().map_err(cannot_run)?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Diagnostic::failure(format!("git: {}", complaint.trim())));
        }
        written.map(|()| output.stdout).map_err(cannot_run)
    }

    /// Runs a command that prints one line.
    #[cfg(feature = "codegen")]
    fn line(&self, arguments: &[&str]) -> Result<String, Diagnostic> {
        let output = self.run(arguments, b"")?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches(['\r', '\n']).to_owned())
    }
}
