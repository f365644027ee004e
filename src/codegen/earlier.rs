//! What an earlier run generated for sources that this run was not asked about.
//!
//! A run on one file rewrites `mod.rs`, which must go on declaring the others.

use std::path::{Path, PathBuf};

use crate::diagnostic::Source;
use crate::project::header::Header;
use crate::project::{Coverage, SourceId, SourceProbe, files, walk};

/// A Rust file that the folder's `mod.rs` takes in.
pub(super) struct EarlierFile {
    /// Its path below the folder.
    pub relative: String,
    pub source: SourceId,
    /// The types that have a descriptor.
    pub roots: Vec<String>,
}

/// How `mod.rs` takes a file in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inclusion {
    AsModule,
    #[cfg(feature = "codegen")]
    Pasted,
}

impl EarlierFile {
    /// The folders that lead to it, and then its own name without the ending.
    pub fn path_parts(&self) -> Vec<String> {
        self.relative.trim_end_matches(".rs").split('/').map(str::to_owned).collect()
    }
}

/// The files in `out` whose sources still exist in the run's roots. There are none to keep if the
/// run covers those roots whole.
pub(super) fn files(out: &Path, coverage: &Coverage, inclusion: Inclusion) -> Vec<EarlierFile> {
    if !coverage.is_partial() {
        return Vec::new();
    }
    let Ok(entry_file) = Source::read(&out.join("mod.rs")) else { return Vec::new() };
    let entry_text = entry_file.text.replace("r#", "");
    // The last word of a line in `DESCRIPTORS`, or the only word of an `include!`.
    let mentions: std::collections::HashSet<_> =
        entry_text.lines().filter_map(|line| line.split_whitespace().last()).collect();

    let probe = SourceProbe::default();
    let read = |path: PathBuf| {
        let source =
            Header::read(&path)?.source.filter(|source| coverage.passes_over(source, &probe))?;
        let relative = files::with_slashes(path.strip_prefix(out).ok()?);
        let file =
            EarlierFile { relative, source, roots: roots_in(&Source::read(&path).ok()?.text) };
        let mention = match inclusion {
            #[cfg(feature = "codegen")]
            Inclusion::Pasted => format!("include!(\"{}\");", file.relative),
            Inclusion::AsModule => {
                format!(
                    "self::{}::{}::DESCRIPTOR),",
                    file.path_parts().join("::"),
                    file.roots.first()?
                )
            }
        };
        mentions.contains(mention.as_str()).then_some(file)
    };
    walk::generated_files(out, "rs").unwrap_or_default().into_iter().filter_map(read).collect()
}

/// Both templates put a root's `DESCRIPTOR` first in an `impl` that is not indented.
fn roots_in(text: &str) -> Vec<String> {
    let mut roots = Vec::new();
    let mut open_impl = None;
    for line in text.lines() {
        if let Some(name) = line.strip_prefix("impl ").and_then(|rest| rest.strip_suffix(" {")) {
            open_impl = Some(name);
        } else if line.starts_with("    pub const DESCRIPTOR:") {
            roots.extend(open_impl.take().map(str::to_owned));
        }
    }
    roots
}
