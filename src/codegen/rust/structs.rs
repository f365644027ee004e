//! Decides all that the template writes for one table: its struct, and those of its records.

use minijinja::Value;

use super::custom::Custom;
use super::names;
use super::types::Scope;
use crate::Wire;
use crate::codegen::comment;
use crate::codegen::template::{self, list, view};
use crate::layout::{Cardinality, Field, Layout, Message, ValueType};
use crate::project::{Entry, RustOptions};
use crate::schema::{Precision, Type, fold_case};

/// Above this, `PartialEq` is written out rather than derived.
const WIDE: usize = 500;
const ALWAYS_DERIVED: [&str; 4] = ["Clone", "Debug", "Default", "PartialEq"];

/// Where a struct is declared.
#[derive(Clone, Copy)]
struct Place<'a> {
    entry: &'a Entry,
    options: &'a RustOptions,
    /// The columns that lead to it. It is empty, or ends in a dot.
    path: &'a str,
    depth: usize,
    scope: Scope,
    /// The module for its own records. The root's stand beside it instead.
    module: Option<&'a str>,
}

/// A field of a struct.
struct Member<'a> {
    field: &'a Field<'a>,
    name: String,
    custom: Option<Custom<'a>>,
}

fn records<'m, 't>(
    message: &'m Message<'t>,
) -> impl Iterator<Item = (&'m Field<'t>, &'m Message<'t>)> + Clone {
    message.fields.iter().filter_map(|field| Some((field, field.record()?)))
}

fn members<'a>(message: &'a Message<'a>, place: Place<'a>) -> Vec<Member<'a>> {
    let member =
        |(field, name)| Member { field, name, custom: Custom::of(place.entry, place.path, field) };
    message.fields.iter().zip(names::fields(message)).map(member).collect()
}

pub(super) fn table(entry: &Entry, layout: &Layout<'_>, options: &RustOptions) -> Value {
    let message = layout.root();
    let structs = records(message).map(|(_, record)| record.name.as_str()).chain([&*message.name]);
    let scope = Scope::beside(structs.clone());
    let place = Place { entry, options, path: "", depth: 0, scope, module: None };
    let description = layout.table().properties().description.clone();
    let about = description.unwrap_or_else(|| format!("A row of {}.", entry.output_name()));
    let root = view! {
        descriptor: template::byte_string_lines(&layout.descriptor()),
        wire: if layout.format().wire == Wire::Text { "Text" } else { "Packed" },
        converts: !entry.custom_types.is_empty(),
        table_id: string_literal(entry.id()),
        deletion: list(deletion(layout, structs, place)),
    };
    record(message, &about, Some(root), place)
}

/// The constructor of a delete, for rows of changes to a table whose primary key is known.
fn deletion<'a>(
    layout: &Layout<'_>,
    structs: impl Iterator<Item = &'a str> + Clone,
    place: Place<'_>,
) -> Option<Value> {
    let key = layout.table().properties().primary_key();
    if !layout.format().cdc || key.is_empty() {
        return None;
    }
    let mut name = "Deletion".to_owned();
    while structs.clone().any(|taken| taken == name) {
        name.insert_str(0, "Row");
    }
    let is_given = |Member { field, .. }: &Member<'_>| {
        let is_key = key.iter().any(|column| column.eq_ignore_ascii_case(&field.column.name));
        is_key || field.cardinality == Cardinality::Required && !field.value_type.is_cdc()
    };
    let members = members(layout.root(), place);
    let given = members.iter().filter(|member| is_given(member)).map(|member| {
        let custom = member.custom.as_ref().map(Custom::rust_type);
        let value_type = place.scope.value_type(member.field, "", custom);
        view! { docs: field_docs(member), name: &member.name, type: value_type }
    });
    let initial = |member: &Member<'_>| match member.field.cardinality {
        _ if member.field.value_type == ValueType::ChangeType => {
            "::bqschema::ChangeType::Delete".into()
        }
        Cardinality::Optional if is_given(member) => format!("Some(row.{})", member.name).into(),
        _ => initial_value(member, "row", place.scope),
    };
    let fields =
        members.iter().map(|member| view! { name: &member.name, initial: initial(member) });
    Some(view! { name: name, given: list(given), fields: list(fields) })
}

fn record(message: &Message<'_>, about: &str, root: Option<Value>, place: Place<'_>) -> Value {
    let members = members(message, place);
    let required =
        members.iter().filter(|member| member.field.cardinality == Cardinality::Required);
    let has_required = required.clone().next().is_some();

    let structs: Vec<_> = records(message).map(|(_, record)| record.name.as_str()).collect();
    let module = place.module.filter(|_| has_required || !structs.is_empty());
    let inner_path = module.map(|name| format!("{name}::")).unwrap_or_default();
    let inner = match module {
        Some(_) => {
            Place { depth: place.depth + 1, scope: Scope::beside(structs.iter().copied()), ..place }
        }
        None => place,
    };
    let modules = names::modules(&structs, |_| false, "record").into_iter().map(names::raw);
    let children = records(message).zip(modules).map(|((field, child), module)| {
        let column = field.column;
        let about =
            column.description.clone().unwrap_or_else(|| format!("The record {}.", column.name));
        let path = format!("{}{}.", place.path, column.name);
        record(child, &about, None, Place { module: Some(&module), path: &path, ..inner })
    });

    let is_wide = members.len() > WIDE;
    let customs = members.iter().filter_map(|member| member.custom.as_ref());
    view! {
        indent: "    ".repeat(place.depth),
        inner_indent: "    ".repeat(inner.depth),
        docs: docs([about]),
        derives: derives(has_required, is_wide, place.options),
        name: &message.name,
        fields: list(members.iter().map(|member| field(member, place.scope, &inner_path))),
        root: list(root),
        required: list(required.map(|member| field(member, inner.scope, ""))),
        inner_path: &inner_path,
        out: if members.is_empty() { "_" } else { "out" },
        checks: list(members.iter().filter_map(check)),
        customs: list(customs.map(Custom::assertion)),
        is_wide: is_wide,
        json: list(place.options.serde.then(|| json(&members, place))),
        module: list(module),
        children: list(children),
    }
}

