//! Notices a SQL file that alters a table which another file creates.
//!
//! A table is what its `CREATE TABLE` says, so such a statement has no effect here.

use std::collections::HashMap;

use super::Entry;
use super::discover::SchemaFile;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::schema::{SchemaFormat, sql};

/// Only the files that create no table are looked at, which is where migrations are kept.
pub(super) fn warnings(files_without_tables: &[&SchemaFile], entries: &[Entry]) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    if files_without_tables.is_empty() {
        return warnings;
    }
    let by_id: HashMap<_, _> = entries.iter().map(|entry| (entry.id(), entry)).collect();
    let is_sql = |file: &&&SchemaFile| SchemaFormat::of_path(&file.path) == SchemaFormat::Sql;
    for source in
        files_without_tables.iter().filter(is_sql).flat_map(|file| Source::read(&file.path))
    {
        for (name, span) in sql::outline(&source).unwrap_or_default().altered {
            let Some(entry) = by_id.get(name.as_str()) else { continue };
            let schema = entry.table().path().display();
            let warning = Diagnostic::warning(format!(
                "this ALTER TABLE does not change `{schema}`"
            ))
            .at(source.locate(span))
            .with_help(
                "make the change there too, and list this file under `exclude` in bqschema.toml",
            );
            warnings.push(warning);
        }
    }
    warnings
}
