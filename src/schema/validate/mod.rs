//! BigQuery's rules for a table. They are checked here alone, whatever the table was made from.

mod column;
mod names;

use std::ops::Range;

pub(crate) use column::MAX_RECORD_LEVELS;
pub(super) use column::{
    MAX_COLUMNS, misplaced, timestamp_with_precision, too_deep, too_many_columns, too_many_digits,
};
pub(crate) use names::{MAX_TABLE_ID_BYTES, is_allowed_in_table_id};
#[cfg(feature = "ndjson")]
pub(crate) use names::{is_allowed_in_column_name, problem as column_name_problem};

use super::findings::Findings;
use super::places::TablePart;
use super::table::Draft;
use super::{Column, Mode, TimeUnit, Type};
use crate::diagnostic::{Diagnostic, closest};

pub(crate) const MAX_SERVICE_COLUMNS: usize = 10_000;
const MAX_TABLE_DESCRIPTION: usize = 16_384;
const MAX_CLUSTER_COLUMNS: usize = 4;
const MAX_KEY_COLUMNS: usize = 16;

pub(super) fn table<'a>(draft: &'a Draft, findings: &mut Findings<'a>) {
    let Draft { columns, properties, places, .. } = draft;
    let column_count = column::list(columns, findings);
    if let Some(problem) = problem_with_count(column_count, findings) {
        findings.report(places.start.clone(), problem);
    }
    let description = properties.description.as_deref();
    if let Some(warning) = long_description(description, MAX_TABLE_DESCRIPTION) {
        findings.report(places.of(TablePart::Description), warning);
    }

    let partition_columns = Vec::from_iter(properties.partition_column().map(str::to_owned));
    for (part, user, names) in [
        (TablePart::Partitioning, "partitioning", &partition_columns[..]),
        (TablePart::Clustering, "clustering", properties.cluster_columns()),
        (TablePart::Constraints, "the primary key", properties.primary_key()),
    ] {
        for name in names.iter().take(MAX_KEY_COLUMNS) {
            check_reference(user, name, columns, places.of(part), findings);
        }
    }
    if let Some(problem) = partitioning_problem(draft) {
        findings.report(places.of(TablePart::Partitioning), problem);
    }
    for problem in clustering_problems(draft) {
        findings.report(places.of(TablePart::Clustering), problem);
    }
    if properties.primary_key().len() > MAX_KEY_COLUMNS {
        let message = format!("a primary key has at most {MAX_KEY_COLUMNS} columns");
        let error = Diagnostic::error(message).with_help("leave some out");
        findings.report(places.of(TablePart::Constraints), error);
    }
}

fn type_of<'d>(draft: &'d Draft, name: &str) -> Option<&'d Type> {
    draft
        .columns
        .iter()
        .find(|column| column.name.eq_ignore_ascii_case(name))
        .map(|column| &column.kind)
}

fn partitioning_problem(draft: &Draft) -> Option<Diagnostic> {
    let properties = &draft.properties;
    if properties.time_partitioning.is_some() && properties.range_partitioning.is_some() {
        return Some(
            Diagnostic::error("a table is partitioned by time or by range, not by both")
                .with_help("keep one"),
        );
    }
    let name = properties.partition_column()?;
    let kind = type_of(draft, name)?;
    let help = match (properties.time_partitioning.as_ref().map(|by| by.unit), kind) {
        (None, Type::Int64) => return None,
        (None, _) => "partitioning by range needs an INT64 column",
        (Some(TimeUnit::Hour), Type::Date) => "a DATE has no hours; use DAY, MONTH or YEAR",
        (Some(_), Type::Date | Type::DateTime | Type::Timestamp | Type::PicoTimestamp) => {
            return None;
        }
        (Some(_), _) => "partitioning by time needs a DATE, DATETIME or TIMESTAMP column",
    };
    Some(
        Diagnostic::error(format!("partitioning cannot use the {} `{name}`", kind.name()))
            .with_help(help),
    )
}

fn clustering_problems(draft: &Draft) -> Vec<Diagnostic> {
    let names = draft.properties.cluster_columns();
    if names.len() > MAX_CLUSTER_COLUMNS {
        let message = format!("a table is clustered by at most {MAX_CLUSTER_COLUMNS} columns");
        return vec![Diagnostic::error(message).with_help("leave some out")];
    }
    let problem = |name: &String| {
        let kind = type_of(draft, name)?;
        let is_barred = matches!(
            kind,
            Type::Float64
                | Type::Bytes(_)
                | Type::Time
                | Type::Json
                | Type::Interval
                | Type::Record(_)
        );
        let help =
            "use a STRING, INT64, BOOL, GEOGRAPHY or RANGE, a decimal, a date or a timestamp";
        is_barred.then(|| {
            Diagnostic::error(format!("clustering cannot use the {} `{name}`", kind.name()))
                .with_help(help)
        })
    };
    names.iter().filter_map(problem).collect()
}

fn problem_with_count(count: usize, findings: &Findings<'_>) -> Option<Diagnostic> {
    if count > MAX_COLUMNS {
        Some(too_many_columns())
    } else if count > MAX_SERVICE_COLUMNS {
        let message = format!("the table has {count} columns, nested ones included");
        Some(Diagnostic::warning(message).with_help("BigQuery allows 10,000"))
    } else if count == 0 && findings.is_empty() {
        Some(Diagnostic::warning("the table has no columns").with_help("its rows will be empty"))
    } else {
        None
    }
}

fn long_description(description: Option<&str>, max_characters: usize) -> Option<Diagnostic> {
    let text = description?;
    let is_long = text.len() > max_characters && text.chars().count() > max_characters;
    is_long.then(|| {
        Diagnostic::warning(format!("the description is longer than {max_characters} characters"))
            .with_help("BigQuery will not create the table until it is shortened")
    })
}

/// `user` is the setting that refers to the column `name`.
fn check_reference(
    user: &str,
    name: &str,
    columns: &[Column],
    place: Option<Range<usize>>,
    findings: &mut Findings<'_>,
) {
    let column = columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
    if column.is_some_and(|column| column.mode != Mode::Repeated) {
        return;
    }
    let help = match closest(name, columns.iter().map(|column| column.name.as_str())) {
        Some(meant) if column.is_none() => format!("did you mean `{meant}`?"),
        _ => "name a top-level column that is not REPEATED".to_owned(),
    };
    findings
        .report(place, Diagnostic::error(format!("{user} cannot use `{name}`")).with_help(help));
}
