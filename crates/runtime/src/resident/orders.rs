//! What the host tells a rank to do, and how any rank does it.

use super::cuts::{Cut, Loop, Range, Share, Work};
use super::mirror;
use super::phase::{Task, Transfer};
use super::spans::Span;
use crate::failure::fail;
use crate::float::{self, Environment};
use crate::pool::idle::Moment;
use crate::ranks::bulk;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::slice;
use rustix::fd::BorrowedFd;

/// A rank lets its sends drain after this many messages, so that they take little memory.
const MOST_IN_FLIGHT: usize = 16;
const LONGEST: usize = 500 << 10;
const TAG: u8 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// With a start, the bytes of a run, a stride and a count.
    Send,
    Receive,
    /// Waits for the transfers so far.
    Finish,
    /// With a share.
    RunAll,
    RunInterior,
    RunEdges,
    /// With a number of the orders just before it, and how many more times they are to be followed,
    /// each time for the next steps.
    Again,
    // The rest are for elements only.
    /// Asks for the zones of addresses that it uses.
    Survey,
    /// With the mirror's shift.
    Shift,
    /// With a span.
    Map,
    Discard,
    /// A loop's floating-point modes, its context and its name follow as messages.
    Begin,
    /// Asks for its flags and time, its `errno` record and its context.
    End,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Order {
    pub kind: Kind,
    peer: u32,
    pub numbers: [usize; 4],
}

impl Order {
    pub fn plain(kind: Kind) -> Self {
        Self::with(kind, 0)
    }

    pub fn with(kind: Kind, number: usize) -> Self {
        Self { kind, peer: 0, numbers: [number, 0, 0, 0] }
    }

    pub fn on(kind: Kind, span: Span) -> Self {
        Self { kind, peer: 0, numbers: [span.start, span.bytes(), 0, 1] }
    }

    pub fn run(kind: Kind, &Task { share: Share { steps, rows }, .. }: &Task) -> Self {
        Self {
            kind,
            peer: 0,
            numbers: [steps.from, steps.to, rows.from, rows.to].map(|it| it as usize),
        }
    }

    pub fn again(orders: usize, times: i64) -> Self {
        Self { kind: Kind::Again, peer: 0, numbers: [orders, times as usize, 0, 0] }
    }

    fn advance(&mut self) {
        if matches!(self.kind, Kind::RunAll | Kind::RunInterior | Kind::RunEdges) {
            let length = self.share().steps.length() as usize;
            self.numbers[..2].iter_mut().for_each(|it| *it = it.wrapping_add(length));
        }
    }

    fn share(&self) -> Share {
        let range =
            |at: usize| Range { from: self.numbers[at] as i64, to: self.numbers[at + 1] as i64 };
        Share { steps: range(0), rows: range(2) }
    }

    fn runs(&self) -> impl Iterator<Item = Span> + use<> {
        let [start, bytes, stride, count] = self.numbers;
        (0..count).map(move |at| Span::of(start + at * stride, bytes))
    }

    /// Takes in the next run if it keeps the pattern.
    fn absorbs(&mut self, next: &Self) -> bool {
        let ([start, bytes, stride, count], [at, length, ..]) = (self.numbers, next.numbers);
        let stride = if count == 1 { at.wrapping_sub(start) } else { stride };
        let fits = (self.kind, self.peer, bytes) == (next.kind, next.peer, length)
            && at > start
            && at == start + count * stride;
        if fits {
            self.numbers = [start, bytes, stride, count + 1];
        }
        fits
    }
}

/// Adds one end of the transfers to each rank's orders.
pub fn add_transfers(orders: &mut [Vec<Order>], transfers: &[Transfer], kind: Kind) {
    for it in transfers {
        let (own, peer) = if kind == Kind::Send { (it.from, it.to) } else { (it.to, it.from) };
        let order = Order { peer: peer as u32, ..Order::on(kind, it.span) };
        if !orders[own].last_mut().is_some_and(|last| last.absorbs(&order)) {
            orders[own].push(order);
        }
    }
}

/// One rank's part in a loop.
pub struct Runner<'a> {
    pub shift: usize,
    pub work: Option<Work>,
    pub modes: Environment,
    /// Those that its shares have raised. MPI's own do not count.
    pub flags: u32,
    /// The nanoseconds that they have taken.
    pub worked: u64,
    /// If given, what arrives is written through this file of the process's memory, so that pages
    /// stay closed to other threads until they are complete.
    pub memory: Option<BorrowedFd<'a>>,
}

/// A message under way. The program's own pages are never lent to MPI, which might pin them.
struct Parcel {
    bytes: Vec<u8>,
    transfer: bulk::Transfer,
}

/// The runs of some orders, cut into messages.
fn messages(orders: &[Order]) -> impl Iterator<Item = (usize, Vec<Span>)> {
    let (mut runs, mut rest) = (orders.iter().flat_map(Order::runs), None);
    core::iter::from_fn(move || {
        let (mut bytes, mut spans) = (0, Vec::new());
        while bytes < LONGEST
            && let Some(run) = rest.take().or_else(|| runs.next())
        {
            let part = run.and(Span::of(run.start, LONGEST - bytes));
            rest = (part != run).then_some(Span { start: part.end, ..run });
            bytes += part.bytes();
            spans.push(part);
        }
        (bytes > 0).then_some((bytes, spans))
    })
}

