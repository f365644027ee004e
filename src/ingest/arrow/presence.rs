//! Which cells of each row take any work. A NULL mostly takes none, and in a wide table most cells are NULL.

use super::column::Struct;

const WORD_BITS: usize = u64::BITS as usize;

/// A bit for each column of each row.
pub(super) struct Presence {
    words: Vec<u64>,
    words_per_row: usize,
}

impl Presence {
    /// `is_used` and `minds_null` say, for each column, whether its values and its NULLs matter.
    pub fn new(
        fields: &Struct,
        is_used: impl Iterator<Item = bool>,
        minds_null: impl Iterator<Item = bool>,
    ) -> Self {
        let words_per_row = fields.columns.len().div_ceil(WORD_BITS);
        // Each column starts as what most of its cells are, so that only the others are visited.
        let mut usual_row = vec![0_u64; words_per_row];
        let mut exceptions = Vec::new();
        for (position, (column, (is_used, minds_null))) in
            fields.columns.iter().zip(is_used.zip(minds_null)).enumerate()
        {
            let nulls = column.nulls().filter(|_| is_used && !minds_null);
            let is_mostly_null = nulls.is_some_and(|nulls| 2 * nulls.null_count() > nulls.len());
            usual_row[position / WORD_BITS] |=
                u64::from(is_used && !is_mostly_null) << (position % WORD_BITS);
            exceptions.extend(nulls.map(|nulls| {
                (position, if is_mostly_null { nulls.inner().clone() } else { !nulls.inner() })
            }));
        }
        let mut words = usual_row.repeat(fields.rows);
        for (position, rows) in exceptions {
            for row in rows.set_indices() {
                words[row * words_per_row + position / WORD_BITS] ^= 1 << (position % WORD_BITS);
            }
        }
        Self { words, words_per_row }
    }

    /// Calls `visit` with the position of each column that matters in the row.
    #[inline(always)]
    pub fn for_each<E>(
        &self,
        row: usize,
        mut visit: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let words = &self.words[row * self.words_per_row..][..self.words_per_row];
        for (word_index, &word) in words.iter().enumerate() {
            let mut left = word;
            while left != 0 {
                visit(word_index * WORD_BITS + left.trailing_zeros() as usize)?;
                left &= left - 1;
            }
        }
        Ok(())
    }
}
