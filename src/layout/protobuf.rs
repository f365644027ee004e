//! The labels and types that fields are given, with their numbers in `descriptor.proto`.

/// The extension that names a field's column, as `.proto` text refers to it.
#[cfg(feature = "builder")]
pub(crate) const COLUMN_NAME_OPTION: &str = "google.cloud.bigquery.storage.v1.column_name";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Optional = 1,
    Required = 2,
    Repeated = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProtoType {
    Double = 1,
    Int64 = 3,
    Int32 = 5,
    Bool = 8,
    String = 9,
    Message = 11,
    Bytes = 12,
}

impl ProtoType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Int64 => "int64",
            Self::Int32 => "int32",
            Self::Bool => "bool",
            Self::String => "string",
            Self::Message => "message",
            Self::Bytes => "bytes",
        }
    }

    #[cfg(feature = "builder")]
    pub fn of_scalar(name: &str) -> Option<Self> {
        let scalars =
            [Self::String, Self::Int64, Self::Double, Self::Bool, Self::Int32, Self::Bytes];
        scalars.into_iter().find(|scalar| scalar.name() == name)
    }
}
