//! Which table is which, through moves, renames, several roots and runs on a part of a root.

use std::collections::BTreeMap;

use serde_json::json;

use crate::review::rules;
use crate::sandbox::{Sandbox, assert_has, schema};
use crate::service::{Connect, Service};

const WITH_EMAIL: &str = "id:INT64 email:STRING";
const ID_ALONE: &str = "id:INT64";

/// Leaves each table with `y = 2`, where numbering by position would give 1.
fn with_history(sandbox: &Sandbox, names: &[&str]) {
    for columns in ["x:STRING y:INT64", "y:INT64"] {
        for name in names {
            sandbox.table(&format!("s/{name}.json"), columns);
        }
        sandbox.run("gen-proto s", 0);
    }
}

#[test]
fn each_root_is_reviewed_against_itself_and_by_its_own_approvals() {
    let sandbox = Sandbox::new();
    let approval = "[[approve]]\nrule = 'column-dropped'\ntable = 'users'\ncolumn = 'email'\nreason = 'Unused.'";
    sandbox.write("x/bqschema.toml", "schemas = 's'").write("y/bqschema.toml", "schemas = 's'");
    sandbox.table("x/s/users.json", WITH_EMAIL).table("y/s/users.json", ID_ALONE).commit("");
    for sides in ["x/s y/s --against HEAD", "y/s x/s --against HEAD", ". --against HEAD"] {
        assert_eq!(rules(&sandbox, sides), [""; 0]);
    }

    sandbox.table("x/s/users.json", ID_ALONE).table("y/s/users.json", WITH_EMAIL);
    assert_eq!(rules(&sandbox, ". --against HEAD"), ["column-dropped", "column-added"]);
    sandbox.write("y/bqschema.toml", format!("schemas = 's'\n{approval}"));
    assert_has(&sandbox.run("diff . --against HEAD", 1).err, &["matches no change"]);
    sandbox.write("x/bqschema.toml", format!("schemas = 's'\n{approval}"));
    sandbox.run("diff . --against HEAD", 0);
}

#[test]
fn tables_of_one_id_are_told_apart_when_they_move() {
    let sandbox = Sandbox::new();
    sandbox.table("old/a/t.json", WITH_EMAIL).table("old/b/t.json", ID_ALONE);
    sandbox.table("new/v1/a/t.json", ID_ALONE).table("new/v1/b/t.json", WITH_EMAIL);
    assert_eq!(
        rules(&sandbox, "old new"),
        ["table-moved", "column-dropped", "table-moved", "column-added"]
    );
    sandbox.table("unclear/c/t.json", ID_ALONE).table("unclear/d/t.json", WITH_EMAIL);
    assert_eq!(
        rules(&sandbox, "old unclear"),
        ["table-added", "table-added", "table-removed", "table-removed"]
    );
}

#[test]
fn output_is_the_same_whatever_else_is_in_the_call() {
    let files = [
        "raw/s/users.json",
        "raw/s/a/b.json",
        "raw/s/aB.json",
        "raw/s/users.bq",
        "new/s/users.json",
    ];
    let project = || {
        let sandbox = Sandbox::new();
        files.iter().for_each(|file| _ = sandbox.table(file, ID_ALONE));
        sandbox.write("raw/bqschema.toml", "schemas = 's'");
        sandbox
    };
    let together = project();
    together.run("gen-proto raw/s new/s", 0);
    assert_has(&together.read("new/proto/users.proto"), &["message Users {"]);
    for file in files {
        let alone = project();
        let report = alone.run(&format!("gen-proto {file}"), 0).err;
        let path = report.trim().strip_prefix("wrote ").unwrap();
        assert_eq!(alone.read(path), together.read(path), "{file}");
    }
}

#[test]
fn a_file_of_rows_takes_no_name_from_the_schema_beside_it() {
    let sandbox = Sandbox::new();
    sandbox
        .table("d/users.schema.json", ID_ALONE)
        .write("d/users.json", "{\"id\": 1}\n{\"id\": 2}\n");
    assert_has(&sandbox.run("show d/users.schema.json", 0).out, &["table users | message Users |"]);
}

#[test]
fn roots_that_share_a_folder_of_records_never_overwrite_or_prune_each_other() {
    let sandbox = Sandbox::new();
    sandbox.table("a/t.json", ID_ALONE).table("b/t.json", WITH_EMAIL).table("b/u.json", ID_ALONE);
    assert_has(&sandbox.run("gen-proto a b", 1).err, &["two schema roots", "proto/t.proto"]);
    assert!(!sandbox.has("proto"));
    sandbox.run("gen-rust a b --out rows", 0);
    assert_eq!(sandbox.read("rows/mod.rs").matches("pub use").count(), 3);

    sandbox.run("gen-proto b", 0);
    sandbox.remove("b/u.json");
    sandbox.run("gen-proto a --prune", 0);
    assert_eq!(sandbox.numbers("proto/t.proto").len(), 2);
    assert!(sandbox.has("proto/u.proto"));
}

