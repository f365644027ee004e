//! The changes of a review as steps, in an order that works. The SQL report prints them, and `apply` takes them.

use std::collections::HashSet;
use std::hash::Hash;

use super::statements::{self, Stage};
use super::{Apply, Change, Review, Risk, Subject};

/// What it takes to make a change in a live table, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Need {
    /// The table stays as it is.
    Nothing,
    /// A call to the REST API.
    Patch,
    /// A statement that keeps the data.
    Statement,
    /// Something that deletes data: dropping a column, or setting an expiry.
    Drop,
    /// A rewrite, or something else that bqschema never does.
    ByHand,
}

/// All that is to be done to one table.
#[derive(Debug)]
#[non_exhaustive]
pub struct TablePlan<'r, 'a> {
    /// The table as it is; none if it is to be created.
    pub old: Option<Subject<'a>>,
    /// The table as it should be; none if it has no file.
    pub new: Option<Subject<'a>>,
    /// Its steps, in order.
    pub steps: Vec<Step<'r, 'a>>,
}

/// One statement's worth of changes.
#[derive(Debug)]
#[non_exhaustive]
pub struct Step<'r, 'a> {
    /// What it takes.
    pub need: Need,
    /// The changes that it makes, or helps to make.
    pub changes: Vec<&'r Change<'a>>,
    /// The statement that makes it, if there is one. Where a patch can make it, `apply` sends that instead.
    pub sql: Option<String>,
    #[cfg_attr(
        not(feature = "client"),
        expect(dead_code, reason = "only `apply` asks when a step runs")
    )]
    pub(crate) stage: Stage,
}

impl TablePlan<'_, '_> {
    /// The most that any of its steps takes.
    pub fn need(&self) -> Need {
        self.steps.iter().map(|step| step.need).max().unwrap_or(Need::Nothing)
    }
}

impl<'a> Review<'a> {
    /// The steps for each table that has changed.
    ///
    /// Tables that exist come first, since a rename may free a name. A new table comes after those
    /// that its foreign keys refer to. A `dataset` qualifies the tables that are not live ones.
    pub fn plan(&self, dataset: Option<&str>) -> Vec<TablePlan<'_, 'a>> {
        let plans = self
            .changes
            .chunk_by(Change::is_of_same_table)
            .map(|changes| table_plan(changes, dataset));
        let (created, existing): (Vec<_>, Vec<_>) = plans.partition(|plan| plan.old.is_none());
        let (removed, kept): (Vec<_>, Vec<_>) =
            existing.into_iter().partition(|plan| plan.new.is_none());
        let mut ordered = freeing_ids_first(kept);
        ordered.extend(referenced_first(created));
        ordered.extend(removed);
        ordered
    }
}

fn table_plan<'r, 'a>(changes: &'r [Change<'a>], dataset: Option<&str>) -> TablePlan<'r, 'a> {
    let tables = changes[0].tables;
    let mut actions: Vec<_> = changes
        .iter()
        .flat_map(|change| {
            statements::actions(change, dataset).into_iter().map(move |action| (action, change))
        })
        .collect();
    actions.sort_by_key(|(action, _)| action.stage);

    let mut steps = Vec::new();
    for group in actions.chunk_by(|(one, _), (other, _)| one.shares_statement_with(other)) {
        let stage = group[0].0.stage;
        let clauses: Vec<_> =
            group.iter().filter_map(|(action, _)| action.clause.as_deref()).collect();
        let sql =
            (!clauses.is_empty()).then(|| statements::statement(stage, &clauses, tables, dataset));
        let changes: Vec<_> = group.iter().map(|(_, change)| *change).collect();
        let need =
            changes.iter().map(|change| need(change, sql.is_some())).max().unwrap_or(Need::Nothing);
        steps.push(Step { need, changes, sql, stage });
    }
    TablePlan { old: tables.old, new: tables.new, steps }
}

fn need(change: &Change<'_>, has_statement: bool) -> Need {
    match change.rule.apply {
        _ if change.is_left_out => Need::Nothing,
        Apply::None => Need::Nothing,
        Apply::Rewrite => Need::ByHand,
        Apply::Ddl if !has_statement || change.tables.new.is_none() => Need::ByHand,
        _ if change.rule.risk == Risk::DeletesData => Need::Drop,
        Apply::Ddl => Need::Statement,
        Apply::Patch => Need::Patch,
    }
}

/// A table that takes the id of another is renamed after that one has given it up.
fn freeing_ids_first<'r, 'a>(plans: Vec<TablePlan<'r, 'a>>) -> Vec<TablePlan<'r, 'a>> {
    let place = |table: Subject<'a>| (table.dataset, table.id);
    let taken_place = |plan: &TablePlan<'r, 'a>| {
        let is_renamed = plan.old.map(place) != plan.new.map(place);
        plan.new.map(place).filter(|_| is_renamed).into_iter().collect()
    };
    in_dependency_order(plans, |plan| plan.old.map(place), taken_place)
}

fn referenced_first<'r, 'a>(plans: Vec<TablePlan<'r, 'a>>) -> Vec<TablePlan<'r, 'a>> {
    let referenced_ids = |plan: &TablePlan<'r, 'a>| {
        let keys = plan.new.into_iter().flat_map(|new| new.table.properties().foreign_keys());
        keys.map(|key| &*key.referenced_table.table_id).collect()
    };
    in_dependency_order(plans, |plan| plan.new.map(|table| table.id), referenced_ids)
}

/// Puts each item after those whose `key` it `waits_for`.
fn in_dependency_order<Item, Key: Hash + Eq>(
    mut waiting: Vec<Item>,
    key: impl Fn(&Item) -> Option<Key>,
    waits_for: impl Fn(&Item) -> Vec<Key>,
) -> Vec<Item> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let not_done: HashSet<_> = waiting.iter().filter_map(&key).collect();
        let is_ready = |item: &Item| waits_for(item).iter().all(|key| !not_done.contains(key));
        let (ready, blocked): (Vec<_>, Vec<_>) = waiting.into_iter().partition(is_ready);
        // Items that wait for each other in a circle have no right order.
        let (now, later) = if ready.is_empty() { (blocked, ready) } else { (ready, blocked) };
        ordered.extend(now);
        waiting = later;
    }
    ordered
}
