//! Which rank has the current value of each byte. Only the host keeps this.
//!
//! A byte without an entry is the host's alone. Any other has an owner and the time of its last
//! change, and an element's copy is current if it was taken since. So a write tells nobody.

use super::spans::{Span, SpanMap, Spans, overlay};
use alloc::vec::Vec;

pub const HOST: usize = 0;

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    changed: u64,
    owner: usize,
    /// Whether the host's copy is current.
    is_home: bool,
}

pub struct Directory {
    entries: SpanMap<Entry>,
    /// When each element's copies were last current.
    copies: Vec<SpanMap<u64>>,
    now: u64,
    /// Gaps of up to this many bytes in a strided box travel and change owner with the box.
    pub grain: usize,
}

impl Directory {
    pub fn new(ranks: usize) -> Self {
        Self {
            entries: SpanMap::new(),
            copies: (0..ranks).map(|_| SpanMap::new()).collect(),
            now: 0,
            grain: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Visits the parts of a span that a rank lacks, each with a rank that has it.
    pub fn each_lack(&self, rank: usize, span: Span, mut visit: impl FnMut(Span, usize)) {
        for (piece, entry, copy) in
            overlay(self.entries.pieces(span), self.copies[rank].pieces(span))
        {
            match entry {
                None | Some(Entry { is_home: true, .. }) if rank == HOST => {}
                None => visit(piece, HOST),
                Some(it) if copy < Some(it.changed) => visit(piece, it.owner),
                Some(_) => {}
            }
        }
    }

    pub fn each_owner(&self, span: Span, mut visit: impl FnMut(Span, usize)) {
        self.entries
            .pieces(span)
            .for_each(|(it, entry)| visit(it, entry.map_or(HOST, |it| it.owner)));
    }

    pub fn note_copy(&mut self, rank: usize, spans: &Spans) {
        if rank == HOST {
            return self.entries.update(spans, |old| Some(Entry { is_home: true, ..old? }));
        }
        let lent = Entry { changed: self.now, owner: HOST, is_home: true };
        self.entries.update(spans, |old| old.or(Some(lent)));
        self.copies[rank].update(spans, |_| Some(self.now));
    }

    pub fn note_write(&mut self, rank: usize, spans: &Spans) {
        self.now += 1;
        let entry = Entry { changed: self.now, owner: rank, is_home: false };
        self.entries.update(spans, |_| (rank != HOST).then_some(entry));
        if rank != HOST {
            self.copies[rank].update(spans, |_| Some(self.now));
        }
    }

    /// The parts of which some element may have a current copy.
    pub fn shared(&self, spans: &Spans) -> Spans {
        self.entries.select(spans, |it| it.is_some())
    }

    /// The parts that the host lacks.
    pub fn away(&self, spans: &Spans) -> Spans {
        self.entries.select(spans, |it| it.is_some_and(|it| !it.is_home))
    }

    /// Tells whether the element had any.
    pub fn forget_copies(&mut self, rank: usize, spans: &Spans) -> bool {
        let had = self.copies[rank].select(spans, |it| it.is_some());
        self.copies[rank].update(&had, |_| None);
        had.count() > 0
    }
}
