//! Arrow's arrays, made ready once for each piece so that a row's cells are cheap to take.

use std::sync::OnceLock;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait, StructArray};
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::{DataType, Field};

use super::Rows;
use super::annotation::{Annotation, annotation_of};
use super::cell::{Cell, Elements, Ticks};
use super::presence::Presence;
use super::values::{Interval, Values};
use crate::ingest::heading::column_name;
use crate::ingest::members::Binding;
use crate::row::Error;

pub(super) struct Column {
    nulls: Option<NullBuffer>,
    values: Values,
}

/// The columns of a batch, or the fields of a struct.
pub(super) struct Struct {
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: usize,
    /// Which member each of them fills. It is worked out for the first row that needs it.
    pub binding: OnceLock<Result<(Binding, Presence), Error>>,
}

type Annotations<'a> = std::slice::Iter<'a, Annotation>;

impl Struct {
    pub fn of_rows(rows: &Rows) -> Self {
        let columns =
            Self::new(&StructArray::from(rows.batch.clone()), &mut rows.annotations.iter());
        Self { names: columns.names().map(column_name).collect(), ..columns }
    }

    fn new(array: &StructArray, annotations: &mut Annotations<'_>) -> Self {
        let fields = array.fields().iter().zip(array.columns());
        Self {
            names: array.fields().iter().map(|field| field.name().clone()).collect(),
            columns: fields.map(|(field, child)| Column::new(field, child, annotations)).collect(),
            rows: array.len(),
            binding: OnceLock::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

impl Column {
    fn new(field: &Field, array: &dyn Array, annotations: &mut Annotations<'_>) -> Self {
        let values = if let Some((offsets, elements)) = list_parts(array) {
            let mut elements = Self::new(element_field(array.data_type()), &elements, annotations);
            // Writers have several names for the two fields of a map's entry.
            if let (DataType::Map(..), Values::Struct(entry)) =
                (array.data_type(), &mut elements.values)
            {
                entry.names = vec!["key".to_owned(), "value".to_owned()];
            }
            Values::List(offsets, Box::new(elements))
        } else if let Some(fields) = array.as_struct_opt() {
            Values::Struct(Struct::new(fields, annotations))
        } else if let Some(dictionary) = array.as_any_dictionary_opt() {
            // With no values, every row is null.
            let has_values = !dictionary.values().is_empty();
            let keys = if has_values { dictionary.normalized_keys() } else { Vec::new() };
            Values::Dictionary(keys, Box::new(Self::new(field, dictionary.values(), annotations)))
        } else {
            let in_file =
                annotations.next().copied().filter(|&stated| stated != Annotation::Binary);
            Values::of_leaf(array, in_file.or_else(|| annotation_of(field)))
        };
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        Self { nulls, values }
    }

    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return Cell::Null;
        }
        match &self.values {
            Values::Bool(flags) => Cell::Bool(flags.value(row)),
            Values::Integer(numbers) => Cell::Integer(numbers[row]),
            Values::Unsigned(numbers) => match numbers[row].try_into() {
                Ok(number) => Cell::Integer(number),
                Err(_) => Cell::Decimal { units: numbers[row].into(), scale: 0 },
            },
            Values::Float(numbers) => Cell::Float(numbers[row]),
            Values::ShortFloat(numbers) => Cell::ShortFloat(numbers[row]),
            Values::Decimal(units, scale) => Cell::Decimal { units: units[row], scale: *scale },
            Values::WideDecimal(units, scale) => {
                Cell::WideDecimal { units: &units[row], scale: *scale }
            }
            Values::Text(bytes) => Cell::Text(bytes.value(row)),
            Values::Annotated(bytes, annotation) => annotation.cell(bytes.value(row)),
            Values::Date(days) => Cell::Date(days[row]),
            Values::Time(times) => Cell::Time(times.value(row)),
            Values::Instant { times, is_zoned } => {
                Cell::Instant { since_1970: times.value(row), is_zoned: *is_zoned }
            }
            Values::Duration(times) => {
                Cell::Interval { months: 0, days: 0, time: times.value(row) }
            }
            Values::Interval(intervals) => {
                let Interval { months, days, time } = intervals[row];
                Cell::Interval { months: months.into(), days: days.into(), time }
            }
            Values::List(offsets, column) => {
                Cell::List(Elements { column, start: offsets[row], end: offsets[row + 1] })
            }
            Values::Struct(fields) => Cell::Struct(fields, row),
            Values::Dictionary(keys, values) => values.shared_cell(keys[row]),
            Values::Unsupported(name) => Cell::Unsupported(name),
        }
    }

    /// A function that calls itself could not be inlined.
    #[inline(never)]
    fn shared_cell(&self, key: usize) -> Cell<'_> {
        self.cell(key)
    }

