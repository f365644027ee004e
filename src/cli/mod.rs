//! The command line: arguments in, library calls, exit code out.

mod choices;
mod connection;
mod convert;
mod deploy;
mod encode;
mod generate;
mod hints;
mod infer;
mod log;
mod options;
mod outcome;
mod output_file;
mod payload;
mod rejects;
mod review;
mod rows;
mod signals;
mod tables;
mod write;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use outcome::{Outcome, Status};

/// BigQuery schema files to proto2, Rust rows and Storage Write API descriptors
#[derive(Parser)]
#[command(
    name = "bqschema",
    version,
    after_help = "\
Example:
  bqschema gen-proto schemas

Exit codes: 0 fine, 1 the input is at fault, 2 could not run,
3 `write` or `commit` fell short after rows had landed, or may have."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Validate schema files
    #[command(after_help = "Example:\n  bqschema check schemas")]
    Check(generate::Check),
    /// Write one proto2 file for each table, keeping its field numbers
    #[command(
        after_help = "Examples:\n  bqschema gen-proto schemas\n  bqschema gen-proto schemas --check"
    )]
    GenProto(generate::GenProto),
    /// Write typed Rust rows, each with its descriptor
    #[command(after_help = "Example:\n  bqschema gen-rust schemas --out src/rows")]
    GenRust(generate::GenRust),
    /// Write a data dictionary in Markdown: a page for each table, and an index
    #[command(after_help = "Example:\n  bqschema gen-docs schemas --out docs/tables")]
    GenDocs(generate::GenDocs),
    /// Rewrite schemas as JSON, YAML or SQL
    #[command(after_help = "Examples:
  bqschema convert schemas/students.json --to sql
  bqschema convert ddl --formats sql --to json --out schemas")]
    Convert(convert::Convert),
    /// Print a JSON schema that takes all of some rows
    #[command(after_help = "Examples:
  bqschema infer events.csv > schemas/events.json
  bqschema infer new.ndjson --base schemas/events.json")]
    Infer(infer::Infer),
    /// Compile .proto files to prost messages, each with its descriptor
    #[command(after_help = "Example:\n  bqschema compile-proto proto --out src/messages")]
    CompileProto(generate::CompileProto),
    /// Print a table's binary DescriptorProto, for a writer in any language
    #[command(after_help = "Example:\n  bqschema descriptor schemas/students.json > students.pb")]
    Descriptor(generate::Descriptor),
    /// Print a stable outline of each table, one line a column
    #[command(after_help = "Example:\n  bqschema show schemas/students.json")]
    Show(review::Show),
    /// Say what changed between two versions of the schemas, and whom it breaks
    #[command(after_help = "Examples:
  bqschema diff schemas --against origin/main
  bqschema diff old.json new.json --format sql
  bqschema diff --explain column-dropped")]
    Diff(review::Diff),
    /// Turn files of rows into a Write API payload, or only check them
    #[command(after_help = "Examples:
  bqschema encode schemas/students.json students.csv
  bqschema encode schemas/students.json *.ndjson.gz --out rows.pb --rejects bad.ndjson")]
    Encode(encode::Encode),
    /// Print valid, lifelike rows for a table, as NDJSON
    #[command(after_help = "Example:\n  bqschema fake schemas/students.json --rows 1000 --seed 7")]
    Fake(encode::Fake),
    /// Create missing tables, patch what is safe, and make approved changes
    #[command(
        after_help = "Examples:\n  bqschema apply schemas --dataset my-project.lms --location EU --dry-run\n  bqschema apply --env prod --run-ddl"
    )]
    Apply(deploy::Apply),
    /// Load rows through the Storage Write API; all or nothing by default
    #[command(after_help = "Examples:
  bqschema write my-project.lms.students students.ndjson
  tail -f events.ndjson | bqschema write my-project.lms.events --stream committed")]
    Write(write::Write),
    /// Commit the streams that `write --no-commit` left, all or none
    #[command(
        after_help = "Example:\n  bqschema commit my-project.lms.students $(cat streams.txt)"
    )]
    Commit(write::Commit),
    /// Write live tables as schema files
    #[command(after_help = "Example:\n  bqschema pull my-project.lms --out schemas")]
    Pull(tables::Pull),
    /// Print a table or the result of a query as NDJSON
    #[command(after_help = "Examples:
  bqschema read my-project.lms.students --limit 10
  bqschema read --project my-project --query 'SELECT name FROM lms.students'")]
    Read(tables::Read),
    /// Print a shell completion script
    #[command(
        after_help = "Example:\n  bqschema completions bash > ~/.local/share/bash-completion/completions/bqschema"
    )]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

/// Every command and flag, from which `docs/commands.md` is made.
pub fn definition() -> clap::Command {
    Arguments::command()
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    // A panic of the Parquet reader is reported as a damaged file, so it needs no message of its own.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::ingest::is_decoding_parquet() {
            report_panic(panic);
        }
    }));
    outcome::exit_code(run(Arguments::parse().command))
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Check(command) => command.run(),
        Command::GenProto(command) => command.run(),
        Command::GenRust(command) => command.run(),
        Command::GenDocs(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Infer(command) => command.run(),
        Command::CompileProto(command) => command.run(),
        Command::Descriptor(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Encode(command) => command.run(),
        Command::Fake(command) => command.run(),
        Command::Apply(command) => command.run(),
        Command::Write(command) => command.run(),
        Command::Commit(command) => command.run(),
        Command::Pull(command) => command.run(),
        Command::Read(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "bqschema", &mut script);
            outcome::print(script)?;
            Ok(Status::Fine)
        }
    }
}
