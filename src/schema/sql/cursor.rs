//! A place among the tokens. It is `Copy`, so looking ahead and going back cost nothing.

use std::ops::Range;

use super::tokens::{Kind, Token};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    sql: &'a str,
    /// The token that comes next. It is never a comment.
    pub next: Token<'a>,
    /// The token that was passed last.
    pub previous: Token<'a>,
}

impl<'a> Cursor<'a> {
    pub fn new(sql: &'a str) -> Self {
        let nothing = Token { kind: Kind::End, text: "", start: 0 };
        let mut cursor = Self { sql, next: nothing, previous: nothing };
        cursor.advance();
        cursor
    }

    /// Passes the next token, and gives it.
    pub fn advance(&mut self) -> Token<'a> {
        self.previous = self.next;
        loop {
            self.next = Token::at(self.sql, self.next.end());
            if self.next.kind != Kind::Comment {
                return self.previous;
            }
        }
    }

    pub fn is_at(&self, symbol: char) -> bool {
        self.next.kind == Kind::Symbol(symbol)
    }

    pub fn is_at_end_of_statement(&self) -> bool {
        matches!(self.next.kind, Kind::Symbol(';') | Kind::End | Kind::Unclosed)
    }

    /// Whether white space or a comment stands before the next token.
    pub fn is_after_gap(&self) -> bool {
        self.previous.end() < self.next.start
    }

    /// Passes the symbol, if it comes next.
    pub fn pass(&mut self, symbol: char) -> bool {
        let is_there = self.is_at(symbol);
        if is_there {
            self.advance();
        }
        is_there
    }

    /// Passes all the keywords, or none.
    pub fn pass_keywords(&mut self, keywords: &[&str]) -> bool {
        let mut ahead = *self;
        for keyword in keywords {
            if !ahead.next.is_keyword(keyword) {
                return false;
            }
            ahead.advance();
        }
        *self = ahead;
        true
    }

    pub fn is_at_keywords(&self, keywords: &[&str]) -> bool {
        { *self }.pass_keywords(keywords)
    }

    /// The bytes of the tokens that have been passed since `earlier`.
    pub fn span_since(&self, earlier: &Self) -> Range<usize> {
        earlier.next.start..self.previous.end().max(earlier.next.start)
    }

    /// Those bytes, as they are written.
    pub fn source_since(&self, earlier: &Self) -> &'a str {
        &self.sql[self.span_since(earlier)]
    }

    /// Those tokens as text, with one space for each gap and no comments.
    pub fn text_since(&self, earlier: &Self) -> String {
        let mut text = String::new();
        let mut walker = *earlier;
        while walker.next.start < self.next.start {
            if walker.is_after_gap() && !text.is_empty() {
                text.push(' ');
            }
            text += &walker.advance().text.replace("\r\n", "\n");
        }
        text
    }
}

/// The brackets that are open.
#[derive(Default)]
pub(super) struct Brackets {
    closers: Vec<char>,
    /// Whether a `<` would now open the parameters of a type. Anywhere else it is "less than".
    follows_type: bool,
}

impl Brackets {
    pub fn are_open(&self) -> bool {
        !self.closers.is_empty()
    }

    /// Passes a token. Gives false, and stays, at a bracket that closes none of those that are open.
    pub fn advance(&mut self, cursor: &mut Cursor<'_>) -> bool {
        match cursor.next.kind {
            Kind::Symbol('(') => self.closers.push(')'),
            Kind::Symbol('[') => self.closers.push(']'),
            Kind::Symbol('<') if self.follows_type => self.closers.push('>'),
            Kind::Symbol(symbol) if self.closers.last() == Some(&symbol) => {
                self.closers.pop();
            }
            Kind::Symbol(')' | ']') => return false,
            _ => {}
        }
        // After a dot, a keyword is the name of a field.
        let follows_dot = cursor.previous.kind == Kind::Symbol('.');
        let token = cursor.advance();
        self.follows_type = !follows_dot && token.is_any_keyword(&["ARRAY", "RANGE", "STRUCT"]);
        true
    }
}
