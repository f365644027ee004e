//! How to read the values that could mean two things.

use serde::{Deserialize, Serialize};

use crate::value::load::Dialect;
use crate::value::{DateOrder, EpochUnit, Excess};

/// The readings that settle what Google's own dialects disagree on. By default such a row is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// What a string given for a `JSON` column is.
    pub json_columns: Option<JsonColumns>,
    /// What a number given for a `TIMESTAMP` counts. Unless set, it is seconds if that gives a
    /// time in the years 1900 to 2199, and is refused otherwise.
    pub epoch: Option<EpochUnit>,
    /// The order of day and month in a date that ends with its year. Unless set, such a date is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date_order: Option<DateOrder>,
    /// Whether to round digits beyond a microsecond, or beyond 9 (`NUMERIC`) or 38 (`BIGNUMERIC`) places.
    pub round: bool,
    /// Whether to skip keys, and columns of a file, that the table lacks. `_CHANGE_TYPE` is never skipped.
    pub ignore_unknown: bool,
    /// Refuses a time that rounds past the year 9999, as the writer of a format 1 checkpoint did.
    #[serde(skip)]
    pub(crate) refuses_rounding_past_the_end: bool,
}

impl Options {
    pub(super) fn dialect(&self) -> Dialect {
        let excess = match (self.round, self.refuses_rounding_past_the_end) {
            (false, _) => Excess::Refuse,
            (true, false) => Excess::Round,
            (true, true) => Excess::RoundWithinRange,
        };
        Dialect { epoch: self.epoch, excess, date_order: self.date_order }
    }
}

/// How a `JSON` column appears in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JsonColumns {
    /// A string holds JSON text, as for insertAll.
    Text,
    /// A string is a JSON string, as for `bq load`.
    Value,
}
