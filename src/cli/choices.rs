//! The library's enums as the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::Wire;
use crate::client::StreamKind;
use crate::ingest::{InputFormat, JsonColumns};
use crate::review::ReportFormat;
use crate::schema::SchemaFormat;
use crate::value::{DateOrder, EpochUnit};

/// A word that a flag takes, what it stands for, and its help.
type Choice<T> = (&'static str, T, &'static str);

fn parser<T>(choices: &'static [Choice<T>]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    let words = choices.iter().map(|(word, _, help)| PossibleValue::new(word).help(help));
    PossibleValuesParser::new(words).try_map(move |given| {
        let choice = choices.iter().find(|(word, ..)| word.eq_ignore_ascii_case(&given));
        choice.map(|(_, value, _)| *value).ok_or("no such value")
    })
}

pub(super) fn wire() -> impl TypedValueParser<Value = Wire> {
    parser(&[
        ("text", Wire::Text, "As strings, which no other language or emulator misreads"),
        ("packed", Wire::Packed, "As bit fields and scaled integers, which are smaller"),
    ])
}

pub(super) fn schema_format() -> impl TypedValueParser<Value = SchemaFormat> {
    parser(&[
        ("json", SchemaFormat::Json, "BigQuery's own, in .json, .bq or .schema"),
        ("yaml", SchemaFormat::Yaml, "The same keys, in .yaml or .yml"),
        ("sql", SchemaFormat::Sql, "CREATE TABLE statements, in .sql"),
    ])
}

pub(super) fn input_format() -> impl TypedValueParser<Value = InputFormat> {
    parser(&[
        ("json", InputFormat::Json, "One object on each line, or one array of objects"),
        ("csv", InputFormat::Csv, "With commas, semicolons, tabs or bars between the fields"),
        ("tsv", InputFormat::Tsv, "With tabs between the fields"),
        (
            "parquet",
            InputFormat::Parquet,
            "Compressed with Snappy, gzip, zstd or LZ4, or not at all",
        ),
    ])
}

pub(super) fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    parser(&[
        ("dmy", DateOrder::DayFirst, "Day, month, year"),
        ("mdy", DateOrder::MonthFirst, "Month, day, year"),
    ])
}

pub(super) fn epoch() -> impl TypedValueParser<Value = EpochUnit> {
    parser(&[
        ("seconds", EpochUnit::Seconds, "Seconds since 1970, as `bq load` reads it"),
        ("millis", EpochUnit::Millis, "Milliseconds since 1970, as pandas writes it"),
        ("micros", EpochUnit::Micros, "Microseconds since 1970"),
    ])
}

pub(super) fn json_columns() -> impl TypedValueParser<Value = JsonColumns> {
    parser(&[
        ("text", JsonColumns::Text, "A string that holds JSON text, as for insertAll"),
        ("value", JsonColumns::Value, "The JSON value itself, as for `bq load`"),
    ])
}

pub(super) fn stream() -> impl TypedValueParser<Value = StreamKind> {
    parser(&[
        ("pending", StreamKind::Pending, "Rows appear all at once, at the commit; exactly once"),
        ("default", StreamKind::Default, "Rows appear as they are written; at least once"),
        ("committed", StreamKind::Committed, "Rows appear as they are written; exactly once"),
        ("buffered", StreamKind::Buffered, "Rows appear as they are flushed; exactly once"),
    ])
}

pub(super) fn report_format() -> impl TypedValueParser<Value = ReportFormat> {
    parser(&[
        ("text", ReportFormat::Text, "For people"),
        ("json", ReportFormat::Json, "For programs"),
        ("markdown", ReportFormat::Markdown, "For a pull request comment"),
        ("github", ReportFormat::Github, "Annotations for GitHub Actions"),
        ("sql", ReportFormat::Sql, "Statements; those that destroy data are commented out"),
        ("approvals", ReportFormat::Approvals, "The [[approve]] blocks for what blocks"),
    ])
}
