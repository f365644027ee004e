//! Gives each table a `.proto` path and a root message name that no other table has.
//!
//! Whatever a table's record already says stays as it is, so adding a table renames nothing.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::discover::Found;
use super::files;
use super::record::Record;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::layout::{Numbers, names};

/// The file that declares the `column_name` option, under the path that Google gives it.
pub(crate) const ANNOTATIONS_PROTO: &str = "google/cloud/bigquery/storage/v1/annotations.proto";

#[derive(Debug)]
pub(super) struct Identity {
    /// Also the path of its `.proto` file, without the ending.
    pub name: String,
    pub message: String,
    pub numbers: Option<Numbers>,
}

/// What a table finds in the folder of records.
#[derive(Default)]
pub(super) enum Lookup {
    #[default]
    Nothing,
    /// A record that names it as the source, under this name.
    Own(String, Record),
    /// A record of its name whose source is gone, as after moving it.
    Orphan(Record),
    /// At the path it wants, the record of another schema file.
    Occupied(std::path::PathBuf),
}

pub(super) fn look_up(found: &Found) -> Result<Lookup, Diagnostics> {
    let records = &found.home.records;
    let at_wanted_path = records.open(&found.name)?;
    let names_it = at_wanted_path.as_ref().is_some_and(|(source, _)| *source == found.absolute);
    if let Some(name) = (!names_it).then(|| records.index().get(&found.absolute)).flatten()
        && let Some((_, text)) = records.open(name)?
    {
        return Ok(Lookup::Own(name.to_owned(), Record::parse(&text)?));
    }
    Ok(match at_wanted_path {
        None => match records
            .left_behind(&found.name)
            .map(|name| records.open(name))
            .transpose()?
            .flatten()
        {
            Some((_, text)) => Lookup::Orphan(Record::parse(&text)?),
            None => Lookup::Nothing,
        },
        Some((_, text)) if names_it => Lookup::Own(found.name.clone(), Record::parse(&text)?),
        Some((source, _)) if is_another_file(&source, &found.absolute) => Lookup::Occupied(source),
        Some((_, text)) => Lookup::Orphan(Record::parse(&text)?),
    })
}

/// Links, and file systems that ignore letter case, give one file several paths.
fn is_another_file(source: &Path, own: &Path) -> bool {
    dunce::canonicalize(source).is_ok_and(|source| dunce::canonicalize(own).ok() != Some(source))
}

pub(super) fn assign(
    files: &[Found],
    lookups: Vec<Lookup>,
    warnings: &mut Diagnostics,
) -> Vec<Identity> {
    let mut names = vec![String::new(); files.len()];
    let mut by_folder = HashMap::<&Path, Vec<usize>>::new();
    for (index, found) in files.iter().enumerate() {
        by_folder.entry(&found.home.records.dir).or_default().push(index);
    }
    for members in by_folder.into_values() {
        let group: Vec<_> = members.iter().map(|&index| (&files[index], &lookups[index])).collect();
        for (index, name) in members.into_iter().zip(file_names(&group)) {
            names[index] = name;
        }
    }

    let records =
        lookups.into_iter().zip(files).zip(&names).map(|((lookup, found), name)| match lookup {
            Lookup::Own(_, record) => Some(record),
            Lookup::Orphan(record) => (*name == found.name).then_some(record),
            Lookup::Occupied(other) => {
                let (own, other) = (found.path.display(), files::shown(&other));
                let message = format!(
                    "`{own}` is called `{name}`, since `{}` is `{}`",
                    other.display(),
                    found.name
                );
                warnings.push(
                    Diagnostic::warning(message)
                        .with_help("if one is a copy of the other, remove it"),
                );
                None
            }
            Lookup::Nothing => None,
        });
    let records: Vec<_> = records.collect();
    let messages = message_names(&names, &records);
    let parts = names.into_iter().zip(messages).zip(records);
    parts
        .map(|((name, message), record)| Identity {
            name,
            message,
            numbers: record.map(|own| own.numbers),
        })
        .collect()
}

/// Names are compared in lower case, because some file systems do.
fn file_names(group: &[(&Found, &Lookup)]) -> Vec<String> {
    let wanted = group.iter().map(|&(found, lookup)| match lookup {
        Lookup::Own(name, _) => name,
        _ => &found.name,
    });
    let wanted: Vec<_> = wanted.collect();
    let folded: Vec<_> = wanted.iter().map(|name| name.to_lowercase()).collect();
    let mut is_free: HashMap<_, _> = folded.iter().map(|name| (name.as_str(), true)).collect();
    for (name, _) in
        folded.iter().zip(group).filter(|(_, (_, lookup))| matches!(lookup, Lookup::Occupied(_)))
    {
        is_free.insert(name, false);
    }
    for (name, _) in
        folded.iter().zip(group).filter(|(_, (_, lookup))| matches!(lookup, Lookup::Own(..)))
    {
        is_free.insert(name, true);
    }
    is_free.insert(ANNOTATIONS_PROTO.trim_end_matches(".proto"), false);

    let records = &group[0].0.home.records;
    let is_taken =
        |name: &str| is_free.get(name).map_or_else(|| records.path_of(name).exists(), |free| !free);
    let claim = |index: usize, name: &str| {
        let (found, lookup) = group[index];
        (matches!(lookup, Lookup::Own(..)), found.relative.strip_suffix(".json") == Some(name))
    };
    let spellings: Vec<_> = group.iter().map(|(found, _)| found.relative.as_str()).collect();
    let settled = names::settle(folded.clone(), &spellings, claim, str::to_owned, is_taken);
    let restore_case = |(index, name): (usize, &String)| match group[index].1 {
        Lookup::Own(own, _) => own.clone(),
        _ => format!("{}{}", wanted[index], &name[folded[index].len()..]),
    };
    settled.iter().enumerate().map(restore_case).collect()
}

fn message_names(names: &[String], records: &[Option<Record>]) -> Vec<String> {
    let convert = |name: &str| match names::camel(name, "Table") {
        taken if taken == "Self" || taken == "Required" => taken + "Table",
        free => free,
    };
    let recorded = |index: usize| records[index].as_ref().map(|record| record.message.as_str());
    let wanted = names.iter().enumerate().map(|(index, name)| {
        let plain = convert(name);
        let is_variant =
            |own: &&str| own.strip_prefix(&plain).is_some_and(|rest| rest.parse::<u64>().is_ok());
        recorded(index).filter(is_variant).map_or(plain.clone(), str::to_owned)
    });
    let spellings: Vec<_> = names.iter().map(String::as_str).collect();
    let native: HashSet<_> =
        (0..names.len()).filter(|&index| names::snake(&names[index]) == names[index]).collect();
    let claim = |index: usize, name: &str| (recorded(index) == Some(name), native.contains(&index));
    names::settle(wanted.collect(), &spellings, claim, convert, |_| false)
}
