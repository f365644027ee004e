//! The part of `descriptor.proto` that a writer sends, for descriptors that no `Layout` has made.
//!
//! It is declared here because `prost_types` has no room for the `column_name` option.

use prost_types::EnumDescriptorProto;

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct Descriptor {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub field: Vec<FieldDescriptor>,
    #[prost(message, repeated, tag = "3")]
    pub nested_type: Vec<Descriptor>,
    #[prost(message, repeated, tag = "4")]
    pub enum_type: Vec<EnumDescriptorProto>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct FieldDescriptor {
    #[prost(string, required, tag = "1")]
    pub name: String,
    #[prost(uint32, required, tag = "3")]
    pub number: u32,
    #[prost(int32, required, tag = "4")]
    pub label: i32,
    #[prost(int32, required, tag = "5")]
    pub r#type: i32,
    #[prost(string, optional, tag = "6")]
    pub type_name: Option<String>,
    #[prost(string, optional, tag = "7")]
    pub default_value: Option<String>,
    #[prost(message, optional, tag = "8")]
    pub options: Option<FieldOptions>,
    #[prost(string, optional, tag = "10")]
    pub json_name: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub(crate) struct FieldOptions {
    #[prost(bool, optional, tag = "2")]
    packed: Option<bool>,
    #[prost(string, optional, tag = "454943157")]
    column_name: Option<String>,
}

#[cfg(feature = "codegen")]
impl FieldOptions {
    pub fn new(is_packed: bool, column_name: Option<&str>) -> Option<Self> {
        let options =
            Self { packed: is_packed.then_some(true), column_name: column_name.map(str::to_owned) };
        (options != Self::default()).then_some(options)
    }
}

#[cfg(feature = "client")]
impl Descriptor {
    /// The top-level field that fills a column.
    pub fn field_of(&self, column: &str) -> Option<&FieldDescriptor> {
        self.field.iter().find(|field| field.column_name().eq_ignore_ascii_case(column))
    }

    /// Whether each field, at any depth, has a column among these.
    pub fn fits(&self, columns: &[crate::schema::Column]) -> bool {
        self.fits_within(self, columns)
    }

    /// A field's type is nested in its own message, or in the `root`.
    fn fits_within(&self, root: &Self, columns: &[crate::schema::Column]) -> bool {
        use crate::schema::{Type, fold_case};
        let by_name: std::collections::HashMap<_, _> =
            columns.iter().map(|column| (fold_case(&column.name), column)).collect();
        self.field.iter().all(|field| {
            let name = field.column_name();
            let Some(column) = by_name.get(&fold_case(name)) else {
                return super::is_cdc_column(name);
            };
            let type_name = field.type_name.as_deref().and_then(|name| name.rsplit('.').next());
            let mut types = self.nested_type.iter().chain(&root.nested_type);
            match (&column.kind, types.find(|nested| Some(nested.name.as_str()) == type_name)) {
                (Type::Record(children), Some(nested)) => nested.fits_within(root, children),
                _ => true,
            }
        })
    }
}

#[cfg(feature = "client")]
impl FieldDescriptor {
    fn column_name(&self) -> &str {
        let option = self.options.as_ref().and_then(|options| options.column_name.as_deref());
        option.unwrap_or(&self.name)
    }
}
