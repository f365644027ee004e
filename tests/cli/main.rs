//! Drives the binary as a user would, in temporary folders.

mod cases;
mod checkpoints;
#[cfg(target_os = "linux")]
mod credentials;
mod csv;
mod deploy;
mod dictionary;
#[cfg(unix)]
mod docs;
mod encode;
mod encodings;
mod exactly_once;
mod field_numbers;
#[cfg(unix)]
mod files;
mod generate;
mod identity;
mod infer;
mod json_array;
mod languages;
mod parquet;
mod queries;
mod random_table;
mod read;
mod reference;
mod renames;
mod review;
mod row_files;
mod row_formats;
mod sandbox;
mod schema_formats;
mod schemas;
#[cfg(target_os = "linux")]
mod secure_endpoint;
mod service;
mod sink;
mod sql;
mod tables;
mod write;

/// Compares with a file in `snapshots/`. Review changes with `cargo insta review`.
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}
