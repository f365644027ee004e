//! The commands that check schemas and generate from them.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;

use super::options::{self, FormatOptions, LayoutOptions, Schemas, TableChoice};
use super::outcome::{self, Outcome, Status, count, say};
use crate::codegen::{self, Output, Plan, ProstOptions};
use crate::diagnostic::Diagnostic;
use crate::project::{Derive, RustOptions, Settings};

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    schemas: Schemas,
}

impl Check {
    pub fn run(self) -> Outcome {
        let project = self.schemas.load_schemas()?;
        say(format!("checked {}", count(project.entries().len(), "table")));
        Ok(Status::Fine)
    }
}

#[derive(Args)]
pub(super) struct GenProto {
    #[command(flatten)]
    schemas: Schemas,
    /// Where to write, and to read field numbers from [default: `proto` beside the schemas' folder]
    #[arg(long, value_name = "DIR", alias = "proto-dir")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatOptions,
    #[command(flatten)]
    delivery: Delivery,
}

impl GenProto {
    pub fn run(self) -> Outcome {
        let settings = Settings {
            writes_records: true,
            ..self.format.settings(self.out, self.schemas.search.settings())
        };
        let project = options::load(&self.schemas.paths, &settings)?;
        self.delivery.deliver(&codegen::proto_files(&project))
    }
}

#[derive(Args)]
pub(super) struct CompileProto {
    /// .proto files, or folders to search
    #[arg(required = true)]
    protos: Vec<PathBuf>,
    /// Where to write; the entry file is DIR/mod.rs
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A folder where import paths start, besides the folders given
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Let a writer take each message's descriptor from its type; the code then needs the bqschema crate
    #[arg(long)]
    described: bool,
    #[command(flatten)]
    delivery: Delivery,
}

impl CompileProto {
    pub fn run(self) -> Outcome {
        let options = ProstOptions { includes: self.include, described: self.described };
        self.delivery.deliver(&codegen::prost_messages(&self.protos, &options, &self.out)?)
    }
}

#[derive(Args)]
pub(super) struct GenRust {
    #[command(flatten)]
    schemas: Schemas,
    /// Where to write; the entry file is DIR/mod.rs
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Implement Serialize and Deserialize, as the JSON that `bq load` takes
    #[arg(long)]
    serde: bool,
    /// Add a derive to every struct
    #[arg(long, value_name = "TRAIT", value_delimiter = ',')]
    derive: Vec<Derive>,
    #[command(flatten)]
    layout: LayoutOptions,
    #[command(flatten)]
    delivery: Delivery,
}

impl GenRust {
    pub fn run(self) -> Outcome {
        let settings =
            Settings { rust_dir: Some(self.out.clone()), ..self.schemas.search.settings() };
        let project = self.layout.load(&self.schemas.paths, settings)?;
        let options = RustOptions { serde: self.serde, derives: self.derive };
        self.delivery.deliver(&codegen::typed_rows(&project, &options, &self.out)?)
    }
}

#[derive(Args)]
pub(super) struct GenDocs {
    #[command(flatten)]
    schemas: Schemas,
    /// Where to write; the index is DIR/README.md
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    delivery: Delivery,
}

impl GenDocs {
    pub fn run(self) -> Outcome {
        self.delivery.deliver(&codegen::data_dictionary(&self.schemas.load_schemas()?, &self.out)?)
    }
}

#[derive(Args)]
pub(super) struct Descriptor {
    /// A schema file
    schema: PathBuf,
    #[command(flatten)]
    table: TableChoice,
    #[command(flatten)]
    layout: LayoutOptions,
}

impl Descriptor {
    pub fn run(self) -> Outcome {
        let project = self.layout.load_one(&self.schema)?;
        if std::io::stdout().is_terminal() {
            return Err(Diagnostic::failure("a descriptor is binary")
                .with_help("redirect it: `> table.pb`")
                .into());
        }
        outcome::print(self.table.pick(&project, None)?.layout().descriptor())?;
        Ok(Status::Fine)
    }
}

#[derive(Args)]
struct Delivery {
    /// Write nothing; show what differs and exit 1 if anything does
    #[arg(long)]
    check: bool,
    /// Delete generated files whose source is gone
    #[arg(long, conflicts_with = "check")]
    prune: bool,
}

impl Delivery {
    fn deliver(&self, output: &Output) -> Outcome {
        let plan = output.plan()?;
        outcome::report(&plan.warnings);
        if self.check {
            return show_differences(&plan);
        }
        if !plan.updates.is_empty() {
            super::signals::watch();
            plan.write()?;
        }
        if self.prune {
            plan.prune()?;
        }
        let mut lines: Vec<_> =
            plan.updates.iter().map(|update| format!("wrote {}", update.path.display())).collect();
        lines.extend(plan.stale.iter().map(|path| match self.prune {
            true => format!("removed {}", path.display()),
            false => format!("stale: {} (--prune deletes it)", path.display()),
        }));
        let unchanged = output.files().len() - plan.updates.len();
        lines.extend((unchanged > 0).then(|| format!("{} up to date", count(unchanged, "file"))));
        outcome::say_all(lines);
        Ok(Status::Fine)
    }
}

fn show_differences(plan: &Plan<'_>) -> Outcome {
    let line = |what: &str, path: &Path| outcome::as_lines([format!("{what}: {}", path.display())]);
    let updates = plan.updates.iter().map(|update| match update.old {
        Some(_) => line("changed", &update.path) + &update.diff(),
        None => line("missing", &update.path),
    });
    let stale = plan.stale.iter().map(|path| line("stale", path));
    outcome::print(updates.chain(stale).collect::<String>())?;
    let differing = plan.updates.len() + plan.stale.len();
    match (differing, plan.stale.is_empty()) {
        (0, _) => say("up to date"),
        (_, true) => {
            say(format!("{} out of date; run again without --check", count(differing, "file")))
        }
        (_, false) => say(format!(
            "{} out of date; run again with --prune in place of --check",
            count(differing, "file")
        )),
    }
    Ok(Status::at_fault_if(differing > 0))
}
