//! Signal handlers that may jump out of a loop, whose workers would then go on with it.

pub const JUMP_FROM_HANDLER: &str =
    "a signal handler that may leave it, as a file has both `longjmp` and `signal` or `sigaction`";

const JUMPS: [&str; 3] = ["longjmp", "siglongjmp", "longjmp_chk"];
const SETTERS: [&str; 5] = ["signal", "sigaction", "sigset", "sysv_signal", "bsd_signal"];

/// SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, which the program's own code causes.
const SYNCHRONOUS: [&str; 6] = ["4", "5", "6", "7", "8", "11"];

pub fn is_jump(name: &str) -> bool {
    JUMPS.contains(&name.trim_start_matches('_'))
}

pub fn sets_handler(name: &str) -> bool {
    SETTERS.contains(&name.trim_start_matches('_'))
}

/// Whether some code jumps, and sets a handler for a signal that may come at any time.
pub(crate) fn may_jump_from_handler(words: &[&str]) -> bool {
    let is_asynchronous = |call: &[&str]| {
        sets_handler(call[0])
            && call[1] == "("
            && !(SYNCHRONOUS.contains(&call[2]) && call[3] == ",")
    };
    words.iter().any(|it| is_jump(it)) && words.windows(4).any(is_asynchronous)
}
