//! The commands that make schema changes reviewable.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::connection::Connection;
use super::deploy;
use super::options::{LayoutOptions, Schemas, Search};
use super::outcome::{self, Outcome, Status, say};
use crate::client::{DatasetId, ErrorKind};
use crate::diagnostic::Diagnostic;
use crate::project::{Project, Settings};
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
        let project = self.layout.load(&self.schemas.paths, self.schemas.search.settings())?;
        outcome::print(crate::codegen::outline(&project))?;
        Ok(Status::Fine)
    }
}

#[derive(Args)]
pub(super) struct Diff {
    /// OLD and NEW, each a folder or a file; with --against, --dataset or --env, only NEW
    #[arg(value_name = "SCHEMAS")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Take the old side from this git revision; with REF..., from its merge base with HEAD
    #[arg(long, value_name = "GIT_REF", group = "baseline")]
    against: Option<String>,
    /// Take the old side from the live tables of this dataset
    #[arg(long, value_name = "PROJECT.DATASET", group = "baseline")]
    dataset: Option<DatasetId>,
    /// Take the old side from the live tables of an environment in bqschema.toml
    #[arg(long, value_name = "NAME", group = "baseline")]
    env: Option<String>,
    /// Exit 1 if anything needs applying, approved or not
    #[arg(long)]
    check: bool,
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
        if self.dataset.is_some() || self.env.is_some() {
            return self.against_live();
        }
        let settings = Settings { proto_dir: self.proto_dir.clone(), ..self.search.settings() };
        let (old, new) = match (&self.against, &self.paths[..]) {
            (Some(revision), paths) => {
                let new = Project::load_for_review(paths, &settings)?;
                super::signals::watch();
                (new.at_revision(revision)?, new)
            }
            (None, [old, new])
                if old.is_file() && new.is_dir() || old.is_dir() && new.is_file() =>
            {
                return Err(Diagnostic::failure(
                    "compare two folders or two files, not one of each",
                )
                .into());
            }
            (None, [old, new]) => {
                let new = Project::load_for_review(&[new], &settings)?;
                (new.baseline_from(std::slice::from_ref(old))?, new)
            }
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
        let mut review = new.review_since(&old);
        let idle_approvals = new.approve(&mut review);
        outcome::report(&new.idle_approval_warnings(idle_approvals, &old));
        self.conclude(&review)
    }

    fn against_live(&self) -> Outcome {
        let mut project = Project::load_schemas_with(&self.paths, &self.search.settings())?;
        if let Some(environment) = &self.env {
            project.resolve_foreign_keys(environment);
        }
        outcome::report(project.warnings());
        let targets = deploy::targets(&project, self.dataset.as_ref(), self.env.as_deref())?;
        let needs_file = project.needs_file();
        let needs_file = project
            .is_complete(self.env.is_some())
            .then_some(&needs_file as &(dyn Fn(&str) -> bool + Sync));
        let plan = self.connection.run(async |client| {
            client.plan_all(&targets, needs_file).await.map_err(|error| match error.kind() {
                ErrorKind::Invalid => error.into(),
                _ => Diagnostic::failure(format!("nothing was compared: {error}")).into(),
            })
        })?;
        for dataset in plan.missing_datasets() {
            let message = format!("the dataset {dataset} does not exist");
            // With a mistyped name every table would count as new, and the review would pass.
            if !self.check && self.env.is_none() {
                return Err(Diagnostic::failure(format!("nothing was compared: {message}")).into());
            }
            outcome::report_one(&Diagnostic::warning(message));
        }
        let mut review = plan.review();
        project.approve(&mut review);
        self.conclude(&review)
    }

    fn conclude(&self, review: &Review<'_>) -> Outcome {
        match self.format {
            ReportFormat::Text => outcome::print_styled(&review.report(self.format))?,
            _ => drop(outcome::print(review.report(self.format))?),
        }
        if !review.changes().is_empty() {
            say(review.summary());
        }
        if !review.passes() && self.format != ReportFormat::Approvals {
            let command = deploy::this_command(&["--format"], "--format approvals");
            say(format!(
                "To accept what blocks, add the output of `{command}` to bqschema.toml, with a reason for each."
            ));
        }
        Ok(Status::at_fault_if(!review.passes() || self.check && review.needs_applying()))
    }
}
