//! Compiles `.proto` files to plain prost messages, each root with its descriptor.

mod compile;
mod descriptor;
mod problems;
mod rename;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use prost_build::Module;
use prost_types::FileDescriptorProto;

use super::earlier::{self, Inclusion};
use super::module_tree::{ALLOWED_LINTS, ModuleTree};
use super::template::{self, list, view};
use super::{Others, Output, comment, proto};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::names;
use crate::project::header::Header;
use crate::project::{Coverage, Project, SourceId, files};
use compile::{Compiled, Input};

/// How prost messages are made.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProstOptions {
    /// Folders in which imports are looked for first.
    pub includes: Vec<PathBuf>,
    /// Whether each root message implements [`Described`](crate::row::Described). The code then
    /// needs this crate, besides `prost`.
    pub described: bool,
}

/// Compiles the `.proto` files at and below `protos` to Rust in `out`, whose entry file is `mod.rs`.
///
/// Imports are looked for in the `includes` of the options, and then in the folders given.
///
/// # Errors
/// A file does not compile, or a message contains itself or is too wide for prost.
pub fn prost_messages(
    protos: &[PathBuf],
    options: &ProstOptions,
    out: &Path,
) -> Result<Output, Diagnostics> {
    from_protos(protos, options, out, Others::Kept)
}

pub(super) fn from_protos(
    protos: &[PathBuf],
    options: &ProstOptions,
    out: &Path,
    others: Others,
) -> Result<Output, Diagnostics> {
    let search = compile::find(protos, &options.includes)?;
    generate(Compiled::new(search.inputs, search.includes)?, options, out, search.coverage, others)
}

/// The same for a project's tables, whose `.proto` text never touches the disk.
pub(super) fn from_project(
    project: &Project,
    options: &ProstOptions,
    out: &Path,
) -> Result<Output, Diagnostics> {
    // Tables of different roots may share a name.
    let wanted: Vec<_> = project.entries().iter().map(|entry| entry.output_name()).collect();
    let file_names = names::unique(&wanted, str::to_owned, |_| false, "");
    let root_types = super::distinct_root_types(project.entries());
    let mut inputs = Vec::new();
    for ((entry, stem), root_type) in project.entries().iter().zip(file_names).zip(root_types) {
        let name = stem + ".proto";
        let text = Source::new(&name, proto::table_file(entry, &root_type).text);
        inputs.push(Input { name, text, origin: entry.source().to_owned() });
    }
    generate(
        Compiled::new(inputs, Vec::new())?,
        options,
        out,
        project.coverage(),
        Others::Forgotten,
    )
}

/// A Rust file, as `mod.rs` takes it in.
struct Included {
    /// The file that it is made from.
    source: SourceId,
    file: String,
    modules: Vec<String>,
    roots: Vec<String>,
}

