//! The boxes of bytes that a share touches, as generated code lists them.

use super::allocation;
use super::spans::{Span, Spans};
use alloc::vec::Vec;

/// In the order of the compiler's.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i64)]
#[allow(dead_code, reason = "generated code makes them")]
pub enum Usage {
    Read,
    Write,
    Overwrite,
    Repeat,
    Object,
    Allocation,
}

/// The holders that are not the number of an array.
const ROW: i64 = -1;
const SCRATCH: i64 = -2;
/// A read takes in gaps of this part of a run, since few long runs are cheaper to keep track of.
const READ_GAP_DIVISOR: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Numbers {
    holder: i64,
    usage: Usage,
    is_certain: i64,
    bytes: i64,
    repeats: [[i64; 2]; 2],
}

#[derive(Clone, Copy)]
struct Repeat {
    count: usize,
    stride: usize,
}

const ONCE: Repeat = Repeat { count: 1, stride: 1 };

#[derive(Clone, Copy)]
pub struct Reach {
    holder: i64,
    pub usage: Usage,
    is_certain: bool,
    first: Span,
    /// The runs of a plane, and the planes.
    repeats: [Repeat; 2],
}

impl Reach {
    /// None if it is empty.
    pub fn new(mut start: usize, numbers: &Numbers) -> Option<Self> {
        let Numbers { holder, usage, is_certain, bytes, repeats } = *numbers;
        if usage == Usage::Allocation {
            // An array whose size cannot be found counts as unreadable, which keeps its loop on the host.
            let known = allocation::bytes_at(start).map(|bytes| Span::of(start, bytes));
            let (is_certain, first) = (known.is_some(), known.unwrap_or(Span::of(0, 1)));
            return Some(Self {
                holder,
                usage: Usage::Read,
                is_certain,
                first,
                repeats: [ONCE; 2],
            });
        }
        (bytes > 0 && repeats.iter().all(|it| it[0] > 0)).then_some(())?;
        let repeats = repeats.map(|[count, stride]| {
            start = start.saturating_add_signed((count - 1).saturating_mul(stride.min(0)) as isize);
            let (count, stride) = (count as usize, stride.unsigned_abs() as usize);
            if stride == 0 { ONCE } else { Repeat { count, stride } }
        });
        let first = Span::of(start, bytes as usize);
        Some(Self { holder, usage, is_certain: is_certain != 0, first, repeats }.bridged(|_| 0))
    }

    pub fn of_span(first: Span, usage: Usage, is_certain: bool) -> Self {
        Self { holder: ROW, usage, is_certain, first, repeats: [ONCE; 2] }
    }

    pub fn writes(&self) -> bool {
        matches!(self.usage, Usage::Write | Usage::Overwrite)
    }

    /// The same with its gaps, if they have no more bytes than `widest` allows beside a run.
    pub fn bridged(mut self, widest: impl Fn(usize) -> usize) -> Self {
        for _ in 0..2 {
            let (run, [inner, outer]) = (self.first.bytes(), self.repeats);
            if inner.count == 1 || inner.stride.saturating_sub(run) <= widest(run) {
                (self.first, self.repeats) = (repeated(self.first, inner), [outer, ONCE]);
            }
        }
        self
    }

    /// As a directory with this grain would like to know it.
    pub fn tracked(self, grain: usize) -> Self {
        self.bridged(|run| grain.max(if self.writes() { run - 1 } else { run / READ_GAP_DIVISOR }))
    }

    pub fn runs(&self) -> usize {
        self.repeats[0].count.saturating_mul(self.repeats[1].count)
    }

    pub fn hull(&self) -> Span {
        self.repeats.into_iter().fold(self.first, repeated)
    }

    pub fn runs_within(&self, limits: Span) -> impl Iterator<Item = Span> + use<> {
        let (run, [runs, planes]) = (self.first.bytes(), self.repeats);
        copies(repeated(self.first, runs), planes, limits)
            .flat_map(move |plane| copies(Span::of(plane.start, run), runs, limits))
            .map(move |it| it.and(limits))
    }
}

fn repeated(first: Span, Repeat { count, stride }: Repeat) -> Span {
    Span::of(first.start, (count - 1).saturating_mul(stride).saturating_add(first.bytes()))
}

/// Those that meet the limits.
fn copies(
    first: Span,
    Repeat { count, stride }: Repeat,
    limits: Span,
) -> impl Iterator<Item = Span> {
    let from = (limits.start + 1).saturating_sub(first.end).div_ceil(stride);
    let to = limits.end.saturating_sub(first.start).div_ceil(stride).min(count);
    (from..to).map(move |at| Span::of(first.start + at * stride, first.bytes()))
}

/// Where the arrays of a whole loop lie.
pub struct Extents {
    /// Every share's footprint lies in these.
    pub all: Spans,
    /// The parts of the program's objects among them.
    pub sure: Spans,
    /// What it may touch and is not known to be there.
    pub doubtful: Spans,
    pub may_write_astray: bool,
}

impl Extents {
    pub fn of(footprint: &[Reach]) -> Self {
        let all = hulls(footprint, |it| it.usage != Usage::Object);
        let sure = hulls(footprint, |it| it.is_certain && it.holder != SCRATCH);
        let known = sure.or(&hulls(footprint, |it| it.holder == SCRATCH));
        let may_write_astray = hulls(footprint, Reach::writes).minus(&known).count() > 0;
        Self { doubtful: all.minus(&known), all, sure, may_write_astray }
    }
}

/// What lies between two parts of one array is part of it too.
fn hulls(footprint: &[Reach], passes: impl Fn(&Reach) -> bool) -> Spans {
    let mut chosen: Vec<_> =
        footprint.iter().filter(|it| passes(it)).map(|it| (it.holder, it.hull())).collect();
    chosen.sort_unstable();
    let hull = |array: &[(i64, Span)]| Span {
        start: array[0].1.start,
        end: array.iter().fold(0, |end, it| it.1.end.max(end)),
    };
    chosen.chunk_by(|a, b| a.0 == b.0 && a.0 > ROW).map(hull).collect()
}
