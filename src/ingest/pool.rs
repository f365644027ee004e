//! Spreads work over threads, and gives the results back in the order of the input.
//!
//! Each worker reads a piece for itself, so the piece is still in its cache when it works on it.
//! While it holds the reader it also takes its place in the queue of results, which keeps the order.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

/// One thread's share of a job.
pub(super) trait Worker: Send + 'static {
    /// What the workers take turns at.
    type Reader: Send + 'static;
    /// What a turn at the reader gives, besides what the worker keeps in its own buffers.
    type Task;
    type Output: Send + 'static;

    /// Takes the next piece. Gives none once there are no more.
    fn read(&mut self, reader: &mut Self::Reader) -> Option<Self::Task>;

    /// Whether the piece just read is so large that the queue must not hold several like it.
    fn holds_oversized_piece(&self) -> bool;

    fn work(&mut self, task: Self::Task) -> Self::Output;
}

/// A worker thread has panicked, so a result is missing.
#[derive(Debug)]
pub(super) struct WorkerDied;

/// The results, in order. Dropping it stops the workers.
pub(super) type Results<T> = Box<dyn Iterator<Item = Result<T, WorkerDied>> + Send>;

/// The reader, and the queue in which each piece that is read gets a slot for its result.
struct Shared<W: Worker> {
    reader: W::Reader,
    slots: SyncSender<Receiver<W::Output>>,
}

/// Starts the workers. A single one does its work on the thread that asks for the results.
pub(super) fn run<W: Worker>(mut reader: W::Reader, mut workers: Vec<W>) -> Results<W::Output> {
    if workers.len() == 1 {
        let mut worker = workers.remove(0);
        return Box::new(std::iter::from_fn(move || {
            let task = worker.read(&mut reader)?;
            Some(Ok(worker.work(task)))
        }));
    }
    let (slots, queue) = sync_channel(workers.len() + 2);
    let shared = Arc::new(Mutex::new(Shared::<W> { reader, slots }));
    let spawn = |mut worker: W| {
        let shared = shared.clone();
        std::thread::spawn(move || while take_turn(&mut worker, &shared).is_some() {})
    };
    let threads: Vec<_> = workers.into_iter().map(spawn).collect();
    let results = queue.into_iter().map(|slot| slot.recv().map_err(|_| WorkerDied));
    // A thread that dies while it reads has no slot yet. That must not pass for the end of the input.
    let deaths = threads.into_iter().filter_map(|thread| thread.join().err());
    Box::new(results.chain(deaths.map(|_| Err(WorkerDied))))
}

/// Gives none once there is no more to read, or nobody to read for.
fn take_turn<W: Worker>(worker: &mut W, shared: &Mutex<Shared<W>>) -> Option<()> {
    let mut guard = shared.lock().ok()?;
    let task = worker.read(&mut guard.reader)?;
    let is_oversized = worker.holds_oversized_piece();
    // A slot with no room makes this worker wait until its result is taken.
    let (result, slot) = sync_channel(if is_oversized { 0 } else { 1 });
    guard.slots.send(slot).ok()?;
    // For an oversized piece the reader stays locked until then, so no other piece is read.
    let _reader_lock = is_oversized.then_some(guard);
    result.send(worker.work(task)).ok()
}
