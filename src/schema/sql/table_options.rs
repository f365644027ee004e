//! Reads the options of a table, as the keys that a table resource has for them.

use std::ops::Range;

use serde_json::{Value, json};

use super::options::EXAMPLE;
use super::parser::{Parsed, Parser, Reported};
use super::tokens::Kind;
use crate::diagnostic::{Diagnostic, closest};
use crate::schema::places::TablePart;
use crate::schema::properties::SqlOption;
use crate::schema::table::Draft;
use crate::schema::{MILLISECONDS_PER_DAY, Properties, TableOption};
use crate::{Interval, Timestamp};

/// The key of the `tags` option.
pub(super) const RESOURCE_TAGS: &str = "resourceTags";
/// The key that holds the settings of an Iceberg table.
pub(super) const BIGLAKE: &str = "biglakeConfiguration";
/// The key of `WITH CONNECTION` in it.
pub(super) const CONNECTION: &str = "connectionId";
/// Each of its options, with its key in it.
pub(super) const BIGLAKE_OPTIONS: [(&str, &str); 3] =
    [("file_format", "fileFormat"), ("table_format", "tableFormat"), ("storage_uri", "storageUri")];

impl Parser<'_> {
    pub fn table_options(&mut self, draft: &mut Draft) -> Parsed<()> {
        self.options(|parser, name, name_span| {
            let properties = &mut draft.properties;
            if name == "description" {
                draft.places.add(TablePart::Description, name_span);
                properties.description = parser.description()?;
            } else if name == "tags" {
                properties.other_keys.insert(RESOURCE_TAGS.to_owned(), parser.pairs()?);
            } else if let Some((_, key)) = BIGLAKE_OPTIONS.iter().find(|(known, _)| *known == name)
            {
                set_biglake(properties, key, parser.string()?);
            } else if let Some(option) =
                TableOption::ALL.into_iter().find(|option| option.sql_name() == Some(name))
            {
                parser.reviewed_option(option, name_span, properties)?;
            } else {
                parser.other_option(name, name_span, properties)?;
            }
            Ok(())
        })
    }

    fn reviewed_option(
        &mut self,
        option: TableOption,
        name_span: Range<usize>,
        properties: &mut Properties,
    ) -> Parsed<()> {
        let value: Value = match option {
            TableOption::FriendlyName | TableOption::DefaultCollation => self.string()?.into(),
            TableOption::Labels => self.pairs()?,
            TableOption::PartitionFilter => self.boolean()?.into(),
            TableOption::Encryption => json!({"kmsKeyName": self.string()?}),
            TableOption::DefaultRounding => self.rounding()?.name().into(),
            TableOption::MaxStaleness => self.interval()?.to_string().into(),
            TableOption::PartitionExpiry | TableOption::Expiry => {
                let start = self.cursor;
                let milliseconds = match option {
                    TableOption::Expiry => self.constant_milliseconds()?,
                    _ => self.days_as_milliseconds()?,
                };
                let is_whole_value = self.cursor.is_at(',') || self.cursor.is_at(')');
                let Some(milliseconds) = milliseconds.filter(|_| is_whole_value) else {
                    // An expiry such as "in a week" is no fact about the schema.
                    self.cursor = start;
                    let name = option.sql_name().unwrap_or_default();
                    return self.other_option(name, name_span, properties);
                };
                milliseconds.to_string().into()
            }
        };
        let keys = match (option, &mut properties.time_partitioning) {
            (TableOption::PartitionExpiry, Some(by_time)) => &mut by_time.other_keys,
            (TableOption::PartitionExpiry, None) => {
                let help = "add PARTITION BY with a date or a time, or remove the option";
                return Err(self.error(
                    name_span,
                    "the table has no partitions that could expire",
                    help,
                ));
            }
            _ => &mut properties.other_keys,
        };
        keys.insert(option.key().to_owned(), value);
        Ok(())
    }

    /// BigQuery keeps adding options, so one that is not known is kept, unless it looks like a typo.
    fn other_option(
        &mut self,
        name: &str,
        name_span: Range<usize>,
        properties: &mut Properties,
    ) -> Parsed<()> {
        let reviewed = TableOption::ALL.into_iter().filter_map(TableOption::sql_name);
        let known: Vec<_> = ["description", "tags"].into_iter().chain(reviewed).collect();
        if closest(name, known.iter().copied()).is_some_and(|meant| meant != name) {
            self.findings.report(name_span, Diagnostic::unknown("table option", name, &known));
            return Err(Reported);
        }
        let value = self.expression(EXAMPLE)?;
        let message = format!(
            "BigQuery's REST API cannot set this `{name}`, so it is not reviewed or applied"
        );
        let help = "set it on the live table with ALTER TABLE ... SET OPTIONS";
        self.findings.report(name_span, Diagnostic::warning(message).with_help(help));
        properties.sql_options.push(SqlOption { name: name.to_owned(), value });
        Ok(())
    }

    /// Gives none if the value is computed.
    fn days_as_milliseconds(&mut self) -> Parsed<Option<i64>> {
        const HELP: &str = "write a number such as 7 or 0.5";
        let start = self.cursor;
        let days = self.expression(HELP)?.parse::<f64>().ok();
        let is_one_token = self.cursor.previous.start == start.next.start;
        if days.is_none() && !is_one_token {
            return Ok(None);
        }
        let milliseconds = days.map(|days| (days * MILLISECONDS_PER_DAY).round());
        match milliseconds.filter(|count| (0.0..i64::MAX as f64).contains(count)) {
            Some(count) => Ok(Some(count as i64)),
            None => {
                Err(self.error(self.cursor.span_since(&start), "expected a number of days", HELP))
            }
        }
    }

    /// A timestamp as milliseconds since 1970. Gives none if the value is computed.
    fn constant_milliseconds(&mut self) -> Parsed<Option<i64>> {
        const HELP: &str = r#"write it as TIMESTAMP "2030-01-01 00:00:00 UTC""#;
        if self.cursor.pass_keywords(&["TIMESTAMP_MILLIS"]) && self.cursor.pass('(') {
            if self.cursor.next.kind != Kind::Number && !self.cursor.is_at('-') {
                return Ok(None);
            }
            let milliseconds = self.integer()?;
            return Ok(self.cursor.pass(')').then_some(milliseconds));
        }
        self.cursor.pass_keywords(&["TIMESTAMP"]);
        let is_call = self.cursor.pass('(');
        if self.cursor.next.kind != Kind::String {
            return Ok(None);
        }
        let span = self.cursor.next.span();
        let text = self.string()?;
        if is_call && !self.cursor.pass(')') {
            return Ok(None);
        }
        let instant = text.parse::<Timestamp>();
        let instant = instant.map_err(|error| self.error(span, error.to_string(), HELP))?;
        Ok(Some(instant.unix_micros().div_euclid(1000)))
    }

    /// `INTERVAL 15 MINUTE`, or `INTERVAL "4:0:0" HOUR TO SECOND` and its like.
    fn interval(&mut self) -> Parsed<Interval> {
        const HELP: &str = r#"write it as INTERVAL 15 MINUTE or INTERVAL "4:0:0" HOUR TO SECOND"#;
        let start = self.cursor;
        self.expect_keywords(&["INTERVAL"], HELP)?;
        let is_quoted = self.cursor.next.kind == Kind::String;
        let amount = if is_quoted { self.string()? } else { self.integer()?.to_string() };
        let first_unit = self.cursor.advance().text.to_ascii_uppercase();
        let has_range = self.cursor.pass_keywords(&["TO"]);
        let last_unit = if has_range {
            self.cursor.advance().text.to_ascii_uppercase()
        } else {
            first_unit.clone()
        };
        let interval = interval_of(&amount, &first_unit, &last_unit);
        interval
            .ok_or_else(|| self.error(self.cursor.span_since(&start), "expected an interval", HELP))
    }
}

