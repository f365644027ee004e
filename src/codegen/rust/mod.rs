//! Writes each table as a module of typed rows.

mod custom;
pub(super) mod names;
mod structs;
pub(super) mod types;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::earlier::{self, EarlierFile, Inclusion};
use super::module_tree::{ModuleTree, module_name};
use super::template::{self, list, view};
use super::{Others, Output};
use crate::diagnostic::Diagnostics;
use crate::project::header::Header;
use crate::project::{Entry, Project, RustOptions, SourceId, files};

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
    source: SourceId,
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
            records: list([structs::table(entry, &layout, &options)]),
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
