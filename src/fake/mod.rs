//! Valid rows for any table, the same for the same seed.

mod text;

use std::io::Write;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::layout::{Count, Field, Layout, Message, names};
use crate::row::json::separate;
use crate::schema::{Precision, RangeElement, Type};
use crate::{ChangeSequence, Date, Interval, PicoTimestamp, Timestamp};
use text::{Places, Topic};

/// 2024 to 2026: BigQuery refuses rows for a partition that is far from today.
const RECENT_SECONDS: std::ops::Range<i64> = 1_704_067_200..1_798_761_600;
/// 1960 to 2009.
const BIRTH_DAYS: std::ops::Range<i32> = -3653..14_610;

/// Makes NDJSON rows, in the forms that `bqschema read` prints.
#[derive(Debug)]
pub struct Faker<'t> {
    columns: Vec<Column<'t>>,
    rng: Xoshiro256PlusPlus,
    rows: u64,
    places: Places,
}

#[derive(Debug)]
struct Column<'t> {
    /// With its quotes and its colon.
    key: String,
    kind: &'t Type,
    topic: Topic,
    count: Count,
    /// A column with a default always gets a value, so that what is read back is what was written.
    is_always_set: bool,
    most_elements: usize,
    children: Vec<Column<'t>>,
}

impl<'t> Faker<'t> {
    /// Rows that suit the layout, with change types if it has them.
    pub fn new(layout: &Layout<'t>, seed: u64) -> Self {
        let mut columns = columns(&layout.root, 0);
        let key = layout.table.properties().primary_key();
        for (index, (column, field)) in columns.iter_mut().zip(&layout.root.fields).enumerate() {
            let is_key = key.iter().any(|name| name.eq_ignore_ascii_case(&field.column.name));
            if is_key || index == 0 && column.topic == Topic::Id && column.count != Count::Many {
                (column.topic, column.is_always_set) = (Topic::Serial, true);
            }
        }
        Self {
            columns,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            rows: 0,
            places: Places::default(),
        }
    }

    /// Appends a row and its line feed.
    pub fn write_row(&mut self, out: &mut Vec<u8>) {
        self.rows += 1;
        Dice { rng: &mut self.rng, row: self.rows, places: &mut self.places, out }
            .object(&self.columns);
        out.push(b'\n');
    }
}

fn columns<'t>(message: &Message<'t>, depth: usize) -> Vec<Column<'t>> {
    let column = |field: &Field<'t>| Column {
        key: field.column.json_key(),
        kind: &field.column.kind,
        topic: match field {
            _ if field.is_change_type() => Topic::ChangeType,
            _ if field.is_change_sequence() => Topic::ChangeSequence,
            _ => Topic::of(&names::snake(&field.column.name)),
        },
        count: field.count(),
        is_always_set: field.count() == Count::One
            || field.column.default.is_some()
            || field.is_change_sequence(),
        // Arrays inside arrays would otherwise multiply without end.
        most_elements: if depth < 2 { 3 } else { 1 },
        children: field.record().map(|record| columns(record, depth + 1)).unwrap_or_default(),
    };
    message.fields.iter().map(column).collect()
}

struct Dice<'a> {
    rng: &'a mut Xoshiro256PlusPlus,
    row: u64,
    places: &'a mut Places,
    out: &'a mut Vec<u8>,
}

