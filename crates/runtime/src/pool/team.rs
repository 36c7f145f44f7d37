//! The process's workers: who may use them, and when they come and go.
//!
//! One thread at a time holds the team. Any other caller, and any call nested in a job, does its
//! work itself and tries again between pieces, so no caller waits and no core is booked twice.
//!
//! Workers start when a job first wants them. They stop when the last thread that has used them
//! exits, since they would otherwise keep the process alive, and when the runtime is unloaded.

use super::thread::{self, Thread, process_id};
use super::{gate, roster};
use crate::machine::{Fact, MOST_THREADS};
use crate::protocol::spin::Padded;
use crate::{errno, sanitizer};
use arrayvec::ArrayVec;
use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

struct Pool {
    held: AtomicBool,
    /// Whether it is held for a job, and so perhaps for long.
    has_job: AtomicBool,
    /// Living threads that have used the team.
    callers: AtomicUsize,
    state: UnsafeCell<State>,
}

// SAFETY: only the holder of the team touches `state`.
unsafe impl Sync for Pool {}

struct State {
    /// Its destructor tells of a caller's exit.
    caller_key: Option<libc::pthread_key_t>,
    /// The process in which the workers run. It is 0 until forks are being watched.
    process: i32,
    /// Whether the system has refused a thread, so that asking again would only waste time.
    refused: bool,
    /// No counter is above this.
    counted: u64,
    workers: ArrayVec<Thread, MOST_THREADS>,
}

static POOL: Padded<Pool> = Padded(Pool {
    held: AtomicBool::new(false),
    has_job: AtomicBool::new(false),
    callers: AtomicUsize::new(0),
    state: UnsafeCell::new(State {
        caller_key: None,
        process: 0,
        refused: false,
        counted: 0,
        workers: ArrayVec::new_const(),
    }),
});

static COUNTERS: [Padded<AtomicU64>; MOST_THREADS] =
    [const { Padded(AtomicU64::new(0)) }; MOST_THREADS];

/// How many workers there are, and the most that there have been.
static WORKERS: AtomicUsize = AtomicUsize::new(0);
static MOST_WORKERS: AtomicUsize = AtomicUsize::new(0);

pub fn workers() -> usize {
    WORKERS.load(SeqCst)
}

pub fn is_busy() -> bool {
    POOL.has_job.load(Relaxed)
}

pub fn most_workers() -> usize {
    MOST_WORKERS.load(Relaxed)
}

/// Starts up to this many workers. Returns whether those that exist will outlast the caller.
#[cold]
pub fn enlist(workers: usize) -> bool {
    /// Long enough for another thread to finish enlisting, but not to finish a loop.
    const ATTEMPTS: u32 = 1 << 14;
    let attempt = |spins| {
        crate::sync::relax(spins);
        Team::try_take()
    };
    let Some(mut team) = (1..ATTEMPTS).take_while(|_| !is_busy()).find_map(attempt) else {
        return false;
    };
    let is_enrolled = team.state().enroll_caller();
    if is_enrolled {
        team.state().recruit(workers);
    }
    is_enrolled
}

/// Doubles the workers, up to the number of threads, unless the team is held.
pub fn grow() {
    let most = Fact::Threads.get() as usize - 1;
    if workers() < most
        && let Some(mut team) = Team::try_take()
    {
        team.state().recruit(most.min(2 * workers()));
    }
}

/// The right to give the workers a job.
pub struct Team(());

impl Team {
    pub fn try_take() -> Option<Self> {
        // Not `then_some`: dropping a team that was never taken would release it.
        if POOL.held.load(Relaxed) || POOL.held.swap(true, Acquire) { None } else { Some(Self(())) }
    }

    fn state(&mut self) -> &mut State {
        // SAFETY: there is one `Team` at a time, and it is borrowed for as long as the result.
        unsafe { &mut *POOL.state.get() }
    }

    /// A counter for each participant of the next job, from 0 up to at most `limit`.
    pub fn counters(&mut self, limit: u64) -> Counters {
        let zero = self.state().counted;
        self.state().counted += limit;
        Counters { zero }
    }

    /// Calls `work` on this thread with 0, and on any workers that come in time with distinct
    /// numbers below `participants`. It must return only when nothing is left to start.
    pub fn run(mut self, participants: usize, work: &(dyn Fn(usize) + Sync)) {
        let state = self.state();
        if !state.enroll_caller() {
            return work(0);
        }
        POOL.has_job.store(true, Relaxed);
        // SAFETY: the team is held.
        unsafe { gate::run(participants, work, || state.recruit(participants - 1)) }
    }

