//! Reads strings, numbers and lists of them.

use std::borrow::Cow;

use super::parser::{Parsed, Parser};
use super::tokens::{Kind, Token};

impl Parser<'_> {
    /// One string, or several that follow each other.
    pub fn string(&mut self) -> Parsed<String> {
        let is_string = |token: Token<'_>| {
            let prefix = token.text.split(['\'', '"']).next().unwrap_or_default();
            token.kind == Kind::String && !prefix.contains(['b', 'B'])
        };
        if !is_string(self.cursor.next) {
            return Err(self.expected("a string", "put the text in quotes"));
        }
        let mut text = String::new();
        while is_string(self.cursor.next) {
            let token = self.cursor.advance();
            let Some(content) = unquote(token.text) else {
                let help = r"write a backslash as `\\`, or start the string with `r`";
                return Err(self.error(token.span(), "the string has an unknown escape", help));
            };
            text += &content;
        }
        Ok(text)
    }

    pub fn boolean(&mut self) -> Parsed<bool> {
        if !self.cursor.next.is_any_keyword(&["TRUE", "FALSE"]) {
            return Err(self.expected("TRUE or FALSE", "write it without quotes"));
        }
        Ok(self.cursor.advance().is_keyword("TRUE"))
    }

    pub fn integer(&mut self) -> Parsed<i64> {
        let sign = if self.cursor.pass('-') { -1 } else { 1 };
        let digits = self.cursor.next.text;
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
            None => digits.parse(),
        };
        let number =
            magnitude.ok().and_then(|magnitude| (sign * i128::from(magnitude)).try_into().ok());
        let number = number.ok_or_else(|| self.expected("a whole number", "write it in digits"))?;
        self.cursor.advance();
        Ok(number)
    }

    /// `[ITEM, ...]`.
    pub fn array<T>(
        &mut self,
        example: &str,
        mut read_item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.expect('[', example)?;
        self.list(']', example, |parser| read_item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// `[("KEY", "VALUE"), ...]`, as the object that a table resource has for it.
    pub fn pairs(&mut self) -> Parsed<serde_json::Value> {
        const EXAMPLE: &str = r#"write it as [("key", "value")]"#;
        let pairs = self.array(EXAMPLE, |parser| {
            // INFORMATION_SCHEMA prints each pair with this word.
            parser.cursor.pass_keywords(&["STRUCT"]);
            parser.expect('(', EXAMPLE)?;
            let key = parser.string()?;
            parser.expect(',', EXAMPLE)?;
            let value = parser.string()?;
            parser.expect(')', EXAMPLE)?;
            Ok((key, value))
        })?;
        Ok(pairs.into_iter().collect())
    }
}

/// The content of a string or a quoted name. Gives none if it has an unknown escape.
pub(super) fn unquote(token: &str) -> Option<Cow<'_, str>> {
    let quoted = token.trim_start_matches(['r', 'R']);
    let is_raw = quoted.len() < token.len();
    let is_triple = quoted.starts_with("\"\"\"") || quoted.starts_with("'''");
    let quote_length = if is_triple { 3 } else { 1 };
    let content = &quoted[quote_length..quoted.len() - quote_length];
    let content: Cow<'_, str> =
        if content.contains('\r') { content.replace("\r\n", "\n").into() } else { content.into() };
    if is_raw || !content.contains('\\') {
        return Some(content);
    }
    let mut text = String::with_capacity(content.len());
    let mut remainder = &*content;
    while let Some((plain, escape)) = remainder.split_once('\\') {
        let (character, length) = unescape(escape)?;
        text += plain;
        text.push(character);
        remainder = &escape[length..];
    }
    Some((text + remainder).into())
}

/// The character that `escape`, which follows a backslash, starts with, and its length there.
fn unescape(escape: &str) -> Option<(char, usize)> {
    let code_point = |digits: std::ops::Range<usize>, radix| {
        let text = escape.get(digits.clone()).filter(|text| !text.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(text, radix).ok()?)?, digits.end))
    };
    let character = match escape.chars().next()? {
        'x' | 'X' => return code_point(1..3, 16),
        'u' => return code_point(1..5, 16),
        'U' => return code_point(1..9, 16),
        '0'..='3' => return code_point(0..3, 8),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        itself @ ('\\' | '?' | '"' | '\'' | '`') => itself,
        _ => return None,
    };
    Some((character, 1))
}
