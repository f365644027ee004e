//! Matches the keys of JSON objects to a layout's fields, and remembers which keys a row had.

use foldhash::HashMap;

use crate::diagnostic::closest;
use crate::ingest::MissingValue;
use crate::layout::{Cardinality, Field, Layout, ValueType};
use crate::schema::{Mode, fold_case};

/// Bounds the memory for an input whose keys are data, and so never repeat.
const MAX_REMEMBERED_SUGGESTIONS: usize = 1024;

/// The keys that a row, or one of its records, may have.
#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub members: Vec<Member>,
    pub names: NameIndex,
    /// Columns that exist, and that no row may give a value.
    pub unwritable: Vec<String>,
    pub is_root: bool,
    /// How many members every object must have.
    pub mandatory_count: usize,
    /// Counts the objects that have been read, so that nothing has to be reset between them.
    pub current_object: u64,
    /// For each unknown key so far, the member that it may be a typo for.
    suggestions: HashMap<Box<str>, Option<usize>>,
}

/// One key of an [`Object`]: its field, and what was last seen of it.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub name: Box<str>,
    pub key: Key,
    pub number: u32,
    pub value_type: ValueType,
    pub is_repeated: bool,
    pub may_be_null: bool,
    pub is_mandatory: bool,
    /// The keys of a `RECORD`. Any other type has none.
    pub record: Option<Box<Object>>,
    /// The parent's `current_object` when it last had this key.
    pub last_seen_in: u64,
    /// Whether it was null or an empty array then.
    pub was_empty: bool,
    /// How many bytes the length of its last long string took, as a guess for the next.
    pub length_width: usize,
}

/// A key as JSON writes it, with its quotes and its colon.
#[derive(Clone, Debug)]
pub(in crate::ingest) struct Key {
    text: Box<[u8]>,
    /// The first 16 bytes of the text, and which of those bits count.
    head: u128,
    mask: u128,
}

impl Object {
    pub fn root(layout: &Layout<'_>) -> Self {
        let unwritable = layout.table().columns().iter().filter(|column| !column.is_writable());
        Self {
            unwritable: unwritable.map(|column| column.name.clone()).collect(),
            is_root: true,
            ..Self::new(layout.fields())
        }
    }

    fn new(fields: &[Field<'_>]) -> Self {
        let members: Vec<_> = fields.iter().map(Member::new).collect();
        let mut names = NameIndex::default();
        for (index, member) in members.iter().enumerate() {
            names.insert(&member.name, index);
        }
        Self {
            names,
            mandatory_count: members.iter().filter(|member| member.is_mandatory).count(),
            members,
            ..Self::default()
        }
    }

    /// The name that an unknown key may be a typo for.
    ///
    /// The same typo is usually on every row, and the search compares it with every name.
    pub fn suggestion(&mut self, key: &str) -> Option<&str> {
        if !self.suggestions.contains_key(key) {
            if self.suggestions.len() == MAX_REMEMBERED_SUGGESTIONS {
                self.suggestions.clear();
            }
            let name = closest(key, self.members.iter().map(|member| &*member.name));
            let index = name.map(|name| self.names.by_name[name.as_bytes()]);
            self.suggestions.insert(key.into(), index);
        }
        self.suggestions[key].map(|index| &*self.members[index].name)
    }

    /// What the object that was read last wants in a member that has a default.
    pub fn missing_value(&self, index: usize) -> MissingValue {
        let member = &self.members[index];
        if member.last_seen_in != self.current_object {
            MissingValue::Default
        } else if member.was_empty {
            MissingValue::Null
        } else {
            MissingValue::NotMissing
        }
    }
}

/// Finds the index of a name, in any letter case.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) struct NameIndex {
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

impl Member {
    fn new(field: &Field<'_>) -> Self {
        let is_mandatory = field.cardinality == Cardinality::Required;
        Self {
            name: field.column.name.as_str().into(),
            key: Key::new(&field.column.name),
            number: field.number,
            value_type: field.value_type,
            is_repeated: field.cardinality == Cardinality::Repeated,
            may_be_null: !is_mandatory && field.column.mode != Mode::Required,
            is_mandatory,
            record: field.record().map(|record| Box::new(Object::new(&record.fields))),
            last_seen_in: 0,
            was_empty: false,
            length_width: 1,
        }
    }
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
