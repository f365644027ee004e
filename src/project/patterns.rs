//! Lists of patterns as in `.gitignore`, which `exclude` in `bqschema.toml` uses too.
//!
//! The `ignore` crate would do this, but a build script would then compile a regex engine for it.

use std::path::{Path, PathBuf};

use super::files;

/// The patterns of one file. They are relative to its folder.
#[derive(Debug)]
pub(super) struct Patterns {
    folder: PathBuf,
    rules: Vec<Rule>,
}

#[derive(Debug)]
struct Rule {
    /// For a whole path below the folder.
    glob: String,
    verdict: Verdict,
    is_only_for_folders: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    LeftOut,
    /// The pattern starts with `!`.
    TakenBack,
}

impl Patterns {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), rules: Vec::new() }
    }

    /// Those of the folder's `.gitignore`. As by git, what cannot be read is passed over.
    pub fn of_gitignore(folder: &Path) -> Self {
        let bytes = files::read_ordinary(&folder.join(".gitignore")).unwrap_or_default();
        let mut patterns = Self::new(folder);
        for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
            let _invalid_pattern = patterns.add(line);
        }
        patterns
    }

    pub fn add(&mut self, line: &str) -> Result<(), fast_glob::Error> {
        let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let (verdict, pattern) = match line.strip_prefix('!') {
            Some(rest) => (Verdict::TakenBack, rest),
            None => (Verdict::LeftOut, line),
        };
        let is_only_for_folders = pattern.ends_with('/');
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        // A pattern with no slash is for a name at any depth.
        let mut glob = match pattern.contains('/') {
            true => pattern.strip_prefix('/').unwrap_or(pattern).to_owned(),
            false => format!("**/{pattern}"),
        };
        // What is inside a folder, and not the folder itself.
        if glob.ends_with("/**") {
            glob.push_str("/*");
        }
        // The matcher would take it for a negation.
        if glob.starts_with('!') {
            glob.insert(0, '\\');
        }
        fast_glob::validate(&glob)?;
        self.rules.push(Rule { glob, verdict, is_only_for_folders });
        Ok(())
    }

    /// What the last pattern that matches says.
    pub fn verdict(&self, path: &Path, is_folder: bool) -> Option<Verdict> {
        if self.rules.is_empty() {
            return None;
        }
        let relative = files::with_slashes(path.strip_prefix(&self.folder).ok()?);
        let applies = |rule: &&Rule| {
            (is_folder || !rule.is_only_for_folders) && fast_glob::glob_match(&rule.glob, &relative)
        };
        self.rules.iter().rev().find(applies).map(|rule| rule.verdict)
    }

    /// Whether a file is left out, by a pattern for itself or for the nearest folder that has one.
    pub fn leave_out(&self, file: &Path) -> bool {
        let mut parts = file.ancestors().take_while(|part| *part != self.folder);
        parts.find_map(|part| self.verdict(part, part != file)) == Some(Verdict::LeftOut)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_to_the_ignore_crate() {
        let pieces =
            ["a", "b", "*", "?", "[ab]", "[!a]", "{a,c}", "*.json", "a.json", "**", "\\!", "é"];
        let names = ["a", "b", "ab", "c", "a.json", "!", "é"];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut left_out = 0;
        for _ in 0..3000 {
            let mut ours = Patterns::new(Path::new("/top"));
            let mut theirs = ignore::gitignore::GitignoreBuilder::new("/top");
            let mut lines = Vec::new();
            for _ in 0..rng.usize(1..4) {
                let parts: Vec<_> =
                    (0..rng.usize(1..4)).map(|_| rng.choice(pieces).unwrap()).collect();
                let start = rng.choice(["", "", "/", "!", "!/", "#"]).unwrap();
                let end = rng.choice(["", "", "/", " "]).unwrap();
                let line = format!("{start}{}{end}", parts.join("/"));
                ours.add(&line).unwrap();
                theirs.add_line(None, &line).unwrap();
                lines.push(line);
            }
            let theirs = theirs.build().unwrap();
            for _ in 0..10 {
                let parts: Vec<_> =
                    (0..rng.usize(1..5)).map(|_| rng.choice(names).unwrap()).collect();
                let file = Path::new("/top").join(parts.join("/"));
                let parts = file.ancestors().take(parts.len());
                let mut verdicts = parts.map(|part| theirs.matched(part, part != file));
                let expected =
                    verdicts.find(|one| !one.is_none()).is_some_and(|one| one.is_ignore());
                assert_eq!(ours.leave_out(&file), expected, "{file:?} under {lines:?}");
                left_out += usize::from(expected);
            }
        }
        assert!(left_out > 3000, "{left_out}");
    }
}
