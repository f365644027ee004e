//! Holds the column names of a whole file against the table, before any of its rows is read.

use std::collections::HashSet;

use super::members::{Object, given_twice};
use crate::diagnostic::Remedy;
use crate::row::{Error, ErrorKind};
use crate::schema::fold_case;
use crate::schema::validate::is_allowed_in_column_name;

/// The columns that an input may have.
#[derive(Clone, Debug)]
pub(super) enum Expected {
    /// Those of a table.
    Table { root: Object, ignores_unknown: bool },
    /// Any, since a schema is being inferred. A file without a header has those of the `base`.
    Any { base: Option<Object> },
}

impl Expected {
    /// The columns that are known.
    pub fn root(&self) -> Option<&Object> {
        match self {
            Self::Table { root, .. } => Some(root),
            Self::Any { base } => base.as_ref(),
        }
    }

    /// Whether the values of a file's column are used.
    #[cfg(feature = "arrow")]
    pub fn needs(&self, name: &str) -> bool {
        matches!(self, Self::Any { .. }) || self.knows(name)
    }

    pub fn knows(&self, name: &str) -> bool {
        self.root().is_some_and(|root| root.names.find(name.as_bytes(), &mut Vec::new()).is_some())
    }

    /// Fails if no row that has the columns of these `names` could be taken.
    pub fn check(&self, names: &[&str]) -> Result<(), Error> {
        let Self::Table { root, ignores_unknown } = self else { return Ok(()) };
        let mut root = root.clone();
        for name in names {
            root.look_up(name, *ignores_unknown, &mut Vec::new())?;
        }
        if !names.iter().any(|name| self.knows(name)) {
            return Err(Error::new("it has none of the table's columns"));
        }
        root.bind(names.iter().copied()).check()
    }
}

/// What would let a file through whose names [`Expected::check`] has refused.
pub(super) fn remedy_for(refusal: &Error) -> Option<Remedy> {
    match refusal.kind() {
        ErrorKind::UnknownColumn => Some(Remedy::IgnoreUnknownColumns),
        ErrorKind::ChangeWithoutCdc => Some(Remedy::ReadRowsAsChanges),
        _ => None,
    }
}

/// The column that a file's heading stands for: `Temp_degC` for `Temp (°C)`.
///
/// BigQuery allows few marks in a name, so the parts between the others are joined by underscores.
pub(super) fn column_name(heading: &str) -> String {
    if heading.chars().all(is_allowed_in_column_name) {
        return heading.to_owned();
    }
    // A unit tells headings apart, so a symbol such as € is spelled out.
    let spell_out = |character: char| {
        let letters = deunicode::deunicode_char(character);
        let letters = letters.filter(|_| !is_allowed_in_column_name(character));
        letters.map_or_else(|| character.to_string(), str::to_owned)
    };
    let spelled: String = heading.chars().map(spell_out).collect();
    let parts = spelled.split(|character| !is_allowed_in_column_name(character)).map(str::trim);
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    // An empty name would say that the column has no heading.
    if parts.is_empty() { heading.to_owned() } else { parts.join("_") }
}

pub(super) fn refuse_repeated(names: &[&str]) -> Result<(), Error> {
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(fold_case(name)));
    repeated.map_or(Ok(()), |name| Err(given_twice(name)))
}
