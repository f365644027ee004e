//! Random rows as JSON, each with the message that it must become.
//!
//! The expected values are worked out with chrono and bigdecimal, and none of bqschema's code.

use base64::Engine;
use bigdecimal::num_bigint::BigInt;
use bigdecimal::BigDecimal;
use bqschema::Wire;
use chrono::{Datelike, NaiveDateTime, TimeDelta, Timelike};
use fastrand::Rng;
use prost_reflect::{DynamicMessage, FieldDescriptor, MessageDescriptor, Value};
use serde_json::json;

pub struct Oracle {
    pub rng: Rng,
    pub wire: Wire,
}

impl Oracle {
    /// Each field of the message is named after its mode and type.
    pub fn row(&mut self, descriptor: &MessageDescriptor) -> (serde_json::Value, DynamicMessage) {
        let (mut object, mut message) = (json!({}), DynamicMessage::new(descriptor.clone()));
        for field in descriptor.fields() {
            let (mode, kind) = field.name().split_once('_').unwrap();
            let (json, value) = match mode {
                "repeated" => {
                    let (json, values): (Vec<_>, _) =
                        (0..self.rng.usize(..3)).map(|_| self.value(kind, &field)).unzip();
                    (json.into(), Value::List(values))
                }
                "nullable" if self.rng.u8(..4) == 0 => continue,
                _ => self.value(kind, &field),
            };
            object[field.name()] = json;
            message.set_field(&field, value);
        }
        (object, message)
    }

    fn value(&mut self, kind: &str, field: &FieldDescriptor) -> (serde_json::Value, Value) {
        let same = |text: String| (json!(text), Value::String(text));
        let size = self.rng.usize(..300) >> self.rng.u32(..9);
        match kind {
            "string" => same(
                (0..size)
                    .map(|_| self.rng.choice(['a', '"', '\\', '\n', 'é', '🌍', '\0']).unwrap())
                    .collect(),
            ),
            "bytes" => {
                let bytes: Vec<_> = (0..size).map(|_| self.rng.u8(..)).collect();
                (json!(base64::prelude::BASE64_STANDARD.encode(&bytes)), Value::Bytes(bytes.into()))
            }
            "int64" => {
                let number = self.rng.i64(..) >> self.rng.u32(..64);
                (json!(number), Value::I64(number))
            }
            "float64" => {
                let number = Some(f64::from_bits(self.rng.u64(..)))
                    .filter(|n| n.is_finite() && size > 0)
                    .unwrap_or(0.0);
                (json!(number), Value::F64(number))
            }
            "bool" => (json!(size > 9), Value::Bool(size > 9)),
            "numeric" => self.decimal(15, 9),
            "bignumeric" => self.decimal(32, 38),
            "json" => {
                let json = json!({"n": size, "list": [null, "]}"]});
                (json.clone(), Value::String(json.to_string()))
            }
            "geography" => same(format!("POINT({} -1.5)", size % 180)),
            "interval" => {
                same(format!("-{}-{} {size} -{size}:7:0.00{}", size + 1, size % 12, size % 9 + 1))
            }
            "record" => {
                let (json, message) = self.row(field.kind().as_message().unwrap());
                (json, Value::Message(message))
            }
            _ => match kind.strip_prefix("range_") {
                Some(element) => self.range(element, field),
                None => {
                    let moment = self.moment();
                    self.temporal(kind, moment)
                }
            },
        }
    }

    fn decimal(&mut self, most_bytes: usize, scale: i64) -> (serde_json::Value, Value) {
        let bytes: Vec<_> = (0..self.rng.usize(..=most_bytes)).map(|_| self.rng.u8(..)).collect();
        let round = BigInt::from(10).pow(self.rng.u32(..=scale as u32));
        let scaled = BigInt::from_signed_bytes_le(&bytes) / &round * round;
        let decimal = BigDecimal::new(scaled.clone(), scale);
        let plain = decimal.normalized().to_plain_string();
        let spellings =
            [plain.clone(), decimal.to_plain_string(), decimal.to_scientific_notation()];
        let value = match self.wire {
            Wire::Text => Value::String(plain),
            _ => Value::Bytes(scaled.to_signed_bytes_le().into()),
        };
        (json!(self.rng.choice(spellings)), value)
    }

    fn moment(&mut self) -> NaiveDateTime {
        let micros = self.rng.i64(-62_135_500_000_000_000..253_402_100_000_000_000);
        let unit = self.rng.choice([1, 1000, 1_000_000]).unwrap();
        chrono::DateTime::from_timestamp_micros(micros / unit * unit).unwrap().naive_utc()
    }

    fn temporal(&mut self, kind: &str, moment: NaiveDateTime) -> (serde_json::Value, Value) {
        let micros = i64::from(moment.nanosecond() / 1000);
        let clock = moment.format(if micros == 0 { "%T" } else { "%T%.6f" }).to_string();
        let packed =
            i64::from(moment.hour() << 12 | moment.minute() << 6 | moment.second()) << 20 | micros;
        let day = i64::from((moment.year() as u32) << 9 | moment.month() << 5 | moment.day()) << 37;
        let by_wire = |text, bits| {
            if self.wire == Wire::Text {
                Value::String(text)
            } else {
                Value::I64(bits)
            }
        };
        match kind {
            "date" => (json!(moment.date().to_string()), Value::I32(moment.date().to_epoch_days())),
            "time" => (json!(moment.time().to_string()), by_wire(clock, packed)),
            "datetime" => (
                json!(moment.to_string()),
                by_wire(format!("{}T{clock}", moment.date()), day | packed),
            ),
            "timestamp" => {
                let local = moment - TimeDelta::minutes(210);
                (json!(format!("{local}-03:30")), Value::I64(moment.and_utc().timestamp_micros()))
            }
            _ => {
                let text =
                    format!("{}{:06}Z", moment.format("%FT%T%.6f"), self.rng.u32(1..1_000_000));
                (json!(text), Value::String(text))
            }
        }
    }

    fn range(&mut self, element: &str, field: &FieldDescriptor) -> (serde_json::Value, Value) {
        let (mut object, mut message) =
            (json!({}), DynamicMessage::new(field.kind().as_message().unwrap().clone()));
        let start = self.moment();
        for (bound, moment) in [("start", start), ("end", start + TimeDelta::days(1))] {
            if self.rng.bool() {
                let (json, value) = self.temporal(element, moment);
                object[bound] = json;
                message.set_field_by_name(bound, value);
            }
        }
        (object, Value::Message(message))
    }
}
