//! Matches the names in an input to a layout's fields, and remembers which of them a row had.

use foldhash::HashMap;

use super::names::{Key, NameIndex};
use crate::Wire;
use crate::diagnostic::closest;
use crate::ingest::MissingValue;
use crate::layout::{
    CHANGE_SEQUENCE_COLUMN, CHANGE_TYPE_COLUMN, Cardinality, Field, Layout, ValueType,
};
use crate::row::{Buffer, Error, ErrorKind, Value};
use crate::schema::Mode;
use crate::value::load::Load;

/// Bounds the memory for an input whose keys are data, and so never repeat.
const MAX_REMEMBERED_SUGGESTIONS: usize = 1024;
/// A column's name has at most 300 characters, of up to four bytes each.
const MAX_KEY_BYTES: usize = 1200;

/// The keys that a row, or one of its records, may have.
#[derive(Clone, Debug, Default)]
pub(super) struct Object {
    pub members: Vec<Member>,
    pub names: NameIndex,
    /// Columns that exist, and that no row may give a value.
    unwritable: Vec<String>,
    is_root: bool,
    /// How many members every object must have.
    pub mandatory_count: usize,
    /// Counts the objects that have been read, so that nothing has to be reset between them.
    pub current_object: u64,
    /// For each unknown key so far, the member that it may be a typo for.
    suggestions: HashMap<Box<str>, Option<usize>>,
}

/// One key of an [`Object`]: its field, and what was last seen of it.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub name: Box<str>,
    pub key: Key,
    pub number: u32,
    pub value_type: ValueType,
    pub is_repeated: bool,
    /// Whether it is an array whose elements share one field.
    pub is_packed: bool,
    may_be_null: bool,
    has_default: bool,
    pub is_mandatory: bool,
    /// The keys of a `RECORD`. Any other type has none.
    pub record: Option<Box<Object>>,
    /// The parent's `current_object` when it last had this key.
    pub last_seen_in: u64,
    /// Whether it was null or an empty array then.
    pub was_empty: bool,
    /// How many bytes the length of its last long string took, as a guess for the next.
    pub length_width: usize,
}

/// Which member each column of a file fills.
pub(super) struct Binding {
    /// None for a column that is skipped.
    pub members: Vec<Option<usize>>,
    /// Why no row with these columns can be taken, if that is so.
    refusal: Option<Error>,
}

impl Binding {
    /// For each column, whether a NULL in it takes any work. `object` is the one that was bound.
    pub fn minds_null(&self, object: &Object) -> impl Iterator<Item = bool> {
        self.members
            .iter()
            .map(|index| index.is_some_and(|index| object.members[index].minds_null()))
    }

    /// Fails if a column is given twice, or a mandatory one is missing.
    #[inline(always)]
    pub fn check(&self) -> Result<(), Error> {
        self.refusal.as_ref().map_or(Ok(()), |refusal| Err(refusal.clone()))
    }
}

#[cold]
pub(super) fn given_twice(name: &str) -> Error {
    Error::new("it is given twice").within(name)
}

impl Object {
    pub fn root(layout: &Layout<'_>) -> Self {
        let unwritable = layout.table().columns().iter().filter(|column| !column.is_writable());
        Self {
            unwritable: unwritable.map(|column| column.name.clone()).collect(),
            is_root: true,
            ..Self::new(layout.fields())
        }
    }

