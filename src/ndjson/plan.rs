//! What the encoder needs to know of each column, laid out for speed.

use foldhash::HashMap;

use super::Fill;
use crate::layout::{Count, Field as LayoutField, Layout, Message};
use crate::row::limit::{MaxLength, Precision};
use crate::schema::{Mode, RangeElement, Type, fold_case};

#[derive(Clone, Debug)]
pub(super) struct Object {
    pub fields: Vec<Field>,
    /// Each name as the schema spells it, and in lower case.
    by_name: HashMap<Box<[u8]>, usize>,
    /// Columns that exist, and that no row may give a value.
    pub unwritable: Vec<String>,
    pub mandatory: usize,
    /// Counts the objects read. A field whose `seen` equals it was in this one.
    pub stamp: u64,
    /// The field that came first last time.
    pub first: usize,
    /// Goes up while keys come in the order of the last object, and down while they do not.
    pub confidence: u8,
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
    /// The field that followed it last time.
    pub next: usize,
}

/// A key as JSON writes it, with its quotes and its colon.
#[derive(Clone, Debug)]
pub(super) struct Key {
    pub text: Box<[u8]>,
    /// The first 16 bytes of the text, and which of those bits count.
    pub head: u128,
    pub mask: u128,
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
        let fields: Vec<_> =
            message.fields.iter().zip(1..).map(|(field, next)| Field::new(field, next)).collect();
        let spellings = fields.iter().enumerate().flat_map(|(index, field)| {
            [
                (field.name.as_bytes().into(), index),
                (fold_case(&field.name).as_bytes().into(), index),
            ]
        });
        Self {
            by_name: spellings.collect(),
            unwritable: Vec::new(),
            mandatory: fields.iter().filter(|field| field.is_mandatory).count(),
            stamp: 0,
            first: 0,
            confidence: u8::MAX,
            fields,
        }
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
    fn new(field: &LayoutField<'_>, next: usize) -> Self {
        Self {
            name: field.column.name.as_str().into(),
            key: Key::new(&field.column.name),
            number: field.number,
            kind: Kind::new(field),
            mode: if field.is_change_type() { Mode::Required } else { field.column.mode },
            is_mandatory: field.count() == Count::One,
            seen: 0,
            was_empty: false,
            next,
        }
    }
}

impl Key {
    fn new(name: &str) -> Self {
        let text = format!("{}:", serde_json::Value::from(name)).into_bytes();
        let head = std::array::from_fn(|index| text.get(index).copied().unwrap_or(0));
        let mask = std::array::from_fn(|index| if index < text.len() { u8::MAX } else { 0 });
        Self { head: u128::from_ne_bytes(head), mask: u128::from_ne_bytes(mask), text: text.into() }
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
