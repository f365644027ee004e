//! How a command speaks and ends: results on stdout, all else on stderr, and an exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::schema::{Diagnostic, Diagnostics, Severity};

pub(super) type Outcome = Result<Status, Diagnostics>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Fine = 0,
    InputAtFault = 1,
    CouldNotRun = 2,
    /// Or may have, so a plain rerun would repeat them.
    SomeRowsLanded = 3,
}

impl Status {
    pub fn unless(is_at_fault: bool) -> Self {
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

pub(super) fn report(problems: &Diagnostics) {
    problems.iter().for_each(|problem| say(problem.coloured() + "\n"));
}

/// A line on stderr, with colours only for a terminal. There is nowhere to report its failure.
pub(super) fn say(line: impl Display) {
    let _ = show(io::stderr(), &format!("{line}\n"));
}

/// Text for people on stdout, with colours only for a terminal.
pub(super) fn print_styled(text: &str) -> Result<(), Diagnostic> {
    written(show(io::stdout(), text), Path::new("stdout")).map(drop)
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
    written(stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()), Path::new("stdout"))
}

pub(super) fn written(result: io::Result<()>, target: &Path) -> Result<bool, Diagnostic> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Diagnostic::io("write", target, &error)),
        Ok(()) => Ok(true),
    }
}

pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        many => format!("{many} {noun}s"),
    }
}
