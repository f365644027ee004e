//! Reads a whole file: finds the columns in their wrapping, and collects every problem.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::DeserializeOwned;

use super::column::OtherKeys;
use super::document::{self, Content, Entry, Node, is_key};
use super::properties::TableReference;
use super::{Column, Mode, Properties, Table};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, Source, closest};

const SERVICE_COLUMNS: usize = 10_000;
const MAX_TABLE_DESCRIPTION: usize = 16_384;
const MAX_KEY_COLUMNS: usize = 16;
/// More than any file that is a schema at all will have.
const MAX_DIAGNOSTICS: usize = 100_000;

pub(super) fn table(source: Source) -> Result<Table, Diagnostics> {
    let root = document::parse(&source)?;
    let mut reader = Reader {
        source: &source,
        found: Diagnostics::default(),
        has_error: false,
        path: Vec::new(),
        columns: 0,
    };
    let (columns, properties) = reader.root(&root);
    let mut found = reader.found;
    found.sort_by_place();
    Ok(Table { columns, properties, warnings: found.into_warnings()?, source })
}

pub(super) struct Reader<'a> {
    pub source: &'a Source,
    found: Diagnostics,
    has_error: bool,
    /// The names that lead to the column being read.
    pub path: Vec<Cow<'a, str>>,
    pub columns: usize,
}

impl<'a> Reader<'a> {
    pub fn report(&mut self, span: Range<usize>, diagnostic: Diagnostic) {
        let is_first_error = diagnostic.severity() > Severity::Warning && !self.has_error;
        self.has_error |= is_first_error;
        if is_first_error || self.found.iter().len() < MAX_DIAGNOSTICS {
            let path = (!self.path.is_empty()).then(|| self.path.join("."));
            self.found.push(diagnostic.at(self.source.locate(span)).in_column(path));
        }
    }

