//! Matches the keys of `[rust.types]` to the columns that they name.

use std::collections::HashMap;

use super::Entry;
use super::config::Config;
use crate::diagnostic::{Diagnostic, Diagnostics, closest};
use crate::schema::{Column, Type, fold_case};

/// The user's Rust type for some of a table's columns, by their dotted paths with case folded.
#[derive(Debug, Default)]
pub(crate) struct CustomTypes(HashMap<String, String>);

impl CustomTypes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `parent_path` is empty, or ends in a dot.
    pub fn of(&self, parent_path: &str, column: &Column) -> Option<&str> {
        if self.is_empty() {
            return None;
        }
        self.0.get(&*fold_case(&format!("{parent_path}{}", column.name))).map(String::as_str)
    }
}

/// Gives the `entries`, which are of one root, their types. If they are `all` of that root's
/// tables, a key that names none of them is reported.
pub(super) fn assign(
    config: &Config,
    entries: &mut [Entry],
    all: bool,
    problems: &mut Diagnostics,
) {
    let types = &config.file.rust.types;
    if types.is_empty() {
        return;
    }
    let positions: HashMap<_, _> =
        entries.iter().map(|entry| entry.name().to_owned()).zip(0_usize..).collect();
    for (spanned_key, rust_type) in types {
        let key = spanned_key.get_ref();
        // A table's name may hold dots too, and the longest one that fits is meant.
        let mut splits = key.rmatch_indices('.').map(|(dot, _)| (&key[..dot], &key[dot + 1..]));
        let problem = match splits.find_map(|(table, path)| Some((*positions.get(table)?, path))) {
            Some((position, path)) => {
                let entry = &mut entries[position];
                let folded_path = fold_case(path).into_owned();
                let earlier =
                    entry.custom_types.0.insert(folded_path, rust_type.as_str().to_owned());
                let repeated =
                    earlier.map(|_| Diagnostic::error(format!("`{key}` is given twice")));
                check_column(entry.table().columns(), path).err().or(repeated)
            }
            None if !all => None,
            None => {
                // Without `schemas`, the key may be meant for a root that is not in this run.
                let report =
                    if config.root.is_some() { Diagnostic::error } else { Diagnostic::warning };
                let help = "a key is a table's name, a dot and a column, all in one pair of quotes";
                Some(report(format!("`{key}` names no table")).with_help(help))
            }
        };
        problems
            .extend(problem.map(|problem| problem.at(config.source.locate(spanned_key.span()))));
    }
}

fn check_column(mut columns: &[Column], path: &str) -> Result<(), Diagnostic> {
    let mut is_record = false;
    for name in path.split('.') {
        let writable = columns.iter().filter(|column| column.is_writable());
        let Some(column) = writable.clone().find(|column| column.name.eq_ignore_ascii_case(name))
        else {
            let error = Diagnostic::error(format!("the table's rows have no column `{path}`"));
            return Err(match closest(name, writable.map(|column| column.name.as_str())) {
                Some(meant) => error.with_help(format!("did you mean `{meant}`?")),
                None => error,
            });
        };
        is_record = matches!(column.kind, Type::Record(_));
        columns = column.kind.columns();
    }
    if is_record {
        let error =
            Diagnostic::error(format!("`{path}` is a RECORD, whose type is always generated"));
        return Err(error.with_help("give its fields their types instead"));
    }
    Ok(())
}
