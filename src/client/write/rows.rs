//! Rust values as the rows of a writer.

use std::marker::PhantomData;

use crate::ingest::Encode;
use crate::row::{Described, Dynamic, Error};
use crate::{Batch, Row};

/// Generated typed rows. `None` and an empty array take the column's default, if it has one.
#[derive(Debug)]
pub struct Typed<R>(PhantomData<fn(R)>);

impl<R: Row> Typed<R> {
    /// For rows of type `R`.
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<R: Row> Default for Typed<R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<R: Row> Encode for Typed<R> {
    type Row = R;

    fn descriptor(&self) -> &[u8] {
        R::DESCRIPTOR
    }

    fn encode(&mut self, row: &R, batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        batch.push_typed(row)
    }
}

/// prost messages, such as those of `compile-proto`.
#[derive(Debug)]
pub struct Prost<M> {
    descriptor: Vec<u8>,
    encoded: Vec<u8>,
    message: PhantomData<fn(M)>,
}

impl<M: prost::Message> Prost<M> {
    /// For messages of type `M`, whose self-contained descriptor is `M::DESCRIPTOR`.
    pub fn new(descriptor: &[u8]) -> Self {
        Self { descriptor: descriptor.to_vec(), encoded: Vec::new(), message: PhantomData }
    }
}

/// For messages that know their descriptor, which can then not be another's by mistake.
impl<M: prost::Message + Described> Default for Prost<M> {
    fn default() -> Self {
        Self::new(M::DESCRIPTOR)
    }
}

impl<M: prost::Message> Encode for Prost<M> {
    type Row = M;

    fn descriptor(&self) -> &[u8] {
        &self.descriptor
    }

    fn encode(&mut self, message: &M, batch: &mut Batch<Dynamic>) -> Result<(), Error> {
        self.encoded.clear();
        message.encode(&mut self.encoded).map_err(Error::new)?;
        batch.push_encoded(&self.encoded);
        Ok(())
    }
}
