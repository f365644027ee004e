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

impl Candidates {
    /// What a field says of the marks that its file has in numbers.
    #[inline(always)]
    pub fn for_separators(field: &[u8]) -> Self {
        let number = field.strip_prefix(b"-").unwrap_or(field);
        let is_separator = |byte: &u8| b".,".contains(byte);
        if !number.iter().all(|byte| byte.is_ascii_digit() || is_separator(byte)) {
            return Self::NO_DECIMAL_COMMA;
        }
        let mut separators = number.iter().filter(|byte| is_separator(byte));
        let Some(last_separator) = separators.next_back() else {
            return Self::NO_DECIMAL_COMMA | Self::GROUPED_INTEGER;
        };
        let has_decimal_comma = *last_separator == b','
            && separators.all(|byte| *byte == b'.')
            && !is_grouped(number, b',');
        Self::NO_DECIMAL_COMMA.only_if(!has_decimal_comma)
            | Self::GROUPED_INTEGER.only_if(is_grouped(number, b'.'))
    }
}

/// Whether a number is like `1.200` or `12,345`, whose mark may separate thousands.
fn is_grouped(number: &[u8], mark: u8) -> bool {
    let digits = number.strip_prefix(b"-").unwrap_or(number);
    let Some((thousands, [found, units @ ..])) = digits.split_last_chunk::<4>() else {
        return false;
    };
    matches!(thousands, [b'1'..=b'9'] | [b'1'..=b'9', _] | [b'1'..=b'9', _, _])
        && *found == mark
        && thousands.iter().chain(units).all(u8::is_ascii_digit)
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
    #[cold]
    pub fn of(field: &[u8], decimal_comma: bool, dialect: &Options) -> Option<Self> {
        let text = || String::from_utf8_lossy(field).into();
        let holders_with = |decimal_comma, date_order| {
            let dialect = Options { date_order, ..*dialect };
            Candidates::for_field(field, Candidates::ALL, decimal_comma, &dialect)
        };
        let holders = holders_with(decimal_comma, dialect.date_order);
        if holders.contains(Candidates::NUMBER | Candidates::TEMPORAL) {
            return is_grouped(field, b'.').then(|| Self::Thousands(text()));
        }
        let is_date = |order| holders_with(false, Some(order)).contains(Candidates::TEMPORAL);
        let misreading = if let Some(null) = usual_null(field) {
            Misreading::NullMarker(null)
        } else if is_grouped(field, b',') || is_grouped(field, b'.') {
            Misreading::Thousands
        } else if holders_with(true, None).contains(Candidates::NUMBER) {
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
