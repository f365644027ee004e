//! Turns the names of columns into identifiers. Each list returned from here is legal and free of clashes.
//!
//! A name depends on spellings alone, never on order: of several columns that want one name, the
//! one already spelled that way keeps it, and each other adds digits hashed from its own spelling.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::hash::Hasher;

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::java;
use crate::schema::is_classic_name;

/// Names that no generated type can have: a Rust keyword, and the struct that `new` takes.
pub(crate) const RESERVED_TYPES: [&str; 2] = ["Self", "Required"];

/// The name of each field in a `.proto` file: the column's own, wherever protobuf allows it.
pub(crate) fn proto_fields<'a>(columns: &[&'a str]) -> Vec<Cow<'a, str>> {
    if columns.iter().all(|column| is_classic_name(column)) {
        return columns.iter().map(|&column| column.into()).collect();
    }
    // A writer that matches by name ignores letter case, so placeholders avoid other cases too.
    let mixed: HashSet<_> = columns
        .iter()
        .filter(|name| is_classic_name(name) && !is_snake(name))
        .map(|name| name.to_ascii_lowercase())
        .collect();
    let convert = |name: &'_ str| match name {
        classic if is_classic_name(classic) => classic.to_owned(),
        flexible => snake(flexible),
    };
    unique(columns, convert, |name| mixed.contains(name), "column")
        .into_iter()
        .map(Cow::Owned)
        .collect()
}

/// For each field, whether its default `json_name` is also another's.
pub(crate) fn json_clashes(fields: &[impl AsRef<str>]) -> Vec<bool> {
    let json_name = |field: &str| {
        let mut name = Vec::with_capacity(field.len());
        for (index, word) in field.as_bytes().split(|&byte| byte == b'_').enumerate() {
            let start = name.len();
            name.extend_from_slice(word);
            if let Some(initial) = name.get_mut(start).filter(|_| index > 0) {
                initial.make_ascii_uppercase();
            }
        }
        name
    };
    let mut first_with_name = HashMap::with_capacity(fields.len());
    let mut clashes = vec![false; fields.len()];
    for (index, field) in fields.iter().enumerate() {
        let first = *first_with_name.entry(json_name(field.as_ref())).or_insert(index);
        if first != index {
            (clashes[first], clashes[index]) = (true, true);
        }
    }
    clashes
}

/// The name of each record's type, apart from the `siblings` that share its scope.
pub(crate) fn record_types<'a>(
    columns: &[&str],
    siblings: impl Iterator<Item = &'a str>,
    suits_java: bool,
) -> Vec<String> {
    if columns.is_empty() {
        return Vec::new();
    }
    let siblings = siblings.filter(|name| !name.starts_with(|c: char| c.is_ascii_lowercase()));
    let taken: HashSet<_> = siblings.chain(RESERVED_TYPES).collect();
    let is_taken = |name: &str| taken.contains(name) || suits_java && java::is_reserved_type(name);
    unique(columns, |name| camel(name, "Record"), is_taken, "record")
}

/// A `snake_case` identifier for each column. One that is `reserved` gets an underscore after it.
pub(crate) fn snake_identifiers(columns: &[&str], reserved: &[&str]) -> Vec<String> {
    let convert = |name: &str| {
        let is_native = is_snake(name) && name != "_" && !name.trim_matches('_').contains("__");
        let name = if is_native { name.to_owned() } else { snake(name) };
        if reserved.contains(&name.as_str()) { name + "_" } else { name }
    };
    unique(columns, convert, |_| false, "")
}

/// An identifier that `heck`, and so prost, would leave as it is.
pub(crate) fn snake(name: &str) -> String {
    let is_plain =
        is_snake(name) && !name.starts_with('_') && !name.ends_with('_') && !name.contains("__");
    if is_plain {
        return name.to_owned();
    }
    match deunicode::deunicode(name).to_snake_case() {
        empty if empty.is_empty() => "column".to_owned(),
        number if number.starts_with(|c: char| c.is_ascii_digit()) => format!("_{number}"),
        plain => plain,
    }
}

/// A type name that `heck`, and so prost, would leave as it is. `prefix` goes before a digit.
pub(crate) fn camel(name: &str, prefix: &str) -> String {
    let mut name = deunicode::deunicode(name).to_upper_camel_case();
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, prefix);
    }
    // `x_y` becomes `XY`, which a second conversion makes `Xy`.
    loop {
        let again = name.to_upper_camel_case();
        if again == name {
            return name;
        }
        name = again;
    }
}

fn is_snake(name: &str) -> bool {
    is_classic_name(name) && !name.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Four digits that depend on `spelling` alone. A later `attempt` gives others, and more of them.
pub(crate) fn digits(spelling: &str, attempt: u32) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(spelling.as_bytes());
    hasher.write(&attempt.to_le_bytes());
    1000 + hasher.finish() % if attempt == 0 { 9000 } else { 999_999_000 }
}

