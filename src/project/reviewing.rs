//! Projects as the two sides of a review: which old table is which new one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::config::Config;
use super::discover::Purpose;
use super::git::{Checkout, Mirror, Selection};
use super::{Entry, Project, Settings, files, load};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::review::{Approval, Encoding, Review, Subject};

impl Project {
    /// The new side of a review.
    ///
    /// # Errors
    /// As [`Project::load`].
    pub fn load_for_review(
        paths: &[impl AsRef<Path>],
        settings: &Settings,
    ) -> Result<Self, Diagnostics> {
        load::project(paths, settings, Purpose::Review)
    }

    /// The old side of a review, which may hold no tables.
    ///
    /// # Errors
    /// Any error in it is a `Failure`: a review that has no baseline cannot be made.
    pub fn load_baseline(paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        baseline(paths, &Settings::default(), false)
    }

    /// The same for a review of this project, with its settings and its formats.
    ///
    /// # Errors
    /// As [`Project::load_baseline`].
    pub fn baseline_from(&self, paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        // A copy of the old schemas usually lacks the bqschema.toml that names their formats.
        let configured =
            self.configs().into_values().find_map(|governed| governed.config.file.formats.clone());
        baseline(
            paths,
            &Settings { formats_without_config: configured, ..self.settings.clone() },
            false,
        )
    }

    /// The files and folders that this project was loaded from, as they were at a git revision.
    ///
    /// # Errors
    /// Git does not know the revision, or the schemas there cannot be read.
    pub fn at_revision(&self, revision: &str) -> Result<Self, Diagnostics> {
        let inputs = self.inputs.iter().map(|path| files::absolute(path));
        let inputs: Vec<_> = inputs.collect::<Result<_, _>>()?;
        let current_files: Vec<_> =
            self.entries.iter().map(|entry| entry.source().file.as_path()).collect();
        let configs = self.configs();
        let is_excluded = |file: &Path| {
            let nearest = file.ancestors().find_map(|folder| configs.get(folder));
            nearest.is_some_and(|governed| governed.config.excludes(file))
        };
        let selection =
            Selection { inputs: &inputs, current_files: &current_files, is_excluded: &is_excluded };
        let checkout = Checkout::new(revision, &selection)?;

        let proto_dir = self.settings.proto_dir.as_deref().map(files::absolute).transpose()?;
        let proto_dir = proto_dir.map(|dir| checkout.mirror.to_old(&dir));
        // The copy is gone by the time that anyone reads of it, so its paths are given as the repository's.
        let mut old =
            baseline(&checkout.inputs, &Settings { proto_dir, ..self.settings.clone() }, true)
                .map_err(|problems| {
                    problems
                        .into_iter()
                        .map(|problem| problem.below(&checkout.mirror.old))
                        .collect::<Diagnostics>()
                })?;
        for entry in &mut old.entries {
            entry.set_shown_path(files::shown(&checkout.mirror.to_new(&entry.source().file)));
        }
        Ok(Self { checkout: Some(checkout.mirror.clone()), ..old })
    }

