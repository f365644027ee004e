//! Hands a descriptor to clients that want it decoded.

use std::fmt;

use prost::Message;
use prost_types::DescriptorProto;

/// A descriptor that `prost_types` cannot hold whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LossyDescriptor;

/// Decodes a `DESCRIPTOR` for a client that takes `prost_types::DescriptorProto`.
///
/// # Errors
/// The table has a flexible column name. `prost_types` would drop its `column_name` option, and
/// the values would then miss their column.
pub fn to_descriptor_proto(descriptor: &[u8]) -> Result<DescriptorProto, LossyDescriptor> {
    let decoded = DescriptorProto::decode(descriptor).ok();
    decoded.filter(|decoded| decoded.encoded_len() == descriptor.len()).ok_or(LossyDescriptor)
}

impl fmt::Display for LossyDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("prost_types would lose part of this descriptor, such as a `column_name`; send it as bytes")
    }
}

impl std::error::Error for LossyDescriptor {}
