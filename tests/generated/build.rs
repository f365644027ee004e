mod random_protos;

use std::path::{Path, PathBuf};
use std::{env, fs};

use bqschema::{Builder, Wire};
use serde_json::{json, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let made = PathBuf::from(env::var("OUT_DIR")?).join("schemas");
    write(&made.join("every/every.json"), every_type_and_mode(2))?;
    let column = |n| json!({"name": format!("c{n}"), "type": "STRING"});
    write(&made.join("wide/wide.json"), (0..8000).map(column).collect::<Value>())?;
    // The Builder would have Cargo watch files that this script has only just written.
    let from = |folder| Builder::new(made.join(folder)).emit_rerun_if_changed(false);
    for (wire, name) in [(Wire::Text, "text"), (Wire::Packed, "packed")] {
        from("every").wire(wire).serde().out_dir(format!("typed_{name}")).generate()?;
        from("every").wire(wire).prost().described().out_dir(format!("prost_{name}")).generate()?;
    }
    from("wide").out_dir("wide").generate()?;

    // A project for each seed, so that no well-known type is in scope by luck.
    for seed in 0..3 {
        let folder = made.with_file_name(format!("protos_{seed}"));
        for (path, text) in random_protos::files(seed, 12) {
            write(&folder.join(path), text)?;
        }
        Builder::from_protos(folder)
            .emit_rerun_if_changed(false)
            .out_dir(format!("random_{seed}"))
            .generate()?;
    }

    let mut cases = Builder::new("schemas");
    for case in fs::read_dir("../cases")? {
        let case = case?.path();
        if !case.join("refused.txt").exists() && !case.ends_with("wide-and-deep") {
            cases = cases.input(case);
        }
    }
    cases.clone().serde().out_dir("typed_cases").generate()?;
    cases.prost().out_dir("prost_cases").generate()?;
    Builder::new("../cases/wide-and-deep").serde().out_dir("wide_and_deep").generate()?;
    Builder::new("schemas/limits.json")
        .cdc(true)
        .serde()
        .derive("Eq")
        .derive("Hash")
        .out_dir("changes")
        .generate()?;
    Builder::new("domain/schemas").out_dir("domain").generate()?;
    assert_slips_are_refused();
    Ok(Builder::from_protos("protos").out_dir("handwritten").generate()?)
}

/// Only a build script has the `OUT_DIR` that a `Builder` needs, so these are checked here.
fn assert_slips_are_refused() {
    for (builder, reason) in [
        (Builder::new("schemas").proto_dir("portos"), "cannot read `portos`"),
        (Builder::new("schemas").prost().serde(), "`Builder::serde` is only for typed rows"),
        (Builder::new("schemas").include("protos"), "`Builder::include` is only for"),
        (Builder::from_protos("protos").cdc(true), "`Builder::cdc` is only for schema files"),
    ] {
        let error = builder.out_dir("refused").generate().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

fn write(path: &Path, content: impl ToString) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap())?;
    fs::write(path, content.to_string())
}

fn every_type_and_mode(levels: u32) -> Value {
    let plain = "STRING BYTES INT64 FLOAT64 BOOL NUMERIC BIGNUMERIC DATE TIME DATETIME TIMESTAMP TIMESTAMP(12) \
                 JSON GEOGRAPHY INTERVAL RANGE<DATE> RANGE<DATETIME> RANGE<TIMESTAMP>";
    let types = plain.split(' ').chain((levels > 1).then_some("RECORD"));
    let columns = types.flat_map(|kind| {
        ["NULLABLE", "REQUIRED", "REPEATED"].map(|mode| {
            let name = format!("{mode}_{kind}")
                .to_lowercase()
                .replace(['(', '<'], "_")
                .replace([')', '>'], "");
            let fields = (kind == "RECORD").then(|| every_type_and_mode(levels - 1));
            json!({"name": name, "type": kind, "mode": mode, "fields": fields})
        })
    });
    columns.collect()
}
