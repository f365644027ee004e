//! The three kinds of row that a writer takes.

use std::convert::Infallible;
use std::marker::PhantomData;

use crate::ndjson::{self, JsonRow};
use crate::row::Error;
use crate::{Batch, Row, Wire};

/// A kind of row, with the descriptor that it is encoded for: [`Typed`], [`Prost`] or an
/// [`ndjson::Encoder`]. The two travel together, since BigQuery drops unknown fields in silence.
pub trait Encode {
    /// What [`Writer::write`](super::Writer::write) takes.
    type Row: ?Sized;

    /// The serialised `DescriptorProto`.
    fn descriptor(&self) -> &[u8];

    #[doc(hidden)]
    fn encode(&mut self, row: &Self::Row, batch: &mut Batch<JsonRow>) -> Result<(), Error>;

    /// JSON alone can tell NULL from absent.
    #[doc(hidden)]
    fn as_json(&self) -> Option<&ndjson::Encoder> {
        None
    }
}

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

    fn encode(&mut self, row: &R, batch: &mut Batch<JsonRow>) -> Result<(), Error> {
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

impl<M: prost::Message> Encode for Prost<M> {
    type Row = M;

    fn descriptor(&self) -> &[u8] {
        &self.descriptor
    }

    fn encode(&mut self, message: &M, batch: &mut Batch<JsonRow>) -> Result<(), Error> {
        self.encoded.clear();
        message.encode(&mut self.encoded).map_err(Error::new)?;
        let Ok(()) = batch.push_with(Wire::Text, |out| {
            out.extend(&self.encoded);
            Ok::<_, Infallible>(())
        });
        Ok(())
    }
}

/// One JSON object as text. An absent key takes the column's default, and `null` stays NULL.
impl Encode for ndjson::Encoder {
    type Row = str;

    fn descriptor(&self) -> &[u8] {
        self.descriptor()
    }

    fn encode(&mut self, row: &str, batch: &mut Batch<JsonRow>) -> Result<(), Error> {
        self.push(row.as_bytes(), batch)
    }

    fn as_json(&self) -> Option<&ndjson::Encoder> {
        Some(self)
    }
}
