//! Seeded tables with every type, setting and awkward name.

use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "id", "no", "2024", "null", "select", "Primary", "constraint", "unit price", "größe", "a-b",
    "it's", "a: b", "#tag", "<<", "1e3", "true", "options", "r", "b", " padded ", "tab\tbed", "date",
];
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "plain", "no", "1.10", "~", "a \"b\" 'c' `d`", "back\\slash\\", "line\nbreak\n", "\n\n indented",
    "cr\r\nlf", "; DROP TABLE t --", "/* x", "{{ x }}", "key: value # note", "- item", " edges ",
    "\u{202e}reversed\u{7f}\u{85}\u{2028}\u{feff}", "😀 é", "\"\"\"", "*alias", "\ttab",
    "A long description, which goes on for more than one line of any editor,  twice spaced, and then some more. ",
];
#[rustfmt::skip]
const TYPES: &[&str] = &[
    "STRING", "STRING(5)", "BYTES", "BYTES(1)", "INT64", "FLOAT64", "BOOL", "NUMERIC", "NUMERIC(10, 2)",
    "BIGNUMERIC(38)", "DATE", "TIME", "DATETIME", "TIMESTAMP", "TIMESTAMP(12)", "JSON", "GEOGRAPHY",
    "INTERVAL", "RANGE<DATE>", "RANGE<TIMESTAMP>", "RECORD", "RECORD", "RECORD",
];
#[rustfmt::skip]
const DEFAULTS: &[&str] = &[
    "'a, b'", "-1.5e+3", "CURRENT_DATE()", "[1, 2]", "STRUCT<a INT64>(1)", "INTERVAL 1 DAY", "NULL", "r'\\d'",
];

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn columns(rng: &mut Rng, depth: usize) -> Vec<Value> {
    let mut names = NAMES.to_vec();
    rng.shuffle(&mut names);
    names.truncate(rng.usize(1..6));
    names.into_iter().map(|name| column(rng, name, depth)).collect()
}

fn column(rng: &mut Rng, name: &str, depth: usize) -> Value {
    let kind = if depth < 4 { pick(rng, TYPES) } else { "STRING" };
    let mode = pick(rng, &["NULLABLE", "REQUIRED", "REPEATED"]);
    let mut column = json!({"name": name, "type": kind, "mode": mode});
    let policy = json!({"dataPolicies": [{"name": "projects/p/locations/eu/dataPolicies/mask"}]});
    let settings = [
        ("description", true, json!(pick(rng, TEXTS))),
        ("defaultValueExpression", depth == 0, json!(pick(rng, DEFAULTS))),
        ("collation", kind.starts_with("STRING"), json!(pick(rng, &["und:ci", ""]))),
        ("roundingMode", kind.contains("NUMERIC"), json!("ROUND_HALF_EVEN")),
        ("dataPolicyList", kind == "BYTES", policy),
        (
            "dataGovernanceTagsInfo",
            kind == "DATE",
            json!({"dataGovernanceTags": {"1/pii": "high"}}),
        ),
    ];
    for (key, _, value) in settings.into_iter().filter(|(_, suits, _)| *suits && rng.bool()) {
        column[key] = value;
    }
    if kind == "RECORD" {
        column["fields"] = columns(rng, depth + 1).into();
    }
    column
}

/// A table resource that SQL can hold whole.
pub fn random_table(rng: &mut Rng) -> Value {
    let time_type = pick(rng, &["DATE", "DATETIME", "TIMESTAMP"]);
    let mut fields = columns(rng, 0);
    fields
        .extend([json!({"name": "at", "type": time_type}), json!({"name": "7", "type": "INT64"})]);
    let mut table = json!({"schema": {"fields": fields}});
    let unit = pick(rng, &["DAY", "MONTH", "YEAR"]);
    let range = json!({"start": "-5", "end": "100", "interval": "10"});
    match rng.u8(..4) {
        0 => {
            table["timePartitioning"] =
                json!({"type": unit, "field": "at", "expirationMs": rng.u32(..).to_string()})
        }
        1 => table["timePartitioning"] = json!({"type": pick(rng, &["HOUR", "DAY"])}),
        2 => table["rangePartitioning"] = json!({"field": "7", "range": range}),
        _ => {}
    }
    let foreign_key = json!({
        "name": "to parent",
        "referencedTable": {"projectId": "my-project", "datasetId": "other", "tableId": "a b"},
        "columnReferences": [{"referencingColumn": "7", "referencedColumn": "from"}],
    });
    let settings = [
        ("description", json!(pick(rng, TEXTS))),
        ("friendlyName", json!(pick(rng, TEXTS))),
        ("labels", json!({"year": "2024", "on": "no", "empty": ""})),
        ("clustering", json!({"fields": ["7", "at"]})),
        (
            "tableConstraints",
            json!({"primaryKey": {"columns": ["7"]}, "foreignKeys": [foreign_key]}),
        ),
        ("requirePartitionFilter", json!(rng.bool())),
        ("expirationTime", json!(rng.u64(..1 << 42).to_string())),
        ("maxStaleness", json!("0-0 0 4:30:0")),
        ("defaultCollation", json!("und:ci")),
        ("defaultRoundingMode", json!("ROUND_HALF_EVEN")),
        ("encryptionConfiguration", json!({"kmsKeyName": "projects/p/key"})),
        ("resourceTags", json!({"1/env": "prod"})),
        ("biglakeConfiguration", json!({"connectionId": "p.eu.c", "storageUri": "gs://b/t"})),
    ];
    for (key, value) in settings.into_iter().filter(|_| rng.bool()) {
        table[key] = value;
    }
    table
}