fn derives(has_required: bool, is_wide: bool, options: &RustOptions) -> String {
    let usual = ALWAYS_DERIVED
        .into_iter()
        .filter(|&name| !(name == "Default" && has_required || name == "PartialEq" && is_wide));
    let asked_for = options.derives.iter().map(|derive| derive.as_str());
    let extra = asked_for.filter(|name| !ALWAYS_DERIVED.contains(name));
    usual.chain(extra).collect::<Vec<_>>().join(", ")
}

fn docs<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    let mut lines = Vec::new();
    for text in texts {
        comment::markdown(text, |line| lines.push(Value::from(line)));
    }
    lines.into()
}

fn field_docs(member: &Member<'_>) -> Value {
    let column = member.field.column;
    let is_renamed = member.name.trim_start_matches("r#") != column.name;
    let original_name = is_renamed.then(|| format!("The column {}.", column.name));
    let notes: Vec<_> = original_name.into_iter().chain(comment::limits(column)).collect();
    docs(column.description.iter().chain(&notes).map(String::as_str))
}

/// The runtime has a method of this name wherever it handles a field.
pub(super) fn method(cardinality: Cardinality) -> &'static str {
    match cardinality {
        Cardinality::Required => "required",
        Cardinality::Optional => "optional",
        Cardinality::Repeated => "repeated",
    }
}

/// What a constructor gives a field, where its argument `given` has the required ones.
fn initial_value(member: &Member<'_>, given: &str, scope: Scope) -> Value {
    match member.field.cardinality {
        Cardinality::Required => format!("{given}.{}", member.name).into(),
        Cardinality::Optional => "None".into(),
        Cardinality::Repeated => [scope.vec, "::new()"].concat().into(),
    }
}

fn field(member: &Member<'_>, scope: Scope, record_path: &str) -> Value {
    let Member { field, name, custom } = member;
    view! {
        docs: field_docs(member),
        name: name,
        type: scope.field_type(field, record_path, custom.as_ref().map(Custom::rust_type)),
        count: method(field.cardinality),
        number: field.number,
        conversion: custom.as_ref().map(|custom| custom.conversion_of(name, custom.path())),
        initial: initial_value(member, "required", scope),
    }
}

fn has_limit(kind: &Type) -> bool {
    kind.max_length().is_some()
        || kind.precision().is_some()
        || kind.columns().iter().any(|child| has_limit(&child.kind))
}

/// The field as its column's value type. `unwrap` is the function that takes a conversion's result.
fn value_of(member: &Member<'_>, unwrap: &str) -> String {
    match &member.custom {
        Some(custom) => {
            format!("{unwrap}({})?", custom.conversion_of(&member.name, &member.field.column.name))
        }
        None => format!("self.{}", member.name),
    }
}

fn check(member: &Member<'_>) -> Option<Value> {
    let column = member.field.column;
    let limit = match (column.kind.max_length(), column.kind.precision()) {
        (Some(most), _) => format!("MaxLength({most})"),
        (_, Some(Precision { digits, scale })) => format!("Precision({digits}, {scale})"),
        _ => has_limit(&column.kind).then(|| "Nested".to_owned())?,
    };
    Some(view! {
        limit: limit,
        count: method(member.field.cardinality),
        column: string_literal(&column.name),
        value: value_of(member, "::bqschema::row::custom::in_column"),
    })
}

/// Whether the field needs a value of a user's type, so that none can be made up after an error.
fn lacks_stand_in(entry: &Entry, parent_path: &str, field: &Field<'_>) -> bool {
    let in_record = |record: &Message<'_>| {
        let path = format!("{parent_path}{}.", field.column.name);
        record.fields.iter().any(|child| lacks_stand_in(entry, &path, child))
    };
    field.cardinality == Cardinality::Required
        && (entry.custom_types.of(parent_path, field.column).is_some()
            || field.record().is_some_and(in_record))
}

fn json(members: &[Member<'_>], place: Place<'_>) -> Value {
    let mut sorted: Vec<_> =
        members.iter().map(|member| member.field.column.name.as_str()).collect();
    sorted.sort_by_cached_key(|name| fold_case(name));
    let can_fail = |member: &Member<'_>| lacks_stand_in(place.entry, place.path, member.field);

    let views = members.iter().map(|member| {
        let column = &member.field.column.name;
        let count = method(member.field.cardinality);
        let index = sorted.partition_point(|other| fold_case(other) < fold_case(column));
        let read = match (&member.custom, can_fail(member)) {
            (Some(custom), true) => format!("{count}_as::<{}, _>({index})?", custom.strategy()),
            (Some(custom), false) => format!("{count}_as::<{}, _>({index})", custom.strategy()),
            (None, true) => format!("try_required({index})?"),
            (None, false) => format!("{count}({index})"),
        };
        view! {
            field: &member.name,
            column: string_literal(column),
            count: count,
            value: value_of(member, "::bqschema::row::json::Writer::<M>::converted"),
            read: read,
        }
    });
    view! {
        members: list(views),
        sorted_columns: list(sorted.iter().map(|name| string_literal(name))),
        object: if members.is_empty() { "_" } else { "object" },
        can_fail: members.iter().any(can_fail),
    }
}

pub(super) fn string_literal(text: &str) -> String {
    format!("{text:?}")
}
