//! Makes a system call that has trapped, once the pages that it may touch are open. One that is not
//! known here ends the watch, with all data back on the host, and is then made again.

#[cfg(target_arch = "x86_64")]
pub use x86_64::{ARE_KNOWN, make, next_instruction};

#[cfg(not(target_arch = "x86_64"))]
pub const ARE_KNOWN: bool = false;

#[cfg(not(target_arch = "x86_64"))]
pub fn next_instruction(_: &libc::ucontext_t) -> usize {
    0
}

#[cfg(not(target_arch = "x86_64"))]
pub fn make(_: &mut libc::ucontext_t) {}

#[cfg(target_arch = "x86_64")]
mod x86_64 {
    use crate::resident::pages::Access;
    use crate::resident::spans::{PAGE, Span};
    use crate::resident::{host, watch};
    use libc::*;

    pub const ARE_KNOWN: bool = true;
    const INSTRUCTION_BYTES: i64 = 2;

    pub fn next_instruction(state: &ucontext_t) -> usize {
        state.uc_mcontext.gregs[REG_RIP as usize] as usize
    }

    pub fn make(state: &mut ucontext_t) {
        let registers = &mut state.uc_mcontext.gregs;
        let number = registers[REG_RAX as usize];
        let arguments = [REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9]
            .map(|it| registers[it as usize] as usize);
        if !prepare(number, arguments) {
            // An exit needs no data.
            if number == SYS_exit_group {
                watch::end()
            } else {
                crate::resident::release()
            }
            registers[REG_RIP as usize] -= INSTRUCTION_BYTES;
            return;
        }
        let [a, b, c, d, e, f] = arguments;
        // SAFETY: the program has made this call, and it does not depend on the stack or the signal mask.
        let result = unsafe { syscall(number, a, b, c, d, e, f) };
        registers[REG_RAX as usize] =
            if result == -1 { -i64::from(crate::errno::get()) } else { result };
    }

    /// Tells whether the call is known.
    #[allow(non_upper_case_globals)]
    fn prepare(number: i64, arguments: [usize; 6]) -> bool {
        let [first, second, third, fourth, ..] = arguments;
        let open =
            |start, bytes, access| _ = host::with(|it| it.open(Span::of(start, bytes), access));
        // No path or record of theirs is longer than a page.
        let open_records = || arguments.into_iter().for_each(|it| open(it, PAGE, Access::All));
        match number {
            SYS_brk | SYS_close | SYS_dup | SYS_dup2 | SYS_dup3 | SYS_fdatasync | SYS_fsync
            | SYS_ftruncate | SYS_getpid | SYS_gettid | SYS_lseek | SYS_sched_yield => {}
            SYS_mmap if fourth as c_int & MAP_FIXED == 0 => {}
            SYS_madvise if third as c_int == MADV_HUGEPAGE => {}
            SYS_ioctl if second as u64 == TCGETS => open_records(),
            SYS_access
            | SYS_clock_gettime
            | SYS_clock_nanosleep
            | SYS_fstat
            | SYS_futex
            | SYS_getrusage
            | SYS_mkdir
            | SYS_newfstatat
            | SYS_openat
            | SYS_prlimit64
            | SYS_rename
            | SYS_sched_getaffinity
            | SYS_statx
            | SYS_sysinfo
            | SYS_times
            | SYS_unlink => open_records(),
            SYS_read | SYS_pread64 => open(second, third, Access::All),
            SYS_getrandom => open(first, second, Access::All),
            SYS_write | SYS_pwrite64 => open(second, third, Access::Read),
            SYS_munmap if first.is_multiple_of(PAGE) => {
                host::with(|it| it.forget(Span::of(first, second)));
            }
            SYS_mremap if fourth as c_int & MREMAP_FIXED == 0 => {
                open(first, second, Access::All);
                host::with(|it| it.forget(Span::of(first, second)));
            }
            _ => return false,
        }
        true
    }
}
