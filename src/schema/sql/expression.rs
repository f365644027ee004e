//! Finds where an expression ends, such as a column's default.
//!
//! A default is SQL, so it cannot be quoted when it is put in a statement. It could go on with
//! another statement, another action of ALTER TABLE, or another clause of the column. So an
//! expression is only operands with operators between them, and ends at whatever is not understood.

use super::cursor::{Brackets, Cursor};
use super::tokens::{Kind, Token};
use crate::diagnostic::printable;

const SYMBOLS: &str = "()[]<>,.+-*/|&^~=!";
const INTERVAL_WORDS: [&str; 11] = [
    "YEAR",
    "QUARTER",
    "MONTH",
    "WEEK",
    "DAY",
    "HOUR",
    "MINUTE",
    "SECOND",
    "MILLISECOND",
    "MICROSECOND",
    "TO",
];

/// Whether the text cannot reach past its own end, wherever an expression may stand.
pub(crate) fn is_one_expression(sql: &str) -> bool {
    let mut tokens = std::iter::successors(Some(Token::at(sql, 0)), |token| {
        (token.kind != Kind::End).then(|| Token::at(sql, token.end()))
    });
    let has_comment = tokens.any(|token| token.kind == Kind::Comment);
    let on_one_line = sql.replace(['\n', '\t'], " ");
    let mut cursor = Cursor::new(sql);
    !has_comment
        && printable(&on_one_line) == on_one_line
        && pass_expression(&mut cursor)
        && cursor.previous.end() == sql.len()
}

/// Passes as much as could be one expression. Gives false if that is not a whole one.
pub(super) fn pass_expression(cursor: &mut Cursor<'_>) -> bool {
    let mut has_interval = false;
    let mut brackets = Brackets::default();
    let mut follows_operand = false;
    loop {
        let is_top_level = !brackets.are_open();
        let token = cursor.next;
        let belongs = match token.kind {
            // NOT NULL, OPTIONS and PRIMARY KEY are words that follow an operand.
            Kind::Word if is_top_level && follows_operand => {
                has_interval && token.is_any_keyword(&INTERVAL_WORDS)
            }
            Kind::Word => !(is_top_level && token.is_any_keyword(&["NOT", "OPTIONS"])),
            Kind::Symbol(',') => !is_top_level,
            Kind::Symbol(symbol) => SYMBOLS.contains(symbol),
            Kind::Number | Kind::String | Kind::QuotedName => true,
            _ => false,
        };
        if !belongs || !brackets.advance(cursor) {
            return is_top_level && follows_operand;
        }
        has_interval |= is_top_level && token.is_keyword("INTERVAL");
        let has_closed_all = !is_top_level && !brackets.are_open();
        follows_operand = has_closed_all || !matches!(token.kind, Kind::Symbol(_));
    }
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
            "INTERVAL '1:2' HOUR TO MINUTE",
            "CURRENT_DATE() + INTERVAL 1 DAY",
            r"rb'\''",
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
            "1 /* x */ + 2",
            "{{ x }}",
            "1)",
            "''' ' '''; x '",
            "1\n",
            r"'\",
        ] {
            assert!(!is_one_expression(other), "{other}");
        }
    }
}
