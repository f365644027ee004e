//! What a writer needs of any kind of row.

use super::MissingValue;
use crate::Batch;
use crate::row::{Dynamic, Error};

/// A kind of row, with the descriptor that it is encoded for.
///
/// The two travel together, since BigQuery drops fields that the descriptor lacks without a word.
pub trait Encode {
    /// One row, before it is encoded.
    type Row: ?Sized;

    /// The serialised `DescriptorProto`.
    fn descriptor(&self) -> &[u8];

    /// Adds a row to the batch.
    ///
    /// # Errors
    /// The table would not accept the row. The batch is then as it was.
    fn encode(&mut self, row: &Self::Row, batch: &mut Batch<Dynamic>) -> Result<(), Error>;

    /// The columns with a default in which a row can also ask for NULL.
    ///
    /// In any other column, a missing value takes the default if there is one.
    fn columns_with_default(&self) -> Vec<String> {
        Vec::new()
    }

    /// What the row that was encoded last wants in each of [`Self::columns_with_default`].
    fn missing_values(&self) -> impl Iterator<Item = MissingValue> + Clone {
        std::iter::empty()
    }
}
