//! Encodes the records of a piece of CSV.

use std::ops::{ControlFlow, Range};

use super::header::{Header, value_without_name};
use super::records::{self, Record};
use super::{Rows, field};
use crate::ingest::StreamOptions;
use crate::ingest::chunk::{ChunkBuilder, EncodedPiece};
use crate::ingest::encoder::{TableEncoder, ValueEncoder};
use crate::ingest::infer::usual_null;
use crate::ingest::json::problems;
use crate::ingest::members::{Binding, Member, Object};
use crate::ingest::text::{LineCounter, RowSpans};
use crate::layout::ValueType;
use crate::row::{Buffer, Error, Misreading};
use crate::value::spelling::with_decimal_point;

/// Adds each row of the `text` to the chunk's batch or to its rejects.
pub(in crate::ingest) fn encode(
    encoder: &mut TableEncoder,
    text: &[u8],
    Rows { header, stray_quotes }: &Rows,
    mut chunk: ChunkBuilder,
    options: StreamOptions,
) -> EncodedPiece {
    chunk.batch.reserve(text.len() + text.len() / 2);
    let binding = encoder.root.bind(header.names.iter().map(String::as_str));
    let mut record_encoder = RecordEncoder {
        text,
        is_utf_8: simdutf8::basic::from_utf8(text).is_ok(),
        header,
        minds_null: binding.minds_null(&encoder.root).collect(),
        busy_fields: vec![(0, 0, 0); header.names.len()],
        binding,
        unquoted: Buffer::default(),
    };
    let mut lines = LineCounter::new(text, header.syntax.line_end);
    let mut spans = Vec::new();
    let _ = records::for_each(
        text,
        header.syntax,
        stray_quotes,
        header.blank_lines(),
        #[inline(always)]
        |record| {
            spans.push(record.span.clone());
            let pushed = chunk.push(
                encoder,
                #[inline(always)]
                |root, values, out| record_encoder.record(&record, root, values, out),
            );
            let Err(error) = pushed else { return ControlFlow::Continue(()) };
            chunk.reject(lines.line_at(record.span.start), error, Some(text[record.span].to_vec()));
            if options.goes_past_rejects {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        },
    );
    let (index, line_count) =
        RowSpans::new(text, header.syntax.line_end, &spans, options.keeps_text);
    chunk.finish(line_count, index)
}

struct RecordEncoder<'a> {
    text: &'a [u8],
    /// Whether all of the text is valid, so that no row needs a check of its own.
    is_utf_8: bool,
    header: &'a Header,
    binding: Binding,
    /// For each field, whether its column has to hear of a NULL.
    minds_null: Vec<bool>,
    /// Space for the position, the start and the end of those fields of a record that take any work.
    busy_fields: Vec<(usize, usize, usize)>,
    /// Space for a field without its doubled quotes.
    unquoted: Buffer,
}

impl RecordEncoder<'_> {
    #[inline(always)]
    fn record(
        &mut self,
        record: &Record<'_>,
        root: &mut Object,
        values: &mut ValueEncoder,
        out: &mut Buffer,
    ) -> Result<(), Error> {
        self.header.check_row(record, self.text, self.is_utf_8)?;
        self.binding.check()?;
        // Which fields are empty cannot be predicted, so they are sorted out without a branch.
        let mut busy_count = 0;
        for (position, (span, minds_null)) in record.fields().zip(&self.minds_null).enumerate() {
            self.busy_fields[busy_count] = (position, span.start, span.end);
            busy_count += usize::from(!span.is_empty() | minds_null);
        }
        for busy in 0..busy_count {
            let (position, start, end) = self.busy_fields[busy];
            let Some(index) = self.binding.members[position] else {
                self.skip(position, start..end, values.options.ignore_unknown)?;
                continue;
            };
            let member = &mut root.members[index];
            match self.field(start..end, member, values, out) {
                Ok(has_value) => member.was_empty = !has_value,
                Err(error) => return Err(self.explain(error, start..end, member)),
            }
        }
        Ok(())
    }

    /// Gives false for NULL and for an empty array.
    #[inline(always)]
    fn field(
        &mut self,
        span: Range<usize>,
        member: &mut Member,
        values: &mut ValueEncoder,
        out: &mut Buffer,
    ) -> Result<bool, Error> {
        let options = &self.header.options;
        match field::content(self.text, span, options, &mut self.unquoted)? {
            None => member.check_null().map(|()| false),
            Some([]) if !can_be_empty(member) => member.check_null().map(|()| false),
            Some(number) if options.decimal_comma && is_number(member) => {
                number_with_comma(number, member, values, out)
            }
            Some(text) => values.text_value(member, text, out),
        }
    }

    /// Excel pads rows with empty fields, so a column without a name matters only if it has a value.
    fn skip(
        &self,
        position: usize,
        span: Range<usize>,
        ignores_unknown: bool,
    ) -> Result<(), Error> {
        match &self.text[span] {
            b"" | b"\"\"" => Ok(()),
            _ if ignores_unknown => Ok(()),
            _ => Err(value_without_name(position)),
        }
    }

    /// Adds the column to a field's error, and the spelling that may have caused it.
    #[cold]
    fn explain(&self, error: Error, span: Range<usize>, member: &Member) -> Error {
        let field = &self.text[span];
        let is_part_of_number = |byte: &u8| b"0123456789,.+-eE\" ".contains(byte);
        let may_have_decimal_comma = is_number(member)
            && !self.header.options.decimal_comma
            && field.iter().all(is_part_of_number)
            && field.iter().rfind(|byte| b",.".contains(byte)) == Some(&b',');
        let misreading = usual_null(field)
            .map(Misreading::NullMarker)
            .or(may_have_decimal_comma.then_some(Misreading::DecimalComma));
        error.with_misreading(misreading).within(&member.name)
    }
}

/// Whether `""` is a value of the column, and not NULL.
fn can_be_empty(member: &Member) -> bool {
    !member.is_repeated
        && matches!(member.value_type, ValueType::String { .. } | ValueType::Bytes { .. })
}

fn is_number(member: &Member) -> bool {
    use ValueType::{BigNumeric, Float64, Int64, Numeric};
    !member.is_repeated
        && matches!(member.value_type, Int64 | Float64 | Numeric { .. } | BigNumeric { .. })
}

#[inline(never)]
fn number_with_comma(
    number: &[u8],
    member: &mut Member,
    values: &mut ValueEncoder,
    out: &mut Buffer,
) -> Result<bool, Error> {
    let mut with_point = std::mem::take(&mut values.decoded);
    with_point.clear();
    with_decimal_point(number, &mut with_point).map_err(|cause| problems::value(cause, number))?;
    let has_value = values.text_value(member, &with_point, out);
    values.decoded = with_point;
    has_value
}
