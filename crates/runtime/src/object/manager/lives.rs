//! An object with its manager: how it comes, takes its letters one at a time, and goes.

use super::id::{Id, Map, Number};
use super::ledger::Sequel;
use super::routes::{Emigrant, Note};
use super::store::{Handle, Header};
use super::wire::{self, ANY, Deed, Letter, Notice, Parcel, Place};
use super::{Event, Fault, Invocation, Lookup, Manager};
use crate::ranks::bytes_of;
use alloc::collections::VecDeque;
use alloc::rc::Rc;
use alloc::vec::Vec;

/// Most letters are read as they arrive. These are the exceptions.
#[derive(Default)]
pub struct Backlogs {
    all: Map<Handle, Backlog>,
    /// Those that may be free to read theirs.
    ready: VecDeque<Handle>,
    /// The arguments of the last method that did not have them in a batch.
    pub lent: Rc<Vec<u8>>,
}

#[derive(Default)]
struct Backlog {
    letters: VecDeque<Parcel>,
    state: State,
}

#[derive(Default)]
enum State {
    #[default]
    Free,
    /// One of these has its method's arguments.
    Waiting {
        _arguments: [Rc<Vec<u8>>; 2],
    },
    Leaving,
}

impl Backlogs {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    #[inline]
    pub fn any_is_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    fn take(&mut self, handle: Handle) -> VecDeque<Parcel> {
        self.all.remove(&handle).unwrap_or_default().letters
    }
}

impl Manager {
    pub(super) fn bear(&mut self, id: Id, kind: i32, state: &[u8]) {
        self.admit(Header { id, friend: Id::NONE, generation: 0, load: 0 }, kind, state);
        if self.settings.lookup == Lookup::Creation {
            self.post.tell_others(Notice::Born { id });
        }
    }

