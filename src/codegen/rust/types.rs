//! Spells the Rust type of a field.

use crate::layout::{Cardinality, Field, ValueType};
use crate::schema::RangeElement;

/// How one place in the generated code must spell the types that it uses.
#[derive(Clone, Copy)]
pub(in crate::codegen) struct Scope {
    option: &'static str,
    pub vec: &'static str,
    string: &'static str,
    /// What goes before the name of one of this crate's value types.
    value_types: &'static str,
}

impl Scope {
    /// For people to read, with no paths.
    pub const BARE: Self = Self { option: "Option", vec: "Vec", string: "String", value_types: "" };

    /// For any place at all.
    pub const ABSOLUTE: Self = Self {
        option: "::core::option::Option",
        vec: "::std::vec::Vec",
        string: "::std::string::String",
        value_types: "::bqschema::",
    };

    /// For a module with these structs, which may have taken the names of standard types.
    pub fn beside<'a>(structs: impl Iterator<Item = &'a str> + Clone) -> Self {
        let spell =
            |short, full| if structs.clone().any(|name| name == short) { full } else { short };
        Self {
            option: spell("Option", Self::ABSOLUTE.option),
            vec: spell("Vec", Self::ABSOLUTE.vec),
            string: spell("String", Self::ABSOLUTE.string),
            ..Self::ABSOLUTE
        }
    }

    /// The field's whole type. `record_path` leads from here to the structs of its parent's records.
    pub fn field_type(self, field: &Field<'_>, record_path: &str, custom: Option<&str>) -> String {
        let value = self.value_type(field, record_path, custom);
        match field.cardinality {
            Cardinality::Required => value,
            Cardinality::Optional => [self.option, "<", &value, ">"].concat(),
            Cardinality::Repeated => [self.vec, "<", &value, ">"].concat(),
        }
    }

    /// The type of one of its values. `custom` is the one that the user has chosen, if any.
    pub fn value_type(self, field: &Field<'_>, record_path: &str, custom: Option<&str>) -> String {
        if let Some(custom) = custom {
            return custom.to_owned();
        }
        let ours = |name: &str| [self.value_types, name].concat();
        let range_of = |element: &str| format!("{}<{}>", ours("Range"), ours(element));
        match field.value_type {
            ValueType::String { .. } => self.string.to_owned(),
            ValueType::Bytes { .. } => [self.vec, "<u8>"].concat(),
            ValueType::Int64 => "i64".to_owned(),
            ValueType::Float64 => "f64".to_owned(),
            ValueType::Bool => "bool".to_owned(),
            ValueType::Numeric { .. } => ours("Numeric"),
            ValueType::BigNumeric { .. } => ours("BigNumeric"),
            ValueType::Date => ours("Date"),
            ValueType::Time => ours("Time"),
            ValueType::DateTime => ours("DateTime"),
            ValueType::Timestamp => ours("Timestamp"),
            ValueType::PicoTimestamp => ours("PicoTimestamp"),
            ValueType::Json => ours("Json"),
            ValueType::Geography => ours("Geography"),
            ValueType::Interval => ours("Interval"),
            ValueType::ChangeType => ours("ChangeType"),
            ValueType::ChangeSequence => ours("ChangeSequence"),
            ValueType::Range(RangeElement::Date) => range_of("Date"),
            ValueType::Range(RangeElement::DateTime) => range_of("DateTime"),
            ValueType::Range(RangeElement::Timestamp) => range_of("Timestamp"),
            ValueType::Record => [record_path, field.proto_type_name()].concat(),
        }
    }
}
