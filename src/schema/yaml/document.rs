//! Builds nodes from the events of granit-parser, and resolves aliases and merge keys.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use crate::diagnostic::{Diagnostic, Source};
use crate::schema::resource::{Content, Entry, MAX_NESTING, Node};
use crate::schema::validate::{MAX_COLUMNS, too_deep, too_many_columns};

/// The most that anchors and aliases may copy in all. A few lines can otherwise ask for terabytes.
const MAX_COPIED_BYTES: usize = 64 << 20;
/// What a node counts for besides its text.
const BYTES_PER_NODE: usize = 64;
const MERGE_KEY: &str = "<<";
const KNOWN_TAGS: [&str; 8] = ["str", "int", "float", "bool", "null", "seq", "map", "merge"];

pub(super) fn parse(source: &Source) -> Result<Node<'_>, Diagnostic> {
    let mut builder = Builder {
        source,
        events: Parser::new_from_str(&source.text),
        anchors: HashMap::new(),
        copied_bytes: 0,
        list_items: 0,
    };
    let mut root = None;
    loop {
        match builder.next_event()? {
            (Event::StreamEnd { .. }, _) => break,
            (
                Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. },
                _,
            ) => {}
            (event, span) => {
                let document = builder.node(event, span, 0)?;
                // A `---` at the end of a file starts an empty document.
                if document.is_null() {
                    continue;
                }
                if root.is_some() {
                    let help = "give each table a file of its own";
                    return Err(builder.error(
                        "the file has a second document",
                        document.opening(),
                        help,
                    ));
                }
                root = Some(document);
            }
        }
    }
    let help = "a schema is a list of columns, such as `- {name: id, type: INT64}`";
    root.ok_or_else(|| builder.error("the file is empty", 0..0, help))
}

struct Builder<'a> {
    source: &'a Source,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node<'a>>,
    copied_bytes: usize,
    list_items: usize,
}

impl<'a> Builder<'a> {
    fn error(&self, message: impl Into<String>, span: Range<usize>, help: &str) -> Diagnostic {
        Diagnostic::error(message).at(self.source.locate(span)).with_help(help)
    }

