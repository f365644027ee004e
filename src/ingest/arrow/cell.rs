//! One value of a record batch, in the few shapes that all of Arrow's types come down to.

use arrow_buffer::i256;

use super::column::{Column, Struct};

pub(super) const NANOS_PER_MILLI: i128 = 1_000_000;
pub(super) const MILLIS_PER_DAY: i64 = 86_400_000;
pub(super) const MICROS_PER_DAY: i64 = MILLIS_PER_DAY * 1000;

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// It has fewer digits than the same number as a `Float`.
    ShortFloat(f32),
    /// `units` divided by 10^`scale`. An integer beyond an `i64` is one too.
    Decimal {
        units: i128,
        scale: i8,
    },
    WideDecimal {
        units: &'a i256,
        scale: i8,
    },
    /// Valid UTF-8.
    Text(&'a [u8]),
    /// Valid UTF-8, which the file declares to be JSON.
    Json(&'a [u8]),
    Binary(&'a [u8]),
    Uuid(&'a [u8; 16]),
    /// A shape in well-known binary.
    Geography(&'a [u8]),
    /// Days since 1970.
    Date(i64),
    /// Since midnight.
    Time(Ticks),
    /// Since 1970: in UTC if it is zoned, and otherwise on some clock on a wall.
    Instant {
        since_1970: Ticks,
        is_zoned: bool,
    },
    Interval {
        months: i64,
        days: i64,
        time: Ticks,
    },
    List(Elements<'a>),
    /// The fields of this row.
    Struct(&'a Struct, usize),
    /// A value of the type that has this name, which cannot be read.
    Unsupported(&'a str),
}

/// A length of time.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    /// Rounded down. It stops at the ends of an `i64`, far outside the range of any type.
    pub micros: i64,
    /// From 0 to 999.
    pub extra_nanos: u16,
}

impl Ticks {
    pub fn from_nanos(nanos: i128) -> Self {
        let micros = nanos.div_euclid(1000).clamp(i64::MIN.into(), i64::MAX.into());
        Self { micros: micros as i64, extra_nanos: nanos.rem_euclid(1000) as u16 }
    }

    /// Gives none if it has digits beyond the microsecond.
    #[inline(always)]
    pub fn whole_micros(self) -> Option<i64> {
        (self.extra_nanos == 0).then_some(self.micros)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Elements<'a> {
    pub column: &'a Column,
    pub start: usize,
    pub end: usize,
}

impl<'a> Elements<'a> {
    #[inline(always)]
    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        (self.start..self.end).map(|row| self.column.cell(row))
    }
}
