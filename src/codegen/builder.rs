//! Code generation from `build.rs`.

use std::path::{Path, PathBuf};

#[cfg(feature = "codegen")]
use super::prost;
use super::watch::Watched;
use super::{Others, rust};
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::{Project, RustOptions, Settings};
use crate::schema::SchemaFormat;

/// Generates Rust from a build script, under `OUT_DIR`.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     Ok(bqschema::Builder::new("schemas").generate()?)
/// }
/// ```
///
/// The crate then takes the code in with [`include_rows!`](crate::include_rows).
#[derive(Clone, Debug)]
#[must_use = "nothing happens until `generate` is called"]
pub struct Builder {
    inputs: Vec<PathBuf>,
    target: Target,
    serde: bool,
    described: bool,
    derives: Vec<String>,
    includes: Vec<PathBuf>,
    settings: Settings,
    folder: PathBuf,
    emits_rerun: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    TypedRows,
    #[cfg(feature = "codegen")]
    ProstFromSchemas,
    #[cfg(feature = "codegen")]
    ProstFromProtos,
}

impl Builder {
    /// Starts from a schema file or a folder of them, relative to the crate's root.
    pub fn new(schemas: impl AsRef<Path>) -> Self {
        Self {
            inputs: vec![schemas.as_ref().to_owned()],
            target: Target::TypedRows,
            serde: false,
            described: false,
            derives: Vec::new(),
            includes: Vec::new(),
            settings: Settings::default(),
            folder: "bqschema".into(),
            emits_rerun: true,
        }
    }

    /// Starts from a `.proto` file or a folder of them instead, and makes prost messages.
    #[cfg(feature = "codegen")]
    pub fn from_protos(protos: impl AsRef<Path>) -> Self {
        Self { target: Target::ProstFromProtos, ..Self::new(protos) }
    }

    /// Makes plain prost messages rather than typed rows. They need `prost`, and not this crate.
    #[cfg(feature = "codegen")]
    pub fn prost(mut self) -> Self {
        if self.target == Target::TypedRows {
            self.target = Target::ProstFromSchemas;
        }
        self
    }

    /// Has prost messages implement [`Described`](crate::row::Described), so that a writer can take
    /// their descriptor from their type. The code then needs this crate too.
    #[cfg(feature = "codegen")]
    pub fn described(mut self) -> Self {
        self.described = true;
        self
    }

    /// Has typed rows implement serde's traits, as the JSON that `bq load` takes.
    ///
    /// The code then needs this crate's `serde` feature.
    pub fn serde(mut self) -> Self {
        self.serde = true;
        self
    }

