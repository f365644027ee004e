//! Rows as Parquet files and as Arrow record batches.

use std::sync::Arc;

use arrow_array::builder::{Int64Builder, MapBuilder, StringBuilder};
use arrow_array::types::{Int8Type, Int64Type};
use arrow_array::*;
use bqschema::ingest::{self, Input};
use bqschema::layout::Layout;
use bqschema::schema::Table;
use parquet::basic::Compression;
use parquet::data_type::{self, Int96};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::row_files::as_parquet;
use crate::sandbox::{Sandbox, assert_has, schema};

fn array(values: impl Array + 'static) -> ArrayRef {
    Arc::new(values)
}

fn with_column(column: &str, values: ArrayRef) -> Sandbox {
    let sandbox = Sandbox::new();
    let batch = RecordBatch::try_from_iter([("V", values)]).unwrap();
    sandbox.table("t.json", column).write("a.parquet", as_parquet(&[batch], Compression::SNAPPY));
    sandbox
}

fn decimal(units: i128, scale: i8) -> ArrayRef {
    array(Decimal128Array::from(vec![units]).with_precision_and_scale(38, scale).unwrap())
}

fn list(rows: &[&[Option<i64>]]) -> ArrayRef {
    array(ListArray::from_iter_primitive::<Int64Type, _, _>(
        rows.iter().map(|row| Some(row.to_vec())),
    ))
}

