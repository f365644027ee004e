//! Compares schema files with their live tables. `diff` and `apply` both start from this.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use futures_util::future::try_join_all;

use super::{LiveTable, if_found};
use crate::client::{Client, DatasetId, Error, TableId};
use crate::review::{Review, Subject};
use crate::schema::{Rename, Table, leading_to, outstanding};

/// The keys of a table resource that make it something other than an ordinary table.
const OTHER_KINDS: [&str; 3] = ["view", "materializedView", "externalDataConfiguration"];

/// The tables that one dataset should have.
#[derive(Clone, Debug)]
pub struct Target<'a> {
    /// The dataset.
    pub dataset: DatasetId,
    /// Its tables.
    pub tables: Vec<Subject<'a>>,
}

/// Some schema files beside their live tables.
#[derive(Debug)]
pub struct ApplyPlan {
    pub(super) client: Client,
    pub(super) missing_datasets: Vec<DatasetId>,
    pub(super) tables: Vec<Wanted>,
    without_files: Vec<Stray>,
    unmade_renames: Vec<(TableId, TableId)>,
}

#[derive(Debug)]
pub(super) struct Wanted {
    name: String,
    root: PathBuf,
    dataset: String,
    pub id: TableId,
    pub file: Table,
    column_renames: Vec<Rename>,
    /// It has another id if the table is yet to be renamed.
    pub live: Option<LiveTable>,
    /// The file, with whatever only the live table mentions.
    pub overlaid: Table,
}

/// A live table that has no file. Its columns are not fetched.
#[derive(Debug)]
struct Stray {
    dataset: String,
    id: TableId,
    no_columns: Table,
}

/// What a dataset holds, by id, with the kind of whatever is no ordinary table. None if it does not exist.
type Listing = Option<HashMap<String, Option<String>>>;

