//! The host's side: it runs a loop phase by phase, and keeps its own pages true to the directory.
//!
//! Between loops, every byte that the directory knows lies in a guarded page. What cannot be guarded
//! comes home at the end of each loop, and its copies count no longer.

use super::cluster::Cluster;
use super::cost::{self, Budget, History};
use super::cuts::{Bounds, Cut, Layout, Share, Work};
use super::directory::{Directory, HOST};
use super::journal::{self, Refusal, Tour};
use super::ledger::{Ledger, Reading};
use super::orders::Runner;
use super::pages::{Access, MOST_RANGES, Pages};
use super::phase::Phase;
use super::prediction::Prediction;
use super::reach::{Extents, Reach};
use super::spans::{PAGE, Span, Spans};
use super::watch::{self, Origin};
use crate::machine::room;
use crate::protocol::spin::Spin;
use crate::ranks::speed::{self, Speed};
use crate::stats::{self, Event};
use crate::{float, ranks, readable};
use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
use rustix::fd::{AsFd, OwnedFd};

/// A fault just past the pages of an earlier one opens this many times as many, up to a limit.
const WINDOW_GROWTH: usize = 4;
const LARGEST_WINDOW: usize = 1 << 20;
/// The arrays and threads whose faults are followed at once.
const STREAMS: usize = 16;

pub enum Machine {
    Real(Cluster),
    Simulated(Prediction),
}

pub struct Host {
    ranks: usize,
    pub machine: Machine,
    origin: Origin,
    directory: Directory,
    pages: Pages,
    /// Open while the watch is on.
    memory: Option<OwnedFd>,
    /// The latest first.
    windows: [Span; STREAMS],
    /// Of the loop that ran on the ranks last.
    debtor: Option<&'static History>,
    /// The ranks that it ran on.
    holders: usize,
    budget: Budget,
    ledger: Ledger,
    /// Of the loop that is running.
    tour: Tour,
}

static HOST_STATE: Spin<Option<Host>> = Spin::new(None);
/// Whether a loop holds the state. All that it touches is open, so a fault then is the program's.
static IS_IN_LOOP: AtomicBool = AtomicBool::new(false);

pub fn start(ranks: usize, machine: Machine) {
    *HOST_STATE.lock() = Some(Host {
        ranks,
        machine,
        origin: Origin::note(),
        directory: Directory::new(ranks),
        pages: Pages::new(),
        memory: None,
        windows: [Span::of(0, 0); STREAMS],
        debtor: None,
        holders: ranks,
        budget: Budget::default(),
        ledger: Ledger::default(),
        tour: Tour::default(),
    });
}

/// None during a loop.
pub fn with<T>(action: impl FnOnce(&mut Host) -> T) -> Option<T> {
    (!IS_IN_LOOP.load(SeqCst)).then(|| HOST_STATE.lock().as_mut().map(action))?
}

/// Runs the loop, unless it has nothing to do with the elements.
pub fn try_to_run(work: Work, bounds: Bounds) -> bool {
    let (has_run, outcome) = match prepare(work, bounds) {
        Ok((layout, whole, extents)) => {
            let run = |host: &mut Host| {
                IS_IN_LOOP.store(true, SeqCst);
                let result = host.decide_and_run(work, layout, &whole, &extents);
                IS_IN_LOOP.store(false, SeqCst);
                result
            };
            with(run).unwrap_or((false, Err(Refusal::NotAlone)))
        }
        Err(refusal) => (false, Err(refusal)),
    };
    journal::note(work.code.site, outcome);
    has_run
}

fn prepare(work: Work, bounds: Bounds) -> Result<(Layout, Vec<Reach>, Extents), Refusal> {
    let layout = with(|it| it.consider(work, bounds)).ok_or(Refusal::NotAlone)??;
    // This may fault on tables of rows, which then stay readable.
    let whole = work.footprint(work.code.padded(bounds.whole));
    let extents = Extents::of(&whole);
    let is_there = !extents.may_write_astray
        && extents.doubtful.iter().all(|it| readable::holds(it.start, it.end));
    if is_there { Ok((layout, whole, extents)) } else { Err(Refusal::Doubtful) }
}

