//! What must hold for rows in every format.

use std::io::Cursor;

use bqschema::Wire;
use bqschema::client::{Load, StreamKind, WriterOptions};
use bqschema::ingest::{self, Input, StreamOptions};
use bqschema::layout::{Format, Layout};
use bqschema::schema::Table;
use serde_json::json;

use crate::exactly_once::{COLUMNS, row, table};
use crate::random_table;
use crate::row_files::{as_batches, in_each_format};
use crate::sandbox::{Sandbox, assert_has, schema};
use crate::service::{Connect, Fault, REFUSED_TEXT, Service};

fn two_columns() -> Table {
    Table::parse("t.json", schema(COLUMNS).to_string()).unwrap()
}

fn encoded(layout: &Layout<'_>, input: Input, threads: usize) -> Vec<u8> {
    let mut options = StreamOptions::default();
    options.threads = threads.try_into().ok();
    let mut bytes = Vec::new();
    for chunk in ingest::read(layout, Default::default(), vec![input], options) {
        let chunk = chunk.unwrap();
        assert!(chunk.rejects.is_empty(), "{}", chunk.rejects[0]);
        bytes.extend_from_slice(chunk.batch.as_proto_rows());
    }
    bytes
}

/// Gives a few bytes at a time, as a slow pipe does, so that pieces end at every kind of place.
struct Trickle(Cursor<Vec<u8>>, fastrand::Rng);

impl std::io::Read for Trickle {
    fn read(&mut self, space: &mut [u8]) -> std::io::Result<usize> {
        let length = space.len().min(self.1.usize(1..300));
        self.0.read(&mut space[..length])
    }
}

#[test]
fn the_same_rows_give_the_same_bytes_in_any_format_and_on_any_number_of_threads() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        // arrow-json has no type that takes any JSON value, and a header's names lose their padding.
        let schema =
            random_table::random_table(&mut rng).to_string().replace("\"JSON\"", "\"STRING\"");
        let schema = schema.replace(" padded ", "padded");
        let table = Table::parse("t.json", &schema).unwrap();
        let mut format = Format::default();
        format.wire = if rng.bool() { Wire::Text } else { Wire::Packed };
        let layout = Layout::new(&table, format);
        let sandbox = Sandbox::new();
        let rows = if seed % 10 == 0 { 2000 } else { 30 };
        let fake = sandbox
            .write("t.json", schema)
            .run(&format!("fake t.json --rows {rows} --seed {seed}"), 0);
        let ndjson = fake.out.replace("or ", r#"o\"r\",\r\n]}\\"#);

        let wanted = encoded(&layout, Input::reader("rows", Cursor::new(ndjson.clone())), 1);
        for (name, content) in in_each_format(&table, &ndjson) {
            sandbox.write(name, &content);
            let file = Input::file(sandbox.path(name)).unwrap();
            let pipe = Input::reader(name, Trickle(Cursor::new(content), rng.fork()));
            for input in [file, pipe] {
                assert!(encoded(&layout, input, rng.usize(1..5)) == wanted, "seed {seed}, {name}");
            }
        }
        let batches = as_batches(&table, &ndjson).into_iter().map(Ok);
        assert!(
            encoded(&layout, Input::record_batches("batches", batches), 2) == wanted,
            "seed {seed}"
        );
    }
}

/// `BQSCHEMA_SCHEDULES=1000` runs the full share.
#[test]
fn under_any_schedule_of_faults_each_row_of_any_format_lands_exactly_once() {
    let schedules = std::env::var("BQSCHEMA_SCHEDULES").map_or(6, |count| count.parse().unwrap());
    for seed in 0..schedules {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (refused, wanted): (Vec<_>, Vec<_>) = (0..80).partition(|_| rng.u8(..20) == 0);
        let ndjson: String = (0..80).map(|id| row(id, refused.contains(&id)) + "\n").collect();
        for (name, content) in in_each_format(&two_columns(), &ndjson) {
            let service = Service::with_table(schema(COLUMNS));
            service.state().random_faults = Some(rng.fork());
            let (mut load, mut rejects) = (Load::new(table()), Vec::new());
            load.stream = [StreamKind::Pending, StreamKind::Committed, StreamKind::Buffered]
                [seed as usize % 3];
            load.goes_past_rejects = true;
            load.writer = WriterOptions { request_bytes: 400, ..WriterOptions::default() };
            let inputs = vec![Input::reader(name, Cursor::new(content))];
            let client = service.client();
            let report = service.runtime.block_on(client.load(
                &load,
                inputs,
                &mut rejects,
                std::future::pending(),
            ));
            assert_eq!(service.sorted_ids(), wanted, "seed {seed}, {name}: {report:?}");

            let lines_before = u64::from(matches!(name, "rows.json" | "rows.csv"));
            let text = |id| {
                if name == "rows.csv" { format!("{id},{REFUSED_TEXT}") } else { row(id, true) }
            };
            let wanted_rejects: Vec<_> =
                refused.iter().map(|&id| (lines_before + id + 1, text(id).into_bytes())).collect();
            let mut found: Vec<_> =
                rejects.into_iter().map(|reject| (reject.line, reject.text.unwrap())).collect();
            found.sort();
            assert_eq!(found, wanted_rejects, "seed {seed}, {name}");
        }
    }
}

