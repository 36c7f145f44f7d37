//! Turns the footprints of some independent shares into transfers.
//!
//! Each rank first gets what it lacks of all that it reads or may change. It then owns what it may
//! have changed. A footprint that is too large costs bytes, and is never wrong.

use super::cuts::{Cut, Share, Work};
use super::directory::{Directory, HOST};
use super::reach::{Reach, Usage};
use super::spans::{Span, Spans};
use alloc::vec::Vec;

/// A read takes in gaps of this part of a run, since few long runs are cheaper to keep track of.
const READ_GAP_DIVISOR: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    First,
    /// It may travel while the interior runs.
    ForEdges,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transfer {
    pub urgency: Urgency,
    pub from: usize,
    pub to: usize,
    pub span: Span,
}

pub struct Task {
    pub rank: usize,
    pub share: Share,
    /// Whether it runs its interior first.
    pub has_edges: bool,
    /// Around all that it reads, and around all that it stores to.
    pub loads: Spans,
    pub stores: Spans,
}

pub struct Phase {
    /// In order.
    pub transfers: Vec<Transfer>,
    pub tasks: Vec<Task>,
}

impl Phase {
    /// None, with nothing noted, if two shares may change the same byte.
    pub fn plan(directory: &mut Directory, work: &Work, shares: &[(usize, Share)]) -> Option<Self> {
        let footprints: Vec<_> = shares.iter().map(|it| work.footprint(it.1)).collect();
        let with_gaps: fn(usize) -> usize = |run| run - 1;
        let claims = [with_gaps, |_| 0].into_iter().find_map(|widest| {
            let claims: Vec<_> = footprints.iter().map(|it| claims(it, widest)).collect();
            let all: Spans = claims.iter().flat_map(Spans::iter).collect();
            (all.bytes() == claims.iter().map(Spans::bytes).sum()).then_some(claims)
        })?;
        let mut phase = Self { transfers: Vec::new(), tasks: Vec::new() };
        for ((&(rank, share), footprint), claims) in shares.iter().zip(&footprints).zip(&claims) {
            let reads = lacking(directory, rank, footprint, Usage::Read);
            let mut unset = Vec::new();
            claims.iter().for_each(|it| directory.each_lack(rank, it, |span, _| unset.push(span)));
            let unset =
                Spans::from(unset).minus(&lacking(directory, rank, footprint, Usage::Overwrite));
            let mut late = Spans::default();
            if shares.len() > 1 && work.code.cut != Cut::Pipeline && reads.count() > 0 {
                let interior = work.footprint(work.code.around_interior(share));
                late = reads.minus(claims).minus(&lacking(directory, rank, &interior, Usage::Read));
            }
            phase.fetch(directory, rank, &reads.or(&unset).minus(&late), Urgency::First);
            phase.fetch(directory, rank, &late, Urgency::ForEdges);
            let hulls = |passes: fn(Usage) -> bool| {
                footprint.iter().filter(|it| passes(it.usage)).map(Reach::hull).collect()
            };
            phase.tasks.push(Task {
                rank,
                share,
                has_edges: late.count() > 0 || work.code.cut == Cut::Rounds && shares.len() > 1,
                loads: hulls(|it| it == Usage::Read),
                stores: hulls(|it| !matches!(it, Usage::Read | Usage::Object)),
            });
        }
        shares.iter().zip(&claims).for_each(|(it, claims)| directory.note_write(it.0, claims));
        phase.transfers.sort_unstable();
        Some(phase)
    }

    pub fn homecoming(directory: &mut Directory, spans: &Spans) -> Self {
        let mut phase = Self { transfers: Vec::new(), tasks: Vec::new() };
        phase.fetch(directory, HOST, spans, Urgency::First);
        phase.transfers.sort_unstable();
        phase
    }

    fn fetch(&mut self, directory: &mut Directory, to: usize, spans: &Spans, urgency: Urgency) {
        for span in spans.iter() {
            let transfer = |span, from| self.transfers.push(Transfer { urgency, from, to, span });
            directory.each_lack(to, span, transfer);
        }
        directory.note_copy(to, spans);
    }
}

fn claims(footprint: &[Reach], widest_gap: fn(usize) -> usize) -> Spans {
    let writes = footprint.iter().filter(|it| it.writes());
    writes.flat_map(|it| it.bridged(widest_gap).runs_within(Span::ALL)).collect()
}

/// What a rank lacks of the boxes with one usage.
pub fn lacking(directory: &Directory, rank: usize, footprint: &[Reach], usage: Usage) -> Spans {
    let mut spans = Vec::new();
    for reach in footprint.iter().filter(|it| it.usage == usage) {
        let reach =
            reach.bridged(|run| if usage == Usage::Read { run / READ_GAP_DIVISOR } else { 0 });
        directory.each_lack(rank, reach.hull(), |span, _| spans.extend(reach.runs_within(span)));
    }
    spans.into()
}