impl Client {
    /// Compares tables with a dataset, changing nothing. Other tables in it are left alone.
    ///
    /// # Errors
    /// An id is illegal, is used twice or is that of a view; or the tables cannot be fetched.
    pub async fn plan(
        &self,
        dataset: &DatasetId,
        subjects: &[Subject<'_>],
    ) -> Result<ApplyPlan, Error> {
        self.plan_all(&[Target { dataset: dataset.clone(), tables: subjects.to_vec() }], None).await
    }

    /// The same for several datasets. With `needs_file`, the review also has each live table that
    /// has no file and for whose id that gives true.
    ///
    /// # Errors
    /// As [`Client::plan`].
    pub async fn plan_all(
        &self,
        targets: &[Target<'_>],
        needs_file: Option<&(dyn Fn(&str) -> bool + Sync)>,
    ) -> Result<ApplyPlan, Error> {
        targets.iter().try_for_each(check_files)?;
        let listings =
            try_join_all(targets.iter().map(|target| self.listing(target, needs_file.is_some())))
                .await?;

        let mut plan = ApplyPlan {
            client: self.clone(),
            missing_datasets: Vec::new(),
            tables: Vec::new(),
            without_files: Vec::new(),
            unmade_renames: Vec::new(),
        };
        let mut live_ids = Vec::new();
        for (target, listing) in targets.iter().zip(&listings) {
            plan.missing_datasets.extend(listing.is_none().then(|| target.dataset.clone()));
            let is_live = |id: &str| listing.as_ref().is_some_and(|listed| listed.contains_key(id));
            let declared = id_renames(target);
            let current_ids = current_ids(target, &declared, is_live);
            for (subject, current_id) in target.tables.iter().zip(&current_ids) {
                plan.tables.push(Wanted::new(subject, &target.dataset)?);
                live_ids
                    .push(current_id.as_deref().map(|id| target.dataset.table(id)).transpose()?);
            }
            let with_files: HashSet<_> = current_ids.iter().flatten().collect();
            for Rename { from, to } in declared {
                if is_live(&from) && is_live(&to) && !with_files.contains(&from) {
                    let ids = (target.dataset.table(&from)?, target.dataset.table(&to)?);
                    plan.unmade_renames.push(ids);
                }
            }
            let ordinary = listing.iter().flatten().filter(|(_, other_kind)| other_kind.is_none());
            let mut stray_ids: Vec<_> =
                ordinary.map(|(id, _)| id).filter(|id| !with_files.contains(id)).collect();
            stray_ids.retain(|id| needs_file.is_some_and(|needs_file| needs_file(id)));
            stray_ids.sort();
            for id in stray_ids {
                plan.without_files.push(Stray::new(&target.dataset, id)?);
            }
        }

        let fetched = self.live_where_found(live_ids.iter().flatten().cloned().collect()).await?;
        let may_exist = plan.tables.iter_mut().zip(&live_ids).filter(|(_, id)| id.is_some());
        for ((wanted, _), live) in may_exist.zip(fetched) {
            if let Some(live) = live {
                wanted.set_live(live)?;
            }
        }
        Ok(plan)
    }

    /// A dataset is listed only where that is needed, since it takes a permission of its own.
    async fn listing(&self, target: &Target<'_>, is_needed: bool) -> Result<Listing, Error> {
        let has_renames = target.tables.iter().any(|table| !table.table_renames.is_empty());
        if is_needed || has_renames {
            let listed = if_found(self.list(&target.dataset).await)?;
            return Ok(
                listed.map(|all| all.into_iter().map(|(id, kind)| (id.table, kind)).collect())
            );
        }
        let may_exist = || target.tables.iter().map(|table| (table.id.to_owned(), None)).collect();
        Ok(self.has_dataset(&target.dataset).await?.then(may_exist))
    }
}

fn check_files(target: &Target<'_>) -> Result<(), Error> {
    let mut files_by_id = HashMap::new();
    for subject in &target.tables {
        let file = subject.table.path().display();
        if let Some(other) = files_by_id.insert(subject.id, subject.table.path().display()) {
            return Err(Error::invalid(format!(
                "`{other}` and `{file}` both have the table id `{}`; set `id` in bqschema.toml",
                subject.id
            )));
        }
        let in_context = |error: Error| {
            error.context(format_args!("set another `id` for `{file}` in bqschema.toml"))
        };
        target.dataset.table(subject.id).map_err(in_context)?;
        if let Some(key) =
            OTHER_KINDS.iter().find(|key| subject.table.properties().other_keys.contains_key(**key))
        {
            return Err(Error::invalid(format!(
                "`{file}` has `{key}`, and only ordinary tables are deployed; list it under `exclude` in bqschema.toml"
            )));
        }
    }
    Ok(())
}

/// The id that each of the target's tables has now; none for one that does not exist yet.
fn current_ids(
    target: &Target<'_>,
    declared: &[Rename],
    is_live: impl Fn(&str) -> bool,
) -> Vec<Option<String>> {
    let wanted_ids: HashSet<_> = target.tables.iter().map(|table| table.id).collect();
    let renames = outstanding(declared, str::eq, &is_live, |id| wanted_ids.contains(id));
    let current_id = |table: &Subject<'_>| match renames.iter().find(|rename| rename.to == table.id)
    {
        Some(rename) => Some(rename.from.clone()),
        None if renames.iter().any(|rename| rename.from == table.id) => None,
        None => is_live(table.id).then(|| table.id.to_owned()),
    };
    target.tables.iter().map(current_id).collect()
}

/// The declared renames that lead to the target's own tables, as ids and in their declared order.
///
/// The others are those of other datasets, which may well have tables with the same ids.
fn id_renames(target: &Target<'_>) -> Vec<Rename> {
    let id_of = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
    let is_id_of_another = |name: &str| {
        let id = id_of(name);
        target.tables.iter().any(|table| table.id == id && table.name != name)
    };
    let mut by_position = BTreeMap::new();
    for table in &target.tables {
        for (position, Rename { from, to }) in leading_to(table.table_renames, table.name) {
            if !is_id_of_another(from) {
                let rename = Rename { from: id_of(from), to: id_of(to) };
                by_position.insert((table.root, position), rename);
            }
        }
    }
    by_position.into_values().collect()
}

impl Stray {
    fn new(dataset: &DatasetId, id: &str) -> Result<Self, Error> {
        let no_columns = Table::from_service(id, Vec::new(), Default::default());
        Ok(Self { dataset: dataset.to_string(), id: dataset.table(id)?, no_columns })
    }
}

impl Wanted {
    fn new(subject: &Subject<'_>, dataset: &DatasetId) -> Result<Self, Error> {
        Ok(Self {
            name: subject.name.to_owned(),
            root: subject.root.to_owned(),
            dataset: dataset.to_string(),
            id: dataset.table(subject.id)?,
            file: subject.table.clone(),
            column_renames: subject.column_renames.to_vec(),
            live: None,
            overlaid: subject.table.clone(),
        })
    }

    fn set_live(&mut self, live: LiveTable) -> Result<(), Error> {
        if let Some(kind) = &live.other_kind {
            return Err(Error::invalid(format!("{} exists as a {kind}, not as a table", live.id)));
        }
        let renames = self.file.renames_since(&live.table, &self.column_renames);
        self.overlaid = self.file.overlaid_with_renames(&live.table, &renames);
        self.live = Some(live);
        Ok(())
    }

    /// One version of this table, under the id that it has in that version.
    pub fn subject<'a>(&'a self, table: &'a Table, id: &'a TableId) -> Subject<'a> {
        Subject {
            id: id.id(),
            root: &self.root,
            dataset: Some(&self.dataset),
            column_renames: &self.column_renames,
            ..Subject::new(&self.name, table)
        }
    }
}

impl ApplyPlan {
    /// What differs. What the files do not mention is no change.
    pub fn review(&self) -> Review<'_> {
        let pairs = self.tables.iter().map(|wanted| {
            let live = wanted.live.as_ref().map(|live| wanted.subject(&live.table, &live.id));
            (live, Some(wanted.subject(&wanted.overlaid, &wanted.id)))
        });
        let strays = self.without_files.iter().map(|stray| {
            let subject = Subject::new(stray.id.id(), &stray.no_columns);
            (Some(Subject { dataset: Some(&stray.dataset), ..subject }), None)
        });
        Review::of_live_pairs(pairs.chain(strays))
    }

    /// The declared renames, from and to, that cannot be made since both tables exist.
    pub fn unmade_renames(&self) -> &[(TableId, TableId)] {
        &self.unmade_renames
    }

    /// The datasets that do not exist yet.
    pub fn missing_datasets(&self) -> &[DatasetId] {
        &self.missing_datasets
    }
}
