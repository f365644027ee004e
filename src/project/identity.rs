//! Gives each table of one root its name, its root message and its record.
//!
//! Whatever a table's record already says stays as it is, so adding a table renames nothing.

use std::collections::{HashMap, HashSet};

use super::SourceId;
use super::discover::{Discovery, Purpose, SchemaFile};
use super::naming::{self, Contestant};
use super::record::{LeftBehind, Record};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::schema::{Rename, Table, outstanding};

#[derive(Debug)]
pub(super) struct Identity {
    pub name: String,
    /// The path of its `.proto` file in the folder of records, without the ending.
    pub record_name: String,
    pub message: String,
    /// Its own record, or the one that it takes over.
    pub record: Option<Record>,
    /// Whether its root has a table that was not asked for, and could take a record over.
    pub root_needs_left_behind: bool,
}

/// A schema file, before it is compared with the others of its root.
pub(super) struct Candidate {
    pub file: SchemaFile,
    /// None if the file has errors, or was not asked for.
    pub table: Option<Table>,
    pub lookup: Lookup,
    /// On the old side of a review, what is wrong with the file.
    pub problem: Option<String>,
}

pub(super) struct Identified {
    pub file: SchemaFile,
    pub table: Option<Table>,
    pub identity: Identity,
    pub problem: Option<String>,
}

/// What a schema file finds in the folder of records.
#[derive(Default)]
pub(super) enum Lookup {
    #[default]
    Nothing,
    /// A record whose first line names this file.
    Recorded { name: String, record: Record },
    /// At the path that it wants, a record whose schema file is gone.
    Vacant(Record),
    /// At the path that it wants, the record of this other schema file.
    Occupied(SourceId),
}

pub(super) fn look_up(file: &SchemaFile, purpose: Purpose) -> Result<Lookup, Diagnostics> {
    match purpose {
        Purpose::SchemasOnly => Ok(Lookup::Nothing),
        // The change under review may be the one that mends a broken record.
        Purpose::Baseline { .. } => Ok(find_record(file).unwrap_or_default()),
        Purpose::Generation | Purpose::Review => find_record(file),
    }
}

fn find_record(file: &SchemaFile) -> Result<Lookup, Diagnostics> {
    let records = &file.root.records;
    let at_wanted_path = records.open(&file.wanted_name)?;
    if let Some(opened) = at_wanted_path.as_ref().filter(|opened| opened.source == file.source) {
        return Ok(Lookup::Recorded { name: file.wanted_name.clone(), record: opened.parse()? });
    }
    if let Some(name) = records.names_by_source().get(&file.source)
        && let Some(opened) = records.open(name)?
    {
        return Ok(Lookup::Recorded { name: name.clone(), record: opened.parse()? });
    }
    Ok(match at_wanted_path {
        None => Lookup::Nothing,
        Some(opened) if is_another_table(&opened.source, file) => Lookup::Occupied(opened.source),
        Some(opened) => Lookup::Vacant(opened.parse()?),
    })
}

/// Links, and file systems that ignore letter case, give one file several paths.
fn is_another_table(source: &SourceId, file: &SchemaFile) -> bool {
    let real_path = |source: &SourceId| dunce::canonicalize(&source.file).ok();
    let is_same = source.table == file.source.table && real_path(source) == real_path(&file.source);
    !is_same && !file.root.records.probe.is_gone(source)
}

/// The `candidates` are the files of one root that were asked for. There is at least one.
pub(super) fn assign(
    mut candidates: Vec<Candidate>,
    discovery: &mut Discovery,
    problems: &mut Diagnostics,
) -> Vec<Identified> {
    let root = candidates[0].file.root.clone();
    let asked_for = candidates.len();
    if !discovery.covers(&root) {
        let rivals = rivals(&candidates, discovery);
        candidates.extend(rivals);
    }
    let contestants: Vec<_> = candidates.iter().map(contestant).collect();
    let names = naming::assign(&contestants, discovery.purpose != Purpose::SchemasOnly);
    candidates.truncate(asked_for);

    // A baseline may be only partly checked out, and then every other record seems left behind.
    let left_behind = match discovery.purpose {
        Purpose::Generation | Purpose::Review => {
            LeftBehind::find(&root.records, names.iter().map(|names| names.record.as_str()))
        }
        Purpose::SchemasOnly | Purpose::Baseline { .. } => LeftBehind::default(),
    };
    let root_needs_left_behind = !left_behind.is_empty() && !discovery.covers(&root) && {
        let recorded = root.records.names_by_source();
        let others = discovery.other_files(&root, &|_| true);
        others.iter().any(|file| !recorded.contains_key(&file.source))
    };

    let mut handed_over = match discovery.purpose {
        Purpose::Generation | Purpose::Review => {
            problems.keep(records_of_reused_names(&candidates, discovery)).unwrap_or_default()
        }
        Purpose::SchemasOnly | Purpose::Baseline { .. } => HashMap::new(),
    };

    let mut identified = Vec::new();
    for (Candidate { file, table, lookup, problem }, names) in candidates.into_iter().zip(names) {
        let record = match lookup {
            Lookup::Recorded { record, .. } => Some(record),
            Lookup::Vacant(record) => (names.record == file.wanted_name).then_some(record),
            Lookup::Occupied(other) if discovery.purpose == Purpose::Generation => {
                problems.push(displaced(&file, &names.record, &other));
                None
            }
            Lookup::Occupied(_) | Lookup::Nothing => None,
        };
        let declared = file.config.as_ref().map_or(&[][..], |config| &config.renames.tables);
        let renamed =
            record.is_none().then(|| left_behind.of_renamed(&names.table, declared)).flatten();
        let record = match &table {
            _ if handed_over.contains_key(&names.table) => {
                handed_over.remove(&names.table).flatten()
            }
            _ if renamed.is_some() => renamed.and_then(|record| problems.keep(record)),
            Some(table) => left_behind.resolve(table, &names.record, record, problems),
            None => record,
        };
        let identity = Identity {
            name: names.table,
            record_name: names.record,
            message: names.message,
            record,
            root_needs_left_behind,
        };
        identified.push(Identified { file, table, identity, problem });
    }
    identified
}

