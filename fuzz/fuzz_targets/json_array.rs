//! An array must give the same rows wherever its pieces end, and the elements that serde_json finds.

#![no_main]

mod rows;

use std::sync::LazyLock;

use bqschema::ingest::InputOptions;
use bqschema::schema::Table;
use serde_json::value::RawValue;

/// No row has this column, so each is rejected, and shows its text.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let columns = r#"[{"name": "absent", "type": "RANGE<DATE>", "mode": "REQUIRED"}]"#;
    Table::parse("fuzz", columns).unwrap()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&step, body)) = data.split_first() else { return };
    let text = [b"[\n", body].concat();
    let options = InputOptions::default();
    let whole = rows::encode(&TABLE, &options, &text, usize::MAX);
    assert_eq!(whole, rows::encode(&TABLE, &options, &text, usize::from(step) + 1));

    if let Ok(elements) = serde_json::from_slice::<Vec<&RawValue>>(&text)
        && whole.rows.is_empty()
    {
        let found = whole.rejects.iter().map(|(_, text)| &text[..]);
        assert!(
            whole.error.is_none()
                && found.eq(elements.iter().map(|element| element.get().as_bytes()))
        );
    }
});
