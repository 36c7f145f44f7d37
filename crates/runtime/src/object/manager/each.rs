//! `parac_each`. Every object has one home, wherever it is, so the homes do the calling.
//!
//! 1. All managers settle, so that what was created or called before has arrived.
//! 2. Each home calls the objects that are older than that moment: those that have stayed by a walk
//!    through its store, and its emigrants by letter.
//! 3. When these letters are settled too, the caller's later letters, which have waited, go on.

use super::id::{Id, Number};
use super::ledger::Sequel;
use super::wire::{self, Cut, Deed, Letter, Notice, Parcel, Source};
use super::{Invocation, Manager, Sender};
use alloc::collections::VecDeque;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::mem;

/// The caller's side. One goes on at a time, and the others wait in line.
#[derive(Default)]
pub struct Tours {
    current: Option<Tour>,
    missing_answers: u32,
    line: VecDeque<Waiting>,
    /// Whether a method has asked for one. Otherwise the methods' letters need not wait.
    hold_methods: bool,
}

struct Tour {
    /// One letter, whose target is the kind.
    row: Vec<u8>,
    clock: u64,
}

enum Waiting {
    Letter(Parcel),
    Tour(Tour),
    Settlement(Sequel),
}

/// A home's side. Nothing else is read until it ends, so no object comes or goes but new ones.
pub struct Walk {
    letter: Letter,
    kind: i32,
    cut: Cut,
    caller: Number,
    cursor: u32,
}

impl Tours {
    #[inline]
    pub fn hold(&self, sender: Sender) -> bool {
        self.current.is_some() && (self.hold_methods || sender == Sender::Program)
    }

    #[cold]
    pub fn put_in_line(&mut self, letter: Letter, bytes: &[u8]) {
        self.line.push_back(Waiting::Letter(Parcel(letter, bytes.to_vec())));
    }
}

impl Walk {
    #[inline]
    fn takes_in(&self, id: Id) -> bool {
        id.time() <= if id.maker() == self.caller { self.cut.own } else { self.cut.others }
    }
}

impl Manager {
    pub fn each(&mut self, sender: Sender, kind: i32, method: u64, bytes: &[u8], source: Source) {
        if let Sender::Method(handle) = sender {
            let id = self.store.header(handle).id;
            self.note_call(handle, id);
            self.tours.hold_methods = true;
        }
        let (letter, mut row) =
            (Letter::new(Deed::Call, Id(kind as u64), method, source), Vec::new());
        wire::push(&mut row, letter.with(Letter::OPTIONAL), bytes);
        self.tours.line.push_back(Waiting::Tour(Tour { row, clock: self.post.clock }));
        self.advance_line();
    }

    /// Settles what the methods have sent, including what has yet to leave the line.
    pub(super) fn settle_in_turn(&mut self, sequel: Sequel) {
        match self.tours.hold_methods {
            true => self.tours.line.push_back(Waiting::Settlement(sequel)),
            false => self.settle(sequel),
        }
    }

    fn advance_line(&mut self) {
        while self.tours.current.is_none() {
            match self.tours.line.pop_front() {
                Some(Waiting::Letter(Parcel(letter, bytes))) => self.dispatch(letter, &bytes),
                Some(Waiting::Settlement(sequel)) => self.settle(sequel),
                Some(Waiting::Tour(tour)) => {
                    (self.tours.current, self.tours.missing_answers) = (Some(tour), self.managers);
                    self.post.tell_all(Notice::Prepare { from: self.number }, &[]);
                }
                None => return self.tours.hold_methods = false,
            }
        }
    }

    #[inline(never)]
    fn dispatch(&mut self, letter: Letter, bytes: &[u8]) {
        let letter = self.ledger.enter(letter, self.number);
        self.route(letter, bytes);
    }

    fn is_last_answer(&mut self) -> bool {
        self.tours.missing_answers -= 1;
        self.tours.missing_answers == 0
    }

    pub(super) fn on_prepared(&mut self) {
        if self.is_last_answer() {
            self.tours.missing_answers = self.managers;
            let tour = self.tours.current.as_mut().unwrap();
            let cut = Cut { own: tour.clock, others: self.post.clock };
            self.post.tell_all(Notice::Visit { cut, from: self.number }, &mem::take(&mut tour.row));
            self.post.flush();
        }
    }

    pub(super) fn on_visited(&mut self) {
        if self.is_last_answer() {
            self.tours.current = None;
            self.advance_line();
        }
    }

    pub(super) fn on_visit(&mut self, cut: Cut, caller: Number, row: &[u8]) {
        // SAFETY: `each` wrote it.
        let Parcel(letter, bytes) = unsafe { wire::parcels(row) }.next().unwrap();
        let walk = Walk { letter, kind: letter.target.0 as i32, cut, caller, cursor: 0 };
        let emigrants = self.routes.emigrants.iter();
        let away = emigrants.filter(|(id, it)| it.kind == walk.kind && walk.takes_in(**id));
        let away: Vec<Id> = away.map(|it| *it.0).collect();
        away.iter().for_each(|&target| self.dispatch(Letter { target, ..letter }, &bytes));
        match away.is_empty() {
            true => self.post.tell(caller, Notice::Visited),
            false => self.settle(Sequel::Tell(caller, Notice::Visited)),
        }
        self.post.flush();
        self.ledger.total += 1;
        (self.walk, self.backlogs.lent) = (Some(walk), Rc::new(bytes));
    }

    /// Looks at one more object.
    #[inline]
    pub(super) fn walk_on(&mut self) -> Option<Invocation> {
        let walk = self.walk.as_mut()?;
        let Some(handle) = self.store.next(&mut walk.cursor, Some(walk.kind)) else {
            self.walk = None;
            return None;
        };
        let header = *self.store.header(handle);
        let is_settled_at_home = header.generation == 0
            || header.id.home(self.managers) == self.number
                && !self.routes.emigrants.contains_key(&header.id);
        if !is_settled_at_home || !walk.takes_in(header.id) {
            return None;
        }
        let (letter, bytes) =
            (Letter { target: header.id, ..walk.letter }, self.backlogs.lent.clone());
        self.offer(handle, letter, &bytes)
    }
}
