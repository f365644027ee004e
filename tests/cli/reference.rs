//! Keeps the two reference pages complete: that of the commands, and that of the settings.

use std::fmt::Write;
use std::fs;

use clap::{Arg, Command};

use crate::sandbox::{Sandbox, assert_has, repository};

/// What comes before this line of `docs/commands.md` is written by hand.
const MARKER: &str =
    "<!-- The rest is made from the program's help, by `UPDATE_DOCS=1 cargo test reference`. -->\n";

fn cell(text: impl ToString) -> String {
    text.to_string().replace('|', "\\|").replace('<', "&lt;").replace('\n', " ")
}

fn argument_row(argument: &Arg) -> String {
    let value_name = argument.get_value_names().and_then(<[_]>::first);
    let value =
        value_name.filter(|_| argument.get_action().takes_values()).map(ToString::to_string);
    let flag = argument.get_long().map(|long| format!("--{long}"));
    let spelling = [flag, value].into_iter().flatten().collect::<Vec<_>>().join(" ");

    let mut meaning = cell(argument.get_help().expect("every argument has help"));
    if argument.get_action().takes_values() {
        let choices: Vec<_> = argument
            .get_possible_values()
            .iter()
            .map(|choice| format!("`{}`", choice.get_name()))
            .collect();
        if !choices.is_empty() {
            write!(meaning, ". One of {}", choices.join(", ")).unwrap();
        }
        if let [default] = argument.get_default_values() {
            write!(meaning, " [default: {}]", default.display()).unwrap();
        }
    }
    format!("| `{spelling}` | {meaning} |\n")
}

fn section(command: &mut Command) -> String {
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let examples = command.get_after_help().expect("every command has an example").to_string();
    let examples: String =
        examples.lines().skip(1).map(|line| format!("{}\n", line.trim())).collect();
    let shown = command
        .get_arguments()
        .filter(|argument| !argument.is_hide_set() && argument.get_id() != "help");
    let rows: String = shown.map(argument_row).collect();
    let (name, about) = (command.get_name(), command.get_about().unwrap());
    format!(
        "\n## {name}\n\n{about}.\n\n```sh\n{examples}```\n\nUsage: `{usage}`\n\n| Argument | Meaning |\n|---|---|\n{rows}"
    )
}

#[test]
fn the_page_of_commands_is_current() {
    let mut program = bqschema::cli::definition().disable_help_subcommand(true);
    program.build();
    let mut generated = "\n| Command | Does |\n|---|---|\n".to_owned();
    for command in program.get_subcommands() {
        writeln!(
            generated,
            "| [`{0}`](#{0}) | {1} |",
            command.get_name(),
            cell(command.get_about().unwrap())
        )
        .unwrap();
    }
    generated.extend(program.get_subcommands_mut().map(section));

    let path = repository("docs/commands.md");
    let page = fs::read_to_string(&path).unwrap();
    let (by_hand, rest) = page.split_once(MARKER).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, [by_hand, MARKER, &generated].concat()).unwrap();
    } else {
        assert!(
            rest == generated,
            "docs/commands.md is out of date; run `UPDATE_DOCS=1 cargo test reference`"
        );
    }
}

/// The error for an unknown key lists all those that its section takes.
#[test]
fn the_page_of_settings_has_every_key() {
    let page = fs::read_to_string(repository("docs/settings.md")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.table("schemas/t.json", "id:INT64");
    for section in ["", "[proto]", "[rust]", "[tables.t]", "[[approve]]", "[[rename]]"] {
        sandbox.write("bqschema.toml", format!("{section}\nunknown = 1\n"));
        let said = sandbox.run("check schemas", 1).err;
        let (_, choices) = said.lines().next().unwrap().split_once("expected").unwrap();
        let keys: Vec<_> = choices.split('`').skip(1).step_by(2).collect();
        assert!(keys.len() > 1, "{said}");
        for key in keys {
            let is_listed = [
                format!("| `{key}` |"),
                format!("[{key}]"),
                format!("[{key}."),
                format!(".{key}]"),
            ];
            assert!(is_listed.iter().any(|form| page.contains(form)), "{section} {key}");
        }
    }
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_a_heading() {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|page| page.unwrap().path());
    let top_pages =
        ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| repository(name).into());
    for page in docs.chain(top_pages) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            if !anchor.is_empty() {
                let target_text = fs::read_to_string(target).unwrap().to_lowercase();
                let headings = target_text.lines().filter(|line| line.starts_with('#'));
                let anchors: String =
                    headings.map(|heading| format!("#{}\n", anchor_of(heading))).collect();
                assert_has(&anchors, &[&format!("#{anchor}\n")]);
            }
        }
    }
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).replace(' ', "-");
    words.chars().filter(|&character| character.is_alphanumeric() || character == '-').collect()
}
