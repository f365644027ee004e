//! The names of datasets, tables and streams.

use std::fmt;
use std::str::FromStr;

use super::Error;
use crate::schema::validate::is_allowed_in_table_id;

const MAX_ID_BYTES: usize = 1024;

/// A dataset, written `project.dataset` or `project:dataset`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DatasetId {
    pub(super) project: String,
    pub(super) dataset: String,
}

/// A table, written `project.dataset.table`; or one partition of it, as in `table$20250601`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TableId {
    pub(super) dataset: DatasetId,
    pub(super) table: String,
    partition: Option<String>,
}

/// A write stream, written `projects/P/datasets/D/tables/T/streams/ID`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct StreamName(pub(super) String);

/// A project's id may have a domain in front, as in `example.com:project`.
pub(super) fn check_project(project: &str) -> Result<(), Error> {
    let (domain, name) = project.rsplit_once(':').unwrap_or(("", project));
    let is_made_of = |text: &str, more: &[u8]| {
        text.bytes().all(|byte| byte.is_ascii_alphanumeric() || more.contains(&byte))
    };
    if !name.is_empty() && is_made_of(name, b"-_") && is_made_of(domain, b"-.") {
        return Ok(());
    }
    Err(Error::invalid(format!("`{project}` is not the id of a project")))
}

impl DatasetId {
    /// A table in this dataset.
    ///
    /// # Errors
    /// BigQuery allows no such id.
    pub fn table(&self, id: &str) -> Result<TableId, Error> {
        if (1..=MAX_ID_BYTES).contains(&id.len()) && id.chars().all(is_allowed_in_table_id) {
            return Ok(TableId { dataset: self.clone(), table: id.to_owned(), partition: None });
        }
        Err(Error::invalid(format!(
            "`{id}` is no table id: one has up to 1024 bytes of letters, digits, `_`, `-` and spaces"
        )))
    }
}

impl TableId {
    /// The last part of its name, without any partition.
    pub fn id(&self) -> &str {
        &self.table
    }

    /// One partition of the table, for writing and reading rows.
    ///
    /// # Errors
    /// `partition` is no date such as `20250601`, integer, `__NULL__` or `__UNPARTITIONED__`.
    pub fn with_partition(self, partition: &str) -> Result<Self, Error> {
        let is_number = !partition.starts_with('+') && partition.parse::<i64>().is_ok();
        if !is_number && !["__NULL__", "__UNPARTITIONED__"].contains(&partition) {
            return Err(Error::invalid(format!("`{partition}` is no partition, such as 20250601")));
        }
        Ok(Self { partition: Some(partition.to_owned()), ..self })
    }

    /// The last part of its name, with any partition.
    pub(super) fn decorated_id(&self) -> String {
        match &self.partition {
            Some(partition) => format!("{}${partition}", self.table),
            None => self.table.clone(),
        }
    }

    pub(super) fn default_stream(&self) -> StreamName {
        StreamName(format!("{}/streams/_default", self.path()))
    }

    pub(super) fn path(&self) -> String {
        format!(
            "projects/{}/datasets/{}/tables/{}",
            self.dataset.project,
            self.dataset.dataset,
            self.decorated_id()
        )
    }
}

impl FromStr for DatasetId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_legal = |(_, dataset): &(&str, &str)| {
            (1..=MAX_ID_BYTES).contains(&dataset.len())
                && dataset.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let (project, dataset) =
            text.rsplit_once(['.', ':']).filter(is_legal).ok_or_else(|| {
                Error::invalid(format!(
                    "`{text}` is not PROJECT.DATASET, where a dataset has letters, digits and `_`"
                ))
            })?;
        check_project(project)?;
        Ok(Self { project: project.to_owned(), dataset: dataset.to_owned() })
    }
}

impl FromStr for TableId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.rsplit_once('.').filter(|(dataset, _)| dataset.contains(['.', ':']));
        let (dataset, table) = parts
            .ok_or_else(|| Error::invalid(format!("`{text}` is not PROJECT.DATASET.TABLE")))?;
        let dataset: DatasetId = dataset.parse()?;
        match table.split_once('$') {
            Some((table, partition)) => dataset.table(table)?.with_partition(partition),
            None => dataset.table(table),
        }
    }
}

impl FromStr for StreamName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().split('/').collect::<Vec<_>>()[..] {
            ["projects", _, "datasets", _, "tables", _, "streams", id] if !id.is_empty() => {
                Ok(Self(text.trim().to_owned()))
            }
            _ => Err(Error::invalid(format!(
                "`{text}` is not projects/P/datasets/D/tables/T/streams/ID"
            ))),
        }
    }
}

impl fmt::Display for DatasetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.project, self.dataset)
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.dataset, self.decorated_id())
    }
}

impl fmt::Display for StreamName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