#[test]
fn a_submodule_is_reviewed_or_the_review_fails() {
    let sandbox = Sandbox::new();
    sandbox.table("s/top.json", ID_ALONE);
    for columns in [WITH_EMAIL, ID_ALONE] {
        sandbox.table("s/sub/users.json", columns).commit("s/sub").commit("");
    }
    assert_eq!(rules(&sandbox, "s --against HEAD~1"), ["column-dropped"]);
    sandbox.commit("");
    // The revision is that of the outer repository, where the submodule has not changed since.
    assert_eq!(rules(&sandbox, "s/sub --against HEAD~1"), [""; 0]);
    std::fs::remove_dir_all(sandbox.path("s/sub")).unwrap();
    assert_has(&sandbox.run("diff s --against HEAD", 2).err, &["the submodule `s/sub`"]);
}

#[test]
fn a_tracked_file_is_found_though_it_is_ignored() {
    let sandbox = Sandbox::new();
    sandbox.table("s/keys.json", WITH_EMAIL).table("s/build/t.json", ID_ALONE).commit("");
    sandbox.write(".gitignore", "keys.json\nbuild/\nlocal.json\n").commit("");
    sandbox.write("s/local.json", "no schema").write("s/build/other.json", "nor this");
    assert_has(&sandbox.run("check s", 0).err, &["checked 2 tables"]);
    sandbox.table("s/keys.json", ID_ALONE);
    assert_eq!(rules(&sandbox, "s --against HEAD"), ["column-dropped"]);
}

#[test]
fn a_run_on_one_file_keeps_the_others_in_mod_rs() {
    let sandbox = Sandbox::new();
    let files = ["s/a.json", "s/a_b.json", "s/a-b.json", "s/type/c.json"];
    files.iter().for_each(|file| _ = sandbox.table(file, ID_ALONE));
    sandbox.run("gen-rust s --out rows", 0);
    for file in files {
        sandbox.run(&format!("gen-rust {file} --out rows --check"), 0);
    }
    sandbox.table("s/type/d.json", ID_ALONE).run("gen-rust s/type/d.json --out rows", 0);
    sandbox.run("gen-rust s --out rows --check", 0);

    sandbox.run("gen-proto s", 0);
    sandbox.run("compile-proto proto --out messages", 0);
    sandbox.run("compile-proto proto/a.proto --out messages --check", 0);
}

#[test]
fn moved_and_renamed_files_keep_their_numbers() {
    let sandbox = Sandbox::new();
    sandbox.table("s/b/t.json", "v:BOOL w:BOOL").run("gen-proto s", 0);
    with_history(&sandbox, &["a/t", "b/t"]);
    sandbox.rename("s/a", "s/v1/a").rename("s/b", "s/v1/b").run("gen-proto s --prune", 0);
    assert_eq!(sandbox.numbers("proto/v1/a/t.proto")["y"], 2);
    assert_eq!(sandbox.numbers("proto/v1/b/t.proto")["y"], 4);

    sandbox.rename("s/v1/b/t.json", "s/people.json").run("gen-proto s --prune", 0);
    assert_eq!(sandbox.numbers("proto/people.proto")["y"], 4);

    sandbox.remove("s/people.json");
    sandbox.remove("s/v1/a/t.json");
    sandbox.table("s/unclear.json", "y:INT64");
    assert_has(
        &sandbox.run("gen-proto s --prune", 1).err,
        &["`proto/people.proto` or `proto/v1/a/t.proto`"],
    );
    sandbox.rename("proto/people.proto", "proto/unclear.proto").run("gen-proto s --prune", 0);
    assert_eq!(sandbox.numbers("proto/unclear.proto")["y"], 4);

    sandbox.table("s/edited.json", "y:INT64 z:DATE").remove("s/unclear.json");
    assert_has(&sandbox.run("gen-proto s", 0).err, &["starts a new record", "proto/unclear.proto"]);
}

#[test]
fn a_file_that_moves_back_does_not_take_its_old_numbers_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "a:INT64").run("gen-proto s", 0);
    sandbox.rename("s/t.json", "s/v1/t.json");
    for columns in ["a:INT64 b:INT64", "a:INT64 c:INT64"] {
        sandbox.table("s/v1/t.json", columns).run("gen-proto s", 0);
    }
    sandbox.rename("s/v1/t.json", "s/t.json");
    assert_has(&sandbox.run("gen-proto s", 1).err, &["delete the one that is not"]);
    sandbox.remove("proto/t.proto");
    sandbox.run("gen-proto s", 0);
    assert_eq!(sandbox.numbers("proto/t.proto")["c"], 3);
}

#[test]
fn prune_spares_a_record_that_is_still_needed() {
    let sandbox = Sandbox::new();
    with_history(&sandbox, &["t", "other"]);
    sandbox.rename("s/t.json", "s/v1/t.json").run("gen-proto s/other.json --prune", 0);
    sandbox.run("gen-proto s/v1", 0);
    assert_eq!(sandbox.numbers("proto/v1/t.proto")["y"], 2);
    sandbox.run("gen-proto s/other.json --prune", 0);
    assert!(!sandbox.has("proto/t.proto"));
}

