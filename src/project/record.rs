//! Reads field numbers back from generated `.proto` files, which are their only record.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use prost_types::source_code_info::Location;
use prost_types::{DescriptorProto, FieldDescriptorProto};

use super::files;
use super::header::Header;
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::descriptor::COLUMN_NAME_OPTION;
use crate::layout::{Numbered, Numbers};
use crate::schema::fold_case;

/// The numbers by which `descriptor.proto` addresses the parts of a file.
pub(crate) mod part {
    pub const FILE_MESSAGE: i32 = 4;
    pub const FIELD: i32 = 2;
    pub const NESTED_MESSAGE: i32 = 3;
}

/// Leaves room for every new column below protobuf's highest field number.
const MAX_RECORDED_NUMBER: i32 = 536_000_000;
/// The second line of a record.
pub(crate) const RECORD_NOTICE: &str =
    "// Commit it: it is the record of this table's field numbers.";
const RESTORE: &str =
    "this file is the record of the table's field numbers: mend it, or restore it from git";

/// A folder of generated `.proto` files.
#[derive(Debug)]
pub(crate) struct Records {
    pub dir: PathBuf,
    by_source: OnceLock<HashMap<PathBuf, String>>,
    orphans: OnceLock<HashMap<String, Vec<String>>>,
}

impl Records {
    pub(super) fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), by_source: OnceLock::new(), orphans: OnceLock::new() }
    }

    pub fn path_of(&self, table: &str) -> PathBuf {
        self.dir.join(format!("{table}.proto"))
    }

    /// The source and the text of a table's file, if there is one that bqschema generated.
    pub(super) fn open(&self, table: &str) -> Result<Option<(PathBuf, Source)>, Diagnostic> {
        let path = self.path_of(table);
        if !path.is_file() {
            return Ok(None);
        }
        let text = Source::read(&files::shown(&path))?;
        let source = Header::parse(&text.text, &path).and_then(|header| header.source);
        if source.is_none() && (text.text.trim().is_empty() || text.text.contains(RECORD_NOTICE)) {
            return Err(Diagnostic::error("the file has lost its first line")
                .at(text.locate(0..0))
                .with_help(RESTORE));
        }
        Ok(source.map(|source| (source, text)))
    }

    /// The name under which each schema file was generated. The first call reads the whole folder.
    pub(super) fn index(&self) -> &HashMap<PathBuf, String> {
        self.by_source.get_or_init(|| {
            let entry = |path: PathBuf| {
                let name =
                    files::with_slashes(&path.strip_prefix(&self.dir).ok()?.with_extension(""));
                Some((Header::read(&path)?.source?, name))
            };
            files::below(&self.dir, &["proto"], false)
                .unwrap_or_default()
                .into_iter()
                .filter_map(entry)
                .collect()
        })
    }

    /// The one record, if there is just one, that a table of this name left behind in another folder.
    pub(super) fn left_behind(&self, table: &str) -> Option<&str> {
        let stem = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let orphans = self.orphans.get_or_init(|| {
            let mut by_stem = HashMap::<_, Vec<_>>::new();
            let gone = self.index().iter().filter(|(source, _)| !source.exists());
            gone.for_each(|(_, name)| by_stem.entry(stem(name)).or_default().push(name.clone()));
            by_stem
        });
        orphans.get(&stem(table)).filter(|names| names.len() == 1).map(|names| names[0].as_str())
    }
}

pub(super) struct Record {
    pub message: String,
    pub numbers: Numbers,
}

impl Record {
    pub fn parse(source: &Source) -> Result<Self, Diagnostics> {
        let file = protox_parse::parse("", &source.text).map_err(|error| {
            let is_conflict = source.text.lines().any(|line| line.starts_with("<<<<<<<"));
            let merge =
                "resolve the merge conflict: keep both sides' lines, then run `bqschema gen-proto`";
            from_protox(&error, Some(source)).with_help(if is_conflict { merge } else { RESTORE })
        })?;
        let [root] = &file.message_type[..] else {
            let error = Diagnostic::error(format!(
                "expected one message, found {}",
                file.message_type.len()
            ));
            return Err(error.at(source.locate(source.line_span(0))).with_help(RESTORE).into());
        };
        // Declarations have paths of even length; the others are their names, types and numbers.
        let places = file.source_code_info.iter().flat_map(|info| &info.location);
        let places =
            places.filter(|place| place.path.len() % 2 == 0).map(|place| (&place.path[..], place));
        let mut reader =
            Reader { source, places: places.collect(), problems: Diagnostics::default() };
        let numbers = reader.message(root, &[part::FILE_MESSAGE, 0]);
        reader.problems.into_warnings()?;
        Ok(Self { message: root.name().to_owned(), numbers })
    }
}

struct Reader<'a> {
    source: &'a Source,
    places: HashMap<&'a [i32], &'a Location>,
    problems: Diagnostics,
}

