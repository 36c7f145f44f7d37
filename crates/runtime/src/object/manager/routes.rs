//! How a letter finds its object, and why the letters from one manager to one object keep their order.
//!
//! **A route is a queue.** A letter is addressed to one stay of its object. If the object has left, a
//! note sends the letter on to the next stay, so all letters to one address take the same way, even
//! round a circle. A letter with no address, or with one whose note is forgotten, goes to the object's
//! home, which always has a route and sends it on as one of its own.
//!
//! **A route changes only when it is empty.** A manager that learns of a better one starts a *search*:
//! it sends a probe down the old route, and holds back later letters until the object answers.

use super::id::{Id, Map, Number};
use super::sightings::{Sighting, Sightings};
use super::store::Handle;
use super::wire::{ANY, Deed, Letter, Notice, Parcel, Place, Source};
use super::{Lookup, Manager};
use alloc::vec::Vec;

pub struct Routes {
    pub sightings: Sightings,
    /// The objects that have this home, and are away or have only just come back.
    pub emigrants: Map<Id, Emigrant>,
    /// By the id and the generation that ended.
    pub notes: Map<(Id, u32), Note>,
    pub searches: Map<Id, Search>,
}

#[derive(Clone, Copy)]
pub struct Emigrant {
    pub kind: i32,
    pub place: Place,
}

pub struct Note {
    pub next: Number,
    /// The last wave of counts before it was last used.
    pub wave: u64,
}

pub struct Search {
    ticket: u32,
    /// An answer from an earlier generation is stale.
    least: u32,
    /// False if the search only empties a route that has lost its entry.
    is_wanted: bool,
    held: Vec<Parcel>,
}

impl Routes {
    pub fn new(most_sightings: usize) -> Self {
        let (emigrants, notes, searches) = Default::default();
        Self { sightings: Sightings::new(most_sightings), emigrants, notes, searches }
    }

    #[inline]
    fn is_searching(&self, id: Id) -> bool {
        !self.searches.is_empty() && self.searches.contains_key(&id)
    }

    #[cold]
    fn hold(&mut self, letter: Letter, bytes: &[u8]) {
        self.searches
            .get_mut(&{ letter.target })
            .unwrap()
            .held
            .push(Parcel(letter, bytes.to_vec()));
    }
}

impl Manager {
    /// Sends a letter of this manager's own, and gives the manager to which it went.
    #[inline(always)]
    pub(super) fn route(&mut self, letter: Letter, bytes: &[u8]) -> Number {
        let id = letter.target;
        if self.routes.is_searching(id) {
            self.routes.hold(letter.spilled(), bytes);
        } else if let Some(handle) = self.store.find(id) {
            let place = self.place_of(handle);
            self.address(letter, place, bytes);
        } else {
            return self.route_abroad(letter, bytes);
        }
        self.number
    }

    #[inline(always)]
    fn route_abroad(&mut self, letter: Letter, bytes: &[u8]) -> Number {
        let id = letter.target;
        let place = match self.routes.sightings.get(id) {
            Some(sighting) => {
                sighting.is_in_use = true;
                sighting.place
            }
            None => Place { manager: self.home_of(id), generation: ANY },
        };
        if place == (Place { manager: self.number, generation: ANY }) {
            self.relay(letter.spilled(), bytes);
        } else if place.generation == ANY && self.settings.lookup != Lookup::Home {
            self.seek(letter.spilled(), bytes);
        } else {
            self.address(letter, place, bytes);
        }
        place.manager
    }

    #[inline(never)]
    fn seek(&mut self, letter: Letter, bytes: &[u8]) {
        let (id, from) = (letter.target, self.number);
        let ticket = self.open_search(id, 0).ticket;
        self.post.tell_others(Notice::Seek { id, ticket, from });
        self.routes.hold(letter, bytes);
    }

