//! What a thread needs to encode rows of any format for one table.

use std::sync::Arc;

use super::members::Object;
use super::{MissingValue, Options};
use crate::Wire;
use crate::layout::Layout;
use crate::value::load::Dialect;

#[derive(Clone, Debug)]
pub(super) struct TableEncoder {
    pub root: Object,
    pub values: ValueEncoder,
    pub wire: Wire,
    pub descriptor: Arc<[u8]>,
    /// Indexes into the root's members.
    pub fields_with_default: Vec<usize>,
}

/// The readings that the user has chosen, and the space that reading a value takes.
#[derive(Clone, Debug)]
pub(super) struct ValueEncoder {
    pub options: Options,
    pub dialect: Dialect,
    /// Space for a string without its escapes.
    pub unescaped: Vec<u8>,
    /// Space for base64's bytes, and for a key in lower case.
    pub decoded: Vec<u8>,
}

impl TableEncoder {
    pub fn new(layout: &Layout<'_>, options: Options) -> Self {
        let fields = layout.fields();
        let has_default = |index: &usize| fields[*index].column.default.is_some();
        Self {
            root: Object::root(layout),
            values: ValueEncoder::new(options),
            wire: layout.format().wire,
            descriptor: layout.descriptor().into(),
            fields_with_default: (0..fields.len()).filter(has_default).collect(),
        }
    }

    /// What the row that was encoded last wants in each column that has a default.
    pub fn missing_values(&self) -> impl Iterator<Item = MissingValue> + Clone {
        self.fields_with_default.iter().map(|&index| self.root.missing_value(index))
    }
}

impl ValueEncoder {
    pub fn new(options: Options) -> Self {
        Self { options, dialect: options.dialect(), unescaped: Vec::new(), decoded: Vec::new() }
    }
}
