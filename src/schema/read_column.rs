//! Reads lists of columns, and everything about a column but its type.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::column::Span;
use super::document::{Content, Entry, Node, is_key};
use super::read::Reader;
use super::read_type::TypeKeys;
use super::{Column, Generated, Mode, Rounding, Type, fold_case, is_classic_name, names};
use crate::diagnostic::{Diagnostic, closest};

const MAX_DESCRIPTION: usize = 1024;
const MAX_DATA_POLICIES: usize = 9;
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
    "dataPolicyList",
];
/// The digits are the Storage API's numbers for them.
const MODES: [(&str, Mode); 9] = [
    ("NULLABLE", Mode::Nullable),
    ("REQUIRED", Mode::Required),
    ("REPEATED", Mode::Repeated),
    ("", Mode::Nullable),
    ("MODE_UNSPECIFIED", Mode::Nullable),
    ("0", Mode::Nullable),
    ("1", Mode::Nullable),
    ("2", Mode::Required),
    ("3", Mode::Repeated),
];
const ROUNDINGS: [(&str, Option<Rounding>); 4] = [
    ("ROUND_HALF_AWAY_FROM_ZERO", Some(Rounding::HalfAwayFromZero)),
    ("ROUND_HALF_EVEN", Some(Rounding::HalfEven)),
    ("ROUNDING_MODE_UNSPECIFIED", None),
    ("", None),
];

impl<'a> Reader<'a> {
    pub fn columns(&mut self, list: &Node<'a>) -> Vec<Column> {
        let Content::List(nodes) = &list.content else {
            let error = Diagnostic::error(format!("`fields` is {}, not an array", list.kind()));
            self.report(list.span(), error.with_help("put the columns between `[` and `]`"));
            return Vec::new();
        };
        self.columns += nodes.len();
        let mut columns = Vec::with_capacity(nodes.len());
        columns.extend(nodes.iter().filter_map(|node| self.column(node)));
        let mut first_of_name = HashMap::with_capacity(columns.len());
        for column in &columns {
            let first = *first_of_name.entry(fold_case(&column.name)).or_insert(column);
            if !std::ptr::eq(first, column) {
                let error = Diagnostic::error(format!("duplicate column `{}`", column.name))
                    .with_related(self.source.locate(first.span.0.clone()), "first declared here")
                    .with_help(
                        "rename or remove one; names that differ only in letter case are the same",
                    );
                self.path.push(column.name.clone().into());
                self.report(column.span.0.clone(), error);
                self.path.pop();
            }
        }
        columns
    }

    /// Gives a column whenever there is a name, even a faulty one, so that more can be checked.
    fn column(&mut self, node: &Node<'a>) -> Option<Column> {
        const EXAMPLE: &str = r#"a column looks like {"name": "id", "type": "INT64"}"#;
        let Content::Object(entries) = &node.content else {
            let error = Diagnostic::error(format!("expected a column, found {}", node.kind()));
            self.report(node.span(), error.with_help(EXAMPLE));
            return None;
        };
        let named =
            entries.iter().find(|entry| is_key(&entry.key, "name") && !entry.value.is_null());
        let name = named.and_then(|entry| self.string(entry));
        let span = named.map_or(node.span(), |entry| entry.value.span());
        let is_nested = !self.path.is_empty();
        let shown = name.clone().filter(|name| name.len() <= names::MAX_BYTES);
        self.path.push(shown.unwrap_or("?".into()));
        let problem = match &name {
            Some(name) => names::problem(name, is_nested),
            None => named
                .is_none()
                .then(|| Diagnostic::error("the column has no `name`").with_help(EXAMPLE)),
        };
        if let Some(problem) = problem {
            self.report(span.clone(), problem);
        }
        let mut column = Column::new(name.as_deref().unwrap_or_default(), Type::Json);
        column.span = Span(span);
        self.fill(&mut column, entries, is_nested);
        self.path.pop();
        name.map(|_| column)
    }

