//! Makes any message's descriptor stand alone, as the Write API demands.
//!
//! The service reads a descriptor as proto2, without its file, package or imports. So every type
//! that the root uses moves into it, and oneofs and proto3 presence become plain optional fields.

use std::collections::{HashMap, HashSet};

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type as ProtoType};
use prost_types::{EnumDescriptorProto, EnumValueDescriptorProto};
use protox::prost_reflect::{EnumDescriptor, FieldDescriptor as Field, Kind, MessageDescriptor};

use super::compile::Compiled;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::layout::COLUMN_NAME_OPTION;
use crate::layout::descriptor::{Descriptor, FieldDescriptor, FieldOptions};
use crate::layout::names;

/// prost's derive crashes rustc somewhere above this.
const MAX_FIELDS: usize = 2000;
/// Twice what BigQuery allows.
const MAX_DEPTH: usize = 32;

/// For each requested file, the descriptors of its top-level messages in order.
pub(super) fn of_roots(compiled: &Compiled) -> Result<HashMap<String, Vec<Vec<u8>>>, Diagnostics> {
    let mut problems = Diagnostics::default();
    let mut descriptors = HashMap::new();
    let is_requested = compiled.is_requested();
    for file in compiled.files() {
        file.messages().for_each(|message| check_width(&message, compiled, &mut problems));
        let roots = file.messages().filter(|_| is_requested(&file));
        let roots = roots.filter_map(|root| problems.keep(flatten(&root, compiled)));
        descriptors.insert(file.name().to_owned(), roots.collect());
    }
    problems.into_warnings()?;
    Ok(descriptors)
}

fn check_width(message: &MessageDescriptor, compiled: &Compiled, problems: &mut Diagnostics) {
    let (name, width) = (message.full_name(), message.fields().len());
    if width > MAX_FIELDS {
        let error = Diagnostic::error(format!(
            "`{name}` has {width} fields; prost builds at most {MAX_FIELDS}"
        ))
        .with_help("`bqschema gen-rust` makes typed rows from the schema file, at any width");
        problems.push(compiled.place(error, &message.parent_file(), message.path()));
    }
    message.child_messages().for_each(|child| check_width(&child, compiled, problems));
}

fn flatten(root: &MessageDescriptor, compiled: &Compiled) -> Result<Vec<u8>, Diagnostic> {
    let mut uses =
        Uses { compiled, root, open: Vec::new(), seen: HashSet::new(), kinds: Vec::new() };
    uses.visit(root)?;

    let full_names: Vec<_> = uses.kinds.iter().filter_map(full_name).collect();
    let wanted = uses.kinds.iter().zip(&full_names).map(|(kind, name)| {
        name.replace('.', "_") + if kind.as_enum().is_some() { "_E" } else { "" }
    });
    let is_field = |name: &str| root.get_field_by_name(name).is_some();
    let flat =
        names::resolve_clashes(wanted.collect(), &full_names, |_, _| (), str::to_owned, is_field);
    let flat_names: HashMap<_, _> =
        full_names.iter().copied().zip(flat.iter().map(String::as_str)).collect();

    let mut descriptor = describe(root, root.full_name().replace('.', "_"), &flat_names);
    descriptor.nested_type.extend(uses.kinds.iter().zip(&flat).filter_map(
        |(kind, name)| match kind {
            Kind::Enum(enumeration) => Some(wrap(enumeration, name.clone())),
            _ => Some(describe(kind.as_message()?, name.clone(), &flat_names)),
        },
    ));
    Ok(descriptor.encode_to_vec())
}

fn full_name(kind: &Kind) -> Option<&str> {
    kind.as_message()
        .map(MessageDescriptor::full_name)
        .or(kind.as_enum().map(EnumDescriptor::full_name))
}

/// The messages and enums that a root uses, each once.
struct Uses<'a> {
    compiled: &'a Compiled,
    root: &'a MessageDescriptor,
    open: Vec<String>,
    seen: HashSet<String>,
    kinds: Vec<Kind>,
}

