//! Loads that end early and are resumed, also from what the first release left behind.

use std::fs;

use serde_json::Value;

use crate::exactly_once::{COLUMNS, row};
use crate::sandbox::{Sandbox, assert_has, repository, schema, wait_until};
use crate::service::{Connect, Fault, REFUSED_TEXT, Service};
use crate::write::{spawn, start};

fn rejected_lines(sandbox: &Sandbox) -> Vec<u64> {
    let line =
        |reject: &str| serde_json::from_str::<Value>(reject).unwrap()["line"].as_u64().unwrap();
    let mut lines: Vec<_> = sandbox.read("bad").lines().map(line).collect();
    lines.sort_unstable();
    lines
}

/// Runs the load until the service has used up its faults, the last of which is a stall.
fn run_and_kill(service: &Service, sandbox: &Sandbox, line: &str) {
    let mut child = spawn(service, sandbox, line);
    wait_until(|| {
        assert_eq!(child.try_wait().unwrap(), None, "the load ended before it could be killed");
        let state = service.state();
        state.append_faults.is_empty() && state.call_faults.is_empty()
    });
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_load_that_is_killed_resumes_with_no_row_lost_or_repeated() {
    let is_refused = |id: u64| id % 700 == 5;
    let is_invalid = |id: u64| id % 900 == 40;
    let padded = |id| {
        let text =
            if is_invalid(id) { "{\"id\": \"x\"}".to_owned() } else { row(id, is_refused(id)) };
        format!("{text}{}\n", " ".repeat(3000))
    };
    for stream in ["pending", "committed", "buffered"] {
        let (service, sandbox) = start(0..0);
        sandbox.write("rows", (0..3000).map(padded).collect::<String>());
        let line = |connections| {
            let flags = "--checkpoint saved --rejects bad --request-bytes 1000";
            format!("write p.d.t rows --stream {stream} {flags} --connections {connections}")
        };
        for (appends, stall, connections) in
            [(3, Fault::StallAfter, 2), (8, Fault::StallBefore, 1), (4, Fault::StallAfter, 3)]
        {
            service.state().append_faults =
                std::iter::repeat_n(Fault::None, appends).chain([stall]).collect();
            run_and_kill(&service, &sandbox, &line(connections));
        }
        let last_call =
            if stream == "pending" { "BatchCommitWriteStreams" } else { "FinalizeWriteStream" };
        service.state().call_faults.push_back((last_call, Fault::StallAfter));
        run_and_kill(&service, &sandbox, &line(2));

        let (good, bad): (Vec<_>, Vec<_>) =
            (0..3000).partition(|&id| !is_refused(id) && !is_invalid(id));
        for _ in 0..2 {
            let said = service.run(&sandbox, &line(2), 3).err;
            assert_has(
                &said,
                &["2991 rows in the table, 9 not in the table, 0 in doubt", "9 rejected rows"],
            );
            assert!(service.sorted_ids() == good, "{stream}");
            assert_eq!(rejected_lines(&sandbox), bad.iter().map(|id| id + 1).collect::<Vec<_>>());
        }
        sandbox.edit("rows", "\"id\":7,", "\"id\":8,");
        assert_has(&service.run(&sandbox, &line(2), 1).err, &["the input has changed"]);
    }
}

#[test]
fn a_resume_that_cannot_count_its_earlier_rows_says_so() {
    let (service, sandbox) = start(0..2);
    let line = "write p.d.t rows --stream committed --checkpoint saved --retry-for 0";
    service.state().append_faults.push_back(Fault::LoseAnswer);
    service.run(&sandbox, line, 3);
    service.state().call_faults.push_back(("FinalizeWriteStream", Fault::CutBefore));
    assert_has(&service.run(&sandbox, line, 3).err, &["could not be counted"]);
    service.run(&sandbox, line, 0);
    assert_eq!(service.ids(), [0, 1]);
}

#[test]
fn a_pending_stream_that_has_expired_is_written_again() {
    let (service, sandbox) = start(0..3);
    let line = "write p.d.t rows --checkpoint saved --request-bytes 1";
    service.state().append_faults.extend([Fault::None, Fault::StallAfter]);
    run_and_kill(&service, &sandbox, line);
    service
        .state()
        .call_faults
        .push_back(("FinalizeWriteStream", Fault::End(tonic::Code::NotFound)));
    service.run(&sandbox, line, 0);
    assert_eq!(service.ids(), [0, 1, 2]);
}

#[test]
fn a_resume_does_not_judge_again_the_rows_that_have_landed() {
    let (service, sandbox) = start(0..3);
    let line = "write p.d.t rows --stream committed --checkpoint saved --request-bytes 1";
    sandbox.write("rows", format!("{}\n{{\"id\": 1}}\n{{\"id\": 2}}\n", row(0, false)));
    service.state().append_faults.push_back(Fault::StallAfter);
    run_and_kill(&service, &sandbox, line);
    // To the next run, the first row is now a bad one, as it could be to a later release.
    sandbox.edit("saved", "\"note\"", "\"other\"");
    service.state().tables.get_mut("d.t").unwrap().resource["schema"]["fields"][1]["name"] =
        "other".into();
    assert_has(&service.run(&sandbox, line, 0).err, &["3 rows in the table, 0 not"]);
    assert_eq!(service.ids(), [0, 1, 2]);
}

#[test]
fn counts_are_true_once_someone_has_committed_the_streams() {
    let (service, sandbox) = start(0..2);
    let line = "write p.d.t rows --checkpoint saved --no-commit";
    let offered = service.run(&sandbox, line, 0);
    assert_has(&offered.err, &["0 rows in the table, 2 not", "`bqschema commit`"]);
    let stream = offered.out.trim();
    assert_has(
        &service.run(&sandbox, &format!("commit p.d.t {stream} {stream}"), 0).err,
        &["1 stream "],
    );
    let again = service.run(&sandbox, line, 0).err;
    assert_eq!(again, "p.d.t: 2 rows in the table, 0 not in the table, 0 in doubt\n");
    assert_eq!(service.ids(), [0, 1]);
}

#[test]
fn a_checkpoint_stays_small_however_many_rows_are_left_out() {
    let (service, sandbox) = start(0..0);
    let text =
        |id| if id % 2 == 0 { "{\"id\":\"x\"}\n".to_owned() } else { format!("{{\"id\":{id}}}\n") };
    let refused = (0..4000).map(|id| row(id, true) + "\n");
    sandbox.write("rows", (0..40_000).map(text).chain(refused).collect::<String>());
    service.state().lists_every_row_error = true;
    for _ in 0..2 {
        let ran = service.run(&sandbox, "write p.d.t rows --checkpoint saved --rejects bad", 3);
        assert_has(&ran.err, &["20000 rows in the table, 24000 not", "24000 rejected rows"]);
        assert!(sandbox.read("saved").len() < 1500);
        assert_eq!(sandbox.read("bad").lines().count(), 24_000);
    }
}

#[test]
fn rejects_that_the_checkpoint_never_counted_are_dropped_and_other_files_are_only_added_to() {
    let (service, sandbox) = start(0..0);
    let line = "write p.d.t rows --checkpoint saved --rejects bad";
    service.run(sandbox.write("rows", "{\"id\": \"x\"}\n{\"id\": 1}\n"), line, 3);
    let saved = sandbox.read("bad");
    sandbox.write("bad", saved.repeat(2) + &saved[..20]);
    service.run(&sandbox, line, 3);
    assert_eq!(sandbox.read("bad"), saved);

    let edited = saved.replace("rows", "other");
    assert_has(
        &service.run(sandbox.write("bad", &edited), line, 3).err,
        &["is not the file with the 1 reject"],
    );
    assert_eq!(sandbox.read("bad"), edited);
}

#[test]
#[cfg(unix)]
fn a_checkpoint_is_written_through_its_link() {
    let (service, sandbox) = start(0..3);
    sandbox.write("volume/other", "");
    std::os::unix::fs::symlink("volume/saved", sandbox.path("link")).unwrap();
    for checkpoint in ["link", "volume/saved"] {
        service.run(&sandbox, &format!("write p.d.t rows --checkpoint {checkpoint}"), 0);
        assert_eq!(service.ids(), [0, 1, 2]);
    }
    assert!(sandbox.path("link").is_symlink());
}

// The checkpoints below were left by the first release, and must open in every later one.

fn released(name: &str) -> Vec<u8> {
    fs::read(repository(&format!("tests/data/released/checkpoints/{name}.json"))).unwrap()
}

const RELEASED_LOAD: &str =
    "write my-project.d.t rows --checkpoint saved --stream committed --rejects bad";

fn service_of_the_release(streams: &[Vec<u64>]) -> Service {
    let service = Service::with_table(schema(&format!("{COLUMNS} at:TIMESTAMP")));
    for (ids, number) in streams.iter().zip(1..) {
        service.add_committed_stream(
            &format!("projects/my-project/datasets/d/tables/t/streams/s{number}"),
            ids,
        );
    }
    service
}

#[test]
fn a_load_of_format_1_that_was_killed_resumes_exactly() {
    let is_invalid = |id: &u64| id % 500 == 3;
    let is_refused = |id: &u64| id % 700 == 5;
    let good = |ids: std::ops::Range<u64>| {
        ids.filter(|id| !is_invalid(id) && !is_refused(id)).collect::<Vec<_>>()
    };
    // As seconds this number is in the year 6969, which that release took without being asked.
    let line = |id| match id {
        _ if is_invalid(&id) => format!("{{\"id\":{id},\"at\":\"soon\"}}"),
        _ if is_refused(&id) => format!("{{\"id\":{id},\"note\":\"{REFUSED_TEXT}\"}}"),
        _ => format!("{{\"id\":{id},\"at\":157766400000}}"),
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("rows", (0..3000).map(|id| line(id) + &" ".repeat(3000) + "\n").collect::<String>());
    sandbox.write("saved", released("killed"));
    let service = service_of_the_release(&[good(0..999), good(1384..2486)]);

    // The first resume is cut off too, so that the second reads what the migration saved.
    service.state().append_faults.push_back(Fault::StallAfter);
    run_and_kill(&service, &sandbox, RELEASED_LOAD);
    let ran = service.run(&sandbox, RELEASED_LOAD, 3);
    assert_has(&ran.err, &["2989 rows in the table, 11 not in the table, 0 in doubt"]);
    assert!(service.sorted_ids() == good(0..3000));
    let bad = (0..3000).filter(|id| is_invalid(id) || is_refused(id));
    assert_eq!(rejected_lines(&sandbox), bad.map(|id| id + 1).collect::<Vec<_>>());
}

#[test]
fn a_pending_load_of_format_1_resumes() {
    let (service, sandbox) = start(0..2);
    service.run(&sandbox, "write p.d.t rows --no-commit", 0);
    sandbox.write("saved", released("pending")).write("more", row(2, false));
    service.run(&sandbox, "write p.d.t rows more --checkpoint saved", 0);
    assert_eq!((service.ids(), service.state().request_sizes.len()), (vec![0, 1, 2], 2));
}

#[test]
fn format_1_is_refused_where_a_row_that_it_passed_is_now_judged_otherwise() {
    let half_a_pair = "\u{feff}{\"id\":0,\"note\":\"".encode_utf16().chain([0xd83d]);
    let utf16 = half_a_pair.chain("\"}\n{\"id\":1}\n".encode_utf16()).flat_map(u16::to_le_bytes);
    let rounded = b"{\"id\":0,\"at\":\"9999-12-31 23:59:59.9999999\"}\n{\"id\":1}\n".to_vec();
    let change = b"{\"id\":0,\"_CHANGE_TYPE\":\"DELETE\"}\n{\"id\":1}\n".to_vec();
    for (name, rows, flag, stored, why) in [
        ("rounded", rounded, " --round", vec![1], "now rounded"),
        ("change", change, " --ignore-unknown", vec![0, 1], "_CHANGE_TYPE"),
        ("utf16", utf16.collect(), "", vec![0, 1], "not valid UTF-16"),
    ] {
        let (service, sandbox) =
            (service_of_the_release(std::slice::from_ref(&stored)), Sandbox::new());
        sandbox.write("rows", rows).write("saved", released(name));
        let ran = service.run(&sandbox, &format!("{RELEASED_LOAD}{flag}"), 1);
        assert_has(&ran.err, &["format 1", "rows:1", why]);
        assert_eq!((service.ids(), sandbox.read("saved").into_bytes()), (stored, released(name)));
    }
}