fn generate(
    compiled: Compiled,
    options: &ProstOptions,
    out: &Path,
    coverage: Coverage,
    others: Others,
) -> Result<Output, Diagnostics> {
    let out = files::absolute(out)?;
    let mut descriptors = descriptor::of_roots(&compiled)?;
    let mut protos = compiled.files_with_types();
    let modules = rename::for_rust(&mut protos);
    protos.iter_mut().for_each(escape_comments);
    let roots: Vec<Vec<_>> = protos
        .iter()
        .map(|file| file.message_type.iter().map(|root| root.name().to_owned()).collect())
        .collect();
    let proto_names: Vec<_> = protos.iter().map(|file| file.name().to_owned()).collect();

    let key = |index: usize| Module::from_parts([index.to_string()]);
    let requests = protos.into_iter().enumerate().map(|(index, file)| (key(index), file));
    // prost-build writes no code for the well-known types, but looks inside each that a message uses.
    let well_known = compiled.well_known_files().into_iter().zip(proto_names.len()..);
    let requests = requests.chain(well_known.map(|(file, index)| (key(index), file)));
    let origins = compiled.into_origins();
    let mut config = prost_build::Config::new();
    config.format(false).type_attribute(".", format!("#[allow({ALLOWED_LINTS})]"));
    config.enum_attribute(".", "#[allow(clippy::enum_variant_names, clippy::large_enum_variant)]");
    let mut code = config
        .generate(requests.collect())
        .map_err(|error| Diagnostic::error(error.to_string()))?;

    let earlier = match others {
        Others::Kept => earlier::files(&out, &coverage, Inclusion::Pasted),
        Others::Forgotten => Vec::new(),
    };
    let mut output = Output::new("rs", coverage, false);
    let mut included = Vec::new();
    for (index, file) in rust_files(&proto_names, &modules).into_iter().enumerate() {
        let descriptors = descriptors.remove(&proto_names[index]).unwrap_or_default();
        let roots = roots[index][..descriptors.len().min(roots[index].len())].to_vec();
        let root_views = roots.iter().zip(descriptors).map(|(name, descriptor)| {
            view! { name: name, descriptor: template::byte_string_lines(&descriptor) }
        });
        let (path, origin) = (out.join(&file), origins.get(&proto_names[index]));
        let text = template::PROST_FILE.render(view! {
            header: Header::line(origin, &path),
            messages: with_allowed_lints(&code.remove(&key(index)).unwrap_or_default()),
            roots: list(root_views),
        });
        output.add(&out, path, origin, text);
        let source = origin.cloned().unwrap_or_default();
        included.push(Included { source, file, modules: modules[index].clone(), roots });
    }

    let regenerated: HashSet<_> = output.sources().collect();
    for file in earlier {
        if regenerated.contains(&file.source) || output.has(&out.join(&file.relative)) {
            continue;
        }
        let mut modules = file.path_parts();
        modules.pop();
        let position = included.iter().position(|other| other.source > file.source);
        let kept =
            Included { source: file.source, file: file.relative, modules, roots: file.roots };
        included.insert(position.unwrap_or(included.len()), kept);
    }
    let mut tree = ModuleTree::default();
    tree.is_described = options.described;
    for Included { file, modules, roots, .. } in &included {
        tree.include(modules, file);
        roots.iter().for_each(|root| tree.add_root(modules, root));
    }
    tree.finish(&out, &mut output);
    Ok(output)
}

/// The path of each file's Rust, below the output folder.
fn rust_files(protos: &[String], modules: &[Vec<String>]) -> Vec<String> {
    let mut by_module = HashMap::<_, Vec<_>>::new();
    modules
        .iter()
        .enumerate()
        .for_each(|(index, module)| by_module.entry(module).or_default().push(index));
    let mut paths = vec![String::new(); protos.len()];
    for (module, members) in by_module {
        let stem =
            |&index: &usize| Path::new(&protos[index]).file_stem().and_then(|stem| stem.to_str());
        let stems: Vec<_> = members.iter().map(|index| stem(index).unwrap_or_default()).collect();
        for (index, name) in
            members.into_iter().zip(super::rust::names::modules(&stems, |_| false, "proto"))
        {
            paths[index] = module.iter().map(|folder| format!("{folder}/")).collect::<String>()
                + &name
                + ".rs";
        }
    }
    paths
}

/// prost-build copies comments into docs as they are, where rustdoc would take them for Markdown.
fn escape_comments(file: &mut FileDescriptorProto) {
    for place in file.source_code_info.iter_mut().flat_map(|info| &mut info.location) {
        place.leading_detached_comments.clear();
        for text in
            [&mut place.leading_comments, &mut place.trailing_comments].into_iter().flatten()
        {
            let mut escaped = String::new();
            comment::markdown(text, |line| escaped.extend([line, "\n"]));
            *text = escaped;
        }
    }
}

/// Drops prost-build's own header, and covers the items that it offers no attribute for.
fn with_allowed_lints(code: &str) -> String {
    let allow = format!("#[allow({ALLOWED_LINTS})]\n");
    let lines = code.split_inclusive('\n').skip(1).flat_map(|line| {
        let is_uncovered = line.starts_with("pub mod ") || line.starts_with("impl ");
        [if is_uncovered { allow.as_str() } else { "" }, line]
    });
    lines.collect::<String>().trim_end().to_owned()
}
