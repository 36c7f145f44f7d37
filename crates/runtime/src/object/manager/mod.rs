//! A heap manager: the protocol of objects, with no threads, clocks or network.
//!
//! Whoever drives it carries its batches to the others' `receive`, and runs the methods that `step`
//! gives out. Threads, ranks, the simulator and the tests' network all do just that.

mod each;
pub mod id;
pub mod image;
mod ledger;
mod lives;
mod post;
mod quiet;
mod routes;
mod sightings;
mod store;
mod survey;
#[cfg(test)]
mod tests;
pub mod wire;

pub use quiet::{COORDINATOR, Tally};
pub use store::Handle;
pub use survey::Finding;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use id::{Id, Number};
use ledger::Sequel;
use wire::{ANY, Deed, Letter, Notice, Place, Question, Record, Source};

/// How a manager finds an object of which it has no sighting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    /// It sends the letter by way of the object's home.
    Home,
    /// It asks everyone.
    Broadcast,
    /// The same, but everyone is told of each new object.
    Creation,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub lookup: Lookup,
    pub most_sightings: usize,
    /// Otherwise each record is a batch.
    pub combines: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    Program,
    Method(Handle),
}

/// A method to run. It must return, or be suspended, before the next step.
pub struct Invocation {
    pub handle: Handle,
    pub id: Id,
    pub method: u64,
    pub source: Source,
    pub state: *mut u8,
    pub arguments: *const u8,
}

pub enum Event {
    Answer { ticket: u32, bytes: Vec<u8> },
    Fault(Fault),
}

#[derive(Debug)]
pub enum Fault {
    /// The letter's object does not exist.
    Missing(Letter),
    Full,
    /// Its generations have run out.
    Restless(Id),
    /// The heap is to be cleared, and calls are under way.
    InUse,
}

pub struct Manager {
    number: Number,
    managers: u32,
    settings: Settings,
    post: post::Post,
    store: store::Store,
    routes: routes::Routes,
    backlogs: lives::Backlogs,
    ledger: ledger::Ledger,
    tours: each::Tours,
    walk: Option<each::Walk>,
    quiet: quiet::Quiet,
    traffic: survey::Traffic,
    events: VecDeque<Event>,
    tickets: u32,
    /// Where the last object went whose place was left open.
    last_home: Number,
}

impl Manager {
    pub fn new(number: Number, managers: u32, settings: Settings) -> Self {
        let (store, backlogs, tours, walk, quiet, traffic, events, tickets) = Default::default();
        Self {
            number,
            managers,
            settings,
            post: post::Post::new(number, managers, settings.combines),
            store,
            routes: routes::Routes::new(settings.most_sightings),
            backlogs,
            ledger: ledger::Ledger::new(managers),
            tours,
            walk,
            quiet,
            traffic,
            events,
            tickets,
            last_home: ((u32::from(number) + managers - 1) % managers) as Number,
        }
    }

    /// An object starts at its home, so the id is chosen to hash to the right one. Without one, the
    /// managers take turns. None if the ids have run out.
    pub fn create(&mut self, home: Option<Number>, kind: i32, state: &[u8]) -> Option<Id> {
        let home = home.unwrap_or_else(|| {
            self.last_home = ((u32::from(self.last_home) + 1) % self.managers) as Number;
            self.last_home
        });
        let id = Id::after(self.post.clock, self.number, home, self.managers)?;
        self.post.clock = id.time();
        self.send_home(id, home, kind, state);
        Some(id)
    }

    fn send_home(&mut self, id: Id, home: Number, kind: i32, state: &[u8]) {
        if home == self.number {
            self.ledger.total += 1;
            return self.bear(id, kind, state);
        }
        let letter = Letter::new(Deed::Create, id, kind as u64, Source::default());
        let letter = self.ledger.enter(letter, self.number);
        self.address(letter, Place { manager: home, generation: ANY }, state);
    }

    /// A call, a move or a deletion. The program may go on computing, so its first letter for each
    /// manager does not wait for others to join it.
    #[inline(always)]
    pub fn send(&mut self, sender: Sender, letter: Letter, bytes: &[u8]) {
        if let Sender::Method(handle) = sender {
            self.note_call(handle, letter.target);
        }
        if self.tours.hold(sender) {
            return self.tours.put_in_line(letter.spilled(), bytes);
        }
        let letter = self.ledger.enter(letter, self.number);
        let to = self.route(letter, bytes);
        if sender == Sender::Program {
            self.post.hurry(to);
        }
    }

