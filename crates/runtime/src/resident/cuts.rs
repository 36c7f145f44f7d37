//! A loop as generated code describes it, and its shares.

use super::cost::History;
use super::reach::Reach;
use crate::errno::Record;
use crate::machine::Fact;
use crate::protocol::identity::Site;
use crate::scratch::Reserved;
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};

/// The rounds between exchanges that fill one thread's time tiles.
const ROUNDS: i64 = 16;
const FORCED_ROUNDS: i64 = 3;
/// A share has this many times the rows of its halo, which bounds the work that is repeated.
const ROWS_PER_HALO_ROW: i64 = 6;
/// A pipeline has this many steps for each rank, so that filling it takes a small part of the time.
const STEPS_PER_RANK: i64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes them")]
pub enum Cut {
    Blocks,
    Rounds,
    Pipeline,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Margins {
    inner: i64,
    outer: i64,
}

/// `struct __parac_loop`.
#[repr(C)]
pub struct Loop {
    pub cut: Cut,
    reach: i64,
    is_forced: i64,
    sweeps: i64,
    /// The slopes come first.
    margins: *const Margins,
    pub context_bytes: usize,
    footprint: extern "C" fn(*mut c_void, &Share, &mut Vec<Reach>),
    body: extern "C" fn(*mut c_void, &mut Reserved, &Call, *const Record) -> c_int,
    pub merge: extern "C" fn(*mut c_void, *const c_void),
    is_steady: i64,
    pub site: Site,
    pub history: History,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Range {
    pub from: i64,
    pub to: i64,
}

impl Range {
    pub fn length(self) -> i64 {
        (self.to - self.from).max(0)
    }

    fn narrowed(self, margin: i64) -> Self {
        Self { from: self.from + margin, to: self.to - margin }
    }