#[test]
fn a_checkpoint_resumes_any_format_and_only_with_the_same_options() {
    let note = |id: u64| format!("{id},x\n{},\"y\n{}", id + 1, "z".repeat(id as usize % 300));
    let ndjson: String =
        (0..6000).map(|id| format!("{}\n", json!({"id": id, "note": note(id)}))).collect();
    for (name, content) in in_each_format(&two_columns(), &ndjson) {
        let (service, sandbox) = (Service::with_table(schema(COLUMNS)), Sandbox::new());
        sandbox.write(name, content);
        let line = format!(
            "write p.d.t {name} --stream committed --checkpoint saved --threads 3 --request-bytes 100000 --retry-for 0"
        );
        service.state().append_faults = [Fault::None, Fault::None, Fault::LoseAnswer].into();
        service.run(&sandbox, &line, 3);
        let other_option = if name == "rows.csv" { "--null NA" } else { "--format csv" };
        let said = service.run(&sandbox, &format!("{line} {other_option}"), 1).err;
        assert_has(&said, &["it is for another format of", name]);
        service.run(&sandbox, &line, 0);
        assert!(service.sorted_ids().into_iter().eq(0..6000), "{name}");
    }
}

#[test]
fn a_column_that_a_file_lacks_takes_its_default_and_a_null_does_not() {
    let mut columns = schema("id:INT64 note:STRING origin:STRING");
    columns[1]["defaultValueExpression"] = json!("'no note'");
    columns[2]["defaultValueExpression"] = json!("'unknown'");
    for (name, content) in in_each_format(&two_columns(), "{\"id\":1,\"note\":null}\n") {
        let (service, sandbox) = (Service::with_table(columns.clone()), Sandbox::new());
        sandbox.write(name, content);
        service.run(&sandbox, &format!("write p.d.t {name}"), 0);
        let stored = service.run(&sandbox, "read p.d.t", 0).out;
        assert_eq!(stored, "{\"id\":1,\"note\":null,\"origin\":\"unknown\"}\n", "{name}");
    }
}

#[test]
fn changes_need_cdc_in_any_format_and_files_of_several_formats_go_together() {
    let changes = Table::parse("t.json", schema("id:INT64 kind:STRING").to_string()).unwrap();
    let sandbox = Sandbox::new();
    sandbox.table("t.json", COLUMNS);
    let ndjson = "{\"id\":1,\"kind\":\"DELETE\"}\n";
    let mut files = in_each_format(&changes, ndjson).map(|(name, content)| {
        (name, String::from_utf8_lossy(&content).replace("kind", "_CHANGE_TYPE").into_bytes())
    });
    let batch = &as_batches(&changes, ndjson)[0];
    let renamed = ["id", "_CHANGE_TYPE"].into_iter().zip(batch.columns().iter().cloned());
    files[3].1 = crate::row_files::as_parquet(
        &[arrow_array::RecordBatch::try_from_iter(renamed).unwrap()],
        parquet::basic::Compression::UNCOMPRESSED,
    );
    for (name, content) in &files {
        sandbox.write(name, content);
        assert_has(
            &sandbox.run(&format!("encode t.json {name} --ignore-unknown"), 1).err,
            &["--cdc"],
        );
    }
    let together = sandbox
        .run("encode t.json rows.ndjson rows.json rows.csv rows.parquet --cdc --out payload", 0);
    assert_has(&together.err, &["4 rows"]);
    let payload = std::fs::read(sandbox.path("payload")).unwrap();
    assert_eq!(payload.windows(6).filter(|bytes| bytes == b"DELETE").count(), 4);
}
