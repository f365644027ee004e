//! The names and options that Go, Java and Python need. No compiler of theirs is run here.

use serde_json::json;

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, schema};

const PACKAGES: &str = "schemas = 's'\n[proto]\ngo-package = 'example.com/shop/rows'\njava-package = 'com.example.shop'";

fn awkward_table() -> String {
    let record = |name: &str, fields| json!({"name": name, "type": "RECORD", "fields": fields});
    let mut columns = schema(
        "descriptor:STRING note:STRING note_bytes:INT64 place_builder:INT64 class:STRING \
         tags:STRING:REPEATED tags_count:INT64 user_id:INT64 userId:INT64",
    );
    let inner =
        json!([record("place", schema("x:INT64")), record("default_visits", schema("x:INT64"))]);
    columns
        .as_array_mut()
        .unwrap()
        .extend([record("place", inner), record("builder", schema("x:INT64"))]);
    columns.to_string()
}

#[test]
fn with_a_java_package_every_name_suits_java_and_no_number_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("s/default/visits.json", awkward_table()).run("gen-proto s", 0);
    let plain = sandbox.read("proto/default/visits.proto");
    assert_has(&plain, &["message Builder {", "string descriptor = 1;", "    message Place {"]);
    assert!(!plain.contains("option "));

    sandbox.write("bqschema.toml", PACKAGES).run("gen-proto", 0);
    assert_snapshot("proto-for-java-and-go", &sandbox.read("proto/default/visits.proto"));
    sandbox.run("compile-proto proto --out messages", 0);
    sandbox.remove("bqschema.toml");
    sandbox.run("gen-proto s", 0);
    assert_eq!(sandbox.read("proto/default/visits.proto"), plain);
}

#[test]
fn go_gets_paths_that_it_can_import_and_a_warning_for_a_file_that_it_would_skip() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bqschema.toml", PACKAGES)
        .table("s/internal/2024 Q1/events_ios.json", "id:INT64");
    assert_has(&sandbox.run("gen-proto", 0).err, &["`events_ios.pb.go` only for ios"]);
    assert_has(
        &sandbox.read("proto/internal/2024 Q1/events_ios.proto"),
        &[
            "\"example.com/shop/rows/internal_rows/2024_q1\"",
            "\"com.example.shop.internal._2024_q1\"",
        ],
    );
}

#[test]
fn a_package_or_a_message_that_would_not_compile_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    sandbox.table("s/a.json", "id:INT64").table("s/b.json", "id:INT64");
    for (settings, cause) in [
        ("[proto]\ngo-package = 'x\"; option a'", "not a Go import path"),
        ("[proto]\njava-package = 'com..x'", "not a Java package"),
        ("[tables.a]\nmessage = 'my_row'", "as `MyRow`"),
        ("[tables.a]\nmessage = 'Self'", "has its own use"),
        ("tables.b.message = 'Row'\ntables.a.message = 'Row'", "two tables have"),
    ] {
        sandbox.write("bqschema.toml", format!("schemas = 's'\n{settings}"));
        assert_has(&sandbox.run("gen-proto", 1).err, &[cause, "bqschema.toml:"]);
    }
}

#[test]
fn a_named_message_is_the_struct_too_and_displaces_an_automatic_name() {
    let sandbox = Sandbox::new();
    sandbox.table("s/payments.json", "id:INT64").table("s/payment.json", "id:INT64");
    sandbox.write("bqschema.toml", "schemas = 's'\n[tables.payments]\nmessage = 'Payment'");
    sandbox.run("gen-proto", 0);
    sandbox.run("gen-rust --out rows", 0);
    assert_has(&sandbox.read("proto/payments.proto"), &["message Payment {"]);
    assert_has(&sandbox.read("rows/payments.rs"), &["pub struct Payment {"]);
    assert!(!sandbox.read("proto/payment.proto").contains("message Payment {"));
}

#[test]
fn the_annotations_file_is_outside_google_s_package_unless_google_s_own_is_there() {
    const GOOGLES: &str = "proto/google/cloud/bigquery/storage/v1/annotations.proto";
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "order-total:INT64").run("gen-proto s", 0);
    assert_has(&sandbox.read("proto/t.proto"), &["import \"bqschema/annotations.proto\";"]);

    // The first release generated it under Google's path.
    let annotations = sandbox.read("proto/bqschema/annotations.proto");
    sandbox.write(GOOGLES, &annotations).run("compile-proto proto --out messages", 0);
    sandbox.run("gen-proto s --prune", 0);
    assert!(!sandbox.has(GOOGLES));

    sandbox.write(GOOGLES, annotations.split_once('\n').unwrap().1).run("gen-proto s --prune", 0);
    assert_has(&sandbox.read("proto/t.proto"), &["import \"google/cloud/"]);
    assert!(!sandbox.has("proto/bqschema"));
}

#[test]
fn no_class_file_of_deep_records_has_too_long_a_name() {
    let sandbox = Sandbox::new();
    let nest = |inner, _| json!([{"name": "a_rather_long_name_for_a_record", "type": "RECORD", "fields": inner}]);
    let columns = (0..15).fold(schema("days:RANGE<DATE>"), nest);
    sandbox
        .write("bqschema.toml", PACKAGES)
        .write("s/t.json", columns.to_string())
        .run("gen-proto", 0);
    let proto = sandbox.read("proto/t.proto");
    let names: Vec<_> = proto
        .lines()
        .filter_map(|line| line.trim().strip_prefix("message ")?.strip_suffix(" {"))
        .collect();
    assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), 17);
    assert!((names.join("$") + "OrBuilder.class").len() <= 255, "{names:?}");
}
