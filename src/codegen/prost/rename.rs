//! Renames what prost-build would turn into clashing Rust.
//!
//! Names are not on the wire, and descriptors are made before this, so only the Rust changes.

use std::collections::{BTreeMap, HashMap, HashSet};

use heck::ToUpperCamelCase;
use prost_types::field_descriptor_proto::Type as ProtoType;
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto};

use crate::codegen::module_tree::module_name;
use crate::layout::names;

/// prost gives most fields an accessor of the same name, which would win over these methods.
const METHODS: [&str; 20] = [
    "clear",
    "clone",
    "clone_from",
    "decode",
    "decode_length_delimited",
    "default",
    "encode",
    "encode_length_delimited",
    "encode_length_delimited_to_vec",
    "encode_raw",
    "encode_to_vec",
    "encoded_len",
    "eq",
    "into",
    "merge",
    "merge_field",
    "merge_length_delimited",
    "ne",
    "to_owned",
    "try_into",
];

/// Old full names to new ones.
#[derive(Default)]
struct Renamed {
    types: HashMap<String, String>,
    /// By the enum's old name and the value's.
    values: HashMap<(String, String), String>,
}

/// Renames in place, and gives each file's module: its package, or else its folders.
pub(super) fn for_rust(files: &mut [FileDescriptorProto]) -> Vec<Vec<String>> {
    let modules: Vec<_> = files.iter().map(module_of).collect();
    let submodules: HashSet<_> =
        modules.iter().flat_map(|path| (1..=path.len()).map(|n| path[..n].to_vec())).collect();
    let mut by_module = BTreeMap::<_, Vec<_>>::new();
    files
        .iter_mut()
        .zip(&modules)
        .for_each(|(file, module)| by_module.entry(module).or_default().push(file));

    let mut renamed = Renamed::default();
    for (module, mut members) in by_module {
        let types = members.iter().flat_map(|file| type_names(&file.message_type, &file.enum_type));
        let types: Vec<_> = types.collect();
        let messages = members.iter().flat_map(|file| &file.message_type);
        let with_module: HashSet<_> = messages
            .filter(|message| has_module(message))
            .map(|message| camel(message.name()))
            .collect();
        let is_taken = |name: &str| {
            name == "Self"
                || with_module.contains(name)
                    && submodules.contains(&[module, &[names::snake(name)][..]].concat())
        };
        let mut new_names = names::unique(&types, camel, is_taken, "message").into_iter();
        for file in &mut members {
            let package = module.join(".");
            let (old, new) = (scope(file.package()), scope(&package));
            renamed.types(&old, &new, &mut file.message_type, &mut file.enum_type, &mut new_names);
            file.package = Some(package).filter(|package| !package.is_empty());
            file.service.clear();
        }
    }
    files
        .iter_mut()
        .flat_map(|file| &mut file.message_type)
        .for_each(|message| renamed.redirect(message));
    modules
}

fn module_of(file: &FileDescriptorProto) -> Vec<String> {
    let folders = file.name().rsplit_once('/').map_or("", |(folders, _)| folders);
    let parts =
        if file.package().is_empty() { folders.split('/') } else { file.package().split('.') };
    parts.filter(|part| !part.is_empty()).map(module_name).collect()
}

fn scope(package: &str) -> String {
    if package.is_empty() { String::new() } else { format!(".{package}") }
}

fn camel(name: &str) -> String {
    names::camel(name, "Type")
}

fn type_names<'a>(
    messages: &'a [DescriptorProto],
    enums: &'a [EnumDescriptorProto],
) -> impl Iterator<Item = &'a str> {
    messages.iter().map(DescriptorProto::name).chain(enums.iter().map(EnumDescriptorProto::name))
}

fn has_module(message: &DescriptorProto) -> bool {
    message.nested_type.len() + message.enum_type.len() + message.oneof_decl.len() > 0
}

