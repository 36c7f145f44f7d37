//! How a search calls its region: from its own condition, to skip trips in which nothing is found.
//!
//! ```text
//! for (i = 0; i < n; i++)    =>    { long trips = 0, next = 16;
//!                                    for (i = 0; ({ skip ahead }), i < n; i++)
//! ```
//!
//! Each call looks an eighth further than the search has come, which bounds the work past a hit.
//! Once one fails, shorter ones close in on the hit. If the search then goes on after all, the next
//! try waits until it has come twice as far.

/// The trips to look ahead, at the call site.
pub const AHEAD: &str = "__parac_ahead";

/// Goes before the loop. The first trips run as they are, so that an early hit costs nothing.
pub const BEFORE_LOOP: &str = "{ long __parac_trips = 0, __parac_next = 16; { ";

const MOST_AHEAD: i64 = 1 << 24;

/// Goes before the loop's condition. `attempt` takes what to do if the region succeeds.
pub fn before_test(attempt: impl FnOnce(&str) -> String) -> String {
    let attempt = attempt(&format!("__parac_trips += {AHEAD}; "));
    let far = 8 * MOST_AHEAD;
    format!(
        "__extension__ ({{ if (++__parac_trips >= __parac_next) {{ \
         int {AHEAD} = 2, __parac_missed = 0; \
         while ({AHEAD} >= 2) {{ \
         if (!__parac_missed) {AHEAD} = __parac_trips < {far} ? __parac_trips / 16 * 2 : {MOST_AHEAD}; \
         {{ {attempt} else __parac_missed = 1; }} if (__parac_missed) {AHEAD} /= 2; }} \
         __parac_next = 2 * __parac_trips; }} }}), "
    )
}
