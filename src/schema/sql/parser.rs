//! What every part of the grammar uses: expecting tokens, and going on after a mistake.

use std::ops::Range;

use super::cursor::{Brackets, Cursor};
use super::expression::pass_expression;
use super::tokens::Kind;
use crate::diagnostic::{Diagnostic, Source};
use crate::schema::findings::Findings;

pub(super) const RENDER_THE_TEMPLATE: &str =
    "a placeholder may only stand for a project or a dataset; render the template first";

/// Reads one `CREATE TABLE` statement.
pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub findings: Findings<'a>,
    /// The columns so far, nested ones included.
    pub column_count: usize,
}

/// The text does not follow the grammar, and that has been reported.
pub(super) struct Reported;

pub(super) type Parsed<T> = Result<T, Reported>;

impl<'a> Parser<'a> {
    pub fn new(cursor: Cursor<'a>, source: &'a Source) -> Self {
        Self { cursor, findings: Findings::new(source, Default::default()), column_count: 0 }
    }

    pub fn error(
        &mut self,
        span: Range<usize>,
        message: impl Into<String>,
        help: &str,
    ) -> Reported {
        self.findings.report(span, Diagnostic::error(message).with_help(help));
        Reported
    }

    /// Reports that the next token is not the `wanted` one.
    pub fn expected(&mut self, wanted: &str, help: &str) -> Reported {
        let token = self.cursor.next;
        let (found, span, help) = match token.kind {
            Kind::End => {
                let end = self.cursor.previous.end();
                ("the end of the file".to_owned(), end..end, help)
            }
            Kind::Placeholder | Kind::TemplateTag => {
                ("a template".to_owned(), token.span(), RENDER_THE_TEMPLATE)
            }
            _ => {
                let shown = &token.text[..token.text.floor_char_boundary(60)];
                (format!("`{shown}`"), token.span(), help)
            }
        };
        self.error(span, format!("expected {wanted}, found {found}"), help)
    }

    pub fn expect(&mut self, symbol: char, help: &str) -> Parsed<()> {
        if self.cursor.pass(symbol) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{symbol}`"), help))
        }
    }

    pub fn expect_keywords(&mut self, keywords: &[&str], help: &str) -> Parsed<()> {
        if self.cursor.pass_keywords(keywords) {
            return Ok(());
        }
        Err(self.expected(&keywords.join(" "), help))
    }

    /// Reads items that are separated by commas, and the `closer` after them.
    ///
    /// After a faulty item it goes on with the next, so that one run reports every problem.
    pub fn list(
        &mut self,
        closer: char,
        help: &str,
        mut read_item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        while !self.cursor.pass(closer) {
            let item_start = self.cursor;
            let item = read_item(self).and_then(|()| {
                let has_ended = self.cursor.is_at(',') || self.cursor.is_at(closer);
                if has_ended {
                    Ok(())
                } else {
                    Err(self.expected(&format!("`,` or `{closer}`"), help))
                }
            });
            if item.is_err() {
                self.cursor = item_start;
                self.skip_item(closer)?;
            }
            self.cursor.pass(',');
        }
        Ok(())
    }

    /// Fails if the list is never closed, or is past a limit, so that nothing more can be read.
    fn skip_item(&mut self, closer: char) -> Parsed<()> {
        let mut brackets = Brackets::default();
        while brackets.are_open() || !(self.cursor.is_at(',') || self.cursor.is_at(closer)) {
            let cannot_go_on = self.cursor.is_at_end_of_statement() || self.is_past_limits();
            if cannot_go_on || !brackets.advance(&mut self.cursor) {
                return Err(Reported);
            }
        }
        if self.is_past_limits() { Err(Reported) } else { Ok(()) }
    }

    fn is_past_limits(&self) -> bool {
        self.column_count > crate::schema::validate::MAX_COLUMNS || self.findings.is_full()
    }

    /// Reads one expression, and gives it as text.
    pub fn expression(&mut self, help: &str) -> Parsed<String> {
        let start = self.cursor;
        if !pass_expression(&mut self.cursor) {
            return Err(self.expected("a value", help));
        }
        Ok(self.cursor.text_since(&start))
    }
}
