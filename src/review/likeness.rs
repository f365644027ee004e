//! Guesses which removal and which addition are the two halves of a rename.

use std::collections::HashSet;

use crate::schema::{Column, Mode, Table, fold_case};

/// Past this many pairs nothing is guessed, since the time would grow with their number.
const MAX_PAIRS: usize = 10_000;
const MIN_LIKENESS: f64 = 0.5;

/// The positions of each pair, the likeliest first. `likeness` is from 0 to 1.
pub(super) fn best_pairs<T>(
    removed: &[T],
    added: &[T],
    likeness: impl Fn(&T, &T) -> f64,
) -> Vec<(usize, usize)> {
    if removed.len().saturating_mul(added.len()) > MAX_PAIRS {
        return Vec::new();
    }
    let all_pairs = (0..removed.len()).flat_map(|old| (0..added.len()).map(move |new| (old, new)));
    let scored = all_pairs.map(|(old, new)| (likeness(&removed[old], &added[new]), old, new));
    let mut likely: Vec<_> = scored.filter(|(score, ..)| *score >= MIN_LIKENESS).collect();
    likely.sort_by(|one, other| other.0.total_cmp(&one.0));

    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (_, old, new) in likely {
        if !pairs.iter().any(|&(taken_old, taken_new)| taken_old == old || taken_new == new) {
            pairs.push((old, new));
        }
    }
    pairs
}

/// Pairs columns of one type whose names are alike, or that are the only two of their type.
pub(super) fn columns<'a>(
    dropped: &[&'a Column],
    added: &[&'a Column],
) -> Vec<(&'a Column, &'a Column)> {
    let shape = |column: &Column| (column.kind.name(), column.mode == Mode::Repeated);
    let likeness = |old: &&Column, new: &&Column| {
        if shape(old) != shape(new) {
            return 0.0;
        }
        let mut of_that_shape =
            dropped.iter().chain(added).filter(|column| shape(column) == shape(old));
        if of_that_shape.nth(2).is_none() { 1.0 } else { names(&old.name, &new.name) }
    };
    best_pairs(dropped, added, likeness)
        .into_iter()
        .map(|(old, new)| (dropped[old], added[new]))
        .collect()
}

/// A name that holds the other, as `customer` holds `cust`, is alike however much longer it is.
fn names(one: &str, other: &str) -> f64 {
    let [one, other] = [one, other].map(|name| name.to_lowercase().replace('_', ""));
    let similarity = strsim::sorensen_dice(&one, &other);
    let is_part = one.len().min(other.len()) > 2 && (one.contains(&other) || other.contains(&one));
    if is_part { similarity.max(MIN_LIKENESS) } else { similarity }
}

/// The share of their columns that both tables have.
pub(super) fn tables(one: &Table, other: &Table) -> f64 {
    let names: HashSet<_> = one.columns().iter().map(|column| fold_case(&column.name)).collect();
    let shared =
        other.columns().iter().filter(|column| names.contains(&fold_case(&column.name))).count();
    shared as f64 / (names.len() + other.columns().len() - shared).max(1) as f64
}
