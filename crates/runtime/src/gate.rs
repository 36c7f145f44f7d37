//! How a job reaches the workers, and how they and the caller sleep.
//!
//! One word, the gate, holds the number of the latest job, how many participants it wants, and
//! whether it is open. Only the holder of the team writes it. Each worker has a seat, a word on a
//! cache line of its own. No word is written by many threads, so the cost stays flat as cores are
//! added. A job is such that any one participant can finish it alone.
//!
//! **Joining.** A worker that sees an open gate marks its seat `WORKING`, reads the gate again, and
//! touches the job only if the gate is unchanged. The caller closes the gate when nothing is left to
//! claim, and then waits for each seat that is `WORKING`. Both sides write and then read, `SeqCst`,
//! so one sees the other: either the worker finds the gate closed and stays out, or the caller finds
//! it working and waits. A worker that has not begun is therefore never waited for.
//!
//! **A worker's sleep.** After spinning, it marks its seat `ASLEEP`, reads the gate again, and waits
//! on the seat as a futex. Whoever has written or seen a new gate then reads the seat. Again one
//! sees the other: the worker finds the news, or the waker finds `ASLEEP`, changes it and wakes the
//! futex. If that comes before the wait, the kernel sees the change and returns at once. Wakes
//! spread down a tree of seats, so that the caller makes few system calls. A late wake costs only
//! speed, since no job needs any given worker.
//!
//! **The caller's sleep.** After spinning, it changes a seat from `WORKING` to `AWAITED` and waits on
//! it. The worker leaves by a swap, which tells it whether to wake the caller, and which releases
//! the job's stores. The worker waits only on `ASLEEP` and the caller only on `AWAITED`, but one may
//! begin to wait before the other has been woken, so a wake goes to all who wait on the seat.

use crate::float;
use crate::machine::MOST_THREADS;
use core::cell::UnsafeCell;
use core::hint::spin_loop;
use core::mem::MaybeUninit;
use core::ops::Deref;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU32, AtomicU64};
use rustix::thread::{futex, sched_yield};

const IDLE: u32 = 0;
const ASLEEP: u32 = 1;
const WORKING: u32 = 2;
const AWAITED: u32 = 3;

/// How many workers each participant wakes.
const FAN_OUT: usize = 4;
/// How often a thread looks before it sleeps: about 0.1 ms, a few times the cost of a wake.
const SPINS: u32 = 4096;
/// A worker offers its core this often, in case there are more threads than cores.
const SPINS_PER_YIELD: u32 = 256;

/// Alone on a pair of cache lines, which is what processors prefetch.
#[repr(align(128))]
pub struct Padded<T>(pub T);

impl<T> Deref for Padded<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Gate(u64);

impl Gate {
    const OPEN: u64 = 1;
    const DISMISSED: u64 = 2;
    const PARTICIPANT: u64 = 4;
    const JOB: u64 = Self::PARTICIPANT * 2 * MOST_THREADS as u64;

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
        (self.0 % Self::JOB / Self::PARTICIPANT) as usize
    }

    fn with(self, bits: u64) -> Self {
        Self(self.0 | bits)
    }

    fn is(self, flag: u64) -> bool {
        self.0 & flag != 0
    }
}

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    environment: float::Environment,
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
    let job = Job { work, environment: float::Environment::current() };
    let closed = Gate::read().next().with(participants as u64 * Gate::PARTICIPANT);
    // SAFETY: every worker has left the last job.
    unsafe { BOARD.job.get().cast::<Job>().write(job) };
    BOARD.raised.store(0, Relaxed);
    closed.with(Gate::OPEN).write();
    wake_below(0, participants);
    recruit();
    work(0);
    closed.write();
    SEATS[1..participants].iter().for_each(|seat| wait_until_left(seat));
    match BOARD.raised.load(Relaxed) {
        0 => {}
        flags => float::raise(flags),
    }
}

/// Makes `serve` return in the workers from 1 to `workers`, and in any that start before `reset`.
///
/// # Safety
/// As for `run`.
pub unsafe fn dismiss(workers: usize) {
    Gate::read().next().with(Gate::DISMISSED).write();
    SEATS[1..=workers].iter().for_each(|seat| wake(seat));
}

/// Forgets these workers, whose threads are gone.
///
/// # Safety
/// As for `run`.
pub unsafe fn reset(workers: usize) {
    Gate::read().next().write();
    SEATS[1..=workers].iter().for_each(|seat| seat.store(IDLE, Relaxed));
}

/// The life of a worker.
pub fn serve(worker: usize) {
    let seat = &SEATS[worker];
    let mut last_job = None;
    loop {
        let gate = wait_for(seat, |gate| {
            gate.is(Gate::DISMISSED)
                || (Some(gate.job()) != last_job && worker < gate.participants())
        });
        if gate.is(Gate::DISMISSED) {
            return;
        }
        last_job = Some(gate.job());
        wake_below(worker, gate.participants());
        if gate.is(Gate::OPEN) {
            join(worker, gate);
        }
    }
}

fn join(worker: usize, gate: Gate) {
    let seat = &SEATS[worker];
    seat.store(WORKING, SeqCst);
    if Gate::read() == gate {
        // SAFETY: the caller stays in `run`, which borrows the work, until this seat is left.
        let job = unsafe { &*BOARD.job.get().cast::<Job>() };
        job.environment.install();
        (job.work)(worker);
        let new_flags = float::flags() & !job.environment.flags();
        if new_flags != 0 {
            BOARD.raised.fetch_or(new_flags, Relaxed);
        }
    }
    if seat.swap(IDLE, SeqCst) == AWAITED {
        wake_futex(seat);
    }
}

fn wait_for(seat: &AtomicU32, is_news: impl Fn(Gate) -> bool) -> Gate {
    loop {
        for spin in 1..=SPINS {
            let gate = Gate::read();
            if is_news(gate) {
                return gate;
            }
            if spin % SPINS_PER_YIELD == 0 { sched_yield() } else { spin_loop() }
        }
        seat.store(ASLEEP, SeqCst);
        if !is_news(Gate::read()) {
            let _ = futex::wait(seat, futex::Flags::PRIVATE, ASLEEP, None);
        }
        seat.store(IDLE, SeqCst);
    }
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
        let _ = futex::wait(seat, futex::Flags::PRIVATE, AWAITED, None);
    }
}

fn wake_below(parent: usize, participants: usize) {
    let children = SEATS[..participants].iter().skip(parent * FAN_OUT + 1).take(FAN_OUT);
    children.for_each(|seat| wake(seat));
}

fn wake(seat: &AtomicU32) {
    if seat.load(SeqCst) == ASLEEP && seat.compare_exchange(ASLEEP, IDLE, SeqCst, SeqCst).is_ok() {
        wake_futex(seat);
    }
}

fn wake_futex(seat: &AtomicU32) {
    let _ = futex::wake(seat, futex::Flags::PRIVATE, i32::MAX as u32);
}