impl Reader<'_> {
    fn message(&mut self, message: &DescriptorProto, path: &[i32]) -> Numbers {
        let mut nested: HashMap<_, _> =
            message.nested_type.iter().zip(0..).map(|own| (own.0.name(), own)).collect();
        let mut reserved: Vec<_> =
            message.reserved_range.iter().map(|range| range.start()..range.end()).collect();
        reserved.sort_by_key(|range| range.start);
        if reserved.iter().any(|range| range.start < 1 || range.end > MAX_RECORDED_NUMBER) {
            self.report(path, "`reserved` leaves no numbers for new columns".to_owned(), RESTORE);
        }
        let mut columns = HashMap::with_capacity(message.field.len());
        let mut owners = HashMap::with_capacity(message.field.len());
        let mut path = [path, &[part::FIELD, 0]].concat();
        let parent = path.len() - 2;

        for (field, index) in message.field.iter().zip(0..) {
            path[parent + 1] = index;
            let (name, number) = (field.name(), field.number());
            let below = reserved[..reserved.partition_point(|range| range.start <= number)].last();
            if let Some(owner) = owners.insert(number, name) {
                let help = "delete the line of the column that was merged last, then run `bqschema gen-proto`";
                self.report(
                    &path,
                    format!("duplicate field number {number}: `{owner}` and `{name}` both have it"),
                    help,
                );
            } else if below.is_some_and(|range| range.contains(&number)) {
                let help = "delete the field's line, then run `bqschema gen-proto` to give it a new number";
                self.report(
                    &path,
                    format!("`{name}` has the number {number}, which is reserved"),
                    help,
                );
            } else if !(1..MAX_RECORDED_NUMBER).contains(&number)
                || (19_000..20_000).contains(&number)
            {
                self.report(&path, format!("`{name}` cannot have the number {number}"), RESTORE);
            }
            let comment =
                self.places.get(&path[..]).and_then(|place| place.trailing_comments.as_deref());
            let kind = comment
                .and_then(|comment| comment.split_whitespace().next())
                .unwrap_or_default()
                .to_owned();
            if !kind.starts_with(|c: char| c.is_ascii_uppercase()) {
                let help = "put the BigQuery type back at the end of the line, such as `// STRING`";
                self.report(
                    &path,
                    format!("`{name}` has lost the comment that records its type"),
                    help,
                );
            }
            let type_name = field.type_name.as_deref().and_then(|name| name.rsplit('.').next());
            let nested =
                type_name.and_then(|name| nested.remove(name)).map(|(inner, index)| {
                    Box::new(self.message(
                        inner,
                        &[&path[..parent], &[part::NESTED_MESSAGE, index]].concat(),
                    ))
                });
            if type_name.is_some() && nested.is_none() {
                self.report(
                    &path,
                    format!("the type of `{name}` is not a message of its own"),
                    RESTORE,
                );
            }
            let column = fold_case(&column_of(field)).into_owned();
            if columns.insert(column, Numbered { number: number as u32, kind, nested }).is_some() {
                let help = "keep the line that was merged first, and list the other's number under `reserved`";
                self.report(&path, format!("the column of `{name}` has two fields"), help);
            }
        }
        let reserved =
            reserved.iter().map(|range| range.start as u32..=range.end.saturating_sub(1) as u32);
        Numbers { columns, reserved: reserved.collect() }
    }

    fn report(&mut self, path: &[i32], message: String, help: &str) {
        let place = line_of(self.places.get(path).copied(), self.source);
        self.problems.push(Diagnostic::error(message).at(place).with_help(help));
    }
}

fn column_of(field: &FieldDescriptorProto) -> std::borrow::Cow<'_, str> {
    let mut options = field.options.iter().flat_map(|options| &options.uninterpreted_option);
    let option = options
        .find(|option| option.name.iter().any(|name| name.name_part.ends_with(COLUMN_NAME_OPTION)));
    option.map_or(field.name().into(), |option| String::from_utf8_lossy(option.string_value()))
}

/// The first line of a declaration in a `.proto` file.
pub(crate) fn line_of(place: Option<&Location>, source: &Source) -> crate::diagnostic::Location {
    let line = place.and_then(|place| place.span.first()).map_or(0, |&line| line as usize);
    source.locate(source.line_span(line))
}

/// Restates one of protox's errors about `source`.
pub(crate) fn from_protox(error: &dyn miette::Diagnostic, source: Option<&Source>) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(error.to_string());
    if let Some(source) = source {
        let mut spans = error
            .labels()
            .into_iter()
            .flatten()
            .map(|label| label.offset()..label.offset() + label.len());
        let at_end =
            error.to_string().contains("end of file").then_some(source.text.trim_end().len());
        let span = spans.by_ref().last().or(at_end.map(|end| end..end));
        diagnostic = match span {
            Some(span) => diagnostic.at(source.locate(span)),
            None => diagnostic.in_file(&source.path),
        };
    }
    match error.help() {
        Some(help) => diagnostic.with_help(help.to_string()),
        None => diagnostic,
    }
}
