//! The functions of `parac.h` and `processes.h`.
//!
//! Their common contract: each pointer is valid for the type that the header gives it, for as long
//! as the header says, and each callback may be called with what comes with it, from any thread.

use super::interrupt::{self, Handler};
use super::lock::{self, Lock, Operand};
use super::region::{self, Storage};
use super::{barrier, creation, message, parallel_for, sluice};
use crate::check::{self, Failure, Kind, Severity};
use crate::distant::coherence;
use crate::pool::scheduler::Yield;
use crate::pool::task::Task;
use crate::protocol::identity::{Site, Text};
use crate::protocol::sluice::Sluice;
use core::alloc::Layout;
use core::ffi::{c_int, c_uint, c_void};
use core::mem::MaybeUninit;

#[unsafe(no_mangle)]
extern "C" fn __parac_parallel_begin_3(storage: &mut Storage, size: i64, file: Text, line: c_int) {
    region::begin(storage, size, Site { file, line });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_parallel_end_3(storage: *mut Storage) {
    // SAFETY: it has been begun.
    unsafe { region::end(storage) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_processor_3(
    number: i64,
    body: creation::Body,
    variables: *const u8,
    bytes: usize,
    alignment: usize,
    file: Text,
    line: c_int,
) {
    let layout = Layout::from_size_align(bytes, alignment.max(1)).unwrap();
    // SAFETY: the common contract.
    unsafe { creation::create(number, body, variables, layout, Site { file, line }) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_lock_3(
    lock: &mut MaybeUninit<Lock>,
    operands: *mut Operand,
    count: i64,
    file: Text,
    line: c_int,
) {
    // SAFETY: the common contract.
    unsafe { lock::lock(lock, operands, count as u32, Site { file, line }) };
}

#[unsafe(no_mangle)]
extern "C" fn __parac_unlock_3(lock: &Lock) {
    lock::unlock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn __parac_parallel_for_3(
    count: i64,
    body: parallel_for::Body,
    context: *mut c_void,
    file: Text,
    line: c_int,
) {
    parallel_for::run(count.max(0) as u64, body, context, Site { file, line });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_attend_3() {
    Task::running().inspect(|task| interrupt::poll(task));
}

#[unsafe(no_mangle)]
extern "C" fn __parac_yield_3() {
    coherence::glance();
    if let Some(task) = Task::running() {
        if task.keeps_others_waiting() {
            task.let_others_run(Yield::Working);
        }
        interrupt::poll(task);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_spin_3(turns: &mut c_uint, _file: Text, _line: c_int) {
    // Reaching a new wait is progress.
    let why = if *turns == 0 { Yield::Pausing } else { Yield::Spinning };
    *turns = turns.saturating_add(1);
    coherence::glance();
    match Task::own() {
        Some(task) => {
            task.let_others_run(why);
            interrupt::poll(task);
        }
        None => rustix::thread::sched_yield(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_checks_on_3() {
    check::turn_on();
}

#[unsafe(no_mangle)]
extern "C" fn __parac_check_failed_3(
    kind: Kind,
    severity: Severity,
    file: Text,
    line: c_int,
    what: Text,
    index: i64,
    extent: i64,
) {
    let failure = Failure::InCode { kind, what, index, extent, who: check::culprit() };
    check::report(failure, severity, Site { file, line });
}

#[unsafe(no_mangle)]
extern "C" fn __parac_self_3() -> c_int {
    Task::acting().map_or(0, |it| it.place.processor as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn __parac_count_3() -> c_int {
    Task::acting().map_or_else(region::processing_elements, |it| it.place.region.size) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn __parac_open_3(gate: &Sluice) {
    sluice::open(gate);
}

#[unsafe(no_mangle)]
extern "C" fn __parac_on_interrupt_3(handler: Option<Handler>) {
    interrupt::set_handler(handler);
}

/// Defines a function that takes its caller's file and line first, and one that does without.
macro_rules! with_site {
    ($at:ident, $plain:ident, $target:path, ($($name:ident: $type:ty),*) $(-> $result:ty)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $at(file: Text, line: c_int, $($name: $type),*) $(-> $result)? {
            #[allow(unused_unsafe, reason = "only some targets take pointers")]
            // SAFETY: the common contract.
            unsafe { $target($($name,)* Site { file, line }) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $plain($($name: $type),*) $(-> $result)? {
            // SAFETY: the common contract.
            unsafe { $at(Site::UNKNOWN.file, Site::UNKNOWN.line, $($name),*) }
        }
    };
}

with_site!(__parac_pass_at_3, __parac_pass_3, sluice::pass, (gate: &Sluice));
with_site!(__parac_barrier_at_3, __parac_barrier_3, barrier::pass, ());
with_site!(__parac_interrupt_at_3, __parac_interrupt_3, interrupt::send, (to: c_int, code: c_int));
with_site!(
    __parac_send_at_3, __parac_send_3, message::send,
    (to: c_int, id: i64, data: *const u8, size: usize)
);
with_site!(
    __parac_receive_at_3, __parac_receive_3, message::receive,
    (id: i64, buffer: *mut u8, capacity: usize) -> usize
);
