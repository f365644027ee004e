//! What the rows so far have shown of each column.

use std::path::Path;
use std::sync::Arc;

use super::{Candidates, OddSpelling};
use crate::diagnostic::Severity;
use crate::ingest::Options;
use crate::ingest::members::given_twice;
use crate::ingest::names::{Key, NameIndex};
use crate::layout::is_cdc_column;
use crate::row::{Error, ErrorKind};
use crate::schema::validate::{MAX_RECORD_LEVELS, MAX_SERVICE_COLUMNS, column_name_problem};

/// An object with more different keys than this has data for keys, and becomes a JSON column.
const MAX_RECORD_FIELDS: usize = 1000;

/// Where a thread is in its piece.
pub(in crate::ingest) struct Position<'a> {
    pub file: &'a Arc<Path>,
    /// Counted from 0 within the piece.
    pub line: u64,
    pub rows: u64,
    pub dialect: &'a Options,
    /// Whether the piece has shown the thread anything new.
    pub has_news: bool,
}

impl Position<'_> {
    pub fn place(&self) -> Place {
        Place { file: self.file.clone(), line: self.line + 1, spelling: None }
    }
}

/// A row's place. Its line is counted from 1: within its piece, until that is merged.
#[derive(Clone, Debug)]
pub(in crate::ingest) struct Place {
    pub file: Arc<Path>,
    pub line: u64,
    /// Of the value there that has narrowed a column.
    pub spelling: Option<OddSpelling>,
}

/// The columns of a row, or of a record.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) struct Fields {
    /// In the order in which they first appeared.
    pub shapes: Vec<Shape>,
    pub names: NameIndex,
    /// Counts the objects that have been read, so that nothing has to be reset between them.
    pub current_object: u64,
    /// How many records are around them.
    depth: usize,
}

/// One column.
#[derive(Clone, Debug)]
pub(in crate::ingest) struct Shape {
    /// As it was first spelled.
    pub name: Box<str>,
    pub key: Key,
    pub candidates: Candidates,
    /// The parent's `current_object` when it last had this key.
    pub last_seen_in: u64,
    /// What was left after each row that took a candidate away. There are few, as there are few candidates.
    pub(super) history: Vec<(Candidates, Place)>,
    /// Empty unless it could be a `RECORD`.
    pub(super) fields: Box<Fields>,
}

impl Fields {
    /// The index of a key's column. `scratch` is space for the key in lower case.
    ///
    /// Fails for a key that can be no column here.
    #[inline(never)]
    pub fn find_or_add(
        &mut self,
        key: &str,
        scratch: &mut Vec<u8>,
        position: &mut Position<'_>,
    ) -> Result<usize, Error> {
        if let Some(index) = self.names.find(key.as_bytes(), scratch) {
            return Ok(index);
        }
        let is_nested = self.depth > 0;
        let problem = column_name_problem(key, is_nested)
            .filter(|problem| problem.severity() > Severity::Warning);
        if let Some(problem) = problem.filter(|_| !is_cdc_column(key)) {
            let reason = format!("this key can be no column: {}", problem.message());
            let shown = &key[..key.floor_char_boundary(300)];
            return Err(Error::new(reason).within(if key.is_empty() { "\"\"" } else { shown }));
        }
        position.has_news = true;
        self.add(key)
    }

