//! Reads a `CREATE TABLE` statement, from its column list on.

use super::cursor::Cursor;
use super::keys::Keys;
use super::names::{TablePath, has_placeholder};
use super::parser::{Parsed, Parser};
use super::table_options::{CONNECTION, set_biglake};
use super::tokens::Kind;
use crate::diagnostic::Diagnostic;
use crate::schema::places::TablePart;
use crate::schema::table::Draft;
use crate::schema::validate::{MAX_TABLE_ID_BYTES, is_allowed_in_table_id};
use crate::schema::{Clustering, Constraints, Properties, TableOption};

impl<'a> Parser<'a> {
    /// Gives as much of the table as can be read. The cursor is at the `(`.
    pub fn table(&mut self, path: &TablePath) -> Draft {
        let mut draft = Draft::default();
        draft.places.start = Some(path.span.clone());
        draft.name = self.check_table_name(path).then(|| path.name.clone());
        let start = self.cursor;
        // Whatever stops it has been reported.
        let _ = self.column_list(path, &mut draft).and_then(|()| self.settings(&mut draft));
        self.check_placeholders_in_strings(start, path);
        if self.findings.has_error() {
            // These would be checked against columns that could not be read.
            draft.properties = Properties::default();
        }
        draft.properties.is_resource = true;
        draft
    }

    /// Reports a name that no table can have, and gives false for it.
    pub fn check_table_name(&mut self, path: &TablePath) -> bool {
        let name = &path.name;
        let (message, help) = if has_placeholder(name) {
            let help = "a placeholder may only stand for its project or its dataset";
            ("the table's own name has a placeholder".to_owned(), help)
        } else if let Some(character) = name.chars().find(|&c| !is_allowed_in_table_id(c)) {
            let help = "it may hold letters, digits, marks, spaces, dashes and underscores";
            (format!("a table's name may not hold `{character}`"), help)
        } else if name.len() > MAX_TABLE_ID_BYTES {
            (format!("the table's name is longer than {MAX_TABLE_ID_BYTES} bytes"), "shorten it")
        } else {
            return true;
        };
        self.error(path.span.clone(), message, help);
        false
    }

    /// A default or a label would be deployed with its placeholder in it. A description does no harm.
    fn check_placeholders_in_strings(&mut self, mut cursor: Cursor<'a>, path: &TablePath) {
        let has_opener = |text: &str| text.contains("{{") || text.contains("${");
        if !has_opener(self.cursor.source_since(&cursor)) {
            return;
        }
        let is_template = path.qualifiers.iter().any(|part| has_placeholder(part));
        let mut is_in_description = false;
        while cursor.next.start < self.cursor.next.start {
            let token = cursor.advance();
            if token.kind == Kind::Word {
                is_in_description = token.is_keyword("description");
            }
            if token.kind == Kind::String && has_opener(token.text) && !is_in_description {
                let message = "this string holds a placeholder, which bqschema does not fill in";
                // Only a placeholder in the table's name shows that the file is a template.
                let problem = if is_template {
                    Diagnostic::error(message)
                } else {
                    Diagnostic::warning(message)
                };
                let help = r"render the template first; for the text itself, write `{` as `\x7b`";
                self.findings.report(token.span(), problem.with_help(help));
            }
        }
    }

    fn column_list(&mut self, path: &TablePath, draft: &mut Draft) -> Parsed<()> {
        const HELP: &str = "put a comma between columns, and close the list";
        let mut keys =
            Keys { table: path, constraints: Constraints::default(), primary_key_span: None };
        self.expect('(', HELP)?;
        self.list(')', HELP, |parser| match parser.is_at_key() {
            true => parser.key(&mut keys),
            false => parser.column(&mut draft.columns, Some(&mut keys)),
        })?;
        if let Some(span) = keys.primary_key_span {
            draft.places.add(TablePart::Constraints, span);
        }
        let has_keys = keys.constraints != Constraints::default();
        draft.properties.table_constraints = has_keys.then_some(keys.constraints);
        Ok(())
    }

    fn settings(&mut self, draft: &mut Draft) -> Parsed<()> {
        const HELP: &str = "after the columns come DEFAULT COLLATE, PARTITION BY, CLUSTER BY, \
                            WITH CONNECTION, OPTIONS and AS, in that order";
        if self.cursor.pass_keywords(&["DEFAULT", "COLLATE"]) {
            let collation = self.string()?.into();
            draft
                .properties
                .other_keys
                .insert(TableOption::DefaultCollation.key().into(), collation);
        }
        if self.cursor.pass_keywords(&["PARTITION", "BY"]) {
            draft.places.add(TablePart::Partitioning, self.cursor.next.span());
            self.partitioning(draft)?;
        }
        if self.cursor.pass_keywords(&["CLUSTER", "BY"]) {
            draft.places.add(TablePart::Clustering, self.cursor.next.span());
            draft.properties.clustering = Some(Clustering { fields: self.names()? });
        }
        if self.cursor.pass_keywords(&["WITH", "CONNECTION"]) {
            let path = TablePath::read(&mut self.cursor);
            let mut path = path.ok_or_else(|| self.expected("a connection", HELP))?;
            path.qualifiers.push(path.name);
            if path.qualifiers.iter().any(|part| has_placeholder(part)) {
                let help =
                    "leave out the project, as in `us.my_connection`, or render the template first";
                return Err(self.error(path.span, "the connection's name has a placeholder", help));
            }
            set_biglake(&mut draft.properties, CONNECTION, path.qualifiers.join("."));
        }
        self.table_options(draft)?;

        let has_ended = self.cursor.is_at_end_of_statement()
            || self.cursor.next.is_keyword("AS")
            || self.is_at_end_of_template_block();
        if has_ended { Ok(()) } else { Err(self.expected("`;`", HELP)) }
    }

    /// Whether a tag such as `{% endif %}` comes next, with no more of this table behind it.
    fn is_at_end_of_template_block(&self) -> bool {
        let tag_name = self.cursor.next.text.trim_start_matches(|c: char| !c.is_alphabetic());
        let ends_block = self.cursor.next.kind == Kind::TemplateTag
            && ["end", "else", "elif"].iter().any(|start| tag_name.starts_with(start));
        let mut ahead = self.cursor;
        while ahead.next.kind == Kind::TemplateTag {
            ahead.advance();
        }
        let has_more_settings = ahead.next.kind == Kind::Placeholder
            || ahead.next.is_any_keyword(&["DEFAULT", "PARTITION", "CLUSTER", "OPTIONS"])
            || ahead.is_at_keywords(&["WITH", "CONNECTION"]);
        ends_block && !has_more_settings
    }
}
