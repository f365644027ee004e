//! Parameters, dry runs, counts of changed rows, and rows as Rust types.

use bqschema::client::{Error, Parameter, ReadOptions, Source};
use bqschema::ingest::JsonColumns;
use bqschema::{Date, Json, Numeric, Range, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_has, schema};
use crate::service::{Connect, RestFault, Service};

fn reply(service: &Service, body: &'static str) {
    service.state().rest_faults.push_back(("queries", RestFault::Reply(200, body)));
}

#[test]
fn parameters_travel_beside_the_sql() -> Result<(), Error> {
    let service = Service::with_table(schema("n:INTEGER"));
    let day: Date = "2024-01-31".parse().unwrap();
    let query = service
        .client()
        .query("p", "SELECT * FROM `p.d.t`")
        .param("id", 7)
        .param("name", "a:'b")
        .param("none", None::<Numeric>)
        .param("days", vec![day])
        .param("span", Range::new(Some(day), None).unwrap());
    service.runtime.block_on(query.execute())?;
    let flags = "--param id:int:7 --param name::a:'b --param none:NUMERIC:NULL --param days:ARRAY<DATE>:[\"2024-01-31\"] --param span:RANGE<DATE>:[2024-01-31,UNBOUNDED)";
    service.run(&Sandbox::new(), &format!("read --project p --query d.t {flags}"), 0);

    let expected = json!([
        {"name": "id", "parameterType": {"type": "INT64"}, "parameterValue": {"value": "7"}},
        {"name": "name", "parameterType": {"type": "STRING"}, "parameterValue": {"value": "a:'b"}},
        {"name": "none", "parameterType": {"type": "NUMERIC"}, "parameterValue": {"value": null}},
        {"name": "days", "parameterType": {"type": "ARRAY", "arrayType": {"type": "DATE"}},
         "parameterValue": {"arrayValues": [{"value": "2024-01-31"}]}},
        {"name": "span", "parameterType": {"type": "RANGE", "rangeElementType": {"type": "DATE"}},
         "parameterValue": {"rangeValue": {"start": {"value": "2024-01-31"}, "end": {"value": null}}}},
    ]);
    let asked = service.state().queries.clone();
    assert_eq!(asked.len(), 2);
    for body in asked {
        assert_eq!(
            (&body["parameterMode"], &body["queryParameters"]),
            (&json!("NAMED"), &expected)
        );
    }
    for faulty in ["id:7", "id:STRUCT:x", "ids:ARRAY<INT64>:1,2"] {
        assert!(faulty.parse::<Parameter>().is_err(), "{faulty}");
    }
    Ok(())
}

#[test]
fn a_statement_says_what_it_would_cost_and_what_it_has_changed() -> Result<(), Error> {
    let (service, sandbox) = (Service::with_table(schema("n:INTEGER")), Sandbox::new());
    let query = service.client().query("p", "d.t");
    // The fake has no count of bytes, which must not read as 0.
    assert!(service.runtime.block_on(query.dry_run()).is_err());
    assert_eq!(service.state().queries[0]["dryRun"], true);
    reply(&service, r#"{"jobComplete": true, "totalBytesProcessed": "1024"}"#);
    assert_eq!(service.run(&sandbox, "read --project p --query q --dry-run", 0).out, "1024\n");

    let changed = r#"{"jobComplete": true, "numDmlAffectedRows": "3"}"#;
    reply(&service, changed);
    assert_eq!(service.runtime.block_on(query.execute())?, 3);
    reply(&service, changed);
    assert_has(&service.run(&sandbox, "read --project p --query q", 0).err, &["3 rows affected"]);
    Ok(())
}

#[test]
fn a_result_may_have_any_names() {
    let service = Service::start();
    reply(
        &service,
        r#"{"jobComplete": true, "rows": [{"f": [{"v": "INSERT"}, {"v": "x"}]}],
        "schema": {"fields": [{"name": "_CHANGE_TYPE", "type": "STRING"}, {"name": "_PARTITIONTIME", "type": "STRING"}]}}"#,
    );
    let ran = service.run(&Sandbox::new(), "read --project p --query q", 0);
    assert_eq!(ran.out, "{\"_CHANGE_TYPE\":\"INSERT\",\"_PARTITIONTIME\":\"x\"}\n");
}

#[test]
fn a_partition_can_be_written_and_read() {
    let (service, sandbox) = (Service::with_table(schema("n:INTEGER")), Sandbox::new());
    let streams = service
        .run(sandbox.write("rows", "{\"n\":1}\n"), "write p.d.t$20250502 rows --no-commit", 0)
        .out;
    assert_has(&streams, &["/tables/t$20250502/streams/"]);
    service.run(&sandbox, &format!("commit p.d.t$20250502 {}", streams.trim()), 0);
    assert_eq!(service.run(&sandbox, "read p.d.t$20250502", 0).out, "{\"n\":1}\n");
    assert_eq!(service.state().rest_calls.last().unwrap(), "GET datasets/d/tables/t$20250502/data");
    assert_has(&service.run(&sandbox, "read p.d.t$june", 2).err, &["no partition"]);
}

#[test]
fn any_type_gets_its_values_exactly() -> Result<(), Error> {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Status {
        Open,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        n: i64,
        f: f64,
        at: Timestamp,
        j: Option<Json>,
        status: Status,
    }
    let service = Service::with_table(schema(
        "n:INTEGER f:FLOAT at:TIMESTAMP j:JSON status:STRING unasked:JSON",
    ));
    let row = |json: &str| {
        format!(
            r#"{{"n":"9223372036854775807","f":"-Infinity","at":"0001-01-01T00:00:00.000001Z","status":"open","unasked":"null","j":{json}}}"#
        )
    };
    let rows = [r#""null""#, "null", r#""{\"a\":\n1.10000000000000000001}""#].map(row).join("\n");
    service.run(Sandbox::new().write("rows", rows), "write p.d.t rows --json-columns text", 0);

    let expected = [Some("null"), None, Some("{\"a\":\n1.10000000000000000001}")].map(|json| Row {
        n: i64::MAX,
        f: f64::NEG_INFINITY,
        at: "0001-01-01T00:00:00.000001Z".parse().unwrap(),
        j: json.map(|text| Json::new(text).unwrap()),
        status: Status::Open,
    });
    service.runtime.block_on(async {
        let read = |json_columns| {
            let mut options = ReadOptions::default();
            options.json_columns = json_columns;
            service.client().read(Source::Table("p.d.t".parse().unwrap()), options)
        };
        assert_eq!(read(None).rows::<Row>().next_batch(9).await?.unwrap(), expected);
        let error = read(None).rows::<Value>().next().await.unwrap_err();
        assert_has(&error.to_string(), &["row 1", "would take for NULL"]);
        let first = read(Some(JsonColumns::Text)).rows::<Value>().next().await?.unwrap();
        assert_eq!(
            [&first["n"], &first["f"], &first["j"]],
            [&json!(i64::MAX), &json!("-Infinity"), &json!("null")]
        );
        Ok(())
    })
}