    /// The tables, for [`Review::new`].
    pub fn subjects(&self) -> Vec<Subject<'_>> {
        self.entries.iter().map(Entry::subject).collect()
    }

    /// What has changed since `old`. Two single files are one table, whatever their names.
    pub fn review_since<'a>(&'a self, old: &'a Self) -> Review<'a> {
        let mut old_subjects = old.subjects();
        let successors = Successors::new(self, old);
        for (subject, entry) in old_subjects.iter_mut().zip(&old.entries) {
            subject.root = successors.root_of(entry);
        }
        if let ([old_entry], [entry]) = (&old.entries[..], &self.entries[..])
            && self.is_one_file()
            && old.is_one_file()
        {
            old_subjects[0].name = entry.name();
            let states_id = |entry: &Entry| entry.declares_id || entry.source().table.is_some();
            if !(states_id(old_entry) && states_id(entry)) {
                old_subjects[0].id = entry.id();
            }
        }

        // A copy of the old schemas usually lacks the bqschema.toml that holds their settings.
        let subjects = self.subjects();
        let ids: HashMap<_, _> =
            subjects.iter().map(|new| ((new.root, new.name), new.id)).collect();
        for (subject, entry) in old_subjects.iter_mut().zip(&old.entries) {
            if entry.config().is_none() && !entry.declares_id {
                subject.id = ids.get(&(subject.root, subject.name)).unwrap_or(&subject.id);
            }
        }
        if old.checkout.is_none() {
            self.forget_unknown_encodings(old, &mut old_subjects);
        }
        Review::new(&old_subjects, &subjects)
    }

    /// Two folders are not sure to be whole copies of a project. Their numbers are compared only
    /// if each has records of its own, and their wires only then or if each has a `bqschema.toml`.
    fn forget_unknown_encodings(&self, old: &Self, old_subjects: &mut [Subject<'_>]) {
        let recorded = self.entries.iter().filter(|entry| entry.identity.record.is_some());
        let record_dirs: HashSet<_> = recorded.map(|entry| &entry.root().records.dir).collect();
        let has_config = self.entries.iter().any(|entry| entry.config().is_some());
        for (subject, entry) in old_subjects.iter_mut().zip(&old.entries) {
            let both_have_records = entry.identity.record.is_some()
                && !record_dirs.is_empty()
                && !record_dirs.contains(&entry.root().records.dir);
            if !both_have_records {
                let both_have_settings = has_config && entry.config().is_some();
                let settings_only = Encoding { format: entry.format(), numbers: None };
                subject.encoding = both_have_settings.then_some(settings_only);
            }
        }
    }

    /// Applies the `[rules]` and the approvals of each `bqschema.toml` to its own tables.
    ///
    /// Gives the approvals that match no change, each with its place.
    pub fn approve(&self, review: &mut Review<'_>) -> Vec<(&Approval, Location)> {
        let all_roots: HashSet<_> = self.entries.iter().map(Entry::root_folder).collect();
        let mut idle = Vec::new();
        for Governed { config, roots } in self.configs().into_values() {
            // A table whose whole root has gone has no bqschema.toml of its own any more.
            let is_in_scope = |root: &Path| roots.contains(root) || !all_roots.contains(root);
            let blocking_rules: Vec<_> =
                config.file.rules.keys().map(|rule| rule.get_ref().as_str()).collect();
            review.block_in(is_in_scope, &blocking_rules);
            let approvals = &config.file.approve;
            let unmatched =
                review.approve_in(is_in_scope, approvals.iter().map(toml::Spanned::get_ref));
            let unmatched = unmatched.into_iter().map(|index| &approvals[index]);
            idle.extend(
                unmatched.map(|spanned| (spanned.get_ref(), config.source.locate(spanned.span()))),
            );
        }
        idle
    }

    /// A warning for each of the `idle` approvals that may be mistyped.
    ///
    /// One that the old revision had already is no news: it stays until every environment has its change.
    pub fn idle_approval_warnings(
        &self,
        idle: Vec<(&Approval, Location)>,
        old: &Self,
    ) -> Diagnostics {
        let old_configs = old.configs().into_values().filter(|_| old.checkout.is_some());
        let known: Vec<_> =
            old_configs.flat_map(|governed| &governed.config.file.approve).collect();
        let is_news = |approval: &Approval| {
            let is_of_other_file = self.is_one_file() && self.entry(&approval.table).is_none();
            !is_of_other_file && !known.iter().any(|old| old.get_ref() == approval)
        };
        let warning = |(Approval { rule, table, .. }, place): (&Approval, Location)| {
            Diagnostic::warning(format!("the approval of `{rule}` in `{table}` matches no change"))
                .at(place)
                .with_help("check its rule, table and column")
        };
        idle.into_iter().filter(|(approval, _)| is_news(approval)).map(warning).collect()
    }

    /// The warnings that `old` did not have, such as a mistyped key that explains why nothing changed.
    pub fn warnings_since(&self, old: &Self) -> Diagnostics {
        fn gist(warning: &Diagnostic) -> (&str, Option<&str>) {
            (warning.message(), warning.column())
        }
        let known: HashSet<_> = old.warnings.iter().map(gist).collect();
        self.warnings.iter().filter(|warning| !known.contains(&gist(warning))).cloned().collect()
    }

    fn is_one_file(&self) -> bool {
        self.inputs.len() == 1 && self.searched.is_empty()
    }

    /// Each `bqschema.toml` that applies to some table, by its folder.
    pub(super) fn configs(&self) -> BTreeMap<&Path, Governed<'_>> {
        let mut configs = BTreeMap::new();
        for entry in &self.entries {
            let Some(config) = entry.config() else { continue };
            let governed = configs.entry(config.folder.as_path());
            let governed = governed.or_insert_with(|| Governed { config, roots: BTreeSet::new() });
            governed.roots.insert(entry.root_folder());
        }
        configs
    }
}

