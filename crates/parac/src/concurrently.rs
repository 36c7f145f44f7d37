//! Overlaps independent steps.

use std::num::NonZero;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};
use std::thread;

/// The cores that no map has taken, so that a map inside another does not multiply the threads.
static SPARE_CORES: LazyLock<AtomicUsize> =
    LazyLock::new(|| (thread::available_parallelism().map_or(1, NonZero::get) - 1).into());

/// If the system grants no thread, the first runs before the second.
pub fn both<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    let first = Mutex::new(Some(first));
    let first = || first.lock().ok().and_then(|mut it| it.take()).expect("it runs once")();
    thread::scope(|scope| match thread::Builder::new().spawn_scoped(scope, first) {
        Ok(thread) => {
            let second = second();
            (thread.join().unwrap_or_else(|panic| resume_unwind(panic)), second)
        }
        Err(_) => (first(), second()),
    })
}

/// Maps the items on this thread and on the spare cores, keeping their order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let serve = || {
        while let Some((item, result)) = queue.lock().ok().and_then(|mut rest| rest.next()) {
            *result = Some(work(item));
        }
    };
    let take_core = || SPARE_CORES.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).is_ok();
    thread::scope(|scope| {
        for _ in (1..items.len()).take_while(|_| take_core()) {
            // If the system grants no thread, this one does the work.
            _ = thread::Builder::new().spawn_scoped(scope, || {
                serve();
                SPARE_CORES.fetch_add(1, Relaxed);
            });
        }
        serve();
    });
    results.into_iter().flatten().collect()
}
