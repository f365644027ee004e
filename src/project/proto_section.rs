//! The `[proto]` section of `bqschema.toml`. Its values are checked, since they are written into code.

use serde::Deserialize;

use crate::schema::is_classic_name;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ProtoSection {
    pub go_package: Option<GoPackage>,
    pub java_package: Option<JavaPackage>,
}

impl ProtoSection {
    pub const NONE: Self = Self { go_package: None, java_package: None };

    pub fn suits_java(&self) -> bool {
        self.java_package.is_some()
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct GoPackage(String);

impl GoPackage {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for GoPackage {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~".contains(c);
        if path.split('/').all(|part| !part.is_empty() && part.chars().all(is_allowed)) {
            return Ok(Self(path));
        }
        Err(format!("`{path}` is not a Go import path, such as `example.com/shop/rows`"))
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct JavaPackage(String);

impl JavaPackage {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for JavaPackage {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.split('.').all(is_classic_name) {
            return Ok(Self(name));
        }
        Err(format!("`{name}` is not a Java package, such as `com.example.shop`"))
    }
}
