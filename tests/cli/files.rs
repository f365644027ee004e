//! The care taken with users' files, with pipes and with signals.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::exactly_once::row;
use crate::sandbox::{Sandbox, assert_has, send_signal, wait_until};
use crate::service::{Connect, Fault};
use crate::write::{spawn, start};

fn file_count(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.path("")).unwrap().count()
}

fn make_fifo(sandbox: &Sandbox, path: &str) {
    assert!(Command::new("mkfifo").arg(sandbox.path(path)).status().unwrap().success());
}

#[test]
fn output_replaces_only_an_empty_file_or_its_own_kind() {
    let sandbox = Sandbox::new();
    sandbox
        .table("t.json", "file:STRING line:INT64")
        .write("rows", "{\"file\": \"b\"}\n{\"line\": \"x\"}");
    let contents = [
        "{\"file\":\"a.txt\",\"line\":1}\n",
        "\n{\"file\":\"a.txt\"}\n",
        "\n\n",
        "a,b\n1,2\n",
        "[]",
        "{",
    ];
    for (content, flag) in
        contents.into_iter().flat_map(|content| [(content, "--out"), (content, "--rejects")])
    {
        let ran =
            sandbox.write("theirs", content).run(&format!("encode t.json {flag} theirs rows"), 2);
        assert_has(&ran.err, &["`theirs` holds something other than"]);
        assert_eq!(sandbox.read("theirs"), content);
    }

    for path in ["out", "bad"] {
        fs::set_permissions(sandbox.write(path, "").path(path), fs::Permissions::from_mode(0o600))
            .unwrap();
    }
    for _ in 0..2 {
        sandbox.run("encode t.json rows --out out --rejects bad", 1);
        for path in ["out", "bad"] {
            let metadata = fs::metadata(sandbox.path(path)).unwrap();
            assert_eq!((metadata.permissions().mode() & 0o777, metadata.len() > 0), (0o600, true));
        }
    }
    sandbox.run("encode t.json rows --out bad --rejects other", 2);
    sandbox.run("encode t.json rows --rejects out", 2);
}

#[test]
fn a_signal_ends_the_process_and_leaves_no_temporary_file() {
    for (name, number) in [("TERM", 15), ("INT", 2)] {
        let sandbox = Sandbox::new();
        sandbox.table("t.json", "id:INT64");
        let mut command = sandbox.command(&["encode", "t.json", "--out=out", "--rejects=bad"]);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _open_pipe = child.stdin.take();
        wait_until(|| file_count(&sandbox) == 3);
        send_signal(&child, name);
        assert_eq!((child.wait().unwrap().signal(), file_count(&sandbox)), (Some(number), 1));
    }
}

#[test]
fn a_second_signal_ends_a_load_that_is_stuck() {
    let (service, sandbox) = start(0..0);
    // Nobody reads the rejects, so the load blocks once the pipe is full.
    sandbox.write("rows", "{\"id\": \"x\"}\n".repeat(10_000));
    let mut command = sandbox.command(&service.words("write p.d.t rows --rejects -"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    wait_until(|| {
        send_signal(&child, "TERM");
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().signal(), Some(15));
}

#[test]
fn a_closed_pipe_never_hides_rejects() {
    let (service, sandbox) = start(0..0);
    let rows = (0..100_000)
        .map(|id| if id % 4 == 0 { "{\"id\": \"x\"}\n".to_owned() } else { row(id, false) + "\n" });
    sandbox.write("rows", rows.collect::<String>()).table("t.json", "id:INT64 note:STRING");
    for (words, code) in [
        (vec!["encode", "t.json", "rows", "--out=-", "--rejects=bad"], 1),
        (vec!["encode", "t.json", "rows", "--out=out", "--rejects=-"], 1),
        (service.words("write p.d.t rows --rejects -"), 2),
    ] {
        let mut child =
            sandbox.command(&words).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().code(), Some(code), "{words:?}");
    }
    assert!(sandbox.read("bad").starts_with("{\"file\":\"rows\",\"line\":1,"));
    assert!(!sandbox.has("out") && service.ids().is_empty());
}

#[test]
fn a_fifo_among_the_schemas_or_in_the_output_does_not_hang() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "id:INT64").run("gen-proto s", 0);
    make_fifo(&sandbox, "s/pipe.json");
    make_fifo(&sandbox, "proto/other.proto");
    assert_has(&sandbox.run("gen-proto s", 0).err, &["1 file up to date"]);
    sandbox.table("s/other.json", "id:INT64");
    assert_has(&sandbox.run("gen-proto s", 2).err, &["other.proto", "no ordinary file"]);
}

