//! How a command speaks and ends: results on stdout, all else on stderr, and an exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use super::hints;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, printable};

pub(super) type Outcome = Result<Status, Diagnostics>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Fine = 0,
    InputAtFault = 1,
    CouldNotRun = 2,
    /// Some rows have landed, or may have, so a plain rerun would repeat them.
    SomeRowsLanded = 3,
}

impl Status {
    pub fn at_fault_if(is_at_fault: bool) -> Self {
        if is_at_fault { Self::InputAtFault } else { Self::Fine }
    }
}

pub(super) fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(outcome.unwrap_or_else(|problems| fail(&problems)) as u8)
}

/// Reports problems, and gives the status that they call for.
pub(super) fn fail(problems: &Diagnostics) -> Status {
    report(problems);
    let errors = problems.iter().filter(|problem| problem.severity() > Severity::Warning).count();
    if errors > 1 {
        say(count(errors, "error"));
    }
    if problems.severity() == Some(Severity::Failure) {
        Status::CouldNotRun
    } else {
        Status::InputAtFault
    }
}

/// Shows problems on stderr, with a blank line after each.
pub(super) fn report(problems: &Diagnostics) {
    problems.iter().for_each(|problem| to_stderr(&(hints::with_flag(problem).coloured() + "\n\n")));
}

pub(super) fn report_one(problem: &Diagnostic) {
    to_stderr(&(hints::with_flag(problem).coloured() + "\n"));
}

/// One line on stderr. It stays one line, whatever a file's name or other text in it holds.
pub(super) fn say(line: impl Display) {
    say_all([line]);
}

/// As [`say`] for each, in one write.
pub(super) fn say_all(lines: impl IntoIterator<Item = impl Display>) {
    to_stderr(&as_lines(lines));
}

/// Text in which each item is exactly one line.
pub(super) fn as_lines(lines: impl IntoIterator<Item = impl Display>) -> String {
    lines.into_iter().map(|line| format!("{}\n", printable(&line.to_string()))).collect()
}

/// Colours are kept only for a terminal. There is nowhere to report a failure to write.
fn to_stderr(text: &str) {
    let _ = show(io::stderr(), text);
}

/// Text for people on stdout, with colours only for a terminal.
pub(super) fn print_styled(text: &str) -> Result<(), Diagnostic> {
    has_reader(show(io::stdout(), text), Path::new("stdout")).map(drop)
}

/// Strips in memory, because the stream would make a system call for each coloured piece.
fn show<S: anstream::stream::RawStream + anstream::stream::AsLockedWrite>(
    mut stream: S,
    text: &str,
) -> io::Result<()> {
    match anstream::AutoStream::choice(&stream) {
        anstream::ColorChoice::Never => {
            stream.write_all(anstream::adapter::strip_str(text).to_string().as_bytes())
        }
        _ => anstream::AutoStream::auto(stream).write_all(text.as_bytes()),
    }
}

/// Exact bytes on stdout. Gives false once the reader has gone away, which is no error.
pub(super) fn print(bytes: impl AsRef<[u8]>) -> Result<bool, Diagnostic> {
    let mut stdout = io::stdout().lock();
    has_reader(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()), Path::new("stdout"))
}

/// What a write came to: false if the reader of a pipe has gone away.
pub(super) fn has_reader(result: io::Result<()>, target: &Path) -> Result<bool, Diagnostic> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Diagnostic::io("write", target, error)),
        Ok(()) => Ok(true),
    }
}

pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        many => format!("{many} {noun}s"),
    }
}
