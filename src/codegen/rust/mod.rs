//! Writes each table as a module of typed rows.

pub(super) mod names;
pub(super) mod types;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use minijinja::Value;

use self::types::Scope;
use super::earlier::{self, EarlierFile, Inclusion};
use super::module_tree::{ModuleTree, module_name};
use super::template::{self, list, view};
use super::{Others, Output, comment};
use crate::Wire;
use crate::diagnostic::Diagnostics;
use crate::layout::{Cardinality, Field, Layout, Message};
use crate::project::header::Header;
use crate::project::{Entry, Project, RustOptions, files};
use crate::schema::{Precision, Type, fold_case};

/// Above this, `PartialEq` is written out rather than derived.
const WIDE: usize = 500;
const ALWAYS_DERIVED: [&str; 4] = ["Clone", "Debug", "Default", "PartialEq"];

/// Typed rows for each table, in `out`, whose entry file is `mod.rs`.
///
/// `options` adds to what `bqschema.toml` asks for. If the project is only a part of its schema
/// root, `mod.rs` goes on declaring the root's other tables that are in `out` already.
///
/// # Errors
/// The current folder, against which `out` is resolved, cannot be found.
pub fn typed_rows(
    project: &Project,
    options: &RustOptions,
    out: &Path,
) -> Result<Output, Diagnostics> {
    generate(project, options, out, Others::Kept)
}

/// A table's module, as `mod.rs` declares it.
struct TableModule {
    source: PathBuf,
    /// The modules of its folders, and then its own.
    path: Vec<String>,
    root_type: String,
}

pub(super) fn generate(
    project: &Project,
    options: &RustOptions,
    out: &Path,
    others: Others,
) -> Result<Output, Diagnostics> {
    let out = files::absolute(out)?;
    let coverage = project.coverage();
    let earlier = match others {
        Others::Kept => earlier::files(&out, &coverage, Inclusion::AsModule),
        Others::Forgotten => Vec::new(),
    };
    let mut modules = table_modules(project.entries(), earlier);

    let tables: Vec<_> = project.entries().iter().zip(&modules).collect();
    let rendered = files::map(&tables, project.is_large, |(entry, module)| {
        let path = out.join(module.path.join("/") + ".rs");
        let layout = entry.layout_named(&module.root_type);
        let configured = entry.config().map(|config| &config.file.rust);
        let options = configured.map_or_else(|| options.clone(), |more| options.clone().with(more));
        let text = template::ROWS.render(view! {
            header: Header::line(Some(entry.source()), &path),
            records: list([root(&layout, entry.output_name(), &options)]),
        });
        (path, text)
    });
    let mut output = Output::new("rs", coverage, project.is_large);
    for (entry, (path, text)) in project.entries().iter().zip(rendered) {
        output.add(&out, path, Some(entry.source()), text);
    }

    let mut tree = ModuleTree::default();
    modules.sort_by(|one, other| one.source.cmp(&other.source));
    for module in &modules {
        tree.declare(&module.path, &module.root_type);
        tree.add_root(&module.path, &module.root_type);
    }
    tree.finish(&out, &mut output);
    Ok(output)
}

/// A module for each entry, followed by those of the `earlier` files that no entry replaces.
fn table_modules(entries: &[Entry], earlier: Vec<EarlierFile>) -> Vec<TableModule> {
    let as_module = |file: EarlierFile| {
        let (path, root_type) = (file.path_parts(), file.roots.concat());
        (file.source.clone(), TableModule { source: file.source, path, root_type })
    };
    let mut others: BTreeMap<_, _> = earlier.into_iter().map(as_module).collect();
    let earlier_paths: Vec<_> = entries
        .iter()
        .map(|entry| others.remove(entry.source()).map(|module| module.path))
        .collect();
    let taken: HashSet<_> = others.values().map(|module| &module.path[..]).collect();

    let new_paths = module_paths(entries, &taken);
    let root_types = super::distinct_root_types(entries);
    let mut modules = Vec::new();
    for (index, (new_path, root_type)) in new_paths.into_iter().zip(root_types).enumerate() {
        // The earlier path was chosen with all the tables in view.
        let path = earlier_paths[index].clone().filter(|_| !others.is_empty()).unwrap_or(new_path);
        modules.push(TableModule { source: entries[index].source().to_owned(), path, root_type });
    }
    modules.extend(others.into_values());
    modules
}

