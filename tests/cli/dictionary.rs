//! `gen-docs`.

use serde_json::json;

use crate::assert_snapshot;
use crate::sandbox::{Sandbox, assert_has, repository};

#[test]
fn the_pages_of_the_example_schemas_are_current() {
    let (schemas, pages) = (repository("misc/schemas"), repository("misc/dictionary"));
    Sandbox::new().run_words(&["gen-docs", &schemas, "--out", &pages, "--check"], 0);
}

#[test]
fn pages_show_every_column_and_key_and_keep_text_as_text() {
    let sandbox = Sandbox::new();
    let sql = std::fs::read(repository("tests/data/shop.sql")).unwrap();
    sandbox
        .write("bqschema.toml", "schemas = \"schemas\"\nformats = [\"json\", \"sql\"]\n")
        .write("schemas/shop/all.sql", sql);
    let description = "x | y\n<script> [a](b) $1$ --> &amp;\n\n# Second";
    let customers = json!({
        "description": description,
        "schema": {"fields": [{"name": "a|b", "type": "INT64", "description": description}]},
        "tableConstraints": {"primaryKey": {"columns": ["a|b"]}},
    });
    sandbox.write("schemas/shop/customers.json", customers.to_string());
    sandbox.table("schemas/README.json", "a:DATE").table("schemas/a (1).json", "a:DATE");
    sandbox.run("gen-docs --out pages", 0);
    let pages = ["README.md", "shop/orders.md", "shop/customers.md"]
        .map(|page| sandbox.read(&format!("pages/{page}")));
    assert_snapshot("dictionary", &pages.join("\n"));

    assert_has(
        &sandbox.run("gen-docs schemas/README.json --out pages", 2).err,
        &["the index would lose"],
    );
    sandbox.write("pages/notes.md", "Mine.").remove("schemas/a (1).json");
    assert_has(&sandbox.run("gen-docs --out pages --check", 1).out, &["stale: pages/a (1).md"]);
    sandbox.run("gen-docs --out pages --prune", 0);
    assert!(!sandbox.has("pages/a (1).md") && sandbox.has("pages/notes.md"));
}
