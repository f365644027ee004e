//! `read`: exact values, and paging under faults.

use bqschema::client::{ReadOptions, Source};
use serde_json::{Value, json};

use crate::exactly_once::{COLUMNS, row};
use crate::sandbox::{Sandbox, assert_has, schema};
use crate::service::{Connect, RestFault, Service};
use crate::tables::with_examples;

const SOURCES: [(&str, &str); 2] = [("p.d.t", "/data"), ("--project p --query d.t", "queries")];

const LIST_QUOTA: &str = r#"{"error": {"message": "exceeded quota for tabledata.list bytes", "errors": [{"reason": "quotaExceeded"}]}}"#;

fn with_rows(count: u64) -> (Service, Sandbox, String) {
    let (service, sandbox) = (Service::with_table(schema(COLUMNS)), Sandbox::new());
    let rows: String = (0..count).map(|id| row(id, false) + "\n").collect();
    service.run(sandbox.write("rows", &rows), "write p.d.t rows", 0);
    (service, sandbox, rows)
}

#[test]
fn fake_write_and_read_give_back_every_type_in_every_mode() {
    let (service, sandbox) = with_examples();
    let types = "STRING BYTES INT64 FLOAT64 BOOL NUMERIC BIGNUMERIC DATE TIME DATETIME TIMESTAMP TIMESTAMP(12) \
                 JSON GEOGRAPHY INTERVAL RANGE<DATE> RANGE<DATETIME> RANGE<TIMESTAMP>";
    let modes = ["NULLABLE", "REQUIRED", "REPEATED"];
    let columns = types.split(' ').flat_map(|kind| modes.map(|mode| (kind, mode))).enumerate();
    let flat = schema(
        &columns
            .map(|(index, (kind, mode))| format!("c{index}:{kind}:{mode} "))
            .collect::<String>(),
    );
    let records =
        modes.map(|mode| json!({"name": mode, "type": "RECORD", "mode": mode, "fields": flat}));
    sandbox.write(
        "s/every.json",
        json!([flat.as_array().unwrap(), &records[..]].concat()).to_string(),
    );
    service.run(&sandbox, "apply s --dataset p.d", 0);
    let tables = ["every", "students", "courses", "classes", "enrollments", "lab_sessions"];
    for (table, wire) in tables.into_iter().flat_map(|table| [(table, "text"), (table, "packed")]) {
        let rows = sandbox.run(&format!("fake s/{table}.json --rows 30"), 0).out;
        service.state().tables.get_mut(&format!("d.{table}")).unwrap().rows.clear();
        service.run(
            sandbox.write("rows", &rows),
            &format!("write p.d.{table} rows --wire {wire}"),
            0,
        );
        for source in [format!("p.d.{table}"), format!("--project p --query d.{table}")] {
            let read = service.run(&sandbox, &format!("read {source} --page-size 7"), 0).out;
            assert_eq!(read.lines().count(), 30);
            read.lines().zip(rows.lines()).for_each(|(is, was)| assert_eq!(is, was));
        }
    }
}

