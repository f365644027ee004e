//! The DDL for each change, and where it belongs among the statements of its table.

use super::change::Versions;
use super::options::foreign_keys;
use super::rules::Ddl;
use super::widened::widened;
use super::{Apply, Change, Subject};
use crate::schema::sql::is_one_expression;
use crate::schema::sql::print::{self, Quoting, names, quoted_name as name, string};
use crate::schema::{Column, Properties, TableOption};

/// The kinds of statement, in the order in which they work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    CreateTable,
    DropPrimaryKey,
    RenameTable,
    RenameColumn,
    /// It restates a STRUCT with its old fields, so it comes before any is added.
    SetType,
    AddColumn,
    AlterColumn,
    SetOptions,
    AddPrimaryKey,
    /// It is last, so that a run which fails has destroyed nothing.
    DropColumn,
    DropTable,
    NoStatement,
}

/// A change's part in one statement.
pub(super) struct Action {
    pub stage: Stage,
    /// None if the change has no statement.
    pub clause: Option<String>,
    /// Whether the statement is only shown, and never run.
    is_shown_only: bool,
}

impl Action {
    /// A table takes five statements in ten seconds, so whatever can share one does.
    pub fn shares_statement_with(&self, other: &Self) -> bool {
        let is_list =
            matches!(self.stage, Stage::AddColumn | Stage::SetOptions | Stage::DropColumn);
        let is_same_restatement = self.stage == Stage::SetType && self.clause == other.clause;
        self.stage == other.stage
            && !self.is_shown_only
            && !other.is_shown_only
            && (is_list || is_same_restatement)
    }
}

/// What a change adds to its table's statements. One that leaves the table as it is adds nothing.
pub(super) fn actions(change: &Change<'_>, dataset: Option<&str>) -> Vec<Action> {
    if change.rule.apply == Apply::None && change.ddl.is_none() {
        return Vec::new();
    }
    let clauses = change.ddl.and_then(|ddl| match change.columns.latest() {
        Some(column) => column_clauses(change, ddl, column),
        None => table_clauses(change, ddl, dataset),
    });
    let is_shown_only = change.is_left_out || change.is_expiry();
    match clauses {
        Some(clauses) => {
            let action = |(stage, clause)| Action { stage, clause: Some(clause), is_shown_only };
            clauses.into_iter().map(action).collect()
        }
        None => {
            // The patch that `apply` sends for it must come before a key is added or a column dropped.
            let stage = if change.rule.apply == Apply::Patch {
                Stage::AlterColumn
            } else {
                Stage::NoStatement
            };
            vec![Action { stage, clause: None, is_shown_only }]
        }
    }
}

/// The whole statement for the clauses of one stage.
pub(super) fn statement(
    stage: Stage,
    clauses: &[&str],
    tables: Versions<Subject<'_>>,
    dataset: Option<&str>,
) -> String {
    let subject =
        if stage <= Stage::RenameTable { tables.old.or(tables.new) } else { tables.latest() };
    let table = subject.map(|subject| qualified(subject, dataset)).unwrap_or_default();
    match stage {
        Stage::CreateTable | Stage::DropTable => format!("{};", clauses[0]),
        Stage::SetOptions => format!("ALTER TABLE {table} SET OPTIONS ({});", clauses.join(", ")),
        Stage::AddColumn | Stage::DropColumn if clauses.len() > 1 => {
            format!("ALTER TABLE {table}\n  {};", clauses.join(",\n  "))
        }
        _ => format!("ALTER TABLE {table} {};", clauses[0]),
    }
}

fn qualified(table: Subject<'_>, dataset: Option<&str>) -> String {
    match table.dataset.or(dataset) {
        Some(dataset) => format!("{}.{}", name(dataset), name(table.id)),
        None => name(table.id),
    }
}

fn table_clauses(
    change: &Change<'_>,
    ddl: Ddl,
    dataset: Option<&str>,
) -> Option<Vec<(Stage, String)>> {
    let table = change.tables.latest()?;
    let properties = table.table.properties();
    let clause = match ddl {
        Ddl::CreateTable => (Stage::CreateTable, create_table(table, dataset)?),
        Ddl::DropTable => (Stage::DropTable, format!("DROP TABLE {}", qualified(table, dataset))),
        Ddl::RenameTable => (Stage::RenameTable, format!("RENAME TO {}", name(table.id))),
        Ddl::DescribeTable => (Stage::SetOptions, description(properties.description.as_deref())),
        Ddl::SetOption => (Stage::SetOptions, option_clause(change.option?, properties)?),
        Ddl::PrimaryKey => return key_clauses(change.tables.old?, change.tables.new?),
        _ => return None,
    };
    Some(vec![clause])
}

