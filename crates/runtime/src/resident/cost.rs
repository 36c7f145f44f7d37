//! Whether a loop pays on the ranks, counting the data that would have to move. Times are in
//! nanoseconds.
//!
//! One run seldom pays for moving its arrays, but a time loop makes many. So each loop has an
//! account, which gains what the ranks save or would have saved, and loses what the host then waits
//! for the results. A loop that is taken back from the ranks earns half as fast from then on.

use super::cuts::{Bounds, Cut, Layout, Loop, Work};
use super::directory::{Directory, HOST};
use super::phase::lacking;
use super::reach::{Reach, Usage};
use crate::machine::Fact;
use crate::ranks::speed::Speed;
use core::sync::atomic::AtomicI64;
use core::sync::atomic::Ordering::Relaxed;

pub const CYCLES_PER_NANOSECOND: i64 = 3;
/// What the host takes to plan one share, and to guard its pages after a loop.
pub const PLANNING: i64 = 3_000;
pub const GUARDING: i64 = 15_000;
/// What it takes for each run of bytes that is too sparse to be joined with its neighbours.
const PLANNING_A_RUN: i64 = 150;
/// A gap that travels in about that time.
const COARSE_GRAIN: usize = 256;
/// So few cost nothing much.
const FEW_RUNS: i64 = 1024;
/// With more in a phase, its transfers would take much memory.
const MOST_RUNS: i64 = 1 << 20;
/// Keeping small gaps from travelling may take this part of the time that the ranks work.
const THRIFT_DIVISOR: i64 = 4;
/// Packing, unpacking and the first touch of a page.
const COPIED_BYTES_PER_MICROSECOND: u64 = 2_000;

/// What the runtime remembers of a loop.
#[repr(C)]
pub struct History {
    account: AtomicI64,
    /// Twice the times that it has been taken back, plus 1 while it is on the ranks.
    setbacks: AtomicI64,
}

impl History {
    pub const fn new() -> Self {
        Self { account: AtomicI64::new(0), setbacks: AtomicI64::new(0) }
    }

    /// Whether the account covers a run that gains `net` now, and `saving` once its data is in place.
    pub fn approves(&self, net: i64, saving: i64) -> bool {
        let Self { account, setbacks } = self;
        let (pays, state) = (account.load(Relaxed) + net > 0, setbacks.load(Relaxed));
        let state = if pays { state | 1 } else { state + (state & 1) };
        setbacks.store(state, Relaxed);
        account.fetch_add(if pays { net } else { saving.max(0) >> (state / 2).min(62) }, Relaxed);
        pays
    }

    /// For results that have come home.
    pub fn charge(&self, bytes: usize, speed: Speed) {
        let time = 2 * speed.latency_nanoseconds as i64 + PLANNING + time_of(bytes, speed);
        self.account.fetch_sub(time, Relaxed);
    }
}

pub fn time_of(bytes: usize, speed: Speed) -> i64 {
    let at = |rate: u64| (bytes as u64).saturating_mul(1000) / rate;
    (at(speed.bytes_per_microsecond) + at(COPIED_BYTES_PER_MICROSECOND)) as i64
}

pub fn time_alone(layout: &Layout) -> i64 {
    layout.bounds.cycles / CYCLES_PER_NANOSECOND / Fact::Threads.get()
}

/// What a layout saves once its data is in place, halos apart.
pub fn saving(layout: &Layout, speed: Speed) -> i64 {
    let alone = time_alone(layout);
    let (phases, latency) = (layout.phases(), speed.latency_nanoseconds as i64);
    let work = (alone / layout.ranks / layout.batches).saturating_mul(phases);
    let planning = layout.planned_phases() * layout.ranks * PLANNING;
    alone - work - planning - (phases + 1) * 2 * latency - GUARDING
}

/// On all ranks, or on a half or a quarter and so on if planning for more would cost more.
pub fn best_layout(code: &'static Loop, bounds: Bounds, ranks: usize, speed: Speed) -> Layout {
    let counts = (0..).map(|it| ranks >> it).take_while(|&it| it > 1);
    let layouts = counts.take(if code.is_forced() { 1 } else { usize::MAX });
    let best = layouts.map(|it| Layout::new(code, bounds, it)).max_by_key(|it| saving(it, speed));
    best.expect("there are elements")
}

