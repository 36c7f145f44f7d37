//! The protocol on a network that delays each pair's batches at random, under a program that calls,
//! moves, creates and deletes at random, with methods that do the same and that wait.

use super::id::{Id, Number};
use super::wire::{Deed, Letter, Question, Source};
use super::{COORDINATOR, Event, Fault, Invocation, Lookup, Manager, Sender, Settings};
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::vec::Vec;
use std::{format, vec};

const SCHEDULES: u64 = 3000;
/// Calls go to objects of the first kind. Those of the second come and go.
const LASTING: i32 = 0;
const FLEETING: i32 = -1;

/// A manager's program, or an object.
type Caller = Result<Number, Id>;

/// A call's method is its number, which grows with time, and its arguments are derived from that.
struct Call {
    caller: Caller,
    /// The objects that must run it, and have not.
    owed: BTreeSet<Id>,
    /// Those that may.
    allowed: BTreeSet<Id>,
    each_of: Option<i32>,
}

struct World {
    random: Rng,
    managers: Vec<Manager>,
    wires: BTreeMap<(Number, Number), VecDeque<Vec<u8>>>,
    /// How readily each manager works, so that some lag far behind.
    speeds: Vec<u8>,
    waiting: Vec<(Number, Invocation)>,
    lasting: Vec<Id>,
    fleeting: BTreeMap<Id, Number>,
    calls: Vec<Call>,
    last_run: BTreeMap<(Caller, Id), u64>,
    runs: BTreeMap<Id, u64>,
    /// For each question, how many calls had been made.
    quiets: BTreeMap<(Number, u32), usize>,
    budget: u32,
    missing: Vec<Id>,
    batches: usize,
}

fn arguments_of(call: u64) -> Vec<u8> {
    vec![call as u8; call as usize % 5 * 8 + call as usize % 3 / 2]
}

impl World {
    fn new(seed: u64, count: u32, settings: Settings) -> Self {
        let mut random = Rng::with_seed(seed);
        let (wires, waiting, lasting, fleeting, calls, last_run, runs, quiets, missing) =
            Default::default();
        let managers = (0..count).map(|it| Manager::new(it as Number, count, settings)).collect();
        let speeds = (0..count).map(|_| random.u8(1..=8)).collect();
        Self {
            random,
            managers,
            wires,
            speeds,
            waiting,
            lasting,
            fleeting,
            calls,
            last_run,
            runs,
            quiets,
            budget: 0,
            missing,
            batches: 0,
        }
    }

    fn any_manager(&mut self) -> Number {
        self.random.usize(..self.managers.len()) as Number
    }

    fn at(&mut self, manager: Number) -> &mut Manager {
        &mut self.managers[usize::from(manager)]
    }

    fn create(&mut self, at: Number, kind: i32) -> Id {
        let home = Some(self.any_manager()).filter(|_| self.random.bool());
        let state = vec![0; 8 * self.random.usize(1..4)];
        let id = self.at(at).create(home, kind, &state).unwrap();
        assert!(self.runs.insert(id, 0).is_none(), "an id was made twice");
        match kind {
            LASTING => self.lasting.push(id),
            _ => _ = self.fleeting.insert(id, at),
        }
        // It may or may not be in time for another manager's `each`, but never for an earlier own one.
        let others =
            self.calls.iter_mut().filter(|it| it.each_of == Some(kind) && it.caller != Ok(at));
        others.for_each(|it| _ = it.allowed.insert(id));
        id
    }

    fn order(&mut self, at: Number, sender: Sender, deed: Deed, id: Id, operand: u64) {
        let bytes = if deed == Deed::Call { arguments_of(operand) } else { Vec::new() };
        self.at(at).send(sender, Letter::new(deed, id, operand, Source::default()), &bytes);
    }

    fn call(&mut self, at: Number, sender: Sender, caller: Caller, id: Id) {
        self.calls.push(Call { caller, owed: [id].into(), allowed: [].into(), each_of: None });
        self.order(at, sender, Deed::Call, id, self.calls.len() as u64 - 1);
    }

    fn act(&mut self, at: Number, sender: Sender, caller: Caller) {
        let Some(budget) = self.budget.checked_sub(1) else { return };
        self.budget = budget;
        let (id, to) = (self.lasting[self.random.usize(..self.lasting.len())], self.any_manager());
        let own_fleeting = self.fleeting.iter().find(|it| Ok(*it.1) == caller).map(|it| *it.0);
        match (self.random.u8(..40), own_fleeting) {
            (0..8, _) => self.order(at, sender, Deed::Move, id, to.into()),
            (8, _) => _ = self.create(at, LASTING),
            (9, _) if caller.is_ok() => _ = self.create(at, FLEETING),
            (10..13, Some(id)) => self.order(at, sender, Deed::Move, id, to.into()),
            (13, Some(id)) => {
                self.call(at, sender, caller, id);
                self.order(at, sender, Deed::Delete, id, 0);
                self.fleeting.remove(&id);
                for call in self.calls.iter_mut().filter(|it| it.caller != caller) {
                    call.allowed.extend(call.owed.take(&id));
                }
            }
            (14, _) => self.each(at, sender, caller, LASTING),
            (15, _) => self.each(at, sender, caller, FLEETING),
            (16, _) if caller.is_ok() => self.ask_for_quiet(at),
            _ => (0..self.random.u8(1..4)).for_each(|_| self.call(at, sender, caller, id)),
        }
    }

