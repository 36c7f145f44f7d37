//! Who runs what, when? The code that parac links into the programs it builds.
//!
//! `abi.h` declares the interface for automatic loops, and `abi.rs` defines it. `parac.h` and
//! `processes.h` declare PARAC's, and `process/abi.rs` defines it. `goals.h` and cells
//! belong to `goal/abi.rs`, and objects to `object/abi.rs`.
//!
//! The runtime is a guest in the user's process: it has no `std`, never calls `malloc` itself, and
//! makes its system calls directly, so that `errno` stays as it is and a program may have its own
//! `open` or `write`.

#![no_std]
#![allow(unsafe_code)]

// The form that is shipped aborts on a panic. Every other build is for tests and tools.
#[cfg(not(panic = "abort"))]
extern crate std;

extern crate alloc;

mod abi;
mod cgroup;
mod check;
mod critical_path;
mod disjoint;
mod distant;
mod environment;
mod errno;
mod failure;
mod float;
mod heap;
mod huge_pages;
mod machine;
mod pool;
#[macro_use]
mod process;
// After `process`, whose macro they use.
mod goal;
mod object;
mod protocol;
mod ranks;
mod readable;
mod report;
mod resident;
mod sanitizer;
mod scratch;
mod split;
mod statements;
mod stats;
mod sync;
mod tasks;
mod wavefront;

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    environment::complain(format_args!("internal error in the runtime"));
    // SAFETY: `abort` has no preconditions.
    unsafe { libc::abort() }
}