impl Dice<'_> {
    fn object(&mut self, columns: &[Column<'_>]) {
        self.out.push(b'{');
        for column in columns {
            separate(self.out);
            self.out.extend_from_slice(column.key.as_bytes());
            if !column.is_always_set && self.rng.random_ratio(1, 10) {
                self.bare(if column.count == Count::Many { "[]" } else { "null" });
                continue;
            } else if column.count != Count::Many {
                self.value(column);
                continue;
            }
            self.out.push(b'[');
            for _ in 0..self.rng.random_range(1..=column.most_elements) {
                separate(self.out);
                self.value(column);
            }
            self.out.push(b']');
        }
        self.out.push(b'}');
    }

    fn bare(&mut self, value: impl std::fmt::Display) {
        write!(self.out, "{value}").expect("a Vec takes any bytes");
    }

    fn quoted(&mut self, value: impl std::fmt::Display) {
        self.bare(format_args!("\"{value}\""));
    }

    fn json(&mut self, value: impl serde::Serialize) {
        serde_json::to_writer(&mut *self.out, &value).expect("a Vec takes any bytes");
    }

    fn value(&mut self, column: &Column<'_>) {
        const IN_RANGE: &str = "the dice stay in range";
        let seconds = self.rng.random_range(RECENT_SECONDS);
        let instant =
            Timestamp::from_unix_micros(seconds * 1_000_000 + self.rng.random_range(0..1_000_000))
                .expect(IN_RANGE);
        let (number, row) = (self.rng.random_range(0..1_000_000_i32), self.row);
        match (column.kind, column.topic) {
            (_, Topic::ChangeType) => {
                self.quoted(if number % 10 == 0 { "DELETE" } else { "UPSERT" })
            }
            (_, Topic::ChangeSequence) => self.quoted(ChangeSequence::from(row)),
            (Type::Record(_), _) => self.object(&column.children),
            (Type::String(_) | Type::Foreign(_), topic) => {
                let text = topic.text(row, self.places, self.rng);
                let end = column
                    .kind
                    .max_length()
                    .and_then(|most| text.char_indices().nth(most as usize));
                self.json(end.map_or(&text[..], |(end, _)| &text[..end]));
            }
            (Type::Bytes(most), _) => {
                let bytes: [u8; 12] = self.rng.random();
                self.quoted(Base64Display::new(
                    &bytes[..most.unwrap_or(12).min(12) as usize],
                    &STANDARD,
                ));
            }
            (Type::Int64, Topic::Serial) => self.json(row),
            (Type::Int64, Topic::Id) => self.json(number + 1),
            (Type::Int64, Topic::Age) => self.json(number % 70 + 16),
            (Type::Int64, Topic::Year) => self.json(number % 37 + 1990),
            (Type::Int64, _) => self.json(number % 1000),
            (Type::Float64, _) => self.json(f64::from(number % 9000) / 100.0),
            (Type::Bool, _) => self.json(number % 2 == 0),
            (Type::Numeric(precision), _) => {
                self.decimal(precision.unwrap_or(Precision { digits: 7, scale: 2 }))
            }
            (Type::BigNumeric(precision), _) => {
                self.decimal(precision.unwrap_or(Precision { digits: 43, scale: 38 }))
            }
            (Type::Date, Topic::Birth) => {
                let days = self.rng.random_range(BIRTH_DAYS);
                self.quoted(Date::from_unix_days(days).expect(IN_RANGE));
            }
            (Type::Date, _) => self.quoted(instant.to_utc().date()),
            (Type::Time, _) => self.quoted(instant.to_utc().time()),
            (Type::DateTime, _) => self.quoted(instant.to_utc()),
            (Type::Timestamp, _) => self.quoted(instant),
            (Type::PicoTimestamp, _) => {
                let picos = PicoTimestamp::from(instant).unix_picos() + i128::from(number);
                self.quoted(PicoTimestamp::from_unix_picos(picos).expect(IN_RANGE));
            }
            (Type::Json, _) => {
                let tag = Topic::Words.text(row, self.places, self.rng);
                self.json(serde_json::json!({"score": number % 100, "tags": [tag]}));
            }
            (Type::Geography, _) => {
                let latitude = f64::from(self.rng.random_range(-6000..7000)) / 100.0;
                self.quoted(format_args!(
                    "POINT({} {latitude})",
                    f64::from(number % 35_999 - 17_999) / 100.0
                ));
            }
            (Type::Interval, _) => {
                self.quoted(
                    Interval::new(number % 14, number % 31, seconds % 86_400 * 1_000_000)
                        .expect(IN_RANGE),
                );
            }
            (Type::Range(element), _) => {
                let end = Timestamp::from_unix_seconds(seconds + 86_400 + i64::from(number))
                    .expect(IN_RANGE);
                let bound = |instant: Timestamp| match element {
                    RangeElement::Date => instant.to_utc().date().to_string(),
                    RangeElement::DateTime => instant.to_utc().to_string(),
                    RangeElement::Timestamp => instant.to_string(),
                };
                self.bare(format_args!("{{\"start\":\"{}\",\"end\":", bound(instant)));
                self.json((number % 5 > 0).then(|| bound(end)));
                self.out.push(b'}');
            }
        }
    }

    fn decimal(&mut self, Precision { digits, scale }: Precision) {
        let whole = self.rng.random_range(0..10_u32.pow((digits - scale).min(4).into()));
        let fraction: String = (0..scale).map(|_| self.rng.random_range('0'..='9')).collect();
        self.quoted(format!("{whole}.{fraction}").trim_end_matches('0').trim_end_matches('.'));
    }
}
