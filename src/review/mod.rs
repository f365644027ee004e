//! What changed between two versions of some tables, and whom it breaks.
//!
//! One walk finds the changes, the rows of [`RULES`] judge them, and the reports only print.
//!
//! ```
//! use bqschema::review::{Apply, Review, Subject};
//! use bqschema::schema::Table;
//!
//! let old = Table::parse("old.json", r#"[{"name": "id", "type": "INT64"}]"#)?;
//! let new = Table::parse("new.json", r#"[{"name": "id", "type": "STRING"}]"#)?;
//! let review = Review::new(&[Subject::new("users", &old)], &[Subject::new("users", &new)]);
//! assert_eq!(review.changes()[0].rule.apply, Apply::Rewrite);
//! assert!(!review.passes());
//! # Ok::<(), bqschema::diagnostic::Diagnostics>(())
//! ```

mod change;
mod column_settings;
mod columns;
mod encoding;
mod likeness;
mod options;
mod plan;
mod report;
pub(crate) mod rules;
mod statements;
mod tables;
mod widened;

use std::collections::HashMap;
use std::path::Path;

pub use change::{Change, Subject};
pub(crate) use encoding::Encoding;
pub use plan::{Need, Step, TablePlan};
pub use report::ReportFormat;
pub use rules::{Apply, Deploy, RULES, Risk, Rule};
#[cfg(feature = "client")]
pub(crate) use statements::Stage;
#[cfg(feature = "builder")]
pub(crate) use tables::path_suffixes;

use crate::schema::fold_case;

/// How many changes a table takes in ten seconds.
pub(crate) const CHANGES_PER_WINDOW: usize = 5;

/// The changes between two sets of tables.
#[derive(Debug)]
pub struct Review<'a> {
    changes: Vec<Change<'a>>,
}

/// A decision to accept one change that would fail the review.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    /// The id of the rule.
    pub rule: String,
    /// The table's name.
    pub table: String,
    /// The column's dotted path; none for a rule about the whole table.
    pub column: Option<String>,
    /// Why it is acceptable.
    pub reason: String,
}

impl<'a> Review<'a> {
    /// Pairs tables by name, and the rest by id.
    pub fn new(old: &[Subject<'a>], new: &[Subject<'a>]) -> Self {
        Self { changes: tables::compare(old, new) }
    }

    /// Compares live tables with what their files ask of them. Either half of a pair may be missing.
    #[cfg(feature = "client")]
    pub(crate) fn of_live_pairs(
        pairs: impl Iterator<Item = (Option<Subject<'a>>, Option<Subject<'a>>)>,
    ) -> Self {
        // A live table has another id than its file only through a declared rename.
        let versions =
            pairs.map(|(old, new)| tables::TablePair { old, new, is_declared_rename: true });
        Self { changes: tables::compare_all(versions) }
    }

    /// The changes to tables that exist.
    #[cfg(feature = "cli")]
    pub(crate) fn without_new_tables(&self) -> Self {
        let is_shown = |change: &&Change<'a>| change.tables.old.is_some() || change.blocks();
        Self { changes: self.changes.iter().filter(is_shown).cloned().collect() }
    }

    /// Whether any live table differs from what it should be, approved or not.
    pub fn needs_applying(&self) -> bool {
        self.changes.iter().any(|change| change.rule.apply > Apply::None && !change.is_left_out)
    }

    /// Makes the changes of some `rules` need an approval, in those roots that are `in_scope`.
    #[cfg(feature = "codegen")]
    pub(crate) fn block_in(&mut self, in_scope: impl Fn(&Path) -> bool, rules: &[&str]) {
        for change in self.changes.iter_mut().filter(|change| rules.contains(&change.rule.id)) {
            if change.tables.latest().is_some_and(|subject| in_scope(subject.root)) {
                change.is_made_to_block = true;
                // Then even a declared rename needs an approval.
                change.approved.take_if(|reason| reason == tables::DECLARED);
            }
        }
    }

    /// Every change, harmless ones included, table by table.
    pub fn changes(&self) -> &[Change<'a>] {
        &self.changes
    }

    /// Whether no change blocks.
    pub fn passes(&self) -> bool {
        !self.changes.iter().any(Change::blocks)
    }

    /// Marks the changes that are approved, and gives the index of each approval that matches none.
    pub fn approve<'p>(&mut self, approvals: impl IntoIterator<Item = &'p Approval>) -> Vec<usize> {
        self.approve_in(|_| true, approvals)
    }

    /// The same, for the tables of those roots that are `in_scope`.
    pub(crate) fn approve_in<'p>(
        &mut self,
        in_scope: impl Fn(&Path) -> bool,
        approvals: impl IntoIterator<Item = &'p Approval>,
    ) -> Vec<usize> {
        let key = |rule: &str, table: &str, column: Option<&str>| {
            (rule.to_owned(), table.to_owned(), column.map(|path| fold_case(path).into_owned()))
        };
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, change) in self.changes.iter().enumerate() {
            if change.tables.latest().is_some_and(|subject| in_scope(subject.root)) {
                let key = key(change.rule.id, change.table, change.column.as_deref());
                positions.entry(key).or_default().push(position);
            }
        }
        let mut unmatched = Vec::new();
        for (index, approval) in approvals.into_iter().enumerate() {
            let key = key(&approval.rule, &approval.table, approval.column.as_deref());
            let Some(matching) = positions.get(&key) else {
                unmatched.push(index);
                continue;
            };
            for &position in matching {
                self.changes[position].approved = Some(approval.reason.clone());
            }
        }
        unmatched
    }
}
