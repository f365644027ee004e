//! Reads a column, or a field of a `STRUCT`.

use serde_json::json;

use super::keys::Keys;
use super::parser::{Parsed, Parser, Reported};
use crate::schema::places::ColumnPart;
use crate::schema::validate::{self, MAX_COLUMNS};
use crate::schema::{Column, Generated, Mode, Type};

const ORDER: &str = "the order is: type, COLLATE, DEFAULT, NOT NULL, OPTIONS";

impl Parser<'_> {
    /// Adds a column whenever there is a name, whatever else is wrong, so that more can be checked.
    ///
    /// Only a top-level column has `keys` to add to.
    pub fn column(&mut self, columns: &mut Vec<Column>, keys: Option<&mut Keys<'_>>) -> Parsed<()> {
        let name_span = self.cursor.next.span();
        self.column_count += 1;
        if self.column_count > MAX_COLUMNS {
            self.findings.report(name_span, validate::too_many_columns());
            return Err(Reported);
        }
        let name = self.name()?;
        // JSON stands in for a type that cannot be read, since no rule depends on it.
        let mut column = Column::new(&*name, Type::Json);
        column.places.start = Some(name_span);

        self.findings.enter_column(Some(name));
        let parsed = self.column_type(&mut column).and_then(|()| self.clauses(&mut column, keys));
        self.findings.leave_column();
        columns.push(column);
        parsed
    }

    fn clauses(&mut self, column: &mut Column, mut keys: Option<&mut Keys<'_>>) -> Parsed<()> {
        // Google's grammar has a key before the default, and its parser takes one after it too.
        self.inline_key(&column.name, keys.as_deref_mut())?;
        let clause_span = self.cursor.next.span();
        if self.cursor.pass_keywords(&["DEFAULT"]) {
            column.places.add(ColumnPart::Default, self.cursor.next.span());
            column.default = Some(self.expression("a default looks like DEFAULT CURRENT_DATE()")?);
        } else if self.cursor.pass_keywords(&["GENERATED"]) {
            column.places.add(ColumnPart::Generated, clause_span);
            column.generated = Some(self.generated()?);
        }
        self.inline_key(&column.name, keys.as_deref_mut())?;
        self.not_null(column)?;
        self.inline_key(&column.name, keys)?;
        self.column_options(column)?;

        let late = self.cursor.next;
        if late.is_any_keyword(&["COLLATE", "DEFAULT", "NOT", "OPTIONS"]) {
            return Err(self.error(late.span(), format!("{} is out of place", late.text), ORDER));
        }
        if late.is_keyword("NULL") {
            let help = "remove it; a column may be NULL unless it says NOT NULL";
            return Err(self.error(late.span(), "GoogleSQL has no NULL clause", help));
        }
        Ok(())
    }

    fn not_null(&mut self, column: &mut Column) -> Parsed<()> {
        let start = self.cursor;
        if !self.cursor.pass_keywords(&["NOT"]) {
            return Ok(());
        }
        self.expect_keywords(&["NULL"], "write NOT NULL")?;
        if column.mode == Mode::Repeated {
            let help = "remove it; BigQuery stores a NULL array as an empty one";
            self.error(self.cursor.span_since(&start), "an array cannot be NOT NULL", help);
        } else {
            column.mode = Mode::Required;
        }
        Ok(())
    }

    /// What follows the word GENERATED.
    fn generated(&mut self) -> Parsed<Generated> {
        const EXAMPLE: &str = "write GENERATED ALWAYS AS (expression) STORED";
        let mode = if self.cursor.pass_keywords(&["BY", "DEFAULT"]) {
            "GENERATED_BY_DEFAULT"
        } else {
            self.cursor.pass_keywords(&["ALWAYS"]);
            "GENERATED_ALWAYS"
        };
        self.expect_keywords(&["AS"], EXAMPLE)?;
        self.expect('(', EXAMPLE)?;
        let mut details = json!({ Generated::EXPRESSION: self.expression(EXAMPLE)? });
        self.expect(')', EXAMPLE)?;
        if self.cursor.pass_keywords(&["STORED"]) {
            details[Generated::STORED] = true.into();
        }
        let other_keys = [(Generated::DETAILS.to_owned(), details)].into();
        Ok(Generated { generated_mode: Some(mode.to_owned()), other_keys })
    }
}
