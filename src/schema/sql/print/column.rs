//! Prints a column, as `CREATE TABLE` and `ADD COLUMN` take it.

use super::{Loss, Quoting, pairs, quoted, quoted_name, string};
use crate::schema::column::{DATA_POLICY_KEYS, GOVERNANCE_TAGS};
use crate::schema::sql::is_one_expression;
use crate::schema::{Column, Generated, Mode, Type};

/// A `STRUCT` whose fields are longer than this has each on a line of its own.
const MAX_INLINE_FIELDS: usize = 60;
const INDENT: &str = "  ";

/// A top-level column that stands one level into its statement. Gives none if SQL cannot hold it.
pub(crate) fn definition<'a>(
    column: &'a Column,
    quoting: Quoting,
    losses: &mut Vec<Loss<'a>>,
) -> Option<String> {
    Printer { quoting, losses }.column(column, 1)
}

pub(crate) fn collate(column: &Column) -> String {
    let collation = column.collation.as_deref();
    collation.map(|name| format!(" COLLATE {}", quoted(name, '\''))).unwrap_or_default()
}

pub(crate) fn as_array_if_repeated(column: &Column, element: String) -> String {
    if column.mode == Mode::Repeated { format!("ARRAY<{element}>") } else { element }
}

struct Printer<'a, 'l> {
    quoting: Quoting,
    losses: &'l mut Vec<Loss<'a>>,
}

impl<'a> Printer<'a, '_> {
    fn lose(&mut self, column: &'a Column, what: impl Into<String>) {
        self.losses.push(Loss { what: what.into(), column: Some(column), is_harmless: false });
    }

    fn lose_harmlessly(&mut self, column: &'a Column, what: impl Into<String>) {
        self.losses.push(Loss { what: what.into(), column: Some(column), is_harmless: true });
    }

    /// `depth` is 1 for a top-level column.
    fn column(&mut self, column: &'a Column, depth: usize) -> Option<String> {
        let element = match &column.kind {
            Type::Foreign(_) => {
                self.lose(column, "the FOREIGN type");
                return None;
            }
            Type::Record(fields) => self.struct_type(fields, depth),
            other => other.to_string(),
        };
        let kind = as_array_if_repeated(column, element + &collate(column));
        let name = match self.quoting {
            Quoting::Always => quoted_name(&column.name),
            #[cfg(feature = "schema")]
            Quoting::WhereNeeded => super::name(&column.name),
        };
        let mut text = format!("{name} {kind}");
        match column.default.as_deref() {
            Some(_) if depth > 1 => self.lose_harmlessly(column, "the default of a nested field"),
            Some(sql) if is_one_expression(sql) => text += &format!(" DEFAULT {sql}"),
            Some(_) => self.lose(column, "a default that is not one expression"),
            None => {}
        }
        let mut options = self.options(column);
        if let Some(generated) = &column.generated {
            match generation_clause(generated, &mut options) {
                Some(clause) if column.default.is_none() => text += &clause,
                _ => self.lose(column, "the `generatedColumn`"),
            }
        }
        if column.mode == Mode::Required {
            text += " NOT NULL";
        }
        if !options.is_empty() {
            text += &format!(" OPTIONS ({})", options.join(", "));
        }
        Some(text)
    }

    fn struct_type(&mut self, fields: &'a [Column], depth: usize) -> String {
        let fields: Vec<_> =
            fields.iter().filter_map(|field| self.column(field, depth + 1)).collect();
        if fields.iter().map(|field| field.len() + 2).sum::<usize>() <= MAX_INLINE_FIELDS {
            return format!("STRUCT<{}>", fields.join(", "));
        }
        let outer = INDENT.repeat(depth);
        let separator = format!(",\n{outer}{INDENT}");
        format!("STRUCT<\n{outer}{INDENT}{}\n{outer}>", fields.join(&separator))
    }

    fn options(&mut self, column: &'a Column) -> Vec<String> {
        let mut options = Vec::new();
        if let Some(description) = &column.description {
            options.push(format!("description = {}", string(description)));
        }
        if let Some(rounding) = column.rounding {
            options.push(format!("rounding_mode = {}", string(rounding.name())));
        }
        if column.policy_tags.as_ref().is_some_and(|tags| !tags.is_empty()) {
            self.lose(column, "the policy tag");
        }
        if column.states_data_policies() {
            match column.data_policies().into_iter().map(data_policy).collect::<Option<Vec<_>>>() {
                Some(policies) => {
                    options.push(format!("data_policies = [{}]", policies.join(", ")))
                }
                None => self.lose(column, "a data policy of this name"),
            }
        }
        let (tags_key, inner_key) = GOVERNANCE_TAGS;
        for (key, value) in &column.other_keys {
            if key == tags_key {
                let tags = pairs(&value[inner_key]).unwrap_or("[]".to_owned());
                options.push(format!("data_governance_tags = {tags}"));
            } else if !DATA_POLICY_KEYS.contains(&key.as_str()) {
                self.lose_harmlessly(column, format!("the key `{key}`"));
            }
        }
        options
    }
}

/// SQL names a policy as `PROJECT.region-LOCATION.ID`, and the REST API by its path.
fn data_policy(path: &str) -> Option<String> {
    let parts: Vec<_> = path.split('/').collect();
    let ["projects", project, "locations", location, "dataPolicies", id] = parts[..] else {
        return None;
    };
    let has_quotes = path.contains(['\'', '"', '\\']);
    (!has_quotes).then(|| string(&format!("{{'name':'{project}.region-{location}.{id}'}}")))
}

fn generation_clause(generated: &Generated, options: &mut Vec<String>) -> Option<String> {
    let details = generated.other_keys.get(Generated::DETAILS)?;
    let expression =
        details[Generated::EXPRESSION].as_str().filter(|sql| is_one_expression(sql))?;
    if let Some(is_asynchronous) = details[Generated::ASYNCHRONOUS].as_bool() {
        options.push(format!("asynchronous = {}", is_asynchronous.to_string().to_uppercase()));
    }
    let when = if generated.is_always() { "ALWAYS" } else { "BY DEFAULT" };
    let stored = if details[Generated::STORED] == true { " STORED" } else { "" };
    Some(format!(" GENERATED {when} AS ({expression}){stored}"))
}
