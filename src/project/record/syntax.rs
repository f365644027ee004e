//! Parses the part of the protobuf language that a record uses, however a formatter has laid it out.
//!
//! A full parser would double the time of a build script's first compilation, and of a rerun.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use super::tokens::{Kind, Token, Tokens};
use crate::diagnostic::{Diagnostic, Source};
use crate::layout::COLUMN_NAME_OPTION;

/// Well past the 15 levels of records, and the range in the last, that a table can have.
const MAX_DEPTH: usize = 32;
const MAX_FIELD_NUMBER: u32 = (1 << 29) - 1;

pub(super) struct Message<'a> {
    pub name: Token<'a>,
    pub fields: Vec<Field<'a>>,
    pub nested: Vec<Message<'a>>,
    pub reserved: Vec<RangeInclusive<u32>>,
}

pub(super) struct Field<'a> {
    /// From its label to its semicolon.
    pub span: Range<usize>,
    pub is_repeated: bool,
    /// The last part of the name of its type.
    pub type_name: &'a str,
    pub name: &'a str,
    pub number: u32,
    /// The value of its `column_name` option, or else its name.
    pub column: Cow<'a, str>,
    pub trailing_comment: Option<&'a str>,
}

/// The file's top-level messages.
pub(super) fn messages(source: &Source) -> Result<Vec<Message<'_>>, Diagnostic> {
    let mut parser = Parser { source, tokens: Tokens::new(&source.text) };
    let mut messages = Vec::new();
    loop {
        let token = parser.tokens.next();
        match token.text {
            "" => return Ok(messages),
            ";" => {}
            "syntax" | "package" | "import" | "option" => parser.pass_statement()?,
            "message" => messages.push(parser.message(0)?),
            _ => return Err(parser.unexpected(token, "a message")),
        }
    }
}

struct Parser<'a> {
    source: &'a Source,
    tokens: Tokens<'a>,
}

impl<'a> Parser<'a> {
    /// Starts after the word `message`.
    fn message(&mut self, depth: usize) -> Result<Message<'a>, Diagnostic> {
        let name = self.word("a name")?;
        if depth > MAX_DEPTH {
            return Err(self.unexpected(name, "no deeper nesting"));
        }
        self.mark("{")?;
        let mut message =
            Message { name, fields: Vec::new(), nested: Vec::new(), reserved: Vec::new() };
        loop {
            let token = self.tokens.next();
            match token.text {
                "}" => return Ok(message),
                ";" => {}
                "optional" | "required" | "repeated" => message.fields.push(self.field(token)?),
                "message" => message.nested.push(self.message(depth + 1)?),
                "reserved" if self.tokens.peek().kind != Kind::Text => {
                    self.reserved(&mut message.reserved)?
                }
                "reserved" | "option" => self.pass_statement()?,
                _ => return Err(self.unexpected(token, "a field, a message or `}`")),
            }
        }
    }

    fn field(&mut self, label: Token<'a>) -> Result<Field<'a>, Diagnostic> {
        let type_name = self.word("a type")?.text.rsplit('.').next().unwrap_or_default();
        let name = self.word("a name")?.text;
        self.mark("=")?;
        let number = self.number()?;
        let column = if self.tokens.peek().text == "[" { self.column_option()? } else { None };
        let end = self.mark(";")?;
        Ok(Field {
            span: label.start..end.span().end,
            is_repeated: label.text == "repeated",
            type_name,
            name,
            number,
            column: column.map_or(name.into(), Cow::Owned),
            trailing_comment: self.tokens.trailing_comment(),
        })
    }

    /// Passes a field's options, and gives the value of `column_name` if it is among them.
    fn column_option(&mut self) -> Result<Option<String>, Diagnostic> {
        let mut column = None;
        let mut open_brackets = 0;
        loop {
            let token = self.tokens.next();
            match token.text {
                "" | ";" => return Err(self.unexpected(token, "`]`")),
                "[" => open_brackets += 1,
                "]" if open_brackets == 1 => return Ok(column),
                "]" => open_brackets -= 1,
                name if name.trim_start_matches('.') == COLUMN_NAME_OPTION => {
                    self.mark(")")?;
                    self.mark("=")?;
                    column = Some(self.string()?);
                }
                _ => {}
            }
        }
    }

    /// Literals that follow each other are one string.
    fn string(&mut self) -> Result<String, Diagnostic> {
        let mut bytes = Vec::new();
        loop {
            let token = self.tokens.next();
            let literal = Some(token).filter(|token| token.kind == Kind::Text);
            let unescaped = literal.and_then(|token| token.unescaped());
            bytes.extend(unescaped.ok_or_else(|| self.unexpected(token, "a valid string"))?);
            if self.tokens.peek().kind != Kind::Text {
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
        }
    }

    /// Starts after the word `reserved`.
    fn reserved(&mut self, ranges: &mut Vec<RangeInclusive<u32>>) -> Result<(), Diagnostic> {
        loop {
            let start = self.number()?;
            let end = if !self.accept("to") {
                start
            } else if self.accept("max") {
                MAX_FIELD_NUMBER
            } else {
                self.number()?
            };
            ranges.push(start..=end);
            if !self.accept(",") {
                return self.mark(";").map(drop);
            }
        }
    }

    /// Passes the rest of a statement that does not bear on field numbers.
    fn pass_statement(&mut self) -> Result<(), Diagnostic> {
        let mut open_braces = 0;
        loop {
            let token = self.tokens.next();
            match token.text {
                ";" if open_braces == 0 => return Ok(()),
                "{" => open_braces += 1,
                "}" if open_braces > 0 => open_braces -= 1,
                // With its semicolon lost, the statement would swallow the field after it.
                "" | "}" | "optional" | "required" | "repeated" | "reserved" | "message"
                    if open_braces == 0 =>
                {
                    return Err(self.unexpected(token, "`;`"));
                }
                "" => return Err(self.unexpected(token, "`}`")),
                _ => {}
            }
        }
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.tokens.peek().text == text;
        if is_next {
            self.tokens.next();
        }
        is_next
    }

    fn mark(&mut self, mark: &str) -> Result<Token<'a>, Diagnostic> {
        let token = self.tokens.next();
        if token.text == mark {
            Ok(token)
        } else {
            Err(self.unexpected(token, &format!("`{mark}`")))
        }
    }

    fn word(&mut self, what: &str) -> Result<Token<'a>, Diagnostic> {
        let token = self.tokens.next();
        if token.kind == Kind::Word { Ok(token) } else { Err(self.unexpected(token, what)) }
    }

    fn number(&mut self) -> Result<u32, Diagnostic> {
        let token = self.tokens.next();
        token.number().ok_or_else(|| self.unexpected(token, "a field number"))
    }

    fn unexpected(&self, token: Token<'_>, expected: &str) -> Diagnostic {
        let found = match token.kind {
            Kind::End => "end of file".to_owned(),
            _ => format!("`{}`", &token.text[..token.text.floor_char_boundary(40)]),
        };
        Diagnostic::error(format!("expected {expected}, but found {found}"))
            .at(self.source.locate(token.span()))
    }
}
