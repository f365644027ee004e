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
use crate::ingest::{
    self, CsvOptions, Input, InputFormat, InputOptions, JsonColumns, TextEncoding,
};
use crate::project::files;
use crate::value::{DateOrder, EpochUnit};

#[derive(Args)]
pub(super) struct RowOptions {
    #[command(flatten)]
    pub source: RowInputs,
    /// Go on past bad rows, and keep them here with their errors
    #[arg(long, value_name = "FILE")]
    pub rejects: Option<PathBuf>,
    /// Skip keys, and columns of a file, that the table lacks
    #[arg(long)]
    ignore_unknown: bool,
}

#[derive(Args)]
pub(super) struct RowInputs {
    /// Files of NDJSON, a JSON array, CSV, TSV or Parquet; none, or `-`, is stdin
    #[arg(value_name = "ROWS")]
    paths: Vec<PathBuf>,
    /// The format of the files [default: by each file's ending, or else json]
    #[arg(long, ignore_case = true, value_parser = choices::input_format())]
    format: Option<InputFormat>,
    /// The encoding of text without a byte order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    encoding: Option<TextEncoding>,
    /// The order of a date that ends with its year, such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true, value_parser = choices::date_order())]
    date_order: Option<DateOrder>,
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
    /// The character between fields, or `tab` [default: the one that the header shows]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter, help_heading = CSV)]
    delimiter: Option<u8>,
    /// The first row is data; match fields to columns by position
    #[arg(long, help_heading = CSV)]
    no_header: bool,
    /// Pass this many lines before the header, such as a title
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = CSV)]
    skip_rows: u64,
    /// A text that means NULL when it has no quotes; may be repeated
    #[arg(long = "null", value_name = "TEXT", allow_hyphen_values = true, help_heading = CSV)]
    nulls: Vec<String>,
    /// Numbers have a comma for their point, as in 1234,5
    #[arg(long, help_heading = CSV)]
    decimal_comma: bool,
}

const CSV: &str = "CSV and TSV";

fn parse_encoding(label: &str) -> Result<TextEncoding, String> {
    label.parse().map_err(|error: Diagnostic| error.help().unwrap_or_default().to_owned())
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [delimiter] => Ok(*delimiter),
        _ => Err("a delimiter is one ASCII character, or `tab`"),
    }
}

impl RowInputs {
    pub fn dialect(&self) -> ingest::Options {
        ingest::Options {
            json_columns: self.json_columns,
            epoch: self.epoch,
            date_order: self.date_order,
            round: self.round,
            ..ingest::Options::default()
        }
    }

    pub fn inputs(&self) -> Result<Vec<Input>, Diagnostic> {
        let csv = CsvOptions {
            delimiter: self.delimiter,
            no_header: self.no_header,
            skip_rows: self.skip_rows,
            nulls: self.nulls.clone(),
            decimal_comma: self.decimal_comma,
        };
        let stdin = [PathBuf::from("-")];
        let paths = if self.paths.is_empty() { &stdin[..] } else { &self.paths };
        let is_csv = |path| {
            let format = self.format.unwrap_or_else(|| InputFormat::of_path(path));
            matches!(format, InputFormat::Csv | InputFormat::Tsv)
        };
        if csv != CsvOptions::default() && !paths.iter().any(is_csv) {
            let error = Diagnostic::failure("a flag for CSV is given, and no input is read as CSV");
            return Err(error.with_help("add --format csv"));
        }
        let options = InputOptions { format: self.format, encoding: self.encoding, csv };
        let open = |path: &PathBuf| {
            let input = if path == Path::new("-") { Input::stdin() } else { Input::file(path)? };
            Ok(input.with_options(options.clone()))
        };
        paths.iter().map(open).collect()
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
