//! Avoids the names for which protoc writes Java that does not compile.

use std::borrow::Cow;
use std::collections::HashSet;

use super::message::Member;
use super::{ValueType, names};
use crate::schema::{Column, Mode, Type};

/// What the class that holds a file's descriptor is called, after the name of its root message.
pub(crate) const OUTER_CLASS_SUFFIX: &str = "OuterClass";

/// Types that generated Java names without their package.
const RESERVED_TYPES: [&str; 8] = [
    "Builder",
    "Deprecated",
    "NullPointerException",
    "Object",
    "Override",
    "String",
    "SuppressWarnings",
    "UnusedPrivateParameter",
];
/// What follows `get` in the methods that every message or builder has. protoc itself avoids
/// `Class`, `CachedSize` and `SerializedSize`.
const RESERVED_ACCESSORS: [&str; 11] = [
    "",
    "AllFields",
    "BitField0",
    "DefaultInstance",
    "DefaultInstanceForType",
    "Descriptor",
    "DescriptorForType",
    "InitializationErrorString",
    "ParentForChildren",
    "ParserForType",
    "UnknownFields",
];
/// What protoc adds to the accessor of a message field, for its further methods.
const MESSAGE_SUFFIXES: [&str; 5] =
    ["Builder", "BuilderList", "FieldBuilder", "OrBuilder", "OrBuilderList"];

pub(crate) fn is_reserved_type(name: &str) -> bool {
    RESERVED_TYPES.contains(&name)
        || name.ends_with("OrBuilder")
        || name.ends_with(OUTER_CLASS_SUFFIX)
}

/// Shortens the names of record types where a class file's name would pass 255 bytes.
///
/// That name joins those of all the `enclosing` messages, so each leaves room for the levels below it.
pub(super) fn shorten_types(type_names: &mut [String], columns: &[&Column], enclosing: &[&str]) {
    const MAX_BYTES: usize = 255 - "OrBuilder.class".len();
    const DIGITS: usize = 4;
    const SHORTEST: usize = DIGITS + 3;
    fn levels_below(column: &Column) -> usize {
        let nested = column
            .kind
            .columns()
            .iter()
            .filter(|child| matches!(child.kind, Type::Record(_) | Type::Range(_)));
        nested.map(|child| 1 + levels_below(child)).max().unwrap_or(0)
    }

    let used: usize = enclosing.iter().map(|name| name.len() + 1).sum();
    for (index, column) in columns.iter().enumerate() {
        let room =
            MAX_BYTES.saturating_sub(used + (SHORTEST + 1) * levels_below(column)).max(SHORTEST);
        if type_names[index].len() <= room {
            continue;
        }
        let start = &type_names[index][..room - DIGITS];
        let mut shortened = (0..).map(|attempt| {
            format!("{start}{}", names::digits(&format!("{}{attempt}", column.name), 0))
        });
        let is_free =
            |name: &String| !type_names.contains(name) && !enclosing.contains(&name.as_str());
        type_names[index] = shortened.find(is_free).unwrap_or_default();
    }
}

/// Adds `_column` to each field whose methods would clash with those of its message or of a sibling.
///
/// protoc resolves some such clashes by adding the field's number, but that can clash again.
pub(super) fn rename_clashing_fields(members: &[Member<'_>], field_names: &mut [Cow<'_, str>]) {
    let accessors: Vec<_> = field_names.iter().map(|name| accessor(name)).collect();
    let mut generated: HashSet<_> = RESERVED_ACCESSORS.map(str::to_owned).into();
    for (member, accessor) in members.iter().zip(&accessors) {
        generated.extend(method_suffixes(member).map(|suffix| format!("{accessor}{suffix}")));
    }
    let is_plainly_spelled = |index: usize| names::snake(&field_names[index]) == field_names[index];
    let mut clashing =
        names::losers(&accessors, is_plainly_spelled, |name| generated.contains(name));
    clashing.sort_by_key(|&index| &members[index].column.name);

    let mut in_use: HashSet<_> = accessors.iter().map(|name| name.to_ascii_lowercase()).collect();
    for index in clashing {
        let name = field_names[index].to_mut();
        name.push_str("_column");
        while !in_use.insert(accessor(name).to_ascii_lowercase()) {
            name.push_str("_column");
        }
    }
}

/// What protoc adds to a field's accessor to name its further methods.
fn method_suffixes(member: &Member<'_>) -> impl Iterator<Item = &'static str> {
    let by_type: &[&str] = match member.value_type {
        ValueType::Record | ValueType::Range(_) => &MESSAGE_SUFFIXES,
        ValueType::Int64 | ValueType::Float64 | ValueType::Bool => &[],
        ValueType::Bytes { .. } | ValueType::Date | ValueType::Timestamp => &[],
        // Times and decimals count as strings on either wire, so that the wire renames nothing.
        _ => &["Bytes"],
    };
    let by_mode: &[&str] =
        if member.column.mode == Mode::Repeated { &["Count", "List"] } else { &[] };
    by_type.iter().chain(by_mode).copied()
}

/// What follows `get`: the field's name with a capital after each underscore and each digit.
fn accessor(field: &str) -> String {
    let mut accessor = String::with_capacity(field.len());
    let mut starts_word = true;
    for character in field.chars() {
        if character != '_' {
            accessor.push(if starts_word { character.to_ascii_uppercase() } else { character });
        }
        starts_word = !character.is_ascii_alphabetic();
    }
    accessor
}
