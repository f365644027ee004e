//! Decodes rows through their descriptor alone, and stores them as the REST API returns them.

use base64::Engine;
use prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, MessageDescriptor, ReflectMessage,
};
use serde_json::{Value, json};

use super::{defaults, values};

/// The fake refuses a row in which a `STRING` equals this text, as BigQuery refuses a bad row.
pub const REFUSED_TEXT: &str = "refuse me";
pub const EXTRA_FIELDS: &str = "Input schema has more fields than BigQuery schema";
const COLUMN_NAME_TAG: &[u8] = b"\xaa\x9b\xbc\xc7\x0d";

/// Builds a descriptor alone, in a proto2 file with no package.
pub fn load(descriptor: &[u8], columns: &Value) -> Result<MessageDescriptor, String> {
    let (mut file, mut pool) = (b"\x0a\x0fBqMessage.proto".to_vec(), DescriptorPool::new());
    prost::encoding::bytes::encode(4, &descriptor.to_vec(), &mut file);
    pool.decode_file_descriptor_proto(&file[..])
        .map_err(|error| format!("Invalid proto schema: {error}"))?;
    let root = pool.all_messages().find(|message| message.parent_message().is_none()).unwrap();
    let is_known = |name: &String| {
        name.starts_with("_change_")
            || columns.as_array().unwrap().iter().any(|column| folded(column) == *name)
    };
    let extra = root.fields().map(|field| column_of(&field)).find(|name| !is_known(name));
    extra.map_or(Ok(root), |name| Err(format!("{EXTRA_FIELDS}, extra fields: '{name}'")))
}

fn folded(column: &Value) -> String {
    column["name"].as_str().unwrap().to_ascii_lowercase()
}

fn column_of(field: &FieldDescriptor) -> String {
    let options = prost::Message::encode_to_vec(&field.options());
    let named =
        options.windows(5).position(|tag| tag == COLUMN_NAME_TAG).map(|at| &options[at + 6..]);
    named.map_or(field.name(), |name| str::from_utf8(name).unwrap()).to_ascii_lowercase()
}

/// `takes_default` says whether a missing top-level value is the column's default, rather than NULL.
pub fn record(
    message: &DynamicMessage,
    columns: &Value,
    takes_default: &dyn Fn(&str) -> bool,
) -> Result<Value, String> {
    assert_eq!(message.unknown_fields().count(), 0, "bytes that the descriptor does not describe");
    let present: Vec<_> =
        message.fields().map(|(field, value)| (column_of(&field), value)).collect();
    let cell = |column: &Value| {
        let default = column["defaultValueExpression"]
            .as_str()
            .filter(|_| takes_default(column["name"].as_str().unwrap()));
        let value = match (
            present.iter().find(|(name, _)| *name == folded(column)),
            column["mode"].as_str(),
        ) {
            (Some((_, value)), Some("REPEATED")) => {
                let elements = value
                    .as_list()
                    .ok_or("not repeated")?
                    .iter()
                    .map(|element| Ok(json!({"v": cell(element, column)?})));
                elements.collect::<Result<_, String>>()?
            }
            (Some((_, value)), _) => cell(value, column)?,
            (None, _) if default.is_some() => defaults::cell(default.unwrap_or_default(), column)?,
            (None, Some("REQUIRED")) => {
                return Err(format!("Missing required field: {}", column["name"]));
            }
            (None, Some("REPEATED")) => json!([]),
            (None, _) => Value::Null,
        };
        Ok(json!({"v": value}))
    };
    Ok(json!({"f": columns.as_array().unwrap().iter().map(cell).collect::<Result<Value, _>>()?}))
}

fn cell(value: &prost_reflect::Value, column: &Value) -> Result<Value, String> {
    use prost_reflect::Value::{Bool, Bytes, F64, I32, I64, Message, String as Text};
    let kind = column["type"].as_str().unwrap();
    if let Some(text) = values::cell(kind, column, value) {
        return text.map(Value::from);
    }
    Ok(match (kind, value) {
        (_, Text(text)) if text == REFUSED_TEXT => return Err("the value is not acceptable".into()),
        ("RECORD", Message(message)) => record(message, &column["fields"], &|_| false)?,
        ("RANGE", Message(message)) => {
            let [start, end] =
                ["start", "end"].map(|name| match message.descriptor().get_field_by_name(name) {
                    Some(field) if message.has_field(&field) => {
                        cell(&message.get_field(&field), &column["rangeElementType"])
                    }
                    _ => Ok(json!("UNBOUNDED")),
                });
            json!(format!("[{}, {})", start?.as_str().unwrap(), end?.as_str().unwrap()))
        }
        ("INTEGER" | "INT64" | "TIMESTAMP", I64(number)) => json!(number.to_string()),
        ("FLOAT", F64(number)) => json!(format!("{number:E}").replace("inf", "Infinity")),
        ("BOOLEAN", Bool(flag)) => json!(flag.to_string()),
        ("BYTES", Bytes(bytes)) => json!(base64::prelude::BASE64_STANDARD.encode(bytes)),
        ("DATE", I32(days)) => {
            json!((jiff::civil::date(1970, 1, 1) + jiff::Span::new().days(*days)).to_string())
        }
        ("INTEGER" | "INT64" | "FLOAT" | "BOOLEAN" | "BYTES" | "RECORD" | "RANGE", _) => {
            return Err(format!("{kind} mismatched"));
        }
        (_, Text(text)) => json!(text),
        _ => return Err(format!("{kind} mismatched")),
    })
}

/// Moves a stored record's cells from the `old` columns to the `new`.
pub fn reshape(record: &mut Value, old: &Value, new: &Value) {
    let (Some(old), Some(new)) = (old.as_array(), new.as_array()) else { return };
    let Some(cells) = record.get_mut("f").and_then(Value::as_array_mut) else { return };
    let is_gone = |column: &Value| new.iter().all(|other| folded(other) != folded(column));
    let moved_cell = |(index, column): (usize, &Value)| {
        // A column that stands where one has gone is that one, renamed.
        let renamed = || (old.len() == new.len() && is_gone(&old[index])).then_some(index);
        let Some(from) =
            old.iter().position(|other| folded(other) == folded(column)).or_else(renamed)
        else {
            return json!({"v": if column["mode"] == "REPEATED" { json!([]) } else { Value::Null }});
        };
        let mut cell = cells[from].take();
        let inner = |record: &mut Value| reshape(record, &old[from]["fields"], &column["fields"]);
        match &mut cell["v"] {
            Value::Array(elements) => {
                elements.iter_mut().map(|element| &mut element["v"]).for_each(inner)
            }
            single => inner(single),
        }
        cell
    };
    *cells = new.iter().enumerate().map(moved_cell).collect();
}