/// Runs shares that are already cut, unless the elements cannot take them.
pub fn try_to_run_phases(
    work: Work,
    phases: &[Vec<(usize, Share)>],
    extents: &Extents,
    debtor: Option<&'static History>,
) -> bool {
    let ran = with(|host| {
        (host.is_alone() && host.machine.can_take(&work, extents).is_ok()).then_some(())?;
        IS_IN_LOOP.store(true, SeqCst);
        let mut runner = Runner::new(Some(work));
        if phases.iter().flatten().any(|it| it.0 != HOST) {
            host.lend(extents, debtor);
        }
        for shares in phases {
            host.run_together_or_in_turn(&mut runner, shares);
        }
        host.conclude(runner, extents);
        IS_IN_LOOP.store(false, SeqCst);
        Some(())
    });
    ran.flatten().is_some()
}

impl Host {
    /// Whether it has elements, and the program no threads of its own.
    pub fn is_alone(&self) -> bool {
        self.has_elements() && self.origin.has_no_new_threads()
    }

    pub fn lacking_bytes(&self, rank: usize, spans: &Spans) -> usize {
        let mut bytes = 0;
        spans.iter().for_each(|it| self.directory.each_lack(rank, it, |it, _| bytes += it.bytes()));
        bytes
    }

    fn speed(&self) -> Speed {
        match &self.machine {
            Machine::Real(_) => speed::measured(),
            Machine::Simulated(it) => it.speed(),
        }
    }

    /// With simulated ranks, the data never leaves.
    pub fn has_elements(&self) -> bool {
        ranks::are_on() || matches!(self.machine, Machine::Simulated(_))
    }

    fn consider(&self, work: Work, bounds: Bounds) -> Result<Layout, Refusal> {
        let may_pay = |speed| {
            let layout = cost::best_layout(work.code, bounds, self.ranks, speed);
            if work.code.is_forced() || cost::saving(&layout, speed) > 0 {
                return Ok(layout);
            }
            // It can only gain by following its data.
            let matters = room::has_setting() || !self.directory.is_empty();
            matters.then(|| Layout::new(work.code, bounds, self.holders)).ok_or(Refusal::NoGain)
        };
        // A short program is spared the measurement.
        let layout = may_pay(Speed { latency_nanoseconds: 0, bytes_per_microsecond: u64::MAX })?;
        self.is_alone().then_some(()).ok_or(Refusal::NotAlone)?;
        if work.code.is_forced() { Ok(layout) } else { may_pay(self.speed()) }
    }

    /// Tells whether it has run. A loop that stays on the host runs here if it meets shared data.
    fn decide_and_run(
        &mut self,
        work: Work,
        best: Layout,
        whole: &[Reach],
        extents: &Extents,
    ) -> (bool, Result<Tour, Refusal>) {
        let on = |ranks| self.budget.grained(Layout::new(work.code, best.bounds, ranks), &work);
        let is_large = room::is_crowded_by(extents.all.bytes());
        let layout = if is_large { on(self.ranks) } else { self.budget.thinned(best, &work) };
        let alone = on(1);
        self.directory.grain = layout.grain;
        let has_choice = !work.code.is_forced() && !is_large;
        let verdict = match layout.ranks {
            ..=1 => Err(Refusal::NoGain),
            _ if has_choice => self.weigh(&layout, &work, whole),
            _ => Ok(()),
        };
        match verdict.and_then(|()| self.machine.can_take(&work, extents)) {
            Ok(()) => {
                if has_choice {
                    self.ledger.lend(&work.code.history, extents.all.bytes(), self.speed());
                }
                (true, Ok(self.clocked(|it| it.run(work, layout, extents))))
            }
            Err(refusal) => {
                let meets = self.directory.shared(&extents.all.outward(PAGE)).count() > 0;
                meets.then(|| self.clocked(|it| it.run(work, alone, extents)));
                (meets, Err(refusal))
            }
        }
    }

    /// Both the clock and the cost model must favour the ranks.
    fn weigh(&mut self, layout: &Layout, work: &Work, whole: &[Reach]) -> Result<(), Refusal> {
        let end = || self.machine.reading().now + cost::time_alone(layout);
        if self.ledger.is_resting(&work.code.history, end) {
            return Err(Refusal::Losses);
        }
        let pays = cost::pays(layout, work, whole, &self.directory, self.speed());
        if pays { Ok(()) } else { Err(Refusal::NoGain) }
    }