    /// The index of the column of each of the `names`, which all the rows of a file or a record have.
    pub fn find_or_add_all<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
        position: &mut Position<'_>,
    ) -> Result<Vec<usize>, Error> {
        self.current_object += 1;
        let mut indexes = Vec::new();
        for name in names {
            let index = self.find_or_add(name, &mut Vec::new(), position)?;
            let shape = &mut self.shapes[index];
            if shape.last_seen_in == self.current_object {
                return Err(given_twice(&shape.name));
            }
            shape.last_seen_in = self.current_object;
            indexes.push(index);
        }
        Ok(indexes)
    }

    fn add(&mut self, name: &str) -> Result<usize, Error> {
        let index = self.shapes.len();
        if index == if self.depth > 0 { MAX_RECORD_FIELDS } else { MAX_SERVICE_COLUMNS } {
            let reason =
                "the rows have more than 10,000 different keys, which no table has room for";
            return Err(Error::of_kind(ErrorKind::TooLarge, reason).within(name));
        }
        self.names.insert(name, index);
        self.shapes.push(Shape {
            name: name.into(),
            key: Key::new(name),
            candidates: Candidates::ALL,
            last_seen_in: 0,
            history: Vec::new(),
            fields: Box::new(Self { depth: self.depth + 1, ..Self::default() }),
        });
        Ok(index)
    }

    /// Adds what a thread knew after the piece that follows `lines_before` lines.
    ///
    /// Pieces are merged in order. So whatever is news here, that thread saw first in this very piece.
    pub(super) fn merge(&mut self, other: Self, lines_before: u64) -> Result<(), Error> {
        let mut scratch = Vec::new();
        for shape in other.shapes {
            let known = self.names.find(shape.name.as_bytes(), &mut scratch);
            let index = known.map_or_else(|| self.add(&shape.name), Ok)?;
            self.shapes[index].merge(shape, lines_before);
        }
        Ok(())
    }

    /// The number of its columns, nested ones included.
    fn count(&self) -> usize {
        self.shapes.iter().map(|shape| 1 + shape.fields.count()).sum()
    }

    /// Makes JSON of the largest records until there are at most `limit` columns.
    ///
    /// This catches keys that are data at several levels, such as users by region and by id.
    pub(super) fn shrink_to(&mut self, limit: usize) {
        let counts: Vec<_> = self.shapes.iter().map(|shape| shape.fields.count()).collect();
        let mut total = self.shapes.len() + counts.iter().sum::<usize>();
        let mut largest_first: Vec<_> = self.shapes.iter_mut().zip(counts).collect();
        largest_first.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        for (shape, count) in largest_first {
            if total <= limit {
                return;
            }
            // A record that is large only through one of its fields keeps its other fields.
            let room = count.saturating_sub(total - limit);
            let largest_child = shape.fields.shapes.iter().map(|child| child.fields.count()).max();
            if largest_child.is_some_and(|child_count| count - child_count <= room) {
                shape.fields.shrink_to(room);
            } else {
                shape.give_up_record();
            }
            total -= count - shape.fields.count();
        }
    }
}

impl Shape {
    #[inline(always)]
    pub fn is_narrowed_by(&self, holders: Candidates) -> bool {
        self.candidates & holders != self.candidates
    }

    /// Keeps only those candidates that are among the `holders` of one more value.
    #[inline(always)]
    pub fn narrow(&mut self, holders: Candidates, position: &mut Position<'_>) {
        if self.is_narrowed_by(holders) {
            position.has_news = true;
            self.narrow_at(holders, position.place());
        }
    }

    /// For the value that has just narrowed it.
    pub fn note_spelling(&mut self, spelling: Option<OddSpelling>) {
        if let Some((_, place)) = self.history.last_mut() {
            place.spelling = spelling;
        }
    }

    /// That of the latest such value among those which have narrowed it.
    pub(super) fn odd_spelling(&self) -> Option<&OddSpelling> {
        self.history.iter().rev().find_map(|(_, place)| place.spelling.as_ref())
    }

    #[cold]
    fn narrow_at(&mut self, holders: Candidates, place: Place) {
        let remaining = self.candidates & holders;
        if remaining == self.candidates {
            return;
        }
        self.candidates = remaining;
        self.history.push((remaining, place));
        if !self.could_be_record() {
            *self.fields = Fields { depth: self.fields.depth, ..Fields::default() };
        }
    }

    fn could_be_record(&self) -> bool {
        self.candidates.contains(Candidates::RECORD)
            && self.candidates.contains(Candidates::SINGLE | Candidates::REPEATED)
            && self.fields.depth <= MAX_RECORD_LEVELS
    }

    /// Gives none once it is known to be no `RECORD`.
    #[inline(always)]
    pub fn fields_of_record(&mut self) -> Option<&mut Fields> {
        self.could_be_record().then_some(&mut *self.fields)
    }

    /// For a reason that no one row is to blame for.
    fn give_up_record(&mut self) {
        if let Some((_, place)) = self.history.last() {
            self.narrow_at(Candidates::ALL.without(Candidates::RECORD), place.clone());
        }
    }

    fn merge(&mut self, other: Self, lines_before: u64) {
        for (remaining, place) in other.history {
            self.narrow_at(remaining, Place { line: lines_before + place.line, ..place });
        }
        if let Some(fields) = self.fields_of_record()
            && fields.merge(*other.fields, lines_before).is_err()
        {
            self.give_up_record();
        }
    }
}
