//! Reads lists of columns, and everything about a column but its type.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::column_type::TypeKeys;
use super::node::{Content, Entry, Kind, Node, is_key};
use super::reader::Reader;
use crate::diagnostic::Diagnostic;
use crate::schema::column::DATA_POLICY_LIST;
use crate::schema::places::ColumnPart;
use crate::schema::{Column, Mode, Rounding, Type};

const EXAMPLE: &str = r#"a column looks like {"name": "id", "type": "INT64"}"#;
const KEYS: [&str; 17] = [
    "name",
    "type",
    "mode",
    "description",
    "fields",
    "maxLength",
    "precision",
    "scale",
    "timestampPrecision",
    "rangeElementType",
    "foreignTypeDefinition",
    "defaultValueExpression",
    "roundingMode",
    "collation",
    "policyTags",
    "generatedColumn",
    DATA_POLICY_LIST,
];
const MODES: [(&str, Mode); 3] =
    [("NULLABLE", Mode::Nullable), ("REQUIRED", Mode::Required), ("REPEATED", Mode::Repeated)];

impl<'a> Reader<'a> {
    pub fn columns(&mut self, list: &Node<'a>) -> Vec<Column> {
        let Content::List(nodes) = &list.content else {
            let error = Diagnostic::error(format!("`fields` is {}, not an array", list.kind()));
            self.findings
                .report(list.span(), error.with_help("put the columns between `[` and `]`"));
            return Vec::new();
        };
        let mut columns = Vec::with_capacity(nodes.len());
        columns.extend(nodes.iter().filter_map(|node| self.column(node)));
        columns
    }

    /// Gives a column whenever there is a name, whatever else is wrong, so that more can be checked.
    fn column(&mut self, node: &Node<'a>) -> Option<Column> {
        let Content::Object(entries) = &node.content else {
            let error = Diagnostic::error(format!("expected a column, found {}", node.kind()));
            self.findings.report(node.span(), error.with_help(EXAMPLE));
            return None;
        };
        let name_entry =
            entries.iter().find(|entry| is_key(&entry.key, "name") && !entry.value.is_null());
        let name = name_entry.and_then(|entry| self.string(entry));

        self.findings.enter_column(name.clone());
        if name_entry.is_none() {
            let error = Diagnostic::error("the column has no `name`").with_help(EXAMPLE);
            self.findings.report(node.span(), error);
        }
        // JSON stands in for a type that cannot be read, since no rule depends on it.
        let mut column = Column::new(name.as_deref().unwrap_or_default(), Type::Json);
        column.places.start = Some(name_entry.map_or(node.span(), |entry| entry.value.span()));
        self.read_keys(&mut column, entries);
        self.findings.leave_column();
        name.map(|_| column)
    }

    fn read_keys(&mut self, column: &mut Column, entries: &[Entry<'a>]) {
        let (keys, other_keys) = self.keys(entries, &KEYS);
        let [_, name, mode, description, fields, max_length, precision, scale, rest @ ..] = keys;
        let [timestamp_precision, range_element, foreign, default, rounding, rest @ ..] = rest;
        let [collation, policy_tags, generated, data_policies] = rest;

        column.other_keys = other_keys;
        let mode = mode.and_then(|entry| self.choice(entry, "mode", &MODES, "MODE_UNSPECIFIED"));
        column.mode = mode.unwrap_or(Mode::Nullable);
        column.description = self.description(description);
        column.default = default.and_then(|entry| self.default(entry));
        column.rounding = rounding.and_then(|entry| {
            let choices = Rounding::ALL.map(|rounding| (rounding.name(), rounding));
            self.choice(entry, "rounding mode", &choices, "ROUNDING_MODE_UNSPECIFIED")
        });
        column.collation = collation.map(|entry| entry.value.as_word().trim().to_lowercase());
        column.policy_tags = policy_tags.and_then(|entry| self.policy_tags(entry));
        column.generated = generated.and_then(|entry| self.typed(entry));
        if let Some(list) = data_policies.and_then(|entry| self.data_policies(entry)) {
            column.other_keys.insert(DATA_POLICY_LIST.to_owned(), list);
        }

        // A short description breaks no rule, and most columns then need no list of places at all.
        let long_description = description.filter(|entry| entry.value.span.len() > 1000);
        for (part, entry) in [
            (ColumnPart::Description, long_description),
            (ColumnPart::Default, default),
            (ColumnPart::Rounding, rounding),
            (ColumnPart::Collation, collation),
            (ColumnPart::PolicyTags, policy_tags),
            (ColumnPart::Generated, generated),
            (ColumnPart::DataPolicies, data_policies),
        ] {
            if let Some(entry) = entry {
                column.places.add(part, entry.value.span());
            }
        }

        let type_keys = TypeKeys {
            name,
            fields,
            max_length,
            precision,
            scale,
            timestamp_precision,
            range_element,
            foreign,
        };
        let children = fields.map(|entry| self.columns(&entry.value)).unwrap_or_default();
        match self.column_type(&type_keys, &mut column.places) {
            Some(Type::Record(_)) | None if !children.is_empty() => {
                column.kind = Type::Record(children);
            }
            // Its fields are there but could not be read, which has been reported.
            Some(Type::Record(_)) if type_keys.has_fields() => {}
            Some(kind) => column.kind = kind,
            // Whether these suit the type cannot be said.
            None => (column.rounding, column.collation) = (None, None),
        }
    }

    fn default(&mut self, entry: &Entry<'a>) -> Option<String> {
        // A JSON number or boolean is the same literal in SQL.
        let is_literal = matches!(entry.value.kind(), Kind::Number | Kind::Boolean);
        let sql = if is_literal { entry.value.as_word() } else { self.string(entry)? };
        Some(sql.trim().to_owned()).filter(|sql| !sql.is_empty())
    }

    fn policy_tags(&mut self, entry: &Entry<'a>) -> Option<Vec<String>> {
        #[derive(Deserialize)]
        struct Tags {
            names: Option<Vec<String>>,
        }
        Some(self.typed::<Tags>(entry)?.names.unwrap_or_default())
    }

    /// Checks the list's shape, and gives it as it stands.
    fn data_policies(&mut self, entry: &Entry<'a>) -> Option<serde_json::Value> {
        #[derive(Deserialize)]
        struct List {
            #[serde(default, rename = "dataPolicies")]
            _policies: Vec<IgnoredAny>,
        }
        self.typed::<List>(entry)?;
        self.typed(entry)
    }
}
