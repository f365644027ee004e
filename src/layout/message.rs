//! Turns a list of columns into a message.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::{
    CHANGE_SEQUENCE_COLUMN, CHANGE_TYPE_COLUMN, Cardinality, Field, Format, Label, Naming, Numbers,
    ValueType, java, names,
};
use crate::Wire;
use crate::schema::{Column, Mode, RangeElement, Table, Type};

/// Python's protobuf runtime refuses to load a message with more.
const MAX_REQUIRED_FIELDS: usize = 63;

/// A row, a `RECORD` or a `RANGE` as a protobuf message.
#[derive(Debug)]
pub struct Message<'t> {
    /// Its name, which no other type in its scope has.
    pub name: String,
    /// Its fields, in the order of their columns.
    pub fields: Vec<Field<'t>>,
    /// The numbers of columns that are gone, sorted.
    pub reserved: Vec<RangeInclusive<u32>>,
    /// Whether the record of field numbers has this message's columns, and no others.
    is_recorded: bool,
}

/// A column that is about to become a field.
#[derive(Clone, Copy)]
pub(super) struct Member<'t> {
    pub column: &'t Column,
    pub value_type: ValueType,
}

impl<'t> Member<'t> {
    fn new(column: &'t Column) -> Self {
        Self { column, value_type: ValueType::of(&column.kind) }
    }

    fn cardinality(self) -> Cardinality {
        // A table takes either plain rows or changes, so a change must say which one it is.
        let is_required = self.column.is_mandatory() || self.value_type == ValueType::ChangeType;
        match self.column.mode {
            Mode::Repeated => Cardinality::Repeated,
            _ if is_required => Cardinality::Required,
            _ => Cardinality::Optional,
        }
    }
}

/// What a message has from the messages around it.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    wire: Wire,
    suits_java: bool,
    /// Their names, starting with the root's.
    enclosing: &'a [&'a str],
}

impl<'t> Message<'t> {
    pub(super) fn root(
        table: &'t Table,
        format: Format,
        naming: Naming<'_>,
        numbers: &Numbers,
    ) -> Self {
        let writable = table.columns().iter().filter(|column| column.is_writable());
        let mut members: Vec<_> = writable.map(Member::new).collect();
        if format.cdc {
            members.extend(cdc_members());
        }
        let around =
            Surroundings { wire: format.wire, suits_java: naming.suits_java, enclosing: &[] };
        Self::new(naming.root.to_owned(), &members, numbers, around)
    }

    fn new(
        name: String,
        members: &[Member<'t>],
        numbers: &Numbers,
        around: Surroundings<'_>,
    ) -> Self {
        let Surroundings { wire, suits_java, .. } = around;
        let columns = || members.iter().map(|member| member.column);
        let column_names: Vec<_> = columns().map(|column| column.name.as_str()).collect();
        let mut field_names = names::proto_fields(&column_names);
        if suits_java {
            java::rename_clashing_fields(members, &mut field_names);
        }
        let json_clashes = names::json_clashes(&field_names);

        let parents: Vec<_> = columns().filter(|column| !children(column).is_empty()).collect();
        let parent_names: Vec<_> = parents.iter().map(|column| column.name.as_str()).collect();
        let enclosing = [around.enclosing, &[name.as_str()]].concat();
        // Rust has the types of a table's records beside that of its rows. Java lets no class have
        // the name of one that it is in.
        let is_root = around.enclosing.is_empty();
        let outer_names = enclosing.iter().copied().filter(|_| is_root || suits_java);
        let names_in_scope = field_names.iter().map(AsRef::as_ref).chain(outer_names);
        let mut type_names = names::record_types(&parent_names, names_in_scope, suits_java);
        if suits_java {
            java::shorten_types(&mut type_names, &parents, &enclosing);
        }
        let mut type_names = type_names.into_iter();
        let inside = Surroundings { enclosing: &enclosing, ..around };

        let can_require =
            columns().filter(|column| column.is_mandatory()).count() <= MAX_REQUIRED_FIELDS;
        let assignment = numbers.assign(members, wire);

        let mut fields = Vec::with_capacity(members.len());
        for (index, (member, field_name)) in members.iter().zip(field_names).enumerate() {
            let Member { column, value_type } = *member;
            let assigned = &assignment.fields[index];
            let children: Vec<_> = children(column).iter().map(Member::new).collect();
            let type_name = if children.is_empty() { None } else { type_names.next() };
            let message =
                type_name.map(|name| Box::new(Self::new(name, &children, assigned.nested, inside)));
            let label = match column.mode {
                Mode::Repeated => Label::Repeated,
                _ if column.is_mandatory() && can_require => Label::Required,
                _ => Label::Optional,
            };
            fields.push(Field {
                column,
                name: field_name,
                number: assigned.number,
                value_type,
                cardinality: member.cardinality(),
                message,
                label,
                proto_type: value_type.proto_type(wire),
                needs_json_name: json_clashes[index],
            });
        }
        Self { name, fields, reserved: assignment.reserved, is_recorded: assignment.is_recorded }
    }

    /// The messages of its `RECORD` and `RANGE` fields.
    pub fn nested(&self) -> impl Iterator<Item = &Self> {
        self.fields.iter().filter_map(|field| field.message.as_deref())
    }

    /// Whether every field, at any depth, is in the record of field numbers, and no other is.
    pub fn matches_record(&self) -> bool {
        self.is_recorded && self.nested().all(Self::matches_record)
    }

    /// Whether another layout of the same columns gives each the same number.
    #[cfg(feature = "builder")]
    pub(crate) fn has_numbers_of(&self, other: &Self) -> bool {
        self.fields.iter().zip(&other.fields).all(|(field, other)| field.number == other.number)
            && self.nested().zip(other.nested()).all(|(nested, other)| nested.has_numbers_of(other))
    }

    /// Whether any field, at any depth, needs the `column_name` option.
    pub fn has_flexible_names(&self) -> bool {
        self.fields.iter().any(|field| field.column_name_option().is_some())
            || self.nested().any(Self::has_flexible_names)
    }
}

fn described(name: &str, kind: Type, description: &str) -> Column {
    let mut column = Column::new(name, kind);
    column.description = Some(description.to_owned());
    column
}

fn cdc_members() -> [Member<'static>; 2] {
    static CHANGE_TYPE: LazyLock<Column> = LazyLock::new(|| {
        let description =
            "UPSERT or DELETE. Not a column: it tells BigQuery what to do with the row.";
        described(CHANGE_TYPE_COLUMN, Type::String(None), description)
    });
    static CHANGE_SEQUENCE: LazyLock<Column> = LazyLock::new(|| {
        let description = "Orders the changes to one key. Give it on every row or on none.";
        described(CHANGE_SEQUENCE_COLUMN, Type::String(None), description)
    });
    [
        Member { column: &CHANGE_TYPE, value_type: ValueType::ChangeType },
        Member { column: &CHANGE_SEQUENCE, value_type: ValueType::ChangeSequence },
    ]
}

/// The fields of a `RECORD`, or the two bounds of a `RANGE`.
fn children(column: &Column) -> &[Column] {
    static BOUNDS: LazyLock<[[Column; 2]; 3]> = LazyLock::new(|| {
        [RangeElement::Date, RangeElement::DateTime, RangeElement::Timestamp].map(|element| {
            [
                described("start", element.into(), "Inclusive; unset for no lower bound."),
                described("end", element.into(), "Exclusive; unset for no upper bound."),
            ]
        })
    });
    match &column.kind {
        Type::Range(element) => &BOUNDS[*element as usize],
        other => other.columns(),
    }
}