fn key_clauses(old: Subject<'_>, new: Subject<'_>) -> Option<Vec<(Stage, String)>> {
    // A foreign key is dropped by a name that only the live table knows.
    if !foreign_keys(old).concat().eq_ignore_ascii_case(&foreign_keys(new).concat()) {
        return None;
    }
    let (old, new) = (old.table.properties(), new.table.properties());
    let drop = (!old.primary_key().is_empty())
        .then(|| (Stage::DropPrimaryKey, "DROP PRIMARY KEY".to_owned()));
    let add = (!new.primary_key().is_empty()).then(|| {
        (
            Stage::AddPrimaryKey,
            format!("ADD PRIMARY KEY ({}) NOT ENFORCED", names(new.primary_key())),
        )
    });
    Some(drop.into_iter().chain(add).collect())
}

fn description(text: Option<&str>) -> String {
    format!("description = {}", text.map_or("NULL".to_owned(), string))
}

fn option_clause(option: TableOption, properties: &Properties) -> Option<String> {
    let is_set = !option.in_words(properties).is_empty();
    let value = if is_set { print::option_value(option, properties)? } else { "NULL".to_owned() };
    Some(format!("{} = {value}", option.sql_name()?))
}

fn column_clauses(change: &Change<'_>, ddl: Ddl, column: &Column) -> Option<Vec<(Stage, String)>> {
    let alter = |action: &str| {
        (Stage::AlterColumn, format!("ALTER COLUMN {} {action}", name(&column.name)))
    };
    let set_default =
        |sql: &str| is_one_expression(sql).then(|| alter(&format!("SET DEFAULT {sql}")));
    let clause = match ddl {
        Ddl::SetType => {
            let (old, new) =
                (change.top.old.or(change.columns.old)?, change.top.new.or(change.columns.new)?);
            let new_type = widened(old, Some(new), false);
            (Stage::SetType, format!("ALTER COLUMN {} SET DATA TYPE {new_type}", name(&new.name)))
        }
        // No other statement reaches into a record.
        _ if change.top.new.is_some() => return None,
        Ddl::AddColumn => {
            let add = (Stage::AddColumn, format!("ADD COLUMN {}", added_column(column)?));
            return match column.default.as_deref() {
                Some(sql) => Some(vec![add, set_default(sql)?]),
                None => Some(vec![add]),
            };
        }
        Ddl::RenameColumn => {
            let old_name = name(&change.columns.old?.name);
            (Stage::RenameColumn, format!("RENAME COLUMN {old_name} TO {}", name(&column.name)))
        }
        Ddl::DropColumn => (Stage::DropColumn, format!("DROP COLUMN {}", name(&column.name))),
        Ddl::DropNotNull => alter("DROP NOT NULL"),
        Ddl::SetDefault => {
            column.default.as_deref().map_or_else(|| Some(alter("DROP DEFAULT")), set_default)?
        }
        Ddl::DescribeColumn => {
            alter(&format!("SET OPTIONS ({})", description(column.description.as_deref())))
        }
        Ddl::SetRounding => {
            let mode = string(column.rounding.unwrap_or_default().name());
            alter(&format!("SET OPTIONS (rounding_mode = {mode})"))
        }
        _ => return None,
    };
    Some(vec![clause])
}

/// The column without its default, which takes a statement of its own.
fn added_column(column: &Column) -> Option<String> {
    let mut without_default = column.clone();
    without_default.default = None;
    let mut losses = Vec::new();
    let definition = print::definition(&without_default, Quoting::Always, &mut losses)?;
    // A statement that left out a policy tag would expose its column. `apply` adds such a one.
    losses.iter().all(|loss| loss.is_harmless).then_some(definition)
}

fn create_table(subject: Subject<'_>, dataset: Option<&str>) -> Option<String> {
    let mut losses = Vec::new();
    let name = qualified(subject, dataset);
    let statement = print::create_table(
        &name,
        subject.table,
        subject.dataset.or(dataset),
        Quoting::Always,
        &mut losses,
    );
    (losses.iter().all(|loss| loss.is_harmless) && !subject.table.columns().is_empty())
        .then_some(statement)
}
