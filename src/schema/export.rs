//! A table as the text of a schema file, in any format.

use super::resource::Document;
use super::sql::print::{self, Loss, Quoting};
use super::validate::is_allowed_in_table_id;
use super::{SchemaFormat, Table, json, yaml};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// A table in some format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The content of a schema file.
    pub text: String,
    /// A warning for each thing that the format cannot hold, and that the text therefore lacks.
    pub losses: Diagnostics,
}

/// What a schema file calls its table.
#[derive(Clone, Copy, Debug)]
pub struct ExportName<'a> {
    /// The id of the table.
    pub id: &'a str,
    /// Whether JSON and YAML state the id, which they need only if the file's name does not give it.
    pub is_stated: bool,
    /// The dataset with which SQL qualifies names, as `project.dataset`.
    pub dataset: Option<&'a str>,
}

impl<'a> ExportName<'a> {
    /// For a file that is named after its table.
    pub fn new(id: &'a str) -> Self {
        Self { id, is_stated: false, dataset: None }
    }
}

impl Table {
    /// The table as a schema file.
    ///
    /// ```
    /// use bqschema::schema::{ExportName, SchemaFormat, Table};
    ///
    /// let table = Table::parse("users.yaml", "- {name: id, type: INTEGER, mode: REQUIRED}")?;
    /// let sql = table.export(SchemaFormat::Sql, ExportName::new("users"));
    /// assert_eq!(sql.text, "CREATE TABLE users (\n  id INT64 NOT NULL\n);\n");
    /// assert!(sql.losses.is_empty());
    /// # Ok::<(), bqschema::diagnostic::Diagnostics>(())
    /// ```
    pub fn export(&self, format: SchemaFormat, name: ExportName<'_>) -> Export {
        let write = match format {
            SchemaFormat::Json => json::write,
            SchemaFormat::Yaml => yaml::write,
            SchemaFormat::Sql => return self.export_as_sql(name),
        };
        let lost = self
            .properties
            .sql_options
            .iter()
            .map(|option| Loss::of_table(format!("the option `{}`", option.name)));
        Export {
            text: write(&Document::new(self, name.is_stated.then_some(name.id))),
            losses: self.as_warnings(lost.collect(), "a table resource"),
        }
    }

    fn export_as_sql(&self, name: ExportName<'_>) -> Export {
        let mut losses = Vec::new();
        let id = name.id.replace(|c| !is_allowed_in_table_id(c), "_");
        if id != name.id {
            losses.push(Loss::of_table(format!("the name `{}`", name.id)));
        }
        let qualified = match name.dataset {
            Some(dataset) => print::quoted_name(&format!("{dataset}.{id}")),
            None => print::name(&id),
        };
        let text =
            print::create_table(&qualified, self, name.dataset, Quoting::WhereNeeded, &mut losses)
                + ";\n";
        Export { text, losses: self.as_warnings(losses, "SQL") }
    }

    /// What follows the table's name in its `CREATE TABLE`.
    #[cfg(feature = "cli")]
    pub(crate) fn export_sql_definition(&self) -> Export {
        let mut losses = Vec::new();
        let text = print::table_definition(self, None, Quoting::WhereNeeded, &mut losses);
        Export { text, losses: self.as_warnings(losses, "SQL") }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn copy_sql_options(&mut self, other: Option<&Self>) {
        self.properties
            .sql_options
            .extend(other.iter().flat_map(|table| table.properties.sql_options.clone()));
    }

    #[cfg(feature = "cli")]
    pub(crate) fn foreign_keys_mut(&mut self) -> &mut [super::ForeignKey] {
        self.properties.foreign_keys_mut()
    }

    fn as_warnings(&self, losses: Vec<Loss<'_>>, holder: &str) -> Diagnostics {
        let warning = |Loss { what, column, .. }| {
            let owner = column.map(|column| format!(" of `{}`", column.name)).unwrap_or_default();
            let warning = Diagnostic::warning(format!("{holder} cannot hold {what}{owner}"));
            match column.map_or_else(|| self.start(), |column| self.locate(column)) {
                Some(place) => warning.at(place),
                None => warning.in_file(self.path()),
            }
        };
        losses.into_iter().map(warning).collect()
    }
}
