//! Code generation from `build.rs`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Output, prost, typed_rows};
use crate::Wire;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::{Project, RustOptions, Settings};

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
    derives: Vec<String>,
    includes: Vec<PathBuf>,
    settings: Settings,
    folder: PathBuf,
    emits_rerun: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    TypedRows,
    ProstFromSchemas,
    ProstFromProtos,
}

impl Builder {
    /// Starts from a schema file or a folder of them, relative to the crate's root.
    pub fn new(schemas: impl AsRef<Path>) -> Self {
        Self {
            inputs: vec![schemas.as_ref().to_owned()],
            target: Target::TypedRows,
            serde: false,
            derives: Vec::new(),
            includes: Vec::new(),
            settings: Settings::default(),
            folder: "bqschema".into(),
            emits_rerun: true,
        }
    }

    /// Starts from a `.proto` file or a folder of them instead, and makes prost messages.
    pub fn from_protos(protos: impl AsRef<Path>) -> Self {
        Self { target: Target::ProstFromProtos, ..Self::new(protos) }
    }

    /// Makes plain prost messages rather than typed rows. They need `prost`, and not this crate.
    pub fn prost(mut self) -> Self {
        if self.target == Target::TypedRows {
            self.target = Target::ProstFromSchemas;
        }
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
    /// Every problem in the input. Returned from `main`, they print as they do on the command line.
    pub fn generate(self) -> Result<(), Diagnostics> {
        let out_dir = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Diagnostic::failure("OUT_DIR is not set")
                .with_help("call the Builder from a build script")
        })?;
        let mut watched: BTreeSet<_> = self.inputs.iter().chain(&self.includes).cloned().collect();
        let output = self.output(&Path::new(&out_dir).join(&self.folder), &mut watched)?;
        let plan = output.plan()?;
        plan.write()?;
        plan.prune()?;
        for path in watched.iter().filter(|_| self.emits_rerun) {
            println!(
                "cargo::rerun-if-changed={}",
                crate::diagnostic::printable(&path.to_string_lossy())
            );
        }
        Ok(())
    }

    fn output(&self, out: &Path, watched: &mut BTreeSet<PathBuf>) -> Result<Output, Diagnostics> {
        if self.target == Target::ProstFromProtos {
            // The imports of a single file are looked for beside it.
            let output = prost::prost_messages(&self.inputs, &self.includes, out)?;
            watched.extend(output.sources().map(Path::to_owned));
            return Ok(output);
        }
        let project = Project::load(&self.inputs, &self.settings)?;
        for warning in project.warnings().iter().chain(project.outdated_records().iter()) {
            warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
        }
        for home in project.entries().iter().map(|entry| entry.home()) {
            watched.extend(home.config.as_ref().map(|config| config.source.path.clone()));
            // Cargo would rerun the script on every build for a path that does not exist.
            if !watched.contains(&home.records.dir) && home.records.dir.exists() {
                watched.insert(home.records.dir.clone());
            }
        }
        if self.target == Target::ProstFromSchemas {
            return prost::from_project(&project, out);
        }
        let derives = self.derives.iter().map(|path| path.parse().map_err(Diagnostic::error));
        typed_rows(
            &project,
            &RustOptions { serde: self.serde, derives: derives.collect::<Result<_, _>>()? },
            out,
        )
    }
}
