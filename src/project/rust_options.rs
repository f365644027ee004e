//! What users may ask of typed rows, in `bqschema.toml` or directly.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;
use toml::Spanned;

use crate::schema::is_classic_name;

/// Additions to every struct of the typed rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RustOptions {
    /// Implements serde's traits, as the JSON that `bq load` takes.
    pub serde: bool,
    /// Besides `Clone`, `Debug`, `PartialEq` and, where it invents no value, `Default`.
    pub derives: Vec<Derive>,
}

/// The `[rust]` section of `bqschema.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RustSection {
    serde: bool,
    derives: Vec<Derive>,
    /// By the table's name, a dot, and the column's dotted path.
    pub types: BTreeMap<Spanned<String>, RustType>,
}

/// A type as Rust writes it, such as `uuid::Uuid` or `chrono::DateTime<chrono::Utc>`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct RustType(String);

impl RustType {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// It is written into code, so it must be one type and nothing else.
impl TryFrom<String> for RustType {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut open_brackets = Vec::new();
        let is_in_place = |character: char| match character {
            '<' | '[' => {
                open_brackets.push(character);
                true
            }
            '>' => open_brackets.pop() == Some('<'),
            ']' => open_brackets.pop() == Some('['),
            ',' | ';' | ' ' => !open_brackets.is_empty(),
            other => other.is_alphanumeric() || "_:#".contains(other),
        };
        if !text.is_empty() && text.chars().all(is_in_place) && open_brackets.is_empty() {
            return Ok(Self(text));
        }
        Err(format!("`{text}` is not the path of a type, such as `uuid::Uuid` or `crate::Status`"))
    }
}

impl RustOptions {
    /// What either this or `bqschema.toml` asks for.
    pub(crate) fn with(mut self, other: &RustSection) -> Self {
        self.serde |= other.serde;
        self.derives.extend_from_slice(&other.derives);
        self.derives.sort();
        self.derives.dedup();
        self
    }
}

/// The path of a derive macro, such as `Hash` or `schemars::JsonSchema`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Derive(String);

impl Derive {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Derive {
    type Err = String;

    fn from_str(path: &str) -> Result<Self, String> {
        if path.strip_prefix("::").unwrap_or(path).split("::").all(is_classic_name) {
            return Ok(Self(path.to_owned()));
        }
        Err(format!("`{path}` is not the path of a derive, such as `Hash` or `my_crate::Trait`"))
    }
}

impl TryFrom<String> for Derive {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        path.parse()
    }
}
