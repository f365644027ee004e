//! Rows on the wire: the traits that generated structs implement, and the [`Batch`] they go into.

mod batch;
mod buffer;
#[doc(hidden)]
pub mod custom;
#[cfg(feature = "prost-types")]
mod descriptor;
mod error;
mod field;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod limit;

pub use batch::{Batch, Dynamic, Rows};
#[doc(hidden)]
pub use buffer::Buffer;
#[cfg(feature = "prost-types")]
pub use descriptor::{LossyDescriptor, to_descriptor_proto};
#[cfg(feature = "ndjson")]
pub(crate) use error::Misreading;
pub use error::{Error, ErrorKind};
#[doc(hidden)]
pub use field::Value;

use crate::Wire;

/// A struct of columns: a row, or a `RECORD` in one. Generated code implements it.
pub trait Record {
    /// Writes each field that has a value.
    #[doc(hidden)]
    fn encode(&self, out: &mut Buffer);

    /// Holds each value against its column's `maxLength` or precision.
    ///
    /// # Errors
    /// Names the first column whose value is beyond it.
    #[inline]
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// A whole row of one table. Generated code implements it.
pub trait Row: Record {
    /// The serialised, self-contained `DescriptorProto` of these rows.
    const DESCRIPTOR: &'static [u8];
    /// The wire that the descriptor was made for.
    const WIRE: Wire;
    /// Whether some column has a user's type, so that encoding can fail.
    #[doc(hidden)]
    const CONVERTS: bool = false;
}

/// Rows that know the id of their table. Generated code implements it.
pub trait TableRow: Row {
    /// The id of the live table, without its project and dataset.
    const TABLE_ID: &'static str;
}

/// A prost message that knows its descriptor. Generated code implements it when asked to.
pub trait Described {
    /// The serialised, self-contained `DescriptorProto` of these messages.
    const DESCRIPTOR: &'static [u8];
}
