//! A set of row numbers, held as ranges.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use rangemap::RangeSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// As text it is `0-99 101 200-`: ranges with their last row, single rows, and an open end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct RowSet(RangeSet<u64>);

/// The end of a range that takes in all later rows, however many there are.
pub(super) const OPEN_END: u64 = u64::MAX;

impl RowSet {
    /// Every row, however many there are.
    pub fn all() -> Self {
        Self::from_iter(std::iter::once(0..OPEN_END))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, row: u64) -> bool {
        self.0.contains(&row)
    }

    pub fn has_open_end(&self) -> bool {
        self.contains(OPEN_END - 1)
    }

    pub fn row_count(&self) -> u64 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    pub fn range_count(&self) -> usize {
        self.0.len()
    }

    /// In ascending order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    /// The parts of its ranges that lie within `bounds`, in ascending order.
    pub fn ranges_within(&self, bounds: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let Range { start, end } = bounds;
        let overlapping = self.0.overlapping(bounds);
        overlapping.map(move |range| range.start.max(start)..range.end.min(end))
    }

    pub fn insert(&mut self, rows: Range<u64>) {
        if !rows.is_empty() {
            self.0.insert(rows);
        }
    }

    pub fn remove(&mut self, rows: Range<u64>) {
        if !rows.is_empty() {
            self.0.remove(rows);
        }
    }

    /// Removes the `count` lowest rows.
    pub fn remove_first(&mut self, mut count: u64) {
        while count > 0
            && let Some(first) = self.0.first().cloned()
        {
            let removed = count.min(first.end - first.start);
            self.remove(first.start..first.start + removed);
            count -= removed;
        }
    }
}

impl Extend<Range<u64>> for RowSet {
    fn extend<I: IntoIterator<Item = Range<u64>>>(&mut self, ranges: I) {
        ranges.into_iter().for_each(|range| self.insert(range));
    }
}

impl FromIterator<Range<u64>> for RowSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut set = Self::default();
        set.extend(ranges);
        set
    }
}

impl fmt::Display for RowSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Range { start, end }) in self.ranges().enumerate() {
            let separator = if index == 0 { "" } else { " " };
            match end {
                OPEN_END => write!(f, "{separator}{start}-")?,
                _ if end == start + 1 => write!(f, "{separator}{start}")?,
                _ => write!(f, "{separator}{start}-{}", end - 1)?,
            }
        }
        Ok(())
    }
}

impl FromStr for RowSet {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let range = |word: &str| {
            let (first, last) = word.split_once('-').unwrap_or((word, word));
            let end =
                if last.is_empty() { OPEN_END } else { last.parse::<u64>()?.saturating_add(1) };
            Ok(first.parse()?..end)
        };
        text.split_whitespace().map(range).collect()
    }
}

impl Serialize for RowSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for RowSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_text_reads_back_and_its_first_rows_can_be_taken() {
        let mut rows: RowSet = "0-3 7 9-".parse().unwrap();
        assert_eq!(rows.ranges_within(2..11).collect::<Vec<_>>(), [2..4, 7..8, 9..11]);
        assert_eq!(rows.to_string(), "0-3 7 9-");
        rows.remove_first(6);
        assert_eq!((rows.to_string().as_str(), rows.has_open_end()), ("10-", true));
        assert_eq!("".parse(), Ok(RowSet::default()));
    }
}