impl Renamed {
    fn types(
        &mut self,
        old_scope: &str,
        new_scope: &str,
        messages: &mut [DescriptorProto],
        enums: &mut [EnumDescriptorProto],
        new_names: &mut impl Iterator<Item = String>,
    ) {
        let mut rename = |types: &mut HashMap<_, _>, name: &mut Option<String>| {
            let old = format!("{old_scope}.{}", name.take().unwrap_or_default());
            let new = format!("{new_scope}.{}", name.insert(new_names.next().unwrap_or_default()));
            types.insert(old.clone(), new.clone());
            (old, new)
        };
        for message in messages {
            let (old, new) = rename(&mut self.types, &mut message.name);
            rename_members(message);
            let oneofs: HashSet<_> =
                message.oneof_decl.iter().map(|oneof| oneof.name().to_upper_camel_case()).collect();
            let nested: Vec<_> = type_names(&message.nested_type, &message.enum_type).collect();
            let nested = names::unique(
                &nested,
                camel,
                |name| name == "Self" || oneofs.contains(name),
                "type",
            );
            self.types(
                &old,
                &new,
                &mut message.nested_type,
                &mut message.enum_type,
                &mut nested.into_iter(),
            );
        }
        for enumeration in enums {
            let (old, _) = rename(&mut self.types, &mut enumeration.name);
            self.values(&old, enumeration);
        }
    }

    /// prost strips the enum's own name from the front of each variant.
    fn values(&mut self, old_name: &str, enumeration: &mut EnumDescriptorProto) {
        let variant = |name: &str| {
            let name = name.to_upper_camel_case();
            let short = name
                .strip_prefix(enumeration.name())
                .filter(|rest| rest.starts_with(char::is_uppercase));
            short.unwrap_or(&name).to_owned()
        };
        let variants: Vec<_> =
            enumeration.value.iter().map(|value| variant(value.name())).collect();
        for index in names::losers(&variants, |_| (), str::is_empty) {
            let old = enumeration.value[index].name.take().unwrap_or_default();
            let new = enumeration.value[index].name.insert(with_digits(&old));
            self.values.insert((old_name.to_owned(), old), new.clone());
        }
    }

    fn redirect(&self, message: &mut DescriptorProto) {
        for field in &mut message.field {
            let Some(old) = field.type_name.take() else { continue };
            if let Some(default) = &mut field.default_value
                && let Some(new) = self.values.get(&(old.clone(), default.clone()))
            {
                default.clone_from(new);
            }
            field.type_name = Some(self.types.get(&old).cloned().unwrap_or(old));
        }
        message.nested_type.iter_mut().for_each(|nested| self.redirect(nested));
    }
}

/// Fields and oneofs, which are all fields of one struct.
fn rename_members(message: &mut DescriptorProto) {
    if message.options.as_ref().is_some_and(|options| options.map_entry()) {
        return;
    }
    let with_setters = message
        .field
        .iter()
        .filter(|field| matches!(field.r#type(), ProtoType::Enum | ProtoType::Message));
    let is_enum_or_map = |field: &&prost_types::FieldDescriptorProto| {
        field.r#type() == ProtoType::Enum || field.type_name().ends_with("Entry")
    };
    let setters: HashSet<_> = with_setters
        .filter(is_enum_or_map)
        .flat_map(|field| {
            ["set", "push", "get", "insert"]
                .map(|verb| format!("{verb}_{}", names::snake(field.name())))
        })
        .collect();
    // proto3's `optional` makes a oneof for each field, which prost does not show.
    let hidden: HashSet<_> = message
        .field
        .iter()
        .filter(|field| field.proto3_optional())
        .map(|field| field.oneof_index())
        .collect();
    let in_enum: Vec<_> = message
        .field
        .iter()
        .map(|field| field.oneof_index.is_some() && !field.proto3_optional())
        .collect();

    let oneofs =
        message.oneof_decl.iter_mut().zip(0..).filter(|(_, index)| !hidden.contains(index));
    let mut members: Vec<_> = message
        .field
        .iter_mut()
        .map(|field| &mut field.name)
        .chain(oneofs.map(|(oneof, _)| &mut oneof.name))
        .collect();
    let spellings: Vec<_> =
        members.iter().map(|name| name.as_deref().unwrap_or_default()).collect();
    let is_taken = |name: &str| METHODS.contains(&name) || setters.contains(name);
    let mut new_names = names::unique(&spellings, names::snake, is_taken, "column");

    // Oneofs and their fields also become types and variants, where `a_1` meets `a1`.
    let in_camel: Vec<_> =
        (0..members.len()).filter(|&index| in_enum.get(index).is_none_or(|&is| is)).collect();
    let camels: Vec<_> =
        in_camel.iter().map(|&index| new_names[index].to_upper_camel_case()).collect();
    for loser in names::losers(&camels, |_| (), |_| false) {
        new_names[in_camel[loser]] = with_digits(&new_names[in_camel[loser]]);
    }
    members.iter_mut().zip(new_names).for_each(|(name, new)| **name = Some(new));
}

fn with_digits(name: &str) -> String {
    format!("{name}_{}", names::digits(name, 0))
}
