//! BigQuery's rules for columns.

use std::collections::HashMap;

use super::{long_description, names};
use crate::diagnostic::Diagnostic;
use crate::schema::findings::Findings;
use crate::schema::places::ColumnPart;
use crate::schema::{Column, Precision, Type, fold_case, is_classic_name};

pub(in crate::schema) const MAX_COLUMNS: usize = 100_000;
pub(crate) const MAX_RECORD_LEVELS: usize = 15;
const MAX_DESCRIPTION: usize = 1024;
const MAX_DATA_POLICIES: usize = 9;
const CASE_INSENSITIVE: &str = "und:ci";
/// The defaults that are one word, with no quotes or brackets.
const BARE_DEFAULTS: [&str; 7] = [
    "NULL",
    "TRUE",
    "FALSE",
    "CURRENT_DATE",
    "CURRENT_DATETIME",
    "CURRENT_TIME",
    "CURRENT_TIMESTAMP",
];

pub(in crate::schema) fn too_deep() -> Diagnostic {
    let help = "BigQuery allows no more; flatten the innermost records or make them a JSON column";
    Diagnostic::error(format!("records are nested more than {MAX_RECORD_LEVELS} levels deep"))
        .with_help(help)
}

pub(in crate::schema) fn too_many_columns() -> Diagnostic {
    Diagnostic::error("the table has more than 100,000 columns")
        .with_help("BigQuery allows 10,000, nested ones included; split the table")
}

pub(in crate::schema) fn too_many_digits(count: u64) -> Diagnostic {
    Diagnostic::error(format!("no decimal has {count} digits")).with_help("BIGNUMERIC has 76")
}

pub(in crate::schema) fn timestamp_with_precision(digits: u64) -> Result<Type, Diagnostic> {
    match digits {
        6 => Ok(Type::Timestamp),
        12 => Ok(Type::PicoTimestamp),
        _ => Err(Diagnostic::error(format!("a TIMESTAMP cannot have a precision of {digits}"))
            .with_help("use 6 for microseconds or 12 for picoseconds")),
    }
}

/// The error for a `setting` on a column that is not of the `kinds` which take it.
pub(in crate::schema) fn misplaced(setting: &str, kinds: &str) -> Diagnostic {
    Diagnostic::error(format!("`{setting}` is only for {kinds} columns"))
        .with_help("remove it, or change the column")
}

/// Checks the columns of a table or a record. Gives their number, nested ones included.
pub(super) fn list<'a>(columns: &'a [Column], findings: &mut Findings<'a>) -> usize {
    let mut count = columns.len();
    let mut first_of_name = HashMap::with_capacity(columns.len());
    for column in columns {
        findings.enter_column(Some(column.name.as_str().into()));
        let first = *first_of_name.entry(fold_case(&column.name)).or_insert(column);
        if !std::ptr::eq(first, column) {
            findings.report(column.places.start.clone(), duplicate(column, first, findings));
        }
        let mut check = ColumnCheck { column, is_nested: findings.depth() > 1, findings };
        check.name();
        check.settings();
        check.default();
        check.access_rules();
        count += check.column_type();
        findings.leave_column();
    }
    count
}

fn duplicate(column: &Column, first: &Column, findings: &Findings<'_>) -> Diagnostic {
    let error = Diagnostic::error(format!("duplicate column `{}`", column.name))
        .with_help("rename or remove one; names that differ only in letter case are the same");
    match first.places.start.clone() {
        Some(span) => error.with_related(findings.source.locate(span), "first declared here"),
        None => error,
    }
}

struct ColumnCheck<'a, 'f> {
    column: &'a Column,
    is_nested: bool,
    findings: &'f mut Findings<'a>,
}

impl ColumnCheck<'_, '_> {
    fn report(&mut self, part: ColumnPart, problem: Diagnostic) {
        self.findings.report(self.column.places.of(part), problem);
    }

    fn report_at_name(&mut self, problem: Diagnostic) {
        self.findings.report(self.column.places.start.clone(), problem);
    }

    fn name(&mut self) {
        if let Some(problem) = names::problem(&self.column.name, self.is_nested) {
            self.report_at_name(problem);
        }
    }

