//! Recursion that makes goals only when a thread wants some.
//!
//! The watchful form of a function is the serial one with a comparison of the stack pointer with its
//! thread's limit. An idle thread raises that limit, and the next few calls are *diverted* to the
//! offering form, which makes goals of its own calls.
//!
//! Those calls lie deep in the tree, and are small. So when the first of them returns, the limit is
//! raised again, and the next call of the frames above is diverted too. The offers thus climb the
//! stack to the large calls, at a cost that grows with its depth and not with the work. If they
//! neither climb nor last, there is nothing to share, and the thread ignores requests for a while.
//!
//! Otherwise the limit is the floor of the stack, below which a call moves to a new stack.

use super::dispatch::{self, Policy};
use super::group::{Call, Kind, Storage};
use crate::machine::Fact;
use crate::pool::idle::Moment;
use crate::pool::task::Task;
use crate::pool::{roster, simulator, stack};
use crate::process::creation::Body;
use crate::protocol::identity::Site;
use crate::protocol::limit::Limit;
use crate::{distant, ranks};
use core::alloc::Layout;
use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

/// The most of one stack that goals and watchful frames use. The rest is as large as a serial run's.
const ROOM: u64 = 48 << 10;
/// Below this many stacks, the original function runs.
const DEEPEST: u32 = 1024;
const DIVERSIONS_PER_REQUEST: u32 = 4;
/// A call that takes this long repays its diversion.
const WORTHWHILE: Duration = Duration::from_micros(10);
const MOST_IN_VAIN: u32 = 32;
/// About a hundred times what that many diversions cost.
const QUIET: Duration = Duration::from_millis(1);

/// Starts as `struct __parac_watch`. The cells are for its own thread.
#[repr(C)]
pub struct Watch {
    pub limit: Limit,
    walks: Cell<u64>,
    floor: Cell<u64>,
    /// 0, or the moment before which it takes no request.
    quiet_until: AtomicU64,
    is_ready: Cell<bool>,
    diversions_left: Cell<u32>,
    in_vain: Cell<u32>,
    highest: Cell<u64>,
}

#[inline(always)]
fn stack_pointer() -> u64 {
    let local = core::mem::MaybeUninit::<u8>::uninit();
    local.as_ptr().addr() as u64
}

/// The policies that send goals away, and the simulator, must see every spawn.
fn is_lazy() -> bool {
    dispatch::policy() == Policy::Steal && simulator::running().is_none()
}

/// In the order of `goals.h`.
#[derive(PartialEq)]
#[repr(i32)]
#[allow(dead_code, reason = "generated code passes both")]
pub enum Origin {
    Spawned,
    Found,
}

pub fn walk(origin: Origin) -> Option<&'static Watch> {
    let has_other_ranks = origin == Origin::Spawned && ranks::are_on();
    if Fact::Threads.get() == 1 && simulator::elements().is_none() && !has_other_ranks {
        return None;
    }
    let task = Task::own().filter(|task| task.depth < DEEPEST)?;
    // A join lets the processor's next process run, which the source does not expect here.
    if origin == Origin::Found && task.place.get().region.join().is_some() {
        return None;
    }
    let watch = &task.scheduler.watch;
    if !watch.is_ready.replace(true) {
        watch.start_afresh();
    }
    let here = stack_pointer();
    if watch.is_too_deep(here) && stack::are_scarce() {
        return None;
    }
    watch.enter(here);
    Some(watch)
}

pub fn divert(offering: Body, entry: Body, call: *mut u8, site: Site) {
    let (watch, here) = (&Task::current().scheduler.watch, stack_pointer());
    if watch.is_too_deep(here) {
        return if stack::are_scarce() { entry(call) } else { on_new_stack(entry, call, site) };
    }
    if !is_lazy() {
        return offering(call);
    }
    if let Some(left) = watch.diversions_left.get().checked_sub(1) {
        watch.diversions_left.set(left);
        if left == 0 {
            watch.lower();
        }
        return offering(call);
    }
    watch.diversions_left.set(DIVERSIONS_PER_REQUEST - 1);
    let start = Moment::now();
    offering(call);
    watch.climb(here, start);
}

#[cold]
fn on_new_stack(entry: Body, call: *mut u8, site: Site) {
    extern "C" fn resume(pair: *mut u8) {
        // SAFETY: it is a copy of the pair below.
        let (entry, call) = unsafe { pair.cast::<(Body, *mut u8)>().read() };
        entry(call);
    }
    let (goals, pair) = (Storage::new(), (entry, call));
    let (arguments, layout) = ((&raw const pair).cast(), Layout::for_value(&pair));
    // SAFETY: the layout is the pair's, and the join follows.
    unsafe { goals.spawn(Kind::Offered, Call { body: resume, arguments, layout }, site) };
    goals.join(site);
}

impl Watch {
    pub const fn new() -> Self {
        Self {
            limit: Limit::new(),
            walks: Cell::new(0),
            floor: Cell::new(0),
            quiet_until: AtomicU64::new(0),
            is_ready: Cell::new(false),
            diversions_left: Cell::new(0),
            in_vain: Cell::new(0),
            highest: Cell::new(0),
        }
    }

    /// For work that may be large, when other threads may be idle or not yet started.
    pub fn start_afresh(&self) {
        self.diversions_left.set(0);
        self.in_vain.set(0);
        self.highest.set(0);
        self.limit.raise();
    }

    /// For any thread.
    pub(super) fn ask(&self) {
        if !self.limit.is_raised() && Moment::now().nanoseconds() >= self.quiet_until.load(Relaxed)
        {
            self.limit.raise();
        }
    }

    fn lower(&self) {
        self.limit.lower(self.floor.get());
        roster::wake_a_thief();
        distant::theft::remind();
    }

    fn climb(&self, here: u64, start: Moment) {
        self.diversions_left.set(0);
        if start.elapsed() >= WORTHWHILE {
            return self.start_afresh();
        }
        let has_climbed = here > self.highest.get();
        self.highest.set(self.highest.get().max(here));
        self.in_vain.set(if has_climbed { 0 } else { self.in_vain.get() + 1 });
        if self.in_vain.get() < MOST_IN_VAIN {
            return self.limit.raise();
        }
        self.highest.set(0);
        self.quiet_until.store(start.nanoseconds() + QUIET.as_nanos() as u64, Relaxed);
        self.lower();
    }

    fn is_too_deep(&self, here: u64) -> bool {
        self.walks.get() > 0 && here < self.floor.get()
    }

    fn enter(&self, here: u64) {
        if self.walks.replace(self.walks.get() + 1) == 0 {
            self.move_floor(here - ROOM);
        }
    }

    fn move_floor(&self, floor: u64) {
        if self.floor.replace(floor) != floor {
            self.limit.move_floor(floor);
        }
    }

    /// Does nothing if the stack is too deep.
    pub(super) fn with_room(&self, action: impl FnOnce()) {
        let here = stack_pointer();
        if !self.is_too_deep(here) {
            self.enter(here);
            action();
            self.walks.set(self.walks.get() - 1);
        }
    }

    /// The walks and the floor are the running task's, so it takes them along when it waits.
    pub fn set_aside(&self, wait: impl FnOnce()) {
        let (walks, floor) = (self.walks.take(), self.floor.get());
        wait();
        if walks > 0 {
            self.walks.set(walks);
            self.move_floor(floor);
        }
    }
}