    fn admit(&mut self, header: Header, kind: i32, state: &[u8]) -> Option<Handle> {
        let handle = self.store.insert(header, kind, state);
        self.events.extend(handle.is_none().then_some(Event::Fault(Fault::Full)));
        handle
    }

    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        to: Handle,
        letter: Letter,
        bytes: &[u8],
    ) -> Option<Invocation> {
        if letter.deed != Deed::Probe {
            self.ledger.note_delivery(letter);
        }
        self.offer(to, letter, bytes)
    }

    /// A probe never waits for a method, so neither does a search or a settlement.
    #[inline(always)]
    pub(super) fn offer(&mut self, to: Handle, letter: Letter, bytes: &[u8]) -> Option<Invocation> {
        if !self.backlogs.is_empty()
            && letter.deed != Deed::Probe
            && let Some(backlog) = self.backlogs.all.get_mut(&to)
        {
            backlog.letters.push_back(Parcel(letter.spilled(), bytes.to_vec()));
            return None;
        }
        self.perform(to, letter, bytes)
    }

    pub(super) fn deliver_later(&mut self, to: Handle, Parcel(letter, bytes): Parcel) {
        self.open_backlog(to);
        self.deliver(to, letter, &bytes);
    }

    fn open_backlog(&mut self, handle: Handle) -> &mut Backlog {
        let Backlogs { all, ready, .. } = &mut self.backlogs;
        all.entry(handle).or_insert_with(|| {
            ready.push_back(handle);
            Backlog::default()
        })
    }

    /// Reads one letter that was put by.
    #[inline(never)]
    pub(super) fn catch_up(&mut self) -> Option<Invocation> {
        let Backlogs { all, ready, lent } = &mut self.backlogs;
        let handle = *ready.front()?;
        if let Some(Backlog { letters, state: State::Free }) = all.get_mut(&handle) {
            if let Some(Parcel(letter, bytes)) = letters.pop_front() {
                *lent = Rc::new(bytes);
                let bytes = lent.clone();
                return self.perform(handle, letter, &bytes);
            }
            all.remove(&handle);
        }
        ready.pop_front();
        None
    }

    #[inline(always)]
    fn perform(&mut self, handle: Handle, letter: Letter, bytes: &[u8]) -> Option<Invocation> {
        if letter.deed != Deed::Call {
            self.manage(handle, letter.spilled());
            return None;
        }
        let (state, arguments) = (self.store.state(handle), bytes.as_ptr());
        let Letter { target: id, operand: method, source, .. } = letter;
        Some(Invocation { handle, id, method, source, state, arguments })
    }

    #[inline(never)]
    fn manage(&mut self, handle: Handle, letter: Letter) {
        let Letter { target: id, operand, .. } = letter;
        match letter.deed {
            Deed::Probe => {
                let place = self.place_of(handle);
                self.post.tell(letter.origin, Notice::Found { id, ticket: operand as u32, place });
            }
            Deed::Move if operand as Number != self.number => self.leave(handle, operand as Number),
            Deed::Delete => {
                if self.store.header(handle).generation > 0 {
                    self.post.tell(self.home_of(id), Notice::Moved { id, generation: ANY });
                }
                self.store.remove(handle);
                self.backlogs.take(handle).into_iter().for_each(|it| self.mourn(it.0));
            }
            Deed::Move | Deed::Call | Deed::Create => {}
        }
    }

    pub(super) fn mourn(&mut self, letter: Letter) {
        if !letter.has(Letter::OPTIONAL) {
            self.events.push_back(Event::Fault(Fault::Missing(letter)));
        }
    }

    /// For the method that was given out last. Until `resume`, its object's letters are put by.
    pub fn suspend(&mut self, handle: Handle) {
        let _arguments = [self.post.lend(), self.backlogs.lent.clone()];
        self.backlogs.all.entry(handle).or_default().state = State::Waiting { _arguments };
    }

    /// A method that was suspended has returned.
    pub fn resume(&mut self, handle: Handle) {
        self.backlogs.all.entry(handle).or_default().state = State::Free;
        self.backlogs.ready.push_back(handle);
    }

    /// What the object has sent from here must arrive before anything that it sends from there.
    fn leave(&mut self, handle: Handle, to: Number) {
        match self.store.header(handle) {
            header if header.generation == ANY - 1 => {
                self.events.push_back(Event::Fault(Fault::Restless(header.id)));
            }
            Header { friend: Id::NONE, .. } => self.depart(handle, to),
            _ => {
                self.backlogs.all.entry(handle).or_default().state = State::Leaving;
                self.settle_in_turn(Sequel::Depart(handle, to));
            }
        }
    }

    /// Its unread letters travel in the same record, so that no others come between.
    pub(super) fn depart(&mut self, handle: Handle, to: Number) {
        let (place, shape, mut bytes) =
            (self.place_of(handle), self.store.shape(handle), Vec::new());
        for Parcel(letter, arguments) in self.backlogs.take(handle) {
            wire::push(&mut bytes, letter, &arguments);
        }
        let header = Header { generation: place.generation + 1, ..*self.store.header(handle) };
        bytes.extend_from_slice(bytes_of(&header));
        bytes.extend_from_slice(self.store.bytes(handle));
        let (id, kind) = (header.id, shape.kind);
        self.post.tell_with(to, Notice::Immigrant { kind, state_bytes: shape.bytes }, &bytes);
        self.store.remove(handle);
        self.routes.notes.insert((id, place.generation), Note { next: to, wave: self.quiet.wave });
        if self.home_of(id) == self.number {
            self.routes.emigrants.insert(id, Emigrant { kind, place });
        }
        self.probe(id, place, header.generation);
    }

    pub(super) fn on_immigrant(&mut self, kind: i32, state_bytes: u32, bytes: &[u8]) {
        let (bytes, state) = bytes.split_at(bytes.len() - state_bytes as usize);
        // SAFETY: `depart` wrote them.
        let (letters, header) = unsafe { wire::split_last::<Header>(bytes) };
        let Header { id, generation, .. } = header;
        self.hear_of_move(id, generation);
        self.post.tell(self.home_of(id), Notice::Moved { id, generation });
        if let Some(handle) = self.admit(header, kind, state).filter(|_| !letters.is_empty()) {
            // SAFETY: as above.
            self.open_backlog(handle).letters.extend(unsafe { wire::parcels(letters) });
        }
    }

    #[inline]
    pub(super) fn place_of(&mut self, handle: Handle) -> Place {
        Place { manager: self.number, generation: self.store.header(handle).generation }
    }
}
