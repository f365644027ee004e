//! Brings a dataset to its schema files, as far as that is safe.

use std::collections::{HashMap, HashSet};

use reqwest::Method;
use reqwest::header::IF_MATCH;
use serde::de::IgnoredAny;

use super::LiveTable;
use crate::client::{Client, DatasetId, Error, ErrorKind, TableId};
use crate::review::{Apply, Review, Subject};
use crate::schema::json::{Resource, Schema};
use crate::schema::{Column, Pairing, Properties, Table, TableReference};

/// Keys of a table resource that the service sets, besides those that start with `num`.
const OUTPUT_ONLY: [&str; 12] = [
    "cloneDefinition",
    "creationTime",
    "etag",
    "id",
    "kind",
    "lastModifiedTime",
    "location",
    "replicas",
    "selfLink",
    "snapshotDefinition",
    "streamingBuffer",
    "type",
];

/// What `apply` would do to a dataset.
#[derive(Debug)]
pub struct ApplyPlan {
    client: Client,
    dataset: DatasetId,
    has_dataset: bool,
    tables: Vec<Wanted>,
}

#[derive(Debug)]
struct Wanted {
    name: String,
    id: TableId,
    table: Table,
    live: Option<LiveTable>,
}

/// One step of an [`ApplyPlan`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Action<'a> {
    /// The dataset is created.
    CreateDataset(&'a DatasetId),
    /// A table is created.
    Create(&'a TableId),
    /// A table is patched.
    Patch(&'a TableId),
}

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
        let (mut owners, mut ids) = (HashMap::new(), Vec::new());
        for subject in subjects {
            let file = subject.table.path().display();
            if let Some(other) = owners.insert(subject.id, subject.table.path().display()) {
                return Err(Error::invalid(format!(
                    "`{other}` and `{file}` both have the table id `{}`; set `id` in bqschema.toml",
                    subject.id
                )));
            }
            ids.push(dataset.table(subject.id).map_err(|error| {
                error.context(format_args!("set another `id` for `{file}` in bqschema.toml"))
            })?);
        }
        let has_dataset = self.has_dataset(dataset).await?;
        let mut lives = self
            .live_where_found(if has_dataset { ids.clone() } else { Vec::new() })
            .await?
            .into_iter();
        let tables = subjects.iter().zip(ids).map(|(subject, id)| {
            let live = lives.next().flatten();
            if let Some(kind) = live.as_ref().and_then(|live| live.other_kind.as_ref()) {
                return Err(Error::invalid(format!("{id} exists as a {kind}, not as a table")));
            }
            let table = live.as_ref().map_or_else(
                || subject.table.clone(),
                |live| subject.table.overlaid_on(&live.table),
            );
            Ok(Wanted { name: subject.name.to_owned(), id, table, live })
        });
        Ok(ApplyPlan {
            client: self.clone(),
            dataset: dataset.clone(),
            has_dataset,
            tables: tables.collect::<Result<_, _>>()?,
        })
    }
}

impl Wanted {
    fn subject<'a>(&'a self, table: &'a Table) -> Subject<'a> {
        Subject { id: &self.id.table, ..Subject::new(&self.name, table) }
    }

    /// BigQuery adds no column that has a default, so such columns go first without it.
    fn first_step(&self, live: &LiveTable) -> Option<Vec<Column>> {
        let pairing = Pairing::new(self.table.columns(), live.table.columns());
        let columns = pairing.pairs().map(|pair| {
            let mut column = pair.column.clone();
            column.default = column.default.filter(|_| pair.partner.is_some());
            column
        });
        let first: Vec<_> = columns.collect();
        (first != self.table.columns()).then_some(first)
    }

    fn differs_from(&self, live: &Table) -> bool {
        let wanted = self.table.overlaid_on(live);
        Review::new(&[self.subject(live)], &[self.subject(&wanted)])
            .changes()
            .iter()
            .any(|change| change.rule.apply > Apply::None)
    }
}

