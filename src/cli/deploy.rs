//! `apply`, and what it shares with a `diff` against live tables.

use clap::{ArgGroup, Args};

use super::connection::Connection;
use super::options::Schemas;
use super::outcome::{self, Outcome, Status, count, say};
use crate::client::{Action, ApplyOptions, DatasetId, Hold, Target};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::project::Project;
use crate::review::{Need, ReportFormat};

/// The tables of each dataset: those of `env`, or else all in `dataset`.
pub(super) fn targets<'a>(
    project: &'a Project,
    dataset: Option<&DatasetId>,
    env: Option<&str>,
) -> Result<Vec<Target<'a>>, Diagnostics> {
    let Some(name) = env else {
        let only =
            dataset.map(|dataset| Target { dataset: dataset.clone(), tables: project.subjects() });
        return Ok(only.into_iter().collect());
    };
    let mut targets: Vec<Target<'a>> = Vec::new();
    for (text, tables) in project.by_dataset(name)? {
        let dataset = dataset_in(name, text)?;
        // `p.d` and `p:d` are one dataset.
        match targets.iter_mut().find(|target| target.dataset == dataset) {
            Some(target) => target.tables.extend(tables),
            None => targets.push(Target { dataset, tables }),
        }
    }
    Ok(targets)
}

pub(super) fn dataset_in(env: &str, text: &str) -> Result<DatasetId, Diagnostic> {
    text.parse().map_err(|error| Diagnostic::error(format!("in `[env.{env}]`, {error}")))
}

/// This run's own command line, without the flags in `removed` and with `added`, ready to be pasted.
pub(super) fn this_command(removed: &[&str], added: &str) -> String {
    let quoted = |word: String| {
        let is_plain =
            |character: char| character.is_alphanumeric() || "_-./:=@~".contains(character);
        if !word.is_empty() && word.chars().all(is_plain) {
            word
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut command = vec!["bqschema".to_owned()];
    while let Some(word) = words.next() {
        match removed.iter().find(|flag| word.split('=').next() == Some(flag)) {
            Some(&"--format") if !word.contains('=') => drop(words.next()),
            Some(_) => {}
            None => command.push(quoted(word)),
        }
    }
    format!("{} {added}", command.join(" "))
}

#[derive(Args)]
#[command(group(ArgGroup::new("destination").required(true)))]
pub(super) struct Apply {
    #[command(flatten)]
    schemas: Schemas,
    /// The dataset that holds the tables
    #[arg(long, value_name = "PROJECT.DATASET", group = "destination")]
    dataset: Option<DatasetId>,
    /// An environment of bqschema.toml, which gives each folder its dataset
    #[arg(long, value_name = "NAME", group = "destination")]
    env: Option<String>,
    /// Where a dataset is created, if it does not exist
    #[arg(long)]
    location: Option<String>,
    /// Also run the approved statements that keep data, such as renames
    #[arg(long)]
    run_ddl: bool,
    /// Also drop approved columns, and set approved expiries
    #[arg(long, requires = "run_ddl")]
    allow_drop: bool,
    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    connection: Connection,
}

impl Apply {
    pub fn run(self) -> Outcome {
        let mut project = self.schemas.load_schemas()?;
        if let Some(environment) = &self.env {
            project.resolve_foreign_keys(environment);
        }
        project.refuse_outlived_approvals()?;
        let targets = targets(&project, self.dataset.as_ref(), self.env.as_deref())?;
        let options = ApplyOptions {
            location: self.location.clone(),
            runs_ddl: self.run_ddl,
            allows_drop: self.allow_drop,
            is_dry_run: self.dry_run,
        };
        self.connection.run(async |client| {
            let plan = client.plan_all(&targets, None).await?;
            for (from, to) in plan.unmade_renames() {
                say(format!(
                    "warning: {from} is not renamed, since {to} exists too; its rows are still in {from}"
                ));
            }
            let mut review = plan.review();
            project.approve(&mut review);
            outcome::print_styled(&review.without_new_tables().report(ReportFormat::Text))?;
            if !review.passes() {
                say("Nothing was applied, since a change is not approved. \
                     To accept it, add [[approve]] with its rule, table, column and a reason to bqschema.toml.");
                return Ok(Status::at_fault_if(true));
            }
            if !review.needs_applying() {
                say(format!("{} up to date", count(project.entries().len(), "table")));
            }
            let held = plan.run_reviewed(&review, &options, |action| self.tell(action)).await?;
            Ok(Status::at_fault_if(held > 0))
        })
    }

    fn tell(&self, action: Action<'_>) {
        let [create, patch, run] = if self.dry_run {
            ["would create", "would patch", "would run"]
        } else {
            ["created", "patched", "ran"]
        };
        let line = match action {
            Action::CreateDataset(id) => format!("{create} dataset {id}\n"),
            Action::Create(id) => format!("{create} {id}\n"),
            Action::Patch(id) => format!("{patch} {id}\n"),
            Action::Run(sql) => format!("{run} {sql}\n"),
            Action::Hold(id, hold) => {
                return say(format!("{id} is left as it is: {}", reason(hold)));
            }
        };
        // The work goes on whether or not anyone reads of it.
        drop(outcome::print(line));
    }
}

fn reason(hold: Hold) -> String {
    let with = |flags: &str| this_command(&["--run-ddl", "--allow-drop"], flags);
    match hold {
        Hold::Needs(Need::Statement) => format!("it needs DDL. Run `{}`", with("--run-ddl")),
        Hold::Needs(Need::Drop) => format!("a change deletes data. Run `{}`", with("--run-ddl --allow-drop")),
        Hold::Needs(_) => "an approved change has to be made by hand, as its help says.".to_owned(),
        Hold::StreamingBuffer => "it has a streaming buffer, and BigQuery would refuse to rename, retype or drop. \
                                  Stop its writers, and run again once the buffer is gone, usually in five hours."
            .to_owned(),
    }
}
