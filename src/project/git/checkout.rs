//! The schemas and records as they were at a git revision.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Git, path_from_bytes};
use crate::atomic::Temporary;
use crate::diagnostic::Diagnostic;
use crate::project::{CONFIG_FILE, files};

/// How `git ls-files --stage` starts the line of a submodule.
const SUBMODULE_MODE: &[u8] = b"160000";

/// Some paths of a revision, checked out aside. The work tree and the index are not touched.
pub(in crate::project) struct Checkout {
    _folder: Temporary,
    pub mirror: Mirror,
    /// Where those of the inputs are that the revision has.
    pub inputs: Vec<PathBuf>,
}

/// Two folders in which the same relative path means the same file, then and now.
#[derive(Clone, Debug)]
pub(in crate::project) struct Mirror {
    pub old: PathBuf,
    pub new: PathBuf,
}

impl Mirror {
    pub fn to_old(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.new).map_or(path.to_owned(), |relative| self.old.join(relative))
    }

    pub fn to_new(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.old).map_or(path.to_owned(), |relative| self.new.join(relative))
    }
}

/// What to check out. All its paths are absolute, and in the work tree.
pub(in crate::project) struct Selection<'a> {
    pub inputs: &'a [PathBuf],
    /// The schema files that are at the inputs now.
    pub current_files: &'a [&'a Path],
    pub is_excluded: &'a dyn Fn(&Path) -> bool,
}

impl Checkout {
    pub fn new(revision: &str, selection: &Selection<'_>) -> Result<Self, Diagnostic> {
        let git = repository_of(selection.inputs)?;
        if let Some(outside) = selection.inputs.iter().find(|input| !input.starts_with(&git.folder))
        {
            let message = format!("`{}` is outside the repository", outside.display());
            return Err(Diagnostic::failure(message));
        }
        let commit = resolve(&git, revision)?;

        let unwritable = |error| Diagnostic::io("write in", &std::env::temp_dir(), error);
        let folder = Temporary::folder("bqschema-baseline-").map_err(unwritable)?;
        let temporary = files::absolute(folder.path())?;
        // One level down, so that nothing beside the copy can be taken for its folder of records.
        let mirror = Mirror { old: temporary.join("tree"), new: git.folder.clone() };
        let link_targets =
            selection.current_files.iter().filter_map(|file| dunce::canonicalize(file).ok());
        let mut copier = Copier {
            selection,
            mirror: &mirror,
            index: temporary.join("index"),
            link_targets: link_targets.collect(),
            tracked: Vec::new(),
        };
        copier.copy(git, &commit)?;

        let (present, absent): (Vec<_>, Vec<_>) =
            selection.inputs.iter().partition(|input| mirror.to_old(input).exists());
        let mut files_in_absent = selection.current_files.to_vec();
        files_in_absent.retain(|file| absent.iter().any(|input| file.starts_with(input)));
        refuse_moved(&copier.tracked, &files_in_absent)?;
        let inputs = present.iter().map(|input| mirror.to_old(input)).collect();
        Ok(Self { _folder: folder, mirror, inputs })
    }
}

/// The commit that a revision names. As for `git diff`, `A...B` and `A...` name a merge base.
fn resolve(git: &Git, revision: &str) -> Result<String, Diagnostic> {
    const FETCH: &str = "in CI, fetch it first: a shallow checkout has only one commit";
    let commit = |name: &str| {
        let name = if name.is_empty() && revision.contains("...") { "HEAD" } else { name };
        git.line(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
            .map_err(|_| {
                Diagnostic::failure(format!("git knows no commit `{name}`")).with_help(FETCH)
            })
    };
    let Some((one, other)) = revision.split_once("...") else { return commit(revision) };
    git.line(&["merge-base", &commit(one)?, &commit(other)?]).map_err(|_| {
        Diagnostic::failure(format!("git knows no merge base for `{revision}`")).with_help(FETCH)
    })
}

/// The repository whose revisions are meant. For a submodule that is named from outside it, that
/// is the one which holds the submodule.
fn repository_of(inputs: &[PathBuf]) -> Result<Git, Diagnostic> {
    let here = files::absolute(Path::new("."))?;
    let start = inputs.iter().flat_map(|path| path.ancestors()).find(|path| path.is_dir());
    let mut git = Git { obeys_environment: true, ..Git::of_folder(start.unwrap_or(&here)) };
    let mut top = git.line(&["rev-parse", "--show-toplevel"])?;
    while !top.is_empty() {
        git.folder = files::absolute(Path::new(&top))?;
        if here.starts_with(&git.folder) {
            break;
        }
        top = git.line(&["rev-parse", "--show-superproject-working-tree"])?;
    }
    Ok(git)
}

struct Copier<'a> {
    selection: &'a Selection<'a>,
    mirror: &'a Mirror,
    index: PathBuf,
    link_targets: HashSet<PathBuf>,
    /// Every file of the revision, by its path in the work tree.
    tracked: Vec<PathBuf>,
}

