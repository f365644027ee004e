//! Chooses Rust names. Each list returned from here is legal and free of clashes.

use crate::layout::{Message, names};

/// Keywords that can be raw identifiers, sorted.
const RAW_KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];
/// Keywords that cannot be raw identifiers.
const PATH_KEYWORDS: [&str; 3] = ["self", "super", "crate"];
/// File names that mean something to Cargo or to rustc.
const SPECIAL_FILES: [&str; 3] = ["mod", "main", "lib"];

/// The name of each field of a message's struct, ready to be written as Rust.
pub(in crate::codegen) fn fields(message: &Message<'_>) -> Vec<String> {
    let columns: Vec<_> = message.fields.iter().map(|field| field.column.name.as_str()).collect();
    names::snake_identifiers(&columns, &PATH_KEYWORDS).into_iter().map(raw).collect()
}

/// The name of each module in one folder, not yet raw, so that it can name the file too.
///
/// A name that is special, or that `is_taken`, gets `suffix`.
pub(in crate::codegen) fn modules(
    spellings: &[&str],
    is_taken: impl Fn(&str) -> bool,
    suffix: &str,
) -> Vec<String> {
    let is_special = |name: &str| PATH_KEYWORDS.contains(&name) || SPECIAL_FILES.contains(&name);
    names::unique(spellings, names::snake, |name| is_special(name) || is_taken(name), suffix)
}

/// Makes a keyword usable as an identifier.
pub(in crate::codegen) fn raw(name: String) -> String {
    let is_keyword = RAW_KEYWORDS.binary_search(&name.as_str()).is_ok();
    if is_keyword { format!("r#{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_become_identifiers() {
        assert!(RAW_KEYWORDS.is_sorted());
        let names = names::snake_identifiers(&["type", "self", "plain"], &PATH_KEYWORDS);
        assert_eq!(names.into_iter().map(raw).collect::<Vec<_>>(), ["r#type", "self_", "plain"]);
    }
}