    fn each(&mut self, at: Number, sender: Sender, caller: Caller, kind: i32) {
        let owed: BTreeSet<Id> = match kind {
            LASTING => self.lasting.iter().copied().collect(),
            _ => self.fleeting.keys().copied().collect(),
        };
        let dying = self.runs.keys().filter(|it| !self.lasting.contains(it) && !owed.contains(it));
        let allowed = dying.copied().filter(|_| kind == FLEETING).collect();
        let call = self.calls.len() as u64;
        self.calls.push(Call { caller, owed, allowed, each_of: Some(kind) });
        self.at(at).each(sender, kind, call, &arguments_of(call), Source::default());
    }

    fn ask_for_quiet(&mut self, at: Number) {
        let ticket = self.at(at).ask(COORDINATOR, Question::Quiet);
        self.quiets.insert((at, ticket), self.calls.len());
    }

    fn begin(&mut self, at: Number, it: Invocation) {
        let call = &mut self.calls[it.method as usize];
        assert!(call.owed.remove(&it.id) || call.allowed.remove(&it.id), "a call ran in excess");
        let last = self.last_run.insert((call.caller, it.id), it.method);
        assert!(last < Some(it.method), "a call overtook one from the same sender");
        assert!(self.waiting.iter().all(|other| other.1.id != it.id), "two methods of one object");
        if self.random.u8(..8) == 0 {
            self.act(at, Sender::Method(it.handle), Err(it.id));
            self.at(at).suspend(it.handle);
            return self.waiting.push((at, it));
        }
        self.end(at, &it);
    }

    fn end(&mut self, at: Number, it: &Invocation) {
        let (expected, runs) = (arguments_of(it.method), self.runs.get_mut(&it.id).unwrap());
        // SAFETY: they have these sizes, and last until the method ends.
        unsafe {
            assert_eq!(std::slice::from_raw_parts(it.arguments, expected.len()), expected);
            assert_eq!(it.state.cast::<u64>().replace(*runs + 1), *runs, "a state was lost");
        }
        *runs += 1;
        if self.random.u8(..3) == 0 {
            self.act(at, Sender::Method(it.handle), Err(it.id));
        }
    }

    fn work(&mut self, at: Number) {
        for _ in 0..self.random.u8(..=self.speeds[usize::from(at)]) {
            if !self.at(at).has_work() {
                _ = self.at(at).rest();
            } else if let Some(invocation) = self.at(at).step() {
                self.begin(at, invocation);
            }
        }
        if self.random.u8(..4) == 0 {
            self.at(at).flush();
        }
        self.collect(at);
    }

    fn collect(&mut self, at: Number) {
        while let Some((to, batch)) = self.at(at).take_outgoing() {
            self.wires.entry((at, to)).or_default().push_back(batch);
            self.batches += 1;
        }
        while let Some(event) = self.at(at).take_event() {
            match event {
                Event::Fault(Fault::Missing(letter)) => self.missing.push(letter.target),
                Event::Fault(fault) => panic!("{fault:?}"),
                Event::Answer { ticket, .. } => {
                    let earlier = &self.calls[..self.quiets.remove(&(at, ticket)).unwrap()];
                    assert!(earlier.iter().all(|it| it.owed.is_empty()), "a quiet came too soon");
                }
            }
        }
        let manager = self.at(at);
        assert!(manager.routes.sightings.len() <= manager.settings.most_sightings);
    }

    fn carry(&mut self) {
        let Some(&pair) = self.wires.keys().nth(self.random.usize(..=self.wires.len())) else {
            return;
        };
        // Some wires are much slower than others.
        if (pair.0 * 7 + pair.1 + Number::from(self.speeds[0])).is_multiple_of(3)
            && self.random.u8(..8) > 0
        {
            return;
        }
        let batch = self.wires.get_mut(&pair).unwrap().pop_front().unwrap();
        self.wires.retain(|_, wire| !wire.is_empty());
        // SAFETY: it is the next from that manager to this one.
        unsafe { self.at(pair.1).receive(batch) };
    }

    fn tick(&mut self) {
        let at = self.any_manager();
        match self.random.u8(..16) {
            0 => self.act(at, Sender::Program, Ok(at)),
            1 if !self.waiting.is_empty() => {
                let (at, it) = self.waiting.swap_remove(self.random.usize(..self.waiting.len()));
                self.end(at, &it);
                self.at(at).resume(it.handle);
            }
            2..9 => self.carry(),
            _ => self.work(at),
        }
    }

