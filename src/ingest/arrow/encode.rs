//! Encodes the rows of a record batch. The table's column decides what a value means.

use std::borrow::Cow;

use super::cell::{Cell, Elements};
use super::column::Struct;
use super::convert::write_as_it_is;
use super::presence::Presence;
use super::{Rows, as_text};
use crate::ingest::StreamOptions;
use crate::ingest::chunk::{ChunkBuilder, EncodedPiece};
use crate::ingest::encoder::{TableEncoder, ValueEncoder};
use crate::ingest::members::{Binding, Member, Object};
use crate::ingest::origin::{RowIndex, RowPlace};
use crate::row::{Buffer, Error};
use crate::value::load::Token;

/// Adds each row to the chunk's batch or to its rejects. A row's line is its number.
pub(in crate::ingest) fn encode(
    encoder: &mut TableEncoder,
    rows: &Rows,
    mut chunk: ChunkBuilder,
    options: StreamOptions,
) -> EncodedPiece {
    chunk.batch.reserve(rows.bytes);
    let columns = Struct::of_rows(rows);
    for row in 0..rows.batch.num_rows() {
        let pushed = chunk.push(
            encoder,
            #[inline(always)]
            |root, values, out| values.fields(root, &columns, row, out),
        );
        if let Err(error) = pushed {
            chunk.reject(row as u64, error, Some(row_as_json(&columns, row)));
            if !options.goes_past_rejects {
                break;
            }
        }
    }
    let index = BatchIndex { kept: options.keeps_text.then_some((columns, rows.bytes)) };
    chunk.finish(rows.batch.num_rows() as u64, index)
}

fn row_as_json(columns: &Struct, row: usize) -> Vec<u8> {
    let mut json = Vec::new();
    // What cannot be written is described in the text, and is the reject's error too.
    let _ = as_text::write_json(Cell::Struct(columns, row), &mut json);
    json
}

struct BatchIndex {
    /// The columns, and about how much memory they hold.
    kept: Option<(Struct, usize)>,
}

impl RowIndex for BatchIndex {
    fn locate(&self, row: usize) -> RowPlace<'_> {
        let columns = self.kept.as_ref().map(|(columns, _)| columns);
        RowPlace {
            line: row as u64,
            text: columns.map(|columns| Cow::from(row_as_json(columns, row))),
        }
    }

    fn text_bytes(&self) -> usize {
        self.kept.as_ref().map_or(0, |(_, bytes)| *bytes)
    }
}

impl std::fmt::Debug for BatchIndex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "BatchIndex({} bytes)", self.text_bytes())
    }
}

impl ValueEncoder {
    #[inline(always)]
    fn fields(
        &mut self,
        object: &mut Object,
        fields: &Struct,
        row: usize,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        let binding = fields.binding.get_or_init(|| self.bind(object, fields));
        let (binding, presence) = binding.as_ref().map_err(Error::clone)?;
        presence.for_each(
            row,
            #[inline(always)]
            |position| {
                let Some(index) = binding.members[position] else { return Ok(()) };
                let member = &mut object.members[index];
                let has_value = self.cell(member, fields.columns[position].cell(row), out);
                member.was_empty = !has_value.map_err(|error| error.within(&member.name))?;
                Ok(())
            },
        )
    }

    #[cold]
    fn bind(&mut self, object: &mut Object, fields: &Struct) -> Result<(Binding, Presence), Error> {
        for name in fields.names() {
            object.look_up(name, self.options.ignore_unknown, &mut self.decoded)?;
        }
        let binding = object.bind(fields.names());
        binding.check()?;
        let is_used = binding.members.iter().map(Option::is_some);
        let presence = Presence::new(fields, is_used, binding.minds_null(object));
        Ok((binding, presence))
    }

    /// Gives false for NULL and for an empty array.
    #[inline(always)]
    fn cell(
        &mut self,
        member: &mut Member,
        cell: Cell<'_>,
        out: &mut Buffer,
    ) -> Result<bool, Error> {
        match cell {
            Cell::Null => member.check_null().map(|()| false),
            _ if member.is_repeated => self.array(member, cell, out),
            Cell::Text(text) => self.text_value(member, text, out),
            _ => self.element(member, cell, out).map(|()| true),
        }
    }

    #[inline(never)]
    fn array(
        &mut self,
        member: &mut Member,
        cell: Cell<'_>,
        out: &mut Buffer,
    ) -> Result<bool, Error> {
        match cell {
            Cell::List(Elements { start, end, .. }) if start == end => Ok(false),
            Cell::List(elements) => {
                let packed_field = member.is_packed.then(|| out.open(member.number, 1));
                for (index, element) in elements.cells().enumerate() {
                    let written = match element {
                        Cell::Null => Err(Error::new("an array cannot hold null")),
                        Cell::Text(text) => {
                            self.text_element(member, Token { text, is_quoted: true }, out)
                        }
                        element => self.element(member, element, out),
                    };
                    written.map_err(|error| error.at_index(index))?;
                }
                if let Some(open) = packed_field {
                    out.close(open);
                }
                Ok(true)
            }
            Cell::Text(json) | Cell::Json(json) => self.json_value(member, json, out),
            other => {
                let mut json = Vec::new();
                as_text::write_json(other, &mut json)?;
                self.json_value(member, &json, out)
            }
        }
    }

    /// Encodes a value that is no array of the column's type, or one element of such an array.
    #[inline(always)]
    fn element(
        &mut self,
        member: &mut Member,
        cell: Cell<'_>,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        if write_as_it_is(member, cell, out).is_some() {
            return Ok(());
        }
        match (cell, member.record.as_deref_mut()) {
            (Cell::Struct(fields, row), Some(record)) => {
                self.record(member.number, record, fields, row, out)
            }
            _ => self.convert(member, cell, out),
        }
    }

    #[inline(never)]
    fn record(
        &mut self,
        number: u32,
        record: &mut Object,
        fields: &Struct,
        row: usize,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        let open = out.open(number, 1);
        self.fields(record, fields, row, out)?;
        out.close(open);
        Ok(())
    }
}
