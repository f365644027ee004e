//! Lines for `bqschema.toml` that a report offers to be pasted.

use crate::diagnostic::printable;
use crate::review::Change;

/// A TOML string. Whatever could not be seen, or could start a line of its own, is escaped.
fn string(text: &str) -> String {
    let escape = |character: char| match character.to_string() {
        _ if matches!(character, '"' | '\\') => format!("\\{character}"),
        hidden if character.is_control() || printable(&hidden) != hidden => {
            format!("\\U{:08X}", u32::from(character))
        }
        plain => plain,
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// An approval whose reason is left to be filled in.
pub(super) fn approval(change: &Change<'_>) -> String {
    let column =
        change.column.iter().map(|path| format!("column = {}\n", string(path))).collect::<String>();
    let (detail, rule, table) =
        (printable(&change.detail), string(change.rule.id), string(change.table));
    format!("\n# {detail}\n[[approve]]\nrule = {rule}\ntable = {table}\n{column}reason = \"\"\n")
}

/// The lines that declare the rename of which this removal may be half.
pub(super) fn rename(change: &Change<'_>) -> Vec<String> {
    let is_top_level_removal = change.is_removal() && change.top.old.is_none();
    let Some(new_name) = change.rename.filter(|_| is_top_level_removal) else { return Vec::new() };
    let mut lines = vec!["[[rename]]".to_owned(), format!("table = {}", string(change.table))];
    lines.extend(change.column.iter().map(|column| format!("column = {}", string(column))));
    lines.push(format!("to = {}", string(new_name)));
    lines
}
