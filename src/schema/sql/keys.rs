//! Reads primary and foreign keys, whether they stand on a column or by themselves.

use std::ops::Range;

use super::names::{TablePath, has_placeholder};
use super::parser::{Parsed, Parser};
use crate::schema::properties::{ColumnReference, ForeignKey, TableReference};
use crate::schema::{Constraints, PrimaryKey};

const PRIMARY_EXAMPLE: &str = "write PRIMARY KEY (id) NOT ENFORCED";
const FOREIGN_EXAMPLE: &str = "write FOREIGN KEY (user_id) REFERENCES users (id) NOT ENFORCED";

/// The keys of one table so far.
pub(super) struct Keys<'p> {
    pub table: &'p TablePath,
    pub constraints: Constraints,
    pub primary_key_span: Option<Range<usize>>,
}

impl Parser<'_> {
    /// Whether the next item of the column list is a key. A column may be called `constraint`.
    pub fn is_at_key(&self) -> bool {
        let mut ahead = self.cursor;
        if ahead.pass_keywords(&["CONSTRAINT"]) {
            ahead.advance();
        }
        ahead.is_at_keywords(&["FOREIGN", "KEY"]) || self.cursor.is_at_keywords(&["PRIMARY", "KEY"])
    }

    /// A key that stands by itself in the column list.
    pub fn key(&mut self, keys: &mut Keys<'_>) -> Parsed<()> {
        let span = self.cursor.next.span();
        if self.cursor.pass_keywords(&["PRIMARY", "KEY"]) {
            let columns = self.names_in_brackets(PRIMARY_EXAMPLE)?;
            return self.primary_key(columns, span, keys);
        }
        let is_named = self.cursor.pass_keywords(&["CONSTRAINT"]);
        let name = if is_named { Some(self.name()?.into_owned()) } else { None };
        self.expect_keywords(&["FOREIGN", "KEY"], FOREIGN_EXAMPLE)?;
        let columns = self.names_in_brackets(FOREIGN_EXAMPLE)?;
        self.foreign_key(name, columns, keys)
    }

    /// Any key that is written on the `column` itself. A field of a STRUCT has no `keys`.
    pub fn inline_key(&mut self, column: &str, keys: Option<&mut Keys<'_>>) -> Parsed<()> {
        let Some(keys) = keys else { return Ok(()) };
        let span = self.cursor.next.span();
        if self.cursor.pass_keywords(&["PRIMARY", "KEY"]) {
            self.primary_key(vec![column.to_owned()], span, keys)?;
        }
        if self.cursor.next.is_keyword("REFERENCES") {
            self.foreign_key(None, vec![column.to_owned()], keys)?;
        }
        Ok(())
    }

    fn primary_key(
        &mut self,
        columns: Vec<String>,
        span: Range<usize>,
        keys: &mut Keys<'_>,
    ) -> Parsed<()> {
        self.not_enforced()?;
        if keys.primary_key_span.is_some() {
            let help = "list all its columns in one: PRIMARY KEY (a, b) NOT ENFORCED";
            return Err(self.error(span, "the table has a primary key already", help));
        }
        keys.primary_key_span = Some(span);
        keys.constraints.primary_key = Some(PrimaryKey { columns });
        Ok(())
    }

    /// From the word REFERENCES on.
    fn foreign_key(
        &mut self,
        name: Option<String>,
        columns: Vec<String>,
        keys: &mut Keys<'_>,
    ) -> Parsed<()> {
        self.expect_keywords(&["REFERENCES"], FOREIGN_EXAMPLE)?;
        let target = TablePath::read(&mut self.cursor);
        let target = target.ok_or_else(|| self.expected("a table", FOREIGN_EXAMPLE))?;
        self.check_table_name(&target);
        if is_in_unknown_dataset(&target, keys.table) {
            let message = "the key refers to another dataset, which is a placeholder";
            let help = "write that dataset's name or its folder's, or render the template first";
            self.error(target.span.clone(), message, help);
        }
        let referenced = self.names_in_brackets(FOREIGN_EXAMPLE)?;
        self.not_enforced()?;
        if referenced.len() != columns.len() {
            let message = "the two sides of the key have different numbers of columns";
            return Err(self.error(target.span, message, "give each column its counterpart"));
        }
        let pair = |(referencing_column, referenced_column)| ColumnReference {
            referencing_column,
            referenced_column,
        };
        keys.constraints.foreign_keys.push(ForeignKey {
            referenced_table: reference(&target, keys.table),
            column_references: columns.into_iter().zip(referenced).map(pair).collect(),
            other_keys: name
                .map(|name| (ForeignKey::NAME.to_owned(), name.into()))
                .into_iter()
                .collect(),
        });
        Ok(())
    }

    fn not_enforced(&mut self) -> Parsed<()> {
        self.expect_keywords(&["NOT", "ENFORCED"], "BigQuery enforces no key, and each must say so")
    }
}

fn is_in_unknown_dataset(target: &TablePath, table: &TablePath) -> bool {
    let without_spaces = |dataset: &str| dataset.replace(' ', "");
    target.dataset().zip(table.dataset()).is_some_and(|(of_target, of_table)| {
        has_placeholder(of_target) && without_spaces(of_target) != without_spaces(of_table)
    })
}

/// A key within the table's own dataset follows the table into whichever one it is deployed to.
fn reference(target: &TablePath, table: &TablePath) -> TableReference {
    let mut reference = TableReference::new(&target.name);
    if table.qualifiers.ends_with(&target.qualifiers) {
        return reference;
    }
    if let Some((dataset, project)) = target.qualifiers.split_last() {
        let if_literal =
            |part: String| (!part.is_empty() && !has_placeholder(&part)).then_some(part);
        reference.dataset_id = if_literal(dataset.clone());
        reference.project_id = reference.dataset_id.as_ref().and(if_literal(project.join(".")));
    }
    reference
}
