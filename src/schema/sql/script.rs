//! Finds the tables among the statements of a file.
//!
//! `CREATE` is a reserved word, so it starts a statement wherever it stands. That finds a table
//! inside `BEGIN` or `IF` with no grammar for those.

use std::collections::HashMap;

use super::cursor::Cursor;
use super::names::TablePath;
use super::parser::{Parser, RENDER_THE_TEMPLATE};
use super::tokens::{Kind, Token};
use crate::diagnostic::{Diagnostic, Diagnostics, Source, closest};
use crate::schema::table::Draft;

/// What follows the name of a table that has no list of columns.
const CLAUSES_WITHOUT_COLUMNS: [&str; 9] =
    ["AS", "LIKE", "COPY", "CLONE", "DEFAULT", "PARTITION", "CLUSTER", "WITH", "OPTIONS"];

/// A statement that bears on a table.
enum Statement<'a> {
    /// The cursor is at its column list.
    Create(TablePath, Cursor<'a>),
    Alter(TablePath),
}

/// Each table of the file, as far as it can be read, with the problems in its statement.
pub(in crate::schema) fn read(source: &Source) -> Result<Vec<(Draft, Diagnostics)>, Diagnostic> {
    let mut tables: Vec<(Draft, Diagnostics)> = Vec::new();
    let mut created = HashMap::<String, (TablePath, usize)>::new();
    let mut altered = Vec::new();
    let mut cursor = Cursor::new(&source.text);
    while let Some(statement) = next_statement(&mut cursor, source)? {
        let (path, at_columns) = match statement {
            Statement::Create(path, at_columns) => (path, at_columns),
            Statement::Alter(path) => {
                altered.push(path);
                continue;
            }
        };
        let mut parser = Parser::new(at_columns, source);
        let draft = parser.table(&path);
        cursor = parser.cursor;
        let problems = parser.findings.into_problems();
        if let Some((first, index)) = created.get(&path.name) {
            tables[*index].1.push(created_twice(first, &path, source));
        } else {
            created.insert(path.name.clone(), (path, tables.len()));
            tables.push((draft, problems));
        }
    }
    for path in altered {
        if let Some((_, index)) = created.get(&path.name).filter(|(table, _)| table.could_be(&path))
        {
            let message = format!("ALTER TABLE changes `{}` after it is created", path.name);
            let help = "make the change in its CREATE TABLE; `bqschema diff --format sql` then prints the ALTER TABLE";
            let error = Diagnostic::error(message).at(source.locate(path.span)).with_help(help);
            tables[*index].1.push(error);
        }
    }
    Ok(tables)
}

fn created_twice(first: &TablePath, second: &TablePath, source: &Source) -> Diagnostic {
    Diagnostic::error(format!("the file has two tables called `{}`", second.name))
        .at(source.locate(second.span.clone()))
        .with_related(source.locate(first.span.clone()), "the first is here")
        .with_help("keep one; tables of different datasets go in different folders")
}

/// What a file holds, found without reading any column.
#[cfg(feature = "builder")]
#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The names of its tables.
    pub created: Vec<String>,
    /// If the file is one `CREATE TABLE` and nothing else: its bytes from the column list on.
    pub lone_definition: Option<std::ops::Range<usize>>,
}

#[cfg(feature = "builder")]
pub(crate) fn outline(source: &Source) -> Result<Outline, Diagnostic> {
    let mut outline = Outline::default();
    let mut cursor = Cursor::new(&source.text);
    while let Some(statement) = next_statement(&mut cursor, source)? {
        if let Statement::Create(path, _) = statement {
            outline.created.push(path.name);
        }
    }

    let mut cursor = Cursor::new(&source.text);
    if cursor.pass_keywords(&["CREATE"])
        && let Some(Statement::Create(path, at_columns)) = after_create(cursor, source)?
    {
        let mut parser = Parser::new(at_columns, source);
        parser.table(&path);
        let definition = parser.cursor.span_since(&at_columns);
        while parser.cursor.pass(';') {}
        outline.lone_definition = (parser.cursor.next.kind == Kind::End).then_some(definition);
    }
    Ok(outline)
}

/// The name in each `ALTER TABLE`, with its bytes in the file.
#[cfg(feature = "builder")]
pub(crate) fn altered_tables(source: &Source) -> Vec<(String, std::ops::Range<usize>)> {
    let mut altered = Vec::new();
    let mut cursor = Cursor::new(&source.text);
    while let Ok(Some(statement)) = next_statement(&mut cursor, source) {
        if let Statement::Alter(path) = statement {
            altered.push((path.name, path.span));
        }
    }
    altered
}

/// False for a script, and for a statement that runs others.
#[cfg(feature = "client")]
pub(crate) fn is_one_statement(sql: &str) -> bool {
    let mut cursor = Cursor::new(sql);
    let runs_others = cursor.next.is_any_keyword(&["CALL", "EXECUTE"]);
    while !cursor.is_at_end_of_statement() {
        cursor.advance();
    }
    cursor.pass(';');
    !runs_others && cursor.next.kind == Kind::End
}

