//! Reads the files that were found, and puts a project together.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::config::Config;
use super::discover::{Discovery, Purpose, SchemaFile};
use super::identity::{self, Candidate};
use super::{Entry, Project, Settings, custom_types, environment, files, migrations, renames};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, closest};
use crate::schema::{SchemaFormat, Table};

pub(super) fn project(
    paths: &[impl AsRef<Path>],
    settings: &Settings,
    purpose: Purpose,
) -> Result<Project, Diagnostics> {
    let needs_records = purpose == Purpose::Generation && !settings.writes_records;
    // With a mistyped folder, fields would be numbered by position without a word.
    if let Some(folder) = &settings.proto_dir
        && (needs_records || purpose == Purpose::Review)
    {
        folder.read_dir().map_err(|error| Diagnostic::io("read", folder, error))?;
    }
    let (mut discovery, found) = Discovery::run(paths, settings, purpose)?;
    let is_large = files::is_large(found.iter().map(|file| file.path.as_path()));
    let tables_by_file = files::map(&found, is_large, SchemaFile::read);
    let tables: Vec<_> = tables_by_file.into_iter().flatten().collect();
    if tables.is_empty() && !matches!(purpose, Purpose::Baseline { .. }) {
        return Err(nothing_found(&discovery, !found.is_empty()).into());
    }

    let lookups = files::map(&tables, is_large, |(file, _)| identity::look_up(file, purpose));
    let mut problems = std::mem::take(&mut discovery.warnings);
    let mut candidates = Vec::new();
    for ((file, table), lookup) in tables.into_iter().zip(lookups) {
        // An old file that is invalid is one change of a review, and stops none of the others.
        let problem = match (&table, purpose) {
            (Err(errors), Purpose::Baseline { .. })
                if errors.severity() == Some(Severity::Error) =>
            {
                errors
                    .iter()
                    .find(|error| error.severity() == Severity::Error)
                    .map(|error| error.message().to_owned())
            }
            _ => None,
        };
        let table = if problem.is_some() {
            Table::new(&file.path, Vec::new(), Default::default())
        } else {
            table
        };
        let table = problems.keep(table);
        problems.extend(table.iter().flat_map(|table| table.warnings().clone()));
        let lookup = problems.keep(lookup).unwrap_or_default();
        candidates.push(Candidate { file, table, lookup, problem });
    }

    let mut entries = Vec::new();
    for candidates in by_root(candidates) {
        let is_whole = discovery.covers(&candidates[0].file.root);
        let config = candidates[0].file.config.clone();
        let identified = identity::assign(candidates, &mut discovery, &mut problems);
        // The old side of a review cannot be mended, and its settings for Rust do not matter.
        let config = config.filter(|_| !matches!(purpose, Purpose::Baseline { .. }));
        if let Some(config) = &config {
            let names: Vec<_> = identified.iter().map(|one| one.identity.name.as_str()).collect();
            if is_whole {
                check_table_names(config, &names, &mut problems);
            }
            if needs_records {
                problems.extend(missing_proto_dir(config, &identified[0].file));
            }
        }
        let (first, file_count) = (entries.len(), identified.len());
        entries.extend(identified.into_iter().filter_map(|identified| {
            Some(Entry::new(
                identified.table?,
                identified.file,
                identified.identity,
                identified.problem,
                settings,
            ))
        }));
        if let Some(config) = &config {
            let has_all_tables = is_whole && entries.len() - first == file_count;
            custom_types::assign(config, &mut entries[first..], has_all_tables, &mut problems);
            problems.extend(environment::clashing_ids(config, &entries[first..]));
            problems
                .extend(entries[first..].iter().filter_map(|entry| missing_key(entry, settings)));
            if has_all_tables && config.root.is_some() {
                problems.extend(renames::dead_ends(config, &entries[first..]));
            }
        }
    }
    entries.sort_by(|one, other| one.source().cmp(other.source()));
    problems.extend(migrations::warnings(&found, &entries));
    let warnings = problems.into_warnings()?;
    let Discovery { inputs, searched, .. } = discovery;
    Ok(Project {
        entries,
        warnings,
        inputs,
        searched,
        #[cfg(feature = "codegen")]
        settings: settings.clone(),
        #[cfg(feature = "codegen")]
        checkout: None,
        is_large,
    })
}

/// Finding nothing must not read as a pass.
fn nothing_found(discovery: &Discovery, has_files: bool) -> Diagnostic {
    let place = discovery.inputs[0].display();
    if has_files {
        return Diagnostic::failure(format!("no tables in `{place}`"))
            .with_help("a table is a CREATE TABLE statement with a list of columns");
    }
    let failure = Diagnostic::failure(format!("no schema files in `{place}`"));
    let quoted = |format: &SchemaFormat| format!("\"{}\"", format.extensions()[0]);
    let skipped: Vec<_> = discovery.skipped_formats.iter().map(quoted).collect();
    if skipped.is_empty() {
        return failure.with_help(
            "they end in .json, .yaml or .sql, and are not hidden, git-ignored or excluded",
        );
    }
    let setting = format!("formats = [{}]", skipped.join(", "));
    failure.with_help(format!(
        "it has files of other formats; `{setting}` in bqschema.toml, or `--formats`, reads them"
    ))
}

/// Keeps the order of the files, both within a root and among the roots.
fn by_root(candidates: Vec<Candidate>) -> Vec<Vec<Candidate>> {
    let mut positions = HashMap::new();
    let mut groups = Vec::new();
    for candidate in candidates {
        let position = *positions.entry(Arc::as_ptr(&candidate.file.root)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(candidate);
    }
    groups
}

/// A setting for a table that does not exist is a slip that would otherwise go unnoticed.
fn check_table_names(config: &Config, names: &[&str], problems: &mut Diagnostics) {
    let known: HashSet<_> = names.iter().copied().collect();
    for key in config.file.tables.keys().filter(|key| !known.contains(key.get_ref().as_str())) {
        let help = match closest(key.get_ref(), names.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "a table's name is its file's path below `schemas`, without the ending".into(),
        };
        let error = Diagnostic::error(format!("there is no table `{key}`"));
        problems.push(error.at(config.source.locate(key.span())).with_help(help));
    }
}

/// Only a table resource can be known to have no key.
fn missing_key(entry: &Entry, settings: &Settings) -> Option<Diagnostic> {
    let properties = entry.table().properties();
    let config = entry.config()?;
    let is_configured =
        config.table(entry.name()).and_then(|table| table.cdc).or(config.file.cdc) == Some(true);
    let lacks_key = is_configured
        && settings.cdc.is_none()
        && properties.is_resource
        && properties.primary_key().is_empty();
    lacks_key.then(|| {
        Diagnostic::error(format!("`{}` has CDC, which needs a primary key", entry.name()))
            .in_file(entry.table().path())
            .with_help("add `tableConstraints.primaryKey`, or set `cdc = false` for this table")
    })
}

fn missing_proto_dir(config: &Config, file: &SchemaFile) -> Option<Diagnostic> {
    let dir =
        config.proto_dir.as_ref().filter(|dir| **dir == file.root.records.dir && !dir.is_dir())?;
    let message = format!(
        "`proto-dir` names `{}`, which is no folder, so fields are numbered by position",
        files::shown(dir).display()
    );
    let help = "mend the path, or run `bqschema gen-proto` to start the records";
    Some(Diagnostic::warning(message).in_file(&config.source.path).with_help(help))
}
