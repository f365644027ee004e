//! Splits the text of a record into the tokens of the protobuf language.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name, which may hold dots, or a number.
    Word,
    /// A string literal, with its quotes.
    Text,
    /// Any other single character.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// Its value, if it is an integer in any of protobuf's three bases.
    pub fn number(&self) -> Option<u32> {
        match self.text.as_bytes() {
            [b'0', b'x' | b'X', ..] => u32::from_str_radix(&self.text[2..], 16).ok(),
            [b'0', _, ..] => u32::from_str_radix(self.text, 8).ok(),
            _ => self.text.parse().ok(),
        }
    }

    /// The bytes that a string literal stands for. None if it has an escape that means nothing.
    pub fn unescaped(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut rest = self.text.get(1..self.text.len() - 1)?;
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend_from_slice(plain.as_bytes());
            let letter = escape.chars().next()?;
            let after_letter = &escape[letter.len_utf8()..];
            rest = match letter {
                '0'..='7' | 'x' | 'X' => {
                    let (byte, rest) = if letter.is_ascii_digit() {
                        leading_number(escape, 8, 3)?
                    } else {
                        leading_number(after_letter, 16, 2)?
                    };
                    bytes.push(byte.try_into().ok()?);
                    rest
                }
                'u' | 'U' => {
                    let (code, rest) =
                        leading_number(after_letter, 16, if letter == 'u' { 4 } else { 8 })?;
                    bytes.extend_from_slice(
                        char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes(),
                    );
                    rest
                }
                _ => {
                    bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\'\"?"["abfnrtv\\'\"?".find(letter)?]);
                    after_letter
                }
            };
        }
        bytes.extend_from_slice(rest.as_bytes());
        Some(bytes)
    }
}

/// The number that `text` starts with, and what follows it.
fn leading_number(text: &str, radix: u32, max_digits: usize) -> Option<(u32, &str)> {
    let length = text.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
    Some((u32::from_str_radix(&text[..length], radix).ok()?, &text[length..]))
}

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    pub fn peek(&self) -> Token<'a> {
        self.clone().next()
    }

    pub fn next(&mut self) -> Token<'a> {
        self.pass_blanks_and_comments();
        let rest = &self.text[self.position..];
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        let (kind, length) = match rest.chars().next() {
            None => return Token { kind: Kind::End, text: "", start: self.text.trim_end().len() },
            Some(quote @ ('"' | '\'')) => {
                literal_length(rest, quote).map_or((Kind::Mark, 1), |length| (Kind::Text, length))
            }
            Some(first) => match rest.bytes().take_while(is_in_word).count() {
                0 => (Kind::Mark, first.len_utf8()),
                length => (Kind::Word, length),
            },
        };
        let token = Token { kind, text: &rest[..length], start: self.position };
        self.position += length;
        token
    }

    /// What follows the `//` or `/*` of a comment that comes next, on the same line.
    pub fn trailing_comment(&self) -> Option<&'a str> {
        let line = self.text[self.position..].lines().next()?.trim_start();
        line.strip_prefix("//").or_else(|| line.strip_prefix("/*")?.split("*/").next())
    }

    fn pass_blanks_and_comments(&mut self) {
        let mut rest = self.text[self.position..].trim_ascii_start();
        loop {
            let after_comment = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.split_once('\n'),
                [b'/', b'*', ..] => rest[2..].split_once("*/"),
                _ => break,
            };
            rest = after_comment.map_or("", |(_, after)| after.trim_ascii_start());
        }
        self.position = self.text.len() - rest.len();
    }
}

/// With both quotes. None if the line ends first.
fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\n') => return None,
            (_, '\\') => drop(characters.next()),
            (index, character) if character == quote => return Some(index + 1),
            _ => {}
        }
    }
}
