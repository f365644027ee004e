//! BigQuery's rules for the names of columns and tables.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::diagnostic::Diagnostic;

pub(crate) const MAX_TABLE_ID_BYTES: usize = 1024;
const MAX_CHARACTERS: usize = 300;
const FORBIDDEN_PREFIXES: [&str; 9] = [
    "_TABLE_",
    "_FILE_",
    "_PARTITION",
    "_ROW_TIMESTAMP",
    "__ROOT__",
    "_COLIDENTIFIER",
    "_CHANGE_SEQUENCE_NUMBER",
    "_CHANGE_TYPE",
    "_CHANGE_TIMESTAMP",
];

pub(crate) fn is_allowed_in_column_name(c: char) -> bool {
    use GeneralCategory::{ConnectorPunctuation, DashPunctuation};
    use GeneralCategoryGroup::{Letter, Mark, Number};
    c.is_ascii_alphanumeric()
        || "_&%=+:'<>#|".contains(c)
        || c.is_whitespace()
        || matches!(c.general_category_group(), Letter | Mark | Number)
        || matches!(c.general_category(), ConnectorPunctuation | DashPunctuation)
}

pub(crate) fn is_allowed_in_table_id(c: char) -> bool {
    use GeneralCategory::{ConnectorPunctuation, DashPunctuation, SpaceSeparator};
    use GeneralCategoryGroup::{Letter, Mark, Number};
    matches!(c.general_category_group(), Letter | Mark | Number)
        || matches!(c.general_category(), ConnectorPunctuation | DashPunctuation | SpaceSeparator)
}

pub(crate) fn problem(name: &str, is_nested: bool) -> Option<Diagnostic> {
    if name.trim().is_empty() {
        return Some(Diagnostic::error("the column's name is empty").with_help("give it a name"));
    }
    if name.len() > MAX_CHARACTERS && name.chars().count() > MAX_CHARACTERS {
        let message = format!("the name is longer than {MAX_CHARACTERS} characters");
        return Some(Diagnostic::error(message).with_help("shorten it"));
    }
    if let Some(character) = name.chars().find(|&c| !is_allowed_in_column_name(c)) {
        let help = match character {
            '.' => "use `_`, or nest the column in a RECORD",
            _ => "a name may hold letters, digits, marks, spaces, dashes and _ & % = + : ' < > # |",
        };
        return Some(
            Diagnostic::error(format!("the name `{name}` may not hold `{character}`"))
                .with_help(help),
        );
    }
    let starts_with = |prefix: &str| {
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let prefix = FORBIDDEN_PREFIXES
        .into_iter()
        .find(|prefix| name.starts_with('_') && starts_with(prefix))?;
    let message = format!("BigQuery reserves names that start with `{prefix}`");
    Some(match prefix {
        // Whether the rule reaches nested fields is not documented.
        _ if is_nested => {
            Diagnostic::warning(message).with_help("it may refuse this field; rename it")
        }
        "_CHANGE_TYPE" | "_CHANGE_SEQUENCE_NUMBER" => Diagnostic::error(message)
            .with_help("remove it from the table; change data capture adds it to the rows")
            .with_remedy(crate::diagnostic::Remedy::EnableCdc),
        _ => Diagnostic::error(message).with_help("rename the column"),
    })
}
