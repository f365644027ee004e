//! Decides which file a table that is pulled from a dataset goes to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{Config, Configs};
use super::discover::{Discovery, Purpose, SchemaFile};
use super::environment::no_environments;
use super::naming::file_name;
use super::{Settings, files};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::layout::names;
use crate::schema::{Export, ExportName, SchemaFormat, Table, sql};

/// File systems allow 255 bytes, and table ids 1024.
const MAX_STEM_BYTES: usize = 200;

/// A schema file as it should be.
pub(crate) struct PulledFile {
    pub path: PathBuf,
    /// None if the file says all this already.
    pub content: Option<Export>,
}

/// A file that is in the folder already.
struct Existing {
    file: SchemaFile,
    /// None if it is no schema.
    table: Option<Table>,
}

impl Existing {
    fn id(&self) -> &str {
        let declared = self.file.declared_id(&self.file.wanted_name, self.table.as_ref());
        declared.unwrap_or(self.file.default_id())
    }

    /// The file as it should be for the `live` table. Gives none if it can stay as it is.
    fn replacement(
        &self,
        id: &str,
        live: &Table,
        destination: &Destination,
    ) -> Result<Option<Export>, Diagnostic> {
        let file = &self.file;
        let id_by_place = file.declared_id(&file.wanted_name, None).unwrap_or(file.default_id());
        let name = ExportName { is_stated: id_by_place != id, ..ExportName::new(id) };
        let format = SchemaFormat::of_path(&file.path);
        let mut live_with_options = live.clone();
        // The service does not report these, so the file's are all that is known.
        live_with_options.copy_sql_options(self.table.as_ref());
        self.keep_spelling_of_keys(&mut live_with_options, destination);
        let source = Source::read(&file.path)?;
        let with_line_ends_of_file = |mut export: Export| {
            if source.text.contains("\r\n") {
                export.text = export.text.replace('\n', "\r\n");
            }
            export
        };
        let export = with_line_ends_of_file(live_with_options.export(format, name));

        // YAML and SQL have comments, so a file is not rewritten for its layout alone.
        let current = match (&self.table, format) {
            (Some(table), SchemaFormat::Yaml | SchemaFormat::Sql) => {
                with_line_ends_of_file(table.export(format, name)).text
            }
            _ => source.text.clone(),
        };
        if current == export.text {
            return Ok(None);
        }
        if format != SchemaFormat::Sql {
            return Ok(Some(export));
        }
        let Some(definition) = sql::outline(&source)?.lone_definition else {
            let message = format!("`{id}` has changed, but its file holds other statements too");
            let help = "give the table a file of its own; or pull it into another folder with --out, and copy what differs";
            return Err(Diagnostic::error(message).in_file(&file.path).with_help(help));
        };
        // What comes before the columns stays, since the table's name may have placeholders.
        let mut export = with_line_ends_of_file(live_with_options.export_sql_definition());
        export.text =
            [&source.text[..definition.start], &export.text, &source.text[definition.end..]]
                .concat();
        Ok(Some(export))
    }

    /// A live key names one environment's dataset, where the file's may serve them all.
    fn keep_spelling_of_keys(&self, live: &mut Table, destination: &Destination) {
        let Some(table) = &self.table else { return };
        for live_key in live.foreign_keys_mut() {
            let same_key = table.properties().foreign_keys().iter().find(|key| {
                let (written, live_target) = (&key.referenced_table, &live_key.referenced_table);
                let dataset = live_target.dataset_id.as_deref();
                let is_same_dataset = dataset == written.dataset_id.as_deref()
                    || dataset.is_none_or(|dataset| destination.is_beside(dataset));
                written.table_id == live_target.table_id
                    && is_same_dataset
                    && key.column_references == live_key.column_references
            });
            if let Some(key) = same_key {
                live_key.clone_from(key);
            }
        }
    }
}

/// Where the tables of one dataset have their files.
pub(crate) struct Destination {
    /// Where a file is made for a table that has none.
    folder: PathBuf,
    /// The folder that is searched for the files which tables have.
    searched: PathBuf,
    /// For an environment: its settings, its name and the dataset. Other datasets' files are then left alone.
    environment: Option<(Arc<Config>, String, String)>,
}

impl Destination {
    pub fn folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), searched: folder.to_owned(), environment: None }
    }

    /// Each dataset of an environment in the nearest `bqschema.toml`, with its destination.
    pub fn of_environment(name: &str) -> Result<Vec<(String, Self)>, Diagnostic> {
        let config = Configs::default().nearest(&files::absolute(Path::new("."))?)?;
        let config = config.ok_or_else(|| no_environments(name))?;
        let environment = config.environment(name)?;
        let root = files::shown(config.root.as_ref().unwrap_or(&config.folder));
        let mut destinations: Vec<(String, Self)> = Vec::new();
        for (folder, dataset) in environment.folders() {
            if !destinations.iter().any(|(known, _)| known == dataset) {
                let environment = Some((config.clone(), name.to_owned(), dataset.to_owned()));
                let destination =
                    Self { folder: root.join(folder), searched: root.clone(), environment };
                destinations.push((dataset.to_owned(), destination));
            }
        }
        Ok(destinations)
    }

    /// Whether `ignore-live` says that this table needs no file.
    pub fn ignores(&self, table_id: &str) -> bool {
        self.environment.as_ref().is_some_and(|(config, ..)| config.ignores_live(table_id))
    }

    /// Whether a dataset of this name is in the same environment.
    fn is_beside(&self, dataset: &str) -> bool {
        self.environment.as_ref().is_some_and(|(config, name, _)| {
            let folders = config.file.env[name].folders();
            folders.iter().any(|(_, other)| other.rsplit(['.', ':']).next() == Some(dataset))
        })
    }

    fn holds(&self, file: &SchemaFile) -> bool {
        self.environment.as_ref().is_none_or(|(config, name, dataset)| {
            config.file.env[name].dataset_of(&file.wanted_name) == Some(dataset)
        })
    }
}

