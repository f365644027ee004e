//! `write` and `commit`, as whole processes.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;
use tonic::Code;

use crate::exactly_once::{COLUMNS, row};
use crate::sandbox::{Sandbox, assert_has, schema, wait_until};
use crate::service::{Connect, Fault, Service};

pub fn start(ids: std::ops::Range<u64>) -> (Service, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.write("rows", ids.map(|id| row(id, false) + "\n").collect::<String>());
    (Service::with_table(schema(COLUMNS)), sandbox)
}

pub fn spawn(service: &Service, sandbox: &Sandbox, line: &str) -> Child {
    sandbox
        .command(&service.words(line))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn a_bad_row_leaves_the_table_untouched_unless_the_stream_cannot() {
    for (options, code, ids, counts) in [
        ("", 1, &[][..], "0 rows in the table, 3 not in the table, 0 in doubt; the rest"),
        (" --stream committed", 3, &[0, 1], "2 rows in the table, 1 not in the table, 0 in doubt"),
        (" --stream buffered", 3, &[0, 1], "2 rows in the table, 1 not"),
        (" --stream default", 3, &[0, 1], "2 rows in the table, 1 not"),
        (" --rejects bad", 3, &[0, 1, 3], "3 rows in the table, 1 not"),
    ] {
        let (service, sandbox) = start(0..2);
        sandbox.write("more", format!("{{\"id\": \"two\"}}\n{}", row(3, false)));
        assert_has(
            &service.run(&sandbox, &format!("write p.d.t rows more{options}"), code).err,
            &["more:1: column `id`", counts],
        );
        assert_eq!(service.sorted_ids(), ids);
    }
    let (service, sandbox) = start(0..2);
    sandbox.write("more", format!("\n{}", row(2, true)));
    assert_has(
        &service.run(&sandbox, "write p.d.t rows more", 1).err,
        &["more:2: BigQuery refused it", "0 rows in the table, 3 not"],
    );
    assert!(service.ids().is_empty());
}

#[test]
fn what_is_in_doubt_is_said_to_be() {
    for (stream, code, counts) in [
        ("pending", 2, "0 rows in the table, 5 not in the table, 0 in doubt"),
        ("committed", 3, "5 rows in the table, 0 not in the table, 0 in doubt"),
        ("buffered", 2, "0 rows in the table, 5 not in the table, 0 in doubt"),
        ("default", 3, "0 rows in the table, 0 not in the table, 5 in doubt"),
    ] {
        let (service, sandbox) = start(0..5);
        service.state().append_faults.push_back(Fault::CutAfter);
        assert_has(
            &service
                .run(&sandbox, &format!("write p.d.t rows --retry-for 0 --stream {stream}"), code)
                .err,
            &[counts],
        );
        assert_eq!(service.ids().is_empty(), code == 2);
    }
    let (service, sandbox) = start(0..5);
    service.state().call_faults.push_back(("BatchCommitWriteStreams", Fault::LoseAnswer));
    assert_has(
        &service.run(&sandbox, "write p.d.t rows --retry-for 0", 3).err,
        &["0 not in the table, 5 in doubt"],
    );
    service.state().append_faults.push_back(Fault::End(Code::PermissionDenied));
    assert_has(
        &service.run(&sandbox, "write p.d.t rows --stream default", 2).err,
        &["5 not in the table, 0 in doubt"],
    );
}

#[test]
fn a_call_that_ends_for_good_after_an_answer_leaves_the_rest_in_doubt() {
    let (service, sandbox) = start(0..2);
    service.state().append_faults.extend([Fault::None, Fault::End(Code::InvalidArgument)]);
    let ran = service.run(&sandbox, "write p.d.t rows --stream default --request-bytes 1", 3);
    assert_has(&ran.err, &["1 in doubt"]);
}

#[test]
fn an_absent_key_takes_the_default_and_null_stays_null() {
    let (sandbox, note) = (
        Sandbox::new(),
        json!({"name": "a note", "type": "STRING", "defaultValueExpression": "'none'"}),
    );
    let service = Service::with_table(json!([note]));
    sandbox
        .write("rows", "{}\n{\"a note\": \"x\"}\n{\"a note\": null}\n{}")
        .write("t.json", r#"[{"name": "A Note", "type": "STRING"}]"#);
    service.run(&sandbox, "write p.d.t rows", 0);
    service.run(&sandbox, "write p.d.t rows --schema t.json", 0);
    let wanted = [json!("none"), json!("x"), json!(null), json!("none")]
        .map(|note| format!("{}\n", json!({"a note": note})));
    assert_eq!(service.run(&sandbox, "read p.d.t", 0).out, wanted.concat().repeat(2));

    sandbox.table("t.json", "other:STRING");
    assert_has(
        &service.run(&sandbox, "write p.d.t rows --schema t.json", 1).err,
        &["the table has no `other`"],
    );
}

#[test]
fn streams_of_many_runs_are_committed_all_or_none() {
    let (service, sandbox) = start(0..2);
    let streams = [(); 2]
        .map(|()| service.run(&sandbox, "write p.d.t rows --no-commit", 0).out)
        .concat()
        .trim()
        .replace('\n', " ");
    let missing = format!("commit p.d.t {streams} projects/p/datasets/d/tables/t/streams/gone");
    assert_has(&service.run(&sandbox, &missing, 1).err, &["streams/gone"]);
    assert!(service.ids().is_empty());
    for _ in 0..2 {
        service.run(&sandbox, &format!("commit p.d.t {streams}"), 0);
        assert_eq!(service.ids(), [0, 1, 0, 1]);
    }
}

#[test]
#[cfg(unix)]
fn rows_from_a_pipe_arrive_while_it_is_open_and_an_interrupt_is_accounted_for() {
    for (stream, code) in [("default", 3), ("committed", 3), ("buffered", 3), ("pending", 2)] {
        let (service, sandbox) = start(0..0);
        let mut child = spawn(&service, &sandbox, &format!("write p.d.t --stream {stream}"));
        let mut pipe = child.stdin.take().unwrap();
        writeln!(pipe, "{}", row(7, false)).unwrap();
        wait_until(|| {
            if stream == "pending" {
                !service.state().request_sizes.is_empty()
            } else {
                service.ids() == [7]
            }
        });
        crate::sandbox::send_signal(&child, "INT");
        let output = child.wait_with_output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), &["interrupted", "0 in doubt"]);
        assert_eq!(
            (output.status.code(), service.ids().len()),
            (Some(code), usize::from(code == 3))
        );
    }
}

