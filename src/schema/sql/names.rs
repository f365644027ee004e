//! Reads the names of columns and of tables.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::Cursor;
use super::literals::unquote;
use super::parser::{Parsed, Parser};
use super::tokens::Kind;
use crate::schema::is_classic_name;

/// The words that are a name only between backticks, sorted.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "ALL", "AND", "ANY", "ARRAY", "AS", "ASC", "ASSERT_ROWS_MODIFIED", "AT", "BETWEEN", "BY",
    "CASE", "CAST", "COLLATE", "CONTAINS", "CREATE", "CROSS", "CUBE", "CURRENT", "DEFAULT",
    "DEFINE", "DESC", "DISTINCT", "ELSE", "END", "ENUM", "ESCAPE", "EXCEPT", "EXCLUDE", "EXISTS",
    "EXTRACT", "FALSE", "FETCH", "FOLLOWING", "FOR", "FROM", "FULL", "GROUP", "GROUPING",
    "GROUPS", "HASH", "HAVING", "IF", "IGNORE", "IN", "INNER", "INTERSECT", "INTERVAL", "INTO",
    "IS", "JOIN", "LATERAL", "LEFT", "LIKE", "LIMIT", "LOOKUP", "MERGE", "NATURAL", "NEW", "NO",
    "NOT", "NULL", "NULLS", "OF", "ON", "OR", "ORDER", "OUTER", "OVER", "PARTITION", "PRECEDING",
    "PROTO", "RANGE", "RECURSIVE", "RESPECT", "RIGHT", "ROLLUP", "ROWS", "SELECT", "SET", "SOME",
    "STRUCT", "TABLESAMPLE", "THEN", "TO", "TREAT", "TRUE", "UNBOUNDED", "UNION", "UNNEST",
    "USING", "WHEN", "WHERE", "WINDOW", "WITH", "WITHIN",
];

pub(super) fn is_reserved(word: &str) -> bool {
    let upper_case = || word.bytes().map(|byte| byte.to_ascii_uppercase());
    RESERVED.binary_search_by(|reserved| reserved.bytes().cmp(upper_case())).is_ok()
}

impl<'a> Parser<'a> {
    /// The name of a column or of a constraint.
    pub fn name(&mut self) -> Parsed<Cow<'a, str>> {
        const QUOTE_IT: &str = "put it between backticks";
        let token = self.cursor.next;
        let name = match token.kind {
            Kind::QuotedName => unquote(token.text),
            Kind::Word | Kind::Number => Some(token.text.into()),
            Kind::String => return Err(self.expected("a name", "a name is quoted with backticks")),
            _ => return Err(self.expected("a name", "a column looks like `id INT64`")),
        };
        if token.kind != Kind::QuotedName && !is_classic_name(token.text) {
            self.error(
                token.span(),
                format!("`{}` is no name without quotes", token.text),
                QUOTE_IT,
            );
        } else if is_reserved(token.text) {
            self.error(token.span(), format!("`{}` is a reserved word", token.text), QUOTE_IT);
        }
        self.cursor.advance();
        name.ok_or_else(|| self.error(token.span(), "the name has an unknown escape", "remove it"))
    }

    /// `(NAME, ...)`.
    pub fn names_in_brackets(&mut self, help: &str) -> Parsed<Vec<String>> {
        self.expect('(', help)?;
        let names = self.names()?;
        self.expect(')', help)?;
        Ok(names)
    }

    /// `NAME, ...`.
    pub fn names(&mut self) -> Parsed<Vec<String>> {
        let mut names = vec![self.name()?.into_owned()];
        while self.cursor.pass(',') {
            names.push(self.name()?.into_owned());
        }
        Ok(names)
    }
}

/// A table's name as it is written, such as `my-project.{{ dataset }}.orders`.
#[derive(Clone, Debug)]
pub(super) struct TablePath {
    /// The parts before the last: a dataset, perhaps after a project.
    pub qualifiers: Vec<String>,
    pub name: String,
    pub span: Range<usize>,
}

impl TablePath {
    /// Gives none if no name comes next.
    pub fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        let start = *cursor;
        let mut text = String::new();
        loop {
            let is_at_dot = cursor.is_at('.') || text.ends_with('.');
            let is_joined = text.is_empty() || is_at_dot || !cursor.is_after_gap();
            match cursor.next.kind {
                _ if !is_joined => break,
                Kind::QuotedName => text += &unquote(cursor.next.text)?,
                Kind::Word | Kind::Number | Kind::Placeholder | Kind::Symbol('.' | '-' | ':') => {
                    text += cursor.next.text;
                }
                _ => break,
            }
            cursor.advance();
        }
        let mut qualifiers = split_at_dots(&text);
        let name = qualifiers.pop().filter(|name| !name.is_empty())?;
        Some(Self { qualifiers, name, span: cursor.span_since(&start) })
    }

    pub fn dataset(&self) -> Option<&str> {
        self.qualifiers.last().map(String::as_str)
    }

    /// Whether the two could name one table.
    pub fn could_be(&self, other: &Self) -> bool {
        let datasets = self.dataset().zip(other.dataset());
        let differ = |(one, other): (&str, &str)| {
            one != other && !has_placeholder(one) && !has_placeholder(other)
        };
        self.name == other.name && !datasets.is_some_and(differ)
    }
}

pub(super) fn has_placeholder(part: &str) -> bool {
    part.contains(['{', '$', '@', '%', '<'])
}

/// A dot inside a placeholder, as in `{{ params.dataset }}`, separates nothing.
fn split_at_dots(path: &str) -> Vec<String> {
    let mut open_braces = 0_usize;
    let is_separator = move |character: char| {
        match character {
            '{' => open_braces += 1,
            '}' => open_braces = open_braces.saturating_sub(1),
            _ => {}
        }
        character == '.' && open_braces == 0
    };
    path.split(is_separator).map(str::to_owned).collect()
}
