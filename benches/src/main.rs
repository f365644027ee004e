//! bqschema beside its peers. `docs/performance.md` has the commands and the figures.

mod data;
mod formats;
#[cfg(test)]
mod gcloud;
mod infer;
mod ndjson;
mod peers;
mod read;
mod rows;
mod server;
mod sink;
mod write;

mod typed {
    bqschema::include_rows!("typed");
}

mod plain {
    bqschema::include_rows!("prost");
}

use std::process::{Command, Stdio};
use std::time::Instant;

/// Built by `cargo build --release` at the top of the repository.
const BQSCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/release/bqschema");

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["rows"] => rows::run(),
        ["ndjson"] => ndjson::run(""),
        ["ndjson", only] => ndjson::run(only),
        ["peer", peer, table, input, output] => peers::as_process(peer, table, input, output),
        ["formats", python] => formats::run(python, ""),
        ["formats", python, only] => formats::run(python, only),
        ["infer", python] => infer::run(python),
        ["write"] => write::run(),
        ["write-peer", table, input, address] => write::peer(table, input, address),
        ["read", python] => read::run(python),
        ["typed-read"] => read::typed(),
        ["sink"] => sink::run(),
        ["sink-memory", url, rows] => sink::send_for_memory(url, rows),
        ["server", table, delay, rows] => server::serve(table, delay, rows),
        _ => eprintln!(
            "usage: benches rows | ndjson [SHAPE] | formats PYTHON [SHAPE] | infer PYTHON | write | sink | read PYTHON | typed-read"
        ),
    }
}

/// The best time of each contender, in seconds. They take turns, so that noise falls on all.
fn race<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..rounds {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let started = Instant::now();
            contender();
            *best = best.min(started.elapsed().as_secs_f64());
        }
    }
    best
}

fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

fn run(program: &str, arguments: &[&str]) {
    let output =
        Command::new(program).args(arguments).stdout(Stdio::null()).output().expect(program);
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Runs a script in `peers/`, which prints how many seconds its work took, without Python's start.
fn python_seconds(python: &str, script: &str, arguments: &[&str]) -> f64 {
    let script = format!("{}/peers/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(python).arg(script).args(arguments).output().expect(python);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

/// The peak memory of a run in MB, as GNU time reports it.
fn peak_memory(program: &str, arguments: &[&str]) -> u64 {
    let output = Command::new("/usr/bin/time")
        .args(["-f", "%M", program])
        .args(arguments)
        .stdout(Stdio::null())
        .output();
    let said = String::from_utf8(output.expect("GNU time").stderr).unwrap();
    said.lines().last().unwrap().parse::<u64>().unwrap() / 1000
}

fn this_program() -> String {
    std::env::current_exe().unwrap().display().to_string()
}
