//! The statements that make the changes which DDL can make.

use std::collections::HashSet;

use super::expression::is_one_expression;
use super::sql_text::{definition, name, names, string_or_null, widened};
use crate::diagnostic::printable;
use crate::review::rules::Ddl;
use crate::review::{Apply, Change, Review};
use crate::schema::{Column, Table, Type};

impl Review<'_> {
    /// The report as SQL. Without a `dataset`, as `project.dataset`, tables are named by id alone.
    pub fn sql(&self, dataset: Option<&str>) -> String {
        let table_name = |id: &str| {
            dataset.map_or(name(id), |dataset| format!("{}.{}", name(dataset), name(id)))
        };
        let (mut text, mut restated) = (String::new(), HashSet::new());
        for change in self.changes.iter().filter(|change| change.rule.apply > Apply::None) {
            text +=
                &comment(&format!("{}: {} [{}]", change.subject(), change.detail, change.rule.id));
            let top = change.top.old.filter(|_| change.rule.ddl == Some(Ddl::SetType));
            if top.is_some_and(|top| !restated.insert(std::ptr::from_ref(top))) {
                text += "-- The statement that restates this STRUCT covers it.\n\n";
                continue;
            }
            let table =
                change.tables.latest().map(|subject| table_name(subject.id)).unwrap_or_default();
            let old_table =
                change.tables.old.map(|subject| table_name(subject.id)).unwrap_or_default();
            text += &statements(change, &table, &old_table).unwrap_or_else(|| {
                match change.rule.apply {
                    Apply::Patch => {
                        comment("No statement is given for this; `bqschema apply` does it.")
                    }
                    _ => {
                        comment(&format!("No statement is given for this. {}", change.rule.advice))
                    }
                }
            });
            text += "\n";
        }
        text
    }
}

fn comment(text: &str) -> String {
    format!("-- {}\n", printable(text))
}

fn destructive(statement: &str) -> String {
    comment("This destroys data, so it is commented out:") + &comment(statement)
}

fn statements(change: &Change<'_>, table: &str, old_table: &str) -> Option<String> {
    let ddl = change.rule.ddl?;
    let alter = |action: String| format!("ALTER TABLE {table} {action};\n");
    let Some(column) = change.columns.latest() else {
        let [old, new] = [change.tables.old, change.tables.new]
            .map(|side| side.map(|subject| subject.table.properties()));
        return Some(match ddl {
            Ddl::CreateTable => create_table(table, change.tables.new?.table)?,
            Ddl::DropTable => destructive(&format!("DROP TABLE {table};")),
            Ddl::RenameTable => {
                format!("ALTER TABLE {old_table} RENAME TO {};\n", name(change.tables.new?.id))
            }
            Ddl::DescribeTable => alter(format!(
                "SET OPTIONS (description = {})",
                string_or_null(new?.description.as_deref())
            )),
            _ => {
                let (was, is) =
                    Some((old?.primary_key(), new?.primary_key())).filter(|(was, is)| was != is)?;
                let drop = (!was.is_empty()).then(|| alter("DROP PRIMARY KEY".into()));
                let add = (!is.is_empty())
                    .then(|| alter(format!("ADD PRIMARY KEY ({}) NOT ENFORCED", names(is))));
                drop.into_iter().chain(add).collect()
            }
        });
    };
    let alter_column = |column: &Column, action: String| {
        alter(format!("ALTER COLUMN {} {action}", name(&column.name)))
    };
    let set_default = |default: Option<&str>| match default {
        None => alter_column(column, "DROP DEFAULT".into()),
        Some(sql) if is_one_expression(sql) => alter_column(column, format!("SET DEFAULT {sql}")),
        Some(sql) => comment(&format!(
            "Set the default by hand, since it is not one plain expression: {sql}"
        )),
    };
    Some(match ddl {
        Ddl::SetType => {
            let (old, new) =
                (change.top.old.or(change.columns.old)?, change.top.new.or(change.columns.new));
            alter_column(old, format!("SET DATA TYPE {}", widened(old, new, false)))
        }
        _ if change.top.new.is_some() => return None,
        Ddl::AddColumn if is_expressible(column) => {
            let default = column.default.as_deref().map(|sql| set_default(Some(sql)));
            alter(format!("ADD COLUMN {}", definition(column, None))) + &default.unwrap_or_default()
        }
        Ddl::DropColumn => {
            let rename = change.rename.map(|to| {
                let statement =
                    alter(format!("RENAME COLUMN {} TO {}", name(&column.name), name(to)));
                comment("If it is a rename, run this in place of both the addition and the drop:")
                    + &comment(statement.trim_end())
            });
            destructive(alter(format!("DROP COLUMN {}", name(&column.name))).trim_end())
                + &rename.unwrap_or_default()
        }
        Ddl::DropNotNull => alter_column(column, "DROP NOT NULL".into()),
        Ddl::SetDefault => set_default(column.default.as_deref()),
        Ddl::DescribeColumn => alter_column(
            column,
            format!(
                "SET OPTIONS (description = {})",
                string_or_null(column.description.as_deref())
            ),
        ),
        Ddl::SetRounding => alter_column(
            column,
            format!(
                "SET OPTIONS (rounding_mode = \"{}\")",
                column.rounding.unwrap_or_default().name()
            ),
        ),
        _ => return None,
    })
}

/// A definition has no place for access rules, and leaving them out would expose the column.
fn is_expressible(column: &Column) -> bool {
    let has_access_rules = column.policy_tags.iter().any(|tags| !tags.is_empty())
        || column.other_keys.keys().any(|key| key.starts_with("data"));
    !has_access_rules
        && column.generated.is_none()
        && !matches!(column.kind, Type::Foreign(_))
        && column.kind.columns().iter().all(is_expressible)
}

/// Only for a table that is nothing but columns. `apply` creates the others, settings and all.
fn create_table(name: &str, table: &Table) -> Option<String> {
    let is_plain = |column: &Column| {
        is_expressible(column) && column.default.as_deref().is_none_or(is_one_expression)
    };
    let has_settings = serde_json::to_string(table.properties()).ok()? != "{}";
    if has_settings || table.columns().is_empty() || !table.columns().iter().all(is_plain) {
        return None;
    }
    let columns: Vec<_> = table
        .columns()
        .iter()
        .map(|column| definition(column, column.default.as_deref()))
        .collect();
    Some(format!("CREATE TABLE {name} (\n  {}\n);\n", columns.join(",\n  ")))
}
