//! What a thread does when it has no process to run: it joins a loop, takes a process that was
//! offered to another thread, spins briefly, and sleeps.
//!
//! A process stays on the thread that starts it, so a hasty theft could leave two processes that
//! wait for each other on one thread for good. Therefore a thread that has processes steals only
//! after a long wait, and only from a busy thread. And a thief repays its victim with the next process
//! that it is offered, if it is still running the stolen one.

use super::roster::wake_a_thief;
use super::scheduler::Scheduler;
use super::{deadlock, gate, roster, stay};
use crate::process::creation::Process;
use crate::sync::relax;
use crate::{ranks, stats};
use core::ops::ControlFlow::{self, Continue};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU64};
use core::time::Duration;

/// How often a thread looks before it sleeps: about 0.1 ms, a few times the cost of a wake.
const SPINS: u32 = 4096;
/// Looking into the others' queues takes their cache lines, so it is done less often.
const SPINS_PER_SEARCH: u32 = 64;
/// How long a thread that has processes is idle before it steals.
const PATIENCE: Duration = Duration::from_millis(2);
/// How long a thread sleeps before it asks again for goals that it was refused.
const BETWEEN_REQUESTS: Duration = Duration::from_micros(500);
/// How long processes spin on flags before their thread starts to nap between looks.
const WAKEFUL: Duration = Duration::from_micros(200);
/// A nap is this fraction of the wait so far, which bounds the share of time that it can waste.
const NAP_DIVISOR: u32 = 8;
const LONGEST_NAP: Duration = Duration::from_millis(4);
/// A host that has slept for as long as it has been idle, within these bounds, looks for a deadlock.
const SHORTEST_WATCH: Duration = Duration::from_millis(20);
const LONGEST_WATCH: Duration = Duration::from_millis(500);
/// How long a thread waits for some process to finish and leave it a stack.
const LONGEST_STARVATION: Duration = Duration::from_secs(2);
/// The same, while its processes still seem to be working.
pub const LONGEST_BUSY_STARVATION: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the clock exists, so the call fills in the time and leaves `errno` alone.
        crate::sanitizer::unseen(|| unsafe {
            libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time)
        });
        Self(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    pub fn nanoseconds(self) -> u64 {
        self.0.as_nanos() as u64
    }

    pub fn elapsed(self) -> Duration {
        Self::now().0.saturating_sub(self.0)
    }
}

/// One stretch of having nothing to do. A short one never reads the clock.
#[derive(Default)]
pub struct Idleness {
    spins: u32,
    since: Option<Moment>,
    length: Duration,
}

impl Idleness {
    fn measure(&mut self) {
        self.length = self.since.get_or_insert_with(Moment::now).elapsed();
    }

    fn spin(&mut self) {
        self.spins = self.spins.saturating_add(1);
        relax(self.spins);
    }
}

/// What other threads can tell of a thread's idleness.
pub struct Rest {
    /// Whether it runs the program's code, and so may not come to its offers soon. Only a hint.
    is_busy: AtomicBool,
    /// Odd during a sleep that only another thread's news can end. It never goes back.
    epoch: AtomicU64,
    /// For statistics: the sum of the moments at which it fell idle, less those at which it got busy.
    busy_time: AtomicU64,
}

impl Rest {
    pub const fn new() -> Self {
        Self {
            is_busy: AtomicBool::new(false),
            epoch: AtomicU64::new(0),
            busy_time: AtomicU64::new(0),
        }
    }

    pub fn set_busy(&self) {
        if !self.is_busy.load(Relaxed) {
            self.is_busy.store(true, Relaxed);
            if stats::are_wanted() {
                self.busy_time.fetch_sub(Moment::now().nanoseconds(), Relaxed);
            }
        }
    }

    fn set_idle(&self) {
        if self.is_busy.load(Relaxed) {
            self.is_busy.store(false, Relaxed);
            if stats::are_wanted() {
                self.busy_time.fetch_add(Moment::now().nanoseconds(), Relaxed);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy.load(Relaxed)
    }

    pub fn busy_nanoseconds(&self, now: Moment) -> u64 {
        let time = self.busy_time.load(Relaxed).cast_signed();
        // It is negative while the thread is busy.
        if time < 0 { now.nanoseconds().saturating_add_signed(time) } else { time.cast_unsigned() }
    }

    /// Names the sleep that the thread is in.
    pub fn current(&self) -> Option<u64> {
        Some(self.epoch.load(SeqCst)).filter(|epoch| epoch % 2 == 1)
    }

    fn begin(&self) {
        self.epoch.fetch_or(1, SeqCst);
    }

    pub fn end(&self) {
        self.epoch.store(self.epoch.load(Relaxed).next_multiple_of(2), SeqCst);
    }
}

impl Scheduler {
    pub fn offer(&self, process: &'static Process) {
        if self.offers.push(process) && !self.inbox.bell.ring() && self.rest.is_busy.load(Relaxed) {
            wake_a_thief();
        }
    }

    pub(super) fn next_offer(&self) -> Option<&'static Process> {
        let process = self.offers.pop_if(|_| true)?;
        if let Some(creditor) = self.creditor.take()
            && self.load.get() > 0
            && process.may_run_on(creditor)
        {
            creditor.offer(process);
            return self.next_offer();
        }
        if self.offers.is_filled() {
            wake_a_thief();
        }
        Some(process)
    }

    pub(super) fn may_steal(&self, idleness: &Idleness) -> bool {
        self.victims(idleness).next().is_some() || self.sees_goals()
    }

    pub(super) fn steal(&self, idleness: &Idleness) -> Option<&'static Process> {
        self.victims(idleness).find_map(|victim| {
            let process = victim.offers.pop_if(|process| process.may_run_on(self))?;
            self.creditor.set(Some(victim).filter(|_| self.load.get() == 0));
            if victim.offers.is_filled() {
                wake_a_thief();
            }
            Some(process)
        })
    }

