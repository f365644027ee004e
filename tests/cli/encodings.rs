//! The wire and CDC in the record, and the review of records and settings.

use crate::review::rules;
use crate::sandbox::{Sandbox, assert_has};

const PAYMENTS: &str = "id:INT64 amount:NUMERIC stay:RANGE<DATETIME> days:RANGE<DATE>";

#[test]
fn the_record_holds_the_wire_and_cdc() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", PAYMENTS).table("s/plain.json", "id:INT64");
    sandbox.run("gen-proto s --wire packed --cdc", 0);
    sandbox.run("gen-proto s --check", 0);
    let with_flags = sandbox.run("descriptor s/t.json --wire packed --cdc", 0).bytes;
    assert_eq!(sandbox.run("descriptor s/t.json", 0).bytes, with_flags);
    sandbox.table("s/plain.json", "id:INT64 at:TIME").run("gen-proto s", 0);
    assert_has(&sandbox.read("proto/plain.proto"), &["optional int64 at = 4;"]);

    // The first release wrote no line for the wire.
    sandbox.edit("proto/t.proto", "// Wire: packed\n", "");
    assert_eq!(sandbox.run("descriptor s/t.json", 0).bytes, with_flags);
    sandbox.write("bqschema.toml", "wire = 'text'").run("gen-proto s --no-cdc", 0);
    assert_has(&sandbox.read("proto/t.proto"), &["string amount = 7;", "reserved 2 to 3, 5 to 6;"]);
}

#[test]
fn another_wire_type_or_an_array_takes_another_number() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", PAYMENTS).run("gen-proto s", 0);
    sandbox.run("gen-proto s --wire packed", 0);
    let numbers = sandbox.numbers("proto/t.proto");
    assert_eq!(
        ["id", "amount", "stay", "days", "start", "end"].map(|name| numbers[name]),
        [1, 5, 6, 4, 1, 2]
    );

    for columns in ["a:INT64 b:INT64", "a:INT64:REPEATED b:INT64:REQUIRED"] {
        sandbox.table("s/u.json", columns).run("gen-proto s", 0);
    }
    assert_eq!(Vec::from_iter(sandbox.numbers("proto/u.proto").into_values()), [3, 2]);
}

#[test]
fn a_record_that_is_made_anew_blocks_the_review() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "a:INT64 b:INT64").table("s/u.json", "a:INT64 gone:DATE").commit("");
    sandbox.table("s/t.json", "b:INT64 a:INT64");
    assert_eq!(rules(&sandbox, "s --against HEAD"), ["columns-reordered"], "no record, no promise");

    sandbox.run("gen-proto s", 0);
    sandbox.table("s/u.json", "a:INT64").run("gen-proto s", 0);
    sandbox.commit("").table("s/t.json", "a:INT64 b:STRING").run("gen-proto s", 0);
    assert_eq!(rules(&sandbox, "s --against HEAD"), ["columns-reordered", "type-changed"]);

    sandbox.table("s/t.json", "a:INT64 b:INT64");
    std::fs::remove_dir_all(sandbox.path("proto")).unwrap();
    for _before_and_after_generating in 0..2 {
        let report = sandbox.run("diff s --against HEAD", 1).out;
        assert_has(&report, &["[field-renumbered] t.a: field number 2 to 1"]);
        assert_has(&report, &["[number-reused] t.a: field number 1 was `b` INT64"]);
        assert_has(&report, &["[number-reused] u: field number 2 is not reserved"]);
        sandbox.run("gen-proto s", 0);
    }
}

#[test]
fn records_are_reviewed_wherever_they_are_and_a_broken_one_can_be_mended() {
    let sandbox = Sandbox::new();
    for columns in ["gone:DATE a:INT64", "a:INT64"] {
        sandbox.table("s/t.json", columns).run("gen-proto s --out api", 0);
    }
    let record = sandbox.commit("").read("api/t.proto");
    sandbox.edit("api/t.proto", "a = 2", "a = 3");
    assert_eq!(rules(&sandbox, "s --against HEAD --proto-dir api"), ["field-renumbered"]);
    sandbox.edit("api/t.proto", "a = 3", "a = ").commit("").write("api/t.proto", record);
    sandbox.run("diff s --against HEAD --proto-dir api", 0);
}

#[test]
fn another_wire_and_turning_cdc_off_block_until_approved() {
    let sandbox = Sandbox::new();
    sandbox.table("s/t.json", "id:INT64 amount:NUMERIC");
    sandbox.write("bqschema.toml", "schemas = 's'\ncdc = true").run("gen-proto", 0);
    sandbox.commit("").write("bqschema.toml", "schemas = 's'\ncdc = false");
    assert_eq!(rules(&sandbox, "--against HEAD"), ["cdc-turned-off"]);

    sandbox.write("bqschema.toml", "schemas = 's'\nwire = 'packed'").run("gen-proto", 0);
    assert_has(
        &sandbox.run("diff --against HEAD", 1).out,
        &["[wire-changed] t.amount: string to bytes"],
    );
    let approval =
        "[[approve]]\nrule = 'wire-changed'\ntable = 't'\ncolumn = 'amount'\nreason = 'Smaller.'";
    sandbox
        .write("bqschema.toml", format!("schemas = 's'\n{approval}"))
        .run("diff --against HEAD", 0);
}

#[test]
fn a_copy_of_the_schemas_is_not_taken_for_a_loss_of_the_records() {
    let sandbox = Sandbox::new();
    for columns in ["gone:DATE a:NUMERIC", "a:NUMERIC"] {
        sandbox.table("s/t.json", columns).run("gen-proto s --wire packed --cdc", 0);
    }
    sandbox.table("copy/t.json", "a:NUMERIC");
    for sides in ["s copy", "copy s", "s/t.json copy/t.json"] {
        assert_eq!(rules(&sandbox, sides), [""; 0]);
    }
}