    fn clocked<T>(&mut self, action: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.machine.reading();
        let result = action(self);
        self.ledger.enter(before, self.machine.reading());
        result
    }

    fn run(&mut self, work: Work, layout: Layout, extents: &Extents) -> Tour {
        let mut runner = Runner::new(Some(work));
        self.tour = Tour { ranks: layout.ranks as usize, ..Tour::default() };
        self.directory.grain = layout.grain;
        self.budget.settle(&layout, &work);
        if layout.ranks > 1 {
            self.holders = layout.ranks as usize;
            self.lend(extents, (!work.code.is_forced()).then_some(&work.code.history));
        }
        if let Machine::Simulated(prediction) = &mut self.machine {
            prediction.measure(layout, &mut runner, || self.pages.allow(&extents.all, Access::All));
        }
        let mut at = 0;
        while at < layout.phases() {
            let (shares, mut times) = (layout.phase(at), layout.alike_from(at, &work));
            if work.code.cut == Cut::Pipeline {
                self.run_together_or_in_turn(&mut runner, &shares);
            } else if !self.try_phases(&mut runner, &shares, times) {
                self.try_phase(&mut runner, &[(HOST, layout.batch(at))]);
                times = 1;
            }
            at += times;
        }
        self.conclude(runner, extents);
        self.tour
    }

    fn lend(&mut self, extents: &Extents, debtor: Option<&'static History>) {
        stats::count(Event::DistributedRegion);
        self.debtor = debtor;
        self.guard(&extents.sure);
    }

    fn run_together_or_in_turn(&mut self, runner: &mut Runner, shares: &[(usize, Share)]) {
        if !self.try_phase(runner, shares) {
            shares.chunks(1).for_each(|one| _ = self.try_phase(runner, one));
        }
    }

    fn conclude(&mut self, mut runner: Runner, extents: &Extents) {
        match &mut self.machine {
            Machine::Real(cluster) => cluster.conclude(&mut runner),
            Machine::Simulated(prediction) => prediction.conclude(),
        }
        let unguarded = self.pages.guarded.select(&extents.all, |it| it.is_none());
        self.tour.homeless_bytes = self.bring_home(&unguarded, None);
        self.tour.bytes += self.tour.homeless_bytes;
        self.directory.note_write(HOST, &unguarded);
        if !self.pages.close(&extents.all, &self.directory) {
            self.open(Span::ALL, Access::All);
        }
        runner.modes.install();
        float::raise(runner.flags);
    }

    /// Fails only for several shares, if their writes cannot be told apart.
    fn try_phase(&mut self, runner: &mut Runner, shares: &[(usize, Share)]) -> bool {
        self.try_phases(runner, shares, 1)
    }

    /// The same several times, each for the next steps.
    fn try_phases(&mut self, runner: &mut Runner, shares: &[(usize, Share)], times: i64) -> bool {
        let work = runner.work.expect("a loop has begun");
        let Some(phase) = Phase::plan(&mut self.directory, &work, shares) else { return false };
        let (phase, remote) = (Phase { times, ..phase }, shares.iter().filter(|it| it.0 != HOST));
        stats::add(Event::RemoteShare, remote.count() as u64 * times as u64);
        self.tour.bytes += phase.bytes();
        let sent = phase.transfers.iter().filter(|it| it.from == HOST).map(|it| it.span);
        let received = phase.transfers.iter().filter(|it| it.to == HOST).map(|it| it.span);
        let own = || phase.tasks.iter().filter(|it| it.rank == HOST);
        self.pages
            .allow(&received.chain(own().flat_map(|it| it.stores.iter())).collect(), Access::All);
        self.pages.allow(&sent.chain(own().flat_map(|it| it.loads.iter())).collect(), Access::Read);
        self.machine.carry_out(&phase, runner);
        true
    }

    fn guard(&mut self, arrays: &Spans) {
        let new = self.pages.new_among(arrays);
        if new.count() > 0 {
            let fit = self.pages.sift(&new);
            if fit.count() > 0 && !watch::is_on() {
                self.memory = self.origin.start_watch();
            }
            self.pages.guarded.update(&fit, |_| watch::is_on().then_some(Access::All));
        }
    }

