//! The names of the tables in one root. No two have the same record or the same root message.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::discover::SchemaFile;
use super::record::{ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO};
use super::{SourceId, files};
use crate::layout::{java, names};
use crate::schema::SchemaFormat;

/// The folders below `root`, and then the name that the SQL gives or else that of the file.
pub(super) fn table_name(root: &Path, source: &SourceId) -> String {
    let Some(table) = &source.table else { return name_by_path(root, &source.file) };
    let relative = source.file.strip_prefix(root).unwrap_or(&source.file);
    files::with_slashes(&relative.with_file_name(table))
}

/// The path below `root` without the file's ending. A `schema.json` takes its folder's name.
fn name_by_path(root: &Path, file: &Path) -> String {
    let relative = file.strip_prefix(root).unwrap_or(file);
    let folders = relative.parent().unwrap_or(Path::new(""));
    let stem = relative.file_stem().unwrap_or_default().to_string_lossy();
    match without_schema_suffix(&stem) {
        "" if folders != Path::new("") => files::with_slashes(folders),
        "" => root.file_name().map_or(stem.clone(), |folder| folder.to_string_lossy()).into_owned(),
        name => files::with_slashes(&folders.join(name)),
    }
}

/// The name of a file whose table is called `name`. A `_schema` ending is no part of a table's
/// name, so a second one protects it.
#[cfg(feature = "cli")]
pub(crate) fn file_name(name: &str, format: SchemaFormat) -> String {
    let needs_protection =
        format != SchemaFormat::Sql && name.to_ascii_lowercase().ends_with("schema");
    format!("{name}{}.{}", if needs_protection { ".schema" } else { "" }, format.extensions()[0])
}

/// Takes off `.schema`, `_schema` or `-schema`. Of `schema` alone, nothing is left.
fn without_schema_suffix(stem: &str) -> &str {
    let split = stem.split_at_checked(stem.len().saturating_sub("schema".len()));
    match split.filter(|(_, suffix)| suffix.eq_ignore_ascii_case("schema")) {
        Some(("", _)) => "",
        Some((start, _)) => start.strip_suffix(['.', '_', '-']).unwrap_or(stem),
        None => stem,
    }
}

/// A filter for a search of `root`. It passes the files that could want the same record or message
/// as one of `tables`, and the folders that lead to them.
pub(super) fn could_clash_with<'a>(
    root: &Path,
    tables: impl Iterator<Item = &'a str>,
) -> impl Fn(&Path) -> bool {
    // Names that clash differ only in letter case, accents and punctuation.
    fn skeleton(name: &str) -> String {
        let ascii = deunicode::deunicode_with_tofu_cow(name, "");
        ascii.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
    }
    let skeletons: BTreeSet<_> = tables.map(skeleton).collect();
    move |path| {
        let as_folder = skeleton(&path.strip_prefix(root).unwrap_or(path).to_string_lossy());
        let next = skeletons.range::<String, _>(&as_folder..).next();
        next.is_some_and(|next| next.starts_with(&as_folder))
            || skeletons.contains(&skeleton(&name_by_path(root, path)))
            || SchemaFormat::of_path(path) == SchemaFormat::Sql
    }
}

/// A schema file that wants a name.
pub(super) struct Contestant<'a> {
    pub file: &'a SchemaFile,
    /// The name of its record, if it has one.
    pub recorded_name: Option<&'a str>,
    pub recorded_message: Option<&'a str>,
    /// Whether another file's record has the name that it wants.
    pub is_displaced: bool,
}

pub(super) struct Names {
    pub table: String,
    pub record: String,
    pub message: String,
}

/// The `contestants` are of one root. There is at least one.
pub(super) fn assign(contestants: &[Contestant<'_>], reads_records: bool) -> Vec<Names> {
    let record_names = record_names(contestants, reads_records);

    // A record of another root can take a file's name, but never a table's.
    let mut rival_counts = HashMap::<_, usize>::new();
    for contestant in contestants {
        *rival_counts.entry(contestant.file.wanted_name.to_lowercase()).or_default() += 1;
    }
    let table_names = contestants.iter().zip(&record_names).map(|(contestant, record_name)| {
        let wanted = &contestant.file.wanted_name;
        let is_contested = rival_counts[&wanted.to_lowercase()] > 1;
        if is_contested { record_name.clone() } else { wanted.clone() }
    });
    let table_names: Vec<_> = table_names.collect();

    let messages = message_names(contestants, &table_names, &record_names);
    let all = table_names.into_iter().zip(record_names).zip(messages);
    all.map(|((table, record), message)| Names { table, record, message }).collect()
}

/// Of the files that want one name, the one with the strongest claim gets it. Earlier fields count more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    is_recorded: bool,
    is_plainly_spelled: bool,
}

