//! Works out a column's default, as the REST API would show it.

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::values::clock_text;

/// It knows plain literals, and the functions for the time, an id and a random number.
pub fn cell(sql: &str, column: &Value) -> Result<Value, String> {
    let instant =
        jiff::Timestamp::from_microsecond(jiff::Timestamp::now().as_microsecond()).unwrap();
    let now = TimeZone::UTC.to_datetime(instant);
    let kind = column["type"].as_str().unwrap_or_default();
    let word = sql.trim_end_matches("()").to_ascii_uppercase();
    let unknown = || format!("the fake cannot work out the default {sql}");
    Ok(json!(match word.as_str() {
        "NULL" => return Ok(Value::Null),
        "[]" => return Ok(json!([])),
        _ if column["mode"] == "REPEATED" || kind == "RECORD" => return Err(unknown()),
        "CURRENT_TIMESTAMP" => instant.as_microsecond().to_string(),
        "CURRENT_DATE" => now.date().to_string(),
        "CURRENT_TIME" => clock_text(now.time()),
        "CURRENT_DATETIME" => format!("{}T{}", now.date(), clock_text(now.time())),
        "GENERATE_UUID" => {
            let [start, end] = [u64::from(fastrand::u32(..)), fastrand::u64(..1 << 48)];
            format!("{start:08x}-0000-4000-8000-{end:012x}")
        }
        "RAND" => fastrand::f64().to_string(),
        "SESSION_USER" => "test@example.com".to_owned(),
        "TRUE" | "FALSE" => word.to_ascii_lowercase(),
        _ if sql.parse::<f64>().is_ok() => sql.to_owned(),
        _ => quoted_text(sql).ok_or_else(unknown)?.to_owned(),
    }))
}

/// The text of `'text'`, or of `DATE 'text'` and its like.
fn quoted_text(sql: &str) -> Option<&str> {
    let literal = sql.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == ' ');
    let quote = literal.chars().next().filter(|first| ['\'', '"'].contains(first))?;
    literal[1..].strip_suffix(quote).filter(|text| !text.contains([quote, '\\']))
}
