//! Whether rows of a schema file can be written to a live table.

use crate::client::Error;
use crate::schema::{Column, Mode, Pairing, Table};

/// The file's schema with the live table's defaults, which decide what a null and an absent key mean.
pub(super) fn to_live(file: &Table, live: &Table) -> Result<Table, Error> {
    let mut misfits = Vec::new();
    compare(file.columns(), live.columns(), "", &mut misfits);
    if misfits.is_empty() {
        return Ok(file.overlaid_on(live));
    }
    Err(Error::invalid(format!(
        "`{}` does not fit the live table: {}",
        file.path().display(),
        misfits.join("; ")
    )))
}

fn compare(file: &[Column], live: &[Column], path: &str, misfits: &mut Vec<String>) {
    let pairing = Pairing::new(file, live);
    for pair in pairing.pairs() {
        let name = format!("{path}{}", pair.column.name);
        let Some(live_column) = pair.partner else {
            misfits.push(format!("the table has no `{name}`"));
            continue;
        };
        let (file_shape, live_shape) = (shape(pair.column), shape(live_column));
        if file_shape != live_shape {
            misfits.push(format!("`{name}` is {live_shape} there, not {file_shape}"));
            continue;
        }
        let (file_fields, live_fields) = (pair.column.kind.columns(), live_column.kind.columns());
        compare(file_fields, live_fields, &format!("{name}."), misfits);
    }
    for column in pairing.only_in_second() {
        if column.is_mandatory() && column.is_writable() {
            misfits.push(format!("the file lacks the REQUIRED `{path}{}`", column.name));
        }
    }
}

/// What decides how a column's values travel.
fn shape(column: &Column) -> String {
    let repeated = if column.mode == Mode::Repeated { "REPEATED " } else { "" };
    format!("{repeated}{}", column.kind.name())
}