/// The record of each table that a rename touches, where a renamed table's old name is used again.
///
/// The record under such a name is not left behind, yet it belongs to the table that has moved on.
/// A new table that takes the name has none.
fn records_of_reused_names(
    candidates: &[Candidate],
    discovery: &mut Discovery,
) -> Result<HashMap<String, Option<Record>>, Diagnostics> {
    let SchemaFile { root, config, .. } = &candidates[0].file;
    let mut handed_over = HashMap::new();
    let Some(config) = config.as_ref().filter(|config| !config.renames.tables.is_empty()) else {
        return Ok(handed_over);
    };
    let asked_for: HashSet<_> =
        candidates.iter().map(|candidate| candidate.file.wanted_name.as_str()).collect();
    let others = discovery.other_files(root, &|_| true);
    let others: HashSet<_> = others.iter().map(|file| file.wanted_name.as_str()).collect();
    let has_file = |name: &str| asked_for.contains(name) || others.contains(name);
    let recorded: HashSet<_> = root.records.names().iter().map(String::as_str).collect();
    let has_record = |name: &str| recorded.contains(name);
    let renames = outstanding(&config.renames.tables, str::eq, has_record, has_file);
    let Some(reused) = renames.iter().find(|rename| has_file(&rename.from)) else {
        return Ok(handed_over);
    };

    for Rename { from, to } in &renames {
        let record = root.records.open(from)?.map(|opened| opened.parse()).transpose()?;
        handed_over.insert(to.clone(), record);
        if has_file(from) {
            handed_over.entry(from.clone()).or_insert(None);
        }
    }
    // Writing only some of these records would overwrite one that another table still needs.
    let touched = handed_over.keys().filter(|name| asked_for.contains(name.as_str())).count();
    if discovery.purpose == Purpose::Generation && (1..handed_over.len()).contains(&touched) {
        let Rename { from, to } = reused;
        let message = format!("`{from}` is renamed to `{to}`, and another table takes its name");
        let error = Diagnostic::error(message).in_file(&config.source.path);
        return Err(error.with_help("run `bqschema gen-proto` on all the schemas first").into());
    }
    Ok(handed_over)
}

/// The tables of the root that were not asked for, but could want the same names as those that were.
fn rivals(candidates: &[Candidate], discovery: &mut Discovery) -> Vec<Candidate> {
    let root = &candidates[0].file.root;
    let names = candidates.iter().map(|candidate| candidate.file.wanted_name.as_str());
    let files = discovery.other_files(root, &naming::could_clash_with(&root.folder, names));
    // A file of rows often lies beside its schema, under nearly the same name. It is no rival.
    let if_table = |file: SchemaFile| {
        let is_table = file.source.table.is_some() || Table::read(&file.path).is_ok();
        let lookup = look_up(&file, discovery.purpose).unwrap_or_default();
        is_table.then_some(Candidate { file, table: None, lookup, problem: None })
    };
    files.into_iter().filter_map(if_table).collect()
}

fn contestant(candidate: &Candidate) -> Contestant<'_> {
    let (recorded_name, record) = match &candidate.lookup {
        Lookup::Recorded { name, record } => (Some(name.as_str()), Some(record)),
        Lookup::Vacant(record) => (None, Some(record)),
        Lookup::Occupied(_) | Lookup::Nothing => (None, None),
    };
    Contestant {
        file: &candidate.file,
        recorded_name,
        recorded_message: record.map(|record| record.message.as_str()),
        is_displaced: matches!(candidate.lookup, Lookup::Occupied(_)),
    }
}

fn displaced(file: &SchemaFile, record_name: &str, occupant: &SourceId) -> Diagnostic {
    let message = format!(
        "`{}` is called `{record_name}`, since `{}` is `{}`",
        file.path.display(),
        occupant,
        file.wanted_name
    );
    Diagnostic::warning(message).with_help("if one is a copy of the other, remove it")
}
