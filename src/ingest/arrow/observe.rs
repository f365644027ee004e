//! Shows the columns of a record batch to the shapes that `infer` keeps.
//!
//! A column starts from the type that it declares, and is widened only for a value that needs it.

use super::cell::{Cell, Elements, MICROS_PER_DAY};
use super::column::Struct;
use super::{Rows, as_text};
use crate::ingest::infer::{Candidates, Fields, MAX_EXACT_INTEGER, Position, Shape};
use crate::row::Error;
use crate::{Json, Timestamp};

/// Counts lines and rows in `position`. At an error, that is the place of the bad row.
pub(in crate::ingest) fn observe(
    rows: &Rows,
    root: &mut Fields,
    position: &mut Position<'_>,
) -> Result<(), Error> {
    let columns = Struct::of_rows(rows);
    let shapes = root.find_or_add_all(columns.names(), position)?;
    let mut observer = Observer { position, non_finite_count: 0, is_declaring: true };
    observer.fields(&columns, &shapes, 0, root)?;
    observer.is_declaring = false;
    for row in 0..rows.batch.num_rows() {
        observer.fields(&columns, &shapes, row, root)?;
        observer.position.line += 1;
        observer.position.rows += 1;
    }
    Ok(())
}

struct Observer<'a, 'p> {
    position: &'a mut Position<'p>,
    /// How many NaNs and infinities have been passed. No JSON column can hold those.
    non_finite_count: u64,
    /// Whether it looks at the types of the columns, and not at any row.
    is_declaring: bool,
}

impl Observer<'_, '_> {
    /// `shapes` has the index of each column among the `known` ones.
    fn fields(
        &mut self,
        columns: &Struct,
        shapes: &[usize],
        row: usize,
        known: &mut Fields,
    ) -> Result<(), Error> {
        for (column, &index) in columns.columns.iter().zip(shapes) {
            let shape = &mut known.shapes[index];
            let holders =
                match if self.is_declaring { column.blank_cell() } else { column.cell(row) } {
                    Cell::Null => continue,
                    Cell::List(elements) => self.list(elements, shape),
                    cell => self.element(cell, shape).map(Candidates::as_single_value),
                };
            shape.narrow(holders.map_err(|error| error.within(&shape.name))?, self.position);
        }
        Ok(())
    }

    fn list(&mut self, elements: Elements<'_>, shape: &mut Shape) -> Result<Candidates, Error> {
        let non_finite_before = self.non_finite_count;
        let declared = Some(elements.column.blank_cell())
            .filter(|cell| self.is_declaring && !matches!(cell, Cell::Null));
        let mut holders = Candidates::EMPTY_ARRAY;
        for cell in elements.cells().chain(declared) {
            holders = holders
                & match cell {
                    // An array of BigQuery's holds neither NULL nor arrays.
                    Cell::Null | Cell::List(_) => {
                        Candidates::WHOLE_JSON.only_if(self.is_json(cell)?)
                    }
                    cell => self.element(cell, shape)?.as_element(),
                };
        }
        Ok(holders
            .without(Candidates::WHOLE_JSON.only_if(self.non_finite_count > non_finite_before)))
    }

    /// The types that hold a value which is no list.
    fn element(&mut self, cell: Cell<'_>, shape: &mut Shape) -> Result<Candidates, Error> {
        let Cell::Struct(columns, row) = cell else { return self.scalar(cell, shape.candidates) };
        let non_finite_before = self.non_finite_count;
        if let Some(known) = shape.fields_of_record()
            && let Ok(shapes) = known.find_or_add_all(columns.names(), self.position)
        {
            self.fields(columns, &shapes, row, known)?;
            return Ok(Candidates::RECORD
                | Candidates::JSON.only_if(self.non_finite_count == non_finite_before));
        }
        Ok(Candidates::JSON.only_if(self.is_json(cell)?))
    }

    fn is_json(&mut self, cell: Cell<'_>) -> Result<bool, Error> {
        if self.is_declaring {
            return Ok(true);
        }
        let mut text = Vec::new();
        as_text::write_json(cell, &mut text)?;
        let is_json = Json::check(&String::from_utf8_lossy(&text)).is_ok();
        self.non_finite_count += u64::from(!is_json);
        Ok(is_json)
    }

    fn scalar(&mut self, cell: Cell<'_>, remaining: Candidates) -> Result<Candidates, Error> {
        let rounds = self.position.dialect.round;
        let holders = match cell {
            Cell::Bool(_) => Candidates::BOOL,
            Cell::Integer(number) => {
                Candidates::INT64
                    | Candidates::DECIMAL
                    | Candidates::FLOAT64.only_if(number.unsigned_abs() <= MAX_EXACT_INTEGER)
            }
            Cell::Float(number) => {
                self.non_finite_count += u64::from(!number.is_finite());
                Candidates::FLOAT64
            }
            Cell::ShortFloat(number) => return self.scalar(Cell::Float(number.into()), remaining),
            Cell::Decimal { scale, .. } | Cell::WideDecimal { scale, .. } => {
                let by_scale = Candidates::NUMERIC.only_if(scale <= 9)
                    | Candidates::BIGNUMERIC.only_if(scale <= 38);
                Candidates::for_number(&text_of(cell)?, remaining) & by_scale
            }
            Cell::Json(text) => {
                Candidates::JSON_TEXT.only_if(Json::check(&String::from_utf8_lossy(text)).is_ok())
            }
            Cell::Binary(_) => return Ok(Candidates::BYTES),
            Cell::Geography(_) => return Ok(Candidates::GEOGRAPHY | Candidates::BYTES),
            Cell::Date(days) => {
                as_text::date(days).map(|_| Candidates::DATE | Candidates::DATETIME)?
            }
            Cell::Time(time) if (0..MICROS_PER_DAY).contains(&time.micros) => {
                Candidates::TIME.only_if(time.extra_nanos == 0 || rounds)
            }
            Cell::Instant { since_1970, is_zoned }
                if Timestamp::from_unix_micros(since_1970.micros).is_ok() =>
            {
                let to_the_micro = Candidates::TIMESTAMP | Candidates::DATETIME.only_if(!is_zoned);
                to_the_micro.only_if(since_1970.extra_nanos == 0 || rounds)
                    | Candidates::PICO_TIMESTAMP
            }
            Cell::Interval { .. } => {
                let text = text_of(cell)?;
                Candidates::INTERVAL.only_if(
                    crate::Interval::parse(&text, self.position.dialect.dialect().excess).is_ok(),
                )
            }
            Cell::Text(_) | Cell::Uuid(_) => Candidates::NONE,
            // This names what is wrong with the value.
            _ => text_of(cell).map(|_| Candidates::NONE)?,
        };
        Ok(holders | Candidates::STRING)
    }
}

fn text_of(cell: Cell<'_>) -> Result<Vec<u8>, Error> {
    let mut text = Vec::new();
    as_text::write_scalar(cell, &mut text)?;
    Ok(text)
}
