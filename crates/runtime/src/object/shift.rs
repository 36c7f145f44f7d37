//! The task that steps a manager and runs its methods, all on one stack.
//!
//! A method that waits keeps that stack. Its shift is then *relieved* by a new one, and ends when the
//! method returns.

use super::layout::{self, Layout};
use super::manager::wire::Source;
use super::manager::{Handle, Invocation, Sender};
use super::methods::{Profile, Turn};
use super::station::Station;
use crate::distant::coherence;
use crate::pool::idle::Moment;
use crate::pool::scheduler::Yield;
use crate::pool::simulator;
use crate::pool::task::Task;
use crate::process::region::{Place, Role};
use crate::protocol::list::lend;
use crate::{ranks, sanitizer};
use core::cell::Cell;

/// How long records wait to be combined while their manager is busy, in nanoseconds.
const COMBINING: u64 = 50_000;
/// What a step is taken to cost besides its method, in nanoseconds, and in a simulation's cycles.
const STEP: u64 = 16;
pub const STEP_CYCLES: u64 = 40;

pub struct Shift {
    pub station: &'static Station,
    layout: &'static Layout,
    task: &'static Task,
    /// The object whose method is running.
    object: Cell<Option<Handle>>,
    is_relieved: Cell<bool>,
    /// How long that method has been away from the thread.
    waited: Cell<u64>,
}

pub fn nanoseconds() -> u64 {
    simulator::running().map_or_else(|| Moment::now().nanoseconds(), |it| it.nanoseconds())
}

pub fn place(station: &Station) -> Place {
    let layout = layout::existing().unwrap();
    Place {
        region: layout.region,
        processor: layout.element_of(station.number),
        role: Role::Process,
    }
}

pub fn work(station: &'static Station, task: &'static Task) {
    let (layout, (object, is_relieved, waited)) = (layout::existing().unwrap(), Default::default());
    if ranks::are_on() {
        // On a host, an element's process may have been the first to use an object.
        layout::start_threads(task);
    }
    let shift = Shift { station, layout, task, object, is_relieved, waited };
    // SAFETY: it is withdrawn below.
    task.shift.set(Some(unsafe { lend(&shift) }));
    sanitizer::acquire(station);
    shift.go_on();
    sanitizer::release(station);
    task.shift.set(None);
}

impl Shift {
    #[inline]
    pub fn sender(&self) -> Sender {
        self.object.get().map_or(Sender::Program, Sender::Method)
    }

    fn go_on(&self) {
        let (station, task) = (self.station, self.task);
        let period = simulator::running().map_or(0, |it| it.round_of_sends()).max(COMBINING);
        let mut spent = 0;
        self.flush();
        loop {
            self.look_for_batches();
            station.attend_to_events(self.layout);
            if station.with(|desk| desk.manager.has_work()) {
                spent = self.work_until(period, spent);
                if self.is_relieved.get() {
                    return;
                }
                if spent >= period {
                    spent = 0;
                    self.pause();
                }
                continue;
            }
            let has_more = station.with(|desk| desk.manager.rest());
            station.send_off(task);
            simulator::keep_order();
            if !has_more && !task.linger(|| station.has_batches()) && station.try_to_close() {
                return;
            }
        }
    }

    fn flush(&self) {
        self.station.with(|desk| desk.manager.flush());
        self.station.send_off(self.task);
    }

    fn look_for_batches(&self) {
        simulator::keep_order();
        if self.station.has_batches() {
            self.station.take_batches();
        }
        coherence::acquire();
    }

    /// Objects that keep calling each other must not shut out the thread's other tasks.
    fn pause(&self) {
        self.flush();
        ranks::poll();
        if self.task.scheduler.has_other_work() {
            self.task.let_others_run(Yield::Working);
        }
    }

    /// Or until the work runs out. Gives how much of the period has been spent.
    #[inline(never)]
    fn work_until(&self, period: u64, mut spent: u64) -> u64 {
        let (station, is_simulated) = (self.station, simulator::running().is_some());
        while spent < period {
            spent += STEP;
            if is_simulated {
                simulator::charge(STEP_CYCLES);
            }
            match station.with(
                #[inline(always)]
                |desk| desk.manager.step(),
            ) {
                Some(call) => {
                    spent += self.run(&call, period.saturating_sub(spent));
                    if self.is_relieved.get() {
                        station.with(|desk| desk.manager.resume(call.handle));
                        station.follow_up(self.task);
                        break;
                    }
                }
                None => {
                    if station.with(|it| it.manager.has_events() || !it.manager.has_work()) {
                        break;
                    }
                }
            }
        }
        spent
    }

    /// Gives the method's time. What has been sent does not wait for one that will outlast the period.
    #[inline(always)]
    fn run(&self, call: &Invocation, left: u64) -> u64 {
        let Invocation { handle, id, method: name, source, state, arguments } = *call;
        let known = self.station.with(|desk| desk.methods.take_turn(name));
        let turn = known.unwrap_or_else(|| self.meet(name, source));
        let start = turn.is_timed.then(|| self.start_timing(turn.expected_nanoseconds > left));
        self.object.set(Some(handle));
        (turn.method)(id, state, arguments);
        self.object.set(None);
        let time = start.map_or(turn.expected_nanoseconds, |it| self.stop_timing(name, it));
        // SAFETY: the method has just returned, and only this thread uses the manager.
        unsafe { call.charge(time) };
        time
    }

    #[cold]
    fn meet(&self, name: u64, source: Source) -> Turn {
        let profile = Profile::new(name, source, self.layout);
        self.station.with(|desk| desk.methods.add(profile));
        self.station.with(|desk| desk.methods.take_turn(name)).unwrap()
    }

    #[inline(never)]
    fn start_timing(&self, is_long: bool) -> u64 {
        if is_long {
            self.flush();
        }
        self.waited.set(0);
        nanoseconds()
    }

    #[inline(never)]
    fn stop_timing(&self, name: u64, start: u64) -> u64 {
        let time = (nanoseconds() - start).saturating_sub(self.waited.get());
        self.station.with(|desk| desk.methods.note_time(name, time));
        time
    }

    /// For the shift's task, whenever it gives up its thread.
    #[inline(never)]
    pub fn set_aside(&self, switch: &dyn Fn()) {
        if let Some(object) = self.object.get()
            && !self.is_relieved.replace(true)
        {
            self.station.with(|desk| desk.manager.suspend(object));
            self.station.start_shift(&self.task.scheduler.heap);
        }
        let start = nanoseconds();
        sanitizer::release(self.station);
        switch();
        sanitizer::acquire(self.station);
        self.waited.update(|it| it + (nanoseconds() - start));
    }
}
