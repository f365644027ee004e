//! One column of a checked table.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Type;
use super::places::{ColumnPart, Places};

/// The one of a column's other keys that holds its data policies.
pub(super) const DATA_POLICY_LIST: &str = "dataPolicyList";

/// The service has a column's data policies under both of these.
pub(super) const DATA_POLICY_KEYS: [&str; 2] = ["dataPolicies", DATA_POLICY_LIST];

/// The one of a column's other keys that holds its data governance tags, and their key inside it.
pub(super) const GOVERNANCE_TAGS: (&str, &str) = ("dataGovernanceTagsInfo", "dataGovernanceTags");

/// Keys that bqschema has no use for, kept so that they can be sent on unchanged.
pub(crate) type OtherKeys = BTreeMap<String, serde_json::Value>;

/// A column, or a field of a `RECORD`.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name, spelled as in the file. BigQuery compares names without regard to letter case.
    pub name: String,
    /// The type and its parameters.
    pub kind: Type,
    /// Whether it may be NULL, or is an array.
    pub mode: Mode,
    /// What it holds, in words.
    pub description: Option<String>,
    /// The SQL expression for rows that give it no value.
    pub default: Option<String>,
    /// How a decimal is rounded to its scale, where the file states that.
    pub rounding: Option<Rounding>,
    /// How its strings compare, where the file states that. It is empty for the case-sensitive default.
    pub collation: Option<String>,
    /// The names of the policy tags that restrict access to it, where the file states them.
    pub policy_tags: Option<Vec<String>>,
    /// How BigQuery computes it, if it does.
    pub generated: Option<Generated>,
    pub(crate) other_keys: OtherKeys,
    pub(super) places: Places<ColumnPart>,
}

impl Column {
    /// A `NULLABLE` column with no other settings.
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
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
            places: Places::default(),
        }
    }

    /// The same column with another mode.
    #[must_use]
    pub fn with_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    pub(crate) fn states_data_policies(&self) -> bool {
        DATA_POLICY_KEYS.iter().any(|key| self.other_keys.contains_key(*key))
    }

    /// The names of its data policies, under whichever key they stand.
    pub(crate) fn data_policies(&self) -> BTreeSet<&str> {
        let values = DATA_POLICY_KEYS.iter().filter_map(|key| self.other_keys.get(*key));
        let lists =
            values.filter_map(|value| value.get("dataPolicies").unwrap_or(value).as_array());
        lists.flatten().filter_map(|policy| policy["name"].as_str()).collect()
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
#[non_exhaustive]
pub enum Mode {
    /// May be NULL. This is the default.
    Nullable,
    /// Never NULL.
    Required,
    /// An array, which is never NULL and holds no NULL.
    Repeated,
}

impl Mode {
    /// Its name, as BigQuery spells it.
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
#[non_exhaustive]
pub enum Rounding {
    /// 2.5 becomes 3.
    #[default]
    HalfAwayFromZero,
    /// 2.5 becomes 2.
    HalfEven,
}

impl Rounding {
    pub(super) const ALL: [Self; 2] = [Self::HalfAwayFromZero, Self::HalfEven];

    /// Its name, as BigQuery spells it.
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
    /// The one of its other keys that holds the three below.
    pub(super) const DETAILS: &str = "generatedExpressionInfo";
    pub(super) const EXPRESSION: &str = "generationExpression";
    pub(super) const STORED: &str = "stored";
    pub(super) const ASYNCHRONOUS: &str = "asynchronous";

    /// Whether writers are barred from supplying a value.
    pub fn is_always(&self) -> bool {
        let mode = self.generated_mode.as_deref();
        !mode.is_some_and(|mode| mode.eq_ignore_ascii_case("GENERATED_BY_DEFAULT"))
    }
}
