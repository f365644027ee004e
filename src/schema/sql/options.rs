//! Reads an `OPTIONS` list, of a column or of a table.

use std::collections::HashSet;
use std::ops::Range;

use super::parser::{Parsed, Parser, Reported};
use super::tokens::Kind;
use crate::diagnostic::Diagnostic;
use crate::schema::Rounding;

pub(super) const EXAMPLE: &str = r#"options look like OPTIONS (description = "text")"#;

impl Parser<'_> {
    /// Does nothing unless the word OPTIONS comes next.
    ///
    /// `read_value` is given each option's name in lower case, and its place. One that is NULL is
    /// not set, and is passed over.
    pub fn options(
        &mut self,
        mut read_value: impl FnMut(&mut Self, &str, Range<usize>) -> Parsed<()>,
    ) -> Parsed<()> {
        if !self.cursor.pass_keywords(&["OPTIONS"]) {
            return Ok(());
        }
        let mut seen = HashSet::new();
        self.expect('(', EXAMPLE)?;
        self.list(')', EXAMPLE, |parser| {
            if parser.cursor.next.kind != Kind::Word {
                return Err(parser.expected("the name of an option", EXAMPLE));
            }
            let token = parser.cursor.advance();
            let name = token.text.to_ascii_lowercase();
            if !seen.insert(name.clone()) {
                return Err(parser.error(
                    token.span(),
                    format!("`{name}` is given twice"),
                    "keep one",
                ));
            }
            parser.expect('=', EXAMPLE)?;
            if parser.cursor.pass_keywords(&["NULL"]) {
                return Ok(());
            }
            read_value(parser, &name, token.span())
        })
    }

    /// An empty description is none.
    pub fn description(&mut self) -> Parsed<Option<String>> {
        Ok(Some(self.string()?).filter(|text| !text.is_empty()))
    }

    pub fn rounding(&mut self) -> Parsed<Rounding> {
        let span = self.cursor.next.span();
        let written = self.string()?;
        let rounding =
            Rounding::ALL.into_iter().find(|how| how.name().eq_ignore_ascii_case(&written));
        rounding.ok_or_else(|| {
            let error =
                Diagnostic::unknown("rounding mode", &written, &Rounding::ALL.map(Rounding::name));
            self.findings.report(span, error);
            Reported
        })
    }
}