/// A file of one column, written without Arrow, so that it can have any layout.
fn raw_file<T: data_type::DataType>(
    fields: &str,
    values: &[T::T],
    levels: Option<(&[i16], &[i16])>,
) -> Vec<u8> {
    let schema = parse_message_type(&format!("message rows {{ {fields} }}")).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let (definitions, repetitions) = levels.unzip();
    column.typed::<T>().write_batch(values, definitions, repetitions).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn the_column_decides_what_a_value_means() {
    let millis = || TimestampMillisecondArray::from(vec![86_400_000]);
    let cases = [
        ("TIMESTAMP", array(millis()), r#""1970-01-02""#),
        ("DATETIME", array(millis().with_timezone("+02:00")), r#""1970-01-02""#),
        ("DATE", array(millis()), r#""1970-01-02""#),
        ("NUMERIC", array(Float32Array::from(vec![0.1])), "0.1"),
        ("FLOAT64", array(Float32Array::from(vec![0.1])), "0.10000000149011612"),
        (
            "TIMESTAMP(12)",
            array(TimestampNanosecondArray::from(vec![-1])),
            r#""1969-12-31T23:59:59.999999999Z""#,
        ),
        ("DATETIME", array(Date32Array::from(vec![-719_162])), r#""0001-01-01""#),
        ("TIME", array(Time32MillisecondArray::from(vec![1500])), r#""00:00:01.5""#),
        ("INTERVAL", array(DurationMillisecondArray::from(vec![-500])), r#""-PT0.5S""#),
        ("INT64", array(Float64Array::from(vec![2_f64.powi(62)])), "4611686018427387904"),
        ("INT64", decimal(1200, 2), "12"),
        ("NUMERIC", array(UInt64Array::from(vec![u64::MAX])), "18446744073709551615"),
        ("NUMERIC", array(Float64Array::from(vec![0.1])), "0.1"),
        ("FLOAT64", decimal(-1999, 2), "-19.99"),
        ("STRING", decimal(-5, 2), r#""-0.05""#),
        ("DATE", array(StringArray::from(vec!["2024-01-01"])), r#""2024-01-01""#),
        ("STRING", array(BinaryArray::from(vec![&b"abc"[..]])), r#""abc""#),
        ("BYTES", array(BinaryArray::from(vec![&b"\xff"[..]])), r#""/w==""#),
        ("STRING", array(DictionaryArray::<Int8Type>::from_iter(["word"])), r#""word""#),
        ("JSON", array(StringArray::from(vec!["{\"a\":1}"])), r#"{"a":1}"#),
        ("JSON", list(&[&[Some(1), None]]), "[1,null]"),
        ("NUMERIC:REPEATED", list(&[&[Some(1), Some(2)]]), "[1,2]"),
    ];
    for (kind, values, json) in cases {
        with_column(&format!("v:{kind}"), values)
            .assert_same_rows("a.parquet", &format!("{{\"v\":{json}}}"));
    }
}

#[test]
fn a_conversion_is_exact_or_refused() {
    let cases = [
        ("INT64", array(UInt64Array::from(vec![1 << 63])), "expected an INT64"),
        ("INT64", array(Float64Array::from(vec![1.5])), "a whole number"),
        ("FLOAT64", array(Int64Array::from(vec![(1 << 53) + 1])), "holds unchanged"),
        ("FLOAT64", decimal(123_456_789_012_345_678_901, 2), "holds unchanged"),
        ("NUMERIC", decimal(1, 10), "--round"),
        ("NUMERIC(3,1)", decimal(1000, 1), "at most 2 digits"),
        ("TIMESTAMP", array(TimestampNanosecondArray::from(vec![1])), "--round"),
        ("TIMESTAMP", array(TimestampSecondArray::from(vec![i64::MAX])), "outside the years"),
        ("TIMESTAMP", array(Date32Array::from(vec![3_000_000])), "outside the years"),
        ("DATE", array(TimestampMillisecondArray::from(vec![1])), "with no time after it"),
        ("BYTES", array(Date32Array::from(vec![0])), "BYTES"),
        ("STRING", array(BinaryArray::from(vec![&b"\xff"[..]])), "not UTF-8"),
        ("JSON", array(Float64Array::from(vec![f64::NAN])), "JSON"),
        ("INT64:REPEATED", list(&[&[Some(1), None]]), "`v[1]`: an array cannot hold null"),
        ("INT64:REPEATED", array(Int64Array::from(vec![1])), "expected an array"),
        ("INT64", list(&[&[Some(1)]]), "a single value"),
        ("INT64:REQUIRED", array(Int64Array::from(vec![None])), "REQUIRED"),
    ];
    for (kind, values, words) in cases {
        let said = with_column(&format!("v:{kind}"), values).run("encode t.json a.parquet", 1).err;
        assert_has(&said, &["a.parquet:1: column `v", words]);
    }
}

#[test]
fn int96_is_read_over_its_whole_range_and_an_interval_keeps_its_months() {
    let sandbox = Sandbox::new();
    let at = |julian_day: u32, nanos: u32| Int96::from(vec![nanos, 0, julian_day]);
    let values = [at(1_721_426, 1000), at(5_373_484, 0), at(2_440_588, 1), at(215_944_570, 0)];
    sandbox.table("t.json", "v:TIMESTAMP");
    sandbox.write(
        "a.parquet",
        raw_file::<data_type::Int96Type>("required int96 v;", &values[..2], None),
    );
    sandbox.assert_same_rows(
        "a.parquet",
        "{\"v\":\"0001-01-01 00:00:00.000001\"}\n{\"v\":\"9999-12-31\"}",
    );
    sandbox
        .write("a.parquet", raw_file::<data_type::Int96Type>("required int96 v;", &values, None));
    sandbox.run("encode t.json a.parquet --rejects bad", 1);
    assert_eq!(sandbox.rejects()[0], (3, r#"{"v":"1970-01-01T00:00:00.000000001Z"}"#.to_owned()));
    assert_has(&sandbox.rejects()[1].1, &["outside the years"]);

    let interval = [14_u32, 3, 1500].map(u32::to_le_bytes).concat().into();
    let field = "required fixed_len_byte_array(12) v (INTERVAL);";
    sandbox
        .write("a.parquet", raw_file::<data_type::FixedLenByteArrayType>(field, &[interval], None));
    assert_eq!(sandbox.inferred("a.parquet"), "v:INTERVAL");
    sandbox.assert_same_rows("a.parquet", r#"{"v":"1-2 3 0:0:1.5"}"#);
}

#[test]
fn lists_in_their_older_layouts_and_maps_fill_repeated_columns() {
    let sandbox = Sandbox::new();
    for layout in ["repeated int32 v;", "required group v (LIST) { repeated int32 array; }"] {
        let file =
            raw_file::<data_type::Int32Type>(layout, &[1, 2], Some((&[1, 1, 0], &[0, 1, 0])));
        assert_eq!(sandbox.write("a.parquet", file).inferred("a.parquet"), "v:INT64*");
        sandbox.assert_same_rows("a.parquet", "{\"v\":[1,2]}\n{}");
    }
    let mut map = MapBuilder::new(None, StringBuilder::new(), Int64Builder::new());
    map.keys().append_value("k");
    map.values().append_value(1);
    map.append(true).unwrap();
    let sandbox = with_column("", array(map.finish()));
    assert_eq!(sandbox.inferred("a.parquet"), "V:RECORD*");
    sandbox.assert_same_rows("a.parquet", r#"{"v":[{"key":"k","value":1}]}"#);
}

#[test]
fn infer_starts_from_the_declared_type_and_widens_where_a_value_needs_it() {
    let cases = [
        (array(Int32Array::from(vec![None])), "INT64"),
        (array(UInt64Array::from(vec![1, u64::MAX])), "NUMERIC"),
        (array(StringArray::from(vec!["2024-01-01"])), "STRING"),
        (array(BinaryArray::from(vec![&b"a"[..]])), "BYTES"),
        (decimal(100, 2), "NUMERIC"),
        (decimal(0, 12), "BIGNUMERIC"),
        (array(TimestampNanosecondArray::from(vec![1000])), "DATETIME"),
        (array(TimestampNanosecondArray::from(vec![1000]).with_timezone("+00:00")), "TIMESTAMP"),
        (array(TimestampNanosecondArray::from(vec![1])), "TIMESTAMP(12)"),
        (list(&[&[]]), "INT64*"),
        (list(&[&[Some(1)], &[None]]), "JSON"),
    ];
    for (values, kind) in cases {
        assert_eq!(with_column("", values).inferred("a.parquet"), format!("V:{kind}"));
    }
}

#[test]
fn each_codec_is_read_and_a_column_that_is_not_needed_is_not() {
    let columns = [
        ("id", array(Int64Array::from(vec![7]))),
        ("other", array(StringArray::from(vec!["unread"]))),
    ];
    let batches = [RecordBatch::try_from_iter(columns).unwrap()];
    let sandbox = Sandbox::new();
    sandbox.table("t.json", "id:INT64");
    for codec in [
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
        Compression::LZ4,
        Compression::LZ4_RAW,
    ] {
        sandbox
            .write("a.parquet", as_parquet(&batches, codec))
            .assert_same_rows("a.parquet --ignore-unknown", "{\"id\":7}");
    }
    assert_has(
        &sandbox.run("encode t.json a.parquet", 1).err,
        &["column `other`", "--ignore-unknown"],
    );

    let mut file = as_parquet(&batches, Compression::UNCOMPRESSED);
    let text_start = file.windows(6).position(|bytes| bytes == b"unread").unwrap();
    file[text_start - 4..][..10].fill(0xff);
    sandbox.write("a.parquet", file).assert_same_rows("a.parquet --ignore-unknown", "{\"id\":7}");
    assert_has(&sandbox.run("infer a.parquet", 1).err, &["damaged"]);
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let columns =
        [("v", list(&[&[Some(1), Some(2)], &[]])), ("s", array(StringArray::from(vec!["a", "b"])))];
    let file =
        as_parquet(&[RecordBatch::try_from_iter(columns).unwrap()], Compression::UNCOMPRESSED);
    let table = Table::parse("t.json", schema("v:INT64:REPEATED s:STRING").to_string()).unwrap();
    let layout = Layout::new(&table, Default::default());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut errors = 0;
    for _ in 0..1500 {
        let mut damaged = file.clone();
        damaged[rng.usize(..file.len())] = rng.u8(..);
        let input = Input::reader("a.parquet", std::io::Cursor::new(damaged));
        for error in ingest::read(&layout, Default::default(), vec![input], Default::default())
            .filter_map(Result::err)
        {
            assert!(!error.message().contains("has died"), "{error}");
            errors += 1;
        }
    }
    assert!(errors > 100);
}

#[test]
fn a_large_record_batch_is_cut_into_pieces_and_its_rows_keep_their_numbers() {
    let ids = Int64Array::from_iter((0..600_000).map(|id| (id != 599_998).then_some(id)));
    let batch = RecordBatch::try_from_iter([("id", array(ids))]).unwrap();
    let table = Table::parse("t.json", schema("id:INT64:REQUIRED").to_string()).unwrap();
    let inputs = vec![Input::record_batches("frame", [Ok(batch)])];
    let chunks = ingest::read(
        &Layout::new(&table, Default::default()),
        Default::default(),
        inputs,
        Default::default(),
    );
    let chunks: Vec<_> = chunks.map(Result::unwrap).collect();
    assert!(chunks.len() > 1);
    assert_eq!(chunks.iter().map(|chunk| chunk.batch.len()).sum::<usize>(), 599_998);
    assert_eq!(
        chunks.last().unwrap().rejects[0].to_string(),
        "frame:599999: column `id`: it is REQUIRED, and cannot be null"
    );
}

#[test]
fn rows_are_read_though_the_footer_counts_none() {
    let mut file = raw_file::<data_type::Int64Type>("required int64 v;", &[5, 6, 7], None);
    // In Thrift's compact form: the file's count, 3, and then the start of its one row group.
    let count = file.windows(4).position(|bytes| bytes == [0x16, 6, 0x19, 0x1c]).unwrap();
    file[count + 1] = 0;
    let sandbox = Sandbox::new();
    sandbox.table("t.json", "v:INT64").write("a.parquet", file);
    assert_has(&sandbox.run("encode t.json a.parquet", 0).err, &["3 rows"]);
}

#[test]
fn what_pandas_keeps_outside_the_values_is_not_lost_in_silence() {
    use arrow_schema::{DataType, Field, Schema};
    use parquet::file::metadata::KeyValue;

    let file = |field: Field, pandas_note: &str| {
        let values = vec![array(Int64Array::from(vec![648]))];
        let batch = RecordBatch::try_new(Schema::new(vec![field]).into(), values).unwrap();
        let mut writer =
            parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
        writer.append_key_value_metadata(KeyValue::new("pandas".into(), pandas_note.to_owned()));
        writer.write(&batch).unwrap();
        writer.into_inner().unwrap()
    };
    let price = || Field::new("Price ($)", DataType::Int64, true);
    let index = |name| format!(r#"{{"index_columns": [{{"kind": "range", "name": {name}}}]}}"#);
    let sandbox = Sandbox::new();
    sandbox
        .table("t.json", "id:INT64 Price:INT64")
        .write("a.parquet", file(price(), &index("null")));
    sandbox.assert_same_rows("a.parquet", r#"{"Price": 648}"#);

    sandbox.write("a.parquet", file(price(), &index(r#""Price ($)""#)));
    sandbox.assert_same_rows("a.parquet", r#"{"Price": 648}"#);
    sandbox.write("a.parquet", file(price(), &index(r#""id""#)));
    assert_has(&sandbox.run("encode t.json a.parquet", 1).err, &["index `id`", "index=True"]);
    let period = [("ARROW:extension:name".to_owned(), "pandas.period".to_owned())];
    let periods = price().with_metadata(std::collections::HashMap::from(period));
    sandbox.write("a.parquet", file(periods, "{}"));
    assert_has(&sandbox.run("infer a.parquet", 1).err, &["periods", "to_timestamp"]);
}

#[test]
fn a_duration_beyond_any_count_of_microseconds_is_refused() {
    let sandbox = with_column("v:STRING", array(DurationSecondArray::from(vec![1 << 62])));
    assert_has(&sandbox.run("encode t.json a.parquet", 1).err, &["292,000 years"]);
}
