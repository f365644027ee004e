//! Encoded rows, ready for a writer.

use std::marker::PhantomData;

use super::buffer::split_field;
use super::{Buffer, Error, Row};
use crate::Wire;

/// `ProtoRows.serialized_rows`.
const ROWS_FIELD: u32 = 1;

/// Rows of type `R`, encoded one after another in a buffer that can be used again.
pub struct Batch<R> {
    buffer: Buffer,
    rows: usize,
    /// How many bytes the last row's length took, which is the best guess for the next.
    width: usize,
    row_type: PhantomData<fn(R)>,
}

/// The row type of a [`Batch`] whose table is known only at run time.
#[derive(Clone, Copy, Debug)]
pub enum Dynamic {}

impl<R: Row> Batch<R> {
    /// Encodes a row. Once the buffer has grown, this allocates nothing.
    ///
    /// # Errors
    /// A value is beyond its column's `maxLength` or precision, or is of a user's type and
    /// does not convert. The batch is then as it was.
    #[inline]
    pub fn push(&mut self, row: &R) -> Result<(), Error> {
        self.push_typed(row)
    }
}

impl<R> Batch<R> {
    /// An empty batch.
    pub fn new() -> Self {
        Self { buffer: Buffer::default(), rows: 0, width: 1, row_type: PhantomData }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Forgets the rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.buffer.truncate(0);
        self.rows = 0;
    }

    /// Makes room for rows of this many bytes more.
    pub fn reserve(&mut self, bytes: usize) {
        self.buffer.reserve(bytes);
    }

    /// Each row's serialised message, for another client's `serialized_rows`.
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(self.as_proto_rows(), self.rows)
    }

    /// All the rows as one serialised `ProtoRows`.
    pub fn as_proto_rows(&self) -> &[u8] {
        self.buffer.as_slice()
    }

    /// How many bytes the rows add to a request.
    #[inline]
    pub fn byte_len(&self) -> usize {
        self.buffer.len()
    }

    #[inline(always)]
    pub(crate) fn push_typed<T: Row>(&mut self, row: &T) -> Result<(), Error> {
        row.check()?;
        self.push_with(
            T::WIRE,
            #[inline(always)]
            |out| {
                row.encode(out);
                if T::CONVERTS { out.failure.take().map_or(Ok(()), Err) } else { Ok(()) }
            },
        )
    }

    /// Adds a message that is serialised already.
    #[cfg(feature = "client")]
    pub(crate) fn push_encoded(&mut self, message: &[u8]) {
        self.buffer.bytes_field(ROWS_FIELD, message);
        self.rows += 1;
    }

    /// Adds the row that `encode` writes, or nothing if it fails.
    #[inline(always)]
    pub(crate) fn push_with<E>(
        &mut self,
        wire: Wire,
        encode: impl FnOnce(&mut Buffer) -> Result<(), E>,
    ) -> Result<(), E> {
        let before = self.buffer.len();
        self.buffer.wire = wire;
        let open = self.buffer.open(ROWS_FIELD, self.width);
        encode(&mut self.buffer).inspect_err(|_| self.buffer.truncate(before))?;
        self.width = self.buffer.close(open);
        self.rows += 1;
        Ok(())
    }
}

impl<R> Default for Batch<R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R> std::fmt::Debug for Batch<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Batch({} rows, {} bytes)", self.rows, self.buffer.len())
    }
}

/// The rows of a [`Batch`], as slices.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    rest: &'a [u8],
    count: usize,
}

impl<'a> Rows<'a> {
    /// The `count` rows of a serialised `ProtoRows`.
    pub(crate) fn new(proto_rows: &'a [u8], count: usize) -> Self {
        Self { rest: proto_rows, count }
    }

    /// How much of the `ProtoRows` the rows that are left take up.
    #[cfg(feature = "client")]
    pub(crate) fn remaining_bytes(&self) -> usize {
        self.rest.len()
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (row, rest) = split_field(self.rest)?;
        (self.rest, self.count) = (rest, self.count - 1);
        Some(row)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Rows<'_> {}
