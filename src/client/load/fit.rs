//! Whether rows of a schema file can be written to a live table.

use crate::client::Error;
use crate::schema::{Column, Mode, Table, fold_case};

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
    let mut unmatched: std::collections::BTreeMap<_, _> =
        live.iter().map(|column| (fold_case(&column.name), column)).collect();
    let shape = |column: &Column| {
        format!(
            "{}{}",
            if column.mode == Mode::Repeated { "REPEATED " } else { "" },
            column.kind.name()
        )
    };
    for own in file {
        let name = format!("{path}{}", own.name);
        match unmatched.remove(&fold_case(&own.name)) {
            None => misfits.push(format!("the table has no `{name}` (`bqschema apply` adds it)")),
            Some(theirs) if shape(own) != shape(theirs) => {
                misfits.push(format!("`{name}` is {} there, not {}", shape(theirs), shape(own)))
            }
            Some(theirs) => {
                compare(own.kind.columns(), theirs.kind.columns(), &format!("{name}."), misfits)
            }
        }
    }
    let needed = unmatched.values().filter(|column| column.is_mandatory() && column.is_writable());
    misfits.extend(
        needed.map(|column| format!("the file lacks the REQUIRED `{path}{}`", column.name)),
    );
}
