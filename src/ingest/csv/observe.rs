//! Shows each field of a piece of CSV to the shapes that `infer` keeps.

use std::ops::ControlFlow;

use super::header::value_without_name;
use super::records::{self, Record};
use super::{Rows, field};
use crate::ingest::infer::{Candidates, Fields, OddSpelling, Position};
use crate::ingest::text::LineCounter;
use crate::row::{Buffer, Error};

/// Counts lines and rows in `position`. At an error, that is the place of the bad row.
pub(in crate::ingest) fn observe(
    text: &[u8],
    Rows { header, stray_quotes }: &Rows,
    root: &mut Fields,
    position: &mut Position<'_>,
) -> Result<(), Error> {
    let names = || header.names.iter().map(String::as_str);
    let mut named_shapes =
        root.find_or_add_all(names().filter(|name| !name.is_empty()), position)?.into_iter();
    let shapes: Vec<_> =
        names().map(|name| if name.is_empty() { None } else { named_shapes.next() }).collect();

    let is_utf_8 = simdutf8::basic::from_utf8(text).is_ok();
    let mut lines = LineCounter::new(text, header.syntax.line_end);
    let mut unquoted = Buffer::default();
    let mut observe_record = |record: &Record<'_>,
                              position: &mut Position<'_>,
                              lines: &mut LineCounter<'_>| {
        header.check_row(record, text, is_utf_8)?;
        for (index, (span, shape)) in record.fields().zip(&shapes).enumerate() {
            let content = field::content(text, span, &header.options, &mut unquoted);
            let content = content.map_err(|error| error.within(&header.names[index]))?;
            // `""` suits every type: as NULL, or as the empty STRING.
            let Some(content @ [_, ..]) = content else { continue };
            let Some(shape) = shape.map(|shape| &mut root.shapes[shape]) else {
                if position.dialect.ignore_unknown {
                    continue;
                }
                return Err(value_without_name(index));
            };
            let decimal_comma = header.options.decimal_comma;
            let holders =
                Candidates::for_field(content, shape.candidates, decimal_comma, position.dialect);
            let holders = holders.as_single_value() | Candidates::for_separators(content);
            if shape.is_narrowed_by(holders) {
                position.line = lines.line_at(record.span.start);
                shape.narrow(holders, position);
                shape.note_spelling(OddSpelling::of(content, decimal_comma, position.dialect));
            }
        }
        Ok(())
    };
    let outcome =
        records::for_each(text, header.syntax, stray_quotes, header.blank_lines(), |record| {
            position.rows += 1;
            match observe_record(&record, position, &mut lines) {
                Ok(()) => ControlFlow::Continue(()),
                Err(error) => ControlFlow::Break((record.span.start, error)),
            }
        });
    let (end, error) = outcome.break_value().unzip();
    position.line = lines.line_at(end.unwrap_or(text.len()));
    error.map_or(Ok(()), Err)
}
