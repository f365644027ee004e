//! Projects as the two sides of a review.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::Config;
use super::discover::{Discovery, Purpose};
use super::git::Checkout;
use super::{Entry, Project, Settings};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::review::{Review, Subject};

impl Project {
    /// Like [`Project::load`], but reads no `.proto` file: for work that needs no field numbers.
    ///
    /// # Errors
    /// Every problem in the schemas and in `bqschema.toml`.
    pub fn load_schemas(paths: &[impl AsRef<Path>]) -> Result<Self, Diagnostics> {
        let discovery = Discovery::run(paths, Purpose::Schemas)?;
        discovery.require_some(paths)?;
        Self::read(discovery, &Settings::default())
    }

    /// The old side of a review, which may hold no tables.
    ///
    /// # Errors
    /// Any error in it is a `Failure`: a review that has no baseline cannot be made.
    pub fn load_baseline(paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        let discovery = if paths.is_empty() {
            Ok(Discovery::default())
        } else {
            Discovery::run(paths, Purpose::Baseline)
        };
        discovery.and_then(|found| Self::read(found, &Settings::default())).map_err(
            |mut problems| {
                problems.push(Diagnostic::failure(
                    "the old schemas cannot be read, so nothing was compared",
                ));
                problems
            },
        )
    }

    /// The files and folders that this project was loaded from, as they were at a git revision.
    ///
    /// # Errors
    /// Git does not know the revision, or the schemas there cannot be read.
    pub fn at_revision(&self, revision: &str) -> Result<Self, Diagnostics> {
        let (current, configs): (Vec<_>, _) =
            (self.entries.iter().map(|entry| entry.source().to_owned()).collect(), self.configs());
        let is_excluded = |file: &Path| {
            configs.iter().any(|config| file.starts_with(&config.folder) && config.excludes(file))
        };
        Self::load_baseline(&Checkout::new(revision, &self.inputs, &current, is_excluded)?.paths)
    }

    /// The tables, for [`Review::new`].
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        self.entries.iter().map(Entry::subject).collect()
    }

    /// What has changed since `old`. Two single files are one table, whatever their names.
    pub fn review_since<'a>(&'a self, old: &'a Self) -> Review<'a> {
        let mut before = old.subjects();
        if let ([was], [is], true) =
            (&old.entries[..], &self.entries[..], self.is_one_file && old.is_one_file)
        {
            before[0].name = is.name();
            before[0].id = if was.declares_id && is.declares_id { was.id() } else { is.id() };
        }
        // A copy of the old schemas usually lacks the `bqschema.toml` that gives them their ids.
        let ids: HashMap<_, _> =
            self.entries.iter().map(|entry| (entry.name(), entry.id())).collect();
        for (subject, _) in before
            .iter_mut()
            .zip(&old.entries)
            .filter(|(_, was)| !was.declares_id && was.home().config.is_none())
        {
            subject.id = ids.get(subject.name).unwrap_or(&subject.id);
        }
        Review::new(&before, &self.subjects())
    }

    /// Applies the approvals of `bqschema.toml`, and warns of each that matches no change.
    pub fn approve(&self, review: &mut Review<'_>) -> Diagnostics {
        let mut warnings = Diagnostics::default();
        for config in self.configs() {
            let approvals = &config.file.approve;
            let unmatched = review
                .approve(approvals.iter().map(toml::Spanned::get_ref))
                .into_iter()
                .map(|index| &approvals[index]);
            for approval in unmatched
                .filter(|own| !self.is_one_file || self.entry(&own.get_ref().table).is_some())
            {
                let message = format!(
                    "the approval of `{}` in `{}` matches no change",
                    approval.get_ref().rule,
                    approval.get_ref().table
                );
                let warning =
                    Diagnostic::warning(message).at(config.source.locate(approval.span()));
                warnings.push(warning.with_help(
                    "remove it if its change has been deployed; otherwise check its column",
                ));
            }
        }
        warnings
    }

    fn configs(&self) -> Vec<&Arc<Config>> {
        let mut configs: Vec<_> =
            self.entries.iter().filter_map(|entry| entry.home().config.as_ref()).collect();
        configs.sort_by_key(|config| &config.folder);
        configs.dedup_by(|one, other| Arc::ptr_eq(one, other));
        configs
    }

    /// The warnings that `old` did not have, such as a mistyped key that explains why nothing changed.
    pub fn warnings_since(&self, old: &Self) -> Diagnostics {
        let known: HashSet<_> =
            old.warnings.iter().map(|own| (own.message(), own.column())).collect();
        let mut fresh = Diagnostics::default();
        fresh.extend(
            self.warnings
                .iter()
                .filter(|own| !known.contains(&(own.message(), own.column())))
                .cloned(),
        );
        fresh
    }
}

impl Entry {
    fn subject(&self) -> Subject<'_> {
        Subject { name: self.name(), id: self.id(), table: &self.table }
    }
}