    /// A value of the column's type, which shows that type even if every row is null.
    pub fn blank_cell(&self) -> Cell<'_> {
        let zero = Ticks::from_nanos(0);
        match &self.values {
            Values::Bool(_) => Cell::Bool(false),
            Values::Integer(_) | Values::Unsigned(_) => Cell::Integer(0),
            Values::Float(_) | Values::ShortFloat(_) => Cell::Float(0.0),
            Values::Decimal(_, scale) => Cell::Decimal { units: 0, scale: *scale },
            Values::WideDecimal(_, scale) => {
                Cell::WideDecimal { units: &i256::ZERO, scale: *scale }
            }
            Values::Text(_) => Cell::Text(b""),
            Values::Annotated(_, Annotation::Json) => Cell::Json(b"0"),
            Values::Annotated(_, Annotation::Int96) => {
                Cell::Instant { since_1970: zero, is_zoned: true }
            }
            Values::Annotated(_, Annotation::Uuid) => Cell::Uuid(&[0; 16]),
            Values::Annotated(_, annotation) => annotation.cell(&[0; 12]),
            Values::Date(_) => Cell::Date(0),
            Values::Time(_) => Cell::Time(zero),
            Values::Instant { is_zoned, .. } => {
                Cell::Instant { since_1970: zero, is_zoned: *is_zoned }
            }
            Values::Duration(_) | Values::Interval(_) => {
                Cell::Interval { months: 0, days: 0, time: zero }
            }
            Values::List(_, column) => Cell::List(Elements { column, start: 0, end: 0 }),
            Values::Struct(fields) => Cell::Struct(fields, 0),
            Values::Dictionary(_, values) => values.blank_cell(),
            Values::Unsupported(_) => Cell::Null,
        }
    }
}

fn element_field(list: &DataType) -> &Field {
    match list {
        DataType::List(field)
        | DataType::LargeList(field)
        | DataType::FixedSizeList(field, _)
        | DataType::Map(field, _) => field,
        other => unreachable!("{other} has no elements"),
    }
}

/// For a list or a map: only the elements that its rows use, and where each row starts among them.
pub(super) fn list_parts(array: &dyn Array) -> Option<(Vec<usize>, ArrayRef)> {
    fn used<O: OffsetSizeTrait>(offsets: &[O], elements: &dyn Array) -> (Vec<usize>, ArrayRef) {
        let first = offsets[0].as_usize();
        let offsets: Vec<_> = offsets.iter().map(|offset| offset.as_usize() - first).collect();
        let elements = elements.slice(first, offsets[offsets.len() - 1]);
        (offsets, elements)
    }
    fn of_list<O: OffsetSizeTrait>(list: &GenericListArray<O>) -> (Vec<usize>, ArrayRef) {
        used(list.value_offsets(), list.values())
    }
    Some(match array.data_type() {
        DataType::List(_) => of_list(array.as_list::<i32>()),
        DataType::LargeList(_) => of_list(array.as_list::<i64>()),
        DataType::Map(..) => used(array.as_map().value_offsets(), array.as_map().entries()),
        DataType::FixedSizeList(_, length) => {
            let offsets = (0..=array.len()).map(|row| row * *length as usize).collect();
            (offsets, array.as_fixed_size_list().values().clone())
        }
        _ => return None,
    })
}
