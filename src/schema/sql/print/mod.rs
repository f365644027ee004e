//! Prints names, strings, columns and tables as GoogleSQL. Users' text stays text.

mod column;
mod table;

pub(crate) use column::{as_array_if_repeated, collate, definition};
#[cfg(feature = "cli")]
pub(crate) use table::table_definition;
pub(crate) use table::{create_table, option_value};

use super::names::is_reserved;
use crate::diagnostic::printable;
use crate::schema::{Column, is_classic_name};

/// Words that are not reserved everywhere, but would be misread at the start of a column.
const MISREAD_WORDS: [&str; 9] = [
    "CHECK",
    "CONSTRAINT",
    "FOREIGN",
    "GRAPH_TABLE",
    "MATCH_RECOGNIZE",
    "OPTIONS",
    "PRIMARY",
    "QUALIFY",
    "UNIQUE",
];

/// When the name of a column that is defined stands between backticks.
#[derive(Clone, Copy)]
pub(crate) enum Quoting {
    /// For a statement that is run, where a word that BigQuery has since reserved must not matter.
    Always,
    /// For a file that people edit.
    #[cfg(feature = "schema")]
    WhereNeeded,
}

/// Something that SQL cannot hold, and that was left out.
#[derive(Debug)]
#[cfg_attr(not(feature = "schema"), expect(dead_code, reason = "only a conversion names them"))]
pub(crate) struct Loss<'a> {
    pub what: String,
    /// None if it is the table's.
    pub column: Option<&'a Column>,
    /// Whether BigQuery would make the same table without it, as with a key that it does not know.
    pub is_harmless: bool,
}

impl Loss<'_> {
    pub fn of_table(what: String) -> Self {
        Self { what, column: None, is_harmless: false }
    }
}

fn quoted(text: &str, quote: char) -> String {
    let mut literal = String::from(quote);
    for character in text.chars() {
        match character {
            '\n' => literal += r"\n",
            '\t' => literal += r"\t",
            _ if character == quote || character == '\\' => literal.extend(['\\', character]),
            _ if printable(character.encode_utf8(&mut [0; 4])).starts_with('\\') => {
                literal += &format!("\\U{:08x}", u32::from(character));
            }
            _ => literal.push(character),
        }
    }
    literal.push(quote);
    literal
}

/// A name between backticks.
pub(crate) fn quoted_name(text: &str) -> String {
    quoted(text, '`')
}

/// A name, between backticks only if it needs them.
pub(crate) fn name(text: &str) -> String {
    let is_misread = MISREAD_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_classic_name(text) && !is_reserved(text) && !is_misread {
        text.to_owned()
    } else {
        quoted_name(text)
    }
}

pub(crate) fn names<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    texts.into_iter().map(|text| name(text)).collect::<Vec<_>>().join(", ")
}

pub(crate) fn string(text: &str) -> String {
    quoted(text, '"')
}

/// An object of strings as `[("KEY", "VALUE"), ...]`.
fn pairs(object: &serde_json::Value) -> Option<String> {
    let pair = |(key, value): (&String, &serde_json::Value)| {
        Some(format!("({}, {})", string(key), string(value.as_str()?)))
    };
    let pairs: Vec<_> = object.as_object()?.iter().filter_map(pair).collect();
    Some(format!("[{}]", pairs.join(", ")))
}
