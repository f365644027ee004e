//! The Rust modules that mirror folders or packages, and the `mod.rs` that declares them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use minijinja::Value;

use super::Output;
use super::rust::names::raw;
use super::template::{self, list, view};
use crate::layout::names;
use crate::project::header::Header;

/// What a schema can set off however well the code is written: unused tables, columns with no
/// description or with a URL in it, and a record named like its parent.
pub(super) const ALLOWED_LINTS: &str =
    "dead_code, missing_docs, clippy::module_inception, clippy::pedantic, rustdoc::bare_urls";

#[derive(Default)]
pub(super) struct ModuleTree {
    top: Module,
    roots: Vec<RootType>,
    /// Whether the roots get the trait `Described`, for which the code needs this crate.
    pub is_described: bool,
}

/// A type that has a descriptor.
struct RootType {
    /// The modules that lead to it, each followed by `::`.
    modules: String,
    name: String,
}

#[derive(Default)]
struct Module {
    includes: Vec<Value>,
    tables: Vec<Value>,
    children: BTreeMap<String, Module>,
}

/// The module of a folder or of a part of a package's name, not yet raw.
pub(super) fn module_name(name: &str) -> String {
    match names::snake(name) {
        // prost spells these in a way of its own.
        keyword if matches!(keyword.as_str(), "self" | "super" | "crate" | "extern") => {
            keyword + "_module"
        }
        plain => plain,
    }
}

impl ModuleTree {
    /// Pastes a file's items into the module at `path`.
    #[cfg(feature = "codegen")]
    pub fn include(&mut self, path: &[String], file: &str) {
        self.module(path).includes.push(file.into());
    }

    /// Declares a table's module, whose file has the same `path`, and exports its root type beside it.
    pub fn declare(&mut self, path: &[String], root: &str) {
        if let Some((module, folders)) = path.split_last() {
            self.module(folders).tables.push(view! { module: raw(module.clone()), root: root });
        }
    }

    /// Lists a type in `DESCRIPTORS`.
    pub fn add_root(&mut self, path: &[String], name: &str) {
        let modules: String = path.iter().map(|module| raw(module.clone()) + "::").collect();
        self.roots.push(RootType { modules, name: name.to_owned() });
    }

    fn module(&mut self, path: &[String]) -> &mut Module {
        path.iter()
            .fold(&mut self.top, |module, name| module.children.entry(name.clone()).or_default())
    }

    pub fn finish(self, folder: &Path, output: &mut Output) {
        let path = folder.join("mod.rs");
        // Messages of different packages may share a name.
        let mut uses = HashMap::<_, usize>::new();
        self.roots.iter().for_each(|root| *uses.entry(&root.name).or_default() += 1);
        let roots = self.roots.iter().map(|RootType { modules, name }| {
            let path = format!("{modules}{name}");
            view! { name: if uses[name] > 1 { &path } else { name }, path: format!("self::{path}") }
        });
        let roots = list(roots);
        let text = template::ENTRY_FILE.render(view! {
            header: Header::line(None, &path),
            lints: ALLOWED_LINTS,
            modules: list([self.top.view(None, 0)]),
            described: if self.is_described { roots.clone() } else { Value::from(Vec::<Value>::new()) },
            roots: roots,
        });
        output.add(folder, path, None, text);
    }
}

impl Module {
    /// The top module has no `name`, and no braces around it.
    fn view(self, name: Option<String>, depth: usize) -> Value {
        let children =
            self.children.into_iter().map(|(name, child)| child.view(Some(name), depth + 1));
        view! {
            folder: list(name.map(|name| view! { name: raw(name), indent: "    ".repeat(depth - 1) })),
            indent: "    ".repeat(depth),
            includes: self.includes,
            tables: self.tables,
            children: list(children),
        }
    }
}
