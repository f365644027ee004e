//! Names the flag that would avoid an error. The library's errors only say what kind they are.

use crate::client;
use crate::diagnostic::{Diagnostic, Diagnostics, Remedy};
use crate::ingest::Reject;
use crate::row::{ErrorKind, Misreading};
use crate::value;

const BAD_ROW_HELP: &str = "mend the row, or use --rejects FILE to go on past bad rows";

/// The problem, with help that names the flag for its remedy.
pub(super) fn with_flag(problem: &Diagnostic) -> Diagnostic {
    let Some(remedy) = problem.remedy() else { return problem.clone() };
    let hint = match remedy {
        Remedy::AddIncludeFolder => "name the folder where import paths start with `--include`",
        Remedy::EnableCdc => "remove it from the table; `--cdc` adds it to the rows",
        Remedy::ReadRowsAsChanges => "--cdc reads the rows as changes",
        Remedy::IgnoreUnknownColumns => "--ignore-unknown skips the columns that the table lacks",
        Remedy::ReadWithoutHeader => {
            "--no-header matches fields by position, and --delimiter names another delimiter"
        }
        Remedy::SkipRows(lines) => {
            return problem.clone().with_help(format!("--skip-rows {lines} starts at the header"));
        }
        Remedy::SetEncoding => {
            "--encoding names the file's encoding, such as windows-1252 or utf-16le"
        }
        Remedy::SetFormat => "--format csv, --format tsv or --format parquet names the format",
        Remedy::ChooseJsonStrings => {
            "write null for NaN; --json-columns value keeps such strings, and --json-columns text reads them"
        }
        Remedy::SetGrpcEndpoint => "add --grpc-endpoint",
        Remedy::SetRestEndpoint => "add --rest-endpoint",
        Remedy::ReadByQuery => "use --query 'SELECT * FROM ...'",
        Remedy::ChooseJsonColumns => {
            "--json-columns text keeps the two apart; --json-columns value prints both as null"
        }
    };
    problem.clone().with_help(hint)
}

/// What follows the reason of a reject: the flag that would let the row through, if there is one.
pub(super) fn for_reject(reject: &Reject) -> String {
    match reject.error.misreading() {
        Some(misreading) => for_misreading(misreading),
        None => for_kind(reject.error.kind()).to_owned(),
    }
}

pub(super) fn for_misreading(misreading: Misreading) -> String {
    match misreading {
        Misreading::DateOrder => " (--date-order dmy or --date-order mdy says which it is)",
        Misreading::DecimalComma => " (--decimal-comma reads the comma as the point)",
        Misreading::Thousands => " (for a number, save the file without thousands separators)",
        Misreading::NullMarker(text) => return format!(" (--null '{text}' reads it as NULL)"),
        Misreading::Encoding => " (--encoding names the file's own, such as windows-1252)",
    }
    .to_owned()
}

fn for_kind(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::InvalidValue(value::ErrorKind::TooPrecise) => " (--round rounds it)",
        ErrorKind::InvalidValue(value::ErrorKind::UnknownEpochUnit) => {
            " (--epoch millis, --epoch micros or --epoch seconds says what it counts)"
        }
        ErrorKind::JsonInString => {
            " (--json-columns text stores what it holds, and --json-columns value the string)"
        }
        ErrorKind::UnknownColumn => " (--ignore-unknown skips it)",
        ErrorKind::ChangeWithoutCdc => " (--cdc turns it on)",
        _ => "",
    }
}

/// The reject as an error, with its flag.
pub(super) fn reject_as_error(reject: &Reject) -> Diagnostic {
    Diagnostic::error(format!("{reject}{}", for_reject(reject)))
}

/// The error for a bad row that has ended a run.
pub(super) fn first_bad_row(reject: &Reject) -> Diagnostic {
    reject_as_error(reject).with_help(BAD_ROW_HELP)
}

/// The error of a load, with the flags that bear on it if a bad row was the cause.
pub(super) fn load_failure(error: client::Error) -> Diagnostics {
    let cause =
        std::error::Error::source(&error).and_then(|source| source.downcast_ref::<Reject>());
    match cause {
        Some(reject) => Diagnostic::error(format!("{error}{}", for_reject(reject)))
            .with_help(BAD_ROW_HELP)
            .into(),
        None => error.into(),
    }
}