#[cfg(unix)]
#[test]
fn prune_follows_no_link() {
    let sandbox = Sandbox::new();
    sandbox.table("t.json", ID_ALONE).table(".other/s/z.json", ID_ALONE);
    sandbox.run("gen-proto .other/s", 0);
    sandbox.run("gen-proto .", 0);
    std::os::unix::fs::symlink("../.other/proto", sandbox.path("proto/vendor")).unwrap();
    sandbox.run("gen-proto . --prune", 0);
    assert!(sandbox.has(".other/proto/z.proto"));
}

#[test]
fn pull_replaces_the_file_that_has_the_table_s_id() {
    let (service, sandbox) = (Service::start(), Sandbox::new());
    for name in ["users", "orders", "visits"] {
        sandbox.table(&format!("live/{name}.json"), WITH_EMAIL);
    }
    service.run(&sandbox, "apply live --dataset p.d", 0);
    let with_id = |id: &str| {
        json!({"tableReference": {"tableId": id}, "schema": {"fields": schema(ID_ALONE)}})
            .to_string()
    };
    sandbox.table("s/users.schema.json", ID_ALONE).write("s/sales.json", with_id("orders"));
    sandbox.write("s/visits.json", with_id("visits_v2"));
    assert_has(&service.run(&sandbox, "pull p.d --out s", 1).err, &["of the table `visits_v2`"]);

    sandbox.remove("s/visits.json");
    service.run(&sandbox, "pull p.d --out s", 0);
    assert!(!sandbox.has("s/users.json") && !sandbox.has("s/orders.json"));
    assert_eq!(service.run(&sandbox, "diff s --dataset p.d", 0).out, "");
}

/// A table of the property test. Its first column's name tells it from the others.
struct Tracked {
    file: String,
    columns: Vec<String>,
    /// The numbers that its columns had when it was last generated.
    numbers: BTreeMap<String, u32>,
    /// Whether it has a new file name that no run has seen yet.
    is_renamed: bool,
    /// Whether it has new columns that no run has seen yet.
    is_edited: bool,
}

#[test]
fn no_sequence_of_moves_renames_subsets_and_prunes_changes_a_number_in_silence() {
    let (mut checked, mut refused) = (0, 0);
    for seed in 0..30 {
        let (sandbox, mut rng) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let save = |table: &Tracked| {
            let columns: Vec<_> =
                table.columns.iter().map(|name| format!("{name}:INT64")).collect();
            sandbox.table(&table.file, &columns.join(" "));
        };
        let mut tables: Vec<_> = ["s/a/t.json", "s/b/t.json", "s/u.json"]
            .iter()
            .zip(0..)
            .map(|(file, index)| Tracked {
                file: file.to_string(),
                columns: vec![format!("key{index}"), "shared".to_owned()],
                numbers: BTreeMap::new(),
                is_renamed: false,
                is_edited: false,
            })
            .collect();
        tables.iter().for_each(save);
        sandbox.run("gen-proto s", 0);

        for step in 0..25 {
            let chosen = rng.usize(..tables.len());
            let folder = rng.choice(["s", "s/a", "s/b", "s/v1/a"]).unwrap();
            let stem = rng.choice(["t", "u", "v"]).unwrap();
            let target = format!("{folder}/{stem}.json");
            let table = &mut tables[chosen];
            match rng.usize(..3) {
                // A file that is renamed and edited at once cannot be told from a new table.
                0 if !table.is_renamed => {
                    table.columns.insert(1, format!("added{step}"));
                    table.columns.truncate(3);
                    table.is_edited = true;
                    save(table);
                }
                1 if !sandbox.has(&target) && !table.is_edited => {
                    // Until it has been generated at its new place, its old record must stay its own.
                    let is_free = |table: &Tracked| !table.is_renamed;
                    if tables.iter().all(is_free) || !sandbox.has(&record_of(&target)) {
                        sandbox.rename(&tables[chosen].file, &target);
                        tables[chosen].file = target;
                        tables[chosen].is_renamed = true;
                    }
                }
                _ => {
                    let input = if rng.bool() { "s".to_owned() } else { table.file.clone() };
                    let prune = if rng.bool() { &["--prune"][..] } else { &[] };
                    let output =
                        sandbox.command(&["gen-proto", &input]).args(prune).output().unwrap();
                    if !output.status.success() {
                        assert_has(
                            &String::from_utf8_lossy(&output.stderr),
                            &["field numbers differ"],
                        );
                        refused += 1;
                        break;
                    }
                    for table in tables.iter_mut().filter(|table| table.file.starts_with(&input)) {
                        let numbers = sandbox.numbers(&record_of(&table.file));
                        for (column, number) in &numbers {
                            let earlier = table.numbers.get(column).unwrap_or(number);
                            assert_eq!(number, earlier, "seed {seed}, step {step}: {column}");
                            checked += 1;
                        }
                        table.numbers = numbers;
                        (table.is_renamed, table.is_edited) = (false, false);
                    }
                }
            }
        }
    }
    assert!(checked > 500 && refused < 25, "{checked} numbers checked, {refused} runs refused");
}

fn record_of(file: &str) -> String {
    file.replacen("s/", "proto/", 1).replace(".json", ".proto")
}
