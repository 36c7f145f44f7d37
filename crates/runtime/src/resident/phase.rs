//! Turns the footprints of some independent shares into transfers.
//!
//! Each rank first gets what it lacks of all that it reads or may change. It then owns what it may
//! have changed. A footprint that is too large costs bytes, and is never wrong.

use super::cuts::{Cut, Share, Work};
use super::directory::{Directory, HOST};
use super::reach::{Reach, Usage};
use super::relay;
use super::spans::{Span, Spans};
use alloc::vec::Vec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It passes on what earlier stages have brought.
    Relay(u8),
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
    /// How often it runs, each time for the next steps.
    pub times: i64,
}

impl Phase {
    /// None, with nothing noted, if two shares may change the same byte.
    pub fn plan(directory: &mut Directory, work: &Work, shares: &[(usize, Share)]) -> Option<Self> {
        let footprints: Vec<_> = shares.iter().map(|it| work.footprint(it.1)).collect();
        let claims = [Some(directory.grain), Some(0), None].into_iter().find_map(|grain| {
            let claims: Vec<_> = footprints.iter().map(|it| claims(it, grain)).collect();
            let all: Spans = claims.iter().flat_map(Spans::iter).collect();
            (all.bytes() == claims.iter().map(Spans::bytes).sum()).then_some(claims)
        })?;
        let has_first_ranks = shares.iter().enumerate().all(|(rank, it)| it.0 == rank);
        let common =
            relay::wanted_by_all(directory, if has_first_ranks { &footprints } else { &[] });
        let transfers = relay::plan(directory, &common, shares.len());
        let mut phase = Self { transfers, tasks: Vec::new(), times: 1 };
        for ((&(rank, share), footprint), claims) in shares.iter().zip(&footprints).zip(&claims) {
            let reads = lacking(directory, rank, footprint, Usage::Read);
            let mut unset = Vec::new();
            claims.iter().for_each(|it| directory.each_lack(rank, it, |span, _| unset.push(span)));
            let mut unset = Spans::from(unset);
            if unset.count() > 0 {
                unset = unset.minus(&lacking(directory, rank, footprint, Usage::Overwrite));
            }
            let mut late = Spans::default();
            if shares.len() > 1 && work.code.cut != Cut::Pipeline && reads.count() > 0 {
                let interior = work.footprint(work.code.around_interior(share));
                late = reads.minus(claims).minus(&lacking(directory, rank, &interior, Usage::Read));
            }
            phase.fetch(directory, rank, &reads.or(&unset).minus(&late), Urgency::First);
            phase.fetch(directory, rank, &late, Urgency::ForEdges);
            let hulls = |passes: fn(Usage) -> bool| -> Spans {
                footprint.iter().filter(|it| passes(it.usage)).map(Reach::hull).collect()
            };
            phase.tasks.push(Task {
                rank,
                share,
                has_edges: late.count() > 0 || work.code.cut == Cut::Rounds && shares.len() > 1,
                loads: hulls(|it| it == Usage::Read).or(&common),
                stores: hulls(|it| !matches!(it, Usage::Read | Usage::Object)),
            });
        }
        shares.iter().zip(&claims).for_each(|(it, claims)| directory.note_write(it.0, claims));
        phase.transfers.sort_unstable();
        Some(phase)
    }

    pub fn homecoming(directory: &mut Directory, spans: &Spans) -> Self {
        let mut phase = Self { transfers: Vec::new(), tasks: Vec::new(), times: 1 };
        phase.fetch(directory, HOST, spans, Urgency::First);
        phase.transfers.sort_unstable();
        phase
    }

    /// The stages of transfers that end before any work, and those that travel during it.
    pub fn stages(&self) -> (impl Iterator<Item = &[Transfer]>, &[Transfer]) {
        let count = self.transfers.partition_point(|it| it.urgency < Urgency::ForEdges);
        let (early, halos) = self.transfers.split_at(count);
        (early.chunk_by(|a, b| a.urgency == b.urgency), halos)
    }

    pub fn bytes(&self) -> usize {
        self.transfers.iter().map(|it| it.span.bytes()).sum::<usize>() * self.times as usize
    }

    fn fetch(&mut self, directory: &mut Directory, to: usize, spans: &Spans, urgency: Urgency) {
        for span in spans.iter() {
            let transfer = |span, from| self.transfers.push(Transfer { urgency, from, to, span });
            directory.each_lack(to, span, transfer);
        }
        directory.note_copy(to, spans);
    }
}

/// Without a grain, they have no gap at all.
fn claims(footprint: &[Reach], grain: Option<usize>) -> Spans {
    let writes = footprint.iter().filter(|it| it.writes());
    writes
        .flat_map(|it| grain.map_or(*it, |grain| it.tracked(grain)).runs_within(Span::ALL))
        .collect()
}

/// What a rank lacks of the boxes with one usage.
pub fn lacking(directory: &Directory, rank: usize, footprint: &[Reach], usage: Usage) -> Spans {
    let mut spans = Vec::new();
    for reach in footprint.iter().filter(|it| it.usage == usage) {
        let reach = match usage {
            // It does not set its gaps, and they travel with it.
            Usage::Overwrite if reach.bridged(|_| directory.grain).runs() < reach.runs() => {
                continue;
            }
            Usage::Overwrite => *reach,
            _ => reach.tracked(directory.grain),
        };
        let mut lacks = Vec::new();
        directory.each_lack(rank, reach.hull(), |span, _| lacks.push(span));
        let lacks = Spans::from(lacks);
        // Finding the runs within a span takes divisions, so many spans meet all the runs at once.
        if lacks.count() > reach.runs() / 4 {
            spans.extend(lacks.and(&reach.runs_within(Span::ALL).collect()).iter());
        } else {
            lacks.iter().for_each(|span| spans.extend(reach.runs_within(span)));
        }
    }
    spans.into()
}
