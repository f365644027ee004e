//! One column of a checked table.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Type;

/// Keys that bqschema has no use for, kept so that they can be sent on unchanged.
pub(crate) type OtherKeys = BTreeMap<String, serde_json::Value>;

/// A column, or a field of a `RECORD`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Spelled as in the file. BigQuery compares names without regard to letter case.
    pub name: String,
    /// The type and its parameters.
    pub kind: Type,
    /// Whether it may be NULL, or is an array.
    pub mode: Mode,
    /// Never empty.
    pub description: Option<String>,
    /// `defaultValueExpression`, as SQL.
    pub default: Option<String>,
    /// `roundingMode`, where the file states one.
    pub rounding: Option<Rounding>,
    /// `collation`, where the file states one. It is empty for the case-sensitive default.
    pub collation: Option<String>,
    /// The names in `policyTags`, where the file has that key.
    pub policy_tags: Option<Vec<String>>,
    /// `generatedColumn`.
    pub generated: Option<Generated>,
    pub(crate) other_keys: OtherKeys,
    pub(crate) span: Span,
}

/// Where a column's name stands in its file. It takes no part in comparisons.
#[derive(Clone, Debug, Default)]
pub(crate) struct Span(pub Range<usize>);

impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, kind: Type) -> Self {
        Self {
            name: name.into(),
            kind,
            mode: Mode::Nullable,
            description: None,
            default: None,
            rounding: None,
            collation: None,
            policy_tags: None,
            generated: None,
            other_keys: OtherKeys::new(),
            span: Span::default(),
        }
    }

    /// Whether every row must give it a value: it is `REQUIRED` and has no default.
    pub fn is_mandatory(&self) -> bool {
        self.mode == Mode::Required && self.default.is_none()
    }

    /// Whether a row may give it a value, which `FOREIGN` and always generated columns forbid.
    pub fn is_writable(&self) -> bool {
        let is_generated = self.generated.as_ref().is_some_and(Generated::is_always);
        !is_generated && !matches!(self.kind, Type::Foreign(_))
    }
}

/// Whether a column may be NULL, or is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// May be NULL. This is the default.
    Nullable,
    /// Never NULL.
    Required,
    /// An array, which is never NULL and holds no NULL.
    Repeated,
}

impl Mode {
    /// As BigQuery spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nullable => "NULLABLE",
            Self::Required => "REQUIRED",
            Self::Repeated => "REPEATED",
        }
    }
}

/// How BigQuery rounds digits beyond a column's scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    /// 2.5 becomes 3.
    #[default]
    HalfAwayFromZero,
    /// 2.5 becomes 2.
    HalfEven,
}

impl Rounding {
    /// As BigQuery spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::HalfAwayFromZero => "ROUND_HALF_AWAY_FROM_ZERO",
            Self::HalfEven => "ROUND_HALF_EVEN",
        }
    }
}

/// How BigQuery computes a generated column.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Generated {
    #[serde(alias = "generated_mode", skip_serializing_if = "Option::is_none")]
    pub(crate) generated_mode: Option<String>,
    #[serde(flatten)]
    pub(crate) other_keys: OtherKeys,
}

impl Generated {
    /// Whether writers are barred from supplying a value.
    pub fn is_always(&self) -> bool {
        let mode = self.generated_mode.as_deref();
        !mode.is_some_and(|mode| mode.eq_ignore_ascii_case("GENERATED_BY_DEFAULT"))
    }
}