    fn run_until(&mut self, is_over: impl Fn(&Self) -> bool) {
        let is_reached = (0..1_000_000).any(|_| {
            self.tick();
            is_over(self)
        });
        assert!(is_reached, "it is stuck");
    }

    fn run_to_quiet(&mut self) {
        self.run_until(|it| it.budget == 0);
        self.ask_for_quiet(0);
        self.run_until(|it| it.quiets.is_empty());
        assert!(self.waiting.is_empty());
    }
}

fn settings(lookup: Lookup) -> Settings {
    Settings { lookup, most_sightings: 1 << 16, combines: true }
}

/// Names the seed if its schedule fails.
fn explore(seeds: std::ops::Range<u64>, test: fn(&mut World)) {
    for seed in seeds {
        let mut random = Rng::with_seed(!seed);
        let lookup = [Lookup::Home, Lookup::Broadcast, Lookup::Creation][seed as usize % 3];
        let most_sightings = [1, 2, 100][random.usize(..3)];
        let settings = Settings { lookup, most_sightings, combines: random.u8(..4) > 0 };
        let count = random.u32(1..=5);
        let outcome = std::panic::catch_unwind(|| {
            let mut world = World::new(seed, count, settings);
            for _ in 0..world.random.u8(1..=4) {
                let at = world.any_manager();
                world.create(at, LASTING);
            }
            test(&mut world);
        });
        outcome.map_err(|_| format!("seed {seed}: {count} managers, {settings:?}")).unwrap();
    }
}

#[test]
fn every_call_runs_once_and_in_order_while_objects_move() {
    let schedules =
        std::env::var("PARAC_TEST_SCHEDULES").map_or(SCHEDULES, |it| it.parse().unwrap());
    explore(0..schedules, |world| {
        for _ in 0..2 {
            world.budget = 20;
            world.run_to_quiet();
        }
        assert_eq!(world.missing, []);
        world.run_until(|it| it.managers.iter().all(|it| it.routes.notes.is_empty()));
        let away = |it: &Manager| it.routes.emigrants.len();
        assert!(
            world.managers.iter().map(away).sum::<usize>()
                <= world.lasting.len() + world.fleeting.len()
        );
    });
}

#[test]
fn a_call_to_a_deleted_or_unknown_id_is_reported() {
    explore(0..300, |world| {
        world.budget = 20;
        world.run_to_quiet();
        let (at, id) = (world.any_manager(), world.lasting[0]);
        world.order(at, Sender::Program, Deed::Delete, id, 0);
        if world.random.bool() {
            world.run_to_quiet();
            (0..world.managers.len() as Number)
                .for_each(|at| world.order(at, Sender::Program, Deed::Call, id, 0));
        } else {
            (0..world.managers.len())
                .for_each(|_| world.order(at, Sender::Program, Deed::Call, id, 0));
        }
        let unknown = Id(world.random.u64(1 << 60..));
        world.order(at, Sender::Program, Deed::Call, unknown, 0);
        world.run_to_quiet();
        (0..world.managers.len() as Number).for_each(|at| world.collect(at));
        world.missing.sort();
        assert_eq!(world.missing, [vec![id; world.managers.len()], vec![unknown]].concat());
    });
}

/// The records that leave manager 1 for one call, once all is quiet.
fn records_for_a_call(world: &mut World, id: Id) -> u64 {
    let sent = |world: &World| world.managers.iter().map(|it| it.post.sent).sum::<u64>();
    world.run_to_quiet();
    let before = sent(world);
    world.call(1, Sender::Program, Ok(1), id);
    world.run_to_quiet();
    sent(world) - before
}

#[test]
fn each_lookup_pays_once_and_a_move_is_learnt() {
    for (lookup, first) in
        [(Lookup::Home, 1), (Lookup::Broadcast, 7 + 1 + 1), (Lookup::Creation, 1)]
    {
        let world = &mut World::new(1, 8, settings(lookup));
        let id = world.at(0).create(Some(2), LASTING, &[0; 8]).unwrap();
        world.runs.insert(id, 0);
        assert_eq!([(); 2].map(|()| records_for_a_call(world, id)), [first, 1], "{lookup:?}");
        world.order(0, Sender::Program, Deed::Move, id, 5);
        let [stale, corrected] = [(); 2].map(|()| records_for_a_call(world, id));
        assert!(stale > 1 && corrected == 1, "{lookup:?}: {stale}, {corrected}");
    }
}

#[test]
fn calls_are_combined_for_each_destination() {
    let batches = |combines| {
        let world = &mut World::new(1, 4, Settings { combines, ..settings(Lookup::Home) });
        let ids = [(); 8].map(|()| world.create(0, LASTING));
        world.run_to_quiet();
        world.batches = 0;
        ids.iter().cycle().take(400).for_each(|&id| world.call(0, Sender::Program, Ok(0), id));
        world.at(0).flush();
        world.collect(0);
        world.batches
    };
    assert!(batches(true) <= 6 && batches(false) >= 100);
}