#[test]
fn a_file_name_cannot_forge_a_line() {
    const FORGED: &str = "x\n::error::forged\n";
    let sandbox = Sandbox::new();
    let schema = format!("s/{FORGED}.json");
    sandbox.table(&schema, "id:INT64").write(FORGED, "{\"id\": \"x\"}");
    let mut runs = vec![sandbox.run("gen-proto s --check", 1), sandbox.run("gen-proto s", 0)];
    runs.push(sandbox.table(&schema, "id:INT64 more:BOOL").run("gen-proto s --check", 1));
    runs.push(
        sandbox.run_words(&["encode", &schema, FORGED, "--rejects", &format!("{FORGED}.bad")], 1),
    );
    sandbox.table("s/t.json", "id:DATE").remove(&schema);
    runs.extend([sandbox.run("gen-proto s --check", 1), sandbox.run("gen-proto s --prune", 0)]);
    for text in runs.iter().map(|ran| format!("{}{}", ran.out, ran.err)) {
        assert!(
            text.contains("forged") && !text.lines().any(|line| line.starts_with("::")),
            "{text}"
        );
    }
}

#[test]
fn an_input_that_changes_fails_the_load_before_any_commit() {
    let rows = |ids: std::ops::Range<u64>| ids.map(|id| row(id, false) + "\n").collect::<String>();
    // The first call comes before any input is read, and the last after all of it.
    let moments = ["tables.get", "FinalizeWriteStream"];
    let changes = [(2..3, "shrunk"), (2..5, "grown"), (6..8, "changed")];
    for (moment, (ids, what)) in
        moments.into_iter().flat_map(|moment| changes.clone().map(|change| (moment, change)))
    {
        let (service, sandbox) = start(0..2);
        let (path, text) = (sandbox.write("more", rows(2..4)).path("more"), rows(ids));
        service.state().hooks.insert(moment, Box::new(move || fs::write(path, text).unwrap()));
        let ran = service.run(&sandbox, "write p.d.t rows more", 2);
        assert_has(&ran.err, &["`more`", &format!("the file has {what}"), "0 rows in the table"]);
        assert!(service.ids().is_empty());
    }
}

#[test]
fn a_reject_is_on_disk_before_a_later_row_is_visible() {
    for bad_row in ["{\"id\": \"x\"}".to_owned(), row(9, true)] {
        let (service, sandbox) = start(0..0);
        let mut child = spawn(&service, &sandbox, "write p.d.t --stream committed --rejects bad");
        let mut pipe = child.stdin.take().unwrap();
        write!(pipe, "{}\n{bad_row}\n{}\n", row(1, false), row(2, false)).unwrap();
        wait_until(|| service.ids().contains(&2));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(sandbox.read("bad").starts_with("{\"file\":\"<stdin>\",\"line\":2,"));
    }
}

#[test]
fn a_failed_write_does_not_read_the_rest_of_its_input() {
    let (service, sandbox) = start(0..2);
    // Opening it would block for ever.
    make_fifo(&sandbox, "never");
    service.state().append_faults.push_back(Fault::End(tonic::Code::PermissionDenied));
    let ran = service.run(&sandbox, "write p.d.t rows never", 2);
    assert_has(&ran.err, &["PermissionDenied", "2 not in the table", "was not read"]);
}
