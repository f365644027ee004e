//! Turns a list of columns into a message.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use prost_types::field_descriptor_proto::{Label, Type as ProtoType};

use super::{Format, Numbers, names};
use crate::Wire;
use crate::schema::{Column, Mode, RangeElement, Table, Type};

/// Python's protobuf runtime refuses to load a message with more.
const MAX_REQUIRED_FIELDS: usize = 63;

pub(super) static CHANGE_COLUMNS: LazyLock<[Column; 2]> = LazyLock::new(|| {
    [
        (
            "_CHANGE_TYPE",
            "UPSERT or DELETE. Not a column: it tells BigQuery what to do with the row.",
        ),
        (
            "_CHANGE_SEQUENCE_NUMBER",
            "Orders the changes to one key. Give it on every row or on none.",
        ),
    ]
    .map(|(name, about)| Column {
        description: Some(about.into()),
        ..Column::new(name, Type::String(None))
    })
});

#[derive(Debug)]
pub(crate) struct Message<'t> {
    /// The same in protobuf and in Rust.
    pub name: String,
    pub fields: Vec<Field<'t>>,
    /// The numbers of columns that are gone, sorted.
    pub reserved: Vec<RangeInclusive<u32>>,
    /// Whether the record has this message's columns, and no others.
    is_recorded: bool,
}

#[derive(Debug)]
pub(crate) struct Field<'t> {
    pub column: &'t Column,
    pub name: Cow<'t, str>,
    pub number: u32,
    pub label: Label,
    pub proto_type: ProtoType,
    /// Set where the default `json_name` would clash with another's.
    pub needs_json_name: bool,
    /// The type of a `RECORD` or `RANGE`.
    pub message: Option<Box<Message<'t>>>,
}

impl Field<'_> {
    /// The value of the `column_name` option, where the field could not take the column's name.
    pub fn column_name(&self) -> Option<&str> {
        (self.name != self.column.name).then_some(&self.column.name)
    }

    /// As a `.proto` file spells it.
    pub fn proto_type_name(&self) -> &str {
        match (&self.message, self.proto_type) {
            (Some(message), _) => &message.name,
            (_, ProtoType::Int32) => "int32",
            (_, ProtoType::Int64) => "int64",
            (_, ProtoType::Double) => "double",
            (_, ProtoType::Bool) => "bool",
            (_, ProtoType::Bytes) => "bytes",
            _ => "string",
        }
    }

    pub fn is_packed(&self) -> bool {
        self.label == Label::Repeated && super::descriptor::is_packable(self.proto_type)
    }

    pub fn is_change_type(&self) -> bool {
        std::ptr::eq(self.column, &CHANGE_COLUMNS[0])
    }

    pub fn is_change_sequence(&self) -> bool {
        std::ptr::eq(self.column, &CHANGE_COLUMNS[1])
    }
}

impl<'t> Message<'t> {
    pub(super) fn root(table: &'t Table, format: Format, name: String, numbers: &Numbers) -> Self {
        let changes = if format.cdc { &CHANGE_COLUMNS[..] } else { &[] };
        let columns = table.columns().iter().filter(|column| column.is_writable()).chain(changes);
        Self::new(name, &columns.collect::<Vec<_>>(), format.wire, numbers, true)
    }

    fn new(
        name: String,
        columns: &[&'t Column],
        wire: Wire,
        numbers: &Numbers,
        is_root: bool,
    ) -> Self {
        let spellings: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
        let field_names = names::proto_fields(&spellings);
        let json_clashes = names::json_clashes(&field_names);
        let parents = columns.iter().filter(|column| !children(column).is_empty());
        let parents: Vec<_> = parents.map(|column| column.name.as_str()).collect();
        // A table's Rust module holds its root type next to the types of its records.
        let siblings =
            field_names.iter().map(AsRef::as_ref).chain(is_root.then_some(name.as_str()));
        let mut type_names = names::record_types(&parents, siblings).into_iter();
        let can_require =
            columns.iter().filter(|column| column.is_mandatory()).count() <= MAX_REQUIRED_FIELDS;
        let assigned = numbers.assign(columns);

        let details = field_names.into_iter().zip(json_clashes).zip(assigned.numbers);
        let fields = columns.iter().zip(details).map(
            |(&column, ((name, needs_json_name), (number, nested)))| {
                let children: Vec<_> = children(column).iter().collect();
                let type_name = if children.is_empty() { None } else { type_names.next() };
                let message =
                    type_name.map(|name| Box::new(Self::new(name, &children, wire, nested, false)));
                let label = match column.mode {
                    Mode::Repeated => Label::Repeated,
                    _ if column.is_mandatory() && can_require => Label::Required,
                    _ => Label::Optional,
                };
                Field {
                    column,
                    name,
                    number,
                    label,
                    proto_type: proto_type(&column.kind, wire),
                    needs_json_name,
                    message,
                }
            },
        );
        Self {
            fields: fields.collect(),
            name,
            reserved: assigned.reserved,
            is_recorded: assigned.is_recorded,
        }
    }

    pub fn nested(&self) -> impl Iterator<Item = &Self> {
        self.fields.iter().filter_map(|field| field.message.as_deref())
    }

    pub fn matches_record(&self) -> bool {
        self.is_recorded && self.nested().all(Self::matches_record)
    }

    pub fn has_flexible_names(&self) -> bool {
        self.fields.iter().any(|field| field.column_name().is_some())
            || self.nested().any(Self::has_flexible_names)
    }
}

/// The fields of a `RECORD`, or the two bounds of a `RANGE`.
fn children(column: &Column) -> &[Column] {
    static BOUNDS: LazyLock<[[Column; 2]; 3]> = LazyLock::new(|| {
        [RangeElement::Date, RangeElement::DateTime, RangeElement::Timestamp].map(|element| {
            [
                ("start", "Inclusive; unset for no lower bound."),
                ("end", "Exclusive; unset for no upper bound."),
            ]
            .map(|(name, about)| Column {
                description: Some(about.into()),
                ..Column::new(name, element.into())
            })
        })
    });
    match &column.kind {
        Type::Range(element) => &BOUNDS[*element as usize],
        other => other.columns(),
    }
}

fn proto_type(kind: &Type, wire: Wire) -> ProtoType {
    match (kind, wire) {
        (Type::Int64 | Type::Timestamp, _) | (Type::Time | Type::DateTime, Wire::Packed) => {
            ProtoType::Int64
        }
        (Type::Bytes(_), _) | (Type::Numeric(_) | Type::BigNumeric(_), Wire::Packed) => {
            ProtoType::Bytes
        }
        (Type::Float64, _) => ProtoType::Double,
        (Type::Bool, _) => ProtoType::Bool,
        (Type::Date, _) => ProtoType::Int32,
        (Type::Record(_) | Type::Range(_), _) => ProtoType::Message,
        (Type::Time | Type::DateTime | Type::Numeric(_) | Type::BigNumeric(_), Wire::Text)
        | (
            Type::String(_) | Type::PicoTimestamp | Type::Json | Type::Geography | Type::Interval,
            _,
        )
        | (Type::Foreign(_), _) => ProtoType::String,
    }
}
