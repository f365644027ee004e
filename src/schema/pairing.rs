//! Pairs the columns of two versions of a table or record. All that compares two schemas uses it.

use std::collections::HashMap;

use super::{Column, Rename, fold_case};

/// Two lists of columns, paired by name in any letter case.
pub(crate) struct Pairing<'a> {
    columns: &'a [Column],
    others: &'a [Column],
    /// For each of `columns`, the position of its partner among `others`.
    partner_positions: Vec<Option<usize>>,
    /// The positions among `others` that have no partner, sorted.
    left_over: Vec<usize>,
}

/// A column, and its namesake on the other side.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub column: &'a Column,
    pub partner: Option<&'a Column>,
    pub partner_position: Option<usize>,
}

impl<'a> Pairing<'a> {
    pub fn new(columns: &'a [Column], others: &'a [Column]) -> Self {
        Self::with_renames(columns, others, &[])
    }

    /// The `renames` lead from the names of `others` to those of `columns`.
    pub fn with_renames(columns: &'a [Column], others: &'a [Column], renames: &[Rename]) -> Self {
        let new_name = |other: &'a Column| {
            let rename =
                renames.iter().find(|rename| rename.from.eq_ignore_ascii_case(&other.name));
            rename.map_or_else(
                || fold_case(&other.name),
                |rename| rename.to.to_ascii_lowercase().into(),
            )
        };
        let mut unpaired: HashMap<_, _> = others.iter().map(new_name).zip(0_usize..).collect();
        let partner_positions =
            columns.iter().map(|column| unpaired.remove(&fold_case(&column.name))).collect();
        let mut left_over: Vec<_> = unpaired.into_values().collect();
        left_over.sort_unstable();
        Self { columns, others, partner_positions, left_over }
    }

    /// Each of the first list's columns, in their order.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<'a>> {
        let positions = self.partner_positions.iter().copied();
        self.columns.iter().zip(positions).map(|(column, partner_position)| Pair {
            column,
            partner: partner_position.map(|position| &self.others[position]),
            partner_position,
        })
    }

    /// The columns that only the first list has.
    pub fn only_in_first(&self) -> impl Iterator<Item = &'a Column> {
        self.pairs().filter(|pair| pair.partner.is_none()).map(|pair| pair.column)
    }

    /// The columns that only the second list has.
    pub fn only_in_second(&self) -> impl Iterator<Item = &'a Column> {
        self.left_over.iter().map(|&position| &self.others[position])
    }

    /// Whether the columns that both lists have stand in different orders.
    pub fn is_reordered(&self) -> bool {
        !self.partner_positions.iter().flatten().is_sorted()
    }
}
