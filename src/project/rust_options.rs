//! What users may ask of typed rows, in `bqschema.toml` or directly.

use std::str::FromStr;

use serde::Deserialize;

use crate::schema::is_classic_name;

/// Additions to every struct of the typed rows.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RustOptions {
    /// Implements serde's traits, as the JSON that `bq load` takes.
    pub serde: bool,
    /// Besides `Clone`, `Debug`, `PartialEq` and, where it invents no value, `Default`.
    pub derives: Vec<Derive>,
}

impl RustOptions {
    /// What either of the two asks for.
    pub(crate) fn with(mut self, other: &Self) -> Self {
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