impl Copier<'_> {
    /// Copies the wanted files of one repository, and then those of its submodules.
    fn copy(&mut self, mut git: Git, commit: &str) -> Result<(), Diagnostic> {
        git.index = Some(self.index.clone());
        git.run(&["read-tree", "--no-sparse-checkout", commit], b"")?;
        let listing = git.run(&["ls-files", "--stage", "-z"], b"")?;

        let mut wanted_names = Vec::new();
        let mut submodules = Vec::new();
        for line in listing.split(|&byte| byte == 0) {
            // Each line is "MODE OBJECT STAGE\tNAME".
            let Some(tab) = line.iter().position(|&byte| byte == b'\t') else { continue };
            let name = &line[tab + 1..];
            let path = git.folder.join(path_from_bytes(name));
            if line.starts_with(SUBMODULE_MODE) {
                let object = line.split(|&byte| byte == b' ').nth(1).unwrap_or_default();
                submodules.push((path, String::from_utf8_lossy(object)));
                continue;
            }
            if self.is_wanted(&path) {
                wanted_names.extend_from_slice(name);
                wanted_names.push(0);
            }
            self.tracked.push(path);
        }
        let prefix = format!("--prefix={}/", self.mirror.to_old(&git.folder).display());
        git.run(&["checkout-index", &prefix, "-z", "--stdin"], &wanted_names)?;

        for (folder, commit) in submodules {
            if self.could_hold_schemas(&folder) {
                self.copy_submodule(&folder, &commit)?;
            }
        }
        Ok(())
    }

    fn copy_submodule(&mut self, folder: &Path, commit: &str) -> Result<(), Diagnostic> {
        let git = Git::of_folder(folder);
        let has_commit =
            folder.join(".git").exists() && git.run(&["cat-file", "-e", commit], b"").is_ok();
        if !has_commit {
            let shown = files::shown(folder);
            let message = format!(
                "the submodule `{}` cannot be reviewed, since its commit {commit} is not here",
                shown.display()
            );
            let help = "fetch it, with `git submodule update --init` and `git fetch` inside it; \
                        or list it under `exclude` in bqschema.toml";
            return Err(Diagnostic::failure(message).with_help(help));
        }
        self.copy(git, commit)
    }

    /// Any `.proto` file could be a record, since the settings of the revision are not known yet.
    fn is_wanted(&self, file: &Path) -> bool {
        let is_input = self.selection.inputs.iter().any(|input| file.starts_with(input));
        is_input && !(self.selection.is_excluded)(file)
            || file.ends_with(CONFIG_FILE)
            || file.extension().is_some_and(|extension| extension == "proto")
            || self.link_targets.contains(file)
    }

    fn could_hold_schemas(&self, submodule: &Path) -> bool {
        let is_searched = |input: &PathBuf| {
            let is_visible = |relative: &Path| {
                !relative.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
            };
            input.starts_with(submodule) || submodule.strip_prefix(input).is_ok_and(is_visible)
        };
        // A pattern such as `vendor/` matches only what is inside the folder.
        let is_excluded = (self.selection.is_excluded)(&submodule.join("table.json"));
        self.selection.inputs.iter().any(is_searched) && !is_excluded
            || self.link_targets.iter().any(|target| target.starts_with(submodule))
    }
}

/// Schemas that were moved to a new input would all count as new, and any change to them would pass.
fn refuse_moved(tracked: &[PathBuf], files_in_new_inputs: &[&Path]) -> Result<(), Diagnostic> {
    let names: HashSet<_> =
        files_in_new_inputs.iter().filter_map(|file| file.file_name()).collect();
    let is_moved =
        |old: &&PathBuf| old.file_name().is_some_and(|name| names.contains(name)) && !old.exists();
    let Some(moved) = tracked.iter().find(is_moved) else { return Ok(()) };
    let message =
        format!("`{}` in the baseline seems to have moved", files::shown(moved).display());
    Err(Diagnostic::failure(message).with_help(
        "check the baseline out with `git worktree add`, and compare its folder with the new one",
    ))
}
