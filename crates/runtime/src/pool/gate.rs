//! How a job reaches the workers, and how the caller waits for them.
//!
//! One word, the gate, holds the number of the latest job, how many participants it wants, who
//! calls, and whether it is open. Only the holder of the team writes it. Each worker has a seat, a word on a
//! cache line of its own. No word is written by many threads, so the cost stays flat as cores are
//! added. A job is such that any one participant can finish it alone.
//!
//! **Joining.** A worker that sees an open gate marks its seat `WORKING`, reads the gate again, and
//! touches the job only if the gate is unchanged. The caller closes the gate when nothing is left to
//! claim, and then waits for each seat that is `WORKING`. Both sides write and then read, `SeqCst`,
//! so one sees the other: either the worker finds the gate closed and stays out, or the caller finds
//! it working and waits. A worker that has not begun is therefore never waited for.
//!
//! **Waking.** Whoever has written or seen a new gate rings the bells of `protocol::inbox`. Wakes
//! spread down a tree of threads, so that the caller makes few system calls. A late wake costs only
//! speed, since no job needs any given worker.
//!
//! **The caller's sleep.** After spinning, it changes a seat from `WORKING` to `AWAITED` and waits on
//! it. The worker leaves by a swap, which tells it whether to wake the caller, and which releases
//! the job's stores.
//!
//! **Processes.** A thread answers the gate only when it has no process to run. The caller may be a
//! worker that runs one: it then trades numbers with thread 0, the first host, which may thus help.

use super::crowding::{self, LOST_SLICE, Preemptions};
use super::roster;
use super::scheduler::Scheduler;
use super::task::Task;
use crate::machine::MOST_THREADS;
use crate::process::region::Place;
use crate::protocol::locks::Owner;
use crate::protocol::spin::Padded;
use crate::sync::{sleep_on, wake_on};
use crate::{float, sanitizer};
use core::cell::UnsafeCell;
use core::hint::spin_loop;
use core::mem::MaybeUninit;
use core::ops::ControlFlow::{self, Break, Continue};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};

const IDLE: u32 = 0;
const WORKING: u32 = 1;
const AWAITED: u32 = 2;

/// How many workers each participant wakes.
const FAN_OUT: usize = 4;
/// How often the caller looks before it sleeps: about 0.1 ms, a few times the cost of a wake.
const SPINS: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Gate(u64);

impl Gate {
    const OPEN: u64 = 1;
    const DISMISSED: u64 = 2;
    const PARTICIPANT: u64 = 4;
    const CALLER: u64 = Self::PARTICIPANT * 2 * MOST_THREADS as u64;
    const JOB: u64 = Self::CALLER * MOST_THREADS as u64;

    fn read() -> Self {
        Self(BOARD.gate.load(SeqCst))
    }

    fn write(self) {
        BOARD.gate.store(self.0, SeqCst);
    }

    /// The next job, closed and with no participants.
    fn next(self) -> Self {
        Self((self.job() + 1).wrapping_mul(Self::JOB))
    }

    fn job(self) -> u64 {
        self.0 / Self::JOB
    }

    fn participants(self) -> usize {
        (self.0 % Self::CALLER / Self::PARTICIPANT) as usize
    }

    /// A thread's number in this job. Given such a number, it returns the thread.
    fn participant(self, thread: usize) -> usize {
        match (self.0 % Self::JOB / Self::CALLER) as usize {
            caller if caller == thread => 0,
            caller if thread == 0 => caller,
            _ => thread,
        }
    }

    fn with(self, bits: u64) -> Self {
        Self(self.0 | bits)
    }

