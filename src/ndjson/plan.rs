//! What the encoder needs to know of each column, laid out for speed.

use foldhash::HashMap;

use super::Fill;
use crate::layout::{Count, Field as LayoutField, Layout, Message};
use crate::row::limit::{MaxLength, Precision};
use crate::schema::{Column, Mode, RangeElement, Type, fold_case};

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub fields: Vec<Field>,
    /// Each name as the schema spells it, and in lower case.
    by_name: HashMap<Box<[u8]>, usize>,
    /// The names of up to 16 bytes again, as numbers, which hash and compare faster.
    by_short_name: HashMap<u128, usize>,
    /// Columns that exist, and that no row may give a value.
    pub unwritable: Vec<String>,
    pub mandatory: usize,
    /// Counts the objects read. A field whose `seen` equals it was in this one.
    pub stamp: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: Box<str>,
    pub key: Key,
    pub number: u32,
    pub kind: Kind,
    pub mode: Mode,
    pub is_mandatory: bool,
    pub seen: u64,
    /// Whether it was null or an empty array, when last seen.
    pub was_empty: bool,
    /// How many bytes the length of its last long string took, as a guess for the next.
    pub width: usize,
}

/// A key as JSON writes it, with its quotes and its colon.
#[derive(Clone, Debug)]
pub(super) struct Key {
    text: Box<[u8]>,
    /// The first 16 bytes of the text, and which of those bits count.
    head: u128,
    mask: u128,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    String(Option<MaxLength>),
    Bytes(Option<MaxLength>),
    Int64,
    Float64,
    Bool,
    Numeric(Option<Precision>),
    BigNumeric(Option<Precision>),
    Date,
    Time,
    DateTime,
    Timestamp,
    PicoTimestamp,
    Json,
    Geography,
    Interval,
    ChangeType,
    ChangeSequence,

    Range(RangeElement),
    Record(Box<Object>),
}

impl Object {
    pub fn root(layout: &Layout<'_>) -> Self {
        let unwritable = layout.table.columns().iter().filter(|column| !column.is_writable());
        Self {
            unwritable: unwritable.map(|column| column.name.clone()).collect(),
            ..Self::new(&layout.root)
        }
    }

    fn new(message: &Message<'_>) -> Self {
        let fields: Vec<_> = message.fields.iter().map(Field::new).collect();
        let spellings = fields.iter().enumerate().flat_map(|(index, field)| {
            [
                (field.name.as_bytes().into(), index),
                (fold_case(&field.name).as_bytes().into(), index),
            ]
        });
        let by_name: HashMap<Box<[u8]>, _> = spellings.collect();
        let short = by_name.iter().filter(|(name, _)| name.len() <= 16);
        Self {
            by_short_name: short.map(|(name, &index)| (first_16(name), index)).collect(),
            by_name,
            unwritable: Vec::new(),
            mandatory: fields.iter().filter(|field| field.is_mandatory).count(),
            stamp: 0,
            fields,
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

    pub fn fill(&self, index: usize) -> Fill {
        match &self.fields[index] {
            field if field.seen != self.stamp => Fill::Default,
            field if field.was_empty => Fill::Null,
            _ => Fill::Given,
        }
    }
}

impl Field {
    fn new(field: &LayoutField<'_>) -> Self {
        Self {
            name: field.column.name.as_str().into(),
            key: Key::new(field.column),
            number: field.number,
            kind: Kind::new(field),
            mode: if field.is_change_type() { Mode::Required } else { field.column.mode },
            is_mandatory: field.count() == Count::One,
            seen: 0,
            was_empty: false,
            width: 1,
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
    fn new(column: &Column) -> Self {
        let text = column.json_key().into_bytes();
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

impl Kind {
    fn new(field: &LayoutField<'_>) -> Self {
        let length = field.column.kind.max_length().map(MaxLength);
        let precision = field.column.kind.precision().map(|own| Precision(own.digits, own.scale));
        match (&field.column.kind, field.message.as_deref()) {
            _ if field.is_change_type() => Self::ChangeType,
            _ if field.is_change_sequence() => Self::ChangeSequence,
            (Type::Range(element), _) => Self::Range(*element),
            (_, Some(record)) => Self::Record(Box::new(Object::new(record))),
            (Type::String(_) | Type::Foreign(_) | Type::Record(_), _) => Self::String(length),
            (Type::Bytes(_), _) => Self::Bytes(length),
            (Type::Int64, _) => Self::Int64,
            (Type::Float64, _) => Self::Float64,
            (Type::Bool, _) => Self::Bool,
            (Type::Numeric(_), _) => Self::Numeric(precision),
            (Type::BigNumeric(_), _) => Self::BigNumeric(precision),
            (Type::Date, _) => Self::Date,
            (Type::Time, _) => Self::Time,
            (Type::DateTime, _) => Self::DateTime,
            (Type::Timestamp, _) => Self::Timestamp,
            (Type::PicoTimestamp, _) => Self::PicoTimestamp,
            (Type::Json, _) => Self::Json,
            (Type::Geography, _) => Self::Geography,
            (Type::Interval, _) => Self::Interval,
        }
    }
}