#[test]
fn changes_go_to_the_default_stream() {
    let (service, sandbox) = start(0..0);
    let service = service.with_primary_key();
    let change = |id, change, sequence: Option<&str>| {
        format!(
            "{}\n",
            json!({"id": id, "_CHANGE_TYPE": change, "_CHANGE_SEQUENCE_NUMBER": sequence})
        )
    };
    sandbox.write(
        "rows",
        change(1, "UPSERT", None) + &change(2, "upsert", None) + &change(1, "DELETE", None),
    );
    service.run(&sandbox, "write p.d.t rows --cdc", 0);
    assert_eq!((service.ids(), service.state().request_sizes.len()), (vec![2], 2));
    let refused = service.run(&sandbox, "write p.d.t rows --ignore-unknown", 1);
    assert_has(&refused.err, &["rows:1: column `_CHANGE_TYPE`", "--cdc"]);
    sandbox.write("mixed", change(1, "UPSERT", Some("1")) + &change(2, "UPSERT", None));
    assert_has(
        &service.run(&sandbox, "write p.d.t mixed --cdc", 1).err,
        &["mixed:2", "on every row or on none"],
    );
}

#[test]
fn what_cannot_work_is_refused_before_a_row_is_sent() {
    let (service, sandbox) = start(0..2);
    for (line, words) in [
        ("write p.d.t rows --stream default --checkpoint saved", "no offsets"),
        ("write p.d.t --checkpoint saved", "needs files"),
        ("write p.d.t rows --cdc --stream pending", "default stream"),
        ("write p.d.t rows --no-commit --stream committed", "only pending"),
        ("write p.d.missing rows", "notFound"),
        ("write d.t rows", "PROJECT.DATASET.TABLE"),
    ] {
        assert_has(&service.run(&sandbox, line, 2).err, &[words]);
    }
    assert_has(
        &sandbox.run_words(&["write", "p.d.t", "rows", "--rest-endpoint", &service.url], 2).err,
        &["--grpc-endpoint"],
    );
    assert_has(
        &sandbox.run_words(&["read", "p.d.t", "--grpc-endpoint", &service.url], 2).err,
        &["--rest-endpoint"],
    );
    assert!(service.state().request_sizes.is_empty());
    sandbox.run_words(&["write", "p.d.t", "rows", "--grpc-endpoint", &service.url], 0);
    assert_eq!(service.ids(), [0, 1]);
}

