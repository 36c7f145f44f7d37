//! The host's dealings with real elements.

use super::cuts::Work;
use super::directory::HOST;
use super::element;
use super::journal::Refusal;
use super::ledger::Reading;
use super::link;
use super::mirror::{self, Mirror};
use super::orders::{Kind, Order, Runner, add_transfers};
use super::phase::{Phase, Transfer};
use super::spans::{Span, SpanMap, Spans};
use crate::pool::idle::Moment;
use crate::ranks::image::Name;
use alloc::vec::Vec;
use core::{ptr, slice};

/// Elements map their mirror in pieces of this size.
const GRANULE: usize = 16 << 20;

pub struct Cluster {
    /// For each rank, those that have not been sent yet.
    orders: Vec<Vec<Order>>,
    mapped: Vec<SpanMap<()>>,
    /// Whether each has the context of the current loop.
    has_begun: Vec<bool>,
    /// As the loop began. The host's own shares leave their partial results in the original.
    context: Option<Vec<u8>>,
    /// Found when it is first needed.
    mirror: Option<Option<Mirror>>,
    /// The nanoseconds that all ranks have spent in shares.
    worked: u64,
}

impl Cluster {
    pub fn new(ranks: usize) -> Self {
        Self {
            orders: (0..ranks).map(|_| Vec::new()).collect(),
            mapped: (0..ranks).map(|_| SpanMap::new()).collect(),
            has_begun: (0..ranks).map(|_| false).collect(),
            context: None,
            mirror: None,
            worked: 0,
        }
    }

    pub fn reading(&self) -> Reading {
        Reading { now: Moment::now().nanoseconds() as i64, worked: self.worked as i64 }
    }

    pub fn can_take(&mut self, work: &Work, spans: &Spans) -> Result<(), Refusal> {
        name_of(work).ok_or(Refusal::Library)?;
        let elements = 1..self.orders.len();
        let mirror = self.mirror.get_or_insert_with(|| {
            elements.clone().for_each(|it| element::order(it, &[Order::plain(Kind::Survey)]));
            // SAFETY: each answers with its zones.
            let zones = elements.clone().map(|it| unsafe { link::receive::<u128>(it)[0] });
            let mirror =
                Mirror::between(mirror::zones_in_use(), zones.fold(0, |all, it| all | it))?;
            elements.for_each(|it| self.orders[it].push(Order::with(Kind::Shift, mirror.shift)));
            Some(mirror)
        });
        mirror.filter(|it| it.holds(spans)).map(drop).ok_or(Refusal::Unmirrored)
    }

    /// The element gives up the pages with its next orders.
    pub fn discard(&mut self, rank: usize, span: Span) {
        self.orders[rank].push(Order::on(Kind::Discard, span));
    }

    /// Returns when the host has done its part.
    pub fn carry_out(&mut self, phase: &Phase, runner: &mut Runner) {
        let (tasks, (stages, halos)) = (&phase.tasks, phase.stages());
        self.context = self.context.take().or_else(|| runner.work.as_ref().map(context_of));
        let idle: Vec<_> = self.orders.iter().map(|it| it.len()).collect();
        for task in tasks.iter().filter(|it| it.rank != HOST) {
            let touched = task.loads.iter().chain(task.stores.iter()).map(|it| it.outward(GRANULE));
            let new = self.mapped[task.rank].select(&touched.collect(), |it| it.is_none());
            self.mapped[task.rank].update(&new, |_| Some(()));
            self.orders[task.rank].extend(new.iter().map(|it| Order::on(Kind::Map, it)));
        }
        let starters: Vec<_> = tasks
            .iter()
            .map(|it| it.rank)
            .filter(|&it| it != HOST && !self.has_begun[it])
            .collect();
        for &rank in &starters {
            self.orders[rank].push(Order::plain(Kind::Begin));
            self.has_begun[rank] = true;
        }
        let prepared: Vec<_> = self.orders.iter().map(|it| it.len()).collect();
        for stage in stages {
            self.add(stage);
            self.finish(stage);
        }
        self.add(halos);
        for task in tasks {
            let kind = if task.has_edges { Kind::RunInterior } else { Kind::RunAll };
            self.orders[task.rank].push(Order::run(kind, task));
        }
        self.finish(halos);
        for task in tasks.iter().filter(|it| it.has_edges) {
            self.orders[task.rank].push(Order::run(Kind::RunEdges, task));
        }
        for (rank, orders) in self.orders.iter_mut().enumerate() {
            if phase.times > 1 && orders.len() > prepared[rank] {
                orders.push(Order::again(orders.len() - prepared[rank], phase.times - 1));
            }
            if rank != HOST && orders.len() > idle[rank] {
                element::order(rank, &core::mem::take(orders));
            }
        }
        for &rank in &starters {
            link::send(rank, &[runner.modes]);
            let work = runner.work.expect("tasks have a loop");
            link::send(rank, self.context.as_deref().unwrap_or_default());
            link::send(rank, name_of(&work).as_slice());
        }
        runner.follow(&self.orders[HOST], |_, _| {});
        self.orders[HOST].clear();
    }

    fn add(&mut self, transfers: &[Transfer]) {
        for kind in [Kind::Receive, Kind::Send] {
            add_transfers(&mut self.orders, transfers, kind);
        }
    }

    fn finish(&mut self, transfers: &[Transfer]) {
        for rank in transfers.iter().flat_map(|it| [it.from, it.to]) {
            if self.orders[rank].last().is_some_and(|it| it.kind != Kind::Finish) {
                self.orders[rank].push(Order::plain(Kind::Finish));
            }
        }
    }

    /// Waits for the elements, and takes in their flags, `errno` and partial results.
    pub fn conclude(&mut self, runner: &mut Runner) {
        let Some(work) = runner.work else { return };
        (self.context, self.worked) = (None, self.worked + runner.worked);
        let ranks: Vec<_> = (1..self.orders.len()).filter(|&it| self.has_begun[it]).collect();
        ranks.iter().for_each(|&it| element::order(it, &[Order::plain(Kind::End)]));
        for &rank in &ranks {
            // SAFETY: these are the answers to `End`. A loop's record lasts as long as it runs.
            unsafe {
                let (flags, worked) = link::receive::<(u32, u64)>(rank)[0];
                (runner.flags, self.worked) = (runner.flags | flags, self.worked + worked);
                let report = link::receive(rank);
                work.record.as_ref().inspect(|it| it.take_in(&report));
                (work.code.merge)(work.context, link::receive::<u64>(rank).as_ptr().cast());
            }
            self.has_begun[rank] = false;
        }
    }
}

/// None in a shared library.
fn name_of(work: &Work) -> Option<Name> {
    Name::of(ptr::from_ref(work.code).expose_provenance())
}

/// In whole words, so that a copy is aligned.
fn context_of(work: &Work) -> Vec<u8> {
    // SAFETY: the context has this size, and no share is running on the host.
    let mut bytes =
        unsafe { slice::from_raw_parts(work.context.cast(), work.code.context_bytes) }.to_vec();
    bytes.resize(bytes.len().next_multiple_of(size_of::<u64>()), 0);
    bytes
}
