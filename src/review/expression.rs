//! Checks that a column's default is one SQL expression, and nothing more.
//!
//! A default is SQL, so it cannot be quoted when it is put in a statement. It could go on with
//! another statement, another action of ALTER TABLE, or another clause of the column. So only
//! operands with operators between them are let through, and whatever is not understood is not.

use crate::diagnostic::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    /// A keyword, a name or a number.
    Word(&'a str),
    /// A string, bytes or a quoted name.
    Quoted,
    Symbol(u8),
}

const TYPES_WITH_PARAMETERS: [&str; 3] = ["ARRAY", "RANGE", "STRUCT"];

/// Whether the text cannot reach past its own end, wherever an expression may stand.
pub(super) fn is_one_expression(sql: &str) -> bool {
    let Some(tokens) = tokenize(sql).filter(|_| printable(sql) == sql) else { return false };
    let mut closers = Vec::new();
    let mut follows_operand = false;
    for (index, &token) in tokens.iter().enumerate() {
        let is_top_level = closers.is_empty();
        match token {
            // NOT NULL, OPTIONS and PRIMARY KEY are words that follow an operand.
            Token::Word(_) if is_top_level && follows_operand => return false,
            Token::Symbol(b',') if is_top_level => return false,
            Token::Symbol(b'(') => closers.push(b')'),
            Token::Symbol(b'[') => closers.push(b']'),
            Token::Symbol(b'<') if opens_type_parameters(&tokens[..index]) => closers.push(b'>'),
            Token::Symbol(symbol) if closers.last() == Some(&symbol) => drop(closers.pop()),
            Token::Symbol(b')' | b']') => return false,
            _ => {}
        }
        let has_closed_all = !is_top_level && closers.is_empty();
        follows_operand = has_closed_all || !matches!(token, Token::Symbol(_));
    }
    closers.is_empty() && follows_operand
}

/// Whether a `<` after these tokens is a bracket. Anywhere else it is "less than".
fn opens_type_parameters(before: &[Token<'_>]) -> bool {
    match before {
        // After a dot, a keyword is the name of a field.
        [.., Token::Symbol(b'.'), _] => false,
        [.., Token::Word(word)] => {
            TYPES_WITH_PARAMETERS.iter().any(|name| name.eq_ignore_ascii_case(word))
        }
        _ => false,
    }
}

/// Gives none for a comment, an open quote, or a symbol that no default needs, such as `;`.
fn tokenize(sql: &str) -> Option<Vec<Token<'_>>> {
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    let mut rest = sql.trim_start();
    while let Some(first) = rest.bytes().next() {
        let (token, length) = match first {
            b'\'' | b'"' | b'`' => (Token::Quoted, quoted_length(rest.as_bytes())?),
            _ if rest.starts_with("--") || rest.starts_with("/*") => return None,
            // A number takes its point with it, which is then never the dot before a field.
            b'0'..=b'9' => {
                let length = rest.find(|c| !is_word_character(c) && c != '.').unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ if b"()[]<>,.+-*/|&^~=!".contains(&first) => (Token::Symbol(first), 1),
            _ if is_word_character(first.into()) => {
                let length = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
                (Token::Word(&rest[..length]), length)
            }
            _ => return None,
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

/// The length of the quoted token that `text` starts with. A backslash hides the next byte, also
/// in a raw string.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let is_triple = text[0] != b'`' && text.starts_with(&[text[0]; 3]);
    let quotes = &text[..if is_triple { 3 } else { 1 }];
    let mut position = quotes.len();
    while !text.get(position..)?.starts_with(quotes) {
        position += if *text.get(position)? == b'\\' { 2 } else { 1 };
    }
    Some(position + quotes.len())
}

#[cfg(test)]
mod tests {
    use super::is_one_expression;

    #[test]
    fn a_default_cannot_reach_past_its_end() {
        for safe in [
            "'a;b'",
            r"'it\'s'",
            "'''it's'''",
            "''",
            "[1, -2]",
            "-1.5e+3",
            "1 < 2",
            "DATE '2024-01-01'",
            "DATE_ADD(CURRENT_DATE(), INTERVAL 1 DAY)",
            "STRUCT<a INT64, b ARRAY<DATE>>(1, [])",
            "RANGE<DATE> '[2024-01-01, NULL)'",
            "'#fff é'",
        ] {
            assert!(is_one_expression(safe), "{safe}");
        }
        for other in [
            "1; DROP TABLE t",
            "1, DROP COLUMN c",
            "1 < 2, DROP COLUMN c, ALTER COLUMN b SET DEFAULT 2 > 1",
            "x.struct < 2, DROP COLUMN c, ALTER COLUMN b SET DEFAULT 2 > 1",
            "(1], DROP COLUMN c, ALTER COLUMN b SET DEFAULT [1)",
            "1 NOT NULL",
            "(1) PRIMARY KEY NOT ENFORCED",
            "1. OPTIONS(description = 'x')",
            "1 +",
            "'open",
            "1 -- x",
            "1)",
            "''' ' '''; x '",
            "1\n",
            r"'\",
        ] {
            assert!(!is_one_expression(other), "{other}");
        }
    }
}
