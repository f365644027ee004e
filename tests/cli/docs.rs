//! Keeps the docs true.
//!
//! Each `$` line of a `console` block is run, and the lines under it must be in its output. A
//! block after `<!-- file: PATH -->` is written there first, and one after `<!-- from: PATH -->`
//! must be lines of that file. `examples/lms` compiles the other Rust blocks.

use std::fs;
use std::process::Command;

use crate::sandbox::{Sandbox, assert_has, repository};
use crate::service::Service;

fn run_page(page: &str) -> usize {
    let (service, sandbox, mut commands) = (Service::start(), Sandbox::new(), 0);
    assert!(
        Command::new("cp")
            .args(["-R", &repository("misc")])
            .arg(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    let shim = format!(
        r#"bqschema() {{ case $1 in
            apply|write|commit|pull|read|diff) "$BINARY" "$@" --grpc-endpoint {0} --rest-endpoint {0};;
            *) "$BINARY" "$@";;
        esac; }}"#,
        service.url
    );
    let parts: Vec<_> = page.split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (kind, block) = pair[1].split_once('\n').unwrap();
        let marker = pair[0]
            .lines()
            .last()
            .and_then(|line| line.strip_prefix("<!-- ")?.strip_suffix(" -->")?.split_once(": "));
        match marker {
            Some(("file", path)) => drop(sandbox.write(path, block)),
            Some((_, path)) => {
                let text = if sandbox.has(path) {
                    sandbox.read(path)
                } else {
                    fs::read_to_string(repository(path)).unwrap()
                };
                assert_has(&text, &block.lines().map(str::trim).collect::<Vec<_>>());
            }
            None => assert_ne!(kind, "rust,ignore", "nothing checks this block:\n{block}"),
        }
        for step in format!("\n{block}").split("\n$ ").skip(1).filter(|_| kind == "console") {
            let (line, wanted) = step.split_once('\n').unwrap_or((step, ""));
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &format!("{shim}\n{line}")])
                .env("BINARY", env!("CARGO_BIN_EXE_bqschema"))
                .env("NO_COLOR", "1");
            let output = shell.current_dir(sandbox.path("")).output().unwrap();
            let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(
                output.status.code(),
                Some(line.contains("# exits 1").into()),
                "{line}\n{said}"
            );
            assert_has(&said, &wanted.lines().collect::<Vec<_>>());
            commands += 1;
        }
    }
    commands
}

#[test]
fn the_commands_in_the_docs_do_what_they_show() {
    let pages = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|page| page.unwrap().path())
        .chain([repository("README.md").into()]);
    let commands: usize = pages.map(|page| run_page(&fs::read_to_string(page).unwrap())).sum();
    assert!(commands > 25, "{commands}");
}

#[test]
fn every_help_has_an_example_with_its_own_flags() {
    let sandbox = Sandbox::new();
    let overview = sandbox.run("--help", 0).out;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    for command in listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|command| *command != "help")
    {
        let help = sandbox.run(&format!("{command} --help"), 0).out;
        let (options, examples) =
            help.split_once("\nExample").unwrap_or_else(|| panic!("{command} has no example"));
        assert_has(examples, &[&format!("bqschema {command} ")]);
        assert_has(
            options,
            &examples.split_whitespace().filter(|word| word.starts_with("--")).collect::<Vec<_>>(),
        );
    }
}