    /// Gives the number of columns inside it.
    fn column_type(&mut self) -> usize {
        let kind = &self.column.kind;
        match kind {
            Type::String(Some(0)) | Type::Bytes(Some(0)) => {
                let error = Diagnostic::error("`maxLength` must be at least 1");
                self.report(ColumnPart::MaxLength, error.with_help("leave it out for no limit"));
            }
            Type::Numeric(Some(precision)) | Type::BigNumeric(Some(precision)) => {
                self.precision(*precision);
            }
            Type::Foreign(_) if self.is_nested => {
                let error = Diagnostic::error("FOREIGN is only for top-level columns");
                self.report(ColumnPart::Type, error.with_help("move it out of the RECORD"));
            }
            Type::Foreign(_) => {
                let warning = Diagnostic::warning("the Write API cannot write a FOREIGN column");
                self.report(ColumnPart::Type, warning.with_help("it is left out of rows"));
            }
            Type::Record(fields) if fields.is_empty() => {
                let message = format!("the RECORD `{}` has no fields", self.findings.column_path());
                let help = "give it at least one, or make the column JSON";
                self.report_at_name(Diagnostic::error(message).with_help(help));
            }
            Type::Record(_) if self.findings.depth() > MAX_RECORD_LEVELS => {
                self.report_at_name(too_deep());
            }
            Type::Record(fields) => return list(fields, self.findings),
            _ => {}
        }
        0
    }

    fn precision(&mut self, Precision { digits, scale }: Precision) {
        let max_scale = self.column.kind.max_scale();
        let allowed = self.column.kind.precisions_for(scale);
        if scale > max_scale {
            let error = Diagnostic::error(format!("a scale of {scale} is too large"));
            self.report(ColumnPart::Scale, error.with_help(format!("the most is {max_scale}")));
        } else if !allowed.contains(&digits) {
            let message = format!("a precision of {digits} does not suit a scale of {scale}");
            let help = format!("use {} to {}", allowed.start(), allowed.end());
            self.report(ColumnPart::Precision, Diagnostic::error(message).with_help(help));
        }
    }

    fn settings(&mut self) {
        let column = self.column;
        if let Some(warning) = long_description(column.description.as_deref(), MAX_DESCRIPTION) {
            self.report(ColumnPart::Description, warning);
        }
        let is_decimal = matches!(column.kind, Type::Numeric(_) | Type::BigNumeric(_));
        if column.rounding.is_some() && !is_decimal {
            self.report(ColumnPart::Rounding, misplaced("roundingMode", "NUMERIC and BIGNUMERIC"));
        }
        if column.generated.is_some() && self.is_nested {
            self.report(ColumnPart::Generated, misplaced("generatedColumn", "top-level"));
        }
        match column.collation.as_deref() {
            None | Some("") => {}
            Some(CASE_INSENSITIVE) if matches!(column.kind, Type::String(_)) => {}
            Some(CASE_INSENSITIVE) => {
                self.report(ColumnPart::Collation, misplaced("collation", "STRING"));
            }
            Some(unknown) => {
                let error = Diagnostic::unknown("collation", unknown, &[CASE_INSENSITIVE]);
                self.report(ColumnPart::Collation, error);
            }
        }
    }

    fn default(&mut self) {
        let Some(sql) = &self.column.default else { return };
        let is_bare_word = BARE_DEFAULTS.iter().any(|word| word.eq_ignore_ascii_case(sql));
        if self.is_nested {
            let warning = Diagnostic::warning("BigQuery takes no default on a field of a RECORD")
                .with_help("give the whole top-level column a default instead");
            self.report(ColumnPart::Default, warning);
        } else if is_classic_name(sql) && !is_bare_word {
            let help =
                format!("a string carries its own quotes, \"'{sql}'\", and a function its `()`");
            let warning = Diagnostic::warning(format!("the default `{sql}` is no SQL literal"));
            self.report(ColumnPart::Default, warning.with_help(help));
        }
    }

    fn access_rules(&mut self) {
        if self.column.policy_tags.as_ref().is_some_and(|tags| tags.len() > 1) {
            let error = Diagnostic::error("a column has at most one policy tag");
            self.report(ColumnPart::PolicyTags, error.with_help("keep one"));
        }
        if self.column.data_policies().len() > MAX_DATA_POLICIES {
            let message = format!("a column has at most {MAX_DATA_POLICIES} data policies");
            let error = Diagnostic::error(message).with_help("remove some");
            self.report(ColumnPart::DataPolicies, error);
        }
    }
}