    fn new(fields: &[Field<'_>]) -> Self {
        let members: Vec<_> = fields.iter().map(Member::new).collect();
        let mut names = NameIndex::default();
        for (index, member) in members.iter().enumerate() {
            names.insert(&member.name, index);
        }
        Self {
            names,
            mandatory_count: members.iter().filter(|member| member.is_mandatory).count(),
            members,
            ..Self::default()
        }
    }

    /// The member that a name stands for; none for an unknown name that may be ignored.
    ///
    /// `scratch` is space for the name in lower case.
    #[inline]
    pub fn look_up(
        &mut self,
        name: &str,
        ignores_unknown: bool,
        scratch: &mut Vec<u8>,
    ) -> Result<Option<usize>, Error> {
        match self.names.find(name.as_bytes(), scratch) {
            // Without its _CHANGE_TYPE, a DELETE would be stored as one more row.
            None if !ignores_unknown || self.is_root_column(name, CHANGE_TYPE_COLUMN) => {
                Err(self.unknown_name(name))
            }
            member => Ok(member),
        }
    }

    fn is_root_column(&self, name: &str, column: &str) -> bool {
        self.is_root && name.eq_ignore_ascii_case(column)
    }

    #[cold]
    fn unknown_name(&mut self, name: &str) -> Error {
        let name = &name[..name.floor_char_boundary(MAX_KEY_BYTES)];
        let is_change = self.is_root_column(name, CHANGE_TYPE_COLUMN)
            || self.is_root_column(name, CHANGE_SEQUENCE_COLUMN);
        let error = if is_change {
            let reason = "the row is an upsert or a delete, and change data capture is off";
            Error::of_kind(ErrorKind::ChangeWithoutCdc, reason)
        } else if self.unwritable.iter().any(|column| column.eq_ignore_ascii_case(name)) {
            Error::of_kind(ErrorKind::UnknownColumn, "BigQuery takes no value for this column")
        } else {
            let suggestion = self.suggestion(name).map(|name| format!("; did you mean `{name}`?"));
            let reason = format!("the table has no such column{}", suggestion.unwrap_or_default());
            Error::of_kind(ErrorKind::UnknownColumn, reason)
        };
        error.within(if name.is_empty() { "\"\"" } else { name })
    }

    /// The error for an object that lacks a mandatory member.
    #[cold]
    pub fn missing_member(&self) -> Error {
        let mut mandatory = self.members.iter().filter(|member| member.is_mandatory);
        let member = mandatory.find(|member| member.last_seen_in != self.current_object);
        let name = member.map_or("", |member| &member.name);
        Error::of_kind(ErrorKind::Missing, "it is REQUIRED, and missing").within(name)
    }

    /// Prepares for rows that all have the columns of these `names`, as those of one CSV file do.
    pub fn bind<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> Binding {
        self.current_object += 1;
        let mut scratch = Vec::new();
        let mut binding = Binding { members: Vec::new(), refusal: None };
        let mut mandatory_left = self.mandatory_count;
        for name in names {
            let index = self.names.find(name.as_bytes(), &mut scratch);
            binding.members.push(index);
            let Some(member) = index.map(|index| &mut self.members[index]) else { continue };
            if member.last_seen_in == self.current_object {
                binding.refusal = Some(given_twice(&member.name));
                continue;
            }
            member.last_seen_in = self.current_object;
            mandatory_left -= usize::from(member.is_mandatory);
        }
        if mandatory_left > 0 {
            binding.refusal.get_or_insert_with(|| self.missing_member());
        }
        binding
    }

    /// The name that an unknown key may be a typo for.
    ///
    /// The same typo is usually on every row, and the search compares it with every name.
    fn suggestion(&mut self, key: &str) -> Option<&str> {
        if !self.suggestions.contains_key(key) {
            if self.suggestions.len() == MAX_REMEMBERED_SUGGESTIONS {
                self.suggestions.clear();
            }
            let name = closest(key, self.members.iter().map(|member| &*member.name));
            let index = name.and_then(|name| self.names.find(name.as_bytes(), &mut Vec::new()));
            self.suggestions.insert(key.into(), index);
        }
        self.suggestions[key].map(|index| &*self.members[index].name)
    }

    /// What the object that was read last wants in a member that has a default.
    pub fn missing_value(&self, index: usize) -> MissingValue {
        let member = &self.members[index];
        if member.last_seen_in != self.current_object {
            MissingValue::Default
        } else if member.was_empty {
            MissingValue::Null
        } else {
            MissingValue::NotMissing
        }
    }
}

impl Member {
    /// Writes its value, or one element. The field of a packed array must have been opened.
    #[inline(always)]
    pub fn write(&self, value: &impl Value, out: &mut Buffer) {
        if self.is_packed {
            value.encode_element(out)
        } else {
            value.encode_field(self.number, out)
        }
    }

    /// The same for a value that was loaded from `text`.
    #[inline(always)]
    pub fn write_loaded<T: Load + Value>(&self, value: &T, text: &[u8], out: &mut Buffer) {
        if out.wire == Wire::Text && T::is_wire_text(text) {
            out.bytes_field(self.number, text);
        } else {
            self.write(value, out);
        }
    }

    /// Whether a NULL takes any work: it is refused, or must be told from the column's default.
    pub fn minds_null(&self) -> bool {
        !self.may_be_null || self.has_default
    }

    /// Fails unless the member may be NULL.
    #[inline(always)]
    pub fn check_null(&self) -> Result<(), Error> {
        match self.may_be_null {
            true => Ok(()),
            false => Err(Error::of_kind(ErrorKind::Missing, "it is REQUIRED, and cannot be null")),
        }
    }

    fn new(field: &Field<'_>) -> Self {
        let is_mandatory = field.cardinality == Cardinality::Required;
        Self {
            name: field.column.name.as_str().into(),
            key: Key::new(&field.column.name),
            number: field.number,
            value_type: field.value_type,
            is_repeated: field.cardinality == Cardinality::Repeated,
            is_packed: field.is_packed(),
            may_be_null: !is_mandatory && field.column.mode != Mode::Required,
            has_default: field.column.default.is_some(),
            is_mandatory,
            record: field.record().map(|record| Box::new(Object::new(&record.fields))),
            last_seen_in: 0,
            was_empty: false,
            length_width: 1,
        }
    }
}
