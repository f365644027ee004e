//! Valid rows for any table, the same for the same seed.

mod text;

use std::io::Write;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::layout::{Cardinality, Field, Layout, ValueType, names};
use crate::row::json::{self, separate};
use crate::schema::{Precision, RangeElement};
use crate::{ChangeSequence, Date, Interval, PicoTimestamp, Timestamp};
use text::{Places, Topic};

/// 2024 to 2026.
const RECENT_SECONDS: std::ops::Range<i64> = 1_704_067_200..1_798_761_600;
/// How far back a partitioning column may lie. BigQuery refuses rows from over ten years ago.
const MAX_PARTITION_AGE_SECONDS: i64 = 9 * 365 * 86_400;
/// 1960 to 2009.
const BIRTH_DAYS: std::ops::Range<i32> = -3653..14_610;

/// Makes NDJSON rows, in the forms that `bqschema read` prints.
#[derive(Debug)]
pub(crate) struct Faker<'a> {
    recipes: Vec<Recipe<'a>>,
    rng: Xoshiro256PlusPlus,
    rows: u64,
    places: Places,
}

/// How the values of one field are made up.
#[derive(Debug)]
struct Recipe<'a> {
    field: &'a Field<'a>,
    /// With its quotes and its colon.
    json_key: String,
    topic: Topic,
    /// Added to its times, so that those of a partitioning column stay recent enough.
    seconds_later: i64,
    is_always_set: bool,
    max_elements: usize,
    children: Vec<Recipe<'a>>,
}

impl<'a> Faker<'a> {
    /// Rows that suit the layout, with change types if it has them.
    pub fn new(layout: &'a Layout<'a>, seed: u64) -> Self {
        let mut recipes = recipes(layout.fields(), 0);
        let primary_key = layout.table().properties().primary_key();
        let by_time = layout.table().properties().time_partitioning.as_ref();
        let partition_column = by_time.and_then(|by| by.field.as_deref());
        for (index, recipe) in recipes.iter_mut().enumerate() {
            let Field { column, cardinality, .. } = recipe.field;
            let is_key = primary_key.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
            let is_leading_id =
                index == 0 && recipe.topic == Topic::Id && *cardinality != Cardinality::Repeated;
            if partition_column.is_some_and(|name| name.eq_ignore_ascii_case(&column.name)) {
                recipe.topic = Topic::Words;
                recipe.seconds_later = partition_shift(jiff::Timestamp::now().as_second());
            }
            if is_key || is_leading_id {
                recipe.topic = Topic::Serial;
                recipe.is_always_set = true;
            }
        }
        Self {
            recipes,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            rows: 0,
            places: Places::default(),
        }
    }

    /// Appends a row and its line feed.
    pub fn write_row(&mut self, out: &mut Vec<u8>) {
        self.rows += 1;
        let mut writer =
            RowWriter { rng: &mut self.rng, row: self.rows, places: &mut self.places, out };
        writer.object(&self.recipes);
        out.push(b'\n');
    }
}

/// It is 0 until 2033, and then grows in steps, so that a seed gives the same rows for years on end.
fn partition_shift(now_seconds: i64) -> i64 {
    let step = MAX_PARTITION_AGE_SECONDS - (RECENT_SECONDS.end - RECENT_SECONDS.start);
    (now_seconds - RECENT_SECONDS.end).max(0) / step * step
}

fn recipes<'a>(fields: &'a [Field<'a>], depth: usize) -> Vec<Recipe<'a>> {
    let recipe = |field: &'a Field<'a>| Recipe {
        field,
        json_key: json::key(&field.column.name),
        topic: Topic::of(&names::snake(&field.column.name)),
        // A column with a default always gets a value, so that what is read back is what was written.
        is_always_set: field.cardinality == Cardinality::Required
            || field.column.default.is_some()
            || field.value_type.is_cdc(),
        // Arrays inside arrays would otherwise multiply without end.
        seconds_later: 0,
        max_elements: if depth < 2 { 3 } else { 1 },
        children: field
            .record()
            .map(|record| recipes(&record.fields, depth + 1))
            .unwrap_or_default(),
    };
    fields.iter().map(recipe).collect()
}

/// Writes one row.
struct RowWriter<'a> {
    rng: &'a mut Xoshiro256PlusPlus,
    /// Counted from 1.
    row: u64,
    places: &'a mut Places,
    out: &'a mut Vec<u8>,
}