    fn is(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

/// The task that gave a job, as it was then.
#[derive(Clone, Copy)]
pub struct Caller {
    pub owner: &'static Owner,
    pub place: Place,
}

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    environment: float::Environment,
    caller: Option<Caller>,
}

/// One cache line, so that the news of a job brings the job with it.
struct Board {
    gate: AtomicU64,
    job: UnsafeCell<MaybeUninit<Job<'static>>>,
    /// Floating-point flags that workers raised. Their seats order it.
    raised: AtomicU32,
}

// SAFETY: the job is written before the gate opens, and read only by workers that have joined.
unsafe impl Sync for Board {}

// `used` keeps the compiler from breaking it into fields, which would lose the padding.
#[used]
static BOARD: Padded<Board> = Padded(Board {
    gate: AtomicU64::new(0),
    job: UnsafeCell::new(MaybeUninit::uninit()),
    raised: AtomicU32::new(0),
});
static SEATS: [Padded<AtomicU32>; MOST_THREADS] =
    [const { Padded(AtomicU32::new(IDLE)) }; MOST_THREADS];

/// Runs `work(0)`, and lets each worker below `participants` run `work` on its own number.
/// `recruit` comes after the gate opens, so that a new worker can start at once.
///
/// # Safety
/// Only one thread at a time may call this function, `dismiss` or `reset`.
pub unsafe fn run(participants: usize, work: &(dyn Fn(usize) + Sync), recruit: impl FnOnce()) {
    let scheduler = roster::current();
    let caller = scheduler.and_then(|scheduler| scheduler.current.get()).map(Task::as_caller);
    let job = Job { work, environment: float::Environment::current(), caller };
    let caller = scheduler.and_then(roster::number_of).unwrap_or(0) as u64 * Gate::CALLER;
    let closed = Gate::read().next().with(participants as u64 * Gate::PARTICIPANT).with(caller);
    let helpers = (1..participants).map(|participant| closed.participant(participant));
    // SAFETY: every worker has left the last job.
    unsafe { BOARD.job.get().cast::<Job>().write(job) };
    BOARD.raised.store(0, Relaxed);
    sanitizer::release(&BOARD.gate);
    closed.with(Gate::OPEN).write();
    if scheduler.is_some() && roster::may_have_processes() {
        // A thread that is running a process would not pass the wake on.
        helpers.clone().for_each(wake);
    } else {
        wake_below(0, participants);
    }
    recruit();
    work(0);
    closed.write();
    helpers.for_each(|thread| wait_until_left(&SEATS[thread]));
    sanitizer::acquire(&BOARD.raised);
    match BOARD.raised.load(Relaxed) {
        0 => {}
        flags => float::raise(flags),
    }
}

/// Ends the workers from 1 to `workers`, and any that start before `reset`.
///
/// # Safety
/// As for `run`.
pub unsafe fn dismiss(workers: usize) {
    Gate::read().next().with(Gate::DISMISSED).write();
    (1..=workers).for_each(wake);
}

/// Forgets these workers, whose threads are gone.
///
/// # Safety
/// As for `run`.
pub unsafe fn reset(workers: usize) {
    Gate::read().next().write();
    SEATS[..=workers].iter().for_each(|seat| seat.store(IDLE, Relaxed));
}

/// For whom a thread with no task of its own is working.
pub fn employer() -> Option<Caller> {
    let is_helping = SEATS[roster::number_of(roster::current()?)?].load(Relaxed) != IDLE;
    // SAFETY: the caller stays in `run` until this seat is left.
    let caller = is_helping.then(|| unsafe { (*BOARD.job.get().cast::<Job>()).caller });
    caller.flatten()
}

pub fn has_news(scheduler: &Scheduler) -> bool {
    news_for(scheduler).is_some()
}

fn news_for(scheduler: &Scheduler) -> Option<(usize, Gate)> {
    let (thread, gate) = (roster::number_of(scheduler)?, Gate::read());
    let is_wanted = (1..gate.participants()).contains(&gate.participant(thread));
    let is_new = is_wanted && gate.job() != scheduler.last_job.get();
    (is_new || gate.is(Gate::DISMISSED) && thread != 0).then_some((thread, gate))
}

/// Takes part in the latest job, if it is still open. Breaks when a worker is dismissed.
pub fn answer(scheduler: &Scheduler) -> ControlFlow<()> {
    let Some((thread, gate)) = news_for(scheduler) else { return Continue(()) };
    if gate.is(Gate::DISMISSED) {
        return Break(());
    }
    scheduler.last_job.set(gate.job());
    wake_below(thread, gate.participants());
    if gate.is(Gate::OPEN) && join(thread, gate) == AWAITED && thread != 0 {
        let now = Preemptions::of_this_thread();
        if now.are_frequent_since(scheduler.preemptions.replace(now))
            && !roster::may_have_processes()
        {
            crowding::stay_away(4 * LOST_SLICE, || Gate::read().is(Gate::DISMISSED));
        }
    }
    Continue(())
}

/// Gives the state in which it left its seat.
fn join(thread: usize, gate: Gate) -> u32 {
    let seat = &SEATS[thread];
    seat.store(WORKING, SeqCst);
    if Gate::read() == gate {
        // SAFETY: the caller stays in `run`, which borrows the work, until this seat is left.
        let job = unsafe { &*BOARD.job.get().cast::<Job>() };
        if job.caller.is_some() && roster::current().is_none() {
            roster::attach(roster::numbered(thread));
        }
        job.environment.install();
        sanitizer::acquire(&BOARD.gate);
        (job.work)(gate.participant(thread));
        sanitizer::release(&BOARD.raised);
        let new_flags = float::flags() & !job.environment.flags();
        if new_flags != 0 {
            BOARD.raised.fetch_or(new_flags, Relaxed);
        }
    }
    let state = seat.swap(IDLE, SeqCst);
    if state == AWAITED {
        wake_on(seat);
    }
    state
}

fn wait_until_left(seat: &AtomicU32) {
    for _ in 0..SPINS {
        if seat.load(SeqCst) != WORKING {
            return;
        }
        spin_loop();
    }
    let _ = seat.compare_exchange(WORKING, AWAITED, SeqCst, SeqCst);
    while seat.load(SeqCst) == AWAITED {
        sleep_on(seat, AWAITED, None);
    }
}

fn wake_below(parent: usize, participants: usize) {
    (parent * FAN_OUT + 1..participants).take(FAN_OUT).for_each(wake);
}

fn wake(thread: usize) {
    roster::numbered(thread).inbox.bell.ring();
}