    fn fill(&mut self, column: &mut Column, entries: &[Entry<'a>], is_nested: bool) {
        let (keys, other_keys) = self.keys(entries, &KEYS);
        let [_, name, mode, description, fields, max_length, precision, scale, rest @ ..] = keys;
        let [timestamp_precision, range_element, foreign, default, rounding, rest @ ..] = rest;
        let [collation, policy_tags, generated, data_policies] = rest;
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
        let kind = self.kind(&type_keys, &column.span);

        column.other_keys = other_keys;
        column.mode =
            mode.and_then(|entry| self.choice(entry, "mode", &MODES, 3)).unwrap_or(Mode::Nullable);
        column.description = self.description(description, MAX_DESCRIPTION);
        column.default = default.and_then(|entry| self.default(entry, is_nested));
        column.rounding =
            rounding.and_then(|entry| self.choice(entry, "rounding mode", &ROUNDINGS, 2)?);
        column.collation = collation.and_then(|entry| self.collation(entry));
        column.policy_tags = policy_tags.and_then(|entry| self.policy_tags(entry));
        column.generated = generated.and_then(|entry| self.generated(entry, is_nested));
        column.other_keys.extend(data_policies.and_then(|entry| self.data_policies(entry)));

        let Some(kind) = kind else { return };
        if column.rounding.is_some() && !matches!(kind, Type::Numeric(_) | Type::BigNumeric(_)) {
            self.misplaced(rounding, "NUMERIC and BIGNUMERIC");
        }
        let is_collated = column.collation.as_ref().is_some_and(|name| !name.is_empty());
        if is_collated && !matches!(kind, Type::String(_)) {
            self.misplaced(collation, "STRING");
        }
        column.kind = kind;
    }

    pub fn misplaced(&mut self, entry: Option<&Entry<'a>>, owners: &str) {
        if let Some(entry) = entry {
            let error = Diagnostic::error(format!("`{}` is only for {owners} columns", entry.key));
            self.report(entry.key_span.clone(), error.with_help("remove it, or change the column"));
        }
    }

    /// Looks the entry's value up among `choices`, of which the first `usual` are suggested.
    fn choice<T: Copy>(
        &mut self,
        entry: &Entry<'a>,
        what: &str,
        choices: &[(&str, T)],
        usual: usize,
    ) -> Option<T> {
        let word = entry.value.as_str().unwrap_or(entry.value.text.into());
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        if found.is_none() {
            let names: Vec<_> = choices[..usual].iter().map(|(name, _)| *name).collect();
            self.unknown(&entry.value, what, &word, &names);
        }
        found.map(|(_, value)| *value)
    }

    pub fn unknown(&mut self, node: &Node<'a>, what: &str, word: &str, names: &[&str]) {
        let guess = closest(word, names.iter().copied());
        let guess = guess.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        let word = &word[..word.floor_char_boundary(100)];
        let error = Diagnostic::error(format!("unknown {what} `{word}`{guess}"));
        self.report(node.span(), error.with_help(format!("use one of {}", names.join(", "))));
    }

    fn default(&mut self, entry: &Entry<'a>, is_nested: bool) -> Option<String> {
        const BARE_WORDS: [&str; 7] = [
            "NULL",
            "TRUE",
            "FALSE",
            "CURRENT_DATE",
            "CURRENT_DATETIME",
            "CURRENT_TIME",
            "CURRENT_TIMESTAMP",
        ];
        // A JSON number or boolean is the same literal in SQL.
        let is_literal = !entry.value.text.starts_with(['"', '[', '{']);
        let sql = if is_literal { entry.value.text.into() } else { self.string(entry)? };
        let sql = Some(sql.trim()).filter(|sql| !sql.is_empty())?;
        if is_nested {
            let warning = Diagnostic::warning("BigQuery takes no default on a field of a RECORD")
                .with_help("give the whole top-level column a default instead");
            self.report(entry.key_span.clone(), warning);
        } else if is_classic_name(sql)
            && !BARE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(sql))
        {
            let warning = Diagnostic::warning(format!("the default `{sql}` is no SQL literal"))
                .with_help(format!(
                    "a string carries its own quotes, \"'{sql}'\", and a function its `()`"
                ));
            self.report(entry.value.span(), warning);
        }
        Some(sql.to_owned())
    }

    fn collation(&mut self, entry: &Entry<'a>) -> Option<String> {
        self.choice(entry, "collation", &[("und:ci", "und:ci"), ("", "")], 1).map(str::to_owned)
    }

    fn policy_tags(&mut self, entry: &Entry<'a>) -> Option<Vec<String>> {
        #[derive(Deserialize)]
        struct Tags {
            names: Option<Vec<String>>,
        }
        let names = self.typed::<Tags>(entry)?.names.unwrap_or_default();
        if names.len() > 1 {
            let error =
                Diagnostic::error("a column has at most one policy tag").with_help("keep one");
            self.report(entry.value.span(), error);
        }
        Some(names)
    }

    fn generated(&mut self, entry: &Entry<'a>, is_nested: bool) -> Option<Generated> {
        if is_nested {
            self.misplaced(Some(entry), "top-level");
        }
        self.typed(entry)
    }

    fn data_policies(&mut self, entry: &Entry<'a>) -> Option<(String, serde_json::Value)> {
        #[derive(Deserialize)]
        struct List {
            #[serde(default, rename = "dataPolicies")]
            policies: Vec<IgnoredAny>,
        }
        if self.typed::<List>(entry)?.policies.len() > MAX_DATA_POLICIES {
            let message = format!("a column has at most {MAX_DATA_POLICIES} data policies");
            self.report(entry.value.span(), Diagnostic::error(message).with_help("remove some"));
        }
        Some(("dataPolicyList".to_owned(), self.typed(entry)?))
    }
}