impl RowWriter<'_> {
    fn object(&mut self, recipes: &[Recipe<'_>]) {
        self.out.push(b'{');
        for recipe in recipes {
            separate(self.out);
            self.out.extend_from_slice(recipe.json_key.as_bytes());
            let is_empty = !recipe.is_always_set && self.rng.random_ratio(1, 10);
            match recipe.field.cardinality {
                Cardinality::Repeated if is_empty => self.bare("[]"),
                Cardinality::Repeated => self.array(recipe),
                _ if is_empty => self.bare("null"),
                _ => self.value(recipe),
            }
        }
        self.out.push(b'}');
    }

    fn array(&mut self, recipe: &Recipe<'_>) {
        self.out.push(b'[');
        for _ in 0..self.rng.random_range(1..=recipe.max_elements) {
            separate(self.out);
            self.value(recipe);
        }
        self.out.push(b']');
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

    fn value(&mut self, recipe: &Recipe<'_>) {
        const IN_RANGE: &str = "the random values stay in range";
        let seconds = self.rng.random_range(RECENT_SECONDS) + recipe.seconds_later;
        let instant =
            Timestamp::from_unix_micros(seconds * 1_000_000 + self.rng.random_range(0..1_000_000))
                .expect(IN_RANGE);
        let (number, row) = (self.rng.random_range(0..1_000_000_i32), self.row);
        match (recipe.field.value_type, recipe.topic) {
            (ValueType::ChangeType, _) => {
                self.quoted(if number % 10 == 0 { "DELETE" } else { "UPSERT" })
            }
            (ValueType::ChangeSequence, _) => self.quoted(ChangeSequence::from(row)),
            (ValueType::Record, _) => self.object(&recipe.children),
            (ValueType::String { max_length }, topic) => {
                let text = topic.text(row, self.places, self.rng);
                let end = max_length.and_then(|length| text.char_indices().nth(length as usize));
                self.json(end.map_or(&text[..], |(end, _)| &text[..end]));
            }
            (ValueType::Bytes { max_length }, _) => {
                let bytes: [u8; 12] = self.rng.random();
                self.quoted(Base64Display::new(
                    &bytes[..max_length.unwrap_or(12).min(12) as usize],
                    &STANDARD,
                ));
            }
            (ValueType::Int64, Topic::Serial) => self.json(row),
            (ValueType::Int64, Topic::Id) => self.json(number + 1),
            (ValueType::Int64, Topic::Age) => self.json(number % 70 + 16),
            (ValueType::Int64, Topic::Year) => self.json(number % 37 + 1990),
            (ValueType::Int64, _) => self.json(number % 1000),
            (ValueType::Float64, _) => self.json(f64::from(number % 9000) / 100.0),
            (ValueType::Bool, _) => self.json(number % 2 == 0),
            (ValueType::Numeric { precision }, _) => {
                self.decimal(precision.unwrap_or(Precision { digits: 7, scale: 2 }))
            }
            (ValueType::BigNumeric { precision }, _) => {
                self.decimal(precision.unwrap_or(Precision { digits: 43, scale: 38 }))
            }
            (ValueType::Date, Topic::Birth) => {
                let days = self.rng.random_range(BIRTH_DAYS);
                self.quoted(Date::from_unix_days(days).expect(IN_RANGE));
            }
            (ValueType::Date, _) => self.quoted(instant.to_utc().date()),
            (ValueType::Time, _) => self.quoted(instant.to_utc().time()),
            (ValueType::DateTime, _) => self.quoted(instant.to_utc()),
            (ValueType::Timestamp, _) => self.quoted(instant),
            (ValueType::PicoTimestamp, _) => {
                let picos = PicoTimestamp::from(instant).unix_picos() + i128::from(number);
                self.quoted(PicoTimestamp::from_unix_picos(picos).expect(IN_RANGE));
            }
            (ValueType::Json, _) => {
                let tag = Topic::Words.text(row, self.places, self.rng);
                self.json(serde_json::json!({"score": number % 100, "tags": [tag]}));
            }
            (ValueType::Geography, _) => {
                let latitude = f64::from(self.rng.random_range(-6000..7000)) / 100.0;
                self.quoted(format_args!(
                    "POINT({} {latitude})",
                    f64::from(number % 35_999 - 17_999) / 100.0
                ));
            }
            (ValueType::Interval, _) => {
                self.quoted(
                    Interval::new(number % 14, number % 31, seconds % 86_400 * 1_000_000)
                        .expect(IN_RANGE),
                );
            }
            (ValueType::Range(element), _) => {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partitioning_column_stays_within_what_the_service_takes() {
        const YEAR: i64 = 365 * 86_400;
        for now in (0..100).map(|years| RECENT_SECONDS.end + years * YEAR) {
            let shift = partition_shift(now);
            assert!(
                RECENT_SECONDS.start + shift > now - 10 * YEAR && RECENT_SECONDS.end + shift <= now
            );
        }
    }
}