    /// Gives the bytes that came. `memory` is needed if the pages are closed.
    fn bring_home(&mut self, spans: &Spans, memory: Option<&OwnedFd>) -> usize {
        let phase = Phase::homecoming(&mut self.directory, spans);
        if !phase.transfers.is_empty() {
            self.machine.carry_out(
                &phase,
                &mut Runner { memory: memory.map(AsFd::as_fd), ..Runner::new(None) },
            );
            self.debtor.inspect(|it| it.charge(phase.bytes(), self.speed()));
        }
        phase.bytes()
    }

    /// Lets serial code use the pages that meet a span.
    pub fn open(&mut self, span: Span, access: Access) {
        let span = if self.pages.guarded.count() < MOST_RANGES { span } else { Span::ALL };
        let access = if span == Span::ALL { Access::All } else { access };
        let closed = self
            .pages
            .guarded
            .select(&span.outward(PAGE).into(), |it| it.is_some_and(|it| it < access));
        if closed.count() == 0 || !self.has_elements() {
            return;
        }
        let (modes, memory) = (float::Environment::with_all_flags(), self.memory.take());
        // A piece at a time, since what is under way takes memory on both sides.
        for piece in closed.iter().flat_map(|it| {
            (it.start..it.end)
                .step_by(LARGEST_WINDOW)
                .map(move |at| Span::of(at, LARGEST_WINDOW).and(it))
        }) {
            self.clocked(|it| it.bring_home(&piece.into(), memory.as_ref()));
        }
        self.memory = memory;
        modes.install();
        if access == Access::All {
            self.directory.note_write(HOST, &closed);
        }
        self.pages.allow(&closed, access);
    }

    /// Tells whether the page was closed. A store to one that is away faults twice.
    pub fn open_after_fault(&mut self, page: Span) -> bool {
        let ahead = self.pages.guarded.pieces(Span::of(page.start, LARGEST_WINDOW)).next();
        let (alike, access) = match ahead.filter(|_| self.has_elements()) {
            Some((alike, Some(Access::None))) => (alike, Access::Read),
            Some((alike, Some(Access::Read))) => (alike, Access::All),
            _ => return false,
        };
        let stream =
            self.windows.iter().position(|it| it.end == page.start || it.start == page.start);
        let bytes = match stream.map(|at| self.windows[at]) {
            Some(last) if last.start == page.start => last.bytes(),
            Some(last) => WINDOW_GROWTH * last.bytes(),
            None => PAGE,
        };
        let window = Span::of(page.start, bytes).and(alike);
        self.windows[..=stream.unwrap_or(STREAMS - 1)].rotate_right(1);
        self.windows[0] = window;
        self.open(window, access);
        true
    }

    /// The program gives up these pages.
    pub fn forget(&mut self, span: Span) {
        let pages = self.pages.guarded.select(&span.outward(PAGE).into(), |it| it.is_some());
        self.directory.note_write(HOST, &pages);
        self.pages.guarded.update(&pages, |_| None);
        for rank in 1..self.ranks {
            if self.directory.forget_copies(rank, &pages)
                && let Machine::Real(cluster) = &mut self.machine
            {
                pages.iter().for_each(|it| cluster.discard(rank, it));
            }
        }
    }

    /// Brings everything home, and ends the watch.
    pub fn release(&mut self) {
        self.open(Span::ALL, Access::All);
        (self.pages, self.memory) = (Pages::new(), None);
        watch::end();
    }

    pub fn unguarded(&self, span: Span) -> Spans {
        self.pages.guarded.select(&span.into(), |it| it.is_none())
    }
}

impl Machine {
    fn reading(&mut self) -> Reading {
        match self {
            Self::Real(cluster) => cluster.reading(),
            Self::Simulated(prediction) => prediction.reading(),
        }
    }

    fn can_take(&mut self, work: &Work, extents: &Extents) -> Result<(), Refusal> {
        match self {
            Self::Real(cluster) => cluster.can_take(work, &extents.all),
            Self::Simulated(_) => Ok(()),
        }
    }

    fn carry_out(&mut self, phase: &Phase, runner: &mut Runner) {
        match self {
            Self::Real(cluster) => cluster.carry_out(phase, runner),
            Self::Simulated(prediction) => prediction.carry_out(phase),
        }
    }
}
