//! The commands about live tables: `pull` and `read`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::connection::Connection;
use super::convert::{self, Losses};
use super::deploy::dataset_in;
use super::options::Search;
use super::outcome::{self, Outcome, Status, count, say};
use crate::client::{DatasetId, Parameter, Pulled, ReadOptions, Source, TableId};
use crate::diagnostic::Diagnostic;
use crate::ingest::JsonColumns;
use crate::project::pulled::{self, Destination};

#[derive(Args)]
pub(super) struct Pull {
    /// A dataset, or one table
    #[arg(value_name = "PROJECT.DATASET[.TABLE]", value_parser = pull_source, required_unless_present = "env", requires = "out")]
    source: Option<PullSource>,
    /// Each dataset of an environment in bqschema.toml, into its folder
    #[arg(long, value_name = "NAME", conflicts_with_all = ["source", "out"])]
    env: Option<String>,
    /// Where to write the schema files
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    losses: Losses,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone)]
enum PullSource {
    Dataset(DatasetId),
    Table(TableId),
}

fn pull_source(text: &str) -> Result<PullSource, crate::client::Error> {
    let without_domain = text
        .split_once(':')
        .filter(|(start, _)| start.contains('.'))
        .map_or(text, |(_, rest)| rest);
    if without_domain.matches(['.', ':']).count() > 1 {
        text.parse().map(PullSource::Table)
    } else {
        text.parse().map(PullSource::Dataset)
    }
}

impl Pull {
    pub fn run(self) -> Outcome {
        let mut jobs =
            Vec::from_iter(self.source.zip(self.out.as_deref().map(Destination::folder)));
        if let Some(name) = &self.env {
            for (dataset, destination) in Destination::of_environment(name)? {
                jobs.push((PullSource::Dataset(dataset_in(name, &dataset)?), destination));
            }
        }
        // Nothing is written until every dataset has been fetched, and every table has its place.
        let mut files = Vec::new();
        for (source, destination) in &jobs {
            let pulled = self.connection.run(async |client| match source {
                PullSource::Dataset(dataset) => Ok(client.pull_dataset(dataset).await?),
                PullSource::Table(table) => Ok(vec![client.pull_table(table).await?]),
            })?;
            let mut tables = Vec::new();
            for item in &pulled {
                match item {
                    Pulled::Table { id, .. } if destination.ignores(id.id()) => {}
                    Pulled::Table { id, table, expires } => {
                        if *expires {
                            say(format!(
                                "left out the expirationTime of {id}: it is no part of a schema"
                            ));
                        }
                        tables.push((id.id(), &**table));
                    }
                    Pulled::Skipped(id, kind) => {
                        say(format!(
                            "skipped {id}: it is a {}",
                            kind.to_lowercase().replace('_', " ")
                        ));
                    }
                }
            }
            files.extend(pulled::place(destination, &tables, &self.search.settings())?);
        }
        let changed: Vec<_> = files
            .iter()
            .filter_map(|file| Some((file.path.clone(), file.content.as_ref()?)))
            .collect();
        self.losses.check(changed.iter().map(|(_, export)| *export))?;
        convert::write_all(&changed)?;
        let (table_count, unchanged) = (files.len(), files.len() - changed.len());
        say(format!("pulled {}, {unchanged} of them unchanged", count(table_count, "table")));
        Ok(Status::Fine)
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true)))]
pub(super) struct Read {
    /// A table, or one partition of it, as in `table$20250601`
    #[arg(value_name = "PROJECT.DATASET.TABLE", group = "source")]
    table: Option<TableId>,
    /// A GoogleSQL query, in place of a table
    #[arg(
        long,
        value_name = "SQL",
        group = "source",
        requires = "project",
        allow_hyphen_values = true
    )]
    query: Option<String>,
    /// The project that runs the query
    #[arg(long, requires = "query")]
    project: Option<String>,
    /// A value for @NAME in the query; an empty TYPE is STRING
    #[arg(long, value_name = "NAME:TYPE:VALUE", requires = "query", alias = "parameter")]
    param: Vec<Parameter>,
    /// Print the bytes that the query would process, and do not run it
    #[arg(long, requires = "query")]
    dry_run: bool,
    /// The most rows to read
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Only these columns, as dotted paths
    #[arg(long, value_name = "A,B.C", value_delimiter = ',')]
    columns: Vec<String>,
    /// The most rows to fetch at a time; a page is about 10 MB at most
    #[arg(long, value_name = "N")]
    page_size: Option<NonZero<u32>>,
    /// Fail, at no cost, a query that would bill more bytes
    #[arg(long, value_name = "BYTES", requires = "query")]
    max_bytes_billed: Option<NonZero<u64>>,
    /// Where a query runs, if BigQuery cannot tell from its tables
    #[arg(long, requires = "query")]
    location: Option<String>,
    /// How JSON columns are printed [default: as values, stopping at a JSON null]
    #[arg(long, value_name = "AS", ignore_case = true, value_parser = super::choices::json_columns())]
    json_columns: Option<JsonColumns>,
    #[command(flatten)]
    connection: Connection,
}

impl Read {
    pub fn run(self) -> Outcome {
        let query = || Source::Query {
            project: self.project.unwrap_or_default(),
            sql: self.query.unwrap_or_default(),
        };
        let source = self.table.map_or_else(query, Source::Table);
        let options = ReadOptions {
            limit: self.limit,
            columns: self.columns,
            page_size: self.page_size,
            max_bytes_billed: self.max_bytes_billed,
            location: self.location,
            json_columns: self.json_columns,
            parameters: self.param,
        };
        self.connection.run(async |client| {
            if let (true, Source::Query { project, sql }) = (self.dry_run, &source) {
                let bytes = client.query(project, sql).with_options(options).dry_run().await?;
                outcome::print(format!("{bytes}\n"))?;
                return Ok(Status::Fine);
            }
            let mut pages = client.read(source, options);
            while let Some(page) = pages.next().await?
                && outcome::print(&page)?
            {}
            if let Some(changed) = pages.affected_rows() {
                say(format!("{} affected", count(changed, "row")));
            }
            if pages.has_streaming_buffer() {
                let message = "the table has a streaming buffer, whose rows may be missing here";
                let warning = Diagnostic::warning(message).with_help("--query reads those too");
                outcome::report_one(&warning);
            }
            Ok(Status::Fine)
        })
    }
}
