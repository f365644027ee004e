//! The `bqschema` command.

/// The C library's allocator gives large buffers back at once, and then pays to fault them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    bqschema::cli::main()
}
