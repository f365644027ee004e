//! Prints rows as the NDJSON that a load takes back.

use std::io::Write;

use super::cells::{Fault, Visitor, instant, load};
use super::selection::{Cell, Selection};
use crate::ingest::JsonColumns;
use crate::layout::ValueType;
use crate::row::json;
use crate::schema::RangeElement;
use crate::value::MAX_TEXT;
use crate::{BigNumeric, Date, DateTime, Interval, Json, Numeric, Range, Time};

pub(super) struct Printer {
    pub out: Vec<u8>,
    pub json_columns: Option<JsonColumns>,
}

impl Visitor for Printer {
    type Open = ();

    fn open_record(&mut self, _: &Selection) {
        self.out.push(b'{');
    }

    fn close_record(&mut self, (): ()) {
        self.out.push(b'}');
    }

    fn open_list(&mut self) {
        self.out.push(b'[');
    }

    fn close_list(&mut self, (): ()) {
        self.out.push(b']');
    }

    fn key(&mut self, cell: &Cell) {
        json::separate(&mut self.out);
        self.out.extend_from_slice(cell.json_key.as_bytes());
    }

    fn element(&mut self) {
        json::separate(&mut self.out);
    }

    /// NULL is written out, since an absent key would take the column's default on its way back.
    fn null(&mut self) {
        self.out.extend_from_slice(b"null");
    }

    fn scalar(&mut self, cell: &Cell, text: &str) -> Result<(), Fault> {
        scalar(cell.value_type, text, self.json_columns, &mut self.out)
    }
}

fn scalar(
    value_type: ValueType,
    text: &str,
    json_columns: Option<JsonColumns>,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    macro_rules! quoted {
        ($value:expr) => {{
            let mut space = [0; MAX_TEXT];
            let length = $value?.write_text(&mut space);
            out.push(b'"');
            out.extend_from_slice(&space[..length]);
            out.push(b'"');
        }};
    }
    match value_type {
        ValueType::Int64 => json::write(&load::<i64>(text)?, out)?,
        ValueType::Float64 => json::write(&load::<f64>(text)?, out)?,
        ValueType::Bool => json::write(&load::<bool>(text)?, out)?,
        ValueType::Numeric { .. } => quoted!(load::<Numeric>(text)),
        ValueType::BigNumeric { .. } => quoted!(load::<BigNumeric>(text)),
        ValueType::Date => quoted!(load::<Date>(text)),
        ValueType::Time => quoted!(load::<Time>(text)),
        ValueType::DateTime => quoted!(load::<DateTime>(text)),
        ValueType::Timestamp | ValueType::PicoTimestamp => quoted!(instant(text)),
        ValueType::Interval => quoted!(load::<Interval>(text)),
        ValueType::Range(RangeElement::Date) => range(Range::parse_with(text, load::<Date>)?, out)?,
        ValueType::Range(RangeElement::DateTime) => {
            range(Range::parse_with(text, load::<DateTime>)?, out)?
        }
        ValueType::Range(RangeElement::Timestamp) => range(Range::parse_with(text, instant)?, out)?,
        ValueType::Json if json_columns.is_none() && text.trim() == "null" => {
            return Err(Fault::json_null());
        }
        ValueType::Json if json_columns != Some(JsonColumns::Text) => {
            json::write(&Json::new(text)?, out)?
        }
        _ => serde_json::to_writer(out, text)?,
    }
    Ok(())
}

fn range<T: Copy + Ord + serde::Serialize>(
    range: Range<T>,
    out: &mut Vec<u8>,
) -> std::io::Result<()> {
    write!(
        out,
        "{{\"start\":{},\"end\":{}}}",
        serde_json::to_value(range.start())?,
        serde_json::to_value(range.end())?
    )
}