    /// Adds a derive, such as `Hash`, to every struct of the typed rows.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Adds another file or folder.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(path.as_ref().to_owned());
        self
    }

    /// Adds a folder in which to look for the imports of `.proto` files.
    pub fn include(mut self, folder: impl AsRef<Path>) -> Self {
        self.includes.push(folder.as_ref().to_owned());
        self
    }

    /// Chooses how times and decimals travel, whatever `bqschema.toml` says.
    pub fn wire(mut self, wire: Wire) -> Self {
        self.settings.wire = Some(wire);
        self
    }

    /// Chooses whether rows can be upserts and deletes, whatever `bqschema.toml` says.
    pub fn cdc(mut self, cdc: bool) -> Self {
        self.settings.cdc = Some(cdc);
        self
    }

    /// Chooses the formats that folders are searched for, whatever `bqschema.toml` says.
    pub fn formats(mut self, formats: impl IntoIterator<Item = SchemaFormat>) -> Self {
        self.settings.formats = Some(formats.into_iter().collect());
        self
    }

    /// Names the folder whose `.proto` files record the field numbers.
    pub fn proto_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.settings.proto_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Names the folder to write, below `OUT_DIR`. The default is `bqschema`.
    pub fn out_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder = folder.as_ref().to_owned();
        self
    }

    /// Chooses whether to tell Cargo which files to watch, which ends its watching of all files.
    pub fn emit_rerun_if_changed(mut self, emit: bool) -> Self {
        self.emits_rerun = emit;
        self
    }

    /// Writes the code, and shows any warnings through Cargo.
    ///
    /// # Errors
    /// A setting that this kind of output cannot use, or every problem in the input. Returned from `main`, they print as they do on the command line.
    pub fn generate(self) -> Result<(), Diagnostics> {
        let out_dir = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Diagnostic::failure("OUT_DIR is not set")
                .with_help("call the Builder from a build script")
        })?;
        self.refuse_unused_settings()?;
        let out = Path::new(&out_dir).join(&self.folder);
        let mut watched = Watched::default();
        watched.add(self.inputs.iter().chain(&self.includes));
        let output = match self.target {
            Target::TypedRows => {
                let project = self.load(&mut watched)?;
                rust::generate(&project, &self.rust_options()?, &out, Others::Forgotten)?
            }
            #[cfg(feature = "codegen")]
            Target::ProstFromSchemas => {
                prost::from_project(&self.load(&mut watched)?, &self.prost_options(), &out)?
            }
            #[cfg(feature = "codegen")]
            Target::ProstFromProtos => {
                let output = prost::from_protos(
                    &self.inputs,
                    &self.prost_options(),
                    &out,
                    Others::Forgotten,
                )?;
                // The imports of a single file are looked for beside it.
                watched.add(output.sources().map(|source| &source.file));
                output
            }
        };
        output.overwrite()?;
        if self.emits_rerun {
            let name = crate::project::files::with_slashes(&self.folder).replace('/', "-");
            watched.tell_cargo(&Path::new(&out_dir).join(format!(".watched-for-{name}")));
        }
        Ok(())
    }

    /// A setting that had no effect would leave the caller believing that it had.
    fn refuse_unused_settings(&self) -> Result<(), Diagnostic> {
        let makes_typed_rows = self.target == Target::TypedRows;
        let reads_schemas = match self.target {
            #[cfg(feature = "codegen")]
            Target::ProstFromProtos => false,
            _ => true,
        };
        let (typed_only, schemas_only) = ("typed rows", "schema files");
        let settings = [
            ("serde", self.serde && !makes_typed_rows, typed_only),
            ("derive", !self.derives.is_empty() && !makes_typed_rows, typed_only),
            ("described", self.described && makes_typed_rows, "prost messages"),
            ("wire", self.settings.wire.is_some() && !reads_schemas, schemas_only),
            ("cdc", self.settings.cdc.is_some() && !reads_schemas, schemas_only),
            ("formats", self.settings.formats.is_some() && !reads_schemas, schemas_only),
            ("proto_dir", self.settings.proto_dir.is_some() && !reads_schemas, schemas_only),
            ("include", !self.includes.is_empty() && reads_schemas, "`.proto` files"),
        ];
        match settings.into_iter().find(|(_, is_unused, _)| *is_unused) {
            Some((method, _, scope)) => {
                Err(Diagnostic::error(format!("`Builder::{method}` is only for {scope}"))
                    .with_help("remove the call, since it would have no effect here"))
            }
            None => Ok(()),
        }
    }

    fn load(&self, watched: &mut Watched) -> Result<Project, Diagnostics> {
        let project = Project::load(&self.inputs, &self.settings)?;
        for warning in project.warnings().iter().chain(project.outdated_records().iter()) {
            warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
        }
        watched.add_settings_of(&project);
        Ok(project)
    }

    #[cfg(feature = "codegen")]
    fn prost_options(&self) -> prost::ProstOptions {
        prost::ProstOptions { includes: self.includes.clone(), described: self.described }
    }

    fn rust_options(&self) -> Result<RustOptions, Diagnostic> {
        let derives = self.derives.iter().map(|path| path.parse().map_err(Diagnostic::error));
        Ok(RustOptions { serde: self.serde, derives: derives.collect::<Result<_, _>>()? })
    }
}