/// For each table, the modules of its folders and then its own. None has a path that is `taken`.
fn module_paths(entries: &[Entry], taken: &HashSet<&[String]>) -> Vec<Vec<String>> {
    let mut by_folder = BTreeMap::<Vec<_>, Vec<_>>::new();
    for (index, entry) in entries.iter().enumerate() {
        let (folders, stem) =
            entry.output_name().rsplit_once('/').unwrap_or(("", entry.output_name()));
        let folder_modules = folders.split_terminator('/').map(module_name).collect();
        by_folder.entry(folder_modules).or_default().push((index, stem));
    }
    let in_use = by_folder.keys().map(Vec::as_slice).chain(taken.iter().copied());
    let unavailable: HashSet<_> =
        in_use.flat_map(|path| (1..=path.len()).map(|length| &path[..length])).collect();

    let mut paths = vec![Vec::new(); entries.len()];
    for (folder, tables) in &by_folder {
        let path_of = |module: &str| [folder, &[module.to_owned()][..]].concat();
        let stems: Vec<_> = tables.iter().map(|(_, stem)| *stem).collect();
        let is_taken = |module: &str| unavailable.contains(&path_of(module)[..]);
        for ((index, _), module) in tables.iter().zip(names::modules(&stems, is_taken, "table")) {
            paths[*index] = path_of(&module);
        }
    }
    paths
}

/// Where a struct is declared.
#[derive(Clone, Copy)]
struct Place<'a> {
    depth: usize,
    scope: Scope,
    /// The module for its own records. The root's stand beside it instead.
    module: Option<&'a str>,
    options: &'a RustOptions,
}

fn records<'m, 't>(
    message: &'m Message<'t>,
) -> impl Iterator<Item = (&'m Field<'t>, &'m Message<'t>)> + Clone {
    message.fields.iter().filter_map(|field| Some((field, field.record()?)))
}

fn root(layout: &Layout<'_>, name: &str, options: &RustOptions) -> Value {
    let structs = records(layout.root())
        .map(|(_, record)| record.name.as_str())
        .chain([layout.root().name.as_str()]);
    let place = Place { depth: 0, scope: Scope::beside(structs), module: None, options };
    let about = layout
        .table()
        .properties()
        .description
        .clone()
        .unwrap_or_else(|| format!("A row of {name}."));
    let root = view! {
        descriptor: template::byte_string_lines(&layout.descriptor()),
        wire: if layout.format().wire == Wire::Text { "Text" } else { "Packed" },
    };
    record(layout.root(), &about, Some(root), place)
}

fn record(message: &Message<'_>, about: &str, root: Option<Value>, place: Place<'_>) -> Value {
    let structs: Vec<_> = records(message).map(|(_, record)| record.name.as_str()).collect();
    let has_required =
        message.fields.iter().any(|field| field.cardinality == Cardinality::Required);
    let module = place.module.filter(|_| has_required || !structs.is_empty());
    let inner_path = module.map(|name| format!("{name}::")).unwrap_or_default();
    let inner = match module {
        Some(_) => {
            Place { depth: place.depth + 1, scope: Scope::beside(structs.iter().copied()), ..place }
        }
        None => place,
    };
    let modules: Vec<_> =
        names::modules(&structs, |_| false, "record").into_iter().map(names::raw).collect();
    let children = records(message).zip(&modules).map(|((field, child), module)| {
        let about = field
            .column
            .description
            .clone()
            .unwrap_or_else(|| format!("The record {}.", field.column.name));
        record(child, &about, None, Place { module: Some(module), ..inner })
    });

    let field_names = names::fields(message);
    let fields = || message.fields.iter().zip(field_names.iter().map(String::as_str));
    let required = fields().filter(|(field, _)| field.cardinality == Cardinality::Required);
    view! {
        indent: "    ".repeat(place.depth),
        inner_indent: "    ".repeat(inner.depth),
        docs: docs([about]),
        derives: derives(has_required, message.fields.len() > WIDE, place.options),
        name: &message.name,
        fields: list(fields().map(|(member, name)| field(member, name, place.scope, &inner_path))),
        root: list(root),
        required: list(required.map(|(member, name)| field(member, name, inner.scope, ""))),
        inner_path: &inner_path,
        out: if message.fields.is_empty() { "_" } else { "out" },
        checks: list(fields().filter_map(|(field, name)| check(field, name))),
        is_wide: message.fields.len() > WIDE,
        json: list(place.options.serde.then(|| json(&fields().collect::<Vec<_>>()))),
        module: list(module),
        children: list(children),
    }
}