impl ApplyPlan {
    /// The changes to the tables that exist. What the files do not mention is no change.
    pub fn review(&self) -> Review<'_> {
        let pairs = self.tables.iter().filter_map(|wanted| {
            Some((wanted.subject(&wanted.live.as_ref()?.table), wanted.subject(&wanted.table)))
        });
        let (live, wanted): (Vec<_>, Vec<_>) = pairs.unzip();
        Review::new(&live, &wanted)
    }

    /// The steps, in order. A table comes after those that its foreign keys refer to.
    pub fn actions(&self) -> Vec<Action<'_>> {
        let (mut missing, existing): (Vec<_>, Vec<_>) =
            self.tables.iter().partition(|wanted| wanted.live.is_none());
        let mut actions =
            Vec::from_iter((!self.has_dataset).then_some(Action::CreateDataset(&self.dataset)));
        let changed = existing
            .into_iter()
            .filter(|wanted| wanted.live.iter().any(|live| wanted.differs_from(&live.table)));
        actions.extend(changed.map(|wanted| Action::Patch(&wanted.id)));
        while !missing.is_empty() {
            let waiting: HashSet<_> = missing.iter().map(|wanted| wanted.id.id()).collect();
            let is_ready = |wanted: &&Wanted| {
                wanted
                    .table
                    .properties()
                    .foreign_keys()
                    .iter()
                    .all(|key| !waiting.contains(&*key.referenced_table.table_id))
            };
            let (ready, blocked): (Vec<_>, Vec<_>) = missing.iter().copied().partition(is_ready);
            let (now, later) = if ready.is_empty() { (blocked, ready) } else { (ready, blocked) };
            actions.extend(now.into_iter().map(|wanted| Action::Create(&wanted.id)));
            missing = later;
        }
        actions
    }

    /// Takes the steps, and tells `done` of each. `location` is for a dataset that is created.
    ///
    /// # Errors
    /// A change needs more than a patch, and nothing is done; or a step fails, after those before it.
    pub async fn run(
        &self,
        location: Option<&str>,
        mut done: impl FnMut(Action<'_>),
    ) -> Result<(), Error> {
        if !self.review().passes() {
            return Err(Error::invalid("a change needs DDL or a rewrite, so nothing was applied"));
        }
        let by_id: HashMap<_, _> = self.tables.iter().map(|wanted| (&wanted.id, wanted)).collect();
        for action in self.actions() {
            match action {
                Action::CreateDataset(dataset) => {
                    self.client.create_dataset(dataset, location).await?
                }
                Action::Create(id) | Action::Patch(id) => {
                    self.create_or_patch(by_id[id]).await.map_err(|error| error.context(id))?
                }
            }
            done(action);
        }
        Ok(())
    }

    async fn create_or_patch(&self, wanted: &Wanted) -> Result<(), Error> {
        let result = match &wanted.live {
            Some(live) => self.patch(wanted, live).await,
            None => self.create(wanted).await,
        };
        let conflict = match result {
            Err(error) if error.kind() == ErrorKind::Conflict => error,
            other => return other,
        };
        // An earlier attempt whose answer was lost, or another run, may have done this or its first step.
        let now = self.client.live_table(&wanted.id).await?;
        if !wanted.differs_from(&now.table) {
            return Ok(());
        }
        if wanted
            .live
            .as_ref()
            .and_then(|live| wanted.first_step(live))
            .is_some_and(|first| first == now.table.columns())
        {
            return self.patch(wanted, &now).await;
        }
        Err(conflict
            .context("it was changed by someone else in the meantime; run again to review it anew"))
    }

    async fn create(&self, wanted: &Wanted) -> Result<(), Error> {
        let mut properties = wanted.table.properties().clone();
        properties
            .other_keys
            .retain(|key, _| !key.starts_with("num") && !OUTPUT_ONLY.contains(&key.as_str()));
        let mut table_reference = TableReference::new(&wanted.id.table);
        let keys = properties.table_constraints.iter_mut().flat_map(|all| &mut all.foreign_keys);
        for reference in keys.map(|key| &mut key.referenced_table).chain([&mut table_reference]) {
            reference.project_id.get_or_insert_with(|| self.dataset.project.clone());
            reference.dataset_id.get_or_insert_with(|| self.dataset.dataset.clone());
        }
        let body = Resource {
            table_reference: Some(table_reference),
            properties,
            schema: Schema { fields: wanted.table.columns() },
        };
        self.client
            .in_dataset(Method::POST, &self.dataset, &["tables"])?
            .with(|call| call.json(&body))
            .json::<IgnoredAny>()
            .await
            .map(drop)
    }

    async fn patch(&self, wanted: &Wanted, live: &LiveTable) -> Result<(), Error> {
        #[derive(serde::Deserialize)]
        struct Patched {
            etag: Option<String>,
        }
        let first = wanted.first_step(live);
        let steps = first.as_deref().into_iter().chain([wanted.table.columns()]);
        let (Properties { description, clustering, .. }, mut etag) =
            (wanted.table.properties().clone(), live.etag.clone());
        let properties = Properties { description, clustering, ..Properties::default() };
        for fields in steps {
            let body = Resource {
                table_reference: None,
                properties: properties.clone(),
                schema: Schema { fields },
            };
            let call = self.client.in_dataset(
                Method::PATCH,
                &self.dataset,
                &["tables", &wanted.id.table],
            )?;
            let call = call.with(|call| {
                etag.iter().fold(call.json(&body), |call, etag| call.header(IF_MATCH, etag))
            });
            etag = call.json::<Patched>().await?.etag;
        }
        Ok(())
    }
}
