//! Settling: finding that all letters which a manager has sent so far have reached their objects.
//!
//! Nothing is acknowledged. A sender counts its letters, and a receiver counts them by their origin. To
//! settle, the sender starts a new era and collects the receivers' counts of the old one, until they add
//! up. Two eras suffice, since one settlement ends before the next begins.

use super::Manager;
use super::id::Number;
use super::store::Handle;
use super::wire::{Letter, Notice};
use alloc::vec;
use alloc::vec::Vec;
use core::mem;

/// What follows a settlement.
pub enum Sequel {
    Depart(Handle, Number),
    Tell(Number, Notice),
}

#[derive(Clone, Copy, Default)]
struct Account {
    /// Its letters that were delivered here, by era.
    delivered: [u64; 2],
    is_touched: bool,
}

pub struct Ledger {
    era: u8,
    unconfirmed: [u64; 2],
    /// How many letters this manager has ever sent.
    pub total: u64,
    accounts: Vec<Account>,
    /// The managers that have been sent letters in this era. They are asked first.
    touched: Vec<Number>,
    missing_answers: u32,
    after_this: Vec<Sequel>,
    after_next: Vec<Sequel>,
}

impl Ledger {
    pub fn new(managers: u32) -> Self {
        Self {
            era: 0,
            unconfirmed: [0; 2],
            total: 0,
            accounts: vec![Account::default(); managers as usize],
            touched: Vec::new(),
            missing_answers: 0,
            after_this: Vec::new(),
            after_next: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, letter: Letter, origin: Number) -> Letter {
        self.unconfirmed[usize::from(self.era & Letter::ERA)] += 1;
        self.total += 1;
        Letter { origin, ..letter.with(self.era) }
    }

    #[inline(always)]
    pub fn touch(&mut self, manager: Number) {
        let account = &mut self.accounts[usize::from(manager)];
        if !account.is_touched {
            account.is_touched = true;
            self.touched.push(manager);
        }
    }

    #[inline(always)]
    pub fn note_delivery(&mut self, letter: Letter) {
        let era = usize::from(letter.marks & Letter::ERA);
        self.accounts[usize::from(letter.origin)].delivered[era] += 1;
    }

    fn old_era(&self) -> u8 {
        self.era ^ Letter::ERA
    }
}

impl Manager {
    pub(super) fn settle(&mut self, sequel: Sequel) {
        self.ledger.after_next.push(sequel);
        if self.ledger.missing_answers == 0 {
            self.begin_settlement();
        }
    }

    fn begin_settlement(&mut self) {
        let ledger = &mut self.ledger;
        ledger.era = ledger.old_era();
        ledger.after_this = mem::take(&mut ledger.after_next);
        let touched = mem::take(&mut ledger.touched);
        touched.iter().for_each(|&it| ledger.accounts[usize::from(it)].is_touched = false);
        self.go_on_settling(&touched);
    }

    /// If none are named, everyone is asked: a forwarded letter may have been delivered anywhere.
    fn go_on_settling(&mut self, likely: &[Number]) {
        let era = self.ledger.old_era();
        let audit = Notice::Audit { era, from: self.number };
        if self.ledger.unconfirmed[usize::from(era)] == 0 {
            self.end_settlement();
        } else if likely.is_empty() {
            self.ledger.missing_answers = self.managers;
            self.post.tell_all(audit, &[]);
        } else {
            self.ledger.missing_answers = likely.len() as u32;
            likely.iter().for_each(|&to| self.post.tell(to, audit));
        }
    }

    fn end_settlement(&mut self) {
        for sequel in mem::take(&mut self.ledger.after_this) {
            match sequel {
                Sequel::Depart(handle, to) => self.depart(handle, to),
                Sequel::Tell(to, notice) => self.post.tell(to, notice),
            }
        }
        if !self.ledger.after_next.is_empty() {
            self.begin_settlement();
        }
    }

    pub(super) fn on_audit(&mut self, era: u8, from: Number) {
        let account = &mut self.ledger.accounts[usize::from(from)];
        let delivered = mem::take(&mut account.delivered[usize::from(era)]);
        self.post.tell(from, Notice::Audited { delivered });
    }

    pub(super) fn on_audited(&mut self, delivered: u64) {
        let ledger = &mut self.ledger;
        ledger.unconfirmed[usize::from(ledger.old_era())] -= delivered;
        ledger.missing_answers -= 1;
        if ledger.missing_answers == 0 {
            self.go_on_settling(&[]);
        }
    }
}