fn derives(has_required: bool, is_wide: bool, options: &RustOptions) -> String {
    let usual = ALWAYS_DERIVED
        .into_iter()
        .filter(|&name| !(name == "Default" && has_required || name == "PartialEq" && is_wide));
    let extra = options
        .derives
        .iter()
        .map(|derive| derive.as_str())
        .filter(|name| !ALWAYS_DERIVED.contains(name));
    usual.chain(extra).collect::<Vec<_>>().join(", ")
}

fn docs<'a>(texts: impl IntoIterator<Item = &'a str>) -> Value {
    let mut lines = Vec::new();
    texts
        .into_iter()
        .for_each(|text| comment::markdown(text, |line| lines.push(Value::from(line))));
    lines.into()
}

fn method(cardinality: Cardinality) -> &'static str {
    match cardinality {
        Cardinality::Required => "required",
        Cardinality::Optional => "optional",
        Cardinality::Repeated => "repeated",
    }
}

fn field(field: &Field<'_>, name: &str, scope: Scope, records: &str) -> Value {
    let column = field.column;
    let renamed = (name.trim_start_matches("r#") != column.name)
        .then(|| format!("The column {}.", column.name));
    let notes: Vec<_> = renamed.into_iter().chain(comment::limits(column)).collect();
    view! {
        docs: docs(column.description.iter().chain(&notes).map(String::as_str)),
        name: name,
        type: scope.field_type(field, records),
        count: method(field.cardinality),
        number: field.number,
        initial: match field.cardinality {
            Cardinality::Required => Value::from(format!("required.{name}")),
            Cardinality::Optional => Value::from("None"),
            Cardinality::Repeated => Value::from([scope.vec, "::new()"].concat()),
        },
    }
}

fn has_limit(kind: &Type) -> bool {
    kind.max_length().is_some()
        || kind.precision().is_some()
        || kind.columns().iter().any(|child| has_limit(&child.kind))
}

fn check(field: &Field<'_>, name: &str) -> Option<Value> {
    let kind = &field.column.kind;
    let limit = match (kind.max_length(), kind.precision()) {
        (Some(most), _) => format!("MaxLength({most})"),
        (_, Some(Precision { digits, scale })) => format!("Precision({digits}, {scale})"),
        _ => has_limit(kind).then(|| "Nested".to_owned())?,
    };
    Some(
        view! { limit: limit, count: method(field.cardinality), column: string_literal(&field.column.name), field: name },
    )
}

fn json(fields: &[(&Field<'_>, &str)]) -> Value {
    let mut sorted: Vec<_> = fields
        .iter()
        .map(|(field, _)| (fold_case(&field.column.name), &field.column.name))
        .collect();
    sorted.sort();
    let members = fields.iter().map(|(field, name)| {
        let key = fold_case(&field.column.name);
        view! {
            field: *name,
            column: string_literal(&field.column.name),
            count: method(field.cardinality),
            index: sorted.partition_point(|(folded, _)| *folded < key),
        }
    });
    view! {
        sorted_columns: list(sorted.iter().map(|(_, name)| string_literal(name))),
        object: if fields.is_empty() { "_" } else { "object" },
        members: list(members),
    }
}

fn string_literal(text: &str) -> String {
    format!("{text:?}")
}
