//! Sees each way in which the host's serial code could meet a guarded page.
//!
//! A load or a store faults. The kernel would just fail on such a page, so the main thread's system
//! calls trap too. No other thread makes any on the program's data: a program with threads or signal
//! handlers of its own is not watched, and the call that would give it one ends the watch.

use super::spans::{PAGE, Span};
use super::{allocation, host, system_calls};
use crate::errno;
use crate::pool::team;
use crate::protocol::spin::Spin;
use crate::scratch::Reserved;
use core::ffi::c_int;
use core::mem::zeroed;
use core::ptr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

const SIGNALS: usize = 65;
const SIGNAL_STACK: usize = 1 << 20;
/// Some MPIs have set one up already.
const LEAST_SIGNAL_STACK: usize = 128 << 10;
const SET_SYSCALL_USER_DISPATCH: c_int = 59;
/// A signal's return is one move and one system call.
const RETURN_CODE_BYTES: usize = 16;

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);
const HANDLERS: [(c_int, Handler); 2] = [(libc::SIGSEGV, on_fault), (libc::SIGSYS, on_system_call)];

static MAIN_THREAD: AtomicU64 = AtomicU64::new(0);
static IS_ON: AtomicBool = AtomicBool::new(false);
/// Only the main thread uses it.
static IS_PAUSED: AtomicBool = AtomicBool::new(false);
/// The kernel reads it at each system call of the main thread, and traps if it is 1.
static TRAPS: AtomicU8 = AtomicU8::new(0);
static REPLACED: Spin<[Option<libc::sigaction>; 2]> = Spin::new([None; 2]);

/// What the process had before the program started.
pub struct Origin {
    threads: Option<usize>,
    handlers: [usize; SIGNALS],
}

impl Origin {
    pub fn note() -> Self {
        extern "C" fn before_fork() {
            // `fork` takes the locks of `malloc`, which MPI needs, before its system call.
            super::release();
        }
        // SAFETY: neither has preconditions.
        unsafe {
            MAIN_THREAD.store(libc::pthread_self(), Relaxed);
            libc::pthread_atfork(Some(before_fork), None, None);
        }
        Self { threads: threads_beside_workers(), handlers: core::array::from_fn(handler_of) }
    }

    pub fn has_no_new_threads(&self) -> bool {
        is_on() || self.threads.is_some() && threads_beside_workers() == self.threads
    }

    /// Starts the watch if that is possible. Gives the file through which guarded pages are filled.
    pub fn start_watch(&self) -> Option<OwnedFd> {
        let is_foreign = |signal: usize| {
            let own = [libc::SIG_DFL, libc::SIG_IGN, self.handlers[signal], HANDLERS[0].1 as usize];
            !own.contains(&handler_of(signal))
        };
        // SAFETY: the set is plain data, which the first call fills in.
        let is_blocked = unsafe {
            let mut blocked = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut blocked);
            HANDLERS.iter().any(|it| libc::sigismember(&blocked, it.0) == 1)
        };
        let has_own_malloc = !allocation::is_glibcs();
        if !system_calls::ARE_KNOWN || is_blocked || has_own_malloc || (1..SIGNALS).any(is_foreign)
        {
            return None;
        }
        let memory = open_memory()?;
        give_signals_a_stack()?;
        for (&(signal, handler), replaced) in HANDLERS.iter().zip(&mut *REPLACED.lock()) {
            let sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            // SAFETY: an action of zeros is valid, and the handler takes what these flags give it.
            let new =
                libc::sigaction { sa_sigaction: handler as usize, sa_flags, ..unsafe { zeroed() } };
            let old = exchange_action(signal, Some(&new));
            *replaced = (old.sa_sigaction != new.sa_sigaction).then_some(old).or(*replaced);
        }
        let way_back = exchange_action(libc::SIGSYS, None).sa_restorer.map_or(0, |it| it as usize);
        // SAFETY: the byte is static, and 0 for now.
        let refused = unsafe {
            libc::prctl(
                SET_SYSCALL_USER_DISPATCH,
                1_usize,
                way_back,
                RETURN_CODE_BYTES,
                TRAPS.as_ptr(),
            )
        };
        IS_ON.store(true, SeqCst);
        if refused != 0 {
            end();
        }
        (refused == 0).then_some(memory)
    }
}

fn threads_beside_workers() -> Option<usize> {
    Some(rustix::fs::stat(c"/proc/self/task").ok()?.st_nlink as usize - team::workers())
}

