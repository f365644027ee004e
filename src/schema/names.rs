//! How the names of columns compare.

use std::borrow::Cow;

/// The form in which two spellings of one column are equal.
///
/// Only ASCII is folded: how BigQuery folds other letters is not documented.
pub(crate) fn fold_case(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

/// Whether it is an identifier in SQL and in protobuf, rather than a flexible name.
pub(crate) fn is_classic_name(name: &str) -> bool {
    name.bytes().next().is_some_and(|first| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
