//! Finds `.proto` files and has protox check them and resolve their imports.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use prost_types::{DescriptorProto, FileDescriptorProto};
use protox::file::{File, FileResolver, GoogleFileResolver};
use protox::prost_reflect::{DescriptorPool, FileDescriptor};

use super::problems::{from_protox, line_of};
use crate::codegen::proto;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::names;
use crate::project::header::Header;
use crate::project::record::{ANNOTATIONS_PROTO, GOOGLE_ANNOTATIONS_PROTO};
use crate::project::{Coverage, SourceId, files, walk};

pub(super) struct Input {
    /// As an `import` would name it.
    pub name: String,
    pub text: Source,
    /// The user's file that the Rust is made from.
    pub origin: SourceId,
}

impl Input {
    fn read(name: String, path: &Path) -> Result<Self, Diagnostic> {
        Ok(Self {
            name,
            text: Source::read(&files::shown(path))?,
            origin: SourceId::whole_file(path),
        })
    }
}

pub(super) struct Search {
    pub inputs: Vec<Input>,
    /// The folders in which to look for imports.
    pub includes: Vec<PathBuf>,
    pub coverage: Coverage,
}

/// Finds the files at and below `protos`.
pub(super) fn find(protos: &[PathBuf], includes: &[PathBuf]) -> Result<Search, Diagnostics> {
    let mut includes =
        includes.iter().map(|folder| files::absolute(folder)).collect::<Result<Vec<_>, _>>()?;
    let mut paths = Vec::new();
    let mut searched = Vec::new();
    for given in protos {
        let is_folder =
            given.metadata().map_err(|error| Diagnostic::io("read", given, error))?.is_dir();
        let given = files::absolute(given)?;
        paths.extend(if is_folder {
            searched.push(given.clone());
            walk::source_files(&given, "proto")?
        } else {
            vec![given.clone()]
        });
        includes.extend(given.ancestors().nth(usize::from(!is_folder)).map(Path::to_owned));
    }
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        return Err(Diagnostic::failure("no .proto files found")
            .with_help("`bqschema gen-proto` writes them")
            .into());
    }
    let mut problems = Diagnostics::default();
    let inputs = paths.iter().filter_map(|path| {
        let relative = includes.iter().find_map(|folder| path.strip_prefix(folder).ok());
        problems.keep(Input::read(files::with_slashes(relative.unwrap_or(path)), path))
    });
    let inputs = inputs.collect();
    problems.into_warnings()?;
    // A folder that only serves imports is nobody's to choose from, so it counts as searched.
    let serves_only_imports =
        |folder: &&PathBuf| !paths.iter().any(|path| path.starts_with(folder));
    searched.extend(includes.iter().filter(serves_only_imports).cloned());
    let coverage = Coverage::new(includes.iter().map(PathBuf::as_path), &searched);
    Ok(Search { inputs, includes, coverage })
}

pub(super) struct Compiled {
    pool: DescriptorPool,
    /// The files that were asked for, as opposed to merely imported.
    requested: Vec<String>,
    inputs: HashMap<String, Input>,
}

impl Compiled {
    pub fn new(inputs: Vec<Input>, includes: Vec<PathBuf>) -> Result<Self, Diagnostics> {
        let mut problems = Diagnostics::default();
        let requested: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
        let known = Rc::new(RefCell::new(HashMap::new()));
        for input in inputs {
            let second = input.origin.clone();
            if let Some(Input { origin, name, .. }) =
                known.borrow_mut().insert(input.name.clone(), input)
            {
                let (first, second) = (files::shown(&origin.file), files::shown(&second.file));
                let message = format!(
                    "`{}` and `{}` would both be `{name}`",
                    first.display(),
                    second.display()
                );
                problems
                    .push(Diagnostic::error(message).with_help("give the folder that holds both"));
            }
        }
        let mut compiler =
            protox::Compiler::with_file_resolver(Resolver { known: known.clone(), includes });
        for name in &requested {
            let Err(error) = compiler.open_file(name) else { continue };
            let known = known.borrow();
            let mut problem = from_protox(
                &error,
                known.get(error.file().unwrap_or(name)).map(|input| &input.text),
            );
            if error.is_file_not_found() {
                problem = problem
                    .with_help("add the folder where import paths start")
                    .with_remedy(crate::diagnostic::Remedy::AddIncludeFolder);
            }
            if !problems.iter().any(|reported| *reported == problem) {
                problems.push(problem);
            }
        }
        problems.into_warnings()?;
        Ok(Self { pool: compiler.descriptor_pool(), requested, inputs: known.take() })
    }

