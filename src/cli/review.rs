//! The commands that make schema changes reviewable.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::connection::Connection;
use super::options::{LayoutOptions, Schemas};
use super::outcome::{self, Outcome, Status, say};
use crate::client::DatasetId;
use crate::diagnostic::Diagnostic;
use crate::project::Project;
use crate::review::{RULES, ReportFormat, Review, Rule};

#[derive(Args)]
pub(super) struct Show {
    #[command(flatten)]
    schemas: Schemas,
    #[command(flatten)]
    layout: LayoutOptions,
}

impl Show {
    pub fn run(self) -> Outcome {
        outcome::print(crate::codegen::outline(&self.layout.load(&self.schemas.paths)?))?;
        Ok(Status::Fine)
    }
}

#[derive(Args)]
pub(super) struct Diff {
    /// OLD and NEW, each a folder or a file; with --against or --dataset, only NEW
    #[arg(value_name = "SCHEMAS")]
    paths: Vec<PathBuf>,
    /// Take the old side from this git revision
    #[arg(long, value_name = "GIT_REF", group = "baseline")]
    against: Option<String>,
    /// Take the old side from the live tables of this dataset
    #[arg(long, value_name = "PROJECT.DATASET", group = "baseline")]
    dataset: Option<DatasetId>,
    /// With --against, the folder whose .proto files record the field numbers [default: that of gen-proto]
    #[arg(long, value_name = "DIR", requires = "against")]
    proto_dir: Option<PathBuf>,
    /// How to print the changes
    #[arg(long, default_value = "text", ignore_case = true, value_parser = super::choices::report_format())]
    format: ReportFormat,
    /// Explain a rule, and compare nothing
    #[arg(long, value_name = "RULE", exclusive = true, hide_possible_values = true, value_parser = rule_ids())]
    explain: Option<&'static Rule>,
    #[command(flatten)]
    connection: Connection,
}

fn rule_ids() -> impl TypedValueParser<Value = &'static Rule> {
    PossibleValuesParser::new(RULES.iter().map(|rule| rule.id))
        .try_map(|id| Rule::named(&id).ok_or("no such rule"))
}

impl Diff {
    pub fn run(self) -> Outcome {
        if let Some(rule) = self.explain {
            let verdicts: String =
                rule.verdicts().map(|(what, verdict)| format!("  {what}: {verdict}\n")).concat();
            outcome::print(format!(
                "{}\n\n{}\n\n{verdicts}\n{}\n",
                rule.id, rule.when, rule.advice
            ))?;
            return Ok(Status::Fine);
        }
        if let Some(dataset) = &self.dataset {
            return self.against_live(dataset);
        }
        let (old, new) = match (&self.against, &self.paths[..]) {
            (Some(revision), paths) => {
                let proto_dir = self.proto_dir.as_deref();
                let new = Project::load_for_review(paths, proto_dir)?;
                super::signals::watch();
                (new.at_revision(revision, proto_dir)?, new)
            }
            (None, [old, new])
                if old.is_file() && new.is_dir() || old.is_dir() && new.is_file() =>
            {
                return Err(Diagnostic::failure(
                    "compare two folders or two files, not one of each",
                )
                .into());
            }
            (None, [old, new]) => (
                Project::load_baseline(std::slice::from_ref(old))?,
                Project::load_for_review(&[new], None)?,
            ),
            (None, _) => {
                return Err(Diagnostic::failure("there is nothing to compare with")
                    .with_help("give OLD and NEW, or NEW with --against GIT_REF or --dataset PROJECT.DATASET")
                    .into());
            }
        };
        if old.entries().is_empty() {
            outcome::report(
                &Diagnostic::warning("the old side has no schemas, so every table counts as new")
                    .into(),
            );
        }
        outcome::report(&new.warnings_since(&old));
        self.conclude(&new, new.review_since(&old), None)
    }

    fn against_live(&self, dataset: &DatasetId) -> Outcome {
        let new = Project::load_schemas(&self.paths)?;
        outcome::report(new.warnings());
        let live = self.connection.run(async |client| {
            let tables = client.tables(dataset, |id| new.reviews_live_table(id)).await;
            Ok(tables
                .map_err(|error| Diagnostic::failure(format!("nothing was compared: {error}")))?)
        })?;
        let live: Vec<_> = live.iter().map(|(id, table)| (id.id(), table)).collect();
        self.conclude(&new, new.review_against(&live), Some(&dataset.to_string()))
    }

    fn conclude(&self, new: &Project, mut review: Review<'_>, dataset: Option<&str>) -> Outcome {
        outcome::report(&new.approve(&mut review));
        match self.format {
            ReportFormat::Text => outcome::print_styled(&review.report(self.format))?,
            ReportFormat::Sql => drop(outcome::print(review.sql(dataset))?),
            _ => drop(outcome::print(review.report(self.format))?),
        }
        if !review.changes().is_empty() {
            say(review.summary());
        }
        if !review.passes() {
            say(
                "To accept one, add [[approve]] with its rule, table, column and a reason to bqschema.toml.",
            );
        }
        Ok(Status::at_fault_if(!review.passes()))
    }
}
