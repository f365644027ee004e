//! Whatever is read as a table must come back the same from each format that can hold it.

use bqschema::schema::{ExportName, SchemaFormat, Table};

pub fn read_and_export(path: &str, content: &[u8]) {
    let table = match Table::parse(path, content) {
        Ok(table) => table,
        // Showing a problem cuts text by its place, which could also panic.
        Err(problems) => return assert!(!problems.to_string().is_empty()),
    };
    for format in [SchemaFormat::Json, SchemaFormat::Yaml, SchemaFormat::Sql] {
        let export = table.export(format, ExportName::new("t"));
        if export.losses.is_empty() {
            let again = Table::parse(format!("t.{}", format.extensions()[0]), &export.text);
            let again = again.unwrap_or_else(|problems| panic!("{problems}{}", export.text));
            let shape = |table: &Table| {
                let columns = table.columns().iter();
                columns
                    .map(|column| {
                        (
                            column.name.clone(),
                            column.kind.to_string(),
                            column.mode,
                            column.description.clone(),
                        )
                    })
                    .collect::<Vec<_>>()
            };
            assert_eq!(shape(&again), shape(&table), "{}", export.text);
        }
    }
}
