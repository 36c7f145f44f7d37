//! A manager's queues: one for each manager to which it sends, itself included, and one that it reads.
//!
//! All that the protocol asks of a network is that the batches from one manager to another arrive once,
//! and in order.

use super::id::Number;
use super::wire::{self, Heading, Letter, Notice, Record};
use crate::ranks::bytes_of;
use alloc::collections::VecDeque;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::mem;

/// What the runtime's heap puts before a block. Capacities leave room for it in a power of two.
const BLOCK_HEADER: usize = 16;
const SMALLEST_BLOCK: usize = 512;
const FULL_BATCH: usize = (16 << 10) - BLOCK_HEADER - size_of::<Trailer>();

/// Ends each batch between managers.
#[derive(Clone, Copy)]
struct Trailer {
    clock: u64,
    activity: u64,
}

#[derive(Default)]
struct Outbox {
    row: Vec<u8>,
    activity: u32,
    /// The last round in which it was sent early.
    hurried: u32,
}

pub struct Post {
    own: Number,
    combines: bool,
    /// No id that this manager can know of is younger.
    pub clock: u64,
    /// Records between managers, but for those that are no activity.
    pub sent: u64,
    pub received: u64,
    /// All that has gone to other managers.
    pub batches: u64,
    pub bytes: u64,
    outboxes: Vec<Outbox>,
    /// Those that may hold something, the oldest first.
    filled: VecDeque<Number>,
    /// Counts the flushes.
    round: u32,
    pub outgoing: VecDeque<(Number, Vec<u8>)>,
    incoming: VecDeque<Vec<u8>>,
    /// A method that waits keeps its arguments in it.
    current: Rc<Vec<u8>>,
    cursor: usize,
}

impl Post {
    pub fn new(own: Number, managers: u32, combines: bool) -> Self {
        Self {
            own,
            combines,
            clock: 0,
            sent: 0,
            received: 0,
            batches: 0,
            bytes: 0,
            outboxes: (0..managers).map(|_| Outbox::default()).collect(),
            filled: VecDeque::new(),
            round: 1,
            outgoing: VecDeque::new(),
            incoming: VecDeque::new(),
            current: Rc::default(),
            cursor: 0,
        }
    }

    #[inline(always)]
    pub fn send(&mut self, to: Number, letter: Letter, bytes: &[u8]) {
        self.push(to, letter, bytes, true);
    }

    pub fn tell(&mut self, to: Number, notice: Notice) {
        self.tell_with(to, notice, &[]);
    }

    #[inline(never)]
    pub fn tell_with(&mut self, to: Number, notice: Notice, bytes: &[u8]) {
        self.push(to, notice, bytes, notice.is_activity());
    }

    pub fn tell_all(&mut self, notice: Notice, bytes: &[u8]) {
        (0..self.outboxes.len()).for_each(|to| self.tell_with(to as Number, notice, bytes));
    }

    pub fn tell_others(&mut self, notice: Notice) {
        let (all, own) = (0..self.outboxes.len(), self.own);
        all.map(|it| it as Number).filter(|&to| to != own).for_each(|to| self.tell(to, notice));
    }

    #[inline(always)]
    fn push<H: Heading>(&mut self, to: Number, heading: H, bytes: &[u8], is_activity: bool) {
        let row = &self.outboxes[usize::from(to)].row;
        let length = wire::length_with::<H>(row, bytes);
        if length + size_of::<Trailer>() > row.capacity() {
            self.make_room(to, length);
        }
        let outbox = &mut self.outboxes[usize::from(to)];
        wire::push(&mut outbox.row, heading, bytes);
        if to != self.own {
            outbox.activity += u32::from(is_activity);
            self.sent += u64::from(is_activity);
            if !self.combines {
                self.seal(to);
            }
        }
    }

    #[cold]
    fn make_room(&mut self, to: Number, length: usize) {
        if length > FULL_BATCH {
            self.seal(to);
        }
        let row = &mut self.outboxes[usize::from(to)].row;
        if row.is_empty() && to != self.own {
            self.filled.push_back(to);
        }
        let needed = length.min(FULL_BATCH) + size_of::<Trailer>() + BLOCK_HEADER;
        row.reserve_exact(
            needed.next_power_of_two().max(SMALLEST_BLOCK) - BLOCK_HEADER - row.len(),
        );
    }

    #[inline(never)]
    fn seal(&mut self, to: Number) {
        let outbox = &mut self.outboxes[usize::from(to)];
        if outbox.row.is_empty() {
            return;
        }
        let mut row = mem::take(&mut outbox.row);
        if to == self.own {
            return self.incoming.push_back(row);
        }
        let activity = mem::take(&mut outbox.activity).into();
        row.extend_from_slice(bytes_of(&Trailer { clock: self.clock, activity }));
        self.batches += 1;
        self.bytes += row.len() as u64;
        self.outgoing.push_back((to, row));
        self.filled.pop_back_if(|last| *last == to);
    }

    pub fn flush(&mut self) {
        while self.flush_oldest() {}
    }

    /// Says whether there are more.
    pub fn flush_oldest(&mut self) -> bool {
        self.round = self.round.wrapping_add(1);
        self.filled.pop_front().inspect(|&to| self.seal(to));
        !self.filled.is_empty()
    }

    /// Sends an outbox now, unless it has been sent early since the last flush.
    #[inline]
    pub fn hurry(&mut self, to: Number) {
        let hurried = &mut self.outboxes[usize::from(to)].hurried;
        if to != self.own && mem::replace(hurried, self.round) != self.round {
            self.seal(to);
        }
    }

    /// # Safety
    /// The batch must come from another manager's `outgoing`.
    pub unsafe fn receive(&mut self, mut batch: Vec<u8>) {
        // SAFETY: `seal` put it there.
        let (row, Trailer { clock, activity }) = unsafe { wire::split_last(&batch) };
        batch.truncate(row.len());
        self.clock = self.clock.max(clock);
        self.received += activity;
        self.incoming.push_back(batch);
    }

    pub fn has_unread(&self) -> bool {
        self.cursor < self.current.len()
            || !self.incoming.is_empty()
            || !self.outboxes[usize::from(self.own)].row.is_empty()
    }

    /// # Safety
    /// The bytes last only until the next call, or as long as what `lend` gives before that.
    #[inline(always)]
    pub unsafe fn read<'a>(&mut self) -> Option<(Record, &'a [u8])> {
        if self.cursor == self.current.len() {
            self.turn_page();
        }
        // SAFETY: as above, and every row was made by `push`.
        unsafe { wire::read(&*core::ptr::from_ref(self.current.as_slice()), &mut self.cursor) }
    }

    pub fn lend(&self) -> Rc<Vec<u8>> {
        self.current.clone()
    }

    /// Local records take turns with the batches from others. Alone, two rows just swap.
    #[inline]
    fn turn_page(&mut self) {
        if Rc::strong_count(&self.current) > 1 {
            self.current = Rc::default();
        }
        if !self.incoming.is_empty() {
            self.seal(self.own);
        }
        let (current, own) = (Rc::get_mut(&mut self.current).unwrap(), usize::from(self.own));
        match self.incoming.pop_front() {
            Some(batch) => *current = batch,
            None => {
                current.clear();
                mem::swap(current, &mut self.outboxes[own].row);
            }
        }
        self.cursor = 0;
    }
}
