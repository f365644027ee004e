//! Creates, patches and alters tables, and refuses what Google documents that BigQuery refuses.

use serde_json::{Value, json};

use super::State;

pub(super) type Refusal = (u16, &'static str);
const INVALID: Refusal = (400, "invalid");
const INVALID_QUERY: Refusal = (400, "invalidQuery");

/// Gives a new table what it inherits from its dataset.
pub(super) fn inherit(table: &mut Value, dataset: &Value) {
    for key in ["defaultCollation", "defaultRoundingMode"] {
        set_if_absent(table, key, &dataset[key]);
    }
    if table.get("timePartitioning").is_some() {
        set_if_absent(
            &mut table["timePartitioning"],
            "expirationMs",
            &dataset["defaultPartitionExpirationMs"],
        );
    } else if dataset.get("defaultTableExpirationMs").is_some() {
        set_if_absent(table, "expirationTime", &json!("4000000000000"));
    }
    let defaults = table.clone();
    complete(&mut table["schema"]["fields"], &Value::Null, &defaults);
}

fn set_if_absent(object: &mut Value, key: &str, value: &Value) {
    if object.get(key).is_none() && !value.is_null() {
        object[key] = value.clone();
    }
}

/// Fills in what the service adds to columns. `old` has them as they were.
fn complete(fields: &mut Value, old: &Value, table: &Value) {
    for field in fields.as_array_mut().into_iter().flatten() {
        let mut old_fields = old.as_array().into_iter().flatten();
        let before = old_fields.find(|old| old["name"] == field["name"]).unwrap_or(&Value::Null);
        set_if_absent(field, "policyTags", &before["policyTags"]);
        match field["type"].as_str() {
            _ if !before.is_null() => {}
            Some("STRING") => set_if_absent(field, "collation", &table["defaultCollation"]),
            Some("NUMERIC" | "BIGNUMERIC") => {
                set_if_absent(field, "roundingMode", &table["defaultRoundingMode"])
            }
            _ => {}
        }
        if let Some(children) = field.get_mut("fields") {
            complete(children, &before["fields"], table);
        }
    }
}

pub(super) fn touch(resource: &mut Value) {
    resource["etag"] = json!(format!("{}+", resource["etag"].as_str().unwrap()));
}

pub(super) fn patch(
    resource: &mut Value,
    mut body: Value,
    etag: Option<&str>,
) -> Result<(), Refusal> {
    if resource["etag"] != json!(etag) {
        return Err((412, "conditionNotMet"));
    }
    if let Some(schema) = body.get_mut("schema") {
        if !is_allowed(&resource["schema"]["fields"], &schema["fields"]) {
            return Err(INVALID);
        }
        complete(&mut schema["fields"], &resource["schema"]["fields"], resource);
    }
    if let Some(Value::Object(labels)) = body.get_mut("labels") {
        for (key, value) in resource["labels"].as_object().into_iter().flatten() {
            labels.entry(key).or_insert_with(|| value.clone());
        }
        labels.retain(|_, value| !value.is_null());
    }
    resource.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
    touch(resource);
    Ok(())
}

/// The old columns come first and in order, and new ones are neither REQUIRED nor have a default.
fn is_allowed(old: &Value, new: &Value) -> bool {
    let (Some(old), Some(new)) = (old.as_array(), new.as_array()) else { return old == new };
    let is_kept = |(before, after): (&Value, &Value)| {
        let is_relaxed = before["mode"] == "REQUIRED" && after["mode"].is_null();
        ["name", "type", "maxLength"].iter().all(|key| before[key] == after[key])
            && (before["mode"] == after["mode"] || is_relaxed)
            && is_allowed(&before["fields"], &after["fields"])
    };
    let is_addable =
        |column: &Value| column["mode"] != "REQUIRED" && column["defaultValueExpression"].is_null();
    new.len() >= old.len()
        && old.iter().zip(new).all(is_kept)
        && new[old.len()..].iter().all(is_addable)
}

impl State {
    /// Runs one `ALTER TABLE`, whole or not at all. It knows the statements that no patch can replace.
    pub(super) fn alter(&mut self, sql: &str) -> Result<Value, Refusal> {
        let sql = sql.replace('`', "");
        let (name, actions) = sql
            .strip_prefix("ALTER TABLE ")
            .and_then(|rest| rest.split_once([' ', '\n']))
            .ok_or(INVALID_QUERY)?;
        let id = name.split_once('.').ok_or(INVALID_QUERY)?.1.to_owned();
        let mut resource = self.tables.get(&id).ok_or((404, "notFound"))?.resource.clone();
        for action in actions.trim_end_matches(';').split(",\n") {
            let words: Vec<_> = action.split_whitespace().collect();
            alter(&mut resource, &words).ok_or(INVALID_QUERY)?;
        }
        let new_id = format!(
            "{}.{}",
            id.split('.').next().unwrap(),
            resource["tableReference"]["tableId"].as_str().unwrap()
        );
        if new_id != id && self.tables.contains_key(&new_id) {
            return Err((409, "duplicate"));
        }
        touch(&mut resource);
        let mut table = self.tables.remove(&id).unwrap();
        table.set_resource(resource);
        self.tables.insert(new_id, table);
        Ok(json!({"jobComplete": true}))
    }
}

fn alter(table: &mut Value, action: &[&str]) -> Option<()> {
    let key =
        table["tableConstraints"]["primaryKey"]["columns"].as_array().cloned().unwrap_or_default();
    let clustering = table["clustering"]["fields"].as_array().cloned().unwrap_or_default();
    let partitioning = table["timePartitioning"]["field"].clone();
    let is_quiet = table.get("streamingBuffer").is_none();
    let fields = table["schema"]["fields"].as_array_mut()?;
    let position =
        |fields: &[Value], name: &str| fields.iter().position(|field| field["name"] == name);
    let free_position = |fields: &[Value], name: &str| {
        let is_fixed =
            key.iter().chain(&clustering).chain([&partitioning]).any(|column| column == name);
        position(fields, name).filter(|_| is_quiet && !is_fixed)
    };
    match *action {
        ["RENAME", "TO", id] if key.is_empty() && is_quiet => {
            table["tableReference"]["tableId"] = json!(id)
        }
        ["RENAME", "COLUMN", old, "TO", new] if position(fields, new).is_none() => {
            let column = free_position(fields, old)?;
            fields[column]["name"] = json!(new);
        }
        ["DROP", "COLUMN", name] if fields.len() > 1 => {
            drop(fields.remove(free_position(fields, name)?))
        }
        ["ALTER", "COLUMN", name, "SET", "DATA", "TYPE", new_type, ..] => {
            let column = free_position(fields, name)?;
            widen(&mut fields[column], new_type)?;
        }
        ["DROP", "PRIMARY", "KEY"] if !key.is_empty() => {
            drop(table["tableConstraints"].as_object_mut()?.remove("primaryKey"))
        }
        ["ADD", "PRIMARY", "KEY", ref names @ .., "NOT", "ENFORCED"] if key.is_empty() => {
            let names: Vec<_> =
                names.iter().map(|name| name.trim_matches(['(', ')', ','])).collect();
            names.iter().try_for_each(|name| position(fields, name).map(drop))?;
            table["tableConstraints"]["primaryKey"] = json!({"columns": names});
        }
        _ => return None,
    }
    Some(())
}

fn widen(field: &mut Value, new_type: &str) -> Option<()> {
    let old_length = field["maxLength"].as_str().map_or(u64::MAX, |length| length.parse().unwrap());
    let (name, length) = new_type.trim_end_matches(')').split_once('(').unwrap_or((new_type, ""));
    let stored_name = match (field["type"].as_str()?, name) {
        ("INTEGER", "NUMERIC" | "BIGNUMERIC") | ("NUMERIC", "BIGNUMERIC") => name,
        ("INTEGER" | "NUMERIC", "FLOAT64") => "FLOAT",
        ("STRING", "STRING") if length.parse().unwrap_or(u64::MAX) > old_length => name,
        _ => return None,
    };
    let settings = field.as_object_mut()?;
    settings.insert("type".into(), json!(stored_name));
    settings.remove("maxLength");
    settings.extend((!length.is_empty()).then(|| ("maxLength".into(), json!(length))));
    if stored_name == "FLOAT" {
        settings.remove("roundingMode");
    }
    Some(())
}