impl Uses<'_> {
    fn visit(&mut self, message: &MessageDescriptor) -> Result<(), Diagnostic> {
        self.open.push(message.full_name().to_owned());
        for field in message.fields() {
            let kind = field.kind();
            let Some(name) = full_name(&kind) else { continue };
            if let Some(problem) = self.problem(name, &field) {
                return Err(match message.package_name() {
                    "google.protobuf" => {
                        self.compiled.place(problem, &self.root.parent_file(), self.root.path())
                    }
                    _ => self.compiled.place(problem, &message.parent_file(), field.path()),
                });
            }
            if self.seen.insert(name.to_owned()) {
                self.kinds.push(kind.clone());
                kind.as_message().map(|inner| self.visit(inner)).transpose()?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn problem(&self, type_name: &str, field: &Field) -> Option<Diagnostic> {
        if self.open.iter().any(|open| open == type_name) {
            let chain = self.open.join(" > ");
            let error =
                Diagnostic::error(format!("`{type_name}` is recursive: {chain} > {type_name}"));
            Some(error.with_help(
                "a table cannot contain itself; send that part as a string to a JSON column",
            ))
        } else if field.is_group() {
            Some(
                Diagnostic::error("the Write API takes no groups")
                    .with_help("use a nested message"),
            )
        } else {
            let error =
                Diagnostic::error(format!("messages are nested more than {MAX_DEPTH} deep"));
            (self.open.len() > MAX_DEPTH)
                .then(|| error.with_help("BigQuery allows 15 levels of RECORD"))
        }
    }
}

fn describe(
    message: &MessageDescriptor,
    name: String,
    flat_names: &HashMap<&str, &str>,
) -> Descriptor {
    let fields: Vec<_> = message.fields().collect();
    let json_clashes = names::json_clashes(&fields.iter().map(Field::name).collect::<Vec<_>>());
    let column_name = message.parent_pool().get_extension_by_name(COLUMN_NAME_OPTION);
    let described = fields.iter().zip(json_clashes).map(|(field, needs_json_name)| {
        let (declared, kind) = (field.field_descriptor_proto(), field.kind());
        let flat_name = full_name(&kind).map(|name| flat_names[name]);
        let column = column_name
            .as_ref()
            .filter(|option| field.options().has_extension(option))
            .and_then(|option| field.options().get_extension(option).as_str().map(str::to_owned));
        // prost leaves a zero off the wire here, and without a default it would be stored as NULL.
        let omits_zero = !field.supports_presence() || message.is_map_entry();
        FieldDescriptor {
            name: field.name().to_owned(),
            number: field.number(),
            label: declared.label.unwrap_or(Label::Optional.into()),
            r#type: declared.r#type().into(),
            type_name: flat_name.map(|flat| match kind.as_enum() {
                Some(enumeration) => format!("{flat}.{}", enumeration.name()),
                None => flat.to_owned(),
            }),
            default_value: declared
                .default_value
                .clone()
                .or_else(|| omits_zero.then(|| zero(field))?),
            options: FieldOptions::new(field.is_packed(), column.as_deref()),
            json_name: needs_json_name.then(|| field.name().to_owned()),
        }
    });
    Descriptor { name, field: described.collect(), ..Descriptor::default() }
}

fn zero(field: &Field) -> Option<String> {
    let declared = field.field_descriptor_proto();
    Some(match declared.r#type() {
        _ if declared.label() == Label::Repeated => return None,
        ProtoType::Message | ProtoType::Group => return None,
        ProtoType::Enum => field.kind().as_enum()?.default_value().name().to_owned(),
        ProtoType::String | ProtoType::Bytes => String::new(),
        ProtoType::Bool => "false".to_owned(),
        _ => "0".to_owned(),
    })
}

/// An enum's values share its parent's scope, so each enum gets a message of its own.
fn wrap(enumeration: &EnumDescriptor, name: String) -> Descriptor {
    let declared = enumeration.enum_descriptor_proto();
    let values = declared
        .value
        .iter()
        .map(|value| EnumValueDescriptorProto { options: None, ..value.clone() });
    let allow_alias = declared.options.as_ref().and_then(|options| options.allow_alias);
    let bare = EnumDescriptorProto {
        name: declared.name.clone(),
        value: values.collect(),
        options: allow_alias
            .map(|_| prost_types::EnumOptions { allow_alias, ..Default::default() }),
        ..Default::default()
    };
    Descriptor { name, enum_type: vec![bare], ..Descriptor::default() }
}
