//! The code for a column that `[rust.types]` gives a user's own type.

use minijinja::Value;

use super::structs::{method, string_literal};
use super::types::Scope;
use crate::codegen::template::view;
use crate::layout::{Field, ValueType};
use crate::project::Entry;

const RUNTIME: &str = "::bqschema::row::custom";

pub(super) struct Custom<'a> {
    table: &'a str,
    /// The column's dotted path.
    path: String,
    field: &'a Field<'a>,
    rust_type: &'a str,
}

impl<'a> Custom<'a> {
    /// `parent_path` is empty, or ends in a dot.
    pub fn of(entry: &'a Entry, parent_path: &str, field: &'a Field<'a>) -> Option<Self> {
        let rust_type = entry.custom_types.of(parent_path, field.column)?;
        let path = format!("{parent_path}{}", field.column.name);
        Some(Self { table: entry.name(), path, field, rust_type })
    }

    pub fn rust_type(&self) -> &'a str {
        self.rust_type
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// The type in the runtime that converts it.
    pub fn strategy(&self) -> String {
        match self.field.value_type {
            ValueType::String { .. } => format!("{RUNTIME}::ByText"),
            _ => {
                format!("{RUNTIME}::ByValue<{}>", Scope::ABSOLUTE.value_type(self.field, "", None))
            }
        }
    }

    /// Two arguments: what errors call the column, and the result of converting the struct's field.
    pub fn conversion_of(&self, field_name: &str, column: &str) -> String {
        format!(
            "{}, <{} as {RUNTIME}::Conversion<{}>>::{}(&self.{field_name})",
            string_literal(column),
            self.strategy(),
            self.rust_type,
            method(self.field.cardinality)
        )
    }

    /// What makes rustc name the column if the type does not fit it.
    pub fn assertion(&self) -> Value {
        let needs = match self.field.value_type {
            ValueType::String { .. } => "`Display` and `FromStr`".to_owned(),
            _ => {
                let value_type = Scope::BARE.value_type(self.field, "", None);
                format!("`From` or `TryFrom`, both to and from `{value_type}`")
            }
        };
        // rustc fills in what stands in braces.
        let column = format!("{}.{}", self.table, self.path).replace('{', "{{").replace('}', "}}");
        view! {
            message: string_literal(&format!("`{{Self}}` does not fit the column `{column}`")),
            note: string_literal(&format!("it needs `Clone`, `Debug`, `PartialEq`, and {needs}")),
            strategy: self.strategy(),
            type: self.rust_type,
        }
    }
}
