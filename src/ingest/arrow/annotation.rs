//! Values that Arrow holds as plain bytes, and that a file says more about.

use arrow_schema::Field;

use super::cell::{Cell, MILLIS_PER_DAY, NANOS_PER_MILLI, Ticks};

/// The Julian day of 1970-01-01.
const JULIAN_EPOCH: i128 = 2_440_588;

/// What the bytes of a column mean, where Arrow's type does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "only Parquet has all of them"))]
pub(in crate::ingest) enum Annotation {
    Binary,
    Text,
    Json,
    Uuid,
    Geography,
    /// Parquet's INT96: nanoseconds of the day, then the Julian day.
    Int96,
    /// Parquet's INTERVAL: months, days and milliseconds.
    Interval,
}

impl Annotation {
    /// Bytes that cannot be what they are said to be stay plain bytes.
    #[inline(never)]
    pub(super) fn cell(self, bytes: &[u8]) -> Cell<'_> {
        let is_utf_8 = || simdutf8::basic::from_utf8(bytes).is_ok();
        match (self, bytes.as_chunks::<4>()) {
            (Self::Text, _) if is_utf_8() => Cell::Text(bytes),
            (Self::Json, _) if is_utf_8() => Cell::Json(bytes),
            (Self::Uuid, _) => bytes.try_into().map_or(Cell::Binary(bytes), Cell::Uuid),
            (Self::Geography, _) => Cell::Geography(bytes),
            (Self::Int96, (&[low, high, julian_day], [])) => {
                let nanos_of_day = i128::from(i32::from_le_bytes(high)) << 32
                    | i128::from(u32::from_le_bytes(low));
                let days = i128::from(i32::from_le_bytes(julian_day)) - JULIAN_EPOCH;
                let nanos = days * i128::from(MILLIS_PER_DAY) * NANOS_PER_MILLI + nanos_of_day;
                Cell::Instant { since_1970: Ticks::from_nanos(nanos), is_zoned: true }
            }
            (Self::Interval, (&[months, days, millis], [])) => Cell::Interval {
                // The format has no sign, but writers put a negative part in two's complement.
                months: i32::from_le_bytes(months).into(),
                days: i32::from_le_bytes(days).into(),
                time: Ticks::from_nanos(i128::from(u32::from_le_bytes(millis)) * NANOS_PER_MILLI),
            },
            _ => Cell::Binary(bytes),
        }
    }
}

/// What the name of an extension type says.
pub(super) fn annotation_of(field: &Field) -> Option<Annotation> {
    match field.extension_type_name()? {
        "arrow.json" => Some(Annotation::Json),
        "arrow.uuid" => Some(Annotation::Uuid),
        "geoarrow.wkb" => Some(Annotation::Geography),
        _ => None,
    }
}
