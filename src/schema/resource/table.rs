//! Finds the columns in their wrapping, and reads the settings of a table resource.

use super::node::{Content, Entry, Node, is_key};
use super::reader::Reader;
use crate::diagnostic::Diagnostic;
use crate::schema::column::OtherKeys;
use crate::schema::places::{Places, TablePart};
use crate::schema::properties::TableReference;
use crate::schema::table::Draft;
use crate::schema::{Properties, TableOption};

const KEYS: [&str; 8] = [
    "fields",
    "schema",
    "tableReference",
    "description",
    "timePartitioning",
    "rangePartitioning",
    "clustering",
    "tableConstraints",
];

impl<'a> Reader<'a> {
    pub fn table(&mut self, root: &Node<'a>) -> Draft {
        let mut draft = match &root.content {
            Content::Object(entries) => self.resource(root, entries),
            Content::List(_) => Draft { columns: self.columns(root), ..Draft::default() },
            _ => self.no_schema(root),
        };
        draft.places.start = Some(root.opening());
        draft
    }

    fn no_schema(&mut self, node: &Node<'a>) -> Draft {
        let error = Diagnostic::error("this is not a BigQuery schema").with_help(
            "a schema is an array of columns, an object with `fields`, or a table resource; \
             move any other file, or list it under `exclude` in bqschema.toml",
        );
        self.findings.report(node.opening(), error);
        Draft::default()
    }

    fn resource(&mut self, root: &Node<'a>, entries: &[Entry<'a>]) -> Draft {
        let (keys, other_keys) = self.keys(entries, &KEYS);
        let [fields, schema, reference, description, by_time, by_range, clustering, constraints] =
            keys;
        let list = match (fields, schema.map(|entry| &entry.value)) {
            (Some(fields), None) => Some(&fields.value),
            (None, Some(list @ Node { content: Content::List(_), .. })) => Some(list),
            (None, Some(node @ Node { content: Content::Object(inner), .. })) => {
                match self.keys(inner, &["fields"]) {
                    ([Some(fields)], _) => Some(&fields.value),
                    _ if inner.is_empty() => None,
                    _ => return self.no_schema(node),
                }
            }
            (None, None) if reference.is_some() => None,
            _ => return self.no_schema(root),
        };
        let columns = list.map(|list| self.columns(list)).unwrap_or_default();
        let reference = reference.and_then(|entry| self.typed::<TableReference>(entry));
        let mut properties = Properties {
            is_resource: fields.is_none(),
            id: reference.map(|reference| reference.table_id).filter(|id| !id.is_empty()),
            description: self.description(description),
            time_partitioning: by_time.and_then(|entry| self.typed(entry)),
            range_partitioning: by_range.and_then(|entry| self.typed(entry)),
            clustering: clustering.and_then(|entry| self.typed(entry)),
            table_constraints: constraints.and_then(|entry| self.typed(entry)),
            other_keys,
            sql_options: Vec::new(),
        };
        respell_options(&mut properties.other_keys);
        quote_labels(&mut properties.other_keys);
        if let Some(by_time) = &mut properties.time_partitioning {
            respell_options(&mut by_time.other_keys);
        }

        let mut places = Places::default();
        for (part, entry) in [
            (TablePart::Description, description),
            (TablePart::Partitioning, by_time.or(by_range)),
            (TablePart::Clustering, clustering),
            (TablePart::Constraints, constraints),
        ] {
            if let Some(entry) = entry {
                places.add(part, entry.key_span.clone());
            }
        }
        Draft { name: None, columns, properties, places }
    }
}

/// Gives each option that is reviewed the spelling of the REST API.
fn respell_options(keys: &mut OtherKeys) {
    let respell = |(key, value): (String, _)| {
        let known =
            TableOption::ALL.into_iter().map(TableOption::key).find(|known| is_key(&key, known));
        (known.map_or(key, str::to_owned), value)
    };
    *keys = std::mem::take(keys).into_iter().map(respell).collect();
}

/// A label's value is text, though in `year: 2024` it does not look so.
fn quote_labels(keys: &mut OtherKeys) {
    let labels = keys.get_mut(TableOption::Labels.key()).and_then(|labels| labels.as_object_mut());
    for value in labels.into_iter().flat_map(|labels| labels.values_mut()) {
        if value.is_number() || value.is_boolean() {
            *value = value.to_string().into();
        }
    }
}
