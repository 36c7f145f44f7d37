//! Runs the compiler proper so that deep nesting cannot overflow its stack, and a panic is an
//! ordinary failure that prints nothing.

use std::cell::RefCell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use crate::installed;
use crate::pipeline::Failure;

const STACK_BYTES: usize = 256 << 20;
const THREAD_NAME: &str = "compiler";

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

static SETBACK: AtomicBool = AtomicBool::new(false);

/// Records that a failure was passed over. Its cause, such as a full disk, may not last.
pub fn note_setback() {
    SETBACK.store(true, Ordering::Relaxed);
}

pub fn has_had_setback() -> bool {
    SETBACK.load(Ordering::Relaxed)
}

pub fn contain<T: Send>(work: impl FnOnce() -> Result<T, Failure> + Send) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match thread::current().name() {
            Some(THREAD_NAME) => LAST_PANIC.set(panic.to_string().replace('\n', " ")),
            _ => report(panic),
        }));
    });
    installed::load_libclang();
    let caught = || catch_panic(work).unwrap_or_else(|message| Err(Failure::Internal(message)));
    thread::scope(|scope| {
        let builder = thread::Builder::new().name(THREAD_NAME.into()).stack_size(STACK_BYTES);
        let thread = builder.spawn_scoped(scope, caught);
        let thread = thread.map_err(|error| {
            note_setback();
            Failure::Internal(format!(
                "cannot start a thread with a stack of {} MB: {error}; raise the limit on memory \
                 (`ulimit -v`) or on threads (`ulimit -u`)",
                STACK_BYTES >> 20
            ))
        })?;
        thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

/// Within [`contain`], gives a panic's place and message.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(panic::AssertUnwindSafe(work)).map_err(|_| LAST_PANIC.take())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_failure_with_its_place() {
        let failure = contain::<()>(|| panic!("no such loop")).unwrap_err().to_string();
        assert!(failure.contains("no such loop") && failure.contains(file!()), "{failure}");
    }
}
