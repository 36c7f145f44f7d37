//! The host's side: it runs a loop phase by phase, and keeps its own pages true to the directory.
//!
//! Between loops, every byte that the directory knows lies in a guarded page. What cannot be guarded
//! comes home at the end of each loop, and its copies count no longer.

use super::cluster::Cluster;
use super::cost::{self, History};
use super::cuts::{Bounds, Cut, Layout, Share, Work};
use super::directory::{Directory, HOST};
use super::orders::Runner;
use super::pages::{Access, MOST_RANGES, Pages};
use super::phase::Phase;
use super::prediction::Prediction;
use super::reach::Extents;
use super::spans::{PAGE, Span, Spans};
use super::watch::{self, Origin};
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
    });
}

/// None during a loop.
pub fn with<T>(action: impl FnOnce(&mut Host) -> T) -> Option<T> {
    (!IS_IN_LOOP.load(SeqCst)).then(|| HOST_STATE.lock().as_mut().map(action))?
}

/// Runs the loop, unless it has nothing to do with the elements.
pub fn try_to_run(work: Work, bounds: Bounds) -> bool {
    let Some(layout) = with(|it| it.consider(work, bounds)).flatten() else { return false };
    // This may fault on tables of rows, which then stay readable.
    let whole = work.footprint(work.code.padded(bounds.whole));
    let extents = Extents::of(&whole);
    if extents.may_write_astray
        || !extents.doubtful.iter().all(|it| readable::holds(it.start, it.end))
    {
        return false;
    }
    let layout = cost::thinned(layout, &work);
    let ran = with(|host| {
        IS_IN_LOOP.store(true, SeqCst);
        let is_large = cost::would_crowd_the_host(extents.all.bytes());
        let layout = if is_large { Layout::new(work.code, bounds, host.ranks) } else { layout };
        let pays = |host: &Host| cost::pays(&layout, &work, &whole, &host.directory, host.speed());
        let is_wanted = layout.ranks > 1 && (work.code.is_forced() || is_large || pays(host));
        let layout = (is_wanted && host.machine.can_take(&work, &extents)).then_some(layout);
        let matters =
            layout.is_some() || host.directory.shared(&extents.all.outward(PAGE)).count() > 0;
        if matters {
            host.run(work, layout.unwrap_or(Layout::new(work.code, bounds, 1)), &extents);
        }
        IS_IN_LOOP.store(false, SeqCst);
        matters
    });
    ran == Some(true)
}

/// Runs shares that are already cut, unless the elements cannot take them.
pub fn try_to_run_phases(
    work: Work,
    phases: &[Vec<(usize, Share)>],
    extents: &Extents,
    debtor: Option<&'static History>,
) -> bool {
    let ran = with(|host| {
        (host.is_alone() && host.machine.can_take(&work, extents)).then_some(())?;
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

    fn consider(&self, work: Work, bounds: Bounds) -> Option<Layout> {
        let may_pay = |speed| {
            let layout = cost::best_layout(work.code, bounds, self.ranks, speed);
            (work.code.is_forced()
                || !self.directory.is_empty()
                || cost::saving(&layout, speed) > 0)
                .then_some(layout)
        };
        // A short program is spared the measurement.
        let best = Speed { latency_nanoseconds: 0, bytes_per_microsecond: u64::MAX };
        let layout = may_pay(best).filter(|_| self.is_alone())?;
        if work.code.is_forced() { Some(layout) } else { may_pay(self.speed()) }
    }

    fn run(&mut self, work: Work, layout: Layout, extents: &Extents) {
        let mut runner = Runner::new(Some(work));
        if layout.ranks > 1 {
            self.lend(extents, (!work.code.is_forced()).then_some(&work.code.history));
        }
        if let Machine::Simulated(prediction) = &mut self.machine {
            self.pages.allow(&extents.all, Access::All);
            let whole = work.code.padded(layout.bounds.whole);
            prediction.measure(layout, || runner.run_whole(whole));
        }
        for at in 0..layout.phases() {
            let shares = layout.phase(at);
            if work.code.cut == Cut::Pipeline {
                self.run_together_or_in_turn(&mut runner, &shares);
            } else if !self.try_phase(&mut runner, &shares) {
                self.try_phase(&mut runner, &[(HOST, layout.batch(at))]);
            }
        }
        self.conclude(runner, extents);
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
        self.bring_home(&unguarded, None);
        self.directory.note_write(HOST, &unguarded);
        if !self.pages.close(&extents.all, &self.directory) {
            self.open(Span::ALL, Access::All);
        }
        runner.modes.install();
        float::raise(runner.flags);
    }

    /// Fails only for several shares, if their writes cannot be told apart.
    fn try_phase(&mut self, runner: &mut Runner, shares: &[(usize, Share)]) -> bool {
        let work = runner.work.expect("a loop has begun");
        let Some(phase) = Phase::plan(&mut self.directory, &work, shares) else { return false };
        stats::add(Event::RemoteShare, shares.iter().filter(|it| it.0 != HOST).count() as u64);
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

    /// `memory` is needed if the pages are closed.
    fn bring_home(&mut self, spans: &Spans, memory: Option<&OwnedFd>) {
        let phase = Phase::homecoming(&mut self.directory, spans);
        if !phase.transfers.is_empty() {
            self.machine.carry_out(
                &phase,
                &mut Runner { memory: memory.map(AsFd::as_fd), ..Runner::new(None) },
            );
            let bytes = phase.transfers.iter().map(|it| it.span.bytes()).sum();
            self.debtor.inspect(|it| it.charge(bytes, self.speed()));
        }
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
            self.bring_home(&piece.into(), memory.as_ref());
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
    fn can_take(&mut self, work: &Work, extents: &Extents) -> bool {
        match self {
            Self::Real(cluster) => cluster.can_take(work, &extents.all),
            Self::Simulated(_) => true,
        }
    }

    fn carry_out(&mut self, phase: &Phase, runner: &mut Runner) {
        match self {
            Self::Real(cluster) => cluster.carry_out(phase, runner),
            Self::Simulated(prediction) => prediction.carry_out(phase),
        }
    }
}