    fn part(self, at: i64, parts: i64) -> Self {
        let end = |at| {
            self.from + (i128::from(self.length()) * i128::from(at) / i128::from(parts)) as i64
        };
        Self { from: end(at), to: end(at + 1) }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Share {
    pub steps: Range,
    pub rows: Range,
}

#[repr(C)]
pub struct Call {
    pub share: Share,
    pub mirror: [usize; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bounds {
    pub whole: Share,
    pub busy: Range,
    pub cycles: i64,
}

/// A loop with the values that it has captured.
#[derive(Clone, Copy)]
pub struct Work {
    pub code: &'static Loop,
    pub context: *mut c_void,
    pub record: *const Record,
}

impl Work {
    pub fn footprint(&self, share: Share) -> Vec<Reach> {
        let mut list = Vec::new();
        (self.code.footprint)(self.context, &share, &mut list);
        list
    }

    /// Runs a box in the body's own terms.
    pub fn call(&self, share: Share, mirror: [usize; 2]) {
        let mut memory = Reserved::default();
        if (self.code.body)(self.context, &mut memory, &Call { share, mirror }, self.record) == 0 {
            crate::failure::fail(format_args!(
                "out of memory: no room for a loop's scratch arrays"
            ));
        }
        memory.release();
    }
}

impl Loop {
    /// One of the runtime's own, whose shares are independent.
    pub const fn of_blocks(
        context_bytes: usize,
        footprint: extern "C" fn(*mut c_void, &Share, &mut Vec<Reach>),
        body: extern "C" fn(*mut c_void, &mut Reserved, &Call, *const Record) -> c_int,
        merge: extern "C" fn(*mut c_void, *const c_void),
    ) -> Self {
        const NONE: &[Margins] = &[Margins { inner: 0, outer: 0 }; 2];
        let (cut, margins, history) = (Cut::Blocks, NONE.as_ptr(), History::new());
        let (reach, is_forced, sweeps) = (0, 0, 1);
        Self {
            cut,
            reach,
            is_forced,
            sweeps,
            margins,
            context_bytes,
            footprint,
            body,
            merge,
            is_steady: 0,
            site: Site::UNKNOWN,
            history,
        }
    }

    pub fn is_forced(&self) -> bool {
        self.is_forced != 0
    }

    fn margins_at(&self, at: i64) -> Margins {
        // SAFETY: there is an entry for the slopes, and one for each sweep.
        unsafe { *self.margins.add(at as usize) }
    }

    /// The rows that a step takes from a neighbour.
    pub fn halo(&self) -> i64 {
        self.reach.max(self.margins_at(0).outer)
    }

    /// How far a sweep keeps from the border, and how far beyond it the share must go.
    fn margins(&self, steps: Range, round: i64, sweep: i64) -> Margins {
        let (slope, own) = (self.margins_at(0), self.margins_at(1 + sweep));
        Margins {
            inner: self.reach + slope.inner * (round - steps.from) + own.inner,
            outer: slope.outer * (steps.to - 1 - round) + own.outer,
        }
    }

    /// The widths of an edge in the first and the last round, between which all others lie.
    fn edge_widths(&self, steps: Range) -> impl Iterator<Item = i64> {
        let of_round = move |round| (0..self.sweeps).map(move |it| self.margins(steps, round, it));
        of_round(steps.from).chain(of_round(steps.to - 1)).map(|it| it.inner + it.outer)
    }

    /// Rows so far out that the edges of a share which ends there are empty.
    pub fn padded(&self, Share { steps, rows }: Share) -> Share {
        Share { steps, rows: rows.narrowed(-self.edge_widths(steps).max().unwrap_or(0)) }
    }

    /// A share that has all of another's interior.
    pub fn around_interior(&self, Share { steps, rows }: Share) -> Share {
        Share { steps, rows: rows.narrowed(self.edge_widths(steps).min().unwrap_or(0)) }
    }

    /// The body's box for all that needs nothing from outside a share.
    pub fn interior(&self, Share { steps, rows }: Share) -> Share {
        let sweeps = Range { from: steps.from * self.sweeps, to: steps.to * self.sweeps };
        Share {
            steps: sweeps,
            rows: rows.narrowed(self.reach - self.margins_at(0).inner * steps.from),
        }
    }

    /// The body's boxes for the rest, in order.
    pub fn each_edge(&self, Share { steps, rows }: Share, mut visit: impl FnMut(Share)) {
        for round in steps.from..steps.to {
            for sweep in 0..self.sweeps {
                let Margins { inner, outer } = self.margins(steps, round, sweep);
                let (done, all) = (rows.narrowed(inner), rows.narrowed(-outer));
                let built_in = self.margins_at(0).inner * round + self.margins_at(1 + sweep).inner;
                let step = round * self.sweeps + sweep;
                let sides = match done.length() {
                    0 => [all, Range { from: 0, to: 0 }],
                    _ => [Range { to: done.from, ..all }, Range { from: done.to, ..all }],
                };
                for side in sides.into_iter().filter(|it| it.length() > 0) {
                    visit(Share {
                        steps: Range { from: step, to: step + 1 },
                        rows: side.narrowed(-built_in),
                    });
                }
            }
        }
    }

    /// The sweeps over one row that a share has in its interior, and in its edges.
    pub fn effort(&self, share: Share, busy: Range) -> [i64; 2] {
        let inside = |rows: Range| (rows.to.min(busy.to) - rows.from.max(busy.from)).max(0);
        let (steps, middle) = (share.steps, (share.steps.from + share.steps.to) / 2);
        let Margins { inner, outer } = self.margins(steps, middle, 0);
        let [interior, all] =
            [inner, -outer].map(|it| inside(share.rows.narrowed(it)) * steps.length());
        [interior, all - interior]
    }
}

/// A loop's shares on some ranks, as phases whose shares do not depend on each other.
#[derive(Clone, Copy)]
pub struct Layout {
    pub code: &'static Loop,
    pub bounds: Bounds,
    pub ranks: i64,
    /// The parts that the steps are cut into.
    pub batches: i64,
    /// What the directory is to take for its own.
    pub grain: usize,
}

/// The phases that a steady loop plans: its first and its last, and two in between.
const STEADY_PLANS: i64 = 4;

impl Layout {
    pub fn new(code: &'static Loop, bounds: Bounds, ranks: usize) -> Self {
        let (steps, ranks) =
            (bounds.whole.steps.length(), (ranks as i64).min(bounds.busy.length()).max(1));
        let batches = match code.cut {
            _ if ranks == 1 => 1,
            Cut::Blocks => 1,
            Cut::Pipeline => steps.min(STEPS_PER_RANK * ranks),
            Cut::Rounds => {
                let slope = code.margins_at(0).inner.max(1);
                let fitting = bounds.busy.length() / ranks / (ROWS_PER_HALO_ROW * slope);
                let least = if code.is_forced() { FORCED_ROUNDS } else { 1 };
                let rounds = fitting.clamp(least, ROUNDS * Fact::Threads.get());
                (steps + rounds - 1) / rounds
            }
        };
        Self { code, bounds, ranks, batches, grain: 0 }
    }

    pub fn phases(&self) -> i64 {
        self.batches + if self.code.cut == Cut::Pipeline { self.ranks - 1 } else { 0 }
    }

    pub fn planned_phases(&self) -> i64 {
        if self.code.is_steady != 0 { self.phases().min(STEADY_PLANS) } else { self.phases() }
    }

    /// How many phases, from this one on, have the same transfers. A phase leaves the directory as
    /// it finds it if the one before it had the same footprints.
    pub fn alike_from(&self, at: i64, work: &Work) -> i64 {
        // The bounds may take in steps that have no work.
        let writes_in = |step: i64| {
            let steps = Range { from: step, to: step + 1 };
            let share = self.code.padded(Share { steps, rows: self.bounds.whole.rows });
            work.footprint(share).iter().any(Reach::writes)
        };
        let last = self.batches - 1;
        let repeats = self.planned_phases() < self.phases()
            && at == STEADY_PLANS - 2
            && writes_in(self.batch(0).steps.to - 1)
            && writes_in(self.batch(last).steps.from);
        if repeats { last - at } else { 1 }
    }

    /// All the rows, for the steps of a batch. Batches of rounds are equal, but for the last.
    pub fn batch(&self, at: i64) -> Share {
        let Share { steps, rows } = self.bounds.whole;
        let length = (steps.length() + self.batches - 1) / self.batches;
        let from = steps.from + at * length;
        let steps = match self.code.cut {
            Cut::Rounds => Range { from, to: (from + length).min(steps.to) },
            Cut::Blocks | Cut::Pipeline => steps.part(at, self.batches),
        };
        self.code.padded(Share { steps, rows })
    }

    pub fn share(&self, batch: i64, rank: i64) -> Share {
        let (Share { steps, rows: all }, own) =
            (self.batch(batch), self.bounds.busy.part(rank, self.ranks));
        let from = if rank == 0 { all.from } else { own.from };
        Share {
            steps,
            rows: Range { from, to: if rank + 1 == self.ranks { all.to } else { own.to } },
        }
    }

    pub fn phase(&self, at: i64) -> Vec<(usize, Share)> {
        let batch = |rank| if self.code.cut == Cut::Pipeline { at - rank } else { at };
        let ranks = (0..self.ranks).filter(|&it| (0..self.batches).contains(&batch(it)));
        ranks.map(|rank| (rank as usize, self.share(batch(rank), rank))).collect()
    }
}
