//! Tells NULL from "take the default", which look alike on the wire.
//!
//! A request says once for each column how to read a missing value. So two rows that want
//! different readings of one column cannot share a request.

/// What a row wants in a column that has a default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissingValue {
    /// The row has a value, so either reading suits it.
    NotMissing,
    /// The column's default.
    Default,
    /// NULL, or an empty array.
    Null,
}

impl MissingValue {
    /// Adds what `newcomer` wants to what the rows of a `group` want, column by column.
    ///
    /// Gives false, and changes nothing, if one request cannot serve both.
    pub(crate) fn merge(group: &mut [Self], newcomer: impl Iterator<Item = Self> + Clone) -> bool {
        let can_share = |(&old, new): (&Self, Self)| {
            old == new || old == Self::NotMissing || new == Self::NotMissing
        };
        if !group.iter().zip(newcomer.clone()).all(can_share) {
            return false;
        }
        for (old, new) in group.iter_mut().zip(newcomer) {
            if new != Self::NotMissing {
                *old = new;
            }
        }
        true
    }
}
