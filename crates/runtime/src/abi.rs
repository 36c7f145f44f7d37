//! The functions of `abi.h`, and the hooks for loading and unloading.
//!
//! Their common contract: each pointer is valid for the type that the header gives it, and each
//! callback may be called with the context that comes with it, from any thread.

use crate::critical_path;
use crate::disjoint::{self, Span};
use crate::errno::Record;
use crate::machine::Fact;
use crate::pool::team::Team;
use crate::pool::{roster, stay};
use crate::process::message;
use crate::scratch::{self, Reserved};
use crate::split::{Block, Split};
use crate::statements::{self, Turn};
use crate::stats::{self, Event};
use crate::wavefront::Grid;
use crate::{check, float, huge_pages, tasks, wavefront};
use core::ffi::{c_int, c_void};
use core::mem::MaybeUninit;
use core::{ptr, slice};

/// The variables that a callback captured.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Context(*mut c_void);

// SAFETY: the runtime only hands it back to callbacks, which may run on any thread.
unsafe impl Sync for Context {}

#[unsafe(no_mangle)]
extern "C" fn __parac_enter_3(region: &mut MaybeUninit<Reserved>) -> c_int {
    region.write(Reserved::default());
    (!float::Environment::current().traps()).into()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_leave_3(region: &mut Reserved, passed: c_int) -> c_int {
    region.release();
    huge_pages::forget_fresh();
    stats::count(if passed == 0 { Event::GuardFailed } else { Event::GuardPassed });
    passed
}

#[unsafe(no_mangle)]
extern "C" fn __parac_stay_3() -> c_int {
    stay::begin().into()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_depart_3(stays: &c_int) {
    if *stays != 0 {
        stay::end();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_reserve_3(region: &mut Reserved, bytes: i64) -> *mut u8 {
    usize::try_from(bytes).ok().and_then(|bytes| region.reserve(bytes)).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
extern "C" fn __parac_will_fill_3(start: *mut u8, end: *mut u8) {
    huge_pages::ask_for(start.addr(), end.addr());
}

#[unsafe(no_mangle)]
extern "C" fn __parac_readable_3(start: *const u8, end: *const u8) -> c_int {
    crate::readable::holds(start.addr(), end.addr()).into()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_pays_3(cycles: i64) -> c_int {
    crate::tasks::pays_for_workers(cycles.max(0) as u64).into()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_tasks_3(
    count: i64,
    threads: i64,
    body: extern "C" fn(Context, i64, i64),
    context: Context,
) {
    let run = if stats::are_wanted() { critical_path::of_tasks } else { tasks::run };
    run(count.max(0) as u64, granted(threads), move |worker, index| {
        body(context, worker as i64, index as i64);
    });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_wavefront_3(
    rows: i64,
    columns: i64,
    threads: i64,
    body: extern "C" fn(Context, i64, i64, i64),
    context: Context,
) {
    __parac_turns_3(0, rows, columns, threads, body, context);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_statements_3(
    turns: *const Turn,
    count: i64,
    threads: i64,
    body: extern "C" fn(Context, i64, i64),
    context: Context,
) {
    // SAFETY: the list has this length.
    let turns = unsafe { slice::from_raw_parts(turns, count as usize) };
    let threads = granted(threads);
    (threads > 1).then(crate::resident::release);
    statements::run(turns, threads, move |worker, task| body(context, worker as i64, task as i64));
}

#[unsafe(no_mangle)]
extern "C" fn __parac_turns_3(
    free_columns: u64,
    rows: i64,
    columns: i64,
    threads: i64,
    body: extern "C" fn(Context, i64, i64, i64),
    context: Context,
) {
    let grid = Grid { rows: rows.max(0) as u64, columns: columns.max(0) as u64, free_columns };
    let run = if stats::are_wanted() { critical_path::of_wavefront } else { wavefront::run };
    let threads = granted(threads);
    huge_pages::touch_fresh(threads);
    run(grid, threads, move |worker, row, column| {
        body(context, worker as i64, row as i64, column as i64);
    });
}

/// How many threads a statement gets when it is worth this many.
fn granted(threads: i64) -> u64 {
    if threads <= 1 {
        return 1;
    }
    stats::count(Event::Job);
    stats::add(Event::ParallelRegion, stay::enters().into());
    threads.min(Fact::Threads.get()) as u64
}

#[unsafe(no_mangle)]
extern "C" fn __parac_split_3(
    block: &Block,
    least_rows: i64,
    least_columns: i64,
    regular: extern "C" fn(Context, &Block) -> c_int,
    on_regular: extern "C" fn(Context, &Block),
    on_rest: extern "C" fn(Context, &Block),
    context: Context,
) {
    let split = Split {
        least: [least_rows.max(1), least_columns.max(1)],
        regular: &|block| regular(context, block) != 0,
        on_regular: &|block| on_regular(context, block),
        on_rest: &|block| on_rest(context, block),
    };
    split.cover(*block);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_disjoint_3(spans: *mut Span, count: i64) -> c_int {
    // SAFETY: the caller has filled in this many.
    disjoint::holds(unsafe { slice::from_raw_parts_mut(spans, count as usize) }).into()
}

#[unsafe(no_mangle)]
extern "C" fn __parac_errno_keep_3(record: &mut MaybeUninit<Record>) {
    record.write(Record::keep());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_errno_report_3(record: &Record, stamp: *const i64, length: i64) {
    // SAFETY: the stamp has this length.
    record.report(unsafe { slice::from_raw_parts(stamp, length as usize) });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_errno_undo_3(record: &Record) {
    record.undo();
}

#[unsafe(no_mangle)]
extern "C" fn __parac_errno_settle_3(record: &mut Record) {
    record.settle();
}

#[unsafe(no_mangle)]
extern "C" fn __parac_find_fact_3(fact: Fact) -> i64 {
    fact.get()
}

// The priority puts these outside all of the program's own constructors and destructors.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static LOAD: extern "C" fn() = load;

#[used]
#[unsafe(link_section = ".fini_array.00100")]
static UNLOAD: extern "C" fn() = unload;

extern "C" fn load() {
    stay::settle_here();
    stats::start();
}

/// Runs at `exit`, and at `dlclose`, after which no worker may still be in this code.
extern "C" fn unload() {
    stats::write();
    check::conclude(message::abandon_at_exit);
    // An `exit` from inside a `parallel` must not wait for the other processes.
    if roster::may_have_processes() {
        return;
    }
    if let Some(team) = Team::try_take() {
        team.disband();
    }
    roster::retire();
    scratch::empty_cache();
}
