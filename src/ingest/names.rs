//! Finds a name among those of the columns, as fast as rows bring them.

use foldhash::HashMap;

use crate::schema::fold_case;

/// Finds the index of a name, in any letter case.
#[derive(Clone, Debug, Default)]
pub(super) struct NameIndex {
    /// Each name as it was given, and in lower case.
    by_name: HashMap<Box<[u8]>, usize>,
    /// The names of up to 16 bytes again, as numbers, which hash and compare faster.
    by_short_name: HashMap<u128, usize>,
}

impl NameIndex {
    pub fn insert(&mut self, name: &str, index: usize) {
        for spelling in [name.as_bytes(), fold_case(name).as_bytes()] {
            self.by_name.insert(spelling.into(), index);
            if spelling.len() <= 16 {
                self.by_short_name.insert(first_16(spelling), index);
            }
        }
    }

    /// For a key that holds no NUL. `text` starts with its opening quote.
    #[inline(always)]
    pub fn find_plain(&self, key: &[u8], text: &[u8]) -> Option<usize> {
        match text[1..].first_chunk() {
            Some(&head) if key.len() <= 16 => {
                self.by_short_name.get(&(u128::from_le_bytes(head) & MASKS[key.len()]))
            }
            _ => self.by_name.get(key),
        }
        .copied()
    }

    /// `scratch` holds the key in lower case, if it comes to that.
    #[inline]
    pub fn find(&self, key: &[u8], scratch: &mut Vec<u8>) -> Option<usize> {
        self.by_name.get(key).copied().or_else(|| {
            scratch.clear();
            scratch.extend(key.iter().map(u8::to_ascii_lowercase));
            self.by_name.get(&scratch[..]).copied()
        })
    }
}

/// A key as JSON writes it, with its quotes and its colon.
#[derive(Clone, Debug)]
pub(super) struct Key {
    text: Box<[u8]>,
    /// The first 16 bytes of the text, and which of those bits count.
    head: u128,
    mask: u128,
}

/// For each length, the bits of that many first bytes.
static MASKS: [u128; 17] = {
    let (mut masks, mut length) = ([0; 17], 1);
    while length <= 16 {
        masks[length] = u128::MAX >> (128 - 8 * length);
        length += 1;
    }
    masks
};

fn first_16(text: &[u8]) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)))
}

impl Key {
    pub fn new(column: &str) -> Self {
        let text = crate::row::json::key(column).into_bytes();
        Self { head: first_16(&text), mask: MASKS[text.len().min(16)], text: text.into() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.text.len()
    }

    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(&head) if u128::from_le_bytes(head) & self.mask != self.head => false,
            Some(_) if self.len() <= 16 => true,
            _ => text.starts_with(&self.text),
        }
    }
}
