//! `parac_quiet`: finding that every call has run.
//!
//! The coordinator asks all managers for their counts of records, in waves. A manager answers when it
//! has nothing to do, and only a record or the program can give it more. So if as many have been sent by
//! one wave as had been received by the wave before, nothing was left when that wave began.
//!
//! Every home's route is then up to date, and no letter is behind any note. So notes can be forgotten.

use super::Manager;
use super::id::Number;
use super::post::Post;
use super::wire::{self, Notice};
use crate::ranks::bytes_of;
use alloc::vec::Vec;
use core::mem;

pub const COORDINATOR: Number = 0;

/// All counts are from the start of the run.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    sent: u64,
    received: u64,
    notes: u64,
    /// It changes with every use of an object.
    pub letters: u64,
    pub batches: u64,
    pub bytes: u64,
}

impl Tally {
    /// # Safety
    /// The bytes must be those of a `Counted`, or answer `Question::Quiet`.
    pub unsafe fn read(bytes: &[u8]) -> Self {
        // SAFETY: as above.
        unsafe { wire::split_last(bytes) }.1
    }
}

#[derive(Default)]
pub struct Quiet {
    /// How many waves this manager has answered.
    pub wave: u64,
    owes_count: bool,
    // The rest is the coordinator's.
    missing_answers: u32,
    sum: Tally,
    received_before: u64,
    /// Managers and their tickets. Only a wave that starts after a question can answer it.
    after_this: Vec<(Number, u32)>,
    after_next: Vec<(Number, u32)>,
}

impl Quiet {
    pub fn on_count(&mut self) {
        self.owes_count = true;
    }
}

impl Manager {
    pub(super) fn await_quiet(&mut self, from: Number, ticket: u32) {
        self.quiet.after_next.push((from, ticket));
        if self.quiet.missing_answers == 0 {
            self.start_wave();
        }
    }

    fn start_wave(&mut self) {
        let quiet = &mut self.quiet;
        quiet.after_this.append(&mut quiet.after_next);
        quiet.missing_answers = self.managers;
        self.post.tell_all(Notice::Count, &[]);
    }

    pub(super) fn count_if_asked(&mut self) {
        if !self.has_work() && self.backlogs.is_empty() && mem::take(&mut self.quiet.owes_count) {
            let Post { sent, received, batches, bytes, .. } = self.post;
            let (notes, letters) = (self.routes.notes.len() as u64, self.ledger.total);
            let tally = Tally { sent, received, notes, letters, batches, bytes };
            self.quiet.wave += 1;
            self.post.tell_with(COORDINATOR, Notice::Counted, bytes_of(&tally));
        }
    }

    pub(super) fn on_counted(&mut self, bytes: &[u8]) {
        // SAFETY: `count_if_asked` sent it.
        let (quiet, part) = (&mut self.quiet, unsafe { Tally::read(bytes) });
        quiet.sum.sent += part.sent;
        quiet.sum.received += part.received;
        quiet.sum.letters += part.letters;
        quiet.sum.notes += part.notes;
        quiet.sum.batches += part.batches;
        quiet.sum.bytes += part.bytes;
        quiet.missing_answers -= 1;
        if quiet.missing_answers > 0 {
            return;
        }
        let sum = mem::take(&mut quiet.sum);
        if mem::replace(&mut quiet.received_before, sum.received) == sum.sent {
            if sum.notes > 0 {
                self.post.tell_all(Notice::Forget { wave: quiet.wave }, &[]);
            }
            for (to, ticket) in quiet.after_this.drain(..) {
                self.post.tell_with(to, Notice::Answer { ticket }, bytes_of(&sum));
            }
        }
        if !(quiet.after_this.is_empty() && quiet.after_next.is_empty()) {
            self.start_wave();
        }
    }

    pub(super) fn forget_notes_before(&mut self, wave: u64) {
        self.routes.notes.retain(|_, note| note.wave >= wave);
        self.routes.notes.shrink_to_fit();
    }
}
