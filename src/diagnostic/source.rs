//! The text of a user's file, and places in it.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Diagnostic;

const MAX_BYTES: u64 = 64 << 20;
/// How much of a line an excerpt keeps on each side, so that minified files stay readable.
const EXCERPT_MARGIN: usize = 60;
/// Up to this far into a line, an excerpt starts where the line does.
const ORDINARY_LINE: usize = 1200;
const BYTES_PER_MILESTONE: usize = 4096;

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file, as the user named it.
    pub path: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// Counted in characters, from 1.
    pub column: usize,
    pub(super) excerpt: String,
    pub(super) highlight: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Milestone {
    offset: usize,
    line: usize,
    column: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Keeps `locate` cheap, so that a file with a fault in every column is still linear.
    milestones: OnceLock<Vec<Milestone>>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), milestones: OnceLock::new() }
    }

    /// Reads UTF-8, or UTF-16 that starts with a byte order mark.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let unreadable = |error| Diagnostic::io("read", path, error);
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let mut bytes = Vec::new();
        if size <= MAX_BYTES {
            bytes.reserve(size as usize + 1);
            file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        if size.max(bytes.len() as u64) > MAX_BYTES {
            return Err(
                Diagnostic::error("the file is larger than the limit of 64 MiB").in_file(path)
            );
        }
        Self::decode(path, &bytes)
    }

    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (mut text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        // With lines that end in a lone CR, a .proto's first comment would swallow the file.
        if !text.contains('\n') {
            text = text.replace('\r', "\n").into();
        }
        let source = Self::new(path, text);
        if malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(Diagnostic::error(format!("the file is not valid {}", encoding.name()))
                .at(source.locate(offset..offset))
                .with_help("save it as UTF-8"));
        }
        Ok(source)
    }

    /// The bytes of a line, counted from 0, without its indentation.
    #[cfg(feature = "codegen")]
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let milestones = self.milestones();
        let from = milestones[milestones.partition_point(|m| m.line <= line).saturating_sub(1)];
        let lines = self.text[from.offset..].split_inclusive('\n');
        let start = from.offset + lines.take(line + 1 - from.line).map(str::len).sum::<usize>();
        let text = self.text[start..].lines().next().unwrap_or_default();
        start + text.len() - text.trim_start().len()..start + text.len()
    }

    pub fn locate(&self, span: Range<usize>) -> Location {
        let text = &self.text;
        let start = text.floor_char_boundary(span.start);
        let milestones = self.milestones();
        let nearest = milestones[milestones.partition_point(|m| m.offset <= start) - 1];
        let Milestone { line, column, .. } = self.walk(nearest, start);

        let margin = if column < ORDINARY_LINE { 4 * column } else { EXCERPT_MARGIN };
        let earliest = text.floor_char_boundary(start.saturating_sub(margin));
        let from = text[earliest..start].rfind('\n').map_or(earliest, |at| earliest + at + 1);
        let end = span.end.clamp(start, start + EXCERPT_MARGIN);
        let latest = text.floor_char_boundary(end + EXCERPT_MARGIN);
        let to = text[start..latest].find(['\r', '\n']).map_or(latest, |at| start + at);
        Location {
            path: self.path.clone(),
            line,
            column,
            excerpt: text[from..to].to_owned(),
            highlight: start - from..text.floor_char_boundary(end.min(to)) - from,
        }
    }

    fn milestones(&self) -> &[Milestone] {
        self.milestones.get_or_init(|| {
            let mut last = Milestone { offset: 0, line: 1, column: 1 };
            let offsets = (0..=self.text.len()).step_by(BYTES_PER_MILESTONE);
            offsets
                .map(|offset| {
                    last = self.walk(last, self.text.floor_char_boundary(offset));
                    last
                })
                .collect()
        })
    }

    fn walk(&self, from: Milestone, offset: usize) -> Milestone {
        let passed = &self.text[from.offset..offset];
        let column = match passed.rsplit_once('\n') {
            Some((_, tail)) => 1 + tail.chars().count(),
            None => from.column + passed.chars().count(),
        };
        let line = from.line + passed.bytes().filter(|&byte| byte == b'\n').count();
        Milestone { offset, line, column }
    }
}

#[cfg(all(test, feature = "codegen"))]
mod tests {
    use super::*;

    #[test]
    fn places_are_right_on_both_sides_of_milestones() {
        let lines: Vec<_> = (0..300).map(|n| format!("  {}x", "é".repeat(n * n % 5000))).collect();
        let source = Source::new("t", lines.join("\r\n"));
        for (index, line) in lines.iter().enumerate() {
            let span = source.line_span(index);
            assert_eq!(&source.text[span.clone()], line.trim_start());
            let last = source.locate(span.end - 1..span.end);
            assert_eq!((last.line, last.column), (index + 1, line.chars().count()));
            assert_eq!(&last.excerpt[last.highlight], "x");
        }
    }
}