impl Runner<'_> {
    pub fn new(work: Option<Work>) -> Self {
        let modes = Environment::with_all_flags();
        Self { shift: 0, work, modes, flags: 0, worked: 0, memory: None }
    }

    /// `other` gets the orders that only elements know. Only the last may be `Again`.
    pub fn follow(&mut self, orders: &[Order], mut other: impl FnMut(&mut Self, &Order)) {
        let Some((&Order { kind: Kind::Again, numbers: [count, times, ..], .. }, orders)) =
            orders.split_last()
        else {
            return self.follow_once(orders, &mut other);
        };
        self.follow_once(orders, &mut other);
        let mut repeated = orders[orders.len() - count..].to_vec();
        for _ in 0..times {
            repeated.iter_mut().for_each(Order::advance);
            self.follow_once(&repeated, &mut other);
        }
    }

    /// A rank posts its receives before its sends, so waiting for a send cannot deadlock.
    fn follow_once(&mut self, orders: &[Order], other: &mut impl FnMut(&mut Self, &Order)) {
        let (mut sent, mut awaited) = (VecDeque::<Parcel>::new(), Vec::new());
        for group in orders.chunk_by(|a, b| (a.kind, a.peer) == (b.kind, b.peer)) {
            let peer = group[0].peer;
            match group[0].kind {
                Kind::Send => messages(group).for_each(|(bytes, spans)| {
                    sent.drain(..sent.len().saturating_sub(MOST_IN_FLIGHT))
                        .for_each(|it| it.transfer.wait());
                    sent.push_back(self.send(peer, bytes, &spans));
                }),
                Kind::Receive => awaited.extend(messages(group).map(|(length, spans)| {
                    let mut bytes = Vec::with_capacity(length);
                    // SAFETY: the parcel keeps the room until `Finish` has waited.
                    let transfer = unsafe { bulk::receive(peer, TAG, bytes.as_mut_ptr(), length) };
                    (Parcel { bytes, transfer }, spans)
                })),
                Kind::Finish => {
                    awaited.drain(..).for_each(|(parcel, spans)| self.unpack(parcel, &spans));
                    sent.drain(..).for_each(|it| it.transfer.wait());
                }
                Kind::RunAll => self.run_whole(group[0].share()),
                Kind::RunInterior => self.run_interior(group[0].share()),
                Kind::RunEdges => self.run(|code, call| code.each_edge(group[0].share(), call)),
                _ => group.iter().for_each(|it| other(self, it)),
            }
        }
    }

    /// A share of rounds must be padded on both sides.
    pub fn run_whole(&mut self, share: Share) {
        self.run(|code, call| {
            call(if code.cut == Cut::Rounds { code.interior(share) } else { share })
        });
    }

    pub fn run_interior(&mut self, share: Share) {
        self.run(|code, call| call(code.interior(share)));
    }

    fn run(&mut self, boxes: impl FnOnce(&Loop, &dyn Fn(Share))) {
        let work = self.work.expect("a loop has begun");
        let start = Moment::now();
        self.modes.install();
        boxes(work.code, &|it| work.call(it, mirror::terms(self.shift)));
        self.flags |= float::flags();
        self.worked += Moment::now().nanoseconds() - start.nanoseconds();
    }

    fn send(&self, peer: u32, length: usize, spans: &[Span]) -> Parcel {
        let mut bytes = Vec::with_capacity(length);
        // SAFETY: the host has seen to it that this rank has the spans, and may read them. The
        // parcel keeps the copy until it has been waited for.
        unsafe {
            for span in spans {
                bytes.extend_from_slice(slice::from_raw_parts(
                    mirror::local(span.start, self.shift),
                    span.bytes(),
                ));
            }
            Parcel { transfer: bulk::send(peer, TAG, bytes.as_ptr(), length), bytes }
        }
    }

    fn unpack(&self, Parcel { mut bytes, transfer }: Parcel, spans: &[Span]) {
        transfer.wait();
        // SAFETY: this many have arrived.
        unsafe { bytes.set_len(spans.iter().map(|it| it.bytes()).sum()) };
        spans.iter().fold(&bytes[..], |left, span| {
            let (own, rest) = left.split_at(span.bytes());
            self.store(span.start, own);
            rest
        });
    }

    fn store(&self, address: usize, bytes: &[u8]) {
        if let Some(memory) = self.memory {
            if rustix::io::pwrite(memory, bytes, address as u64) != Ok(bytes.len()) {
                fail(format_args!("out of memory: no room for the data that returns to the host"));
            }
            return;
        }
        // SAFETY: the bytes are mapped, and no other thread runs. Those that a share has not
        // changed may be read-only, so the host writes a run only if it differs.
        let place =
            unsafe { slice::from_raw_parts_mut(mirror::local(address, self.shift), bytes.len()) };
        if self.shift != 0 || place != bytes {
            place.copy_from_slice(bytes);
        }
    }
}
