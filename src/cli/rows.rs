//! What the commands that read rows share: their inputs, their options and their progress.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::choices;
use super::output_file::is_stream;
use super::rejects::{self, RejectsFile};
use crate::atomic;
use crate::diagnostic::Diagnostic;
use crate::ingest::{self, Input, JsonColumns};
use crate::project::files;
use crate::value::EpochUnit;

#[derive(Args)]
pub(super) struct RowOptions {
    #[command(flatten)]
    pub source: RowInputs,
    /// Go on past bad rows, and keep them here with their errors
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    /// Skip keys that are no column
    #[arg(long)]
    ignore_unknown: bool,
}

#[derive(Args)]
pub(super) struct RowInputs {
    /// NDJSON files, gzipped or not; none, or `-`, is stdin
    #[arg(value_name = "ROWS")]
    paths: Vec<PathBuf>,
    /// How many threads read rows [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
    /// What a string given for a JSON column is
    #[arg(long, value_name = "AS", ignore_case = true, value_parser = choices::json_columns())]
    json_columns: Option<JsonColumns>,
    /// What a number given for a TIMESTAMP counts [default: seconds, for the years 1900 to 2199]
    #[arg(long, value_name = "UNIT", ignore_case = true, value_parser = choices::epoch())]
    epoch: Option<EpochUnit>,
    /// Round digits beyond a microsecond, or beyond 9 (NUMERIC) or 38 (BIGNUMERIC) places
    #[arg(long)]
    round: bool,
}

impl RowInputs {
    pub fn dialect(&self) -> ingest::Options {
        ingest::Options {
            json_columns: self.json_columns,
            epoch: self.epoch,
            round: self.round,
            ..ingest::Options::default()
        }
    }

    pub fn inputs(&self) -> Result<Vec<Input>, Diagnostic> {
        if self.paths.is_empty() {
            return Ok(vec![Input::stdin()]);
        }
        let open = |path: &PathBuf| {
            if path == Path::new("-") { Ok(Input::stdin()) } else { Input::file(path) }
        };
        self.paths.iter().map(open).collect()
    }
}

impl RowOptions {
    pub fn dialect(&self) -> ingest::Options {
        ingest::Options { ignore_unknown: self.ignore_unknown, ..self.source.dialect() }
    }

    /// Starts the `--rejects` file, once it is sure that no output would destroy another file.
    pub fn create_rejects(
        &self,
        other_input: Option<&Path>,
        other_output: Option<&Path>,
    ) -> Result<Option<RejectsFile>, Diagnostic> {
        let rejects = self.rejects.as_deref();
        if rejects == Some(Path::new("-")) && other_output == rejects {
            return Err(Diagnostic::failure("rows and rejects cannot both go to stdout"));
        }
        let inputs = self.source.paths.iter().map(PathBuf::as_path).chain(other_input);
        let mut used = inputs.map(files::absolute).collect::<Result<Vec<_>, _>>()?;
        for output in rejects.into_iter().chain(other_output).filter(|path| !is_stream(path)) {
            let target = atomic::follow_links(output)
                .map_err(|error| Diagnostic::io("write", output, error))?;
            let target = files::absolute(&target)?;
            if used.contains(&target) {
                let message =
                    format!("`{}` is named twice, and would be overwritten", output.display());
                return Err(Diagnostic::failure(message));
            }
            used.push(target);
        }
        let Some(path) = rejects else { return Ok(None) };
        rejects::KIND.check_replaceable(path)?;
        RejectsFile::create(path).map(Some)
    }
}

/// Drawn on a terminal only.
pub(super) fn progress_bar(inputs: &[Input]) -> ProgressBar {
    let (bar, template) = match inputs.iter().map(Input::size).sum() {
        Some(total) => {
            (ProgressBar::new(total), "{bar:30} {bytes} of {total_bytes}, {eta} left  {msg}")
        }
        None => (ProgressBar::new_spinner(), "{spinner} {bytes}  {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
