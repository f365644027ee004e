//! The reader of JSON schemas.

#![no_main]

mod schema;

libfuzzer_sys::fuzz_target!(|content: &[u8]| schema::read_and_export("t.json", content));