    /// Sorts an object's entries into the `known` keys and the others. A null counts as absent.
    pub fn keys<'n, const N: usize>(
        &mut self,
        entries: &'n [Entry<'a>],
        known: &[&str; N],
    ) -> ([Option<&'n Entry<'a>>; N], OtherKeys) {
        let (mut slots, mut others) = ([None::<&Entry<'_>>; N], OtherKeys::new());
        for entry in entries.iter().filter(|entry| !entry.value.is_null()) {
            let exact = known.iter().position(|key| *key == entry.key);
            let Some(slot) = exact.or_else(|| known.iter().position(|key| is_key(&entry.key, key)))
            else {
                if let Some(meant) = closest(&entry.key, known.iter().copied()) {
                    let message = format!("unknown key `{}`; did you mean `{meant}`?", entry.key);
                    let warning = Diagnostic::warning(message)
                        .with_help("as it is spelled, it has no effect");
                    self.report(entry.key_span.clone(), warning);
                }
                others.extend(self.typed(entry).map(|value| (entry.key.to_string(), value)));
                continue;
            };
            match slots[slot] {
                Some(first) if first.value.text != entry.value.text => {
                    let error = Diagnostic::error(format!("`{}` is given twice", known[slot]))
                        .with_related(
                            self.source.locate(first.key_span.clone()),
                            "first given here",
                        )
                        .with_help("keep one; if these are two columns, put `}, {` between them");
                    self.report(entry.key_span.clone(), error);
                }
                _ => slots[slot] = Some(entry),
            }
        }
        (slots, others)
    }

    pub fn string(&mut self, entry: &Entry<'a>) -> Option<Cow<'a, str>> {
        let text = entry.value.as_str();
        if text.is_none() && entry.value.text.starts_with('"') {
            return self.typed::<String>(entry).map(Cow::Owned);
        } else if text.is_none() {
            let message = format!("`{}` is {}, not a string", entry.key, entry.value.kind());
            self.report(
                entry.value.span(),
                Diagnostic::error(message).with_help("put it in double quotes"),
            );
        }
        text
    }

    pub fn description(&mut self, entry: Option<&Entry<'a>>, most: usize) -> Option<String> {
        let text = self.string(entry?).filter(|text| !text.is_empty())?;
        if text.len() > most && text.chars().count() > most {
            let warning =
                Diagnostic::warning(format!("the description is longer than {most} characters"))
                    .with_help("BigQuery will not create the table until it is shortened");
            self.report(entry?.value.span(), warning);
        }
        Some(text.into_owned())
    }

    pub fn typed<T: DeserializeOwned>(&mut self, entry: &Entry<'a>) -> Option<T> {
        let report = |error| {
            let message = format!("invalid `{}`: {}", entry.key, document::reason(&error));
            let help = "write it as in the Table resource of BigQuery's REST API";
            self.report(entry.value.span(), Diagnostic::error(message).with_help(help));
        };
        serde_json::from_str(entry.value.text).map_err(report).ok()
    }

    fn root(&mut self, root: &Node<'a>) -> (Vec<Column>, Properties) {
        let (columns, properties) = match &root.content {
            Content::Object(entries) => self.resource(root, entries),
            Content::List(_) => (self.columns(root), Properties::default()),
            Content::Raw => return self.no_schema(root),
        };
        let start = root.start..root.start + 1;
        if self.columns > SERVICE_COLUMNS {
            let message = format!("the table has {} columns, nested ones included", self.columns);
            self.report(start, Diagnostic::warning(message).with_help("BigQuery allows 10,000"));
        } else if self.columns == 0 && self.found.iter().len() == 0 {
            let warning =
                Diagnostic::warning("the table has no columns").with_help("its rows will be empty");
            self.report(start, warning);
        }
        (columns, properties)
    }

    fn no_schema(&mut self, node: &Node<'a>) -> (Vec<Column>, Properties) {
        let error = Diagnostic::error("this is not a BigQuery schema").with_help(
            "a schema is an array of columns, an object with `fields`, or a table resource; \
             move any other file, or list it under `exclude` in bqschema.toml",
        );
        self.report(node.start..node.start + 1, error);
        Default::default()
    }

    fn resource(&mut self, root: &Node<'a>, entries: &[Entry<'a>]) -> (Vec<Column>, Properties) {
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
        let properties = Properties {
            is_resource: fields.is_none(),
            id: reference
                .and_then(|entry| self.typed::<TableReference>(entry))
                .map(|own| own.table_id)
                .filter(|id| !id.is_empty()),
            description: self.description(description, MAX_TABLE_DESCRIPTION),
            time_partitioning: by_time.and_then(|entry| self.typed(entry)),
            range_partitioning: by_range.and_then(|entry| self.typed(entry)),
            clustering: clustering.and_then(|entry| self.typed(entry)),
            table_constraints: constraints.and_then(|entry| self.typed(entry)),
            other_keys,
        };
        let partition = properties.partition_column().map(str::to_owned);
        self.check_references(by_time.or(by_range), partition.as_slice(), &columns);
        self.check_references(clustering, properties.cluster_columns(), &columns);
        self.check_references(constraints, properties.primary_key(), &columns);
        if let Some(entry) =
            constraints.filter(|_| properties.primary_key().len() > MAX_KEY_COLUMNS)
        {
            let error =
                Diagnostic::error(format!("a primary key has at most {MAX_KEY_COLUMNS} columns"));
            self.report(entry.key_span.clone(), error.with_help("leave some out"));
        }
        (columns, properties)
    }

    fn check_references(
        &mut self,
        entry: Option<&Entry<'a>>,
        names: &[String],
        columns: &[Column],
    ) {
        let Some(entry) = entry else { return };
        for name in names.iter().take(MAX_KEY_COLUMNS) {
            let column = columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
            if column.is_none_or(|column| column.mode == Mode::Repeated) {
                let message = format!("`{}` cannot use `{name}`", entry.key);
                let help = match closest(name, columns.iter().map(|column| column.name.as_str())) {
                    Some(meant) if column.is_none() => format!("did you mean `{meant}`?"),
                    _ => "name a top-level column that is not REPEATED".to_owned(),
                };
                self.report(entry.key_span.clone(), Diagnostic::error(message).with_help(help));
            }
        }
    }
}
