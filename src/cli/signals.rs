//! What Ctrl-C, SIGTERM and a closed terminal do: remove temporary files, and end the process.

use std::ffi::c_int;
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;

use signal_hook::consts::SIGINT;
use tokio::sync::oneshot;

use crate::atomic;

/// How long a load may take to account for its rows, before it is ended all the same.
const GRACE: Duration = Duration::from_secs(15);

/// Whoever has asked for time to stop by itself.
static LISTENER: Mutex<Option<oneshot::Sender<()>>> = Mutex::new(None);

/// Starts to watch for signals. A command calls this before it makes its first temporary file.
pub(super) fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(start_watcher);
}

/// Completes on the first signal, which then leaves the process some time to end by itself.
pub(super) fn interrupted() -> impl Future<Output = ()> {
    let (listener, signalled) = oneshot::channel();
    *LISTENER.lock().unwrap_or_else(PoisonError::into_inner) = Some(listener);
    watch();
    async { drop(signalled.await) }
}

fn handle(signal: c_int) {
    let listener = LISTENER.lock().unwrap_or_else(PoisonError::into_inner).take();
    let is_heard = listener.is_some_and(|listener| listener.send(()).is_ok());
    // The wait has a thread of its own, so that a second signal ends the process at once.
    std::thread::spawn(move || {
        if is_heard {
            std::thread::sleep(GRACE);
        }
        atomic::clean_up_and(|| {
            // Dying of the signal, rather than exiting, tells a shell to stop its script too.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        });
    });
}

#[cfg(unix)]
fn start_watcher() {
    use signal_hook::consts::{SIGHUP, SIGQUIT, SIGTERM};
    let hangup = hangup_ends_the_process().then_some(SIGHUP);
    let signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup));
    // If no handler can be set, a signal still ends the process.
    if let Ok(mut signals) = signals {
        std::thread::spawn(move || signals.forever().for_each(handle));
    }
}

/// Under `nohup` a hangup is ignored, and a handler would undo that.
///
/// Linux says which signals are ignored. Elsewhere it is enough that `nohup` always takes stderr
/// away from the terminal.
#[cfg(unix)]
fn hangup_ends_the_process() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(ignored) => ignored & 1 << (signal_hook::consts::SIGHUP - 1) == 0,
        None => std::io::stderr().is_terminal(),
    }
}

#[cfg(not(unix))]
fn start_watcher() {
    std::thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
            handle(SIGINT);
        }
        Some(())
    });
}