    #[inline(always)]
    pub(super) fn address(&mut self, letter: Letter, place: Place, bytes: &[u8]) {
        self.ledger.touch(place.manager);
        self.post.send(place.manager, Letter { generation: place.generation, ..letter }, bytes);
    }

    /// The same, off the fast paths.
    #[inline(never)]
    fn pass(&mut self, letter: Letter, place: Place, bytes: &[u8]) {
        let is_home = self.home_of(letter.target) == self.number;
        self.address(if is_home { letter.with(Letter::RELAYED) } else { letter }, place, bytes);
    }

    /// At the home of an object that is not there. If the id is new to it, the creation may be late.
    #[inline(never)]
    fn relay(&mut self, letter: Letter, bytes: &[u8]) {
        let id = letter.target;
        if let Some(&Emigrant { place, .. }) = self.routes.emigrants.get(&id) {
            let letter = self.correct(letter, place.generation);
            return self.pass(letter, place, bytes);
        }
        let (ticket, from) = (self.open_search(id, 0).ticket, self.number);
        let maker = u32::from(id.maker()) % self.managers;
        self.post.tell(maker as Number, Notice::Hail { id, ticket, from });
        self.routes.hold(letter, bytes);
    }

    /// The object for which a letter has arrived. If there is none, the letter has been seen to.
    #[inline(always)]
    pub(super) fn addressee(&mut self, letter: Letter, bytes: &[u8]) -> Option<Handle> {
        let Letter { target, generation, .. } = letter;
        let found = self.store.find(target).filter(|&it| match generation {
            ANY => !self.routes.is_searching(target),
            generation => generation == self.store.header(it).generation,
        });
        if found.is_none() {
            self.forward(letter.spilled(), bytes);
        }
        found
    }

    #[inline(never)]
    fn forward(&mut self, letter: Letter, bytes: &[u8]) {
        let Letter { target: id, generation, .. } = letter;
        if generation == ANY && self.routes.is_searching(id) {
            self.routes.hold(letter, bytes);
        } else if generation == ANY {
            self.relay(letter, bytes);
        } else if let Some(note) = self.routes.notes.get_mut(&(id, generation)) {
            note.wave = self.quiet.wave;
            let place = Place { manager: note.next, generation: generation + 1 };
            let letter = self.correct(letter, place.generation);
            self.address(letter, place, bytes);
        } else if letter.has(Letter::RELAYED) {
            self.abandon(letter);
        } else {
            let letter = self.correct(letter, generation + 1);
            self.address(letter, Place { manager: self.home_of(id), generation: ANY }, bytes);
        }
    }

    fn correct(&mut self, letter: Letter, generation: u32) -> Letter {
        if letter.deed != Deed::Probe && !letter.has(Letter::CORRECTED) {
            self.post.tell(letter.origin, Notice::Moved { id: letter.target, generation });
        }
        letter.with(Letter::CORRECTED)
    }

    /// For a letter whose object does not exist.
    fn abandon(&mut self, letter: Letter) {
        if letter.deed == Deed::Probe {
            let lost = Notice::Lost { id: letter.target, ticket: letter.operand as u32 };
            return self.post.tell(letter.origin, lost);
        }
        self.ledger.note_delivery(letter);
        self.mourn(letter);
    }

    fn open_search(&mut self, id: Id, least: u32) -> &mut Search {
        let search =
            Search { ticket: self.next_ticket(), least, is_wanted: true, held: Vec::new() };
        self.routes.searches.entry(id).insert(search).into_mut()
    }

    /// Searches down a route, unless a search is under way, which then must get as far.
    pub(super) fn probe(&mut self, id: Id, route: Place, least: u32) {
        if let Some(search) = self.routes.searches.get_mut(&id) {
            search.least = search.least.max(least);
            return;
        }
        self.routes.sightings.get(id).into_iter().for_each(|it| it.is_in_use = false);
        let ticket = self.open_search(id, least).ticket;
        let probe = Letter::new(Deed::Probe, id, ticket.into(), Source::default());
        self.pass(Letter { origin: self.number, ..probe }, route, &[]);
    }

