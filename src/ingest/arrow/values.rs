//! The buffers of a column, with Arrow's many types brought down to a few.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Float16Type,
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalDayTime,
    IntervalDayTimeType, IntervalMonthDayNano, IntervalMonthDayNanoType, IntervalYearMonthType,
    UInt8Type, UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    Array, ArrowPrimitiveType, BinaryArray, BinaryViewArray, FixedSizeBinaryArray, LargeBinaryArray,
};
use arrow_buffer::{BooleanBuffer, ScalarBuffer, i256};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::annotation::Annotation;
use super::cell::{MILLIS_PER_DAY, NANOS_PER_MILLI, Ticks};
use super::column::{Column, Struct};

pub(super) enum Values {
    Bool(BooleanBuffer),
    Integer(ScalarBuffer<i64>),
    Unsigned(ScalarBuffer<u64>),
    Float(ScalarBuffer<f64>),
    ShortFloat(ScalarBuffer<f32>),
    Decimal(ScalarBuffer<i128>, i8),
    WideDecimal(ScalarBuffer<i256>, i8),
    Text(Bytes),
    Annotated(Bytes, Annotation),
    Date(ScalarBuffer<i64>),
    Time(Times),
    Instant {
        times: Times,
        is_zoned: bool,
    },
    Duration(Times),
    Interval(Vec<Interval>),
    /// Where each list starts among the elements, and where the last one ends.
    List(Vec<usize>, Box<Column>),
    Struct(Struct),
    /// The index of each row's value.
    Dictionary(Vec<usize>, Box<Column>),
    Unsupported(String),
}

#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub months: i32,
    pub days: i32,
    pub time: Ticks,
}

pub(super) struct Times(ScalarBuffer<i64>, TimeUnit);

pub(super) enum Bytes {
    Offsets(BinaryArray),
    LargeOffsets(LargeBinaryArray),
    Views(BinaryViewArray),
    Fixed(FixedSizeBinaryArray),
}

impl Values {
    pub fn of_leaf(array: &dyn Array, annotation: Option<Annotation>) -> Self {
        if let Some((bytes, is_text)) = Bytes::of(array) {
            return match annotation {
                None | Some(Annotation::Text) if is_text => Self::Text(bytes),
                annotation => Self::Annotated(bytes, annotation.unwrap_or(Annotation::Binary)),
            };
        }
        match array.data_type() {
            DataType::Boolean => Self::Bool(array.as_boolean().values().clone()),
            DataType::Int8 => Self::Integer(widened::<Int8Type, _>(array)),
            DataType::Int16 => Self::Integer(widened::<Int16Type, _>(array)),
            DataType::Int32 => Self::Integer(widened::<Int32Type, _>(array)),
            DataType::Int64 => Self::Integer(values::<Int64Type>(array)),
            DataType::UInt8 => Self::Integer(widened::<UInt8Type, _>(array)),
            DataType::UInt16 => Self::Integer(widened::<UInt16Type, _>(array)),
            DataType::UInt32 => Self::Integer(widened::<UInt32Type, _>(array)),
            DataType::UInt64 => Self::Unsigned(values::<UInt64Type>(array)),
            DataType::Float16 => Self::ShortFloat(widened::<Float16Type, _>(array)),
            DataType::Float32 => Self::ShortFloat(values::<Float32Type>(array)),
            DataType::Float64 => Self::Float(values::<Float64Type>(array)),
            DataType::Decimal32(_, scale) => {
                Self::Decimal(widened::<Decimal32Type, _>(array), *scale)
            }
            DataType::Decimal64(_, scale) => {
                Self::Decimal(widened::<Decimal64Type, _>(array), *scale)
            }
            DataType::Decimal128(_, scale) => {
                Self::Decimal(values::<Decimal128Type>(array), *scale)
            }
            DataType::Decimal256(_, scale) => {
                Self::WideDecimal(values::<Decimal256Type>(array), *scale)
            }
            DataType::Date32 => Self::Date(widened::<Date32Type, _>(array)),
            DataType::Date64 => Self::of_date64(Times::of(array, TimeUnit::Millisecond)),
            DataType::Time32(unit) | DataType::Time64(unit) => Self::Time(Times::of(array, *unit)),
            DataType::Timestamp(unit, zone) => {
                Self::Instant { times: Times::of(array, *unit), is_zoned: zone.is_some() }
            }
            DataType::Duration(unit) => Self::Duration(Times::of(array, *unit)),
            DataType::Interval(unit) => Self::Interval(intervals(array, *unit)),
            other => Self::Unsupported(other.to_string()),
        }
    }

