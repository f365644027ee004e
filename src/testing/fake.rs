//! The fake, as a user's test sees it.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;

use super::service::Service;
use super::{Faker, Fault};
use crate::TableRow;
use crate::client::{Client, Config, Dataset, Error};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::layout::Layout;
use crate::project::Project;
use crate::schema::Table;
use crate::schema::resource::{Resource, Schema};

const DATASET: &str = "test";

/// A server on loopback that speaks the Write API and the REST API, and holds rows in memory.
///
/// It has the dataset `test.test`. It keeps streams, offsets, defaults and upserts as Google
/// documents them, but runs no SQL other than `SELECT * FROM dataset.table`. It has threads of its
/// own, so it serves tests with or without a runtime, and it stops when it is dropped.
pub struct FakeBigQuery {
    service: Service,
    tables: Mutex<Vec<(String, Table)>>,
}

impl FakeBigQuery {
    /// Starts one with no tables.
    ///
    /// # Panics
    /// No port on loopback can be opened.
    pub fn start() -> Self {
        let service = Service::start();
        service.state().datasets.insert(DATASET.to_owned(), json!({}));
        Self { service, tables: Mutex::default() }
    }

    /// Starts one with a table for each schema at or below `schemas`.
    ///
    /// # Errors
    /// Every problem in the schemas.
    pub fn with_schemas(schemas: impl AsRef<Path>) -> Result<Self, Diagnostics> {
        let fake = Self::start();
        for entry in Project::load_schemas(&[schemas])?.entries() {
            fake.create_table(entry.id(), entry.table());
        }
        Ok(fake)
    }

    /// Creates a table. If it exists, it gets this schema and keeps its rows.
    pub fn create_table(&self, id: &str, table: &Table) {
        let resource = Resource {
            table_reference: Some(crate::schema::TableReference::new(id)),
            properties: table.properties().clone(),
            schema: Schema { fields: table.columns() },
        };
        self.service.state().put_table(&format!("{DATASET}.{id}"), json!(resource));
        self.tables
            .lock()
            .expect("nothing panics with this lock")
            .push((id.to_owned(), table.clone()));
    }

    /// Its address, for both `--rest-endpoint` and `--grpc-endpoint`.
    pub fn url(&self) -> &str {
        &self.service.url
    }

    /// Settings that reach it, with no credentials. They retry quickly, and give up after 2 seconds.
    pub fn config(&self) -> Config {
        Config {
            grpc_endpoint: Some(self.url().to_owned()),
            rest_endpoint: Some(self.url().to_owned()),
            first_retry_delay: Duration::from_millis(1),
            retry_for: Duration::from_secs(2),
            wait_for_new_column: Duration::from_secs(2),
            ..Config::default()
        }
    }

    /// A client with [`Self::config`].
    pub fn client(&self) -> Client {
        Client::new(self.config()).expect("its own address is a URL")
    }

    /// Its dataset, to give to the code under test.
    pub fn dataset(&self) -> Dataset {
        self.client().dataset(format!("{DATASET}.{DATASET}").parse().expect("it is a valid name"))
    }

    /// All the rows of the table that `R` was generated for, in the order in which they were stored.
    ///
    /// # Errors
    /// There is no such table, or a row is no `R`.
    pub async fn rows<R: TableRow + DeserializeOwned>(&self) -> Result<Vec<R>, Error> {
        Ok(self.dataset().rows()?.next_batch(usize::MAX).await?.unwrap_or_default())
    }

    /// Valid, lifelike rows for the table that `R` was generated for. The same seed gives the same rows.
    ///
    /// # Errors
    /// No such table was created, or a column has a type of your own that does not take such values.
    pub fn sample_rows<R: TableRow + DeserializeOwned>(
        &self,
        count: usize,
        seed: u64,
    ) -> Result<Vec<R>, Diagnostic> {
        let tables = self.tables.lock().expect("nothing panics with this lock");
        let (_, table) = tables
            .iter()
            .rfind(|(id, _)| id == R::TABLE_ID)
            .ok_or_else(|| Diagnostic::error(format!("the fake has no table `{}`", R::TABLE_ID)))?;
        let layout = Layout::new(table, Default::default());
        let mut faker = Faker::new(&layout, seed);
        let sample = |_| {
            let mut json = Vec::new();
            faker.write_row(&mut json);
            serde_json::from_slice(&json).map_err(|error| {
                Diagnostic::error(format!("a sample row does not suit its type: {error}"))
            })
        };
        (0..count).map(sample).collect()
    }

    /// Has one append meet this fault. Faults are met in the order in which they were injected.
    pub fn inject(&self, fault: Fault) {
        self.service.state().append_faults.push_back(fault);
    }

    /// Forgets the faults that were injected and have not been met.
    pub fn clear_faults(&self) {
        self.service.state().append_faults.clear();
    }

    /// Has a quarter of the Write API's calls fail in ways that a retry mends, or with none no longer.
    pub fn set_random_faults(&self, seed: Option<u64>) {
        self.service.state().random_faults = seed.map(fastrand::Rng::with_seed);
    }

    /// Starts or ends an outage, in which every call of the Write API has its connection cut.
    pub fn set_outage(&self, is_down: bool) {
        self.service.state().is_down = is_down;
    }

    /// Has every write stream expire, as after three days without rows. Their stored rows stay.
    pub fn expire_streams(&self) {
        self.service.state().expire_streams();
    }
}

impl std::fmt::Debug for FakeBigQuery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "FakeBigQuery({})", self.url())
    }
}