    /// Takes in that an object which is not in the store has reached this generation.
    pub(super) fn hear_of_move(&mut self, id: Id, generation: u32) {
        let home = Place { manager: self.home_of(id), generation: ANY };
        let route = if home.manager == self.number {
            self.routes.emigrants.get(&id).map(|it| it.place)
        } else {
            let sighted = self.routes.sightings.get(id).map(|it| it.place);
            sighted.or((self.settings.lookup == Lookup::Home).then_some(home))
        };
        let is_stale = |it: &Place| it.generation == ANY || it.generation < generation;
        if let Some(route) = route.filter(is_stale).or(self.routes.is_searching(id).then_some(home))
        {
            self.probe(id, route, generation);
        }
    }

    pub(super) fn on_moved(&mut self, id: Id, generation: u32) {
        if self.routes.is_searching(id) || self.store.find(id).is_none() {
            self.hear_of_move(id, generation);
        }
    }

    /// The owner answers. The home sees to it that an answer comes even if all miss a moving object.
    pub(super) fn on_seek(&mut self, id: Id, ticket: u32, from: Number) {
        if let Some(handle) = self.store.find(id) {
            let place = self.place_of(handle);
            self.post.tell(from, Notice::Found { id, ticket, place });
        } else if self.home_of(id) == self.number {
            let probe = Letter::new(Deed::Probe, id, ticket.into(), Source::default());
            self.forward(Letter { origin: from, ..probe }, &[]);
        }
    }

    pub(super) fn on_born(&mut self, id: Id) {
        if self.routes.sightings.get(id).is_none() {
            let place = Place { manager: self.home_of(id), generation: 0 };
            self.note_sighting(id, Sighting { place, is_in_use: false });
        }
    }

    pub(super) fn on_echo(&mut self, id: Id, ticket: u32) {
        if self.store.find(id).is_some() || self.routes.emigrants.contains_key(&id) {
            self.on_found(id, ticket, Place { manager: self.number, generation: 0 });
        } else {
            self.on_lost(id, ticket);
        }
    }

    fn close_search(&mut self, id: Id, ticket: u32) -> Option<Search> {
        self.routes.searches.get(&id).filter(|it| it.ticket == ticket)?;
        self.routes.searches.remove(&id)
    }

    pub(super) fn on_lost(&mut self, id: Id, ticket: u32) {
        if let Some(search) = self.close_search(id, ticket) {
            self.routes.emigrants.remove(&id);
            search.held.into_iter().for_each(|it| self.abandon(it.0));
        }
    }

    pub(super) fn on_found(&mut self, id: Id, ticket: u32, place: Place) {
        let Some(Search { least, is_wanted, held, .. }) = self.close_search(id, ticket) else {
            return;
        };
        let is_stale = place.generation < least;
        if place.manager == self.number && !is_stale {
            self.routes.emigrants.remove(&id);
            // Not through the queue, where later letters may be waiting already.
            for parcel in held {
                match self.store.find(id) {
                    Some(handle) => self.deliver_later(handle, parcel),
                    None => self.abandon(parcel.0),
                }
            }
            return;
        }
        held.iter().for_each(|Parcel(letter, bytes)| self.pass(*letter, place, bytes));
        if is_stale {
            self.probe(id, place, least);
        } else if let Some(emigrant) = self.routes.emigrants.get_mut(&id) {
            emigrant.place = place;
        } else if is_wanted || !held.is_empty() {
            self.note_sighting(id, Sighting { place, is_in_use: !held.is_empty() });
        }
    }

    fn note_sighting(&mut self, id: Id, sighting: Sighting) {
        if let Some((evicted, Sighting { place, is_in_use: true })) =
            self.routes.sightings.note(id, sighting)
        {
            self.probe(evicted, place, 0);
            self.routes.searches.entry(evicted).and_modify(|it| it.is_wanted = false);
        }
    }
}
