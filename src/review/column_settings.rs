//! Compares what two versions of a column say besides their name, type and mode.

use super::Rule;
use super::rules::*;
use crate::schema::Column;

const GOVERNANCE_TAGS: &str = "dataGovernanceTagsInfo";

pub(super) struct Difference {
    pub rule: &'static Rule,
    pub detail: String,
    /// Whether the new version does not mention the setting at all.
    pub is_left_out: bool,
}

pub(super) fn differences<'a>(
    old: &'a Column,
    new: &'a Column,
    is_nested: bool,
    is_in_primary_key: bool,
) -> Vec<Difference> {
    let mut found = Vec::new();
    let mut note =
        |rule, detail: String, is_left_out| found.push(Difference { rule, detail, is_left_out });
    let from_to = |before: Option<&str>, after: Option<&str>| {
        format!("{} to {}", before.unwrap_or("none"), after.unwrap_or("none"))
    };

    if old.default != new.default {
        let rule = match new.default {
            None => &DEFAULT_REMOVED,
            Some(_) if is_in_primary_key => &KEY_DEFAULT_SET,
            Some(_) => &DEFAULT_SET,
        };
        note(rule, from_to(old.default.as_deref(), new.default.as_deref()), new.default.is_none());
    }
    let rounding = |column: &Column| column.rounding.unwrap_or_default().name();
    let is_still_decimal = old.kind.name() == new.kind.name() || new.rounding.is_some();
    if rounding(old) != rounding(new) && is_still_decimal {
        let rule = match new.rounding {
            None => &SETTING_LEFT_OUT,
            Some(_) if is_nested => &NESTED_ROUNDING_CHANGED,
            Some(_) => &ROUNDING_CHANGED,
        };
        note(rule, format!("{} to {}", rounding(old), rounding(new)), new.rounding.is_none());
    }
    let collation =
        |column: &'a Column| column.collation.as_deref().filter(|name| !name.is_empty());
    if collation(old) != collation(new) {
        let rule = if new.collation.is_some() { &COLLATION_CHANGED } else { &SETTING_LEFT_OUT };
        note(rule, from_to(collation(old), collation(new)), new.collation.is_none());
    }
    let generation = |column: &'a Column| {
        column.generated.as_ref().map(|how| (how.is_always(), &how.other_keys))
    };
    if generation(old) != generation(new) {
        note(&GENERATION_CHANGED, "generatedColumn".into(), false);
    }
    if old.description != new.description {
        note(&DESCRIPTION_CHANGED, "description".into(), new.description.is_none());
    }

    let policy_tag = |column: &'a Column| column.policy_tags.as_ref()?.first().map(String::as_str);
    let tag_rule = |had_one: bool| if had_one { &POLICY_TAG_REMOVED } else { &POLICY_TAGS_CHANGED };
    if policy_tag(old) != policy_tag(new) {
        let detail = from_to(policy_tag(old), policy_tag(new));
        note(tag_rule(policy_tag(old).is_some()), detail, new.policy_tags.is_none());
    }
    let (old_tags, new_tags) =
        (old.other_keys.get(GOVERNANCE_TAGS), new.other_keys.get(GOVERNANCE_TAGS));
    if old_tags != new_tags {
        note(tag_rule(old_tags.is_some()), GOVERNANCE_TAGS.into(), new_tags.is_none());
    }
    if old.data_policies() != new.data_policies() {
        note(&DATA_POLICIES_CHANGED, "data policies".into(), !new.states_data_policies());
    }
    found
}
