//! An `[env.NAME]` section: the dataset that each folder of schemas goes to.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::Entry;
use super::config::Config;
use crate::diagnostic::Diagnostic;

/// Datasets as `project.dataset`, by a folder below the schema root. `.` is the root itself.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    /// Each folder, which is empty for the root, with its dataset. A folder comes before those inside it.
    pub fn folders(&self) -> Vec<(&str, &str)> {
        let mut folders: Vec<_> =
            self.0.iter().map(|(folder, dataset)| (folder.as_str(), dataset.as_str())).collect();
        for (folder, _) in &mut folders {
            *folder =
                if *folder == "." { "" } else { folder.trim_start_matches("./").trim_matches('/') };
        }
        folders.sort_by_key(|(folder, _)| folder.len());
        folders
    }

    /// That of the longest folder that holds the table.
    pub fn dataset_of(&self, table: &str) -> Option<&str> {
        let holds = |folder: &str| {
            folder.is_empty()
                || table.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        };
        self.folders().into_iter().rfind(|(folder, _)| holds(folder)).map(|(_, dataset)| dataset)
    }
}

impl Config {
    #[cfg(feature = "cli")]
    pub fn environment(&self, name: &str) -> Result<&Environment, Diagnostic> {
        let known: Vec<_> = self.file.env.keys().map(String::as_str).collect();
        self.file.env.get(name).ok_or_else(|| match known[..] {
            [] => no_environments(name).in_file(&self.source.path),
            _ => Diagnostic::unknown("environment", name, &known).in_file(&self.source.path),
        })
    }
}

#[cfg(feature = "cli")]
pub(super) fn no_environments(name: &str) -> Diagnostic {
    Diagnostic::error(format!("there is no environment `{name}`")).with_help(format!(
        "add `[env.{name}]` to bqschema.toml, with a line such as `\".\" = \"my-project.shop\"`"
    ))
}

/// Two tables cannot have one id in one dataset. The `entries` are of one root.
pub(super) fn clashing_ids(config: &Config, entries: &[Entry]) -> Option<Diagnostic> {
    config.file.env.values().find_map(|environment| {
        let mut by_place = HashMap::new();
        entries.iter().find_map(|entry| {
            let dataset = environment.dataset_of(entry.name())?;
            let other = by_place.insert((dataset, entry.id()), entry)?;
            let (first, second) = (other.table().path().display(), entry.table().path().display());
            let message =
                format!("`{first}` and `{second}` would both be {dataset}.{}", entry.id());
            Some(Diagnostic::error(message).with_help("set another `id` for one in bqschema.toml"))
        })
    })
}