/// What the host takes for the runs of all shares, if they are like a middle one.
fn planning_of_runs(layout: &Layout, work: &Work) -> i64 {
    let footprint = work.footprint(layout.share(0, layout.ranks / 2));
    let runs = footprint.iter().map(|it| it.tracked(layout.grain).runs() as f64).sum::<f64>();
    (runs * (PLANNING_A_RUN * layout.ranks * layout.planned_phases()) as f64) as i64
}

/// The time that the host may still spend on runs with small gaps, such as some fields of each
/// struct. Beyond it the gaps travel too.
#[derive(Default)]
pub struct Budget(i64);

impl Budget {
    fn after(&self, layout: &Layout, work: &Work) -> i64 {
        let spent = if layout.grain == 0 { planning_of_runs(layout, work) } else { 0 };
        let spent = spent.saturating_sub(FEW_RUNS * PLANNING_A_RUN).max(0);
        self.0.saturating_add(time_alone(layout) / layout.ranks / THRIFT_DIVISOR) - spent
    }

    pub fn grained(&self, layout: Layout, work: &Work) -> Layout {
        let most = MOST_RUNS * PLANNING_A_RUN * layout.planned_phases();
        let is_affordable =
            self.after(&layout, work) >= 0 && planning_of_runs(&layout, work) <= most;
        Layout { grain: if is_affordable { 0 } else { COARSE_GRAIN }, ..layout }
    }

    /// The same on fewer ranks, if the host would still plan longer than they work.
    pub fn thinned(&self, layout: Layout, work: &Work) -> Layout {
        let layout = self.grained(layout, work);
        let is_fine = || planning_of_runs(&layout, work) > time_alone(&layout) / layout.ranks;
        if layout.ranks < 4 || layout.code.is_forced() || !is_fine() {
            return layout;
        }
        self.thinned(Layout::new(layout.code, layout.bounds, layout.ranks as usize / 2), work)
    }

    pub fn settle(&mut self, layout: &Layout, work: &Work) {
        self.0 = self.after(layout, work);
    }
}

fn lacking_bytes(directory: &Directory, rank: usize, footprint: &[Reach]) -> usize {
    let [reads, changes] =
        [Usage::Read, Usage::Write].map(|it| lacking(directory, rank, footprint, it));
    reads.or(&changes).bytes()
}

/// `whole` is the footprint of all the shares.
pub fn pays(
    layout: &Layout,
    work: &Work,
    whole: &[Reach],
    directory: &Directory,
    speed: Speed,
) -> bool {
    let Layout { code, bounds, ranks, .. } = *layout;
    let written =
        whole.iter().filter(|it| it.writes()).map(|it| it.hull().bytes()).max().unwrap_or(0);
    let halo_rows = match code.cut {
        Cut::Rounds => code.halo() * bounds.whole.steps.length(),
        Cut::Blocks | Cut::Pipeline => 0,
    };
    let halos = (written / bounds.busy.length() as usize).saturating_mul(halo_rows as usize);
    let unbudgeted = if layout.grain > 0 { planning_of_runs(layout, work) } else { 0 };
    let saving = saving(layout, speed) - time_of(halos, speed) - unbudgeted;
    // What the host fetches for one loop, the next will want back.
    let gain = saving + 2 * time_of(lacking_bytes(directory, HOST, whole), speed);
    if gain <= 0 {
        return false;
    }
    let lacks = [0, ranks / 2, ranks - 1].map(|rank| {
        let mut share = layout.share(0, rank);
        share.steps = if code.cut == Cut::Pipeline { bounds.whole.steps } else { share.steps };
        lacking_bytes(directory, rank as usize, &work.footprint(share))
    });
    // Elements serve each other side by side. The host serves one at a time, or starts a relay.
    let (most, last) = (lacks.into_iter().max().unwrap_or(0), ranks as usize - 1);
    let relayed = || lacking_bytes(directory, last, whole) + most * ranks.ilog2() as usize;
    let moved = if directory.is_empty() { most.saturating_mul(last).min(relayed()) } else { most };
    code.history.approves(gain - time_of(moved, speed), saving)
}
