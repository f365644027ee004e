//! Why a row is refused.

use std::fmt;

/// A row that its table would not accept, and the column at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    column: String,
    reason: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(Box::new(Details { column: String::new(), reason: reason.to_string() }))
    }

    /// Puts a column's name, or an element's `[index]`, in front of the path.
    #[cold]
    pub(crate) fn within(mut self, parent: &str) -> Self {
        let column = &mut self.0.column;
        let separator = if column.is_empty() || column.starts_with('[') { "" } else { "." };
        *column = format!("{parent}{separator}{column}");
        self
    }

    #[cold]
    pub(crate) fn at_index(self, index: usize) -> Self {
        self.within(&format!("[{index}]"))
    }

    /// The dotted path of the column, such as `payments[2].amount`; none if the whole row is wrong.
    pub fn column(&self) -> Option<&str> {
        Some(self.0.column.as_str()).filter(|path| !path.is_empty())
    }

    /// What is wrong, without the column.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(column) = self.column() {
            write!(f, "column `{}`: ", column.escape_debug())?;
        }
        f.write_str(self.reason())
    }
}

impl std::error::Error for Error {}