    fn next_event(&mut self) -> Result<(Event<'a>, Range<usize>), Diagnostic> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span.byte_range().unwrap_or_default())),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::stream_end(), 0..0)),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let text = &self.source.text;
        let mut offset = text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default());
        // The parser blames the value that comes before a line which is indented with a tab.
        if error.info().contains("tab") {
            offset += text[offset..].find('\t').unwrap_or(0);
        }
        let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let help = if text.contains('\0') {
            "the file holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8"
        } else if text.contains("\n<<<<<<< ") {
            "resolve the merge conflict in this file"
        } else if line.trim_start_matches(' ').starts_with('\t') {
            "YAML is indented with spaces, not with tabs"
        } else if line.matches(": ").count() > 1 {
            "put text that holds `: ` in quotes"
        } else {
            "mend the YAML here; the rest of the file is checked once it parses"
        };
        self.error(format!("invalid YAML: {}", error.info()), offset..offset + 1, help)
    }

    /// The node that starts with `event`, inside `depth` lists and objects.
    fn node(
        &mut self,
        event: Event<'a>,
        span: Range<usize>,
        depth: usize,
    ) -> Result<Node<'a>, Diagnostic> {
        if depth > MAX_NESTING {
            return Err(too_deep().at(self.source.locate(span)));
        }
        let (anchor, node) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.check_tag(tag.as_deref(), &span)?;
                let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && !is_text;
                let content = if is_plain { Content::Plain(value) } else { Content::Quoted(value) };
                (anchor_id, Node { span, content })
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.check_tag(tag.as_deref(), &span)?;
                (anchor_id, self.list(span.start, depth)?)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.check_tag(tag.as_deref(), &span)?;
                (anchor_id, self.object(span.start, depth)?)
            }
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, depth),
            _ => {
                return Err(self.error(
                    "invalid YAML: expected a value",
                    span,
                    "mend the YAML here",
                ));
            }
        };
        if anchor != 0 {
            self.count_copy(Size::of(&node), node.opening())?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// A tag such as `!include` stands for content that is not in the file.
    fn check_tag(&self, tag: Option<&Tag>, span: &Range<usize>) -> Result<(), Diagnostic> {
        let is_known =
            |tag: &&Tag| tag.core_suffix().is_some_and(|name| KNOWN_TAGS.contains(&name));
        let Some(unknown) = tag.filter(|tag| !is_known(tag)) else { return Ok(()) };
        let help = "write the value in its place; an anchor can share one within a file";
        Err(self.error(format!("unknown tag `{}`", unknown.original()), span.clone(), help))
    }

    fn list(&mut self, start: usize, depth: usize) -> Result<Node<'a>, Diagnostic> {
        let mut nodes = Vec::new();
        loop {
            let (event, span) = self.next_event()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                return Ok(Node { span: start..span.end, content: Content::List(nodes) });
            }
            self.list_items += 1;
            // Beside its columns a file may have other lists, such as their possible values.
            if self.list_items > 10 * MAX_COLUMNS {
                return Err(too_many_columns().at(self.source.locate(span)));
            }
            nodes.push(self.node(event, span, depth + 1)?);
        }
    }

    fn object(&mut self, start: usize, depth: usize) -> Result<Node<'a>, Diagnostic> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let end = loop {
            let (event, span) = self.next_event()?;
            if matches!(event, Event::MappingEnd { .. }) {
                break span.end;
            }
            let key = self.node(event, span, depth + 1)?;
            let (event, span) = self.next_event()?;
            let value = self.node(event, span, depth + 1)?;
            match key.content {
                Content::Plain(text) if text == MERGE_KEY => self.merge(value, &mut merged)?,
                Content::Plain(text) | Content::Quoted(text) => {
                    entries.push(Entry { key: text, key_span: key.span, value });
                }
                _ => {
                    let help = "put text that starts with `{` or `[` in quotes";
                    return Err(self.error("a key must be text", key.span, help));
                }
            }
        };
        if !merged.is_empty() {
            // The object's own keys win, and then those that were merged first.
            let mut taken: HashSet<_> = entries.iter().map(|entry| entry.key.clone()).collect();
            entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
        }
        Ok(Node { span: start..end, content: Content::Object(entries) })
    }

    fn merge(&self, value: Node<'a>, merged: &mut Vec<Entry<'a>>) -> Result<(), Diagnostic> {
        match value.content {
            Content::Object(entries) => merged.extend(entries),
            Content::List(objects) => {
                objects.into_iter().try_for_each(|object| self.merge(object, merged))?;
            }
            _ => {
                return Err(self.error(
                    "`<<` merges only objects",
                    value.span,
                    "write `<<: *name`",
                ));
            }
        }
        Ok(())
    }

    fn alias(
        &mut self,
        id: usize,
        span: Range<usize>,
        depth: usize,
    ) -> Result<Node<'a>, Diagnostic> {
        let Some(size) = self.anchors.get(&id).map(Size::of) else {
            let help = "a column cannot hold itself";
            return Err(self.error("the alias is inside its own anchor", span, help));
        };
        if depth + size.levels > MAX_NESTING {
            return Err(too_deep().at(self.source.locate(span)));
        }
        self.count_copy(size, span.clone())?;
        Ok(Node { span, content: self.anchors[&id].content.clone() })
    }

    fn count_copy(&mut self, size: Size, span: Range<usize>) -> Result<(), Diagnostic> {
        self.copied_bytes += size.bytes;
        if self.copied_bytes > MAX_COPIED_BYTES {
            let message = "anchors and aliases copy more than the limit of 64 MiB";
            return Err(self.error(
                message,
                span,
                "no table is that large; look for aliases of aliases",
            ));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Size {
    bytes: usize,
    /// How deep its lists and objects go.
    levels: usize,
}

impl Size {
    fn of(node: &Node<'_>) -> Self {
        let mut size = Self { bytes: BYTES_PER_NODE, levels: 0 };
        let mut add_child = |key_bytes: usize, child: &Node<'_>| {
            let inner = Self::of(child);
            size.bytes += key_bytes + inner.bytes;
            size.levels = size.levels.max(inner.levels + 1);
        };
        match &node.content {
            Content::List(nodes) => nodes.iter().for_each(|child| add_child(0, child)),
            Content::Object(entries) => {
                entries.iter().for_each(|entry| add_child(entry.key.len(), &entry.value));
            }
            Content::Plain(text) | Content::Quoted(text) => size.bytes += text.len(),
            Content::Json(text) => size.bytes += text.len(),
        }
        size
    }
}
