//! Rewrites the local spellings of a date or a number as the ones that the parsers read.

use super::Cause;
use super::error::expected;
use super::scan::Scanner;

/// Which comes first in a date that ends with its year, such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    #[serde(rename = "dmy")]
    DayFirst,
    /// Month, day, year.
    #[serde(rename = "mdy")]
    MonthFirst,
}

impl DateOrder {
    /// The text with its year first, and with any time on a 24-hour clock.
    pub(crate) fn respell(self, text: &[u8]) -> Result<Vec<u8>, Cause> {
        const NO_CENTURY: Cause = expected!(Malformed, "a date with all four digits of its year");
        let mut scanner = Scanner::new(text);
        let (first, second) = scanner.day_and_month().ok_or(NO_CENTURY)?;
        let (year, time) = scanner.rest().split_at_checked(4).ok_or(NO_CENTURY)?;
        if !year.iter().all(u8::is_ascii_digit) {
            return Err(NO_CENTURY);
        }
        let (month, day) = match self {
            Self::DayFirst => (second, first),
            Self::MonthFirst => (first, second),
        };
        let time = on_24_hour_clock(time).unwrap_or_else(|| time.to_vec());
        Ok([year, format!("-{month:02}-{day:02}").as_bytes(), &time].concat())
    }
}

/// Gives none unless the time ends with AM or PM.
fn on_24_hour_clock(time: &[u8]) -> Option<Vec<u8>> {
    let (clock, half_of_day) = time.split_last_chunk::<2>()?;
    let first_hour = match &half_of_day.map(|letter| letter.to_ascii_uppercase()) {
        b"AM" => 0,
        b"PM" => 12,
        _ => return None,
    };
    let mut scanner = Scanner::new(clock);
    let hour = scanner.number().filter(|hour| (1..=12).contains(hour))?;
    Some([format!(" {}", first_hour + hour % 12).as_bytes(), scanner.rest()].concat())
}

/// Appends a number that has a comma for its point to `out`, with a point.
///
/// A point in such a number separates thousands. To read `1.234` as a fraction would be wrong.
#[cfg(feature = "ndjson")]
pub(crate) fn with_decimal_point(number: &[u8], out: &mut Vec<u8>) -> Result<(), Cause> {
    if number.contains(&b'.') {
        return Err(expected!(
            Malformed,
            "a number such as -1234,5, with a decimal comma and no thousands separators"
        ));
    }
    out.extend(number.iter().map(|&byte| if byte == b',' { b'.' } else { byte }));
    Ok(())
}
