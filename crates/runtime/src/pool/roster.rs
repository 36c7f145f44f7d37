//! Which threads have a scheduler: the pool's workers, and the hosts.
//!
//! A host is one of the program's own threads that has used PARAC. It runs only the processes that
//! descend from it, so none is left on it when it closes its outermost `parallel`. Schedulers are
//! never freed: the next thread to become a host takes that of one that has exited.

use super::scheduler::Scheduler;
use super::task::Task;
use super::team;
use crate::failure::fail;
use crate::machine::MOST_THREADS;
use crate::protocol::spin::Spin;
use crate::{errno, heap, sanitizer};
use core::ffi::c_void;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use core::{iter, ptr};

/// By the thread's number in the pool. Number 0 is the first host. Untouched, they take no memory.
static SCHEDULERS: [Scheduler; MOST_THREADS] = [const { Scheduler::new() }; MOST_THREADS];

/// One more than the key under which a thread finds its scheduler, or 0 before there is a host.
static KEY: AtomicU32 = AtomicU32::new(0);

pub struct Host {
    is_taken: AtomicBool,
    next: AtomicPtr<Scheduler>,
    /// Whether the workers will last as long as this thread does.
    pub has_workers: AtomicBool,
    /// How many of its own `parallel`s and `parallel_for`s it is in. Only it writes this.
    pub depth: AtomicU32,
}

impl Host {
    pub const fn new() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            next: AtomicPtr::new(ptr::null_mut()),
            has_workers: AtomicBool::new(false),
            depth: AtomicU32::new(0),
        }
    }
}

pub fn numbered(thread: usize) -> &'static Scheduler {
    &SCHEDULERS[thread]
}

/// None for every host but the first.
pub fn number_of(scheduler: &Scheduler) -> Option<usize> {
    let offset = ptr::from_ref(scheduler).addr().wrapping_sub(SCHEDULERS.as_ptr().addr());
    Some(offset / size_of::<Scheduler>()).filter(|&number| number < MOST_THREADS)
}

pub fn workers() -> impl Iterator<Item = &'static Scheduler> + Clone {
    SCHEDULERS[1..=team::workers()].iter()
}

pub fn hosts() -> impl Iterator<Item = &'static Scheduler> + Clone {
    host_places().filter(|it| it.host.is_taken.load(SeqCst))
}

fn host_places() -> impl Iterator<Item = &'static Scheduler> + Clone {
    // SAFETY: a scheduler is complete before it is linked, and is never freed.
    iter::successors(Some(numbered(0)), |it| unsafe { it.host.next.load(Acquire).as_ref() })
}

/// A missed wake costs only speed, since the thread of an offer or a goal comes to it in the end.
#[inline(never)]
pub fn wake_a_thief() {
    let _ = workers().chain(hosts()).any(|thread| thread.inbox.bell.ring());
}

/// Whether the program has used PARAC. Until then, workers have only loops to look for.
pub fn has_hosts() -> bool {
    KEY.load(SeqCst) != 0
}

pub fn may_have_processes() -> bool {
    may_have_other_tasks() || crate::object::may_be_running()
}

/// The same, but for methods.
pub fn may_have_other_tasks() -> bool {
    has_hosts() && hosts().any(|it| it.host.depth.load(Relaxed) > 0)
}

/// None on a thread that has not run PARAC.
pub fn current() -> Option<&'static Scheduler> {
    let key = KEY.load(Acquire).checked_sub(1)?;
    // SAFETY: the key is live, and `attach` stores only schedulers under it.
    unsafe { libc::pthread_getspecific(key).cast::<Scheduler>().as_ref() }
}

/// Makes this the calling thread's scheduler.
#[cold]
pub fn attach(scheduler: &'static Scheduler) {
    static CREATING: Spin<()> = Spin::new(());
    // SAFETY: `retire` withdraws the destructor before the code is unloaded.
    let is_attached = errno::preserving(|| unsafe {
        if !has_hosts() {
            let (_only_one, mut key) = (CREATING.lock(), 0);
            if !has_hosts() && libc::pthread_key_create(&mut key, Some(exited)) == 0 {
                libc::pthread_atfork(None, None, Some(forked));
                KEY.store(key + 1, SeqCst);
            }
        }
        let key = KEY.load(Acquire).checked_sub(1);
        key.is_some_and(|key| libc::pthread_setspecific(key, ptr::from_ref(scheduler).cast()) == 0)
    });
    if !is_attached {
        fail(format_args!("the system has no thread-specific storage left"));
    }
    sanitizer::share_errno();
}

/// Makes the calling thread a host, and returns the task of its own stack.
#[cold]
pub fn admit() -> &'static Task {
    let vacant = host_places().find(|it| !it.host.is_taken.swap(true, SeqCst));
    let scheduler = vacant.unwrap_or_else(add_host);
    attach(scheduler);
    scheduler.adopt_thread()
}

fn add_host() -> &'static Scheduler {
    let place = heap::map(size_of::<Scheduler>()).cast::<Scheduler>();
    // SAFETY: the pages are new, and never unmapped.
    let scheduler = unsafe {
        sanitizer::unseen(|| place.write(Scheduler::new()));
        &*place
    };
    scheduler.host.is_taken.store(true, SeqCst);
    let _ = numbered(0).host.next.fetch_update(AcqRel, Acquire, |next| {
        scheduler.host.next.store(next, Relaxed);
        Some(place)
    });
    scheduler
}

extern "C" fn exited(scheduler: *mut c_void) {
    // SAFETY: this is what `attach` stored.
    let scheduler = unsafe { &*scheduler.cast::<Scheduler>() };
    // One that leaves in the middle of a `parallel` may have processes that still refer to it.
    if scheduler.is_host() && scheduler.host.depth.load(Relaxed) == 0 {
        scheduler.disown_thread();
        scheduler.host.has_workers.store(false, Relaxed);
        scheduler.host.is_taken.store(false, Release);
    }
}

/// An idle thread may have been looking into a queue, or resting.
extern "C" fn forked() {
    for scheduler in host_places().chain(SCHEDULERS[1..=team::most_workers()].iter()) {
        // SAFETY: no other thread exists.
        unsafe {
            scheduler.offers.unlock();
            scheduler.agenda.unlock();
        }
        scheduler.watch.start_afresh();
        scheduler.rest.end();
    }
    let is_gone = |it: &&Scheduler| current().is_none_or(|own| !ptr::eq(own, *it));
    for host in hosts().filter(is_gone).filter(|it| it.host.depth.load(Relaxed) == 0) {
        host.host.has_workers.store(false, Relaxed);
        host.host.is_taken.store(false, Relaxed);
    }
}

/// Leaves nothing that refers to the runtime's code.
pub fn retire() {
    if let Some(key) = KEY.swap(0, SeqCst).checked_sub(1) {
        // SAFETY: the key is live, and is forgotten here.
        unsafe { libc::pthread_key_delete(key) };
    }
}