    /// Arrow asks for whole days, and does not enforce it.
    fn of_date64(times: Times) -> Self {
        if times.0.iter().all(|millis| millis % MILLIS_PER_DAY == 0) {
            return Self::Date(times.0.iter().map(|millis| millis / MILLIS_PER_DAY).collect());
        }
        Self::Instant { times, is_zoned: false }
    }
}

fn values<T: ArrowPrimitiveType>(array: &dyn Array) -> ScalarBuffer<T::Native> {
    array.as_primitive::<T>().values().clone()
}

fn widened<T: ArrowPrimitiveType, Wide>(array: &dyn Array) -> ScalarBuffer<Wide>
where
    Wide: From<T::Native> + arrow_buffer::ArrowNativeType,
{
    values::<T>(array).iter().map(|&narrow| Wide::from(narrow)).collect()
}

fn intervals(array: &dyn Array, unit: IntervalUnit) -> Vec<Interval> {
    let interval = |months, days, nanos| Interval { months, days, time: Ticks::from_nanos(nanos) };
    match unit {
        IntervalUnit::YearMonth => values::<IntervalYearMonthType>(array)
            .iter()
            .map(|&months| interval(months, 0, 0))
            .collect(),
        IntervalUnit::DayTime => {
            let convert = |&IntervalDayTime { days, milliseconds }| {
                interval(0, days, i128::from(milliseconds) * NANOS_PER_MILLI)
            };
            values::<IntervalDayTimeType>(array).iter().map(convert).collect()
        }
        IntervalUnit::MonthDayNano => {
            let convert = |&IntervalMonthDayNano { months, days, nanoseconds }| {
                interval(months, days, nanoseconds.into())
            };
            values::<IntervalMonthDayNanoType>(array).iter().map(convert).collect()
        }
    }
}

impl Times {
    /// For any array whose values are counts of a `unit`.
    fn of(array: &dyn Array, unit: TimeUnit) -> Self {
        let data = array.to_data();
        let (buffer, offset) = (data.buffers()[0].clone(), data.offset());
        if matches!(array.data_type(), DataType::Time32(_)) {
            let narrow = ScalarBuffer::<i32>::new(buffer, offset, array.len());
            return Self(narrow.iter().map(|&count| i64::from(count)).collect(), unit);
        }
        Self(ScalarBuffer::new(buffer, offset, array.len()), unit)
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> Ticks {
        let count = self.0[row];
        let (micros, extra_nanos) = match self.1 {
            TimeUnit::Second => (count.saturating_mul(1_000_000), 0),
            TimeUnit::Millisecond => (count.saturating_mul(1000), 0),
            TimeUnit::Microsecond => (count, 0),
            TimeUnit::Nanosecond => (count.div_euclid(1000), count.rem_euclid(1000) as u16),
        };
        Ticks { micros, extra_nanos }
    }
}

impl Bytes {
    /// Also says whether Arrow has checked them to be UTF-8.
    fn of(array: &dyn Array) -> Option<(Self, bool)> {
        Some(match array.data_type() {
            DataType::Utf8 => (Self::Offsets(array.as_string::<i32>().clone().into()), true),
            DataType::LargeUtf8 => {
                (Self::LargeOffsets(array.as_string::<i64>().clone().into()), true)
            }
            DataType::Utf8View => {
                (Self::Views(array.as_string_view().clone().to_binary_view()), true)
            }
            DataType::Binary => (Self::Offsets(array.as_binary().clone()), false),
            DataType::LargeBinary => (Self::LargeOffsets(array.as_binary().clone()), false),
            DataType::BinaryView => (Self::Views(array.as_binary_view().clone()), false),
            DataType::FixedSizeBinary(_) => {
                (Self::Fixed(array.as_fixed_size_binary().clone()), false)
            }
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> &[u8] {
        match self {
            Self::Offsets(array) => array.value(row),
            Self::LargeOffsets(array) => array.value(row),
            Self::Views(array) => array.value(row),
            Self::Fixed(array) => array.value(row),
        }
    }
}
