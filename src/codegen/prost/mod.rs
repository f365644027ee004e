//! Compiles `.proto` files to plain prost messages, each root with its descriptor.

mod compile;
mod descriptor;
mod rename;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use prost_build::Module;
use prost_types::FileDescriptorProto;

use super::module_tree::{ALLOWED_LINTS, ModuleTree};
use super::template::{self, list, view};
use super::{Output, comment, proto};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::names;
use crate::project::header::Header;
use crate::project::{Project, files};
use compile::{Compiled, Input};

/// Compiles the `.proto` files at and below `protos` to Rust in `out`, whose entry file is `mod.rs`.
///
/// Imports are looked for in `includes`, and then in the folders given.
///
/// # Errors
/// A file does not compile, or a message contains itself or is too wide for prost.
pub fn prost_messages(
    protos: &[PathBuf],
    includes: &[PathBuf],
    out: &Path,
) -> Result<Output, Diagnostics> {
    let (inputs, includes) = compile::find(protos, includes)?;
    generate(Compiled::new(inputs, includes)?, out)
}

/// The same for a project's tables, whose `.proto` text never touches the disk.
pub(super) fn from_project(project: &Project, out: &Path) -> Result<Output, Diagnostics> {
    // Tables of different roots may share a name.
    let wanted: Vec<_> = project.entries().iter().map(|entry| entry.name()).collect();
    let distinct = names::unique(&wanted, str::to_owned, |_| false, "");
    let inputs = project.entries().iter().zip(distinct).map(|(entry, name)| Input {
        text: Source::new(format!("{name}.proto"), proto::table_file(entry).0),
        name: name + ".proto",
        origin: entry.source().to_owned(),
    });
    generate(Compiled::new(inputs.collect(), Vec::new())?, out)
}

fn generate(compiled: Compiled, out: &Path) -> Result<Output, Diagnostics> {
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
    let mut config = prost_build::Config::new();
    config.format(false).type_attribute(".", format!("#[allow({ALLOWED_LINTS})]"));
    config.enum_attribute(".", "#[allow(clippy::enum_variant_names, clippy::large_enum_variant)]");
    let mut code = config
        .generate(requests.collect())
        .map_err(|error| Diagnostic::error(error.to_string()))?;

    let (mut output, mut tree) = (Output::new("rs", false), ModuleTree::default());
    for (index, file) in rust_files(&proto_names, &modules).into_iter().enumerate() {
        let descriptors = descriptors.remove(&proto_names[index]).unwrap_or_default();
        let roots = roots[index].iter().zip(descriptors).map(|(name, descriptor)| {
            tree.add_root(&modules[index], name);
            view! { name: name, descriptor: template::byte_string_lines(&descriptor) }
        });
        let (path, origin) = (out.join(&file), compiled.origin(&proto_names[index]));
        let text = template::PROST_FILE.render(view! {
            header: Header::line(origin, &path),
            messages: with_allowed_lints(&code.remove(&key(index)).unwrap_or_default()),
            roots: list(roots),
        });
        tree.include(&modules[index], &file);
        output.add(&out, path, origin, text);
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