/// Passes tokens until one has started a statement that bears on a table.
fn next_statement<'a>(
    cursor: &mut Cursor<'a>,
    source: &Source,
) -> Result<Option<Statement<'a>>, Diagnostic> {
    loop {
        let before = cursor.previous.kind;
        let token = cursor.advance();
        let statement = match token.kind {
            Kind::End => return Ok(None),
            Kind::Unclosed => return Err(unclosed(token, source)),
            Kind::Symbol('\0') => {
                let help = "UTF-16 without a byte order mark has them; save it as UTF-8";
                let error = Diagnostic::error("the file holds NUL bytes").with_help(help);
                return Err(error.at(source.locate(token.span())));
            }
            // After a dot, a keyword is the name of a field.
            _ if before == Kind::Symbol('.') => None,
            _ if token.is_keyword("CREATE") => after_create(*cursor, source)?,
            _ if token.is_keyword("ALTER") => after_alter(*cursor),
            Kind::Word if matches!(before, Kind::End | Kind::Symbol(';')) => {
                refuse_typo(token, "CREATE", source)?;
                None
            }
            _ => None,
        };
        if statement.is_some() {
            return Ok(statement);
        }
    }
}

fn after_create<'a>(
    mut cursor: Cursor<'a>,
    source: &Source,
) -> Result<Option<Statement<'a>>, Diagnostic> {
    if let Some(template) = template_before_columns(cursor) {
        return Err(Diagnostic::error("a template stands between CREATE and the table's columns")
            .at(source.locate(template.span()))
            .with_help(RENDER_THE_TEMPLATE));
    }
    cursor.pass_keywords(&["OR", "REPLACE"]);
    if !cursor.pass_keywords(&["TABLE"]) {
        refuse_typo(cursor.next, "TABLE", source)?;
        return Ok(None);
    }
    cursor.pass_keywords(&["IF", "NOT", "EXISTS"]);
    let at_name = cursor;
    let path = TablePath::read(&mut cursor);
    let has_columns = cursor.is_at('(');
    let is_function = at_name.next.is_keyword("FUNCTION") && !has_columns;
    let has_no_columns = cursor.is_at_end_of_statement()
        || cursor.next.is_any_keyword(&CLAUSES_WITHOUT_COLUMNS)
        || cursor.next.is_template();
    match path {
        Some(path) if has_columns => {
            let is_temporary =
                path.dataset().is_some_and(|name| name.eq_ignore_ascii_case("_SESSION"));
            Ok((!is_temporary).then_some(Statement::Create(path, cursor)))
        }
        _ if is_function || has_no_columns => Ok(None),
        _ => Err(Diagnostic::error("expected the table's name, and then its columns")
            .at(source.locate(at_name.next.start..cursor.next.end()))
            .with_help("write CREATE TABLE IF NOT EXISTS dataset.name (id INT64)")),
    }
}

/// A template that keeps a table with columns from being read. The cursor is after `CREATE`.
fn template_before_columns(mut cursor: Cursor<'_>) -> Option<Token<'_>> {
    let mut template = None;
    while !cursor.pass_keywords(&["TABLE"]) {
        let token = cursor.advance();
        if token.is_template() {
            template = template.or(Some(token));
        } else if !token.is_any_keyword(&["OR", "REPLACE", "TEMP", "TEMPORARY"]) {
            return None;
        }
    }
    cursor.pass_keywords(&["IF", "NOT", "EXISTS"]);
    TablePath::read(&mut cursor);
    if template.is_none() && !cursor.next.is_template() {
        return None;
    }
    let template = template.unwrap_or(cursor.next);
    while !cursor.is_at('(') && !cursor.is_at_end_of_statement() {
        let token = cursor.advance();
        if token.is_any_keyword(&CLAUSES_WITHOUT_COLUMNS) || token.is_keyword("CREATE") {
            return None;
        }
    }
    Some(template)
}

fn after_alter(mut cursor: Cursor<'_>) -> Option<Statement<'_>> {
    if !cursor.pass_keywords(&["TABLE"]) {
        return None;
    }
    cursor.pass_keywords(&["IF", "EXISTS"]);
    TablePath::read(&mut cursor).map(Statement::Alter)
}

/// A statement with such a typo would be passed over, and its table would be missing without a word.
fn refuse_typo(token: Token<'_>, keyword: &str, source: &Source) -> Result<(), Diagnostic> {
    if token.kind == Kind::Word && closest(token.text, [keyword]).is_some() {
        let error = Diagnostic::error(format!("unknown word `{}`", token.text));
        return Err(error
            .at(source.locate(token.span()))
            .with_help(format!("did you mean {keyword}?")));
    }
    Ok(())
}

fn unclosed(token: Token<'_>, source: &Source) -> Diagnostic {
    let (what, help) = match token.text.as_bytes()[0] {
        b'/' => ("comment", "close it with `*/`"),
        b'`' => ("name", "close it with a backtick"),
        b'{' | b'$' => ("template", "close its braces"),
        _ => (
            "string",
            r"close it on its line, or use triple quotes; a quote inside it is written \'",
        ),
    };
    Diagnostic::error(format!("this {what} is never closed"))
        .at(source.locate(token.start..token.start + 1))
        .with_help(help)
}