/// Names are compared in lower case, because some file systems compare them so.
fn record_names(contestants: &[Contestant<'_>], reads_records: bool) -> Vec<String> {
    let wanted: Vec<_> = contestants
        .iter()
        .map(|contestant| contestant.recorded_name.unwrap_or(&contestant.file.wanted_name))
        .collect();
    let folded: Vec<_> = wanted.iter().map(|name| name.to_lowercase()).collect();
    let folded_where = |test: fn(&Contestant<'_>) -> bool| -> HashSet<&str> {
        let matching = contestants.iter().zip(&folded).filter(|(contestant, _)| test(contestant));
        matching.map(|(_, name)| name.as_str()).collect()
    };
    let all_wanted = folded_where(|_| true);
    let recorded = folded_where(|contestant| contestant.recorded_name.is_some());
    let occupied = folded_where(|contestant| contestant.is_displaced);

    let records = &contestants[0].file.root.records;
    let is_taken = |name: &str| {
        let is_annotations = [ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO]
            .iter()
            .any(|path| path.strip_suffix(".proto") == Some(name));
        if is_annotations {
            true
        } else if all_wanted.contains(name) {
            occupied.contains(name) && !recorded.contains(name)
        } else {
            reads_records && records.path_of(name).exists()
        }
    };
    let paths: Vec<_> = contestants.iter().map(|contestant| contestant.file.relative()).collect();
    let claim = |index: usize, name: &str| Claim {
        is_recorded: contestants[index].recorded_name.is_some(),
        is_plainly_spelled: paths[index].strip_suffix(".json") == Some(name),
    };
    let spellings: Vec<_> = paths.iter().map(String::as_str).collect();
    let distinct =
        names::resolve_clashes(folded.clone(), &spellings, claim, str::to_owned, is_taken);

    let in_original_case = |index: usize| match contestants[index].recorded_name {
        Some(recorded) => recorded.to_owned(),
        None => {
            let added_digits = &distinct[index][folded[index].len()..];
            format!("{}{added_digits}", wanted[index])
        }
    };
    (0..contestants.len()).map(in_original_case).collect()
}

fn message_names(
    contestants: &[Contestant<'_>],
    table_names: &[String],
    record_names: &[String],
) -> Vec<String> {
    let config = contestants[0].file.config.as_deref();
    let configured = |index: usize| config?.table(&table_names[index])?.message.as_ref();
    let all_configured: HashSet<_> = config.iter().flat_map(|config| config.messages()).collect();
    let suits_java = config.is_some_and(|config| config.file.proto.suits_java());
    let to_message = |name: &str| match names::camel(name, "Table") {
        reserved if names::RESERVED_TYPES.contains(&reserved.as_str()) => reserved + "Table",
        reserved if suits_java && java::is_reserved_type(&reserved) => reserved + "Table",
        free => free,
    };

    let automatic: Vec<_> =
        (0..contestants.len()).filter(|&index| configured(index).is_none()).collect();
    let wanted = automatic.iter().map(|&index| {
        let plain = to_message(&record_names[index]);
        // Digits that a clash once added stay, even after the other table has gone.
        let has_digits = |recorded: &&str| {
            recorded.strip_prefix(&plain).is_some_and(|rest| rest.parse::<u64>().is_ok())
        };
        let recorded = contestants[index].recorded_message.filter(has_digits);
        recorded.map_or_else(|| plain.clone(), str::to_owned)
    });
    let spellings: Vec<_> = automatic.iter().map(|&index| record_names[index].as_str()).collect();
    let claim = |position: usize, name: &str| Claim {
        is_recorded: contestants[automatic[position]].recorded_message == Some(name),
        is_plainly_spelled: names::snake(spellings[position]) == spellings[position],
    };
    let is_taken = |name: &str| all_configured.contains(name);
    let mut distinct =
        names::resolve_clashes(wanted.collect(), &spellings, claim, to_message, is_taken)
            .into_iter();

    let message = |index: usize| match configured(index) {
        Some(name) => name.get_ref().clone(),
        None => distinct.next().unwrap_or_default(),
    };
    (0..contestants.len()).map(message).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_named_after_its_file() {
        for (file, name) in [
            ("users.json", "users"),
            ("users.schema.json", "users"),
            ("a/users_schema.JSON", "a/users"),
            ("users-Schema.bq", "users"),
            ("users.schema", "users"),
            ("core.10.bq", "core.10"),
            ("myschema.json", "myschema"),
            ("a/users/schema.json", "a/users"),
            ("a/_schema.json", "a"),
            ("schema.json", "root"),
            ("注文データ一覧a.json", "注文データ一覧a"),
        ] {
            assert_eq!(name_by_path(Path::new("/root"), &Path::new("/root").join(file)), name);
        }
    }
}
