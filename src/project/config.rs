//! `bqschema.toml`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::environment::Environment;
use super::files;
use super::patterns::Patterns;
use super::proto_section::ProtoSection;
use super::renames::{RenameSection, Renames};
use super::rust_options::RustSection;
use crate::Wire;
use crate::diagnostic::{Diagnostic, Source, closest};
use crate::layout::{java, names};
use crate::review::{Approval, RULES, Rule};
use crate::schema::SchemaFormat;

const OPEN_PATTERN: &str = "the pattern leaves a bracket, a brace or an escape open";
pub(crate) const FILE_NAME: &str = "bqschema.toml";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ConfigFile {
    schemas: Option<PathBuf>,
    proto_dir: Option<PathBuf>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    pub formats: Option<Vec<SchemaFormat>>,
    pub wire: Option<Wire>,
    pub cdc: Option<bool>,
    #[serde(default)]
    pub rust: RustSection,
    #[serde(default)]
    pub proto: ProtoSection,
    #[serde(default)]
    pub approve: Vec<Spanned<Approval>>,
    #[serde(default)]
    rename: Vec<Spanned<RenameSection>>,
    #[serde(default)]
    pub rules: BTreeMap<Spanned<String>, RuleSetting>,
    #[serde(default)]
    pub env: BTreeMap<String, Environment>,
    #[serde(default)]
    ignore_live: Vec<Spanned<String>>,
    #[serde(default)]
    pub tables: BTreeMap<Spanned<String>, TableSection>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableSection {
    pub id: Option<String>,
    pub message: Option<Spanned<String>>,
    pub wire: Option<Wire>,
    pub cdc: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RuleSetting {
    Block,
}

/// A checked file, with its paths made absolute.
#[derive(Debug)]
pub(crate) struct Config {
    pub file: ConfigFile,
    pub source: Source,
    pub folder: PathBuf,
    pub root: Option<PathBuf>,
    pub proto_dir: Option<PathBuf>,
    pub renames: Renames,
    excluded: Patterns,
}

impl Config {
    fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(&files::shown(&folder.join(FILE_NAME)))?;
        let file: ConfigFile = toml::from_str(&source.text).map_err(|error| {
            Diagnostic::error(error.message()).at(source.locate(error.span().unwrap_or_default()))
        })?;
        if let (None, Some(table)) = (&file.schemas, file.tables.keys().next()) {
            return Err(Diagnostic::error(
                "settings for a table need `schemas`, where table names start",
            )
            .at(source.locate(table.span()))
            .with_help("add a line such as `schemas = \"schemas\"` at the top"));
        }
        for approval in &file.approve {
            check_approval(approval.get_ref())
                .map_err(|error| error.at(source.locate(approval.span())))?;
        }
        for rule in file.rules.keys() {
            check_rule(rule.get_ref()).map_err(|error| error.at(source.locate(rule.span())))?;
        }
        if let Some(pattern) =
            file.ignore_live.iter().find(|pattern| fast_glob::validate(pattern.get_ref()).is_err())
        {
            return Err(Diagnostic::error(OPEN_PATTERN).at(source.locate(pattern.span())));
        }
        if file.schemas.is_none() && !file.env.is_empty() {
            return Err(Diagnostic::error(
                "an environment needs `schemas`, where its folders start",
            )
            .in_file(&source.path)
            .with_help("add a line such as `schemas = \"schemas\"` at the top"));
        }
        check_messages(&file, &source)?;
        let renames = Renames::new(&file.rename, &source)?;
        let mut excluded = Patterns::new(folder);
        for pattern in &file.exclude {
            excluded
                .add(pattern.get_ref())
                .map_err(|_| Diagnostic::error(OPEN_PATTERN).at(source.locate(pattern.span())))?;
        }
        let resolve = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| files::absolute(&folder.join(path))).transpose()
        };
        let (root, proto_dir) = (resolve(&file.schemas)?, resolve(&file.proto_dir)?);
        Ok(Self { file, source, folder: folder.to_owned(), root, proto_dir, renames, excluded })
    }

    /// With a mistyped root, every file would be outside it and lose these settings in silence.
    pub fn check_root(&self, file: &Path) -> Result<(), Diagnostic> {
        match &self.root {
            Some(root) if !file.starts_with(root) && !root.is_dir() => Err(Diagnostic::error(
                format!("`schemas` names `{}`, which is no folder", files::shown(root).display()),
            )
            .in_file(&self.source.path)),
            _ => Ok(()),
        }
    }

    /// A file outside the declared root is none of this project's tables.
    pub fn governs(&self, file: &Path) -> bool {
        self.root.as_ref().is_none_or(|root| file.starts_with(root))
    }

    /// The names that tables have chosen for their root messages.
    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.file
            .tables
            .values()
            .filter_map(|table| Some(table.message.as_ref()?.get_ref().as_str()))
    }

    pub fn table(&self, name: &str) -> Option<&TableSection> {
        self.file.tables.get(name)
    }

    #[cfg(feature = "cli")]
    pub fn ignores_live(&self, table_id: &str) -> bool {
        self.file
            .ignore_live
            .iter()
            .any(|pattern| fast_glob::glob_match(pattern.get_ref(), table_id))
    }

    pub fn excludes(&self, file: &Path) -> bool {
        self.excluded.leave_out(file)
    }
}

fn check_messages(file: &ConfigFile, source: &Source) -> Result<(), Diagnostic> {
    let mut seen = HashSet::new();
    for message in file.tables.values().filter_map(|table| table.message.as_ref()) {
        let name = message.get_ref().as_str();
        let usual_form = names::camel(name, "Table");
        let is_reserved = names::RESERVED_TYPES.contains(&name)
            || file.proto.suits_java() && java::is_reserved_type(name);
        let error = if usual_form != name {
            Diagnostic::error(format!("`{name}` would not keep its spelling in every language"))
                .with_help(format!("write it in UpperCamelCase, as `{usual_form}`"))
        } else if is_reserved {
            Diagnostic::error(format!("generated code has its own use for the name `{name}`"))
        } else if !seen.insert(name) {
            Diagnostic::error(format!("two tables have the message `{name}`"))
        } else {
            continue;
        };
        return Err(error.at(source.locate(message.span())));
    }
    Ok(())
}

fn check_rule(rule: &str) -> Result<(), Diagnostic> {
    if Rule::named(rule).is_none() {
        let help = match closest(rule, RULES.iter().map(|known| known.id)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`bqschema diff` shows each change's rule".to_owned(),
        };
        return Err(Diagnostic::error(format!("there is no rule `{rule}`")).with_help(help));
    }
    Ok(())
}

fn check_approval(Approval { rule, reason, .. }: &Approval) -> Result<(), Diagnostic> {
    check_rule(rule)?;
    if reason.trim().is_empty() {
        return Err(
            Diagnostic::error("an approval needs a reason").with_help("say why the change is safe")
        );
    }
    Ok(())
}

/// Finds the nearest file at or above a folder, reading each only once.
#[derive(Default)]
pub(super) struct Configs(HashMap<PathBuf, Option<Arc<Config>>>);

impl Configs {
    pub fn nearest(&mut self, folder: &Path) -> Result<Option<Arc<Config>>, Diagnostic> {
        if let Some(known) = self.0.get(folder) {
            return Ok(known.clone());
        }
        let config = match folder.parent() {
            _ if folder.join(FILE_NAME).is_file() => Some(Arc::new(Config::read(folder)?)),
            Some(parent) => self.nearest(parent)?,
            None => None,
        };
        self.0.insert(folder.to_owned(), config.clone());
        Ok(config)
    }
}