    pub fn is_requested(&self) -> impl Fn(&FileDescriptor) -> bool {
        let requested: std::collections::HashSet<_> =
            self.requested.iter().map(String::as_str).collect();
        move |file| requested.contains(file.name())
    }

    /// The files that Rust is made for. The well-known types are in `prost-types` already.
    pub fn files(&self) -> Vec<FileDescriptor> {
        let has_types = |file: &FileDescriptor| file.messages().len() + file.enums().len() > 0;
        let mut files: Vec<_> =
            self.pool.files().filter(|file| !is_well_known(file) && has_types(file)).collect();
        files.sort_by(|one, other| one.name().cmp(other.name()));
        files
    }

    /// Of each file's places, only those of whole declarations are kept. They hold its comments,
    /// and the places of names, types and numbers would take several times their memory.
    pub fn files_with_types(&self) -> Vec<FileDescriptorProto> {
        let with_fewer_places = |file: &FileDescriptor| {
            let mut proto = file.file_descriptor_proto().clone();
            if let Some(info) = &mut proto.source_code_info {
                info.location.retain(|place| place.path.len() % 2 == 0);
                info.location.shrink_to_fit();
            }
            proto
        };
        self.files().iter().map(with_fewer_places).collect()
    }

    pub fn well_known_files(&self) -> Vec<FileDescriptorProto> {
        let files = self.pool.files().filter(is_well_known);
        files.map(|file| file.file_descriptor_proto().clone()).collect()
    }

    /// Frees all but the user's file that each name stands for.
    pub fn into_origins(self) -> HashMap<String, SourceId> {
        self.inputs.into_iter().map(|(name, input)| (name, input.origin)).collect()
    }

    /// Points a diagnostic at the declaration with the given `path` in `file`.
    pub fn place(&self, diagnostic: Diagnostic, file: &FileDescriptor, path: &[i32]) -> Diagnostic {
        let mut places =
            file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
        match self.inputs.get(file.name()) {
            Some(input) => {
                diagnostic.at(line_of(places.find(|place| place.path == path), &input.text))
            }
            None => diagnostic.in_file(Path::new(file.name())),
        }
    }
}

/// prost-build takes every type of this package, and of those below it, from `prost-types`.
fn is_well_known(file: &FileDescriptor) -> bool {
    let package = file.package_name();
    package == "google.protobuf" || package.starts_with("google.protobuf.")
}

struct Resolver {
    known: Rc<RefCell<HashMap<String, Input>>>,
    includes: Vec<PathBuf>,
}

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let mut known = self.known.borrow_mut();
        let path = self.includes.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        // Unless Google's own file is there, its path stands for ours. Two declarations would clash.
        if name == GOOGLE_ANNOTATIONS_PROTO && path.iter().all(|path| Header::read(path).is_some())
        {
            let text = format!("syntax = \"proto2\"; import public \"{ANNOTATIONS_PROTO}\";");
            return File::from_source(name, &text);
        }
        if !known.contains_key(name) {
            let input = match path {
                Some(path) => Input::read(name.to_owned(), &path).map_err(protox::Error::new)?,
                None if name == ANNOTATIONS_PROTO => {
                    return File::from_source(name, &proto::annotations_file());
                }
                None => return GoogleFileResolver::new().open_file(name),
            };
            known.insert(name.to_owned(), input);
        }
        let file = File::from_source(name, &known[name].text.text)?;
        if !file.file_descriptor_proto().message_type.iter().any(has_json_clash) {
            return Ok(file);
        }
        let mut mended = FileDescriptorProto::from(file);
        mended.message_type.iter_mut().for_each(mend_json_names);
        Ok(File::from_file_descriptor_proto(mended))
    }
}

fn unnamed_json_clashes(message: &DescriptorProto) -> Vec<usize> {
    let clashes =
        names::json_clashes(&message.field.iter().map(|field| field.name()).collect::<Vec<_>>());
    (0..clashes.len())
        .filter(|&index| clashes[index] && message.field[index].json_name.is_none())
        .collect()
}

fn has_json_clash(message: &DescriptorProto) -> bool {
    !unnamed_json_clashes(message).is_empty() || message.nested_type.iter().any(has_json_clash)
}

/// protoc accepts `user_id` beside `userId` in proto2; protox does only if their JSON names differ.
fn mend_json_names(message: &mut DescriptorProto) {
    for index in unnamed_json_clashes(message) {
        message.field[index].json_name = message.field[index].name.clone();
    }
    message.nested_type.iter_mut().for_each(mend_json_names);
}
