//! A dataset whose tables are found by the types of their rows.

use serde::de::DeserializeOwned;

use super::{
    Client, DatasetId, Error, ResumableSink, ResumeToken, RowStream, Sink, SinkOptions, Source,
    TableId, Typed,
};
use crate::TableRow;

/// A dataset and the client that reaches it. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Dataset {
    client: Client,
    id: DatasetId,
}

impl Dataset {
    pub(super) fn new(client: Client, id: DatasetId) -> Self {
        Self { client, id }
    }

    /// Its id.
    pub fn id(&self) -> &DatasetId {
        &self.id
    }

    /// The table that rows of type `R` were generated for.
    ///
    /// # Errors
    /// BigQuery allows no such table id.
    pub fn table<R: TableRow>(&self) -> Result<TableId, Error> {
        self.id.table(R::TABLE_ID)
    }

    /// A sink on the default stream, which stores each row at least once.
    ///
    /// # Errors
    /// As [`Client::sink`].
    pub async fn sink<R: TableRow + 'static>(&self) -> Result<Sink<R>, Error> {
        self.sink_with(SinkOptions::default()).await
    }

    /// A sink with options, such as a committed stream.
    ///
    /// # Errors
    /// As [`Client::sink`].
    pub async fn sink_with<R: TableRow + 'static>(
        &self,
        options: SinkOptions,
    ) -> Result<Sink<R>, Error> {
        self.client.sink(&self.table::<R>()?, Typed::new(), options).await
    }

    /// A sink that stores each row exactly once across restarts. See [`ResumableSink`].
    ///
    /// # Errors
    /// As [`Client::resume_sink`].
    pub async fn resume_sink<R, F, E>(
        &self,
        last_token: Option<ResumeToken>,
        store: impl FnMut(ResumeToken) -> F + Send + 'static,
    ) -> Result<ResumableSink<R>, Error>
    where
        R: TableRow + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let table = self.table::<R>()?;
        self.client
            .resume_sink(&table, Typed::new(), SinkOptions::default(), last_token, store)
            .await
    }

    /// Starts to read the table that rows of type `R` were generated for, with serde.
    ///
    /// # Errors
    /// BigQuery allows no such table id.
    pub fn rows<R: TableRow + DeserializeOwned>(&self) -> Result<RowStream<R>, Error> {
        Ok(self.client.read(Source::Table(self.table::<R>()?), Default::default()).rows())
    }
}