    fn victims(&self, idleness: &Idleness) -> impl Iterator<Item = &'static Self> {
        let is_free = self.load.get() == 0;
        let may_look = if is_free { roster::has_hosts() } else { idleness.length >= PATIENCE };
        let all = may_look.then(|| self.others_with_offers()).into_iter().flatten();
        all.filter(move |victim| is_free || victim.rest.is_busy.load(Relaxed))
    }

    fn others_with_offers(&self) -> impl Iterator<Item = &'static Self> {
        self.served_hosts()
            .chain(roster::workers())
            .filter(|it| !it.is(self) && it.offers.is_filled())
    }

    /// Whether this thread may run what descends from the host.
    pub fn serves(&self, host: &Self) -> bool {
        host.is(self) || !self.is_host() && host.host.has_workers.load(Relaxed)
    }

    pub fn served_hosts(&self) -> impl Iterator<Item = &'static Self> {
        roster::hosts().filter(|host| self.serves(host))
    }

    /// Returns when there may be something to do. Breaks when a worker is dismissed.
    pub(super) fn idle(&'static self, idleness: &mut Idleness) -> ControlFlow<()> {
        self.rest.set_idle();
        while idleness.spins < SPINS {
            ranks::poll();
            self.join_loop(idleness)?;
            if self.has_mail() {
                return Continue(());
            }
            idleness.spin();
            if idleness.spins.is_multiple_of(SPINS_PER_SEARCH) {
                if self.may_steal(idleness) {
                    return Continue(());
                }
                self.ask_for_goals();
            }
        }
        idleness.measure();
        if !self.is_host() && stay::keeps_awake(idleness.length) {
            idleness.spins = 0;
            return Continue(());
        }
        self.sleep(idleness);
        self.join_loop(idleness)
    }

    fn sleep(&'static self, idleness: &mut Idleness) {
        ranks::fall_asleep();
        let has_news = || self.has_mail() || gate::has_news(self) || self.attention.is_raised();
        let sees_offers = || roster::has_hosts() && self.others_with_offers().next().is_some();
        let may_get_goals = || self.sees_goals() || !self.has_asked_everyone();
        self.ask_for_goals();
        if may_get_goals() {
            self.inbox.bell.sleep(Some(BETWEEN_REQUESTS), has_news);
        } else if sees_offers() {
            self.inbox.bell.sleep(Some(PATIENCE), has_news);
        } else {
            let watch = idleness.length.clamp(SHORTEST_WATCH, LONGEST_WATCH);
            self.rest.begin();
            if self.is_host() && idleness.length >= SHORTEST_WATCH {
                deadlock::check(self);
            }
            self.inbox.bell.sleep(self.is_host().then_some(watch), || {
                has_news() || sees_offers() || may_get_goals()
            });
            self.rest.end();
        }
        idleness.measure();
        // A worker that was woken in vain is likely to be wanted again soon.
        if !self.is_host() && !sees_offers() {
            idleness.spins = 0;
        }
    }

    /// One pause, for a thread that waits for something that rings no bell: a flag, or a stack.
    pub(super) fn nap(
        &'static self,
        idleness: &mut Idleness,
        starved_since: Option<Moment>,
    ) -> ControlFlow<()> {
        self.rest.set_idle();
        idleness.spin();
        ranks::poll();
        if idleness.spins > SPINS_PER_SEARCH / 8 {
            idleness.measure();
        }
        self.endure(starved_since, LONGEST_STARVATION);
        if idleness.length > WAKEFUL {
            ranks::fall_asleep();
            let can_start = starved_since.is_none();
            let has_news = || {
                self.inbox.woken.is_filled() || can_start && self.has_mail() || gate::has_news(self)
            };
            self.inbox.bell.sleep(Some(LONGEST_NAP.min(idleness.length / NAP_DIVISOR)), has_news);
        }
        self.join_loop(idleness)
    }

    pub(super) fn endure(&self, starved_since: Option<Moment>, limit: Duration) {
        if starved_since.is_some_and(|since| since.elapsed() > limit) {
            deadlock::out_of_stacks(self);
        }
    }

    fn join_loop(&self, idleness: &mut Idleness) -> ControlFlow<()> {
        // A task looks for interrupts whenever it resumes, so the others need not be kept polling.
        self.attention.lower();
        if gate::has_news(self) {
            *idleness = Idleness::default();
            return gate::answer(self);
        }
        Continue(())
    }
}