#[test]
fn extremes_come_back_exactly() {
    let (service, sandbox) =
        (Service::with_table(schema("n:INTEGER f:FLOAT t:TIMESTAMP j:JSON")), Sandbox::new());
    let rows = r#"{"n":"-9223372036854775808","f":"-Infinity","t":"0001-01-01T00:00:00Z","j":"null"}
{"n":9007199254740991,"f":5e-324,"t":"1970-01-01T00:00:20.240517Z","j":null}
{"n":null,"f":"NaN","t":"9999-12-31T23:59:59.999999Z","j":"{\"a\":\n1.10}"}
"#;
    service.run(sandbox.write("rows", rows), "write p.d.t rows --json-columns text", 0);
    assert_eq!(service.run(&sandbox, "read p.d.t --json-columns text", 0).out, rows);
    service.state().tables.get_mut("d.t").unwrap().rows[2]["f"][2]["v"] =
        json!("-1.9954383398377106E10");
    assert_has(
        &service.run(&sandbox, "read p.d.t", 1).err,
        &["row 1 has JSON null in `j`", "--json-columns"],
    );
    let chosen = service.run(&sandbox, "read p.d.t --columns J,t --json-columns value", 0).out;
    assert_eq!(
        chosen.lines().last(),
        Some(r#"{"t":"1337-09-02T11:43:21.622894Z","j":{"a": 1.10}}"#)
    );
    assert_has(&service.run(&sandbox, "read p.d.t --columns jj", 1).err, &["did you mean `j`?"]);
}

#[test]
fn a_page_that_fails_is_fetched_again_with_no_row_lost_or_repeated() {
    use RestFault::{CutBody, EmptyPage, None, Reply, Status, UnfinishedJob};
    let (service, sandbox, rows) = with_rows(10);
    for (source, call) in SOURCES {
        let faults = [
            UnfinishedJob,
            UnfinishedJob,
            None,
            Status(403, "rateLimitExceeded"),
            EmptyPage,
            Status(503, ""),
            None,
            CutBody,
            Reply(200, "{}"),
            Reply(403, LIST_QUOTA),
        ];
        service.state().rest_faults.extend(faults.map(|fault| (call, fault)));
        assert_eq!(service.run(&sandbox, &format!("read {source} --page-size 2"), 0).out, rows);
        assert!(service.state().rest_faults.is_empty());
        for limit in [0, 5, 99] {
            let read = service
                .run(&sandbox, &format!("read {source} --page-size 2 --limit {limit}"), 0)
                .out;
            assert!(read.lines().eq(rows.lines().take(limit)));
        }
    }
    service.state().rest_faults.push_back(("POST", Status(400, "jobBackendError")));
    assert_eq!(service.run(&sandbox, "read --project p --query d.t", 0).out, rows);
    service.run(&sandbox, "read --project p --query d.t --max-bytes-billed 1", 1);
}

#[test]
fn pages_that_do_not_add_up_are_never_a_success() {
    let (service, sandbox, rows) = with_rows(10);
    for (source, call) in SOURCES {
        for (fault, words) in [
            (RestFault::RepeatedToken, "repeats a page token"),
            (RestFault::NoToken, "after 4 of 10 rows"),
            (RestFault::Status(403, "quotaExceeded"), "quotaExceeded"),
            (RestFault::Reply(200, "{}"), "no page of rows"),
            (
                RestFault::Reply(200, r#"{"error": {"message": "broken"}, "totalRows": "10"}"#),
                "broken",
            ),
        ] {
            service.state().rest_faults.extend([(call, RestFault::None), (call, fault)]);
            let ran =
                service.run(&sandbox, &format!("read {source} --page-size 2 --retry-for 0"), 2);
            assert!(rows.starts_with(&ran.out) && !ran.out.is_empty());
            assert_has(&ran.err, &[words]);
        }
    }
}

#[test]
fn a_result_with_more_rows_than_its_total_is_refused() {
    let (service, sandbox, _) = with_rows(0);
    let page = r#"{"jobComplete": true, "totalRows": "1", "schema": {"fields": [{"name": "n", "type": "INTEGER"}]},
                   "rows": [{"f": [{"v": "1"}]}, {"f": [{"v": "2"}]}]}"#;
    service.state().rest_faults.push_back(("queries", RestFault::Reply(200, page)));
    assert_has(
        &service.run(&sandbox, "read --project p --query q", 2).err,
        &["more than the result's 1 rows"],
    );
}

#[test]
fn a_streaming_buffer_is_told_of() {
    let (service, sandbox, rows) = with_rows(1);
    assert_eq!(service.run(&sandbox, "read p.d.t", 0).err, "");
    service.state().tables.get_mut("d.t").unwrap().resource["streamingBuffer"] = json!({});
    let ran = service.run(&sandbox, "read p.d.t", 0);
    assert_has(&ran.err, &["streaming buffer"]);
    assert_eq!(ran.out, rows);
}

#[test]
fn the_library_reads_rows_and_batches() -> Result<(), bqschema::client::Error> {
    #[derive(serde::Deserialize)]
    struct Row {
        id: i64,
    }
    let (service, ..) = with_rows(10);
    service.runtime.block_on(async {
        let source = Source::Table("p.d.t".parse()?);
        let mut options = ReadOptions::default();
        options.page_size = 3.try_into().ok();
        let (mut rows, mut batches) =
            (service.client().read(source.clone(), options.clone()).rows::<Row>(), Vec::new());
        while let Some(batch) = rows.next_batch(4).await? {
            batches.push(batch.iter().map(|row| row.id).collect::<Vec<_>>());
        }
        assert_eq!(batches, [&[0, 1, 2, 3][..], &[4, 5, 6, 7], &[8, 9]]);
        let all: Vec<Value> = futures_util::TryStreamExt::try_collect(
            service.client().read(source, options).rows().into_stream(),
        )
        .await?;
        assert_eq!(all[9], json!({"id": 9, "note": "fine"}));
        Ok(())
    })
}

#[test]
fn a_batch_that_is_dropped_or_fails_loses_no_good_row() {
    #[derive(serde::Deserialize)]
    struct Row {
        id: std::num::NonZeroU8,
    }
    let (service, ..) = with_rows(258);
    service.runtime.block_on(async {
        let mut options = ReadOptions::default();
        options.page_size = 7.try_into().ok();
        let source = Source::Table("p.d.t".parse().unwrap());
        let mut rows = service.client().read(source, options).rows::<Row>();
        let (mut ids, mut failures) = (Vec::new(), 0);
        loop {
            match futures_util::FutureExt::now_or_never(rows.next_batch(100)) {
                None => tokio::task::yield_now().await,
                Some(Ok(Some(batch))) => ids.extend(batch.iter().map(|row| row.id.get())),
                Some(Ok(None)) => break,
                Some(Err(_)) => failures += 1,
            }
        }
        assert_eq!((ids, failures), ((1..=255).collect(), 3));
    });
}

#[test]
fn a_failed_script_is_not_run_again() {
    let (service, sandbox, _) = with_rows(1);
    for sql in ["INSERT/**/a;UPDATE/**/b", "CALL/**/d.load()"] {
        service.state().rest_faults.push_back(("POST", RestFault::Status(400, "jobBackendError")));
        service.state().rest_calls.clear();
        let said = service.run(&sandbox, &format!("read --project p --query {sql}"), 2).err;
        assert_has(&said, &["jobBackendError"]);
        assert_eq!(service.state().rest_calls.len(), 1);
    }
}

#[test]
fn the_fake_rounds_a_decimal_to_its_column() {
    let column = json!([{"name": "price", "type": "NUMERIC", "precision": "10", "scale": "2"}]);
    let (service, sandbox) = (Service::with_table(column), Sandbox::new());
    service.run(sandbox.write("a.ndjson", r#"{"price": -1.005}"#), "write p.d.t a.ndjson", 0);
    assert_eq!(service.run(&sandbox, "read p.d.t", 0).out, "{\"price\":\"-1.01\"}\n");
}