    /// Leaves nothing that refers to the runtime's code.
    pub fn disband(mut self) {
        self.stop_workers();
        if let Some(key) = self.state().caller_key.take() {
            // SAFETY: the key is live, and is forgotten here.
            unsafe { libc::pthread_key_delete(key) };
            POOL.callers.store(0, SeqCst);
        }
    }

    fn stop_workers(&mut self) {
        let state = self.state();
        let workers = state.workers.len();
        // A child made by a bare system call has missed `forked`, and has no threads to join.
        if workers > 0 && state.process == process_id() {
            // SAFETY: the team is held.
            unsafe { gate::dismiss(workers) };
            WORKERS.store(0, SeqCst);
            errno::preserving(|| state.workers.drain(..).for_each(Thread::join));
            // SAFETY: the team is held.
            unsafe { gate::reset(workers) };
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        POOL.has_job.store(false, Relaxed);
        POOL.held.store(false, Release);
    }
}

impl State {
    /// Whether the runtime will hear of the exit of this thread, or for a worker, of its host.
    fn enroll_caller(&mut self) -> bool {
        self.knows_caller()
            || roster::current().is_some_and(|scheduler| !scheduler.is_host())
            || errno::preserving(|| self.watch_caller())
    }

    fn knows_caller(&self) -> bool {
        // SAFETY: the key is live.
        self.caller_key.is_some_and(|key| !unsafe { libc::pthread_getspecific(key) }.is_null())
    }

    #[cold]
    fn watch_caller(&mut self) -> bool {
        // Its work might overflow the stacks of the workers that there are.
        if thread::needs_more_room() {
            if !self.workers.is_empty() {
                return false;
            }
            thread::make_room();
        }
        let mut key = 0;
        // SAFETY: `disband` withdraws one handler before the code is unloaded, the loader the other.
        let watched = unsafe {
            if self.process == 0 && libc::pthread_atfork(None, None, Some(forked)) == 0 {
                self.process = process_id();
            }
            if self.caller_key.is_none() && libc::pthread_key_create(&mut key, Some(exited)) == 0 {
                self.caller_key = Some(key);
            }
            let mark = |key| libc::pthread_setspecific(key, ptr::dangling()) == 0;
            self.process != 0 && self.caller_key.is_some_and(mark)
        };
        POOL.callers.fetch_add(watched.into(), SeqCst);
        watched
    }

    fn recruit(&mut self, wanted: usize) {
        while self.workers.len() < wanted && !self.refused {
            MOST_WORKERS.fetch_max(self.workers.len() + 1, Relaxed);
            match errno::preserving(|| Thread::spawn(serve, self.workers.len() + 1)) {
                Some(thread) => self.workers.push(thread),
                None => self.refused = true,
            }
            WORKERS.store(self.workers.len(), SeqCst);
        }
    }
}

extern "C" fn serve(worker: *mut c_void) -> *mut c_void {
    roster::numbered(worker.addr()).run();
    ptr::null_mut()
}

/// If the team is held, its holder is a caller that will come here later, or is stopping it now.
extern "C" fn exited(_: *mut c_void) {
    if POOL.callers.fetch_sub(1, SeqCst) == 1
        && let Some(mut team) = Team::try_take()
        && POOL.callers.load(SeqCst) == 0
        && !roster::may_have_processes()
    {
        team.stop_workers();
    }
}

/// The child has only the thread that forked, so it takes the team whoever held it.
extern "C" fn forked() {
    let mut team = Team(());
    let state = team.state();
    // SAFETY: no other thread exists. One more worker may have been starting.
    unsafe { gate::reset((state.workers.len() + 1).min(MOST_THREADS - 1)) };
    state.workers.clear();
    WORKERS.store(0, SeqCst);
    state.process = process_id();
    state.refused = false;
    POOL.callers.store(state.knows_caller().into(), SeqCst);
}

/// Counters that start at zero without being written, so that each stays in its user's cache from
/// job to job: whatever an earlier job left in them is at most `zero`.
#[derive(Clone, Copy)]
pub struct Counters {
    zero: u64,
}

impl Counters {
    /// Also acquires the stores that came before the `set` of this value.
    pub fn get(self, counter: usize) -> u64 {
        let value = COUNTERS[counter].load(Acquire);
        sanitizer::acquire(&COUNTERS[counter]);
        value.saturating_sub(self.zero)
    }

    pub fn set(self, counter: usize, value: u64) {
        sanitizer::release(&COUNTERS[counter]);
        COUNTERS[counter].store(self.zero + value, Release);
    }

    /// Atomically moves a counter to what `next` makes of it, and returns where it was.
    pub fn advance(self, counter: usize, next: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        let step = |raw: u64| Some(self.zero + next(raw.saturating_sub(self.zero))?);
        let before = COUNTERS[counter].fetch_update(Relaxed, Relaxed, step).ok()?;
        Some(before.saturating_sub(self.zero))
    }
}
