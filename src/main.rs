//! The `bqschema` command.

fn main() -> std::process::ExitCode {
    bqschema::cli::main()
}
