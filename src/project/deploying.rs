//! A project as what its datasets should hold.

use std::collections::BTreeMap;

use super::environment::no_environments;
use super::{Entry, Project};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::review::{Subject, rules};
use crate::schema::{Rename, leading_to};

impl Project {
    /// The tables of each dataset in the environment `name`.
    pub(crate) fn by_dataset(
        &self,
        name: &str,
    ) -> Result<BTreeMap<&str, Vec<Subject<'_>>>, Diagnostic> {
        let mut datasets = BTreeMap::<_, Vec<_>>::new();
        for entry in &self.entries {
            let config = entry.config().ok_or_else(|| no_environments(name))?;
            let environment = config.environment(name)?;
            let dataset = environment.dataset_of(entry.name()).ok_or_else(|| {
                Diagnostic::error(format!(
                    "`[env.{name}]` has no dataset for the table `{}`",
                    entry.name()
                ))
                .in_file(&config.source.path)
                .with_help("add its folder, or `\".\"` for all the rest")
            })?;
            for (_, Rename { from, to }) in leading_to(&config.renames.tables, entry.name()) {
                if environment.dataset_of(from).is_some_and(|former| former != dataset) {
                    let message = format!(
                        "`{from}` is renamed to `{to}`, but BigQuery cannot rename a table into another dataset"
                    );
                    return Err(Diagnostic::error(message).in_file(&config.source.path).with_help(
                        format!("copy the table to `{dataset}`, then remove the rename"),
                    ));
                }
            }
            datasets.entry(dataset).or_default().push(entry.subject());
        }
        Ok(datasets)
    }

    /// Whether these are all the tables that their datasets should have.
    ///
    /// A folder is taken for the whole of one dataset, but an environment needs the whole root.
    pub(crate) fn is_complete(&self, is_environment: bool) -> bool {
        if is_environment { !self.coverage().is_partial() } else { !self.searched.is_empty() }
    }

    /// Says whether a live table needs a file, which it does unless `ignore-live` names it.
    pub(crate) fn needs_file(&self) -> impl Fn(&str) -> bool + Sync {
        let configs = self.configs().into_values().map(|governed| governed.config);
        let configs: Vec<_> = configs.collect();
        move |id| !configs.iter().any(|config| config.ignores_live(id))
    }

    /// An approval to drop a column that the schema has would let a later drop through unreviewed.
    pub(crate) fn refuse_outlived_approvals(&self) -> Result<(), Diagnostics> {
        let mut problems = Diagnostics::default();
        for config in self.configs().into_values().map(|governed| governed.config) {
            for spanned in &config.file.approve {
                let approval = spanned.get_ref();
                let Some(column) =
                    approval.column.as_ref().filter(|_| approval.rule == rules::COLUMN_DROPPED.id)
                else {
                    continue;
                };
                let has_column = |entry: &Entry| {
                    entry.name() == approval.table
                        && entry.config().is_some_and(|governing| std::ptr::eq(governing, config))
                        && entry.table().column(column).is_some()
                };
                if self.entries.iter().any(has_column) {
                    let message = format!(
                        "dropping `{}.{column}` is approved, but the schema has it",
                        approval.table
                    );
                    let error = Diagnostic::error(message).at(config.source.locate(spanned.span()));
                    problems
                        .push(error.with_help(
                            "remove the approval, so that it cannot cover a later drop",
                        ));
                }
            }
        }
        problems.into_warnings().map(drop)
    }
}