#[test]
fn a_late_request_from_a_dead_connection_repeats_nothing() {
    for stream in ["pending", "committed", "buffered"] {
        let (service, sandbox) = start(0..0);
        sandbox.write("rows", (0..4).map(|id| row(id, id == 0) + "\n").collect::<String>());
        service.state().append_faults.push_back(Fault::CutAndApplyLate);
        let line = format!("write p.d.t rows --stream {stream} --request-bytes 1 --rejects bad");
        assert_has(
            &service.run(&sandbox, &line, 3).err,
            &["3 rows in the table, 1 not in the table, 0 in doubt"],
        );
        assert_eq!(service.sorted_ids(), [1, 2, 3], "{stream}");
    }
}

#[test]
fn a_row_that_is_refused_on_a_replay_is_in_doubt() {
    for (flag, counts) in [
        ("", "0 rows in the table, 0 not in the table, 3 in doubt"),
        (
            " --rejects bad",
            "2 rows in the table, 0 not in the table, 1 in doubt; 2 were sent again",
        ),
    ] {
        let (service, sandbox) = start(0..0);
        sandbox.write("rows", (0..3).map(|id| row(id, id == 1) + "\n").collect::<String>());
        service.state().append_faults.push_back(Fault::CutAfter);
        let ran = service.run(&sandbox, &format!("write p.d.t rows --stream default{flag}"), 3);
        assert_has(&ran.err, &["rows:2: in doubt", counts]);
        assert!(flag.is_empty() || sandbox.read("bad").ends_with("\"in_doubt\":true}\n"));
    }
}

#[test]
fn a_column_that_the_table_has_is_waited_for_and_one_that_it_lacks_is_not() {
    let (service, sandbox) = start(0..2);
    service.state().append_faults.extend([Fault::UnknownColumn; 3]);
    service.run(&sandbox, "write p.d.t rows", 0);
    assert_eq!(service.ids(), [0, 1]);
    service.state().append_faults.push_back(Fault::UnknownColumn);
    assert_has(
        &service.run(&sandbox, "write p.d.t rows --retry-for 0", 2).err,
        &["has not learnt of it yet"],
    );

    let calls_before = service.state().rest_calls.len();
    let mut child = spawn(&service, &sandbox, "write p.d.t");
    wait_until(|| service.state().rest_calls.len() > calls_before);
    service.state().tables.get_mut("d.t").unwrap().resource["schema"]["fields"] =
        schema("id:INT64");
    writeln!(child.stdin.take().unwrap(), "{}", row(2, false)).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["extra fields: 'note'"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_load_can_be_spawned() {
    let service = Service::with_table(crate::sandbox::schema("id:INT64"));
    let client = service.client();
    let task = service.runtime.spawn(async move {
        let load = bqschema::client::Load::new("p.d.t".parse().unwrap());
        let inputs = vec![bqschema::ingest::Input::reader("a.csv", &b"id\n7\n"[..])];
        client.load(&load, inputs, &mut Vec::new(), std::future::pending()).await.into_result()
    });
    assert_eq!(service.runtime.block_on(task).unwrap().unwrap().in_table, 1);
    assert_eq!(service.ids(), [7]);
}
