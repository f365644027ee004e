//! Reads the options of a column.

use serde_json::{Value, json};

use super::parser::{Parsed, Parser, Reported};
use crate::diagnostic::Diagnostic;
use crate::schema::column::{DATA_POLICY_LIST, GOVERNANCE_TAGS};
use crate::schema::places::ColumnPart;
use crate::schema::{Column, Generated};

const NAMES: [&str; 4] = ["description", "rounding_mode", "data_policies", "data_governance_tags"];
const POLICY_EXAMPLE: &str = r#"write it as ["{'name':'project.region-us.policy'}"]"#;

impl Parser<'_> {
    pub fn column_options(&mut self, column: &mut Column) -> Parsed<()> {
        self.options(|parser, name, name_span| {
            let value_span = parser.cursor.next.span();
            let generation = column.generated.as_mut();
            match (name, generation.and_then(|how| how.other_keys.get_mut(Generated::DETAILS))) {
                ("description", _) => {
                    column.places.add(ColumnPart::Description, value_span);
                    column.description = parser.description()?;
                }
                ("rounding_mode", _) => {
                    column.places.add(ColumnPart::Rounding, value_span);
                    column.rounding = Some(parser.rounding()?);
                }
                ("data_policies", _) => {
                    column.places.add(ColumnPart::DataPolicies, value_span);
                    let policies = parser.array(POLICY_EXAMPLE, Self::data_policy)?;
                    column
                        .other_keys
                        .insert(DATA_POLICY_LIST.into(), json!({"dataPolicies": policies}));
                }
                ("data_governance_tags", _) => {
                    let (key, inner_key) = GOVERNANCE_TAGS;
                    column.other_keys.insert(key.into(), json!({inner_key: parser.pairs()?}));
                }
                ("asynchronous", Some(details)) => {
                    details[Generated::ASYNCHRONOUS] = parser.boolean()?.into();
                }
                _ if name.starts_with("policy_tag") => {
                    let help = "keep this table's schema as JSON or YAML";
                    return Err(parser.error(name_span, "SQL cannot set policy tags", help));
                }
                _ => {
                    parser
                        .findings
                        .report(name_span, Diagnostic::unknown("column option", name, &NAMES));
                    return Err(Reported);
                }
            }
            Ok(())
        })
    }

    /// SQL names a policy as `PROJECT.region-LOCATION.ID`, and the REST API by its path.
    fn data_policy(&mut self) -> Parsed<Value> {
        let span = self.cursor.next.span();
        let written = self.string()?;
        let to_path = || {
            let object: Value = serde_json::from_str(&written.replace('\'', "\"")).ok()?;
            let (project, rest) = object.get("name")?.as_str()?.split_once(".region-")?;
            let (location, id) = rest.split_once('.')?;
            Some(format!("projects/{project}/locations/{location}/dataPolicies/{id}"))
        };
        let path = to_path()
            .ok_or_else(|| self.error(span, "this names no data policy", POLICY_EXAMPLE))?;
        Ok(json!({"name": path}))
    }
}