fn exchange_action(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: an action of zeros is valid, and stays so if the signal does not exist.
    unsafe {
        let mut old = zeroed();
        libc::sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &mut old);
        old
    }
}

fn handler_of(signal: usize) -> usize {
    exchange_action(signal as c_int, None).sa_sigaction
}

/// Hardened kernels refuse to write to closed pages through it.
fn open_memory() -> Option<OwnedFd> {
    let file =
        rustix::fs::open(c"/proc/self/mem", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty()).ok()?;
    // SAFETY: the page is new, and nothing else knows it.
    let fills = unsafe {
        let page = mm::mmap_anonymous(ptr::null_mut(), PAGE, ProtFlags::empty(), MapFlags::PRIVATE)
            .ok()?;
        let written = rustix::io::pwrite(&file, &[1], page.addr() as u64);
        let _ = mm::munmap(page, PAGE);
        written == Ok(1)
    };
    (fills && is_writable((&raw const TRAPS).addr())).then_some(file)
}

/// A guarded array may be part of a stack that the program has made for itself.
fn give_signals_a_stack() -> Option<()> {
    // SAFETY: the record is plain data, and the stack is never freed.
    unsafe {
        let mut stack: libc::stack_t = zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        if stack.ss_flags & libc::SS_DISABLE == 0 {
            return (stack.ss_size >= LEAST_SIGNAL_STACK).then_some(());
        }
        let ss_sp = Reserved::default().reserve(SIGNAL_STACK)?.cast();
        let stack = libc::stack_t { ss_sp, ss_flags: 0, ss_size: SIGNAL_STACK };
        (libc::sigaltstack(&stack, ptr::null_mut()) == 0).then_some(())
    }
}

fn is_writable(address: usize) -> bool {
    let page = ptr::without_provenance_mut(address / PAGE * PAGE);
    // SAFETY: this does to the page what a store would, but changes no byte.
    unsafe { mm::madvise(page, PAGE, Advice::LinuxPopulateWrite).is_ok() }
}

pub fn is_on() -> bool {
    IS_ON.load(SeqCst)
}

/// A worker's fault may be on its way, so while they have a job that handler stays.
pub fn end() {
    IS_ON.store(false, SeqCst);
    TRAPS.store(0, SeqCst);
    put_back(libc::SIGSYS);
    if !team::is_busy() {
        put_back(libc::SIGSEGV);
    }
}

fn put_back(signal: c_int) {
    let replaced = REPLACED.lock()[usize::from(signal == libc::SIGSYS)].take();
    replaced.inspect(|old| _ = exchange_action(signal, Some(old)));
}

/// For the runtime's own system calls, and MPI's.
pub fn unwatched<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: it has no preconditions.
    if unsafe { libc::pthread_self() } != MAIN_THREAD.load(Relaxed) || IS_PAUSED.swap(true, Relaxed)
    {
        return action();
    }
    TRAPS.store(0, SeqCst);
    let result = action();
    IS_PAUSED.store(false, Relaxed);
    TRAPS.store(is_on().into(), SeqCst);
    result
}

extern "C" fn on_fault(signal: c_int, info: &libc::siginfo_t, state: &mut libc::ucontext_t) {
    // SAFETY: this signal has an address, which is only compared if another process has sent it.
    let (address, was_sent) = (unsafe { info.si_addr() }.addr(), info.si_code <= 0);
    let is_on_data = !was_sent && system_calls::next_instruction(state) != address;
    errno::preserving(|| {
        unwatched(|| {
            let opens = || host::with(|it| it.open_after_fault(Span::of(address, 1).outward(PAGE)));
            // Another thread may have opened the page since.
            if !(is_on_data && (opens() == Some(true) || is_writable(address))) {
                end();
                put_back(signal);
                // SAFETY: it has no preconditions. A real fault comes again by itself.
                was_sent.then(|| unsafe { libc::raise(signal) });
            }
        })
    });
}

extern "C" fn on_system_call(signal: c_int, info: &libc::siginfo_t, state: &mut libc::ucontext_t) {
    const SYS_USER_DISPATCH: c_int = 2;
    errno::preserving(|| {
        unwatched(|| {
            if info.si_code == SYS_USER_DISPATCH {
                return system_calls::make(state);
            }
            super::release();
            // SAFETY: it has no preconditions.
            unsafe { libc::raise(signal) };
        })
    });
}