/// A `bqschema.toml`, and the roots in which it applies.
pub(super) struct Governed<'a> {
    pub config: &'a Config,
    roots: BTreeSet<&'a Path>,
}

fn baseline(
    paths: &[PathBuf],
    settings: &Settings,
    is_checkout: bool,
) -> Result<Project, Diagnostics> {
    load::project(paths, settings, Purpose::Baseline { is_checkout }).map_err(|mut problems| {
        problems
            .push(Diagnostic::failure("the old schemas cannot be read, so nothing was compared"));
        problems
    })
}

/// Says in which root of the new side an old table is to be looked for.
struct Successors<'a> {
    mirror: Option<Mirror>,
    roots: HashSet<&'a Path>,
    /// The root that each `bqschema.toml` declares, by the folder of that file.
    declared_roots: HashMap<&'a Path, &'a Path>,
    /// Set if each side has just one root.
    only_root: Option<&'a Path>,
}

impl<'a> Successors<'a> {
    fn new(new: &'a Project, old: &Project) -> Self {
        let given_folders = old.searched.first().zip(new.searched.first());
        let given_folders =
            given_folders.map(|(old, new)| Mirror { old: old.clone(), new: new.clone() });
        let roots: HashSet<_> = new.entries.iter().map(Entry::root_folder).collect();
        let old_roots: HashSet<_> = old.entries.iter().map(Entry::root_folder).collect();
        let only_root = roots.iter().next().filter(|_| roots.len() == 1 && old_roots.len() == 1);
        let declared_root = |entry: &'a Entry| {
            let config = entry.config()?;
            Some((config.folder.as_path(), config.root.as_deref()?))
        };
        Self {
            mirror: old.checkout.clone().or(given_folders),
            only_root: only_root.copied(),
            declared_roots: new.entries.iter().filter_map(declared_root).collect(),
            roots,
        }
    }

    /// That which its `bqschema.toml` declares now, or else the one that its file would be in.
    fn root_of(&self, old: &'a Entry) -> &'a Path {
        let now = |path: &Path| {
            self.mirror.as_ref().map_or(path.to_owned(), |mirror| mirror.to_new(path))
        };
        let declaring = old.config().filter(|config| config.root.is_some());
        let declared = declaring.and_then(|config| self.declared_roots.get(&*now(&config.folder)));
        let file = now(&old.source().file);
        let holding = file.ancestors().find_map(|folder| self.roots.get(folder));
        self.only_root.or(declared.or(holding).copied()).unwrap_or(old.root_folder())
    }
}

impl Entry {
    fn root_folder(&self) -> &Path {
        &self.root().folder
    }

    pub(super) fn subject(&self) -> Subject<'_> {
        let numbers = self.identity.record.as_ref().map(|record| &record.numbers);
        let renames = self.config().map(|config| &config.renames);
        Subject {
            dataset: None,
            table_renames: renames.map_or(&[], |renames| &renames.tables),
            column_renames: renames.map_or(&[], |renames| renames.of_columns(self.name())),
            problem: self.problem.as_deref(),
            name: self.name(),
            id: self.id(),
            table: self.table(),
            root: self.root_folder(),
            encoding: Some(Encoding { format: self.format(), numbers }),
        }
    }
}
