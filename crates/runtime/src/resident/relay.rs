//! What all ranks read goes round in stages, each of which doubles what a rank has of it. So `n`
//! ranks need `n log n` transfers, not one for each pair, and no owner sends more than `log n` times.

use super::directory::{Directory, HOST};
use super::phase::{Transfer, Urgency};
use super::reach::{Reach, Usage};
use super::spans::{Span, Spans};
use alloc::vec::Vec;

/// With fewer, each pair has a transfer anyway.
const FEWEST_RANKS: usize = 4;

/// What the ranks, which have a footprint each, all seem to read and some lack.
pub fn wanted_by_all(directory: &Directory, footprints: &[Vec<Reach>]) -> Spans {
    let ranks = footprints.len();
    if ranks < FEWEST_RANKS {
        return Spans::default();
    }
    let reads = |rank: usize| -> Spans {
        let own = footprints[rank].iter().filter(|it| it.usage == Usage::Read);
        own.flat_map(|it| it.tracked(directory.grain).runs_within(Span::ALL)).collect()
    };
    let mut lacks = Vec::new();
    for span in reads(HOST).and(&reads(ranks / 2)).and(&reads(ranks - 1)).iter() {
        for rank in [HOST, ranks - 1] {
            directory
                .each_lack(rank, span, |it, owner| lacks.extend((owner < ranks).then_some(it)));
        }
    }
    lacks.into()
}

/// Gives each of the first ranks a copy. The owners must be among them.
pub fn plan(directory: &mut Directory, spans: &Spans, ranks: usize) -> Vec<Transfer> {
    let mut transfers = Vec::new();
    if spans.count() == 0 {
        return transfers;
    }
    let mut owned: Vec<_> = (0..ranks).map(|_| Vec::new()).collect();
    owned[HOST].extend(spans.minus(&directory.away(spans)).iter());
    spans.iter().for_each(|it| directory.each_owner(it, |it, owner| owned[owner].push(it)));
    let mut held: Vec<_> = owned.into_iter().map(Spans::from).collect();
    for stage in 0..ranks.next_power_of_two().ilog2() {
        let urgency = Urgency::Relay(stage as u8);
        let take_in = |to: usize| {
            let from = (to + (1 << stage)) % ranks;
            let new = held[from].minus(&held[to]);
            transfers.extend(new.iter().map(|span| Transfer { urgency, from, to, span }));
            held[to].or(&new)
        };
        held = (0..ranks).map(take_in).collect();
    }
    // One entry now stands for all the owners' parts.
    directory.note_write(HOST, spans);
    (HOST + 1..ranks).for_each(|rank| directory.note_copy(rank, spans));
    transfers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rank_gets_each_byte_once_from_one_that_has_it() {
        for ranks in [4, 5, 7, 16, 100] {
            let (mut directory, all) = (Directory::new(ranks), Span::of(0, 10 * ranks + 25));
            let mut held: Vec<_> =
                (0..ranks).map(|it| Spans::from(Span::of(10 * it, 10))).collect();
            held.iter().enumerate().for_each(|(rank, own)| directory.note_write(rank, own));
            held[HOST] = held[HOST].or(&Span::of(10 * ranks, 25).into());
            let transfers = plan(&mut directory, &all.into(), ranks);
            assert!(transfers.len() <= 3 * ranks * (ranks.ilog2() as usize + 1));
            for stage in transfers.chunk_by(|a, b| a.urgency == b.urgency) {
                let lacks = |rank: usize, span: Span| Spans::from(span).minus(&held[rank]).bytes();
                assert!(stage.iter().all(|it| lacks(it.from, it.span) == 0));
                assert!(stage.iter().all(|it| lacks(it.to, it.span) == it.span.bytes()));
                stage.iter().for_each(|it| held[it.to] = held[it.to].or(&it.span.into()));
            }
            for (rank, own) in held.iter().enumerate() {
                assert_eq!(own.bytes(), all.bytes());
                directory.each_lack(rank, all, |_, _| panic!("rank {rank} lacks a part"));
            }
        }
    }
}
