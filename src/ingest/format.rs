//! Which format an input has, and how a file of that format is written.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::TextEncoding;

/// A format of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InputFormat {
    /// One object on each line, or one array of objects.
    Json,
    /// Fields with a delimiter between them, which the header shows.
    Csv,
    /// The same, with a tab for the delimiter.
    Tsv,
    /// Parquet, which needs the `parquet` feature.
    Parquet,
}

impl InputFormat {
    /// The format that a file's ending names, before any `.gz`. All other files are JSON.
    pub fn of_path(path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().to_string_lossy().to_ascii_lowercase();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        match name.rsplit_once('.') {
            Some((_, "csv")) => Self::Csv,
            Some((_, "tsv")) => Self::Tsv,
            Some((_, "parquet")) => Self::Parquet,
            _ => Self::Json,
        }
    }
}

/// How an [`Input`](super::Input) is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InputOptions {
    /// Unless set, the ending of the input's name decides.
    pub format: Option<InputFormat>,
    /// The encoding of text that has no byte order mark. Unless set, UTF-8.
    pub encoding: Option<TextEncoding>,
    /// What only CSV and TSV need.
    pub csv: CsvOptions,
}

/// How a CSV or TSV file is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CsvOptions {
    /// An ASCII character. Unless set, a `sep=` line decides, or else the header does.
    pub delimiter: Option<u8>,
    /// Whether the first row is data, and fields are matched to columns by position.
    pub no_header: bool,
    /// How many lines to pass at the start, such as those of a title.
    pub skip_rows: u64,
    /// The texts that mean NULL when they have no quotes. An empty field always does.
    pub nulls: Vec<String>,
    /// Whether numbers have a comma for their point.
    pub decimal_comma: bool,
}
