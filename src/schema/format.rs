//! The formats in which a schema file can be written.

use std::path::Path;

use serde::Deserialize;

/// The format of a schema file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SchemaFormat {
    /// BigQuery's own: a list of columns, or a table resource.
    Json,
    /// The same keys and wrappings as the JSON.
    Yaml,
    /// `CREATE TABLE` statements.
    Sql,
}

impl SchemaFormat {
    pub(crate) const ALL: [Self; 3] = [Self::Json, Self::Yaml, Self::Sql];

    /// The format that a file's ending stands for. It is JSON unless the ending says otherwise.
    pub fn of_path(path: &Path) -> Self {
        let ending = path.extension().unwrap_or_default();
        let has_ending = |format: &Self| {
            format.extensions().iter().any(|known| ending.eq_ignore_ascii_case(known))
        };
        Self::ALL.into_iter().find(has_ending).unwrap_or(Self::Json)
    }

    /// The endings of its files, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Json => &["json", "bq", "schema"],
            Self::Yaml => &["yaml", "yml"],
            Self::Sql => &["sql"],
        }
    }
}