/// A file for each of the `tables`, which are given with their ids.
///
/// A table that has a file already replaces it, whatever that is called, in the same format.
/// Any other gets the first of the formats that the folder is searched for.
pub(crate) fn place(
    destination: &Destination,
    tables: &[(&str, &Table)],
    settings: &Settings,
) -> Result<Vec<PulledFile>, Diagnostics> {
    let folder = destination.folder.as_path();
    let mut existing = existing_files(&destination.searched, settings)?;
    let config = Configs::default().nearest(&files::absolute(folder)?)?;
    let new_format =
        settings.formats_under(config.as_deref()).first().copied().unwrap_or(SchemaFormat::Json);
    existing.retain(|known| destination.holds(&known.file));
    let mut by_id = HashMap::<_, Vec<_>>::new();
    for file in existing.iter().filter(|file| file.table.is_some()) {
        by_id.entry(file.id()).or_default().push(file);
    }
    let by_path: HashMap<_, _> =
        existing.iter().map(|known| (known.file.path.as_path(), known)).collect();

    let ids: Vec<_> = tables.iter().map(|(id, _)| *id).collect();
    let mut problems = Diagnostics::default();
    let mut pulled = Vec::new();
    for ((id, table), stem) in tables.iter().zip(file_stems(&ids)) {
        let namesakes = by_id.get(id).map_or(&[][..], Vec::as_slice);
        match problems.keep(file_of(id, namesakes, folder)).flatten() {
            Some(known) => {
                let content = problems.keep(known.replacement(id, table, destination)).flatten();
                pulled.push(PulledFile { path: known.file.path.clone(), content });
            }
            None => {
                let path = folder.join(file_name(&stem, new_format));
                problems.extend(in_the_way(&path, id, by_path.get(path.as_path()).copied()));
                let name = ExportName { is_stated: stem != *id, ..ExportName::new(id) };
                pulled.push(PulledFile { content: Some(table.export(new_format, name)), path });
            }
        }
    }
    problems.into_warnings()?;
    Ok(pulled)
}

fn existing_files(folder: &Path, settings: &Settings) -> Result<Vec<Existing>, Diagnostics> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let (_, found) = Discovery::run(&[folder], settings, Purpose::SchemasOnly)?;
    let tables = found.iter().flat_map(SchemaFile::read);
    Ok(tables.map(|(file, table)| Existing { file, table: table.ok() }).collect())
}

/// Of several files with one id, those in subfolders are of other datasets.
fn file_of<'a>(
    id: &str,
    namesakes: &[&'a Existing],
    folder: &Path,
) -> Result<Option<&'a Existing>, Diagnostic> {
    let is_at_top = |known: &&&Existing| known.file.path.parent() == Some(folder);
    let at_top: Vec<_> = namesakes.iter().filter(is_at_top).copied().collect();
    match if at_top.is_empty() { namesakes } else { &at_top } {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [first, second, ..] => {
            let (first, second) = (first.file.path.display(), second.file.path.display());
            Err(Diagnostic::error(format!(
                "`{first}` and `{second}` both have the table id `{id}`"
            ))
            .with_help("pull into the folder that holds the right one"))
        }
    }
}

fn in_the_way(path: &Path, id: &str, known: Option<&Existing>) -> Option<Diagnostic> {
    let reason = match known {
        Some(known) if known.table.is_some() && known.id() != id => {
            format!("is the schema of the table `{}`", known.id())
        }
        _ if files::read_ordinary(path).is_ok_and(|old| Table::parse(path, old).is_err()) => {
            "is no schema".to_owned()
        }
        _ if SchemaFormat::of_path(path) == SchemaFormat::Sql && path.exists() => {
            "holds other SQL".to_owned()
        }
        _ => return None,
    };
    let error = Diagnostic::error(format!("`{}` is in the way, and {reason}", path.display()));
    Some(error.with_help(format!(
        "move it; or, for `pull --env`, list `{id}` under `ignore-live` in bqschema.toml"
    )))
}

/// A stem for each id that no other has, in any letter case.
fn file_stems(ids: &[&str]) -> Vec<String> {
    let short: Vec<_> =
        ids.iter().map(|id| &id[..id.floor_char_boundary(MAX_STEM_BYTES)]).collect();
    let folded: Vec<_> = short.iter().map(|stem| stem.to_lowercase()).collect();
    let claim = |index: usize, name: &str| name == ids[index];
    let distinct = names::resolve_clashes(folded.clone(), ids, claim, str::to_owned, |_| false);
    let in_original_case = |index: usize| {
        let added_digits = &distinct[index][folded[index].len()..];
        format!("{}{added_digits}", short[index])
    };
    (0..ids.len()).map(in_original_case).collect()
}