pub(super) fn set_biglake(properties: &mut Properties, key: &str, value: String) {
    properties.other_keys.entry(BIGLAKE.to_owned()).or_default()[key] = value.into();
}

/// Pads an amount in these units to the `Y-M D H:M:S` that a value of an interval has.
fn interval_of(amount: &str, first_unit: &str, last_unit: &str) -> Option<Interval> {
    let before = match first_unit {
        "YEAR" => "",
        "DAY" => "0-0 ",
        "HOUR" => "0-0 0 ",
        "MINUTE" => "0-0 0 0:",
        "SECOND" => "0-0 0 0:0:",
        _ => return None,
    };
    let after = match last_unit {
        "DAY" => " 0:0:0",
        "HOUR" => ":0:0",
        "MINUTE" => ":0",
        "SECOND" => "",
        _ => return None,
    };
    // A lone count of minutes or seconds may be 60 or more, which that form does not allow.
    let seconds = match (first_unit, amount.parse::<u32>().map(u64::from)) {
        ("MINUTE", Ok(minutes)) => minutes * 60,
        ("SECOND", Ok(seconds)) => seconds,
        _ => return format!("{before}{amount}{after}").parse().ok(),
    };
    format!("0-0 0 {}:{}:{}", seconds / 3600, seconds / 60 % 60, seconds % 60).parse().ok()
}
