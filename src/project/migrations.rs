//! Notices a SQL file that alters a table which another file creates.
//!
//! A table is what its `CREATE TABLE` says, so such a statement has no effect here.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::Entry;
use super::discover::SchemaFile;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::schema::{SchemaFormat, sql};

pub(super) fn warnings(files: &[SchemaFile], entries: &[Entry]) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    let is_sql = |file: &&SchemaFile| SchemaFormat::of_path(&file.path) == SchemaFormat::Sql;
    let by_id: LazyCell<HashMap<_, _>, _> =
        LazyCell::new(|| entries.iter().map(|entry| (entry.id(), entry)).collect());
    for file in files.iter().filter(is_sql) {
        // A file that cannot be read has been reported.
        let Ok(source) = Source::read(&file.path) else { continue };
        if !source.text.to_ascii_uppercase().contains("ALTER") {
            continue;
        }
        for (name, span) in sql::altered_tables(&source) {
            let Some(entry) = by_id.get(name.as_str()) else { continue };
            let schema = entry.table().path().display();
            let warning = Diagnostic::warning(format!(
                "this ALTER TABLE does not change `{schema}`"
            ))
            .at(source.locate(span))
            .with_help("make the change there too; a file of migrations goes under `exclude` in bqschema.toml");
            warnings.push(warning);
        }
    }
    warnings
}
