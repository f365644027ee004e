//! Notices the fields of a CSV file that a flag would have given another type.

use super::Candidates;
use crate::ingest::Options;
use crate::row::Misreading;
use crate::value::DateOrder;

/// What other tools write for NULL.
const USUAL_NULLS: [&str; 11] =
    ["NULL", "null", "Null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None"];

/// The field, if it is one of the usual ways to write NULL.
pub(in crate::ingest) fn usual_null(field: &[u8]) -> Option<&'static str> {
    USUAL_NULLS.into_iter().find(|null| null.as_bytes() == field)
}

/// A field whose meaning depends on where its file was saved.
#[derive(Clone, Debug)]
pub(in crate::ingest) enum OddSpelling {
    /// It is taken as text, which it need not be.
    Text(Misreading, Box<str>),
    /// A number such as `1.200`, whose point separates thousands in a file with decimal commas.
    Thousands(Box<str>),
}

impl OddSpelling {
    /// For a field that has made its column fit only the `holders`.
    #[cold]
    pub fn of(field: &[u8], holders: Candidates, dialect: &Options) -> Option<Self> {
        let text = || String::from_utf8_lossy(field).into();
        if holders.contains(Candidates::NUMBER) {
            let digits = field.strip_prefix(b"-").unwrap_or(field);
            let may_be_grouped =
                matches!(digits, [b'1'..=b'9', .., b'.', _, _, _] if digits.len() <= 7);
            return may_be_grouped.then(|| Self::Thousands(text()));
        }
        if holders.contains(Candidates::TEMPORAL) {
            return None;
        }
        let holders_with = |decimal_comma, date_order| {
            let dialect = Options { date_order, ..*dialect };
            Candidates::for_field(field, Candidates::ALL, decimal_comma, &dialect)
        };
        let is_date = |order| holders_with(false, Some(order)).contains(Candidates::TEMPORAL);
        let misreading = if let Some(null) = usual_null(field) {
            Misreading::NullMarker(null)
        } else if field.contains(&b',') && holders_with(true, None).contains(Candidates::NUMBER) {
            Misreading::DecimalComma
        } else if is_date(DateOrder::DayFirst) || is_date(DateOrder::MonthFirst) {
            Misreading::DateOrder
        } else {
            return None;
        };
        Some(Self::Text(misreading, text()))
    }
}

/// A column that is STRING, and may be so only for want of a flag.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line has flags"))]
pub(crate) struct Hint {
    pub column: String,
    pub example: Box<str>,
    pub misreading: Misreading,
}
