//! BigQuery's value types: from text, to text, and to the wire.

/// How `TIME`, `DATETIME`, `NUMERIC` and `BIGNUMERIC` values travel. BigQuery takes both ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "codegen", derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Wire {
    /// As strings, which no other language or emulator misreads
    #[default]
    Text,
    /// As bit fields and scaled integers, which are smaller
    Packed,
}