    /// Gives the ticket that the answer will have.
    pub fn ask(&mut self, to: Number, question: Question) -> u32 {
        let ticket = self.next_ticket();
        self.post.tell(to, Notice::Ask { question, ticket, from: self.number });
        ticket
    }

    /// # Safety
    /// The batch must be the next that some other manager has given out for this one.
    pub unsafe fn receive(&mut self, batch: Vec<u8>) {
        // SAFETY: as above.
        unsafe { self.post.receive(batch) }
    }

    #[inline]
    pub fn has_outgoing(&self) -> bool {
        !self.post.outgoing.is_empty()
    }

    pub fn take_outgoing(&mut self) -> Option<(Number, Vec<u8>)> {
        self.post.outgoing.pop_front()
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn take_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Ends the combining of what has been sent so far.
    pub fn flush(&mut self) {
        self.post.flush();
    }

    /// For a manager that has no work and no method running. It sends one batch, since work that comes
    /// meanwhile may add to the others. Says whether it has more to send or to do.
    pub fn rest(&mut self) -> bool {
        self.count_if_asked();
        self.post.flush_oldest() || self.has_work()
    }

    #[inline]
    pub fn has_work(&self) -> bool {
        self.post.has_unread() || self.walk.is_some() || self.backlogs.any_is_ready()
    }

    /// Does one small piece of its work, if it has any.
    #[inline(always)]
    pub fn step(&mut self) -> Option<Invocation> {
        if self.walk.is_some() {
            return self.walk_on();
        }
        if self.backlogs.any_is_ready() {
            return self.catch_up();
        }
        // SAFETY: the bytes are copied, or are those of a method, for which `suspend` borrows them.
        match unsafe { self.post.read() }? {
            (Record::Letter(letter), state) if letter.deed == Deed::Create => {
                self.ledger.note_delivery(letter);
                self.bear(letter.target, letter.operand as i32, state);
            }
            (Record::Letter(letter), bytes) => {
                let handle = self.addressee(letter, bytes)?;
                return self.deliver(handle, letter, bytes);
            }
            (Record::Notice(notice), bytes) => self.heed(notice, bytes),
        }
        None
    }

    #[inline(never)]
    fn heed(&mut self, notice: Notice, bytes: &[u8]) {
        match notice {
            Notice::Seek { id, ticket, from } => self.on_seek(id, ticket, from),
            Notice::Found { id, ticket, place } => self.on_found(id, ticket, place),
            Notice::Lost { id, ticket } => self.on_lost(id, ticket),
            Notice::Born { id } => self.on_born(id),
            Notice::Moved { id, generation } => self.on_moved(id, generation),
            Notice::Hail { id, ticket, from } => self.post.tell(from, Notice::Echo { id, ticket }),
            Notice::Echo { id, ticket } => self.on_echo(id, ticket),
            Notice::Immigrant { kind, state_bytes } => self.on_immigrant(kind, state_bytes, bytes),
            Notice::Audit { era, from } => self.on_audit(era, from),
            Notice::Audited { delivered } => self.on_audited(delivered),
            Notice::Prepare { from } => self.settle(Sequel::Tell(from, Notice::Prepared)),
            Notice::Prepared => self.on_prepared(),
            Notice::Visit { cut, from } => self.on_visit(cut, from, bytes),
            Notice::Visited => self.on_visited(),
            Notice::Count => self.quiet.on_count(),
            Notice::Counted => self.on_counted(bytes),
            Notice::Forget { wave } => self.forget_notes_before(wave),
            Notice::Ask { question, ticket, from } => self.answer(question, ticket, from),
            Notice::Answer { ticket } => {
                self.events.push_back(Event::Answer { ticket, bytes: bytes.to_vec() });
            }
        }
    }

    fn answer(&mut self, question: Question, ticket: u32, to: Number) {
        let answer = Notice::Answer { ticket };
        let bytes = match question {
            Question::Quiet => return self.await_quiet(to, ticket),
            Question::Settle => return self.settle(Sequel::Tell(to, answer)),
            Question::Survey => self.survey(),
            Question::Dump { cursor } => self.dump(cursor),
            Question::Clear => {
                self.clear();
                Vec::new()
            }
        };
        self.post.tell_with(to, answer, &bytes);
    }

    #[inline]
    fn home_of(&self, id: Id) -> Number {
        id.home(self.managers)
    }

    fn next_ticket(&mut self) -> u32 {
        self.tickets = self.tickets.wrapping_add(1);
        self.tickets
    }
}