/// Converts each spelling, adding `suffix` to a name that is taken and digits to one that clashes.
pub(crate) fn unique(
    spellings: &[&str],
    convert: impl Fn(&str) -> String,
    is_taken: impl Fn(&str) -> bool,
    suffix: &str,
) -> Vec<String> {
    let wanted = |spelling: &&str| match convert(spelling) {
        taken if is_taken(&taken) => convert(&format!("{taken}_{suffix}")),
        free => free,
    };
    let names: Vec<_> = spellings.iter().map(wanted).collect();
    let claim = |index: usize, name: &str| (name == spellings[index], is_snake(spellings[index]));
    resolve_clashes(names, spellings, claim, convert, is_taken)
}

/// Leaves each wanted name to the strictly strongest claim on it, and adds digits to the others.
pub(crate) fn resolve_clashes<Claim: Ord>(
    mut names: Vec<String>,
    spellings: &[&str],
    claim: impl Fn(usize, &str) -> Claim,
    convert: impl Fn(&str) -> String,
    is_taken: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut losers = losers(&names, |index| claim(index, &names[index]), &is_taken);
    if losers.is_empty() {
        return names;
    }
    losers.sort_by_key(|&index| spellings[index]);
    let mut used: HashSet<_> = names.iter().cloned().collect();
    for index in losers {
        let mut tries = (0..).map(|attempt| {
            convert(&format!("{}_{}", names[index], digits(spellings[index], attempt)))
        });
        let free = tries.find(|name| !is_taken(name) && used.insert(name.clone()));
        names[index] = free.unwrap_or_default();
    }
    names
}

/// Those who must give up the name they want: all but the one with the strictly strongest claim.
pub(crate) fn losers<Claim: Ord>(
    wanted: &[String],
    claim: impl Fn(usize) -> Claim,
    is_taken: impl Fn(&str) -> bool,
) -> Vec<usize> {
    struct Leader {
        index: usize,
        is_tied: bool,
    }
    let mut leaders = HashMap::<&str, Leader>::with_capacity(wanted.len());
    let mut losers = Vec::new();
    for (index, name) in wanted.iter().enumerate() {
        if is_taken(name) {
            losers.push(index);
            continue;
        }
        let leader = leaders.entry(name).or_insert(Leader { index, is_tied: false });
        if leader.index == index {
            continue;
        }
        match claim(index).cmp(&claim(leader.index)) {
            Ordering::Less => losers.push(index),
            Ordering::Equal => {
                leader.is_tied = true;
                losers.push(index);
            }
            Ordering::Greater => {
                losers.push(leader.index);
                *leader = Leader { index, is_tied: false };
            }
        }
    }
    losers.extend(leaders.into_values().filter(|leader| leader.is_tied).map(|leader| leader.index));
    losers.sort_unstable();
    losers
}

#[cfg(test)]
mod tests {
    use super::*;

    type Namer = fn(&[&str]) -> Vec<String>;

    #[test]
    fn names_are_legal_distinct_and_independent_of_order() {
        let pieces = [
            "a", "B", "_", "1", "-", " ", "é", "色", "%", "self", "Self", "type", "record",
            "column",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut spell = || {
                (0..rng.usize(1..4)).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>()
            };
            let columns: HashMap<_, _> =
                (0..12).map(|_| spell()).map(|name| (name.to_lowercase(), name)).collect();
            let forward: Vec<_> = columns.values().map(String::as_str).collect();
            let backward: Vec<_> = forward.iter().rev().copied().collect();
            let namers: [Namer; 3] = [
                |columns| proto_fields(columns).into_iter().map(Cow::into_owned).collect(),
                |columns| record_types(columns, columns.iter().copied(), true),
                |columns| snake_identifiers(columns, &["self"]),
            ];
            for namer in namers {
                let names = namer(&forward);
                assert!(names.iter().all(|name| is_classic_name(name)), "{names:?}");
                assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len(), "{names:?}");
                assert!(names.iter().eq(namer(&backward).iter().rev()), "{forward:?}");
            }
            for (column, field) in forward.iter().zip(proto_fields(&forward)) {
                assert_eq!(is_classic_name(column), *column == field);
            }
        }
    }

    #[test]
    fn the_native_spelling_keeps_its_name() {
        let fields =
            snake_identifiers(&["userId", "user_id", "_note", "self", "Café", "2nd"], &["self"]);
        assert_eq!(fields, ["user_id_8791", "user_id", "_note", "self_", "cafe", "_2nd"]);
        let types =
            record_types(&["lineItem", "line_item", "Address"], ["Address"].into_iter(), false);
        assert_eq!(types, ["LineItem4096", "LineItem", "AddressRecord"]);
    }
}
