//! Takes the steps of a plan. Each is worked out from the live table, so a run that is cut off is
//! finished by running again.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use super::apply::{ApplyPlan, Wanted};
use crate::client::{DatasetId, Error, TableId};
use crate::review::{Apply, CHANGES_PER_WINDOW, Need, Review, Stage, Step, TablePlan};

/// BigQuery lets a user create only 10 tables a second, so more at once would mostly be retried.
const CREATIONS_AT_ONCE: usize = 3;
const PATCHES_AT_ONCE: usize = 16;

/// What a run may do besides creating and patching.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// Where a dataset is created.
    pub location: Option<String>,
    /// Whether to run the approved statements that keep data.
    pub runs_ddl: bool,
    /// Whether, with `runs_ddl`, also to drop approved columns and set approved expiries.
    pub allows_drop: bool,
    /// Whether only to tell what would be done.
    pub is_dry_run: bool,
}

/// Something that a run has done, or has left undone.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Action<'a> {
    /// The dataset is created.
    CreateDataset(&'a DatasetId),
    /// A table is created.
    Create(&'a TableId),
    /// A table is patched.
    Patch(&'a TableId),
    /// A statement is run.
    Run(&'a str),
    /// A table is left as it is, since one of its approved changes cannot be made by this run.
    Hold(&'a TableId, Hold),
}

/// Why a table is left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hold {
    /// A change needs more than the run may do.
    Needs(Need),
    /// BigQuery renames, retypes and drops nothing while a table has a streaming buffer.
    StreamingBuffer,
}

/// Keeps the changes to one table within BigQuery's rate.
#[derive(Default)]
pub(super) struct Pace(VecDeque<Instant>);

impl Pace {
    /// Makes one change, once its turn has come.
    pub async fn change<T>(
        &mut self,
        window: std::time::Duration,
        change: impl Future<Output = T>,
    ) -> T {
        if self.0.len() == CHANGES_PER_WINDOW
            && let Some(oldest) = self.0.pop_front()
        {
            tokio::time::sleep_until(oldest + window).await;
        }
        let result = change.await;
        self.0.push_back(Instant::now());
        result
    }
}

impl ApplyPlan {
    /// Creates and patches, and tells `done` of each step. `location` is for a dataset that is created.
    ///
    /// # Errors
    /// A change needs an approval, and nothing is done; or a step fails, after those before it.
    pub async fn run(
        &self,
        location: Option<&str>,
        done: impl FnMut(Action<'_>),
    ) -> Result<(), Error> {
        let options =
            ApplyOptions { location: location.map(str::to_owned), ..ApplyOptions::default() };
        match self.run_reviewed(&self.review(), &options, done).await? {
            0 => Ok(()),
            held => Err(Error::invalid(format!("{held} of the tables need more than a patch"))),
        }
    }

    /// The same for this plan's own [review](Self::review), once approvals have been applied to it.
    ///
    /// Gives the number of tables that were held.
    ///
    /// # Errors
    /// A change blocks, and nothing is done; or a step fails, after those before it.
    pub async fn run_reviewed(
        &self,
        review: &Review<'_>,
        options: &ApplyOptions,
        mut done: impl FnMut(Action<'_>),
    ) -> Result<usize, Error> {
        if !review.passes() {
            return Err(Error::invalid("a change is not approved, so nothing was applied"));
        }
        for dataset in &self.missing_datasets {
            if !options.is_dry_run {
                self.client.create_dataset(dataset, options.location.as_deref()).await?;
            }
            done(Action::CreateDataset(dataset));
        }
        let address = |wanted: &Wanted| std::ptr::from_ref(&wanted.overlaid).addr();
        let by_table: HashMap<_, _> =
            self.tables.iter().map(|wanted| (address(wanted), wanted)).collect();
        let mut held_ids = Vec::new();
        let plans = review.plan(None);
        for group in plans.chunk_by(can_go_together) {
            let mut to_change = Vec::new();
            for plan in group {
                // A live table that has no file is never touched.
                let Some(new) = plan.new else { continue };
                let wanted = by_table.get(&std::ptr::from_ref(new.table).addr());
                let wanted =
                    *wanted.ok_or_else(|| Error::local("the review is not that of this plan"))?;
                let current_id = wanted.live.as_ref().map_or(&wanted.id, |live| &live.id);
                // A table whose rename is held still has the id that this one is to get.
                let blocked_by =
                    held_ids.iter().find(|(id, _)| *id == &wanted.id).map(|(_, hold)| *hold);
                match blocked_by.or(self.hold(wanted, plan, options).await?) {
                    Some(hold) => {
                        held_ids.push((current_id, hold));
                        done(Action::Hold(&wanted.id, hold));
                    }
                    None => to_change.push((wanted, plan)),
                }
            }
            if let [(wanted, plan)] = to_change[..] {
                let taken = self.take_steps(wanted, plan, options, &mut done).await;
                taken.map_err(|error| error.context(&wanted.id))?;
            } else {
                self.change_together(&to_change, options, &mut done).await?;
            }
        }
        Ok(held_ids.len())
    }

    /// Changes several tables at once, and tells `done` of them in their order.
    ///
    /// After a failure no table is begun. Those under way are finished, so that `done` learns of
    /// every change that was made.
    async fn change_together(
        &self,
        tables: &[(&Wanted, &TablePlan<'_, '_>)],
        options: &ApplyOptions,
        done: &mut impl FnMut(Action<'_>),
    ) -> Result<(), Error> {
        let has_failed = &AtomicBool::new(false);
        let mut changes = Vec::new();
        for &(wanted, plan) in tables {
            changes.push(async move {
                let mut actions = Vec::new();
                if has_failed.load(Ordering::Relaxed) {
                    return Ok(actions);
                }
                let mut record = |action| actions.push(action);
                if let Err(error) = self.take_steps(wanted, plan, options, &mut record).await {
                    has_failed.store(true, Ordering::Relaxed);
                    return Err(error.context(&wanted.id));
                }
                Ok(actions)
            });
        }
        let are_created = tables.iter().any(|(_, plan)| plan.old.is_none());
        let at_once = if are_created { CREATIONS_AT_ONCE } else { PATCHES_AT_ONCE };
        let mut outcomes = stream::iter(changes).buffered(at_once);
        let mut first_failure = None;
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                Ok(actions) => actions.into_iter().for_each(&mut *done),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        first_failure.map_or(Ok(()), Err)
    }

    async fn hold(
        &self,
        wanted: &Wanted,
        plan: &TablePlan<'_, '_>,
        options: &ApplyOptions,
    ) -> Result<Option<Hold>, Error> {
        let allowed = match (options.runs_ddl, options.allows_drop) {
            (false, _) => Need::Patch,
            (true, false) => Need::Statement,
            (true, true) => Need::Drop,
        };
        if plan.need() > allowed {
            return Ok(Some(Hold::Needs(plan.need())));
        }
        let needs_quiet_table = |step: &Step<'_, '_>| {
            matches!(
                step.stage,
                Stage::RenameTable | Stage::RenameColumn | Stage::SetType | Stage::DropColumn
            )
        };
        match &wanted.live {
            Some(live) if plan.steps.iter().any(needs_quiet_table) => {
                let is_streaming =
                    self.client.live_table_in_full(&live.id).await?.has_streaming_buffer;
                Ok(is_streaming.then_some(Hold::StreamingBuffer))
            }
            _ => Ok(None),
        }
    }

    async fn take_steps<'a>(
        &self,
        wanted: &'a Wanted,
        plan: &'a TablePlan<'_, '_>,
        options: &ApplyOptions,
        done: &mut impl FnMut(Action<'a>),
    ) -> Result<(), Error> {
        if plan.old.is_none() {
            if !options.is_dry_run {
                self.client.create_table(wanted).await?;
            }
            done(Action::Create(&wanted.id));
            return Ok(());
        }
        let mut pace = Pace::default();
        // The table as it was planned for is the live one only until a statement has run.
        let mut unchanged_live = wanted.live.as_ref();
        let mut is_patched = false;
        for step in plan.steps.iter().filter(|step| step.need != Need::Nothing) {
            let is_patch = step.changes[0].rule.apply == Apply::Patch;
            match &step.sql {
                Some(sql) if !is_patch => {
                    if !options.is_dry_run {
                        let window = self.client.config().table_change_window;
                        pace.change(window, self.run_statement(&wanted.id, sql)).await?;
                    }
                    unchanged_live = None;
                    done(Action::Run(sql));
                }
                // One patch makes all the changes that a patch can.
                _ if is_patched => {}
                _ => {
                    if !options.is_dry_run {
                        self.client.patch_table(wanted, plan, unchanged_live, &mut pace).await?;
                    }
                    is_patched = true;
                    done(Action::Patch(&wanted.id));
                }
            }
        }
        Ok(())
    }

    async fn run_statement(&self, table: &TableId, sql: &str) -> Result<(), Error> {
        let query = self.client.query(&table.dataset.project, sql);
        query.execute().await.map_err(|error| error.context(sql))?;
        Ok(())
    }
}

fn can_go_together(one: &TablePlan<'_, '_>, next: &TablePlan<'_, '_>) -> bool {
    is_independent(one) && is_independent(next) && one.old.is_some() == next.old.is_some()
}

/// Whether a table takes one call, which need not wait for another table's.
///
/// A rename may free an id for a later table, and a foreign key needs the table that it refers to.
fn is_independent(plan: &TablePlan<'_, '_>) -> bool {
    let has_foreign_key =
        plan.new.is_some_and(|new| !new.table.properties().foreign_keys().is_empty());
    plan.need() <= Need::Patch && !has_foreign_key
}
